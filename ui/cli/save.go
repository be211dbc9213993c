package cli

import (
	"cmp"
	"fmt"
	"sync/atomic"

	"mirstep/mir/format"
	"mirstep/pipeline/archive"
	"mirstep/pipeline/compilation"
	"mirstep/pipeline/logs"
)

// saveRecording implements `mirstep record`. As for the text commands, a failure of the compiler is reported after the output is written.
func (v *invocation) saveRecording() error {
	if !v.writesFile() && isTerminal(v.Out) {
		return usageError("a recording is binary: name its file, as in -o bug" + archive.Extension)
	}
	_, c, err := v.load()
	if err != nil {
		return err
	} else if c == nil {
		return usageError("record saves a run of a real compiler: give a compile command after --, or add -llc=llc")
	}
	defer c.Close()
	v.signals.acquire(func() func() { return c.Close })
	if err := v.protectInputs(c.InputFiles()); err != nil {
		return err
	}
	return v.withOutput(func(out *output) error {
		snapshot, err := v.takeSnapshot(c)
		if err != nil {
			return err
		}
		// The included headers are known only after the compiler has run.
		if err := v.protectInputs(c.InputFiles()); err != nil {
			return err
		}
		if _, err := snapshot.WriteTo(out); err != nil {
			return err
		}
		if err := out.commit(); err != nil {
			return err
		}
		if count := snapshot.MissingStackCount; count > 0 {
			fmt.Fprintf(v.Err, "mirstep: the recording has no stack for %s that only the memory scan found; record with -step N for that of one\n", format.Count(count, "step"))
		}
		if failure := c.Failure(); failure != nil && c.CanStop() && c.IsLive() {
			return fmt.Errorf("%w\n%s has the passes up to there", failure, cmp.Or(v.flags.Output, "the recording"))
		}
		return nil
	})
}

// takeSnapshot runs the compiler for a recording, with a progress line. It fails if a signal ends mirstep or the compiler.
func (v *invocation) takeSnapshot(c *compilation.Compilation) (*compilation.Snapshot, error) {
	var activity atomic.Pointer[string]
	activity.Store(new(""))
	ctx, release := v.signals.withCancel(v.context())
	defer release()
	defer v.showProgress(func() string {
		compilerActivity, _ := c.Progress()
		return cmp.Or(*activity.Load(), compilerActivity)
	})()
	snapshot, err := c.TakeSnapshot(ctx, compilation.SaveRequest{Into: v.flags.Into, Step: v.flags.Step, Progress: func(text string) { activity.Store(&text) }})
	if failure := c.Failure(); ctx.Err() != nil || failure != nil && failure.Kind == logs.Killed && c.CanStop() {
		return nil, fmt.Errorf("%s is not written, since the recording is incomplete", cmp.Or(v.flags.Output, "the output"))
	}
	return snapshot, err
}
