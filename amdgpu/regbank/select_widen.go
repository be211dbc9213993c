package regbank

// This file has the applyMappingImpl callbacks that widen booleans and 16-bit operations, because the SALU computes in 32
// bits.

import (
	"mirstep/mir"
	"mirstep/mir/target"
)

// widenScalarSrc replaces operand n by its extension to s32 in bank, and returns the new register.
func (m *mapper) widenScalarSrc(n int, bank bankID, extension target.Opcode) target.Reg {
	wide := m.buildInstr(dstInBank(bank, s32), extension, m.operand(n))
	m.setOperandReg(m.instr, n, wide)
	return wide
}

// widenScalarDst replaces result n by an s32 register in bank, and truncates that to the original register.
func (m *mapper) widenScalarDst(n int, bank bankID) {
	m.SetRule(ruleWiden)
	narrow, wide := m.operand(n), m.materializeDst(dstInBank(bank, s32))
	m.setOperandReg(m.instr, n, wide)
	m.setInsertPointAfter(m.instr)
	m.buildInstr(dstReg(narrow), target.G_TRUNC, wide)
	m.insertPoint = m.InsertPointBefore(m.instr)
}

// widenScalar widens the sources and the result of the instruction to s32, like LegalizerHelper::widenScalar.
//
//	%2:sgpr(s16) = G_ADD %0, %1
//
// becomes
//
//	%3:sgpr(s32) = G_ANYEXT %0
//	%4:sgpr(s32) = G_ANYEXT %1
//	%5:sgpr(s32) = G_ADD %3, %4
//	%2:sgpr(s16) = G_TRUNC %5
func (m *mapper) widenScalar(bank bankID) {
	opcode := m.Opcode(m.instr)
	extension := extendOpFor(opcode)
	extended := []target.Reg{m.widenScalarSrc(1, bank, extension)}
	switch opcode {
	case target.G_ABS:
		m.widenScalarDst(0, bank)
	case target.G_SHL, target.G_LSHR, target.G_ASHR:
		m.widenScalarDst(0, bank)
		m.widenScalarSrc(2, bank, target.G_ZEXT)
	default:
		// Sign extension preserves the constant -1, so that selection still matches a NOT.
		if value, isConstant := m.constantValue(m.operand(2)); opcode == target.G_XOR && isConstant && value == -1 &&
			m.sizeInBits(m.result()) == 16 {
			extension = target.G_SEXT
		}
		extended = append(extended, m.widenScalarSrc(2, bank, extension))
		m.widenScalarDst(0, bank)
	}
	m.replaceVCCExtensions(extended)
}

// replaceVCCExtensions replaces the definition of each register in extended by a G_SELECT, if it extends a lane mask. It
// corresponds to ApplyRegBankMapping::applyBank.
func (m *mapper) replaceVCCExtensions(extended []target.Reg) {
	for _, r := range extended {
		if extension := m.VRegDef(r); m.bankOf(m.operandReg(extension, 1)) == vcc {
			m.insertPoint = m.InsertPointBefore(extension)
			one := m.buildConstant(dstInBank(m.bankOf(r), s32), 1)
			m.buildInstr(dstReg(r), target.G_SELECT, m.operandReg(extension, 1), one, m.buildConstant(dstInBank(m.bankOf(r), s32), 0))
			m.eraseInstr(extension)
		}
	}
}

// applyMappingConstant widens a G_CONSTANT or G_IMPLICIT_DEF of type s1.
func applyMappingConstant(m *mapper) {
	if !m.typeOf(m.result()).Matches(s1) {
		return
	}
	m.widenScalarDst(0, sgpr)
	if m.Opcode(m.instr) == target.G_CONSTANT {
		value, _ := m.ConstantValue(m.Operand(m.instr, 1))
		m.SetOperand(mir.OperandRef{Instr: m.instr, Index: 1}, m.ConstantOperand(32, value&1))
	}
}

// applyMappingPHI copies the incoming values of an s1 PHI to vcc if its result is in vcc, and otherwise widens the PHI.
func applyMappingPHI(m *mapper) {
	if !m.typeOf(m.result()).Matches(s1) {
		return
	}
	bank := m.mapping[0].bank
	var extended []target.Reg
	for n := 1; n < len(m.origRegs); n += 2 {
		m.insertPoint = m.InsertPointBeforeTerminators(m.Operand(m.instr, n+1).Block())
		if bank != vcc {
			extended = append(extended, m.widenScalarSrc(n, bank, target.G_ANYEXT))
		} else if m.bankOf(m.origRegs[n]) != vcc {
			m.AddNote(remarkRepair, m.Operand(m.instr, n))
			m.setOperandReg(m.instr, n, m.buildCopy(vcc, m.origRegs[n]))
		}
	}
	if bank != vcc {
		m.widenScalarDst(0, bank)
		m.replaceVCCExtensions(extended)
	}
}

// applyMappingCarryOrCompare widens the carry-out, the carry-in or the comparison result of a scalar instruction. The SALU
// keeps that bit in SCC, which generic MIR represents as an s32 register.
func applyMappingCarryOrCompare(m *mapper) {
	if m.mapping[0].bank != sgpr {
		return
	}
	m.widenScalarDst(m.numExplicitDefs(m.instr)-1, sgpr)
	if len(m.origRegs) == 5 {
		m.widenScalarSrc(4, sgpr, target.G_ZEXT)
	}
}

// applyMappingBranchCondition widens a condition in sgpr.
func applyMappingBranchCondition(m *mapper) {
	if m.mapping[0].bank == sgpr {
		m.SetRule(ruleWiden)
		m.widenScalarSrc(0, sgpr, target.G_ZEXT)
	}
}

// applyMapping16Bit widens a scalar s16 operation, and unpacks a scalar <2 x s16> operation.
func applyMapping16Bit(m *mapper) {
	switch t := m.typeOf(m.result()); {
	case m.mapping[0].bank == vgpr:
	case t.Matches(s16):
		m.widenScalar(sgpr)
	case t.Matches(v2s16):
		m.SetRule(ruleUnpack)
		m.unpackV2S16Operation(m.instr)
	}
}

// applyMappingAbs expands a vector G_ABS to smax(x, 0 - x), like LegalizerHelper::lowerAbsToMaxNeg.
func applyMappingAbs(m *mapper) {
	source := m.origRegs[1]
	if m.assignedBank(source) != vgpr {
		applyMapping16Bit(m)
		return
	}
	m.SetRule(ruleAbs)
	d := dstInBank(vgpr, m.typeOf(source))
	m.buildInstr(dstReg(m.result()), target.G_SMAX, source, m.buildInstr(d, target.G_SUB, m.buildConstant(d, 0), source))
	m.eraseInstr(m.instr)
}
