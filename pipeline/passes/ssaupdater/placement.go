package ssaupdater

// The search for a block's value: dominators, PHI placement and the reuse of existing PHIs (SSAUpdaterImpl.h).

import (
	"slices"

	"mirstep/mir"
	"mirstep/mir/target"
)

// A blockInfo is the state of a block between the definitions and a use. It corresponds to SSAUpdaterImpl::BBInfo.
type blockInfo struct {
	isVisited, isQueued, isEntered bool
	// needsNewPHI is true for a block that needs a PHI, if no existing PHI can match.
	needsNewPHI bool
	// postOrderNumber starts at 1. It is 0 for a block that no definition reaches.
	postOrderNumber int32
	// idom is the immediate dominator, and defBlock the block whose definition is live out of this one. Each is unknownBlock
	// until it is computed.
	idom, defBlock mir.BlockID
	// candidatePHI is the existing PHI that checkIfPHIMatches assumes for this block, and newPHI the inserted one.
	candidatePHI, newPHI mir.InstrID
}

const unknownBlock mir.BlockID = -1

// insertImplicitDef makes an IMPLICIT_DEF the available value of b.
func (s *SSAUpdater) insertImplicitDef(b mir.BlockID) {
	s.AddAvailableValue(b, s.InsertNewDef(s.editor.FirstNonPHI(b), target.IMPLICIT_DEF))
}

// buildBlockList searches backwards from the block from, and returns the blocks with an available value at which the search
// stops. With numberPostOrder, it corresponds to SSAUpdaterImpl::BuildBlockList.
func (s *SSAUpdater) buildBlockList(from mir.BlockID) []mir.BlockID {
	for _, b := range s.visitedBlocks {
		s.blockInfos[b] = blockInfo{}
	}
	s.visitedBlocks, s.blockInfos[from] = append(s.visitedBlocks[:0], from), blockInfo{isVisited: true, idom: unknownBlock, defBlock: unknownBlock}
	stack, defBlocks := append(s.stack[:0], from), s.defBlocks[:0]
	for len(stack) > 0 {
		b := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		for _, pred := range s.editor.Block(b).Preds {
			if s.blockInfos[pred].isVisited {
				continue
			}
			s.visitedBlocks = append(s.visitedBlocks, pred)
			if s.availableVals[pred] == target.NoReg {
				s.blockInfos[pred], stack = blockInfo{isVisited: true, idom: unknownBlock, defBlock: unknownBlock}, append(stack, pred)
			} else {
				s.blockInfos[pred], defBlocks = blockInfo{isVisited: true, isQueued: true, defBlock: pred}, append(defBlocks, pred)
			}
		}
	}
	s.stack, s.defBlocks = stack, defBlocks
	return defBlocks
}

// numberPostOrder numbers the visited blocks in a forward search from the defining blocks in stack. It returns the blocks that
// have no available value, in post-order.
func (s *SSAUpdater) numberPostOrder(stack []mir.BlockID) []mir.BlockID {
	slices.Reverse(stack)
	next, order := int32(1), s.postOrder[:0]
	for len(stack) > 0 {
		b := stack[len(stack)-1]
		if info := &s.blockInfos[b]; info.isEntered {
			info.postOrderNumber, next, stack = next, next+1, stack[:len(stack)-1]
			if s.availableVals[b] == target.NoReg {
				order = append(order, b)
			}
			continue
		}
		s.blockInfos[b].isEntered = true
		for _, edge := range s.editor.Block(b).Succs {
			if succInfo := &s.blockInfos[edge.To]; succInfo.isVisited && !succInfo.isQueued {
				succInfo.isQueued, stack = true, append(stack, edge.To)
			}
		}
	}
	s.blockInfos[mir.NoBlock] = blockInfo{postOrderNumber: next, idom: unknownBlock, defBlock: unknownBlock}
	s.defBlocks, s.postOrder = stack, order
	return order
}

// iterateToFixedPoint applies update to the blocks in reverse post-order until it reports no change.
func iterateToFixedPoint(order []mir.BlockID, update func(mir.BlockID) (changed bool)) {
	for changed := true; changed; {
		changed = false
		for _, b := range slices.Backward(order) {
			changed = update(b) || changed
		}
	}
}

// findDominators computes the immediate dominator of each block in order, as SSAUpdaterImpl::FindDominators does. A predecessor
// that no definition reaches gets an IMPLICIT_DEF.
func (s *SSAUpdater) findDominators(order []mir.BlockID) {
	iterateToFixedPoint(order, func(b mir.BlockID) bool {
		idom := unknownBlock
		for _, pred := range s.editor.Block(b).Preds {
			if info, pseudoEntry := &s.blockInfos[pred], &s.blockInfos[mir.NoBlock]; info.postOrderNumber == 0 {
				s.insertImplicitDef(pred)
				info.defBlock, info.postOrderNumber, pseudoEntry.postOrderNumber = pred, pseudoEntry.postOrderNumber, pseudoEntry.postOrderNumber+1
			}
			idom = s.intersectDominators(idom, pred)
		}
		changed := idom != s.blockInfos[b].idom
		s.blockInfos[b].idom = idom
		return changed
	})
}

// intersectDominators returns the nearest common dominator of a and b, as SSAUpdaterImpl::IntersectDominators does. If one side
// has no dominator yet, it returns the other.
func (s *SSAUpdater) intersectDominators(a, b mir.BlockID) mir.BlockID {
	for a != b && a != unknownBlock && b != unknownBlock {
		if s.blockInfos[a].postOrderNumber < s.blockInfos[b].postOrderNumber {
			a = s.blockInfos[a].idom
		} else {
			b = s.blockInfos[b].idom
		}
	}
	return max(a, b)
}

