package dump

// This file finds common subsequences of lines by their keys.

import (
	"cmp"
	"math/bits"
	"slices"

	"mirstep/mir/adt"
)

// A side selects one of the two listings of a match.
type side int

const (
	before side = iota
	after
)

// A keyFunc returns the key of a line. Only lines with equal nonzero keys can be paired.
type keyFunc func(side, LineID) uint64

// A gap holds the unpaired lines of both sides between two consecutive pairs.
type gap [2][]LineID

// A keyEntry records the occurrences of one key in a gap.
type keyEntry struct {
	key uint64
	// first is the index of the first unmatched line with the key on the earlier side.
	first int32
	count [2]int32
}

// A keyTable is an open-addressing hash table that is reused for each gap. A Go map is too slow for this.
type keyTable struct {
	slots []keyEntry
	// next links the indices of the earlier side's lines that have the same key.
	next []int32
}

func (c *keyTable) find(key uint64) *keyEntry {
	for at := key; ; at++ {
		if slot := &c.slots[at&uint64(len(c.slots)-1)]; slot.key == key || slot.key == 0 {
			return slot
		}
	}
}

// A matchMode selects which lines matchByKey pairs.
type matchMode bool

const (
	matchUniqueKeys   matchMode = true
	matchByOccurrence matchMode = false // pairs the nth line with a key on one side with the nth on the other
)

// matchByKey returns, for each line of g's later side, the index of its partner on the earlier side, or -1.
func (c *keyTable) matchByKey(g gap, keyOf keyFunc, mode matchMode) []int32 {
	size := 1 << bits.Len(uint(2*len(g[before])))
	c.slots, c.next = slices.Grow(c.slots[:0], size)[:size], slices.Grow(c.next[:0], len(g[before]))[:len(g[before])]
	clear(c.slots)
	for at, id := range slices.Backward(g[before]) {
		if key := keyOf(before, id); key != 0 {
			slot := c.find(key)
			c.next[at] = -1
			if slot.key != 0 {
				c.next[at] = slot.first
			}
			slot.key, slot.first = key, int32(at)
			slot.count[before]++
		}
	}
	found := make([]int32, len(g[after]))
	for at, id := range g[after] {
		found[at] = -1
		if slot := c.find(keyOf(after, id)); slot.key != 0 {
			slot.count[after]++
			if slot.first >= 0 {
				found[at], slot.first = slot.first, c.next[slot.first]
			}
		}
	}
	for at, id := range g[after] {
		if mode == matchUniqueKeys && found[at] >= 0 && c.find(keyOf(after, id)).count != [2]int32{1, 1} {
			found[at] = -1
		}
	}
	return found
}

// An aligner pairs lines in order, and calls pair for each pair.
type aligner struct {
	keyTable keyTable
	pair     func(a, b LineID)
	// hasWeakKeys is set if a key that is unique is no evidence of a match, as in repetitive code.
	hasWeakKeys bool
	furthest    []int32
}

// AlignKeys pairs equal keys of first and second in order. It returns, for each element of second, its index in first, or NoLine.
func AlignKeys(first, second []string) []LineID {
	partners := slices.Repeat([]LineID{NoLine}, len(second))
	m := aligner{pair: func(a, b LineID) { partners[b] = a }, hasWeakKeys: true}
	m.align(nil, gap{makeLineIDs(len(first)), makeLineIDs(len(second))}, func(s side, id LineID) uint64 { return hash([2][]string{first, second}[s][id]) }, 0)
	return partners
}

func makeLineIDs(count int) []LineID {
	lines := make([]LineID, count)
	for id := range lines {
		lines[id] = LineID(id)
	}
	return lines
}

