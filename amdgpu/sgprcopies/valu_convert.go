package sgprcopies

// The moveToVALU rewrites that replace one scalar instruction by one vector instruction.

import (
	"slices"

	"mirstep/amdgpu/isa"
	"mirstep/amdgpu/isa/op"
	"mirstep/mir"
	"mirstep/mir/target"
)

// cloneSources returns a copy of the explicit operands of i that follow its definitions.
func (p *pass) cloneSources(i mir.InstrID) []mir.Operand {
	return slices.Clone(p.Operands(i)[p.Desc(i).NumDefs:p.NumExplicitOperands(i)])
}

// withZeroModifiers returns the operands of opcode for the given sources, with every modifier set to 0.
func (p *pass) withZeroModifiers(opcode target.Opcode, sources ...mir.Operand) []mir.Operand {
	info := p.st.InstrDesc(opcode)
	if len(sources) == len(info.Operands)-info.NumDefs {
		return sources
	}
	operands := make([]mir.Operand, 0, len(info.Operands))
	for _, expected := range info.Operands[info.NumDefs:] {
		if slices.Contains(isa.SrcOperandNames[:], expected.Name) {
			operands, sources = append(operands, sources[0]), sources[1:]
		} else {
			operands = append(operands, immZero)
		}
	}
	return operands
}

// convertToVALU is the default case of moveToVALUImpl: it replaces i by the VALU instruction opcode with the given sources. A
// live SCC operand becomes VCC, so the instructions that define or use that SCC value are queued too.
//
//	%2:sreg_32 = S_AND_B32 %0, %1, implicit-def dead $scc  =>  %3:vgpr_32 = V_AND_B32_e64 %0, %1, implicit $exec
func (p *pass) convertToVALU(i mir.InstrID, opcode target.Opcode, sources ...mir.Operand) {
	oldResult := p.Result(i)
	if !oldResult.IsVirtual() {
		p.AbortUnsupported(i, "%s defines a physical register, which cannot move to the VALU", p.Desc(i).Name)
	}
	operands := append(make([]mir.Operand, 0, 12), p.Operand(i, 0))
	converted := p.builderBefore(i).withFlagsOf(i).emit(opcode, append(operands, p.withZeroModifiers(opcode, sources...)...)...)
	for n := p.NumExplicitOperands(i); n < len(p.Operands(i)); n++ {
		if o := p.Operand(i, n); o.Reg() == isa.SCC && o.IsUse() {
			p.addSCCDefsToVALUWorklist(converted)
		} else if o.Reg() == isa.SCC && !o.Is(mir.Dead) {
			p.addSCCDefUsersToVALUWorklist(i, target.NoReg)
		}
	}
	p.Erase(i)
	class := isa.OpRegClass(p.Function, operandRef(converted, 0))
	if opcode == target.COPY {
		class = p.equivalentClass(oldResult, isa.VGPR)
	}
	result := p.NewReg(class)
	p.ReplaceRegWith(oldResult, result)
	p.st.FixImplicitOperands(p.Editor, converted)
	p.legalizeOperandsVALUt16(converted)
	p.legalizeOperands(converted)
	p.addUsersToMoveToVALUWorklist(result, reasonReadsVGPR)
}

func (p *pass) convertMove(i mir.InstrID) {
	if source := p.Operand(i, 1); source.IsReg() {
		p.convertToVALU(i, target.COPY, source)
	} else {
		p.convertToVALU(i, op.V_MOV_B32_e32, source)
	}
}

// moveScalarAddSub returns the rewrite of S_ADD_I32 or S_SUB_I32, whose SCC result is never read. If the subtarget has the form
// without a carry-out, the instruction is changed in place.
func moveScalarAddSub(noCarryOpcode, carryOpcode target.Opcode) func(*pass, mir.InstrID) {
	return func(p *pass, i mir.InstrID) {
		if !p.st.HasAddNoCarry {
			p.convertToVALU(i, carryOpcode, p.cloneSources(i)...)
			return
		}
		result := p.NewReg(isa.VGPR_32)
		p.SetOpcode(i, noCarryOpcode)
		p.SetOperand(operandRef(i, 3), immZero) // the clamp bit replaces the SCC operand
		p.AddImplicitOperands(i)
		p.ReplaceRegWith(p.Result(i), result)
		p.legalizeOperands(i)
		p.addUsersToMoveToVALUWorklist(result, reasonReadsVGPR)
	}
}

