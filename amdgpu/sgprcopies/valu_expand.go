package sgprcopies

// The moveToVALU rewrites that expand a scalar instruction into several vector instructions.

import (
	"mirstep/amdgpu/isa"
	"mirstep/amdgpu/isa/op"
	"mirstep/mir"
	"mirstep/mir/target"
)

// emitVGPR32 emits an instruction that defines a new vgpr_32, and returns a use of it.
func (b builder) emitVGPR32(opcode target.Opcode, sources ...mir.Operand) mir.Operand {
	return b.emitValue(isa.VGPR_32, opcode, sources...)
}

func (p *pass) subOpcode() target.Opcode {
	if p.st.HasAddNoCarry {
		return op.V_SUB_U32_e32
	}
	return op.V_SUB_CO_U32_e32
}

// emitAbs emits max(x, 0-x).
func (b builder) emitAbs(x mir.Operand) target.Reg {
	return b.emitVGPR32(op.V_MAX_I32_e64, x, b.emitVGPR32(b.subOpcode(), immZero, x)).Reg()
}

// lowerScalarAbs expands S_ABS_I32.
//
//	%1 = S_ABS_I32 %0  =>  %2 = V_SUB_U32_e32 0, %0
//	                       %3 = V_MAX_I32_e64 %0, %2
func (p *pass) lowerScalarAbs(i mir.InstrID) {
	p.replaceInstr(i, p.builderBefore(i).emitAbs(withoutFlags(p.Operand(i, 1))))
}

// lowerScalarAbsDiff expands S_ABSDIFF_I32 into a subtraction followed by the sequence of lowerScalarAbs.
func (p *pass) lowerScalarAbsDiff(i mir.InstrID) {
	b, x, y := p.builderBefore(i), withoutFlags(p.Operand(i, 1)), withoutFlags(p.Operand(i, 2))
	difference := b.emitVGPR32(p.subOpcode(), x, y)
	result := b.emitAbs(difference)
	if !p.isVGPR(y) && !p.ReproduceBug(bugAbsDiffScalarSrc1) {
		p.legalizeOperands(p.VRegDef(difference.Reg()))
	}
	p.replaceInstr(i, result)
}

// splitScalar64BitBCNT expands a 64-bit population count. The second operand of V_BCNT is added to the count.
//
//	%1 = S_BCNT1_I32_B64 %0  =>  %2 = V_BCNT_U32_B32_e64 %0.sub0, 0     ; each half through a COPY
//	                             %3 = V_BCNT_U32_B32_e64 %0.sub1, %2
func (p *pass) splitScalar64BitBCNT(i mir.InstrID) {
	b, x := p.builderBefore(i), p.Operand(i, 1)
	partial, result := p.NewReg(isa.VGPR_32), p.NewReg(isa.VGPR_32)
	low, high := b.extractHalf(x, isa.Sub0), b.extractHalf(x, isa.Sub1)
	b.emitDef(partial, op.V_BCNT_U32_B32_e64, low, immZero)
	b.emitDef(result, op.V_BCNT_U32_B32_e64, high, mir.Use(partial))
	p.replaceInstr(i, result)
}

// splitScalar64BitCountOp returns the rewrite of a 64-bit count of leading or trailing zeros: min(count(first half), count(second
// half) + 32). The count of a half without a set bit is -1, so the addition must saturate.
func splitScalar64BitCountOp(countOpcode target.Opcode) func(*pass, mir.InstrID) {
	return func(p *pass, i mir.InstrID) {
		b, x := p.builderBefore(i), p.Operand(i, 1)
		low, high := b.extractHalf(x, isa.Sub0), b.extractHalf(x, isa.Sub1)
		firstCount, secondCount := b.emitVGPR32(countOpcode, low), b.emitVGPR32(countOpcode, high)
		if countOpcode == op.V_FFBH_U32_e32 {
			firstCount, secondCount = secondCount, firstCount
		}
		switch clamp := mir.Imm(1); {
		case p.st.HasAddNoCarry:
			secondCount = b.emitVGPR32(op.V_ADD_U32_e64, secondCount, mir.Imm(32), clamp)
		case p.ReproduceBug(bugCount64ExtraOperand):
			secondCount = b.emitVGPR32(op.V_ADD_CO_U32_e32, secondCount, mir.Imm(32), clamp)
		default:
			// A count is below 32 or all ones, so an OR adds 32 with saturation, also on CPUs without integer clamping.
			secondCount = b.emitVGPR32(op.V_OR_B32_e64, secondCount, mir.Imm(32))
		}
		p.replaceInstr(i, b.emitVGPR32(op.V_MIN_U32_e64, secondCount, firstCount).Reg())
	}
}

