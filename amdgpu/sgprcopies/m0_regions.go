package sgprcopies

// The regions in which M0 keeps one value. Only initializations in the same region can merge, which avoids comparing all pairs.
// The regions replace LLVM's per-pair isReachable and searchPredecessors queries.

import (
	"slices"

	"mirstep/mir"
	"mirstep/mir/adt"
)

// An m0Region is a connected part of the dominator tree, or of a block, in which no instruction writes another value to M0.
type m0Region struct {
	inits []mir.InstrID // in order of creation
	// isClobberFree is false for the single region of a function with unreachable initializations, which every instruction
	// dominates.
	isClobberFree bool
	// inits[n] dominates at least inits[n+1:dominatedEnds[n]]. Hoisting preserves that for all elements that are not yet
	// processed.
	dominatedEnds []int
	// The dominated initializations below this index are already merged.
	mergedUntil int
}

// A regionMember locates an initialization in its region.
type regionMember struct {
	region *m0Region
	index  int
}

// findClobbers collects the definitions of M0 other than inits, sorted by position within each block.
func (m *m0Merger) findClobbers(inits []mir.InstrID) {
	var isInit adt.BitSet
	for _, i := range inits {
		isInit.Add(int(i))
	}
	m.clobbers = nil
	for _, i := range m.defs {
		if !isInit.Has(int(i)) {
			if m.clobbers == nil {
				m.clobbers, m.paths = m.AllocScratch[[]mir.InstrID](m.BlockLimit(), 0), m.AllocScratch[pathInfo](m.BlockLimit(), 0)
			}
			m.clobbers[m.BlockOf(i)] = append(m.clobbers[m.BlockOf(i)], i)
		}
	}
	for _, inBlock := range m.clobbers {
		slices.SortFunc(inBlock, m.comparePositions)
	}
}

func (m *m0Merger) comparePositions(a, b mir.InstrID) int {
	if m.ComesBefore(a, b) {
		return -1
	}
	return 1
}

// partitionIntoRegions assigns each initialization to its region.
func (m *m0Merger) partitionIntoRegions(inits []mir.InstrID) []regionMember {
	isClobberFree := !slices.ContainsFunc(inits, func(i mir.InstrID) bool { return !m.dominators.IsReachable(m.BlockOf(i)) })
	members, regions, regionRoots := make([]regionMember, len(inits)), map[mir.InsertPoint]*m0Region{}, map[mir.BlockID]mir.BlockID{}
	m.regionStarts = map[mir.InstrID]mir.InsertPoint{}
	for n, i := range inits {
		if m.clobbers != nil && m.dominators.IsReachable(m.BlockOf(i)) {
			m.regionStarts[i] = m.findRegionStart(i, regionRoots)
		}
		var start mir.InsertPoint
		if isClobberFree {
			start = m.regionStarts[i]
		}
		if regions[start] == nil {
			regions[start] = &m0Region{isClobberFree: isClobberFree}
		}
		r := regions[start]
		members[n], r.inits, r.dominatedEnds = regionMember{r, len(r.inits)}, append(r.inits, i), append(r.dominatedEnds, 0)
	}
	if isClobberFree {
		for n, ref := range slices.Backward(members) {
			ref.region.dominatedEnds[ref.index] = ref.region.skipDominated(m, inits[n], ref.index+1)
		}
	}
	return members
}

// findRegionStart returns the last clobber before i in its block, or else the highest dominator from which no path to i has a
// clobber. regionRoots caches those dominators.
func (m *m0Merger) findRegionStart(i mir.InstrID, regionRoots map[mir.BlockID]mir.BlockID) mir.InsertPoint {
	b := m.BlockOf(i)
	if clobberCount, _ := slices.BinarySearchFunc(m.clobbers[b], i, m.comparePositions); clobberCount > 0 {
		return mir.InsertPoint{Block: b, Before: m.clobbers[b][clobberCount-1]}
	}
	var descendants []mir.BlockID
	for regionRoots[b] == mir.NoBlock {
		if parent := m.immediateDominators()[b]; parent == b || len(m.clobbers[parent]) > 0 || m.isClobberedBetween(parent, b) {
			regionRoots[b] = b
		} else {
			descendants, b = append(descendants, b), parent
		}
	}
	for _, descendant := range descendants {
		regionRoots[descendant] = regionRoots[b]
	}
	return mir.InsertPoint{Block: regionRoots[b]}
}

