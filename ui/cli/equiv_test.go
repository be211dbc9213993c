package cli

import (
	"os"
	"strings"
	"testing"

	"mirstep/fixtures/llvmtest"
)

var exitMask = absolutePath("testdata/exit-mask.mir")

func TestVerifyBehaviourNamesTheCompilersPass(t *testing.T) {
	llvmtest.FindLLC(t)
	for _, command := range []string{"run", "trace", "diff"} {
		_, diagnostics, status := runMirstep("", command, "-verify-behaviour", "-o", os.DevNull, "--", "llc-22", "-mtriple=amdgcn", "-mcpu=gfx900", "-start-before=machine-cse", exitMask)
		assertInOrder(t, diagnostics, "mirstep: @exit_mask: machine-cse #1 changes behaviour", "GLOBAL_STORE_DWORD",
			"si-shrink-instructions #1: equivalent on", "phi-node-elimination: not checked: the code is not in SSA form", "@exit_mask: 2 of ")
		if status != statusFailed {
			t.Errorf("%s: status %d", command, status)
		}
	}
}

func TestVerifyBehaviourHasAVerdictForEachChangingPassOfALog(t *testing.T) {
	for flag, expected := range map[string]string{"-mcpu=gfx1100": "si-fold-operands: equivalent on", "-func=scale": "si-fold-operands: not checked: " + scaleLog + " names no CPU"} {
		trace, diagnostics, status := runMirstep("", "trace", "-verify-behaviour", scaleLog, flag)
		assertInOrder(t, diagnostics, "amdgpu-isel: not checked: LLVM IR is not interpreted", expected, "virtregrewriter #1: not checked")
		if status != statusOK {
			t.Errorf("%s: status %d", flag, status)
		}
		// trace has a heading, and the verdicts have a summary.
		if passCount, verdictCount := strings.Count(trace, "\n"), strings.Count(diagnostics, "\n"); passCount != verdictCount {
			t.Errorf("%s: %d verdicts for %d changing passes:\n%s%s", flag, verdictCount-1, passCount-1, trace, diagnostics)
		}
	}
}

func TestVerifyBehaviourChecksNothingOnAnotherTarget(t *testing.T) {
	llvmtest.FindLLC(t)
	_, diagnostics, status := runMirstep("define i32 @f(i32 %x) {\n%r = mul i32 %x, 9\nret i32 %r\n}\n", "run", "-verify-behaviour", "-o", os.DevNull, "--", "llc-22", "-mtriple=x86_64")
	assertInOrder(t, diagnostics, "not checked: mirstep has no interpreter for this target", "@f: 0 of ")
	if status != statusOK || strings.Contains(diagnostics, "equivalent on") {
		t.Errorf("status %d: %s", status, diagnostics)
	}
}

func TestEquivAcceptsLLCsCorrectPasses(t *testing.T) {
	const kernel = `@tile = internal addrspace(3) global [256 x i32] poison
define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %a, i32 %b) {
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr inbounds i32, ptr addrspace(3) @tile, i32 %t
  %q = getelementptr inbounds i32, ptr addrspace(3) %p, i32 64
  store i32 %a, ptr addrspace(3) %p
  store i32 %b, ptr addrspace(3) %q
  %g = getelementptr i32, ptr addrspace(1) %out, i32 %t
  %v = load i32, ptr addrspace(1) %g
  %c = icmp sgt i32 %v, 3
  br i1 %c, label %then, label %end
then:
  store i32 %t, ptr addrspace(1) %g
  br label %end
end:
  ret void
}
`
	for _, cpu := range []string{"tahiti", "gfx90a", "gfx1200"} {
		compile := func(stop string) string {
			return writeTempFile(t, "k.mir", llvmtest.CaptureStdout(t, kernel, "llc-22", "-mtriple=amdgcn", "-mcpu="+cpu, stop))
		}
		for first, last := range map[string]string{"si-load-store-opt": "si-load-store-opt", "machine-scheduler": "si-optimize-exec-masking-pre-ra"} {
			assertInOrder(t, mustRun(t, "equiv", compile("-stop-before="+first), compile("-stop-after="+last), "-mcpu="+cpu), "@k: equivalent on")
		}
	}
}
