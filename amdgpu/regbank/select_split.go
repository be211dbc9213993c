package regbank

// This file has the applyMappingImpl callbacks that split 64-bit operations into 32-bit halves, because the VALU lacks
// most 64-bit operations.

import (
	"mirstep/amdgpu/isa/op"
	"mirstep/mir/target"
)

// isSplit reports whether operand n was split into halves.
func (m *mapper) isSplit(n int) bool { return m.halves[n] != nil }

// split64BitValueForMapping unmerges source n into two halves in its own bank.
func (m *mapper) split64BitValueForMapping(n int) []target.Reg {
	return m.buildUnmerge(dstInBank(m.bankOf(m.origRegs[n]), halfSizedType(m.typeOf(m.origRegs[n]))), m.origRegs[n])
}

// applyMappingLogic widens or splits a G_AND, G_OR or G_XOR.
//
//	%2:vgpr(s64) = G_AND %0:vgpr, %1:sgpr
//
// becomes
//
//	%5:vgpr(s32), %6:vgpr(s32) = G_UNMERGE_VALUES %0
//	%7:sgpr(s32), %8:sgpr(s32) = G_UNMERGE_VALUES %1
//	%3:vgpr(s32) = G_AND %5, %7
//	%4:vgpr(s32) = G_AND %6, %8
//	%2:vgpr(s64) = G_MERGE_VALUES %3, %4
func applyMappingLogic(m *mapper) {
	switch size, bank := m.sizeInBits(m.result()), m.mapping[0].bank; {
	case size == 1 && bank != vcc || size == 16 && bank == sgpr:
		m.widenScalar(bank)
	case m.isSplit(0):
		m.SetRule(ruleSplit)
		left := m.split64BitValueForMapping(1)
		right := m.split64BitValueForMapping(2)
		for n, half := range m.halves[0] {
			m.buildWithFlags(dstReg(half), m.Attrs(m.instr).Flags, m.Opcode(m.instr), left[n], right[n])
		}
		m.eraseInstr(m.instr)
	}
}

// applyMappingSelect widens a condition in sgpr, and splits a 64-bit G_SELECT in vgpr.
func applyMappingSelect(m *mapper) {
	if m.mapping[1].bank == sgpr {
		m.SetRule(ruleWiden)
		m.widenScalarSrc(1, sgpr, target.G_ZEXT)
	}
	if m.isSplit(0) {
		m.SetRule(ruleSplit)
		for n, half := range m.halves[0] {
			m.buildWithFlags(dstReg(half), m.Attrs(m.instr).Flags, target.G_SELECT, m.operand(1), m.halves[2][n], m.halves[3][n])
		}
		m.eraseInstr(m.instr)
	}
}

// applyMappingExtension lowers the extension of a lane mask, and an extension to 64 bits in vgpr.
func applyMappingExtension(m *mapper) {
	opcode, source, result := m.Opcode(m.instr), m.operand(1), m.result()
	switch {
	case m.bankOf(source) == vcc:
		m.SetRule(ruleMaskToNumber)
		m.buildSelectFromMask(opcode, source, result)
	case m.isSplit(0):
		m.SetRule(ruleSplit)
		low, lowOpcode := m.halves[0][0], opcode
		if m.sizeInBits(source) == 32 {
			lowOpcode = target.COPY
		}
		m.buildInstr(dstReg(low), lowOpcode, source)
		m.extendLow32IntoHigh32(dstReg(m.halves[0][1]), vgpr, opcode, low)
	default:
		return
	}
	m.eraseInstr(m.instr)
}

