// Package unreachable implements unreachable-mbb-elimination as LLVM 22's UnreachableBlockElim.cpp behaves.
//
// The pass deletes the blocks that are unreachable from the entry, removes the incoming values of PHIs from blocks that are not
// predecessors, eliminates PHIs that have a single incoming value, and renumbers the blocks. It accepts selected code before or
// after register allocation. LLVM deletes all dead blocks at once; here they go in the smallest groups that leave valid MIR.
package unreachable

import (
	"fmt"
	"slices"

	"mirstep/mir"
	"mirstep/mir/adt"
	"mirstep/mir/analysis"
	"mirstep/mir/target"
	"mirstep/pipeline"
	"mirstep/pipeline/passes/internal/passutil"
)

const name = "unreachable-mbb-elimination"

// Pass is unreachable-mbb-elimination.
var Pass = &pipeline.Pass{
	Name:                name,
	IsTargetIndependent: true,
	Panel:               pipeline.EdgesPanel,
	Run:                 eliminateUnreachableBlocks,
	Bugs:                []*pipeline.Bug{bugUncheckedReplacement, bugSelfPHI},
}

var (
	bugUncheckedReplacement = &pipeline.Bug{Name: "lone-input-replaces-phi", AffectedVersion: "early LLVM",
		Symptom: "replaces a PHI by its only incoming value, ignoring that value's subregister, class and undef flag"}
	bugSelfPHI = &pipeline.Bug{Name: "self-phi-hangs", AffectedVersion: "llc 16",
		Symptom: "hangs on a PHI whose only incoming value is its own result"}
)

var (
	ruleUnreachable = &pipeline.Rule{Name: "unreachable", Kind: "delete", IsBlockRule: true,
		Description: "The entry block has no path to it. Blocks on a cycle of edges or register uses are deleted in one step."}
	rulePrunePHI = &pipeline.Rule{Name: "prune", Kind: "phi", SummaryTemplate: "had its incoming values from non-predecessors removed",
		Description: "An earlier pass removed those edges without updating the PHI."}
	ruleReplacePHI = &pipeline.Rule{Name: "lone-input", Kind: "phi", SummaryTemplate: "erased; uses replaced by its only incoming value {result}",
		Description: "The incoming value can be constrained to the PHI's register class."}
	rulePHIToCopy = &pipeline.Rule{Name: "lone-copy", Kind: "phi", SummaryTemplate: "replaced by a COPY of its only incoming value",
		Description: "That value is a subregister, is undef, or cannot be constrained to the PHI's register class."}
	ruleSelfPHI = &pipeline.Rule{Name: "self-phi", Kind: "decline", SummaryTemplate: "kept: its only incoming value is its own result",
		Description: "No other register can replace it."}

	reasonPredDeleted = pipeline.NewSummaryReason(", and was a predecessor")
)

// An eliminator holds the state of the pass for one function.
type eliminator struct {
	*pipeline.PassContext
	reachable analysis.RPO
	// predDeletions holds, for each block, the steps that deleted its predecessors.
	predDeletions map[mir.BlockID][]pipeline.Cause
}

// eliminateUnreachableBlocks runs the pass. It corresponds to LLVM's UnreachableMachineBlockElim::run.
func eliminateUnreachableBlocks(r *pipeline.PassContext) {
	s := &eliminator{PassContext: r, reachable: analysis.ReversePostOrder(r.Function), predDeletions: map[mir.BlockID][]pipeline.Cause{}}
	if len(s.reachable.Blocks) < len(r.Layout()) {
		r.RunPhase("dead blocks", func() {
			for _, component := range s.deadComponents() {
				s.deleteBlocks(component)
			}
		})
	}
	r.RunPhase("PHIs", func() {
		var preds adt.BitSet
		for _, b := range r.Layout() {
			for _, pred := range r.Block(b).Preds {
				preds.Add(int(pred))
			}
			for phi := range r.PHIs(b) {
				s.simplifyPHI(phi, preds)
			}
			for _, pred := range r.Block(b).Preds {
				preds.Remove(int(pred))
			}
		}
	})
	r.RenumberBlocksAsStep()
}

// dependentBlocks returns the dead blocks that must be deleted no later than the dead block b: its predecessors, and the blocks
// that use its results.
func (s *eliminator) dependentBlocks(b mir.BlockID) []mir.BlockID {
	blocks := slices.Clone(s.Block(b).Preds)
	for i := range s.Instrs(b) {
		for _, o := range s.Operands(i) {
			if !o.IsDef() || !o.Reg().IsVirtual() {
				continue
			}
			for use := range s.Uses(o.Reg()) {
				blocks = append(blocks, s.UseBlock(use))
			}
		}
	}
	return slices.DeleteFunc(blocks, s.reachable.IsReachable)
}