// findPHIPlacement makes a block its own defBlock if it is in the dominance frontier of a definition. It corresponds to
// SSAUpdaterImpl::FindPHIPlacement and IsDefInDomFrontier.
func (s *SSAUpdater) findPHIPlacement(order []mir.BlockID) {
	iterateToFixedPoint(order, func(b mir.BlockID) bool {
		info := &s.blockInfos[b]
		if info.defBlock == b {
			return false
		}
		old := info.defBlock
		info.defBlock = s.blockInfos[info.idom].defBlock
		for _, pred := range s.editor.Block(b).Preds {
			for ; pred != info.idom && pred != unknownBlock && info.defBlock != b; pred = s.blockInfos[pred].idom {
				if s.blockInfos[pred].defBlock == pred {
					info.defBlock = b
				}
			}
		}
		return info.defBlock != old
	})
}

// liveOutValue returns the register that is live out of the visited block b, or NoReg if that is a PHI that has not been found or
// inserted yet.
func (s *SSAUpdater) liveOutValue(b mir.BlockID) target.Reg {
	return s.availableVals[s.blockInfos[b].defBlock]
}

// markBlocksNeedingNewPHI lets findAvailableVals skip most calls of checkIfPHIMatches. No existing PHI of a block can match if
// one of the incoming values has no use in that block, or is itself a new PHI.
func (s *SSAUpdater) markBlocksNeedingNewPHI(order []mir.BlockID) {
	for _, b := range slices.Backward(order) {
		s.blockInfos[b].needsNewPHI = s.blockInfos[b].defBlock == b && slices.ContainsFunc(s.editor.Block(b).Preds, func(pred mir.BlockID) bool {
			if r := s.liveOutValue(pred); r != target.NoReg {
				return !s.mayBeUsedIn(r, b)
			}
			return s.blockInfos[s.blockInfos[pred].defBlock].needsNewPHI
		})
	}
}

// mayBeUsedIn reports whether r may have a use in b. It returns true without looking further if r has many uses.
func (s *SSAUpdater) mayBeUsedIn(r target.Reg, b mir.BlockID) bool {
	remaining := 16
	for user := range s.editor.UseInstrs(r) {
		remaining--
		if remaining == 0 || s.editor.BlockOf(user) == b {
			return true
		}
	}
	return false
}

// findAvailableVals gives each block that needs a PHI the single value that enters it, a matching existing PHI, or a new PHI. It
// corresponds to SSAUpdaterImpl::FindAvailableVals, FindSingularVal and FindExistingPHI.
func (s *SSAUpdater) findAvailableVals(order []mir.BlockID) {
	for _, b := range order {
		if s.blockInfos[b].defBlock != b {
			continue
		}
		preds := s.editor.Block(b).Preds
		singleValue := s.liveOutValue(preds[0])
		if singleValue != target.NoReg &&
			!slices.ContainsFunc(preds, func(pred mir.BlockID) bool { return s.liveOutValue(pred) != singleValue }) {
			s.AddAvailableValue(b, singleValue)
			s.blockInfos[b].defBlock = s.blockInfos[preds[0]].defBlock
			continue
		}
		for phi := range s.editor.PHIs(b) {
			if s.blockInfos[b].needsNewPHI || s.checkIfPHIMatches(phi) {
				break
			}
		}
		if s.availableVals[b] == target.NoReg {
			s.AddAvailableValue(b, s.InsertNewDef(mir.InsertPoint{Block: b, Before: s.editor.FirstInstr(b)}, target.PHI))
			s.blockInfos[b].newPHI = s.editor.FirstInstr(b)
		}
	}
	for _, b := range slices.Backward(order) {
		if s.blockInfos[b].defBlock != b {
			s.AddAvailableValue(b, s.liveOutValue(b))
		} else if phi := s.blockInfos[b].newPHI; phi != mir.NoInstr {
			for _, pred := range s.editor.Block(b).Preds {
				s.editor.AddOperand(phi, mir.Use(s.liveOutValue(pred)))
				s.editor.AddOperand(phi, mir.BlockOperand(pred))
			}
		}
	}
}

// checkIfPHIMatches reports whether the existing PHI first, together with the PHIs that it reads, equals what would be inserted.
// If so, it records them as available. It corresponds to SSAUpdaterImpl::CheckIfPHIMatches and RecordMatchingPHIs.
func (s *SSAUpdater) checkIfPHIMatches(first mir.InstrID) bool {
	candidates, matches := append(s.candidatePHIs[:0], first), true
	s.blockInfos[s.editor.BlockOf(first)].candidatePHI = first
	for n := 0; n < len(candidates) && matches; n++ {
		matches = s.allIncoming(candidates[n], func(r target.Reg, pred mir.BlockID) bool {
			if !s.blockInfos[pred].isVisited || s.liveOutValue(pred) != target.NoReg {
				return s.blockInfos[pred].isVisited && s.liveOutValue(pred) == r
			}
			join, def := s.blockInfos[pred].defBlock, s.editor.VRegDef(r)
			if def != mir.NoInstr && s.editor.Opcode(def).IsPHI() && s.editor.BlockOf(def) == join && s.blockInfos[join].candidatePHI == mir.NoInstr {
				s.blockInfos[join].candidatePHI, candidates = def, append(candidates, def)
			}
			return def != mir.NoInstr && s.blockInfos[join].candidatePHI == def
		})
	}
	for _, phi := range candidates {
		s.blockInfos[s.editor.BlockOf(phi)].candidatePHI = mir.NoInstr
		if matches {
			s.AddAvailableValue(s.editor.BlockOf(phi), s.editor.Result(phi))
		}
	}
	s.candidatePHIs = candidates
	return matches
}
