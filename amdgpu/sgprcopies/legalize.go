package sgprcopies

import (
	"slices"

	"mirstep/amdgpu/isa"
	"mirstep/amdgpu/isa/op"
	"mirstep/mir"
	"mirstep/mir/target"
	"mirstep/pipeline"
)

var (
	remarkConstantBus   = &pipeline.Remark{Name: "constant-bus", Format: "The constant bus limit is reached, so %s is moved to a VGPR."}
	remarkLiteral       = &pipeline.Remark{Name: "literal", Format: "This encoding cannot hold the literal, so %s is moved to a VGPR."}
	remarkNeedsVGPR     = &pipeline.Remark{Name: "needs-vgpr", Format: "The operand must be a VGPR, so %s is moved to one."}
	remarkCommuted      = &pipeline.Remark{Name: "commuted", Format: "src1 must be a VGPR, so the sources were commuted to put %s in src0."}
	remarkReadFirstLane = &pipeline.Remark{Name: "readfirstlane", Format: "The operand must be an SGPR, so %s is read from the first active lane."}
	remarkSameFile      = &pipeline.Remark{Name: "same-file", Format: "The inputs must have the class of the result, so %s is copied to that class."}
)

// legalizeOperands makes the operands of i legal, in place or by inserting instructions. It corresponds to
// SIInstrInfo::legalizeOperands.
func (p *pass) legalizeOperands(i mir.InstrID) {
	switch info := p.Desc(i); {
	case isa.HasFlag(info, isa.VOP2|isa.VOPC):
		p.legalizeOperandsVOP2(i)
	case isa.HasFlag(info, isa.VOP3):
		p.legalizeOperandsVOP3(i)
	case isa.HasFlag(info, isa.SMRD):
		p.legalizeOperandsSMRD(i)
	case isa.HasFlag(info, isa.FLAT):
		p.legalizeOperandsFLAT(i)
	case isa.HasFlag(info, isa.Image) || p.st.IsGraphics && isa.HasFlag(info, isa.MUBUF|isa.MTBUF):
		p.legalizeDescriptors(i)
	case isa.HasFlag(info, isa.MUBUF|isa.MTBUF):
		p.legalizeBuffer(i)
	default:
		p.legalizeByOpcode(i)
	}
}

func (p *pass) legalizeByOpcode(i mir.InstrID) {
	switch p.Opcode(i) {
	case target.PHI:
		p.legalizePHI(i)
	case target.REG_SEQUENCE:
		p.legalizeRegSequence(i)
	case target.INSERT_SUBREG:
		p.builderBefore(i).legalizeGenericOperand(operandRef(i, 1), p.RegClass(p.Result(i)))
	case op.SI_CALL_ISEL:
		p.legalizeCall(i)
	case op.S_SLEEP_VAR:
		p.replaceWithReadFirstLane(operandRef(i, 0))
	case op.SI_INIT_M0, op.S_BITREPLICATE_B64_B32, op.S_QUADMASK_B32, op.S_QUADMASK_B64, op.S_WQM_B32, op.S_WQM_B64,
		op.S_INVERSE_BALLOT_U32, op.S_INVERSE_BALLOT_U64,
		op.TENSOR_LOAD_TO_LDS, op.TENSOR_LOAD_TO_LDS_D2, op.TENSOR_STORE_FROM_LDS, op.TENSOR_STORE_FROM_LDS_D2:
		for n := p.Desc(i).NumDefs; n < p.NumExplicitOperands(i); n++ {
			p.legalizeUniformOperand(operandRef(i, n), target.NoRegClass)
		}
	default:
		if p.Desc(i).HasNamedOperand(isa.SOffset) {
			p.legalizeBuffer(i)
		}
	}
}

// legalizeOpWithMove moves the operand at ref into a new VGPR, and records remark on the current step.
func (p *pass) legalizeOpWithMove(ref mir.OperandRef, remark *pipeline.Remark) {
	p.AddNote(remark, p.OperandAt(ref))
	p.st.LegalizeOpWithMove(p.Editor, ref)
}

// legalizeOperandsVOP2 legalizes VOP2 and VOPC instructions, whose src1 must be a VGPR.
func (p *pass) legalizeOperandsVOP2(i mir.InstrID) {
	opcode, info := p.Opcode(i), p.Desc(i)
	src0, _ := p.namedOperand(i, isa.Src0)
	src1, _ := p.namedOperand(i, isa.Src1)
	hasImplicitSGPR := isa.FindImplicitSGPRRead(p.Function, i) != target.NoReg
	if hasImplicitSGPR && p.st.ConstantBusLimit(opcode) == 1 && p.isSGPR(p.OperandAt(src0)) {
		p.legalizeOpWithMove(src0, remarkConstantBus)
	}
	if opcode == op.V_WRITELANE_B32 {
		for _, source := range []mir.OperandRef{src0, src1} {
			if p.isVGPR(p.OperandAt(source)) {
				p.replaceWithReadFirstLane(source)
			}
		}
		return
	}
	p.legalizeFMACAddend(i)
	src1Operand, class := p.OperandAt(src1), info.Operands[src1.Index].Class
	if p.st.IsLegalRegOperand(p.Function, src1Operand, class) {
		return
	}
	if opcode == op.V_READLANE_B32 && p.isVGPR(src1Operand) {
		p.replaceWithReadFirstLane(src1)
		return
	}
	if p.st.TryCommuteVOP2(p.Editor, i) {
		p.AddNote(remarkCommuted, src1Operand)
		return
	}
	p.legalizeOpWithMove(src1, remarkNeedsVGPR)
}

