package diff

import (
	"slices"
	"strconv"

	"mirstep/mir"
	"mirstep/mir/adt"
	"mirstep/mir/target"
)

// An Alignment is the result of matching two functions by content.
type Alignment struct {
	Rows []Row[mir.InstrID]
	// The other fields are set only for functions that represent dumps.
	ChangedRegs []target.Reg
	// AppendHunks appends the body of the unified diff to buf.
	AppendHunks func(buf []byte) []byte
}

// FromAlignment returns the diff of two functions whose lines are already aligned.
func FromAlignment(before, after *mir.Function, alignment Alignment) *Diff {
	d := &Diff{Before: before, After: after, alignment: &alignment}
	for _, row := range alignment.Rows {
		if row.Kind != mir.InstrLine {
			continue
		}
		if row.Change == Removed || row.Change == MovedOut || row.Change == Replaced {
			d.Removed = append(d.Removed, row.Before)
		}
		if row.Change == Added || row.Change == MovedIn || row.Change == Replaced {
			d.Added = append(d.Added, row.After)
		}
		if row.Change == Modified {
			d.Changed = append(d.Changed, row.After)
		}
	}
	slices.Sort(d.Removed)
	return d
}

func (d *Diff) isFromDumps() bool { return d.alignment != nil && d.alignment.AppendHunks != nil }

// CompareByContent compares two functions that share no IDs, by the keys of their instructions. It matches the nth
// line with a key to the nth such line of the other function, and keeps the longest sequence of matches that is in order.
// In the result, NoInstr in Removed or Added stands for a label.
func CompareByContent(before, after *mir.Function, keyBefore, keyAfter func(mir.InstrID) string) *Diff {
	beforeLines, beforeKeys := listKeyedLines(before, keyBefore)
	afterLines, afterKeys := listKeyedLines(after, keyAfter)
	indicesByKey := make(map[string][]int32, len(beforeLines))
	for n, key := range beforeKeys {
		indicesByKey[key] = append(indicesByKey[key], int32(n))
	}
	partners := slices.Repeat([]int32{-1}, len(afterLines))
	for n, key := range afterKeys {
		if indices := indicesByKey[key]; len(indices) > 0 {
			partners[n], indicesByKey[key] = indices[0], indices[1:]
		}
	}

	d, rows := &Diff{Before: before, After: after}, make([]instrRow, 0, len(afterLines))
	var removedRun, addedRun []instrRow
	nextBefore, nextAfter := 0, 0
	appendUnmatched := func(beforeEnd, afterEnd int) {
		for removedRun = removedRun[:0]; nextBefore < beforeEnd; nextBefore++ {
			line := beforeLines[nextBefore]
			removedRun = append(removedRun, instrRow{Kind: line.Kind, Change: Removed, Block: line.Block, Before: line.Instr})
			d.Removed = append(d.Removed, line.Instr)
		}
		for addedRun = addedRun[:0]; nextAfter < afterEnd; nextAfter++ {
			line := afterLines[nextAfter]
			addedRun = append(addedRun, instrRow{Kind: line.Kind, Change: Added, Block: line.Block, After: line.Instr})
			d.Added = append(d.Added, line.Instr)
		}
		isLabel := func(row instrRow) bool { return row.Kind == mir.LabelLine }
		if slices.ContainsFunc(removedRun, isLabel) || slices.ContainsFunc(addedRun, isLabel) {
			rows = append(append(rows, removedRun...), addedRun...)
		} else {
			rows = AppendPaired(rows, removedRun, addedRun)
		}
	}
	for _, n := range adt.LongestIncreasingSubsequence(partners) {
		appendUnmatched(int(partners[n]), int(n))
		line, partner := afterLines[n], beforeLines[nextBefore]
		rows = append(rows, instrRow{Kind: line.Kind, Block: line.Block, After: line.Instr, blockBefore: partner.Block, Before: partner.Instr})
		nextBefore++
		nextAfter++
	}
	appendUnmatched(len(beforeLines), len(afterLines))
	d.alignment = &Alignment{Rows: rows}
	return d
}

// listKeyedLines returns the labels and instructions of f with their keys. The key of a label is its block's ID if
// the input has that block. All blocks that passes created share one key.
func listKeyedLines(f *mir.Function, instrKey func(mir.InstrID) string) (lines []mir.LineRef, keys []string) {
	for _, b := range f.Layout() {
		labelKey := ":"
		if f.IsInputBlock(b) {
			labelKey += strconv.Itoa(int(b))
		}
		lines, keys = append(lines, mir.LineRef{Kind: mir.LabelLine, Block: b}), append(keys, labelKey)
		for i := range f.Instrs(b) {
			lines, keys = append(lines, mir.LineRef{Kind: mir.InstrLine, Block: b, Instr: i}), append(keys, instrKey(i))
		}
	}
	return lines, keys
}
