package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"mirstep/fixtures/llvmtest"
	"mirstep/fixtures/passtest"
	"mirstep/pipeline/loader"
)

func examplePath(name string) string { return "../../fixtures/examples/" + name + ".mir" }

func runMirstep(stdin string, args ...string) (stdout, stderr string, status int) {
	var out, diagnostics strings.Builder
	status = Main(args, passtest.Targets, Streams{strings.NewReader(stdin), &out, &diagnostics})
	return out.String(), diagnostics.String(), status
}

func mustRun(t *testing.T, args ...string) string {
	t.Helper()
	out, diagnostics, status := runMirstep("", args...)
	if status != statusOK || diagnostics != "" {
		t.Fatalf("%v: status %d: %s", args, status, diagnostics)
	}
	return out
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func assertInOrder(t *testing.T, text string, phrases ...string) {
	t.Helper()
	rest := text
	for _, phrase := range phrases {
		var found bool
		_, rest, found = strings.Cut(rest, phrase)
		if !found {
			t.Fatalf("%q is missing, or out of order, in:\n%s", phrase, text)
		}
	}
}

func TestWhyEndsAtRootCopyWithScore(t *testing.T) {
	assertInOrder(t, mustRun(t, "why", examplePath("1-scale"), "%9"),
		"%9 = S_ADD_I32 became V_ADD_U32_e64 at step 5, in bb.1",
		"because it reads %8, which became a VGPR at step 4 (S_LSHL_B32 → V_LSHLREV_B32_e64",
		"reads %4, which became a VGPR at step 3",
		"because %4:sreg_32 = COPY %3 (VGPR to SGPR) scored 1, under the threshold of 3 (step 1)",
		"dependent SALU instructions         +3   %8 %9 %10", "copies back to VGPRs                −1   %12",
		"sibling copies with shared users     0", "v_readfirstlane needed              −1",
		"%3 is a VGPR from instruction selection (V_CVT_U32_F32_e64)")
}

func TestWhyExplainsEveryKindOfRegister(t *testing.T) {
	for _, c := range [][]string{
		{"1-scale", "%21", "%21 replaced %9", "scored 1"},
		{"1-scale", "7", "stays scalar, through V_READFIRSTLANE_B32", "scored 4, reaching the threshold"},
		{"1-scale", "%15", "%15 = S_LSHR_B32 stays scalar", "depends on a copy that stays scalar", "scored 4"},
		{"1-scale", "%6", "none of its inputs moved to the VALU"},
		{"1-scale", "%3", "from instruction selection", "not because of this pass"},
		{"3-siblings", "%9", "it reads %4", "it reads %8", "a sibling copy moved shared instructions", "as above"},
		{"3-siblings", "%5", "it scored 3 before siblings moved to the VALU"},
		{"5-xnor", "%5", "llc 22 differs at step 5"},
	} {
		assertInOrder(t, mustRun(t, "why", examplePath(c[0]), c[1]), c[2:]...)
	}
}

func TestTraceJSONReplaysToTheResult(t *testing.T) {
	for _, name := range []string{"2-loop", "3-siblings", "4-waterfall", "5-xnor"} {
		instrs := func(flags ...string) (lines []string) {
			for _, body := range llvmtest.ExtractBodies(mustRun(t, append(flags, "run", examplePath(name))...)) {
				for line := range strings.Lines(body) {
					line = strings.TrimSpace(line)
					if strings.ContainsAny(line, "_Y") && !strings.HasPrefix(line, "liveins") || strings.Contains(line, "PHI") {
						lines = append(lines, line)
					}
				}
			}
			return slices.Sorted(slices.Values(lines))
		}
		state, decoder := instrs("-run-pass=none"), json.NewDecoder(strings.NewReader(mustRun(t, "trace", "-json", examplePath(name))))
		for expected := 1; decoder.More(); expected++ {
			var s struct {
				Step                                        int
				Function, Pass, Kind, Block, Instr, Summary string
				Causes                                      []int
				Removed, Added                              []string
			}
			if err := decoder.Decode(&s); err != nil || s.Step != expected || s.Pass != "si-fix-sgpr-copies" || !strings.HasPrefix(s.Block, "bb.") ||
				s.Function == "" || s.Summary == "" || s.Causes == nil || s.Kind == "pop" && len(s.Causes) == 0 || !slices.Contains(state, s.Instr) {
				t.Fatalf("%s: %+v (%v)", name, s, err)
			}
			for _, removed := range s.Removed {
				at := slices.Index(state, removed)
				state = slices.Delete(state, at, at+1)
			}
			state = append(state, s.Added...)
		}
		slices.Sort(state)
		llvmtest.ExpectSameText(t, name, strings.Join(state, "\n"), strings.Join(instrs(), "\n"))
	}
}

func TestTraceReportsStepWhereLLCDiffers(t *testing.T) {
	assertInOrder(t, mustRun(t, "trace", examplePath("5-xnor")), "@same_bits  gfx900, order rpo", "S_XNOR_B64 was split for the VALU  ← 3, 4", "llc 22 differs at step 5")
}

func TestSavedAndPastedFormsGiveTheSameResult(t *testing.T) {
	text, expected := readFile(t, examplePath("2-loop")), mustRun(t, "run", examplePath("2-loop"))
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(text)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for name, variant := range map[string]string{"CRLF": strings.ReplaceAll(text, "\n", "\r\n"), "byte-order mark": "\ufeff" + text, "UTF-16": string(wide),
		"no markers": strings.NewReplacer("---\n", "", "...\n", "").Replace(text), "trailing spaces": strings.ReplaceAll(text, "\n", "  \n")} {
		actual, diagnostics, _ := runMirstep(variant, "run", "-")
		llvmtest.ExpectSameText(t, name, actual+diagnostics, expected)
	}
}

func TestMIRFragmentsParseLikeWholeFile(t *testing.T) {
	text, flags := readFile(t, examplePath("1-scale")), []string{"run", "-mcpu=gfx900", "-"}
	expected := llvmtest.ExtractBodies(mustRun(t, "run", examplePath("1-scale")))["scale"]
	_, body, _ := strings.Cut(text, "\nbody:")
	_, code, _ := strings.Cut(body, "\n")
	for name, fragment := range map[string]string{"body": "body:" + body, "blocks": code, "unindented": strings.ReplaceAll("\n"+code, "\n  ", "\n"),
		"no first label": strings.Replace(code, "  bb.0:\n", "", 1), "fenced": "```llvm\n" + strings.TrimSuffix(code, "...\n") + "```\n"} {
		actual, diagnostics, _ := runMirstep(fragment, flags...)
		llvmtest.ExpectSameText(t, name, llvmtest.ExtractBodies(actual)["pasted"]+diagnostics, expected)
	}
	for cause, mutated := range map[string]string{"quoted": strings.Replace(text, "\nbody:", "\n> body:", 1),
		"a diff": strings.ReplaceAll("\n"+text, "\n", "\n+ ")} {
		_, diagnostics, _ := runMirstep(mutated, flags...)
		assertInOrder(t, diagnostics, "<stdin>:", cause)
	}
}

func TestOneDumpOfALogOpensAsMIR(t *testing.T) {
	_, log, _ := strings.Cut(readFile(t, "../../fixtures/logs/scale.log"), "\n# Machine code")
	before, after, _ := strings.Cut("# Machine code"+log, "# End machine code")
	actual, diagnostics, status := runMirstep(before+"# End machine code", "run", "-mcpu=gfx1100", "-")
	// The dump after the pass is llc's own.
	assertInOrder(t, after, "= V_LSHL_ADD_U32_e64")
	if status != statusOK || !strings.Contains(actual, "= V_LSHL_ADD_U32_e64") {
		t.Errorf("status %d: %s%s", status, diagnostics, actual)
	}
	_, diagnostics, _ = runMirstep(before, "run", "-")
	assertInOrder(t, diagnostics, "one dump of each function", "-mcpu")
}

const (
	good = "---\nname: good\nbody: |\n  bb.0:\n    %0:sreg_32 = S_MOV_B32 1\n...\n"
	// LLVM has no VALU form of this instruction.
	unhandled = "---\nname: odd\nbody: |\n  bb.0:\n    %0:sreg_32 = COPY $vgpr0\n    %1:sreg_64 = S_BFM_B64 %0, 1\n...\n"
)

func TestInvalidInputKeepsExistingOutput(t *testing.T) {
	directory := t.TempDir()
	out := filepath.Join(directory, "out.mir")
	if err := os.WriteFile(out, []byte("kept"), 0o666); err != nil {
		t.Fatal(err)
	}
	_, diagnostics, status := runMirstep(good+"---\nname: bad\nbody: |\n  bb.0:\n    %0:sreg_32 = S_FROB 0 ; \x1b[2J\n", "run", "-mcpu=gfx900", "-", "-o", out)
	assertInOrder(t, diagnostics, "<stdin>:11:18: unknown opcode 'S_FROB'\n    %0:sreg_32 = S_FROB 0 ; ␛[2J\n                 ^\n")
	if files, _ := os.ReadDir(directory); status != statusFailed || readFile(t, out) != "kept" || len(files) != 1 {
		t.Errorf("status %d, files %v", status, files)
	}
}

func TestInputOverLimitIsRejected(t *testing.T) {
	large := filepath.Join(t.TempDir(), "large.mir")
	if err := errors.Join(os.WriteFile(large, []byte(good), 0o666), os.Truncate(large, loader.MaxInputSize+1)); err != nil {
		t.Fatal(err)
	}
	const checked = "# RUN: llc -mcpu=gfx900 -run-pass=none %s -o - | FileCheck %s\n# CHECK: {{"
	for _, c := range []struct{ args, stdin, want string }{
		{"run " + large, "", "larger than the limit of 1 GiB"},
		{"run -", "\x1f\x8b\x08\x00", "the gzip data is truncated"},
		{"run - -mcpu=gfx900", "%2000000000:_(s32) = G_IMPLICIT_DEF", "1:2: a register number exceeds the limit"},
		{"run - -mcpu=gfx900", "%0:_(<70000 x s32>) = G_IMPLICIT_DEF", "1:6: a type's bit width and element count must not exceed 65535"},
		{"replay -", checked + strings.Repeat("(", 1<<20) + "}}\n" + good, "2:3: this line is longer than the limit of 64 KiB"},
	} {
		if out, diagnostics, status := runMirstep(c.stdin, strings.Fields(c.args)...); status != statusFailed || !strings.Contains(out+diagnostics, c.want) {
			t.Errorf("%s: status %d, %.300q", c.args, status, out+diagnostics)
		}
	}
}

func TestCompletion(t *testing.T) {
	for line, expected := range map[string]string{"mirstep tr": "trace\n", "mirstep run --ord": "--order\n", "mirstep run -order l": "llvm\nlifo\n",
		"mirstep -run-pass=none,peep": "-run-pass=none,peephole-opt\n", "mirstep xnor -func ": "same_bits\n", "mirstep -mcpu=tah": "-mcpu=tahiti\n", "mirstep -- llc -": ":files\n"} {
		if actual := mustRun(t, completeCommand, line); !strings.HasPrefix(actual, expected) {
			t.Errorf("%q: got %q, want %q", line, actual, expected)
		}
	}
	assertInOrder(t, mustRun(t, "completion", "bash"), completeCommand, "complete -F")
}

func TestUnsupportedFunctionIsOmitted(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out.mir")
	_, diagnostics, status := runMirstep(unhandled+good, "run", "-mcpu=gfx900", "-", "-o", path)
	assertInOrder(t, diagnostics, "<stdin>:6:5: @odd: LLVM 22 has no rule that moves this S_BFM_B64")
	if bodies := llvmtest.ExtractBodies(readFile(t, path)); status != statusFailed || len(bodies) != 1 || bodies["good"] == "" {
		t.Errorf("status %d, functions %v", status, bodies)
	}
}

func TestExitStatuses(t *testing.T) {
	for _, c := range []struct {
		args, message string
		status        int
	}{
		{"-help", "", statusOK},
		{"run", "usage: mirstep run FILE", statusUsage},
		{"walk x.mir", "unknown command 'walk'", statusUsage},
		{"run - -mtriple=amdgcn -mcpu=gfx1", "unknown AMDGPU CPU 'gfx1'", statusUsage},
		{"run absent.mir", "absent.mir", statusFailed},
		{"why - %7 -mcpu=gfx900", "no virtual register %7", statusFailed},
		{"- -mcpu=gfx900", "needs a terminal", statusUsage},
	} {
		if _, diagnostics, status := runMirstep(good, strings.Fields(c.args)...); status != c.status || !strings.Contains(diagnostics, c.message) {
			t.Errorf("%s: status %d, %q", c.args, status, diagnostics)
		}
	}
}

func TestVerifierErrorReportsStepAndFails(t *testing.T) {
	mustRun(t, "run", "-verify-machineinstrs", examplePath("5-xnor"))
	_, diagnostics, status := runMirstep("", "run", "-as-llc", "-verify-machineinstrs", examplePath("5-xnor"))
	assertInOrder(t, diagnostics, "5-xnor.mir:20:5: @same_bits: bad machine code from step 5", "S_NOT_B64", "^")
	if status != statusFailed {
		t.Errorf("status %d", status)
	}
}

func TestDebuggerQueriesAsTextCommands(t *testing.T) {
	scale := examplePath("1-scale")
	assertInOrder(t, mustRun(t, "why", scale), "root copy", "4      0       0      0    0      0  uniform    %4 = COPY in bb.0, step 1: unnecessary", "0      0       1      0    0      0  uniform    %7 = COPY")
	assertInOrder(t, mustRun(t, "why", scale, "-step", "4"), "%8 = S_LSHL_B32 became", "because it reads %4")
	assertInOrder(t, mustRun(t, "history", scale, "%21"), "%21 is created by a pass", "step 5", "renamed %9 to %21")
	assertInOrder(t, mustRun(t, "run", scale, "-step", "4"), "V_LSHLREV_B32_e64", "%9:sreg_32 = S_ADD_I32")
	assertInOrder(t, mustRun(t, "run", scale, "-flip", "%7"), "V_MUL_LO_U32_e64 %5, %2")
	assertInOrder(t, mustRun(t, "export", scale, "-format", "diff"), "-  %4:sreg_32 = COPY %3", "+  %21:vgpr_32")
	assertInOrder(t, mustRun(t, "orders", scale), "pops", "rpo          4", "llvm         4", "lifo         4")
	if steps := strings.Count(mustRun(t, "trace", "-json", scale, "-break", "V_A*"), "\n"); steps != 2 {
		t.Errorf("%d steps make a V_A*, not the ADD and the AND", steps)
	}
	if out, diagnostics, _ := runMirstep("", "run", scale, "-flip", "%9", "-o", filepath.Join(t.TempDir(), "out")); !strings.Contains(diagnostics, "%9 is not defined by a copy that the pass scores") {
		t.Errorf("%s%s", out, diagnostics)
	}
}

func TestExportKeepsExistingFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "test.mir")
	mustRun(t, "export", examplePath("1-scale"), "-step", "0", "-o", path)
	first := readFile(t, path)
	_, diagnostics, status := runMirstep("", "export", examplePath("1-scale"), "-o", path)
	if status == statusOK || !strings.Contains(diagnostics, "exists") || readFile(t, path) != first {
		t.Errorf("status %d: %s", status, diagnostics)
	}
}

