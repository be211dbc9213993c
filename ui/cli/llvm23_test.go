package cli

import (
	"strings"
	"testing"

	"mirstep/fixtures/llvmtest"
)

func formatMIRFunction(header, body string) string {
	return "---\nname: f\ntracksRegLiveness: true\n" + header + "body: |\n  bb.0:\n    " + strings.ReplaceAll(body, "\n", "\n    ") + "\n...\n"
}

// The input has LLVM 22's syntax, so that llc gives the expected result. Each pair of spellings is LLVM 22's and LLVM 23's.
func TestLLVM23SyntaxGivesTheResultOfLLC22(t *testing.T) {
	const copyToSGPR = "liveins: $vgpr0, $sgpr0\n%0:vgpr_32 = COPY $vgpr0\n%1:sreg_32 = COPY $sgpr0\n%2:sreg_32 = COPY %0\n%3:sreg_32 = S_ADD_I32 %2, %1, implicit-def dead $scc\n"
	for _, c := range []struct {
		flags, input, note string
		spellings          []string
	}{
		{"-mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -run-pass=si-fix-sgpr-copies", formatMIRFunction("", copyToSGPR+"SI_RETURN implicit %3"),
			"the triple amdgpu9.42-amd-amdhsa", []string{"amdgcn-amd-amdhsa -mcpu=gfx942", "amdgpu9.42-amd-amdhsa"}},
		{"-mtriple=amdgcn -mcpu=gfx801 -run-pass=si-fix-sgpr-copies", formatMIRFunction("", copyToSGPR+"SI_RETURN implicit %3"), "the triple amdgpu8", []string{"amdgcn -mcpu=gfx801", "amdgpu8"}},
		{"-mtriple=amdgcn -mcpu=gfx1100 -run-pass=si-fix-sgpr-copies", formatMIRFunction("", copyToSGPR+
			`INLINEASM &"", 9 /* sideeffect mayload attdialect */, 10 /* regdef */, def %4:vgpr_32, 2147483657 /* reguse tiedto:$0 */, %0(tied-def 3), 13 /* imm */, 7`+"\nSI_RETURN implicit %3, implicit %4"),
			"symbolic operands of INLINEASM", []string{"9 /* sideeffect mayload attdialect */", "sideeffect mayload attdialect", "10 /* regdef */", "regdef",
				"2147483657 /* reguse tiedto:$0 */", "reguse tiedto:$0", "13 /* imm */", "imm"}},
		{"-mtriple=amdgcn -mcpu=gfx1200 -run-pass=amdgpu-regbankselect,amdgpu-regbanklegalize", formatMIRFunction("legalized: true\n",
			"liveins: $vgpr0, $sgpr0\n%0:_(s32) = COPY $vgpr0\n%1:_(s32) = COPY $sgpr0\n%2:_(s1) = G_ICMP intpred(ult), %0(s32), %1\n%3:_(s32) = G_SELECT %2(s1), %0, %1\n$vgpr0 = COPY %3(s32)"),
			"the type i32", []string{"(s32)", "(i32)", "(s1)", "(i1)"}},
		{"-mtriple=amdgcn -mcpu=gfx900 -run-pass=regbankselect", formatMIRFunction("legalized: true\n",
			"liveins: $vgpr0, $sgpr0\n%0:_(<2 x s16>) = COPY $vgpr0\n%1:_(s32) = COPY $sgpr0\n%2:_(s32) = G_FMUL %1, %1\n%3:_(<2 x s16>) = G_FADD %0, %0"),
			"the type <2 x bf16>", []string{"(s32)", "(f32)", "x s16", "x bf16"}},
		{"-mtriple=amdgcn -mcpu=gfx900 -run-pass=regbankselect", formatMIRFunction("legalized: true\n",
			"liveins: $vgpr0_vgpr1\n%0:_(s64) = COPY $vgpr0_vgpr1\n%1:_(s32) = G_CTLZ_ZERO_UNDEF %0\n%2:_(s32) = G_CTTZ_ZERO_UNDEF %1"),
			"the opcode G_CTLZ_ZERO_POISON", []string{"_UNDEF", "_POISON"}},
		{"-mtriple=mips64 -mcpu=mips64r2 -run-pass=peephole-opt", formatMIRFunction("",
			"liveins: $a0\n%0:gpr32 = COPY $a0\n%1:gpr64 = SUBREG_TO_REG 0, %0, %subreg.sub_32\n%2:gpr32 = COPY %1.sub_32\n$v0 = COPY %2\nRetRA implicit $v0"),
			"SUBREG_TO_REG without an immediate", []string{"SUBREG_TO_REG 0,", "SUBREG_TO_REG"}},
	} {
		respell := strings.NewReplacer(c.spellings...).Replace
		expected := respell(llvmtest.ExtractBodies(llvmtest.MustRunLLC(t, c.input, strings.Fields(c.flags)...))["f"])
		actual, diagnostics, status := runMirstep(respell(c.input), strings.Fields("run - -as-llc -verify-machineinstrs "+respell(c.flags))...)
		llvmtest.ExpectSameText(t, c.note, llvmtest.ExtractBodies(actual)["f"], expected)
		if note := "mirstep: note: the input has " + c.note + ", from LLVM 23 or later; the built-in passes behave as LLVM 22\n"; diagnostics != note || status != statusOK {
			t.Errorf("status %d and %q, expected %q", status, diagnostics, note)
		}
		if _, diagnostics, _ := runMirstep(c.input, strings.Fields("run - "+c.flags)...); diagnostics != "" {
			t.Errorf("LLVM 22's syntax gets %q", diagnostics)
		}
	}
}

