package sgprcopies

import (
	"cmp"
	"container/list"
	"slices"

	"mirstep/mir"
	"mirstep/mir/adt"
	"mirstep/mir/target"
	"mirstep/pipeline"
)

// minScalarScore is the lowest score with which a copy stays scalar.
const minScalarScore = 3

var (
	ruleScoreVALU = &pipeline.Rule{Name: "score-valu", Kind: pipeline.KindScore, IsBlameRoot: true, CanFlip: true,
		Description: "Too few SALU instructions depend on this copy to justify a V_READFIRSTLANE_B32, so they move to the VALU."}
	ruleScoreScalar = &pipeline.Rule{Name: "score-scalar", Kind: pipeline.KindScore, IsBlameRoot: true, CanFlip: true,
		Description: "Enough SALU instructions depend on this copy: it becomes V_READFIRSTLANE_B32, and they stay on the SALU."}
	ruleScoreFlipped = &pipeline.Rule{Name: "score-flipped", Kind: pipeline.KindScore, IsBlameRoot: true, CanFlip: true,
		Description: "This decision was flipped on request. It is not what LLVM did."}
)

// maxSiblingCauses limits the siblings that are recorded as causes of a score to the most recent ones. Otherwise N copies could
// have N² causes.
const maxSiblingCauses = 16

// A v2sCopyInfo describes a VGPR-to-SGPR copy that is either moved to the VALU or stays scalar (V2SCopyInfo in LLVM).
type v2sCopyInfo struct {
	instr  mir.InstrID
	result target.Reg
	causes []pipeline.Cause
	// chain lists the SALU instructions that depend on the copy (SChain in LLVM), svCopies the instructions that copy their
	// results to VGPRs (NumSVCopies), and uncounted the other instructions that the traversal visited. Each list is encoded with
	// its own numbering in the scorer.
	chain, svCopies, uncounted spanList
	// remaining lists the keys of the chain that no sibling has moved to the VALU.
	remaining spanList
	// mostSharedKey is the key whose other copies are the siblings. It is -1 until a non-empty chain is scored.
	mostSharedKey int32
	// sourceLeader is the first copy with the same source. The leader holds sourceCount, the number of copies of that source in
	// the tally whose id is tallyID.
	sourceLeader         *v2sCopyInfo
	tallyID, sourceCount int

	siblingPenalty, score, initialScore int
	// A copy with needsVALU is not scored again. A copy with isRetired was queued for the VALU or erased, and no longer counts as
	// a sibling.
	needsVALU, isRetired bool
	// scoredAt and retiredAt are the scorer's retiredCount at the last scoring, and directly after this copy was retired.
	scoredAt, retiredAt int
	// worklistEntry is the copy's entry in the worklist of selectVALUCopies, or nil.
	worklistEntry *list.Element
	// reducedBy lists the most recent of the reductionCount siblings that moved a part of the chain to the VALU.
	reducedBy      []*v2sCopyInfo
	reductionCount int
	step           pipeline.StepID
	// If isFlipped is set, forcedToVALU decides instead of the score.
	isFlipped, forcedToVALU bool
	// isAffectedByAddressReuse is true if bugReusedAddress reverses the decision.
	isAffectedByAddressReuse bool
}

// A scorer decides for each copy whether the SALU work that depends on it outweighs the cost of keeping it scalar.
type scorer struct {
	*pass
	copies   []*v2sCopyInfo
	analyzed adt.BitSet
	marks    []visitMarks // indexed by InstrID
	// traversalID distinguishes the marks of the current traversal from older ones.
	traversalID int32

	chainInstrs, svCopyInstrs, uncountedInstrs instrNumbering
	// LLVM identifies a chain instruction by its address, which a newer instruction may have reused.
	allocator allocatorModel
	siblings  *siblingIndex
	// retiredCount counts the copies that were selected for the VALU, including those of dry runs.
	retiredCount int
	tally        sourceTally

	// Buffers that are reused for every copy.
	stack         []mir.InstrID
	spanBuffers   [3]spanList
	siblingBuffer []int32

	copyArena     *adt.Arena[v2sCopyInfo]
	copyListArena *adt.Arena[*v2sCopyInfo]
	spanArena     *adt.Arena[span]
}

// A sourceTally counts the distinct sources of the unretired copies that reach a key. It is valid while retiredCount is
// unchanged.
type sourceTally struct {
	key                           int32
	id, retiredCount, sourceCount int
}

