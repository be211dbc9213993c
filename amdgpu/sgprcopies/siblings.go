package sgprcopies

import (
	"iter"
	"slices"
	"sort"

	"mirstep/mir"
)

// A siblingIndex maps each chain instruction to the copies that reach it, like SiblingPenalty in LLVM. It is immutable once
// built, so the facts of a step can query it when they are displayed.
type siblingIndex struct {
	// copies includes those that were erased after their analysis.
	copies []*v2sCopyInfo
	// allocator is nil unless instructions are identified by their address, as under bugReusedAddress.
	allocator *allocatorModel
	// keys numbers the instructions of all chains, or their addresses.
	keys instrNumbering
	// reachCounts holds the number of copies that reach each key.
	reachCounts maxTree
	// reachSpans is sorted by start, and reachEnds holds the end of each element.
	reachSpans []reachSpan
	reachEnds  maxTree
}

// A reachSpan is a span of keys that the traversal of one copy visited.
type reachSpan struct {
	span
	copyIndex int32
}

// buildSiblingIndex builds the index, and resets the remaining chain of each copy to its whole chain.
func (s *scorer) buildSiblingIndex(copies []*v2sCopyInfo, byAddress bool) *siblingIndex {
	x := &siblingIndex{copies: copies, keys: newInstrNumbering(s.Function), reachSpans: s.AllocScratch[reachSpan](0, 4*len(copies))}
	if byAddress {
		x.allocator = &s.allocator
	}
	var list spanList
	for n, c := range copies {
		list = list[:0]
		for i := range s.chainInstrs.decode(c.chain) {
			list = list.add(x.keys.assignIndex(x.keyOf(i)))
		}
		c.remaining = s.spanArena.Concat(list)
		x.addReachSpans(list, n)
	}
	// An instruction that one traversal did not count can be in the chain of another, if its opcode changed or its address was
	// reused.
	for n, c := range copies {
		list = list[:0]
		for i := range s.uncountedInstrs.decode(c.uncounted) {
			if index := x.keys.findIndex(x.keyOf(i)); index >= 0 {
				list = list.add(index)
			}
		}
		x.addReachSpans(list, n)
	}
	slices.SortFunc(x.reachSpans, func(a, b reachSpan) int { return compareStarts(a.span, b.span) })
	counts, ends := s.AllocScratch[int32](len(x.keys.instrs)+1, 0), s.AllocScratch[int32](len(x.reachSpans), 0)
	for n, r := range x.reachSpans {
		counts[r.start]++
		counts[r.end]--
		ends[n] = r.end
	}
	for index := 1; index < len(counts); index++ {
		counts[index] += counts[index-1]
	}
	x.reachCounts, x.reachEnds = newMaxTree(s.Function, counts), newMaxTree(s.Function, ends)
	return x
}

func (x *siblingIndex) addReachSpans(list spanList, copyIndex int) {
	for _, s := range list {
		x.reachSpans = append(x.reachSpans, reachSpan{s, int32(copyIndex)})
	}
}

func (x *siblingIndex) keyOf(i mir.InstrID) mir.InstrID {
	if x.allocator != nil {
		return x.allocator.addressOf(i)
	}
	return i
}

// findMostShared returns the first key of a non-empty chain that the greatest number of copies reach.
func (x *siblingIndex) findMostShared(chain spanList) int32 {
	counts, best := x.reachCounts.values, chain[0].start
	for _, s := range chain {
		if index := x.reachCounts.findMax(s); counts[index] > counts[best] {
			best = index
		}
	}
	return best
}

// visitSiblings calls visit with the index of each copy that reaches key, in no particular order.
func (x *siblingIndex) visitSiblings(key int32, visit func(copyIndex int32)) {
	startedCount := sort.Search(len(x.reachSpans), func(n int) bool { return x.reachSpans[n].start > key })
	x.reachEnds.visitGreater(startedCount, key, func(n int32) { visit(x.reachSpans[n].copyIndex) })
}

// listSiblings fills buffer with the indices of the copies that reach key, in scan order.
func (x *siblingIndex) listSiblings(buffer []int32, key int32) []int32 {
	buffer = buffer[:0]
	x.visitSiblings(key, func(copyIndex int32) { buffer = append(buffer, copyIndex) })
	slices.Sort(buffer)
	return buffer
}

// listPenalizing yields the siblings that counted against c when it was last scored: one for each source register.
func (x *siblingIndex) listPenalizing(c *v2sCopyInfo) iter.Seq[*v2sCopyInfo] {
	return func(yield func(*v2sCopyInfo) bool) {
		if c.siblingPenalty == 0 {
			return
		}
		counted := map[*v2sCopyInfo]bool{}
		for _, n := range x.listSiblings(nil, c.mostSharedKey) {
			sibling := x.copies[n]
			if sibling == c || sibling.isRetired && sibling.retiredAt <= c.scoredAt || counted[sibling.sourceLeader] {
				continue
			}
			counted[sibling.sourceLeader] = true
			if !yield(sibling) {
				return
			}
		}
	}
}

// listRemaining yields the instructions of c's chain that no sibling moved to the VALU.
func (x *siblingIndex) listRemaining(c *v2sCopyInfo, chainInstrs *instrNumbering) iter.Seq[mir.InstrID] {
	return func(yield func(mir.InstrID) bool) {
		// The remaining keys are a subsequence of the chain's.
		remaining, offset := c.remaining, int32(0)
		for i := range chainInstrs.decode(c.chain) {
			if len(remaining) == 0 {
				return
			}
			if x.keys.findIndex(x.keyOf(i)) != remaining[0].start+offset {
				continue
			}
			offset++
			if remaining[0].start+offset == remaining[0].end {
				remaining, offset = remaining[1:], 0
			}
			if !yield(i) {
				return
			}
		}
	}
}
