package compiler

import (
	"context"
	"errors"
	"io"
	"math"
	"os"
	"os/exec"
	"slices"

	"mirstep/pipeline/tracer"
)

// Trace runs the compiler once more, under the tracer, and returns the traces that request selects. It sets request.Stderr.
// The traces so far are returned with any error. A failure of the compiler is no error of Trace.
func (r *Recorder) Trace(ctx context.Context, request tracer.Request) (traces []*tracer.PassTrace, err error) {
	child, err := r.startProcess(r.sandbox.Context, func(_ context.Context, process *exec.Cmd) (err error) {
		request.Stderr = process.Stderr.(*os.File)
		traces, err = tracer.Trace(ctx, process, request)
		return err
	}, r.addFlags(nil))
	if err != nil {
		return nil, err
	}
	<-child.exited
	if child.inputError != nil {
		return nil, child.inputError
	} else if _, hasFailed := errors.AsType[tracer.ExitError](child.exitError); hasFailed {
		return traces, nil
	}
	isUnnamed := func(trace *tracer.PassTrace) bool { return trace.Function == "" }
	// The names in the traces of a single job are titles, so no other run is needed.
	if d := newDiscovery(); child.exitError == nil && request.MaxTraces == 0 && len(traces) > 0 && !slices.ContainsFunc(traces, isUnnamed) &&
		d.parseOutput(io.NewSectionReader(child.log, 0, math.MaxInt64), func() bool { return false }) == nil && !d.hasSeveralJobs() && d.diagnostics.Failure() == nil {
		r.hasSucceeded.Store(true)
	}
	return traces, child.exitError
}
