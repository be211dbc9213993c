package uniformity

// Control divergence: the effects of a divergent branch on PHIs and cycles.

import (
	"slices"

	"mirstep/mir"
	"mirstep/mir/adt"
	"mirstep/mir/analysis"
	"mirstep/mir/target"
)

// A controlAnalysis holds the state that only a function with a divergent branch needs.
type controlAnalysis struct {
	*solver
	propagator *divergencePropagator
	dominators *analysis.DominatorTree // computed on first use; only irreducible cycles need it
	// assumedDivergent holds the blocks of the cycles that taintAndPushAllDefs has processed, and visitedJoins the blocks that
	// taintAndPushPhiNodes has. Each is processed once.
	assumedDivergent, visitedJoins adt.BitSet
	// outermostCycle caches, by join block, the outermost cycle that findOutermostDivergentCycle has found for it.
	outermostCycle []*analysis.Cycle
	outsideUses    [][]outsideUse // by the block of the definition; computed on first use
}

func newControlAnalysis(a *solver) *controlAnalysis {
	a.cycles, a.exitBranches = analysis.NewCycleInfo(a.f), a.f.AllocScratch[mir.InstrID](a.f.BlockLimit(), 0)
	return &controlAnalysis{solver: a, propagator: newDivergencePropagator(a.f, a.cycles), outermostCycle: a.f.AllocScratch[*analysis.Cycle](a.f.BlockLimit(), 0)}
}

// analyzeControlDivergence propagates the divergence of branch to its join blocks and divergent cycle exits. The second loop
// corresponds to LLVM's propagateCycleExitDivergence.
func (c *controlAnalysis) analyzeControlDivergence(branch mir.InstrID) {
	branchBlock := c.f.BlockOf(branch)
	joins, exits := c.propagator.computeJoinPoints(branchBlock)
	for _, join := range joins {
		cycle := c.findOutermostDivergentCycle(branchBlock, join)
		if cycle != nil {
			c.taintAndPushAllDefs(cycle, branch)
		} else if !c.visitedJoins.Has(int(join)) {
			c.visitedJoins.Add(int(join))
			c.taintAndPushPhiNodes(join, branch)
		}
	}
	for _, exit := range exits {
		if cycle := c.propagator.nest.findAncestor(depthOf(c.cycles[exit]) + 1); c.exitBranches[cycle.Header] == mir.NoInstr {
			c.exitBranches[cycle.Header] = branch
			c.analyzeCycleExitDivergence(cycle, branch)
		}
	}
}

// taintAndPushPhiNodes marks the PHIs of the block join that merge different values.
func (c *controlAnalysis) taintAndPushPhiNodes(join mir.BlockID, branch mir.InstrID) {
	for phi := range c.f.Instrs(join) {
		if !c.f.Opcode(phi).IsPHI() {
			return
		}
		if c.hasDistinctIncomingValues(phi) {
			c.markDivergent(phi, Reason{Kind: AtJoin, From: branch})
		}
	}
}

// hasDistinctIncomingValues reports whether phi merges different values. Undefined values and the PHI's own result are ignored,
// except that LLVM's policy, which does not track physical registers, counts them in a selected PHI.
func (c *controlAnalysis) hasDistinctIncomingValues(phi mir.InstrID) bool {
	f, singleValue := c.f, target.NoReg
	for _, o := range f.Operands(phi)[1:] {
		if !o.IsReg() {
			continue
		}
		def := f.VRegDef(o.Reg())
		isIgnored := def == phi || def != mir.NoInstr && (f.Opcode(def) == target.G_IMPLICIT_DEF || f.Opcode(def) == target.IMPLICIT_DEF)
		if isIgnored && (f.Opcode(phi) == target.G_PHI || c.tracksPhysRegs) {
			continue
		}
		if singleValue != target.NoReg && singleValue != o.Reg() {
			return true
		}
		singleValue = o.Reg()
	}
	return false
}

