package regbank

// This file is the opcode table of regbankselect. An intrinsic that is not named here has its operand banks in the
// target's intrinsics.tsv.

import (
	"strings"
	"sync"

	"mirstep/amdgpu/isa"
	"mirstep/amdgpu/isa/op"
	"mirstep/mir"
	"mirstep/mir/target"
)

// mappingCallbacks holds an opcode's cases of the two switch statements in AMDGPURegisterBankInfo.cpp.
type mappingCallbacks struct {
	// getInstrMapping fills in mapper.mapping. It is nil if LLVM has no mapping for the opcode.
	getInstrMapping func(*mapper)
	// applyMappingImpl lowers the instruction after its operands have been repaired. It can be nil.
	applyMappingImpl func(*mapper)
}

// mappingRow gives the mappingCallbacks of a list of opcodes.
type mappingRow struct {
	getInstrMapping, applyMappingImpl func(*mapper)
	opcodes                           []target.Opcode
}

func opcodeList(opcodes ...target.Opcode) []target.Opcode { return opcodes }

func mappingTable() []mappingRow {
	return []mappingRow{
		// Copies, constants, casts and vector operations.
		{mapCopy, nil, opcodeList(target.COPY, target.G_FREEZE)},
		{mapOptimizationHint, nil, opcodeList(target.G_ASSERT_ZEXT, target.G_ASSERT_SEXT, target.G_ASSERT_ALIGN)},
		{mapPHI, nil, opcodeList(target.PHI)},
		{mapGenericPHI, applyMappingPHI, opcodeList(target.G_PHI)},
		{mapRegSequence, nil, opcodeList(target.REG_SEQUENCE)},
		{mapFixed("s"), applyMappingConstant, opcodeList(target.G_CONSTANT, target.G_IMPLICIT_DEF)},
		{mapFixed("s"), nil, opcodeList(target.G_FCONSTANT, target.G_GLOBAL_VALUE, target.G_FRAME_INDEX, target.G_BLOCK_ADDR,
			target.G_READSTEADYCOUNTER, target.G_READCYCLECOUNTER)},
		{mapFixed("ss"), nil, opcodeList(op.G_AMDGPU_WAVE_ADDRESS)},
		{mapToSourceBank, nil, opcodeList(target.G_BITCAST, target.G_INTTOPTR, target.G_PTRTOINT, target.G_TRUNC,
			target.G_EXTRACT, target.G_FABS, target.G_FNEG)},
		{mapToUnionBank, nil, opcodeList(target.G_MERGE_VALUES, target.G_UNMERGE_VALUES, target.G_CONCAT_VECTORS, target.G_INSERT)},
		{mapBuildVector, nil, opcodeList(target.G_BUILD_VECTOR, target.G_BUILD_VECTOR_TRUNC)},
		{mapExtension, applyMappingExtension, opcodeList(target.G_ZEXT, target.G_SEXT, target.G_ANYEXT)},
		{mapExtension, applyMappingSExtInReg, opcodeList(target.G_SEXT_INREG)},
		{mapExtractVectorElt, applyMappingExtractVectorElt, opcodeList(target.G_EXTRACT_VECTOR_ELT)},
		{mapInsertVectorElt, applyMappingInsertVectorElt, opcodeList(target.G_INSERT_VECTOR_ELT)},

		// Integer arithmetic.
		{mapSALUOrVALU, nil, opcodeList(target.G_PTR_ADD, target.G_PTRMASK, target.G_SHUFFLE_VECTOR)},
		{mapSALUOrVALU, applyMapping16Bit, opcodeList(target.G_ADD, target.G_SUB, target.G_SHL, target.G_LSHR, target.G_ASHR)},
		{mapSALUOrVALU, applyMappingAbs, opcodeList(target.G_ABS)},
		{mapSALUIf(hasSALUMinMax), applyMapping16Bit, opcodeList(target.G_SMIN, target.G_SMAX, target.G_UMIN, target.G_UMAX)},
		{mapSALUOrVALU, applyMappingCarryOrCompare,
			opcodeList(target.G_UADDO, target.G_USUBO, target.G_UADDE, target.G_USUBE, target.G_SADDE, target.G_SSUBE)},
		{mapLogicOrMul, applyMappingLogic, opcodeList(target.G_AND, target.G_OR, target.G_XOR)},
		{mapLogicOrMul, applyMappingMul, opcodeList(target.G_MUL)},
		{mapSALUIf(hasSALUMulHi), nil, opcodeList(target.G_UMULH, target.G_SMULH)},
		{mapMAD64, applyMappingMAD64, opcodeList(op.G_AMDGPU_MAD_U64_U32, op.G_AMDGPU_MAD_I64_I32)},
		{mapSALUOrVALU, applyMappingSMulExt32, opcodeList(op.G_AMDGPU_S_MUL_U64_U32, op.G_AMDGPU_S_MUL_I64_I32)},
		{mapSALUOrVALU, applyMappingBFE, opcodeList(target.G_SBFX, target.G_UBFX)},
		{mapToSourceBank, applyMappingCtpopOrBitReverse, opcodeList(target.G_CTPOP, target.G_BITREVERSE)},
		{mapBitScan, applyMappingBitScan, opcodeList(target.G_CTLZ_ZERO_UNDEF, target.G_CTTZ_ZERO_UNDEF, op.G_AMDGPU_FFBH_U32,
			op.G_AMDGPU_FFBL_B32)},
		{mapVALU, nil, opcodeList(target.G_SADDSAT, target.G_SSUBSAT, target.G_UADDSAT, target.G_USUBSAT, target.G_BSWAP,
			target.G_FSHR, op.G_AMDGPU_SMED3, op.G_AMDGPU_CVT_PK_I16_I32)},

		// Floating-point arithmetic.
		{mapSALUIf(hasSALUFloat), nil, opcodeList(target.G_FADD, target.G_FSUB, target.G_FMUL, target.G_FMA, target.G_STRICT_FADD,
			target.G_STRICT_FSUB, target.G_STRICT_FMUL, target.G_STRICT_FMA,
			target.G_FFLOOR, target.G_FCEIL, target.G_INTRINSIC_ROUNDEVEN, target.G_INTRINSIC_TRUNC,
			target.G_FMINNUM, target.G_FMAXNUM, target.G_FMINIMUM, target.G_FMAXIMUM, target.G_FMINIMUMNUM, target.G_FMAXIMUMNUM)},
		{mapSALUIf(hasSALUIntFloatConversion), nil, opcodeList(target.G_FPTOSI, target.G_FPTOUI, target.G_SITOFP, target.G_UITOFP)},
		{mapSALUIf(hasSALUFloatConversion), nil, opcodeList(target.G_FPTRUNC, target.G_FPEXT)},
		{mapSALUIf(hasSALUTranscendental), nil, opcodeList(target.G_FSQRT, target.G_FEXP2, target.G_FLOG2)},
		{mapVALU, nil, opcodeList(target.G_FMAD, target.G_FLDEXP, target.G_STRICT_FLDEXP, target.G_FMINNUM_IEEE,
			target.G_FMAXNUM_IEEE, target.G_FCANONICALIZE,
			target.G_IS_FPCLASS, target.G_INTRINSIC_FPTRUNC_ROUND, op.G_AMDGPU_FMIN_LEGACY, op.G_AMDGPU_FMAX_LEGACY,
			op.G_AMDGPU_RCP_IFLAG, op.G_AMDGPU_FMED3,
			op.G_AMDGPU_CVT_F32_UBYTE0, op.G_AMDGPU_CVT_F32_UBYTE1, op.G_AMDGPU_CVT_F32_UBYTE2, op.G_AMDGPU_CVT_F32_UBYTE3)},

		// Comparisons, selects, branches and calls.
		{mapCompare, applyMappingCarryOrCompare, opcodeList(target.G_ICMP, target.G_FCMP)},
		{mapSelect, applyMappingSelect, opcodeList(target.G_SELECT)},
		{mapBranchCondition, applyMappingBranchCondition, opcodeList(target.G_BRCOND)},
		{mapFixed("sk"), applyMappingCall, opcodeList(op.G_SI_CALL)},
		{mapFixed("c"), nil, opcodeList(op.G_AMDGPU_WHOLE_WAVE_FUNC_SETUP, op.G_AMDGPU_WHOLE_WAVE_FUNC_RETURN)},

		// Memory.
		{mapLoad, applyMappingLoad, opcodeList(target.G_LOAD, target.G_ZEXTLOAD, target.G_SEXTLOAD)},
		{mapFixed("vp"), nil, opcodeList(target.G_STORE)},
		{mapFixed("vpvv"), nil, opcodeList(target.G_ATOMIC_CMPXCHG, op.G_AMDGPU_ATOMIC_CMPXCHG, target.G_ATOMICRMW_XCHG,
			target.G_ATOMICRMW_ADD, target.G_ATOMICRMW_SUB,
			target.G_ATOMICRMW_AND, target.G_ATOMICRMW_OR, target.G_ATOMICRMW_XOR, target.G_ATOMICRMW_MAX, target.G_ATOMICRMW_MIN,
			target.G_ATOMICRMW_UMAX, target.G_ATOMICRMW_UMIN,
			target.G_ATOMICRMW_FADD, target.G_ATOMICRMW_FMIN, target.G_ATOMICRMW_FMAX, target.G_ATOMICRMW_UINC_WRAP,
			target.G_ATOMICRMW_UDEC_WRAP,
			target.G_ATOMICRMW_USUB_COND, target.G_ATOMICRMW_USUB_SAT)},
		{mapFixed("k"), applyMappingPrefetch, opcodeList(target.G_PREFETCH)},
		{mapFixed("sk"), applyMappingDynStackAlloc, opcodeList(target.G_DYN_STACKALLOC)},
		{mapSBufferLoad, applyMappingSBufferLoad,
			opcodeList(op.G_AMDGPU_S_BUFFER_LOAD, op.G_AMDGPU_S_BUFFER_LOAD_UBYTE, op.G_AMDGPU_S_BUFFER_LOAD_SBYTE,
				op.G_AMDGPU_S_BUFFER_LOAD_USHORT, op.G_AMDGPU_S_BUFFER_LOAD_SSHORT)},
		{mapFixed("r-r"), nil, opcodeList(op.G_AMDGPU_S_BUFFER_PREFETCH)},
		{mapFixed("vvvwvvw"), nil, opcodeList(op.G_AMDGPU_BUFFER_ATOMIC_CMPSWAP)},
		{mapBVHIntersectRay, nil, opcodeList(op.G_AMDGPU_BVH_INTERSECT_RAY, op.G_AMDGPU_BVH8_INTERSECT_RAY,
			op.G_AMDGPU_BVH_DUAL_INTERSECT_RAY)},
	}
}

