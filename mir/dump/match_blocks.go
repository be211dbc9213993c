package dump

// This file matches the blocks of two dumps, regardless of their numbers and order.

import (
	"slices"

	"mirstep/mir"
	"mirstep/mir/adt"
)

// pairBlocks pairs labels: first by IR block name, then by the blocks' contents, then by their successors and layout neighbors.
func (m *matcher) pairBlocks(keyOf keyFunc) {
	earlier, later := m.sides[before], m.sides[after]
	if len(earlier.Blocks) == 0 || len(later.Blocks) == 0 {
		return
	}
	isUnpaired := func(s side, block int32) bool {
		return block >= 0 && int(block) < len(m.sides[s].Blocks) && m.partner[s][m.sides[s].Blocks[block].Label] == NoLine
	}
	unpaired := min(len(earlier.Blocks), len(later.Blocks))
	pair := func(a, b int32) {
		if isUnpaired(before, a) && isUnpaired(after, b) {
			m.pair(earlier.Blocks[a].Label, later.Blocks[b].Label)
			unpaired--
		}
	}
	byKey := func(lines func(side) []LineID, keyOf keyFunc, mode matchMode) {
		if unpaired == 0 {
			return
		}
		g := gap{lines(before), lines(after)}
		for at, partner := range m.keyTable.matchByKey(g, keyOf, mode) {
			if partner >= 0 {
				pair(earlier.Lines[g[before][partner]].Block, later.Lines[g[after][at]].Block)
			}
		}
	}
	freeLines := func(s side) (lines []LineID) {
		for n, block := range m.sides[s].Blocks {
			for id := block.Label; id < block.End && isUnpaired(s, int32(n)); id++ {
				lines = append(lines, id)
			}
		}
		return lines
	}
	freeLabels := func(s side) []LineID {
		lines := make([]LineID, 0, len(m.sides[s].Blocks))
		for n, block := range m.sides[s].Blocks {
			if isUnpaired(s, int32(n)) {
				lines = append(lines, block.Label)
			}
		}
		return lines
	}
	content := func(s side, label LineID) (sum uint64) {
		for id, end := label, m.sides[s].Blocks[m.sides[s].Lines[label].Block].End; id < end; id++ {
			sum = mix(sum, keyOf(s, id))
		}
		return sum
	}

	pair(0, 0)
	if earlier.Syntax != later.Syntax {
		byKey(freeLabels, m.irBlockKey, matchByOccurrence)
		return
	}
	if m.renaming.isInferred && later.Syntax == IR {
		byKey(freeLabels, keyOf, matchUniqueKeys)
	}
	// Most passes change neither the content nor the position of most blocks.
	for n := 1; n < len(later.Blocks) && unpaired > 0 && len(earlier.Blocks) == len(later.Blocks); n++ {
		if content(before, earlier.Blocks[n].Label) == content(after, later.Blocks[n].Label) {
			pair(int32(n), int32(n))
		}
	}
	byKey(freeLabels, m.irBlockKey, matchUniqueKeys)
	byKey(freeLabels, content, matchUniqueKeys)
	byKey(freeLines, func(s side, id LineID) uint64 { return keyIf(m.sides[s].Lines[id].Kind == mir.InstrLine, keyOf(s, id)) }, matchUniqueKeys)
	if unpaired == 0 {
		return
	}
	similar := func(a, b int32) {
		if isUnpaired(before, a) && isUnpaired(after, b) && earlier.Lines[earlier.Blocks[a].Label].shape == later.Lines[later.Blocks[b].Label].shape {
			pair(a, b)
		}
	}
	targets := [2]map[numberedName]int32{earlier.blocksByName(), later.blocksByName()}
	for b, block := range later.Blocks {
		if partner := m.partner[after][block.Label]; partner != NoLine {
			a := earlier.Lines[partner].Block
			if earlierSuccs, laterSuccs := earlier.listSuccessors(a, targets[before]), later.listSuccessors(int32(b), targets[after]); len(earlierSuccs) == len(laterSuccs) {
				for n := range earlierSuccs {
					similar(earlierSuccs[n], laterSuccs[n])
				}
			}
			similar(a+1, int32(b)+1)
		}
	}
}

func keyIf(condition bool, key uint64) uint64 {
	if condition {
		return key
	}
	return 0
}

// irBlockKey keys a block by its IR block. An IR block number is used only in machine code, where it no longer changes.
func (m *matcher) irBlockKey(s side, label LineID) uint64 {
	origin := m.sides[s].findIRBlockName(int(m.sides[s].Lines[label].Block))
	return keyIf(origin != "" && (m.sides[after].Syntax == Machine || !isDigit(origin[0])), hash(origin))
}

func (l *Listing) blocksByName() map[numberedName]int32 {
	byName := make(map[numberedName]int32, len(l.Blocks))
	for n, block := range l.Blocks {
		if names := l.namesOf(block.Label); len(names) > 0 {
			byName[names[0]] = int32(n)
		}
	}
	return byName
}

// listSuccessors returns the numbered blocks that the successors line or the last line of block refers to.
func (l *Listing) listSuccessors(block int32, byName map[numberedName]int32) (targets []int32) {
	id := l.Blocks[block].End - 1
	if second := l.Blocks[block].Label + 1; second <= id && l.Lines[second].Kind == mir.SuccessorsLine {
		id = second
	}
	for _, reference := range l.namesOf(id) {
		if tgt, found := byName[reference]; found {
			targets = append(targets, tgt)
		}
	}
	return targets
}

// orderBlocks sets m.order to the earlier side's lines in the later side's block order, so that a moved block counts as one move.
// An unpaired block stays after its layout predecessor. It returns the gaps between paired labels.
func (m *matcher) orderBlocks() (gaps []gap) {
	earlier, later := m.sides[before], m.sides[after]
	runEnd := func(s side, id LineID) LineID {
		l := m.sides[s]
		for int(id) < len(l.Lines) && m.partner[s][id] == NoLine {
			if block := l.Lines[id].Block; block >= 0 {
				id = l.Blocks[block].End
			} else {
				id++
			}
		}
		return id
	}
	m.order = make([]LineID, 0, len(earlier.Lines))
	all := makeLineIDs(len(later.Lines))
	addGap := func(a, b LineID) {
		first := len(m.order)
		for end := runEnd(before, a); a < end; a++ {
			m.order = append(m.order, a)
		}
		gaps = append(gaps, gap{m.order[first:], all[b:runEnd(after, b)]})
	}
	addGap(0, 0)
	var positions []int32
	for _, block := range later.Blocks {
		if partner := m.partner[after][block.Label]; partner != NoLine {
			m.order, positions = append(m.order, partner), append(positions, int32(partner))
			m.moved[block.Label] = true
			addGap(partner+1, block.Label+1)
		}
	}
	for _, at := range adt.LongestIncreasingSubsequence(positions) {
		m.moved[m.partner[before][positions[at]]] = false
	}
	return slices.Clip(gaps)
}
