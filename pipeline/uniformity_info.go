package pipeline

import (
	"slices"
	"sync"

	"mirstep/mir"
	"mirstep/mir/target"
	"mirstep/mir/uniformity"
)

// UniformityInfo reports which registers of a timeline are divergent, like LLVM's MachineUniformityInfo.
// Each analysis runs when it is first needed.
type UniformityInfo struct {
	timeline *Timeline
	// analysis is the result of AnalyzeUniformity, or nil if no pass calls it.
	analysis *UniformityAnalysis
	// ofInput and ofResult return the analyses of the first and the last state, or nil if a state cannot be analyzed.
	ofInput, ofResult func() *uniformity.Result
	// replacements holds, by register index, the register that replaced it.
	replacements  []replacement
	insertedReads func() []LaneReadSite
	// lossyReads returns the result of FindLossyReads for the last state.
	lossyReads func() map[mir.InstrID]mir.InstrID
}

func newUniformityInfo(t *Timeline) *UniformityInfo {
	u := &UniformityInfo{timeline: t, ofInput: func() *uniformity.Result { return nil }}
	u.insertedReads = sync.OnceValue(u.listInsertedReads)
	u.ofResult = sync.OnceValue(func() *uniformity.Result {
		return ComputeUniformity(t.Unit.Subtarget, t.FinalState, t.FinalState.CheckInstrs, u.insertedReads()...)
	})
	u.lossyReads = sync.OnceValue(func() map[mir.InstrID]mir.InstrID { return FindLossyReads(u.ofResult(), u.insertedReads()) })
	return u
}

// IsFromPass reports whether a pass of the timeline ran its own analysis.
func (u *UniformityInfo) IsFromPass() bool { return u.analysis != nil }

// TreatAsCopies makes the analysis of a timeline without steps propagate divergence through reads. Call it before any query.
func (u *UniformityInfo) TreatAsCopies(reads []LaneReadSite) {
	f := u.timeline.FinalState
	u.ofInput = sync.OnceValue(func() *uniformity.Result {
		return ComputeUniformity(u.timeline.Unit.Subtarget, f, f.CheckParsedInstrs, reads...)
	})
}

// ComputeUniformity analyzes state. It returns nil without a SIMTSubtarget or SSA form, or if check fails.
// It treats the transparent reads as copies, and those of waterfall loops too: a loop's result is uniform in one iteration, but
// each lane keeps that of its own iteration.
func ComputeUniformity(subtarget Subtarget, state *mir.Function, check func() error, transparent ...LaneReadSite) *uniformity.Result {
	simt, isSIMT := subtarget.(SIMTSubtarget)
	if !isSIMT || len(state.Layout()) == 0 || !state.HasProperty(mir.IsSSA) || state.HasProperty(mir.NoVRegs) {
		return nil
	}
	policy := simt.Uniformity(state)
	if policy == nil || check() != nil {
		return nil
	}
	loopReads := slices.DeleteFunc(ListLaneReads(subtarget, state), func(read LaneReadSite) bool { return !read.InWaterfallLoop })
	transparent = append(loopReads, transparent...)
	if len(transparent) > 0 {
		wrapped := transparentPolicy{Policy: policy}
		for _, read := range transparent {
			wrapped.reads.Add(int(read.Instr))
		}
		policy = wrapped
	}
	return uniformity.Compute(state, policy)
}

// Precompute runs the analyses that Lookup and Timeline.Warnings otherwise run on first use.
func (u *UniformityInfo) Precompute() {
	var final sync.WaitGroup
	final.Go(func() { u.ofResult() })
	if u.analysis == nil {
		u.ofInput()
	}
	u.timeline.Warnings()
	final.Wait()
}

// A replacement is the register that replaced another, and the step at which it did.
type replacement struct {
	by   target.Reg
	step StepID
}

// Lookup returns the uniformity of r, like MachineUniformityInfo::isDivergent. A pass's own analysis takes precedence.
func (u *UniformityInfo) Lookup(r target.Reg) RegUniformity {
	switch {
	case !u.timeline.FinalState.HasReg(r):
		return RegUniformity{}
	case !u.timeline.Input().HasReg(r) || u.timeline.Input().VRegDef(r) == mir.NoInstr:
		return u.lookupCreated(r)
	case u.analysis != nil:
		return lookupRegUniformity(u.analysis.Result, r)
	}
	return lookupRegUniformity(u.ofInput(), r)
}

// LookupInInput is Lookup for a register of the input, and ignores a pass's own analysis.
// That follows LLVM, which treats every register of the scalar bank as uniform, whatever is copied to it.
func (u *UniformityInfo) LookupInInput(r target.Reg) RegUniformity {
	if !r.IsVirtual() || !u.timeline.Input().HasReg(r) {
		return RegUniformity{}
	}
	return lookupRegUniformity(u.ofInput(), r)
}

// lookupCreated is Lookup for a register that the input does not define. An erased register has the uniformity of its
// replacement.
func (u *UniformityInfo) lookupCreated(r target.Reg) RegUniformity {
	if u.timeline.FinalState.VRegDef(r) != mir.NoInstr {
		return lookupRegUniformity(u.ofResult(), r)
	}
	if r.Index() < len(u.replacements) {
		if replaced := u.replacements[r.Index()]; replaced.by.IsVirtual() {
			return u.LookupInBlock(replaced.by, u.timeline.Step(replaced.step).Block)
		}
	}
	return RegUniformity{}
}

// LookupInBlock is Lookup for a use of r in block b, like MachineUniformityInfo::isDivergentUse.
// A value that is uniform within a cycle can be divergent outside it (temporal divergence).
func (u *UniformityInfo) LookupInBlock(r target.Reg, b mir.BlockID) RegUniformity {
	value := u.Lookup(r)
	if !value.IsKnown || value.IsDivergent || u.ofResult() == nil || u.timeline.FinalState.VRegDef(r) == mir.NoInstr {
		return value
	}
	final := u.ofResult()
	if branch := final.FindDivergentExit(u.timeline.FinalState.BlockOf(u.timeline.FinalState.VRegDef(r)), b); branch != mir.NoInstr {
		return RegUniformity{IsKnown: true, IsDivergent: true, result: final, def: branch, isTemporal: true}
	}
	return value
}

// LookupAtStep is Lookup, but reports r as uniform before the step at which the pass's analysis finds it divergent.
func (u *UniformityInfo) LookupAtStep(r target.Reg, step StepID) RegUniformity {
	value := u.Lookup(r)
	if value.IsDivergent && u.analysis != nil && value.result == u.analysis.Result && step < u.analysis.steps[value.def] {
		value.IsDivergent = false
	}
	return value
}

// DescribeSelection completes a sentence about r, in selected code, with its uniformity.
// It adds a clause if r is uniform but instruction selection chose a vector instruction.
func (u *UniformityInfo) DescribeSelection(r target.Reg) string {
	value, state, unit := u.Lookup(r), u.timeline.Input(), u.timeline.Unit
	if !value.IsKnown {
		return ""
	}
	if !state.HasReg(r) {
		state = u.timeline.FinalState
	}
	clause, def, terms := value.DescribePath()+": "+value.Describe(), state.VRegDef(r), unit.Target.Terms()
	switch {
	case value.IsDivergent || def == mir.NoInstr || state.RegClass(r) == target.NoRegClass:
		return clause
	case state.RegBank(r) == terms.ScalarBank && unit.CostOf(state.Opcode(def)) != VectorInstr:
		return clause
	case state.Desc(def).Is(target.MayLoad):
		return clause + ", but selected as a vector load"
	}
	return clause + ", but selected as " + terms.VectorUnit
}
