package mir

import (
	"iter"

	"mirstep/mir/target"
)

// A useLink is a node of a virtual register's use list. As in MachineRegisterInfo::addRegOperandToUseList, a new definition goes
// first and a new use last. Passes visit uses in that order, so it determines their output.
type useLink struct {
	prev, next operandSlot
	instr      InstrID
}

func (t *tables) firstUse(r target.Reg) operandSlot {
	s := t.regs[r.Index()].head
	for s != 0 && t.operands[s].IsDef() {
		s = t.links[s].next
	}
	return s
}

func (t *tables) operandsFrom(start operandSlot) iter.Seq[OperandRef] {
	return func(yield func(OperandRef) bool) {
		for s := start; s != 0; {
			link := t.links[s]
			if !yield(OperandRef{link.instr, int(s - t.instrs[link.instr].firstOperand)}) {
				return
			}
			s = link.next
		}
	}
}

// useListOwner returns the virtual register of the operand in s, or nil.
func (t *tables) useListOwner(s operandSlot) *vreg {
	if r := t.operands[s].Reg(); r.IsVirtual() {
		return &t.regs[r.Index()]
	}
	return nil
}

// prevInUseList returns the slot before s in its use list, or 0.
func (t *tables) prevInUseList(s operandSlot) operandSlot {
	if t.useListOwner(s) == nil {
		return 0
	}
	return t.links[s].prev
}

func (t *tables) setUseListHead(reg *vreg, s operandSlot) {
	reg.head, reg.def = s, NoInstr
	if t.operands[s].IsDef() {
		reg.def = t.links[s].instr
	}
}

func (t *tables) addToUseList(s operandSlot) {
	switch reg := t.useListOwner(s); {
	case reg == nil:
	case t.operands[s].IsDef():
		reg.addDef(t.links, s, t.links[s].instr)
	default:
		reg.addUse(t.links, s, t.links[s].instr)
	}
}

func (v *vreg) addDef(links []useLink, s operandSlot, i InstrID) {
	links[s] = (useLink{0, v.head, i})
	if v.head == 0 {
		v.tail = s
	} else {
		links[v.head].prev = s
	}
	v.head, v.def = s, i
}

func (v *vreg) addUse(links []useLink, s operandSlot, i InstrID) {
	links[s] = (useLink{v.tail, 0, i})
	if v.tail == 0 {
		v.head = s
	} else {
		links[v.tail].next = s
	}
	v.tail = s
}

func (t *tables) insertInUseList(s, prev operandSlot) {
	reg := t.useListOwner(s)
	if reg == nil {
		return
	}
	next := reg.head
	if prev == 0 {
		t.setUseListHead(reg, s)
	} else {
		next, t.links[prev].next = t.links[prev].next, s
	}
	if next == 0 {
		reg.tail = s
	} else {
		t.links[next].prev = s
	}
	t.links[s].prev, t.links[s].next = prev, next
}

// removeFromUseList unlinks s from its use list, and returns the slot that preceded it.
func (t *tables) removeFromUseList(s operandSlot) (prev operandSlot) {
	reg := t.useListOwner(s)
	if reg == nil {
		return 0
	}
	link := t.links[s]
	if link.prev == 0 {
		t.setUseListHead(reg, link.next)
	} else {
		t.links[link.prev].next = link.next
	}
	if link.next == 0 {
		reg.tail = link.prev
	} else {
		t.links[link.next].prev = link.prev
	}
	t.links[s].prev, t.links[s].next = 0, 0
	return link.prev
}

// moveOperand moves an operand to the free slot to, keeping its position in the use list.
func (t *tables) moveOperand(from, to operandSlot) {
	prev := t.removeFromUseList(from)
	t.operands[to], t.links[to] = t.operands[from], t.links[from]
	t.operands[from], t.links[from] = Operand{}, useLink{}
	t.insertInUseList(to, prev)
}

// attachOperands adds the operands of all instructions with IDs from from on to the use lists, and reports whether SSA form still
// holds.
func (t *tables) attachOperands(from InstrID) (isSSA bool) {
	regs, links, isSSA := t.regs, t.links, true
	for i := from; int(i) < len(t.instrs) && len(regs) > 0; i++ {
		s := t.instrs[i].firstOperand
		for _, o := range t.operands[s:][:t.instrs[i].operandCount] {
			if r := o.Reg(); r.IsVirtual() && o.IsDef() {
				reg := &regs[r.Index()]
				isSSA = isSSA && reg.def == NoInstr && o.SubReg() == target.NoSubReg
				reg.addDef(links, s, i)
			} else if r.IsVirtual() {
				regs[r.Index()].addUse(links, s, i)
			}
			s++
		}
	}
	return isSSA
}
