package session

// Choosing the step at which a compilation opens, while its dumps arrive.

import (
	"mirstep/mir/diff"
	"mirstep/mir/dump"
	"mirstep/pipeline"
	"mirstep/pipeline/compilation"
	"mirstep/pipeline/explain"
	"mirstep/pipeline/logs"
)

// A destination is a function and a step that may not have arrived yet.
// The default step is the first breakpoint hit, the failure, or the first change of machine code.
type destination struct {
	// function is "" for the default: the first that fails or differs, or else the first.
	function string
	// step selects a step by its number, and pass by its pass and occurrence. isFollowing selects the last one.
	step        *pipeline.StepID
	pass        *logs.Step
	isFollowing bool
	breakpoints []explain.Breakpoint
	// into, if set, selects the pass to trace once the dumps have arrived. step and breakpoints then apply within that pass.
	into []compilation.PassSelector
	// hidesSession replaces the session on screen by a progress message until the function arrives.
	hidesSession bool
	// isReached is true once the selected step has arrived. A failure may still replace the default step.
	isReached bool
}

// resolve sets the timeline and the step of result from the dumps that have arrived.
func (d *destination) resolve(run *compilation.Compilation, detail diff.Detail, result *pollResult) (err error) {
	function := d.function
	switch {
	case function == "" && run.SideNames != nil:
		function, err = run.FindFirstDifferingFunction(detail)
	case function == "":
		function, err = run.SelectInitialFunction()
	}
	if function == "" {
		return err
	}
	result.timeline, err = run.Timeline(function)
	if result.timeline == nil {
		return err
	}
	status, dumps, last := result.status, compilation.DumpsOf(result.timeline), result.timeline.Last()
	result.isFinal = !status.isBusy && !dumps.IsIncomplete
	hasFailed := status.failure != nil && status.failure.Function == function || status.stalledFunction == function
	samePass, isExact := findSamePass(dumps, d.pass)
	switch {
	case d.isFollowing:
		result.step = last
	case d.step != nil && d.into == nil:
		result.step, result.isProvisional = min(*d.step, last), *d.step > last
	case run.SideNames != nil:
		result.step, _, err = dumps.FindFirstDifference(detail)
	case isExact:
		result.step = samePass
	case len(d.breakpoints) == 0 && hasFailed:
		result.step = last
	case d.pass != nil && !result.isFinal:
		result.step, result.isProvisional = last, true
	case samePass > 0:
		result.step = samePass
	case len(d.breakpoints) > 0:
		result.step, err = findBreakpointHit(dumps, last, d.breakpoints)
	default:
		result.step, err = findFirstChange(dumps, dump.Machine)
		if result.step == 0 && err == nil {
			result.step, err = findFirstChange(dumps, dump.IR)
			result.isProvisional = true
		}
	}
	return err
}

// findSamePass returns the step of dumps with the pass and the occurrence of other, a step of another function or nil.
// If the pass runs fewer times, it returns the last run, and isExact is false. It returns 0 if the pass does not run.
func findSamePass(dumps *compilation.Dumps, other *logs.Step) (same pipeline.StepID, isExact bool) {
	for id := range dumps.AllSteps() {
		if step := &dumps.Steps[id]; other != nil && *step.Pass == *other.Pass && step.Occurrence <= other.Occurrence {
			same, isExact = id, step.Occurrence == other.Occurrence
		}
	}
	return same, isExact
}

// findFirstChange returns the first pass that changes a block and whose result has syntax, or 0 if there is none.
func findFirstChange(dumps *compilation.Dumps, syntax dump.Syntax) (pipeline.StepID, error) {
	for id := range dumps.AllSteps() {
		step := &dumps.Steps[id]
		if step.After.Syntax != syntax {
			continue
		}
		counts, isKnown := dumps.CachedCounts(id)
		if !isKnown {
			match, err := dumps.Match(id-1, id)
			if err != nil {
				return 0, err
			}
			counts = match.Counts
		}
		// The first dump of machine code is empty if it precedes instruction selection.
		if counts.HasBodyChanges() && (step.Before.Syntax == syntax || counts.Added > 0) {
			return id, nil
		}
	}
	return 0, nil
}

// findBreakpointHit returns the first pass up to last that hits one of breakpoints, or 0 if there is none.
func findBreakpointHit(dumps *compilation.Dumps, last pipeline.StepID, breakpoints []explain.Breakpoint) (pipeline.StepID, error) {
	for id, match := range dumps.MatchSteps(compilation.StepRange(1, last, 1)) {
		if match.Err != nil {
			return 0, match.Err
		}
		if dumps.HitsBreakpoint(breakpoints, id, match.Match) {
			return id, nil
		}
	}
	return 0, nil
}
