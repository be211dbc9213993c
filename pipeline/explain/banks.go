package explain

import (
	"cmp"
	"fmt"
	"slices"

	"mirstep/mir/format"
	"mirstep/mir/target"
	"mirstep/mir/uniformity"
	"mirstep/pipeline"
)

// A BankComparison compares two implementations of register bank selection on one input.
type BankComparison struct {
	// Timelines are in the order of the target's passes.
	Timelines [2]*pipeline.Timeline
	// DifferingRegs lists the input's registers that get different banks, those with a warning first.
	DifferingRegs []target.Reg
	// ComparedCount is the number of registers to which both assign a bank.
	ComparedCount int
}

// CompareBanks compares the timeline own with that of its alternative passes.
func CompareBanks(own, alternative *pipeline.Timeline) *BankComparison {
	c := &BankComparison{Timelines: [2]*pipeline.Timeline{own, alternative}}
	if own.Unit.VariantName() < alternative.Unit.VariantName() { // "old" before "new"
		c.Timelines = [2]*pipeline.Timeline{alternative, own}
	}
	for index := range own.Input().NumVirtRegs() {
		if r := target.VirtualReg(index); own.DecidingStep(r) != 0 && alternative.DecidingStep(r) != 0 && own.FinalState.RegBank(r) != "" && alternative.FinalState.RegBank(r) != "" {
			c.ComparedCount++
			if own.FinalState.RegBank(r) != alternative.FinalState.RegBank(r) {
				c.DifferingRegs = append(c.DifferingRegs, r)
			}
		}
	}
	warningRank := func(r target.Reg) int {
		return min(len(own.WarningAt(own.DecidingStep(r)))+len(alternative.WarningAt(alternative.DecidingStep(r))), 1)
	}
	slices.SortStableFunc(c.DifferingRegs, func(a, b target.Reg) int { return warningRank(b) - warningRank(a) })
	return c
}

// Explain returns a table of DifferingRegs whose rows link to the steps of linked, which is one of Timelines.
func (c *BankComparison) Explain(linked *pipeline.Timeline) *pipeline.Explanation {
	variants := [2]string{c.Timelines[0].Unit.VariantName(), c.Timelines[1].Unit.VariantName()}
	headline := fmt.Sprintf("The %s and the %s passes disagree on %d of %s.", variants[0], variants[1], len(c.DifferingRegs), format.Count(c.ComparedCount, "register"))
	steps := make([]pipeline.StepID, len(c.DifferingRegs))
	for n, r := range c.DifferingRegs {
		steps[n] = linked.DecidingStep(r)
	}
	const row = "%-8s %-5s %-5s %-10s %s"
	e := pipeline.NewStepList(headline, steps, func(n int, _ pipeline.StepID) pipeline.LinkText {
		r, input := c.DifferingRegs[n], linked.Input()
		reason := uniformity.OperationName(input, input.VRegDef(r))
		var text pipeline.LinkText
		for _, t := range c.Timelines {
			id := t.DecidingStep(r)
			text.Warning = cmp.Or(text.Warning, pipeline.LabelWarning(t.WarningAt(id)))
			if facts, hasReason := t.Step(id).Facts.(pipeline.ReasonProvider); hasReason && !t.Uniformity.IsFromPass() {
				reason += "; " + t.Unit.VariantName() + ": " + string(facts.AppendReason(nil, t))
			}
		}
		text.Details = []string{fmt.Sprintf(row, input.RegName(r), c.Timelines[0].FinalState.RegBank(r), c.Timelines[1].FinalState.RegBank(r), linked.Uniformity.Lookup(r), reason)}
		return text
	})
	for n, t := range c.Timelines {
		if t.Err != nil {
			e.TableHeader = append(e.TableHeader, fmt.Sprintf("%s stopped at step %d: %s", variants[n], t.Last(), pipeline.DescribeError(t.Err)))
		}
	}
	if len(steps) > 0 {
		e.TableHeader = append(e.TableHeader, fmt.Sprintf(row, "", variants[0], variants[1], "value", "defined by"))
	}
	return e
}
