package traced_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"mirstep/fixtures/llvmtest"
	"mirstep/mir"
	"mirstep/mir/source"
	"mirstep/pipeline"
	"mirstep/pipeline/explain"
	"mirstep/pipeline/loader"
	"mirstep/pipeline/options"
	"mirstep/pipeline/traced"
	"mirstep/pipeline/tracer"
	"mirstep/pipeline/tracer/symbols"
)

const (
	header = "# Machine code for function f: IsSSA, TracksLiveness\n"
	footer = "\n# End machine code for function f.\n"
	// body has the instructions 1 to 4, and the blocks 1 and 2.
	body = `
bb.0.entry:
  successors: %bb.1(0x80000000); %bb.1(100.00%)
  liveins: $vgpr0
  %2:vgpr_32 = COPY $vgpr0
  %5:sreg_32 = COPY %2:vgpr_32

bb.1:
; predecessors: %bb.0

  %6:sreg_32 = S_AND_B32 %5:sreg_32, %5:sreg_32, implicit-def dead $scc
  S_ENDPGM 0, implicit %6:sreg_32
`
)

// newTrace returns a trace without steps, whose result is its input with the given pairs of old and new text.
func newTrace(replacements ...string) *tracer.PassTrace {
	return &tracer.PassTrace{Function: "f", Pass: tracer.Pass{Argument: "my-pass"}, Before: header + body + footer,
		After: strings.NewReplacer(replacements...).Replace(header + body + footer)}
}

func newChange(id tracer.InstrID, text string) tracer.Edit {
	return tracer.Edit{Kind: tracer.ChangeInstr, Instr: id, Text: text}
}

// newCoalescingTrace returns a trace whose second of three steps joins %5 into %2. The others have no effect.
func newCoalescingTrace() *tracer.PassTrace {
	trace := newTrace("  %5:sreg_32 = COPY %2:vgpr_32\n", "", "%5:sreg_32", "%2:vgpr_32")
	addStep(trace, "noEffect", newChange(1, "%2:vgpr_32 = COPY $vgpr0")).Output = "first\n"
	step := addStep(trace, "joinCopy", tracer.Edit{Kind: tracer.RemoveInstr, Instr: 2},
		newChange(3, "%6:sreg_32 = S_AND_B32 %2:vgpr_32, %5:sreg_32, implicit-def dead $scc"),
		newChange(3, "%6:sreg_32 = S_AND_B32 %2:vgpr_32, %2:vgpr_32, implicit-def dead $scc"))
	step.Callers, step.Output, step.Call, trace.Edits[1].Call = []string{"joinAll", "joinBlock"}, "second\n", 1, 1
	addStep(trace, "noEffect", tracer.Edit{Kind: tracer.MoveInstr, Instr: 4, Block: 2, AfterInstr: 3}).Output = "third\n"
	newLocation := func(name string, line int) *tracer.Location {
		return &tracer.Location{Frames: []symbols.Frame{{Function: name, File: "pass.cpp", Line: line}}}
	}
	trace.Calls = []tracer.Call{{Caller: tracer.NoCall, Function: newLocation("run", 1)}, {Caller: 0, Function: newLocation("erase", 20), Site: newLocation("run", 7)}}
	return trace
}

func expectEqual[T any](t *testing.T, name string, actual, expected T) {
	t.Helper()
	if fmt.Sprint(actual) != fmt.Sprint(expected) {
		t.Errorf("%s:\n  actual: %v\nexpected: %v", name, actual, expected)
	}
}

func expectContains(t *testing.T, text string, fragments ...string) {
	t.Helper()
	for _, fragment := range fragments {
		if !strings.Contains(text, fragment) {
			t.Errorf("%q is missing from:\n%s", fragment, text)
		}
	}
}

func listSummaries(timeline *pipeline.Timeline) (summaries []string) {
	for id := range timeline.Last() {
		summaries = append(summaries, timeline.Summary(id+1))
	}
	return summaries
}

