package mir

import (
	"slices"

	"mirstep/mir/adt"
	"mirstep/mir/target"
)

// A Journal records the edits of a function, so that any copy of it can be replayed to any state. After recording it is
// read-only, and safe for concurrent use.
type Journal struct {
	edits []edit
	// The tables that edit.valueIndex refers to.
	operands     []Operand
	attrs        []Attrs
	regs         []RegInfo
	edges        [][]Edge
	blockHeaders []blockHeader
	blockNumbers []BlockNumber
	inserted     insertedInstrs
	// moves lists the calls of Editor.Move, even if the editor is not recording.
	moves []instrMove
}

type instrMove struct {
	offset JournalOffset
	instr  InstrID
}

// MovedInstrs returns the instructions that Editor.Move moved between offsets from and to, in either order.
func (j *Journal) MovedInstrs(from, to JournalOffset) (moved adt.BitSet) {
	for _, m := range j.moves {
		if min(from, to) <= m.offset && m.offset < max(from, to) {
			moved.Add(int(m.instr))
		}
	}
	return moved
}

// insertedInstrs holds each inserted instruction as it was when inserted. instrs[0] has the ID firstID.
type insertedInstrs struct {
	firstID  InstrID
	instrs   []instr
	operands []Operand
}

// add records i, which must be the newest instruction of f.
func (b *insertedInstrs) add(f *Function, i InstrID) {
	stored := &adt.Grow(&b.instrs, 1)[0]
	*stored = f.instrs[i]
	stored.firstOperand = operandSlot(appendValues(&b.operands, f.Operands(i)...))
}

// A JournalOffset identifies a state by the number of edits that precede it.
type JournalOffset int32

type editKind uint8

// The kinds of edit. Each comment gives the meaning of the fields: subject; a, b, and the values at valueIndex.
const (
	editInsert            editKind = iota // instruction; opcode
	editUnlink                            // instruction; block, next instruction
	editLink                              // instruction; block, next instruction
	editSpliceTail                        // first instruction; old block, new block
	editOpcode                            // instruction; old opcode, new opcode
	editAttrs                             // instruction; -, -, old and new attributes
	editBundled                           // instruction
	editRemoveFromUseList                 // instruction; slot, previous slot in the use list
	editSetOperand                        // instruction; slot, previous slot in the use list, old and new operand
	editUpdateOperand                     // instruction; slot, -, old and new operand
	editInsertOperand                     // instruction; index, old first slot, operand
	editRemoveOperand                     // instruction; index, previous slot in the use list, operand
	editNewReg                            // register; -, -, its info
	editRegInfo                           // register; -, -, old and new info
	editRegName                           // register; old name, new name
	editReplacedReg                       // old register; new register (only an event, changes nothing)
	editNewBlock                          // block; layout predecessor, number, label
	editEraseBlock                        // block
	editRenumber                          // -; old next number, -, old numbers in layout order
	editBlockHeader                       // block; -, -, old and new header
	editSuccs                             // block; -, -, old and new edges
	editAddPred                           // block; predecessor
	editRemovePred                        // block; predecessor, its index
	editOverrides                         // -; old and new properties
	editAddToUseList                      // instruction; slot
	editNextRegNumber                     // -; old number, new number
	editNextBlockNumber                   // -; old number, new number
	editBlockNumber                       // block; old number, new number
	editLinkBlock                         // erased block; old and new layout predecessor, old layout successor
	editDumpHeader                        // -; old text, new text
)

type edit struct {
	kind          editKind
	subject, a, b int32
	valueIndex    int32 // an index into one of the journal's value tables
}

type blockHeader struct {
	label   StringID
	liveIns []LiveIn
}

// End returns the offset of the final state.
func (j *Journal) End() JournalOffset { return JournalOffset(len(j.edits)) }

