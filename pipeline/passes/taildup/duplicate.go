package taildup

// The driver of the pass and its edits to the CFG.

import (
	"cmp"
	"slices"

	"mirstep/mir"
	"mirstep/mir/adt"
	"mirstep/mir/target"
	"mirstep/pipeline"
)

// A tailDuplicator holds the state of the pass for one function. It corresponds to LLVM's TailDuplicator.
type tailDuplicator struct {
	*pipeline.PassContext
	branchAnalysis mir.BranchAnalysis
	// preRegAlloc is true for the early pass, which runs in SSA form.
	preRegAlloc                       bool
	defaultLimit, indirectBranchLimit blockSizeLimit
	maxPreds, maxSuccs                int
	rewriter                          *ssaRewriter // nil after register allocation

	// lastDeclineRule maps {tail, pred} to the rule that last declined that edge, and {tail, NoBlock} to the rule that last
	// declined the block. Later rounds record a decline only if its rule differs.
	lastDeclineRule map[[2]mir.BlockID]*pipeline.Rule
	// lastChangeStep holds, by BlockID, the last step that changed the block's instructions or edges.
	lastChangeStep      []pipeline.StepID
	factsArena          *adt.Arena[blockFacts]
	lastDuplicationStep pipeline.StepID
	// pendingBug is a bug that affected a decision whose step has not begun yet.
	pendingBug *pipeline.Bug
}

// tailDuplicateBlocks runs the pass: it visits every block but the entry, in rounds, until a round changes nothing.
func tailDuplicateBlocks(r *pipeline.PassContext, passName string) {
	d := &tailDuplicator{
		PassContext:         r,
		branchAnalysis:      r.BranchAnalysis(passName),
		preRegAlloc:         passName == earlyPassName,
		defaultLimit:        blockSizeLimit{r.IntOption(sizeOption), "-" + sizeOption.Name},
		indirectBranchLimit: blockSizeLimit{r.IntOption(indirectSizeOption), "-" + indirectSizeOption.Name},
		maxPreds:            r.IntOption(predSizeOption),
		maxSuccs:            r.IntOption(succSizeOption),
		lastDeclineRule:     map[[2]mir.BlockID]*pipeline.Rule{},
		lastChangeStep:      r.AllocScratch[pipeline.StepID](r.BlockLimit(), 0),
		factsArena:          r.Arena[blockFacts](),
	}
	if d.preRegAlloc {
		r.OverrideProperties(mir.ResetNoPHIs)
		d.rewriter = newSSARewriter(d)
	}
	switch definition := r.IRDefinition(); {
	case definition.HasAttribute("optnone") || r.IntOption(limitOption) == 0 || len(r.Layout()) == 0:
		return
	case definition.HasAttribute("optsize") || definition.HasAttribute("minsize"):
		d.defaultLimit = blockSizeLimit{1, "the limit in a function that is optimized for size"}
	case r.Module().HasProfileSummary:
		r.AbortUnsupported(mir.NoInstr, "with a profile, %s uses block frequencies, which mirstep does not compute; `mirstep -- llc …` records llc's own pass", passName)
	}
	if d.preRegAlloc && !r.HasProperty(mir.IsSSA) {
		r.AbortUnsupported(mir.NoInstr, "%s requires a function in SSA form", passName)
	}
	entry := r.Layout()[0]
	for round, changed := 1, true; changed; round++ {
		changed = false
		r.RunPhase(roundName(round), func() {
			// NextBlock is still valid for a block that was just deleted.
			for b := r.NextBlock(entry); b != mir.NoBlock; b = r.NextBlock(b) {
				changed = d.tailDuplicateAndUpdate(b) || changed
			}
		})
	}
}

// reproduceBugInNextStep reports whether bug is enabled. If so, the next step that begins is marked with it.
func (d *tailDuplicator) reproduceBugInNextStep(bug *pipeline.Bug) bool {
	if d.IsBugEnabled(bug) {
		d.pendingBug = bug
	}
	return d.IsBugEnabled(bug)
}

