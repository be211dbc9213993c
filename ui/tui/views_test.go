package tui

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"mirstep/fixtures/synthetic"
)

func TestBanksView(t *testing.T) {
	startApp(t, 160, 48, examplePath("1-scale")).press("2").stepTo("pop S_LSHL_B32").
		expectPane(viewPane, "before sgpr 14 vgpr 4", "after sgpr 13 −1 vgpr 5 +1", "~ %8 sgpr uniform sreg_32 S_LSHL_B32", "~ %20 vgpr uniform vgpr_32 V_LSHLREV_B32_e64").
		press("enter").expectPane(whyPane, "%20 replaced %8")
}

func TestWaterfallLoopInWorklistAndCFG(t *testing.T) {
	d := startApp(t, 160, 56, examplePath("4-waterfall")).press("3 >").stepBackTo("pop COPY %8").expectPane(inspectorPane, "S_LSHL_B32 %9", "BUFFER_LOAD_DWORD", "deferred")
	rowOf := func(text string) int { return strings.Count(d.screen()[:strings.Index(d.screen(), text)], "\n") }
	exit := rowOf("╭ bb.2")
	d.press(">").expectPane(viewPane, "+3 6 blocks", "75%", "25%", "~ bb.1", "+ bb.3", "+ bb.4", "+50%", "+ bb.5")
	if rowOf("╭ bb.2") != exit {
		t.Error("bb.2 moved when blocks were added")
	}
	d.selectBlock("bb.3").press("enter").expectPane(viewPane, "[1 Instructions]", "▶", "+ bb.3:")
}

func TestFoldingAndElisionKeepChangesVisible(t *testing.T) {
	text := "name: f\nbody: |\n  bb.0:\n    %0:vgpr_32 = COPY $vgpr0\n    %1:sreg_32 = COPY %0\n" + strings.Repeat("    S_NOP 0\n", 50) +
		"    S_ENDPGM 0" + strings.Repeat(", implicit $exec", 300) + ", implicit %1\n"
	d := startApp(t, 160, 48, writeInput(t, text), "-mcpu=gfx900").stepTo("pop COPY %1").expectPane(viewPane, "⋯ 36 unchanged", "…, implicit %1", "…, implicit %0")
	d.selectRow(viewPane, "⋯ 36 unchanged").press("enter").expectPane(viewPane, "not unchanged")
}

func TestUnknownTargetOpensWithoutPasses(t *testing.T) {
	startApp(t, 160, 48, "../../mir/testdata/aarch64.llc.mir").expectScreen("@walk", "aarch64", "no pass", "mirstep has no pass for aarch64").
		press("3").expectPane(viewPane, "bb.0", "▼").press("2").expectPane(viewPane, "no virtual registers")
}

