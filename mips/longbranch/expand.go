package longbranch

import (
	"slices"

	"mirstep/mir"
	"mirstep/mir/target"
)

// expandToLongBranch redirects a branch through new blocks that can reach any address. A conditional branch is reversed, so that
// it skips the new code:
//
//	bb.1: BEQ $a0, $zero, %bb.9  =>  bb.1:  BNE $a0, $zero, %bb.2
//	bb.2: …                          bb.10: J %bb.9
//	                                 bb.2:  …
//
// isAfterNops is true if the branch went out of range only after LLVM's last range check.
func (p *pass) expandToLongBranch(s branchSpan, isAfterNops bool) {
	next, isJump := p.NextBlock(s.from), p.IsUnconditionalBranch(s.branch)
	step := p.beginExpansion(s)
	if isAfterNops && p.ReproduceBug(bugNopsOutOfRange) {
		p.SetRule(ruleLeftFar)
		p.describeBranch(s, outcomeLeftOutOfRange)
		return
	}
	switch {
	case !p.HasEdge(s.from, s.to):
		p.AbortUnsupported(s.branch, "%s is not a successor of %s, which branches to it", p.BlockName(s.to), p.BlockName(s.from))
	case !isJump && next == mir.NoBlock:
		p.AbortUnsupported(s.branch, "the last block of the function ends in a conditional branch")
	case !isJump && s.Opposite == 0:
		p.AbortUnsupported(s.branch, "%s cannot be expanded: LLVM 22 has no branch with the opposite condition", p.Desc(s.branch).Name)
	}
	longBranchBlock := p.NewSplitBlockAfter(s.from)
	if p.ReproduceBug(bugDropsProbability) {
		p.RemoveSuccessor(s.from, s.to)
		p.AddSuccessor(s.from, mir.Edge{To: longBranchBlock})
	} else if !isJump && s.to == next && !p.ReproduceBug(bugForcedBranchToNext) {
		p.AddSuccessor(s.from, mir.Edge{To: longBranchBlock, Probability: mir.ProbabilityUnknown})
	} else {
		p.ReplaceSuccessor(s.from, s.to, longBranchBlock)
	}
	b, last := builder{p, mir.InsertPoint{Block: longBranchBlock}, p.Attrs(s.branch).DebugLoc}, longBranchBlock
	if p.st.IsPIC {
		last = p.NewSplitBlockAfter(longBranchBlock)
		p.AddSuccessor(longBranchBlock, mir.Edge{To: last, Probability: mir.ProbabilityUnknown})
		b.emitPICLongBranch(s.to, last)
	} else {
		b.emitStaticLongBranch(s)
	}
	p.AddSuccessor(last, mir.Edge{To: s.to, Probability: mir.ProbabilityUnknown})
	if isJump {
		p.SetOperand(mir.OperandRef{Instr: s.branch}, mir.BlockOperand(longBranchBlock))
	} else {
		p.replaceBranch(s, next)
	}
	// Measure the blocks now, while their instructions are in the CPU cache.
	p.blockInfos.measureBlock(s.from)
	bytes := p.blockInfos.measureBlock(longBranchBlock)
	if last != longBranchBlock {
		bytes += p.blockInfos.measureBlock(last)
	}
	p.recordInsertion(insertion{step, s.from, bytes})
	for _, block := range []mir.BlockID{s.from, longBranchBlock, last} {
		p.expanded.Add(int(block))
	}
}

// replaceBranch replaces a conditional branch by its opposite with the target to, and keeps the instruction in the delay slot.
func (p *pass) replaceBranch(s branchSpan, to mir.BlockID) {
	operands := slices.Clone(p.Operands(s.branch)[:len(p.Desc(s.branch).Operands)])
	for n, o := range operands {
		if o.IsReg() {
			operands[n] = mir.Use(o.Reg())
		} else if o.Kind == mir.KindBlock {
			operands[n] = mir.BlockOperand(to)
		}
	}
	delaySlot := mir.NoInstr
	if p.BundleHasFlag(s.branch, target.DelaySlot) {
		delaySlot = p.NextInstr(s.branch)
		if !p.IsBundledWithPred(delaySlot) {
			p.AbortUnsupported(s.branch, "%s requires filled delay slots, but no instruction is bundled with this branch", passName)
		}
	}
	builder{p, p.InsertPointBefore(s.branch), p.Attrs(s.branch).DebugLoc}.emit(s.Opposite, operands...)
	for i := range p.BundleInstrs(s.branch) {
		if i != delaySlot {
			p.Erase(i)
		}
	}
}