// splitScalar64BitBFE expands S_BFE_I64. Like LLVM, it supports only sign extensions: an offset of 0 and a width of at most 32.
//
//	%1 = S_BFE_I64 %0, 0x80000  =>  %2 = V_BFE_I32_e64 %0.sub0, 0, 8
//	                                %3 = V_ASHRREV_I32_e32 31, %2
//	                                %4 = REG_SEQUENCE %2, %subreg.sub0, %3, %subreg.sub1
func (p *pass) splitScalar64BitBFE(i mir.InstrID) {
	offset, width := p.decodeBitField(i)
	if offset != 0 || width > 32 || !p.Operand(i, 1).Reg().IsVirtual() {
		p.abortNoVALUForm(i)
	}
	b, low, shift := p.builderBefore(i), mir.Use(p.Operand(i, 1).Reg()).WithSubReg(isa.Sub0), op.V_ASHRREV_I32_e64
	if width < 32 {
		low, shift = b.emitVGPR32(op.V_BFE_I32_e64, low, immZero, mir.Imm(width)), op.V_ASHRREV_I32_e32
	}
	high, result := b.emitVGPR32(shift, mir.Imm(31), low), p.NewReg(isa.VReg_64)
	b.emitRegSequence(result, low, high)
	p.replaceInstr64(i, result)
}

// replaceInstr64 is replaceInstr for a result that LLVM creates as vreg_64 even on CPUs that need aligned VGPRs.
func (p *pass) replaceInstr64(i mir.InstrID, result target.Reg) {
	p.replaceInstr(i, result)
	if p.st.NeedsAlignedVGPRs && p.RegClass(result) == isa.VReg_64 && !p.ReproduceBug(bugUnalignedVReg64) {
		p.ConstrainRegClass(result, p.equivalentClass(result, isa.VGPR))
	}
}

// extractHalfToVGPR extracts Sub0 or Sub1 of source, into a VGPR if source is an SGPR.
func (b builder) extractHalfToVGPR(source mir.Operand, subReg target.SubReg) mir.Operand {
	if b.isSGPR(source) {
		return b.extractSubRegOrImm(source, subReg, isa.VGPR_32)
	}
	return b.extractHalf(source, subReg)
}

// splitScalarSMulU64 expands a 64-bit multiplication, unless the subtarget has V_MUL_U64.
//
//	low  = mul_lo(y.sub0, x.sub0)
//	high = mul_lo(y.sub0, x.sub1) + mul_lo(y.sub1, x.sub0) + mul_hi(y.sub0, x.sub0)
func (p *pass) splitScalarSMulU64(i mir.InstrID) {
	if p.st.HasGFX1250Insts {
		p.SetRule(ruleVectorForm)
		p.convertToVALU(i, op.V_MUL_U64_e64, p.cloneSources(i)...)
		return
	}
	b, x, y := p.builderBefore(i), p.Operand(i, 1), p.Operand(i, 2)
	result, low, high := p.NewReg(isa.VReg_64), p.NewReg(isa.VGPR_32), p.NewReg(isa.VGPR_32)
	xLow, yLow, xHigh, yHigh := b.extractHalfToVGPR(x, isa.Sub0), b.extractHalfToVGPR(y, isa.Sub0), b.extractHalfToVGPR(x, isa.Sub1), b.extractHalfToVGPR(y, isa.Sub1)
	lowHighProduct, highLowProduct := b.emitVGPR32(op.V_MUL_LO_U32_e64, yLow, xHigh), b.emitVGPR32(op.V_MUL_LO_U32_e64, yHigh, xLow)
	carry := b.emitVGPR32(op.V_MUL_HI_U32_e64, yLow, xLow)
	b.emitDef(low, op.V_MUL_LO_U32_e64, yLow, xLow)
	b.emitDef(high, op.V_ADD_U32_e32, b.emitVGPR32(op.V_ADD_U32_e32, lowHighProduct, highLowProduct), carry)
	b.emitRegSequence(result, mir.Use(low), mir.Use(high))
	for _, product := range []target.Reg{lowHighProduct.Reg(), highLowProduct.Reg(), carry.Reg(), low} {
		p.legalizeOperands(p.VRegDef(product))
	}
	p.replaceInstr64(i, result)
}

