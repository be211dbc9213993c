package regbank

// This file has the integer extension helpers that regbankselect and amdgpu-regbanklegalize share.

import (
	"mirstep/mir"
	"mirstep/mir/target"
)

// extendOpFor returns the extension of an operation's first source that preserves the low bits of its result, like
// getExtendOp.
func extendOpFor(opcode target.Opcode) target.Opcode {
	switch opcode {
	case target.G_ASHR, target.G_SMIN, target.G_SMAX, target.G_ABS:
		return target.G_SEXT
	case target.G_LSHR, target.G_UMIN, target.G_UMAX:
		return target.G_ZEXT
	}
	return target.G_ANYEXT
}

// extendedTrueValue returns the result of applying extension to the s1 value true.
func extendedTrueValue(extension target.Opcode) int64 {
	if extension == target.G_SEXT {
		return -1
	}
	return 1
}

// extendLow32IntoHigh32 builds the high half of the extension of low to 64 bits. A shift amount is created in bank.
func (b *builder) extendLow32IntoHigh32(d dstOp, bank bankID, extension target.Opcode, low target.Reg) target.Reg {
	switch extension {
	case target.G_ZEXT:
		return b.buildConstant(d, 0)
	case target.G_SEXT:
		return b.buildInstr(d, target.G_ASHR, low, b.buildConstant(dstInBank(bank, s32), 31))
	}
	return b.buildInstr(d, target.G_IMPLICIT_DEF)
}

// unpackV2S16Operation replaces the scalar <2 x s16> operation i by one s32 operation for each element, and a
// G_BUILD_VECTOR_TRUNC. It corresponds to lowerUnpackBitShift, lowerUnpackMinMax and lowerUnpackAExt.
func (b *builder) unpackV2S16Operation(i mir.InstrID) {
	var lows, highs []target.Reg
	for n := 1; n < len(b.Operands(i)); n++ {
		low, high := b.unpackV2S16ToS32(b.operandReg(i, n), extendOpFor(b.Opcode(i)))
		lows, highs = append(lows, low), append(highs, high)
	}
	low := b.buildInstr(sgpr32, b.Opcode(i), lows...)
	b.buildInstr(dstReg(b.Result(i)), target.G_BUILD_VECTOR_TRUNC, low, b.buildInstr(sgpr32, b.Opcode(i), highs...))
	b.eraseInstr(i)
}

// unpackV2S16ToS32 extends each element of packed to s32. It also corresponds to unpackZExt, unpackSExt and unpackAExt.
func (b *builder) unpackV2S16ToS32(packed target.Reg, extension target.Opcode) (low, high target.Reg) {
	word := b.buildInstr(sgpr32, target.G_BITCAST, packed)
	buildMask := func() target.Reg { return b.buildInstr(sgpr32, target.G_AND, word, b.buildConstant(sgpr32, 0xffff)) }
	buildShift := func(opcode target.Opcode) target.Reg {
		return b.buildInstr(sgpr32, opcode, word, b.buildConstant(sgpr32, 16))
	}
	switch {
	case extension == target.G_SEXT:
		return b.buildSExtInReg(sgpr32, word, 16), buildShift(target.G_ASHR)
	case extension == target.G_ANYEXT:
		return word, buildShift(target.G_LSHR)
	case b.cse != nil: // amdgpu-regbanklegalize builds the low element first
		return buildMask(), buildShift(target.G_LSHR)
	}
	high = buildShift(target.G_LSHR)
	return buildMask(), high
}
