package mir

import (
	"strings"

	"mirstep/mir/target"
)

// An OperandKind selects which of an operand's accessors apply (MachineOperand::MachineOperandType).
type OperandKind uint8

// The kinds of operand. Symbols, metadata, stack objects and the like are all KindText.
const (
	KindReg OperandKind = iota + 1
	KindImm
	KindBlock
	KindSubReg
	KindText
)

// RegFlags are the flags of a register operand (RegState).
type RegFlags uint16

// The flags of a register operand.
const (
	IsDef RegFlags = 1 << iota
	Implicit
	Internal
	Dead
	Killed
	Undef
	EarlyClobber
	Renamable
	// hasExplicitType records that the input printed a type here. For an unknown generic opcode, no descriptor says where to
	// print one.
	hasExplicitType
	// hasExplicitClass is set only while the instruction is being parsed.
	hasExplicitClass
	// InDeoptState marks an IR value in a call's "deopt" operand bundle.
	InDeoptState
	// isUntied marks a use that a dump prints without the tie that its descriptor has. MIR has no syntax for that.
	isUntied
	// isSymbolic marks an immediate of inline assembly that is written as words, which aux holds.
	isSymbolic
	// isOmitted marks an immediate that the input's dialect does not have, and that is not printed.
	isOmitted
	// InDebugRecord marks an IR value that is referenced through metadata, which does not count as a use.
	InDebugRecord = Internal
)

// An Operand is an instruction's operand (MachineOperand). It is a value: modifying a copy does not change the function. It has
// four fields, the most that the Go compiler keeps in registers.
type Operand struct {
	Kind  OperandKind
	Flags RegFlags
	aux   uint32 // a register's SubReg, an immediate's comment, a block's target flags, a debug variable's line, or an IR constant's type
	value int64  // for a register, the upper half holds tiedDefPlusOne and, above that, commentNumber
}

// Use returns an operand that reads r.
func Use(r target.Reg) Operand { return Operand{Kind: KindReg, value: int64(r)} }

// Def returns an operand that writes r.
func Def(r target.Reg) Operand { return Use(r).With(IsDef) }

// Imm returns an immediate operand.
func Imm(value int64) Operand { return Operand{Kind: KindImm, value: value} }

// BlockOperand returns an operand that refers to b.
func BlockOperand(b BlockID) Operand { return Operand{Kind: KindBlock, value: int64(b)} }

// SubRegIndexOperand returns an operand such as %subreg.sub0.
func SubRegIndexOperand(index target.SubReg) Operand {
	return Operand{Kind: KindSubReg, value: int64(index)}
}

// IsReg reports whether the operand is a register.
func (o Operand) IsReg() bool { return o.Kind == KindReg }

// IsImm reports whether the operand is an integer.
func (o Operand) IsImm() bool { return o.Kind == KindImm }

// IsDef reports whether the operand writes a register.
func (o Operand) IsDef() bool { return o.Flags&IsDef != 0 }

// IsUse reports whether the operand reads a register.
func (o Operand) IsUse() bool { return o.IsReg() && !o.IsDef() }

// Is reports whether the operand has any of the flags.
func (o Operand) Is(flags RegFlags) bool { return o.Flags&flags != 0 }

// Reg returns the operand's register, or NoReg if it is not one.
func (o Operand) Reg() target.Reg {
	if !o.IsReg() {
		return target.NoReg
	}
	return target.Reg(o.value)
}

// SubReg returns the subregister index of a register operand, or the value of a KindSubReg operand.
func (o Operand) SubReg() target.SubReg {
	switch o.Kind {
	case KindReg:
		return target.SubReg(o.aux)
	case KindSubReg:
		return target.SubReg(o.value)
	}
	return target.NoSubReg
}

// Imm returns the value of an immediate operand.
func (o Operand) Imm() int64 { return o.value }

// Block returns the block of a block operand.
func (o Operand) Block() BlockID { return BlockID(o.value) }

// Text returns the text of a text operand.
func (o Operand) Text() StringID { return StringID(o.value) }

// tiedDefPlusOne returns one more than the index of the definition that o is tied to. It is 0 if o is not tied, or if the
// descriptor implies the tie.
func (o Operand) tiedDefPlusOne() int32 {
	if !o.IsReg() {
		return 0
	}
	return int32(uint16(o.value >> 32))
}

// maxTiedDefPlusOne is the highest value of tiedDefPlusOne.
const maxTiedDefPlusOne = 1<<16 - 1

// commentNumber returns one more than the index in regComments of the comment after the register o, or 0.
func (o Operand) commentNumber() int { return int(uint16(o.value >> 48)) }

// withTiedDefPlusOne returns o with that field set. It returns a non-register operand unchanged.
func (o Operand) withTiedDefPlusOne(tie int32) Operand {
	if o.IsReg() {
		o.value = int64(tie)<<32 | int64(o.Reg())
	}
	return o
}

// With returns the operand with the flags set.
func (o Operand) With(flags RegFlags) Operand {
	o.Flags |= flags
	return o
}

// Without returns the operand with the flags cleared.
func (o Operand) Without(flags RegFlags) Operand {
	o.Flags &^= flags
	return o
}

// Hash returns a hash of the operand that ignores its flags.
func (o Operand) Hash() uint64 { return uint64(o.value)<<3 ^ uint64(o.Kind) ^ uint64(o.aux)<<40 }

// WithReg returns o with the register r. It clears Renamable, as MachineOperand::setReg does.
func (o Operand) WithReg(r target.Reg) Operand {
	o.value = int64(o.tiedDefPlusOne())<<32 | int64(r)
	return o.Without(Renamable)
}

// setReg sets the register of o, which must be a register operand, and keeps all flags.
func (o *Operand) setReg(r target.Reg) { o.value = o.value>>32<<32 | int64(r) }

// WithSubReg returns o with the given subregister index.
func (o Operand) WithSubReg(index target.SubReg) Operand {
	o.aux = uint32(index)
	return o
}

// IsFrameIndex reports whether o refers to a stack object (MachineOperand::isFI).
func (f *Function) IsFrameIndex(o Operand) bool {
	return o.Kind == KindText && (strings.HasPrefix(f.Text(o.Text()), "%stack.") || strings.HasPrefix(f.Text(o.Text()), "%fixed-stack."))
}
