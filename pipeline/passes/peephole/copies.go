package peephole

// The optimizations of copy-like instructions.

import (
	"slices"

	"mirstep/mir"
	"mirstep/mir/target"
)

// optimizeCoalescableCopy rewrites each source of a COPY, REG_SEQUENCE, INSERT_SUBREG or EXTRACT_SUBREG to an earlier value that
// can be coalesced with the result. Its cases correspond to getNextRewritableSource of LLVM's CopyRewriter,
// ExtractSubregRewriter, InsertSubregRewriter and RegSequenceRewriter.
//
//	%1:vgpr_32 = COPY %0:sreg_32         %1:vgpr_32 = COPY %0
//	%2:vreg_64 = REG_SEQUENCE %1, …  →   %2:vreg_64 = REG_SEQUENCE %1, …
//	%3:vgpr_32 = COPY %2.sub0            %3:vgpr_32 = COPY %1
func (p *peepholeOptimizer) optimizeCoalescableCopy(i mir.InstrID) (changed bool) {
	opcode := p.Opcode(i)
	isCoalescableCopy := opcode == target.COPY ||
		!p.disableAdvCopyOpt && (opcode == target.REG_SEQUENCE || opcode == target.INSERT_SUBREG || opcode == target.EXTRACT_SUBREG)
	if !isCoalescableCopy || !p.Result(i).IsVirtual() {
		return false
	}
	result, first := p.Operand(i, 0), p.Operand(i, 1)
	switch opcode {
	case target.COPY:
		return p.rewriteCurrentSource(mir.OperandRef{Instr: i, Index: 1}, pairOf(first), result.SubReg())
	case target.EXTRACT_SUBREG:
		extracted := regSubRegPair{first.Reg(), p.Operand(i, 2).SubReg()}
		return first.SubReg() == target.NoSubReg && p.rewriteCurrentSource(mir.OperandRef{Instr: i, Index: 1}, extracted, result.SubReg())
	case target.INSERT_SUBREG:
		return result.SubReg() == target.NoSubReg && p.rewriteCurrentSource(mir.OperandRef{Instr: i, Index: 2}, pairOf(p.Operand(i, 2)), p.Operand(i, 3).SubReg())
	}
	for n := 1; n+1 < len(p.Operands(i)); n += 2 {
		changed = p.rewriteCurrentSource(mir.OperandRef{Instr: i, Index: n}, pairOf(p.Operand(i, n)), p.Operand(i, n+1).SubReg()) || changed
	}
	return changed
}

// rewriteCurrentSource rewrites the operand ref, which reads oldSource into the subregister subReg of the result, and reports
// whether it did. It corresponds to one iteration of LLVM's optimizeCoalescableCopyImpl, with RewriteCurrentSource.
func (p *peepholeOptimizer) rewriteCurrentSource(ref mir.OperandRef, oldSource regSubRegPair, subReg target.SubReg) bool {
	i := ref.Instr
	stop := p.findNextSource(oldSource, p.RegClass(p.Result(i)), subReg)
	source, phiLink := p.followLinks(oldSource)
	if stop == stopFound && phiLink == nil && p.findLink(source) != nil {
		stop = stopCopyCycle
	}
	if stop != stopFound || phiLink != nil {
		p.recordDecline(i, oldSource, stop)
		return false
	}
	class := p.Target.SubClassWithSubReg(p.RegClass(source.reg), source.subReg)
	if class == target.NoRegClass {
		p.recordDecline(i, oldSource, stopSubRegMismatch)
		return false
	}
	p.beginSearchStep(ruleRewriteSource, i, oldSource, source, stop)
	p.ConstrainRegClass(source.reg, class)
	p.clearKillFlags(source.reg)
	o := p.OperandAt(ref).WithReg(source.reg).Without(mir.Killed)
	switch {
	case p.Opcode(i) != target.EXTRACT_SUBREG:
		o = o.WithSubReg(source.subReg)
	case source.subReg == target.NoSubReg:
		p.RemoveOperand(mir.OperandRef{Instr: i, Index: 2})
		p.SetOpcode(i, target.COPY)
	default:
		p.SetOperand(mir.OperandRef{Instr: i, Index: 2}, mir.SubRegIndexOperand(source.subReg))
	}
	p.SetOperand(ref, o)
	p.recordChange(i)
	return true
}

