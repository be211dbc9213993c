package tracer_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"
	"testing"

	"mirstep/fixtures/llvmtest"
	"mirstep/pipeline/tracer"
)

const scaleIR = "../../fixtures/logs/scale.ll"

func selectAll(tracer.Run) bool { return true }

// runTrace traces a command, and returns its standard output too. It checks that no process of the command is left.
func runTrace(t *testing.T, ctx context.Context, request tracer.Request, args ...string) (traces []*tracer.PassTrace, stdout string, err error) {
	directory := t.TempDir()
	create := func(name string) *os.File {
		file, err := os.Create(filepath.Join(directory, name))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = file.Close() })
		return file
	}
	command := exec.Command(args[0], args[1:]...)
	request.Stderr = create("stderr")
	command.Stdout, command.Stderr, command.SysProcAttr = create("stdout"), request.Stderr, &syscall.SysProcAttr{Setpgid: true}
	var tracing sync.WaitGroup
	tracing.Go(func() {
		runtime.LockOSThread()
		traces, err = tracer.Trace(ctx, command, request)
	})
	tracing.Wait()
	if command.Process != nil && syscall.Kill(command.Process.Pid, 0) == nil {
		t.Error("the compiler outlives the trace")
	}
	output, _ := os.ReadFile(filepath.Join(directory, "stdout")) // a missing output fails the comparison
	return traces, string(output), err
}

func mustTrace(t *testing.T, ctx context.Context, request tracer.Request, args ...string) ([]*tracer.PassTrace, string) {
	t.Helper()
	traces, stdout, err := runTrace(t, ctx, request, args...)
	if _, hasFailed := errors.AsType[tracer.ExitError](err); err != nil && !hasFailed {
		t.Fatal(err)
	}
	return traces, stdout
}

func TestTracedCompilerEmitsTheSameAssembly(t *testing.T) {
	for _, name := range []string{"llc-16", "llc-19", "llc-22"} {
		args := []string{llvmtest.FindTool(t, name), "-mtriple=amdgcn", "-mcpu=gfx1030", scaleIR, "-o", "-"}
		traces, stdout := mustTrace(t, t.Context(), tracer.Request{Select: selectAll}, args...)
		llvmtest.ExpectSameText(t, name, stdout, llvmtest.CaptureStdout(t, "", args[0], args[1:]...))
		if len(traces) < 100 {
			t.Errorf("%s: only %d passes were traced", name, len(traces))
		}
	}
}

func TestTraceFollowsAWrapperScriptAndStopsEarly(t *testing.T) {
	request := tracer.Request{MaxTraces: 1, Select: func(run tracer.Run) bool { return run.Pass.Argument == "machine-cse" && run.PassOccurrence == 2 }}
	script := fmt.Sprintf("true | cat; %s -mtriple=amdgcn -mcpu=gfx1030 %s -o -; echo ended", llvmtest.FindLLC(t), scaleIR)
	traces, stdout := mustTrace(t, t.Context(), request, "sh", "-c", script)
	if len(traces) != 1 || traces[0].Function != "scale" || stdout != "" {
		t.Errorf("%d traces and the output %q", len(traces), stdout)
	}
}

func TestProgramWithoutLLVMIsUnavailable(t *testing.T) {
	_, _, err := runTrace(t, t.Context(), tracer.Request{Select: selectAll}, "sh", "-c", "true")
	if _, isUnavailable := errors.AsType[tracer.UnavailableError](err); !isUnavailable {
		t.Errorf("the error is %v", err)
	}
}
