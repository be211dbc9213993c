package tracer_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"mirstep/fixtures/llvmtest"
	"mirstep/pipeline/tracer"
	"mirstep/pipeline/tracer/symbols"
)

// A statically linked compiler with a pass of its own, as a developer builds it.

// buildDriver compiles testdata/driver.cpp against LLVM 22's static libraries, with debug information for the pass.
func buildDriver(t *testing.T) string {
	config, compiler := llvmtest.FindTool(t, "llvm-config-22"), llvmtest.FindTool(t, "g++")
	query := func(args ...string) []string { return strings.Fields(captureOutput(t, config, args...)) }
	libraries, err := exec.Command(config, "--link-static", "--libs", "x86codegen", "mirparser").Output()
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip("llvm-22-dev is not installed")
	}
	path := filepath.Join(t.TempDir(), "driver")
	args := slices.Concat(query("--cxxflags"), []string{"-O1", "-g1", "testdata/driver.cpp", "-o", path, "-fuse-ld=gold"},
		query("--ldflags"), strings.Fields(string(libraries)), []string{"-lz", "-lzstd"})
	if output, err := exec.Command(compiler, args...).CombinedOutput(); err != nil {
		t.Fatalf("cannot build the driver: %v\n%s", err, output)
	}
	return path
}

func listFunctionNames(stack []symbols.Frame) (names []string) {
	for _, frame := range stack {
		names = append(names, frame.Function)
	}
	return names
}

func TestStaticDriverWithOwnPass(t *testing.T) {
	driver := buildDriver(t)
	const input = "testdata/copies.mir"
	traces, stdout := mustTrace(t, t.Context(), tracer.Request{Select: selectAll}, driver, input)
	if len(traces) != 1 || traces[0].Pass.Argument != "forward-copies" {
		t.Fatalf("traces: %v", traces)
	}
	trace := traces[0]

	t.Run("the result is the driver's own", func(t *testing.T) {
		untraced := captureOutput(t, driver, input)
		if stdout != untraced || strings.TrimSpace(trace.After) != strings.TrimSpace(untraced) {
			t.Errorf("traced:\n%s\nrecorded:\n%s\nuntraced:\n%s", stdout, trace.After, untraced)
		}
	})

	t.Run("each call of the rewrite is a step with its output and source line", func(t *testing.T) {
		for n, output := range []string{"forwarding %1\n", "forwarding %3\n"} {
			step := trace.Steps[n]
			isInRewrite := func(frame symbols.Frame) bool {
				return frame.Function == "CopyForwarder::forwardCopy" && filepath.Base(frame.File) == "driver.cpp" && frame.Line > 0
			}
			if step.Name != "CopyForwarder::forwardCopy" || step.Output != output || !slices.ContainsFunc(trace.Stack(step.Call), isInRewrite) {
				t.Errorf("step %d is %+v, with the stack %v", n, step, trace.Stack(step.Call))
			}
		}
	})

	t.Run("a watchpoint gives the stack of an inlined edit", func(t *testing.T) {
		edit := trace.Edits[len(trace.Edits)-1]
		if edit.Call != tracer.NoCall || edit.Text != "$ecx = MOV32ri 42" {
			t.Fatalf("the last edit is %+v", edit)
		}
		again, _ := mustTrace(t, t.Context(), tracer.Request{Select: selectAll, Watch: edit.Watch}, driver, input)
		if names := listFunctionNames(again[0].Stack(again[0].WatchedCall)); !slices.Contains(names, "CopyForwarder::doubleImmediate") {
			t.Errorf("the stack is %v", names)
		}
	})

	checkFailure := func(t *testing.T, failed *tracer.PassTrace) {
		if failed.Failure == nil || len(failed.Edits) != len(trace.Edits) || !slices.Contains(listFunctionNames(failed.Stack(failed.Failure.Call)), "CopyForwarder::misbehave") {
			t.Fatalf("%d edits, the failure %+v and the stack %v", len(failed.Edits), failed.Failure, failed.Stack(failed.Failure.Call))
		}
	}

	t.Run("an assertion keeps the steps", func(t *testing.T) {
		failed, _ := mustTrace(t, t.Context(), tracer.Request{Select: selectAll}, driver, input, "assert")
		checkFailure(t, failed[0])
		if failure := failed[0].Failure; !strings.Contains(failure.Reason, "SIGABRT") || failure.Output != "Assertion failed\n" {
			t.Errorf("the failure is %+v", failure)
		}
	})

	t.Run("a hang ends with the context and keeps the steps", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		request := tracer.Request{Select: selectAll, Progress: func(_ tracer.Run, editCount int) {
			// The last breakpoint precedes the last two edits.
			if editCount == len(trace.Edits)-2 {
				time.AfterFunc(300*time.Millisecond, cancel)
			}
		}}
		failed, _, err := runTrace(t, ctx, request, driver, input, "hang")
		if !errors.Is(err, context.Canceled) || len(failed) != 1 {
			t.Fatalf("%d traces and the error %v", len(failed), err)
		}
		checkFailure(t, failed[0])
	})
}

func captureOutput(t *testing.T, program string, args ...string) string {
	output, err := exec.Command(program, args...).Output()
	if err != nil {
		t.Fatalf("%s %v: %v", program, args, err)
	}
	return string(output)
}
