package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mirstep/fixtures/llvmtest"
)

var laneTarget = []string{"-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx942"}

const lossyWarning = "all lanes get the first lane's value"

func writeInput(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

// compileBothWays returns the arguments that open ir as a compiler's run, and as llc's MIR before a pass.
func compileBothWays(t *testing.T, ir, pass string, flags ...string) (run, file []string) {
	t.Helper()
	flags = slices.Concat(laneTarget, flags)
	selected := llvmtest.MakeParsable(llvmtest.MustRunLLC(t, ir, slices.Concat(flags, []string{"-x", "ir", "-stop-before=" + pass})...))
	return slices.Concat([]string{"--", llvmtest.FindLLC(t), writeInput(t, "k.ll", ir)}, flags), []string{writeInput(t, "k.mir", selected)}
}

// whyArguments puts the register after a file, and before a compile command.
func whyArguments(input []string, register string) []string {
	if input[0] == "--" {
		return append([]string{"why", register}, input...)
	}
	return []string{"why", input[0], register}
}

func isDivergentForOpt(t *testing.T, ir, value string) bool {
	t.Helper()
	report := llvmtest.CaptureStderr(t, ir, "opt-22", append(laneTarget, "-passes=print<uniformity>", "-disable-output")...)
	return regexp.MustCompile(`DIVERGENT: +` + value + ` = `).MatchString(report)
}

// scalarChain is a kernel in which llc 22 selects S_LSHL1_ADD_U32 and its relatives for %seed, whether or not that is uniform.
const scalarChain = `define amdgpu_kernel void @f(ptr addrspace(1) %%out, i32 %%k, float %%x) %s {
entry:
  %%t = call i32 @llvm.amdgcn.workitem.id.x()
  %s
  br label %%use
use:
  %%a = shl i32 %%seed, 1
  %%b = add i32 %%a, %%k
  %%c = shl i32 %%b, 2
  %%d = add i32 %%c, %%k
  %%e = shl i32 %%d, 3
  %%f = add i32 %%e, %%k
  %%g = shl i32 %%f, 4
  %%h = add i32 %%g, %%k
  %%i = shl i32 %%h, 1
  %%j = add i32 %%i, %%k
  %%l = shl i32 %%j, 2
  %%m = add i32 %%l, %%k
  %%p = getelementptr i32, ptr addrspace(1) %%out, i32 %%t
  store i32 %%m, ptr addrspace(1) %%p
  ret void
}
!0 = !{i32 256, i32 2, i32 1}
`

func TestReadFirstLaneIsWarnedOfWhereOptFindsDivergence(t *testing.T) {
	const size = "!reqd_work_group_size !0"
	for _, c := range []struct{ name, metadata, seed string }{
		{"work-item id", "", "%seed = add i32 %t, 0"},
		{"uniform float", "", "%seed = fptoui float %x to i32"},
		{"wave id", size, "%seed = lshr i32 %t, 6"},
		{"half-wave id", size, "%seed = lshr i32 %t, 5"},
		{"wave id of an unknown size", "", "%seed = lshr i32 %t, 6"},
		{"wave base", size, "%seed = and i32 %t, 192"},
		{"row", size, "%seed = call i32 @llvm.amdgcn.workitem.id.y()"},
	} {
		t.Run(c.name, func(t *testing.T) {
			ir := fmt.Sprintf(scalarChain, c.metadata, c.seed)
			if assembly := llvmtest.MustRunLLC(t, ir, append(laneTarget, "-x", "ir")...); !strings.Contains(assembly, "v_readfirstlane_b32") {
				t.Fatalf("llc reads no lane:\n%s", assembly)
			}
			expected := isDivergentForOpt(t, ir, "%seed")
			run, file := compileBothWays(t, ir, "si-fix-sgpr-copies")
			for _, input := range [][]string{run, file} {
				for _, command := range [][]string{{"trace"}, {"trace", "-json"}, {"run", "-verify-machineinstrs"}} {
					out, diagnostics, status := runMirstep("", slices.Concat(command, input)...)
					if status != statusOK || strings.Contains(out+diagnostics, lossyWarning) != expected {
						t.Errorf("%v %v: status %d; expected a warning: %v\n%s", command, input, status, expected, diagnostics)
					}
				}
				blame := mustRun(t, append([]string{"why"}, input...)...)
				if strings.Contains(blame, "unnecessary") || strings.Contains(blame, "miscompile") != expected {
					t.Errorf("expected a miscompile: %v, and nothing unnecessary:\n%s", expected, blame)
				}
			}
		})
	}
}

func TestWhyWarnsOfEveryValueBehindAMiscompile(t *testing.T) {
	run, file := compileBothWays(t, fmt.Sprintf(scalarChain, "", "%seed = add i32 %t, 0"), "si-fix-sgpr-copies")
	results := regexp.MustCompile(`(%\d+):sreg_32 = S_LSHL\d_ADD`).FindAllStringSubmatch(readFile(t, file[0]), -1)
	if len(results) < 2 {
		t.Fatal("llc selected no scalar chain")
	}
	for _, input := range [][]string{run, file} {
		for _, result := range [][]string{results[0], results[len(results)-1]} {
			assertInOrder(t, mustRun(t, whyArguments(input, result[1])...), lossyWarning, "divergent, from the work-item id")
		}
	}
	// LLVM's machine analysis calls every SGPR uniform.
	out, _, _ := runMirstep("", "why", file[0], results[0][1], "-run-pass=print-machine-uniformity")
	assertInOrder(t, out, "LLVM's analysis misses", "divergent, from the work-item id")
}

func TestExplicitLaneReadsHaveNoWarning(t *testing.T) {
	const ir = `define amdgpu_kernel void @f(ptr addrspace(1) %out, i32 %k) {
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %own = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %t)
  %index = xor i32 %t, %k
  %lane = call i32 @llvm.amdgcn.readlane.i32(i32 %t, i32 %index)
  call void @llvm.amdgcn.s.sendmsg(i32 1, i32 %index)
  %sum = add i32 %own, %lane
  %vector = load <32 x i32>, ptr addrspace(1) %out
  %element = extractelement <32 x i32> %vector, i32 %t
  %all = add i32 %sum, %element
  store i32 %all, ptr addrspace(1) %out
  ret void
}
define i32 @overflow([24 x i32] inreg %a) {
  %x = extractvalue [24 x i32] %a, 23
  br label %use
use:
  %b = mul i32 %x, %x
  %c = xor i32 %b, 77
  %d = mul i32 %c, %c
  %e = lshr i32 %d, 3
  %f = mul i32 %e, %e
  %g = xor i32 %f, 99
  %h = mul i32 %g, %g
  ret i32 %h
}
`
	for pass, flags := range map[string][]string{"si-fix-sgpr-copies": nil, "regbankselect": {"-global-isel"}} {
		run, file := compileBothWays(t, ir, pass, flags...)
		for _, input := range [][]string{run, file} {
			if out := mustRun(t, append([]string{"trace", "-json"}, input...)...); !strings.Contains(out, "V_READFIRSTLANE_B32") || strings.Contains(out, lossyWarning) {
				t.Errorf("%v: expected lane reads without a warning", input)
			}
		}
	}
}

func TestWaterfallLoopIsExplainedByItsDivergentOperand(t *testing.T) {
	// The offset comes from id.y, and the descriptor from a per-lane pointer.
	const ir = `define void @f(ptr addrspace(1) %out, <4 x i32> %descriptor) {
  %offset = call i32 @llvm.amdgcn.workitem.id.y()
  %v = call i32 @llvm.amdgcn.raw.buffer.load.i32(<4 x i32> %descriptor, i32 %offset, i32 0, i32 0)
  store i32 %v, ptr addrspace(1) %out
  ret void
}
`
	for pass, flags := range map[string][]string{"si-fix-sgpr-copies": nil, "regbankselect": {"-global-isel"}} {
		run, file := compileBothWays(t, ir, pass, flags...)
		scalar := regexp.MustCompile(`v_readfirstlane_b32 s(\d+)`).FindStringSubmatch(llvmtest.MustRunLLC(t, ir, slices.Concat(laneTarget, flags, []string{"-x", "ir"})...))
		virtual := regexp.MustCompile(`(%\d+):\S+ = V_READFIRSTLANE_B32`).FindStringSubmatch(mustRun(t, "run", file[0]))
		for _, args := range [][]string{whyArguments(run, "$sgpr"+scalar[1]), whyArguments(file, virtual[1])} {
			out := mustRun(t, args...)
			assertInOrder(t, out, "created for the waterfall loop around", "waterfall loop is needed", "divergent, from $vgpr")
			if strings.Contains(out, "uniform") || strings.Contains(out, "work-item id") || strings.Contains(out, "warning") {
				t.Errorf("%v follows another value:\n%s", args, out)
			}
		}
	}
}

const laneFunction = `# RUN: llc -mtriple=amdgcn -mcpu=gfx900 -run-pass=si-fix-sgpr-copies %%s
---
name: f
body: |
  bb.0:
    liveins: $vgpr0, $sgpr0, $sgpr2_sgpr3
    %%0:vgpr_32 = COPY $vgpr0
    %%1:sreg_32 = COPY $sgpr0
    %%2:vgpr_32 = V_CVT_F32_U32_e32 %%1, implicit $mode, implicit $exec
%s
    S_ENDPGM 0
...
`

// divergentLoop defines %5, which is uniform in each iteration of a loop that lanes leave at different times.
const divergentLoop = `    %10:sreg_64 = S_MOV_B64 0
  bb.1:
    %3:sreg_64 = PHI %10, %bb.0, %7, %bb.1
    %4:vgpr_32 = PHI %2, %bb.0, %5, %bb.1
    %5:vgpr_32 = V_ADD_U32_e32 1, %4, implicit $exec
    %6:sreg_64 = V_CMP_LT_U32_e64 %0, %5, implicit $exec
    %7:sreg_64 = SI_IF_BREAK %6, %3, implicit-def dead $scc
    SI_LOOP %7, %bb.1, implicit-def dead $exec, implicit-def dead $scc, implicit $exec
    S_BRANCH %bb.2
  bb.2:
    SI_END_CF %7, implicit-def dead $exec, implicit-def dead $scc, implicit $exec
`

func TestBlameGivesEveryRootAValue(t *testing.T) {
	const sequence = "    %%8:sreg_64 = REG_SEQUENCE %s, %%subreg.sub0, %%1, %%subreg.sub1\n    %%9:sreg_64 = S_NOT_B64 %%8, implicit-def dead $scc"
	const message = "    $m0 = COPY %s\n    S_SENDMSG 1, implicit $exec, implicit $m0"
	for body, expected := range map[string]string{
		fmt.Sprintf(sequence, "%2"):                 `uniform +%\d+ = COPY .*: unnecessary`,
		fmt.Sprintf(sequence, "%0"):                 `divergent +%\d+ = COPY [^:]*$`,
		divergentLoop + fmt.Sprintf(sequence, "%5"): `divergent +%\d+ = COPY [^:]*$`,
		fmt.Sprintf(message, "%2"):                  `uniform +\$m0 = COPY [^:]*$`,
		fmt.Sprintf(message, "%0"):                  `divergent +\$m0 = COPY [^:]*$`,
		fmt.Sprintf(message, "$vgpr0"):              `divergent +\$m0 = COPY [^:]*$`,
	} {
		path := writeInput(t, "f.mir", fmt.Sprintf(laneFunction, body))
		out := mustRun(t, "why", path)
		if !regexp.MustCompile(expected).MatchString(out) {
			t.Errorf("expected %s for\n%s\nin:\n%s", expected, body, out)
		}
		if root := regexp.MustCompile(`(uniform|divergent) +(%\d+) = COPY`).FindStringSubmatch(out); root != nil {
			assertInOrder(t, mustRun(t, "why", path, root[2]), ": "+root[1])
		}
	}
}

func TestHiddenSourcesOfDivergenceAreWarnedOf(t *testing.T) {
	const load = "    %%20:sreg_32 = COPY %s\n    %%21:sreg_64 = COPY $sgpr2_sgpr3\n    %%22:sreg_32_xm0_xexec = S_LOAD_DWORD_SGPR %%21, %%20, 0"
	// The ISA manual gives each of these a result that depends on the lane.
	for body, expected := range map[string]string{
		divergentLoop: "divergent outside its loop",
		"    %5:vgpr_32 = V_ADD_U32_e32 %1, $vgpr0, implicit $exec\n":                                                   "from $vgpr0",
		"    %5:vgpr_32 = DS_PERMUTE_B32 %2, %2, 0, implicit $exec\n":                                                   "from DS_PERMUTE_B32",
		"    %5:vgpr_32 = DS_READ_ADDTID_B32 0, 0, implicit $m0, implicit $exec\n":                                      "from DS_READ_ADDTID_B32",
		"    %3:sreg_64_xexec = S_MOV_B64 5\n    %5:vgpr_32 = V_CNDMASK_B32_e64 0, 0, 0, 1, %3, implicit $exec\n":       "from the lane mask %3",
		"    %3:sreg_64_xexec = COPY $sgpr2_sgpr3\n    %5:vgpr_32 = V_CNDMASK_B32_e64 0, 0, 0, 1, %3, implicit $exec\n": "from the lane mask %3",
	} {
		path := writeInput(t, "f.mir", fmt.Sprintf(laneFunction, body+fmt.Sprintf(load, "%5")))
		assertInOrder(t, mustRun(t, "trace", path), "warning: ", expected, lossyWarning)
		if out := mustRun(t, "why", path, "%20"); !strings.Contains(out, ": divergent") {
			t.Errorf("why calls %%20 uniform:\n%s", out)
		}
	}
}

func TestResultOfAWaterfallLoopIsDivergent(t *testing.T) {
	const ir = `define i32 @f(<4 x i32> %descriptor) {
  %v = call i32 @llvm.amdgcn.raw.buffer.load.i32(<4 x i32> %descriptor, i32 0, i32 0, i32 0)
  ret i32 %v
}
`
	if !isDivergentForOpt(t, ir, "%v") {
		t.Fatal("opt calls the load uniform")
	}
	_, file := compileBothWays(t, ir, "finalize-isel")
	load := regexp.MustCompile(`(?s)V_READFIRSTLANE_B32.* (%\d+):\w+ = BUFFER_LOAD`).FindStringSubmatch(readFile(t, file[0]))
	assertInOrder(t, mustRun(t, "why", file[0], load[1]), "the value of "+load[1], ": divergent")
}
