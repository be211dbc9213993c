package interpreter_test

// The expected values follow AMD's instruction set manuals for Vega (GFX9), CDNA 2 (GFX90A) and RDNA 3 (GFX11).

import (
	"fmt"
	"strings"
	"testing"

	"mirstep/fixtures/passtest"
	"mirstep/mir/equiv"
	"mirstep/pipeline"
)

// parseBody parses a function that has an LDS address in %p, two more vector arguments in %x and %y, and a pointer in each of %g and %s.
func parseBody(t *testing.T, cpu, body string) *pipeline.Timeline {
	t.Helper()
	text := `---
name: f
tracksRegLiveness: true
stack:
  - { id: 0, size: 16, alignment: 4 }
  - { id: 1, size: 16, alignment: 4 }
body: |
  bb.0:
    liveins: $vgpr0, $vgpr1, $vgpr2, $vgpr4_vgpr5, $sgpr4_sgpr5, $sgpr8_sgpr9_sgpr10_sgpr11
    %p:vgpr_32 = COPY $vgpr0
    %x:vgpr_32 = COPY $vgpr1
    %y:vgpr_32 = COPY $vgpr2
    %g:vreg_64_align2 = COPY $vgpr4_vgpr5
    %s:sgpr_64 = COPY $sgpr4_sgpr5
    %d:sgpr_128 = COPY $sgpr8_sgpr9_sgpr10_sgpr11
`
	for line := range strings.SplitSeq(body, ";") {
		line = strings.TrimSpace(line)
		// A trailing "!" abbreviates the implicit operands.
		line = strings.NewReplacer("!!", ", implicit $mode, implicit $exec", "!", ", implicit $exec").Replace(line)
		if !strings.HasPrefix(line, "bb.") {
			line = "  " + line
		}
		text += "  " + line + "\n"
	}
	flags := append([]string{"-mtriple=amdgcn", "-run-pass=none"}, strings.Fields("-mcpu="+cpu)...)
	return passtest.RecordTimelines(t, text+"    S_ENDPGM 0\n...\n", flags...)[0]
}

func compareBodies(t *testing.T, cpu, before, after string) *equiv.Verdict {
	t.Helper()
	timeline := parseBody(t, cpu, before)
	return compareFunctions(timeline.Unit, timeline.FinalState, parseBody(t, cpu, after).FinalState)
}

const storeResult = "; DS_WRITE_B32_gfx9 %p, %r, 0, 0!"

