package symbols

import (
	"flag"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

var extraImage = flag.String("image", "", "also check the unwind rules of this ELF `file`, and match it against its archives in place of libLLVM 22")

var (
	fdePattern = regexp.MustCompile(`FDE cie=\w+ pc=(\w+)\.\.\.(\w+)`)
	cfaPattern = regexp.MustCompile(`^CFA=(RSP|RBP)([+-]\d+)?:`)
	rbpPattern = regexp.MustCompile(`[:,] RBP=(?:\[CFA([+-]\d+)?\]|([^,\s]+))`)
)

// parseUnwindRow parses a row of llvm-dwarfdump, such as "CFA=RSP+16: RBP=[CFA-16], RIP=[CFA-8]".
func parseUnwindRow(row string) unwindResult {
	if strings.Contains(row, "RIP=undefined") {
		return unwindResult{UnwindRule{IsOutermost: true}, true}
	}
	cfa, rbp := cfaPattern.FindStringSubmatch(row), rbpPattern.FindStringSubmatch(row)
	if cfa == nil || !strings.Contains(row, "RIP=[CFA-8]") || rbp != nil && rbp[2] != "" && rbp[2] != "same" && rbp[2] != "undefined" {
		return unwindResult{}
	}
	// An omitted offset is 0, which ParseInt returns with its error.
	rule := UnwindRule{CFAIsFromRBP: cfa[1] == "RBP"}
	rule.CFAOffset, _ = strconv.ParseInt(cfa[2], 10, 64)
	if rbp != nil && rbp[2] == "" {
		rule.IsRBPSaved = true
		rule.RBPOffset, _ = strconv.ParseInt(rbp[1], 10, 64)
	}
	return unwindResult{rule, true}
}

func TestUnwindRulesAgreeWithDwarfdump(t *testing.T) {
	// The C library has assembly functions, a signal trampoline and the outermost frame of a thread.
	paths := []string{buildProgram(t, "g++"), buildProgram(t, "clang++-22", "-fno-omit-frame-pointer"),
		buildProgram(t, "clang++-22", "-fuse-ld=lld", "-DEMPTY_FUNCTION"), strings.TrimSpace(runTool(t, "", "g++", "-print-file-name=libc.so.6"))}
	if *extraImage != "" {
		paths = append(paths, *extraImage)
	}
	for _, path := range paths {
		image := openUnshared(t, path)
		var start, end uint64
		var functionCount, rowCount, unsupportedCount, errorCount int
		for line := range strings.Lines(runTool(t, "", "llvm-dwarfdump-22", "--eh-frame", path)) {
			if strings.Contains(line, " FDE ") {
				match := fdePattern.FindStringSubmatch(line)
				start, end = parseHex(t, match[1]), parseHex(t, match[2])
				actual, found := image.FunctionStart(end - 1)
				if start < end && (!found || actual != start) {
					t.Fatalf("%s: function of %#x starts at %#x, expected %#x", path, end-1, actual, start)
				}
				functionCount++
			}
			address, row, _ := strings.Cut(strings.TrimSpace(line), ": ")
			if !strings.HasPrefix(row, "CFA=") || !strings.HasPrefix(address, "0x") || parseHex(t, address) >= end {
				continue
			}
			expected := parseUnwindRow(row)
			rule, found := image.FindUnwindRule(parseHex(t, address))
			if (unwindResult{rule, found}) != expected {
				errorCount++
				if errorCount <= 10 {
					t.Errorf("%s: rule at %s is %+v (found: %v), expected %s", path, address, rule, found, row)
				}
			}
			rowCount++
			if !expected.found {
				unsupportedCount++
			}
		}
		t.Logf("%s: %d functions, %d rows, %d unsupported, %d different", path, functionCount, rowCount, unsupportedCount, errorCount)
		_, hasRule := image.FindUnwindRule(1 << 40)
		_, hasStart := image.FunctionStart(1 << 40)
		if rowCount == unsupportedCount || hasRule || hasStart {
			t.Errorf("%s: expected rules within the functions only", path)
		}
	}
}
