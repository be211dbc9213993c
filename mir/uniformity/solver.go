package uniformity

// The propagation of divergence from its sources along data dependences.

import (
	"mirstep/mir"
	"mirstep/mir/adt"
	"mirstep/mir/target"
)

// A solver holds the state of the propagation. The tail of Order is its worklist.
type solver struct {
	*Result
	nodes          []instrNode // by InstrID
	policy         Policy
	tracksPhysRegs bool
	decided        adt.BitSet // instructions that are divergent or always uniform (LLVM's isAlwaysUniform and addUniformOverride)
	divergentRegs  adt.BitSet // virtual registers that have an entry in defs
	// usersPushedCount and propagatedCount are the numbers of entries of Order that pushUsers and propagateNext have processed.
	usersPushedCount, propagatedCount int
	control                           *controlAnalysis // nil until a branch is divergent
}

// Compute returns the uniformity of f, which must be in SSA form. It corresponds to LLVM's computeMachineUniformityInfo.
func Compute(f *mir.Function, policy Policy) *Result {
	return compute(f, policy, f.AllocScratch[Reason](0, f.InstrLimit()))
}

// ComputeWithoutReasons is a faster Compute for callers that do not ask for reasons or descriptions.
func ComputeWithoutReasons(f *mir.Function, policy Policy) *Result { return compute(f, policy, nil) }

// compute finds the sources of divergence, as LLVM's initialize does, and propagates them. If reasons is nil, it records none.
func compute(f *mir.Function, policy Policy, reasons []Reason) *Result {
	instrLimit := f.InstrLimit()
	result := &Result{
		f:                    f,
		Order:                f.AllocScratch[mir.InstrID](0, instrLimit),
		reasons:              reasons,
		orderNumbers:         f.AllocScratch[int32](instrLimit, 0),
		defs:                 f.AllocScratch[mir.InstrID](f.NumVirtRegs(), 0),
		divergentTerminators: f.AllocScratch[mir.InstrID](f.BlockLimit(), 0),
	}
	a := &solver{Result: result, policy: policy, tracksPhysRegs: policy.TracksPhysRegs(), decided: f.AllocScratch[uint64](instrLimit/64+1, 0)}
	type fallbackSource struct {
		instr, preferredCause mir.InstrID
		reason                Reason
	}
	var fallbacks []fallbackSource
	a.nodes, a.divergentRegs = f.AllocScratch[instrNode](instrLimit, 0), f.AllocScratch[uint64](f.NumVirtRegs()/64+1, 0)
	for i := range f.AllInstrs() {
		mayDiverge := a.initNode(i)
		if !mayDiverge {
			a.decided.Add(int(i))
			continue
		}
		classification := policy.ClassifyInstr(i)
		switch reason := (Reason{Kind: FromSource, Reg: classification.Reg, Source: classification.Source}); {
		case classification.IsAlwaysUniform:
			a.decided.Add(int(i))
		case classification.Source != nil && classification.Source.IsFallback:
			fallbacks = append(fallbacks, fallbackSource{i, classification.PreferredCause, reason})
		case classification.Source != nil:
			a.markDivergent(i, reason)
		}
	}
	a.propagate()
	for _, p := range fallbacks {
		if a.orderNumbers[p.preferredCause] != 0 {
			p.reason = Reason{Kind: OnCondition, From: p.preferredCause, Reg: p.reason.Reg}
		}
		a.markDivergent(p.instr, p.reason)
		a.propagate()
	}
	return a.Result
}

// markDivergent marks i as divergent for reason, unless it is decided already or defines nothing that can be divergent. It
// includes LLVM's markDefsDivergent.
func (a *solver) markDivergent(i mir.InstrID, reason Reason) {
	if a.decided.Has(int(i)) {
		return
	}
	f, isMarked := a.f, false
	switch n := a.nodes[i]; {
	case n.soleDef != target.NoReg:
		isMarked = a.markRegDivergent(i, n.soleDef)
	case !f.Desc(i).Is(target.Terminator):
		for _, o := range f.Operands(i) {
			isMarked = o.IsDef() && a.canDiverge(o) && a.markRegDivergent(i, o.Reg()) || isMarked
		}
	case a.divergentTerminators[n.block] == mir.NoInstr:
		a.divergentTerminators[n.block], isMarked = i, true
		if reason.Kind == FromOperand && len(f.Block(n.block).Succs) > 1 {
			reason.Kind = OnCondition
		}
	}
	a.decided.Add(int(i))
	if isMarked {
		a.Order = append(a.Order, i)
		a.orderNumbers[i] = int32(len(a.Order))
		if a.reasons != nil {
			a.reasons = append(a.reasons, reason)
		}
	}
}

// markRegDivergent marks the result r of i as divergent, and reports whether it was not marked before.
func (a *solver) markRegDivergent(i mir.InstrID, r target.Reg) bool {
	if !r.IsVirtual() {
		return true
	} else if a.divergentRegs.Has(r.Index()) {
		return false
	}
	a.divergentRegs.Add(r.Index())
	a.defs[r.Index()] = i
	return true
}

// propagate processes the worklist until it is empty.
func (a *solver) propagate() {
	for a.usersPushedCount < len(a.Order) {
		if a.shouldSweep(len(a.Order) - a.usersPushedCount) {
			a.usersPushedCount = len(a.Order)
			a.sweep()
		} else {
			a.pushUsers(a.Order[a.usersPushedCount])
			a.usersPushedCount++
		}
		for a.propagatedCount < a.usersPushedCount {
			a.propagateNext()
		}
	}
}

// pushUsers marks the users of the divergent virtual registers that def defines.
func (a *solver) pushUsers(def mir.InstrID) {
	for _, o := range a.f.Operands(def) {
		if r := o.Reg(); o.IsDef() && a.DivergentDef(r) == def {
			for user := range a.f.UseInstrs(r) {
				a.pushUser(user, Reason{Kind: FromOperand, From: def, Reg: r})
			}
		}
	}
}

// propagateNext takes the next entry of Order, and propagates its divergence through physical registers and control flow.
func (a *solver) propagateNext() {
	f, i := a.f, a.Order[a.propagatedCount]
	a.propagatedCount++
	if a.nodes[i].soleDef != target.NoReg {
		return
	}
	for _, o := range f.Operands(i) {
		if o.IsDef() && o.Reg().IsPhysical() && a.tracksPhysRegs {
			a.pushPhysRegUsers(i, o.Reg())
		}
	}
	if b := f.BlockOf(i); a.divergentTerminators[b] == i && len(f.Block(b).Succs) > 1 {
		if a.control == nil {
			a.control = newControlAnalysis(a)
		}
		a.control.analyzeControlDivergence(i)
	}
}

func (a *solver) pushUser(user mir.InstrID, reason Reason) {
	if !a.decided.Has(int(user)) && a.policy.PropagatesDivergence(user, reason.Reg) {
		a.markDivergent(user, reason)
	}
}

// pushPhysRegUsers marks the users of the physical register r that def defines. It searches only the rest of the block, because
// in SSA form a physical register is defined close to its uses.
func (a *solver) pushPhysRegUsers(def mir.InstrID, r target.Reg) {
	for i := range a.f.InstrsAfter(def) {
		if a.f.FindUseOperand(i, r) >= 0 {
			a.pushUser(i, Reason{Kind: FromOperand, From: def, Reg: r})
		}
		if a.f.FindDefOperand(i, r) >= 0 || a.f.Desc(i).Is(target.Call) {
			return
		}
	}
}
