package regbank

// This file has the applyMappingImpl callbacks for multiplications.

import (
	"mirstep/amdgpu/isa"
	"mirstep/amdgpu/isa/op"
	"mirstep/mir"
	"mirstep/mir/target"
)

// applyMappingMul expands a 64-bit G_MUL in vgpr into 32-bit multiplications, and widens a 16-bit one in sgpr. The
// expansion corresponds to applyMappingSMULU64.
func applyMappingMul(m *mapper) {
	if !m.isSplit(0) {
		applyMapping16Bit(m)
		return
	}
	m.SetRule(ruleSplit)
	a := m.split64BitValueForMapping(1)
	b := m.split64BitValueForMapping(2)
	high := m.buildInstr(vgpr32, target.G_UMULH, a[0], b[0])
	high = m.buildInstr(vgpr32, target.G_ADD, high, m.buildInstr(vgpr32, target.G_MUL, a[0], b[1]))
	m.buildInstr(dstReg(m.halves[0][1]), target.G_ADD, high, m.buildInstr(vgpr32, target.G_MUL, a[1], b[0]))
	m.buildInstr(dstReg(m.halves[0][0]), target.G_MUL, a[0], b[0])
	m.eraseInstr(m.instr)
}

// applyMappingSMulExt32 lowers a multiplication of 64-bit factors that are known to be extended from 32 bits: to S_MUL_U64
// in sgpr, and to a multiply-add with a zero addend in vgpr.
func applyMappingSMulExt32(m *mapper) {
	m.SetRule(ruleMultiply)
	if m.mapping[0].bank == sgpr {
		m.SetOpcode(m.instr, op.S_MUL_U64)
		for n := range 3 {
			m.setClass(m.operand(n), isa.SGPR_64)
		}
		return
	}
	low := func(n int) mir.Operand {
		return mir.Use(m.buildInstr(dstReg(m.setClass(m.materializeDst(vgpr32), isa.VGPR_32)), target.G_TRUNC, m.operand(n)))
	}
	a, b, zero := low(1), low(2), m.setClass(m.buildConstant(dstInBank(vgpr, s64), 0), isa.VReg_64)
	opcode := op.G_AMDGPU_MAD_I64_I32
	if m.Opcode(m.instr) == op.G_AMDGPU_S_MUL_U64_U32 {
		opcode = op.G_AMDGPU_MAD_U64_U32
	}
	m.insertInstr(opcode, mir.Def(m.result()), mir.Def(m.NewReg(isa.VReg_64)), a, b, mir.Use(zero))
	m.eraseInstr(m.instr)
}

// applyMappingMAD64 expands a*b + addend if the factors are in sgpr, like applyMappingMAD_64_32. It computes the product
// on the SALU, and the sum in the bank of the addend.
func applyMappingMAD64(m *mapper) {
	a, b, addend := m.operand(2), m.operand(3), m.operand(4)
	if m.assignedBank(a) == vgpr {
		return
	}
	m.SetRule(ruleMultiply)
	sum := madExpansion{mapper: m, signed: m.Opcode(m.instr) == op.G_AMDGPU_MAD_I64_I32, halfDst: sgpr32, carryDst: sgpr32}
	carryOutOpcode := target.G_TRUNC
	if m.assignedBank(addend) == vgpr {
		sum.halfDst, sum.carryDst, carryOutOpcode = vgpr32, laneMask, target.COPY
	}
	sum.buildProduct(a, b)
	if value, isConstant := m.constantValue(addend); !isConstant || value != 0 || sum.halfDst == vgpr32 {
		sum.buildSum(addend)
	} else if !sum.signed {
		sum.carry = m.buildConstant(sum.carryDst, 0)
	}
	m.buildMerge(dstReg(m.result()), sum.low, sum.high)
	m.buildInstr(dstReg(m.operand(1)), carryOutOpcode, sum.carry)
	m.eraseInstr(m.instr)
}

// madExpansion holds the 65-bit intermediate result of applyMappingMAD64. If it is signed, carry holds the sign.
type madExpansion struct {
	*mapper
	signed bool
	// halfDst and carryDst are the destinations of each half of the sum and of each carry.
	halfDst, carryDst      dstOp
	low, high, carry, zero target.Reg
}

// buildProduct sets the intermediate result to a*b.
func (s *madExpansion) buildProduct(a, b target.Reg) {
	opcode, highDst, signDst := target.G_UMULH, sgpr32, sgpr32
	s.low = s.buildInstr(sgpr32, target.G_MUL, a, b)
	if s.signed {
		opcode = target.G_SMULH
	}
	if s.st.HasScalarMulHiInsts {
		s.high = s.buildInstr(sgpr32, opcode, a, b)
	} else {
		s.high = s.buildInstr(vgpr32, opcode, s.buildCopy(vgpr, a), s.buildCopy(vgpr, b))
		if s.halfDst == sgpr32 {
			s.high = s.buildReadFirstLane(s.high)
		} else {
			highDst, signDst = vgpr32, laneMask
		}
	}
	if s.signed {
		s.zero = s.buildConstant(highDst, 0)
		s.carry = s.buildICmp(signDst, "slt", s.high, s.zero)
		if signDst != s.carryDst {
			s.carry = s.buildInstr(laneMask, target.G_TRUNC, s.carry)
		}
	}
}

// buildSum adds addend to the intermediate result.
func (s *madExpansion) buildSum(addend target.Reg) {
	if s.halfDst == vgpr32 {
		s.low, s.high = s.buildCopy(vgpr, s.low), s.buildCopy(vgpr, s.high)
	}
	halves := s.buildUnmerge(s.halfDst, addend)
	if s.signed {
		s.carry = s.buildInstr(s.carryDst, target.G_XOR, s.carry, s.buildICmp(s.carryDst, "slt", halves[1], s.zero))
	}
	low, lowCarry, high, carry := s.materializeDst(s.halfDst), s.materializeDst(s.carryDst), s.materializeDst(s.halfDst), s.materializeDst(s.carryDst)
	s.insertInstr(target.G_UADDO, mir.Def(low), mir.Def(lowCarry), mir.Use(s.low), mir.Use(halves[0]))
	s.insertInstr(target.G_UADDE, mir.Def(high), mir.Def(carry), mir.Use(s.high), mir.Use(halves[1]), mir.Use(lowCarry))
	if s.signed {
		carry = s.buildInstr(s.carryDst, target.G_XOR, s.carry, carry)
	}
	s.low, s.high, s.carry = low, high, carry
}
