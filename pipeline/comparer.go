package pipeline

import (
	"slices"
	"sync"

	"mirstep/mir"
	"mirstep/mir/diff"
	"mirstep/mir/parallel"
)

// A Comparer diffs any two states of a timeline. It reaches each state with the nearest of its cursors.
type Comparer struct {
	source  *journalSource
	cursors []*Cursor
	// isShared is set if other goroutines read the states. Their layouts must then be computed in advance, which visits every
	// block.
	isShared bool
	// Each diff reuses the memory of the previous one.
	changes mir.ChangeSet
	diff    diff.Diff
}

// NewComparer returns a Comparer with two cursors.
func (t *Timeline) NewComparer() *Comparer {
	return &Comparer{source: t.journal, cursors: []*Cursor{t.NewCursor(), t.NewCursor()}}
}

// NewRandomAccessComparer returns a Comparer with checkpoints, which reaches any step quickly, and the first and the last without
// replaying.
// It holds up to a dozen copies of the function.
func (t *Timeline) NewRandomAccessComparer() *Comparer {
	const minCheckpointGap, maxIntervals = 1 << 15, 8
	src, cursors := t.journal, []*Cursor{t.NewCursor(), t.NewCursor(), t.NewCursor(), t.NewCursor()}
	snapshot := func(c *Cursor, at mir.JournalOffset) checkpoint {
		state := c.seekOffset(at).Clone()
		state.Layout()
		return checkpoint{state, at}
	}
	var beforeLast checkpoint
	end := src.journal.End()
	// Allocate each cursor's state now: touching that memory for the first time takes longer than a frame.
	waitForEnds := parallel.Start(t.FinalState.InstrLimit(), func() {
		cursors[1].seekOffset(0)
		cursors[3].seekOffset(end)
		beforeLast = snapshot(cursors[2], src.offsetAfter(max(t.Last()-1, 0)))
	})
	checkpoints := slices.Clone(cursors[0].checkpoints)
	for intervalCount, n := min(end/minCheckpointGap, maxIntervals), mir.JournalOffset(1); n < intervalCount; n++ {
		checkpoints = append(checkpoints, snapshot(cursors[0], end/intervalCount*n))
	}
	cursors[0].seekOffset(0)
	waitForEnds()
	checkpoints = append(checkpoints, beforeLast)
	for _, cursor := range cursors {
		cursor.checkpoints = checkpoints
	}
	return &Comparer{source: src, cursors: cursors, isShared: true}
}

// minFullDiffEdits is the number of edits above which comparing every instruction can be faster than scanning the edits.
const minFullDiffEdits = 1 << 10

// Diff compares the states after two steps, which may be equal. The result is valid until the next call.
func (c *Comparer) Diff(before, after StepID) *diff.Diff {
	src := c.source
	from, to := src.offsetAfter(before), src.offsetAfter(after)
	seekAfter, _, free := c.planSeek(c.cursors, to)
	seekBefore, cost, _ := c.planSeek(free, from)
	isFullDiff := int(editDistance(from, to)) > max(src.final.InstrLimit(), minFullDiffEdits)
	// The goroutine that reaches its state first scans the edits.
	collectChanges := sync.OnceFunc(func() {
		if !isFullDiff {
			c.changes = src.journal.ChangesInto(c.changes, from, to)
		}
	})
	if !isFullDiff {
		cost += editDistance(from, to)
	}
	var beforeState *mir.Function
	wait := parallel.Start(int(cost)/2, func() {
		beforeState = seekBefore()
		collectChanges()
	})
	afterState := seekAfter()
	collectChanges()
	wait()
	if isFullDiff {
		c.diff.CompareAll(beforeState, afterState, src.journal, from, to)
	} else {
		c.diff.Compare(beforeState, afterState, c.changes)
	}
	return new(c.diff)
}

// planSeek selects one of cursors to reach the journal offset to. It returns a function that seeks, its cost, and the unused
// cursors.
func (c *Comparer) planSeek(cursors []*Cursor, to mir.JournalOffset) (seek func() *mir.Function, cost mir.JournalOffset, free []*Cursor) {
	// A checkpoint is immutable, so it is read in place.
	for _, start := range cursors[0].checkpoints {
		if start.offset == to {
			return func() *mir.Function { return start.state }, 0, cursors
		}
	}
	// The cursors are sorted by most recent use. On a tie the least recently used one moves, so that returning to a recent state
	// stays cheap.
	best := 0
	for n, cursor := range cursors {
		if seekCost, _ := cursor.planSeek(to); n == 0 || seekCost <= cost {
			best, cost = n, seekCost
		}
	}
	nearest := cursors[best]
	copy(cursors[1:], cursors[:best])
	cursors[0] = nearest
	return func() *mir.Function {
		state := nearest.seekOffset(to)
		if c.isShared {
			state.Layout()
		}
		return state
	}, cost, cursors[1:]
}

// A StepDiffer diffs consecutive steps, and reuses its memory for each.
type StepDiffer struct {
	before, after *Cursor
	changes       mir.ChangeSet
	diff          diff.Diff
}

// NewStepDiffer returns a StepDiffer with its own cursors.
func (t *Timeline) NewStepDiffer() *StepDiffer {
	return &StepDiffer{before: t.NewCursor(), after: t.NewCursor()}
}

// Diff returns the changes of step id. The result is valid until the next call.
func (s *StepDiffer) Diff(id StepID) *diff.Diff {
	src := s.after.source
	from, to := src.offsetAfter(id-1), src.offsetAfter(id)
	s.changes = src.journal.ChangesInto(s.changes, from, to)
	s.diff.Compare(s.before.seekOffset(from), s.after.seekOffset(to), s.changes)
	return &s.diff
}

// Release frees the memory of its states for reuse. Neither s nor its diffs may be used afterwards.
func (s *StepDiffer) Release() {
	for _, cursor := range [...]*Cursor{s.before, s.after} {
		if cursor.state != nil {
			cursor.state.Release()
		}
	}
}
