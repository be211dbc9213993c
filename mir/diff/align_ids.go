package diff

import (
	"slices"

	"mirstep/mir"
	"mirstep/mir/adt"
)

// AppendRows appends one row for each line of the two states, in layout order. Instructions that were spliced into a
// new block together are unchanged: only the block's label is added.
func (d *Diff) AppendRows(rows []Row[mir.InstrID]) []Row[mir.InstrID] {
	if d.alignment != nil {
		return append(rows, d.alignment.Rows...)
	}
	removed, added, changed := adt.BitSetOf(d.Removed), adt.BitSetOf(d.Added), adt.BitSetOf(d.Changed)
	before, after := mir.NewLineCursor(d.Before), mir.NewLineCursor(d.After)
	var removedRun, addedRun []instrRow
	// isMovedUp reports whether the cursors are at the labels of two blocks of both states, of which the later state's was moved.
	isMovedUp := func() bool {
		return before.Instr == mir.NoInstr && d.After.HasBlock(before.Block) && added.Has(int(d.After.FirstInstr(after.Block)))
	}
	for !before.Done() || !after.Done() {
		if before.Instr != mir.NoInstr && removed.Has(int(before.Instr)) {
			removedRun = append(removedRun, instrRow{Change: Removed, Block: before.Block, Before: before.Instr})
			before.Advance()
			continue
		}
		if after.Instr != mir.NoInstr && added.Has(int(after.Instr)) {
			addedRun = append(addedRun, instrRow{Change: Added, Block: after.Block, After: after.Instr})
			after.Advance()
			continue
		}
		if len(removedRun)+len(addedRun) > 0 {
			rows, removedRun, addedRun = AppendPaired(rows, removedRun, addedRun), removedRun[:0], addedRun[:0]
		}
		switch {
		case before.Instr != mir.NoInstr && before.Instr == after.Instr:
			// Filling the row in place is twice as fast as copying it in.
			rows = append(rows, instrRow{})
			row := &rows[len(rows)-1]
			row.Block, row.Before, row.After = after.Block, before.Instr, after.Instr
			if changed.Has(int(after.Instr)) {
				row.Change = Modified
			}
			before.Advance()
			after.Advance()
		case before.Instr == mir.NoInstr && after.Instr == mir.NoInstr && before.Block == after.Block:
			rows = d.appendBlockHeader(rows, after.Block, d.Before.Block(before.Block), d.After.Block(after.Block))
			before.Advance()
			after.Advance()
		case !after.Done() && after.Instr == mir.NoInstr && (before.Done() || !d.Before.HasBlock(after.Block) || isMovedUp()):
			rows = d.appendBlockHeader(rows, after.Block, nil, d.After.Block(after.Block))
			after.Advance()
		case before.Done() || before.Instr == mir.NoInstr && after.Instr != mir.NoInstr && d.After.HasBlock(before.Block):
			// The instruction of the later state was moved here.
			added.Add(int(after.Instr))
			removed.Add(int(after.Instr))
		case before.Instr == mir.NoInstr:
			rows = d.appendBlockHeader(rows, before.Block, d.Before.Block(before.Block), nil)
			before.Advance()
		default:
			// The instruction of the earlier state was moved away.
			removed.Add(int(before.Instr))
			added.Add(int(before.Instr))
		}
	}
	return AppendPaired(rows, removedRun, addedRun)
}

// appendBlockHeader appends the label, successors and liveins rows of b. before or after is nil if that state lacks b.
func (d *Diff) appendBlockHeader(rows []instrRow, b mir.BlockID, before, after *mir.Block) []instrRow {
	appendRow := func(kind mir.LineKind, inBefore, inAfter, isSame bool) {
		row := instrRow{Kind: kind, Block: b}
		switch {
		case !inBefore && !inAfter:
			return
		case !inBefore:
			row.Change = Added
		case !inAfter:
			row.Change = Removed
		case !isSame:
			row.Change = Modified
		}
		rows = append(rows, row)
	}
	inBefore, inAfter := before != nil, after != nil
	inBoth := inBefore && inAfter
	appendRow(mir.LabelLine, inBefore, inAfter, inBoth && before.Number == after.Number && before.Label == after.Label)
	if d.After.IsIR() {
		return rows
	}
	appendRow(mir.SuccessorsLine, inBefore && len(before.Succs) > 0, inAfter && len(after.Succs) > 0,
		inBoth && slices.Equal(before.Succs, after.Succs) && !d.hasIndirectChange(mir.LineRef{Kind: mir.SuccessorsLine, Block: b}))
	appendRow(mir.LiveInsLine, inBefore && len(before.LiveIns) > 0, inAfter && len(after.LiveIns) > 0, inBoth && slices.Equal(before.LiveIns, after.LiveIns))
	return rows
}
