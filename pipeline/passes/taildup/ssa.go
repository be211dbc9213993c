package taildup

// Duplication in SSA form: each copy of the tail defines new registers, and each use outside the tail is rewritten to the
// definition that reaches it.

import (
	"slices"

	"mirstep/mir"
	"mirstep/mir/target"
	"mirstep/pipeline/passes/internal/passutil"
	"mirstep/pipeline/passes/ssaupdater"
)

// An availableValue is the register that holds one of the tail's values at the end of a block.
type availableValue struct {
	block mir.BlockID
	reg   target.Reg
}

// An ssaRewriter maps the registers of one tail block to those of its copies, and then restores SSA form.
type ssaRewriter struct {
	*tailDuplicator
	tail mir.BlockID
	// usedByPHI holds the incoming values of the tail's PHIs. In a loop they are live out of the tail.
	usedByPHI map[target.Reg]bool
	// liveOutRegs lists the registers that are live out of the tail, and availableValues the copies of each. They correspond to
	// LLVM's SSAUpdateVRs and SSAUpdateVals.
	liveOutRegs     []target.Reg
	availableValues map[target.Reg][]availableValue
	// keptPreds lists the predecessors that keep their edge to the tail, but get a COPY for each of its PHIs.
	keptPreds []mir.BlockID
	// phiCopies lists the COPYs that were inserted for the tail's PHIs.
	phiCopies []mir.InstrID

	// localVRMap maps the tail's registers to their replacements in the copy under construction. pendingCopies holds the result
	// and the source of each COPY that appendCopies has yet to insert.
	localVRMap    map[target.Reg]mir.Operand
	pendingCopies [][2]mir.Operand

	updater *ssaupdater.SSAUpdater
}

func newSSARewriter(d *tailDuplicator) *ssaRewriter {
	return &ssaRewriter{
		tailDuplicator:  d,
		usedByPHI:       map[target.Reg]bool{},
		availableValues: map[target.Reg][]availableValue{},
		localVRMap:      map[target.Reg]mir.Operand{},
		updater:         ssaupdater.New(d.Editor),
	}
}

// reset prepares v for the block tail. It fills usedByPHI as LLVM's getRegsUsedByPHIs does.
func (v *ssaRewriter) reset(tail mir.BlockID) {
	v.tail, v.liveOutRegs, v.keptPreds, v.phiCopies = tail, v.liveOutRegs[:0], v.keptPreds[:0], v.phiCopies[:0]
	clear(v.usedByPHI)
	clear(v.availableValues)
	for phi := range v.PHIs(tail) {
		for _, o := range v.Operands(phi)[1:] {
			v.usedByPHI[o.Reg()] = true
		}
	}
}

// cloneVirtualRegister returns a new virtual register of the class of original.
func (v *ssaRewriter) cloneVirtualRegister(original target.Reg) target.Reg {
	return v.NewReg(passutil.RequireClass(v.PassContext, original))
}

// isDefLiveOut reports whether r has a non-debug use outside the tail, or is used by one of the tail's PHIs.
func (v *ssaRewriter) isDefLiveOut(r target.Reg) bool {
	for user := range v.UseInstrs(r) {
		if v.BlockOf(user) != v.tail && !v.Opcode(user).IsDebugValue() {
			return true
		}
	}
	return v.usedByPHI[r]
}

// createRegForCopy returns a new register that replaces r in b. If r is live out of the tail, it records the new register for the
// SSA update, as LLVM's addSSAUpdateEntry does.
func (v *ssaRewriter) createRegForCopy(r target.Reg, b mir.BlockID) target.Reg {
	newReg := v.cloneVirtualRegister(r)
	if v.isDefLiveOut(r) {
		if v.availableValues[r] == nil {
			v.liveOutRegs = append(v.liveOutRegs, r)
		}
		v.availableValues[r] = append(v.availableValues[r], availableValue{b, newReg})
	}
	return newReg
}

