package dump

import (
	"slices"

	"mirstep/mir"
)

func isPaired(partner LineID) bool { return partner != NoLine }

// inferRenaming matches values without using their numbers. It keys a line by its shape and the shapes of the lines that define
// its operands.
func inferRenaming(earlier, later *Listing) *renaming {
	m := newMatcher(earlier, later)
	m.renaming = newRenaming(m.sides)
	shallow, all := m.newDataflowKey(false), gap{makeLineIDs(len(earlier.Lines)), makeLineIDs(len(later.Lines))}
	m.gaps, m.hasWeakKeys = []gap{all}, true
	m.pairInOrder(shallow)
	m.pairRuns()
	m.pairSimilar()

	r := newRenaming(m.sides)
	r.isInferred = true
	for b, a := range m.partner[after] {
		if a != NoLine && later.Lines[b].Kind == mir.OtherLine {
			m.tryMapResults(r, a, LineID(b)) // the arguments
		}
	}
	// IR blocks correspond if their first matched instructions do, regardless of their labels.
	for _, block := range later.Blocks {
		if at := slices.IndexFunc(m.partner[after][block.Label+1:block.End], isPaired); at >= 0 && later.Syntax == IR {
			first := m.partner[after][block.Label+1+LineID(at)]
			if inEarlier := earlier.Lines[first].Block; inEarlier >= 0 && first > earlier.Blocks[inEarlier].Label && !slices.ContainsFunc(m.partner[before][earlier.Blocks[inEarlier].Label+1:first], isPaired) {
				m.tryMapResults(r, earlier.Blocks[inEarlier].Label, block.Label)
			}
		}
	}
	// Map a value first where both its definition and a use are paired. Among definitions of equal shape, the paired uses decide.
	var ambiguous [][2]numberedName
	m.forEachNamePair(func(inEarlier, inLater numberedName, defines bool) {
		if inEarlier.namespace() != valueNamespace || defines {
			return
		}
		switch a, b := earlier.findDefLine(inEarlier), later.findDefLine(inLater); {
		case a >= 0 && m.partner[before][a] == b:
			r.tryMap(inEarlier, inLater)
		case a == b && a < 0 || a >= 0 && b >= 0 && earlier.Lines[a].shape == later.Lines[b].shape:
			ambiguous = append(ambiguous, [2]numberedName{inEarlier, inLater})
		}
	})
	for _, pair := range ambiguous {
		r.tryMap(pair[before], pair[after])
	}
	for b, a := range m.partner[after] {
		if a != NoLine {
			m.tryMapResults(r, a, LineID(b))
		}
	}
	return r
}

// pairRuns pairs moved lines: those with a unique key, and then their neighbors as long as the shapes are equal.
func (m *matcher) pairRuns() {
	free := m.listUnpaired(func(*Line) bool { return true })
	if len(free[before]) == 0 || len(free[after]) == 0 {
		return
	}
	earlier, later := m.sides[before], m.sides[after]
	similar := func(a, b LineID) bool {
		return min(a, b) >= 0 && int(a) < len(earlier.Lines) && int(b) < len(later.Lines) &&
			m.partner[before][a] == NoLine && m.partner[after][b] == NoLine && earlier.Lines[a].shape == later.Lines[b].shape
	}
	for _, keyOf := range []keyFunc{m.newDataflowKey(true), m.newDataflowKey(false)} {
		for at, partner := range m.keyTable.matchByKey(free, keyOf, matchUniqueKeys) {
			if partner < 0 || !similar(free[before][partner], free[after][at]) {
				continue
			}
			a, b := free[before][partner], free[after][at]
			for similar(a-1, b-1) {
				a, b = a-1, b-1
			}
			for ; similar(a, b); a, b = a+1, b+1 {
				m.pair(a, b)
			}
		}
		free = m.withoutPaired(free)
	}
	m.dropPaired()
}

// newDataflowKey returns a key that combines a line's shape with the shapes of its operands' definitions, transitively if deep is
// set.
func (m *matcher) newDataflowKey(deep bool) keyFunc {
	var keys [2][]uint64
	for s, l := range m.sides {
		keys[s] = make([]uint64, len(l.Lines))
		for id, line := range l.Lines {
			key := line.shape
			for _, reference := range l.namesOf(LineID(id))[line.resultCount:] {
				if reference.namespace() != valueNamespace {
					continue
				}
				switch defLine := l.findDefLine(reference); {
				case defLine >= 0 && l.Lines[defLine].Kind == mir.OtherLine:
					key = mix(key, uint64(reference)) // an argument
				case defLine >= 0 && deep && int(defLine) < id:
					key = mix(key, keys[s][defLine])
				case defLine >= 0:
					key = mix(key, l.Lines[defLine].shape)
				}
			}
			keys[s][id] = key
		}
	}
	return func(s side, id LineID) uint64 { return keys[s][id] }
}