// Replay takes f from the state at offset from to the state at offset to, by redoing or undoing edits.
func (j *Journal) Replay(f *Function, from, to JournalOffset) {
	for ; from < to; from++ {
		j.redo(f, j.edits[from])
	}
	for ; from > to; from-- {
		j.undo(f, j.edits[from-1])
	}
}

func (j *Journal) redo(f *Function, e edit) {
	i := InstrID(e.subject)
	switch e.kind {
	case editInsert:
		in := &j.inserted.instrs[i-j.inserted.firstID]
		f.insertInstr(in, j.inserted.operands[in.firstOperand:][:in.operandCount])
	case editUnlink:
		f.unlinkInstr(i)
	case editLink:
		f.linkInstr(i, InsertPoint{BlockID(e.a), InstrID(e.b)})
	case editSpliceTail:
		f.spliceTail(i, BlockID(e.b))
	case editOpcode:
		f.instrs[i].opcode = target.Opcode(e.b)
		f.registerOpcode(f.Opcode(i))
	case editAttrs:
		f.instrs[i].Attrs = j.attrs[e.valueIndex+1]
	case editBundled:
		f.instrs[i].Flags |= BundledPred
	case editOverrides:
		f.overrides = PropertyOverrides(e.b)
	case editRemoveFromUseList:
		f.removeFromUseList(operandSlot(e.a))
	case editSetOperand:
		f.setOperand(i, operandSlot(e.a), j.operands[e.valueIndex+1])
	case editUpdateOperand:
		f.operands[e.a] = j.operands[e.valueIndex+1]
	case editInsertOperand:
		f.insertOperand(i, int(e.a), j.operands[e.valueIndex])
	case editRemoveOperand:
		f.removeOperand(i, int(e.a))
	case editNewReg:
		f.newReg(j.regs[e.valueIndex])
	case editRegInfo:
		f.setRegInfo(int(e.subject), j.regs[e.valueIndex+1])
	case editRegName:
		f.regs[e.subject].name = StringID(e.b)
	case editNewBlock:
		f.blocks = adt.Push(f.blocks, Block{Number: f.nextBlockNumber, Label: StringID(e.valueIndex), prev: BlockID(e.a), next: f.blocks[e.a].next, hasSuccessorsLine: true})
		f.linkBlock(BlockID(e.subject))
		f.nextBlockNumber++
	case editEraseBlock:
		f.unlinkBlock(BlockID(e.subject))
	case editRenumber:
		for n, b := range f.Layout() {
			f.blocks[b].Number = BlockNumber(n)
		}
		f.nextBlockNumber = BlockNumber(len(f.layout))
	case editBlockHeader:
		f.blocks[e.subject].Label, f.blocks[e.subject].LiveIns = j.blockHeaders[e.valueIndex+1].label, j.blockHeaders[e.valueIndex+1].liveIns
	case editSuccs:
		f.blocks[e.subject].Succs = j.edges[e.valueIndex+1]
	case editAddPred:
		f.appendPred(BlockID(e.subject), BlockID(e.a))
	case editRemovePred:
		f.deletePred(BlockID(e.subject), int(e.b))
	case editAddToUseList:
		f.addToUseList(operandSlot(e.a))
	case editNextRegNumber:
		f.nextRegNumber = e.b
	case editNextBlockNumber:
		f.nextBlockNumber = BlockNumber(e.b)
	case editBlockNumber:
		f.blocks[e.subject].Number = BlockNumber(e.b)
	case editLinkBlock:
		f.blocks[e.subject].prev, f.blocks[e.subject].next = BlockID(e.b), f.blocks[e.b].next
		f.linkBlock(BlockID(e.subject))
	case editDumpHeader:
		f.dumpHeader = StringID(e.b)
	}
}

