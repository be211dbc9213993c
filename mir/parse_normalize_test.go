package mir_test

import (
	"slices"
	"strings"
	"testing"

	"mirstep/fixtures/llvmtest"
	"mirstep/fixtures/passtest"
	"mirstep/fixtures/synthetic"
)

// checkReformatted compares llc's result for text with that of -as-llc, and the default result with that of the clean text.
func checkReformatted(t *testing.T, clean, text string, flags ...string) {
	t.Helper()
	passtest.CompareWithLLC(t, text, flags...)
	actual := llvmtest.ExtractBodies(passtest.RunPasses(t, text, flags...))
	for name, expected := range llvmtest.ExtractBodies(passtest.RunPasses(t, clean, flags...)) {
		llvmtest.ExpectSameText(t, name, actual[name], expected)
	}
}

func TestReformattedMIRMatchesLLC(t *testing.T) {
	for seed, cpu := range []synthetic.CPU{synthetic.CPUs[0], synthetic.CPUs[3], synthetic.CPUs[13]} {
		ir := synthetic.GenerateIR(uint64(seed), 6, 20, true)
		compile := func(flags ...string) string {
			return llvmtest.MakeParsable(llvmtest.MustRunLLC(t, ir, slices.Concat(cpu.Flags(), flags, []string{"-x", "ir"})...))
		}
		generic := synthetic.GenerateGenericMIR(cpu, seed, 12, synthetic.GenericConfig{Blocks: 4, Instrs: 10, BasicOpcodesOnly: true})
		for _, c := range []struct{ passes, text string }{
			{"regbankselect", compile("-global-isel", "-stop-before=regbankselect")},
			{"si-fix-sgpr-copies", compile("-stop-before=si-fix-sgpr-copies")},
			{"regbankselect", generic},
			{"amdgpu-regbankselect,amdgpu-regbanklegalize", generic},
		} {
			checkReformatted(t, c.text, synthetic.VarySyntax(c.text, seed), append(cpu.Flags(), "-run-pass="+c.passes)...)
		}
	}
}

func TestReformattedIRMatchesOpt(t *testing.T) {
	passtest.CompareWithOpt(t, synthetic.VarySyntax(synthetic.GenerateGCModule(1, 20, synthetic.CFGConfig{Blocks: 8, Instrs: 6}), 1))
}

const loadTemplate = `--- |
  target triple = "amdgcn-amd-amdhsa"
  @table = external addrspace(4) constant i32
  define amdgpu_kernel void @f(ptr addrspace(1) %p) #0 {
    %q = getelementptr i32, ptr addrspace(1) %p, i64 1, !amdgpu.uniform !0
    %r = getelementptr i32, ptr addrspace(1) %p, i64 2
    ret void
  }
  attributes #0 = { nounwind "target-cpu"="gfx1200" }
  attributes #1 = { nounwind }
  !0 = !{}
...
---
name: f
legalized: true
registers:
  - { id: 8, class: _ }
machineFunctionInfo:
  stackPtrOffsetReg: '$sgpr32'
body: |
  bb.0:
    successors: %bb.1(0x80000000)
    liveins: $sgpr0_sgpr1, $vgpr0_vgpr1
    %0:_(p1) = COPY $sgpr0_sgpr1
    %1:_(s32) = G_LOAD %0 :: (invariant load (s32) from %ir.p)
    %2:_(s32) = G_LOAD %0 :: (invariant load (s32) from %ir.q + 4)
    %3:_(s32) = G_LOAD %0 :: (invariant load (s32) from %ir.r)
    %4:_(<2 x s32>) = COPY $vgpr0_vgpr1
    %5:_(<2 x s32>) = G_AND %4, %4
    %6:_(s64) = G_CONSTANT i64 -1
    %7:_(s1) = G_ICMP intpred(eq), %6, %6
    %8:_(s1) = G_CONSTANT i1 true
    %9:_(s32) = G_FADD %1, %1
    %10:_(p5) = G_DYN_STACKALLOC %1, 1
    %11:_(s32) = G_INTRINSIC intrinsic(@llvm.amdgcn.workitem.id.x)
    %12:_(s32) = G_LOAD %0 :: (load (s32) from @table)
  bb.1 (align 4):
    S_ENDPGM 0, implicit %5, implicit %8
...
`

