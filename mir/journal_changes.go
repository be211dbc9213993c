package mir

import (
	"slices"

	"mirstep/mir/adt"
	"mirstep/mir/target"
)

// A ChangeSet lists what a range of edits may have changed. Each list is sorted and has no duplicates.
type ChangeSet struct {
	Instrs     []InstrID
	Moved      []InstrID    // moved by Editor.Move
	Regs       []target.Reg // created, or given another class, bank or type
	EdgeBlocks []BlockID    // blocks whose edges changed
	// RestructuredBlocks lists the blocks that were created or moved, got another label or live-ins, or took part in a SpliceTail.
	RestructuredBlocks []BlockID
	Renumbered         bool
}

// Union returns the changes in t or other.
func (t ChangeSet) Union(other ChangeSet) ChangeSet {
	return ChangeSet{adt.SortedSet(slices.Concat(t.Instrs, other.Instrs)), adt.SortedSet(slices.Concat(t.Moved, other.Moved)),
		adt.SortedSet(slices.Concat(t.Regs, other.Regs)), adt.SortedSet(slices.Concat(t.EdgeBlocks, other.EdgeBlocks)),
		adt.SortedSet(slices.Concat(t.RestructuredBlocks, other.RestructuredBlocks)), t.Renumbered || other.Renumbered}
}

// Changes returns the changes between offsets from and to, in either order.
func (j *Journal) Changes(from, to JournalOffset) ChangeSet {
	return j.ChangesInto(ChangeSet{}, from, to)
}

// ChangesInto is like Changes, but reuses the memory of old.
func (j *Journal) ChangesInto(old ChangeSet, from, to JournalOffset) ChangeSet {
	t := ChangeSet{old.Instrs[:0], old.Moved[:0], old.Regs[:0], old.EdgeBlocks[:0], old.RestructuredBlocks[:0], false}
	for _, e := range j.edits[min(from, to):max(from, to)] {
		switch e.kind {
		case editNewReg, editRegInfo, editRegName:
			t.Regs = adt.Push(t.Regs, target.VirtualReg(int(e.subject)))
		case editLink:
			t.Moved = append(t.Moved, InstrID(e.subject))
		case editSuccs, editAddPred, editRemovePred, editEraseBlock:
			t.EdgeBlocks = adt.Push(t.EdgeBlocks, BlockID(e.subject))
		case editNewBlock, editBlockHeader, editLinkBlock:
			t.RestructuredBlocks = adt.Push(t.RestructuredBlocks, BlockID(e.subject))
		case editSpliceTail:
			t.RestructuredBlocks = append(t.RestructuredBlocks, BlockID(e.a), BlockID(e.b))
		case editRenumber, editBlockNumber:
			t.Renumbered = true
		case editReplacedReg, editOverrides, editNextRegNumber, editNextBlockNumber, editDumpHeader:
		default:
			// Edits of one instruction are usually consecutive.
			if last := len(t.Instrs) - 1; last < 0 || t.Instrs[last] != InstrID(e.subject) {
				t.Instrs = adt.Push(t.Instrs, InstrID(e.subject))
			}
		}
	}
	return ChangeSet{adt.SortedSet(t.Instrs), adt.SortedSet(t.Moved), adt.SortedSet(t.Regs), adt.SortedSet(t.EdgeBlocks), adt.SortedSet(t.RestructuredBlocks), t.Renumbered}
}