// skipDominated returns the first index, at or after index, of an initialization that dominator does not dominate.
func (r *m0Region) skipDominated(m *m0Merger, dominator mir.InstrID, index int) int {
	for index < len(r.inits) && m.dominators.InstrDominates(dominator, r.inits[index]) {
		index = r.dominatedEnds[index]
	}
	return index
}

// mergeDominated is like skipDominated, and marks the skipped initializations as merged.
func (r *m0Region) mergeDominated(m *m0Merger, dominator mir.InstrID, index int) int {
	end := r.skipDominated(m, dominator, index)
	for n := max(index, r.mergedUntil); n < end; n++ {
		m.merged.Add(int(r.inits[n]))
	}
	r.mergedUntil = max(r.mergedUntil, end)
	return end
}

// A pathInfo records whether a path from the block from to the start of another block has a clobber.
type pathInfo struct {
	from        mir.BlockID
	isClobbered bool
}

// isClobberFree reports whether LLVM finds no clobber between the initialization from and the initialization to, which it
// dominates.
func (m *m0Merger) isClobberFree(from, to mir.InstrID) bool {
	first, last := m.BlockOf(from), m.BlockOf(to)
	if m.dominators.IsReachable(last) {
		return m.regionStarts[from] == m.regionStarts[to]
	}
	// LLVM considers every clobber in another block to reach unreachable code, so it must reach both initializations.
	for b, clobbers := range m.clobbers {
		if slices.ContainsFunc(clobbers, func(clobber mir.InstrID) bool {
			switch b := mir.BlockID(b); {
			case b != last:
				return b == first || !m.dominators.Dominates(b, first)
			case b == first:
				return m.ComesBefore(clobber, from) != m.ComesBefore(clobber, to)
			}
			return m.dominators.IsReachable(first) == (m.ComesBefore(clobber, to) || m.isOnCycle(last, first))
		}) {
			return false
		}
	}
	return true
}

// isOnCycle reports whether b is on a cycle that does not contain avoided.
func (m *m0Merger) isOnCycle(b, avoided mir.BlockID) bool {
	var seen adt.BitSet
	for pending := []mir.BlockID{b}; len(pending) > 0 && !seen.Has(int(b)); pending = pending[1:] {
		for _, pred := range m.Block(pending[0]).Preds {
			if pred != avoided && !seen.Has(int(pred)) {
				seen.Add(int(pred))
				pending = append(pending, pred)
			}
		}
	}
	return seen.Has(int(b))
}

// isClobberedBetween reports whether a path from the block from to the block to, which it dominates, has a clobber. It searches
// backward, and stops at blocks with a cached result.
func (m *m0Merger) isClobberedBetween(from, to mir.BlockID) bool {
	if m.paths[to].from == from {
		return m.paths[to].isClobbered
	}
	m.paths[to], m.visitedBlocks = pathInfo{from: from}, append(m.visitedBlocks[:0], to)
	for n := 0; n < len(m.visitedBlocks); n++ {
		for _, pred := range m.Block(m.visitedBlocks[n]).Preds {
			switch cached := m.paths[pred]; {
			case pred == from:
			case cached == pathInfo{from, true} || len(m.clobbers[pred]) > 0:
				for _, b := range m.visitedBlocks {
					m.paths[b] = pathInfo{}
				}
				m.paths[to], m.paths[m.visitedBlocks[n]] = pathInfo{from, true}, pathInfo{from, true}
				return true
			case cached.from != from:
				m.paths[pred], m.visitedBlocks = pathInfo{from: from}, append(m.visitedBlocks, pred)
			}
		}
	}
	return false
}
