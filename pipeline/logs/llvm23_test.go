package logs

import (
	"slices"
	"strings"
	"testing"
)

// The banners are those of reportChangedIR in LLVM 23's PrintPasses.cpp, which FPPassManager and MPPassManager call.
func TestLegacyPrintChangedOfIRPasses(t *testing.T) {
	module := "; ModuleID = 'dir/k (1).ll'\nsource_filename = \"k.ll\"\n\n" + formatIRDump("f", "br label %0") + "\n" + formatIRDump("g", "ret void")
	log := indexText("*** IR Dump After Lower A (a) on dir/k (1).ll ***\n" + module +
		"*** IR Dump After Module B (b) on dir/k (1).ll omitted because no change ***\n" +
		"*** IR Dump After Expand C (c) on f ***\n" + formatIRDump("f", "br label %1") +
		"*** IR Dump After Canonicalize natural loops (loop-simplify) on f omitted because no change ***\n" +
		"*** IR Dump After Merge D (d) on f omitted because no change ***\n" +
		"*** IR Dump After Prepare E (e) on f ***\n" + formatIRDump("f", "ret void") +
		"*** IR Dump After Selection (isel) on f ***\n" + formatMachineDump("f", "RET"))
	// The loop passes have no banner, so the next change is not attributed to e alone.
	const expected = "a b c* loop-simplify loop passes? d e+loop passes* isel*"
	if actual := formatSteps(log, "f"); actual != expected || log.Err() != nil {
		t.Errorf("got %q and %v, expected %q", actual, log.Err(), expected)
	}
	if module, err := log.ReadModule("g"); err != nil || module == nil || !module.HasDefinition("f") || formatSteps(log, "g") != "a b" {
		t.Errorf("g has the steps %q and the module %v: %v", formatSteps(log, "g"), module, err)
	}
}

// A recording run has -print-changed, -print-after for the IR passes, and -filter-print-funcs, which a module pass's report ignores.
func TestRecordingRunHasOneStepForEachIRPass(t *testing.T) {
	f := formatIRDump("f", "ret void")
	text := "*** IR Dump Before Lower A (a) ***\n" + formatIRDump("f", "br label %0") +
		"*** IR Dump After Lower A (a) on k.ll ***\n; ModuleID = 'k.ll'\n" + f + formatIRDump("g", "ret void") + "*** IR Dump After Lower A (a) ***\n" + f +
		"*** IR Dump After Expand B (b) on f omitted because no change ***\n*** IR Dump After Expand B (b) ***\n" + f +
		"*** IR Dump After Prepare C (c) on f ***\n" + formatIRDump("f", "unreachable, !dbg !3") + "*** IR Dump After Prepare C (c) ***\n" + formatIRDump("f", "unreachable, !dbg !7") +
		"*** IR Dump After Selection (isel) on f ***\n" + formatMachineDump("f", "RET")
	log := StartIndexing("log", strings.NewReader(text), strings.NewReader(text), AllPasses)
	<-log.Done()
	if actual, expected := formatSteps(log, "f"), "input a* b c* isel*"; actual != expected || !slices.Equal(log.Functions(), []string{"f"}) {
		t.Errorf("got %q for the functions %q, expected %q", actual, log.Functions(), expected)
	}
}
