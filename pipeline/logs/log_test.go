package logs

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"mirstep/fixtures/llvmtest"
	"mirstep/fixtures/synthetic"
	"mirstep/mir"
	"mirstep/mir/analysis"
	"mirstep/mir/diff"
	"mirstep/mir/dump"
	"mirstep/mir/target"
)

func indexText(text string) *Log {
	log := StartIndexing("log", strings.NewReader(text), strings.NewReader(text), UnknownCoverage)
	<-log.Done()
	return log
}

func formatMachineDump(name, body string) string {
	return fmt.Sprintf("# Machine code for function %s: IsSSA\n\nbb.0:\n  %s\n\n# End machine code for function %[1]s.\n\n", name, body)
}

func formatIRDump(name, body string) string {
	return fmt.Sprintf("define void @%s() {\n  %s\n}\n", name, body)
}

// formatSteps formats each step as its pass and its merged passes, followed by "*" if it has changes or "?" if it lacks a dump.
func formatSteps(log *Log, function string) string {
	var words []string
	for _, step := range log.Steps(function) {
		word := step.Pass.String()
		for _, shared := range step.MergedPasses {
			word += "+" + shared.String()
		}
		if step.HasChanges() {
			word += "*"
		} else if step.LacksDump {
			word += "?"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

var sampleLogs = []struct{ name, log, function, expected string }{
	{"interleaved, with diagnostics",
		"warning: one\n*** IR Dump After A a (a) ***\n" + formatIRDump("f", "ret void") + "*** IR Dump After A a (a) ***\n" + formatIRDump("g", "ret void") + "remark: two\n  | source\n" +
			"# *** IR Dump After B (b) ***:\n" + formatMachineDump("f", "RET") + "# *** IR Dump After B (b) ***:\n" + formatMachineDump("g", "NOP") + "# *** IR Dump After C (c) ***:\n" + formatMachineDump("f", "RET"),
		"f", "a b* c"},
	{"a dump before each pass tells of the pass before",
		"# *** IR Dump Before A (a) ***:\n" + formatMachineDump("f", "X") + "# *** IR Dump Before B (b) ***:\n" + formatMachineDump("f", "Y") + "# *** IR Dump Before C (c) ***:\n" + formatMachineDump("f", "Y"),
		"f", "input a* b c?"},
	{"before and after one pass",
		"# *** IR Dump Before A (a) ***:\n" + formatMachineDump("f", "X") + "# *** IR Dump After A (a) ***:\n" + formatMachineDump("f", "Y") +
			"# *** IR Dump Before A (a) ***:\n" + formatMachineDump("f", "Z") + "# *** IR Dump After A (a) ***:\n" + formatMachineDump("f", "Z"),
		"f", "input a* passes not in the log* a"},
	{"print-changed",
		"*** IR Dump At Start ***\n; ModuleID = 'm'\n" + formatIRDump("f", "br label %0") + formatIRDump("g", "ret void") + "*** IR Dump After APass on [module] omitted because no change ***\n" +
			"*** IR Pass PassManager<Function> on f ignored ***\n*** IR Dump After BPass on f ***\n" + formatIRDump("f", "ret void") + "*** IR Dump After CPass on g omitted because no change ***\n" +
			"*** IR Dump After Pass on a loop (d) on f ***\n" + formatMachineDump("f", "RET") + "*** IR Dump After Printer of text on f omitted because no change ***\n",
		"f", "input APass BPass* d* Printer of text"},
	{"a loop's dump is no state",
		"; *** IR Dump After APass on f ***\n" + formatIRDump("f", "br label %0") + "; *** IR Dump After LICMPass on loop %x in function f ***\n\n; Loop:\nx:\n  br label %x\n" +
			"; *** IR Dump After BPass on f ***\n" + formatIRDump("f", "ret void"),
		"f", "APass LICMPass? BPass+LICMPass*"},
	{"unless there is nothing else",
		"; *** IR Dump After LICMPass on loop %x in function f ***\nx:\n  br label %x\n; *** IR Dump After LICMPass on loop %x in function f ***\nx:\n  br label %y\n",
		"f", "LICMPass LICMPass*"},
	{"a dump on the banner's line",
		"*** IR Dump After A (a) ***\n" + formatIRDump("f", "br label %0") + "*** IR Dump After B (b) ***; Function Attrs: cold\n" + formatIRDump("f", "ret void"), "f", "a b*"},
	{"module scope",
		"*** IR Dump After A (a) *** (function: f)\n; ModuleID = 'm'\n" + formatIRDump("f", "ret void") + formatIRDump("g", "ret void") +
			"*** IR Dump After A (a) *** (function: g)\n; ModuleID = 'm'\n" + formatIRDump("f", "ret void") + formatIRDump("g", "unreachable"),
		"g", "a"},
	{"IR after selection",
		"*** IR Dump After A (a) ***\n" + formatIRDump("f", "ret void") + "# *** IR Dump After B (b) ***:\n" + formatMachineDump("f", "X") +
			"*** IR Dump After Outliner (outliner) ***\n" + formatIRDump("f", "ret void") + "# *** IR Dump After C (c) ***:\n" + formatMachineDump("f", "Y"),
		"f", "a b* outliner? c+outliner*"},
	{"compiled twice",
		strings.Repeat("*** IR Dump After A (a) ***\n"+formatIRDump("f", "ret void")+"# *** IR Dump After B (b) ***:\n"+formatMachineDump("f", "X"), 2), "f (2)", "a b*"},
	{"a quoted name, and a banner in a string",
		"*** IR Dump After A (a) ***\n" + formatIRDump(`"a\22b"`, `call void asm "*** IR Dump After B (b) ***", ""()`), `a"b`, "a"},
	{"comments before a declaration",
		"*** IR Dump After A (a) ***\n; Function Attrs: cold\n; Unknown intrinsic\ndeclare void @llvm.x()\n\n" + formatIRDump("f", "ret void"), "f", "a"},
	{"a dump alone", formatMachineDump("f", "RET"), "f", "input"},
	{"a dump from inside a pass",
		"# *** IR Dump After A (a) ***:\n" + formatMachineDump("f", "X") + "** INTERVALS **\n" + formatMachineDump("f", "Y") + "# *** IR Dump After B (b) ***:\n" + formatMachineDump("f", "Z"), "f", "a b*"},
}

func TestStepsForEachLogFormat(t *testing.T) {
	for _, sample := range sampleLogs {
		// A read from a pipe can end at any byte.
		for _, text := range []io.Reader{strings.NewReader(sample.log), iotest.OneByteReader(strings.NewReader(sample.log))} {
			log := StartIndexing("log", text, strings.NewReader(sample.log), UnknownCoverage)
			<-log.Done()
			if actual := formatSteps(log, sample.function); actual != sample.expected || log.Err() != nil || log.Failure() != nil {
				t.Errorf("%s: got %q, expected %q (%v, %v)", sample.name, actual, sample.expected, log.Err(), log.Failure())
			}
		}
	}
}

func TestSparseLogSetsHasGap(t *testing.T) {
	steps := indexText("# *** IR Dump After A (a) ***:\n" + formatMachineDump("f", "X") + "# *** IR Dump After B (b) ***:\n" + formatMachineDump("f", "Y") +
		"# *** IR Dump Before C (c) ***:\n" + formatMachineDump("f", "Y") + "# *** IR Dump After C (c) ***:\n" + formatMachineDump("f", "Z")).Steps("f")
	if !steps[1].HasGap || steps[2].HasGap {
		t.Errorf("gaps: %+v", steps)
	}
}

func TestTruncatedDumpIsSkipped(t *testing.T) {
	complete := "# *** IR Dump After A (a) ***:\n" + formatMachineDump("f", "X\n  Y")
	truncated := "# *** IR Dump After B (b) ***:\n" + strings.Split(formatMachineDump("f", "X\n  Y"), "Y")[0]
	for text, expected := range map[string]string{complete + truncated: "a", complete + truncated + strings.ReplaceAll(complete, "(a)", "(c)"): "a b? c"} {
		if log := indexText(text); formatSteps(log, "f") != expected || log.Failure().Summary() != "left a truncated log after b" {
			t.Errorf("got %q and %v", formatSteps(log, "f"), log.Failure())
		}
	}
}

func TestReadDetectsModifiedLog(t *testing.T) {
	text := formatMachineDump("f", "X")
	log := StartIndexing("log", strings.NewReader(text), strings.NewReader(formatMachineDump("f", "Y")), UnknownCoverage)
	<-log.Done()
	if _, err := log.Steps("f")[0].After.Read(); err == nil || !strings.Contains(err.Error(), "has changed") {
		t.Error(err)
	}
}

// The passes that change machine code, and their results, do not depend on the flags that print the dumps.
func TestChangesAreIndependentOfDumpFlags(t *testing.T) {
	module := synthetic.GenerateIR(1, 2, 12, true)
	for _, version := range []string{"llc-14", "llc-16", "llc-19", "llc-22"} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			changes := func(flags ...string) (passes []string) {
				log := indexText(llvmtest.CaptureStderr(t, module, version, append(flags, "-mtriple=amdgcn", "-mcpu=gfx900")...))
				if !slices.Equal(log.Functions(), []string{"f0", "f1"}) || log.Failure() != nil {
					t.Fatalf("%v: %v, %v", flags, log.Functions(), log.Failure())
				}
				for _, step := range log.Steps("f1") {
					before, _ := step.Before.Read()
					after, _ := step.After.Read()
					if step.Before.Syntax == dump.Machine && !strings.HasSuffix(step.Pass.Argument, "-isel") && dump.Compare(dump.Parse(before), dump.Parse(after), dump.SameCompilation).HasBodyChanges() {
						passes = append(passes, fmt.Sprint(step.Pass, " ", dump.Parse(after).InstrCount()))
					}
				}
				return passes
			}
			expected := changes("-print-after-all")
			variants := [][]string{{"-print-before-all"}, {"-print-before-all", "-print-after-all"}, {"-print-after-all", "-print-module-scope"}, {"-print-changed"}, {"-print-changed=quiet"}}
			if version == "llc-14" {
				variants = variants[:3]
			}
			for _, flags := range variants {
				if actual := changes(flags...); !slices.Equal(actual, expected) || len(actual) < 8 {
					t.Errorf("%v:\n     got %v\nexpected %v", flags, actual, expected)
				}
			}
		})
	}
}