// optimizeUncoalescableCopy replaces a move between register files by a COPY of a value that is already in the result's file, and
// reports whether it did. It includes LLVM's rewriteSource.
//
//	%1:fgr32 = MTC1 %0:gpr32    →    %1:fgr32 = MTC1 %0
//	%2:gpr32 = MFC1 %1               %3:gpr32 = COPY %0
func (p *peepholeOptimizer) optimizeUncoalescableCopy(i mir.InstrID) bool {
	result := p.Operand(i, 0)
	if result.Is(mir.Dead) {
		p.BeginStep(ruleDeadBitcast, i)
		p.Erase(i)
		return true
	}
	if !result.Reg().IsVirtual() {
		return false
	}
	class := p.RegClass(result.Reg())
	stop := p.findNextSource(pairOf(result), class, result.SubReg())
	if stop == stopFound && p.hasCycle(pairOf(result), 0) {
		stop = stopCopyCycle
	}
	if stop != stopFound {
		p.recordDecline(i, pairOf(result), stop)
		return false
	}
	end, _ := p.followLinks(pairOf(result))
	p.beginSearchStep(ruleBitcast, i, pairOf(result), end, stopFound)
	source, newReg := p.getNewSource(pairOf(result)), p.NewReg(class)
	p.ConstrainRegClass(source.reg, p.Target.SubClassWithSubReg(p.RegClass(source.reg), source.subReg))
	p.recordChange(p.Insert(p.InsertPointBefore(i), mir.Attrs{DebugLoc: p.Attrs(i).DebugLoc}, target.COPY, mir.Def(newReg), source.useOperand()))
	p.replaceReg(result.Reg(), newReg)
	p.clearKillFlags(source.reg)
	p.Erase(i)
	return true
}

// getNewSource returns the final source of v in the last search. For each PHI on the way it inserts a PHI of the final sources of
// its incoming values, as LLVM's insertPHI does.
func (p *peepholeOptimizer) getNewSource(v regSubRegPair) regSubRegPair {
	v, phiLink := p.followLinks(v)
	if phiLink == nil {
		return v
	}
	phi, operands := phiLink.def, []mir.Operand{{}}
	for n, input := range incomingValues(p.Function, phi) {
		source := p.getNewSource(input)
		p.clearKillFlags(source.reg)
		operands = append(operands, source.useOperand(), p.Operand(phi, 2*n+2))
	}
	newReg := p.NewReg(p.RegClass(operands[1].Reg()))
	operands[0] = mir.Def(newReg)
	p.Insert(p.InsertPointBefore(phi), mir.Attrs{DebugLoc: p.Attrs(phi).DebugLoc}, target.PHI, operands...)
	p.AddNote(noteNewPHI, operands[0])
	return regSubRegPair{reg: newReg}
}

// A copySrcMap maps a source to an instruction. Whole virtual registers, the common case, index a slice instead of a map.
type copySrcMap struct {
	byVirtualReg []mir.InstrID
	others       map[regSubRegPair]mir.InstrID
}

func (v regSubRegPair) isWholeVirtualReg() bool {
	return v.reg.IsVirtual() && v == regSubRegPair{reg: v.reg}
}

func (m *copySrcMap) get(v regSubRegPair) mir.InstrID {
	if v.isWholeVirtualReg() && v.reg.Index() < len(m.byVirtualReg) {
		return m.byVirtualReg[v.reg.Index()]
	}
	return m.others[v]
}

func (m *copySrcMap) set(v regSubRegPair, i mir.InstrID) {
	if v.isWholeVirtualReg() && v.reg.Index() < len(m.byVirtualReg) {
		m.byVirtualReg[v.reg.Index()] = i
	} else {
		m.others[v] = i
	}
}

