package isa

import (
	"slices"
	"strings"

	"mirstep/amdgpu/isa/op"
	"mirstep/mir"
	"mirstep/mir/target"
)

var conditionalBranches = []target.Opcode{op.S_CBRANCH_SCC0, op.S_CBRANCH_SCC1, op.S_CBRANCH_VCCZ, op.S_CBRANCH_VCCNZ, op.S_CBRANCH_EXECZ, op.S_CBRANCH_EXECNZ}

// BranchAnalysis returns st, which implements the branch hooks of SIInstrInfo.
func (st *Subtarget) BranchAnalysis() mir.BranchAnalysis { return st }

// AnalyzeBranch corresponds to SIInstrInfo::analyzeBranch and analyzeBranchImpl. It skips the terminators that only modify exec, and
// accepts at most one conditional branch followed by at most one S_BRANCH.
func (*Subtarget) AnalyzeBranch(f *mir.Function, b mir.BlockID) (branches mir.BranchInfo, isAnalyzable bool) {
	i := f.FirstTerminator(b)
	for i != mir.NoInstr && strings.HasPrefix(f.Desc(i).Name, "S_") && strings.HasSuffix(f.Desc(i).Name, "_term") {
		i = f.NextBundle(i)
	}
	if i == mir.NoInstr {
		return branches, true
	}
	branches.Taken = f.BranchTarget(i)
	if !slices.Contains(conditionalBranches, f.Opcode(i)) {
		return branches, f.Opcode(i) == op.S_BRANCH && branches.Taken != mir.NoBlock
	}
	branches.Condition, i = i, f.NextBundle(i)
	branches.NotTaken = f.BranchTarget(i)
	return branches, branches.Taken != mir.NoBlock && (i == mir.NoInstr || f.Opcode(i) == op.S_BRANCH && branches.NotTaken != mir.NoBlock)
}

// RemoveBranch corresponds to SIInstrInfo::removeBranch. It keeps the terminators that modify exec.
func (*Subtarget) RemoveBranch(e *mir.Editor, b mir.BlockID) (removed bool) {
	for i := e.FirstTerminator(b); i != mir.NoInstr; {
		next := e.NextBundle(i)
		if e.BundleHasFlag(i, target.Branch|target.Return) {
			e.EraseBundle(i)
			removed = true
		}
		i = next
	}
	return removed
}

// InsertBranch corresponds to SIInstrInfo::insertBranch. It preserves the killed and undef flags of the condition register.
func (st *Subtarget) InsertBranch(e *mir.Editor, b mir.BlockID, branches mir.BranchInfo, location mir.StringID) {
	end, attrs, jumpTarget := mir.InsertPoint{Block: b}, mir.Attrs{DebugLoc: location}, branches.Taken
	if branches.Condition != mir.NoInstr {
		i := e.Insert(end, attrs, e.Opcode(branches.Condition), mir.BlockOperand(branches.Taken))
		e.SetOperand(mir.OperandRef{Instr: i, Index: 1}, e.Operand(i, 1).With(e.Operand(branches.Condition, 1).Flags&(mir.Killed|mir.Undef)))
		st.FixImplicitOperands(e, i)
		jumpTarget = branches.NotTaken
	}
	if jumpTarget != mir.NoBlock {
		e.Insert(end, attrs, op.S_BRANCH, mir.BlockOperand(jumpTarget))
	}
}
