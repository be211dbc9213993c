package regbank

// This file lowers bit-field extracts (BFE). S_BFE takes the offset and the width in one register, and V_BFE has no 64-bit
// form.

import (
	"strings"

	"mirstep/amdgpu/isa/op"
	"mirstep/mir"
	"mirstep/mir/target"
)

// bitFieldExtract holds the operands of a G_SBFX, a G_UBFX or the equivalent intrinsic.
type bitFieldExtract struct {
	result, source, offset, width target.Reg
	signed                        bool
	shiftRight                    target.Opcode
}

// decodeBFE returns the operands of i. Its test of signedness corresponds to isSignedBFE.
func (b *builder) decodeBFE(i mir.InstrID) bitFieldExtract {
	last := len(b.Operands(i)) - 1
	f := bitFieldExtract{b.Result(i), b.operandReg(i, last-2), b.operandReg(i, last-1), b.operandReg(i, last), false, target.G_LSHR}
	if b.Opcode(i) == target.G_SBFX || strings.HasPrefix(b.IntrinsicName(i), "amdgcn.sbfe") {
		f.signed, f.shiftRight = true, target.G_ASHR
	}
	return f
}

// buildPackedBFEOperand builds the second source of S_BFE: the offset in bits 0 to 5, and the width from bit 16.
func (b *builder) buildPackedBFEOperand(f bitFieldExtract) target.Reg {
	offset := b.buildInstr(sgpr32, target.G_AND, f.offset, b.buildConstant(sgpr32, 63))
	return b.buildInstr(sgpr32, target.G_OR, offset, b.buildInstr(sgpr32, target.G_SHL, f.width, b.buildConstant(sgpr32, 16)))
}

// buildScalarBFE builds the S_BFE instruction for the size and the signedness of f.
func (b *builder) buildScalarBFE(d dstOp, f bitFieldExtract, source, packed target.Reg) target.Reg {
	opcodes := [2]target.Opcode{op.S_BFE_U32, op.S_BFE_U64}
	if f.signed {
		opcodes = [2]target.Opcode{op.S_BFE_I32, op.S_BFE_I64}
	}
	result := b.materializeDst(d)
	b.constrainSelectedInstRegOperands(b.insertInstr(opcodes[b.sizeInBits(f.result)/64], mir.Def(result), mir.Use(source), mir.Use(packed)))
	return result
}

// buildConstantWidthBFE extracts a field of constant width that starts at bit 0 of the 64-bit value in halves.
func (b *builder) buildConstantWidthBFE(f bitFieldExtract, halves []target.Reg, width int64) {
	extract, zero := target.G_UBFX, b.buildConstant(vgpr32, 0)
	if f.signed {
		extract = target.G_SBFX
	}
	if uint64(width) > 32 {
		b.buildMerge(dstReg(f.result), halves[0], b.buildInstr(vgpr32, extract, halves[1], zero, b.buildConstant(vgpr32, width-32)))
		return
	}
	low, high := b.buildInstr(vgpr32, extract, halves[0], zero, f.width), zero
	if f.signed {
		high = b.extendLow32IntoHigh32(vgpr32, vgpr, target.G_SEXT, low)
	}
	b.buildMerge(dstReg(f.result), low, high)
}

// buildVariableWidthBFE extracts a field that starts at bit 0 of shifted, with a left and a right shift by 64 - width.
// bitSize holds the constant 64.
func (b *builder) buildVariableWidthBFE(d dstOp, f bitFieldExtract, shifted, bitSize target.Reg) {
	shiftAmount := b.buildInstr(vgpr32, target.G_SUB, bitSize, f.width)
	b.buildInstr(d, f.shiftRight, b.buildInstr(dstInBank(vgpr, s64), target.G_SHL, shifted, shiftAmount), shiftAmount)
}

// applyMappingBFE selects S_BFE for a scalar extract, and expands a 64-bit vector extract, in regbankselect.
func applyMappingBFE(m *mapper) {
	f := m.decodeBFE(m.instr)
	switch {
	case m.mapping[0].bank == sgpr:
		m.SetRule(ruleScalarField)
		packed := m.buildPackedBFEOperand(f)
		m.setBank(packed, noBank)
		m.buildScalarBFE(dstReg(f.result), f, f.source, packed)
	case m.sizeInBits(f.result) == 32:
		return
	default:
		m.SetRule(ruleVectorField)
		shifted := m.buildInstr(dstInBank(vgpr, s64), f.shiftRight, f.source, f.offset)
		halves := m.buildUnmerge(vgpr32, shifted)
		if width, isConstant := m.constantValueWithLookThrough(f.width); isConstant {
			m.buildConstantWidthBFE(f, halves, width)
		} else if m.ReproduceBug(bugBFEResultUndefined) {
			m.buildVariableWidthBFE(dstInBank(vgpr, s64), f, shifted, m.buildConstant(vgpr32, 64))
		} else {
			m.buildVariableWidthBFE(dstReg(f.result), f, shifted, m.buildConstant(vgpr32, 64))
		}
	}
	m.eraseInstr(m.instr)
}

// lowerScalarBFE selects S_BFE, like RegBankLegalizeHelper::lowerS_BFE.
func (l *legalizer) lowerScalarBFE() {
	f := l.decodeBFE(l.instr)
	packed := l.buildPackedBFEOperand(f)
	source := l.buildCopy(noBank, f.source)
	l.buildInstr(dstReg(f.result), target.COPY,
		l.buildScalarBFE(dstInBank(sgpr, l.typeOf(f.result)), f, source, l.buildCopy(noBank, packed)))
	l.eraseInstr(l.instr)
}

// lowerVectorBFE expands a 64-bit vector extract, like RegBankLegalizeHelper::lowerV_BFE.
func (l *legalizer) lowerVectorBFE() {
	f := l.decodeBFE(l.instr)
	shifted := l.buildInstr(dstInBank(vgpr, s64), f.shiftRight, f.source, f.offset)
	if width, isConstant := l.constantValueWithLookThrough(f.width); isConstant {
		l.buildConstantWidthBFE(f, l.buildUnmerge(vgpr32, shifted), width)
	} else {
		l.buildVariableWidthBFE(dstReg(f.result), f, shifted, l.buildConstant(sgpr32, 64))
	}
	l.eraseInstr(l.instr)
}
