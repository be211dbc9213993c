package traced_test

import (
	"flag"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mirstep/amdgpu"
	"mirstep/fixtures/llvmtest"
	"mirstep/mips"
	"mirstep/mir"
	"mirstep/mir/analysis"
	"mirstep/mir/diff"
	"mirstep/mir/dump"
	"mirstep/mir/target"
	"mirstep/pipeline"
	"mirstep/pipeline/explain"
	"mirstep/pipeline/loader"
	"mirstep/pipeline/traced"
	"mirstep/pipeline/tracer"
	"mirstep/pipeline/validate"
)

var logPath = flag.String("log", "", "also replay the dumps in this output of llc -print-changed=quiet")

var targets = []*pipeline.Target{amdgpu.Target, mips.Target}

// llcConfigs lists the flags for each target and instruction selector.
var llcConfigs = map[string]string{
	"amdgpu":        "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100",
	"amdgpu-gisel":  "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -global-isel",
	"x86-64":        "-mtriple=x86_64-linux-gnu",
	"aarch64":       "-mtriple=aarch64-linux-gnu",
	"aarch64-gisel": "-mtriple=aarch64-linux-gnu -O0",
	"riscv":         "-mtriple=riscv64-linux-gnu -mattr=+m,+a,+d",
	"thumb":         "-mtriple=thumbv7-linux-gnueabihf",
	"mips":          "-mtriple=mips-linux-gnu -relocation-model=pic",
}

// captureDumps returns the dumps that program prints for testdata/syntax.ll.
func captureDumps(t testing.TB, program, flags string) string {
	t.Helper()
	llvmtest.FindTool(t, program)
	text, err := os.ReadFile("testdata/syntax.ll")
	if err != nil {
		t.Fatal(err)
	}
	ir := string(text)
	if strings.Contains(flags, "amdgcn") {
		ir = strings.NewReplacer("addrspace(0)", "addrspace(5)", "callee(ptr,", "callee(ptr addrspace(5),", "=r,", "=v,", "external global", "external addrspace(1) global",
			"ptr @table", "ptr addrspace(1) @table", "ptr %slot", "ptr addrspace(1) %slot").Replace(ir)
	}
	return llvmtest.CaptureStderr(t, ir, program, append(strings.Fields(flags), "-print-changed=quiet")...)
}

func TestEditsBetweenDumpsReproduceEachDump(t *testing.T) {
	for _, program := range []string{"llc-16", "llc-19", "llc-22"} {
		for name, flags := range llcConfigs {
			t.Run(program+"/"+name, func(t *testing.T) {
				t.Parallel()
				log := captureDumps(t, program, flags)
				traces := synthesizeTraces(log)
				if len(traces) < 5 {
					t.Fatalf("only %d passes change the code:\n%s", len(traces), log[max(len(log)-2000, 0):])
				}
				for n, trace := range traces {
					timeline := checkTrace(t, trace)
					if n%4 == 0 {
						exerciseTimeline(t, timeline, 2)
					}
				}
			})
		}
	}
}

func TestEditsBetweenDumpsOfLog(t *testing.T) {
	if *logPath == "" {
		t.Skip("-log is not given")
	}
	log, err := os.ReadFile(*logPath)
	if err != nil {
		t.Fatal(err)
	}
	traces := synthesizeTraces(string(log))
	for _, trace := range traces {
		checkTrace(t, trace)
	}
	t.Log(len(traces), "passes")
}

// currentCompiler makes the verifier run all of its checks.
type currentCompiler struct{}

func (currentCompiler) MajorVersion() int { return pipeline.LLVMVersion }

// record opens trace and returns its timeline.
func record(t testing.TB, trace *tracer.PassTrace, granularity traced.Granularity) *pipeline.Timeline {
	t.Helper()
	in, err := traced.Open(trace, traced.Config{Name: "test", Targets: targets, Granularity: granularity, Compiler: currentCompiler{}})
	if err != nil {
		t.Fatal(err)
	}
	unit, err := in.PrepareUnit(in.Functions[0], in.Config)
	if err != nil {
		t.Fatal(err)
	}
	return unit.Record()
}

// checkTrace checks that both the last state of trace and the conversion of trace.After print the lines of trace.After.
func checkTrace(t *testing.T, trace *tracer.PassTrace) *pipeline.Timeline {
	t.Helper()
	timeline, after := record(t, trace, traced.PerStep), dump.Parse(trace.After)
	if timeline.Err != nil {
		t.Fatal(timeline.Err)
	}
	expectSameInstrs(t, timeline.FinalState, after)
	file, err := dump.ConvertDumpToMIR("test", mir.Module{}, target.Generic(), dump.NamedListing{Function: "f", Listing: after})
	if err != nil {
		t.Fatal(err)
	}
	converted, err := file.Functions[0].Parse(target.Generic(), mir.AsWritten)
	if err != nil {
		t.Fatal(err)
	}
	expectSameInstrs(t, converted, after)
	return timeline
}

