package verify

// The checks of register classes and subregister indices.

import (
	"mirstep/mir"
	"mirstep/mir/target"
)

// checkRegClasses checks each register against the class that its operand requires, as LLVM's visitMachineOperand does.
func (v *Verifier) checkRegClasses(i mir.InstrID) {
	f, desc, tgt := v.f, v.f.Desc(i), v.f.Target
	for n, o := range f.Operands(i) {
		r, expected := o.Reg(), target.NoRegClass
		if r == target.NoReg || !tgt.HasTables() {
			continue
		}
		if n < len(desc.Operands) {
			expected = desc.Operands[n].Class
			if n >= desc.NumDefs && o.IsDef() && !desc.Is(target.Variadic) {
				v.report("operands", "operand %d is a use, but is marked as a definition", n)
			}
		}
		actual, subReg := f.RegClass(r), o.SubReg()
		switch {
		case r.IsPhysical():
			if expected != target.NoRegClass && !tgt.RegClassContains(expected, r) && !v.rules.IsPlaceholder(r) {
				v.report("class", "%s is not in %s, the class of operand %d", f.RegName(r), tgt.RegClassInfo(expected).Name, n)
			}
		case actual == target.NoRegClass:
			if subReg != target.NoSubReg || expected != target.NoRegClass && !desc.Is(target.PreISelOpcode) {
				v.report("class", "%s has no register class, which operand %d needs", f.RegName(r), n)
			}
		case tgt.SubClassWithSubReg(actual, subReg) != actual:
			v.report("class", "%s is of class %s, which has no subregister %s", f.RegName(r), f.RegClassOrBankName(r), f.SubRegName(subReg))
		case expected != target.NoRegClass && !tgt.SatisfiesRegClass(actual, subReg, expected):
			v.report("class", "%s is of class %s, but operand %d of %s needs %s", f.RegName(r), f.RegClassOrBankName(r), n, desc.Name, tgt.RegClassInfo(expected).Name)
		}
	}
	if f.Opcode(i) == target.INSERT_SUBREG && tgt.HasTables() && f.Operand(i, 3).Kind == mir.KindSubReg {
		inserted := f.Operand(i, 2)
		if bits := tgt.RegClassInfo(tgt.SubRegClass(f.RegClass(inserted.Reg()), inserted.SubReg())).Bits; bits > tgt.SubRegInfo(f.Operand(i, 3).SubReg()).Bits {
			v.report("class", "%s is wider than the subregister that it is inserted into", f.RegName(inserted.Reg()))
		}
	}
}
