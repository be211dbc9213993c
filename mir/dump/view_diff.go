package dump

import (
	"mirstep/mir"
	"mirstep/mir/diff"
	"mirstep/mir/target"
)

// NewDiff builds a function for each dump of match, and returns their diff. Corresponding blocks and registers get
// the same IDs. t only supplies register classes and banks.
func NewDiff(name string, match *Match, t *target.Target, detail diff.Detail) *diff.Diff {
	beforeLayout, afterLayout, blockLimit := assignBlockIDs(match)
	after := newViewBuilder(name, match.After, t, detail, afterLayout, blockLimit)
	after.addLines(func(string) target.Reg { return target.NoReg })
	before := newViewBuilder(name, match.Before, t, detail, beforeLayout, blockLimit)
	before.ReserveRegs(after.NumVirtRegs())
	before.addLines(func(name string) target.Reg { return after.view.regsByName[match.MapRegister(name)] })
	after.ReserveRegs(before.NumVirtRegs())
	before.view.match, after.view.match = match, match

	return diff.FromAlignment(before.Function, after.Function, diff.Alignment{
		Rows:        convertRows(match, beforeLayout, afterLayout, detail),
		ChangedRegs: listChangedRegs(before.Function, after.Function),
		AppendHunks: func(buf []byte) []byte { return match.AppendText(buf, detail) },
	})
}

// assignBlockIDs returns the ID of each block of the two dumps, and one more than the highest ID.
func assignBlockIDs(match *Match) (before, after []mir.BlockID, limit int) {
	before, after = make([]mir.BlockID, len(match.Before.Blocks)), make([]mir.BlockID, len(match.After.Blocks))
	next := mir.BlockID(1)
	for _, row := range match.Rows {
		if row.Kind != mir.LabelLine {
			continue
		}
		if row.Before != NoLine {
			before[match.Before.Lines[row.Before].Block] = next
		}
		if row.After != NoLine {
			after[match.After.Lines[row.After].Block] = next
		}
		next++
	}
	return before, after, int(next)
}

func listChangedRegs(before, after *mir.Function) (regs []target.Reg) {
	describe := func(f *mir.Function, r target.Reg) [2]string {
		return [2]string{f.RegClassOrBankName(r), f.Text(f.RegTypeID(r))}
	}
	for index := range after.NumVirtRegs() {
		r := target.VirtualReg(index)
		if inBefore, inAfter := before.IsRegInUse(r), after.IsRegInUse(r); inBefore != inAfter || inBefore && describe(before, r) != describe(after, r) {
			regs = append(regs, r)
		}
	}
	return regs
}

// convertRows returns the rows of match with the IDs of the two functions. It pairs runs of removed and added lines of one kind.
func convertRows(match *Match, beforeLayout, afterLayout []mir.BlockID, detail diff.Detail) []diff.Row[mir.InstrID] {
	rows := make([]diff.Row[mir.InstrID], 0, len(match.Rows))
	var removedRun, addedRun []diff.Row[mir.InstrID]
	runKind := mir.OtherLine
	endRun := func() {
		rows, removedRun, addedRun = diff.AppendPaired(rows, removedRun, addedRun), removedRun[:0], addedRun[:0]
	}
	for _, matched := range match.Rows {
		row := diff.Row[mir.InstrID]{Kind: matched.Kind, Change: matched.Change, Edited: matched.Edited, Before: InstrOf(matched.Before), After: InstrOf(matched.After)}
		l, id, layout := match.After, matched.After, afterLayout
		if row.Change == diff.Removed || row.Change == diff.MovedOut {
			l, id, layout = match.Before, matched.Before, beforeLayout
		}
		if block := l.Lines[id].Block; block >= 0 {
			row.Block = layout[block]
		}
		if row.Change == diff.Unchanged && matched.Differs(detail) {
			row.Change = diff.Modified
		}
		// Across instruction selection, a block's new header must not separate its instructions from those of its IR.
		if row.Change == diff.Added && len(addedRun) == 0 && (row.Kind == mir.SuccessorsLine || row.Kind == mir.LiveInsLine) {
			rows = append(rows, row)
			continue
		}
		if row.Kind != runKind {
			endRun()
			runKind = row.Kind
		}
		switch {
		case l.Text(id) == "" && row.Change == diff.Unchanged:
		case row.Change == diff.Removed && row.Kind != mir.LabelLine:
			removedRun = append(removedRun, row)
		case row.Change == diff.Added && row.Kind != mir.LabelLine:
			addedRun = append(addedRun, row)
		default:
			endRun()
			rows = append(rows, row)
		}
	}
	endRun()
	return rows
}
