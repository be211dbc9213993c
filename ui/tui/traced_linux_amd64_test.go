package tui

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"

	"mirstep/fixtures/llvmtest"
	"mirstep/ui/tui/session"
)

const (
	stackPane = session.FocusStack
	scaleIR   = "../../fixtures/logs/scale.ll"
)

// newLLCArgs returns the command line for flags of mirstep, followed by llc 22 for gfx1100 with llcArgs.
func newLLCArgs(t *testing.T, flags string, llcArgs ...string) []string {
	return slices.Concat(strings.Fields(flags), []string{"--", llvmtest.FindLLC(t), "-mtriple=amdgcn", "-mcpu=gfx1100"}, llcArgs)
}

func TestEnterTracesPassThatIsNotBuiltIn(t *testing.T) {
	d := startApp(t, 160, 48, newLLCArgs(t, "", scaleIR)...).stepTo("machine-sink")
	d.expectPane(stepsPane, "▹", "amdgpu-isel", "▸", "si-fix-sgpr-copies", "▹", "machine-sink").focusPane(stepsPane).press("enter")
	d.expectScreen("› machine-sink", "traced", "✓ matches dump", "not verifies", "not Worklist").expectPane(viewPane, "%1:sreg_64 = COPY")
	d.expectPane(stackPane, "#0 ", "runOnMachineFunction")
	for _, key := range strings.Fields("L o O x D R B ! t") {
		d.press(key).expectScreen("does not apply to a traced pass", "not T switches")
	}
	d.press("T").expectScreen("machine-sink is not built into mirstep")
	d.press("s").expectScreen("› peephole-opt", "built-in").press("s").expectScreen("› dead-mi-elimination", "traced")
	d.press("esc").expectScreen("after dead-mi-elimination", "Passes", "not Stack")
}

func TestStepOpensIntoEditsAndBack(t *testing.T) {
	d := startApp(t, 160, 48, newLLCArgs(t, "-into machine-cse", scaleIR)...).expectScreen("› machine-cse #1", "traced")
	d.stepTo("COPY %0").expectPane(viewPane, "− %0:sreg_64 = COPY", "~ %21").press("E").expectScreen("traced edits")
	d.expectPane(viewPane, "~ %21", "not − %0").expectPane(stackPane, "#0 MachineOperand::setReg")
	d.press("l").expectPane(viewPane, "− %0:sreg_64 = COPY", "not ~ %21")
	d.press("< l E").expectScreen("step 1/", "not traced edits").expectPane(whyPane, "V_AND_B32_e64")
}

func TestCursorSelectsInstructionThatStepCreates(t *testing.T) {
	startApp(t, 80, 24, newLLCArgs(t, "-into amdgpu-isel", scaleIR)...).stepTo("%24").expectPane(viewPane, "▶+ %24:sreg_32 = S_MOV_B32 9")
}

func TestMarkHistoryAndExportOfTracedSteps(t *testing.T) {
	d, path := startApp(t, 160, 48, newLLCArgs(t, "-into amdgpu-isel", scaleIR)...), filepath.Join(t.TempDir(), "out.diff")
	d.stepTo("%23").press("m").stepTo("%26").expectPane(viewPane, "+ %24:sreg_32", "+ %25:sreg_32", "not + %23")
	d.press("e d "+path+" enter").expectText(readFile(t, path), []string{"+", "S_MOV_B32 9", "+", "S_LSHL2_ADD_U32"})
	d.press("m / S_LSHL2_ADD enter H").expectPane(whyPane, "History of %25", "S_LSHL2_ADD_U32")
}

func TestPassesThatShareANameAreTracedSeparately(t *testing.T) {
	input := writeNamedInput(t, "add.ll", "define i32 @f(i32 %a) {\n%s = add i32 %a, 5\nret i32 %s\n}")
	startApp(t, 160, 48, "-into", "mips-isel", "--", llvmtest.FindLLC(t), "-mtriple=mips", input).
		press("s >").expectScreen("› mips-isel #3", "traced", "✓ matches dump").expectPane(viewPane, "ADDiu %0, 5")
}

func TestBreakpointAndSearchMatchCppFunction(t *testing.T) {
	d := startApp(t, 160, 48, newLLCArgs(t, "-into si-fix-sgpr-copies -break moveToVALUImpl", scaleIR)...).expectPane(stepsPane, "▶●", "pop COPY %26")
	d.press("b - enter").selectRow(stackPane, "SIInstrInfo::moveToVALUImpl").press("b").expectScreen("break on:", "SIInstrInfo::moveToVALUImpl")
	d.press("enter c").moveCursorTo("j", stackPane, "#0").expectPane(whyPane, "S_LSHL2_ADD_U32", "was pushed at step")
	d.press("<").focusPane(stepsPane).press("/ moveToVALUImpl enter").expectPane(stepsPane, "▶●", "pop COPY %26")
}

