package explain

import (
	"slices"

	"mirstep/mir"
	"mirstep/mir/diff"
	"mirstep/pipeline"
)

// A FirstDifference is the first step at which two timelines of one function have different states.
type FirstDifference struct {
	// A timeline that ends before Step is compared in its final state.
	Step pipeline.StepID
	Diff *diff.Diff
}

// FindFirstDifference compares two timelines from the first step at which a bug applies. It returns nil if no bug applies.
func FindFirstDifference(left, right *pipeline.Timeline) *FirstDifference {
	first := pipeline.StepID(1)
	applies := func(t *pipeline.Timeline) bool { return first <= t.Last() && t.Step(first).Bug() != nil }
	for ; !applies(left) && !applies(right); first++ {
		if first > max(left.Last(), right.Last()) {
			return nil
		}
	}
	// Up to here both have made the same edits, so their IDs agree.
	cursors := [2]*pipeline.Cursor{left.NewCursor(), right.NewCursor()}
	for id := first; ; id++ {
		l, r := min(id, left.Last()), min(id, right.Last())
		changes := left.Changes(min(first-1, l), l).Union(right.Changes(min(first-1, r), r))
		stateDiff := diff.Compare(cursors[0].Seek(l), cursors[1].Seek(r), changes)
		stopped := l == left.Last() && (left.Err != nil || r == right.Last()) || r == right.Last() && right.Err != nil
		if stopped || slices.ContainsFunc(stateDiff.AppendRows(nil), func(row diff.Row[mir.InstrID]) bool { return row.Change != diff.Unchanged }) {
			stateDiff.Before.Layout() // computed now, since views share both states with background goroutines
			stateDiff.After.Layout()
			return &FirstDifference{id, stateDiff}
		}
	}
}
