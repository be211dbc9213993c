package pipeline

import (
	"fmt"
	"slices"

	"mirstep/mir"
	"mirstep/mir/diff"
)

// EdgesPanel is a Pass.Panel that lists the CFG edges of the step's block and the outgoing edges of its target blocks, before and
// after the step.
func EdgesPanel(t *Timeline) PanelFunc {
	return func(id StepID, diff *diff.Diff) Panel { return buildEdgesPanel(t.Step(id), diff) }
}

func buildEdgesPanel(s *Step, stateDiff *diff.Diff) Panel {
	type edge struct{ from, to mir.BlockID }
	var edges []edge
	listed := map[edge]bool{}
	addEdge := func(e edge) {
		if !listed[e] {
			listed[e], edges = true, append(edges, e)
		}
	}
	for _, state := range []*mir.Function{stateDiff.Before, stateDiff.After} {
		for _, b := range append([]mir.BlockID{s.Block}, s.TargetBlocks()...) {
			if !state.HasBlock(b) {
				continue
			}
			for _, pred := range state.Block(b).Preds {
				if b == s.Block {
					addEdge(edge{pred, b})
				}
			}
			for _, succ := range state.Block(b).Succs {
				addEdge(edge{b, succ.To})
			}
		}
	}
	hasEdge := func(state *mir.Function, e edge) bool { return state.HasBlock(e.from) && state.HasEdge(e.from, e.to) }
	return Panel{Title: "Edges", Len: len(edges), Focus: slices.IndexFunc(edges, func(e edge) bool { return hasEdge(stateDiff.Before, e) != hasEdge(stateDiff.After, e) }), Row: func(n int) PanelRow {
		e, state, row := edges[n], stateDiff.After, PanelRow{Block: edges[n].from}
		switch {
		case !hasEdge(stateDiff.After, e):
			row.Change, state = diff.Removed, stateDiff.Before
		case !hasEdge(stateDiff.Before, e):
			row.Change = diff.Added
		}
		if e.from == s.Block {
			row.Block = e.to
		}
		row.Text, row.Value = fmt.Sprint(state.BlockName(e.from), " → ", state.BlockName(e.to)), mir.EdgeLabel(state, e.from, state.SuccessorIndex(e.from, e.to))
		return row
	}}
}
