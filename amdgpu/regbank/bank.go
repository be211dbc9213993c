package regbank

import (
	"slices"

	"mirstep/amdgpu/isa"
	"mirstep/mir"
	"mirstep/mir/target"
)

// bankID identifies a register bank in one byte.
type bankID uint8

const (
	noBank bankID = iota
	sgpr
	vgpr
	vcc
	agpr
)

var bankNames = [...]target.RegBank{sgpr: isa.SGPRBank, vgpr: isa.VGPRBank, vcc: isa.VCCBank, agpr: isa.AGPRBank}

func (bank bankID) String() string { return string(bankNames[bank]) }

// regBankOf returns the bank of r in f. For a register with a class, that is the bank of the class. It corresponds to
// RegisterBankInfo::getRegBank and getRegBankFromRegClass.
func regBankOf(st *isa.Subtarget, f *mir.Function, r target.Reg) bankID {
	return bankID(max(slices.Index(bankNames[:], st.RegBank(f, r)), 0))
}

// bankOf returns the bank of r or of its class, or noBank if it has neither.
func (b *builder) bankOf(r target.Reg) bankID {
	if r == target.NoReg || b.RegClass(r) == target.NoRegClass {
		return b.assignedBank(r)
	}
	return regBankOf(b.st, b.Function, r)
}

// assignedBank returns the bank that is assigned to r. Unlike bankOf, it returns noBank for a register with a class.
func (b *builder) assignedBank(r target.Reg) bankID {
	if !r.IsVirtual() || int(b.RegBankID(r)) >= len(b.banksByStringID) {
		return noBank
	}
	return b.banksByStringID[b.RegBankID(r)]
}

// setBank assigns bank to r, and clears the class of r.
func (b *builder) setBank(r target.Reg, bank bankID) {
	info := b.RegInfo(r)
	info.Class, info.Bank = target.NoRegClass, b.bankStringIDs[bank]
	b.SetRegInfo(r, info)
}

// setClass assigns class to r, clears the bank of r, and returns r.
func (b *builder) setClass(r target.Reg, class target.RegClass) target.Reg {
	info := b.RegInfo(r)
	info.Class, info.Bank = class, 0
	b.SetRegInfo(r, info)
	return r
}

// constrainGenericRegister assigns class to r. If r already has a class, it is narrowed to the common subclass.
func (b *builder) constrainGenericRegister(r target.Reg, class target.RegClass) {
	if b.RegClass(r) == target.NoRegClass {
		b.setClass(r, class)
	} else {
		b.ConstrainRegClass(r, class)
	}
}

// constrainSelectedInstRegOperands constrains each explicit operand of the selected instruction i to the class that its
// descriptor requires.
func (b *builder) constrainSelectedInstRegOperands(i mir.InstrID) {
	for n, required := range b.Desc(i).Operands {
		r := b.operandReg(i, n)
		current := b.st.AllocatableClass(b.RegClass(r))
		if b.assignedBank(r) == sgpr {
			current = map[int]target.RegClass{32: isa.SReg_32, 64: isa.SReg_64}[b.sizeInBits(r)]
		}
		if common := b.st.CommonSubClass(required.Class, current); common != target.NoRegClass {
			required.Class = common
		}
		b.constrainGenericRegister(r, b.st.AllocatableClass(required.Class))
	}
}
