package uniformity

// The divergent exits of the cycles that contain a branch (LLVM's visitCycleExitEdge). One edge can leave any number of nested
// cycles, so visiting the exits of each cycle would take quadratic time.

import (
	"cmp"
	"slices"

	"mirstep/mir"
	"mirstep/mir/adt"
	"mirstep/mir/analysis"
)

// An exitCache is what a search keeps from one reducible cycle around the branch for the next enclosing one.
type exitCache struct {
	// cycle propagated label to its exits when the search had found joinCount joins.
	cycle     *analysis.Cycle
	label     mir.BlockID
	joinCount int
	// unreported holds the exits that have not been reported. list contains at least those.
	unreported adt.BitSet
	list       []mir.BlockID
	// newExits caches findNewExits by the inner cycle, across searches.
	newExits map[*analysis.Cycle][]mir.BlockID
}

func (c *exitCache) reset() {
	for _, exit := range c.list {
		c.unreported.Remove(int(exit))
	}
	c.cycle, c.list = nil, c.list[:0]
}

// canContinue reports whether outer is the next enclosing reducible cycle, and has at most twice as many exits as c.cycle.
func (c *exitCache) canContinue(outer *analysis.Cycle) bool {
	if c.cycle == nil || 2*len(c.cycle.Exits) < len(outer.Exits) {
		return false
	}
	parent := c.cycle.Parent
	for parent != nil && !parent.IsReducible() {
		parent = parent.Parent
	}
	return parent == outer
}

// findNewExits returns the exits of outer that are not exits of c.cycle.
func (c *exitCache) findNewExits(outer *analysis.Cycle) []mir.BlockID {
	added, found := c.newExits[c.cycle]
	if !found {
		inner := adt.BitSetOf(c.cycle.Exits)
		added = slices.DeleteFunc(slices.Clone(outer.Exits), func(exit mir.BlockID) bool { return inner.Has(int(exit)) })
		c.newExits[c.cycle] = added
	}
	return added
}

// visitCycleExits propagates the label of the header of the reducible cycle, which contains the branch, to its exits. It skips
// the exits of the previous cycle that were reported or that still have this label.
func (p *divergencePropagator) visitCycleExits(cycle *analysis.Cycle, label mir.BlockID) {
	c := &p.exitCache
	visitExit := func(exit mir.BlockID) {
		p.computeJoin(exit, label, &p.exits)
		if p.labels[exit] == label {
			c.unreported.Add(int(exit))
			c.list = append(c.list, exit)
		}
	}
	added := cycle.Exits
	if c.canContinue(cycle) {
		stale := p.joins[c.joinCount:]
		added = c.findNewExits(cycle)
		if label != c.label {
			stale, c.list = slices.Clone(c.list), c.list[:0]
		}
		for _, exit := range stale {
			if c.unreported.Has(int(exit)) {
				c.unreported.Remove(int(exit))
				if !p.cycles.Contains(cycle, exit) {
					visitExit(exit)
				}
			}
		}
	} else {
		c.reset()
	}
	for _, exit := range added {
		visitExit(exit)
	}
	c.cycle, c.label, c.joinCount = cycle, label, len(p.joins)
}

// A headerLabel describes the innermost irreducible cycle around the branch whose depth is at most a given value.
type headerLabel struct {
	// depth is 0 if there is no such cycle. label is the label of its header.
	depth int
	label mir.BlockID
	// otherDepth is the depth of the next enclosing irreducible cycle whose header has a different label, or 0.
	otherDepth int
}

// findIrreducibleExits adds each exit of an irreducible cycle around the branch whose label differs from that of the cycle's
// header. An edge leaves a range of the nested cycles, so it is tested once against the whole range.
func (p *divergencePropagator) findIrreducibleExits() {
	var outermost *analysis.Cycle
	p.headerLabels = append(p.headerLabels[:0], headerLabel{})
	for depth := 1; depth <= depthOf(p.nest.innermost); depth++ {
		c, entry := p.nest.findAncestor(depth), p.headerLabels[depth-1]
		if !c.IsReducible() {
			if entry.label != p.labels[c.Header] {
				entry.label, entry.otherDepth = p.labels[c.Header], entry.depth
			}
			entry.depth, outermost = depth, cmp.Or(outermost, c)
		}
		p.headerLabels = append(p.headerLabels, entry)
	}
	if outermost == nil {
		return
	}
	for _, b := range outermost.Blocks {
		inner, _ := p.nest.findShared(b)
		exited := p.headerLabels[inner.Depth]
		for _, edge := range p.f.Block(b).Succs {
			outer, _ := p.nest.findShared(edge.To)
			if targetDepth := depthOf(outer); exited.depth > targetDepth && exited.label != p.labels[edge.To] || exited.otherDepth > targetDepth {
				p.exits = append(p.exits, edge.To)
			}
		}
	}
}
