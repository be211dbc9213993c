package explain

import (
	"slices"

	"mirstep/mir/adt"
	"mirstep/pipeline"
)

// A blameGraph represents the set of roots behind each step in linear memory. A node is a root, or the union of
// several earlier nodes, of which it is a successor. A step that has only one node among its causes shares that node.
type blameGraph struct {
	// nodes[0] is the empty set.
	nodes  []blameNode
	nodeOf []int32 // by step
	roots  []pipeline.StepID
}

type blameNode struct {
	successors []int32
	// own counts the instructions of the node's steps. If isSummed, total adds those of all nodes that it reaches.
	own, total CostCounts
	isSummed   bool
	// visitedFrom is the node whose search last reached this one.
	visitedFrom int32
}

func newBlameGraph(t *pipeline.Timeline) *blameGraph {
	g := &blameGraph{nodes: make([]blameNode, 1), nodeOf: t.FinalState.AllocScratch[int32](int(t.Last())+1, 0)}
	var inputs []int32
	for id := pipeline.StepID(1); id <= t.Last(); id++ {
		inputs = inputs[:0]
		if t.Step(id).Rule.IsBlameRoot {
			g.roots = append(g.roots, id)
		} else {
			for _, cause := range t.Causes(id) {
				if g.hasRoot(cause.Step) {
					inputs = append(inputs, g.nodeOf[cause.Step])
				}
			}
			slices.Sort(inputs)
			inputs = slices.Compact(inputs)
			if len(inputs) == 1 {
				g.nodeOf[id] = inputs[0]
			}
			if len(inputs) < 2 {
				continue
			}
		}
		g.nodeOf[id], g.nodes = int32(len(g.nodes)), adt.Push(g.nodes, blameNode{})
		for _, input := range inputs {
			g.nodes[input].successors = append(g.nodes[input].successors, g.nodeOf[id])
		}
	}
	return g
}

func (g *blameGraph) hasRoot(id pipeline.StepID) bool { return g.nodeOf[id] != 0 }

// addCost counts one instruction against the roots of step id.
func (g *blameGraph) addCost(id pipeline.StepID, costKind pipeline.CostKind) {
	g.nodes[g.nodeOf[id]].own[costKind]++
}

// sumByRoot returns the blame of each root. Every union has at least two roots, so its instructions are shared.
func (g *blameGraph) sumByRoot() []Blame {
	blames := make([]Blame, len(g.roots))
	for n, root := range g.roots {
		blames[n] = Blame{Root: root, Exclusive: g.nodes[g.nodeOf[root]].own, Shared: g.sumSuccessors(g.nodeOf[root])}
	}
	return blames
}

// sumSuccessors adds up the nodes that start reaches, without start itself. Along single successors the sums are memoized.
func (g *blameGraph) sumSuccessors(start int32) (sum CostCounts) {
	if successors := g.nodes[start].successors; len(successors) == 1 {
		next := &g.nodes[successors[0]]
		if !next.isSummed {
			next.total, next.isSummed = g.sumSuccessors(successors[0]).add(next.own), true
		}
		return next.total
	}
	for stack := []int32{start}; len(stack) > 0; {
		successors := g.nodes[stack[len(stack)-1]].successors
		stack = stack[:len(stack)-1]
		for _, index := range successors {
			if node := &g.nodes[index]; node.visitedFrom != start {
				node.visitedFrom, sum, stack = start, sum.add(node.own), append(stack, index)
			}
		}
	}
	return sum
}

func (e CostCounts) add(other CostCounts) CostCounts {
	for costKind, count := range other {
		e[costKind] += count
	}
	return e
}
