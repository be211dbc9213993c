package analysis

import (
	"slices"

	"mirstep/mir"
)

// A Cycle is a natural loop or an irreducible region with several entries (MachineCycle). Cycles nest as LLVM's
// docs/CycleTerminology.rst defines, which depends on the order of a depth-first search.
type Cycle struct {
	Header mir.BlockID
	Parent *Cycle
	Depth  int
	// Exits lists the successors of the cycle's blocks that are outside the cycle.
	Exits []mir.BlockID
	// Blocks includes the blocks of nested cycles.
	Blocks []mir.BlockID

	entries []mir.BlockID
	members []cycleMember
	// ancestor is a union-find link, with path compression, to the outermost enclosing cycle found so far.
	ancestor   *Cycle
	firstIndex int // offset of Blocks in the array that all cycles share
}

// A cycleMember is either a block or a child cycle.
type cycleMember struct {
	block mir.BlockID
	cycle *Cycle
}

// IsReducible reports whether the header is the cycle's only entry.
func (c *Cycle) IsReducible() bool { return len(c.entries) == 1 }

// ContainsCycle reports whether inner is c or is nested in c.
func (c *Cycle) ContainsCycle(inner *Cycle) bool {
	return inner != nil && c.firstIndex <= inner.firstIndex && inner.firstIndex < c.firstIndex+len(c.Blocks)
}

// CycleInfo holds the innermost cycle of each block, or nil, by BlockID (MachineCycleInfo).
type CycleInfo []*Cycle

// Contains reports whether b is in c. A nil c represents the whole function.
func (info CycleInfo) Contains(c *Cycle, b mir.BlockID) bool {
	return c == nil || c.ContainsCycle(info[b])
}

// NewCycleInfo computes the cycles of f (GenericCycleInfo::compute).
func NewCycleInfo(f *mir.Function) CycleInfo {
	info := CycleInfo(f.AllocScratch[*Cycle](f.BlockLimit(), 0))
	preorder, dfsIn, dfsOut := numberBlocksByDFS(f)
	outermost := func(c *Cycle) *Cycle {
		root := c
		for root.ancestor != nil {
			root = root.ancestor
		}
		for c != root {
			c, c.ancestor = c.ancestor, root
		}
		return root
	}
	var found []*Cycle
	var pending []mir.BlockID
	for _, header := range slices.Backward(preorder) {
		// visitPreds queues the predecessors of b that descend from header, and reports whether b has other reachable ones.
		visitPreds := func(b mir.BlockID) (hasOtherPred bool) {
			for _, pred := range f.Block(b).Preds {
				if dfsIn[header] <= dfsIn[pred] && dfsIn[pred] <= dfsOut[header] {
					pending = append(pending, pred)
				} else if dfsIn[pred] != 0 {
					hasOtherPred = true
				}
			}
			return hasOtherPred
		}
		visitPreds(header)
		if len(pending) == 0 {
			continue
		}
		c := &Cycle{Header: header, entries: []mir.BlockID{header}, members: []cycleMember{{block: header}}}
		info[header], found = c, append(found, c)
		for len(pending) > 0 {
			b := pending[len(pending)-1]
			pending = pending[:len(pending)-1]
			var entries []mir.BlockID
			if info[b] == nil {
				info[b], c.members, entries = c, append(c.members, cycleMember{block: b}), []mir.BlockID{b}
			} else if inner := outermost(info[b]); inner != c {
				inner.Parent, inner.ancestor, c.members, entries = c, c, append(c.members, cycleMember{cycle: inner}), inner.entries
			}
			for _, entry := range entries {
				if visitPreds(entry) {
					c.entries = append(c.entries, entry)
				}
			}
		}
	}
	blocks := make([]mir.BlockID, 0, f.BlockLimit())
	for _, c := range found {
		if c.Parent == nil {
			blocks = c.listBlocks(blocks, 1)
		}
	}
	listedFor := f.AllocScratch[*Cycle](f.BlockLimit(), 0)
	for _, c := range found { // inner cycles come first
		c.listExits(f, info, listedFor)
	}
	return info
}

func (c *Cycle) listBlocks(blocks []mir.BlockID, depth int) []mir.BlockID {
	c.firstIndex, c.Depth = len(blocks), depth
	for _, m := range c.members {
		if m.cycle != nil {
			blocks = m.cycle.listBlocks(blocks, depth+1)
		} else {
			blocks = append(blocks, m.block)
		}
	}
	c.Blocks = blocks[c.firstIndex:]
	return blocks
}

func (c *Cycle) listExits(f *mir.Function, info CycleInfo, listedFor []*Cycle) {
	addExit := func(to mir.BlockID) {
		if listedFor[to] != c && !info.Contains(c, to) {
			listedFor[to], c.Exits = c, append(c.Exits, to)
		}
	}
	for _, m := range c.members {
		if m.cycle != nil {
			for _, to := range m.cycle.Exits {
				addExit(to)
			}
		}
		for _, edge := range f.Block(m.block).Succs {
			addExit(edge.To)
		}
	}
}

// numberBlocksByDFS numbers the reachable blocks from 1 in a depth-first search that visits the last successor first. The
// descendants of b have numbers in [dfsIn[b], dfsOut[b]].
func numberBlocksByDFS(f *mir.Function) (preorder []mir.BlockID, dfsIn, dfsOut []int32) {
	preorder, dfsIn, dfsOut = make([]mir.BlockID, 0, f.BlockLimit()), f.AllocScratch[int32](f.BlockLimit(), 0), f.AllocScratch[int32](f.BlockLimit(), 0)
	type visit struct {
		block mir.BlockID
		left  int
	}
	stack := f.AllocScratch[visit](0, f.BlockLimit())
	visitBlock := func(b mir.BlockID) {
		if dfsIn[b] == 0 {
			preorder, stack = append(preorder, b), append(stack, visit{b, len(f.Block(b).Succs)})
			dfsIn[b] = int32(len(preorder))
		}
	}
	if len(f.Layout()) > 0 {
		visitBlock(f.Layout()[0])
	}
	for len(stack) > 0 {
		if top := &stack[len(stack)-1]; top.left > 0 {
			top.left--
			visitBlock(f.Block(top.block).Succs[top.left].To)
		} else {
			dfsOut[top.block], stack = int32(len(preorder)), stack[:len(stack)-1]
		}
	}
	return preorder, dfsIn, dfsOut
}
