package mir

import (
	"slices"
	"strings"

	"mirstep/mir/adt"
	"mirstep/mir/target"
)

// An Editor is the only way to change a function. It combines the mutators of MachineInstr, MachineBasicBlock and
// MachineRegisterInfo. A recording editor writes each edit to its journal, so every edit can be undone.
type Editor struct {
	*Function
	journal     *Journal
	isRecording bool
	editCount   JournalOffset
	edgeArena   *adt.Arena[Edge]
	// OnErase, if set, is called before an instruction is erased.
	OnErase func(InstrID)
	// OnReplace, if set, is called before all operands of old are replaced with by.
	OnReplace func(old, by target.Reg)
}

// NewEditor returns an editor for f that records nothing.
func NewEditor(f *Function) *Editor {
	return &Editor{Function: f, journal: new(Journal), edgeArena: f.Arena[Edge]()}
}

// NewRecordingEditor clears j, and returns an editor for f that records its edits in j.
func NewRecordingEditor(f *Function, j *Journal) *Editor {
	*j = Journal{edits: reuseTable(j.edits, 3*len(f.instrs))[:0], operands: reuseTable(j.operands, len(f.instrs))[:0], attrs: j.attrs[:0],
		regs: reuseTable(j.regs, len(f.regs))[:0], edges: reuseTable(j.edges, 4*len(f.blocks))[:0],
		inserted: insertedInstrs{InstrID(len(f.instrs)), reuseTable(j.inserted.instrs, len(f.instrs))[:0], reuseTable(j.inserted.operands, 3*len(f.instrs))[:0]}}
	return &Editor{Function: f, journal: j, isRecording: true, edgeArena: f.Arena[Edge]()}
}

// JournalOffset returns the offset of the current state.
func (e *Editor) JournalOffset() JournalOffset { return e.editCount }

// apply performs change through Journal.redo, and records it if the editor is recording.
func (e *Editor) apply(change edit) {
	j := e.journal
	j.redo(e.Function, change)
	if e.countEdit() {
		j.add(change)
	} else {
		j.operands, j.attrs = j.operands[:0], j.attrs[:0]
	}
}

// countEdit counts an edit, and reports whether it must be recorded. The most frequent edits call it and change the tables
// directly, so that they copy nothing when not recording.
func (e *Editor) countEdit() bool {
	e.editCount++
	return e.isRecording
}

func (j *Journal) add(change edit) {
	// Assigning field by field avoids a store-forwarding stall.
	last := &adt.Grow(&j.edits, 1)[0]
	last.kind, last.subject, last.a, last.b, last.valueIndex = change.kind, change.subject, change.a, change.b, change.valueIndex
}

// appendValues appends values to *table, and returns the index of the first.
func appendValues[T any](table *[]T, values ...T) int32 {
	first := len(*table)
	adt.Grow(table, len(values))
	for n, value := range values { // faster than copy for so few values
		(*table)[first+n] = value
	}
	return int32(first)
}

// Insert creates an instruction at at, with the given operands followed by the implicit operands of opcode (BuildMI).
func (e *Editor) Insert(at InsertPoint, attrs Attrs, opcode target.Opcode, operands ...Operand) InstrID {
	info, first, neighbor := e.registerOpcode(opcode), operandSlot(len(e.operands)), at.Before
	stored := adt.Grow(&e.operands, len(operands))
	for n, o := range operands {
		o = o.withTiedDefPlusOne(0)
		if o.IsReg() && n < len(info.Operands) && info.Operands[n].EarlyClobber {
			o.Flags |= EarlyClobber
		}
		stored[n] = o
	}
	if len(info.ImplicitDefs)+len(info.ImplicitUses) > 0 {
		e.operands = appendImplicitOperands(info, e.operands)
	}
	attrs.Flags &^= BundledPred
	if neighbor == NoInstr {
		neighbor = e.LastInstr(at.Block)
	}
	i := e.appendInstr(first, attrs, opcode, at, e.instrs[neighbor].sourceOffset)
	e.attachOperands(i)
	return e.recordInsertion(i)
}

