package traced

import (
	"slices"

	"mirstep/mir"
	"mirstep/mir/target"
)

// A replacement is a virtual register that another register has replaced in all of its operands.
type replacement struct {
	old, by            target.Reg
	useCount, defCount int
}

// findReplacements returns the registers that the edits have replaced throughout, in the order of their first operand.
// No operand of such a register remains, and each that changed has the same new register.
func (s *snapshot) findReplacements() (replacements []replacement) {
	var indices map[target.Reg]int
	for n := range s.instrs {
		saved := &s.instrs[n]
		operands := s.f.Operands(saved.Instr)
		if s.classify(saved) != changed {
			continue
		}
		for k, old := range saved.operands[:min(len(operands), len(saved.operands))] {
			if !old.Reg().IsVirtual() || s.f.HasRegOperands(old.Reg()) {
				continue
			}
			by := operands[k].Reg()
			if hasShifted(saved.operands, operands, k) {
				by = target.NoReg
			}
			if indices == nil {
				indices = map[target.Reg]int{}
			}
			if _, found := indices[old.Reg()]; !found {
				indices[old.Reg()], replacements = len(replacements), append(replacements, replacement{old: old.Reg(), by: by})
			}
			// A debug operand may lose its register without preventing the replacement.
			if r := &replacements[indices[old.Reg()]]; r.by == by || r.by == target.NoReg && r.useCount+r.defCount == 0 {
				r.add(old, by, saved.Opcode.IsDebug())
			} else if !saved.Opcode.IsDebug() {
				r.by = target.NoReg
			}
		}
	}
	return slices.DeleteFunc(replacements, func(r replacement) bool { return r.by == target.NoReg })
}

// add counts the operand old, whose register is now by.
func (r *replacement) add(old mir.Operand, by target.Reg, isDebug bool) {
	r.by = by
	switch {
	case isDebug && by == target.NoReg:
	case old.IsDef():
		r.defCount++
	default:
		r.useCount++
	}
}

// hasShifted reports whether the register of after[k] came from another operand of before, as when an instruction is commuted
// or loses an operand. It looks only at nearby operands, since a PHI can have thousands.
func hasShifted(before, after []mir.Operand, k int) bool {
	const window = 8
	count := func(operands []mir.Operand) (count int) {
		for _, o := range operands[max(k-window, 0):min(k+window, len(operands))] {
			if o.Reg() == after[k].Reg() {
				count++
			}
		}
		return count
	}
	return count(after) <= count(before) || before[k].IsDef() != after[k].IsDef()
}
