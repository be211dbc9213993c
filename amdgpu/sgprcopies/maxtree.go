package sgprcopies

import (
	"slices"

	"mirstep/mir"
)

// A maxTree is a segment tree that finds the first maximum in a range of values in logarithmic time.
type maxTree struct {
	values []int32
	// nodes holds indices of values. The leaves are the second half, and node n has the children 2n and 2n+1.
	nodes []int32
}

func newMaxTree(f *mir.Function, values []int32) maxTree {
	t := maxTree{values, f.AllocScratch[int32](2*len(values), 0)}
	for n := range slices.Backward(t.nodes) {
		if n >= len(values) {
			t.nodes[n] = int32(n - len(values))
		} else if n > 0 {
			t.nodes[n] = t.maxIndex(t.nodes[2*n], t.nodes[2*n+1])
		}
	}
	return t
}

// maxIndex returns the index with the greater value, or the lower index if the values are equal.
func (t maxTree) maxIndex(a, b int32) int32 {
	if t.values[b] > t.values[a] || t.values[b] == t.values[a] && b < a {
		return b
	}
	return a
}

// findMax returns the index of the first maximum in s, which must not be empty.
func (t maxTree) findMax(s span) int32 {
	best := s.start
	for low, high := int(s.start)+len(t.values), int(s.end)+len(t.values); low < high; low, high = (low+1)/2, high/2 {
		if low%2 == 1 {
			best = t.maxIndex(best, t.nodes[low])
		}
		if high%2 == 1 {
			best = t.maxIndex(best, t.nodes[high-1])
		}
	}
	return best
}

// visitGreater calls visit with each index below limit whose value is greater than bound, in no particular order.
func (t maxTree) visitGreater(limit int, bound int32, visit func(index int32)) {
	for low, high := len(t.values), limit+len(t.values); low < high; low, high = (low+1)/2, high/2 {
		if low%2 == 1 {
			t.visitSubtree(low, bound, visit)
		}
		if high%2 == 1 {
			t.visitSubtree(high-1, bound, visit)
		}
	}
}

func (t maxTree) visitSubtree(node int, bound int32, visit func(index int32)) {
	switch {
	case t.values[t.nodes[node]] <= bound:
	case node >= len(t.values):
		visit(t.nodes[node])
	default:
		t.visitSubtree(2*node, bound, visit)
		t.visitSubtree(2*node+1, bound, visit)
	}
}
