package isa

// The properties of the branch opcodes, and the branch hooks of MipsInstrInfo.

import (
	"sync"

	"mirstep/mips/isa/op"
	"mirstep/mir"
	"mirstep/mir/target"
)

// BranchInfo describes a direct branch opcode.
type BranchInfo struct {
	// OffsetBits is the width of the signed byte offset, or 0 for a jump within a 256 MB segment.
	OffsetBits int
	// Opposite is the opcode with the reversed condition, or 0 (getOppositeBranchOpc in LLVM).
	Opposite target.Opcode
	// isAnalyzable is true for the opcodes that getAnalyzableBrOpc accepts.
	isAnalyzable bool
}

// IsOffsetInRange reports whether the branch can encode offset, like MipsInstrInfo::isBranchOffsetInRange.
func (b BranchInfo) IsOffsetInRange(offset int64) bool {
	return mir.SignExtend(offset, b.OffsetBits) == offset
}

type opcodes = []target.Opcode

// branchGroups groups the branch opcodes by their properties in LLVM 22. In oppositePairs, elements 2n and 2n+1 are opposites.
var branchGroups = []struct {
	offsetBits              int
	isAnalyzable            bool
	oppositePairs, unpaired opcodes
}{
	{0, true, nil, opcodes{op.J, op.J_MM}},
	{8, false, opcodes{op.BEQZ16_MM, op.BNEZ16_MM}, opcodes{op.BEQZC16_MMR6, op.BNEZC16_MMR6}},
	{11, false, nil, opcodes{op.B16_MM, op.BC16_MMR6}},
	{17, true, opcodes{op.BEQ_MM, op.BNE_MM, op.BEQZC_MM, op.BNEZC_MM}, opcodes{op.B_MM}},
	{17, false, opcodes{op.BGTZ_MM, op.BLEZ_MM, op.BGEZ_MM, op.BLTZ_MM, op.BC1T_MM, op.BC1F_MM, op.BC1EQZC_MMR6, op.BC1NEZC_MMR6},
		opcodes{op.BGEZAL_MM, op.BLTZAL_MM, op.BC2EQZC_MMR6, op.BC2NEZC_MMR6, op.BEQZALC_MMR6, op.BNEZALC_MMR6, op.BGEZALC_MMR6, op.BLTZALC_MMR6,
			op.BGTZALC_MMR6, op.BLEZALC_MMR6, op.BOVC_MMR6, op.BNVC_MMR6, op.BPOSGE32_MM, op.BPOSGE32C_MMR3}},
	{18, true, opcodes{op.BEQ, op.BNE, op.BGTZ, op.BLEZ, op.BGEZ, op.BLTZ, op.BC1T, op.BC1F,
		op.BEQ64, op.BNE64, op.BGTZ64, op.BLEZ64, op.BGEZ64, op.BLTZ64, op.BBIT0, op.BBIT1, op.BBIT032, op.BBIT132,
		op.BEQC, op.BNEC, op.BGEC, op.BLTC, op.BGEUC, op.BLTUC, op.BGTZC, op.BLEZC, op.BGEZC, op.BLTZC,
		op.BEQC64, op.BNEC64, op.BGEC64, op.BLTC64, op.BGEUC64, op.BLTUC64, op.BGTZC64, op.BLEZC64, op.BGEZC64, op.BLTZC64,
		op.BEQC_MMR6, op.BNEC_MMR6, op.BGEC_MMR6, op.BLTC_MMR6, op.BGEUC_MMR6, op.BLTUC_MMR6, op.BGTZC_MMR6, op.BLEZC_MMR6, op.BGEZC_MMR6, op.BLTZC_MMR6},
		opcodes{op.B}},
	{18, false, opcodes{op.BC1EQZ, op.BC1NEZ, op.BZ_B, op.BNZ_B, op.BZ_H, op.BNZ_H, op.BZ_W, op.BNZ_W, op.BZ_D, op.BNZ_D, op.BZ_V, op.BNZ_V},
		opcodes{op.BAL, op.BAL_BR, op.BAL_BR_MM, op.BEQL, op.BNEL, op.BGEZL, op.BLTZL, op.BGTZL, op.BLEZL, op.BC1TL, op.BC1FL,
			op.BGEZAL, op.BLTZAL, op.BGEZALL, op.BLTZALL, op.BC2EQZ, op.BC2NEZ, op.BOVC, op.BNVC, op.BPOSGE32,
			op.BEQZALC, op.BNEZALC, op.BGEZALC, op.BLTZALC, op.BGTZALC, op.BLEZALC}},
	{23, true, opcodes{op.BEQZC, op.BNEZC, op.BEQZC64, op.BNEZC64, op.BEQZC_MMR6, op.BNEZC_MMR6}, nil},
	{27, true, nil, opcodes{op.BC_MMR6}},
	{27, false, nil, opcodes{op.BALC_MMR6}},
	{28, true, nil, opcodes{op.BC}},
	{28, false, nil, opcodes{op.BALC}},
}