func TestSwitchBetweenBuiltinAndTracedKeepsPop(t *testing.T) {
	d := startApp(t, 80, 24, newLLCArgs(t, "", scaleIR)...).stepTo("si-fix-sgpr-copies").press("s").expectScreen("built-in", "not Stack")
	d.stepTo("pop COPY %26").press("T").expectScreen("traced", "Steps", "Worklist", "Stack", "not built-in  ✓")
	d.focusPane(stepsPane).expectPane(stepsPane, "▶", "pop COPY %26").focusPane(inspectorPane).expectPane(inspectorPane, "+ bb.1 S_LSHL2_ADD_U32 %25")
	d.press("S").expectPane(stackPane, "▶#0 SIInstrInfo::moveToVALUImpl", "#1 SIInstrInfo::moveToVALU")
	d.press("l T").expectScreen("built-in", "not Stack").expectPane(stepsPane, "▶", "pop S_LSHL2_ADD_U32")
}

func TestTracerTakesOverIfBuiltinPassDiffers(t *testing.T) {
	d := startApp(t, 160, 48, "--", llvmtest.FindTool(t, "llc-16"), "-mtriple=amdgcn", "-mcpu=gfx1030", "-run-pass=si-fix-sgpr-copies", examplePath("2-loop"))
	d.press("s").expectScreen("› si-fix-sgpr-copies", "traced", "✓ matches dump", "the built-in pass does not reproduce the dump")
	d.press("T").expectScreen("traced", "LLVM 22's pass gives another result")
}

func TestFirstDifferenceFromBuiltinPassDependsOnOrder(t *testing.T) {
	d := startApp(t, 160, 48, newLLCArgs(t, "-into si-fix-sgpr-copies", "-run-pass=si-fix-sgpr-copies", examplePath("3-siblings"))...)
	d.press("= LLVM enter").expectPane(whyPane, "No step differs")
	d.press("= RPO enter").expectPane(whyPane, "first differ here", "traced, step", "built-in, in RPO, step").expectPane(stepsPane, "▶", "pop")
	tracedRow := cursorRowPattern.FindString(d.paneText(stepsPane))
	d.press("T").expectScreen("built-in", "order rpo").expectPane(whyPane, "first differ here").expectPane(stepsPane, "not "+tracedRow)
	d.press("T").expectScreen("traced").expectPane(stepsPane, tracedRow)
}

func TestScannedStepFetchesStack(t *testing.T) {
	d := startApp(t, 160, 48, newLLCArgs(t, "-into livevars", scaleIR)...).stepTo("?scan")
	d.expectPane(stackPane, "The memory scan found this step", "not #0").press("S").expectPane(stackPane, "from a watchpoint", "#0", "LiveVariables::")
}

func TestCompilerOutputLinksRegisters(t *testing.T) {
	// The remark quotes the function's name, which would set the terminal's title.
	input := writeNamedInput(t, "fix.ll", `define i32 @"f\1B]0;x\07"`+"(i32 %a) {\n%m = call i32 @llvm.smul.fix.i32(i32 %a, i32 %a, i32 2)\nret i32 %m\n}")
	d := startApp(t, 160, 48, "-into", "legalizer", "--", llvmtest.FindLLC(t), "-mtriple=aarch64", "-global-isel", "-global-isel-abort=2", "-pass-remarks-missed=gisel", input)
	d.selectRow(whyPane, "│ remark:").expectPane(whyPane, "unable to legalize instruction: %1:_(s32) = G_SMULFIX")
	d.expectText(d.app.View(), []string{"not \x1b]", "not \a"})
	d.press("enter").expectPane(whyPane, "Why %1").press("esc").selectRow(whyPane, "│ remark:").press(". enter").expectPane(whyPane, "Why %0")
}

