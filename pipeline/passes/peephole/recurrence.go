package peephole

import (
	"slices"

	"mirstep/mir"
	"mirstep/mir/analysis"
	"mirstep/mir/target"
)

// optimizeRecurrence commutes the instructions of a loop recurrence so that the value of phi passes through their tied operands.
// The value can then stay in one register. The first loop corresponds to LLVM's findTargetRecurrence.
//
//	%1 = PHI %0, %bb.0, %2, %bb.1        %1 = PHI %0, %bb.0, %2, %bb.1
//	%2 = AND16_MM %1, %3(tied)       →   %2 = AND16_MM %3, %1(tied)
func (p *peepholeOptimizer) optimizeRecurrence(phi mir.InstrID) {
	var swaps [][2]mir.OperandRef
	var chain []mir.InstrID
	for r := p.Result(phi); !slices.ContainsFunc(p.Operands(phi)[1:], func(o mir.Operand) bool { return o.Reg() == r }); {
		use, tied, found := p.findTiedUser(r)
		if !found || len(chain) >= p.IntOption(recurrenceLimitOption) {
			return
		}
		if use.Index != tied {
			a, b, commutes := p.hooks.FindCommutedOpIndices(p.Function, use.Instr)
			if !commutes || min(a, b) != min(use.Index, tied) || max(a, b) != max(use.Index, tied) {
				return
			}
			swaps = append(swaps, [2]mir.OperandRef{use, {Instr: use.Instr, Index: tied}})
		}
		chain, r = append(chain, use.Instr), p.Result(use.Instr)
	}
	if len(swaps) == 0 || !p.isLoopHeader(p.BlockOf(phi)) {
		return
	}
	p.BeginStep(ruleRecurrence, phi)
	p.AddRelatedInstrs(chain...)
	for _, swap := range swaps {
		original, other := p.OperandAt(swap[0]), p.OperandAt(swap[1])
		p.SetOperand(swap[1], original)
		p.SetOperand(swap[0], other)
	}
}

// findTiedUser returns the only non-debug use of r and the index of that instruction's tied operand. found is false unless the
// instruction has a single, virtual result with an operand tied to it.
func (p *peepholeOptimizer) findTiedUser(r target.Reg) (use mir.OperandRef, tied int, found bool) {
	if !r.IsVirtual() || p.CountUses(r, mir.WithoutDebug, 2) != 1 {
		return use, 0, false
	}
	for use = range p.Uses(r) {
		if !p.Opcode(use.Instr).IsDebug() {
			break
		}
	}
	desc := p.Desc(use.Instr)
	tied = slices.IndexFunc(desc.Operands, func(o target.OperandInfo) bool { return o.TiedTo == 0 })
	return use, tied, desc.NumDefs == 1 && p.Result(use.Instr).IsVirtual() && tied >= 0
}

func (p *peepholeOptimizer) isLoopHeader(b mir.BlockID) bool {
	if p.dominators == nil {
		p.dominators = analysis.NewDominatorTree(p.Function)
	}
	return slices.ContainsFunc(p.Block(b).Preds, func(pred mir.BlockID) bool { return p.dominators.FindNearestCommonDominator(b, pred) == b })
}
