package tui

import (
	"os"
	"strings"
	"testing"
)

func TestToggleLLCModeKeepsStep(t *testing.T) {
	d := startApp(t, 160, 48, examplePath("5-xnor")).expectScreen("llc 22 differs at step 5")
	d.press("!").expectPane(stepsPane, "▶ 5!pop S_XNOR_B64").expectPane(inspectorPane, "S_NOT_B64", "S_XOR_B64")
	d.press("L").expectScreen("as llc 22", "not llc 22 differs").expectPane(stepsPane, "▶✗5!pop S_XNOR_B64").expectPane(inspectorPane, "not S_NOT_B64").
		expectPane(whyPane, "leaves S_NOT_B64 reading a VGPR")
	d.press("L").expectScreen("order rpo", "llc 22 differs at step 5")
}

func TestWorklistOrders(t *testing.T) {
	d := startApp(t, 160, 48, examplePath("4-waterfall")).stepTo("pop COPY %5").expectPane(stepsPane, "▶ 3 pop COPY %5")
	d.press("o").expectScreen("order llvm").expectPane(stepsPane, "▶ 4 pop COPY %5").press("o").expectScreen("order lifo").press("o").expectScreen("order rpo")
	d.press("O").expectPane(viewPane, "results: llvm │ rpo").expectPane(whyPane, "The results are identical except for register numbers", "pops", "VALU", "llvm 5", "rpo 5")
	d.press("O").expectPane(viewPane, "results: lifo │ rpo").press("O").expectPane(viewPane, "not results:").expectScreen("step 3/7")
}

func TestFlipDecision(t *testing.T) {
	d := startApp(t, 160, 48, examplePath("1-scale")).stepTo("pop S_ADD_I32").press("x").expectScreen("what-if %4: not what LLVM did").
		expectPane(stepsPane, "▶ 1 score %4 flipped scalar").expectPane(viewPane, "+ %4:sreg_32_xm0 = V_READFIRSTLANE_B32", "V_LSHLREV_B32_e64", "+ %8:sreg_32 = S_LSHL_B32").
		expectPane(whyPane, "old run 4", "new run 0")
	d.press("esc").expectPane(whyPane, "but was flipped to stay scalar").press("x").expectScreen("not what-if", "Restored LLVM's decision")
}

func TestReloadKeepsStep(t *testing.T) {
	text := readFile(t, examplePath("1-scale"))
	path := writeInput(t, text)
	d := startApp(t, 160, 48, path).press("2").stepTo("pop S_ADD_I32")
	save := func(text string) {
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	save(strings.Replace(text, "S_ADD_I32 %8", "S_SUB_I32 %8", 1))
	d.press("r").expectScreen("[2 Banks]", "Reloaded").expectPane(stepsPane, "▶ 5 pop S_SUB_I32")
	save(strings.Replace(text, "S_ADD_I32 %8", "S_ADD_I32 %8 %8", 1))
	d.press("r").expectScreen("Error", "expected ','").press("esc").expectPane(stepsPane, "▶ 5 pop S_SUB_I32")
}

func TestCompareRegBankSelections(t *testing.T) {
	d := startApp(t, 160, 48, examplePath("6-banks")).press("R").expectScreen("results: old │ new")
	d.expectPane(viewPane, "%8:vgpr(s32) = G_SHL", "%8:sgpr(s32) = G_SHL").expectPane(whyPane, "disagree on 4 of 11 registers", "%6 vgpr sgpr uniform G_FPTOUI")
	d.press("2").expectPane(viewPane, "~ %9 vgpr uniform", "~ %9 sgpr uniform").press("esc").expectScreen("not results:")
}

func TestRunLinePicker(t *testing.T) {
	d := startApp(t, 160, 48, examplePath("9-divergence")).press("p").expectScreen("▶ RUN line 1", "RUN line 2", "amdgpu-regbanklegalize")
	d.chooseEntry("RUN line 2").press(">").expectScreen("new banks", "not ▲", "%8:vgpr(s32) = G_PHI", "p RUN line 2/2")
}

func TestBugFixtureOpensAtFirstDifference(t *testing.T) {
	d := startApp(t, 160, 48).press("physical-copy-dropped").expectScreen("bug", "A returned value is dropped", "Confirmed on llc 16", "%3:sreg_32 = S_XOR_B32")
	d.press("enter").expectScreen("bug physical-copy-dropped", "with the bug │ without").expectPane(viewPane, "V_READFIRSTLANE_B32", "$sgpr0 = IMPLICIT_DEF")
	d.press("h").expectScreen("not with the bug │ without +").press("D").expectPane(viewPane, "V_READFIRSTLANE_B32", "$sgpr0 = IMPLICIT_DEF")
	d.press("p").chooseEntry("RUN line 2").expectScreen("not bug physical-copy-dropped", "step 0/")
}
