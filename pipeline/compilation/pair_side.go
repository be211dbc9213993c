package compilation

import (
	"cmp"
	"errors"
	"slices"

	"mirstep/mir/diff"
	"mirstep/mir/dump"
	"mirstep/pipeline"
	"mirstep/pipeline/logs"
)

// FindSideStep returns the dumps of one compiler of a comparison, and its own step for step id. side is an index into SideNames.
func (d *Dumps) FindSideStep(side int, id pipeline.StepID) (*Dumps, pipeline.StepID, error) {
	pair, isPair := d.recording.(*compilationPair)
	if !isPair {
		return nil, 0, errors.New("this is not a comparison")
	}
	t, err := pair[side].Timeline(d.Function)
	if t == nil {
		return nil, 0, cmp.Or(err, pair[side].newMissingDumpError(d.Function))
	}
	return DumpsOf(t), d.findOwnStep(DumpsOf(t), side, id, 0), nil
}

// findOwnStep returns the step of own, the dumps of one side, whose result step id shows. The search starts at first.
func (d *Dumps) findOwnStep(own *Dumps, side int, id, first pipeline.StepID) pipeline.StepID {
	// Passes that change nothing share a dump. Prefer the step's own pass among them, which the side may know by another name.
	step := &d.Steps[id]
	result, found := [...]logs.Dump{step.Before, step.After}[side], pipeline.StepID(-1)
	for ownID := range StepRange(first, own.lastStep(), 1) {
		switch ownStep := &own.Steps[ownID]; {
		case ownStep.After != result:
		case ownStep.Pass.String() == step.Pass.String() || ownStep.Pass.Name == step.Pass.Name:
			return ownID
		case found < 0:
			found = ownID
		}
	}
	return max(found, first)
}

// ExplainSideLine is ExplainLines for a line of one side of a comparison at step id. The text has that compiler's own step numbers.
// Each link leads to the comparison's first step that includes the pass, and to a row if that step shows the same dump.
func (d *Dumps) ExplainSideLine(side int, id pipeline.StepID, line dump.LineID, proceed func(doneCount, total int) bool) (*pipeline.Explanation, error) {
	own, start, err := d.FindSideStep(side, id)
	if err != nil {
		return nil, err
	}
	histories, err := own.ExplainLines([]LineRef{{start, line}}, proceed)
	if err != nil {
		return nil, err
	}
	ownSteps := make([]pipeline.StepID, len(d.Steps))
	for n := range d.AllSteps() {
		ownSteps[n] = d.findOwnStep(own, side, n, ownSteps[max(n-1, 0)])
	}
	links := slices.Clone(histories[0].Links)
	for n, link := range links {
		ownStep, line := link.Step, dump.NoLine
		switch {
		case link.InnerTimeline != nil:
			ownStep = ReplayOf(link.InnerTimeline.Unit).Step
		case link.Row != nil:
			line = link.Row.After
		}
		index, _ := slices.BinarySearch(ownSteps, ownStep)
		links[n].Step, links[n].InnerTimeline, links[n].Row = min(pipeline.StepID(index), d.lastStep()), nil, nil
		if line != dump.NoLine && own.Steps[ownSteps[links[n].Step]].After.Hash == own.Steps[ownStep].After.Hash {
			lines := [...]dump.LineID{dump.NoLine, dump.NoLine}
			lines[side] = line
			links[n].Row = &diff.Row[dump.LineID]{Before: lines[0], After: lines[1]}
		}
	}
	links[0].Step = id
	return pipeline.NewExplanation(links, func(n int) pipeline.LinkText {
		text := histories[0].Describe(n)
		if n == 0 {
			text.Remarks = append(text.Remarks, "Steps are numbered as in "+d.SideNames[side]+" alone.")
		}
		return text
	}), nil
}
