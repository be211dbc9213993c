package sgprcopies

// The moveToVALU rewrites that replace SCC by a lane mask.

import (
	"mirstep/amdgpu/isa"
	"mirstep/amdgpu/isa/op"
	"mirstep/mir"
	"mirstep/mir/target"
)

// convertCompare replaces a scalar comparison by a V_CMP, and queues the users of its SCC.
//
//	S_CMP_EQ_U32 %1, %2, implicit-def $scc  =>  %3:sreg_64_xexec = V_CMP_EQ_U32_e64 %1, %2
//	S_CBRANCH_SCC1 %bb.1, implicit $scc         S_CBRANCH_SCC1 %bb.1, implicit %3     ; queued
func (p *pass) convertCompare(i mir.InstrID, opcode target.Opcode) {
	mask := p.NewReg(p.st.Wave.MaskClass)
	converted := p.builderBefore(i).withFlagsOf(i).emitDef(mask, opcode, p.withZeroModifiers(opcode, p.cloneSources(i)...)...)
	if expected := p.Desc(converted); p.sizeInBits(expected.Operands[expected.NamedOperandIndex(isa.Src0)].Class) == 16 {
		p.legalizeOperandsVALUt16(converted)
	}
	p.legalizeOperands(converted)
	p.addSCCDefUsersToVALUWorklist(i, mask)
	p.Erase(i)
}

// convertBranch returns the rewrite of a branch on SCC to opcode, which branches on VCC.
//
//	S_CBRANCH_SCC1 %bb.1, implicit %3  =>  $vcc = S_AND_B64 $exec, %3
//	                                       S_CBRANCH_VCCNZ %bb.1, implicit $vcc
func convertBranch(opcode target.Opcode) func(*pass, mir.InstrID) {
	return func(p *pass, i mir.InstrID) {
		b, wave, mask := p.builderBefore(i), p.st.Wave, p.Operand(i, 1).Reg()
		if mask == isa.SCC {
			mask = wave.VCC
		}
		b.emitDef(wave.VCC, wave.AndOpc, mir.Use(wave.Exec), mir.Use(mask))
		p.st.FixImplicitOperands(p.Editor, b.withFlagsOf(i).emit(opcode, p.Operand(i, 0)))
		p.Erase(i)
	}
}

// lowerSelect replaces S_CSELECT by V_CNDMASK, or by its condition if it selects between -1 and 0 on a lane mask.
//
//	%2 = S_CSELECT_B32 %0, %1, implicit %3  =>  %4 = V_CNDMASK_B32_e64 0, %1, 0, %0, %3
func (p *pass) lowerSelect(i mir.InstrID) {
	b, trueValue, falseValue, condition := p.builderBefore(i), p.Operand(i, 1), p.Operand(i, 2), p.Operand(i, 3)
	mask := mir.Use(condition.Reg())
	if condition.Reg() == isa.SCC {
		mask = b.emitSCCMask(i)
	} else if trueValue == mir.Imm(-1) && falseValue == immZero {
		p.SetRule(ruleSelectMask)
		p.Erase(i)
		p.ReplaceRegWith(p.Result(i), mask.Reg())
		return
	}
	emitSelect := func(result target.Reg, opcode target.Opcode, falseValue, trueValue mir.Operand) mir.Operand {
		p.legalizeOperands(b.emitDef(result, opcode, p.withZeroModifiers(opcode, falseValue, trueValue, mask)...))
		return mir.Use(result)
	}
	emitHalfSelect := func(half target.SubReg) mir.Operand {
		return emitSelect(p.NewReg(isa.VGPR_32), op.V_CNDMASK_B32_e64, b.extractHalf(falseValue, half), b.extractHalf(trueValue, half))
	}
	result := p.NewReg(p.equivalentClass(p.Result(i), isa.VGPR))
	switch {
	case p.Opcode(i) == op.S_CSELECT_B32:
		emitSelect(result, op.V_CNDMASK_B32_e64, falseValue, trueValue)
	case p.st.Wave.Size == 64 || p.ReproduceBug(bugSelect64Wave32):
		emitSelect(result, op.V_CNDMASK_B64_PSEUDO, falseValue, trueValue)
	default:
		b.emitRegSequence(result, emitHalfSelect(isa.Sub0), emitHalfSelect(isa.Sub1))
	}
	p.replaceInstr(i, result)
}

// emitSCCMask returns a lane mask for the SCC value that user reads: the mask that was copied to SCC, or else all ones or zero.
func (b builder) emitSCCMask(user mir.InstrID) mir.Operand {
	for i := range b.InstrsBefore(user) {
		if b.Opcode(i) == target.COPY && b.Result(i) == isa.SCC {
			return b.emitValue(b.st.Wave.MaskClass, target.COPY, mir.Use(b.Operand(i, 1).Reg()))
		}
		if b.FindDefOperand(i, isa.SCC) >= 0 {
			break
		}
	}
	mask := b.emitValue(b.st.Wave.MaskClass, b.st.Wave.CSelectOpc, mir.Imm(-1), immZero)
	scc := operandRef(b.VRegDef(mask.Reg()), 3)
	b.SetOperand(scc, b.OperandAt(scc).With(b.Operand(user, 3).Flags&mir.Undef))
	return mask
}
