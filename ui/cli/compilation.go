package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"syscall"

	"mirstep/pipeline"
	"mirstep/pipeline/compilation"
	"mirstep/pipeline/logs"
)

// withTimelines waits for compilation c and calls use with the timelines that it has, even after a failure or Ctrl-C.
// It then reports the failure. The output of an incomplete recording replaces no file. prepare, if not nil, runs during the wait.
func (v *invocation) withTimelines(c *compilation.Compilation, prepare func(context.Context), use func([]*pipeline.Timeline) error) error {
	defer c.Close()
	v.compilation = c
	v.signals.acquire(func() func() { return c.Close })
	if err := v.protectInputs(c.InputFiles()); err != nil {
		return err
	}
	ctx, release := v.signals.withCancel(v.context())
	hideProgress := v.showProgress(func() string {
		status, _ := c.Progress()
		return status
	})
	var preparing sync.WaitGroup
	whileWaiting, stopPreparing := context.WithCancel(ctx)
	if prepare != nil {
		preparing.Go(func() { prepare(whileWaiting) })
	}
	timelines, incompleteErr := c.WaitForTimelines(ctx)
	stopPreparing()
	preparing.Wait()
	hideProgress()
	release()
	if len(timelines) == 0 {
		return incompleteErr
	}
	// The included headers are known only after the compiler has run.
	if err := v.protectInputs(c.InputFiles()); err != nil {
		return err
	}
	// The index of thousands of functions stays live, and the heap would grow to several times its size between collections.
	if len(timelines) > 1000 {
		debug.SetGCPercent(100)
	}
	failure := c.Failure()
	v.isPartial = incompleteErr != nil || failure.IsPartial() && failure.Kind != logs.Truncated || v.signals.getStatus() != 0
	// An error such as an unknown register may be due to the missing part of the recording.
	if err := use(timelines); err != nil && (!v.isPartial || errors.Is(err, syscall.EPIPE)) {
		v.report(err)
	}
	if c.HasOnlySingleDumps() {
		fmt.Fprintln(v.Err, "mirstep:", c.DescribeSingleDumps())
	}
	if failure != nil && v.status != statusBrokenPipe {
		fmt.Fprintln(v.Err, "mirstep:", failure)
	}
	// A compiler failure in a saved log does not fail this command.
	if failure != nil && c.IsLive() {
		v.status = max(v.status, statusFailed)
	}
	for _, t := range timelines {
		history, err := compilation.DumpsOf(t).ExplainVerifierError(func(int, int) bool { return true })
		v.report(cmp.Or(t.Err, err))
		if history != nil {
			fmt.Fprint(v.Err, history)
		}
	}
	v.report(incompleteErr)
	if v.isPartial && v.writesFile() && v.findOutputStream() == nil {
		return fmt.Errorf("%s is not written, since the recording is incomplete", v.flags.Output)
	}
	return nil
}
