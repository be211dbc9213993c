package mir

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"mirstep/mir/target"
)

// RegInfo holds the attributes of a virtual register. It has four fields, the most that the Go compiler keeps in registers.
type RegInfo struct {
	Class target.RegClass
	Bank  StringID // of a generic register
	Type  StringID // such as "s32"
	Hint  target.Reg
}

// A vreg is the table entry of a virtual register. It takes half a cache line, because passes and the printer access registers at
// random.
type vreg struct {
	Class      target.RegClass
	Bank, Type StringID
	number     int32
	name       StringID
	head, tail operandSlot
	// def is the instruction of head, if that is a definition.
	def InstrID
}

// An OperandRef identifies one operand of an instruction, like a pointer to a MachineOperand.
type OperandRef struct {
	Instr InstrID
	Index int
}

// NumVirtRegs returns the number of virtual registers (MachineRegisterInfo::getNumVirtRegs).
func (f *Function) NumVirtRegs() int { return len(f.regs) }

// HasReg reports whether r is a virtual register that exists in this state.
func (f *Function) HasReg(r target.Reg) bool { return r.IsVirtual() && r.Index() < len(f.regs) }

// RegInfo returns the class, bank, type and allocation hint of the virtual register r.
func (f *Function) RegInfo(r target.Reg) RegInfo {
	reg := &f.regs[r.Index()]
	info := RegInfo{Class: reg.Class, Bank: reg.Bank, Type: reg.Type}
	if r.Index() < len(f.hints) {
		info.Hint = f.hints[r.Index()]
	}
	return info
}

// RegTypeID returns the type of r as a string ID, or 0.
func (f *Function) RegTypeID(r target.Reg) StringID { return f.regs[r.Index()].Type }

// RegBankID returns the bank of r as a string ID, or 0.
func (f *Function) RegBankID(r target.Reg) StringID { return f.regs[r.Index()].Bank }

// RegClass returns the class of a virtual register (MachineRegisterInfo::getRegClassOrNull), or the base class of a physical one.
func (f *Function) RegClass(r target.Reg) target.RegClass {
	if r >= target.VirtualBit {
		return f.regs[r-target.VirtualBit].Class
	}
	return f.physRegClass(r)
}

// physRegClass is a separate function to keep RegClass inlinable.
func (f *Function) physRegClass(r target.Reg) target.RegClass {
	if r.IsKnownPhysical() {
		return f.Target.PhysReg(r).Class
	}
	return target.NoRegClass
}

// AllRegsHaveClass reports whether every virtual register in use has a register class.
func (f *Function) AllRegsHaveClass() bool {
	return !slices.ContainsFunc(f.regs, func(reg vreg) bool { return reg.head != 0 && reg.Class == target.NoRegClass })
}

// RegBank returns the bank of r or of its class, or "" if it has none.
func (f *Function) RegBank(r target.Reg) target.RegBank {
	if class := f.RegClass(r); class != target.NoRegClass && class&target.UnknownBit == 0 {
		return f.Target.RegClassInfo(class).Bank
	}
	if r.IsVirtual() {
		return target.RegBank(f.Text(f.regs[r.Index()].Bank))
	}
	return ""
}

// OperandAt returns the operand that ref identifies.
func (f *Function) OperandAt(ref OperandRef) Operand { return f.Operand(ref.Instr, ref.Index) }

// RegOperands yields the operands of the virtual register r, definitions first (MachineRegisterInfo::reg_operands). The loop may
// change the current operand.
func (f *Function) RegOperands(r target.Reg) iter.Seq[OperandRef] {
	return f.operandsFrom(f.regs[r.Index()].head)
}

// Uses yields the operands that read the virtual register r, oldest first, including debug uses
// (MachineRegisterInfo::use_operands). The loop may change the current operand.
func (f *Function) Uses(r target.Reg) iter.Seq[OperandRef] { return f.operandsFrom(f.firstUse(r)) }

// UseInstrs yields the instruction of each operand of Uses. It is faster, because it reads only the use list.
func (f *Function) UseInstrs(r target.Reg) iter.Seq[InstrID] {
	return func(yield func(InstrID) bool) {
		for s := f.firstUse(r); s != 0 && yield(f.links[s].instr); s = f.links[s].next {
		}
	}
}

// HasRegOperands reports whether any operand reads or writes the virtual register r.
func (f *Function) HasRegOperands(r target.Reg) bool { return f.regs[r.Index()].head != 0 }

// HasUses reports whether any operand, including a debug operand, reads the virtual register r.
func (f *Function) HasUses(r target.Reg) bool { return f.CountUses(r, WithDebug, 1) > 0 }

// VRegDef returns the instruction that defines r, or NoInstr if r is physical or undefined (MachineRegisterInfo::getVRegDef).
func (f *Function) VRegDef(r target.Reg) InstrID {
	if !r.IsVirtual() {
		return NoInstr
	}
	return f.regs[r.Index()].def
}

// A UseFilter selects whether debug instructions count as uses.
type UseFilter bool

// The filters of CountUses.
const (
	WithDebug    UseFilter = true
	WithoutDebug UseFilter = false
)

// CountUses counts the operands that read r, stopping at limit.
func (f *Function) CountUses(r target.Reg, filter UseFilter, limit int) int {
	count := 0
	for use := range f.Uses(r) {
		if filter == WithDebug || !f.Opcode(use.Instr).IsDebug() {
			count++
			if count == limit {
				break
			}
		}
	}
	return count
}

// FindVReg returns the virtual register with the given name or number. The "%" is optional.
func (f *Function) FindVReg(name string) (target.Reg, bool) {
	name = strings.TrimPrefix(name, "%")
	number, err := strconv.Atoi(name)
	for index, reg := range f.regs {
		if text := reg.name; text == 0 && err == nil && int(reg.number) == number || text != 0 && f.Text(text) == name {
			return target.VirtualReg(index), true
		}
	}
	return target.NoReg, false
}

// IsRegInUse reports whether r exists in this state and occurs in an operand.
func (f *Function) IsRegInUse(r target.Reg) bool { return f.HasReg(r) && f.HasRegOperands(r) }

// NextRegNumber returns the number of the next new virtual register.
func (f *Function) NextRegNumber() int32 { return f.nextRegNumber }
