// Package diff compares two states of a function, aligns them line by line, and writes unified diffs.
//
// States that share a journal are compared by instruction ID. Unrelated functions are compared by content.
// Package dump produces the same rows from a compiler's dumps.
package diff

import (
	"slices"

	"mirstep/mir"
	"mirstep/mir/adt"
	"mirstep/mir/target"
)

// A Diff is the difference between two states of one function.
type Diff struct {
	Before, After *mir.Function
	// The instructions that differ, in ascending order of ID. A moved instruction is both removed and added.
	Removed, Added, Changed []mir.InstrID

	// changes lists what the edits between the states may have changed.
	changes mir.ChangeSet
	// isExhaustive is set if changes is unknown, so that any register or block may differ.
	isExhaustive bool
	// candidates holds the instructions that Compare examined. Its memory is reused.
	candidates []mir.InstrID
	// alignment is set if the states were matched by content.
	alignment *Alignment
}

// Compare returns the difference between before and after. It examines only what changes lists.
func Compare(before, after *mir.Function, changes mir.ChangeSet) *Diff {
	d := &Diff{candidates: make([]mir.InstrID, 0, len(changes.Instrs)+len(changes.Moved)+len(changes.Regs))}
	d.Compare(before, after, changes)
	return d
}

// Compare is like the function Compare, but overwrites d and reuses its memory.
func (d *Diff) Compare(before, after *mir.Function, changes mir.ChangeSet) {
	d.reset(before, after)
	d.changes = changes
	candidates := append(append(d.candidates[:0], changes.Instrs...), changes.Moved...)
	for _, r := range changes.Regs {
		// A register's class is printed at its definition.
		if before.HasReg(r) && after.HasReg(r) && after.VRegDef(r) != mir.NoInstr {
			candidates = append(candidates, after.VRegDef(r))
		}
	}
	if d.isTraced() {
		candidates = d.appendIndirectCandidates(candidates)
	}
	d.candidates = adt.SortedSet(candidates)
	moved := adt.BitSetOf(changes.Moved)
	for _, i := range d.candidates {
		d.classify(i, moved.Has(int(i)))
	}
}

// CompareEdited returns the difference between before, a copy made before e's first edit, and e's current state.
// The result is valid until before is released.
func CompareEdited(e *mir.Editor, before *mir.Function) *Diff {
	allocList := func(capacity int) []mir.InstrID { return before.AllocScratch[mir.InstrID](0, capacity) }
	d := &Diff{Removed: allocList(before.InstrLimit()), Changed: allocList(before.InstrLimit()), Added: allocList(e.InstrLimit())}
	d.compareAllInstrs(before, e.Function, e.MovedInstrs())
	return d
}

// CompareAll overwrites d with the difference between the states at offsets from and to of j. It examines every
// instruction, which is faster than Compare if the edits between the states outnumber the instructions.
func (d *Diff) CompareAll(before, after *mir.Function, j *mir.Journal, from, to mir.JournalOffset) {
	d.compareAllInstrs(before, after, j.MovedInstrs(from, to))
}

func (d *Diff) compareAllInstrs(before, after *mir.Function, moved adt.BitSet) {
	d.reset(before, after)
	d.isExhaustive = true
	for i := range mir.InstrID(max(before.InstrLimit(), after.InstrLimit())) {
		d.classify(i, moved.Has(int(i)))
	}
}

func (d *Diff) reset(before, after *mir.Function) {
	*d = Diff{Before: before, After: after, Removed: d.Removed[:0], Added: d.Added[:0], Changed: d.Changed[:0], candidates: d.candidates}
}

// classify appends i to the lists that it belongs in.
func (d *Diff) classify(i mir.InstrID, isMoved bool) {
	inBefore, inAfter := d.Before.HasInstr(i), d.After.HasInstr(i)
	if inBefore && (!inAfter || isMoved) {
		d.Removed = adt.Push(d.Removed, i)
	}
	if inAfter && (!inBefore || isMoved) {
		d.Added = adt.Push(d.Added, i)
	}
	if inBefore && inAfter && !isMoved && (!d.isSameInstr(i) || d.hasIndirectChange(mir.LineRef{Instr: i})) {
		d.Changed = adt.Push(d.Changed, i)
	}
}

func (d *Diff) isSameInstr(i mir.InstrID) bool {
	before, after := d.Before.Operands(i), d.After.Operands(i)
	if d.Before.Opcode(i) != d.After.Opcode(i) || d.Before.Attrs(i) != d.After.Attrs(i) || len(before) != len(after) {
		return false
	}
	for n, o := range before {
		if o != after[n] || o.Reg().IsVirtual() && o.IsDef() && !d.isSameReg(o.Reg()) {
			return false
		}
	}
	return true
}

func (d *Diff) isSameReg(r target.Reg) bool {
	inBefore, inAfter := d.Before.IsRegInUse(r), d.After.IsRegInUse(r)
	if !inBefore || !inAfter {
		return inBefore == inAfter
	}
	before, after := d.Before.RegInfo(r), d.After.RegInfo(r)
	return before.Class == after.Class && before.Bank == after.Bank && before.Type == after.Type &&
		(!d.After.IsIR() || d.Before.IR().LocalName(r) == d.After.IR().LocalName(r))
}

// EditedBlocks returns the blocks in which an instruction was removed, added or changed.
func (d *Diff) EditedBlocks() (blocks adt.BitSet) {
	for _, i := range d.Removed {
		blocks.Add(int(d.Before.BlockOf(i)))
	}
	for _, instrs := range [...][]mir.InstrID{d.Added, d.Changed} {
		for _, i := range instrs {
			blocks.Add(int(d.After.BlockOf(i)))
		}
	}
	return blocks
}

// BlocksWithChangedEdges returns a superset of the blocks that were created or erased, or whose edges differ.
func (d *Diff) BlocksWithChangedEdges() adt.BitSet {
	if d.isExhaustive || d.alignment != nil {
		return adt.BitSetOf(slices.Concat(d.Before.Layout(), d.After.Layout()))
	}
	return adt.BitSetOf(slices.Concat(d.changes.EdgeBlocks, d.changes.RestructuredBlocks))
}

// ChangedRegs returns the virtual registers that are in use in only one state, or differ in class, bank or type.
func (d *Diff) ChangedRegs() []target.Reg {
	if d.isFromDumps() {
		return d.alignment.ChangedRegs
	}
	if d.isExhaustive {
		regs := make([]target.Reg, 0, max(d.Before.NumVirtRegs(), d.After.NumVirtRegs()))
		for index := range cap(regs) {
			if !d.isSameReg(target.VirtualReg(index)) {
				regs = append(regs, target.VirtualReg(index))
			}
		}
		return regs
	}
	regs := slices.Grow(slices.Clone(d.changes.Regs), len(d.Removed)+len(d.Changed))
	for _, instrs := range [...][]mir.InstrID{d.Removed, d.Changed} {
		for _, i := range instrs {
			for _, o := range d.Before.Operands(i) {
				if o.IsDef() && o.Reg().IsVirtual() {
					regs = append(regs, o.Reg())
				}
			}
		}
	}
	return slices.DeleteFunc(adt.SortedSet(regs), d.isSameReg)
}