// tailDuplicateAndUpdate duplicates tail into every predecessor that accepts it, deletes tail if it becomes dead (LLVM's
// removeDeadBlock), and reports whether anything changed. It includes the logic of LLVM's tailDuplicate.
func (d *tailDuplicator) tailDuplicateAndUpdate(tail mir.BlockID) bool {
	d.pendingBug = nil
	isSimple := d.isSimpleBB(tail)
	reason := d.shouldTailDuplicate(tail, isSimple)
	if reason.rule != nil {
		d.recordDecline(tail, mir.NoBlock, reason)
		return false
	}
	preds := uniqueBlocks(d.Block(tail).Preds)
	checkPred := d.canTailDuplicate
	if isSimple {
		checkPred = d.canDuplicateSimpleBB
	}
	var acceptedPreds, declinedPreds []mir.BlockID
	var declineRules []*pipeline.Rule
	for _, pred := range preds {
		rule := checkPred(tail, pred)
		if rule == nil {
			acceptedPreds = append(acceptedPreds, pred)
		} else {
			declinedPreds, declineRules = append(declinedPreds, pred), append(declineRules, rule)
		}
	}
	shouldMerge := !isSimple && len(d.Block(tail).Preds)-len(acceptedPreds) == 1 && !slices.Contains(acceptedPreds, d.PrevBlock(tail)) && d.canMerge(tail)
	for n, pred := range declinedPreds {
		if !shouldMerge {
			d.recordDecline(tail, pred, declineReason{rule: declineRules[n], otherBlock: pred})
		}
	}
	if len(preds) == 0 {
		d.recordDecline(tail, mir.NoBlock, declineReason{rule: ruleNoPreds})
	}
	if len(acceptedPreds) == 0 && !shouldMerge {
		return false
	}
	var changed bool
	switch {
	case d.preRegAlloc:
		changed = d.tailDuplicateInSSA(tail, isSimple, acceptedPreds, declinedPreds, shouldMerge)
	case isSimple:
		changed = d.applyToEachPred(ruleBypass, tail, acceptedPreds, d.duplicateSimpleBB)
	default:
		changed = d.applyToEachPred(ruleDuplicate, tail, acceptedPreds, d.duplicateIntoPred)
		if shouldMerge {
			changed = d.mergeIntoLayoutPred(tail) || changed
		}
	}
	if changed && d.isDead(tail) {
		d.beginDeletion(tail)
		d.EraseBlock(tail)
	}
	return changed
}

// uniqueBlocks returns a copy of blocks without duplicates. Only invalid input lists a predecessor twice.
func uniqueBlocks(blocks []mir.BlockID) []mir.BlockID {
	sorted := append(make([]mir.BlockID, 0, 16), blocks...)
	slices.Sort(sorted)
	if len(slices.Compact(sorted)) == len(blocks) {
		return slices.Clone(blocks)
	}
	var unique []mir.BlockID
	for _, b := range blocks {
		if !slices.Contains(unique, b) {
			unique = append(unique, b)
		}
	}
	return unique
}

func (d *tailDuplicator) isDead(b mir.BlockID) bool {
	return len(d.Block(b).Preds) == 0 && !d.HasBlockAttribute(b, mir.AddressTaken)
}

// applyToEachPred calls change for each of preds in a step of its own, and reports whether preds is non-empty.
func (d *tailDuplicator) applyToEachPred(rule *pipeline.Rule, tail mir.BlockID, preds []mir.BlockID, change func(tail, pred mir.BlockID)) bool {
	for n, pred := range preds {
		d.beginDuplication(rule, tail, preds[n:n+1])
		change(tail, pred)
	}
	return len(preds) > 0
}

