package compilation

import (
	"iter"
	"slices"

	"mirstep/mir/diff"
	"mirstep/mir/parallel"
	"mirstep/pipeline"
)

// ListUnpairedFunctions lists, for each side of a comparison, the functions that the other side lacks.
func (c *Compilation) ListUnpairedFunctions() (unpaired [2][]string) {
	common := map[string]bool{}
	for _, name := range c.Functions() {
		common[name] = true
	}
	for n, side := range c.recording.(*compilationPair) {
		// A compiler that fails does not reach all of its functions.
		if c.recording.(*compilationPair)[1-n].Failure() == nil {
			unpaired[n] = slices.DeleteFunc(side.Functions(), func(name string) bool { return common[name] })
		}
	}
	return unpaired
}

// FindFirstDifference returns the first step of a comparison whose blocks differ, or else the first whose function headers
// differ.
func (d *Dumps) FindFirstDifference(detail diff.Detail) (first pipeline.StepID, found bool, err error) {
	for id, match := range d.MatchSteps(d.stepsWithNewDumps()) {
		switch {
		case match.Err != nil:
			return 0, false, match.Err
		case match.Match == nil:
		case match.HasBodyChanges() || detail == diff.ShowNoise && match.NoiseOnly > 0:
			return id, true, nil
		case match.HasRealChanges() && !found:
			first, found = id, true
		}
	}
	return first, found, nil
}

// HasNewDumps reports whether the dumps of step id differ from those of the previous step.
func (d *Dumps) HasNewDumps(id pipeline.StepID) bool {
	return id == 0 || d.Steps[id].After.Hash != d.Steps[id-1].After.Hash || d.SideNames != nil && d.Steps[id].Before.Hash != d.Steps[id-1].Before.Hash
}

// stepsWithNewDumps yields the steps for which HasNewDumps holds.
func (d *Dumps) stepsWithNewDumps() iter.Seq[pipeline.StepID] {
	return func(yield func(pipeline.StepID) bool) {
		for id := range d.AllSteps() {
			if d.HasNewDumps(id) && !yield(id) {
				return
			}
		}
	}
}

// FindFirstDifferingFunction returns the first function of a comparison that differs, or else the initial function.
// It returns "" until both sides have finished.
func (c *Compilation) FindFirstDifferingFunction(detail diff.Detail) (string, error) {
	c.requestAllFunctions()
	busy := c.Busy()
	if _, isGrowing, err := c.steps(""); busy || isGrowing || err != nil {
		return "", err
	}
	names := c.Functions()
	for name, err := range parallel.Map(names, func(name string) (string, error) {
		t, _ := c.Timeline(name) // a function without dumps has no difference
		if t == nil {
			return "", nil
		}
		_, found, err := DumpsOf(t).FindFirstDifference(detail)
		if !found {
			return "", err
		}
		return name, err
	}) {
		if name != "" || err != nil {
			return name, err
		}
	}
	return c.SelectInitialFunction()
}