func (j *Journal) undo(f *Function, e edit) {
	i := InstrID(e.subject)
	switch e.kind {
	case editInsert:
		first := f.instrs[i].firstOperand
		for s := operandSlot(len(f.operands)) - 1; s >= first; s-- {
			f.removeFromUseList(s)
		}
		f.unlinkInstr(i)
		f.instrs, f.positions = f.instrs[:i], f.positions[:i]
		f.operands, f.links = f.operands[:first], f.links[:first]
	case editUnlink:
		f.linkInstr(i, InsertPoint{BlockID(e.a), InstrID(e.b)})
	case editLink:
		f.unlinkInstr(i)
	case editSpliceTail:
		f.spliceTail(i, BlockID(e.a))
	case editOpcode:
		f.instrs[i].opcode = target.Opcode(e.a)
	case editAttrs:
		f.instrs[i].Attrs = j.attrs[e.valueIndex]
	case editBundled:
		f.instrs[i].Flags &^= BundledPred
	case editOverrides:
		f.overrides = PropertyOverrides(e.a)
	case editRemoveFromUseList:
		f.insertInUseList(operandSlot(e.a), operandSlot(e.b))
	case editSetOperand:
		f.removeFromUseList(operandSlot(e.a))
		f.operands[e.a], f.links[e.a].instr = j.operands[e.valueIndex], i
		f.insertInUseList(operandSlot(e.a), operandSlot(e.b))
	case editUpdateOperand:
		f.operands[e.a] = j.operands[e.valueIndex]
	case editInsertOperand:
		f.removeOperand(i, int(e.a))
		end := f.instrs[i].firstOperand
		if end == operandSlot(e.b) {
			end += operandSlot(f.instrs[i].operandCount)
		} else {
			f.relocateOperands(i, operandSlot(e.b))
		}
		f.operands, f.links = f.operands[:end], f.links[:end]
	case editRemoveOperand:
		f.insertInUseList(f.insertSlot(i, int(e.a), j.operands[e.valueIndex]), operandSlot(e.b))
	case editNewReg:
		f.regs, f.hints = f.regs[:e.subject], f.hints[:min(int(e.subject), len(f.hints))]
		f.nextRegNumber--
	case editRegInfo:
		f.setRegInfo(int(e.subject), j.regs[e.valueIndex])
	case editRegName:
		f.regs[e.subject].name = StringID(e.a)
	case editNewBlock:
		f.unlinkBlock(BlockID(e.subject))
		f.blocks = f.blocks[:e.subject]
		f.nextBlockNumber--
	case editEraseBlock:
		f.linkBlock(BlockID(e.subject))
	case editRenumber:
		for n, b := range f.Layout() {
			f.blocks[b].Number = j.blockNumbers[int(e.valueIndex)+n]
		}
		f.nextBlockNumber = BlockNumber(e.a)
	case editBlockHeader:
		f.blocks[e.subject].Label, f.blocks[e.subject].LiveIns = j.blockHeaders[e.valueIndex].label, j.blockHeaders[e.valueIndex].liveIns
	case editSuccs:
		f.blocks[e.subject].Succs = j.edges[e.valueIndex]
	case editAddPred:
		preds := f.blocks[e.subject].Preds
		f.blocks[e.subject].Preds = preds[:len(preds)-1]
	case editRemovePred:
		f.blocks[e.subject].Preds = slices.Insert(f.blocks[e.subject].Preds, int(e.b), BlockID(e.a))
	case editAddToUseList:
		f.removeFromUseList(operandSlot(e.a))
	case editNextRegNumber:
		f.nextRegNumber = e.a
	case editNextBlockNumber:
		f.nextBlockNumber = BlockNumber(e.a)
	case editBlockNumber:
		f.blocks[e.subject].Number = BlockNumber(e.a)
	case editLinkBlock:
		f.unlinkBlock(BlockID(e.subject))
		f.blocks[e.subject].prev, f.blocks[e.subject].next = BlockID(e.a), BlockID(e.valueIndex)
	case editDumpHeader:
		f.dumpHeader = StringID(e.a)
	}
}
