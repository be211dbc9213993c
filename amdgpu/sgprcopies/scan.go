package sgprcopies

import (
	"mirstep/amdgpu/isa"
	"mirstep/amdgpu/isa/op"
	"mirstep/mir"
	"mirstep/mir/target"
	"mirstep/pipeline"
)

// The step kinds of this pass, in addition to pipeline.Pop and pipeline.Score. The values appear in traces.
const (
	kindSpecial       pipeline.StepKind = "special"
	kindCopy          pipeline.StepKind = "copy"
	kindReadFirstLane pipeline.StepKind = "lane"
	kindCleanUp       pipeline.StepKind = "tidy"
)

var (
	ruleScalarInput = &pipeline.Rule{Name: "scalar-input", Kind: kindCopy, SummaryTemplate: "gets a VGPR-to-SGPR copy for an input",
		Description: "A scalar PHI or REG_SEQUENCE cannot have a VGPR input. The new copy is scored like any other."}
	ruleNeedlessVectorCopy = &pipeline.Rule{Name: "needless-vector-copy", Kind: kindCopy, SummaryTemplate: "now copies to an SGPR",
		Description: "Every user of this SGPR-to-VGPR copy accepts an SGPR, so it needs no VGPR."}
	ruleNeededVectorCopy = &pipeline.Rule{Name: "needed-vector-copy", Kind: kindCopy, SummaryTemplate: "still copies to a VGPR",
		Description: "A user is already at its constant bus limit."}
	ruleWriteLane = &pipeline.Rule{Name: "writelane", Kind: kindSpecial, SummaryTemplate: "now reads only one SGPR",
		Description: "Before GFX10, V_WRITELANE_B32 can read only one SGPR. One operand becomes an inline constant, or the lane select is copied to M0."}
)

// scanInstrs is the main loop of SIFixSGPRCopies::run. It visits every instruction once, lowers the copies that need no score,
// and analyzes the others. The layout can grow during the scan.
func (p *pass) scanInstrs() {
	for n := 0; n < len(p.Layout()); n++ {
		for i := p.FirstInstr(p.Layout()[n]); i != mir.NoInstr; {
			i = p.visitInstr(i)
		}
	}
}

// visitInstr processes i and returns the instruction to visit next.
func (p *pass) visitInstr(i mir.InstrID) (next mir.InstrID) {
	switch opcode := p.Opcode(i); opcode {
	case target.COPY:
		return p.visitCopy(i)
	case target.PHI:
		p.insertInputCopies(i)
		p.phiNodes = append(p.phiNodes, i)
	case target.REG_SEQUENCE:
		p.insertInputCopies(i)
		p.regSequences = append(p.regSequences, i)
	case target.INSERT_SUBREG, op.WQM, op.SOFT_WQM, op.STRICT_WQM, op.STRICT_WWM:
		p.insertInputCopies(i)
	case op.V_WRITELANE_B32:
		p.legalizeWriteLane(i)
	default:
		if isa.HasFlag(p.Desc(i), isa.WMMA) && p.Desc(i).HasNamedOperand(isa.ScaleSrc0) {
			p.scaledWMMAs = append(p.scaledWMMAs, i)
		}
	}
	return p.NextInstr(i)
}

// A copyKind classifies a copy by the register files of its source and destination. A copy from or to vreg_1 is an otherCopy.
type copyKind int

const (
	otherCopy copyKind = iota
	vgprToSGPRCopy
	sgprToVGPRCopy
)

func (p *pass) copyKindOf(i mir.InstrID) copyKind { return classifyCopy(p.Function, p.st, i) }

// classifyCopy combines LLVM's getCopyRegClasses, isVGPRToSGPRCopy and isSGPRToVGPRCopy. AGPRs count as VGPRs.
func classifyCopy(f *mir.Function, st *isa.Subtarget, i mir.InstrID) copyKind {
	if f.Opcode(i) != target.COPY {
		return otherCopy
	}
	dst, src := f.RegClass(f.Operand(i, 0).Reg()), f.RegClass(f.Operand(i, 1).Reg())
	switch dstFiles, srcFiles := st.ClassRegFiles(dst), st.ClassRegFiles(src); {
	case dstFiles == isa.SGPR && srcFiles.HasVectorRegisters() && src != isa.VReg_1:
		return vgprToSGPRCopy
	case srcFiles == isa.SGPR && dstFiles.HasVectorRegisters() && dst != isa.VReg_1:
		return sgprToVGPRCopy
	}
	return otherCopy
}

// visitCopy processes the COPY i and returns the instruction to visit next.
func (p *pass) visitCopy(i mir.InstrID) mir.InstrID {
	switch p.copyKindOf(i) {
	case otherCopy:
	case sgprToVGPRCopy:
		if !p.tryChangeVGPRtoSGPRinCopy(i) {
			p.s2vCopies = append(p.s2vCopies, i)
		}
	case vgprToSGPRCopy:
		next, isSpecial := p.lowerSpecialCase(i)
		if isSpecial {
			return next
		}
		p.scorer.analyzeVGPRToSGPRCopy(i)
	}
	return p.NextInstr(i)
}