// CloneInstr inserts a copy of original at at (MachineFunction::CloneMachineInstr). The copy keeps the BundledPred flag, and
// drops debug-instr-number.
func (e *Editor) CloneInstr(original InstrID, at InsertPoint) InstrID {
	in := e.instrs[original]
	in.block, in.next, in.Annotations = at.Block, at.Before, e.withoutAnnotation(in.Annotations, "debug-instr-number")
	return e.recordInsertion(e.insertInstr(&in, e.Operands(original)))
}

func (e *Editor) recordInsertion(i InstrID) InstrID {
	if e.countEdit() {
		e.journal.add(edit{kind: editInsert, subject: int32(i), a: int32(e.Opcode(i))})
		e.journal.inserted.add(e.Function, i)
	}
	return i
}

func appendImplicitOperands(info *target.InstrDesc, operands []Operand) []Operand {
	for _, r := range info.ImplicitDefs {
		operands = adt.Push(operands, Def(r).With(Implicit))
	}
	for _, r := range info.ImplicitUses {
		operands = adt.Push(operands, Use(r).With(Implicit))
	}
	return operands
}

// Erase removes i from its block and from all use lists (MachineInstr::eraseFromParent). Its opcode and operands remain readable.
func (e *Editor) Erase(i InstrID) {
	if e.OnErase != nil {
		e.OnErase(i)
	}
	in := e.instrs[i]
	for s := in.firstOperand; s < in.firstOperand+operandSlot(in.operandCount); s++ {
		if e.useListOwner(s) == nil {
			continue
		}
		prevSlot := e.removeFromUseList(s)
		if e.countEdit() {
			e.journal.add(edit{kind: editRemoveFromUseList, subject: int32(i), a: int32(s), b: int32(prevSlot)})
		}
	}
	e.apply(edit{kind: editUnlink, subject: int32(i), a: int32(in.block), b: int32(in.next)})
}

// Move moves i to the given insert point.
func (e *Editor) Move(i InstrID, to InsertPoint) {
	if to.Before != i && to != e.InsertPointAfter(i) {
		e.relink(i, to)
	}
}

// relink is Move, but records a move even if i is already at to.
func (e *Editor) relink(i InstrID, to InsertPoint) {
	e.apply(edit{kind: editUnlink, subject: int32(i), a: int32(e.BlockOf(i)), b: int32(e.NextInstr(i))})
	e.journal.moves = append(e.journal.moves, instrMove{e.editCount, i})
	e.apply(edit{kind: editLink, subject: int32(i), a: int32(to.Block), b: int32(to.Before)})
}

// SpliceTail moves first and all later instructions of its block to the end of to (MachineBasicBlock::splice). It does nothing if
// first is NoInstr.
func (e *Editor) SpliceTail(first InstrID, to BlockID) {
	if first != NoInstr {
		e.apply(edit{kind: editSpliceTail, subject: int32(first), a: int32(e.BlockOf(first)), b: int32(to)})
	}
}

// SetOpcode changes the opcode of i, but not its operands (MachineInstr::setDesc).
func (e *Editor) SetOpcode(i InstrID, opcode target.Opcode) {
	e.apply(edit{kind: editOpcode, subject: int32(i), a: int32(e.Opcode(i)), b: int32(opcode)})
}

// DropAnnotations removes the annotation that starts with keyword from every instruction.
func (e *Editor) DropAnnotations(keyword string) {
	for i := range e.AllInstrs() {
		attrs := e.Attrs(i)
		attrs.Annotations = e.withoutAnnotation(attrs.Annotations, keyword)
		e.SetAttrs(i, attrs)
	}
}

