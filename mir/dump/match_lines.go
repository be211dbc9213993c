package dump

import (
	"slices"

	"mirstep/mir"
)

// A matcher pairs the lines of two listings under one renaming.
type matcher struct {
	sides   [2]*Listing
	partner [2][]LineID
	// moved marks the later side's lines that are out of order with their partners.
	moved []bool
	// order is the earlier side's lines, with its blocks in the later side's order.
	order []LineID
	gaps  []gap
	aligner
	keys [2][]uint64 // storage for tabulateGaps
	// renaming maps the earlier side's names to the later side's.
	renaming *renaming
	// metadataOnlyCount is Counts.MetadataOnly for the rows built so far.
	metadataOnlyCount int
}

func newMatcher(earlier, later *Listing) *matcher {
	m := &matcher{sides: [2]*Listing{earlier, later}, moved: make([]bool, len(later.Lines)),
		partner: [2][]LineID{slices.Repeat([]LineID{NoLine}, len(earlier.Lines)), slices.Repeat([]LineID{NoLine}, len(later.Lines))}}
	m.pair = func(a, b LineID) { m.partner[before][a], m.partner[after][b] = b, a }
	return m
}

// pairByNames pairs lines under the renaming r. It applies keys from the most to the least specific, each within the gaps that
// the previous one left.
func (m *matcher) pairByNames(r *renaming, getShape func(*Listing, LineID) uint64) {
	m.renaming = r
	exact := m.tabulate(func(s side, id LineID) uint64 { return m.computeExactKey(s, id, getShape(m.sides[s], id)) })
	m.pairBlocks(exact)
	m.gaps = m.orderBlocks()
	if m.sides[before].Syntax != m.sides[after].Syntax {
		return
	}
	m.pairInOrder(exact)
	m.pairMoves(exact)
	// Coalescing gives an instruction the result of the COPY that it replaces, so operation keys are tried before result keys.
	sameOperation := func(s side, id LineID) uint64 {
		value := m.uniqueDefKey(s, id)
		return keyIf(value != 0 && !isCopy(m.sides[s].Opcode(id)), mix(value, m.opcodeKey(s, id)))
	}
	m.pairInOrder(m.tabulateGaps(sameOperation))
	m.pairMoves(sameOperation)
	if m.sides[after].Syntax == Machine {
		m.pairInOrder(m.tabulateGaps(m.sourcesKey))
		m.pairInOrder(m.tabulateGaps(func(s side, id LineID) uint64 { return keyIf(!isCopy(m.sides[s].Opcode(id)), m.nonRegisterKey(s, id)) }))
	}
	m.pairInOrder(m.tabulateGaps(m.uniqueDefKey))
	m.pairMoves(m.uniqueDefKey)
	m.pairSimilar()
}

// computeExactKey combines shape with the values of a line, under m.renaming.
func (m *matcher) computeExactKey(s side, id LineID, shape uint64) uint64 {
	for _, reference := range m.sides[s].namesOf(id) {
		if reference.namespace() == valueNamespace {
			shape = mix(shape, uint64(m.renaming.canonicalName(s, reference)))
		}
	}
	return shape
}

// pairSimilar pairs the remaining lines by successively less specific keys.
func (m *matcher) pairSimilar() {
	m.pairInOrder(func(s side, id LineID) uint64 { return m.sides[s].Lines[id].shape })
	for _, keyOf := range []keyFunc{m.resultAndOpcodeKey, m.nonRegisterKey, m.resultKey, m.opcodeKey} {
		m.pairInOrder(m.tabulateGaps(keyOf))
	}
}

func (m *matcher) tabulate(keyOf keyFunc) keyFunc {
	var keys [2][]uint64
	for s, l := range m.sides {
		keys[s] = make([]uint64, len(l.Lines))
		for id := range l.Lines {
			keys[s][id] = keyOf(side(s), LineID(id))
		}
	}
	return func(s side, id LineID) uint64 { return keys[s][id] }
}

// tabulateGaps is like tabulate, but computes keyOf only for the lines in m.gaps.
func (m *matcher) tabulateGaps(keyOf keyFunc) keyFunc {
	if len(m.gaps) > 0 && m.keys[before] == nil {
		m.keys = [2][]uint64{make([]uint64, len(m.sides[before].Lines)), make([]uint64, len(m.sides[after].Lines))}
	}
	for _, g := range m.gaps {
		for s, lines := range g {
			for _, id := range lines {
				m.keys[s][id] = keyOf(side(s), id)
			}
		}
	}
	return func(s side, id LineID) uint64 { return m.keys[s][id] }
}

func (m *matcher) pairInOrder(keyOf keyFunc) {
	var left []gap
	for _, g := range m.gaps {
		left = m.align(left, g, keyOf, 0)
	}
	m.gaps = left
}

// pairMoves pairs instructions out of order: first within paired blocks, then across blocks where the key is unique.
func (m *matcher) pairMoves(keyOf keyFunc) {
	withinBlock := func(s side, id LineID) uint64 {
		label := m.sides[s].Blocks[m.sides[s].Lines[id].Block].Label
		if s == before {
			label = m.partner[before][label]
		}
		key := keyOf(s, id)
		return keyIf(key != 0 && label != NoLine, mix(key, uint64(label)))
	}
	// Branches are excluded, because they differ only in their targets, which no key includes.
	acrossBlocks := func(s side, id LineID) uint64 {
		isBranch := m.sides[s].Lines[id].resultCount == 0 && slices.ContainsFunc(m.sides[s].namesOf(id), func(n numberedName) bool { return n.namespace() == blockNamespace })
		return keyIf(!isBranch, keyOf(s, id))
	}
	free := m.listUnpaired(func(line *Line) bool { return line.Kind == mir.InstrLine })
	for _, round := range []struct {
		keyOf keyFunc
		which matchMode
	}{{withinBlock, matchByOccurrence}, {acrossBlocks, matchUniqueKeys}} {
		if len(free[before]) == 0 || len(free[after]) == 0 {
			break
		}
		for at, partner := range m.keyTable.matchByKey(free, round.keyOf, round.which) {
			if partner >= 0 {
				m.pair(free[before][partner], free[after][at])
				m.moved[free[after][at]] = true
			}
		}
		free = m.withoutPaired(free)
	}
	m.dropPaired()
}

func (m *matcher) listUnpaired(include func(*Line) bool) (free gap) {
	for s, l := range m.sides {
		for id, partner := range m.partner[s] {
			if partner == NoLine && include(&l.Lines[id]) {
				free[s] = append(free[s], LineID(id))
			}
		}
	}
	return free
}

func (m *matcher) dropPaired() {
	for n, g := range m.gaps {
		m.gaps[n] = m.withoutPaired(g)
	}
}

func (m *matcher) withoutPaired(g gap) gap {
	for s, lines := range g {
		if paired := func(id LineID) bool { return m.partner[s][id] != NoLine }; slices.ContainsFunc(lines, paired) {
			g[s] = slices.DeleteFunc(slices.Clone(lines), paired)
		}
	}
	return g
}