// legalizeFMACAddend moves the addend of a V_FMAC to a VGPR, because it is tied to the result.
func (p *pass) legalizeFMACAddend(i mir.InstrID) {
	switch p.Opcode(i) {
	case op.V_FMAC_F32_e32, op.V_FMAC_F16_e32, op.V_FMAC_F32_e64, op.V_FMAC_F16_e64:
		if addend, _ := p.namedOperand(i, isa.Src2); !p.isVGPR(p.OperandAt(addend)) {
			p.legalizeOpWithMove(addend, remarkNeedsVGPR)
		}
	case op.V_FMAC_F16_t16_e64, op.V_FMAC_F16_fake16_e64:
		if addend, _ := p.namedOperand(i, isa.Src2); !p.isVGPR(p.OperandAt(addend)) && !p.ReproduceBug(bugFMAC16ScalarAddend) {
			p.legalizeOpWithMove(addend, remarkNeedsVGPR)
		}
	}
}

// legalizeOperandsVOP3 assigns the constant bus to the SGPR that findUsedSGPR returns, then to the sources in order. The sources
// that exceed the limit are moved to VGPRs.
func (p *pass) legalizeOperandsVOP3(i mir.InstrID) {
	info, sources := p.Desc(i), make([]mir.OperandRef, 0, 3)
	for _, name := range isa.SrcOperandNames {
		source, found := p.namedOperand(i, name)
		if !found {
			break
		}
		sources = append(sources, source)
	}
	switch p.Opcode(i) {
	case op.V_PERMLANE16_B32_e64, op.V_PERMLANEX16_B32_e64, op.V_PERMLANE_BCAST_B32_e64, op.V_PERMLANE_UP_B32_e64,
		op.V_PERMLANE_DOWN_B32_e64, op.V_PERMLANE_XOR_B32_e64, op.V_PERMLANE_IDX_GEN_B32_e64:
		for _, selector := range sources[1:] {
			if p.OperandAt(selector).IsReg() && !p.isSGPR(p.OperandAt(selector)) {
				p.replaceWithReadFirstLane(selector)
			}
		}
	}
	busSlotsLeft, literalsLeft := p.st.ConstantBusLimit(p.Opcode(i)), p.st.LiteralLimit(info)
	usedSGPRs := make([]target.Reg, 0, 3)
	if first := p.findUsedSGPR(i, sources); first != target.NoReg {
		usedSGPRs, busSlotsLeft = append(usedSGPRs, first), busSlotsLeft-1
	}
	for _, ref := range sources {
		switch source := p.OperandAt(ref); {
		case !source.IsReg():
			if p.st.IsInlineConstant(source, info.Operands[ref.Index].Type) {
				continue
			}
			if literalsLeft <= 0 || busSlotsLeft <= 0 {
				p.legalizeOpWithMove(ref, remarkLiteral)
			}
			literalsLeft, busSlotsLeft = literalsLeft-1, busSlotsLeft-1
		case !p.isSGPR(source) || slices.Contains(usedSGPRs, source.Reg()):
		case busSlotsLeft > 0:
			usedSGPRs, busSlotsLeft = append(usedSGPRs, source.Reg()), busSlotsLeft-1
		default:
			p.legalizeOpWithMove(ref, remarkConstantBus)
		}
	}
	p.legalizeFMACAddend(i)
	for n, ref := range sources {
		if p.isSGPR(p.OperandAt(ref)) && p.st.ReadsPackedFP32HighHalf(p.Function, i, n) {
			p.legalizeOpWithMove(ref, remarkNeedsVGPR)
		}
	}
}

// findUsedSGPR returns the SGPR that has priority on the constant bus: one that must be an SGPR, or else one that is read twice.
// It returns NoReg if there is none.
func (p *pass) findUsedSGPR(i mir.InstrID, sources []mir.OperandRef) target.Reg {
	if implicit := isa.FindImplicitSGPRRead(p.Function, i); implicit != target.NoReg {
		return implicit
	}
	for _, ref := range sources {
		if p.OperandAt(ref).IsReg() && p.st.ClassRegFiles(p.Desc(i).Operands[ref.Index].Class) == isa.SGPR {
			return p.OperandAt(ref).Reg()
		}
	}
	for n, ref := range sources {
		r := p.OperandAt(ref).Reg()
		if p.regFiles(r) == isa.SGPR && slices.ContainsFunc(sources[n+1:], func(other mir.OperandRef) bool { return p.OperandAt(other).Reg() == r }) {
			return r
		}
	}
	return target.NoReg
}
