package diff

// The text of an instruction also depends on what is outside it: the class and type of a register, whether the register has
// a definition, and the number of a block. A diff of a traced function lists those changes too, so that its removed and added
// lines turn one state into the other.

import (
	"slices"

	"mirstep/mir"
)

// isTraced reports whether a compiler's edits lead from one state to the other.
func (d *Diff) isTraced() bool { return d.After.DumpHeader() != "" }

// appendIndirectCandidates appends the instructions whose text d.changes may have changed without an edit of them.
func (d *Diff) appendIndirectCandidates(candidates []mir.InstrID) []mir.InstrID {
	if d.changes.Renumbered {
		return slices.AppendSeq(candidates, d.After.AllInstrs())
	}
	regs := slices.Clone(d.changes.Regs)
	for _, state := range [...]*mir.Function{d.Before, d.After} {
		for _, i := range candidates {
			if !state.HasInstr(i) {
				continue
			}
			for _, o := range state.Operands(i) {
				if r := o.Reg(); o.IsDef() && d.Before.HasReg(r) && d.After.HasReg(r) && (d.Before.VRegDef(r) == mir.NoInstr) != (d.After.VRegDef(r) == mir.NoInstr) {
					regs = append(regs, r)
				}
			}
		}
	}
	slices.Sort(regs)
	for _, r := range slices.Compact(regs) {
		if d.After.HasReg(r) {
			for ref := range d.After.RegOperands(r) {
				candidates = append(candidates, ref.Instr)
			}
		}
	}
	return candidates
}

// hasIndirectChange reports whether the function is traced, and a line has another text in each state.
func (d *Diff) hasIndirectChange(line mir.LineRef) bool {
	if !d.isTraced() {
		return false
	}
	before := d.Before.AppendLine(make([]byte, 0, 256), line)
	return string(before) != string(d.After.AppendLine(before[len(before):], line))
}
