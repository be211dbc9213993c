package sgprcopies_test

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"mirstep/fixtures/llvmtest"
	"mirstep/fixtures/passtest"
	"mirstep/fixtures/synthetic"
	"mirstep/pipeline"
)

const runPassFlag = "-run-pass=si-fix-sgpr-copies"

var (
	firstSeed = flag.Int("seed", 0, "the first seed of generated functions")
	seedCount = flag.Int("seeds", 60, "how many functions to generate for each CPU")
)

func forEachCPU(t *testing.T, test func(t *testing.T, text string, flags []string)) {
	llvmtest.RequireLLC(t)
	for n, cpu := range synthetic.CPUs {
		t.Run(cpu.Name, func(t *testing.T) {
			t.Parallel()
			test(t, synthetic.GenerateSGPRCopies(cpu, *firstSeed+n**seedCount, *seedCount, 20), cpu.Flags())
		})
	}
}

func assertMatchesLLC(t *testing.T, text string, flags []string) {
	t.Helper()
	passtest.CompareWithLLC(t, text, append(flags, runPassFlag)...)
}

func TestOutputMatchesLLC(t *testing.T) { forEachCPU(t, assertMatchesLLC) }

func TestEveryWorklistOrderPassesVerifier(t *testing.T) {
	forEachCPU(t, func(t *testing.T, text string, flags []string) {
		for _, order := range []string{"rpo", "llvm", "lifo"} {
			llvmtest.MustAccept(t, llvmtest.LLCCommand(llvmtest.MakeParsable(passtest.RunPasses(t, text, "-order", order)), append(flags, "-run-pass=none")...))
		}
	})
}

// buildKernel returns a function with instrs, which can read the VGPRs %0 (32 bits) and %1 (64 bits), their SGPR copies %2 and
// %3, and the SGPR %4.
func buildKernel(align string, instrs ...string) string {
	return "---\nname: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    liveins: $vgpr0, $vgpr2_vgpr3, $sgpr0\n    " + strings.Join(slices.Concat([]string{"%0:vgpr_32 = COPY $vgpr0", "%1:vreg_64" + align + " = COPY $vgpr2_vgpr3",
		"%2:sreg_32 = COPY %0", "%3:sreg_64 = COPY %1", "%4:sreg_32 = COPY $sgpr0"}, instrs, []string{"S_ENDPGM 0"}), "\n    ") + "\n...\n"
}

func TestBugLatentInLLVMOrderIsNotMarked(t *testing.T) {
	// llc pops the XNOR while %6 is still an SGPR. In reverse post-order, it is popped later.
	text := buildKernel("", "%5:sreg_64 = S_NOT_B64 %3, implicit-def dead $scc", "%6:sreg_64 = S_LSHL_B64 %5, 1, implicit-def dead $scc",
		"%7:sreg_64 = S_XNOR_B64 %6, %3, implicit-def dead $scc")
	timeline, hasLatentBug := passtest.RecordTimelines(t, text, "-mcpu=gfx900")[0], false
	for id := range timeline.Last() + 1 {
		hasLatentBug = hasLatentBug || timeline.Step(id).BugStatus() == pipeline.BugLatent
	}
	if !hasLatentBug || len(timeline.AvoidedBugSteps) > 0 {
		t.Errorf("has a latent bug: %v, expected true; marked steps: %v, expected none", hasLatentBug, timeline.AvoidedBugSteps)
	}
	llvmtest.MustRunLLC(t, text, "-mtriple=amdgcn", "-mcpu=gfx900", runPassFlag, "-verify-machineinstrs")
}

func TestCasesOutsideGeneratorMatchLLC(t *testing.T) {
	call := buildKernel("", "ADJCALLSTACKUP 0, 0, implicit-def dead $scc", "$vgpr0 = COPY %0",
		"SI_CALL_ISEL %3, 0, csr_amdgpu, implicit killed $vgpr0, implicit-def $vgpr0", "ADJCALLSTACKDOWN 0, 0, implicit-def dead $scc", "%5:vgpr_32 = COPY $vgpr0")
	assertMatchesLLC(t, strings.Replace(call, "body:", "frameInfo:\n  adjustsStack: true\nbody:", 1), []string{"-mtriple=amdgcn", "-mcpu=gfx900"})
	agprPHIs := buildKernel("", "S_BRANCH %bb.1", "bb.1:", "%5:vgpr_32 = PHI %0, %bb.0, %7, %bb.1", "%6:agpr_32 = COPY %5", "%7:vgpr_32 = COPY %6",
		"%8:agpr_32 = COPY %0", "S_CBRANCH_EXECZ %bb.1, implicit $exec", "bb.2:", "%9:vgpr_32 = PHI %0, %bb.1", "%10:agpr_32 = COPY %9")
	assertMatchesLLC(t, agprPHIs, []string{"-mtriple=amdgcn", "-mcpu=gfx908"})
	narrowSource := buildKernel("", "%5:sreg_32 = S_ADD_F16 %2, %4, implicit $mode", "%6:sreg_32 = S_MINIMUM_F32 %5, %4, implicit $mode")
	assertMatchesLLC(t, narrowSource, []string{"-mtriple=amdgcn", "-mcpu=gfx1201", "-mattr=+real-true16"})
	offset16Bit := buildKernel("", "%5:sreg_32 = S_ADD_F16 %2, %4, implicit $mode", "%6:sgpr_128 = IMPLICIT_DEF", "BUFFER_STORE_DWORD_VBUFFER_OFFSET %0, %6, %5, 0, 0, 0, implicit $exec")
	assertMatchesLLC(t, offset16Bit, []string{"-mtriple=amdgcn", "-mcpu=gfx1201", "-mattr=+real-true16"})
	// After a waterfall loop, LLVM's dominator tree is too imprecise to merge these two initializations.
	m0 := buildKernel("", "%5:sgpr_128 = REG_SEQUENCE %3, %subreg.sub0_sub1, %3, %subreg.sub2_sub3", "BUFFER_STORE_DWORD_OFFSET %0, %5, 0, 0, 0, 0, implicit $exec",
		"SI_INIT_M0 -1, implicit-def $m0", "S_CBRANCH_EXECZ %bb.2, implicit $exec", "bb.1:", "S_BRANCH %bb.3", "bb.2:", "bb.3:", "SI_INIT_M0 -1, implicit-def $m0")
	for _, flag := range []string{"-O2", "-O0", "-amdgpu-enable-merge-m0=false"} {
		assertMatchesLLC(t, m0, []string{"-mtriple=amdgcn", "-mcpu=gfx803", flag})
	}
}

// llc's MIR parser rejects V_WRITELANE_B32 with two SGPRs, so the expected output comes from a run on LLVM IR.
func TestWriteLaneBeforeGFX10(t *testing.T) {
	const ir = `define amdgpu_ps float @f(i32 inreg %a, i32 inreg %b, i32 %v) {
  %x = call i32 @llvm.amdgcn.writelane.i32(i32 %a, i32 %b, i32 %v)
  %y = call i32 @llvm.amdgcn.writelane.i32(i32 %a, i32 4, i32 %x)
  %r = bitcast i32 %y to float
  ret float %r
}`
	compile := func(stop string) string {
		return llvmtest.MustRunLLC(t, ir, "-x", "ir", "-mtriple=amdgcn", "-mcpu=gfx900", stop+"=si-fix-sgpr-copies")
	}
	llvmtest.ExpectSameText(t, "f", llvmtest.ExtractBodies(passtest.RunPasses(t, compile("-stop-before"), "-as-llc"))["f"], llvmtest.ExtractBodies(compile("-stop-after"))["f"])
}
