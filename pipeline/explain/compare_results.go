package explain

import (
	"strconv"

	"mirstep/mir"
	"mirstep/mir/diff"
	"mirstep/pipeline"
)

// CompareResults diffs the final states of two timelines of one function, ignoring register numbers.
// A register is identified by the instruction of the input that its definition descends from, so reading another value is still a
// difference.
func CompareResults(before, after *pipeline.Timeline) *diff.Diff {
	return diff.CompareByContent(before.FinalState, after.FinalState, func(i mir.InstrID) string { return contentKey(before, i) }, func(i mir.InstrID) string { return contentKey(after, i) })
}

// contentKey returns the text of instruction i, with its virtual registers and new blocks spelled independently of numbering.
func contentKey(t *pipeline.Timeline, i mir.InstrID) string {
	line := t.FinalState.InstrLine(i)
	key, start := strconv.AppendInt(nil, int64(t.InputAncestor(i)), 36), 0
	for _, token := range line.Tokens {
		switch text := line.Text[start:token.End]; {
		case token.Kind == mir.TokenRegister && token.Reg.IsVirtual():
			key = strconv.AppendInt(append(key, '%'), int64(t.InputAncestor(t.FinalState.VRegDef(token.Reg))), 36)
			key = append(key, text[len(t.FinalState.RegName(token.Reg)):]...)
		case token.Kind == mir.TokenBlock && !t.Input().HasBlock(t.FinalState.Operand(i, token.Operand).Block()):
			key = append(key, "new"...)
		default:
			key = append(key, text...)
		}
		start = token.End
	}
	return string(key)
}
