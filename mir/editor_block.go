package mir

import (
	"slices"
	"strings"

	"mirstep/mir/format"
	"mirstep/mir/target"
)

// NewBlockAfter creates an empty block after b in the layout (MachineFunction::CreateMachineBasicBlock).
func (e *Editor) NewBlockAfter(b BlockID) BlockID { return e.newBlock(b, 0) }

// NewSplitBlockAfter is like NewBlockAfter, but the new block belongs to the same IR block as b.
func (e *Editor) NewSplitBlockAfter(b BlockID) BlockID {
	if e.blocks[b].Label == 0 {
		return e.NewBlockAfter(b)
	}
	name, attributes := e.splitLabel(b)
	if first, _, _ := strings.Cut(attributes, ","); strings.HasPrefix(first, "%ir-block.") {
		name += " (" + first + ")"
	}
	return e.newBlock(b, e.addString(name))
}

func (e *Editor) newBlock(after BlockID, label StringID) BlockID {
	created := BlockID(len(e.blocks))
	e.apply(edit{kind: editNewBlock, subject: int32(created), a: int32(after), b: int32(e.nextBlockNumber), valueIndex: int32(label)})
	return created
}

// EraseBlock erases b with its instructions and outgoing edges (MachineBasicBlock::eraseFromParent).
func (e *Editor) EraseBlock(b BlockID) {
	e.SetSuccessors(b, nil)
	for i := range e.Instrs(b) {
		e.Erase(i)
	}
	e.apply(edit{kind: editEraseBlock, subject: int32(b)})
}

// RenumberBlocks numbers the blocks in layout order (MachineFunction::RenumberBlocks).
func (e *Editor) RenumberBlocks() {
	first := int32(len(e.journal.blockNumbers))
	if e.isRecording {
		for _, b := range e.Layout() {
			appendValues(&e.journal.blockNumbers, e.blocks[b].Number)
		}
	}
	e.apply(edit{kind: editRenumber, a: int32(e.nextBlockNumber), valueIndex: first})
}

// SetAlignment sets the alignment of b, in bytes.
func (e *Editor) SetAlignment(b BlockID, bytes int32) {
	name, list := e.splitLabel(b)
	attributes := slices.DeleteFunc(strings.Split(list, ", "), func(a string) bool { return a == "" || strings.HasPrefix(a, "align ") })
	attributes = append(attributes, string(format.AppendInt32([]byte("align "), bytes)))
	e.setBlockHeader(b, blockHeader{e.intern(name + " (" + strings.Join(attributes, ", ") + ")"), e.blocks[b].LiveIns})
}

// RemoveLiveIn removes r from the live-ins of b (MachineBasicBlock::removeLiveIn).
func (e *Editor) RemoveLiveIn(b BlockID, r target.Reg) {
	e.setBlockHeader(b, blockHeader{e.blocks[b].Label, slices.DeleteFunc(slices.Clone(e.blocks[b].LiveIns), func(live LiveIn) bool { return live.Reg == r })})
}

func (e *Editor) setBlockHeader(b BlockID, updated blockHeader) {
	e.apply(edit{kind: editBlockHeader, subject: int32(b), valueIndex: appendValues(&e.journal.blockHeaders, blockHeader{e.blocks[b].Label, e.blocks[b].LiveIns}, updated)})
}

// AddSuccessor appends edge to the successors of from (MachineBasicBlock::addSuccessor).
func (e *Editor) AddSuccessor(from BlockID, edge Edge) {
	e.setSuccs(from, e.edgeArena.Concat(e.blocks[from].Succs, edge))
	e.addPred(edge.To, from)
}

// RemoveSuccessor removes the first edge from from to to, without normalizing probabilities (MachineBasicBlock::removeSuccessor).
func (e *Editor) RemoveSuccessor(from, to BlockID) {
	n := e.SuccessorIndex(from, to)
	e.setSuccs(from, e.edgeArena.Concat(e.blocks[from].Succs[:n], e.blocks[from].Succs[n+1:]...))
	e.removePred(to, from)
}

// ReplaceSuccessor redirects the edge to old to to, which must not be a successor yet (MachineBasicBlock::replaceSuccessor).
func (e *Editor) ReplaceSuccessor(from, old, to BlockID) {
	succs := e.edgeArena.Concat(e.blocks[from].Succs)
	succs[e.SuccessorIndex(from, old)].To = to
	e.setSuccs(from, succs)
	e.removePred(old, from)
	e.addPred(to, from)
}

// SetSuccessors replaces all outgoing edges of b. It retains succs.
func (e *Editor) SetSuccessors(b BlockID, succs []Edge) {
	for _, edge := range e.blocks[b].Succs {
		e.removePred(edge.To, b)
	}
	e.setSuccs(b, succs)
	for _, edge := range succs {
		e.addPred(edge.To, b)
	}
}

// NormalizeSuccProbs scales the probabilities of b's edges to sum to ProbabilityOne (MachineBasicBlock::normalizeSuccProbs).
func (e *Editor) NormalizeSuccProbs(b BlockID) {
	succs := e.edgeArena.Concat(e.blocks[b].Succs)
	normalizeProbabilities(succs)
	e.setSuccs(b, succs)
}

// MoveSuccessors moves all outgoing edges of from to to, which must have none (MachineBasicBlock::transferSuccessors).
func (e *Editor) MoveSuccessors(from, to BlockID) {
	e.SetSuccessors(to, e.blocks[from].Succs)
	e.SetSuccessors(from, nil)
}

// TransferSuccessorsAndUpdatePHIs is like MoveSuccessors, but also updates the successors' PHIs and normalizes the probabilities
// (MachineBasicBlock::transferSuccessorsAndUpdatePHIs).
func (e *Editor) TransferSuccessorsAndUpdatePHIs(from, to BlockID) {
	e.MoveSuccessors(from, to)
	for _, edge := range e.blocks[to].Succs {
		for phi := range e.PHIs(edge.To) {
			for n, o := range e.Operands(phi) {
				if o == BlockOperand(from) {
					e.SetOperand(OperandRef{phi, n}, BlockOperand(to))
				}
			}
		}
	}
	e.NormalizeSuccProbs(to)
}

func (e *Editor) setSuccs(b BlockID, succs []Edge) {
	if e.countEdit() {
		e.journal.add(edit{kind: editSuccs, subject: int32(b), valueIndex: appendValues(&e.journal.edges, e.blocks[b].Succs, succs)})
	}
	e.blocks[b].Succs = succs
}

func (e *Editor) addPred(b, pred BlockID) {
	e.appendPred(b, pred)
	if e.countEdit() {
		e.journal.add(edit{kind: editAddPred, subject: int32(b), a: int32(pred)})
	}
}

func (e *Editor) removePred(b, pred BlockID) {
	index := slices.Index(e.blocks[b].Preds, pred)
	e.deletePred(b, index)
	if e.countEdit() {
		e.journal.add(edit{kind: editRemovePred, subject: int32(b), a: int32(pred), b: int32(index)})
	}
}
