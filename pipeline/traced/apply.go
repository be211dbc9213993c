package traced

import (
	"errors"
	"fmt"
	"slices"

	"mirstep/mir"
	"mirstep/mir/dump"
	"mirstep/pipeline/tracer"
)

// An applier applies the edits of a trace to a function, and maps the trace's IDs to the function's.
type applier struct {
	dump.Editor
	instrs map[tracer.InstrID]mir.InstrID
	blocks map[tracer.BlockID]mir.BlockID
	// snapshots are told of each instruction, register and block before it changes.
	snapshots snapshotList
}

func newApplier(e *mir.Editor) *applier {
	a := &applier{Editor: dump.NewEditor(e), instrs: make(map[tracer.InstrID]mir.InstrID, e.InstrLimit()), blocks: map[tracer.BlockID]mir.BlockID{}}
	for i := range e.AllInstrs() {
		a.instrs[tracer.InstrID(len(a.instrs)+1)] = i
	}
	for n, b := range e.Layout() {
		a.blocks[tracer.BlockID(n+1)] = b
	}
	return a
}

// applyEdit applies an edit that is not a decision.
func (a *applier) applyEdit(edit *tracer.Edit) error {
	switch edit.Kind {
	case tracer.InsertInstr:
		return a.insertInstr(edit)
	case tracer.RemoveInstr, tracer.MoveInstr, tracer.ChangeInstr:
		return a.editInstr(edit)
	case tracer.InsertBlock:
		return a.insertBlock(edit)
	case tracer.RemoveBlock, tracer.MoveBlock, tracer.ChangeBlock:
		return a.editBlock(edit)
	case tracer.RenumberBlocks:
		return a.renumberBlocks(edit.Numbers)
	case tracer.ChangeFunctionHeader:
		a.SetDumpHeader(dump.TrimHeader(edit.Text))
		return nil
	}
	return fmt.Errorf("its kind %d is unknown", edit.Kind)
}

func (a *applier) findInstr(id tracer.InstrID) (mir.InstrID, error) {
	if !a.HasInstr(a.instrs[id]) {
		return mir.NoInstr, fmt.Errorf("instruction %d is not in the function", id)
	}
	return a.instrs[id], nil
}

func (a *applier) findBlock(id tracer.BlockID) (mir.BlockID, error) {
	if !a.HasBlock(a.blocks[id]) {
		return mir.NoBlock, fmt.Errorf("block %d is not in the function", id)
	}
	return a.blocks[id], nil
}

// findInsertPoint returns the position that Block and AfterInstr of edit name.
func (a *applier) findInsertPoint(edit *tracer.Edit) (mir.InsertPoint, error) {
	b, err := a.findBlock(edit.Block)
	if err != nil || edit.AfterInstr == 0 {
		return mir.InsertPoint{Block: b, Before: a.FirstInstr(b)}, err
	}
	after := a.instrs[edit.AfterInstr]
	if a.BlockOf(after) != b {
		return mir.InsertPoint{}, fmt.Errorf("instruction %d is not in block %d", edit.AfterInstr, edit.Block)
	}
	return a.InsertPointAfter(after), nil
}

// findLayoutPredecessor returns the block that AfterBlock of edit names, or NoBlock for the start of the function.
func (a *applier) findLayoutPredecessor(edit *tracer.Edit) (mir.BlockID, error) {
	if edit.AfterBlock == 0 {
		return mir.NoBlock, nil
	}
	return a.findBlock(edit.AfterBlock)
}

func (a *applier) insertInstr(edit *tracer.Edit) error {
	at, err := a.findInsertPoint(edit)
	if err != nil {
		return err
	}
	i, wasRemoved := a.instrs[edit.Instr]
	if a.HasInstr(i) {
		return fmt.Errorf("instruction %d is already in the function", edit.Instr)
	}
	if wasRemoved {
		a.snapshots.saveInstr(i)
		a.Reinsert(i, at)
		return a.ChangeInstr(i, edit.Text, edit.IsBundled)
	}
	i, err = a.InsertInstr(at, edit.Text, edit.IsBundled)
	if err == nil {
		a.instrs[edit.Instr] = i
		a.snapshots.saveInstr(i)
	}
	return err
}

func (a *applier) editInstr(edit *tracer.Edit) error {
	i, err := a.findInstr(edit.Instr)
	if err != nil {
		return err
	}
	a.snapshots.saveInstr(i)
	switch edit.Kind {
	case tracer.ChangeInstr:
		return a.ChangeInstr(i, edit.Text, edit.IsBundled)
	case tracer.RemoveInstr:
		a.Erase(i)
		return nil
	}
	to, err := a.findInsertPoint(edit)
	if err == nil && to != a.InsertPointBefore(i) && to != a.InsertPointAfter(i) {
		a.snapshots.markMoved(i)
		a.Move(i, to)
	}
	return err
}

func (a *applier) insertBlock(edit *tracer.Edit) error {
	after, err := a.findLayoutPredecessor(edit)
	if err != nil {
		return err
	}
	n := slices.IndexFunc(edit.Numbers, func(number tracer.BlockNumber) bool { return number.Block == edit.Block })
	b, wasRemoved := a.blocks[edit.Block]
	switch {
	case n < 0:
		return errors.New("it has no number for its block")
	case a.HasBlock(b):
		return fmt.Errorf("block %d is already in the function", edit.Block)
	case wasRemoved:
		a.snapshots.saveBlock(b)
		a.SetBlockNumber(b, mir.BlockNumber(edit.Numbers[n].Number))
		a.MoveBlock(b, after)
	default:
		b = a.InsertBlock(after, mir.BlockNumber(edit.Numbers[n].Number))
		a.blocks[edit.Block] = b
		a.snapshots.saveBlock(b)
	}
	return nil
}

func (a *applier) editBlock(edit *tracer.Edit) error {
	b, err := a.findBlock(edit.Block)
	if err != nil {
		return err
	}
	a.snapshots.saveBlock(b)
	switch edit.Kind {
	case tracer.ChangeBlock:
		return a.SetBlockHeader(b, edit.Text)
	case tracer.RemoveBlock:
		for i := range a.Instrs(b) {
			a.snapshots.saveInstr(i)
		}
		a.RemoveBlock(b)
		return nil
	}
	after, err := a.findLayoutPredecessor(edit)
	if err == nil && after != b && after != a.PrevBlock(b) {
		a.snapshots.markBlockMoved(b)
		a.MoveBlock(b, after)
	}
	return err
}

func (a *applier) renumberBlocks(numbers []tracer.BlockNumber) error {
	for _, number := range numbers {
		b, found := a.blocks[number.Block]
		if !found {
			return fmt.Errorf("block %d was never in the function", number.Block)
		}
		a.snapshots.saveBlock(b)
		a.SetBlockNumber(b, mir.BlockNumber(number.Number))
	}
	return nil
}