// mappingsByPrefix maps the opcodes that are not in mappingTable. The first prefix that matches the opcode's name applies.
var mappingsByPrefix = []struct {
	prefix string
	choose func(*mapper)
}{
	{"G_AMDGPU_BUFFER_ATOMIC_", mapFixed("vvwvvw")},
	{"G_AMDGPU_BUFFER_", mapFixed("vwvvw")},
	{"G_AMDGPU_TBUFFER_", mapFixed("vwvvw")},
	{"G_AMDGPU_INTRIN_IMAGE_", mapImage},
}

// intrinsicCallbacks returns the callbacks of intrinsic, or the zero value if LLVM has no mapping for it.
func intrinsicCallbacks(intrinsic *isa.Intrinsic) mappingCallbacks {
	switch strings.TrimPrefix(intrinsic.Name, "amdgcn.") {
	case "log", "exp2", "rcp", "rsq", "sqrt":
		return mappingCallbacks{mapSALUIf(hasSALUTranscendental), nil}
	case "cvt.pkrtz":
		return mappingCallbacks{mapSALUIf(func(m *mapper) bool { return m.st.HasSALUFloatInsts }), nil}
	case "sbfe", "ubfe":
		return mappingCallbacks{mapSALUOrVALU, applyMappingBFE}
	case "permlane16", "permlanex16", "permlane.bcast", "permlane.up", "permlane.down", "permlane.xor", "permlane.idx.gen":
		return mappingCallbacks{mapPermlane, nil}
	case "s.prefetch.data":
		return mappingCallbacks{mapIntrinsicFromTable, applyMappingSPrefetchData}
	}
	switch {
	case intrinsic.RsrcArgIndex >= 0:
		return mappingCallbacks{mapImage, nil}
	case intrinsic.OperandBanks != "":
		return mappingCallbacks{mapIntrinsicFromTable, nil}
	}
	return mappingCallbacks{}
}