func (e *Editor) withoutAnnotation(annotations StringID, keyword string) StringID {
	if !strings.Contains(e.Text(annotations), keyword+" ") {
		return annotations
	}
	return e.intern(strings.Join(slices.DeleteFunc(strings.Split(e.Text(annotations), ", "), func(a string) bool { return strings.HasPrefix(a, keyword+" ") }), ", "))
}

// SetAttrs sets the flags, annotations, debug location and memory operands of i.
func (e *Editor) SetAttrs(i InstrID, attrs Attrs) {
	if old := e.Attrs(i); old != attrs {
		e.apply(edit{kind: editAttrs, subject: int32(i), valueIndex: appendValues(&e.journal.attrs, old, attrs)})
	}
}

// OverrideProperties adds change to the function's property overrides.
func (e *Editor) OverrideProperties(change PropertyOverrides) {
	e.apply(edit{kind: editOverrides, a: int32(e.overrides), b: int32(e.overrides | change)})
}

// Intern returns the ID of text, such as a bank, a type or a memory operand. Equal strings have equal IDs.
func (e *Editor) Intern(text string) StringID { return e.intern(text) }

// TextOperand returns an operand such as `intpred(eq)`.
func (e *Editor) TextOperand(text string) Operand {
	return Operand{Kind: KindText, value: int64(e.intern(text))}
}

// BlockOperandWithFlags returns a block operand with flags such as `target-flags(mips-abs-hi)`.
func (e *Editor) BlockOperandWithFlags(flags string, b BlockID) Operand {
	return Operand{Kind: KindBlock, aux: uint32(e.intern(flags)), value: int64(b)}
}

// SetOperand replaces the operand at at with o. It keeps its position in the use list if the register and the def flag are
// unchanged.
func (e *Editor) SetOperand(at OperandRef, o Operand) {
	e.replaceOperand(at, o.withTiedDefPlusOne(e.OperandAt(at).tiedDefPlusOne()))
}

// replaceOperand is SetOperand, but takes the tie from o too.
func (e *Editor) replaceOperand(at OperandRef, o Operand) {
	s := e.instrs[at.Instr].firstOperand + operandSlot(at.Index)
	old := e.operands[s]
	if o == old {
		return
	}
	kind := editSetOperand
	if o.Reg() == old.Reg() && o.IsDef() == old.IsDef() {
		kind = editUpdateOperand
	}
	if e.countEdit() {
		e.journal.add(edit{kind: kind, subject: int32(at.Instr), a: int32(s), b: int32(e.prevInUseList(s)), valueIndex: appendValues(&e.journal.operands, old, o)})
	}
	if kind == editUpdateOperand {
		e.operands[s] = o
	} else {
		e.setOperand(at.Instr, s, o)
	}
}

// SetReg changes the register of the operand at at (MachineOperand::setReg).
func (e *Editor) SetReg(at OperandRef, r target.Reg) { e.SetOperand(at, e.OperandAt(at).WithReg(r)) }

// AddOperand appends o to i. An explicit operand is inserted before the implicit ones (MachineInstr::addOperand).
func (e *Editor) AddOperand(i InstrID, o Operand) {
	index := len(e.Operands(i))
	if !o.Is(Implicit) {
		index = e.NumExplicitOperands(i)
	}
	e.insertOperandAt(OperandRef{i, index}, o)
}

func (e *Editor) insertOperandAt(at OperandRef, o Operand) {
	i, index := at.Instr, at.Index
	if e.countEdit() {
		e.journal.add(edit{kind: editInsertOperand, subject: int32(i), a: int32(index), b: int32(e.instrs[i].firstOperand), valueIndex: appendValues(&e.journal.operands, o)})
	}
	e.insertOperand(i, index, o)
}

// AddImplicitOperands appends the implicit operands of i's descriptor (MachineInstr::addImplicitDefUseOperands).
func (e *Editor) AddImplicitOperands(i InstrID) {
	for _, o := range appendImplicitOperands(e.Desc(i), nil) {
		e.AddOperand(i, o)
	}
}