// processPHI maps the result of phi to its incoming value from pred. If removeIncoming is true, it also removes that value from
// phi, and removes phi once it has none.
func (v *ssaRewriter) processPHI(phi mir.InstrID, pred mir.BlockID, removeIncoming bool) {
	result, first := v.Result(phi), v.phiSrcRegOpIdx(phi, pred)
	input := mir.Use(v.Operand(phi, first).Reg()).WithSubReg(v.Operand(phi, first).SubReg())
	if input.SubReg() != target.NoSubReg && v.ReproduceBug(bugPHISubReg) {
		input = input.WithSubReg(target.NoSubReg)
	}
	v.localVRMap[result], v.pendingCopies = input, append(v.pendingCopies, [2]mir.Operand{mir.Def(v.createRegForCopy(result, pred)), input})
	if !removeIncoming {
		return
	}
	matchCount := 0
	v.RemovePHIInputs(phi, func(b mir.BlockID) bool {
		if b == pred {
			matchCount++
		}
		return b == pred && (matchCount == 1 || !v.ReproduceBug(bugRepeatedInput))
	})
	switch {
	case len(v.Operands(phi)) > 1:
	case v.HasBlockAttribute(v.tail, mir.AddressTaken):
		v.SetOpcode(phi, target.IMPLICIT_DEF)
	default:
		v.Erase(phi)
	}
}

// rewriteOperands gives clone new result registers, and replaces its sources according to localVRMap.
func (v *ssaRewriter) rewriteOperands(clone mir.InstrID) {
	for n := range v.Operands(clone) {
		at := mir.OperandRef{Instr: clone, Index: n}
		o := v.OperandAt(at)
		if !o.Reg().IsVirtual() {
			continue
		}
		source, isMapped := v.localVRMap[o.Reg()]
		if o.IsDef() {
			newReg := v.createRegForCopy(o.Reg(), v.BlockOf(clone))
			v.SetReg(at, newReg)
			if !isMapped {
				v.localVRMap[o.Reg()] = mir.Use(newReg)
			}
		} else if isMapped {
			if !v.constrainSource(source, o.Reg(), clone) {
				copied := v.cloneVirtualRegister(o.Reg())
				v.Insert(v.InsertPointBefore(clone), mir.Attrs{DebugLoc: v.Attrs(clone).DebugLoc}, target.COPY, mir.Def(copied), source)
				source, v.localVRMap[o.Reg()] = mir.Use(copied), mir.Use(copied)
			}
			v.SetOperand(at, o.WithReg(source.Reg()).WithSubReg(v.Target.ComposeSubRegIndices(source.SubReg(), o.SubReg())).Without(mir.Killed))
		}
	}
}

// constrainSource constrains the class of source so that it can replace original in user, and reports whether that is possible. A
// debug instruction must not affect register classes.
func (v *ssaRewriter) constrainSource(source mir.Operand, original target.Reg, user mir.InstrID) bool {
	if source.SubReg() == target.NoSubReg {
		return v.Opcode(user).IsDebug() || v.ConstrainRegClass(source.Reg(), v.RegClass(original))
	}
	class := v.Target.MatchingSuperRegClass(v.RegClass(source.Reg()), source.SubReg(), v.RegClass(original))
	if class != target.NoRegClass {
		v.SetRegClass(source.Reg(), class)
	}
	return class != target.NoRegClass
}

// appendCopies completes the copy of the tail in b by inserting a COPY for each PHI.
func (v *ssaRewriter) appendCopies(b mir.BlockID) {
	at := v.InsertPointBeforeTerminators(b)
	for _, pair := range v.pendingCopies {
		v.phiCopies = append(v.phiCopies, v.Insert(at, mir.Attrs{}, target.COPY, pair[0], pair[1]))
	}
	v.pendingCopies = v.pendingCopies[:0]
	clear(v.localVRMap)
}

// copyPHIValuesIntoPred inserts a COPY for each of the tail's PHIs into pred, which keeps its edge to the tail. In a loop, pred
// may now dominate the tail, so the SSA update needs a definition there.
func (v *ssaRewriter) copyPHIValuesIntoPred(pred mir.BlockID) {
	v.keptPreds = append(v.keptPreds, pred)
	for phi := range v.PHIs(v.tail) {
		v.processPHI(phi, pred, false)
	}
	v.appendCopies(pred)
}