// callbacksByOpcode returns the index of mappingTable.
var callbacksByOpcode = sync.OnceValue(func() map[target.Opcode]mappingCallbacks {
	byOpcode := map[target.Opcode]mappingCallbacks{}
	for _, row := range mappingTable() {
		for _, opcode := range row.opcodes {
			byOpcode[opcode] = mappingCallbacks{row.getInstrMapping, row.applyMappingImpl}
		}
	}
	return byOpcode
})

// lookupCallbacks returns the callbacks of i, or the zero value if LLVM has no mapping for it.
func lookupCallbacks(f *mir.Function, i mir.InstrID) mappingCallbacks {
	if callbacks, found := callbacksByOpcode()[f.Opcode(i)]; found {
		return callbacks
	}
	for _, entry := range mappingsByPrefix {
		if strings.HasPrefix(f.Desc(i).Name, entry.prefix) {
			return mappingCallbacks{entry.choose, nil}
		}
	}
	return intrinsicCallbacks(isa.IntrinsicOf(f, i))
}

// hasSALUMulHi and the following predicates report whether the SALU supports the current instruction on this subtarget.
func hasSALUMulHi(m *mapper) bool { return m.st.HasScalarMulHiInsts }

func hasSALUMinMax(m *mapper) bool { return m.sizeInBits(m.result()) != 64 || !m.st.HasGFX1250Insts }

func hasSALUFloat(m *mapper) bool {
	return m.st.HasSALUFloatInsts && (m.typeOf(m.result()).Matches(s32) || m.typeOf(m.result()).Matches(s16))
}

func hasSALUIntFloatConversion(m *mapper) bool {
	return m.st.HasSALUFloatInsts && m.sizeInBits(m.result()) == 32 && m.sizeInBits(m.operand(1)) == 32
}

func hasSALUFloatConversion(m *mapper) bool {
	return m.st.HasSALUFloatInsts && m.sizeInBits(m.result()) != 64 && m.sizeInBits(m.operand(1)) != 64
}

func hasSALUTranscendental(m *mapper) bool {
	return m.st.HasPseudoScalarTrans && (m.sizeInBits(m.result()) == 16 || m.sizeInBits(m.result()) == 32)
}
