//go:build unix

package main

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"charm.land/cvt"
	"github.com/creack/pty"

	"mirstep/fixtures/llvmtest"
	"mirstep/fixtures/synthetic"
)

func buildMirstep(t testing.TB) string {
	binary := filepath.Join(t.TempDir(), "mirstep")
	if out, err := exec.Command("go", "build", "-o", binary, ".").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return binary
}

// A terminal shows what a process writes to a pty. It answers no query.
type terminal struct {
	sync.Mutex
	screen   *cvt.Emulator
	written  strings.Builder
	keyboard *os.File
	process  *exec.Cmd
	reading  sync.WaitGroup
}

func (term *terminal) Write(p []byte) (int, error) {
	term.Lock()
	defer term.Unlock()
	term.written.Write(p)
	return term.screen.Write(p)
}

// pressAndWaitFor presses keys, and waits for a text to be on screen.
func (term *terminal) pressAndWaitFor(t testing.TB, keys, text string) {
	t.Helper()
	_, _ = io.WriteString(term.keyboard, keys)
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(2 * time.Millisecond) {
		term.Lock()
		screen := term.screen.String()
		term.Unlock()
		if strings.Contains(screen, text) {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("%q never appeared in:\n%s", text, screen)
		}
	}
}

// waitForOutput waits until the process has written a sequence count times.
func (term *terminal) waitForOutput(t testing.TB, sequence string, count int) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(2 * time.Millisecond) {
		term.Lock()
		actual := strings.Count(term.written.String(), sequence)
		term.Unlock()
		if actual >= count {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("%q was written %d times, not %d", sequence, actual, count)
		}
	}
}

// startInTerminal starts a process on a new terminal.
func startInTerminal(t testing.TB, process *exec.Cmd) *terminal {
	process.Env = append(process.Env, "TERM=xterm-256color", "PATH="+os.Getenv("PATH"))
	keyboard, err := pty.StartWithSize(process, &pty.Winsize{Cols: 160, Rows: 48})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = process.Process.Kill(), keyboard.Close() })
	term := &terminal{screen: cvt.NewEmulator(160, 48), keyboard: keyboard, process: process}
	go func() { _, _ = io.Copy(io.Discard, term.screen) }() // the emulator's answers go nowhere
	term.reading.Go(func() { _, _ = io.Copy(term, keyboard) })
	return term
}

// quit presses a key that is to end the process.
func (term *terminal) quit(t testing.TB, key string) {
	t.Helper()
	_, _ = io.WriteString(term.keyboard, key)
	if err := term.process.Wait(); err != nil {
		t.Fatal(err)
	}
	term.reading.Wait()
	if term.screen.IsAltScreen() {
		t.Error("the terminal is not restored")
	}
}

func TestDebuggerOnPseudoterminal(t *testing.T) {
	term := startInTerminal(t, exec.Command(buildMirstep(t)))
	for _, turn := range [][2]string{{"", "Start here"}, {"\r", "step 0/7"}, {"lll\x1b[C", "became V_LSHLREV_B32_e64 at step 4"}, {"\x1b[D3", "rpo 2"}} {
		term.pressAndWaitFor(t, turn[0], turn[1])
	}
	// A query for the cursor's position is what the libraries send before they wait for an answer.
	term.quit(t, "q")
	if strings.Contains(term.written.String(), "\x1b[6n") {
		t.Errorf("it waited for the terminal: %q", term.written.String()[:100])
	}
}

func TestResizeAndCtrlZ(t *testing.T) {
	// Only a shell with job control lets a process stop.
	term := startInTerminal(t, exec.Command("bash", "--norc", "-i"))
	term.pressAndWaitFor(t, buildMirstep(t)+" scale\r", "step 0/7")
	for _, turn := range []struct {
		size pty.Winsize
		text string
	}{{pty.Winsize{Cols: 12, Rows: 3}, "Window too"}, {pty.Winsize{Cols: 20, Rows: 5}, "step"}, {pty.Winsize{Cols: 160, Rows: 48}, "Worklist"}} {
		if err := pty.Setsize(term.keyboard, &turn.size); err != nil {
			t.Fatal(err)
		}
		term.pressAndWaitFor(t, "", turn.text)
	}
	term.pressAndWaitFor(t, "\x1a", "Stopped")
	term.pressAndWaitFor(t, "echo $((6*7))\r", "42")
	term.pressAndWaitFor(t, "fg; echo ended $((6*8))\r", "step 0/7")
	term.pressAndWaitFor(t, "l", "step 1/7")
	term.waitForOutput(t, "\x1b[?1002h", 2) // the mouse is on again
	term.pressAndWaitFor(t, "\x03", "ended 48")
	term.quit(t, "exit\r")
}

func TestCtrlCLeavesNoPartialOutput(t *testing.T) {
	directory := t.TempDir()
	process := exec.Command(buildMirstep(t), "trace", "-verify-behaviour", "-", "-o", filepath.Join(directory, "out"))
	process.Stdin = strings.NewReader(synthetic.GenerateSGPRCopies(synthetic.CPUs[3], 0, 2000, 20))
	// Its verdicts fill this pipe, so that it cannot end before the signal.
	if _, err := process.StderrPipe(); err != nil || process.Start() != nil {
		t.Fatal(err)
	}
	for started := []os.DirEntry(nil); len(started) == 0; time.Sleep(time.Millisecond) {
		started, _ = os.ReadDir(directory)
	}
	_, _ = process.Process.Signal(os.Interrupt), process.Wait()
	if remaining, _ := os.ReadDir(directory); len(remaining) > 0 || process.ProcessState.ExitCode() != 130 {
		t.Errorf("%v leaves %v", process.ProcessState, remaining)
	}
}

// llc 16 never ends on the second function: removing the dead block leaves a PHI whose only input is itself.
const hangingInput = `name: fine
body: |
  bb.0:
    RET 0
---
name: stuck
tracksRegLiveness: true
body: |
  bb.0:
    JMP_1 %bb.2
  bb.1:
    %0:gr32 = MOV32ri 4
  bb.2:
    %1:gr32 = PHI undef %1, %bb.0, %0, %bb.1
    RET 0
`

func TestCtrlCStopsHangingCompilerAndKeepsDebuggerOpen(t *testing.T) {
	input, scratch := filepath.Join(t.TempDir(), "hangs.mir"), t.TempDir()
	if err := os.WriteFile(input, []byte(hangingInput), 0o666); err != nil {
		t.Fatal(err)
	}
	process := exec.Command(buildMirstep(t), "--", llvmtest.FindTool(t, "llc-16"), "-mtriple=x86_64", "-run-pass=unreachable-mbb-elimination", input)
	process.Env = []string{"TMPDIR=" + scratch}
	term := startInTerminal(t, process)
	term.pressAndWaitFor(t, "", "PHI undef %1")
	term.pressAndWaitFor(t, "\x03", "was stopped in Remove unreachable machine basic blocks")
	term.pressAndWaitFor(t, "", "PHI undef %1")
	term.quit(t, "q")
	// A scratch directory is removed only after its process has ended.
	if remaining, _ := os.ReadDir(scratch); len(remaining) > 0 {
		t.Error("left behind:", remaining)
	}
}

func TestDiffIsColouredOnATerminal(t *testing.T) {
	term := startInTerminal(t, exec.Command(buildMirstep(t), "diff", "fixtures/logs/scale.log", "-step", "2"))
	term.quit(t, "")
	if !strings.Contains(term.written.String(), "\x1b[32m+  %30:vgpr_32") {
		t.Errorf("%q", term.written.String())
	}
}