// deadComponents returns the strongly connected components of the dead blocks under dependentBlocks, by Tarjan's algorithm.
// Deleting them in the returned order leaves valid MIR after each.
func (s *eliminator) deadComponents() (components [][]mir.BlockID) {
	const done = -1
	depth := make([]int, s.BlockLimit()) // position on the stack, from 1; 0 if not visited
	var stack []mir.BlockID
	var visit func(b mir.BlockID) (lowLink int)
	visit = func(b mir.BlockID) (lowLink int) {
		stack = append(stack, b)
		depth[b], lowLink = len(stack), len(stack)
		for _, dependent := range s.dependentBlocks(b) {
			if depth[dependent] == 0 {
				lowLink = min(lowLink, visit(dependent))
			} else if depth[dependent] != done {
				lowLink = min(lowLink, depth[dependent])
			}
		}
		if lowLink == depth[b] {
			component := slices.SortedFunc(slices.Values(stack[lowLink-1:]), func(x, y mir.BlockID) int { return s.reachable.Index(x) - s.reachable.Index(y) })
			for _, member := range component {
				depth[member] = done
			}
			components, stack = append(components, component), stack[:lowLink-1]
		}
		return lowLink
	}
	for _, b := range s.Layout() {
		if !s.reachable.IsReachable(b) && depth[b] == 0 {
			visit(b)
		}
	}
	return components
}

// deleteBlocks deletes the blocks of one component in one step, and removes their incoming values from PHIs.
func (s *eliminator) deleteBlocks(component []mir.BlockID) {
	step, numbers := s.BeginBlockStep(ruleUnreachable, component[0], mir.NoInstr, s.predDeletions[component[0]]...), passutil.BlockNumbers(s.PassContext, component)
	s.SetDescription(func() pipeline.Description {
		verb := "are unreachable and were"
		if len(numbers) == 1 {
			verb = "is unreachable and was"
		}
		return pipeline.Description{Title: passutil.FormatBlockList(numbers), Summary: fmt.Sprintf("%s %s deleted", passutil.FormatBlockList(numbers), verb)}
	})
	for _, b := range component {
		for _, edge := range s.Block(b).Succs {
			s.predDeletions[edge.To] = append(s.predDeletions[edge.To], pipeline.Cause{Step: step, Reason: reasonPredDeleted})
			for phi := range s.PHIs(edge.To) {
				s.RemovePHIInputs(phi, func(pred mir.BlockID) bool { return pred == b })
			}
		}
		s.EraseBlock(b)
	}
}

// simplifyPHI removes the incoming values of phi from blocks that are not in preds. If one value remains, it replaces the uses of
// phi by that value, or else phi by a COPY:
//
//	%2:gpr32 = PHI %1.sub_32, %bb.1    →    %2:gpr32 = COPY %1.sub_32
func (s *eliminator) simplifyPHI(phi mir.InstrID, preds adt.BitSet) {
	b, isStale := s.BlockOf(phi), func(pred mir.BlockID) bool { return !preds.Has(int(pred)) }
	if slices.ContainsFunc(s.Operands(phi), func(o mir.Operand) bool { return o.Kind == mir.KindBlock && isStale(o.Block()) }) {
		s.BeginStep(rulePrunePHI, phi)
		s.RemovePHIInputs(phi, isStale)
	}
	if len(s.Operands(phi)) != 3 {
		return
	}
	result, input := s.Result(phi), s.Operand(phi, 1)
	s.BeginStep(ruleReplacePHI, phi, s.predDeletions[b]...)
	if input.Reg() == result {
		s.SetRule(ruleSelfPHI)
		if s.ReproduceBug(bugSelfPHI) {
			s.AbortUnsupported(phi, "%s makes no progress at this PHI", name)
		}
		return
	}
	// As in LLVM, the class is constrained even if the undef flag then requires a COPY.
	isConstrained := input.SubReg() == target.NoSubReg && s.ConstrainRegClass(input.Reg(), passutil.RequireClass(s.PassContext, result))
	if isConstrained && !input.Is(mir.Undef) || s.ReproduceBug(bugUncheckedReplacement) {
		s.ReplaceRegWith(result, input.Reg())
	} else {
		s.SetRule(rulePHIToCopy)
		s.Insert(s.FirstNonPHI(b), mir.Attrs{DebugLoc: s.Attrs(phi).DebugLoc}, target.COPY, mir.Def(result), input)
	}
	s.Erase(phi)
}