// RemoveOperand deletes the operand at at, and shifts the later ones down (MachineInstr::removeOperand).
func (e *Editor) RemoveOperand(at OperandRef) {
	s := e.instrs[at.Instr].firstOperand + operandSlot(at.Index)
	e.apply(edit{kind: editRemoveOperand, subject: int32(at.Instr), a: int32(at.Index), b: int32(e.prevInUseList(s)),
		valueIndex: appendValues(&e.journal.operands, e.operands[s])})
}

// NewReg creates a virtual register of the given class (MachineRegisterInfo::createVirtualRegister).
func (e *Editor) NewReg(class target.RegClass) target.Reg {
	return e.NewRegWithInfo(RegInfo{Class: class})
}

// NewRegWithInfo creates a virtual register with any class, bank, type and hint.
func (e *Editor) NewRegWithInfo(info RegInfo) target.Reg {
	if e.countEdit() {
		e.journal.add(edit{kind: editNewReg, subject: int32(len(e.regs)), valueIndex: appendValues(&e.journal.regs, info)})
	}
	return e.newReg(info)
}

// SetRegInfo sets the class, bank, type and allocation hint of the virtual register r.
func (e *Editor) SetRegInfo(r target.Reg, info RegInfo) {
	old := e.RegInfo(r)
	if old == info {
		return
	}
	e.setRegInfo(r.Index(), info)
	if e.countEdit() {
		e.journal.add(edit{kind: editRegInfo, subject: int32(r.Index()), valueIndex: appendValues(&e.journal.regs, old, info)})
	}
}

// SetRegClass sets the class of the virtual register r (MachineRegisterInfo::setRegClass).
func (e *Editor) SetRegClass(r target.Reg, class target.RegClass) {
	info := e.RegInfo(r)
	info.Class = class
	e.SetRegInfo(r, info)
}

// ConstrainRegClass sets the class of r to its common subclass with class, and reports whether r is virtual and there is one
// (MachineRegisterInfo::constrainRegClass).
func (e *Editor) ConstrainRegClass(r target.Reg, class target.RegClass) bool {
	if !r.IsVirtual() {
		return false
	}
	common := e.Target.CommonSubClass(e.RegClass(r), class)
	if common != target.NoRegClass {
		e.SetRegClass(r, common)
	}
	return common != target.NoRegClass
}

// ReplaceRegWith replaces old with by in all operands, and records a RegReplaced event (MachineRegisterInfo::replaceRegWith).
func (e *Editor) ReplaceRegWith(old, by target.Reg) {
	e.RecordReplacement(old, by)
	if old.IsVirtual() {
		for ref := range e.RegOperands(old) {
			e.SetReg(ref, by)
		}
		return
	}
	for i := range e.AllInstrs() {
		for n, o := range e.Operands(i) {
			if o.IsReg() && o.Reg() == old {
				e.SetReg(OperandRef{i, n}, by)
			}
		}
	}
}

// RecordReplacement records the event that by replaces old in all operands. It changes no operand.
func (e *Editor) RecordReplacement(old, by target.Reg) {
	e.apply(edit{kind: editReplacedReg, subject: int32(old), a: int32(by)})
	if e.OnReplace != nil {
		e.OnReplace(old, by)
	}
}

// ClearKillFlags clears the kill flag of every use of the virtual register r (MachineRegisterInfo::clearKillFlags).
func (e *Editor) ClearKillFlags(r target.Reg) {
	for use := range e.Uses(r) {
		if o := e.OperandAt(use); o.Is(Killed) {
			e.SetOperand(use, o.Without(Killed))
		}
	}
}

// MovedInstrs returns the instructions that Move has moved. It works without a recording too.
func (e *Editor) MovedInstrs() adt.BitSet { return e.journal.MovedInstrs(0, e.editCount) }
