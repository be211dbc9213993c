package compilation

// Fetching the stacks of scanned steps for a recording, whose reader cannot run the compiler.

import (
	"context"
	"fmt"
	"time"

	"mirstep/mir/parallel"
	"mirstep/pipeline"
	"mirstep/pipeline/archive"
	"mirstep/pipeline/tracer"
)

// watchTimeout limits the time for all stacks of a recording, since each takes a run of the compiler.
const watchTimeout = 5 * time.Second

// fetchStacks fetches the stack of request.Step, and then of each step that has none. It returns how many of those remain.
func (c *Compilation) fetchStacks(ctx context.Context, functions []archive.Function, request SaveRequest) (missingCount int) {
	type scannedEdit struct {
		trace *tracer.PassTrace
		index int
	}
	var edits []scannedEdit
	for _, f := range functions {
		for _, trace := range f.Traces {
			if request.Step != nil {
				c.fetchStackOfStep(ctx, trace.PassTrace, f.Title(), *request.Step)
			}
			for _, step := range trace.Steps {
				if index, found := findWatchableEdit(trace.PassTrace, step.First, step.End); found && step.Call == tracer.NoCall {
					edits = append(edits, scannedEdit{trace.PassTrace, index})
				}
			}
		}
	}
	ctx, cancel := context.WithTimeout(ctx, watchTimeout)
	defer cancel()
	doneCount := 0
	for _, err := range parallel.Map(edits, func(edit scannedEdit) (archive.WatchResult, error) { return c.watchEdit(ctx, edit.trace, edit.index) }) {
		doneCount++
		request.Progress(fmt.Sprintf("fetching stacks, %d of %d", doneCount, len(edits)))
		if err != nil {
			missingCount++
		}
	}
	return missingCount
}

// fetchStackOfStep fetches the stack of a step as the user numbers them. It does nothing if trace has no such step with a scanned edit.
func (c *Compilation) fetchStackOfStep(ctx context.Context, trace *tracer.PassTrace, function string, step pipeline.StepID) {
	in, err := c.openTraceAlone(ctx, trace, function, trace.Pass.String())
	if err != nil {
		return
	}
	unit, err := in.PrepareUnit(in.Functions[0], in.Config)
	if err != nil {
		return
	}
	if t := unit.Record(); step <= t.Last() && t.TracedFacts(step) != nil {
		first, end := t.TracedFacts(step).EditRange()
		_, _ = TracedPassOf(unit).FetchStack(ctx, first, end) // the recording's reader reports a missing stack
	}
}
