package explain

// Explanations of waterfall loops. They follow the operands that a loop iterates over.

import (
	"slices"
	"strings"

	"mirstep/mir"
	"mirstep/mir/target"
	"mirstep/pipeline"
)

func listLoopSteps(t *pipeline.Timeline) (steps []pipeline.StepID) {
	for id := pipeline.StepID(1); id <= t.Last(); id++ {
		if t.ListWaterfallOperands(id) != nil {
			steps = append(steps, id)
		}
	}
	return steps
}

// describeLoop states whether the waterfall loop of step id can run more than once.
func describeLoop(t *pipeline.Timeline, id pipeline.StepID) string {
	return "the waterfall loop around " + t.FormatInstr(id) + " (step " + t.FormatStepID(id) + ")" + t.FormatSourceSuffix(id) + " " + describeLoopNeed(t, id, t.ListWaterfallOperands(id))
}

// describeLoopNeed completes "the waterfall loop …" with the first divergent register in operands.
func describeLoopNeed(t *pipeline.Timeline, id pipeline.StepID, operands []target.Reg) string {
	var final []string
	isKnown := true
	for _, r := range operands {
		value := t.Uniformity.LookupInBlock(r, t.Step(id).Block)
		if value.IsDivergent {
			return "is needed: " + t.FinalState.RegName(r) + " is " + value.Describe()
		}
		final, isKnown = append(final, t.FinalState.RegName(r)), isKnown && value.IsKnown
	}
	if !isKnown {
		return "iterates over " + strings.Join(final, " and ")
	}
	return "is unnecessary: it iterates over " + strings.Join(final, " and ") + ", whose value is uniform"
}

// findLoopStep returns the step whose waterfall loop i is a part of, or 0. The instructions that the loop repeats are not part of
// it.
func findLoopStep(t *pipeline.Timeline, i mir.InstrID) pipeline.StepID {
	if i == mir.NoInstr || !t.FinalState.HasInstr(i) {
		return 0
	}
	id := t.FindCreatingStep(i)
	if t.ListWaterfallOperands(id) == nil {
		return 0
	}
	// The step may also have rewritten its instruction, which is then in the body.
	b := t.FinalState.BlockOf(i)
	if t.Unit.CostOf(t.FinalState.Opcode(i)) == pipeline.WaterfallLoop || isLoopHeader(t, b) {
		return id
	}
	return 0
}

func isLoopHeader(t *pipeline.Timeline, b mir.BlockID) bool {
	return slices.ContainsFunc(t.FinalState.Block(b).Preds, func(pred mir.BlockID) bool {
		last := t.FinalState.LastInstr(pred)
		return last != mir.NoInstr && t.Unit.CostOf(t.FinalState.Opcode(last)) == pipeline.WaterfallLoop && slices.Contains(t.FinalState.Operands(last), mir.BlockOperand(b))
	})
}

// explainLoopInstr explains name, an instruction of the waterfall loop of step id, by the operands that require the loop.
func explainLoopInstr(t *pipeline.Timeline, name string, id pipeline.StepID) *pipeline.Explanation {
	operands := t.ListWaterfallOperands(id)
	if divergent := slices.DeleteFunc(slices.Clone(operands), func(r target.Reg) bool { return !t.Uniformity.LookupInBlock(r, t.Step(id).Block).IsDivergent }); len(divergent) > 0 {
		operands = divergent
	}
	causes := slices.DeleteFunc(slices.Clone(t.Causes(id)), func(cause pipeline.Cause) bool {
		return !slices.ContainsFunc(operands, func(r target.Reg) bool { return t.DecidingStep(r) == cause.Step || t.Step(cause.Step).Result == r })
	})
	if len(causes) == 0 {
		causes = t.Causes(id)
	}
	headline := name + " was created for the waterfall loop around " + t.FormatInstr(id) + " (step " + t.FormatStepID(id) + ", in " + t.BlockNameAt(id) + ")"
	return buildCauseTree(t, headline, id, causes).EditLast(func(text *pipeline.LinkText) {
		text.RootCause = pipeline.JoinClauses(text.RootCause, "the waterfall loop "+describeLoopNeed(t, id, operands))
	})
}
