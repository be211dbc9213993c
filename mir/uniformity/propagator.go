package uniformity

import (
	"slices"

	"mirstep/mir"
	"mirstep/mir/analysis"
)

// A divergencePropagator finds the blocks where disjoint paths from a branch join. It corresponds to LLVM's DivergencePropagator
// and GenericSyncDependenceAnalysis.
//
// Each successor of the branch labels the blocks that it reaches. A block that gets two labels is a join, and propagates itself
// as the label. The method is that of Rosemann, Moll and Hack, "An Abstract Interpretation for SPMD Divergence on Reducible
// Control Flow Graphs".
type divergencePropagator struct {
	f      *mir.Function
	cycles analysis.CycleInfo
	// postOrderIndex and postOrder hold LLVM's ModifiedPostOrder. A block has a higher index than its successors, but the header
	// of a cycle has a lower one than the rest of the cycle, so that it acts as the cycle's exit.
	postOrderIndex []int32 // 0 for an unreachable block
	postOrder      []mir.BlockID
	// completedPairs holds the pairs of paths that an earlier search followed to their end. It is nil if the function has an
	// irreducible cycle.
	completedPairs map[pathPair]bool

	// The state of one search.
	nest          cycleNest
	exitCache     exitCache
	headerLabels  []headerLabel // by cycle depth
	labels        []mir.BlockID
	labeledBlocks []mir.BlockID
	frontier      []int32 // post-order indices of the blocks with a new label, ascending
	joins, exits  []mir.BlockID
}

// A pathPair is the state of a search with two paths left. In a chain of early exits, the search from each branch reaches the
// pair of the next one.
type pathPair struct {
	low, high   int32
	branchCycle *analysis.Cycle
}

func newDivergencePropagator(f *mir.Function, cycles analysis.CycleInfo) *divergencePropagator {
	p := &divergencePropagator{
		f:              f,
		cycles:         cycles,
		postOrderIndex: f.AllocScratch[int32](f.BlockLimit(), 0),
		postOrder:      make([]mir.BlockID, 1),
		labels:         make([]mir.BlockID, f.BlockLimit()),
	}
	p.nest = cycleNest{cycles: cycles, memos: f.AllocScratch[nestMemo](f.BlockLimit(), 0)}
	p.exitCache.newExits = map[*analysis.Cycle][]mir.BlockID{}
	p.computePostOrder(f.Layout()[0], nil)
	if !slices.ContainsFunc(cycles, func(c *analysis.Cycle) bool { return c != nil && !c.IsReducible() }) {
		p.completedPairs = map[pathPair]bool{}
	}
	return p
}

// computePostOrder numbers the blocks that b reaches within a cycle, treating each child cycle as one node. It corresponds to
// ModifiedPostOrder::computeStackPO and computeCyclePO.
func (p *divergencePropagator) computePostOrder(b mir.BlockID, within *analysis.Cycle) {
	if p.postOrderIndex[b] != 0 || !p.cycles.Contains(within, b) {
		return
	}
	inner := p.cycles[b]
	if inner == within {
		p.numberSuccessors(b, within)
		p.appendBlock(b)
		return
	}
	for inner.Parent != within {
		inner = inner.Parent
	}
	for _, exit := range slices.Backward(inner.Exits) {
		p.computePostOrder(exit, within)
	}
	p.appendBlock(inner.Header)
	p.numberSuccessors(inner.Header, inner)
}

func (p *divergencePropagator) numberSuccessors(b mir.BlockID, within *analysis.Cycle) {
	for _, edge := range slices.Backward(p.f.Block(b).Succs) {
		p.computePostOrder(edge.To, within)
	}
}

func (p *divergencePropagator) appendBlock(b mir.BlockID) {
	p.postOrderIndex[b], p.postOrder = int32(len(p.postOrder)), append(p.postOrder, b)
}

// computeJoinPoints returns the join blocks and the divergent cycle exits of the block branch. The slices are valid until the
// next call, and may omit blocks that an earlier call returned. It also serves as LLVM's getJoinBlocks.
func (p *divergencePropagator) computeJoinPoints(branch mir.BlockID) (joins, exits []mir.BlockID) {
	if p.postOrderIndex[branch] == 0 {
		return nil, nil
	}
	for _, b := range p.labeledBlocks {
		p.labels[b] = mir.NoBlock
	}
	p.labeledBlocks, p.frontier, p.joins, p.exits = p.labeledBlocks[:0], p.frontier[:0], p.joins[:0], p.exits[:0]
	branchCycle := p.cycles[branch]
	p.nest.setBranch(branch)
	p.exitCache.reset()
	for _, edge := range p.f.Block(branch).Succs {
		if !p.cycles.Contains(branchCycle, edge.To) {
			p.exits = append(p.exits, edge.To)
		}
		p.computeJoin(edge.To, edge.To, &p.joins)
	}
	// A single path joins no other, unless an irreducible cycle can lead it back.
	var outermostIrreducible *analysis.Cycle
	for c := branchCycle; c != nil && !c.IsReducible(); c = c.Parent {
		outermostIrreducible = c
	}
	for len(p.frontier) > 1 || len(p.frontier) == 1 && outermostIrreducible != nil && p.cycles.Contains(outermostIrreducible, p.postOrder[p.frontier[0]]) {
		b := p.postOrder[p.frontier[len(p.frontier)-1]]
		if len(p.frontier) == 2 && p.completedPairs != nil {
			pair := pathPair{p.frontier[0], p.frontier[1], branchCycle}
			if p.completedPairs[pair] || p.labels[b] == p.labels[p.postOrder[pair.low]] {
				break
			}
			// A search from a header stops at that header, but one from inside the cycle continues to the exits.
			p.completedPairs[pair] = branchCycle == nil || branchCycle.Header != branch
		}
		p.frontier = p.frontier[:len(p.frontier)-1]
		if b != branch {
			p.propagateLabel(b, branch)
		}
	}
	if p.completedPairs == nil {
		p.findIrreducibleExits()
	}
	return p.joins, p.exits
}

// propagateLabel propagates the label of b to its successors, as LLVM's visitEdge does, or to the exits of the reducible cycle
// that b is the header of.
func (p *divergencePropagator) propagateLabel(b, branch mir.BlockID) {
	label, cycle := p.labels[b], p.cycles[b]
	if cycle == nil || cycle.Header != b || !cycle.IsReducible() {
		for _, edge := range p.f.Block(b).Succs {
			p.computeJoin(edge.To, label, &p.joins)
		}
		return
	}
	if p.cycles.Contains(cycle, branch) {
		p.visitCycleExits(cycle, label)
		return
	}
	for _, exit := range cycle.Exits {
		p.computeJoin(exit, label, &p.joins)
	}
}

// computeJoin gives b a label. If b had a different one, it becomes its own label and is appended to joinList.
func (p *divergencePropagator) computeJoin(b, label mir.BlockID, joinList *[]mir.BlockID) {
	old := p.labels[b]
	if old == label {
		return
	}
	if index, isQueued := slices.BinarySearch(p.frontier, p.postOrderIndex[b]); old != b && !isQueued {
		p.frontier = slices.Insert(p.frontier, index, p.postOrderIndex[b])
	}
	if old == mir.NoBlock {
		p.labels[b], p.labeledBlocks = label, append(p.labeledBlocks, b)
	} else {
		p.labels[b], *joinList = b, append(*joinList, b)
	}
}
