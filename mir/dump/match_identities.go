package dump

// This file matches two dumps of one compilation by the identities of their blocks and instructions.

import (
	"slices"

	"mirstep/mir"
)

// An identityMap relates the lines of two dumps that have Identities.
type identityMap struct {
	// same holds each line's counterpart on the other side, which shows the same object, or NoLine.
	same [2][]LineID
	// origins is keyed by the line of a new instruction.
	origins map[LineID]LineOrigin
}

// A LineOrigin is the line of the earlier dump that a new instruction replaces or, if IsCopy is true, is a copy of.
type LineOrigin struct {
	Line   LineID
	IsCopy bool
}

// makeNumberKey returns a key that is not 0, and differs for each number.
func makeNumberKey(number int32) uint64 { return mix(1<<32, uint64(uint32(number))) }

func newIdentityMap(earlier, later *Listing) *identityMap {
	m := &identityMap{origins: map[LineID]LineOrigin{}}
	sides := [2]*Listing{earlier, later}
	var blockLines, instrLines gap
	for s, l := range sides {
		m.same[s], instrLines[s] = slices.Repeat([]LineID{NoLine}, len(l.Lines)), make([]LineID, 0, len(l.identities.Instrs))
		for id := range l.Lines {
			switch l.Lines[id].Kind {
			case mir.LabelLine:
				blockLines[s] = append(blockLines[s], LineID(id))
			case mir.InstrLine:
				instrLines[s] = append(instrLines[s], LineID(id))
			}
		}
	}
	var table keyTable
	// findEarlier returns the index in earlierIDs of each of ids, or -1.
	findEarlier := func(earlierIDs, ids []int32) []int32 {
		return table.matchByKey(gap{makeLineIDs(len(earlierIDs)), makeLineIDs(len(ids))},
			func(s side, index LineID) uint64 { return makeNumberKey([2][]int32{earlierIDs, ids}[s][index]) }, matchByOccurrence)
	}
	pairAll := func(lines gap, earlierIDs, laterIDs []int32) {
		for index, partner := range findEarlier(earlierIDs, laterIDs) {
			if partner >= 0 {
				m.same[before][lines[before][partner]], m.same[after][lines[after][index]] = lines[after][index], lines[before][partner]
			}
		}
	}
	pairAll(blockLines, earlier.identities.Blocks, later.identities.Blocks)
	pairAll(instrLines, earlier.identities.Instrs, later.identities.Instrs)
	if len(later.identities.Origins) == 0 {
		return m
	}
	var linesByID [2]map[int32]LineID
	for s, l := range sides {
		linesByID[s] = make(map[int32]LineID, len(instrLines[s]))
		for index, id := range l.identities.Instrs {
			linesByID[s][id] = instrLines[s][index]
		}
	}
	for _, origin := range later.identities.Origins {
		line, isPresent := linesByID[after][origin.Instr]
		if from, wasPresent := linesByID[before][origin.From]; isPresent && wasPresent && m.same[after][line] == NoLine {
			m.origins[line] = LineOrigin{from, origin.IsCopy}
		}
	}
	return m
}

// pairByIdentities pairs the lines that show the same object. Of the other instructions, it pairs only those that a pass has
// replaced in their position: by an equal one, or by one with the same result.
func (m *matcher) pairByIdentities(ids *identityMap) {
	earlier, later := m.sides[before], m.sides[after]
	m.renaming = newIdentityRenaming(m.sides)
	for _, block := range later.Blocks {
		if partner := ids.same[after][block.Label]; partner != NoLine {
			m.pair(partner, block.Label)
		}
	}
	m.gaps = m.orderBlocks()
	m.pairInOrder(func(s side, id LineID) uint64 {
		if s == after {
			id = ids.same[after][id]
		}
		return keyIf(id != NoLine && ids.same[before][id] != NoLine, makeNumberKey(int32(id)))
	})
	for line, partner := range ids.same[after] {
		if partner != NoLine && m.partner[after][line] == NoLine {
			m.pair(partner, LineID(line))
			m.moved[line] = true
		}
	}
	m.dropPaired()
	isKind := func(kind mir.LineKind, s side, id LineID) bool { return m.sides[s].Lines[id].Kind == kind }
	m.pairInOrder(m.tabulateGaps(func(s side, id LineID) uint64 {
		return keyIf(!isKind(mir.LabelLine, s, id), m.computeExactKey(s, id, m.sides[s].Lines[id].shape))
	}))
	m.pairInOrder(m.tabulateGaps(func(s side, id LineID) uint64 {
		origin, hasOrigin := LineOrigin{Line: id}, isKind(mir.InstrLine, s, id)
		if s == after {
			origin, hasOrigin = ids.origins[id]
		}
		if !hasOrigin {
			return 0
		} else if result := m.resultKey(s, id); result != 0 {
			return mix(result, uint64(origin.Line))
		}
		return mix(m.opcodeKey(s, id), uint64(origin.Line))
	}))
	// What remains to be paired are successors, live-ins and the lines of the header.
	for n, g := range m.gaps {
		for s, l := range [2]*Listing{earlier, later} {
			m.gaps[n][s] = slices.DeleteFunc(slices.Clone(g[s]), func(id LineID) bool { return l.Lines[id].Kind == mir.InstrLine || l.Lines[id].Kind == mir.LabelLine })
		}
	}
	m.pairSimilar()
}

// HasIdentities reports whether m follows the identities of the compiler's instructions, rather than their text.
func (m *Match) HasIdentities() bool { return m.identities != nil }

// IsNew reports whether the identities say that the object in a line of m.After was not in m.Before.
func (m *Match) IsNew(line LineID) bool {
	return m.identities != nil && m.identities.same[after][line] == NoLine
}

// FindOrigin returns the origin of the new instruction in a line of m.After, if the identities give one.
func (m *Match) FindOrigin(line LineID) (origin LineOrigin, found bool) {
	if m.identities != nil {
		origin, found = m.identities.origins[line]
	}
	return origin, found
}

// ListReplacements returns the lines of m.After whose origin is the erased instruction in a line of m.Before, in order.
func (m *Match) ListReplacements(line LineID) (lines []LineID) {
	if m.identities == nil {
		return nil
	}
	for replacement, origin := range m.identities.origins {
		if origin.Line == line {
			lines = append(lines, replacement)
		}
	}
	slices.Sort(lines)
	return lines
}
