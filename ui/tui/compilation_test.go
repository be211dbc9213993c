package tui

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mirstep/fixtures/llvmtest"
	"mirstep/fixtures/synthetic"
)

const scaleLog = "../../fixtures/logs/scale.log"

func readScaleLog(t *testing.T) string { return readFile(t, scaleLog) }

func TestLogOpensAtFirstChange(t *testing.T) {
	d := startApp(t, 160, 48, scaleLog).expectScreen("scale.log", "@scale", "after amdgpu-isel", "define amdgpu_kernel", "COPY $vgpr0")
	d.expectPane(stepsPane, "amdgpu-isel IR→MIR", "▸ 2 si-fix-sgpr-copies +1 −2 ~1", "machine-sink ↕1", "unchanged", "virtregrewriter #1", "not livevars")
	d.stepTo("si-fix-sgpr-copies").expectPane(viewPane, "− %26:sreg_32 = COPY", "+ %30:vgpr_32 = V_LSHL_ADD_U32_e64").expectPane(whyPane, "SI Fix SGPR copies", "Enter steps into", "−1 COPY")
	d.press("2").expectPane(viewPane, "before", "sgpr", "vgpr", "+ %30 vgpr vgpr_32", "− %26 sgpr")
	d.press("3").expectPane(viewPane, "bb.0", "50%", "~ bb.1", "bb.2")
	d.press("<").expectPane(viewPane, "entry", "then", "done", "not %")
	d.press("2").expectPane(viewPane, "IR has no register banks")
}

func TestToggleNoise(t *testing.T) {
	d := startApp(t, 160, 48, scaleLog).press("p livevars enter")
	d.expectPane(viewPane, "noise-only, hidden", "not ~").expectPane(whyPane, "no change", "in kill, dead or renamable flags")
	d.press("i").expectPane(viewPane, "noise-only, shown", "~ ", "killed").expectPane(stepsPane, "livevars noise")
	d.press("i l").expectPane(stepsPane, "not livevars").press("Z").expectPane(stepsPane, "livevars")
}

func TestEnterFollowsMovedInstruction(t *testing.T) {
	d := startApp(t, 160, 48, scaleLog).focusPane(stepsPane).press("/ sink enter 1").expectScreen("after machine-sink")
	d.expectPane(viewPane, "▶↓ %1:sreg_64 = COPY", "bb.1.then", "↓ %1:sreg_64 = COPY")
	d.press("enter").expectPane(viewPane, "bb.1.then", "▶ │↓ %1:sreg_64 = COPY")
}

func TestStepIntoPassFromHistoryAndBack(t *testing.T) {
	d := startApp(t, 160, 60, scaleLog, "-mcpu=gfx1100").press("> / V_LSHL_ADD enter w")
	d.expectPane(whyPane, "History", "was created by si-fix-sgpr-copies at step 2", "amdgpu-isel created it", "scored 0", "si-fold-operands changed it")
	d.selectRow(whyPane, "amdgpu-isel created it").press("enter").expectScreen("after amdgpu-isel").expectPane(viewPane, "▶", "%25:sreg_32 = S_LSHL2_ADD_U32")
	d.selectRow(whyPane, "%26:sreg_32 = COPY %23").press("enter").expectScreen("› si-fix-sgpr-copies", "✓ matches compiler", "step 1/3").expectPane(stepsPane, "▶ 1 score %26")
	d.press("x").expectScreen("what-if %26", "✗ versus compiler", "3 instructions differ").press("esc =").expectScreen("built-in │ compiler", "V_READFIRSTLANE_B32")
	d.pressUntil("esc", "the log's passes", func() bool { return !strings.Contains(d.screen(), "›") }).expectScreen("scale.log", "Passes", "not ›")
}

func TestStepIntoLogRequiresCPU(t *testing.T) {
	startApp(t, 160, 48, scaleLog).stepTo("si-fix-sgpr-copies").press("s").expectScreen("names no CPU: pass -mcpu").press("x").expectScreen("only within a built-in pass")
}

func TestBreakpointsAndMarksAcrossPasses(t *testing.T) {
	d := startApp(t, 160, 48, scaleLog, "-break", "S_WAITCNT").expectScreen("after si-insert-waitcnts")
	d.press("b - enter b %30 enter C").expectScreen("after virtregrewriter #2")
	d.press("m > 1").expectPane(whyPane, "From the mark after virtregrewriter #2")
}

func TestBreakpointSuggestsBlockThatPassRemoves(t *testing.T) {
	before, _, _ := strings.Cut(lossyReadLog, "# *** IR Dump After Lower Copies")
	empty := "# *** IR Dump After Reset (reset-machine-function) ***:\n# Machine code for function f: IsSSA\n\n# End machine code for function f.\n"
	startApp(t, 160, 48, writeInput(t, before+empty)).press(">").selectRow(viewPane, "bb.0").press("b").expectScreen("break on:", "bb.0")
}

func TestCompareOpensAtFirstDifference(t *testing.T) {
	text := readScaleLog(t)
	before, after, _ := strings.Cut(text, "(si-fold-operands)")
	same := strings.ReplaceAll(text, "scale", "same")
	d := startApp(t, 160, 48, writeInput(t, same+text), writeInput(t, same+before+"(si-fold-operands)"+strings.ReplaceAll(after, ", 2, 9,", ", 2, 8,")))
	d.expectScreen("@scale 2/2", "after si-fold-operands").expectPane(viewPane, "~ %30", "2, 9", "2, 8")
	d.press("f").expectScreen("@same", "the same", "@scale", "differs after si-fold-operands")
}