func TestSourceLineOfInstruction(t *testing.T) {
	directory := t.TempDir()
	if err := os.WriteFile(directory+"/k.cl", []byte("kernel void k() {\n  int n = (int)scale * 4;\n}\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	text := "--- |\n  !1 = !DIFile(filename: \"k.cl\", directory: \"" + directory + "\")\n  !2 = distinct !DISubprogram(name: \"k\", file: !1, line: 1)\n" +
		"  !3 = !DILocation(line: 2, column: 11, scope: !2)\n...\n---\nname: k\nbody: |\n  bb.0:\n    %0:vgpr_32 = COPY $vgpr0\n    %1:sreg_32 = COPY %0, debug-location !3\n"
	startApp(t, 160, 48, writeInput(t, text), "-mcpu=gfx900").stepTo("score %1").expectPane(viewPane, "k.cl:2:11 int n = (int)scale * 4;").expectPane(whyPane, "[k.cl:2:11]")
}

func TestTailDuplicationInCFG(t *testing.T) {
	d := startApp(t, 160, 48, examplePath("10-dispatch")).press("3").stepTo("decline bb.3").expectPane(whyPane, "bb.3 is not duplicated: it returns")
	d.stepTo("duplicate bb.4").expectPane(viewPane, "+ copy of bb.4").expectPane(inspectorPane, "Edges", "− bb.0 → bb.4")
	d.stepTo("delete bb.4").expectPane(viewPane, "− bb.4").press("w").expectPane(whyPane, "Why bb.4", "bb.4 was deleted", "because bb.4 was copied into bb.0, bb.1 and bb.2")
	d.press("esc p").chooseEntry("RUN line 2").press(">").stepBackTo("decline bb.3").expectScreen("not ✗").expectPane(stepsPane, "not duplicate ")
}

func TestCFGShowsNamesOfAdjacentBlocks(t *testing.T) {
	text := synthetic.SSADialects[0].GenerateFile(0, 1, synthetic.CFGConfig{Blocks: 700, Instrs: 10, Exact: true, UnreachableBlocks: 70}, "-run-pass=early-tailduplication")
	startApp(t, 160, 48, writeInput(t, text)).press("3").stepTo("decline bb.6 ").expectPane(viewPane, "╭ bb.5 ", "╭ bb.7 ", "┏ bb.6 ")
}

func TestOffsetsPanelTracksSteps(t *testing.T) {
	d := startApp(t, 160, 48, examplePath("11-far")).expectPane(inspectorPane, "1 out of range", "bb.0 → bb.3 +131052/128K", "✗ bb.1 → bb.4 +131444/128K")
	d.stepTo("expand bb.1").expectPane(inspectorPane, "✗ bb.0 → bb.3 +131088/128K").stepTo("expand bb.0").expectPane(inspectorPane, "not out of range").expectPane(whyPane, "(step 1), which put it out of range")
	d.press("<").expectPane(inspectorPane, "bb.0 → bb.3 +131052/128K")
}

func TestCFGFoldsBetweenDistantChanges(t *testing.T) {
	text := "---\nname: f\nbody: |\n  bb.0:\n    BEQ $a0, $zero, %bb.40, implicit-def $at {\n      NOP\n    }\n"
	for b := 1; b < 40; b++ {
		text += fmt.Sprintf("  bb.%d:\n    INLINEASM &\".space 4000\", 1\n", b)
	}
	d := startApp(t, 160, 48, writeInput(t, text+"  bb.40:\n    PseudoReturn $ra {\n      NOP\n    }\n"), "-mtriple=mips").press("3").stepTo("expand bb.0")
	d.expectPane(viewPane, "bb.0", "+ bb.41", strings.Repeat("┈", 20), "bb.40 ─", "not bb.20 ").press("z").expectPane(viewPane, "not ┈", "not bb.40 ─")
}

func TestCFGSeparatesLongNumbers(t *testing.T) {
	screen := startApp(t, 80, 24, writeInput(t, synthetic.GenerateSGPRCopies(synthetic.CPUs[3], 22000, 1, 2700))).stepTo("COPY %55").press("m > 3 h").screen()
	if !regexp.MustCompile(`rpo \d{4} +\d+ ins`).MatchString(screen) || regexp.MustCompile(`bb\.\d+b`).MatchString(screen) {
		t.Errorf("an RPO index touches an instruction count, or two labels touch:\n%s", screen)
	}
}

func TestImplicitOperandsAndDebugLocationYieldToChangedOperand(t *testing.T) {
	const input = `--- |
  !1 = !DIFile(filename: "k.cl", directory: "/nonexistent")
  !2 = distinct !DISubprogram(name: "k", file: !1, line: 1)
  !3 = !DILocation(line: 2, column: 11, scope: !2)
...
---
name: k
body: |
  bb.0:
    %0:vgpr_32 = COPY $vgpr0
    %1:sreg_32 = COPY %0
    S_ENDPGM 0, implicit $exec, implicit $mode, implicit-def dead $scc, implicit $vcc, implicit %1, debug-location !3
`
	d := startApp(t, 80, 24, writeInput(t, input), "-mcpu=gfx900").stepTo("pop COPY %1")
	d.expectPane(viewPane, "~− S_ENDPGM 0, implicit $exec, implicit $mode …, implicit %1 …\n",
		"~+ S_ENDPGM 0, implicit $exec, implicit $mode …, implicit %0 …\n", "not debug-location")
	d.press("z").expectPane(viewPane, "implicit $vcc", "implicit %1", "debug-location !3", "not …")
}

func TestDebugLocationOfDumpYieldsToChangedOperand(t *testing.T) {
	formatDump := func(pass, immediate string) string {
		return "# *** IR Dump After Pass (" + pass + ") ***:\n# Machine code for function f: IsSSA\n\nbb.0:\n" +
			"  %1:vgpr_32 = V_ADD_F32_e64 0, $vgpr0, 0, " + immediate + ", 0, 0, implicit $mode, implicit $exec, debug-location !31; kernel.hip:7:13\n" +
			"\n# End machine code for function f.\n\n"
	}
	startApp(t, 80, 24, writeInput(t, formatDump("first", "1")+formatDump("second", "2"))).
		expectPane(viewPane, "$vgpr0, 0, 1, 0, 0, implicit $mode …\n", "$vgpr0, 0, 2, 0, 0, implicit $mode …\n", "not debug-location")
}