func newScorer(p *pass) scorer {
	f := p.Function
	return scorer{pass: p, marks: f.AllocScratch[visitMarks](0, 2*p.InstrLimit()),
		chainInstrs: newInstrNumbering(f), svCopyInstrs: newInstrNumbering(f), uncountedInstrs: newInstrNumbering(f),
		copyArena: f.Arena[v2sCopyInfo](), copyListArena: f.Arena[*v2sCopyInfo](), spanArena: f.Arena[span]()}
}

// countReadFirstLanes returns the number of V_READFIRSTLANE_B32 instructions that c needs to stay scalar (NumReadfirstlanes in
// LLVM).
func (s *scorer) countReadFirstLanes(c *v2sCopyInfo) int {
	return s.sizeInBits(s.RegClass(s.Result(c.instr))) / 32
}

// needToBeConvertedToVALU computes the score of c, and reports whether c must move to the VALU.
//
//	score = max(0, SALU instructions in the chain - SGPR-to-VGPR copies - sibling penalty - readfirstlanes)
func (s *scorer) needToBeConvertedToVALU(c *v2sCopyInfo) bool {
	c.score, c.siblingPenalty, c.scoredAt = 0, 0, s.retiredCount
	if len(c.remaining) == 0 {
		return !c.isFlipped || c.forcedToVALU
	}
	c.mostSharedKey = s.siblings.findMostShared(c.remaining)
	// Siblings with the same source count once, because the register allocator coalesces them.
	c.siblingPenalty = s.countSources(c.mostSharedKey)
	if c.sourceLeader.sourceCount == 1 {
		c.siblingPenalty--
	}
	c.score = max(0, c.remaining.countIndices()-c.svCopies.countIndices()-c.siblingPenalty-s.countReadFirstLanes(c))
	c.needsVALU = c.score < minScalarScore
	if c.isFlipped {
		c.needsVALU = c.forcedToVALU
	}
	return c.needsVALU
}

// countSources returns the number of distinct sources among the unretired copies that reach key, and sets their sourceCount.
func (s *scorer) countSources(key int32) int {
	if s.tally.key == key && s.tally.retiredCount == s.retiredCount {
		return s.tally.sourceCount
	}
	s.tally = sourceTally{key: key, id: s.tally.id + 1, retiredCount: s.retiredCount}
	s.siblings.visitSiblings(key, func(n int32) {
		if sibling := s.siblings.copies[n]; !sibling.isRetired {
			if sibling.sourceLeader.tallyID != s.tally.id {
				sibling.sourceLeader.tallyID, sibling.sourceLeader.sourceCount = s.tally.id, 0
				s.tally.sourceCount++
			}
			sibling.sourceLeader.sourceCount++
		}
	})
	return s.tally.sourceCount
}

// scoreCopies scores every copy, pushes those that move to the VALU on the worklist, and returns the others. Moving a copy also
// moves its chain, which can lower the scores of its siblings.
func (s *scorer) scoreCopies() (scalarCopies []*v2sCopyInfo) {
	all := s.copyListArena.Concat(s.copies)
	s.copies = slices.DeleteFunc(s.copies, func(c *v2sCopyInfo) bool {
		c.isRetired = !s.HasInstr(c.instr)
		return c.isRetired
	})
	bySource := make(map[mir.Operand]*v2sCopyInfo, len(s.copies))
	for _, c := range s.copies {
		source := withoutFlags(s.Operand(c.instr, 1))
		c.result, c.sourceLeader = s.Result(c.instr), cmp.Or(bySource[source], c)
		bySource[source] = c.sourceLeader
	}
	s.allocator.allocateNewInstrs(s.Function)
	hasOldAddress := func(i mir.InstrID) bool { return s.allocator.addressOf(i) != i }
	isReused := slices.ContainsFunc(s.chainInstrs.instrs, hasOldAddress) || slices.ContainsFunc(s.uncountedInstrs.instrs, hasOldAddress)
	var toggledDecisions []bool // the decisions with bugReusedAddress toggled
	if isReused && s.IsBugTracked(bugReusedAddress) {
		s.siblings = s.buildSiblingIndex(all, !s.IsBugEnabled(bugReusedAddress))
		toggledDecisions = s.dryRun()
	}
	s.siblings = s.buildSiblingIndex(all, isReused && s.IsBugEnabled(bugReusedAddress))
	var unflipped []bool
	if slices.ContainsFunc(s.copies, func(c *v2sCopyInfo) bool { return s.IsDecisionFlipped(c.result) }) {
		unflipped = s.dryRun()
		for n, c := range s.copies {
			c.isFlipped, c.forcedToVALU = s.IsDecisionFlipped(c.result), !unflipped[n]
		}
	}
	valuCopies := s.selectVALUCopies()
	for n, toVALU := range toggledDecisions {
		c := s.copies[n]
		c.isAffectedByAddressReuse = c.isRetired != toVALU
		if unflipped != nil {
			c.isAffectedByAddressReuse = unflipped[n] != toVALU
		}
	}
	for _, c := range s.copies {
		s.recordDecision(c)
		if !c.isRetired {
			scalarCopies = append(scalarCopies, c)
		}
	}
	for _, c := range valuCopies {
		s.addToWorklist(c.instr, pipeline.Cause{Step: c.step, Reason: reasonScored})
	}
	return scalarCopies
}