// updateSuccessorsPHIs adds to each PHI in succs an incoming value for every block that now has an edge to it. If isTailDead is
// true, the first new value takes the operand position of the tail's.
func (v *ssaRewriter) updateSuccessorsPHIs(succs []mir.Edge, destBlocks []mir.BlockID, isTailDead bool) {
	var inputs []availableValue
	for _, edge := range succs {
		for phi := range v.PHIs(edge.To) {
			first := v.phiSrcRegOpIdx(phi, v.tail)
			r := v.Operand(phi, first).Reg()
			inputs = inputs[:0]
			for _, available := range v.availableValues[r] {
				if !slices.Contains(v.keptPreds, available.block) || v.HasEdge(available.block, edge.To) {
					inputs = append(inputs, available)
				}
			}
			for n := 0; n < len(destBlocks) && v.availableValues[r] == nil; n++ {
				inputs = append(inputs, availableValue{destBlocks[n], r})
			}
			rest := inputs
			if isTailDead && len(inputs) > 0 {
				v.SetReg(mir.OperandRef{Instr: phi, Index: first}, inputs[0].reg)
				v.SetOperand(mir.OperandRef{Instr: phi, Index: first + 1}, mir.BlockOperand(inputs[0].block))
				rest = inputs[1:]
			}
			if isTailDead {
				v.RemovePHIInputs(phi, func(b mir.BlockID) bool { return b == v.tail })
			}
			for _, input := range rest {
				v.AddOperand(phi, mir.Use(input.reg))
				v.AddOperand(phi, mir.BlockOperand(input.block))
			}
		}
	}
}

// updateSSA rewrites each use of a live-out register to the definition that reaches it, and then eliminates the inserted COPYs
// that are the only use of their source.
func (v *ssaRewriter) updateSSA() {
	// Record which PHIs are their own incoming value now, because rewriting their operands loses that information.
	isInvariant := map[availableValue]bool{}
	for phi := range v.PHIs(v.tail) {
		for _, pred := range v.keptPreds {
			isInvariant[availableValue{pred, v.Result(phi)}] = v.Operand(phi, v.phiSrcRegOpIdx(phi, pred)).Reg() == v.Result(phi)
		}
	}
	for _, r := range v.liveOutRegs {
		v.rewriteUses(r, isInvariant)
	}
	for _, i := range v.phiCopies {
		result, source := v.Result(i), v.Operand(i, 1).Reg()
		if source.IsVirtual() && v.CountUses(source, mir.WithoutDebug, 2) == 1 && v.ConstrainRegClass(source, v.RegClass(result)) {
			v.ReplaceRegWith(result, source)
			v.Erase(i)
		}
	}
}

// rewriteUses rewrites the uses of r outside its defining block, and those in PHIs, as MachineSSAUpdater::RewriteUse does.
// isInvariant says, for a kept predecessor and a PHI's result, whether that PHI is its own incoming value.
func (v *ssaRewriter) rewriteUses(r target.Reg, isInvariant map[availableValue]bool) {
	defBlock, class := v.BlockOf(v.VRegDef(r)), v.RegClass(r)
	v.updater.Initialize(class)
	for _, available := range v.availableValues[r] {
		v.updater.AddAvailableValue(available.block, available.reg)
	}
	if defBlock != mir.NoBlock {
		v.updater.AddAvailableValue(defBlock, r)
	}
	var debugUses []mir.OperandRef
	for _, use := range slices.Collect(v.Uses(r)) {
		b := v.BlockOf(use.Instr)
		var value target.Reg
		switch {
		case v.Opcode(use.Instr).IsDebugValue():
			debugUses = append(debugUses, use)
			continue
		case !v.Opcode(use.Instr).IsPHI() && b == defBlock, b == defBlock && v.ReproduceBug(bugHeaderBreaksSSA):
			continue
		case !v.Opcode(use.Instr).IsPHI():
			value = v.updater.GetValueInMiddleOfBlock(b)
		default:
			// The COPY in a kept predecessor holds the PHI's value for the next iteration, but another PHI must read the value of
			// the current one.
			pred := v.Operand(use.Instr, use.Index+1).Block()
			if invariant, isKeptPred := isInvariant[availableValue{pred, r}]; isKeptPred && !invariant && !v.ReproduceBug(bugPHIReadsPHI) {
				value = v.updater.GetValueInMiddleOfBlock(pred)
			} else {
				value = v.updater.GetValueAtEndOfBlock(pred)
			}
		}
		if v.Target.CommonSubClass(v.RegClass(value), class) == target.NoRegClass && !v.ReproduceBug(bugPHIClass) {
			value = v.updater.InsertNewDef(v.FirstNonPHI(b), target.COPY, mir.Use(value))
		}
		v.ConstrainRegClass(value, class)
		v.SetReg(use, value)
	}
	for _, use := range debugUses {
		v.SetReg(use, v.updater.GetExistingValueInMiddleOfBlock(v.BlockOf(use.Instr)))
	}
}
