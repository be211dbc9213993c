package pipeline

import (
	"mirstep/mir"
	"mirstep/mir/diff"
	"mirstep/mir/target"
)

// A Panel lists a pass's internal state after a step. Rows are formatted on demand.
type Panel struct {
	Title, Note string
	// Len is the number of rows, and Focus the index of the row that the step concerns.
	Len, Focus int
	Row        func(n int) PanelRow
}

// A PanelFunc returns the panel of step id, given a diff that ends at that step. It serves one viewer, and a panel is valid until
// the next call.
type PanelFunc func(id StepID, diff *diff.Diff) Panel

// A PanelRow is one line of a Panel, with the block or register that it refers to.
type PanelRow struct {
	Change diff.Change
	// Text is aligned left and Value right.
	Text, Value string
	// IsOutOfRange marks a value that exceeds its limit.
	IsOutOfRange bool
	Block        mir.BlockID
	Reg          target.Reg
}

// A PanelSource is state that a pass records for its panels.
type PanelSource interface {
	Panel(t *Timeline, id StepID) Panel
}

// SetPanelSource stores source in the timeline, for PanelsFromSource.
func (r *PassContext) SetPanelSource(source PanelSource) {
	if r.IsRecording() {
		r.timeline.panelSource = source
	}
}

// PanelsFromSource is the Pass.Panel of a pass that calls SetPanelSource.
func PanelsFromSource(t *Timeline) PanelFunc {
	return func(id StepID, _ *diff.Diff) Panel {
		if t.panelSource == nil {
			return Panel{}
		}
		return t.panelSource.Panel(t, id)
	}
}
