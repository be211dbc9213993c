package sgprcopies

// Run-length encoded lists of instructions. Copies that feed one computation have overlapping chains,
// so plain lists would take memory in proportion to the number of copies times the length of the chain.

import (
	"cmp"
	"iter"
	"sort"

	"mirstep/mir"
	"mirstep/mir/adt"
)

// A span is the half-open range [start, end) of a numbering's indices.
type span struct{ start, end int32 }

// A spanList is an ordered list of distinct indices.
type spanList []span

// add appends an index.
func (list spanList) add(index int32) spanList {
	if last := len(list) - 1; last >= 0 && list[last].end == index {
		list[last].end++
		return list
	}
	return append(list, span{index, index + 1})
}

func (list spanList) countIndices() (count int) {
	for _, s := range list {
		count += int(s.end - s.start)
	}
	return count
}

// appendDifference appends to out the indices of list that are not in removed, which must be sorted.
func (list spanList) appendDifference(out, removed spanList) spanList {
	for _, s := range list {
		first := sort.Search(len(removed), func(n int) bool { return removed[n].end > s.start })
		for _, gap := range removed[first:] {
			if gap.start >= s.end {
				break
			}
			if s.start < gap.start {
				out = append(out, span{s.start, gap.start})
			}
			s.start = gap.end
		}
		if s.start < s.end {
			out = append(out, s)
		}
	}
	return out
}

func compareStarts(a, b span) int { return cmp.Compare(a.start, b.start) }

// An instrNumbering assigns consecutive indices to instructions in the order of their first visit. A depth-first traversal that
// reaches the instructions of an earlier one visits them in the same order, so they form few spans.
type instrNumbering struct {
	instrs []mir.InstrID
	// indexPlusOne holds, by InstrID, the instruction's index plus one, or 0.
	indexPlusOne []int32
}

func newInstrNumbering(f *mir.Function) instrNumbering {
	return instrNumbering{f.AllocScratch[mir.InstrID](0, f.InstrLimit()), f.AllocScratch[int32](0, 2*f.InstrLimit())}
}

// findIndex returns the index of i, or -1.
func (n *instrNumbering) findIndex(i mir.InstrID) int32 {
	if int(i) >= len(n.indexPlusOne) {
		return -1
	}
	return n.indexPlusOne[i] - 1
}

// assignIndex returns the index of i, which it creates if necessary.
func (n *instrNumbering) assignIndex(i mir.InstrID) int32 {
	if n.findIndex(i) < 0 {
		n.instrs, n.indexPlusOne = append(n.instrs, i), adt.Extend(n.indexPlusOne, int(i)+1)
		n.indexPlusOne[i] = int32(len(n.instrs))
	}
	return n.indexPlusOne[i] - 1
}

// decode yields the instructions of a list.
func (n *instrNumbering) decode(list spanList) iter.Seq[mir.InstrID] {
	return func(yield func(mir.InstrID) bool) {
		for _, s := range list {
			for _, i := range n.instrs[s.start:s.end] {
				if !yield(i) {
					return
				}
			}
		}
	}
}
