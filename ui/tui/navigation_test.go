package tui

import (
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"

	"mirstep/fixtures/synthetic"
)

func TestStepForwardAndBackward(t *testing.T) {
	d := startApp(t, 160, 48, examplePath("1-scale"))
	first := d.screen()
	d.expectScreen("1-scale.mir", "@scale", "gfx900", "order rpo", "step 0/7").expectPane(inspectorPane, "empty")
	d.press("right").expectPane(stepsPane, "▶ 1 score %4 1 < 3 VALU", "score %7 4 ≥ 3 scalar").
		expectPane(inspectorPane, "+ bb.0 COPY %4").expectPane(viewPane, "• %8:sreg_32 = S_LSHL_B32")
	d.stepTo("pop S_LSHL_B32").
		expectPane(viewPane, "− %8:sreg_32 = S_LSHL_B32 %3, 2", "+ %20:vgpr_32 = V_LSHLREV_B32_e64 2, %3", "~ %9:sreg_32 = S_ADD_I32 %8", "~ %9:sreg_32 = S_ADD_I32 %20").
		expectPane(inspectorPane, "+ bb.1 S_ADD_I32 %9").
		expectPane(whyPane, "became V_LSHLREV_B32_e64 at step 4", "because it reads %4", "scored 1, under the threshold of 3")
	d.press(">").expectScreen("step 7/7", "V_READFIRSTLANE_B32 %5").press("l").expectScreen("step 7/7")
	d.press("{").expectScreen("step 3/7").press("[").expectScreen("step 1/7").press("]").expectScreen("No later pass")
	d.press("left")
	if d.screen() != first {
		t.Errorf("stepping back does not restore the first screen:\n%s", d.screen())
	}
	d.press("q")
	if !d.hasQuit {
		t.Error("q does not quit")
	}
}

func TestBreakpoints(t *testing.T) {
	d := startApp(t, 160, 48, examplePath("4-waterfall")).press("c").expectScreen("No later step")
	d.press("b S_LSHL* enter").expectScreen("1 breakpoint, hit by 1 step").expectPane(stepsPane, "●6 pop S_LSHL_B32").press("c").expectScreen("step 6/7")
	d.press("b waterfall enter c").expectScreen("step 7/7").press("C").expectScreen("step 6/7")
	d.press("b %5 enter C").expectScreen("step 3/7").press("C").expectScreen("step 1/7")
	d.press("b %5 enter").expectScreen("2 breakpoints").press("b - enter b bb.4 enter c").expectScreen("step 7/7")
	d.press("b 12 enter").expectScreen("'12' is not a breakpoint")
	startApp(t, 160, 48, examplePath("4-waterfall"), "-step", "4").expectScreen("step 4/7")
	startApp(t, 160, 48, writeInput(t, synthetic.GenerateSGPRCopies(synthetic.CPUs[3], 0, 1, 0)+readFile(t, examplePath("4-waterfall"))), "-break", "waterfall").expectScreen("@gather 2/2", "step 7/7")
}

func TestSearch(t *testing.T) {
	d := startApp(t, 160, 48, examplePath("1-scale")).press("/ s_add enter").expectPane(viewPane, "▶ %9:sreg_32 = S_ADD_I32")
	d.press("n").expectPane(viewPane, "▶ %14:sreg_32 = S_ADD_I32").press("n").expectPane(viewPane, "▶ %9:").press("N").expectPane(viewPane, "▶ %14:")
	d.press("/ %1 enter").expectPane(viewPane, "▶ %1:sreg_32").press("/ V_ADD enter").expectScreen(`"V_ADD" not found in the instructions`)
	d.focusPane(stepsPane).press("/ V_ADD enter").expectScreen("step 5/7")
}

