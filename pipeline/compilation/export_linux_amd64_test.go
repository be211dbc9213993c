package compilation_test

import (
	"fmt"
	"slices"
	"testing"

	"mirstep/fixtures/llvmtest"
	"mirstep/pipeline"
	"mirstep/pipeline/compilation"
	"mirstep/pipeline/loader"
)

// traceStep returns the timeline of the steps within the pass of step.
func traceStep(t *testing.T, step machineStep) *pipeline.Timeline {
	t.Helper()
	traced, err := step.Trace(t.Context(), step.id, nil)
	if err != nil {
		t.Fatal(step, err)
	}
	unit, err := traced.Input.PrepareUnit(traced.Input.Functions[0], traced.Input.Config)
	if err != nil {
		t.Fatal(step, err)
	}
	return unit.Record()
}

func TestLLCAcceptsExportsOfTracedPass(t *testing.T) {
	forEachCommand(t, func(t *testing.T, command compileCommand) {
		counts := new(exportCounts)
		for _, step := range selectMachineSteps(t, compilation.InputSpec{Command: command.words}) {
			timeline := traceStep(t, step)
			for _, id := range slices.Compact([]pipeline.StepID{0, timeline.Last() * 2 / 3, timeline.Last()}) {
				counts.check(t, fmt.Sprintf("%s, step %d", step, id), loader.ExportMIRTest(timeline, id))
			}
		}
		t.Log(counts)
	})
}

// These passes go through states without a branch, with a stale jump table, without SSA form or without their constant pool.
func TestLLCReadsInvalidStatesWithinPass(t *testing.T) {
	d := compilation.DumpsOf(loadTimelines(t, compilation.InputSpec{Command: []string{llvmtest.FindLLC(t), "-mtriple=x86_64", writeFile(t, "f.ll", switchIR)}})[0])
	counts := new(exportCounts)
	for id := range d.AllSteps() {
		if step := (machineStep{d, id}); slices.Contains([]string{"x86-isel", "phi-node-elimination", "branch-folder"}, d.Title(id)) {
			timeline := traceStep(t, step)
			for _, inner := range []pipeline.StepID{timeline.Last() / 2, timeline.Last() - 1} {
				counts.check(t, fmt.Sprintf("%s, step %d", step, inner), loader.ExportMIRTest(timeline, inner))
			}
		}
	}
	if counts.accepted != 6 {
		t.Error(counts)
	}
}

const switchIR = `@sink = external global i32
define float @f(i32 %a, float %x) {
entry:
  %scaled = fmul float %x, 1.5
  switch i32 %a, label %done [i32 0, label %b0  i32 1, label %b1  i32 2, label %b2  i32 3, label %b3  i32 4, label %b4]
b0:
  store volatile i32 1, ptr @sink
  br label %done
b1:
  store volatile i32 1, ptr @sink
  br label %done
b2:
  store volatile i32 2, ptr @sink
  br label %done
b3:
  br label %done
b4:
  store volatile i32 3, ptr @sink
  br label %done
done:
  %r = phi float [%x, %entry], [%scaled, %b0], [%scaled, %b1], [%x, %b2], [%scaled, %b3], [%x, %b4]
  ret float %r
}`