// align pairs lines of g in order, and appends to left the remaining gaps that have lines on both sides.
func (m *aligner) align(left []gap, g gap, keyOf keyFunc, depth int) []gap {
	same := func(a, b LineID) bool {
		key := keyOf(before, a)
		return key != 0 && key == keyOf(after, b)
	}
	earlier, later := g[before], g[after]
	for len(earlier) > 0 && len(later) > 0 && same(earlier[0], later[0]) {
		m.pair(earlier[0], later[0])
		earlier, later = earlier[1:], later[1:]
	}
	for len(earlier) > 0 && len(later) > 0 && same(earlier[len(earlier)-1], later[len(later)-1]) {
		m.pair(earlier[len(earlier)-1], later[len(later)-1])
		earlier, later = earlier[:len(earlier)-1], later[:len(later)-1]
	}
	const maxDepth = 24
	g = (gap{earlier, later})
	if len(earlier) == 0 || len(later) == 0 {
		return left
	} else if depth == maxDepth || len(earlier)+len(later) == 2 {
		return append(left, g)
	}
	partners, shortest := m.findAnchors(g, keyOf)
	anchors := adt.LongestIncreasingSubsequence(partners)
	if len(anchors) == 0 {
		return append(left, g)
	} else if shortest {
		depth = maxDepth - 1 // the gaps of a longest common subsequence contain no more matches
	}
	var from [2]int32
	for _, at := range anchors {
		left = m.align(left, gap{earlier[from[before]:partners[at]], later[from[after]:at]}, keyOf, depth+1)
		m.pair(earlier[partners[at]], later[at])
		from = [2]int32{partners[at] + 1, at + 1}
	}
	return m.align(left, gap{earlier[from[before]:], later[from[after]:]}, keyOf, depth+1)
}

// findAnchors proposes a partner for each line of g's later side, and reports whether they form a minimal diff. Like patience
// diff, it prefers unique keys, unless hasWeakKeys is set.
func (m *aligner) findAnchors(g gap, keyOf keyFunc) (partners []int32, shortest bool) {
	if !m.hasWeakKeys {
		partners = m.keyTable.matchByKey(g, keyOf, matchUniqueKeys)
		if slices.Max(partners) >= 0 {
			return partners, false
		}
		partners = m.keyTable.matchByKey(g, keyOf, matchByOccurrence)
		if slices.Max(partners) < 0 {
			return partners, true
		}
	}
	if common := m.findLCS(g, keyOf); common != nil {
		return common, true
	}
	if partners == nil {
		partners = m.keyTable.matchByKey(g, keyOf, matchUniqueKeys)
		if slices.Max(partners) < 0 {
			partners = m.keyTable.matchByKey(g, keyOf, matchByOccurrence)
		}
	}
	return partners, false
}

// findLCS returns the partners of a longest common subsequence, in the format of matchByKey, or nil if the edit distance exceeds
// maxEdits. It follows Myers, "An O(ND) Difference Algorithm and Its Variations".
func (m *aligner) findLCS(g gap, keyOf keyFunc) []int32 {
	const maxEdits = 600
	var keys [2][]uint64
	for s, lines := range g {
		keys[s] = make([]uint64, len(lines))
		for at, id := range lines {
			keys[s][at] = cmp.Or(keyOf(side(s), id), uint64(s))
		}
	}
	earlier, later := keys[before], keys[after]
	if max(len(earlier)-len(later), len(later)-len(earlier)) > maxEdits {
		return nil
	}
	// furthest[d*(d+1)/2+k] is the highest index in earlier that a path with d edits, k of them removals, reaches.
	furthest := m.furthest[:0]
	start := func(d, k int) (a int32, removes bool) {
		switch previous := furthest[d*(d-1)/2:]; {
		case d == 0:
			return 0, false
		case k == 0 || k < d && previous[k] > previous[k-1]:
			return previous[k], false
		default:
			return previous[k-1] + 1, true
		}
	}
	for d := 0; d <= maxEdits; d++ {
		for k := 0; k <= d; k++ {
			from, _ := start(d, k)
			a, b := int(from), int(from)+d-2*k
			for a < len(earlier) && b < len(later) && earlier[a] == later[b] {
				a, b = a+1, b+1
			}
			furthest = append(furthest, int32(a))
			if a < len(earlier) || b < len(later) {
				continue
			}
			partners := slices.Repeat([]int32{-1}, len(later))
			m.furthest = furthest
			for ; d >= 0; d-- {
				from, removes := start(d, k)
				for a := from; a < furthest[d*(d+1)/2+k]; a++ {
					partners[int(a)+d-2*k] = a
				}
				if removes {
					k--
				}
			}
			return partners
		}
	}
	m.furthest = furthest
	return nil
}
