package regbank

// This file is the second phase of amdgpu-regbanklegalize, which corresponds to AMDGPURegBankLegalizeCombiner. It removes
// copies from vgpr through sgpr back to vgpr, and the s1 values in sgpr that the rules leave.

import (
	"slices"

	"mirstep/amdgpu/isa"
	"mirstep/amdgpu/isa/op"
	"mirstep/mir"
	"mirstep/mir/analysis"
	"mirstep/mir/target"
	"mirstep/pipeline"
)

// runCombiner visits each instruction once, in layout order.
func (l *legalizer) runCombiner() {
	for _, block := range l.Layout() {
		for l.instr = range l.Instrs(block) {
			switch {
			case !l.HasInstr(l.instr):
			case l.Opcode(l.instr) == target.COPY && l.operand(1).IsVirtual():
				l.BeginStepIfEdited(ruleStayInVGPR, l.instr, l.tryCombineCopy)
			case l.Opcode(l.instr) == target.G_ANYEXT && l.typeOf(l.operand(1)).Matches(s1) &&
				l.defWithOpcode(l.operand(1), target.G_TRUNC) != mir.NoInstr:
				l.BeginStep(ruleNoBoolean, l.instr)
				l.combineS1AnyExt()
			}
		}
	}
}

// tryCombineCopy combines a COPY to vgpr, or a COPY from sgpr to a lane mask (isLaneMask).
func (l *legalizer) tryCombineCopy() {
	result, source := l.result(), l.operand(1)
	switch {
	case l.RegClass(source) != target.NoRegClass:
	case l.assignedBank(result) == vgpr || result.IsPhysical() && l.st.RegFiles(l.Function, result) == isa.VGPR:
		l.tryEliminateReadAnyLane(result, source)
	case result.IsVirtual() && l.bankOf(result) == vcc && l.assignedBank(source) == sgpr:
		// %mask:vcc(s1) = COPY (G_TRUNC %word:sgpr(s32)) is illegal, because a COPY cannot broadcast one bit to all lanes.
		truncation := l.defWithOpcode(source, target.G_TRUNC)
		if truncation == mir.NoInstr {
			l.abortNoRule(nil)
		}
		l.SetRule(ruleConditionToMask)
		l.AddCause(pipeline.Cause{Step: l.DecidingStep(source), Reason: causeHasBank})
		l.setInstr(l.instr)
		one := l.buildConstant(sgpr32, 1)
		l.buildInstr(dstReg(result), op.G_AMDGPU_COPY_VCC_SCC, l.buildInstr(sgpr32, target.G_AND, l.operandReg(truncation, 1), one))
		l.eraseWithDeadDefs()
	}
}

// tryEliminateReadAnyLane erases the COPY from source to result if source was read from a VGPR, and substitutes that VGPR
// (replaceRegWithOrBuildCopy). For example, uses of %2 are replaced by %0 in
//
//	%1:sgpr(s32) = G_AMDGPU_READANYLANE %0:vgpr(s32)
//	%2:vgpr(s32) = COPY %1
func (l *legalizer) tryEliminateReadAnyLane(result, source target.Reg) {
	scalar := source
	if cast := l.defWithOpcode(source, target.G_BITCAST); cast != mir.NoInstr {
		scalar = l.operandReg(cast, 1)
	}
	l.setInstrAndDebugLoc(l.instr)
	parts := l.findReadAnyLaneSrcs(scalar)
	if len(parts) == 0 {
		return
	}
	l.AddCause(pipeline.Cause{Step: l.DecidingStep(scalar), Reason: causeHasBank})
	vector := parts[0]
	if len(parts) > 1 {
		vector = l.buildMerge(dstInBank(vgpr, l.typeOf(scalar)), parts...)
	}
	if scalar != source {
		vector = l.buildInstr(dstInBank(vgpr, l.typeOf(source)), target.G_BITCAST, vector)
	}
	if result.IsVirtual() {
		l.ReplaceRegWith(result, vector)
	} else {
		l.SetRule(ruleStayInVGPRRedefined)
		l.buildInstr(dstReg(result), target.COPY, vector)
	}
	l.eraseWithDeadDefs()
}

// matchDefChain follows the first source of each definition, starting at r, and returns the register that it reaches. The
// definitions must have opcodes, in that order; otherwise it returns NoReg. With one opcode it corresponds to tryMatch.
func (l *legalizer) matchDefChain(r target.Reg, opcodes ...target.Opcode) target.Reg {
	for _, opcode := range opcodes {
		def := l.defWithOpcode(r, opcode)
		if def == mir.NoInstr {
			return target.NoReg
		}
		r = l.operandReg(def, 1)
	}
	return r
}

var mergeOpcodes = []target.Opcode{target.G_MERGE_VALUES, target.G_BUILD_VECTOR, target.G_CONCAT_VECTORS}