// duplicateSimpleBB retargets the branches of pred from the simple block tail to its only successor. LLVM's function of this name
// also loops over the predecessors.
//
//	bb.0: BEQ %0, $zero, %bb.2    →    bb.0: BEQ %0, $zero, %bb.5
//	bb.2: J %bb.5
func (d *tailDuplicator) duplicateSimpleBB(tail, pred mir.BlockID) {
	newDest, next := d.Block(tail).Succs[0].To, d.NextBlock(pred)
	branches, _ := d.branchAnalysis.AnalyzeBranch(d.Function, pred)
	retarget := func(b mir.BlockID) mir.BlockID {
		b = cmp.Or(b, next)
		if b == tail {
			return newDest
		}
		return b
	}
	if branches.Condition == mir.NoInstr {
		branches.NotTaken = branches.Taken
	}
	branches.Taken, branches.NotTaken = retarget(branches.Taken), retarget(branches.NotTaken)
	if branches.Taken == branches.NotTaken {
		branches.Condition, branches.NotTaken = mir.NoInstr, mir.NoBlock
	}
	if branches.NotTaken == next {
		branches.NotTaken = mir.NoBlock
	}
	location := d.FindBranchDebugLoc(pred)
	d.branchAnalysis.RemoveBranch(d.Editor, pred)
	if d.HasEdge(pred, newDest) {
		d.RemoveSuccessor(pred, tail)
		d.NormalizeSuccProbs(pred)
	} else {
		d.ReplaceSuccessor(pred, tail, newDest)
	}
	if branches.Taken != next || branches.NotTaken != mir.NoBlock {
		d.branchAnalysis.InsertBranch(d.Editor, pred, branches, location)
	}
}

// duplicateIntoPred replaces the branch from pred to tail by a copy of tail.
//
//	bb.1: J %bb.3            →    bb.1: $v0 = ADDu $v0, $a1
//	bb.3: $v0 = ADDu $v0, $a1           RetRA
//	      RetRA
func (d *tailDuplicator) duplicateIntoPred(tail, pred mir.BlockID) {
	if d.wouldFollowTerminator(tail, pred) {
		d.ReproduceBug(bugCopyAfterTerminator)
	}
	d.branchAnalysis.RemoveBranch(d.Editor, pred)
	d.duplicateInstructions(tail, pred, false)
	succs := slices.Clone(d.Block(tail).Succs)
	for n := range succs {
		succs[n].Probability = d.Block(tail).SuccProbability(n)
		if len(succs) > 1 && d.ReproduceBug(bugDropsProbability) {
			succs[n].Probability = mir.ProbabilityUnknown
		}
	}
	d.SetSuccessors(pred, succs)
}

// duplicateInstructions appends a copy of each instruction of tail to pred, as LLVM's duplicateInstruction does. If
// eraseOriginals is true, it erases the instructions of tail.
func (d *tailDuplicator) duplicateInstructions(tail, pred mir.BlockID, eraseOriginals bool) {
	d.AddTargetBlock(pred)
	for i := range d.Instrs(tail) {
		if d.Opcode(i).IsPHI() && d.preRegAlloc {
			d.rewriter.processPHI(i, pred, true)
			continue
		}
		clone := d.CloneInstr(i, mir.InsertPoint{Block: pred})
		if d.Opcode(i) == target.CFI_INSTRUCTION {
			d.SetAttrs(clone, mir.Attrs{Flags: d.Attrs(i).Flags, DebugLoc: d.firstDebugLoc(pred, clone)})
		} else if d.preRegAlloc && !d.IsBundledWithPred(i) {
			d.rewriter.rewriteOperands(clone)
		}
		if eraseOriginals {
			d.Erase(i)
		}
	}
	if d.preRegAlloc {
		d.rewriter.appendCopies(pred)
	}
}

// firstDebugLoc returns the debug location of the first non-debug instruction of b other than excluded.
func (d *tailDuplicator) firstDebugLoc(b mir.BlockID, excluded mir.InstrID) mir.StringID {
	for i := range d.Instrs(b) {
		if !d.Opcode(i).IsDebug() && i != excluded {
			return d.Attrs(i).DebugLoc
		}
	}
	return 0
}

