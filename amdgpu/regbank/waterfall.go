package regbank

import (
	"slices"

	"mirstep/amdgpu/isa/op"
	"mirstep/mir"
	"mirstep/mir/target"
	"mirstep/pipeline"
)

var (
	remarkWaterfall = &pipeline.Remark{Name: pipeline.WaterfallRemarkName,
		Format: "%s must be an SGPR, so a waterfall loop runs the instruction once for each distinct value."}
	remarkReadFirstLane = &pipeline.Remark{Name: "readfirstlane",
		Format: "%s must be an SGPR. LLVM assumes that it is uniform, and reads it from the first active lane."}
)

// executeInWaterfallLoop wraps the instructions from first to last in a loop with one iteration for each distinct value of
// regs among the active lanes. Registers in sgpr are ignored, as in collectWaterfallOperands; if none remains, no loop is
// built. After building a loop, the insertion point is at the start of the remainder block.
//
//	block:      save exec
//	header:     read regs from the first active lane; restrict exec to the lanes with equal values
//	body:       the instructions; disable those lanes; branch to header while any lane remains
//	restore:    restore exec
//	remainder:  the instructions after last
func (b *builder) executeInWaterfallLoop(first, last mir.InstrID, regs ...target.Reg) {
	regs = slices.DeleteFunc(regs, func(r target.Reg) bool { return b.bankOf(r) == sgpr })
	if len(regs) == 0 {
		return
	}
	b.SetRule(ruleWaterfall)
	wave, exec, block := b.st.Wave, mir.Use(b.st.Wave.Exec), b.BlockOf(first)
	// regbankselect also passes the mask through a PHI, whose result is unused.
	isRegBankSelect := b.cse == nil
	savedExec, initialExec, phiExec := b.NewReg(wave.MaskClass), b.NewReg(wave.MaskClass), target.NoReg
	if isRegBankSelect {
		phiExec = b.NewReg(wave.MaskClass)
	}
	newExec := b.NewReg(wave.MaskClass)
	b.insertPoint = b.InsertPointBefore(first)
	b.insertInstr(target.IMPLICIT_DEF, mir.Def(initialExec))
	header, body, restore, remainder := b.splitBlockForLoop(first, last)

	b.insertPoint = mir.InsertPoint{Block: header}
	buildRead := b.buildReadFirstLaneIntrinsic
	if isRegBankSelect {
		buildRead = b.buildReadFirstLane
		b.insertInstr(target.PHI, mir.Def(phiExec), mir.Use(initialExec), mir.BlockOperand(block), mir.Use(newExec), mir.BlockOperand(body))
	}
	equalLanes := b.scalarizeLoopOperands(block, body, regs, buildRead)
	mask := b.setClass(b.materializeDst(dstInBank(sgpr, mir.Scalar(wave.Size))), wave.MaskClass)
	b.buildIntrinsic(dstReg(mask), target.G_INTRINSIC_CONVERGENT, "amdgcn.ballot", mir.Use(equalLanes))
	b.insertInstr(wave.AndSaveExecOpc, mir.Def(newExec), mir.Use(mask).With(mir.Killed))
	b.SetRegInfo(newExec, mir.RegInfo{Class: wave.MaskClass, Hint: mask})

	b.insertPoint = mir.InsertPoint{Block: body}
	b.insertInstr(wave.XorTermOpc, mir.Def(wave.Exec), exec, mir.Use(newExec))
	b.insertInstr(op.SI_WATERFALL_LOOP, mir.BlockOperand(header))
	b.insertPoint = mir.InsertPoint{Block: block}
	b.insertInstr(wave.MovOpc, mir.Def(savedExec), exec)
	b.insertPoint = mir.InsertPoint{Block: restore}
	b.insertInstr(wave.MovTermOpc, mir.Def(wave.Exec), mir.Use(savedExec))
	b.insertPoint = mir.InsertPoint{Block: remainder, Before: b.FirstInstr(remainder)}
}

// splitBlockForLoop creates the blocks and edges of a waterfall loop. It moves the instructions from first to last to
// body, and those after last to remainder.
func (b *builder) splitBlockForLoop(first, last mir.InstrID) (header, body, restore, remainder mir.BlockID) {
	block := b.BlockOf(first)
	header = b.NewBlockAfter(block)
	body = b.NewBlockAfter(header)
	restore = b.NewBlockAfter(body)
	remainder = b.NewBlockAfter(restore)
	b.TransferSuccessorsAndUpdatePHIs(block, remainder)
	for _, edge := range [][2]mir.BlockID{{header, body}, {body, restore}, {body, header}, {block, header}, {restore, remainder}} {
		b.AddSuccessor(edge[0], mir.Edge{To: edge[1], Probability: mir.ProbabilityUnknown})
	}
	b.SpliceTail(b.NextInstr(last), remainder)
	b.SpliceTail(first, body)
	return header, body, restore, remainder
}

// scalarizeLoopOperands replaces each use of regs in body by the value in the first active lane, which buildRead builds.
// It returns the mask of the lanes in which all of regs have those values.
func (b *builder) scalarizeLoopOperands(preheader, body mir.BlockID, regs []target.Reg, buildRead func(target.Reg) target.Reg) (equalLanes target.Reg) {
	scalars := map[target.Reg]target.Reg{}
	for i := range b.Instrs(body) {
		for n := range b.Operands(i) {
			o := b.Operand(i, n)
			if !o.IsUse() || !slices.Contains(regs, o.Reg()) {
				continue
			}
			if scalars[o.Reg()] == target.NoReg {
				vectorReg, header := o.Reg(), b.insertPoint
				b.AddNote(remarkWaterfall, o)
				if b.bankOf(vectorReg) != vgpr {
					b.insertPoint = mir.InsertPoint{Block: preheader}
					vectorReg, b.insertPoint = b.buildCopy(vgpr, vectorReg), header
				}
				scalars[o.Reg()] = buildRead(vectorReg)
				equalLanes = b.buildEqualLanesMask(equalLanes, scalars[o.Reg()], vectorReg)
			}
			b.setOperandReg(i, n, scalars[o.Reg()])
		}
	}
	return equalLanes
}

// buildEqualLanesMask returns mask restricted to the lanes in which vectorReg equals scalar. A mask of NoReg stands for
// all lanes.
func (b *builder) buildEqualLanesMask(mask, scalar, vectorReg target.Reg) target.Reg {
	part, scalarParts, vectorParts := s32, []target.Reg{scalar}, []target.Reg{vectorReg}
	if b.sizeInBits(vectorReg)%64 == 0 {
		part = s64
	}
	if b.sizeInBits(vectorReg) > part.ScalarBits {
		vectorParts = b.buildUnmerge(dstInBank(vgpr, part), vectorReg)
		scalarParts = b.buildUnmerge(dstInBank(sgpr, part), scalar)
	}
	for n := range vectorParts {
		equal := b.buildICmp(laneMask, "eq", scalarParts[n], vectorParts[n])
		if mask == target.NoReg {
			mask = equal
		} else {
			mask = b.buildInstr(laneMask, target.G_AND, mask, equal)
		}
	}
	return mask
}
