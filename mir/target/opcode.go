package target

import (
	"strconv"
	"strings"
)

// An Opcode is an index into the target's opcodes. The generic ones (TargetOpcode) have the same values in every target.
type Opcode uint32

// IsGeneric reports whether op is target-independent.
func (op Opcode) IsGeneric() bool { return op < GenericOpcodeCount }

// IsDebug reports whether op is a debug pseudo-instruction (MachineInstr::isDebugInstr).
func (op Opcode) IsDebug() bool {
	return op == DBG_VALUE || op == DBG_VALUE_LIST || op == DBG_INSTR_REF || op == DBG_PHI || op == DBG_LABEL
}

// IsDebugValue reports whether op is DBG_VALUE or DBG_VALUE_LIST.
func (op Opcode) IsDebugValue() bool { return op == DBG_VALUE || op == DBG_VALUE_LIST }

// IsPHI reports whether the opcode is PHI or G_PHI.
func (op Opcode) IsPHI() bool { return op == PHI || op == G_PHI }

// IsInlineAsm reports whether op is INLINEASM or INLINEASM_BR.
func (op Opcode) IsInlineAsm() bool { return op == INLINEASM || op == INLINEASM_BR }

// InstrDescFlags are the target-independent properties of an opcode (MCID::Flag).
type InstrDescFlags uint32

// The flags, in the order of flagNames.
const (
	Variadic InstrDescFlags = 1 << iota
	Terminator
	Branch
	IndirectBranch
	Barrier
	Return
	Call
	Comparison
	MoveImm
	Commutable
	MayLoad
	MayStore
	UnmodeledSideEffects
	Convergent
	Meta
	PreISelOpcode
	DelaySlot
	NotDuplicable
	Bitcast
	MayRaiseFPException
)

var flagNames = []string{"variadic", "terminator", "branch", "indirect", "barrier", "return", "call", "compare",
	"moveimm", "commutable", "load", "store", "effects", "convergent", "meta", "preisel", "delayslot", "unique", "bitcast", "fpexcept"}

// An InstrDesc describes an opcode (MCInstrDesc).
type InstrDesc struct {
	Name         string
	NumDefs      int // number of explicit definitions
	Size         int // in bytes, or 0 if variable
	Flags        InstrDescFlags
	TSFlags      uint64
	ImplicitDefs []Reg
	ImplicitUses []Reg
	Operands     []OperandInfo
	// paddedName is a zero-padded prefix of Name. Copying a fixed length needs no call and no branch.
	paddedName [32]byte
	// typeBits holds GenericTypeBit for each operand. The last entry applies to all later operands.
	typeBits [16]uint8
}

// Is reports whether the opcode has any of flags.
func (info *InstrDesc) Is(flags InstrDescFlags) bool { return info.Flags&flags != 0 }

// NamedOperandIndex returns the index of the named operand, or -1 (TableGen's getNamedOperandIdx).
func (info *InstrDesc) NamedOperandIndex(name OperandName) int {
	for i := range info.Operands {
		if info.Operands[i].Name == name {
			return i
		}
	}
	return -1
}

// HasNamedOperand reports whether the opcode has the named operand.
func (info *InstrDesc) HasNamedOperand(name OperandName) bool {
	return info.NamedOperandIndex(name) >= 0
}

// An OperandName is a target's name for an operand's role, such as "src0".
type OperandName string

// An OperandType restricts the values of an operand. Targets define their own types above the generic ones.
type OperandType uint8

// The operand types of LLVM's MCOI::OperandType.
const (
	UnknownOperand      OperandType = 0
	ImmediateOperand    OperandType = 1
	RegisterOperand     OperandType = 2
	firstGenericOperand OperandType = 6
	lastGenericOperand  OperandType = 11
)

// OperandInfo describes one explicit operand of an opcode (MCOperandInfo).
type OperandInfo struct {
	Name         OperandName
	Class        RegClass
	Type         OperandType
	TiedTo       int8 // index of the definition that must get the same register, or -1
	EarlyClobber bool
}

// unknownInstrDesc is the descriptor of every opcode with UnknownBit.
var unknownInstrDesc = InstrDesc{Flags: Variadic}

func decodeInstrDesc(name string, shape Row, mode int) InstrDesc {
	info := InstrDesc{Name: name, NumDefs: shape.Int(0), Size: shape.Int(1)}
	copy(info.paddedName[:], name)
	for flagName := range strings.SplitSeq(shape[2], ",") {
		for bit, isKnown := range flagNames {
			if flagName == isKnown {
				info.Flags |= 1 << bit
			}
		}
	}
	info.TSFlags, _ = strconv.ParseUint(shape[3], 10, 64)
	for reg := range shape.Ints(4) {
		info.ImplicitDefs = append(info.ImplicitDefs, Reg(reg))
	}
	for reg := range shape.Ints(5) {
		info.ImplicitUses = append(info.ImplicitUses, Reg(reg))
	}
	for text := range strings.FieldsSeq(shape[6]) {
		fields := Row(strings.Split(text, ":"))
		operand := OperandInfo{Name: OperandName(fields[0]), Type: OperandType(fields.Int(1)),
			Class: RegClass(fields.IntForMode(2, mode)), TiedTo: -1, EarlyClobber: fields[4] != ""}
		if fields[3] != "" {
			operand.TiedTo = int8(fields.Int(3))
		}
		if index, generic := operand.Type.GenericTypeIndex(); generic && !info.Is(Variadic) && len(info.Operands) < len(info.typeBits)-1 {
			info.typeBits[len(info.Operands)] = 1 << index
		}
		info.Operands = append(info.Operands, operand)
	}
	return info
}

// GenericTypeCount is the maximum number of type indices of a generic opcode.
const GenericTypeCount = int(lastGenericOperand-firstGenericOperand) + 1

// GenericTypeIndex returns the type index of a generic operand (MCOperandInfo::getGenericTypeIndex).
func (t OperandType) GenericTypeIndex() (index int, generic bool) {
	return int(t) - int(firstGenericOperand), t.IsGeneric()
}

// AppendName appends the opcode's name to buf.
func (info *InstrDesc) AppendName(buf []byte) []byte {
	if len(info.Name) > len(info.paddedName) {
		return append(buf, info.Name...)
	}
	// Go copies up to 16 bytes inline, and calls memmove for more.
	return append(append(buf, info.paddedName[:16]...), info.paddedName[16:]...)[:len(buf)+len(info.Name)]
}

// GenericTypeBit returns 1 << the generic type index of operand n, or 0 if it has none or the opcode is variadic.
func (info *InstrDesc) GenericTypeBit(n int) uint8 {
	return info.typeBits[min(uint(n), uint(len(info.typeBits)-1))]
}

// IsGeneric reports whether the operand is a generic register.
func (t OperandType) IsGeneric() bool { return firstGenericOperand <= t && t <= lastGenericOperand }