// findReadAnyLaneSrcs returns the VGPR that scalar was read from, or one VGPR for each of its parts, or nil. It
// corresponds to getReadAnyLaneSrcs and tryMatchMergeReadAnyLane.
func (l *legalizer) findReadAnyLaneSrcs(scalar target.Reg) []target.Reg {
	const readAnyLane = op.G_AMDGPU_READANYLANE
	for _, pattern := range [...][]target.Opcode{{readAnyLane}, {target.G_TRUNC, readAnyLane, target.G_ANYEXT},
		{target.G_ANYEXT, target.G_TRUNC, readAnyLane}} {
		if vector := l.matchDefChain(scalar, pattern...); vector != target.NoReg {
			return []target.Reg{vector}
		}
	}
	if merge := l.defWithOpcode(l.srcRegIgnoringCopies(scalar), mergeOpcodes...); merge != mir.NoInstr {
		var parts []target.Reg
		for _, o := range l.Operands(merge)[1:] {
			parts = append(parts, l.matchDefChain(o.Reg(), readAnyLane))
		}
		if slices.Contains(parts, target.NoReg) {
			return nil
		}
		return l.tryMatchUnmergeDefs(parts)
	}
	// scalar can also be one result of an unmerge of a merge.
	unmerge := l.defWithOpcode(l.srcRegIgnoringCopies(scalar), target.G_UNMERGE_VALUES)
	if unmerge == mir.NoInstr {
		return nil
	}
	count, n := l.numExplicitDefs(unmerge), l.FindDefOperand(unmerge, scalar)
	if merge := l.defWithOpcode(l.srcRegIgnoringCopies(l.operandReg(unmerge, count)), mergeOpcodes...); merge != mir.NoInstr &&
		len(l.Operands(merge)) == count+1 && n >= 0 {
		if part := l.operandReg(merge, n+1); l.typeOf(part).Matches(l.typeOf(scalar)) && l.matchDefChain(part, readAnyLane) != target.NoReg {
			return []target.Reg{l.matchDefChain(part, readAnyLane)}
		}
	}
	return nil
}

// tryMatchUnmergeDefs returns the source of a G_UNMERGE_VALUES if parts are all of its results, in order. Otherwise it
// returns parts.
func (l *legalizer) tryMatchUnmergeDefs(parts []target.Reg) []target.Reg {
	unmerge := l.defWithOpcode(l.srcRegIgnoringCopies(parts[0]), target.G_UNMERGE_VALUES)
	if unmerge == mir.NoInstr || l.numExplicitDefs(unmerge) != len(parts) {
		return parts
	}
	for n := 1; n < len(parts); n++ {
		if l.operandReg(unmerge, n) != parts[n] {
			return parts
		}
	}
	return []target.Reg{l.operandReg(unmerge, len(parts))}
}

// combineS1AnyExt replaces G_ANYEXT (G_TRUNC x to s1) by x, converted to the type of the result. It corresponds to
// tryCombineS1AnyExt.
func (l *legalizer) combineS1AnyExt() {
	result, wide := l.result(), l.matchDefChain(l.operand(1), target.G_TRUNC)
	l.AddCause(pipeline.Cause{Step: l.DecidingStep(l.operand(1)), Reason: causeHasBank})
	l.setInstr(l.instr)
	switch to, from := l.typeOf(result), l.typeOf(wide); {
	case to.Matches(from):
		l.ReplaceRegWith(result, wide)
	case to.Matches(from.WithKind(mir.AnyScalar)):
		l.buildInstr(dstReg(result), target.G_BITCAST, wide)
	case to.Matches(s32) && from.Matches(s64):
		l.ReplaceRegWith(result, l.buildUnmerge(sgpr32, wide)[0])
	case to.Matches(s64) && from.Matches(s32):
		l.SetRule(ruleNoBooleanRedefined)
		l.buildMerge(dstReg(result), wide, l.buildInstr(sgpr32, target.G_IMPLICIT_DEF))
	case to.Matches(s32) && from.Matches(s16):
		l.SetRule(ruleNoBooleanRedefined)
		l.buildInstr(dstReg(result), target.G_ANYEXT, wide)
	case to.Matches(s16) && (from.Matches(s32) || from.Matches(s64)):
		l.SetRule(ruleNoBooleanRedefined)
		// LLVM has no case for s64; a release build of llc treats it like s32.
		l.buildInstr(dstReg(result), target.G_TRUNC, wide)
	default:
		l.abortNoRule(nil)
	}
	l.eraseWithDeadDefs()
}

// eraseWithDeadDefs erases the current instruction, and every instruction that becomes trivially dead as a result.
func (l *legalizer) eraseWithDeadDefs() {
	for worklist := []mir.InstrID{l.instr}; len(worklist) > 0; worklist = worklist[1:] {
		i := worklist[0]
		if !l.HasInstr(i) || i != l.instr && !analysis.IsTriviallyDead(l.Function, i, l.st) {
			continue
		}
		l.eraseInstr(i)
		for _, o := range l.Operands(i) {
			if o.IsUse() {
				worklist = append(worklist, l.VRegDef(o.Reg()))
			}
		}
	}
}
