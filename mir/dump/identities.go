package dump

import (
	"strconv"
	"strings"
)

// IdentitiesPrefix starts the line that the tracer adds to a dump of machine code. The line has three lists:
//
//	# Identities: 1-3; 1-40,77-78,42-60; 77<41,78+12
//
// These are the Blocks, the Instrs and the Origins. Here instruction 77 replaces 41, and 78 is a copy of 12.
const IdentitiesPrefix = "# Identities: "

// Identities say which of the compiler's objects a dump shows. An object keeps its ID in all dumps of the function, and no ID is reused.
type Identities struct {
	// Blocks and Instrs hold the positive IDs of the MachineBasicBlocks and MachineInstrs, in layout order.
	Blocks, Instrs []int32
	// Origins describes new instructions.
	Origins []Origin
}

// An Origin says that Instr replaces or, if IsCopy is true, is a copy of From, which is an instruction of the dump before.
type Origin struct {
	Instr, From int32
	IsCopy      bool
}

// AppendLine appends the line of ids to text.
func (ids *Identities) AppendLine(text []byte) []byte {
	text = append(text, IdentitiesPrefix...)
	for _, list := range [][]int32{ids.Blocks, ids.Instrs} {
		for start, end := 0, 0; start < len(list); start = end {
			for end = start + 1; end < len(list) && list[end] == list[end-1]+1; end++ {
			}
			if start > 0 {
				text = append(text, ',')
			}
			text = strconv.AppendInt(text, int64(list[start]), 10)
			if end > start+1 {
				text = strconv.AppendInt(append(text, '-'), int64(list[end-1]), 10)
			}
		}
		text = append(text, "; "...)
	}
	for n, origin := range ids.Origins {
		if n > 0 {
			text = append(text, ',')
		}
		separator := byte('<')
		if origin.IsCopy {
			separator = '+'
		}
		text = strconv.AppendInt(append(strconv.AppendInt(text, int64(origin.Instr), 10), separator), int64(origin.From), 10)
	}
	return append(text, '\n')
}

// parseIdentities parses the text after IdentitiesPrefix. It returns nil unless that has the given numbers of blocks and instructions.
func parseIdentities(text string, blockCount, instrCount int) *Identities {
	lists := strings.Split(text, ";")
	if len(lists) != 3 {
		return nil
	}
	ids := &Identities{Blocks: parseIDList(lists[0], blockCount), Instrs: parseIDList(lists[1], instrCount)}
	if ids.Blocks == nil || ids.Instrs == nil {
		return nil
	}
	for item := range strings.FieldsFuncSeq(lists[2], isListSeparator) {
		index := strings.IndexAny(item, "<+")
		if index < 0 {
			return nil
		}
		ids.Origins = append(ids.Origins, Origin{Instr: parseID(item[:index]), From: parseID(item[index+1:]), IsCopy: item[index] == '+'})
	}
	return ids
}

func isListSeparator(r rune) bool { return r == ',' || r == ' ' }

// parseID returns 0 if text is not an ID.
func parseID(text string) int32 {
	id, err := strconv.ParseUint(text, 10, 30)
	if err != nil {
		return 0
	}
	return int32(id)
}

// parseIDList parses IDs and ranges of them. It returns nil unless there are count.
func parseIDList(text string, count int) []int32 {
	ids := make([]int32, 0, count)
	for item := range strings.FieldsFuncSeq(text, isListSeparator) {
		first, last, isRange := strings.Cut(item, "-")
		start := parseID(first)
		end := start
		if isRange {
			end = parseID(last)
		}
		if start == 0 || end < start || int(end-start) >= count-len(ids) {
			return nil
		}
		for id := start; id <= end; id++ {
			ids = append(ids, id)
		}
	}
	if len(ids) != count {
		return nil
	}
	return ids
}

// RemoveIdentities returns text, which has any number of dumps, as the compiler prints it without the tracer.
func RemoveIdentities(text string) string {
	var result strings.Builder
	for {
		before, rest, found := strings.Cut(text, "\n"+IdentitiesPrefix)
		result.WriteString(before)
		if !found {
			return result.String()
		}
		result.WriteByte('\n')
		_, text, _ = strings.Cut(rest, "\n")
	}
}
