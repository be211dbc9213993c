package compiler

// This file implements the runs that stop within the back end and write MIR.

import (
	"context"
	"fmt"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// A StopPoint is a position in the back end's pipeline.
type StopPoint struct {
	// Pass is the name of a registered pass, and Occurrence counts its runs on a function from 1.
	Pass       string
	Occurrence int
	IsBefore   bool
}

// String returns the flag that stops llc at p.
func (p StopPoint) String() string {
	flag := "-stop-after=" + p.Pass
	if p.IsBefore {
		flag = "-stop-before=" + p.Pass
	}
	if p.Occurrence > 1 {
		return fmt.Sprint(flag, ",", p.Occurrence-1) // TargetPassConfig counts from 0
	}
	return flag
}

// Serialize runs the compiler up to stop, and yields the MIR files that it writes. A run that fails yields nothing.
//
// The compiler ignores a stop point that is not in its pipeline, so the caller must check the result.
func (r *Recorder) Serialize(ctx context.Context, stop StopPoint) iter.Seq[string] {
	variants := [][]string{nil}
	switch {
	case r.command.hasAnyFlag("run-pass", "passes"):
		variants = nil
	case r.hasSeveralJobs():
		// An offloading driver would pass the MIR of each device to the linker.
		variants = [][]string{{"-S", "--offload-device-only", "--gpu-bundle-output"}, {"-S", "--offload-host-only"}}
	case r.command.isDriver():
		variants = [][]string{{"-S"}}
	}
	return func(yield func(string) bool) {
		for _, flags := range variants {
			if text, err := r.readOutput(ctx, slices.Concat(flags, r.command.forwardToLLVM(stop.String()))); err == nil && !yield(text) {
				return
			}
		}
	}
}

// readOutput runs the compiler with flags added, and returns its output file.
func (r *Recorder) readOutput(ctx context.Context, flags []string) (string, error) {
	var path string
	var output []byte
	child, err := r.startProcess(r.sandbox.Context, func(_ context.Context, process *exec.Cmd) error {
		err := process.Start()
		if err != nil {
			return err
		}
		stopWatching := context.AfterFunc(ctx, func() { _ = process.Cancel() }) // the process may have ended
		err = process.Wait()
		stopWatching()
		if err == nil {
			output, err = os.ReadFile(path)
		}
		return err
	}, func(run *invocation) error {
		path, run.flags = filepath.Join(run.scratch, "out"), flags
		return nil
	})
	if err != nil {
		return "", err
	}
	<-child.exited
	if child.inputError != nil {
		return "", child.inputError
	}
	return string(output), child.exitError
}
