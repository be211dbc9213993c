package explain

import (
	"fmt"
	"slices"

	"mirstep/mir"
	"mirstep/mir/target"
	"mirstep/pipeline"
)

// A StepExplainer is a StateSource that explains its steps itself, since they have no recorded causes.
type StepExplainer interface {
	ExplainStep(pipeline.StepID) *pipeline.Explanation
}

// Step explains step id by its causes.
func Step(t *pipeline.Timeline, id pipeline.StepID) *pipeline.Explanation {
	if source, isExplainer := t.Source.(StepExplainer); isExplainer {
		return source.ExplainStep(id)
	}
	return buildCauseTree(t, formatHeadline(t, id), id, t.Causes(id))
}

func formatHeadline(t *pipeline.Timeline, id pipeline.StepID) string {
	if s := t.Step(id); s.Rule.IsBlockRule || s.Instr == mir.NoInstr {
		return fmt.Sprintf("%s (step %s)", t.Summary(id), t.FormatStepID(id))
	}
	if t.Step(id).Facts != nil {
		return fmt.Sprintf("%s (step %s, in %s)", t.Summary(id), t.FormatStepID(id), t.BlockNameAt(id))
	}
	return fmt.Sprintf("%s at step %s, in %s", t.Summary(id), t.FormatStepID(id), t.BlockNameAt(id))
}

// Reg explains what happened to r, or why nothing did. r may be a register's old name or its new one.
func Reg(t *pipeline.Timeline, r target.Reg) *pipeline.Explanation {
	if id := findLoopStep(t, t.FinalState.VRegDef(r)); id != 0 {
		return explainLoopInstr(t, t.FinalState.RegName(r), id)
	}
	e := explainRegCauses(t, r)
	return e.EditLast(func(text *pipeline.LinkText) {
		// The last cause may be uniform while r is not. Its root cause must not read as a statement about r.
		if last := t.Step(e.Links[len(e.Links)-1].Step); text.RootCause == "" || t.Uniformity.Lookup(r).IsDivergent && !t.Uniformity.Lookup(last.Reg).IsDivergent {
			text.RootCause = pipeline.JoinClauses(text.RootCause, describeRootCause(t, r))
		}
		if id := t.Uniformity.FindUpstreamWarning(r); id != 0 && !slices.ContainsFunc(e.Links, func(link pipeline.Link) bool { return link.Step == id }) {
			text.Warning = pipeline.JoinClauses(text.Warning, fmt.Sprintf("warning at step %s: %s", t.FormatStepID(id), t.WarningAt(id)))
		}
	})
}

// describeRootCause returns the root cause of r: a lossy lane read, or else that of the first pass that has one.
func describeRootCause(t *pipeline.Timeline, r target.Reg) (text string) {
	text = t.Uniformity.DescribeFirstLane(r)
	for _, pass := range t.Unit.Passes {
		if text == "" && pass.DescribeRootCause != nil {
			text = pass.DescribeRootCause(t, r)
		}
	}
	return text
}

func explainRegCauses(t *pipeline.Timeline, r target.Reg) *pipeline.Explanation {
	name, input := t.FinalState.RegName(r), t.Input()
	if id := t.DecidingStep(r); id != 0 {
		return buildCauseTree(t, formatHeadline(t, id), id, t.Causes(id))
	}
	lastStep := t.FindLastStep(func(s *pipeline.Step) bool { return s.Reg == r })
	if input.HasReg(r) && lastStep == 0 {
		for id, event := range t.Events(0, t.Last(), mir.RegReplaced) {
			if event.Reg == r {
				return buildCauseTree(t, fmt.Sprintf("%s was replaced by %s when %s", name, t.FinalState.RegName(event.Replacement), formatHeadline(t, id)), id, t.Causes(id))
			}
		}
		if id := findEraser(t, input.VRegDef(r)); id != 0 && !t.Unit.HasWorklist() {
			return buildCauseTree(t, name+" was erased when "+formatHeadline(t, id), id, t.Causes(id))
		}
		return explainUnchangedReg(t, input, r)
	}
	if lastStep != 0 && (input.HasReg(r) || t.Step(lastStep).Result != r) {
		headline := formatHeadline(t, lastStep)
		if finalReg := findFinalReg(t, lastStep); finalReg != r && t.Step(lastStep).Rule.SummaryTemplate == "" {
			headline += "; its result is now " + t.FinalState.RegName(finalReg)
		}
		return buildCauseTree(t, headline, lastStep, t.Causes(lastStep))
	}
	for id, event := range t.Events(0, t.Last(), mir.RegCreated) {
		if event.Reg == r {
			relation := " was created when "
			if t.Step(id).Result == r && t.Step(id).Reg != r {
				relation = " replaced " + t.FinalState.RegName(t.Step(id).Reg) + " when "
			}
			return buildCauseTree(t, name+relation+formatHeadline(t, id), id, t.Causes(id))
		}
	}
	return buildCauseTree(t, name+" is not in this function", 0, nil)
}

