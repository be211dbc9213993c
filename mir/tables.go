package mir

import (
	"slices"

	"mirstep/mir/adt"
	"mirstep/mir/target"
)

// tables holds the instructions, registers and blocks of one state of a function. Its methods are the primitive
// mutations that the parser, the editor and the journal share. They record nothing.
type tables struct {
	instrs    []instr
	operands  []Operand
	links     []useLink // parallel to operands; valid only for operands that are virtual registers
	positions []uint64  // parallel to instrs; ascending within a block
	regs      []vreg
	hints     []target.Reg // parallel to a prefix of regs
	blocks    []Block      // the next block of NoBlock is the entry block
	// blockLists allocates layout and the predecessor lists.
	blockLists *adt.Arena[BlockID]
	// layout caches the order of the blocks' links, unless isLayoutStale is set.
	layout        []BlockID
	isLayoutStale bool

	nextRegNumber int32
}

// An operandSlot is an index into tables.operands. Slot 0 is unused.
type operandSlot int32

type instr struct {
	Attrs
	opcode       target.Opcode
	firstOperand operandSlot
	operandCount int32
	block        BlockID // NoBlock once erased
	prev, next   InstrID
	sourceOffset int32 // a new instruction inherits its neighbor's
}

func (t *tables) rebuildLayout() {
	layout := t.blockLists.Alloc(0, len(t.blocks))
	for b := t.blocks[NoBlock].next; b != NoBlock; b = t.blocks[b].next {
		layout = append(layout, b)
	}
	t.layout, t.isLayoutStale = layout, false
}

// insertInstr adds an instruction with the given operands, at the position given by record.block and record.next.
func (f *Function) insertInstr(record *instr, operands []Operand) InstrID {
	first := appendValues(&f.operands, operands...)
	f.registerOpcode(record.opcode)
	i := f.appendInstr(operandSlot(first), record.Attrs, record.opcode, InsertPoint{record.block, record.next}, record.sourceOffset)
	f.attachOperands(i)
	return i
}

// appendInstr creates an instruction at at from the operands between first and the end of the pool. It does not add them to the
// use lists. The caller must have called registerOpcode.
func (t *tables) appendInstr(first operandSlot, attrs Attrs, opcode target.Opcode, at InsertPoint, offset int32) InstrID {
	i, count := InstrID(len(t.instrs)), len(t.operands)-int(first)
	adt.Grow(&t.positions, 1)
	adt.Grow(&t.links, count)
	in := &adt.Grow(&t.instrs, 1)[0]
	in.Attrs, in.opcode, in.sourceOffset, in.firstOperand, in.operandCount = attrs, opcode, offset, first, int32(count)
	t.linkInstr(i, at)
	return i
}

func (t *tables) newReg(info RegInfo) target.Reg {
	index := len(t.regs)
	adt.Grow(&t.regs, 1)[0] = vreg{Class: info.Class, Bank: info.Bank, Type: info.Type, number: t.nextRegNumber}
	t.nextRegNumber++
	t.setHint(index, info.Hint)
	return target.VirtualReg(index)
}

func (t *tables) setOperand(i InstrID, s operandSlot, o Operand) {
	t.removeFromUseList(s)
	t.operands[s], t.links[s].instr = o, i
	t.addToUseList(s)
}

// insertOperand inserts o at index. It first moves the operands of i to the end of the pool, unless they are already there.
func (t *tables) insertOperand(i InstrID, index int, o Operand) {
	end, in := operandSlot(len(t.operands)), &t.instrs[i]
	if in.firstOperand+operandSlot(in.operandCount) != end {
		adt.Grow(&t.operands, int(in.operandCount))
		adt.Grow(&t.links, int(in.operandCount))
		t.relocateOperands(i, end)
	}
	adt.Grow(&t.operands, 1)
	adt.Grow(&t.links, 1)
	t.addToUseList(t.insertSlot(i, index, o))
}

func (t *tables) relocateOperands(i InstrID, to operandSlot) {
	in := &t.instrs[i]
	for n := range operandSlot(in.operandCount) {
		t.moveOperand(in.firstOperand+n, to+n)
	}
	in.firstOperand = to
}

// insertSlot shifts the operands of i from index on into the free slot after them, and stores o at index, outside any use list.
func (t *tables) insertSlot(i InstrID, index int, o Operand) operandSlot {
	in := &t.instrs[i]
	gap := in.firstOperand + operandSlot(index)
	for s := in.firstOperand + operandSlot(in.operandCount); s > gap; s-- {
		t.moveOperand(s-1, s)
	}
	in.operandCount++
	t.operands[gap], t.links[gap] = o, useLink{instr: i}
	return gap
}

func (t *tables) removeOperand(i InstrID, index int) {
	in := &t.instrs[i]
	gap := in.firstOperand + operandSlot(index)
	t.removeFromUseList(gap)
	t.operands[gap], t.links[gap] = Operand{}, useLink{}
	in.operandCount--
	for s := gap; s < in.firstOperand+operandSlot(in.operandCount); s++ {
		t.moveOperand(s+1, s)
	}
}

func (t *tables) appendPred(b, pred BlockID) {
	t.blocks[b].Preds = t.blockLists.Push(t.blocks[b].Preds, pred)
}

func (t *tables) deletePred(b BlockID, index int) {
	t.blocks[b].Preds = slices.Delete(t.blocks[b].Preds, index, index+1)
}

// linkBlock links b between its prev and next blocks.
func (t *tables) linkBlock(b BlockID) {
	block := &t.blocks[b]
	t.blocks[block.prev].next, block.isErased, t.isLayoutStale = b, false, true
	if block.next != NoBlock {
		t.blocks[block.next].prev = b
	}
}

func (t *tables) unlinkBlock(b BlockID) {
	block := &t.blocks[b]
	t.blocks[block.prev].next, block.isErased, t.isLayoutStale = block.next, true, true
	if block.next != NoBlock {
		t.blocks[block.next].prev = block.prev
	}
}

func (t *tables) setRegInfo(index int, info RegInfo) {
	reg := &t.regs[index]
	reg.Class, reg.Bank, reg.Type = info.Class, info.Bank, info.Type
	t.setHint(index, info.Hint)
}

func (t *tables) setHint(index int, hint target.Reg) {
	if hint != target.NoReg || index < len(t.hints) {
		t.hints = adt.Extend(t.hints, index+1)
		t.hints[index] = hint
	}
}