func TestUnknownSubjectKeepsExistingOutput(t *testing.T) {
	path := filepath.Join(t.TempDir(), "answer.txt")
	mustRun(t, "why", examplePath("1-scale"), "%9", "-o", path)
	first := readFile(t, path)
	for _, command := range []string{"why", "history"} {
		if _, _, status := runMirstep("", command, examplePath("1-scale"), "%99", "-o", path); status == statusOK || readFile(t, path) != first {
			t.Errorf("%s: status %d, and the file holds %q", command, status, readFile(t, path))
		}
	}
}

func TestInsertedCopyOfDivergentValueIsNotUnnecessary(t *testing.T) {
	const start = `# RUN: llc -mtriple=amdgcn -mcpu=gfx900 -run-pass=si-fix-sgpr-copies %s -o -
name: f
body: |
  bb.0:
    %0:vgpr_32 = COPY $vgpr0
    %1:sreg_32 = COPY $sgpr0
    %2:sreg_64 = REG_SEQUENCE %0, %subreg.sub0, %1, %subreg.sub1
    %3:sreg_64 = S_NOT_B64 %2, implicit-def dead $scc
`
	// With little scalar work the copy goes to the VALU and is removed; with more it reads a lane.
	for _, work := range []int{0, 5} {
		text := start
		for n := 3; n < 3+work; n++ {
			text += fmt.Sprintf("    %%%d:sreg_64 = S_NOT_B64 %%%d, implicit-def dead $scc\n", n+1, n)
		}
		blame := mustRun(t, "why", writeTempFile(t, "made.mir", text+fmt.Sprintf("    S_ENDPGM 0, implicit %%%d\n", 3+work)))
		assertInOrder(t, blame, "divergent", "= COPY in bb.0")
		if strings.Contains(blame, "unnecessary") {
			t.Errorf("with %d more scalar instructions:\n%s", work, blame)
		}
	}
}
