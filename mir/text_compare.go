package mir

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
)

// DescribeFirstDifference returns the first difference between two functions that TextEditors have built, in one line, or "".
// It compares everything that a dump shows, except the order of predecessors. IDs and unused registers do not matter.
func DescribeFirstDifference(actual, expected *Function) string {
	describe := func(where, actual, expected string) string {
		return fmt.Sprintf("%s has `%s`, expected `%s`", where, actual, expected)
	}
	if actual.DumpHeader() != expected.DumpHeader() {
		a, e := append(strings.Split(actual.DumpHeader(), "\n"), "(end)"), append(strings.Split(expected.DumpHeader(), "\n"), "(end)")
		n := 0
		for n < min(len(a), len(e))-1 && a[n] == e[n] {
			n++
		}
		return describe("the function's header", a[n], e[n])
	}
	var actualText, expectedText []byte
	a, e := NewLineCursor(actual), NewLineCursor(expected)
	for where := "the start of the function"; !a.Done() || !e.Done(); {
		actualText, expectedText = a.appendComparableText(actualText[:0]), e.appendComparableText(expectedText[:0])
		if !bytes.Equal(actualText, expectedText) {
			return describe(where, string(actualText), string(expectedText))
		}
		if a.Instr == NoInstr {
			where = actual.BlockName(a.Block)
		} else if difference := describeUnprintedDifference(actual, expected, a.Instr, e.Instr); difference != "" {
			return fmt.Sprintf("%s has `%s` with another %s", where, actualText, difference)
		}
		a.Advance()
		e.Advance()
	}
	return ""
}

// appendComparableText appends the instruction at c, or the label, successors and live-ins of its block. A reference to an
// erased block is marked, since another block may have its number.
func (c *LineCursor) appendComparableText(buf []byte) []byte {
	f, hasErasedBlock := c.f, false
	switch {
	case c.Done():
		return append(buf, "(end)"...)
	case c.Instr == NoInstr:
		for _, kind := range [...]LineKind{LabelLine, SuccessorsLine, LiveInsLine} {
			buf = append(f.AppendLine(buf, LineRef{Kind: kind, Block: c.Block}), ' ')
		}
		buf = buf[:len(buf)-1]
		hasErasedBlock = slices.ContainsFunc(f.blocks[c.Block].Succs, func(edge Edge) bool { return !f.HasBlock(edge.To) })
	default:
		buf = f.AppendInstr(buf, c.Instr)
		if f.IsBundledWithPred(c.Instr) {
			buf = append(buf, " ; bundled"...)
		}
		hasErasedBlock = slices.ContainsFunc(f.Operands(c.Instr), func(o Operand) bool { return o.Kind == KindBlock && !f.HasBlock(o.Block()) })
	}
	if hasErasedBlock {
		buf = append(buf, " ; refers to an erased block"...)
	}
	return buf
}

// describeUnprintedDifference names what differs between two instructions with equal MIR text, or returns "".
func describeUnprintedDifference(actual, expected *Function, actualInstr, expectedInstr InstrID) string {
	operands := expected.Operands(expectedInstr)
	if len(actual.Operands(actualInstr)) != len(operands) {
		return "number of operands"
	}
	for n, e := range operands {
		switch a := actual.Operand(actualInstr, n); {
		case a.Kind != e.Kind || a.Flags&isUntied != e.Flags&isUntied || e.Kind == KindText && a.aux != e.aux:
			return fmt.Sprint("kind, tie or variable in operand ", n)
		case a.Reg().IsVirtual() && e.Reg().IsVirtual() && actual.RegClassOrBankName(a.Reg()) != expected.RegClassOrBankName(e.Reg()):
			return "class or bank for " + expected.RegName(e.Reg())
		}
	}
	return ""
}