// insertInputCopies makes the implicit VGPR-to-SGPR copies of a scalar PHI, REG_SEQUENCE or similar instruction explicit.
//
//	%2:sreg_32 = PHI %1:vgpr_32, %bb.0  =>  %3:sgpr_32 = COPY %1     ; at the end of bb.0
//	                                        %2:sreg_32 = PHI %3, %bb.0
func (p *pass) insertInputCopies(i mir.InstrID) {
	if p.st.ClassRegFiles(isa.OpRegClass(p.Function, operandRef(i, 0))) != isa.SGPR {
		return
	}
	for n := range p.Operands(i) {
		input := p.Operand(i, n).Reg()
		if !input.IsVirtual() || !p.regFiles(input).HasVectorRegisters() || p.RegClass(input) == isa.VReg_1 {
			continue
		}
		b := p.builderBefore(i)
		if p.Opcode(i) == target.PHI {
			b.insertPoint = p.InsertPointBeforeTerminators(p.Operand(i, n+1).Block())
		}
		p.BeginStep(ruleScalarInput, i)
		sgpr := p.NewReg(p.equivalentClass(input, isa.SGPR))
		if _, isConstant := p.findMovedConstant(input); isConstant {
			p.SetRule(ruleScalarConstant)
			p.moveVGPRConstToSGPR(operandRef(i, n), sgpr, b)
			continue
		}
		copyInstr := b.emitDef(sgpr, target.COPY, mir.Use(input))
		p.SetReg(operandRef(i, n), sgpr)
		p.scorer.analyzeVGPRToSGPRCopy(copyInstr, p.currentCause(reasonInputCopy))
	}
}

// tryChangeVGPRtoSGPRinCopy changes the destination of the SGPR-to-VGPR copy i to an SGPR if all users accept that, and reports
// whether it did.
func (p *pass) tryChangeVGPRtoSGPRinCopy(i mir.InstrID) bool {
	dst, src := p.Operand(i, 0).Reg(), p.Operand(i, 1)
	if !dst.IsVirtual() || !src.Reg().IsVirtual() {
		return false
	}
	exceedsConstantBus := false
	for ref := range p.RegOperands(dst) {
		user := ref.Instr
		if user == i || p.Opcode(user).IsDebug() {
			continue
		}
		if p.OperandAt(ref).IsDef() || p.BlockOf(user) != p.BlockOf(i) || p.Opcode(user).IsGeneric() ||
			ref.Index >= len(p.Desc(user).Operands) || !p.st.IsOperandLegal(p.Function, ref, src) {
			return false
		}
		// LLVM checks whether the copy's source would be legal here, although the user continues to read the destination.
		exceedsConstantBus = exceedsConstantBus || p.st.ExceedsConstantBus(p.Function, ref, p.OperandAt(ref))
	}
	p.BeginStep(ruleNeedlessVectorCopy, i)
	if exceedsConstantBus && !p.ReproduceBug(bugCopyBesideSource) {
		p.SetRule(ruleNeededVectorCopy)
		return false
	}
	p.SetRegClass(dst, p.equivalentClass(dst, isa.SGPR))
	return true
}

// legalizeWriteLane makes V_WRITELANE_B32 read at most one SGPR besides M0, on subtargets with a constant bus limit of 1.
func (p *pass) legalizeWriteLane(i mir.InstrID) {
	value, _ := p.namedOperand(i, isa.Src0)
	lane, _ := p.namedOperand(i, isa.Src1)
	usesConstantBus := func(ref mir.OperandRef) bool { return p.isSGPR(p.OperandAt(ref)) && p.OperandAt(ref).Reg() != isa.M0 }
	if p.st.ConstantBusLimit(op.V_WRITELANE_B32) != 1 || !usesConstantBus(value) || !usesConstantBus(lane) {
		return
	}
	p.BeginStep(ruleWriteLane, i)
	for _, ref := range []mir.OperandRef{value, lane} {
		switch def := p.VRegDef(p.OperandAt(ref).Reg()); p.Opcode(def) {
		case op.S_MOV_B32, op.S_MOV_B64, op.S_MOV_B64_IMM_PSEUDO:
			if imm := p.Operand(def, 1); p.Operand(def, 0).SubReg() == p.OperandAt(ref).SubReg() && imm.IsImm() && p.st.IsInlinableLiteral64(imm.Imm()) {
				p.SetOperand(ref, imm)
				return
			}
		}
	}
	p.builderBefore(i).emitDef(isa.M0, target.COPY, p.OperandAt(lane))
	p.SetOperand(lane, mir.Use(isa.M0))
}