// foldRedundantCopy erases the COPY i if an earlier COPY in its block has the same source (LLVM's getCopySrc) and the same result
// class, and reports whether it did.
//
//	%1 = COPY %0    →    %1 = COPY %0
//	%2 = COPY %0         (uses of %2 read %1)
func (p *peepholeOptimizer) foldRedundantCopy(i mir.InstrID) bool {
	result, source := p.Result(i), pairOf(p.Operand(i, 1))
	if !result.IsVirtual() || !source.reg.IsVirtual() && !p.isConstantPhysReg(source.reg) {
		return false
	}
	first := p.copySrcInstrs.get(source)
	if p.BlockOf(first) != p.BlockOf(i) || p.Opcode(first) != target.COPY {
		p.copySrcInstrs.set(source, i)
		return false
	}
	if p.RegClass(p.Result(first)) != p.RegClass(result) {
		return false
	}
	p.BeginStep(ruleRedundantCopy, i)
	p.AddRelatedInstrs(first)
	p.replaceReg(result, p.Result(first))
	p.Erase(i)
	return true
}

// isNAPhysCopy reports whether r is a non-allocatable or reserved physical register.
func (p *peepholeOptimizer) isNAPhysCopy(r target.Reg) bool {
	return r.IsPhysical() && (!p.Target.IsAllocatable(r) || p.hooks.IsReserved(p.Function, r))
}

// isConstantPhysReg reports whether the physical register r has the same value throughout the function. It corresponds to
// MachineRegisterInfo::isConstantPhysReg.
func (p *peepholeOptimizer) isConstantPhysReg(r target.Reg) bool {
	isConstant, isCached := p.isConstantCache[r]
	if isCached || r == target.NoReg {
		return isConstant
	}
	isConstant = p.Target.PhysReg(r).Constant
	if !isConstant && p.isNAPhysCopy(r) {
		isConstant = true
		for i := range p.AllInstrs() {
			isConstant = p.FindDefOperand(i, r) < 0
			if !isConstant {
				break
			}
		}
	}
	p.isConstantCache[r] = isConstant
	return isConstant
}

// foldRedundantNAPhysCopy erases the COPY i if it writes back to a non-allocatable physical register the value that this register
// still holds, and reports whether it did.
//
//	%0 = COPY $sp    →    %0 = COPY $sp
//	$sp = COPY %0
func (p *peepholeOptimizer) foldRedundantNAPhysCopy(i mir.InstrID) bool {
	result, source := p.Result(i), p.Operand(i, 1).Reg()
	if p.disableNAPhysCopyOpt || result.IsVirtual() == source.IsVirtual() {
		return false
	}
	findCopyFrom := func(r target.Reg) int {
		return slices.IndexFunc(p.naPhysCopies, func(copyInstr mir.InstrID) bool { return p.Operand(copyInstr, 1).Reg() == r })
	}
	if result.IsVirtual() {
		if p.isNAPhysCopy(source) && findCopyFrom(source) < 0 {
			p.naPhysCopies = append(p.naPhysCopies, i)
		}
		return false
	}
	n := findCopyFrom(result)
	if n < 0 {
		return false
	}
	if p.Result(p.naPhysCopies[n]) != source {
		p.naPhysCopies = slices.Delete(p.naPhysCopies, n, n+1)
		return false
	}
	p.BeginStep(ruleRedundantNAPhysCopy, i)
	p.AddRelatedInstrs(p.naPhysCopies[n])
	p.Erase(i)
	return true
}

// invalidateNAPhysCopies drops the entries of naPhysCopies whose source i may clobber. As in LLVM, only a definition of the
// register itself counts, not one of an alias.
func (p *peepholeOptimizer) invalidateNAPhysCopies(i mir.InstrID) {
	clobbersAll := p.Opcode(i).IsInlineAsm() || p.BundleHasFlag(i, target.UnmodeledSideEffects|target.Call)
	p.naPhysCopies = slices.DeleteFunc(p.naPhysCopies, func(copyInstr mir.InstrID) bool {
		return clobbersAll || slices.ContainsFunc(p.Operands(i), func(o mir.Operand) bool { return o.IsDef() && o.Reg() == p.Operand(copyInstr, 1).Reg() })
	})
}
