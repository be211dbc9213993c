package pipeline

import (
	"cmp"
	"slices"

	"mirstep/mir"
)

// A checkpoint is a state and its offset in the journal.
type checkpoint struct {
	state  *mir.Function
	offset mir.JournalOffset
}

func editDistance(a, b mir.JournalOffset) mir.JournalOffset { return max(a-b, b-a) }

// A Cursor holds one state of a timeline in a private copy of the function, and moves independently of other cursors.
type Cursor struct {
	source *journalSource
	checkpoint
	// checkpoints are immutable states. The cursor restarts from a copy of one if that is cheaper than replaying edits.
	checkpoints []checkpoint
}

// NewCursor returns a new cursor. It has no state until the first Seek.
func (t *Timeline) NewCursor() *Cursor {
	src := t.journal
	return &Cursor{source: src, checkpoints: []checkpoint{{src.input(), 0}, {src.final, src.journal.End()}}}
}

// planSeek returns the cost, in edits, of the cheapest way to the journal offset to, and the checkpoint to copy first, if any.
func (c *Cursor) planSeek(to mir.JournalOffset) (cost mir.JournalOffset, start checkpoint) {
	const maxReplayWithoutCopy = 16
	if c.state != nil && editDistance(c.offset, to) <= maxReplayWithoutCopy {
		return editDistance(c.offset, to), checkpoint{}
	}
	start = slices.MinFunc(c.checkpoints, func(a, b checkpoint) int { return cmp.Compare(editDistance(a.offset, to), editDistance(b.offset, to)) })
	// Copying two instructions costs about as much as replaying an edit.
	cost = editDistance(start.offset, to) + mir.JournalOffset(start.state.InstrLimit()/2)
	if c.state != nil && editDistance(c.offset, to) <= cost {
		return editDistance(c.offset, to), checkpoint{}
	}
	return cost, start
}

// Seek returns the state after step id. It is valid until the next Seek.
func (c *Cursor) Seek(id StepID) *mir.Function { return c.seekOffset(c.source.offsetAfter(id)) }

func (c *Cursor) seekOffset(to mir.JournalOffset) *mir.Function {
	src := c.source
	if _, start := c.planSeek(to); start.state != nil {
		if c.state == nil {
			c.state = src.final.AllocCopy()
		}
		c.state.CopyFrom(start.state)
		c.offset = start.offset
	}
	src.journal.Replay(c.state, c.offset, to)
	c.offset = to
	return c.state
}