func TestCompareStepsIntoBothCompilers(t *testing.T) {
	command := []string{"--", llvmtest.FindLLC(t), "-mtriple=amdgcn", "-mcpu=gfx1100"}
	other := writeNamedInput(t, "other.ll", strings.Replace(readFile(t, scaleIR), ", 9\n", ", 8\n", 1))
	d := startApp(t, 160, 48, slices.Concat(command, []string{scaleIR}, command, []string{other})...).stepTo("amdgpu-isel").focusPane(stepsPane).press("enter")
	d.expectScreen("› amdgpu-isel", "traced: ", "scale.ll").expectPane(viewPane, "+ %24:sreg_32 = S_MOV_B32 9").expectPane(whyPane, "first differ here", "already differs")
	d.press("T").expectScreen("traced: ", "other.ll").expectPane(viewPane, "+ %24:sreg_32 = S_MOV_B32 8")
	d.press("< =").expectPane(viewPane, "+ %24:sreg_32 = S_MOV_B32 8")
}

// crashingIR makes llc 22 crash in copyPhysReg, on a COPY of the high half of an SGPR.
const crashingIR = `define amdgpu_kernel void @signed_half(ptr addrspace(1) %out, float %s) {
  %z = call float @llvm.copysign.f32(float 0.0, float %s)
  %n = fptrunc float %z to half
  %w = fptoui half %n to i32
  store i32 %w, ptr addrspace(1) %out
  ret void
}`

func TestStepIntoCrashingPass(t *testing.T) {
	input := writeNamedInput(t, "crash.ll", crashingIR)
	for flags, keys := range map[string]string{"": "enter", "-into postrapseudos": ""} {
		d := startApp(t, 160, 48, newLLCArgs(t, flags, "-mattr=+real-true16", input)...).press(keys)
		d.expectScreen("› postrapseudos", "traced", "✗ crashed with SIGSEGV", "not ✓")
		d.expectPane(stackPane, "#0 SIInstrInfo::copyPhysReg").expectPane(whyPane, "on the stack:", "COPY killed renamable $sgpr2_hi16")
		d.expectText(cursorRowPattern.FindString(d.paneText(viewPane)), []string{"COPY killed renamable $sgpr2_hi16"})
	}
}

func TestInterruptedHangKeepsSteps(t *testing.T) {
	// No branch is within the range of one bit, so branch relaxation does not end.
	args := newLLCArgs(t, "", "-amdgpu-s-branch-bits=1", scaleIR)
	l := &eventLoop{newIdleApp(t, args...), make(chan tea.Msg)}
	l.dispatch(tea.WindowSizeMsg{Width: 160, Height: 48})
	l.waitUntilShown("Enter step into the failure")
	l.dispatch(parseKey("enter"))
	l.waitUntilShown(" edits  Esc stop and keep the steps")
	l.dispatch(parseKey("ctrl+c"))
	l.waitUntilShown("› branch-relaxation")
	l.expectScreen("traced", "✗ ", "not step 0/0", "not ✓").expectPane(whyPane, "in branch-relaxation", "last touched:")
}

func TestIntoTracesHangWithoutKey(t *testing.T) {
	l := &eventLoop{newIdleApp(t, newLLCArgs(t, "-into branch-relaxation", "-amdgpu-s-branch-bits=1", scaleIR)...), make(chan tea.Msg)}
	l.dispatch(tea.WindowSizeMsg{Width: 160, Height: 48})
	l.waitUntilShown(" edits  Esc stop and keep the steps")
	l.dispatch(parseKey("ctrl+c"))
	l.waitUntilShown("› branch-relaxation")
	l.expectScreen("traced", "✗ ", "not step 0/0").expectPane(stackPane, "#0").expectPane(whyPane, "last touched:")
}

func TestCompilerOutputLinksPhysicalRegisters(t *testing.T) {
	d := startApp(t, 160, 48, newLLCArgs(t, "-into postrapseudos", "-mattr=+real-true16", writeNamedInput(t, "crash.ll", crashingIR))...)
	d.selectRow(whyPane, "│ on the stack:").press(". d").expectText(cursorRowPattern.FindString(d.paneText(viewPane)), []string{"$sgpr2 = "})
	d.selectRow(whyPane, "│ on the stack:").press("enter").expectPane(whyPane, "History of $", "an instruction that has it")
}

func TestIntoRequiresCompiler(t *testing.T) {
	for _, path := range []string{scaleLog, examplePath("1-scale")} {
		_, err := New(newConfig(t, "-into", "machine-cse", path))
		if err == nil || !strings.Contains(err.Error(), "-into traces a real compiler") {
			t.Errorf("%s: error %v", path, err)
		}
	}
	startApp(t, 160, 48, newLLCArgs(t, "-into no-such-pass", scaleIR)...).expectScreen("Passes", "-into no-such-pass: no such machine pass")
}
