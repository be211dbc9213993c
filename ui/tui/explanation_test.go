package tui

import (
	"os"
	"strings"
	"testing"
)

func TestWhyLinksCanBeFollowed(t *testing.T) {
	d := startApp(t, 160, 48, examplePath("1-scale")).selectRow(viewPane, "%9:sreg_32 = S_ADD_I32").expectPane(viewPane, "▶ %9:sreg_32")
	d.press("w").expectPane(whyPane, "Why %9", "▶%9 = S_ADD_I32 became V_ADD_U32_e64 at step 5")
	d.selectRow(whyPane, "it reads %8").press("enter").expectScreen("step 4/7").selectRow(whyPane, "%4:sreg_32 = COPY %3").press("enter").expectScreen("step 1/7").expectPane(whyPane, "Why %9")
	d.press("esc").expectScreen("step 4/7").press("esc").expectScreen("step 0/7").press("esc").expectPane(whyPane, "Input: 21 instructions in 3 blocks")
	d.selectRow(viewPane, "%9:sreg_32 = S_ADD_I32").selectRegister(".", "%6").press("w").expectPane(whyPane, "Why %6", "stays scalar")
}

func TestBlame(t *testing.T) {
	startApp(t, 160, 48, examplePath("4-waterfall")).press("B").
		expectPane(whyPane, "Blame", "VALU readfirstlane waterfall", "own shared own shared own shared value root copy", "0 3 0 5 0 1 uniform", "%5 = COPY in bb.1, step 1: unnecessary", "(step 7) is unnecessary").
		selectRow(whyPane, "%5 = COPY in bb.1").press("enter").expectScreen("step 1/7")
}

func TestGoToVerifierError(t *testing.T) {
	d := startApp(t, 160, 48, examplePath("5-xnor")).expectScreen("✓ verifies").press("v").expectScreen("reports no error")
	d.press("L").expectScreen("✗ verifier error at step 5").press("v").expectScreen("step 5/8").
		expectPane(viewPane, "▶", "✗%7:sreg_64 = S_NOT_B64 %2", "✗ %2 is of class vreg_64").expectPane(whyPane, "✗ bb.0: %2 is of class vreg_64")
	startApp(t, 160, 48, examplePath("5-xnor"), "-as-llc", "-break", "fault").expectScreen("step 5/8")
}

func TestMiscompileIsWarningWithoutVerifierError(t *testing.T) {
	d := startApp(t, 160, 48, examplePath("9-divergence")).expectScreen("old banks", "▲ miscompile at step 7", "✓ verifies")
	d.press("W").expectScreen("step 7/8").expectPane(viewPane, "▲%8:sgpr(s32) = G_PHI").expectPane(whyPane, "warning: %8 is divergent because it joins the branch in bb.0")
	d.press("2").expectPane(viewPane, "%8 sgpr divergent s32")
}

func TestGoToBehaviourChangeShowsValues(t *testing.T) {
	d := startApp(t, 160, 48, "../../fixtures/bugs/phi-reads-phi.mir").expectScreen("✓ verifies", "✗ behaviour changes at step 3")
	d.press("< v").expectScreen("step 3/4").expectPane(viewPane, "input ", "SIMD lane ", "%8:sreg_32 = PHI", "≠ ").expectPane(whyPane, "before: DS_WRITE_B32", "with %10 =", "input:")
	d.press("V").expectPane(viewPane, "not ≠ ")
	startApp(t, 160, 48, examplePath("1-scale")).expectScreen("✓ equivalent on", "inputs", "not changes executed").press("V").expectPane(viewPane, "S_MOV_B32 9 = 9")
	startApp(t, 160, 48, examplePath("11-far"), "-verify-behaviour").expectScreen("behaviour not checked").press("V").expectScreen("mirstep has no interpreter for this target")
}

func TestGoToFailingCheck(t *testing.T) {
	text, err := os.ReadFile(examplePath("1-scale"))
	if err != nil {
		t.Fatal(err)
	}
	startApp(t, 160, 48, examplePath("1-scale")).expectScreen("not ✗ CHECK").press("t").expectScreen("The file passes")
	d := startApp(t, 160, 48, writeInput(t, strings.Replace(string(text), "CHECK: V_LSHLREV_B32_e64 2", "CHECK: V_LSHLREV_B32_e64 3", 1))).expectScreen("step 0/", "✗ CHECK")
	d.press("t").expectPane(whyPane, "✗ CHECK: V_LSHLREV_B32_e64 3", "= V_LSHLREV_B32_e64 2").expectPane(stepsPane, "▶ 4 pop S_LSHL_B32")
}

func TestRootCauseIsVisibleAt80x24(t *testing.T) {
	const rootCause = "%3 is a VGPR from instruction selection (V_CVT_U32_F32_e64)"
	d := startApp(t, 80, 24, examplePath("1-scale"))
	d.stepTo("score %4").expectPane(whyPane, "scored 1", rootCause)
	for _, opcode := range []string{"S_LSHL_B32", "S_ADD_I32", "S_AND_B32"} {
		d.stepTo("pop "+opcode).expectPane(whyPane, "= "+opcode+" became", "%4:sreg_32 = COPY %3", "scored 1", rootCause)
	}
	d.press("w").expectPane(whyPane, "Why %", "%4:sreg_32 = COPY %3", rootCause)
	d.press("G").expectPane(whyPane, "%4:sreg_32 = COPY %3", rootCause)
	// A pane that shows the whole chain repeats nothing.
	startApp(t, 160, 60, examplePath("1-scale")).stepTo("pop S_LSHL_B32").expectPane(whyPane, rootCause, "not ⋮")
}
