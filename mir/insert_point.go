package mir

import (
	"cmp"
	"slices"

	"mirstep/mir/target"
)

// An InsertPoint is a position between instructions: before Before, or at the end of Block if Before is NoInstr. It corresponds
// to a MachineBasicBlock::iterator.
type InsertPoint struct {
	Block  BlockID
	Before InstrID
}

// InsertPointBefore returns the insert point before i.
func (f *Function) InsertPointBefore(i InstrID) InsertPoint { return InsertPoint{f.BlockOf(i), i} }

// InsertPointAfter returns the insert point after i.
func (f *Function) InsertPointAfter(i InstrID) InsertPoint {
	return InsertPoint{f.BlockOf(i), f.NextInstr(i)}
}

// InsertPointBeforeTerminators returns the insert point before the first terminator of b, or at its end.
func (f *Function) InsertPointBeforeTerminators(b BlockID) InsertPoint {
	return InsertPoint{b, f.FirstTerminator(b)}
}

// SkipPHIsAndLabels advances at past PHIs and EH labels (MachineBasicBlock::SkipPHIsAndLabels).
func (f *Function) SkipPHIsAndLabels(at InsertPoint) InsertPoint {
	for at.Before != NoInstr && (f.Opcode(at.Before).IsPHI() || f.Opcode(at.Before) == target.EH_LABEL) {
		at.Before = f.NextInstr(at.Before)
	}
	return at
}

// FirstNonPHI returns the insert point after the PHIs of b (MachineBasicBlock::getFirstNonPHI).
func (f *Function) FirstNonPHI(b BlockID) InsertPoint {
	at := InsertPoint{b, f.FirstInstr(b)}
	for at.Before != NoInstr && f.Opcode(at.Before).IsPHI() {
		at.Before = f.NextInstr(at.Before)
	}
	return at
}

// SortByPosition sorts instrs by block number, and then by position in the block.
func (f *Function) SortByPosition(instrs []InstrID) {
	slices.SortFunc(instrs, func(a, b InstrID) int {
		return cmp.Or(cmp.Compare(f.blocks[f.BlockOf(a)].Number, f.blocks[f.BlockOf(b)].Number), cmp.Compare(f.positions[a], f.positions[b]))
	})
}