func TestLLVM23MIRIsPrintedAsWritten(t *testing.T) {
	const registers = "  - { id: 0, class: vgpr_32, preferred-register: '', flags: [  ], assigned-phys: '$vgpr0' }\n" +
		"  - { id: 1, class: vgpr_32, preferred-register: '', flags: [  ], split-from: '%0' }\n"
	for _, c := range []struct{ triple, header, body string }{
		{"amdgpu9.0a", "registers:\n" + registers, "%0:vgpr_32 = IMPLICIT_DEF\n%1:vgpr_32 = lr-split COPY %0\nS_WAITCNT .Vmcnt_0\n" +
			`INLINEASM &"; $0", attdialect, regdef-ec:VGPR_32, def early-clobber %2, clobber, implicit-def $vgpr3, mem:m, $sgpr0` + "\n%2:vgpr_32 = COPY %2"},
		{"amdgpu12.50", "", "%0:_(f32) = G_FCONSTANT float +inf\n%1:_(f16) = G_FCONSTANT half 1.000000e+00\n%2:_(f32) = G_FCONSTANT float -nan(0x1)\n" +
			"%3:_(i32) = G_BITCAST %0(f32)\n%4:_(p1) = G_IMPLICIT_DEF\nG_STORE %3(i32), %4(p1) :: (store (i32), addrspace 1)"},
		{"amdgpu13.10", "", "%0:vgpr_32 = V_NEW_IN_GFX13 0, implicit $exec"},
		{"riscv64", "", "%0:gprnox0 = COPY $x10\n%1:gpr = PseudoVCPOP_M_B2 $v0, %0 /* vl */, 0 /* e8 */"},
		{"x86_64", "prefetch-targets: [ 'bb_id 0, 0, 1' ]\n", "%0:gr32 = COPY $edi\n%1:gr64 = SUBREG_TO_REG %0, %subreg.sub_32bit\n" +
			`INLINEASM &"", sideeffect mayload inteldialect, mem:m, $rdi, 1, $noreg, 0, $noreg, reguse:GR32, %0`},
	} {
		input := formatMIRFunction(c.header, c.body)
		actual, diagnostics, _ := runMirstep(input, "run", "-", "-run-pass=none", "-as-llc", "-mtriple="+c.triple)
		_, body, _ := strings.Cut(strings.TrimSuffix(input, "...\n"), "body: |\n")
		llvmtest.ExpectSameText(t, c.triple, llvmtest.ExtractBodies(actual)["f"]+diagnostics, body)
		assertInOrder(t, actual, c.header)
	}
}

func TestWhatLLVM22LacksIsExplained(t *testing.T) {
	for _, c := range []struct{ triple, body, expected string }{
		{"amdgpu11.70", "S_ENDPGM 0", "the built-in passes follow LLVM 22, which does not have the CPU gfx1170"},
		{"amdgpu9.99", "S_ENDPGM 0", "unknown subarchitecture in the triple amdgpu9.99"},
		{"amdgpu12.50", "ASYNCMARK", "<stdin>:6:5: unknown opcode 'ASYNCMARK'; the input has the triple amdgpu12.50, from LLVM 23"},
		{"amdgpu12.50", "%0:_(i32) = COPY $vgpr0\n$vgpr0 = COPY %0(f32)", "<stdin>:7:19: %0 already has the type i32"},
		{"amdgpu12.50", `INLINEASM &"", sideefect`, "<stdin>:6:20: unknown property 'sideefect' of inline assembly"},
		{"amdgpu12.50", `INLINEASM &"", attdialect, reguse tiedto:x, $vgpr0`, "<stdin>:6:32: expected `reguse`, optionally followed by"},
	} {
		_, diagnostics, status := runMirstep(formatMIRFunction("", c.body), "run", "-", "-run-pass=si-fix-sgpr-copies", "-mtriple="+c.triple)
		if status != statusFailed || !strings.Contains(diagnostics, c.expected) {
			t.Errorf("status %d and %q, expected %q", status, diagnostics, c.expected)
		}
	}
}

func TestVerifierDistinguishesIntegersFromFloats(t *testing.T) {
	for operand, isValid := range map[string]bool{"i32": true, "s32": true, "f32": false} {
		input := formatMIRFunction("", "%0:_(i32) = G_IMPLICIT_DEF\n%1:_("+operand+") = G_IMPLICIT_DEF\n%2:_(i32) = G_AND %0, %1")
		if _, diagnostics, status := runMirstep(input, "run", "-", "-run-pass=none", "-mtriple=amdgpu12", "-verify-machineinstrs"); (status == statusOK) != isValid {
			t.Errorf("G_AND of i32 and %s: status %d, %s", operand, status, diagnostics)
		}
	}
}