func TestLargeDiffLoadsInBackground(t *testing.T) {
	const line = "  %27:sreg_32 = S_MOV_B32 2\n"
	d := startApp(t, 160, 48, writeInput(t, strings.ReplaceAll(readScaleLog(t), line, line+strings.Repeat("  S_NOP 0, implicit $exec, implicit $mode, implicit $vcc\n", 2000))))
	d.press("p machine-sin")
	_, command := d.app.Update(parseKey("enter"))
	d.expectScreen("after machine-sink", "Reading the dumps").runToCompletion(command)
	d.expectPane(viewPane, "↓ %1:sreg_64")
}

func TestCompilerFailureOpensAtFailingFunction(t *testing.T) {
	log := llvmtest.CaptureStderr(t, synthetic.GenerateIR(1, 1, 5, true)+"define amdgpu_ps float @bad(float inreg %x, i32 inreg %y) {\n%i = fptosi float %x to i32\n%d = sub i32 %i, %y\n"+
		"%a = call i32 @llvm.abs.i32(i32 %d, i1 0)\n%r = bitcast i32 %a to float\nret float %r\n}", "llc-22", "-mtriple=amdgcn", "-mcpu=gfx900", "-verify-machineinstrs", "-print-after-all")
	d := startApp(t, 160, 48, writeInput(t, log)).expectScreen("@bad 2/2", "✗ failed its verifier").expectPane(whyPane, "Illegal virtual register")
	d.press("v").expectPane(viewPane, "▶ %6:vgpr_32 = V_SUB_U32_e32").expectPane(whyPane, "was created by si-fix-sgpr-copies", "S_ABSDIFF_I32")
}

func TestHeaderShowsEquivalenceOfCurrentPass(t *testing.T) {
	d := startApp(t, 160, 48, scaleLog, "-verify-behaviour", "-mcpu=gfx1100").expectScreen("after amdgpu-isel", "behaviour not checked", "not equivalent")
	d.stepTo("si-fix-sgpr-copies").expectScreen("after si-fix-sgpr-copies", "this pass: equivalent")
	d.press("V").expectPane(whyPane, "changing passes checked", "amdgpu-isel: not checked: LLVM IR is not interpreted")
	startApp(t, 160, 48, scaleLog, "-mcpu=gfx1100").stepTo("si-fix-sgpr-copies").expectScreen("not equivalent", "not checking").press("V").expectScreen("-verify-behaviour")
}

func TestGoToPassThatChangesBehaviour(t *testing.T) {
	before, after, _ := strings.Cut(readScaleLog(t), "(si-fold-operands)")
	path := filepath.Join(t.TempDir(), "wrong.log")
	if err := os.WriteFile(path, []byte(before+"(si-fold-operands)"+strings.ReplaceAll(after, ", 2, 9,", ", 2, 8,")), 0o666); err != nil {
		t.Fatal(err)
	}
	d := startApp(t, 160, 48, path, "-verify-behaviour", "-mcpu=gfx1100").expectScreen("✗ behaviour changes at step")
	d.press("v").expectScreen("after si-fold-operands").expectPane(whyPane, "changes behaviour", "GLOBAL_STORE_DWORD")
}

func TestReadFirstLaneOfDivergentValueIsMarked(t *testing.T) {
	d := startApp(t, 160, 48, writeInput(t, lossyReadLog)).press("<").expectScreen("▲ miscompile at step 1", "W go to warning")
	d.expectPane(stepsPane, "▲", "lower-copies").press("W").expectScreen("step 1/1")
	d.expectPane(whyPane, "▲ %1 = V_READFIRSTLANE_B32 reads %0, which is divergent").expectPane(viewPane, "▶", "V_READFIRSTLANE_B32")
}

// lossyReadLog contains a pass that is not built in, as in a patched compiler.
const lossyReadLog = `# *** IR Dump After Finalize ISel and expand pseudo-instructions (finalize-isel) ***:
# Machine code for function f: IsSSA, TracksLiveness

bb.0:
  liveins: $vgpr0
  %0:vgpr_32 = COPY $vgpr0
  %1:sreg_32_xm0 = COPY %0:vgpr_32
  %2:sreg_32 = S_BREV_B32 %1:sreg_32_xm0
  S_ENDPGM 0, implicit %2:sreg_32

# End machine code for function f.

# *** IR Dump After Lower Copies (lower-copies) ***:
# Machine code for function f: IsSSA, TracksLiveness

bb.0:
  liveins: $vgpr0
  %0:vgpr_32 = COPY $vgpr0
  %1:sreg_32_xm0 = V_READFIRSTLANE_B32 %0:vgpr_32, implicit $exec
  %2:sreg_32 = S_BREV_B32 %1:sreg_32_xm0
  S_ENDPGM 0, implicit %2:sreg_32

# End machine code for function f.
`

func TestNarrowHeaderKeepsNameOfEnteredPass(t *testing.T) {
	startApp(t, 80, 24, scaleLog, "-mcpu=gfx1100").stepTo("si-fix-sgpr-copies").press("s").expectScreen("@scale › si-fix-sgpr-copies", "✓ matches dump", "step 1/3")
}

func TestFunctionPickerAndReloadLeaveEnteredPass(t *testing.T) {
	d := startApp(t, 160, 48, scaleLog, "-mcpu=gfx1100").stepTo("si-fix-sgpr-copies").press("s o").expectScreen("› si-fix-sgpr-copies", "order lifo")
	d.press("f").expectScreen("Functions", "@scale").press("enter").expectScreen("after si-fix-sgpr-copies", "Passes", "not ›")
	d.press("s r").expectScreen("after si-fix-sgpr-copies", "Passes", "not ›")
}