// splitScalarSMulPseudo returns the rewrite of a 64-bit multiplication whose factors are known to be extended from 32 bits.
func splitScalarSMulPseudo(mulHiOpcode target.Opcode) func(*pass, mir.InstrID) {
	return func(p *pass, i mir.InstrID) {
		b := p.builderBefore(i)
		result, low, high := p.NewReg(isa.VReg_64), p.NewReg(isa.VGPR_32), p.NewReg(isa.VGPR_32)
		x, y := b.extractHalfToVGPR(p.Operand(i, 1), isa.Sub0), b.extractHalfToVGPR(p.Operand(i, 2), isa.Sub0)
		products := []mir.InstrID{b.emitDef(high, mulHiOpcode, y, x), b.emitDef(low, op.V_MUL_LO_U32_e64, y, x)}
		b.emitRegSequence(result, mir.Use(low), mir.Use(high))
		for _, product := range products {
			p.legalizeOperands(product)
		}
		p.replaceInstr64(i, result)
	}
}

// movePackToVALU returns the rewrite of an S_PACK. The low half of the result is subregister first of src0, and the high half is
// subregister second of src1.
func movePackToVALU(first, second target.SubReg) func(*pass, mir.InstrID) {
	return func(p *pass, i mir.InstrID) {
		b, x, y, result := p.builderBefore(i), p.Operand(i, 1), p.Operand(i, 2), p.NewReg(isa.VGPR_32)
		imm16 := mir.Imm(16)
		switch {
		case p.st.UseRealTrue16Insts:
			b.emitRegSequence16(result, b.extractTrue16Half(x, first), b.extractTrue16Half(y, second))
		case first == isa.Lo16 && second == isa.Lo16:
			low := b.emitVGPR32(op.V_AND_B32_e64, b.emitVGPR32(op.V_MOV_B32_e32, mir.Imm(0xffff)).With(mir.Killed), x)
			b.emitDef(result, op.V_LSHL_OR_B32_e64, y, imm16, low.With(mir.Killed))
		case first == isa.Lo16:
			b.emitDef(result, op.V_BFI_B32_e64, b.emitVGPR32(op.V_MOV_B32_e32, mir.Imm(0xffff)).With(mir.Killed), x, y)
		case second == isa.Lo16:
			b.emitDef(result, op.V_LSHL_OR_B32_e64, y, imm16, b.emitVGPR32(op.V_LSHRREV_B32_e64, imm16, x).With(mir.Killed))
		default:
			mask := p.NewReg(isa.VGPR_32)
			low := b.emitVGPR32(op.V_LSHRREV_B32_e64, imm16, x)
			b.emitDef(mask, op.V_MOV_B32_e32, mir.Imm(0xffff0000))
			b.emitDef(result, op.V_AND_OR_B32_e64, y, mir.Use(mask).With(mir.Killed), low.With(mir.Killed))
		}
		p.replaceInstr(i, result)
	}
}

// extractTrue16Half returns the lo16 or hi16 half of source as a 16-bit VGPR operand.
func (b builder) extractTrue16Half(source mir.Operand, half target.SubReg) mir.Operand {
	if !b.isVGPR(source) {
		source = b.emitVGPR32(op.V_MOV_B32_e32, source)
	}
	is16Bit := b.ConstrainRegClass(source.Reg(), isa.VGPR_16)
	switch {
	case is16Bit && half == isa.Lo16:
		return mir.Use(source.Reg())
	case is16Bit && !b.ReproduceBug(bugTrue16NarrowOperand):
		return b.emitValue(isa.VGPR_16, target.IMPLICIT_DEF) // the bits above a 16-bit value are undefined
	}
	return mir.Use(source.Reg()).WithSubReg(half)
}

// lowerCvtHiF32F16 expands S_CVT_HI_F32_F16 into an extraction of the high 16 bits and a V_CVT_F32_F16.
func (p *pass) lowerCvtHiF32F16(i mir.InstrID) {
	b, x := p.builderBefore(i), p.Operand(i, 1)
	opcode := p.selectTrue16Opcode(true16Form{true16: op.V_CVT_F32_F16_t16_e64, fake16: op.V_CVT_F32_F16_fake16_e64})
	if p.st.UseRealTrue16Insts {
		x = b.emitVGPR32(target.COPY, x).WithSubReg(isa.Hi16)
	} else {
		x = b.emitVGPR32(op.V_LSHRREV_B32_e64, mir.Imm(16), x)
	}
	p.replaceInstr(i, b.emitVGPR32(opcode, p.withZeroModifiers(opcode, x)...).Reg())
}
