package regbank

// This file has the lowerings that legalize_table.go refers to. Each replaces the current instruction after the operand
// actions have been applied.

import (
	"mirstep/mir"
	"mirstep/mir/target"
)

// Where LLVM has a single equivalent, a lowering has the name of its LoweringMethodID.
var (
	unpackV2S16        = lowering{ruleUnpack, func(l *legalizer) { l.unpackV2S16Operation(l.instr) }}
	scalarizeToS16     = lowering{ruleUnpack, (*legalizer).lowerSplitTo16}
	splitTo32          = lowering{ruleSplit, (*legalizer).lowerSplitTo32}
	splitTo32SExtInReg = lowering{ruleSplit, (*legalizer).lowerSplitTo32SExtInReg}
	ext32To64          = lowering{ruleSplit, (*legalizer).lowerExt32To64}
	scalarBFE          = lowering{ruleScalarField, (*legalizer).lowerScalarBFE}
	vectorBFE          = lowering{ruleVectorField, (*legalizer).lowerVectorBFE}
	uniCstExt          = lowering{ruleWiden, (*legalizer).lowerUniCstExt}
	vccExtToSel        = lowering{ruleMaskToNumber, (*legalizer).lowerVccExtToSel}
	uniExtToSel        = lowering{ruleConditionToNumber, (*legalizer).lowerUniExtToSel}
	vgprToVccCopy      = lowering{ruleNumberToMask, (*legalizer).lowerVgprToVccCopy}
	widenMMOToS32      = lowering{ruleWidenLoad, func(l *legalizer) { l.widenMMOToS32(l.instr) }}
	widenLoad          = lowering{ruleWidenLoad, func(l *legalizer) { l.widenLoad(l.instr, l.typeOf(l.result()).NarrowTo(32)) }}
	splitLoad          = lowering{ruleSplitLoad, (*legalizer).lowerSplitLoad}
)

// lowerPairwise splits each source in two with split, applies the operation to the low parts and then to the high parts,
// and merges the results.
func (l *legalizer) lowerPairwise(part dstOp, split func(target.Reg) (low, high target.Reg)) {
	var lows, highs []target.Reg
	for n := 1; n < len(l.Operands(l.instr)); n++ {
		low, high := split(l.operand(n))
		lows, highs = append(lows, low), append(highs, high)
	}
	flags, opcode := l.Attrs(l.instr).Flags, l.Opcode(l.instr)
	low := l.buildWithFlags(part, flags, opcode, lows...)
	l.buildMerge(dstReg(l.result()), low, l.buildWithFlags(part, flags, opcode, highs...))
	l.eraseInstr(l.instr)
}

// lowerSplitTo16 replaces a scalar <2 x s16> operation by two s16 operations. Each source is split as in
// unpackAExtTruncS16.
func (l *legalizer) lowerSplitTo16() {
	elementDst := dstInBank(sgpr, s16)
	l.lowerPairwise(elementDst, func(packed target.Reg) (low, high target.Reg) {
		low, high = l.unpackV2S16ToS32(packed, target.G_ANYEXT)
		return l.buildInstr(elementDst, target.G_TRUNC, low), l.buildInstr(elementDst, target.G_TRUNC, high)
	})
}

// lowerSplitTo32 replaces a 64-bit operation in vgpr by two 32-bit operations. Both use the same s1 condition, so this
// also implements lowerSplitTo32Select.
func (l *legalizer) lowerSplitTo32() {
	half := dstInBank(vgpr, halfSizedType(l.typeOf(l.result())))
	l.lowerPairwise(half, func(r target.Reg) (low, high target.Reg) {
		if l.typeOf(r).Matches(s1) {
			return r, r
		}
		halves := l.buildUnmerge(half, r)
		return halves[0], halves[1]
	})
}

// lowerSplitTo32SExtInReg splits a 64-bit G_SEXT_INREG in vgpr.
func (l *legalizer) lowerSplitTo32SExtInReg() {
	halves, bits := l.buildUnmerge(vgpr32, l.operand(1)), l.Operand(l.instr, 2).Imm()
	if bits > 32 {
		halves[1] = l.buildSExtInReg(vgpr32, halves[1], bits-32)
	} else {
		// G_FREEZE makes both halves derive from the same value, even if the source is poison.
		halves[0] = l.buildInstr(vgpr32, target.G_FREEZE, halves[0])
		if bits < 32 {
			halves[0] = l.buildSExtInReg(vgpr32, halves[0], bits)
		}
		halves[1] = l.extendLow32IntoHigh32(vgpr32, sgpr, target.G_SEXT, halves[0])
	}
	l.buildMerge(dstReg(l.result()), halves...)
	l.eraseInstr(l.instr)
}

