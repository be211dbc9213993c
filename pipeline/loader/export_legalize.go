package loader

import (
	"slices"

	"mirstep/mir"
	"mirstep/mir/target"
	"mirstep/mir/verify"
)

// findConditionReg returns the condition register that instruction i implicitly defines (and that is live) if isDef, or else
// implicitly uses.
func findConditionReg(e *mir.Editor, i mir.InstrID, rules verify.Rules, isDef bool) target.Reg {
	for _, o := range e.Operands(i) {
		if o.Is(mir.Implicit) && o.IsDef() == isDef && !o.Is(mir.Dead) && o.Reg().IsPhysical() && rules.RequiresDefinition(o.Reg()) {
			return o.Reg()
		}
	}
	return target.NoReg
}

// insertCarryInCopy copies the condition that pending, an instruction on the worklist, uses from the register that now holds it.
func insertCarryInCopy(e *mir.Editor, pending mir.InstrID, rules verify.Rules) {
	read := findConditionReg(e, pending, rules, false)
	if read == target.NoReg {
		return
	}
	for i := range e.InstrsBefore(pending) {
		if e.FindDefOperand(i, read) >= 0 && !e.Operand(i, e.FindDefOperand(i, read)).Is(mir.Dead) {
			return
		}
		if set := findConditionReg(e, i, rules, true); set != target.NoReg {
			e.Insert(e.InsertPointBefore(pending), mir.Attrs{}, target.COPY, mir.Def(read), mir.Use(set))
			return
		}
	}
}

// insertCarryOutCopy copies the condition that pending, an instruction on the worklist, defines to the register that its user now
// reads.
func insertCarryOutCopy(e *mir.Editor, pending mir.InstrID, rules verify.Rules) {
	set := findConditionReg(e, pending, rules, true)
	if set == target.NoReg {
		return
	}
	for i := range e.InstrsAfter(pending) {
		if e.FindUseOperand(i, set) >= 0 || e.FindDefOperand(i, set) >= 0 {
			return
		}
		if read := findConditionReg(e, i, rules, false); read != target.NoReg && e.FindDefOperand(i, read) >= 0 {
			e.Insert(e.InsertPointBefore(i), mir.Attrs{}, target.COPY, mir.Def(read), mir.Use(set))
			return
		}
	}
}

// insertLegalizingCopies makes instruction i valid, with copies to and from registers of the classes that its operands require.
func insertLegalizingCopies(e *mir.Editor, i mir.InstrID) {
	info, attrs := e.Desc(i), mir.Attrs{DebugLoc: e.Attrs(i).DebugLoc}
	for n := range e.Operands(i) {
		at := mir.OperandRef{Instr: i, Index: n}
		o, required := e.OperandAt(at), target.NoReg
		switch {
		case !o.Reg().IsVirtual():
		case n < len(info.Operands):
			if class := info.Operands[n].Class; class != target.NoRegClass && !e.Target.SatisfiesRegClass(e.RegClass(o.Reg()), o.SubReg(), class) {
				required = e.NewReg(e.Target.AllocatableClass(class))
			}
		case o.IsUse():
			if missing := slices.IndexFunc(info.ImplicitUses, func(r target.Reg) bool { return e.FindUseOperand(i, r) < 0 }); missing >= 0 {
				required = info.ImplicitUses[missing]
			}
		}
		if required == target.NoReg {
			continue
		}
		if o.IsDef() {
			e.Insert(e.InsertPointAfter(i), attrs, target.COPY, mir.Def(o.Reg()), mir.Use(required))
		} else {
			insertPoint := e.InsertPointBefore(i)
			if info.Is(target.Terminator) {
				insertPoint = e.InsertPointBeforeTerminators(insertPoint.Block)
			}
			e.Insert(insertPoint, attrs, target.COPY, mir.Def(required), mir.Use(o.Reg()).WithSubReg(o.SubReg()))
		}
		e.SetOperand(at, o.WithReg(required).WithSubReg(target.NoSubReg))
	}
}