func TestDefinitionsUsesAndHistory(t *testing.T) {
	d := startApp(t, 160, 48, examplePath("1-scale")).press("/ S_ADD enter").selectRegister(".", "%6").press("d").expectPane(viewPane, "▶ %6:sreg_32 = S_MOV_B32")
	if underlined := strings.Count(d.app.View(), ";4m%6") + strings.Count(d.app.View(), ";4m\x1b"); underlined != 3 {
		t.Errorf("%%6 is underlined %d times, expected 3", underlined)
	}
	d.press("u").expectPane(viewPane, "▶ %9:").expectScreen("Use 1 of 2 of %6").press("u").expectPane(viewPane, "▶ %14:").press("U").expectPane(viewPane, "▶ %9:")
	d.selectRegister(",", "%9").press("H").expectPane(whyPane, "History of %9", "%9 is in the input", "step 5: %9 = S_ADD_I32 became V_ADD_U32_e64", "created %21, renamed %9 to %21")
	d.selectRow(whyPane, "became V_ADD_U32_e64").press("enter").expectScreen("step 5/7")
}

func TestDiffAgainstMark(t *testing.T) {
	d := startApp(t, 160, 48, examplePath("1-scale")).stepTo("score %7").press("m >").expectPane(stepsPane, "◆2 score").
		expectPane(viewPane, "◆ step 2 │ step 7", "− %4:sreg_32 = COPY %3", "+ %20:vgpr_32", "%21:vgpr_32 = V_ADD_U32_e64")
	d.press("m").expectPane(viewPane, "not ◆", "not − %4")
}

func TestMouse(t *testing.T) {
	d := startApp(t, 160, 48).clickOn("waterfall", tea.MouseButtonLeft).expectScreen("@gather")
	d.clickOn("pop S_LSHL_B32", tea.MouseButtonLeft).expectScreen("step 6/7").clickOn("score %5", tea.MouseButtonWheelUp).expectScreen("step 5/7")
	d.clickOn("because", tea.MouseButtonLeft).expectScreen("step 2/7").clickOn("%2:sreg_64", tea.MouseButtonLeft).expectPane(viewPane, "▶ %2:sreg_64")
	d.clickOn("3 CFG", tea.MouseButtonLeft).expectPane(viewPane, "┏ bb.1").clickOn("bb.0", tea.MouseButtonLeft).expectPane(viewPane, "┏ bb.0")
	d.press("M").clickOn("2 Banks", tea.MouseButtonLeft).expectScreen("[3 CFG]")
}

func TestEscCancelsJob(t *testing.T) {
	d := startApp(t, 160, 48, examplePath("1-scale"))
	_, pending := d.app.Update(parseKey("o"))
	d.expectScreen("Running the passes again…", "Esc cancel").press("esc").runToCompletion(pending)
	d.expectScreen("order rpo", "Cancelled")
}

func TestFixturePickerAndHelp(t *testing.T) {
	d := startApp(t, 80, 24).expectScreen("Fixtures", "▶ scale", "Start here", "Only the vector unit")
	d.press("waterfall").expectScreen("not scale", "▶ waterfall").press("enter").expectScreen("@gather", "step 0/7")
	d.press("?").expectScreen("Keys", "next step").press("esc f").chooseEntry("loop").expectScreen("@sum")
}

func TestFunctionPicker(t *testing.T) {
	path := writeInput(t, synthetic.GenerateSGPRCopies(synthetic.CPUs[3], 10, 12, 10)+"---\nname: broken\nbody: |\n  bb.0:\n    %0:sreg_32 = S_FROB\n")
	d := startApp(t, 120, 30, path).expectScreen("@f10 1/13").press("f").expectScreen("@f10", "steps", "pops", "@broken", "unknown opcode")
	d.press("17 enter").expectScreen("@f17 8/13").press("f bro enter").expectScreen("Error", "unknown opcode 'S_FROB'", "^")
	d.press("esc esc").expectScreen("@f17 8/13")
}

func TestPromptSupportsEditingAndPaste(t *testing.T) {
	d := startApp(t, 160, 48, examplePath("1-scale")).press("/ wrong ctrl+w ADD home")
	d.send(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune("S\x1b\a_"), Paste: true})
	d.expectScreen("search instructions: S_ADD").press("enter").expectPane(viewPane, "▶ %9:sreg_32 = S_ADD_I32")
}