// analyzeCycleExitDivergence marks the users outside cycle of the values that it defines: each thread sees the value of the
// iteration in which it left. It includes LLVM's usesValueFromCycle and propagateTemporalDivergence.
func (c *controlAnalysis) analyzeCycleExitDivergence(cycle *analysis.Cycle, branch mir.InstrID) {
	// LLVM assumes that every value of such a cycle is divergent already. That misses always-uniform values, unless the divergent
	// exit is found first.
	if c.isAssumedDivergent(cycle) {
		return
	}
	if c.outsideUses == nil {
		c.findOutsideUses()
	}
	for _, b := range cycle.Blocks {
		for _, e := range c.outsideUses[b] {
			if !c.decided.Has(int(e.user)) && !c.cycles.Contains(cycle, c.nodes[e.user].block) {
				c.pushUser(e.user, Reason{Kind: OutsideCycle, From: branch, Reg: e.reg, Header: cycle.Header})
			}
		}
	}
}

// An outsideUse is a use of a register outside the innermost cycle that defines it.
type outsideUse struct {
	user mir.InstrID
	reg  target.Reg
}

func (c *controlAnalysis) findOutsideUses() {
	c.outsideUses = c.f.AllocScratch[[]outsideUse](c.f.BlockLimit(), 0)
	f, defBlocks := c.f, c.f.AllocScratch[mir.BlockID](c.f.NumVirtRegs(), 0)
	for index := range defBlocks {
		defBlocks[index] = c.nodes[f.VRegDef(target.VirtualReg(index))].block
	}
	for user := range c.undecidedInstrs {
		useBlock := c.nodes[user].block
		for _, o := range f.Operands(user) {
			if r := o.Reg(); !o.IsDef() && r.IsVirtual() {
				if defBlock := defBlocks[r.Index()]; defBlock != useBlock && !c.cycles.Contains(c.cycles[defBlock], useBlock) {
					c.outsideUses[defBlock] = adt.Push(c.outsideUses[defBlock], outsideUse{user, r})
				}
			}
		}
	}
}

func (c *controlAnalysis) isAssumedDivergent(cycle *analysis.Cycle) bool {
	return c.assumedDivergent.Has(int(cycle.Header))
}

// taintAndPushAllDefs marks every non-terminator of an irreducible cycle in which threads may never reconverge.
func (c *controlAnalysis) taintAndPushAllDefs(cycle *analysis.Cycle, branch mir.InstrID) {
	if c.isAssumedDivergent(cycle) {
		return
	}
	for _, b := range slices.Sorted(slices.Values(cycle.Blocks)) {
		c.assumedDivergent.Add(int(b))
		for i := range c.f.Instrs(b) {
			if c.f.Desc(i).Is(target.Terminator) {
				break
			}
			c.markDivergent(i, Reason{Kind: InIrreducibleCycle, From: branch, Header: cycle.Header})
		}
	}
}

// findOutermostDivergentCycle returns the outermost irreducible cycle around join that paths from branchBlock enter at different
// blocks, or nil. It corresponds to LLVM's getOutermostDivergentCycle; its two cases are getIntDivCycle and getExtDivCycle.
func (c *controlAnalysis) findOutermostDivergentCycle(branchBlock, join mir.BlockID) *analysis.Cycle {
	shared, outside := c.propagator.nest.findShared(join)
	// A branch inside the cycle can bypass the header only if neither it nor the header dominates the join.
	if shared != nil && !shared.IsReducible() && !c.properlyDominates(branchBlock, join) && !c.properlyDominates(shared.Header, join) {
		// The result would be nested in a cycle that is already divergent.
		if outermost := c.outermostCycle[join]; outermost != nil && outermost.ContainsCycle(shared) {
			return outermost
		}
		for shared.Parent != nil && !c.properlyDominates(shared.Parent.Header, join) {
			shared = shared.Parent
		}
		c.outermostCycle[join] = shared
		return shared
	}
	if outside != nil && !outside.IsReducible() {
		return outside
	}
	return nil
}

func (c *controlAnalysis) properlyDominates(a, b mir.BlockID) bool {
	if c.dominators == nil {
		c.dominators = analysis.NewDominatorTree(c.f)
	}
	return a != b && c.dominators.Dominates(a, b)
}
