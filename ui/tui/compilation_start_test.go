package tui

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"

	"mirstep/fixtures/llvmtest"
	"mirstep/pipeline/compilation"
	"mirstep/pipeline/loader"
)

// twoFunctionsIR gives @looping more passes than @plain, so that a pass has another step number in each.
const twoFunctionsIR = `define i32 @plain(i32 %a) {
  %unused = add i32 %a, 1
  br label %next
next:
  %s = mul i32 %a, 5
  ret i32 %s
}
define i32 @looping(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %next = add i32 %i, 3
  %done = icmp ugt i32 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %i
}`

func startTwoFunctions(t *testing.T, width, height int, command ...string) *driver {
	command[0] = llvmtest.FindTool(t, command[0])
	return startApp(t, width, height, append([]string{"--"}, append(command, writeNamedInput(t, "two.ll", twoFunctionsIR))...)...)
}

func TestCompilationOpensAtFirstMachinePass(t *testing.T) {
	d := startTwoFunctions(t, 160, 48, "llc-22", "-mtriple=amdgcn").expectScreen("after amdgpu-isel", "I IR passes")
	d.press("I").expectScreen("I machine passes").expectPane(viewPane, "− %unused = add")
	d.press("s").expectScreen("Only a machine pass can be stepped into", "not ›").expectPane(viewPane, "− %unused = add")
	d.press("I").expectScreen("after amdgpu-isel")
	// The first two selectors of MIPS leave the function empty.
	startTwoFunctions(t, 80, 24, "llc-22", "-mtriple=mips").expectScreen("after mips-isel #3")
	startTwoFunctions(t, 80, 24, "opt-22", "-passes=verify,dce").expectScreen("after DCEPass").press("I").expectScreen("No machine passes are recorded")
}

func TestFunctionPickerKeepsPass(t *testing.T) {
	d := startTwoFunctions(t, 80, 24, "llc-22", "-mtriple=amdgcn").press("p greedy down enter").expectScreen("@plain", "after greedy #2 (WWM registers)")
	step := d.app.controller.Session().Step()
	d.press("f looping enter").expectScreen("@looping", "after greedy #2 (WWM registers)").focusPane(stepsPane).expectPane(stepsPane, "▶", "greedy #2 WWM")
	if d.app.controller.Session().Step() == step {
		t.Errorf("the pass is step %d of both functions, so the test shows nothing", step)
	}
}

func TestStepIntoStaysOnPassThatCannotBeEntered(t *testing.T) {
	d := startApp(t, 160, 48, scaleLog, "-mcpu=gfx1100").stepTo("machine-sink").press("s").expectScreen("after machine-sink", "only a pass marked ▸", "not ›")
	d.press("> s").expectScreen("step 24/24", "not ›")
}

// splitBeforePass splits the log of scale.ll before the first dump of pass.
func splitBeforePass(t *testing.T, pass string) (head, tail string) {
	text := readScaleLog(t)
	index := strings.LastIndex(text[:strings.Index(text, "("+pass+")")], "\n") + 1
	return text[:index], text[index:]
}

func TestLastStepFollowsDumpsUntilNextKey(t *testing.T) {
	head, rest := splitBeforePass(t, "machine-sink")
	_, tail := splitBeforePass(t, "si-insert-waitcnts")
	l, log := startOnPipe(t, head)
	defer log.Close()
	l.waitUntilShown("after amdgpu-isel")
	l.dispatch(parseKey(">"))
	l.waitUntilShown("following")
	fmt.Fprint(log, strings.TrimSuffix(rest, tail))
	l.waitUntilShown("after postmisched")
	l.dispatch(parseKey("<"))
	fmt.Fprint(log, tail)
	log.Close()
	l.waitUntilShown("✓ read")
	l.expectScreen("step 0/24")
}

func TestHistoryInComparison(t *testing.T) {
	before, after, _ := strings.Cut(readScaleLog(t), "(si-fold-operands)")
	other := writeInput(t, before+"(si-fold-operands)"+strings.ReplaceAll(after, ", 2, 9,", ", 2, 8,"))
	d := startApp(t, 160, 60, scaleLog, other, "-mcpu=gfx1100").expectScreen("after si-fold-operands").press("w")
	d.expectPane(whyPane, "History in input.mir", "was created by si-fix-sgpr-copies", "si-fold-operands changed it", "2, 8,")
	d.selectRow(whyPane, "amdgpu-isel created it").press("enter").expectScreen("after amdgpu-isel")
	d.expectText(cursorRowPattern.FindString(d.paneText(viewPane)), []string{"%25:sreg_32 = S_LSHL2_ADD_U32"})
}

func TestSavedLogShowsOutputWithItsPass(t *testing.T) {
	head, tail := splitBeforePass(t, "machine-sink")
	d := startApp(t, 160, 48, writeInput(t, head+"Sink instr %1, which reads $vgpr0\n"+tail)).expectPane(whyPane, "not Sink instr")
	d.stepTo("machine-sink").expectPane(whyPane, "P shows the 1 line", "│ Sink instr %1").press("P").selectRow(whyPane, "│ Sink instr")
	d.press(". u").expectScreen("Use 1 of 1 of $vgpr0").expectText(cursorRowPattern.FindString(d.paneText(viewPane)), []string{"COPY $vgpr0"})
	d.press("l").expectPane(whyPane, "not Sink instr").press("P").expectScreen("printed nothing")
}

func TestExportBetweenPassesIsTestForLLC(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state.mir")
	startTwoFunctions(t, 160, 48, "llc-22", "-mtriple=riscv64").press("> e s " + path + " enter").expectScreen("Wrote")
	llvmtest.MustRunLLC(t, readFile(t, path), llvmtest.ParseLLCRunLines(readFile(t, path))[0]...)
}

// startOnPipe opens a log on standard input that starts with head. The rest arrives through log.
func startOnPipe(t *testing.T, head string) (l *eventLoop, log io.WriteCloser) {
	reader, writer := io.Pipe()
	head += strings.Repeat("\n", 1<<17) // as much as is read to detect the format
	d, config := &driver{TB: t}, newConfig(t, "-")
	config.Terminal, config.Load = &d.terminal, func() (*loader.Input, *compilation.Compilation, error) {
		return compilation.Load(compilation.InputSpec{Path: "-"}, io.MultiReader(strings.NewReader(head), reader), config.Options.Options, targets)
	}
	app, err := New(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(app.Close)
	d.app = app
	l = &eventLoop{d, make(chan tea.Msg)}
	l.dispatch(tea.WindowSizeMsg{Width: 160, Height: 48})
	return l, writer
}
