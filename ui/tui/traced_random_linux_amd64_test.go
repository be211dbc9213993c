package tui

import (
	"flag"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"

	"mirstep/fixtures/llvmtest"
	"mirstep/mir/dump"
	"mirstep/pipeline/compilation"
)

var tracedPassCount = flag.Int("traced-passes", 3, "number of passes of each compiler that receive random keys")

// The states between the edits of a traced pass can be invalid MIR.
func TestRandomKeysInTracedPasses(t *testing.T) {
	scale, _ := filepath.Abs(scaleIR) // an error is reported on opening
	loops, _ := filepath.Abs("../cli/testdata/loops.c")
	waterfall, _ := filepath.Abs(examplePath("4-waterfall"))
	llc, clang := llvmtest.FindLLC(t), llvmtest.FindTool(t, "clang-22")
	commands := map[string][]string{
		"SelectionDAG": {llc, "-mtriple=amdgcn", "-mcpu=gfx1100", scale},
		"GlobalISel":   {llc, "-mtriple=amdgcn", "-mcpu=gfx1100", "-global-isel", scale},
		"worklist":     {llc, "-mtriple=amdgcn", "-mcpu=gfx1100", "-run-pass=si-fix-sgpr-copies", waterfall},
		"crash":        {llc, "-mtriple=amdgcn", "-mcpu=gfx1100", "-mattr=+real-true16", writeNamedInput(t, "crash.ll", crashingIR)},
		"comparison":   {llc, "-mtriple=amdgcn", "-mcpu=gfx1100", scale, "--", llc, "-mtriple=amdgcn", "-mcpu=gfx1030", scale},
	}
	for _, arch := range []string{"x86_64", "aarch64", "riscv64", "mips"} {
		commands[arch] = []string{clang, "--target=" + arch + "-linux-gnu", "-O2", "-g", "-c", loops}
	}
	t.Chdir(t.TempDir()) // for exported files
	for name, command := range commands {
		t.Run(name, func(t *testing.T) {
			random := rand.New(rand.NewPCG(uint64(*firstSeed), uint64(len(name))))
			d := startApp(t, 160, 48, slices.Concat([]string{"--"}, command)...)
			passList := d.app.controller.Session()
			for range *tracedPassCount {
				d.send(tea.WindowSizeMsg{Width: 160, Height: 48})
				d.pressUntil("esc", "the pass list", func() bool { return d.app.controller.Session() == passList && d.app.topDialog() == nil })
				d.press(">" + strings.Repeat(" [", random.IntN(30)))
				d.pressUntil("]", "a machine pass", func() bool {
					return passList.Step() > 0 && compilation.DumpsOf(passList.Timeline()).Steps[passList.Step()].After.Syntax == dump.Machine
				}).press("s")
				if !d.app.controller.Session().Model().HasStack() {
					d.press("T")
				}
				d.expectScreen("›", "traced")
				// These keys would leave the pass for good.
				d.sendRandomInput(random, 100, "f", "p", "r", "s")
			}
		})
	}
}