func TestResultsMatchISAManual(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		cpu      string
		a, b     uint32
		instr    string
		expected uint32
	}{
		// The modifiers are: 1 neg, 2 abs or neg_hi, 4 op_sel, 8 op_sel_hi or the destination's op_sel, 16 sext.
		{"gfx900", 0x0001_0002, 0x0010_0020, "V_PK_ADD_U16 8, %a, 8, %b, 0, 0, 0, 0, 0!", 0x0011_0022},
		{"gfx900", 0x0001_0002, 0x0010_0020, "V_PK_ADD_U16 4, %a, 8, %b, 0, 0, 0, 0, 0!", 0x0012_0021},
		{"gfx900", 0x0001_0002, 0x0010_0020, "V_PK_ADD_U16 8, %a, 0, %b, 0, 0, 0, 0, 0!", 0x0021_0022},
		{"gfx900", 0x0001_ffff, 0x0010_0020, "V_PK_ADD_U16 8, %a, 8, %b, 1, 0, 0, 0, 0!", 0x0011_ffff},
		{"gfx900", 0x4000_3c00, 0x3c00_4200, "V_PK_ADD_F16 8, %a, 10, %b, 0, 0, 0, 0, 0!!", 0x3c00_4400}, // 2-1, 1+3
		{"gfx900", 0x0002_0004, 0x8000_0100, "V_PK_ASHRREV_I16 8, %a, 8, %b, 0, 0, 0, 0, 0!", 0xe000_0010},
		{"gfx900", 0x4000_0000, 0x4040_0000, "V_MAD_MIX_F32 12, %a, 0, %b, 1, %b, 0, 0, 0!!", 0x4040_0000}, // 2*3-3
		{"gfx900", 0x0003_0005, 0x0007_0002, "V_MAD_U32_U16_e64 4, %a, 0, %b, 0, %b, 0, 0!", 0x0007_0008},
		{"gfx900", 0x1111_2222, 0x3333_4444, "V_PACK_B32_F16_e64 4, %a, 0, %b, 0, 0!!", 0x4444_1111},
		{"gfx900", 0xffff_0001, 0xffff_0002, "V_ADD_U16_e32 %a, %b!", 3},
		// The last SDWA operands are dst_sel, dst_unused, src0_sel and src1_sel.
		{"gfx900", 0x1122_3344, 0x0100_0000, "V_ADD_U32_sdwa 0, %a, 0, %b, 0, 6, 0, 1, 3!", 0x34},
		{"gfx900", 0x8000_0000, 1, "V_ADD_U32_sdwa 16, %a, 0, %b, 0, 6, 0, 5, 6!", 0xffff_8001},
		{"gfx900", 0x7f, 1, "V_ADD_U32_sdwa 0, %a, 0, %b, 0, 1, 1, 6, 6!", 0xffff_8000},
		{"gfx900", 0x12, 0xaabb_ccdd, "V_MOV_B32_sdwa 0, %a, 0, 2, 2, 6!, implicit %b(tied-def 0)", 0xaa12_ccdd},
		{"gfx900", 0x3f80_0000, 0x4000_0000, "V_ADD_F32_e64 0, %a, 0, %b, 0, 3!!", 0x3fc0_0000}, // (1+2)/2
		{"gfx900", 0x3f80_0000, 0x4000_0000, "V_ADD_F32_e64 0, %a, 0, %b, 1, 0!!", 0x3f80_0000},
		{"gfx900", 0x1122_3344, 0x5566_8788, "V_PERM_B32_e64 %a, %b, 218892295!", 0xff00_ff11}, // selectors 0x0d0c0807
		// No lane is enabled, so the result is the old value.
		{"gfx900", 5, 7, "V_ADD_U32_dpp %a, %b, %b, 228, 0, 15, 0!", 5},
		{"gfx900", 5, 7, "V_ADD_U32_dpp %a, %b, %b, 228, 15, 15, 0!", 14},
	} {
		computed := fmt.Sprintf("%%a:vgpr_32 = V_MOV_B32_e32 %d!; %%b:vgpr_32 = V_MOV_B32_e32 %d!; %%r:vgpr_32 = %s", int32(c.a), int32(c.b), c.instr)
		verdict := compareBodies(t, c.cpu, fmt.Sprintf("%%r:vgpr_32 = V_MOV_B32_e32 %d!", int32(c.expected))+storeResult, computed+storeResult)
		if !strings.HasPrefix(verdict.String(), "equivalent on") {
			t.Errorf("%s of %#x and %#x: expected %#x: %v", c.instr, c.a, c.b, c.expected, verdict)
		}
	}
}

