package isa

// The peephole-opt hook that folds an immediate into a COPY or a multiply-add.

import (
	"math/bits"
	"slices"
	"strings"

	"mirstep/amdgpu/isa/op"
	"mirstep/mir"
	"mirstep/mir/target"
	"mirstep/pipeline"
)

var (
	ruleConstantMove = &pipeline.Rule{Name: "constant-move", Kind: "fold", SummaryTemplate: "of an immediate became {opcode}",
		Description: "A move of the immediate needs no source register. An immediate with other uses is folded only if it needs no literal."}
	ruleConstantFactor = &pipeline.Rule{Name: "constant-factor", Kind: "fold", Description: "This opcode encodes one factor as a literal."}
	ruleConstantAddend = &pipeline.Rule{Name: "constant-addend", Kind: "fold", Description: "This opcode encodes the addend as a literal."}
	ruleInlineFactor   = &pipeline.Rule{Name: "inline-factor", Kind: "fold", SummaryTemplate: "now has an inline constant as a factor",
		Description: "That frees the constant bus for a literal addend."}
)

// ConstValDefinedInReg returns the constant that i defines, if i is a move, bit reversal or complement of an immediate. It corresponds to
// SIInstrInfo::getConstValDefinedInReg.
func (*Subtarget) ConstValDefinedInReg(f *mir.Function, i mir.InstrID) (value int64, found bool) {
	operands := f.Operands(i)
	if len(operands) < 2 || !operands[1].IsImm() {
		return 0, false
	}
	value = operands[1].Imm()
	switch f.Opcode(i) {
	case op.S_MOV_B32, op.S_MOVK_I32, op.S_MOV_B64, op.S_MOV_B64_IMM_PSEUDO, op.V_MOV_B32_e32, op.V_MOV_B64_e32, op.V_MOV_B64_PSEUDO,
		op.V_ACCVGPR_WRITE_B32_e64, op.AV_MOV_B32_IMM_PSEUDO, op.AV_MOV_B64_IMM_PSEUDO:
		return value, true
	case op.S_BREV_B32, op.V_BFREV_B32_e32, op.V_BFREV_B32_e64:
		return int64(int32(bits.Reverse32(uint32(value)))), true
	case op.S_NOT_B32, op.V_NOT_B32_e32, op.V_NOT_B32_e64:
		return int64(^int32(value)), true
	}
	return 0, false
}

// extractSubregFromImm returns the sign-extended bits of value that subReg selects, like the SIInstrInfo function of that name.
func (st *Subtarget) extractSubregFromImm(value int64, subReg target.SubReg) int64 {
	if subReg == target.NoSubReg {
		return value
	}
	return mir.SignExtend(value>>st.SubRegInfo(subReg).Offset, st.SubRegInfo(subReg).Bits)
}

// FoldImmediate corresponds to SIInstrInfo::foldImmediate. It folds the constant in constReg into user, which must be a COPY or a
// multiply-add, and reports whether it did.
func (st *Subtarget) FoldImmediate(r *pipeline.PassContext, user mir.InstrID, constReg target.Reg) bool {
	opcodes, isMultiplyAdd := literalOpcodesByMAD[r.Opcode(user)]
	if !isMultiplyAdd && r.Opcode(user) != target.COPY {
		return false
	}
	def := r.VRegDef(constReg)
	value, found := st.ConstValDefinedInReg(r.Function, def)
	hasMultipleUses := r.CountUses(constReg, mir.WithoutDebug, 2) > 1
	switch {
	case !found:
		return false
	case !isMultiplyAdd:
		return st.foldIntoCopy(r, user, value, hasMultipleUses)
	case hasMultipleUses || !(madFolder{r, st, user}).fold(opcodes, constReg, value):
		return false
	}
	r.Erase(def)
	return true
}

// moveOpcodes are the candidates for replacing a COPY, in the order in which LLVM tries them.
var moveOpcodes = []target.Opcode{op.S_MOV_B32, op.V_MOV_B32_e32, op.S_MOV_B64, op.V_MOV_B64_PSEUDO, op.V_ACCVGPR_WRITE_B32_e64}

// foldIntoCopy turns the COPY i of a register that holds value into a move of value.
//
//	%0:sreg_32 = S_MOV_B32 7
//	%1:vgpr_32 = COPY %0      =>  %1:vgpr_32 = V_MOV_B32_e32 7, implicit $exec
func (st *Subtarget) foldIntoCopy(r *pipeline.PassContext, i mir.InstrID, value int64, hasMultipleUses bool) (folded bool) {
	result, source := r.Result(i), r.Operand(i, 1)
	if size := st.RegClassInfo(r.RegClass(source.Reg())).Bits; hasMultipleUses && (size == 64 && source.SubReg() != target.NoSubReg || size == 32 && !st.IsInlinableLiteral32(value)) {
		return false
	}
	// A 16-bit constant is folded only into the lo16 subregister of a physical SGPR or AGPR, as a move to the 32-bit register.
	is16Bit := source.SubReg() != target.NoSubReg && st.SubRegInfo(source.SubReg()).Bits == 16
	if is16Bit {
		if !result.IsPhysical() || !strings.HasSuffix(st.PhysReg(result).Name, "_lo16") {
			return false
		}
		result = st.PhysRegByName(strings.TrimSuffix(st.PhysReg(result).Name, "_lo16"))
	}
	constant := mir.Imm(st.extractSubregFromImm(value, source.SubReg()))
	n := slices.IndexFunc(moveOpcodes, func(move target.Opcode) bool {
		return st.IsLegalRegOperand(r.Function, mir.Use(result), st.InstrDesc(move).Operands[0].Class)
	})
	// For a full physical register, LLVM tries only the first move opcode.
	if n < 0 || n > 0 && !result.IsVirtual() && (!is16Bit || moveOpcodes[n] != op.V_ACCVGPR_WRITE_B32_e64) {
		return false
	}
	move := st.InstrDesc(moveOpcodes[n])
	r.BeginStepIfEdited(ruleConstantMove, i, func() {
		r.ConstrainRegClass(result, move.Operands[0].Class)
		folded = CanUseLiteral(move.Operands[1].Type) || st.IsInlineConstant(constant, move.Operands[1].Type)
		if !folded {
			r.SetRule(ruleNoLiteral)
			return
		}
		r.SetOpcode(i, moveOpcodes[n])
		r.SetReg(mir.OperandRef{Instr: i}, result)
		r.SetOperand(mir.OperandRef{Instr: i, Index: 1}, constant)
		r.AddImplicitOperands(i)
	})
	return folded
}

var ruleNoLiteral = &pipeline.Rule{Name: "no-literal", Kind: "decline", SummaryTemplate: "was not folded, but its class was constrained",
	Description: "LLVM constrains the register class before it finds that the move accepts no literal."}