func FuzzLog(f *testing.F) {
	for _, sample := range sampleLogs {
		f.Add(sample.log)
	}
	f.Add("# *** IR Dump After A (a) ***:\n" + formatMachineDump("f", "successors: %bb.1(0x1); x\n  dead %1.sub0:gpr(s32) = nsw ADD killed $x, %bb.0 :: (load), debug-location !1; a.c:1:2\nbb.1.x:\n  INLINEASM &\"a\" [sideeffect], $0:[reguse:A], %1") +
		"# *** IR Dump After B (b) ***:\n" + formatMachineDump("f", "16B\t  %2:gpr = COPY <0x12>"))
	f.Fuzz(func(t *testing.T, text string) {
		log := indexText(text)
		for _, function := range log.Functions() {
			for _, step := range log.Steps(function) {
				before, _ := step.Before.Read()
				after, _ := step.After.Read()
				match := dump.Compare(dump.Parse(before), dump.Parse(after), dump.SameCompilation)
				if before == after && match.Differs(diff.ShowNoise) {
					t.Fatal("a dump differs from itself")
				}
				match.AppendText(nil, diff.ShowNoise)
				diff := dump.NewDiff(function, match, target.Generic(), diff.HideNoise)
				for _, row := range diff.AppendRows(nil) {
					if line, present := diff.Line(row, diff.After); present && line.Text != match.After.Text(dump.LineOf(row.After)) {
						t.Fatalf("the tokens give %q", line.Text)
					}
				}
				analysis.CountRegsByBank(diff.After)
				analysis.ReversePostOrder(diff.After)
				if match.After.Syntax == dump.Machine {
					if file, err := dump.ConvertDumpToMIR("log", mir.Module{}, target.Generic(), dump.NamedListing{Function: "f", Listing: match.After}); err == nil {
						_, _ = file.Functions[0].Parse(target.Generic(), mir.AsWritten)
					}
				}
			}
		}
	})
}