// convertShift returns the rewrite of a shift. GFX8 and later have only the form with reversed operands.
//
//	%2 = S_LSHL_B32 %0, %1  =>  %3 = V_LSHLREV_B32_e64 %1, %0
func convertShift(opcode, reversedOpcode target.Opcode) func(*pass, mir.InstrID) {
	return func(p *pass, i mir.InstrID) {
		value, amount := p.Operand(i, 1), p.Operand(i, 2)
		switch {
		case p.st.Generation < isa.VolcanicIslands:
			p.SetRule(ruleVectorForm)
			p.convertToVALU(i, opcode, value, amount)
		case reversedOpcode == op.V_LSHLREV_B64_e64 && p.st.Generation >= isa.GFX12:
			p.convertToVALU(i, op.V_LSHLREV_B64_pseudo_e64, amount, value)
		default:
			p.convertToVALU(i, reversedOpcode, amount, value)
		}
	}
}

// convertWithImms returns the rewrite of a unary instruction to opcode, with constants as additional sources.
func convertWithImms(opcode target.Opcode, constants ...int64) func(*pass, mir.InstrID) {
	return func(p *pass, i mir.InstrID) {
		sources := []mir.Operand{p.Operand(i, 1)}
		for _, constant := range constants {
			sources = append(sources, mir.Imm(constant))
		}
		p.convertToVALU(i, opcode, sources...)
	}
}

// decodeBitField decodes the packed second source of an S_BFE.
func (p *pass) decodeBitField(i mir.InstrID) (offset, width int64) {
	packed := p.Operand(i, 2)
	if !packed.IsImm() {
		p.abortNoVALUForm(i)
	}
	return packed.Imm() & 0x3f, packed.Imm() >> 16 & 0x7f
}

// convertBitFieldExtract returns the rewrite of a 32-bit S_BFE.
//
//	%1 = S_BFE_U32 %0, 0x80004  =>  %2 = V_BFE_U32_e64 %0, 4, 8
func convertBitFieldExtract(opcode target.Opcode) func(*pass, mir.InstrID) {
	return func(p *pass, i mir.InstrID) {
		offset, width := p.decodeBitField(i)
		convertWithImms(opcode, offset, width)(p, i)
	}
}

// convertCarryOp returns the rewrite of a pseudo with a carry-out, and possibly a carry-in, in an SGPR. The carry-out register is
// kept.
func convertCarryOp(opcode target.Opcode) func(*pass, mir.InstrID) {
	return func(p *pass, i mir.InstrID) {
		b, sources := p.builderBefore(i), p.cloneSources(i)
		if len(sources) == 3 {
			sources[2] = mir.Use(sources[2].Reg())
			if !p.ConstrainRegClass(sources[2].Reg(), p.st.Wave.MaskClass) {
				b.emitValue(p.st.Wave.MaskClass, target.COPY, sources[2]) // LLVM creates this copy but does not use it
			}
		}
		result := p.NewReg(p.equivalentClass(p.Result(i), isa.VGPR))
		p.legalizeOperands(b.emitDef(result, opcode, slices.Concat([]mir.Operand{mir.Def(p.Operand(i, 1).Reg())}, sources, []mir.Operand{immZero})...))
		p.replaceInstr(i, result)
	}
}

func convertShiftAdd(amount int64) func(*pass, mir.InstrID) {
	return func(p *pass, i mir.InstrID) {
		result := p.NewReg(p.equivalentClass(p.Result(i), isa.VGPR))
		p.legalizeOperands(p.builderBefore(i).emitDef(result, op.V_LSHL_ADD_U32_e64, p.Operand(i, 1), mir.Imm(amount), p.Operand(i, 2)))
		p.replaceInstr(i, result)
	}
}

// replaceFloatOp replaces i by a vector floating-point operation whose result may be a 16-bit register.
func (b builder) replaceFloatOp(i mir.InstrID, opcode target.Opcode, sources []mir.Operand) {
	class := isa.VGPR_32
	if b.sizeInBits(b.st.InstrDesc(opcode).Operands[0].Class) == 16 {
		class = isa.VGPR_16
	}
	result := b.NewReg(class)
	converted := b.emitDef(result, opcode, sources...)
	if class == isa.VGPR_16 {
		b.legalizeOperandsVALUt16(converted)
	}
	b.legalizeOperands(converted)
	b.replaceInstr(i, result)
}

// convertMinimumMaximum returns the rewrite of S_MINIMUM or S_MAXIMUM.
func convertMinimumMaximum(form true16Form) func(*pass, mir.InstrID) {
	return func(p *pass, i mir.InstrID) {
		p.builderBefore(i).replaceFloatOp(i, p.selectTrue16Opcode(form), p.withZeroModifiers(p.selectTrue16Opcode(form), p.cloneSources(i)...))
	}
}

// convertPseudoScalarF16 converts a V_S_* transcendental operation, which already has modifier operands.
func (p *pass) convertPseudoScalarF16(i mir.InstrID, opcode target.Opcode) {
	sources := p.cloneSources(i)
	if p.st.InstrDesc(opcode).HasNamedOperand(isa.OpSel) {
		sources = append(sources, immZero)
	}
	p.builderBefore(i).withFlagsOf(i).replaceFloatOp(i, opcode, sources)
}
