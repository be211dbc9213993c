package sgprcopies

// The moveToVALU rewrites that split a scalar instruction into simpler scalar instructions, and queue those.

import (
	"mirstep/amdgpu/isa"
	"mirstep/amdgpu/isa/op"
	"mirstep/mir"
	"mirstep/mir/target"
)

func (p *pass) addPartsToWorklist(parts ...mir.InstrID) {
	for _, part := range parts {
		p.addToWorklist(part, p.currentCause(reasonPartOfSplit))
	}
}

// splitScalar64BitBinaryOp returns the rewrite of a 64-bit bitwise operation to two of opcode. The halves have a scalar opcode
// and a vector result until they are popped.
//
//	%2:sreg_64 = S_AND_B64 %0, %1  =>  %7:vgpr_32 = S_AND_B32 %0.sub0, %1.sub0     ; each source through a COPY
//	                                   %8:vgpr_32 = S_AND_B32 %0.sub1, %1.sub1
//	                                   %9:vreg_64 = REG_SEQUENCE %7, %subreg.sub0, %8, %subreg.sub1
func splitScalar64BitBinaryOp(opcode target.Opcode) func(*pass, mir.InstrID) {
	return func(p *pass, i mir.InstrID) {
		b, x, y := p.builderBefore(i), p.Operand(i, 1), p.Operand(i, 2)
		xLow, yLow, xHigh, yHigh := b.extractHalf(x, isa.Sub0), b.extractHalf(y, isa.Sub0), b.extractHalf(x, isa.Sub1), b.extractHalf(y, isa.Sub1)
		low := b.emitValue(p.halfClass(i), opcode, xLow, yLow)
		p.combineHalves(i, low, b.emitValue(p.halfClass(i), opcode, xHigh, yHigh))
	}
}

// splitScalar64BitUnaryOp is like splitScalar64BitBinaryOp, for an instruction with one source.
func splitScalar64BitUnaryOp(opcode target.Opcode) func(*pass, mir.InstrID) {
	return func(p *pass, i mir.InstrID) {
		b, x := p.builderBefore(i), p.Operand(i, 1)
		low := b.emitValue(p.halfClass(i), opcode, b.extractHalf(x, isa.Sub0))
		p.combineHalves(i, low, b.emitValue(p.halfClass(i), opcode, b.extractHalf(x, isa.Sub1)))
	}
}

func (p *pass) halfClass(i mir.InstrID) target.RegClass {
	return p.st.SubRegClass(p.equivalentClass(p.Result(i), isa.VGPR), isa.Sub0)
}

// combineHalves queues the definitions of low and high, and replaces i by a REG_SEQUENCE of them. S_BREV_B64 swaps the halves.
func (p *pass) combineHalves(i mir.InstrID, low, high mir.Operand) {
	p.addPartsToWorklist(p.VRegDef(low.Reg()), p.VRegDef(high.Reg()))
	if p.Opcode(i) == op.S_BREV_B64 {
		low, high = high, low
	}
	result := p.NewReg(p.equivalentClass(p.Result(i), isa.VGPR))
	p.builderBefore(i).emitRegSequence(result, low, high)
	p.replaceInstr(i, result)
}

// splitScalarNotBinop returns the rewrite of NAND or NOR.
//
//	%2 = S_NAND_B32 %0, %1  =>  %4 = S_AND_B32 %0, %1
//	                            %3 = S_NOT_B32 %4
func splitScalarNotBinop(opcode target.Opcode) func(*pass, mir.InstrID) {
	return func(p *pass, i mir.InstrID) {
		b, result := p.builderBefore(i), p.NewReg(isa.SReg_32)
		inner := b.emitValue(isa.SReg_32, opcode, p.Operand(i, 1), p.Operand(i, 2))
		p.addPartsToWorklist(p.VRegDef(inner.Reg()), b.emitDef(result, op.S_NOT_B32, inner))
		p.replaceInstr(i, result)
	}
}