// lowerExt32To64 replaces an extension to s64 by a merge of the source and a high half.
func (l *legalizer) lowerExt32To64() {
	bank, low := l.bankOf(l.result()), l.operand(1)
	l.buildMerge(dstReg(l.result()), low, l.extendLow32IntoHigh32(dstInBank(bank, s32), bank, l.Opcode(l.instr), low))
	l.eraseInstr(l.instr)
}

// lowerUniCstExt replaces a widened boolean constant by 0 or 1.
func (l *legalizer) lowerUniCstExt() {
	value, _ := l.ConstantValue(l.Operand(l.instr, 1))
	l.buildConstant(dstReg(l.result()), value&1)
	l.eraseInstr(l.instr)
}

// buildSelectFromBool builds the current instruction, an extension of a boolean, as a G_SELECT of two constants in
// constantDst. It returns the result and the constant 0.
func (l *legalizer) buildSelectFromBool(d, constantDst dstOp) (result, zero target.Reg) {
	trueValue := l.buildConstant(constantDst, extendedTrueValue(l.Opcode(l.instr)))
	zero = l.buildConstant(constantDst, 0)
	return l.buildInstr(d, target.G_SELECT, l.operand(1), trueValue, zero), zero
}

// lowerUniExtToSel replaces the extension of a uniform boolean by a G_SELECT.
func (l *legalizer) lowerUniExtToSel() {
	l.buildSelectFromBool(dstReg(l.result()), dstInBank(sgpr, l.typeOf(l.result())))
	l.eraseInstr(l.instr)
}

// lowerVccExtToSel replaces the extension of a lane mask by a G_SELECT.
//
//	%1:vgpr(s32) = G_SEXT %0:vcc(s1)
//
// becomes
//
//	%2:vgpr(s32) = G_CONSTANT i32 -1
//	%3:vgpr(s32) = G_CONSTANT i32 0
//	%1:vgpr(s32) = G_SELECT %0, %2, %3
func (l *legalizer) lowerVccExtToSel() {
	defer l.eraseInstr(l.instr)
	if t := l.typeOf(l.result()); !t.Matches(s64) {
		l.buildSelectFromBool(dstReg(l.result()), dstInBank(vgpr, t))
		return
	}
	low, high := l.buildSelectFromBool(vgpr32, vgpr32)
	switch l.Opcode(l.instr) {
	case target.G_SEXT:
		high = low
	case target.G_ANYEXT:
		high = l.buildInstr(vgpr32, target.G_IMPLICIT_DEF)
	}
	l.buildMerge(dstReg(l.result()), low, high)
}

// lowerVgprToVccCopy replaces a truncation from vgpr to a lane mask by (source & 1) != 0.
func (l *legalizer) lowerVgprToVccCopy() {
	source := l.operand(1)
	sourceDst := dstInBank(vgpr, l.typeOf(source))
	lowestBit := l.materializeDst(sourceDst)
	if sourceDst.typ.Matches(s64) {
		halves := l.buildUnmerge(vgpr32, source)
		low := l.buildInstr(vgpr32, target.G_AND, halves[0], l.buildConstant(vgpr32, 1))
		l.buildMerge(dstReg(lowestBit), low, l.buildInstr(vgpr32, target.G_AND, halves[1], l.buildConstant(vgpr32, 0)))
	} else {
		l.buildInstr(dstReg(lowestBit), target.G_AND, source, l.buildConstant(sourceDst, 1))
	}
	l.buildICmp(dstReg(l.result()), "ne", lowestBit, l.buildConstant(sourceDst, 0))
	l.eraseInstr(l.instr)
}

// lowerSplitLoad splits a 96-bit load into 64 and 32 bits, and a larger load into parts of 128 bits.
func (l *legalizer) lowerSplitLoad() {
	t, bits := l.typeOf(l.result()), 128
	if t.SizeInBits() == 96 {
		bits = 64
	}
	l.splitLoad(l.instr, bits, t.NarrowTo(32), func(base target.Reg, offset int64) target.Reg {
		bank := l.bankOf(base)
		return l.buildWithFlags(dstInBank(bank, l.typeOf(base)), objectPtrOffsetFlags, target.G_PTR_ADD, base,
			l.buildConstant(dstInBank(bank, mir.Scalar(l.sizeInBits(base))), offset))
	})
}
