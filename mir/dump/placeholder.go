package dump

// A state within a traced pass can refer to a block that is already erased, or to an entry of its header that is recorded later.
// This file defines those, since llc's parser requires it.

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// addErasedBlocks appends an empty block to body for each that it or header refers to, and that it lacks.
func addErasedBlocks(header, body string) string {
	isDefined := map[string]bool{}
	for _, match := range regexp.MustCompile(`(?m)^  (bb\.\d+)`).FindAllStringSubmatch(body, -1) {
		isDefined[match[1]] = true
	}
	blocks := ""
	for _, match := range regexp.MustCompile(`&"[^"]*"|%(bb\.\d+)`).FindAllStringSubmatch(header+body, -1) {
		if name := match[1]; name != "" && !isDefined[name] {
			blocks, isDefined[name] = blocks+"\n  "+name+":\n    successors:\n", true
		}
	}
	code, end, _ := strings.CutLast(body, "...")
	return code + blocks + "..." + end
}

// addMissingEntries appends a placeholder to dumpHeader for each constant, jump table and frame object that body refers to, and
// that dumpHeader lacks. entryBlock is the only target of such a jump table.
func addMissingEntries(dumpHeader, body, entryBlock string) string {
	for _, list := range []struct{ reference, key, value string }{
		{"const", "cp#", "0, align=1"},
		{"jump-table", "%jump-table.", "%" + entryBlock},
		{"stack", "fi#", "size=1, align=1"},
	} {
		count := 0
		for _, match := range regexp.MustCompile(`&"[^"]*"|%`+list.reference+`\.(\d{1,5})\b`).FindAllStringSubmatch(body, -1) {
			if index, err := strconv.Atoi(match[1]); err == nil {
				count = max(count, index+1)
			}
		}
		// The entries are numbered consecutively from 0.
		for index := len(regexp.MustCompile(`(?m)^\s*`+regexp.QuoteMeta(list.key)+`\d+:`).FindAllString(dumpHeader, -1)); index < count; index++ {
			dumpHeader += fmt.Sprintf("\n%s%d: %s", list.key, index, list.value)
		}
	}
	return dumpHeader
}