func TestEquivalentSpellingsMatchLLC(t *testing.T) {
	for _, replacements := range [][]string{
		{"%4:_(<2 x s32>)", "%4:_(<2 x  s32>)"}, {"%4:_(<2 x s32>)", "%4:_( < 02x /* lanes */ s032 > )"}, {"_(p1)", "_( p1 )"},
		{"i64 -1", "i64  18446744073709551615"}, {"i1 true", "i1\t true"}, {"i1 true", "i1 1"}, {"intpred(eq)", "intpred ( eq )"},
		{"intrinsic(@llvm.amdgcn.workitem.id.x)", `intrinsic( @"llvm.amdgcn.workitem.id.x" )`},
		{"invariant load (s32) from %ir.q + 4", `invariant	load(s32)from %ir."q"+4`},
		{"successors: %bb.1(0x80000000)", "successors : %bb.1 ( 0x80000000 )"}, {"bb.1 (align 4)", "bb.1( align  4 )"}, {"%4", "%a-b$c"},
		{"legalized: true", "legalized: True"}, {"legalized: true", "'legalized' : # comment\n  yes"}, {"legalized: true", "legalized: ON\nregBankSelected: n"},
		{"{ id: 8, class: _ }", `{ "id" : 0x8, 'class' : _ }`}, {"id: 8", "id: 010"},
		{"\n  stackPtrOffsetReg: '$sgpr32'", ` {"stackPtrOffsetReg" : '$sgpr32'}`}, {"  stackPtrOffsetReg:", "  # stackPtrOffsetReg: '$sgpr4'\n  stackPtrOffsetReg:"},
		{"target triple = ", "target  triple="}, {"amdgpu_kernel", "cc 91"}, {"amdgpu_kernel", "spir_kernel"}, {"define amdgpu_kernel", "define\tamdgpu_kernel\n "},
		{"%p) #0 {", "%p\n  )\n  #0 #1{"}, {`#0 = { nounwind "target-cpu"="gfx1200" }`, "#0={nounwind\n  \"target-cpu\" = \"gfx1200\"}"},
		{"%p) #0 {", `%p) #0 { ; "target-cpu"="tahiti"`}, {"%q = getelementptr i32, ptr addrspace(1)", `%"q"=getelementptr i32,ptr  addrspace ( 1 )`},
		{"i64 1, !amdgpu", "i64 1,\n      !amdgpu"}, {"i64 2\n", "i64 2 ; !amdgpu.uniform\n"}, {"ret void\n  }", "ret void }"},
		{"@table = external addrspace(4)", "@table=external addrspace( 4 )"},
	} {
		t.Run(replacements[1], func(t *testing.T) {
			text := strings.NewReplacer(replacements...).Replace(loadTemplate)
			if text == loadTemplate {
				t.Fatalf("the template has no %q", replacements[0])
			}
			passtest.CompareWithLLC(t, text, "-run-pass=regbankselect")
		})
	}
}

func TestInvalidBooleanIsLocated(t *testing.T) {
	in, err := passtest.OpenInput(strings.Replace(loadTemplate, "legalized: true", "legalized: tRUE", 1))
	if err != nil {
		t.Fatal(err)
	}
	const expected = "in.mir:15:12: expected true or false for `legalized:`"
	if _, err := in.PrepareUnit(in.Functions[0], in.Config); err == nil || !strings.HasPrefix(err.Error(), expected) {
		t.Errorf("got %v, expected %s", err, expected)
	}
}

func TestFunctionAttributesMatchLLC(t *testing.T) {
	const template = `--- |
  define void @f() ATTRIBUTES { ret void }
  attributes #0 = {optnone noinline}
  attributes #1 = { "note"="not optnone at all" }
...
---
name: f
body: |
  bb.0:
    %0:vgpr_32 = IMPLICIT_DEF
    %1:vreg_64 = REG_SEQUENCE %0, %subreg.sub0, %0, %subreg.sub1
    %2:vgpr_32 = COPY %1.sub0
    S_ENDPGM 0, implicit %2
...
`
	for _, attributes := range []string{"", "#0", "#1", "#0 #1", "optnone noinline memory(none)", "\n  noinline\toptnone", "; optnone\n ", `"a"="b optnone"`} {
		passtest.CompareWithLLC(t, strings.Replace(template, "ATTRIBUTES", attributes, 1), "-mtriple=amdgcn", "-mcpu=gfx900", "-run-pass=peephole-opt")
	}
}

func TestConstantsOfEachSubtargetMatchLLC(t *testing.T) {
	const selected = `---
name: f
body: |
  bb.0:
    %0:vreg_128 = IMPLICIT_DEF
    %1:vreg_64 = IMPLICIT_DEF
    %2:sgpr_128 = COPY %0
    %3:vgpr_32 = BUFFER_LOAD_DWORD_ADDR64 %1, %2, 0, 0, 0, 0, implicit $exec
    S_ENDPGM 0, implicit %3
...
`
	const generic = `---
name: f
legalized: true
body: |
  bb.0:
    %0:_(p1) = COPY $sgpr0_sgpr1
    %1:_(s32) = COPY $sgpr2
    %2:_(s32) = G_ATOMICRMW_XCHG %0, %1 :: (load store seq_cst (s32), addrspace 1)
...
`
	for _, triple := range []string{"-mtriple=amdgcn", "-mtriple=amdgcn-amd-amdhsa"} {
		for _, cpu := range []string{"generic", "tahiti", "hawaii", "fiji", "gfx900", "gfx1010", "gfx1100", "gfx1200"} {
			passtest.CompareWithLLC(t, selected, triple, "-mcpu="+cpu, "-run-pass=si-fix-sgpr-copies")
			passtest.CompareWithLLC(t, generic, triple, "-mcpu="+cpu, "-run-pass=regbankselect")
		}
	}
}

func FuzzEmbeddedIR(f *testing.F) {
	f.Add(loadTemplate)
	f.Add(synthetic.VarySyntax(loadTemplate, 1))
	f.Fuzz(func(t *testing.T, text string) {
		in, err := passtest.OpenInput(text, "-mtriple=amdgcn", "-run-pass=regbankselect")
		if err != nil {
			return
		}
		for _, document := range in.Functions {
			unit, err := in.PrepareUnit(document, in.Config)
			if err != nil {
				continue
			}
			// Call these directly, because a pass would recover from their panics.
			function := unit.Function
			function.Header().MachineFunctionInfo("stackPtrOffsetReg")
			function.IRDefinition().AllArgumentsHaveAttribute("inreg")
			for i := range function.AllInstrs() {
				for _, access := range function.MemOperands(i, unit.Subtarget) {
					if access.Align() < 1 {
						t.Errorf("%s has the alignment %d", access, access.Align())
					}
				}
			}
		}
	})
}
