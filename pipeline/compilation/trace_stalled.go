package compilation

// Tracing a pass that has no dump yet, because the compiler is stalled in it or before it.

import (
	"context"
	"slices"
	"time"

	"mirstep/pipeline"
	"mirstep/pipeline/logs"
	"mirstep/pipeline/tracer"
)

// RunningPass returns the name of the pass that a live compiler is in, or "".
func (c *Compilation) RunningPass() string {
	if live, isLive := c.recording.(*liveRun); isLive {
		return live.RunningPass()
	}
	return ""
}

// TraceStalledPass traces the first run on this function that selectors name and that has no step. For a hang, the steps are those
// until ctx is done. The result is nil, without an error, if the pass ends or the compiler proves to be only slow.
func (d *Dumps) TraceStalledPass(ctx context.Context, selectors []PassSelector, progress func(editCount int)) (*TracedPass, error) {
	const pollInterval = 20 * time.Millisecond
	traceCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	stalledPass := d.RunningPass()
	hasMoved := func() bool { return d.RunningPass() != stalledPass && !d.Failure().IsPartial() }
	go func() {
		for traceCtx.Err() == nil && !hasMoved() {
			time.Sleep(pollInterval)
		}
		cancel()
	}()
	p, err := d.traceRun(traceCtx, pipeline.StepID(len(d.Steps)), "", progress, func(run tracer.Run) bool {
		hasStep := slices.ContainsFunc(d.Steps, func(step logs.Step) bool {
			return isSamePass(step.Pass, run.Pass) && step.Occurrence == run.PassOccurrence && !step.LacksDump
		})
		return !hasStep && slices.ContainsFunc(selectors, func(s PassSelector) bool { return s.Matches(run.Pass.Argument, run.Pass.Name, run.PassOccurrence) })
	})
	if ctx.Err() == nil && hasMoved() || err == nil && p.Failure == nil {
		return nil, nil
	}
	return p, err
}
