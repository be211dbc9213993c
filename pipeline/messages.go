package pipeline

import (
	"fmt"
	"strconv"
	"strings"

	"mirstep/mir"
	"mirstep/mir/target"
)

// FormatInstr names the instruction of step id, as in "%9 = S_ADD_I32".
func (t *Timeline) FormatInstr(id StepID) string {
	return string(t.AppendInstr(make([]byte, 0, 64), id))
}

// AppendInstr appends the result of FormatInstr to buf.
func (t *Timeline) AppendInstr(buf []byte, id StepID) []byte {
	s := t.Step(id)
	if s.Reg != target.NoReg {
		buf = append(t.FinalState.AppendRegName(buf, s.Reg), " = "...)
	}
	return append(buf, t.FinalState.OpcodeName(s.Opcode)...)
}

// Title returns a short label for step id, for a list of steps.
func (t *Timeline) Title(id StepID) string { return t.Source.Title(id) }

// Summary returns one sentence that describes step id.
func (t *Timeline) Summary(id StepID) string {
	return string(t.AppendSummary(make([]byte, 0, 128), id))
}

// AppendSummary appends the result of Summary to buf.
func (t *Timeline) AppendSummary(buf []byte, id StepID) []byte {
	return t.Source.AppendSummary(buf, id)
}

// FormatNotes returns the text of each note of step id.
func (t *Timeline) FormatNotes(id StepID) (remarks []string) {
	for _, note := range t.Notes(id) {
		remarks = append(remarks, string(t.AppendNote(nil, note)))
	}
	return remarks
}

// AppendNote appends the text of note to buf.
func (t *Timeline) AppendNote(buf []byte, note Note) []byte {
	before, after, namesOperand := strings.Cut(note.Remark.Format, "%s")
	buf = append(buf, before...)
	switch {
	case !namesOperand:
	case note.Operand.IsReg():
		buf = t.FinalState.AppendRegName(buf, note.Operand.Reg())
	case note.Operand.IsImm():
		buf = strconv.AppendInt(buf, note.Operand.Imm(), 10)
	case note.Operand.Kind == mir.KindText && t.FinalState.IsIR():
		buf = append(buf, t.FinalState.IR().OperandText(note.Operand)...)
	default:
		buf = append(buf, "the constant"...)
	}
	return append(buf, after...)
}

// DescribeBug describes the bug that step id reproduces or avoids, or returns "".
func (t *Timeline) DescribeBug(id StepID) string {
	switch s := t.Step(id); s.BugStatus() {
	case BugReproduced:
		return fmt.Sprintf("bug %s at step %s: as here, %s", s.Bug().Name, t.FormatStepID(id), s.Bug().Describe())
	case BugAvoided:
		return fmt.Sprintf("llc 22 differs at step %s: it %s (bug %s)", t.FormatStepID(id), s.Bug().Symptom, s.Bug().Name)
	}
	return ""
}

// DescribeConfig returns the worklist order, as in "order rpo", or the names of the passes if they have no worklist.
func (t *Timeline) DescribeConfig() string {
	var names []string
	for _, pass := range t.Unit.Passes {
		names = append(names, pass.Name)
	}
	if len(names) == 0 || t.Unit.HasWorklist() && !t.Unit.IsTraced() {
		return "order " + t.Unit.Config.Order.String()
	}
	return strings.Join(names, ",")
}

// SourcePosition returns the source location of instruction i, if it has a debug location.
func (t *Timeline) SourcePosition(i mir.InstrID) (mir.SourceLocation, bool) {
	return t.Unit.Origin.Module().ResolveDebugLoc(t.FinalState.Text(t.FinalState.Attrs(i).DebugLoc))
}

// FormatSourceSuffix returns the source location of the instruction of step id, as in " [k.hip:8:3]", or "".
func (t *Timeline) FormatSourceSuffix(id StepID) string {
	if position, found := t.SourcePosition(t.Step(id).Instr); found {
		return " [" + position.String() + "]"
	}
	return ""
}

// FormatStepID returns the number of step id as text shows it: "7", or "12.7" in a timeline that is nested in step 12.
func (t *Timeline) FormatStepID(id StepID) string { return string(id.Append([]byte(t.stepPrefix))) }

// NestedIn returns a view of t, the replay of step outer of a compiler's run, whose text numbers each step as a part of outer.
// t must be a recording of built-in passes.
func (t *Timeline) NestedIn(outer StepID) *Timeline {
	nested, source := *t, *t.journal
	source.timeline = &nested
	nested.Source, nested.journal, nested.stepPrefix = &source, &source, t.stepPrefix+strconv.Itoa(int(outer))+"."
	return &nested
}

// JoinClauses joins first and second with a semicolon, unless one is empty.
func JoinClauses(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + "; " + second
}