// buildSelectFromMask builds the extension of mask to result as a G_SELECT of two constants.
func (m *mapper) buildSelectFromMask(extension target.Opcode, mask, result target.Reg) {
	trueValue := m.buildConstant(vgpr32, extendedTrueValue(extension))
	falseValue := m.buildConstant(vgpr32, 0)
	switch halves := m.halves[0]; {
	case halves != nil && extension == target.G_SEXT:
		m.buildInstr(dstReg(halves[1]), target.COPY, m.buildInstr(dstReg(halves[0]), target.G_SELECT, mask, trueValue, falseValue))
	case halves != nil:
		m.extendLow32IntoHigh32(dstReg(halves[1]), vgpr, extension,
			m.buildInstr(dstReg(halves[0]), target.G_SELECT, mask, trueValue, falseValue))
	case m.sizeInBits(result) < 32:
		m.buildInstr(dstReg(result), target.G_TRUNC, m.buildInstr(vgpr32, target.G_SELECT, mask, trueValue, falseValue))
	default:
		m.buildInstr(dstReg(result), target.G_SELECT, mask, trueValue, falseValue)
	}
}

// applyMappingSExtInReg splits a 64-bit G_SEXT_INREG in vgpr.
func applyMappingSExtInReg(m *mapper) {
	if !m.isSplit(1) {
		return
	}
	m.SetRule(ruleSplit)
	results, sources, bits := m.halves[0], m.halves[1], m.Operand(m.instr, 2).Imm()
	switch {
	case bits > 32:
		high := sources[1]
		if m.ReproduceBug(bugSExtInRegWrongHalf) {
			high = results[0]
		}
		m.buildInstr(dstReg(results[0]), target.COPY, sources[0])
		m.buildSExtInReg(dstReg(results[1]), high, bits-32)
	case bits == 32:
		// G_FREEZE makes both halves derive from the same value, even if the source is poison.
		m.extendLow32IntoHigh32(dstReg(results[1]), vgpr, target.G_SEXT, m.buildInstr(dstReg(results[0]), target.G_FREEZE, sources[0]))
	default:
		m.extendLow32IntoHigh32(dstReg(results[1]), vgpr, target.G_SEXT,
			m.buildSExtInReg(dstReg(results[0]), m.buildInstr(vgpr32, target.G_FREEZE, sources[0]), bits))
	}
	m.eraseInstr(m.instr)
}

// applyMappingCtpopOrBitReverse splits a G_CTPOP or G_BITREVERSE of 64 bits in vgpr.
func applyMappingCtpopOrBitReverse(m *mapper) {
	if m.mapping[0].bank == sgpr || m.sizeInBits(m.operand(1)) != 64 {
		return
	}
	m.SetRule(ruleSplit)
	halves := m.buildUnmerge(vgpr32, m.operand(1))
	if m.Opcode(m.instr) == target.G_BITREVERSE {
		m.buildMerge(dstReg(m.result()), m.buildInstr(vgpr32, target.G_BITREVERSE, halves[1]),
			m.buildInstr(vgpr32, target.G_BITREVERSE, halves[0]))
	} else {
		low := m.buildInstr(vgpr32, target.G_CTPOP, halves[0])
		m.buildInstr(dstReg(m.result()), target.G_ADD, m.buildInstr(vgpr32, target.G_CTPOP, halves[1]), low)
	}
	m.eraseInstr(m.instr)
}

// applyMappingBitScan splits a 64-bit count of leading or trailing zeros into umin(scan(firstHalf), scan(secondHalf) +
// 32), where firstHalf is the half at which the scan starts. The scan of a zero half returns all ones.
func applyMappingBitScan(m *mapper) {
	if !m.isSplit(1) {
		return
	}
	m.SetRule(ruleSplit)
	opcode, scan, add := m.Opcode(m.instr), op.G_AMDGPU_FFBL_B32, target.G_UADDSAT
	firstHalf, secondHalf := m.halves[1][0], m.halves[1][1]
	if opcode == target.G_CTLZ_ZERO_UNDEF || opcode == op.G_AMDGPU_FFBH_U32 {
		scan, firstHalf, secondHalf = op.G_AMDGPU_FFBH_U32, secondHalf, firstHalf
	}
	if opcode != scan {
		add = target.G_ADD
	}
	firstHalf, secondHalf = m.buildInstr(vgpr32, scan, firstHalf), m.buildInstr(vgpr32, scan, secondHalf)
	m.buildInstr(dstReg(m.result()), target.G_UMIN, firstHalf, m.buildInstr(vgpr32, add, secondHalf, m.buildConstant(vgpr32, 32)))
	m.eraseInstr(m.instr)
}