// selectVALUCopies returns the copies that move to the VALU, in the order in which LLVM queues them.
func (s *scorer) selectVALUCopies() (valuCopies []*v2sCopyInfo) {
	s.tally.key = -1
	// LLVM's LoweringWorklist can hold a copy several times, but only the topmost entry has an effect.
	worklist := list.New()
	for _, c := range s.copies {
		if s.needToBeConvertedToVALU(c) {
			c.worklistEntry = worklist.PushBack(c)
		}
		c.initialScore = c.score
	}
	for worklist.Len() > 0 {
		c := worklist.Remove(worklist.Back()).(*v2sCopyInfo)
		s.subtractChainFromSiblings(c, worklist)
		s.retiredCount++
		c.isRetired, c.retiredAt, valuCopies = true, s.retiredCount, s.copyListArena.Push(valuCopies, c)
	}
	return valuCopies
}

// dryRun reports for each copy whether it would move to the VALU, and restores all of them.
func (s *scorer) dryRun() (toVALU []bool) {
	saved := s.copyArena.Alloc(len(s.copies), 0)
	for n, c := range s.copies {
		saved[n], c.remaining = *c, s.spanArena.Concat(c.remaining)
	}
	s.selectVALUCopies()
	for n, c := range s.copies {
		toVALU, *c = append(toVALU, c.isRetired), saved[n]
	}
	return toVALU
}

// subtractChainFromSiblings removes the chain of c from those of its siblings, and pushes the siblings that then need the VALU.
func (s *scorer) subtractChainFromSiblings(c *v2sCopyInfo, worklist *list.List) {
	if c.mostSharedKey < 0 {
		return
	}
	removed, difference := append(s.spanBuffers[0][:0], c.remaining...), s.spanBuffers[1]
	slices.SortFunc(removed, compareStarts)
	s.siblingBuffer = s.siblings.listSiblings(s.siblingBuffer, c.mostSharedKey)
	for _, n := range s.siblingBuffer {
		sibling := s.siblings.copies[n]
		if sibling == c || sibling.isRetired || sibling.needsVALU {
			continue
		}
		difference = sibling.remaining.appendDifference(difference[:0], removed)
		if !slices.Equal(difference, sibling.remaining) {
			sibling.remaining = append(sibling.remaining[:0], difference...)
			sibling.reductionCount++
			if len(sibling.reducedBy) == maxSiblingCauses {
				sibling.reducedBy = slices.Delete(sibling.reducedBy, 0, 1)
			}
			sibling.reducedBy = s.copyListArena.Push(sibling.reducedBy, c)
		}
		switch {
		case !s.needToBeConvertedToVALU(sibling):
		case sibling.worklistEntry == nil:
			sibling.worklistEntry = worklist.PushBack(sibling)
		default:
			worklist.MoveToBack(sibling.worklistEntry)
		}
	}
	s.spanBuffers[0], s.spanBuffers[1] = removed, difference
}

// recordDecision records the final decision for c as a step, after the steps of the siblings that changed its score.
func (s *scorer) recordDecision(c *v2sCopyInfo) {
	if c.step != 0 {
		return
	}
	for _, sibling := range c.reducedBy {
		s.recordDecision(sibling)
		c.causes = append(c.causes, pipeline.Cause{Step: sibling.step, Reason: reasonSiblingMoved})
	}
	rule := ruleScoreScalar
	if c.isRetired {
		rule = ruleScoreVALU
	}
	if c.isFlipped {
		rule = ruleScoreFlipped
	}
	c.step = s.BeginStep(rule, c.instr, c.causes...)
	if s.IsRecording() {
		s.SetFacts(s.newScoreFacts(c), nil)
	}
	if c.isAffectedByAddressReuse {
		s.ReproduceBug(bugReusedAddress)
	}
}
