//go:build linux && amd64

package traced_test

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"mirstep/fixtures/llvmtest"
	"mirstep/pipeline/traced"
	"mirstep/pipeline/tracer"
)

var llcArgs = flag.String("llc-args", "testdata/syntax.ll -mtriple=x86_64-linux-gnu", "the input and flags with which llc 22 is traced")

// traceLLC returns the traces of the first runs of passes that have edits.
func traceLLC(t testing.TB) (traces []*tracer.PassTrace) {
	t.Helper()
	command := exec.Command(llvmtest.FindLLC(t), append(strings.Fields(*llcArgs), "-o", os.DevNull)...)
	stderr, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
	if err != nil {
		t.Fatal(err)
	}
	defer stderr.Close()
	command.Stderr, command.SysProcAttr = stderr, &syscall.SysProcAttr{Setpgid: true}
	var tracing sync.WaitGroup
	tracing.Go(func() {
		runtime.LockOSThread() // the thread must exit with this goroutine
		traces, err = tracer.Trace(t.Context(), command, tracer.Request{Select: func(tracer.Run) bool { return true }, MaxTraces: 150, Stderr: stderr})
	})
	tracing.Wait()
	traces = slices.DeleteFunc(traces, func(trace *tracer.PassTrace) bool { return len(trace.Edits) == 0 })
	// The assembler rejects the inline assembly of syntax.ll, after the last pass.
	if _, hasFailed := errors.AsType[tracer.ExitError](err); err != nil && !hasFailed || len(traces) == 0 {
		t.Fatalf("%d passes have edits; error: %v", len(traces), err)
	}
	return traces
}

func TestTracedPassesReproduceEachDump(t *testing.T) {
	for _, trace := range traceLLC(t) {
		exerciseTimeline(t, checkTrace(t, trace), 4)
		exerciseTimeline(t, record(t, trace, traced.PerEdit), 4)
	}
}

// BenchmarkOpenAndRecord reports processor time, which includes parsing the function three times for each pass.
func BenchmarkOpenAndRecord(b *testing.B) {
	readProcessorTime := func() int64 {
		var usage syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only for invalid arguments
		return usage.Utime.Nano() + usage.Stime.Nano()
	}
	traces, editCount := traceLLC(b), 0
	start := readProcessorTime()
	for b.Loop() {
		for _, trace := range traces {
			record(b, trace, traced.PerStep).Unit.Release()
			editCount += len(trace.Edits)
		}
	}
	b.ReportMetric(float64(readProcessorTime()-start)/float64(editCount), "cpu-ns/edit")
	b.ReportMetric(float64(editCount)/float64(b.N*len(traces)), "edits/pass")
}