// Instr explains instruction i of state: by its result if it has one, or else by the step that processed, created or erased it.
func Instr(t *pipeline.Timeline, state *mir.Function, i mir.InstrID) *pipeline.Explanation {
	if r := state.Result(i); r.IsVirtual() {
		return Reg(t, r)
	}
	if id := t.FindLastStep(func(s *pipeline.Step) bool { return s.Instr == i }); id != 0 {
		return Step(t, id)
	}
	name := state.OpcodeName(state.Opcode(i))
	if id := findLoopStep(t, i); id != 0 {
		return explainLoopInstr(t, name, id)
	}
	if id := findCreator(t, i); id != 0 {
		return buildCauseTree(t, name+" was created when "+formatHeadline(t, id), id, t.Causes(id))
	}
	if id := findEraser(t, i); id != 0 {
		return buildCauseTree(t, name+" was erased when "+formatHeadline(t, id), id, t.Causes(id))
	}
	return buildCauseTree(t, name+" is in the input, and no step processes it", 0, nil)
}

// findFinalReg follows the result of step id through all later replacements.
func findFinalReg(t *pipeline.Timeline, id pipeline.StepID) target.Reg {
	r := t.Step(id).Result
	for later := id + 1; later <= t.Last(); later++ {
		if s := t.Step(later); s.Reg == r {
			r = s.Result
		}
	}
	return r
}

func explainUnchangedReg(t *pipeline.Timeline, input *mir.Function, r target.Reg) *pipeline.Explanation {
	for _, pass := range slices.Backward(t.Unit.Passes) {
		if pass.ExplainUnchangedReg != nil {
			text, causes := pass.ExplainUnchangedReg(t, input, r)
			return buildCauseTree(t, text, 0, causes)
		}
	}
	return buildCauseTree(t, input.RegName(r)+" is unchanged from the input: no step processes it", 0, nil)
}

// Block explains block b by the last decision about it, or else by the last step that created or changed it.
func Block(t *pipeline.Timeline, b mir.BlockID) *pipeline.Explanation {
	if id := t.FindLastStep(func(s *pipeline.Step) bool {
		return s.Block == b && s.Rule != pipeline.RenumberRule && s.Rule.IsBlockRule
	}); id != 0 {
		return Step(t, id)
	}
	last := pipeline.StepID(0)
	for id, event := range t.Events(0, t.Last(), mir.BlockEvents) {
		if event.Block == b {
			last = id
		}
	}
	if last != 0 {
		return Step(t, last)
	}
	return pipeline.NewStatement(t.Input().BlockName(b) + " is unchanged from the input: no step processes it")
}

// LastEdit explains instruction i, which no step concerns directly, by the last step that edited it.
func LastEdit(t *pipeline.Timeline, i mir.InstrID) *pipeline.Explanation {
	for id := t.Last(); id > 0; id-- {
		if _, found := slices.BinarySearch(t.Changes(id-1, id).Instrs, i); found {
			return buildCauseTree(t, "when "+formatHeadline(t, id), id, t.Causes(id))
		}
	}
	return pipeline.NewStatement("no step of the pass edits it")
}
