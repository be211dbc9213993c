package longbranch

import (
	"mirstep/mir"
	"mirstep/mir/adt"
)

// splitBlocks splits every block that ends in two branches, and measures all blocks. It corresponds to initMBBInfo.
func (p *pass) splitBlocks() {
	p.mayNeedSplit = false
	for _, b := range p.Layout() {
		if p.endsInTwoBranches(b) {
			p.splitMBB(b)
			p.mayNeedSplit = p.mayNeedSplit || p.endsInTwoBranches(b)
		}
		p.blockInfos.measureBlock(b)
	}
}

// endsInTwoBranches skips debug instructions, as LLVM does with getNonDebugInstr.
func (p *pass) endsInTwoBranches(b mir.BlockID) bool {
	last := p.LastNonDebugInstr(b)
	return p.IsDirectBranch(last) && p.IsDirectBranch(p.PrevNonDebugInstr(last))
}

// splitMBB moves the second of the two branches that end b to a new block, so that each can be expanded independently.
//
//	bb.1: BEQ $a0, $zero, %bb.3  =>  bb.1: BEQ $a0, $zero, %bb.3
//	      B %bb.4                    bb.5: B %bb.4
func (p *pass) splitMBB(b mir.BlockID) {
	last := p.LastNonDebugInstr(b)
	firstTarget := p.branchTargetOrAbort(p.PrevNonDebugInstr(last))
	step := p.BeginBlockStep(ruleSplit, b, last)
	newBlock := p.NewSplitBlockAfter(b)
	p.describeSplit(b, newBlock, last)
	p.MoveSuccessors(b, newBlock)
	if p.HasEdge(newBlock, firstTarget) && (firstTarget != p.branchTargetOrAbort(last) || p.ReproduceBug(bugSplitDropsSuccessor)) {
		p.RemoveSuccessor(newBlock, firstTarget)
		p.NormalizeSuccProbs(newBlock)
	}
	p.SetSuccessors(b, []mir.Edge{{To: newBlock, Probability: mir.ProbabilityUnknown}, {To: firstTarget, Probability: mir.ProbabilityUnknown}})
	p.SpliceTail(last, newBlock)
	p.blockInfos.measureBlock(newBlock)
	if p.IsRecording() {
		p.splitSteps = adt.Extend(p.splitSteps, int(newBlock)+1)
		p.splitSteps[newBlock] = step
	}
}

// branchTargetOrAbort returns the block operand of branch, like getTargetMBB. It aborts the pass if there is none.
func (p *pass) branchTargetOrAbort(branch mir.InstrID) mir.BlockID {
	if p.BranchTarget(branch) == mir.NoBlock {
		p.AbortUnsupported(branch, "%s needs a block as the target of %s", passName, p.Desc(branch).Name)
	}
	return p.BranchTarget(branch)
}
