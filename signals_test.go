//go:build linux

package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"mirstep/fixtures/llvmtest"
)

func writeFile(t *testing.T, directory, name, text string) string {
	path := filepath.Join(directory, name)
	if err := os.WriteFile(path, []byte(text), 0o777); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestSignalDuringARecordingKeepsTheOutput(t *testing.T) {
	binary, directory, scratch := buildMirstep(t), t.TempDir(), t.TempDir()
	// The recording prints some dumps and then hangs, while the survey ends well.
	wrapper := writeFile(t, directory, "slow-llc", fmt.Sprintf("#!/bin/sh\ncase \"$*\" in *-print-*) %s \"$@\" -stop-after=machine-sink; : >\"$TMPDIR/hangs\"; exec sleep 600;; esac\nexec %[1]s \"$@\"\n", llvmtest.FindLLC(t)))
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		output := writeFile(t, directory, "out", "kept")
		process := exec.Command(binary, "trace", "fixtures/logs/scale.ll", "-mcpu=gfx1100", "-llc", wrapper, "-o", output)
		process.Env = append(os.Environ(), "TMPDIR="+scratch)
		if err := process.Start(); err != nil {
			t.Fatal(err)
		}
		for markers := []string(nil); len(markers) == 0; time.Sleep(time.Millisecond) {
			markers, _ = filepath.Glob(scratch + "/*/hangs")
		}
		_, _ = process.Process.Signal(signal), process.Wait()
		text, _ := os.ReadFile(output)
		if remaining, _ := os.ReadDir(scratch); process.ProcessState.ExitCode() != 128+int(signal) || string(text) != "kept" || len(remaining) > 0 {
			t.Errorf("%v: %v leaves %v and the output %q", signal, process.ProcessState, remaining, text)
		}
	}
}

func TestClosedPipeLeavesNoScratchDirectory(t *testing.T) {
	llvmtest.FindLLC(t)
	tests, scratch := t.TempDir(), t.TempDir()
	for n := range 40 {
		writeFile(t, tests, fmt.Sprint(n, ".ll"), "; RUN: llc %s -o %t\ndefine void @f() { ret void }\n")
	}
	process := exec.Command(buildMirstep(t), "replay", tests)
	var diagnostics strings.Builder
	process.Env, process.Stderr = append(os.Environ(), "TMPDIR="+scratch), &diagnostics
	out, err := process.StdoutPipe()
	if err != nil || process.Start() != nil {
		t.Fatal(err)
	}
	_, _ = bufio.NewReader(out).ReadString('\n')
	_, _ = out.Close(), process.Wait()
	if remaining, _ := os.ReadDir(scratch); process.ProcessState.ExitCode() != 141 || len(remaining) > 0 || diagnostics.Len() > 0 {
		t.Errorf("%v leaves %v: %s", process.ProcessState, remaining, &diagnostics)
	}
}

func TestEachTerminalTypeGetsColourOrAMessage(t *testing.T) {
	binary := buildMirstep(t)
	for _, name := range []string{"screen", "tmux", "foot", "rxvt-unicode"} {
		term := startInTerminal(t, exec.Command("env", "TERM="+name, binary, "diff", "fixtures/logs/scale.log", "-step", "2"))
		term.quit(t, "")
		if !strings.Contains(term.written.String(), "\x1b[32m+") {
			t.Errorf("TERM=%s has no colour", name)
		}
	}
	term := startInTerminal(t, exec.Command("env", "TERM=dumb", binary, "scale"))
	_ = term.process.Wait()
	term.reading.Wait()
	if term.process.ProcessState.ExitCode() != 2 || strings.Contains(term.written.String(), "\x1b") || !strings.Contains(term.written.String(), "TERM is dumb") {
		t.Errorf("%v: %q", term.process.ProcessState, term.written.String())
	}
}

func TestSIGQUITRestoresTheTerminal(t *testing.T) {
	term := startInTerminal(t, exec.Command(buildMirstep(t), "scale"))
	term.pressAndWaitFor(t, "", "step 0/7")
	_, _ = term.process.Process.Signal(syscall.SIGQUIT), term.process.Wait()
	term.reading.Wait()
	settings, err := unix.IoctlGetTermios(int(term.keyboard.Fd()), unix.TCGETS)
	if err != nil || settings.Lflag&unix.ICANON == 0 || term.screen.IsAltScreen() || term.process.ProcessState.ExitCode() != 131 {
		t.Errorf("%v leaves the terminal raw: %v", term.process.ProcessState, err)
	}
}
