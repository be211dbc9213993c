package symbols

// This file ranks and confirms the matches of a function by its neighbors.

import (
	"cmp"
	"debug/elf"
	"slices"
)

const (
	// rankingNeighborCount and confirmingNeighborCount limit the functions that are compared on each side of a candidate.
	rankingNeighborCount    = 8
	confirmingNeighborCount = 256
	// minNeighborBytes is the least support of a small function. Less could be a run of trivial functions.
	minNeighborBytes = 128
	// minDistinctiveBytes is the size from which a matching function shows that its object file was linked there.
	minDistinctiveBytes = 1024
)

// A support is the size of the matching code directly before and after a candidate.
type support struct{ bytesBefore, bytesAfter uint64 }

func (s support) total() uint64 { return s.bytesBefore + s.bytesAfter }

// dominates reports whether s is greater than other on one side and no less on the other.
func (s support) dominates(other support) bool {
	return s != other && s.bytesBefore >= other.bytesBefore && s.bytesAfter >= other.bytesAfter
}

type candidate struct {
	id      int
	support support
}

// findCandidates returns the IDs of the functions that the function at position can be.
func (m *matcher) findCandidates(position int) []int {
	ids, isCached := m.candidates[position]
	if isCached {
		return ids
	}
	candidates := m.findUndominatedCandidates(position)
	if slices.ContainsFunc(candidates, func(c candidate) bool { return m.isConfirmed(position, c) }) {
		for _, c := range candidates {
			ids = append(ids, c.id)
		}
		slices.Sort(ids)
	}
	m.candidates[position] = ids
	return ids
}

// findUndominatedCandidates returns the matches of the function at position whose support no other match dominates.
// It is a branch and bound search: comparing only sizes bounds the support, and reads no page of the archives.
func (m *matcher) findUndominatedCandidates(position int) []candidate {
	before, after := m.listNeighbors(position, -1, rankingNeighborCount), m.listNeighbors(position, +1, rankingNeighborCount)
	measureSupport := func(id int, isMatch func(position, id int) bool) support {
		start, end := m.archives.findObjectRange(id)
		return support{m.measureNeighbors(before, id, start-1, isMatch), m.measureNeighbors(after, id, end, isMatch)}
	}
	var bounds []candidate
	for id := range m.archives.listFunctionsOfSize(uint32(m.functions.size(position))) {
		bounds = append(bounds, candidate{id, measureSupport(id, func(int, int) bool { return true })})
	}
	slices.SortFunc(bounds, func(a, b candidate) int { return cmp.Compare(b.support.total(), a.support.total()) })
	var matches []candidate
	var supports []support // the distinct supports of matches
	isDominated := func(c candidate) bool {
		return slices.ContainsFunc(supports, func(s support) bool { return s.dominates(c.support) })
	}
	for _, bound := range bounds {
		if isDominated(bound) || !m.isMatch(position, bound.id) {
			continue
		}
		match := candidate{bound.id, measureSupport(bound.id, m.isMatch)}
		matches = append(matches, match)
		if !slices.Contains(supports, match.support) {
			supports = append(supports, match.support)
		}
	}
	return slices.DeleteFunc(matches, isDominated)
}

// isConfirmed reports whether the run of matching functions around position shows that the object file of c was linked there.
// Unrelated passes share constructors, destructors and registration code, so the run must include a large function,
// or most of the object file's code. Weak functions do not count for that, since the linker keeps only one copy.
func (m *matcher) isConfirmed(position int, c candidate) bool {
	functions, sizes := m.archives.functions, m.archives.sizes
	if sizes[c.id] >= minDistinctiveBytes {
		return true
	}
	if c.support.total() < minNeighborBytes {
		return false
	}
	table := m.archives.readObject(functions[c.id]).readSymbolTable()
	countStrongBytes := func(id int) uint64 {
		if table.entry(int(functions[id].symbolIndex)).binding() == elf.STB_WEAK {
			return 0
		}
		return uint64(sizes[id])
	}
	matchedBytes, hasDistinctiveMatch := countStrongBytes(c.id), false
	recordMatch := func(position, id int) bool {
		if hasDistinctiveMatch || !m.isMatch(position, id) {
			return false
		}
		matchedBytes, hasDistinctiveMatch = matchedBytes+countStrongBytes(id), sizes[id] >= minDistinctiveBytes
		return true
	}
	start, end := m.archives.findObjectRange(c.id)
	m.measureNeighbors(m.listNeighbors(position, -1, min(c.id-start, confirmingNeighborCount)), c.id, start-1, recordMatch)
	m.measureNeighbors(m.listNeighbors(position, +1, min(end-c.id, confirmingNeighborCount)), c.id, end, recordMatch)
	if hasDistinctiveMatch {
		return true
	}
	var objectBytes uint64
	for id := start; id < end; id++ {
		if id == start || !functions[id].isAliasOf(&functions[id-1]) {
			objectBytes += countStrongBytes(id)
		}
	}
	return matchedBytes*2 > objectBytes
}

// A neighbor is a function of the image near the one that is being named.
type neighbor struct {
	position int
	size     uint32
}

// listNeighbors returns up to limit functions beside position, nearest first. direction is -1 or +1.
func (m *matcher) listNeighbors(position, direction, limit int) []neighbor {
	var neighbors []neighbor
	for position += direction; position >= 0 && position < m.functions.count() && len(neighbors) < limit; position += direction {
		neighbors = append(neighbors, neighbor{position, uint32(m.functions.size(position))})
	}
	return neighbors
}

// measureNeighbors returns the total size of the leading neighbors that match, in order, functions from id towards endID,
// both exclusive. Functions of the object file may be skipped. isMatch compares two functions of equal size.
func (m *matcher) measureNeighbors(neighbors []neighbor, id, endID int, isMatch func(position, id int) bool) (byteCount uint64) {
	functions, sizes, direction := m.archives.functions, m.archives.sizes, cmp.Compare(endID, id)
	for next := id + direction; next != endID && len(neighbors) > 0; next += direction {
		if sizes[next] == neighbors[0].size && !functions[next].isAliasOf(&functions[id]) && isMatch(neighbors[0].position, next) {
			id, neighbors, byteCount = next, neighbors[1:], byteCount+uint64(sizes[next])
		}
	}
	return byteCount
}
