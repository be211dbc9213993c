package cli

// The commands record no more than they need, reuse memory, and share large functions among cores. None of that may show.

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"mirstep/fixtures/llvmtest"
	"mirstep/fixtures/synthetic"
)

// generateFiles has a file for each kind of pass. One unit of size gives a few hundred instructions a function.
func generateFiles(functions, size int) map[string]string {
	flow := synthetic.CFGConfig{Blocks: 30 * size, Instrs: 10, Exact: true}
	generic := synthetic.GenerateGenericMIR(synthetic.CPUs[3], 0, functions, synthetic.GenericConfig{Blocks: 20, Instrs: 40 * size, BasicOpcodesOnly: true})
	return map[string]string{
		"sgpr":      synthetic.GenerateSGPRCopies(synthetic.CPUs[3], 0, functions, 100*size),
		"banks-old": generic,
		"banks-new": strings.Replace(generic, "regbankselect", "amdgpu-regbankselect,amdgpu-regbanklegalize", 1),
		"taildup":   synthetic.SSADialects[0].GenerateFile(0, functions, flow, "-run-pass=early-tailduplication"),
		"peephole":  synthetic.PeepholeDialects[2].GenerateFile(0, functions, flow, "-run-pass=peephole-opt"),
		"mips":      synthetic.DelaySlotDialects[5].GenerateFile(0, functions, flow, "-run-pass=mips-branch-expansion"),
	}
}

func runOnText(t *testing.T, text string, args ...string) string {
	t.Helper()
	out, diagnostics, _ := runMirstep(text, append(args, "-")...)
	if out == "" || strings.Contains(diagnostics, "internal error") {
		t.Fatalf("%v printed %d bytes: %s", args, len(out), diagnostics)
	}
	return out
}

func TestFullRecordingOnOneCoreGivesSameOutput(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for name, text := range generateFiles(1, 30) {
		for _, command := range []string{"run", "trace", "why", "diff"} {
			runtime.GOMAXPROCS(4)
			quick := runOnText(t, text, command)
			runtime.GOMAXPROCS(1)
			llvmtest.ExpectSameText(t, name+" "+command, quick, runOnText(t, text, command, "-verify-machineinstrs"))
		}
	}
}

func TestFunctionOutputIsIndependentOfOthers(t *testing.T) {
	const functions = 12
	for name, text := range generateFiles(functions, 1) {
		for _, command := range []string{"run", "trace", "diff"} {
			together, alone := runOnText(t, text, command), ""
			for n := range functions {
				// Twice empties the pools, so that all memory is fresh.
				runtime.GC()
				runtime.GC()
				out, _, _ := runMirstep(text, command, "-", "-func", fmt.Sprint("f", n))
				alone += out
			}
			llvmtest.ExpectSameText(t, name+" "+command, together, alone)
		}
	}
}
