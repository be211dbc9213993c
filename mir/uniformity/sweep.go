package uniformity

import (
	"mirstep/mir"
	"mirstep/mir/target"
)

// An instrNode caches what propagation needs of most instructions. Propagation accesses instructions in no particular order, so
// in a large function each read of the instruction itself would miss the CPU cache.
type instrNode struct {
	block mir.BlockID
	// soleDef is the only result that can be divergent. It is NoReg for a terminator, for several such results, and for a
	// physical register.
	soleDef target.Reg
}

// initNode fills in the node of i, and reports whether i can be divergent.
func (a *solver) initNode(i mir.InstrID) bool {
	f, soleDef, defCount := a.f, target.NoReg, 0
	for _, o := range f.Operands(i) {
		if o.IsDef() && a.canDiverge(o) {
			soleDef, defCount = o.Reg(), defCount+1
		}
	}
	isTerminator := f.Desc(i).Is(target.Terminator)
	if defCount > 1 || isTerminator || !soleDef.IsVirtual() {
		soleDef = target.NoReg
	}
	a.nodes[i] = instrNode{f.BlockOf(i), soleDef}
	return defCount > 0 || isTerminator
}

func (a *solver) canDiverge(def mir.Operand) bool {
	if !def.Reg().IsVirtual() {
		return a.tracksPhysRegs && !def.Is(mir.Dead)
	}
	return !a.policy.IsUniformReg(def.Reg())
}

// undecidedInstrs yields the instructions that may still become divergent, in the order of their IDs, which is their order in
// memory.
func (a *solver) undecidedInstrs(yield func(mir.InstrID) bool) {
	for i := range mir.InstrID(len(a.nodes)) {
		if !a.decided.Has(int(i)) && a.nodes[i].block != mir.NoBlock && !yield(i) {
			return
		}
	}
}

// shouldSweep reports whether a sweep is faster than pushUsers for a worklist of the given length.
func (a *solver) shouldSweep(worklistLength int) bool {
	return worklistLength > 1024+len(a.nodes)/128
}

// sweep checks the operands of every undecided instruction. That marks the users of all values that were divergent before it.
func (a *solver) sweep() {
	f := a.f
	for i := range a.undecidedInstrs {
		for _, o := range f.Operands(i) {
			if r := o.Reg(); !o.IsDef() && r.IsVirtual() && a.divergentRegs.Has(r.Index()) && a.policy.PropagatesDivergence(i, r) {
				a.markDivergent(i, Reason{Kind: FromOperand, From: a.defs[r.Index()], Reg: r})
				break
			}
		}
		for a.propagatedCount < len(a.Order) {
			a.propagateNext()
		}
	}
}
