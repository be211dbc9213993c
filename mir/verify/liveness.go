package verify

// The checks that each register is defined and live where it is used.

import (
	"slices"

	"mirstep/mir"
	"mirstep/mir/analysis"
	"mirstep/mir/target"
)

// checkLiveness checks the definitions and uses of i in an SSA function. It corresponds to LLVM's checkLiveness.
func (v *Verifier) checkLiveness(i mir.InstrID) {
	f := v.f
	for n, o := range f.Operands(i) {
		switch r := o.Reg(); {
		case !v.isSSA || r == target.NoReg:
		case o.IsDef():
			if r.IsVirtual() && f.VRegDef(r) != i {
				v.report("ssa", "%s has more than one definition", f.RegName(r))
			}
		case o.Is(mir.Undef | mir.Internal):
		case r.IsVirtual():
			v.checkVirtualRegUse(mir.OperandRef{Instr: i, Index: n})
		case v.tracksLiveness && v.rules != nil && mir.HasOnlyKnownNames(f, i) && v.rules.RequiresDefinition(r) && !v.isPhysRegLive(i, r):
			v.report(Liveness, "%s is used, but has no live definition", f.RegName(r))
		}
	}
}

// checkVirtualRegUse checks that the definition of a register dominates use, and that use kills it only if it is the last. LLVM
// finds these errors through calcRegsRequired and visitMachineFunctionAfter.
func (v *Verifier) checkVirtualRegUse(use mir.OperandRef) {
	f, r := v.f, v.f.OperandAt(use).Reg()
	def := f.VRegDef(r)
	if f.IR().IsArgument(r) {
		return
	}
	if def == mir.NoInstr {
		v.report("ssa", "%s has no definition", f.RegName(r))
		return
	}
	block, isPHIUse := f.UseBlock(use), f.Opcode(use.Instr).IsPHI()
	dominated := isPHIUse || f.ComesBefore(def, use.Instr)
	if f.BlockOf(def) != block || !dominated {
		dominated = v.SkipsDominatorUpdate && v.dominators == nil || !v.dominatorTree().IsReachable(block) || f.BlockOf(def) != block && v.dominators.Dominates(f.BlockOf(def), block)
	}
	if !dominated && (isPHIUse || len(f.Block(block).Preds) > 0 || f.IsIR()) {
		v.report(Dominance, "the definition of %s does not dominate this use", f.RegName(r))
	} else if !dominated {
		// LLVM's verifier looks for a missing definition only in predecessors, so it accepts any order in the entry block.
		v.report(MissedByLLVM, "%s is read before its definition", f.RegName(r))
	} else if v.tracksLiveness && !isPHIUse && f.OperandAt(use).Is(mir.Killed) && analysis.IsLiveAfter(f, use.Instr, r) {
		v.report(Liveness, "%s is killed here, but read again", f.RegName(r))
	}
}

// isPhysRegLive reports whether the physical register r, or an alias of it, is live before user. It takes the
// place of LLVM's set regsLive.
func (v *Verifier) isPhysRegLive(user mir.InstrID, r target.Reg) bool {
	f := v.f
	for i := range f.InstrsBefore(user) {
		isKilled := false
		for _, o := range f.Operands(i) {
			switch {
			case !o.Reg().IsPhysical() || !f.Target.RegsOverlap(o.Reg(), r):
			case o.IsDef() && !o.Is(mir.Dead):
				return true
			case o.Reg() == r && o.Is(mir.Dead|mir.Killed):
				isKilled = true
			}
		}
		if isKilled {
			return false
		}
	}
	return slices.ContainsFunc(f.Block(f.BlockOf(user)).LiveIns, func(live mir.LiveIn) bool { return f.Target.RegsOverlap(live.Reg, r) })
}
