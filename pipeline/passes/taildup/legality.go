package taildup

// Legality and profitability: which blocks are duplicated, and into which predecessors.

import (
	"math"
	"slices"
	"strings"

	"mirstep/mir"
	"mirstep/mir/target"
	"mirstep/pipeline"
)

var (
	sizeOption         = pipeline.NewIntOption("tail-dup-size", 2, "maximum instructions in a block to tail-duplicate (default: 2)")
	indirectSizeOption = pipeline.NewIntOption("tail-dup-indirect-size", 20, "the same before register allocation, if it ends in an indirect branch (default: 20)")
	predSizeOption     = pipeline.NewIntOption("tail-dup-pred-size", 16, "do not duplicate a block with PHIs that exceeds this and -tail-dup-succ-size (default: 16)")
	succSizeOption     = pipeline.NewIntOption("tail-dup-succ-size", 16, "the same limit for successors; see -tail-dup-pred-size (default: 16)")
	// A release build of llc does not count duplications, so only the value 0 has an effect.
	limitOption = pipeline.NewIntOption("tail-dup-limit", math.MaxUint32, "")
	options     = []pipeline.Option{sizeOption, indirectSizeOption, predSizeOption, succSizeOption, limitOption, pipeline.NewBoolOption("tail-dup-verify", false, "")}
)

// computedGotoSize is the minimum size limit for a computed goto after register allocation. Each copy of such a dispatch block
// gets its own entry in the branch predictor.
const computedGotoSize = 10

// A blockSizeLimit is the maximum instruction count of a block to duplicate, with the origin of that number for messages.
type blockSizeLimit struct {
	maxInstrs int
	origin    string
}

// A declineReason says why a block is not duplicated, at all or into one predecessor. The zero value means that it may be.
type declineReason struct {
	rule *pipeline.Rule
	// instr and otherBlock are the instruction and the block that the rule refers to, if any.
	instr      mir.InstrID
	otherBlock mir.BlockID
}

// isSimpleBB reports whether b has a single successor and contains at most an unconditional branch, so that its predecessors can
// branch directly to that successor.
func (d *tailDuplicator) isSimpleBB(b mir.BlockID) bool {
	first := d.FirstInstr(b)
	for first != mir.NoInstr && (d.Opcode(first).IsDebug() || d.Opcode(first) == target.PSEUDO_PROBE) {
		first = d.NextInstr(first)
	}
	return len(d.Block(b).Succs) == 1 && len(d.Block(b).Preds) > 0 && (first == mir.NoInstr || d.IsUnconditionalBranch(first))
}

// canFallThrough reports whether control can reach the layout successor of b directly. As in MachineBasicBlock::canFallThrough,
// an explicit branch to that block counts.
func (d *tailDuplicator) canFallThrough(b mir.BlockID) bool {
	next := d.NextBlock(b)
	if next == mir.NoBlock || !d.HasEdge(b, next) {
		return false
	}
	branches, isAnalyzable := d.branchAnalysis.AnalyzeBranch(d.Function, b)
	if !isAnalyzable {
		return !d.BundleHasFlag(d.BundleStart(d.LastInstr(b)), target.Barrier)
	}
	return branches.CanFallThrough() || branches.Taken == next || branches.NotTaken == next
}

func (d *tailDuplicator) hasIndirectBranch(b mir.BlockID) bool {
	return d.BundleHasFlag(d.BundleStart(d.LastInstr(b)), target.IndirectBranch)
}

// sizeLimitFor returns the size limit that applies to b.
func (d *tailDuplicator) sizeLimitFor(b mir.BlockID) blockSizeLimit {
	succs := d.Block(b).Succs
	switch {
	case !d.hasIndirectBranch(b):
	case d.preRegAlloc:
		return d.indirectBranchLimit
	case d.defaultLimit.maxInstrs < computedGotoSize && len(succs) > 0 &&
		!slices.ContainsFunc(succs, func(e mir.Edge) bool { return !d.HasBlockAttribute(e.To, mir.IRAddressTaken) }):
		return blockSizeLimit{computedGotoSize, "the limit for a computed goto"}
	}
	return d.defaultLimit
}

// bundleSize returns how many instructions the bundle that starts at i counts towards the size limit.
func (d *tailDuplicator) bundleSize(i mir.InstrID) int {
	switch opcode := d.Opcode(i); {
	case opcode == target.BUNDLE:
		return len(slices.Collect(d.BundleInstrs(i))) - 1
	case opcode.IsDebug() && d.reproduceBugInNextStep(bugDebugValueCounts):
	case opcode.IsPHI() || d.Desc(i).Is(target.Meta):
		return 0
	}
	return 1
}

var noConvergentFlag = mir.InstrFlagsByName("noconvergent")

// checkDuplicable returns the rule that forbids duplicating the bundle that starts at i, or nil.
func (d *tailDuplicator) checkDuplicable(i mir.InstrID) *pipeline.Rule {
	switch attrs, descFlags := d.Attrs(i), d.BundleFlags(i); {
	case descFlags&target.NotDuplicable != 0 && d.Opcode(i) != target.CFI_INSTRUCTION, d.Opcode(i) == target.INLINEASM_BR,
		attrs.Annotations != 0 && strings.Contains(d.Text(attrs.Annotations), "-instr-symbol"):
		return ruleNotDuplicable
	case mir.HasInlineAsmProperty(d.Function, i, "isconvergent"), attrs.Flags&noConvergentFlag == 0 && descFlags&target.Convergent != 0:
		return ruleConvergent
	case d.preRegAlloc && descFlags&target.Return != 0:
		return ruleReturn
	case d.preRegAlloc && descFlags&target.Call != 0:
		return ruleCall
	}
	return nil
}

