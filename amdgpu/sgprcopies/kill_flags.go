package sgprcopies

import (
	"mirstep/mir"
	"mirstep/mir/target"
)

// clearKillFlagsOfUses clears the killed flags of all registers that i reads. It is needed when i moves into a loop.
func (p *pass) clearKillFlagsOfUses(i mir.InstrID) {
	for n := range p.Operands(i) {
		if o := p.Operand(i, n); o.IsUse() && o.Reg().IsVirtual() {
			p.ClearKillFlags(o.Reg())
		} else if o.IsUse() {
			p.physKills.clearKillFlags(p.Editor, o.Reg())
		}
	}
}

// physKillIndex finds the killing uses of physical registers, which have no use lists. It scans each instruction once for all
// queries.
type physKillIndex struct {
	scannedCount int
	users        map[target.Reg][]mir.InstrID
}

// clearKillFlags clears the killed flag on every use of the physical register r.
func (k *physKillIndex) clearKillFlags(e *mir.Editor, r target.Reg) {
	if k.users == nil {
		k.users = map[target.Reg][]mir.InstrID{}
	}
	for ; k.scannedCount < e.InstrLimit(); k.scannedCount++ {
		for _, o := range e.Operands(mir.InstrID(k.scannedCount)) {
			if o.Is(mir.Killed) && o.Reg().IsPhysical() {
				k.users[o.Reg()] = append(k.users[o.Reg()], mir.InstrID(k.scannedCount))
			}
		}
	}
	for _, i := range k.users[r] {
		for n, o := range e.Operands(i) {
			if o.Reg() == r && e.HasInstr(i) {
				e.SetOperand(operandRef(i, n), o.Without(mir.Killed))
			}
		}
	}
	delete(k.users, r)
}

func (p *pass) hasKillingUse(r target.Reg) bool {
	for use := range p.Uses(r) {
		if p.OperandAt(use).Is(mir.Killed) {
			return true
		}
	}
	return false
}
