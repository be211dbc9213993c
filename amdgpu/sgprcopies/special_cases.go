package sgprcopies

// The VGPR-to-SGPR copies that are lowered during the scan, without a score.

import (
	"mirstep/amdgpu/isa"
	"mirstep/amdgpu/isa/op"
	"mirstep/mir"
	"mirstep/mir/target"
	"mirstep/pipeline"
)

var (
	ruleM0Source = &pipeline.Rule{Name: "m0-source", IsBlameRoot: true, Kind: kindSpecial, SummaryTemplate: "now reads its source through V_READFIRSTLANE_B32",
		Description: "M0 cannot become a VGPR, so the first active lane is read, even if the value is divergent."}
	ruleScalarConstant = &pipeline.Rule{Name: "scalar-constant", Kind: kindSpecial, SummaryTemplate: "now gets its constant from a scalar move",
		Description: "The VGPR holds a constant, which is rematerialized in an SGPR instead of copied."}
	rulePhysicalCopyLeft = &pipeline.Rule{Name: "physical-copy-left", Kind: kindSpecial, SummaryTemplate: "remains an illegal VGPR-to-SGPR copy",
		Description: "A physical SGPR cannot become a VGPR, and LLVM inserts V_READFIRSTLANE_B32 only for M0. Unless a later pass removes this copy, code emission fails."}
	ruleUnscoredCopy = &pipeline.Rule{Name: "unscored-copy", IsBlameRoot: true, Kind: kindSpecial, SummaryTemplate: "moves to the VALU without a score",
		Description: "A copy to an SGPR from a physical VGPR, or from an AGPR, is never scored. moveToVALU runs on it immediately, with its own worklist."}
	ruleResumeScan = &pipeline.Rule{Name: "resume-scan", Kind: kindSpecial, SummaryTemplate: "moved to another block, where the scan resumes",
		Description: "Its value reached an earlier instruction through a back edge, and the waterfall loop around that split the block."}
)

// lowerSpecialCase handles the VGPR-to-SGPR copy i if it needs no score: if it has a physical operand, or copies an AGPR or an
// immediate. It then returns the instruction to visit next and true.
func (p *pass) lowerSpecialCase(i mir.InstrID) (next mir.InstrID, isSpecial bool) {
	switch dst, src := p.Operand(i, 0).Reg(), p.Operand(i, 1).Reg(); {
	case dst.IsPhysical():
		return p.lowerCopyToPhysSGPR(i), true
	case src.IsPhysical() || p.regFiles(src) == isa.AGPR:
		p.moveUnscoredCopyToVALU(i)
		return p.NextInstr(i), true
	}
	isSpecial = p.tryFoldImmIntoCopy(i)
	return p.NextInstr(i), isSpecial
}

// moveUnscoredCopyToVALU runs moveToVALU on a worklist that initially holds only copyInstr.
func (p *pass) moveUnscoredCopyToVALU(copyInstr mir.InstrID) {
	block, step := p.BlockOf(copyInstr), p.BeginStep(ruleUnscoredCopy, copyInstr)
	p.addToWorklist(copyInstr, p.currentCause(reasonUnscored))
	p.moveToVALU()
	if p.HasInstr(copyInstr) && p.BlockOf(copyInstr) != block {
		p.BeginStep(ruleResumeScan, copyInstr, pipeline.Cause{Step: step, Reason: pipeline.NewSummaryReason("")})
		if p.ReproduceBug(bugScanLosesBlock) {
			p.AbortUnsupported(copyInstr, "si-fix-sgpr-copies makes no progress after this copy, which a waterfall loop moved to another block")
		}
	}
}

// lowerCopyToPhysSGPR lowers a copy to M0 or of a constant, leaves any other copy, and returns the instruction to visit next.
func (p *pass) lowerCopyToPhysSGPR(i mir.InstrID) (next mir.InstrID) {
	dst, source := p.Result(i), operandRef(i, 1)
	if dst == isa.M0 {
		p.BeginStep(ruleM0Source, i)
		src := p.OperandAt(source)
		p.SetOperand(source, src.WithReg(p.builderBefore(i).emitReadFirstLane(src).Reg()).WithSubReg(target.NoSubReg))
		p.constrainForReadFirstLane(src)
		return p.NextInstr(i)
	}
	if _, isConstant := p.findMovedConstant(p.OperandAt(source).Reg()); !isConstant {
		p.BeginStep(rulePhysicalCopyLeft, i)
		return p.NextInstr(i)
	}
	p.BeginStep(ruleScalarConstant, i)
	p.moveVGPRConstToSGPR(source, dst, p.builderBefore(i))
	next = p.NextInstr(i)
	p.Erase(i)
	// LLVM skips the next instruction here. That matters only if it is an illegal copy.
	if next != mir.NoInstr && (p.copyKindOf(next) != vgprToSGPRCopy || p.ReproduceBug(bugSkippedCopy)) {
		p.SetFacts(nil, []mir.InstrID{next})
		next = p.NextInstr(next)
	}
	return next
}

// findMovedConstant returns the immediate, symbol or frame index that a move-immediate instruction writes to r.
func (p *pass) findMovedConstant(r target.Reg) (constant mir.Operand, found bool) {
	def := p.VRegDef(r)
	if def == mir.NoInstr || !p.Desc(def).Is(target.MoveImm) {
		return constant, false
	}
	source, found := p.namedOperand(def, isa.Src0)
	if !found {
		return constant, false
	}
	return p.OperandAt(source), !p.OperandAt(source).IsReg()
}

// moveVGPRConstToSGPR rematerializes the constant that use reads in sgpr, and makes use read sgpr. Together with
// findMovedConstant, it corresponds to tryMoveVGPRConstToSGPR.
func (p *pass) moveVGPRConstToSGPR(use mir.OperandRef, sgpr target.Reg, b builder) {
	vgpr := p.OperandAt(use).Reg()
	constant, _ := p.findMovedConstant(vgpr)
	move := op.S_MOV_B32
	if p.sizeInBits(p.RegClass(vgpr)) == 64 {
		move = op.S_MOV_B64
	}
	b.emitDef(sgpr, move, constant)
	if p.CountUses(vgpr, mir.WithDebug, 2) == 1 {
		p.Erase(p.VRegDef(vgpr))
	}
	p.SetReg(use, sgpr)
}

// scalarMoveOpcodes maps each vector move that tryFoldImmIntoCopy accepts to its scalar equivalent.
var scalarMoveOpcodes = map[target.Opcode]target.Opcode{op.V_MOV_B32_e32: op.S_MOV_B32, op.AV_MOV_B32_IMM_PSEUDO: op.S_MOV_B32,
	op.V_MOV_B64_PSEUDO: op.S_MOV_B64_IMM_PSEUDO}

// tryFoldImmIntoCopy turns a copy of an immediate into a scalar move, and reports whether it did. The conditions are those of
// LLVM's isSafeToFoldImmIntoCopy.
//
//	%0:vgpr_32 = V_MOV_B32_e32 7
//	%1:sreg_32 = COPY %0          =>  %1:sreg_32 = S_MOV_B32 7
func (p *pass) tryFoldImmIntoCopy(i mir.InstrID) bool {
	src := p.Operand(i, 1)
	constant, _ := p.findMovedConstant(src.Reg())
	if !constant.IsImm() || src.SubReg() != target.NoSubReg {
		return false
	}
	move, found := scalarMoveOpcodes[p.Opcode(p.VRegDef(src.Reg()))]
	if found {
		p.BeginStep(ruleScalarConstant, i)
		p.SetOperand(operandRef(i, 1), constant)
		p.SetOpcode(i, move)
	}
	return found
}
