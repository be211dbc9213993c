package longbranch

// The instruction sequences of a long branch.

import (
	"mirstep/mips/isa"
	"mirstep/mips/isa/op"
	"mirstep/mir"
	"mirstep/mir/target"
)

// pointerSizeInfo holds the registers, opcodes and stack adjustment of a long branch for one pointer size.
type pointerSizeInfo struct {
	at, sp, ra                                                   target.Reg
	frameSize                                                    int64
	addImm, add, store, load, addOffsetPart                      target.Opcode
	jumpReg, jumpCompact, jumpHazardBarrier, jumpHazardBarrierR6 target.Opcode
}

var (
	pointer32 = pointerSizeInfo{op.AT, op.SP, op.RA, 8, op.ADDiu, op.ADDu, op.SW, op.LW, op.LONG_BRANCH_ADDiu, op.JR, op.JIC, op.JR_HB, op.JR_HB_R6}
	pointer64 = pointerSizeInfo{op.AT_64, op.SP_64, op.RA_64, 16, op.DADDiu, op.DADDu, op.SD, op.LD, op.LONG_BRANCH_DADDiu, op.JR64, op.JIC64, op.JR_HB64, op.JR_HB64_R6}
)

// selectPointerSizeInfo returns the pointerSizeInfo of the ABI, and whether the R6 jump opcodes of that size are available.
func (b builder) selectPointerSizeInfo() (info *pointerSizeInfo, hasR6 bool) {
	if b.st.ABI == isa.N64 {
		return &pointer64, b.st.HasMips64r6
	}
	return &pointer32, b.st.HasMips32r6
}

// The operand flags that select 16 bits of an address.
const (
	flagHighest = "target-flags(mips-highest)"
	flagHigher  = "target-flags(mips-higher)"
	flagAbsHi   = "target-flags(mips-abs-hi)"
	flagAbsLo   = "target-flags(mips-abs-lo)"
)

// emitPICLongBranch emits a position-independent jump. A branch-and-link to balTarget, the next block, puts that block's address
// in $ra, which is saved on the stack. For O32 before R6:
//
//	bb.10: $sp = ADDiu $sp, -8
//	       SW $ra, $sp, 0
//	       $at = LONG_BRANCH_LUi %hi(target - bb.11)
//	       BAL_BR %bb.11 { $at = LONG_BRANCH_ADDiu $at, %lo(target - bb.11) }
//	bb.11: $at = ADDu $ra, $at
//	       $ra = LW $sp, 0
//	       JR $at { $sp = ADDiu $sp, 8 }
func (b builder) emitPICLongBranch(targetBlock, balTarget mir.BlockID) {
	info, _ := b.selectPointerSizeInfo()
	at, sp := mir.Use(info.at), mir.Use(info.sp)
	useConstantOffset := b.ReproduceBug(bugConstantOffset)
	distance := b.ranges[targetBlock].start - b.ranges[b.PrevBlock(b.insertPoint.Block)].end + info.frameSize*2
	emitOffsetPart := func(opcode, immOpcode target.Opcode, flag string, first ...mir.Operand) mir.InstrID {
		operands := append(make([]mir.Operand, 0, 4), first...)
		if useConstantOffset {
			return b.emit(immOpcode, append(operands, mir.Imm(map[string]int64{flagAbsHi: (distance + 0x8000) >> 16, flagAbsLo: mir.SignExtend(distance, 16)}[flag]))...)
		}
		return b.emit(opcode, append(operands, b.BlockOperandWithFlags(flag, targetBlock), mir.BlockOperand(balTarget))...)
	}
	b.emit(info.addImm, mir.Def(info.sp), sp, mir.Imm(-info.frameSize))
	b.emit(info.store, mir.Use(info.ra), sp, mir.Imm(0))
	if info == &pointer64 {
		emitOffsetPart(info.addOffsetPart, info.addImm, flagAbsHi, mir.Def(info.at), mir.Use(op.ZERO_64))
		b.emit(op.DSLL, mir.Def(info.at), at, mir.Imm(16))
	} else {
		emitOffsetPart(op.LONG_BRANCH_LUi, op.LUi, flagAbsHi, mir.Def(info.at))
	}
	if (b.st.HasMips32r6 || b.st.InMicroMipsMode) && b.ReproduceBug(bugClassicOpcodes) {
		classic := *b.st
		classic.HasMips32r6, classic.HasMips64r6, classic.InMicroMipsMode = false, false, false
		defer func(st *isa.Subtarget) { b.st = st }(b.st)
		b.st = &classic
	}
	if b.st.HasMips32r6 {
		emitOffsetPart(info.addOffsetPart, info.addImm, flagAbsLo, mir.Def(info.at), at)
		b.emit(b.st.SelectOpcode(op.BALC, op.BALC_MMR6), mir.BlockOperand(balTarget))
	} else {
		b.emit(b.st.SelectOpcode(op.BAL_BR, op.BAL_BR_MM), mir.BlockOperand(balTarget))
		b.BundleWithPred(emitOffsetPart(info.addOffsetPart, info.addImm, flagAbsLo, mir.Def(info.at), at))
	}

	b.insertPoint = mir.InsertPoint{Block: balTarget}
	b.emit(info.add, mir.Def(info.at), mir.Use(info.ra), at)
	b.emit(info.load, mir.Def(info.ra), sp, mir.Imm(0))
	jump, isSandboxed := b.buildProperJumpMI(), b.st.IsNaCl && info == &pointer32
	if isSandboxed {
		b.SetAlignment(targetBlock, 16)
	}
	hasSlot := b.Desc(jump).Is(target.DelaySlot)
	// The NaCl sandbox forbids modifying $sp in a delay slot.
	if hasSlot && !isSandboxed {
		b.BundleWithPred(b.emit(info.addImm, mir.Def(info.sp), sp, mir.Imm(info.frameSize)))
		return
	}
	if hasSlot {
		b.emitBundledNop()
	}
	b.insertPoint.Before = jump
	b.emit(info.addImm, mir.Def(info.sp), sp, mir.Imm(info.frameSize))
}