// hasOnlyBranchTerminators reports whether removing the branches of b leaves it without a terminator.
func (d *tailDuplicator) hasOnlyBranchTerminators(b mir.BlockID) bool {
	first := d.FirstTerminator(b)
	return first == mir.NoInstr || d.BundleHasFlag(first, target.Branch)
}

// removeBranchToTail removes the branch to tail from its layout predecessor, whose other terminators prevent a merge. It reports
// whether there was such a branch.
func (d *tailDuplicator) removeBranchToTail(tail mir.BlockID) bool {
	prev := d.PrevBlock(tail)
	if branches, _ := d.branchAnalysis.AnalyzeBranch(d.Function, prev); branches.Taken == mir.NoBlock {
		d.recordDecline(tail, prev, declineReason{rule: ruleTerminator, otherBlock: prev})
		return false
	}
	d.beginDuplication(ruleRemoveBranch, tail, []mir.BlockID{prev})
	return d.branchAnalysis.RemoveBranch(d.Editor, prev)
}

// mergeIntoLayoutPred moves the instructions and successors of tail into its layout predecessor, after register allocation. It
// reports whether anything changed.
func (d *tailDuplicator) mergeIntoLayoutPred(tail mir.BlockID) bool {
	prev := d.PrevBlock(tail)
	if !d.hasOnlyBranchTerminators(prev) {
		return d.removeBranchToTail(tail)
	}
	d.beginDuplication(ruleMerge, tail, []mir.BlockID{prev})
	d.AddTargetBlock(prev)
	d.branchAnalysis.RemoveBranch(d.Editor, prev)
	for i := range d.Instrs(tail) {
		d.Move(i, mir.InsertPoint{Block: prev})
	}
	d.MoveSuccessors(tail, prev)
	return true
}

// tailDuplicateInSSA duplicates tail into acceptedPreds, merges it into its layout predecessor if shouldMerge is true, and
// updates SSA form, all in one step. If tail becomes dead, it is left empty for the caller to delete.
func (d *tailDuplicator) tailDuplicateInSSA(tail mir.BlockID, isSimple bool, acceptedPreds, declinedPreds []mir.BlockID, shouldMerge bool) bool {
	prev, succs := d.PrevBlock(tail), d.Block(tail).Succs
	isMergeBlocked := shouldMerge && !d.hasOnlyBranchTerminators(prev)
	if isMergeBlocked && len(acceptedPreds) == 0 {
		return d.removeBranchToTail(tail)
	}
	rule, change, destBlocks := ruleDuplicate, d.duplicateIntoPred, acceptedPreds
	shouldMerge = shouldMerge && !isMergeBlocked
	if shouldMerge {
		destBlocks = append(slices.Clip(acceptedPreds), prev)
	}
	if isSimple {
		rule, change = ruleBypass, d.duplicateSimpleBB
	} else if len(acceptedPreds) == 0 {
		rule = ruleMerge
	}
	d.beginDuplication(rule, tail, destBlocks)
	d.rewriter.reset(tail)
	for _, pred := range acceptedPreds {
		change(tail, pred)
	}
	if shouldMerge || isMergeBlocked {
		d.branchAnalysis.RemoveBranch(d.Editor, prev)
	}
	if shouldMerge {
		d.duplicateInstructions(tail, prev, true)
		d.MoveSuccessors(tail, prev)
	}
	for _, pred := range declinedPreds {
		if !isSimple && !slices.Contains(destBlocks, pred) && len(d.Block(pred).Succs) == 1 {
			d.rewriter.copyPHIValuesIntoPred(pred)
		}
	}
	isTailDead := d.isDead(tail)
	d.rewriter.updateSuccessorsPHIs(succs, destBlocks, isTailDead)
	if isTailDead {
		d.SetSuccessors(tail, nil)
		for i := range d.Instrs(tail) {
			d.Erase(i)
		}
	}
	d.rewriter.updateSSA()
	return true
}
