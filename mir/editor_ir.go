package mir

// This file has the edits that apply only to functions of LLVM IR.

import (
	"strings"

	"mirstep/mir/target"
)

// IRConstant returns the constant text of type typ as an operand.
func (e *Editor) IRConstant(text, typ string) Operand { return e.newIRConstant(text, typ) }

// NewValue creates a value of type typ. It is unnamed if name is "".
func (e *Editor) NewValue(name, typ string) target.Reg {
	var info RegInfo
	info.Type, info.Bank = e.internIRType(typ)
	value := e.NewRegWithInfo(info)
	e.SetValueName(value, name)
	return value
}

// SetValueName renames the value r (Value::setName).
func (e *Editor) SetValueName(r target.Reg, name string) {
	if name != e.IR().LocalName(r) {
		e.apply(edit{kind: editRegName, subject: int32(r.Index()), a: int32(e.regs[r.Index()].name), b: int32(e.addString(name))})
	}
}

// InsertIR inserts an instruction at at. template must start with the opcode.
func (e *Editor) InsertIR(at InsertPoint, template string, operands ...Operand) InstrID {
	name, _, _ := strings.Cut(template, " ")
	opcode := target.UnknownBit | target.Opcode(e.intern(name))
	if name == "phi" {
		opcode = target.PHI
	}
	return e.Insert(at, Attrs{Annotations: e.addString(template), DebugLoc: e.Attrs(at.Before).DebugLoc}, opcode, operands...)
}

// setTemplate sets the text around the operands of i.
func (e *Editor) setTemplate(i InstrID, template string) {
	attrs := e.Attrs(i)
	attrs.Annotations = e.addString(template)
	e.SetAttrs(i, attrs)
}

// SetGEPPointerType sets the type of the pointer operand of gep to typ.
func (e *Editor) SetGEPPointerType(gep InstrID, typ string) {
	head, rest, _ := strings.Cut(e.IR().Template(gep), OperandPlaceholder)
	head, _ = cutTopLevel(head, ',')
	e.setTemplate(gep, head+", "+typ+" "+OperandPlaceholder+rest)
}

// ReplaceAllUsesWith replaces each use of old with by, a value or a constant (Value::replaceAllUsesWith).
func (e *Editor) ReplaceAllUsesWith(old target.Reg, by Operand) {
	if by.IsReg() {
		e.RecordReplacement(old, by.Reg())
	}
	for use := range e.Uses(old) {
		if by.IsReg() {
			by.Flags = e.OperandAt(use).Flags
		}
		e.SetOperand(use, by)
	}
}

// SetSuccessorsFromTerminator sets the successors of b to the block operands of its last instruction.
func (e *Editor) SetSuccessorsFromTerminator(b BlockID) {
	e.SetSuccessors(b, edgesToBlockOperands(e.Operands(e.LastInstr(b))))
}

// NewNamedBlockAfter creates an empty IR block with the given name after b.
func (e *Editor) NewNamedBlockAfter(b BlockID, name string) BlockID {
	return e.newBlock(b, e.addString(name))
}
