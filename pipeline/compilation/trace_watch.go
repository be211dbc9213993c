package compilation

// The stacks of the edits that only the memory scan finds.

import (
	"context"
	"errors"
	"slices"

	"mirstep/pipeline"
	"mirstep/pipeline/archive"
	"mirstep/pipeline/tracer"
)

// FetchStack returns the stack of the first of Edits[first:end] that only the memory scan found, innermost frame first.
// It runs the compiler again, with a hardware watchpoint on the word that the edit wrote, unless the stack is known.
func (p *TracedPass) FetchStack(ctx context.Context, first, end int) ([]pipeline.StackFrame, error) {
	index, found := findWatchableEdit(p.PassTrace, first, end)
	if !found {
		return nil, errors.New("the change shows only in the printed function, so there is no address to watch")
	}
	result, err := p.compilation.watchEdit(ctx, p.PassTrace, index)
	if err != nil {
		return nil, err
	} else if len(result.Stack) == 0 {
		return nil, errors.New(result.Reason)
	}
	var stack []pipeline.StackFrame
	for _, frame := range result.Stack {
		stack = append(stack, pipeline.StackFrame{Function: frame.Function, File: frame.File, Line: frame.Line})
	}
	return stack, nil
}

// findWatchableEdit returns the index of the first of trace.Edits[first:end] that has a watchpoint.
func findWatchableEdit(trace *tracer.PassTrace, first, end int) (index int, found bool) {
	offset := slices.IndexFunc(trace.Edits[first:end], func(edit tracer.Edit) bool { return edit.Watch != tracer.Watchpoint{} })
	return first + offset, offset >= 0
}

// listWatchResults returns the stacks that have been fetched for the trace of run.
func (c *Compilation) listWatchResults(run tracer.Run) []archive.WatchResult {
	if saved, isSaved := c.recording.(*savedRecording); isSaved {
		return saved.listWatchResults(run)
	}
	return c.traceLog.listWatchResults(run)
}

// watchEdit returns the stack of trace.Edits[index], or the reason why a watchpoint does not find it.
func (c *Compilation) watchEdit(ctx context.Context, trace *tracer.PassTrace, index int) (archive.WatchResult, error) {
	for _, known := range c.listWatchResults(trace.Run) {
		if known.EditIndex == index {
			return known, nil
		}
	}
	result := archive.WatchResult{EditIndex: index}
	if _, isSaved := c.recording.(*savedRecording); isSaved {
		return result, errors.New("the recording lacks it; use `mirstep record -into PASS -step N -- COMMAND`")
	} else if ctx.Err() != nil {
		return result, ctx.Err()
	}
	traces, err := c.trace(ctx, tracer.Request{MaxTraces: 1, Watch: trace.Edits[index].Watch, Select: func(run tracer.Run) bool { return run == trace.Run }})
	switch {
	case err != nil:
		return result, err
	case len(traces) == 0 || len(traces[0].Edits) != len(trace.Edits) || traces[0].After != trace.After:
		return result, errors.New("the compiler did not repeat its edits in a second run")
	case traces[0].WatchedCall == tracer.NoCall:
		result.Reason = "the watchpoint saw no write"
	default:
		result.Stack = traces[0].Stack(traces[0].WatchedCall)
	}
	c.traceLog.addWatchResult(trace.Run, result)
	return result, nil
}
