package explain

import (
	"slices"

	"mirstep/mir"
	"mirstep/mir/target"
	"mirstep/pipeline"
)

// FindStepForInstr returns the first step on instruction i that follows step after. If there is none,
// it returns the step that created i, or 0.
func FindStepForInstr(t *pipeline.Timeline, i mir.InstrID, after pipeline.StepID) pipeline.StepID {
	for id := after + 1; id <= t.Last(); id++ {
		if t.Step(id).Instr == i && i != mir.NoInstr {
			return id
		}
	}
	return findCreator(t, i)
}

func findCreator(t *pipeline.Timeline, i mir.InstrID) pipeline.StepID {
	return findInstrEvent(t, mir.InstrCreated, i)
}

func findEraser(t *pipeline.Timeline, i mir.InstrID) pipeline.StepID {
	return findInstrEvent(t, mir.InstrErased, i)
}

func findInstrEvent(t *pipeline.Timeline, kind mir.EventKind, i mir.InstrID) pipeline.StepID {
	for id, event := range t.Events(0, t.Last(), kind) {
		if event.Instr == i {
			return id
		}
	}
	return 0
}

// IsFlipped reports whether a step of t makes a decision that -flip can invert about the register name.
func IsFlipped(t *pipeline.Timeline, name string) bool {
	return t.FindLastStep(func(s *pipeline.Step) bool { return s.Rule.CanFlip && t.FinalState.RegName(s.Reg) == name }) != 0
}

// FindFlippableStep returns the last step that decided about r and that -flip can invert,
// or else the nearest such step in the chain of first causes from step. It returns 0 if there is none.
func FindFlippableStep(t *pipeline.Timeline, r target.Reg, step pipeline.StepID) pipeline.StepID {
	if id := t.FindLastStep(func(s *pipeline.Step) bool { return s.Rule.CanFlip && s.Reg == r }); id != 0 {
		return id
	}
	for step != 0 && !t.Step(step).Rule.CanFlip {
		if causes := t.Causes(step); len(causes) > 0 {
			step = causes[0].Step
		} else {
			step = 0
		}
	}
	return step
}

// FindCorrespondingStep returns the step of t that best matches step id of other, another timeline of the same function:
// by the instruction of the input, then by kind, then by opcode. Without a match, it returns the step with the same number.
func FindCorrespondingStep(t *pipeline.Timeline, other *pipeline.Timeline, id pipeline.StepID) pipeline.StepID {
	reference, best, bestScore := other.Step(id), min(id, t.Last()), 0
	for candidate := pipeline.StepID(1); id != 0 && candidate <= t.Last(); candidate++ {
		s, score := t.Step(candidate), 0
		for _, same := range []bool{t.InputAncestor(s.Instr) == other.InputAncestor(reference.Instr), s.Rule.Kind == reference.Rule.Kind, s.Opcode == reference.Opcode} {
			if !same {
				break
			}
			score++
		}
		if score > bestScore {
			best, bestScore = candidate, score
		}
	}
	return best
}

// FindLastEdit returns the last step that created, changed or moved instruction i, or 0.
func FindLastEdit(t *pipeline.Timeline, i mir.InstrID) pipeline.StepID {
	id := t.Last()
	for ; id > 0; id-- {
		if changes := t.Changes(id-1, id); slices.Contains(changes.Instrs, i) || slices.Contains(changes.Moved, i) || slices.Contains(changes.Regs, t.FinalState.Result(i)) {
			break
		}
	}
	return id
}