var branchInfos = sync.OnceValue(func() map[target.Opcode]BranchInfo {
	infos := map[target.Opcode]BranchInfo{}
	for _, group := range branchGroups {
		for n, opcode := range group.oppositePairs {
			infos[opcode] = BranchInfo{group.offsetBits, group.oppositePairs[n^1], group.isAnalyzable}
		}
		for _, opcode := range group.unpaired {
			infos[opcode] = BranchInfo{group.offsetBits, 0, group.isAnalyzable}
		}
	}
	return infos
})

// LookupBranch returns the properties of opcode, or the zero value if it is not a direct branch.
func LookupBranch(opcode target.Opcode) BranchInfo { return branchInfos()[opcode] }

// BranchAnalysis returns st, or nil for MIPS16, whose separate branch opcodes are not supported.
func (st *Subtarget) BranchAnalysis() mir.BranchAnalysis {
	if st.InMips16Mode {
		return nil
	}
	return st
}

func isAnalyzableBranch(f *mir.Function, i mir.InstrID) bool {
	return i != mir.NoInstr && LookupBranch(f.Opcode(i)).isAnalyzable && f.BranchTarget(i) != mir.NoBlock
}

// AnalyzeBranch corresponds to MipsInstrInfo::analyzeBranch. It examines the last two bundles of b.
func (*Subtarget) AnalyzeBranch(f *mir.Function, b mir.BlockID) (branches mir.BranchInfo, isAnalyzable bool) {
	last := f.LastNonDebugInstr(b)
	if !f.BundleHasFlag(last, target.Terminator) || !isAnalyzableBranch(f, last) {
		return branches, !f.BundleHasFlag(last, target.Terminator)
	}
	first := f.PrevNonDebugInstr(last)
	switch {
	case f.BundleHasFlag(first, target.Terminator):
		isAnalyzable = isAnalyzableBranch(f, first) && !f.IsUnconditionalBranch(first) && f.IsUnconditionalBranch(last) && !f.BundleHasFlag(f.BundleStart(f.PrevInstr(first)), target.Terminator)
		return mir.BranchInfo{Taken: f.BranchTarget(first), NotTaken: f.BranchTarget(last), Condition: first}, isAnalyzable
	case f.IsUnconditionalBranch(last):
		return mir.BranchInfo{Taken: f.BranchTarget(last)}, true
	}
	return mir.BranchInfo{Taken: f.BranchTarget(last), Condition: last}, true
}

// RemoveBranch corresponds to MipsInstrInfo::removeBranch. It erases the delay slots together with the branches.
func (*Subtarget) RemoveBranch(e *mir.Editor, b mir.BlockID) (removed bool) {
	for range 2 {
		if last := e.LastNonDebugInstr(b); isAnalyzableBranch(e.Function, last) {
			e.EraseBundle(last)
			removed = true
		}
	}
	return removed
}

// InsertBranch corresponds to MipsInstrInfo::insertBranch. A later pass fills the delay slots.
func (st *Subtarget) InsertBranch(e *mir.Editor, b mir.BlockID, branches mir.BranchInfo, location mir.StringID) {
	end, attrs, jumpTarget := mir.InsertPoint{Block: b}, mir.Attrs{DebugLoc: location}, branches.Taken
	if condition := branches.Condition; condition != mir.NoInstr {
		last := e.NumExplicitOperands(condition) - 1
		e.Insert(end, attrs, e.Opcode(condition), append(e.Operands(condition)[:last:last], mir.BlockOperand(branches.Taken))...)
		jumpTarget = branches.NotTaken
	}
	if jumpTarget == mir.NoBlock {
		return
	}
	jump := st.SelectOpcode(op.J, op.J_MM)
	if st.IsPIC {
		jump = st.SelectOpcode(op.B, op.B_MM)
	}
	e.Insert(end, attrs, jump, mir.BlockOperand(jumpTarget))
}

// SelectOpcode returns micro in microMIPS mode, and standard otherwise.
func (st *Subtarget) SelectOpcode(standard, micro target.Opcode) target.Opcode {
	if st.InMicroMipsMode {
		return micro
	}
	return standard
}