var (
	// dumpOnlyPattern matches what a dump prints at every operand, and MIR only at some.
	dumpOnlyPattern = regexp.MustCompile(`(%\d+(?:\.\w+)?):\w+|\(tied-def \d+\)`)
	asmFlagPattern  = regexp.MustCompile(`\$\d+:\[([^\]]*)\]|\d+ /\* ([^*]*) \*/`)
	asmInfoPattern  = regexp.MustCompile(`"(?:, \d+ /\* ([^*]*) \*/| \[([a-z\] \[]*)\])`)
)

// normalizeInstr maps the text of an instruction in a dump and in MIR to the same string.
func normalizeInstr(text string) string {
	if strings.Contains(text, "INLINEASM") {
		text = strings.ReplaceAll(asmInfoPattern.ReplaceAllString(text, `" $1$2`), "] [", " ")
		text = asmFlagPattern.ReplaceAllString(text, "$1$2")
	}
	return strings.TrimSpace(strings.ReplaceAll(dumpOnlyPattern.ReplaceAllString(text, "$1"), `"`, ""))
}

func expectSameInstrs(t *testing.T, f *mir.Function, l *dump.Listing) {
	t.Helper()
	instrs := slices.Collect(f.AllInstrs())
	if len(instrs) != l.InstrCount() {
		t.Fatalf("the function has %d instructions, expected %d", len(instrs), l.InstrCount())
	}
	for id, line := range l.Lines {
		if line.Kind != mir.InstrLine {
			continue
		}
		expected := strings.TrimSuffix(l.Text(dump.LineID(id)), " {")
		if code, comment, found := strings.CutLast(expected, "; "); found && (strings.Contains(code, "debug-location") || strings.HasPrefix(comment, "line no:")) {
			expected = code
		}
		if actual := f.InstrText(instrs[0]); normalizeInstr(actual) != normalizeInstr(expected) || f.IsBundledWithPred(instrs[0]) != (expected[0] == ' ') {
			t.Fatalf("  actual: %s\nexpected: %s", actual, expected)
		}
		instrs = instrs[1:]
	}
}

// exerciseTimeline queries about sampleCount states as the views do, and checks that undoing all steps restores the input.
func exerciseTimeline(t testing.TB, timeline *pipeline.Timeline, sampleCount pipeline.StepID) {
	t.Helper()
	comparer, cursor := timeline.NewComparer(), timeline.NewCursor()
	for id := timeline.Last(); id > 0; id-- {
		state := cursor.Seek(id - 1)
		if timeline.Summary(id) == "" || timeline.Title(id) == "" {
			t.Errorf("step %d has no summary or title", id)
		}
		if id%(timeline.Last()/sampleCount+1) != 0 {
			continue
		}
		expectCompleteDiff(t, comparer.Diff(id-1, id))
		expectCompleteDiff(t, comparer.Diff(0, id))
		_, _ = state.WriteTo(io.Discard) // io.Discard does not fail
		_ = mir.WriteGraphviz(state, io.Discard)
		analysis.NewDominatorTree(state)
		analysis.NewCycleInfo(state)
		_ = explain.Step(timeline, id).String()
		if r := timeline.Step(id).Reg; r != target.NoReg {
			_ = explain.Reg(timeline, r).String() + explain.RegHistory(timeline, r).String()
		}
	}
	if !cursor.Seek(0).IsIdenticalTo(timeline.Input()) {
		t.Error("undoing every step does not restore the input")
	}
	timeline.Uniformity.Precompute()
	explain.CountInstrs(timeline)
	validate.Verify(timeline, func(pipeline.StepID) bool { return true })
	err := loader.ExportMIR(timeline, io.Discard, timeline.Last()/2)
	if err != nil {
		t.Error(err)
	}
}

// expectCompleteDiff checks that the rows of d list the instructions of both states in order, and mark each line that differs.
func expectCompleteDiff(t testing.TB, d *diff.Diff) {
	t.Helper()
	var before, after []mir.InstrID
	for _, row := range d.AppendRows(nil) {
		old, isInBefore := d.Line(row, d.Before)
		current, isInAfter := d.Line(row, d.After)
		if row.Change == diff.Unchanged && old.Text != current.Text {
			t.Fatalf("the diff does not mark that `%s` became `%s`", old.Text, current.Text)
		}
		if row.Kind == mir.InstrLine && isInBefore {
			before = append(before, row.Before)
		}
		if row.Kind == mir.InstrLine && isInAfter {
			after = append(after, row.After)
		}
	}
	if !slices.Equal(before, slices.Collect(d.Before.AllInstrs())) || !slices.Equal(after, slices.Collect(d.After.AllInstrs())) {
		t.Fatal("the rows of the diff omit or reorder instructions")
	}
	_ = d.WriteUnified(io.Discard, "before", "after") // io.Discard does not fail
}