func TestEquivalenceResults(t *testing.T) {
	t.Parallel()
	const (
		same, differs, unchecked = "equivalent on", "differs", "not checked"

		storeX, storeY     = "DS_WRITE_B32_gfx9 %p, %x, 0, 0!", "DS_WRITE_B32_gfx9 %p, %y, 4, 0!"
		pair               = "%v:vreg_64_align2 = REG_SEQUENCE %x, %subreg.sub0, %y, %subreg.sub1; "
		zero, undefined    = "%r:vgpr_32 = V_MOV_B32_e32 0!", "%r:vgpr_32 = IMPLICIT_DEF"
		loadY              = "%r:vgpr_32 = DS_READ_B32_gfx9 %y, 0, 0!"
		storeGlobal        = "; GLOBAL_STORE_DWORD %g, %r, 0, 0!"
		throughA, throughB = " :: (store (s32) into @a, addrspace 3)", " :: (load (s32) from @b, addrspace 3)"
		scratch            = ", 0, 0!, implicit $flat_scr"
		observeMask        = "%a:sreg_64 = S_AND_B64 %m, $exec, implicit-def $scc; S_NOP 0, implicit %a"
		widened            = "%v:vreg_64 = REG_SEQUENCE %x, %subreg.sub0; "
		opaque             = "%r:vgpr_32 = V_SAD_U8_e64 %a, %y, %x, 0!"
	)
	for _, c := range []struct{ name, cpu, before, after, expected string }{
		{"two stores as one of 64 bits", "gfx900", storeX + ";" + storeY, pair + "DS_WRITE_B64_gfx9 %p, %v, 0, 0!", same},
		{"two stores as WRITE2", "gfx900", storeY + ";" + storeX, "DS_WRITE2_B32_gfx9 %p, %x, %y, 0, 1, 0!", same},
		{"an offset that MIR prints as negative", "gfx900", storeX + "; DS_WRITE_B32_gfx9 %p, %y, -256, 0!", "DS_WRITE2ST64_B32_gfx9 %p, %x, %y, 0, 255, 0!", same},
		{"WRITE2 with swapped offsets", "gfx900", storeX + ";" + storeY, "DS_WRITE2_B32_gfx9 %p, %x, %y, 1, 0, 0!", differs},
		{"WRITE2 instead of WRITE2ST64", "gfx900", "DS_WRITE2ST64_B32_gfx9 %p, %x, %y, 0, 1, 0!", "DS_WRITE2_B32_gfx9 %p, %x, %y, 0, 1, 0!", differs},
		{"a dword as two halves", "gfx900", storeX, "DS_WRITE_B16_gfx9 %p, %x, 0, 0!; DS_WRITE_B16_D16_HI %p, %x, 2, 0!", same},
		{"a dword as its low half", "gfx900", storeX, "DS_WRITE_B16_gfx9 %p, %x, 0, 0!", differs},
		{"a wider store", "gfx900", "GLOBAL_STORE_BYTE %g, %x, 0, 0!", "GLOBAL_STORE_SHORT %g, %x, 0, 0!", differs},
		{"a lost store", "gfx900", storeX + ";" + storeY, storeX, differs},
		{"an overwritten store removed", "gfx900", "DS_WRITE_B32_gfx9 %p, %y, 0, 0!;" + storeX, storeX, same},
		{"overlapping stores swapped", "gfx900", storeX + "; DS_WRITE_B8_gfx9 %p, %y, 3, 0!", "DS_WRITE_B8_gfx9 %p, %y, 3, 0!;" + storeX, differs},
		{"a store moved across a barrier", "gfx900", storeX + "; S_BARRIER", "S_BARRIER;" + storeX, differs},
		{"volatile stores swapped", "gfx900", storeX + " :: (volatile store (s32), addrspace 3);" + storeY + " :: (volatile store (s32), addrspace 3)",
			storeY + " :: (volatile store (s32), addrspace 3);" + storeX + " :: (volatile store (s32), addrspace 3)", differs},
		{"a byte of a loaded dword", "gfx900", "%w:vgpr_32 = GLOBAL_LOAD_DWORD %g, 0, 0!; %r:vgpr_32 = V_BFE_I32_e64 %w, 16, 8!" + storeResult,
			"%r:vgpr_32 = GLOBAL_LOAD_SBYTE %g, 2, 0!" + storeResult, same},
		{"a load of part of a store", "gfx900", storeX + "; %r:vgpr_32 = DS_READ_U8_gfx9 %p, 1, 0!" + storeGlobal,
			"%r:vgpr_32 = DS_READ_U8_gfx9 %p, 1, 0!;" + storeX + storeGlobal, differs},
		{"scalar offsets count dwords on GFX6", "tahiti", "%w:sreg_32_xm0_xexec = S_LOAD_DWORD_IMM %s, 3, 0; S_NOP 0, implicit %w",
			"%w:sreg_64_xexec = S_LOAD_DWORDX2_IMM %s, 2, 0; S_NOP 0, implicit %w.sub1", same},
		{"scalar offsets count bytes on GFX8", "gfx803", "%w:sreg_32_xm0_xexec = S_LOAD_DWORD_IMM %s, 12, 0; S_NOP 0, implicit %w",
			"%w:sreg_64_xexec = S_LOAD_DWORDX2_IMM %s, 4, 0; S_NOP 0, implicit %w.sub1", differs},
		{"a misaligned scalar offset", "gfx900", "%w:sreg_32_xm0_xexec = S_LOAD_DWORD_IMM %s, 4, 0; S_NOP 0, implicit %w",
			"%w:sreg_32_xm0_xexec = S_LOAD_DWORD_IMM %s, 10, 0; S_NOP 0, implicit %w", differs},
		{"buffer stores merged", "gfx900", "BUFFER_STORE_DWORD_OFFEN %x, %p, %d, 0, 8, 0, 0!; BUFFER_STORE_DWORD_OFFEN %y, %p, %d, 0, 12, 0, 0!",
			pair + "BUFFER_STORE_DWORDX2_OFFEN %v, %p, %d, 0, 8, 0, 0!", same},
		{"swizzled buffer stores merged", "gfx900", "BUFFER_STORE_DWORD_OFFEN %x, %p, %d, 0, 8, 0, 1!; BUFFER_STORE_DWORD_OFFEN %y, %p, %d, 0, 12, 0, 1!",
			pair + "BUFFER_STORE_DWORDX2_OFFEN %v, %p, %d, 0, 8, 0, 1!", differs},
		{"a load moved across a store that may alias", "gfx900", storeX + ";" + loadY + storeGlobal, loadY + ";" + storeX + storeGlobal, differs},
		{"a load moved across a store through another IR pointer", "gfx900", storeX + throughA + ";" + loadY + throughB + storeGlobal, loadY + throughB + ";" + storeX + throughA + storeGlobal, unchecked},
		{"another stack object", "gfx1100", "SCRATCH_STORE_DWORD_SADDR %x, %stack.1" + scratch + "; %r:vgpr_32 = SCRATCH_LOAD_DWORD_SADDR %stack.1" + scratch + storeResult,
			"SCRATCH_STORE_DWORD_SADDR %x, %stack.0" + scratch + "; %r:vgpr_32 = SCRATCH_LOAD_DWORD_SADDR %stack.0" + scratch + storeResult, same},
		{"a wrong value through the stack", "gfx1100", "SCRATCH_STORE_DWORD_SADDR %x, %stack.0" + scratch + "; %r:vgpr_32 = SCRATCH_LOAD_DWORD_SADDR %stack.0" + scratch + storeResult,
			"SCRATCH_STORE_DWORD_SADDR %y, %stack.0" + scratch + "; %r:vgpr_32 = SCRATCH_LOAD_DWORD_SADDR %stack.0" + scratch + storeResult, differs},

		{"defined to undefined", "gfx900", zero + storeResult, undefined + storeResult, differs},
		{"undefined to defined", "gfx900", undefined + storeResult, zero + storeResult, same},
		{"an undef flag added", "gfx900", storeX, "DS_WRITE_B32_gfx9 %p, undef %x, 0, 0!", differs},
		{"an undef flag removed", "gfx900", "DS_WRITE_B32_gfx9 %p, undef %x, 0, 0!", storeX, same},
		{"a lane of REG_SEQUENCE lost", "gfx900", pair + "DS_WRITE_B64_gfx9 %p, %v, 0, 0!", "%v:vreg_64_align2 = REG_SEQUENCE %x, %subreg.sub0; DS_WRITE_B64_gfx9 %p, %v, 0, 0!", differs},
		{"a difference after an undefined address", "gfx900", "DS_WRITE_B32_gfx9 undef %p, %x, 0, 0!;" + zero + "; %q:vgpr_32 = V_MAX_I32_e32 %r, %x!; GLOBAL_STORE_DWORD %g, %q, 0, 0!",
			"DS_WRITE_B32_gfx9 undef %p, %x, 0, 0!;" + zero + "; %q:vgpr_32 = V_MAX_U32_e32 %r, %x!; GLOBAL_STORE_DWORD %g, %q, 0, 0!", unchecked},
		{"undefined bits masked off", "gfx900", zero + storeResult, "%u:vgpr_32 = IMPLICIT_DEF; %r:vgpr_32 = V_AND_B32_e32 0, %u!" + storeResult, same},
		{"a defined half beside an undefined one", "gfx900", "%u:vgpr_32 = IMPLICIT_DEF; %r:vgpr_32 = V_BFI_B32_e64 65535, %x, %u!" + storeResult, "%r:vgpr_32 = COPY %x" + storeResult, same},
		{"a wrong half beside an undefined one", "gfx900", "%u:vgpr_32 = IMPLICIT_DEF; %r:vgpr_32 = V_BFI_B32_e64 65535, %x, %u!" + storeResult, "%r:vgpr_32 = COPY %y" + storeResult, differs},
		{"a wrong low half of a sum whose high half is undefined", "gfx900", widened + "%w:vreg_64, %c:sreg_64 = V_MAD_U64_U32_e64 %y, 3, %v, 0!; %r:vgpr_32 = COPY %w.sub0" + storeResult,
			widened + "%w:vreg_64, %c:sreg_64 = V_MAD_U64_U32_e64 %y, 5, %v, 0!; %r:vgpr_32 = COPY %w.sub0" + storeResult, differs},
		{"GFX9 zeroes the high half", "gfx900", "%h:vgpr_32 = V_SIN_F16_e32 %x!!; %r:vgpr_32 = V_AND_B32_e32 65535, %h!" + storeResult, "%h:vgpr_32 = V_SIN_F16_e32 %x!!; %r:vgpr_32 = COPY %h" + storeResult, same},
		{"GFX10 does not zero the high half", "gfx1030", "%h:vgpr_32 = V_SIN_F16_e32 %x!!; %r:vgpr_32 = V_AND_B32_e32 65535, %h!" + storeResult, "%h:vgpr_32 = V_SIN_F16_e32 %x!!; %r:vgpr_32 = COPY %h" + storeResult, differs},

		{"a commuted 16-bit addition", "gfx900", "%r:vgpr_32 = V_ADD_U16_e32 %x, %y!" + storeResult, "%r:vgpr_32 = V_ADD_U16_e32 %y, %x!" + storeResult, same},
		{"a commuted 16-bit subtraction", "gfx900", "%r:vgpr_32 = V_SUB_U16_e32 %x, %y!" + storeResult, "%r:vgpr_32 = V_SUB_U16_e32 %y, %x!" + storeResult, differs},
		{"op_sel instead of a shift", "gfx1030", "%h:vgpr_32 = V_LSHRREV_B32_e32 16, %x!; %r:vgpr_32 = V_ADD_NC_U16_e64 0, %h, 0, %y, 0, 0!" + storeResult,
			"%r:vgpr_32 = V_ADD_NC_U16_e64 4, %x, 0, %y, 0, 0!" + storeResult, same},
		{"op_sel dropped", "gfx1030", "%r:vgpr_32 = V_ADD_NC_U16_e64 4, %x, 0, %y, 0, 0!" + storeResult, "%r:vgpr_32 = V_ADD_NC_U16_e64 0, %x, 0, %y, 0, 0!" + storeResult, differs},
		{"op_sel of packed floats", "gfx90a", pair + "%w:vreg_64_align2 = V_PK_MUL_F32 4, %v, 8, %g, 0, 0, 0, 0, 0!!; %r:vgpr_32 = COPY %w.sub0" + storeResult,
			"%r:vgpr_32 = V_MUL_F32_e32 %y, %g.sub0!!" + storeResult, same},
		{"another DPP row shift", "gfx900", "%r:vgpr_32 = V_MOV_B32_dpp %y, %x, 273, 15, 15, 0!" + storeResult, "%r:vgpr_32 = V_MOV_B32_dpp %y, %x, 257, 15, 15, 0!" + storeResult, differs},

		{"a changed instruction without semantics", "gfx900", "%a:vgpr_32 = V_NOT_B32_e32 %p!;" + opaque + storeResult, "%a:vgpr_32 = V_NOT_B32_e32 %p!; %r:vgpr_32 = V_SAD_U8_e64 %x, %y, %a, 0!" + storeResult, unchecked},
		{"an opaque instruction replaced", "gfx900", "%r:vgpr_32 = V_SAD_U8_e64 0, 0, %x, 0!" + storeResult, "%r:vgpr_32 = COPY %x" + storeResult, unchecked},
		{"a wrong input of an unchanged opaque instruction", "gfx900", "%a:vgpr_32 = V_NOT_B32_e32 %p!;" + opaque + storeResult, "%a:vgpr_32 = V_BFREV_B32_e32 %p!;" + opaque + storeResult, differs},
		{"a difference beside a changed opaque instruction", "gfx900", "%r:vgpr_32 = V_SAD_U8_e64 0, 0, %x, 0!" + storeGlobal + ";" + storeX, "%r:vgpr_32 = COPY %x" + storeGlobal + "; DS_WRITE_B32_gfx9 %p, %y, 0, 0!", differs},
		{"other data in a formatted store", "gfx900", "BUFFER_STORE_FORMAT_X_OFFEN %x, %p, %d, 0, 0, 0, 0!", "BUFFER_STORE_FORMAT_X_OFFEN %y, %p, %d, 0, 0, 0, 0!", differs},
		{"formatted stores merged", "gfx900", "TBUFFER_STORE_FORMAT_X_OFFSET %x, %d, 0, 0, 116, 0, 0!; TBUFFER_STORE_FORMAT_X_OFFSET %y, %d, 0, 4, 116, 0, 0!",
			pair + "TBUFFER_STORE_FORMAT_XY_OFFSET %v, %d, 0, 0, 123, 0, 0!", unchecked},
		{"a changed side effect without semantics", "gfx900", "S_SETPRIO 1;" + storeX, storeX, unchecked},

		{"a vreg_1 in a scalar instruction", "gfx900", "%c:sreg_64 = V_CMP_EQ_U32_e64 %x, %y!; %m:vreg_1 = COPY %c;" + observeMask, "%m:sreg_64 = V_CMP_EQ_U32_e64 %x, %y!;" + observeMask, same},
		{"exec at the end of a kernel", "gfx900", storeX + "; $exec = S_MOV_B64 1", storeX, same},
		{"exec before a store", "gfx900", "$exec = S_MOV_B64 1;" + storeX, storeX, differs},
	} {
		if verdict := compareBodies(t, c.cpu, c.before, c.after); !strings.HasPrefix(verdict.String(), c.expected) {
			t.Errorf("%s: expected %q, got %v", c.name, c.expected, verdict)
		}
	}
}

