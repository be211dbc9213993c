package verify

// The checks of successors, PHIs and the order of instructions in a block.

import (
	"mirstep/mir"
	"mirstep/mir/adt"
	"mirstep/mir/target"
)

// VerifyBlock returns the errors in the successor list of b. It corresponds to LLVM's visitMachineBasicBlockBefore.
func (v *Verifier) VerifyBlock(b mir.BlockID) []VerifierError {
	f, succs := v.f, v.f.Block(b).Succs
	v.location, v.errors = VerifierError{Block: b}, nil
	var succSet adt.BitSet
	for _, edge := range succs {
		if succSet.Has(int(edge.To)) {
			v.report("successors", "%s is listed twice as a successor", f.BlockName(edge.To))
		}
		succSet.Add(int(edge.To))
	}
	// An opcode that the target does not know may be a branch.
	last := f.LastNonDebugInstr(b)
	if v.rules == nil || v.rules.BranchAnalysis() == nil || !mir.HasOnlyKnownNames(f, last) ||
		f.BundleHasFlag(last, target.Branch) && mir.DescribeOperandMismatch(f, last) != "" {
		return v.errors
	}
	// The branch analysis also reads the terminators before the last.
	for i := range f.InstrsBefore(last) {
		if !f.Desc(i).Is(target.Terminator) && !f.Opcode(i).IsDebug() && !f.IsBundledWithPred(i) {
			break
		}
		if f.Desc(i).Is(target.Branch) && mir.DescribeOperandMismatch(f, i) != "" {
			return v.errors
		}
	}
	branches, isAnalyzable := v.rules.BranchAnalysis().AnalyzeBranch(f, b)
	if !isAnalyzable {
		return v.errors
	}
	next := mir.NoBlock
	if branches.CanFallThrough() {
		next = f.NextBlock(b)
	}
	for _, dest := range []mir.BlockID{branches.Taken, branches.NotTaken} {
		if dest != mir.NoBlock && !succSet.Has(int(dest)) {
			v.report("successors", "it branches to %s, which is not a successor", f.BlockName(dest))
		}
	}
	if branches.CanFallThrough() && branches.Condition != mir.NoInstr && !succSet.Has(int(next)) {
		v.report("successors", "it can fall through, but the next block in the layout is not a successor")
	}
	for _, edge := range succs {
		if edge.To != next && edge.To != branches.Taken && edge.To != branches.NotTaken && !f.IsEHPadOrInlineAsmBrTarget(edge.To) {
			v.report("successors", "no branch leads to its successor %s", f.BlockName(edge.To))
		}
	}
	return v.errors
}

// checkPlacement checks that PHIs come first and terminators last. The latter is in LLVM's visitMachineBundleBefore.
func (v *Verifier) checkPlacement(i mir.InstrID) {
	f, prev := v.f, v.f.PrevInstr(i)
	if f.Opcode(i).IsPHI() {
		if v.noPHIs || prev != mir.NoInstr && !f.Opcode(prev).IsPHI() {
			v.report("placement", "a PHI must precede all non-PHI instructions, in a function without the noPhis property")
		}
		v.checkPHIOps(i)
	}
	for prev != mir.NoInstr && f.Opcode(prev).IsDebug() {
		prev = f.PrevInstr(prev)
	}
	isBundled := (f.Attrs(i).Flags|f.Attrs(prev).Flags)&mir.BundledPred != 0 || f.Opcode(i) == target.BUNDLE
	// The call of an invoke follows G_INVOKE_REGION_START, which is a terminator.
	if prev != mir.NoInstr && f.Desc(prev).Is(target.Terminator) && f.Opcode(prev) != target.G_INVOKE_REGION_START && !f.Desc(i).Is(target.Terminator) && mir.HasOnlyKnownNames(f, i) && !isBundled {
		v.report("placement", "non-terminator instruction after a terminator")
	}
}

// checkPHIOps checks that the PHI i has an incoming value for each predecessor, and for no other block.
func (v *Verifier) checkPHIOps(i mir.InstrID) {
	f, block := v.f, v.f.BlockOf(i)
	if v.matchesPredOrder(i) {
		return
	}
	unmatched := map[mir.BlockID]bool{}
	for _, pred := range f.Block(block).Preds {
		unmatched[pred] = true
	}
	for _, o := range f.Operands(i) {
		if _, isPred := unmatched[o.Block()]; o.Kind == mir.KindBlock && !isPred {
			v.report("phi", "it has an incoming value from %s, which is not a predecessor", f.BlockName(o.Block()))
		} else if o.Kind == mir.KindBlock {
			unmatched[o.Block()] = false
		}
	}
	for _, pred := range f.Block(block).Preds {
		if unmatched[pred] && v.dominatorTree().IsReachable(block) {
			v.report("phi", "it has no incoming value from predecessor %s", f.BlockName(pred))
		}
	}
}

// matchesPredOrder reports whether phi has exactly one incoming value per predecessor, in the order of the predecessors.
func (v *Verifier) matchesPredOrder(phi mir.InstrID) bool {
	preds := v.f.Block(v.f.BlockOf(phi)).Preds
	for _, o := range v.f.Operands(phi) {
		if o.Kind != mir.KindBlock {
			continue
		}
		if len(preds) == 0 || preds[0] != o.Block() {
			return false
		}
		preds = preds[1:]
	}
	return len(preds) == 0
}