func TestStepHasSubjectGroupsStackAndOutput(t *testing.T) {
	timeline := record(t, newCoalescingTrace(), traced.PerStep)
	expectEqual(t, "summaries", listSummaries(timeline), []string{"%5 = COPY erased; 2 uses of %5 replaced by %2"})
	step, facts := timeline.Step(1), timeline.TracedFacts(1)
	expectEqual(t, "rule", step.Rule.Name+" "+string(step.Rule.Kind), "joinCopy edit")
	expectEqual(t, "subject", timeline.FormatInstr(1), "%5 = COPY")
	expectEqual(t, "groups", timeline.Groups, []pipeline.StepGroup{{Name: "my-pass", Parent: -1, First: 1, Last: 1}, {Name: "joinAll", First: 1, Last: 1}, {Name: "joinBlock", Parent: 1, First: 1, Last: 1}})
	expectEqual(t, "stack", fmt.Sprint(facts.Stack()), "[erase at pass.cpp:20 run at pass.cpp:7]")
	expectEqual(t, "output", facts.CompilerOutput(), "first\nsecond\nthird\n")
	expectEqual(t, "range", fmt.Sprint(facts.EditRange()), "1 4")
	expectEqual(t, "scanned", facts.HasScannedEdits(), true)
	expectContains(t, explain.RegHistory(timeline, step.Reg).String(), "renamed %5 to %2")
}

func TestPerEditGroupsEditsByStep(t *testing.T) {
	timeline := record(t, newCoalescingTrace(), traced.PerEdit)
	expectEqual(t, "summaries", listSummaries(timeline), []string{"%5 = COPY erased", "%6 = S_AND_B32: %5 changed to %2", "1 use of %5 replaced by %2"})
	expectEqual(t, "group", timeline.Groups[timeline.Step(3).Group], pipeline.StepGroup{Name: "joinCopy", Parent: 2, First: 1, Last: 3})
	expectEqual(t, "rules", []string{timeline.Step(1).Rule.Name, timeline.Step(2).Rule.Name}, []string{"erase", "scan"})
	expectEqual(t, "cause", timeline.Causes(3)[0].Step, 2)
	expectContains(t, explain.RegHistory(timeline, timeline.Step(1).Reg).String(), "renamed %5 to %2")
}

func TestCommutingAndFoldingReplacesNoRegister(t *testing.T) {
	trace := newTrace("  %5:sreg_32 = COPY %2:vgpr_32\n", "", "%5:sreg_32, %5:sreg_32", "%2:vgpr_32, 7")
	trace.Before = strings.Replace(trace.Before, "%5:sreg_32, %5:sreg_32", "%5:sreg_32, %2:vgpr_32", 1)
	addStep(trace, "fold", newChange(3, "%6:sreg_32 = S_AND_B32 %2:vgpr_32, 7, implicit-def dead $scc"), tracer.Edit{Kind: tracer.RemoveInstr, Instr: 2})
	timeline := record(t, trace, traced.PerStep)
	for _, event := range timeline.Events(0, 1, mir.RegReplaced) {
		t.Errorf("%s is recorded as replaced", timeline.FinalState.RegName(event.Reg))
	}
}

func TestDecisionsAreSteps(t *testing.T) {
	trace := newTrace()
	addStep(trace, "assign", tracer.Edit{Kind: tracer.AssignReg, Reg: 2, Text: "$vgpr3"})
	addStep(trace, "evict", tracer.Edit{Kind: tracer.UnassignReg, Reg: 2, Text: "$vgpr3"})
	addStep(trace, "spill", tracer.Edit{Kind: tracer.SpillReg, Reg: 2})
	timeline := record(t, trace, traced.PerStep)
	expectEqual(t, "summaries", listSummaries(timeline), []string{"%2 assigned to $vgpr3", "%2 evicted from $vgpr3", "%2 spilled"})
	expectContains(t, explain.Reg(timeline, timeline.Step(1).Reg).String(), "%2 spilled", "because %2 evicted", "because %2 assigned")
}

