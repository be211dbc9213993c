package mir

import (
	"mirstep/mir/target"
)

// BranchInfo describes how a block ends. It holds the TBB, FBB and Cond results of TargetInstrInfo::analyzeBranch.
type BranchInfo struct {
	// Taken is the target of the conditional branch, or else of the unconditional one. It is NoBlock if the block only falls
	// through.
	Taken BlockID
	// NotTaken is the target of an unconditional branch after the conditional one, or NoBlock.
	NotTaken BlockID
	// Condition is the conditional branch, or NoInstr. Its operands remain readable after it is erased.
	Condition InstrID
}

// CanFallThrough reports whether control can continue into the layout successor.
func (b BranchInfo) CanFallThrough() bool {
	return b.Taken == NoBlock || b.Condition != NoInstr && b.NotTaken == NoBlock
}

// A BranchAnalysis is the part of TargetInstrInfo that analyzes and rewrites branches.
type BranchAnalysis interface {
	// AnalyzeBranch describes the terminators of b (TargetInstrInfo::analyzeBranch, whose result is the negation of known). It
	// handles a fall-through, a conditional branch, an unconditional branch, and the last two in sequence.
	AnalyzeBranch(f *Function, b BlockID) (branches BranchInfo, known bool)
	// RemoveBranch erases the branches that AnalyzeBranch describes, and reports whether there were any
	// (TargetInstrInfo::removeBranch).
	RemoveBranch(e *Editor, b BlockID) bool
	// InsertBranch appends branches to b. The conditional one copies the condition of branches.Condition
	// (TargetInstrInfo::insertBranch).
	InsertBranch(e *Editor, b BlockID, branches BranchInfo, location StringID)
}

// IsDirectBranch reports whether the bundle at head is a conditional or unconditional branch that is not indirect.
func (f *Function) IsDirectBranch(head InstrID) bool {
	return f.BundleFlags(head)&(target.Branch|target.IndirectBranch) == target.Branch
}

// IsUnconditionalBranch reports whether the bundle at head is a direct branch that is always taken
// (MachineInstr::isUnconditionalBranch).
func (f *Function) IsUnconditionalBranch(head InstrID) bool {
	return f.BundleFlags(head)&(target.Branch|target.IndirectBranch|target.Barrier) == target.Branch|target.Barrier
}

// BranchTarget returns the first block operand of i, or NoBlock.
func (f *Function) BranchTarget(i InstrID) BlockID {
	for _, o := range f.Operands(i) {
		if o.Kind == KindBlock {
			return o.Block()
		}
	}
	return NoBlock
}

// FindBranchDebugLoc returns the merged debug location of b's branches (MachineBasicBlock::findBranchDebugLoc).
func (e *Editor) FindBranchDebugLoc(b BlockID) (location StringID) {
	first := true
	for i := e.FirstTerminator(b); i != NoInstr; i = e.NextBundle(i) {
		switch {
		case !e.BundleHasFlag(i, target.Branch):
		case first:
			location, first = e.Attrs(i).DebugLoc, false
		default:
			location = e.MergeDebugLocs(location, e.Attrs(i).DebugLoc)
		}
	}
	return location
}
