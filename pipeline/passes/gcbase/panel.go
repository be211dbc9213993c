package gcbase

import (
	"sort"

	"mirstep/mir"
	"mirstep/mir/diff"
	"mirstep/mir/target"
	"mirstep/pipeline"
)

// A panelHistory holds the contents of the side pane, ordered by step. It implements pipeline.PanelSource.
type panelHistory struct {
	pairs    []basePair
	lattices []solvedLattice
}

// A basePair is a derived pointer and its base, with the step that paired them.
type basePair struct {
	derived target.Reg
	base    mir.Operand
	step    pipeline.StepID
}

// A solvedLattice is the nodes of a finished search, with its first and last step.
type solvedLattice struct {
	first, last pipeline.StepID
	nodes       []latticeNode
}

// Panel returns the lattice if step id is part of a search, and otherwise the base pairs found so far.
func (s *panelHistory) Panel(t *pipeline.Timeline, id pipeline.StepID) pipeline.Panel {
	if n := sort.Search(len(s.lattices), func(n int) bool { return s.lattices[n].last >= id }); n < len(s.lattices) && s.lattices[n].first <= id {
		return latticePanel(t, s.lattices[n].nodes, id)
	}
	count := sort.Search(len(s.pairs), func(n int) bool { return s.pairs[n].step > id })
	return pipeline.Panel{Title: "Bases", Len: count, Focus: count - 1, Row: func(n int) pipeline.PanelRow {
		row := pipeline.PanelRow{Text: t.FinalState.RegName(s.pairs[n].derived), Value: t.FinalState.IR().OperandText(s.pairs[n].base), Reg: s.pairs[n].derived}
		if s.pairs[n].step == id {
			row.Change = diff.Added
		}
		return row
	}}
}

// latticePanel returns the states of nodes after step id.
func latticePanel(t *pipeline.Timeline, nodes []latticeNode, id pipeline.StepID) pipeline.Panel {
	panel := pipeline.Panel{Title: "Lattice", Len: sort.Search(len(nodes), func(n int) bool { return nodes[n].history[0].step > id })}
	for n := range panel.Len {
		if stepReg := t.Step(id).Reg; nodes[n].value == stepReg || nodes[n].status == statusConflict && nodes[n].base.Reg() == stepReg {
			panel.Focus = n
		}
	}
	panel.Row = func(n int) pipeline.PanelRow {
		history := nodes[n].history
		at := sort.Search(len(history), func(k int) bool { return history[k].step > id }) - 1
		row := pipeline.PanelRow{Text: t.FinalState.RegName(nodes[n].value), Value: history[at].describe(t.FinalState), Reg: nodes[n].value}
		if history[at].step == id {
			row.Change = [2]diff.Change{diff.Added, diff.Modified}[min(at, 1)]
		}
		return row
	}
	return panel
}