func TestWhyFollowsPushesToTheCopy(t *testing.T) {
	const vectorAnd = "%6:vgpr_32 = V_AND_B32_e64 %5:vgpr_32, %5:vgpr_32, implicit $exec"
	trace := newTrace("%6:sreg_32 = S_AND_B32 %5:sreg_32, %5:sreg_32, implicit-def dead $scc", vectorAnd, "sreg_32", "vgpr_32")
	addStep(trace, "lower", tracer.Edit{Kind: tracer.PushInstr, Instr: 2})
	addStep(trace, "moveToVALUImpl", tracer.Edit{Kind: tracer.PopInstr, Instr: 2}, newChange(2, "%5:vgpr_32 = COPY %2:vgpr_32"), tracer.Edit{Kind: tracer.PushInstr, Instr: 3})
	addStep(trace, "moveToVALUImpl", tracer.Edit{Kind: tracer.PopInstr, Instr: 3}, tracer.Edit{Kind: tracer.InsertInstr, Instr: 5, Block: 2, Text: vectorAnd}, tracer.Edit{Kind: tracer.RemoveInstr, Instr: 3})
	timeline := record(t, trace, traced.PerStep)
	expectEqual(t, "kind", timeline.Step(3).Rule.Kind, pipeline.KindPop)
	expectEqual(t, "entries", timeline.WorklistEntries(), []pipeline.WorklistEntry{{Instr: 2, Since: 1, Until: 2}, {Instr: 3, Since: 2, Until: 3}})
	expectContains(t, explain.Reg(timeline, timeline.Step(3).Reg).String(), "%6 = S_AND_B32 replaced by V_AND_B32_e64", "pushed at step 2", "pushed at step 1: %5 = COPY pushed")
}

func TestReinsertedInstrKeepsItsID(t *testing.T) {
	const copyInstr = "%5:sreg_32 = COPY %2:vgpr_32"
	trace := newTrace("  "+copyInstr+"\n", "", "  %6:", "  "+copyInstr+"\n  %6:")
	addStep(trace, "remove", tracer.Edit{Kind: tracer.RemoveInstr, Instr: 2})
	addStep(trace, "insert", tracer.Edit{Kind: tracer.InsertInstr, Instr: 2, Block: 2, Text: copyInstr})
	timeline := record(t, trace, traced.PerStep)
	expectEqual(t, "definition", timeline.FinalState.VRegDef(timeline.Step(1).Reg), 2)
	expectEqual(t, "added", timeline.NewComparer().Diff(1, 2).Added, []mir.InstrID{2})
	exerciseTimeline(t, timeline, 100)
}

func TestOpenRefusesAnyOtherResult(t *testing.T) {
	for _, change := range [][2]string{
		{"dead $scc", "$scc"}, {"%5:sreg_32, implicit", "%5:sreg_32(tied-def 0), implicit"}, {"%6:sreg_32", "%6:sgpr_32"}, {"%5", "%7"},
		{"bb.1", "bb.2"}, {"entry:", "entry (align 4):"}, {"0x80000000", "0x40000000"}, {"liveins: $vgpr0", "liveins: $vgpr1"},
		{"IsSSA", "NoPHIs"}, {"Liveness\n", "Liveness\nFrame Objects:\n  fi#0: dead\n"}, {"  S_ENDPGM", "    S_ENDPGM"},
		{"  S_ENDPGM 0, implicit %6:sreg_32\n", ""}, {"\n# End", "\nbb.2:\n# End"}, {"S_ENDPGM 0", "S_ENDPGM ("}, {"$vgpr0\n  %5", "$vgpr0 :: (load (s32))\n  %5"},
	} {
		_, err := traced.Open(newTrace(change[:]...), traced.Config{Targets: targets})
		if _, isMismatch := errors.AsType[*traced.MismatchError](err); !isMismatch || strings.Contains(err.Error(), "\n") {
			t.Errorf("with %q instead of %q, the error is %v, expected a mismatch in one line", change[1], change[0], err)
		}
	}
}

func TestOpenDistinguishesVariablesWithOneName(t *testing.T) {
	trace := newTrace()
	trace.Before = strings.Replace(trace.Before, "  S_ENDPGM", `  DBG_VALUE %6:sreg_32, $noreg, !"n", !DIExpression(), debug-location !9; a.c:2:3 line no:1`+"\n  S_ENDPGM", 1)
	trace.After = strings.Replace(trace.Before, "line no:1", "line no:3", 1)
	_, err := traced.Open(trace, traced.Config{})
	expectContains(t, fmt.Sprint(err), "variable in operand 2")
}