// buildProperJumpMI emits the indirect jump through $at that the subtarget requires.
func (b builder) buildProperJumpMI() mir.InstrID {
	switch info, hasR6 := b.selectPointerSizeInfo(); {
	case b.st.UseIndirectJumpsHazard && hasR6:
		return b.emit(info.jumpHazardBarrierR6, mir.Use(info.at))
	case b.st.UseIndirectJumpsHazard:
		return b.emit(info.jumpHazardBarrier, mir.Use(info.at))
	case hasR6:
		return b.emit(b.st.SelectOpcode(info.jumpCompact, op.JIC_MMR6), mir.Use(info.at), mir.Imm(0))
	default:
		return b.emit(info.jumpReg, mir.Use(info.at))
	}
}

// emitStaticLongBranch emits the shortest jump that reaches the target: BC, J within a 256 MB segment, or a jump through $at.
func (b builder) emitStaticLongBranch(s branchSpan) {
	const segmentBits = 28
	from, to := b.ranges[s.from].end+wordSize, b.ranges[s.to].start
	if from < to {
		to += 2 * wordSize
	}
	switch {
	case b.st.HasMips32r6 && isa.LookupBranch(op.BC).IsOffsetInRange(s.offset):
		b.SetRule(ruleByBC)
		b.emit(b.st.SelectOpcode(op.BC, op.BC_MMR6), mir.BlockOperand(s.to))
		return
	case from>>segmentBits == to>>segmentBits || b.ReproduceBug(bugJumpAcrossSegment):
		b.SetRule(ruleByJump)
		b.emit(op.J, mir.BlockOperand(s.to))
		b.emitBundledNop()
		return
	}
	b.SetRule(ruleByRegister)
	if b.st.ABI == isa.N64 {
		b.emit(op.LONG_BRANCH_LUi2Op_64, mir.Def(op.AT_64), b.BlockOperandWithFlags(flagHighest, s.to))
		for _, flag := range []string{flagHigher, flagAbsHi, flagAbsLo} {
			b.emit(op.LONG_BRANCH_DADDiu2Op, mir.Def(op.AT_64), mir.Use(op.AT_64), b.BlockOperandWithFlags(flag, s.to))
			if flag != flagAbsLo {
				b.emit(op.DSLL, mir.Def(op.AT_64), mir.Use(op.AT_64), mir.Imm(16))
			}
		}
	} else {
		b.emit(op.LONG_BRANCH_LUi2Op, mir.Def(op.AT), b.BlockOperandWithFlags(flagAbsHi, s.to))
		b.emit(op.LONG_BRANCH_ADDiu2Op, mir.Def(op.AT), mir.Use(op.AT), b.BlockOperandWithFlags(flagAbsLo, s.to))
	}
	b.buildProperJumpMI()
}
