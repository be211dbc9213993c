package dump

import (
	"slices"
	"strconv"
	"strings"

	"mirstep/mir"
	"mirstep/mir/diff"
)

// A Match is the line-by-line correspondence between two dumps of a function.
type Match struct {
	Before, After *Listing
	// Rows follow the order of After.
	Rows []diff.Row[LineID]
	Counts

	renaming *renaming
	// identities is nil if the lines were matched by their text.
	identities *identityMap
}

// A Relation says how two dumps are related.
type Relation bool

// The relations.
const (
	// SameCompilation is for dumps of one compilation, whose virtual registers nearly always keep their numbers.
	SameCompilation Relation = true
	Unrelated       Relation = false
)

// Compare matches the lines of earlier and later: by their Identities if both have those of one compilation, and else by content.
func Compare(earlier, later *Listing, relation Relation) *Match {
	if relation == SameCompilation && earlier.identities != nil && later.identities != nil {
		m, identities := newMatcher(earlier, later), newIdentityMap(earlier, later)
		m.pairByIdentities(identities)
		match := m.buildMatch()
		match.identities = identities
		return match
	}
	if earlier.Syntax == IR && later.Syntax == IR && !haveSameDefs(earlier, later) {
		return matchWithRenaming(earlier, later, inferRenaming(earlier, later)) // IR numbers its values by position
	}
	identity := matchWithRenaming(earlier, later, newIdentityRenaming([2]*Listing{earlier, later}))
	if earlier.Syntax == IR || later.Syntax == IR {
		return identity
	}
	// After a pass renumbers stack objects, one spill can look like another that has moved.
	if relation == SameCompilation && identity.displacesObjectAccess() {
		if inPlace := matchWithShapeFunc(earlier, later, newIdentityRenaming([2]*Listing{earlier, later}), ignoreObjectNumbers); inPlace.countDisplaced() < identity.countDisplaced() {
			identity = inPlace
		}
	}
	// Within one compilation register numbers are reliable, so an inferred renaming must give a much shorter diff to be used.
	factor, edits := 3, identity.countEdits()
	if relation == Unrelated {
		factor, edits = 1, edits+identity.Moved
	}
	if edits > factor*identity.estimateMinEdits() {
		if renamed := matchWithRenaming(earlier, later, inferRenaming(earlier, later)); factor*(renamed.countEdits()+renamed.Moved) < identity.countEdits()+identity.Moved {
			return renamed
		}
	}
	return identity
}

// haveSameDefs reports whether each value is defined by a line of the same shape on both sides.
func haveSameDefs(earlier, later *Listing) bool {
	return slices.EqualFunc(earlier.defLines, later.defLines, func(a, b LineID) bool {
		return a == b && (a < 0 || earlier.Lines[a].shape == later.Lines[b].shape)
	})
}

func (m *Match) countDisplaced() int { return m.Added + m.Removed + m.Moved }

// displacesObjectAccess reports whether an instruction that refers to a numbered object is added or moved.
func (m *Match) displacesObjectAccess() bool {
	return m.Moved+m.Removed > 0 && slices.ContainsFunc(m.Rows, func(row diff.Row[LineID]) bool {
		return (row.Change == diff.Added || row.Change == diff.MovedIn) && findObjectNumber(m.After.Text(row.After)) >= 0
	})
}

func matchWithRenaming(earlier, later *Listing, r *renaming) *Match {
	return matchWithShapeFunc(earlier, later, r, func(l *Listing, id LineID) uint64 { return l.Lines[id].shape })
}

// matchWithShapeFunc treats two lines as equal if they have the same registers under r and the same result of getShape.
func matchWithShapeFunc(earlier, later *Listing, r *renaming, getShape func(*Listing, LineID) uint64) *Match {
	m := newMatcher(earlier, later)
	m.pairByNames(r, getShape)
	return m.buildMatch()
}

func (m *matcher) buildMatch() *Match {
	earlier, later := m.sides[before], m.sides[after]
	if earlier.Syntax == later.Syntax {
		m.completeRenaming()
	}
	match := &Match{Before: earlier, After: later, Rows: m.buildRows(), renaming: m.renaming}
	match.MetadataOnly = m.metadataOnlyCount
	for _, row := range match.Rows {
		if row.Change != diff.Unchanged || row.Noise != 0 {
			match.countRow(row)
		}
	}
	return match
}