func TestDifferenceReportsUndefinedValue(t *testing.T) {
	verdict := compareBodies(t, "gfx900", "%r:vgpr_32 = V_MOV_B32_e32 0!"+storeResult, "%r:vgpr_32 = IMPLICIT_DEF"+storeResult)
	if text := verdict.String(); !strings.Contains(text, "with %r = 0\n") || !strings.Contains(text, "with %r = undefined\n") {
		t.Error(text)
	}
}

func TestScalarPHIIsUndefinedInBypassingLanes(t *testing.T) {
	const body = `%u:CLASS = IMPLICIT_DEF; %c:sreg_64 = V_CMP_LT_U32_e64 %x, %y!;
		%m:sreg_64 = SI_IF %c, %bb.2, implicit-def $exec, implicit-def $scc!; S_BRANCH %bb.1;
		bb.1:; %k:sreg_32 = S_MOV_B32 VALUE; %v:CLASS = COPY %k;
		bb.2:; %j:CLASS = PHI %u, %bb.0, %v, %bb.1; SI_END_CF %m, implicit-def $exec, implicit-def $scc!; %r:vgpr_32 = COPY %j` + storeResult
	before := strings.NewReplacer("CLASS", "sreg_32", "VALUE", "77").Replace(body)
	for value, expected := range map[string]string{"77": "equivalent on", "78": "differs"} {
		after := strings.NewReplacer("CLASS", "vgpr_32", "VALUE", value).Replace(body)
		if verdict := compareBodies(t, "gfx900", before, after); !strings.HasPrefix(verdict.String(), expected) {
			t.Errorf("%s: expected %q, got %v", value, expected, verdict)
		}
	}
}