// shouldTailDuplicate returns the reason not to duplicate b into any predecessor, or the zero value if b is a candidate.
func (d *tailDuplicator) shouldTailDuplicate(b mir.BlockID, isSimple bool) declineReason {
	if d.canFallThrough(b) {
		return declineReason{rule: ruleFallsThrough, otherBlock: d.NextBlock(b)}
	}
	if d.HasEdge(b, b) {
		return declineReason{rule: ruleSingleBlockLoop}
	}
	remaining := d.sizeLimitFor(b).maxInstrs
	for i := d.FirstInstr(b); i != mir.NoInstr; i = d.NextBundle(i) {
		if d.Opcode(i).IsPHI() && d.Attrs(i).Annotations == 0 {
			continue
		}
		if rule := d.checkDuplicable(i); rule != nil {
			return declineReason{rule: rule, instr: i}
		}
		remaining -= d.bundleSize(i)
		if remaining < 0 {
			return declineReason{rule: ruleTooLarge, instr: i}
		}
	}
	block := d.Block(b)
	if d.preRegAlloc && len(block.Preds) > d.maxPreds && len(block.Succs) > d.maxSuccs &&
		(d.HasPHIs(b) || slices.ContainsFunc(block.Succs, func(e mir.Edge) bool { return d.HasPHIs(e.To) })) {
		return declineReason{rule: ruleManyEdges}
	}
	for _, edge := range block.Succs {
		for phi := range d.PHIs(edge.To) {
			if d.Operand(phi, d.phiSrcRegOpIdx(phi, b)).SubReg() != target.NoSubReg {
				return declineReason{rule: ruleSubRegInPHI, otherBlock: edge.To}
			}
		}
	}
	// LLVM's canCompletelyDuplicateBB.
	if d.preRegAlloc && !isSimple && !d.hasIndirectBranch(b) {
		for _, pred := range block.Preds {
			if !d.hasUnconditionalExit(pred) {
				return declineReason{rule: rulePartialDuplication, otherBlock: pred}
			}
		}
	}
	return declineReason{}
}

// hasUnconditionalExit reports whether b has at most one successor, and an analyzable, unconditional branch or none.
func (d *tailDuplicator) hasUnconditionalExit(b mir.BlockID) bool {
	if len(d.Block(b).Succs) > 1 {
		return false
	}
	branches, isAnalyzable := d.branchAnalysis.AnalyzeBranch(d.Function, b)
	return isAnalyzable && branches.Condition == mir.NoInstr
}

// canTailDuplicate returns the rule that forbids duplicating tail into pred, or nil.
func (d *tailDuplicator) canTailDuplicate(tail, pred mir.BlockID) *pipeline.Rule {
	switch {
	case !d.hasUnconditionalExit(pred):
		return ruleConditionalPred
	case d.HasBlockAttribute(tail, mir.InlineAsmBrIndirectTarget) && !d.reproduceBugInNextStep(bugAsmGoto):
		return ruleAsmGotoTarget
	case d.NextBlock(pred) == tail && d.canFallThrough(pred):
		return ruleFallThroughPred
	case d.wouldFollowTerminator(tail, pred) && !d.IsBugEnabled(bugCopyAfterTerminator):
		return ruleTerminator
	}
	return nil
}

// wouldFollowTerminator reports whether duplicating tail would put a non-terminator after a terminator of pred.
func (d *tailDuplicator) wouldFollowTerminator(tail, pred mir.BlockID) bool {
	return !d.hasOnlyBranchTerminators(pred) && d.FirstNonPHI(tail).Before != d.FirstTerminator(tail)
}

// canDuplicateSimpleBB returns the rule that forbids pred to branch past the simple block tail, or nil. It has the checks of
// LLVM's duplicateSimpleBB, including bothUsedInPHI.
func (d *tailDuplicator) canDuplicateSimpleBB(tail, pred mir.BlockID) *pipeline.Rule {
	newDest := d.Block(tail).Succs[0].To
	_, isAnalyzable := d.branchAnalysis.AnalyzeBranch(d.Function, pred)
	switch {
	case slices.ContainsFunc(d.Block(pred).Succs, func(e mir.Edge) bool { return d.IsEHPadOrInlineAsmBrTarget(e.To) }):
		return ruleNonBranchEdge
	case d.HasEdge(pred, newDest) && d.HasPHIs(newDest):
		return ruleBothUsedInPHI
	case !isAnalyzable:
		return ruleUnanalyzable
	}
	return nil
}

// canMerge reports whether tail can be merged into its layout predecessor, provided that it has no other predecessor.
func (d *tailDuplicator) canMerge(tail mir.BlockID) bool {
	prev := d.PrevBlock(tail)
	if len(d.Block(prev).Succs) != 1 || d.HasBlockAttribute(tail, mir.AddressTaken) {
		return false
	}
	branches, isAnalyzable := d.branchAnalysis.AnalyzeBranch(d.Function, prev)
	return isAnalyzable && branches.Condition == mir.NoInstr && (branches.Taken == mir.NoBlock || branches.Taken == tail) &&
		(d.HasEdge(prev, tail) || d.reproduceBugInNextStep(bugMergeWithoutEdge))
}

// phiSrcRegOpIdx returns the index of the operand of phi that comes from pred, and aborts the pass if there is none. It
// corresponds to LLVM's getPHISrcRegOpIdx.
func (d *tailDuplicator) phiSrcRegOpIdx(phi mir.InstrID, pred mir.BlockID) int {
	n := d.FindPHIInput(phi, pred)
	if n < 0 {
		d.AbortUnsupported(phi, "this PHI has no incoming value from predecessor %s", d.BlockName(pred))
	}
	return n
}