// splitScalarBinOpN2 returns the rewrite of ANDN2 or ORN2.
//
//	%2 = S_ANDN2_B32 %0, %1  =>  %4 = S_NOT_B32 %1
//	                             %3 = S_AND_B32 %0, %4
func splitScalarBinOpN2(opcode target.Opcode) func(*pass, mir.InstrID) {
	return func(p *pass, i mir.InstrID) {
		b, result := p.builderBefore(i), p.NewReg(isa.SReg_32_XM0)
		inverted := b.emitValue(isa.SReg_32_XM0, op.S_NOT_B32, p.Operand(i, 2))
		p.addPartsToWorklist(p.VRegDef(inverted.Reg()), b.emitDef(result, opcode, p.Operand(i, 1), inverted))
		p.replaceInstr(i, result)
	}
}

// lowerScalarXnor uses V_XNOR_B32 if the subtarget has it, and otherwise an XOR and a NOT. It inverts an SGPR source if there is
// one, because that NOT can stay on the SALU.
func (p *pass) lowerScalarXnor(i mir.InstrID) {
	b := p.builderBefore(i)
	if p.st.HasDLInsts {
		p.SetRule(ruleVectorForm)
		result := p.NewReg(isa.VGPR_32)
		for _, source := range []mir.OperandRef{operandRef(i, 1), operandRef(i, 2)} {
			if p.OperandAt(source).IsReg() {
				b.legalizeGenericOperand(source, isa.VGPR_32)
			} else if p.ReproduceBug(bugXnorConstantCrash) {
				p.AbortUnsupported(i, "llc 22 %s; pass -no-bug %s to continue", bugXnorConstantCrash.Symptom, bugXnorConstantCrash.Name)
			}
		}
		p.legalizeOperands(b.emitDef(result, op.V_XNOR_B32_e64, p.Operand(i, 1), p.Operand(i, 2)))
		p.replaceInstr(i, result)
		return
	}
	x, y := p.Operand(i, 1), p.Operand(i, 2)
	inner, result := p.NewReg(isa.SReg_32), p.NewReg(isa.SReg_32)
	switch {
	case p.isSGPR(x):
		b.emitDef(inner, op.S_NOT_B32, x)
		p.addPartsToWorklist(b.emitDef(result, op.S_XOR_B32, mir.Use(inner), y))
	case p.isSGPR(y):
		b.emitDef(inner, op.S_NOT_B32, y)
		p.addPartsToWorklist(b.emitDef(result, op.S_XOR_B32, x, mir.Use(inner)))
	default:
		xor := b.emitDef(inner, op.S_XOR_B32, x, y)
		p.addPartsToWorklist(b.emitDef(result, op.S_NOT_B32, mir.Use(inner)), xor)
	}
	p.replaceInstr(i, result)
}

// splitScalar64BitXnor splits S_XNOR_B64 into halves if the subtarget has V_XNOR_B32, and otherwise into S_NOT_B64 and S_XOR_B64.
func (p *pass) splitScalar64BitXnor(i mir.InstrID) {
	if p.st.HasDLInsts {
		p.SetRule(ruleSplit64)
		splitScalar64BitBinaryOp(op.S_XNOR_B32)(p, i)
		return
	}
	b, inverted, other := p.builderBefore(i), p.Operand(i, 1), p.Operand(i, 2)
	if !p.isSGPR(inverted) {
		inverted, other = other, inverted
	}
	notResult := b.emitValue(isa.SReg_64, op.S_NOT_B64, inverted)
	if p.regFiles(inverted.Reg()).HasVectorRegisters() && !p.ReproduceBug(bugXnor64VectorNot) {
		p.addPartsToWorklist(p.VRegDef(notResult.Reg()))
	}
	result := b.emitValue(p.RegClass(p.Result(i)), op.S_XOR_B64, notResult, other).Reg()
	p.addPartsToWorklist(p.VRegDef(result))
	p.Erase(i)
	p.ReplaceRegWith(p.Result(i), result)
}
