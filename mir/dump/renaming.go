package dump

// A difference in numbering is hidden only if one bijective renaming of the whole function accounts for it. Such a renaming
// preserves behavior, so a poor choice can only make a diff longer.

import (
	"slices"

	"mirstep/mir"
)

// A renaming is a one-to-one map between the names of two listings.
type renaming struct {
	// numbered holds the other side's name plus one, or 0, indexed by side, namespace and number.
	numbered [2][metadataNamespace][]numberedName
	// metadataNames is sparse, because metadata is numbered across the module.
	metadataNames [2]map[numberedName]numberedName
	// isInferred is false for the identity renaming.
	isInferred bool
}

func newRenaming(sides [2]*Listing) *renaming {
	r := &renaming{metadataNames: [2]map[numberedName]numberedName{{}, {}}}
	for s, l := range sides {
		r.numbered[s] = [metadataNamespace][]numberedName{valueNamespace: make([]numberedName, len(l.defLines)), blockNamespace: make([]numberedName, l.blockLimit)}
	}
	return r
}

// newIdentityRenaming maps each value number that both sides use to itself.
func newIdentityRenaming(sides [2]*Listing) *renaming {
	r := newRenaming(sides)
	for number := range min(len(sides[before].defLines), len(sides[after].defLines)) {
		if same := makeName(valueNamespace, number) + 1; sides[before].defLines[number] != unreferenced && sides[after].defLines[number] != unreferenced {
			r.numbered[before][valueNamespace][number], r.numbered[after][valueNamespace][number] = same, same
		}
	}
	return r
}

func (r *renaming) lookup(s side, n numberedName) (numberedName, bool) {
	if n.namespace() < metadataNamespace {
		other := r.numbered[s][n.namespace()][n.number()]
		return other - 1, other != 0
	}
	other, found := r.metadataNames[s][n]
	return other, found
}

// canonicalName returns the later side's name for value, or a name that the later side does not use.
func (r *renaming) canonicalName(s side, value numberedName) numberedName {
	if s == after {
		return value
	}
	other, _ := r.lookup(before, value)
	return other
}

// tryMap maps earlier and later to each other, unless either is already mapped.
func (r *renaming) tryMap(earlier, later numberedName) {
	_, oldTaken := r.lookup(before, earlier)
	if _, nowTaken := r.lookup(after, later); oldTaken || nowTaken || earlier.namespace() != later.namespace() {
		return
	}
	if s := earlier.namespace(); s < metadataNamespace {
		r.numbered[before][s][earlier.number()], r.numbered[after][s][later.number()] = later+1, earlier+1
	} else {
		r.metadataNames[before][earlier], r.metadataNames[after][later] = later, earlier
	}
}

func (r *renaming) maps(earlier, later numberedName) bool {
	other, found := r.lookup(before, earlier)
	return found && other == later
}

// tryMapResults calls tryMap for the results of the paired lines a and b.
func (m *matcher) tryMapResults(r *renaming, a, b LineID) {
	earlier, later := m.sides[before], m.sides[after]
	if count := earlier.Lines[a].resultCount; count == later.Lines[b].resultCount {
		for n := range count {
			r.tryMap(earlier.namesOf(a)[n], later.namesOf(b)[n])
		}
	}
}

// forEachNamePair calls visit with the names at each index of two paired lines of equal shape.
func (m *matcher) forEachNamePair(visit func(earlier, later numberedName, defines bool)) {
	for b, a := range slices.Backward(m.partner[after]) {
		later := m.sides[after].namesOf(LineID(b))
		if len(later) > 0 && a != NoLine && m.haveSameShape(a, LineID(b)) {
			for n, earlier := range m.sides[before].namesOf(a) {
				visit(earlier, later[n], n < int(m.sides[after].Lines[b].resultCount))
			}
		}
	}
}

func (m *matcher) haveSameShape(a, b LineID) bool {
	earlier, later := m.sides[before], m.sides[after]
	return earlier.Lines[a].shape == later.Lines[b].shape && len(earlier.namesOf(a)) == len(later.namesOf(b))
}

// completeRenaming extends m.renaming with the names that correspond in paired lines.
func (m *matcher) completeRenaming() {
	earlier, later, r := m.sides[before], m.sides[after], m.renaming
	for b, a := range m.partner[after] {
		if a == NoLine {
			continue
		}
		m.tryMapResults(r, a, LineID(b))
		if inEarlier, inLater := earlier.namesOf(a), later.namesOf(LineID(b)); later.Lines[b].Kind == mir.LabelLine && len(inEarlier) > 0 && len(inLater) > 0 {
			r.tryMap(inEarlier[0], inLater[0])
		}
	}
	var renumbered [][2]numberedName
	m.forEachNamePair(func(inEarlier, inLater numberedName, _ bool) {
		switch {
		case inEarlier.namespace() == valueNamespace && earlier.findDefLine(inEarlier) == undefined && later.findDefLine(inLater) == undefined,
			inEarlier.namespace() == blockNamespace && inEarlier == inLater: // a jump table can refer to an erased block
			r.tryMap(inEarlier, inLater)
		case inEarlier.namespace() == metadataNamespace && inEarlier != inLater:
			renumbered = append(renumbered, [2]numberedName{inEarlier, inLater})
		}
	})
	// A dump does not define its metadata, so a single reference with a different number may be to a different node.
	if len(renumbered) < 2 {
		return
	}
	m.forEachNamePair(func(inEarlier, inLater numberedName, _ bool) {
		if inEarlier.namespace() == metadataNamespace && inEarlier == inLater {
			r.tryMap(inEarlier, inLater)
		}
	})
	for _, pair := range renumbered {
		r.tryMap(pair[before], pair[after])
	}
}
