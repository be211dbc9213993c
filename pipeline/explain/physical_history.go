package explain

import (
	"fmt"
	"regexp"
	"slices"

	"mirstep/mir"
	"mirstep/mir/target"
	"mirstep/pipeline"
)

// PhysRegHistory lists each step that edits an instruction with an operand that overlaps r, a physical register, and each whose
// summary names r, as that of an assignment by the register allocator does.
func PhysRegHistory(t *pipeline.Timeline, r target.Reg) *pipeline.Explanation {
	name := t.FinalState.RegName(r)
	namePattern := regexp.MustCompile(regexp.QuoteMeta(name) + `\b`)
	cursor := t.NewCursor()
	mentionsReg := func(state *mir.Function, instrs []mir.InstrID) bool {
		return slices.ContainsFunc(instrs, func(i mir.InstrID) bool {
			return int(i) < state.InstrLimit() && state.HasInstr(i) &&
				slices.ContainsFunc(state.Operands(i), func(o mir.Operand) bool { return state.Target.RegsOverlap(o.Reg(), r) })
		})
	}
	var steps []pipeline.StepID
	for id := pipeline.StepID(1); id <= t.Last(); id++ {
		instrs := t.Changes(id-1, id).Instrs
		if mentionsReg(cursor.Seek(id-1), instrs) || mentionsReg(cursor.Seek(id), instrs) || namePattern.MatchString(t.Summary(id)) {
			steps = append(steps, id)
		}
	}
	headline := "Steps that assign " + name + ", or edit an instruction that has it"
	if len(steps) == 0 {
		headline = "No step assigns " + name + ", or edits an instruction that has it"
	}
	return pipeline.NewStepList(headline, steps, func(_ int, id pipeline.StepID) pipeline.LinkText {
		return pipeline.LinkText{Sentence: fmt.Sprintf("step %d: %s", id, t.Summary(id))}
	})
}
