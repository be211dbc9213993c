// Package analysis computes properties of one state of a function: reverse post-order, dominators, cycles and liveness.
// It does not change the function, and does not update a result after an edit.
package analysis

import (
	"cmp"
	"slices"

	"mirstep/mir"
)

// A DominatorTree is the dominator tree of a function (MachineDominatorTree). A change of the CFG invalidates it.
type DominatorTree struct {
	f     *mir.Function
	order RPO
	idom  []mir.BlockID
	// The descendants of b have a dfsIn in [dfsIn[b], dfsIn[b]+subtreeSize[b]).
	dfsIn, subtreeSize []int32
}

// NewDominatorTree computes the dominator tree of f.
func NewDominatorTree(f *mir.Function) *DominatorTree {
	return NewDominatorTreeFrom(f, ImmediateDominators(f))
}

// ImmediateDominators returns each block's parent in the dominator tree, by BlockID; the entry is its own.
// It follows Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm".
func ImmediateDominators(f *mir.Function) []mir.BlockID {
	d := &DominatorTree{order: ReversePostOrder(f), idom: make([]mir.BlockID, f.BlockLimit())}
	if len(f.Layout()) == 0 {
		return d.idom
	}
	d.idom[f.Layout()[0]] = f.Layout()[0]
	for changed := true; changed; {
		changed = false
		for _, b := range d.order.Blocks[1:] {
			parent := mir.NoBlock
			for _, pred := range f.Block(b).Preds {
				if d.idom[pred] == mir.NoBlock {
					continue
				}
				for parent = cmp.Or(parent, pred); parent != pred; {
					if d.order.Index(parent) > d.order.Index(pred) {
						parent = d.idom[parent]
					} else {
						pred = d.idom[pred]
					}
				}
			}
			changed = changed || parent != d.idom[b]
			d.idom[b] = parent
		}
	}
	return d.idom
}

// NewDominatorTreeFrom builds the tree from parents, the immediate dominators that a pass has updated incrementally.
func NewDominatorTreeFrom(f *mir.Function, parents []mir.BlockID) *DominatorTree {
	n := f.BlockLimit()
	d := &DominatorTree{f, ReversePostOrder(f), parents, make([]int32, n), make([]int32, n)}
	if len(f.Layout()) == 0 {
		return d
	}
	entry, remaining := d.order.Blocks[0], d.order.Blocks[1:]
	for _, b := range slices.Backward(remaining) {
		d.subtreeSize[b]++
		d.subtreeSize[d.idom[b]] += d.subtreeSize[b]
	}
	d.subtreeSize[entry]++
	used := make([]int32, n)
	for _, b := range remaining {
		parent := d.idom[b]
		d.dfsIn[b] = d.dfsIn[parent] + 1 + used[parent]
		used[parent] += d.subtreeSize[b]
	}
	return d
}

// IsReachable reports whether b is reachable from the entry block.
func (d *DominatorTree) IsReachable(b mir.BlockID) bool { return d.order.IsReachable(b) }

// FindNearestCommonDominator returns the nearest block that dominates both a and b, or NoBlock if either is unreachable.
func (d *DominatorTree) FindNearestCommonDominator(a, b mir.BlockID) mir.BlockID {
	if !d.order.IsReachable(a) || !d.order.IsReachable(b) {
		return mir.NoBlock
	}
	// The block that is earlier in reverse post-order is usually closer to the result.
	if d.order.Index(a) > d.order.Index(b) {
		a, b = b, a
	}
	for !d.Dominates(a, b) {
		a = d.idom[a]
	}
	return a
}

// Dominates reports whether every path from the entry to b contains a. Every block dominates an unreachable block.
func (d *DominatorTree) Dominates(a, b mir.BlockID) bool {
	return !d.order.IsReachable(b) || d.dfsIn[a] <= d.dfsIn[b] && d.dfsIn[b] < d.dfsIn[a]+d.subtreeSize[a]
}

// InstrDominates reports whether a is b or executes before b on every path.
func (d *DominatorTree) InstrDominates(a, b mir.InstrID) bool {
	if from, to := d.f.BlockOf(a), d.f.BlockOf(b); from != to {
		return d.Dominates(from, to)
	}
	return !d.f.ComesBefore(b, a)
}
