package uniformity

import (
	"mirstep/mir"
	"mirstep/mir/analysis"
)

// A cycleNest answers queries about the cycles that contain one branch in amortized constant time. Cycles can nest as deeply as
// there are blocks, so a walk to the root for each join and exit would make the analysis cubic.
type cycleNest struct {
	cycles analysis.CycleInfo
	// innermost is the cycle of the branch, or nil.
	innermost *analysis.Cycle
	// ancestors holds innermost and then its parents, as far as they have been queried.
	ancestors []*analysis.Cycle
	// memos caches findOutside by the header of a cycle.
	memos []nestMemo
}

type nestMemo struct{ innermost, outside *analysis.Cycle }

func depthOf(c *analysis.Cycle) int {
	if c == nil {
		return 0
	}
	return c.Depth
}

func (n *cycleNest) setBranch(b mir.BlockID) {
	n.innermost = n.cycles[b]
	n.ancestors = append(n.ancestors[:0], n.innermost)
}

// findAncestor returns the cycle of the given depth that contains the branch, or the innermost one if depth is greater.
func (n *cycleNest) findAncestor(depth int) *analysis.Cycle {
	index := max(n.innermost.Depth-depth, 0)
	for len(n.ancestors) <= index {
		n.ancestors = append(n.ancestors, n.ancestors[len(n.ancestors)-1].Parent)
	}
	return n.ancestors[index]
}

// findShared returns the innermost cycle that contains both b and the branch, and the outermost that contains only b. Either may be nil.
func (n *cycleNest) findShared(b mir.BlockID) (shared, outside *analysis.Cycle) {
	own := n.cycles[b]
	if own == nil || own.ContainsCycle(n.innermost) {
		return own, nil
	}
	outside = n.findOutside(own)
	return outside.Parent, outside
}

// findOutside returns the outermost ancestor of c that does not contain the branch. c itself must not.
func (n *cycleNest) findOutside(c *analysis.Cycle) *analysis.Cycle {
	if c.Parent == nil || c.Parent.ContainsCycle(n.innermost) {
		return c
	}
	memo := &n.memos[c.Header]
	if memo.outside == nil || memo.innermost != n.innermost {
		*memo = nestMemo{n.innermost, n.findOutside(c.Parent)}
	}
	return memo.outside
}
