package mir

import (
	"mirstep/mir/adt"
	"mirstep/mir/target"
)

// A Property is a boolean YAML key of a function (MachineFunctionProperties).
type Property string

// The properties that record the progress of code generation.
const (
	Legalized       Property = "legalized"
	RegBankSelected Property = "regBankSelected"
	Selected        Property = "selected"
	FailedISel      Property = "failedISel"
	IsSSA           Property = "isSSA"
	NoPHIs          Property = "noPhis"
	NoVRegs         Property = "noVRegs"
	TracksLiveness  Property = "tracksRegLiveness"
	hasFakeUses     Property = "hasFakeUses"
)

// PropertyOverrides is the set of changes that passes have made to the properties in the header.
type PropertyOverrides uint8

// The overrides.
const (
	SetRegBankSelected PropertyOverrides = 1 << iota
	ResetNoPHIs
)

// PropertyOverrides returns the overrides of this state.
func (f *Function) PropertyOverrides() PropertyOverrides { return f.overrides }

func (r PropertyOverrides) value(p Property) (value, changed bool) {
	return p == RegBankSelected, p == RegBankSelected && r&SetRegBankSelected != 0 || p == NoPHIs && r&ResetNoPHIs != 0
}

// HasProperty returns the value of p: from an override, or else from the header, or else computed from the body as llc does.
func (f *Function) HasProperty(p Property) bool {
	if value, changed := f.lookUpOverride(p); changed {
		return value
	}
	if declared, found := findSection(f.sections, string(p)); found {
		value, _ := parseBoolean(declared.text)
		return value
	}
	switch p {
	case NoVRegs:
		return len(f.regs) == 0
	case NoPHIs:
		return !f.containsOpcode(target.PHI) && !f.containsOpcode(target.G_PHI)
	case hasFakeUses:
		return f.containsOpcode(target.FAKE_USE)
	case IsSSA:
		if f.parsedAsSSA {
			return true
		}
		for _, reg := range f.regs {
			if def := f.operands[reg.head]; def.IsDef() && (def.SubReg() != target.NoSubReg || f.operands[f.links[reg.head].next].IsDef()) {
				return false
			}
		}
		return true
	}
	return false
}

// A genericOpcodeSet is a set of target-independent opcodes.
type genericOpcodeSet [target.GenericOpcodeCount/64 + 1]uint64

func (s *genericOpcodeSet) add(opcode target.Opcode) {
	if opcode.IsGeneric() {
		s[opcode/64] |= 1 << (opcode % 64)
	}
}

func (f *Function) containsOpcode(opcode target.Opcode) bool {
	if f.linePrinter == nil && !adt.BitSet(f.seenOpcodes[:]).Has(int(opcode)) {
		return false
	}
	for i := range f.instrs {
		if in := &f.instrs[i]; in.opcode == opcode && in.block != NoBlock {
			return true
		}
	}
	return false
}
