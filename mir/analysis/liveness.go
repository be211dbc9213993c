package analysis

import (
	"slices"

	"mirstep/mir"
	"mirstep/mir/target"
)

// IsLiveAfter reports whether a use of the SSA register r is reachable from instr without passing r's definition.
func IsLiveAfter(f *mir.Function, instr mir.InstrID, r target.Reg) bool {
	block := f.BlockOf(instr)
	defBlock := f.BlockOf(f.VRegDef(r))
	var liveIn []mir.BlockID
	for use := range f.Uses(r) {
		if f.Opcode(use.Instr).IsDebug() || f.OperandAt(use).Is(mir.Undef) {
			continue
		}
		in, atEnd := f.UseBlock(use), f.Opcode(use.Instr).IsPHI()
		if in == block && (atEnd || f.ComesBefore(instr, use.Instr)) {
			return true
		} else if in != defBlock {
			liveIn = append(liveIn, in)
		}
	}
	for seen := map[mir.BlockID]bool{}; len(liveIn) > 0; liveIn = liveIn[1:] {
		for _, pred := range f.Block(liveIn[0]).Preds {
			if pred == block {
				return true
			} else if pred != defBlock && !seen[pred] {
				seen[pred], liveIn = true, append(liveIn, pred)
			}
		}
	}
	return false
}

// IsTriviallyDead reports whether i has no side effects and its results have no non-debug uses (isTriviallyDead in GlobalISel's
// Utils.cpp).
func IsTriviallyDead(f *mir.Function, i mir.InstrID, layout mir.DataLayout) bool {
	for _, o := range f.Operands(i) {
		if o.IsDef() && (!o.Reg().IsVirtual() || f.CountUses(o.Reg(), mir.WithoutDebug, 1) > 0) {
			return false
		}
	}
	if f.Desc(i).Is(target.MayStore|target.Call|target.Terminator|target.UnmodeledSideEffects) || f.Opcode(i).IsInlineAsm() {
		return false
	}
	accesses := f.MemOperands(i, layout)
	return !f.Desc(i).Is(target.MayLoad) || len(accesses) > 0 && !slices.ContainsFunc(accesses, func(m mir.MemOperand) bool { return m.IsOrdered() })
}

// FindReachingDef returns the definition of r that reader reads: the nearest preceding one in its block, or else the only one. It
// returns NoInstr if there are several candidates.
func FindReachingDef(f *mir.Function, r target.Reg, reader mir.InstrID) mir.InstrID {
	for i := range f.InstrsBefore(reader) {
		if f.FindDefOperand(i, r) >= 0 {
			return i
		}
	}
	def := f.VRegDef(r)
	for ref := range f.RegOperands(r) {
		if f.OperandAt(ref).IsDef() && ref.Instr != def {
			return mir.NoInstr
		}
	}
	return def
}
