package isa

import (
	"slices"
	"sync"

	"mirstep/mir"
	"mirstep/mir/target"
)

// An inlineConstantSet identifies the values that an operand can encode as inline constants.
type inlineConstantSet string

// The sets that operandtypes.tsv refers to.
const (
	anyConstant   inlineConstantSet = "any" // not a source operand
	intConstants  inlineConstantSet = "int"
	b32Constants  inlineConstantSet = "b32"
	b64Constants  inlineConstantSet = "b64"
	f16Constants  inlineConstantSet = "f16"
	bf16Constants inlineConstantSet = "bf16"
)

// inlineFloats holds the bit patterns of ±0.5, ±1, ±2, ±4 and, last, 1/2π in each floating-point format.
var inlineFloats = map[inlineConstantSet][]uint64{
	b32Constants:  {0x3f000000, 0xbf000000, 0x3f800000, 0xbf800000, 0x40000000, 0xc0000000, 0x40800000, 0xc0800000, 0x3e22f983},
	b64Constants:  {0x3fe0 << 48, 0xbfe0 << 48, 0x3ff0 << 48, 0xbff0 << 48, 0x4000 << 48, 0xc000 << 48, 0x4010 << 48, 0xc010 << 48, 0x3fc45f306dc9c882},
	f16Constants:  {0x3800, 0xb800, 0x3c00, 0xbc00, 0x4000, 0xc000, 0x4400, 0xc400, 0x3118},
	bf16Constants: {0x3f00, 0xbf00, 0x3f80, 0xbf80, 0x4000, 0xc000, 0x4080, 0xc080, 0x3e22},
}

// operandTypeInfo is a row of operandtypes.tsv.
type operandTypeInfo struct {
	inlineConstants inlineConstantSet
	acceptsLiteral  bool
}

var operandTypes = sync.OnceValue(func() []operandTypeInfo {
	types := make([]operandTypeInfo, operandTypeTable.IDLimit())
	for id, row := range operandTypeTable.Rows() {
		types[id] = operandTypeInfo{inlineConstantSet(row[0]), row[1] != ""}
	}
	return types
})

// isSrcOperand reports whether operands of type t accept both registers and immediates, like AMDGPU::isSISrcOperand.
func isSrcOperand(t target.OperandType) bool { return operandTypes()[t].inlineConstants != anyConstant }

// CanUseLiteral reports whether operands of type t accept any 32-bit literal, like SIRegisterInfo::opCanUseLiteralConstant.
func CanUseLiteral(t target.OperandType) bool { return operandTypes()[t].acceptsLiteral }

// IsInlineConstant reports whether o is an inline constant for operands of type t, like SIInstrInfo::isInlineConstant.
func (st *Subtarget) IsInlineConstant(o mir.Operand, t target.OperandType) bool {
	return o.IsImm() && st.isInlinableLiteral(o.Imm(), operandTypes()[t].inlineConstants)
}

// IsInlinableLiteral32 reports whether value is an inline constant for a 32-bit operand.
func (st *Subtarget) IsInlinableLiteral32(value int64) bool {
	return st.isInlinableLiteral(value, b32Constants)
}

// IsInlinableLiteral64 reports whether value is an inline constant for a 64-bit operand.
func (st *Subtarget) IsInlinableLiteral64(value int64) bool {
	return st.isInlinableLiteral(value, b64Constants)
}

func (st *Subtarget) isInlinableLiteral(value int64, set inlineConstantSet) bool {
	bits := uint64(value)
	switch set {
	case anyConstant:
		return true
	case intConstants, b64Constants:
	case b32Constants:
		value, bits = int64(int32(value)), uint64(uint32(value))
	case f16Constants, bf16Constants:
		if value < -1<<15 || value >= 1<<16 || !st.has16BitInsts {
			return false
		}
		value, bits = int64(int16(value)), uint64(uint16(value))
	default:
		return false
	}
	if -16 <= value && value <= 64 {
		return true
	}
	floats := inlineFloats[set]
	index := slices.Index(floats, bits)
	return index >= 0 && (st.hasInv2PiInlineImm || index < len(floats)-1)
}