func (m *matcher) buildRows() []diff.Row[LineID] {
	rows, next := make([]diff.Row[LineID], 0, len(m.moved)+len(m.moved)/8+8), 0
	inOrder := func(b LineID) bool {
		return b != NoLine && m.partner[after][b] != NoLine && (!m.moved[b] || m.sides[after].Lines[b].Kind == mir.LabelLine)
	}
	appendEarlierRows := func() {
		for ; next < len(m.order) && !inOrder(m.partner[before][m.order[next]]); next++ {
			if a := m.order[next]; m.partner[before][a] == NoLine {
				rows = append(rows, diff.Row[LineID]{Kind: m.sides[before].Lines[a].Kind, Before: a, After: NoLine, Change: diff.Removed})
			} else {
				rows = append(rows, m.compareLines(a, m.partner[before][a], diff.MovedOut))
			}
		}
	}
	appendEarlierRows()
	for id, a := range m.partner[after] {
		b := LineID(id)
		switch {
		case a == NoLine:
			rows = append(rows, diff.Row[LineID]{Kind: m.sides[after].Lines[b].Kind, Before: NoLine, After: b, Change: diff.Added})
		case m.moved[b]:
			rows = append(rows, m.compareLines(a, b, diff.MovedIn))
		default:
			rows = append(rows, m.compareLines(a, b, diff.Unchanged))
		}
		if inOrder(b) {
			next++
			appendEarlierRows()
		}
	}
	return rows
}

// compareLines returns the row for the paired lines a and b.
func (m *matcher) compareLines(a, b LineID, change diff.Change) diff.Row[LineID] {
	earlier, later := m.sides[before], m.sides[after]
	row := diff.Row[LineID]{Kind: later.Lines[b].Kind, Before: a, After: b, Change: change, Edited: !m.haveSameShape(a, b)}
	if !row.Edited {
		names, inCode := later.namesOf(b), false
		for n, inEarlier := range earlier.namesOf(a) {
			if inLater := names[n]; inEarlier != inLater {
				row.Noise = diff.NumberingNoise
			} else if inEarlier.namespace() == metadataNamespace {
				continue
			}
			if !m.renaming.maps(inEarlier, names[n]) {
				row.Edited, inCode = true, inCode || inEarlier.namespace() != metadataNamespace
			}
		}
		if row.Edited && !inCode && change == diff.Unchanged {
			m.metadataOnlyCount++
		}
	}
	if earlier.Lines[a].livenessHash != later.Lines[b].livenessHash {
		row.Noise |= diff.LivenessNoise
	}
	if earlier.SlotIndex(a) != later.SlotIndex(b) {
		row.Noise |= diff.SlotIndexNoise
	}
	if row.Edited && change == diff.Unchanged {
		row.Change = diff.Modified
	}
	return row
}

// countEdits counts the lines of both sides that differ in more than noise and position.
func (m *Match) countEdits() int {
	return m.Added + m.Removed + m.AddedBlocks + m.RemovedBlocks + 2*(m.Changed+m.Other+m.Header)
}

// estimateMinEdits estimates a lower bound of countEdits over all renamings: the number of lines whose shape the other side
// lacks.
func (m *Match) estimateMinEdits() int {
	shapeBalance, minEdits := map[uint64]int{}, 0
	for _, row := range m.Rows {
		if row.Change == diff.Removed || row.Edited && row.Change != diff.MovedOut {
			shapeBalance[m.Before.Lines[row.Before].shape]++
		}
		if row.Change == diff.Added || row.Edited && row.Change != diff.MovedOut {
			shapeBalance[m.After.Lines[row.After].shape]--
		}
	}
	for _, count := range shapeBalance {
		minEdits += max(count, -count)
	}
	return minEdits
}

// MapRegister returns the name in the later dump of a register or value of the earlier one, or "" if there is none.
func (m *Match) MapRegister(register string) string {
	number, err := strconv.ParseUint(strings.TrimPrefix(register, "%"), 10, 32)
	switch {
	case m.Before.Syntax != m.After.Syntax:
		return ""
	case err != nil || number >= uint64(len(m.Before.defLines)):
		return register
	}
	if later, found := m.renaming.lookup(before, makeName(valueNamespace, int(number))); found {
		return "%" + strconv.Itoa(later.number())
	}
	return ""
}
