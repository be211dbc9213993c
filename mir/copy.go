package mir

import (
	"maps"
	"slices"

	"mirstep/mir/adt"
)

// AllocCopy returns an empty function with enough capacity that CopyFrom(f) does not reallocate.
func (f *Function) AllocCopy() *Function {
	old := functionPool.Get().(*Function)
	return old.transferArenas(&Function{tables: tables{instrs: emptyWithCapacityFor(old.instrs, f.instrs), positions: emptyWithCapacityFor(old.positions, f.positions), operands: emptyWithCapacityFor(old.operands, f.operands),
		links: emptyWithCapacityFor(old.links, f.links), regs: emptyWithCapacityFor(old.regs, f.regs), hints: old.hints[:0], blocks: emptyWithCapacityFor(old.blocks, f.blocks)}})
}

// Clone returns an independent copy of this state.
func (f *Function) Clone() *Function {
	clone := f.AllocCopy()
	clone.CopyFrom(f)
	return clone
}

// CloneForDiff returns a copy that can only be compared and printed. It has no use lists or instruction positions, and editing f
// invalidates its predecessor lists.
func (f *Function) CloneForDiff() *Function {
	f.Layout()
	stripped := *f
	stripped.links, stripped.positions = nil, nil
	clone := stripped.AllocCopy()
	clone.copyTables(&stripped)
	return clone
}

// ReadOnlyView returns a shallow copy that one goroutine can read while another edits a clone of f. Clones share one string
// table, which edits append to.
func (f *Function) ReadOnlyView() *Function {
	f.Layout()
	view, private := *f, *f.sharedInput
	view.sharedInput, private.interned = &private, nil
	return &view
}

// DeferredClone returns a function that clones f, which must no longer change. It can be called on another goroutine. The clone
// has its own string table, so it can be edited concurrently with other clones.
func (f *Function) DeferredClone() (fork func() *Function) {
	view := f.ReadOnlyView()
	view.stringTable, view.interned = slices.Clip(f.stringTable), maps.Clone(f.interned)
	return func() *Function {
		private := allocFunction(len(view.instrs), len(view.operands))
		private.CopyFrom(view)
		return private
	}
}

func (f *Function) copyTables(other *Function) {
	old := *f
	*f = *other
	f.arenas, f.blockLists = old.arenas, old.blockLists
	f.instrs = copyTable(old.instrs, other.instrs)
	f.operands = copyTable(old.operands, other.operands)
	if len(other.regs) > 0 {
		f.links = copyTable(old.links, other.links)
	} else {
		f.links = emptyWithCapacityFor(old.links, other.links)[:len(other.links)]
	}
	f.positions = copyTable(old.positions, other.positions)
	f.regs = copyTable(old.regs, other.regs)
	f.hints = append(old.hints[:0], other.hints...)
	f.blocks = copyTable(old.blocks, other.blocks)
	f.layout = append(old.layout[:0], other.layout...)
}

// CopyFrom makes f a copy of other, reusing f's memory.
func (f *Function) CopyFrom(other *Function) {
	f.copyTables(other)
	edges := 0
	for b := range f.blocks {
		edges += len(f.blocks[b].Preds)
	}
	preds := f.blockLists.Alloc(0, edges)
	for b := range f.blocks {
		preds = append(preds, f.blocks[b].Preds...)
		f.blocks[b].Preds = slices.Clip(preds[len(preds)-len(f.blocks[b].Preds):])
	}
}

// IsIdenticalTo reports whether f and other have equal IDs, operands, registers, blocks and use-list orders.
func (f *Function) IsIdenticalTo(other *Function) bool {
	sameBlock := func(a, b Block) bool {
		return a.first == b.first && a.last == b.last && a.size == b.size && a.next == b.next && a.prev == b.prev && a.isErased == b.isErased && isSameBlockHeader(&a, &b) && slices.Equal(a.Preds, b.Preds)
	}
	return slices.Equal(f.instrs, other.instrs) && slices.Equal(f.operands, other.operands) && f.hasSameLinks(&other.tables) &&
		slices.Equal(f.regs, other.regs) && f.hasSameHints(&other.tables) && slices.Equal(f.Layout(), other.Layout()) && slices.EqualFunc(f.blocks, other.blocks, sameBlock) &&
		f.nextRegNumber == other.nextRegNumber && f.nextBlockNumber == other.nextBlockNumber && f.overrides == other.overrides && f.dumpHeader == other.dumpHeader
}

func (t *tables) hasSameHints(other *tables) bool {
	return slices.Equal(adt.Extend(slices.Clone(t.hints), len(t.regs)), adt.Extend(slices.Clone(other.hints), len(t.regs)))
}

func (t *tables) hasSameLinks(other *tables) bool {
	for s, o := range t.operands {
		if o.Reg().IsVirtual() && t.links[s] != other.links[s] {
			return false
		}
	}
	return true
}

func isSameBlockHeader(a, b *Block) bool {
	return a.Number == b.Number && a.Label == b.Label && slices.Equal(a.Succs, b.Succs) && slices.Equal(a.LiveIns, b.LiveIns)
}