func TestDescriptionIsUsedOnlyIfItHasAllNames(t *testing.T) {
	for opcode, isKnown := range map[string]bool{"S_OR_B32": true, "S_PATCHED_B32": false} {
		trace := newTrace()
		addStep(trace, "there", newChange(3, "%6:sreg_32 = "+opcode+" %5:sreg_32"))
		addStep(trace, "back", newChange(3, "%6:sreg_32 = S_AND_B32 %5:sreg_32, %5:sreg_32, implicit-def dead $scc"))
		timeline := record(t, trace, traced.PerStep)
		expectEqual(t, "has a subtarget", timeline.Unit.Subtarget != nil, isKnown)
		expectEqual(t, "text", timeline.NewCursor().Seek(1).InstrText(3), "%6:sreg_32 = "+opcode+" %5")
	}
}

func TestFailureKeepsTheSteps(t *testing.T) {
	trace := newCoalescingTrace()
	trace.After, trace.Failure = "", &tracer.Failure{Reason: "the compiler crashed with SIGSEGV", Call: 1, Output: "Stack dump:\n"}
	timeline := record(t, trace, traced.PerStep)
	expectEqual(t, "steps", timeline.Last(), 1)
	expectEqual(t, "is a pass failure", pipeline.IsPassFailure(timeline.Err), true)
	expectContains(t, fmt.Sprint(timeline.Err), "SIGSEGV in my-pass", "#0 erase at pass.cpp:20", "last touched: %6:sreg_32 = S_AND_B32 %2, %2", "Stack dump:")
}

func TestInputRunsRepeatedlyUnderAnyConfig(t *testing.T) {
	in, err := traced.Open(newCoalescingTrace(), traced.Config{Targets: targets})
	if err != nil {
		t.Fatal(err)
	}
	for _, config := range []pipeline.PassConfig{in.Config, pipeline.NewLLCConfig(pipeline.AllPasses(targets))} {
		unit, err := in.PrepareUnit(in.Functions[0], config)
		if err != nil {
			t.Fatal(err)
		}
		var text strings.Builder
		err = unit.RunWithDiffs(func(d pipeline.PassDiff, _ bool) { _ = d.WriteUnified(&text, "before", "after") }) // a Builder does not fail
		expectEqual(t, "error", err, nil)
		expectContains(t, text.String(), "-  %5:sreg_32 = COPY %2", "+  %6:sreg_32 = S_AND_B32 %2, %2")
	}
}

func TestHeaderIsPartOfTheState(t *testing.T) {
	const changed = "# Machine code for function f: NoPHIs\nFrame Objects:\n  fi#0: dead\n  fi#1: id=1 size=4, align=4, at location [SP+8]\n"
	trace := newTrace(header, changed)
	addStep(trace, "spill", tracer.Edit{Kind: tracer.ChangeFunctionHeader, Text: changed})
	timeline := record(t, trace, traced.PerStep)
	for step, fragments := range [][]string{{"isSSA:           true", "stack:           []"}, {"isSSA:           false", "stack:\n  - { id: 1, offset: 8, size: 4, stack-id: sgpr-spill, alignment: 4 }\n"}} {
		var text strings.Builder
		_, _ = timeline.NewCursor().Seek(pipeline.StepID(step)).WriteTo(&text) // a Builder does not fail
		expectContains(t, text.String(), fragments...)
	}
}

func TestLLCReadsExportedStates(t *testing.T) {
	for _, name := range []string{"x86-64", "aarch64", "riscv"} {
		traces, flags := synthesizeTraces(captureDumps(t, "llc-22", llcConfigs[name])), strings.Fields(llcConfigs[name])
		for _, trace := range []*tracer.PassTrace{traces[0], traces[len(traces)-1]} {
			in, err := traced.Open(trace, traced.Config{Options: &options.Options{Triple: source.LocatedString{Value: strings.TrimPrefix(flags[0], "-mtriple=")}}})
			if err != nil {
				t.Fatal(err)
			}
			unit, err := in.PrepareUnit(in.Functions[0], in.Config)
			if err != nil {
				t.Fatal(err)
			}
			timeline := unit.Record()
			llvmtest.MustAccept(t, llvmtest.LLCCommand(loader.ExportMIRTest(timeline, timeline.Last()).Text, slices.Concat(flags, []string{"-run-pass=none"})...))
		}
	}
}
