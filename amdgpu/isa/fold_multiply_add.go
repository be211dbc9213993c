package isa

// The part of SIInstrInfo::foldImmediate that gives a multiply-add a literal factor or addend.

import (
	"slices"

	"mirstep/amdgpu/isa/op"
	"mirstep/mir"
	"mirstep/mir/target"
	"mirstep/pipeline"
)

// literalOpcodes holds the forms of a multiply-add with a literal factor (getNewFMAMKInst in LLVM) and with a literal addend
// (getNewFMAAKInst).
type literalOpcodes struct{ factor, addend target.Opcode }

var literalOpcodesByMAD = map[target.Opcode]literalOpcodes{
	op.V_MAD_F32_e64: {op.V_MADMK_F32, op.V_MADAK_F32}, op.V_MAC_F32_e64: {op.V_MADMK_F32, op.V_MADAK_F32},
	op.V_MAD_F16_e64: {op.V_MADMK_F16, op.V_MADAK_F16}, op.V_MAC_F16_e64: {op.V_MADMK_F16, op.V_MADAK_F16},
	op.V_FMA_F32_e64: {op.V_FMAMK_F32, op.V_FMAAK_F32}, op.V_FMAC_F32_e64: {op.V_FMAMK_F32, op.V_FMAAK_F32},
	op.V_FMA_F64_e64: {op.V_FMAMK_F64, op.V_FMAAK_F64}, op.V_FMAC_F64_e64: {op.V_FMAMK_F64, op.V_FMAAK_F64},
	op.V_FMA_F16_e64: {op.V_FMAMK_F16, op.V_FMAAK_F16}, op.V_FMAC_F16_e64: {op.V_FMAMK_F16, op.V_FMAAK_F16},
	op.V_FMAC_F16_t16_e64: {op.V_FMAMK_F16, op.V_FMAAK_F16}, op.V_FMAC_F16_fake16_e64: {op.V_FMAMK_F16, op.V_FMAAK_F16},
}

var modifierNames = []target.OperandName{Src0Mods, Src1Mods, Src2Mods, Clamp, OMod, OpSel}

// A madFolder folds an immediate into the multiply-add instr.
type madFolder struct {
	*pipeline.PassContext
	st    *Subtarget
	instr mir.InstrID
}

// srcRef locates src0, src1 or src2.
func (m madFolder) srcRef(n int) mir.OperandRef {
	return mir.OperandRef{Instr: m.instr, Index: m.Desc(m.instr).NamedOperandIndex(SrcOperandNames[n])}
}

func (m madFolder) isSGPR(o mir.Operand) bool {
	return o.IsReg() && m.st.RegFiles(m.Function, o.Reg()) == SGPR
}

// findMoveImm returns the source of the move-immediate instruction that defines o, and whether it is an inline constant.
func (m madFolder) findMoveImm(o mir.Operand) (imm mir.Operand, isMove, isInline bool) {
	def := m.VRegDef(o.Reg())
	if o.Reg().IsPhysical() {
		def = m.findUniqueInstr(o.Reg(), mir.IsDef)
	}
	if def == mir.NoInstr || !m.Desc(def).Is(target.MoveImm) {
		return imm, false, false
	}
	return m.Operand(def, 1), true, m.st.IsInlineConstant(m.Operand(def, 1), m.Desc(def).Operands[1].Type)
}

func (m madFolder) hasOneUse(r target.Reg) bool {
	return r.IsVirtual() && m.CountUses(r, mir.WithoutDebug, 2) == 1 || r.IsPhysical() && m.findUniqueInstr(r, 0) != mir.NoInstr
}

// findUniqueInstr returns the only instruction that defines (defFlag is IsDef) or reads (defFlag is 0) the physical register r,
// or NoInstr. LLVM treats such a register as if it were in SSA form.
func (m madFolder) findUniqueInstr(r target.Reg, defFlag mir.RegFlags) (unique mir.InstrID) {
	for i := range m.AllInstrs() {
		if slices.ContainsFunc(m.Operands(i), func(o mir.Operand) bool { return o.Reg() == r && o.Flags&mir.IsDef == defFlag }) && !m.Opcode(i).IsDebug() {
			if unique != mir.NoInstr {
				return mir.NoInstr
			}
			unique = i
		}
	}
	return unique
}

// fold replaces constReg, which holds value, by a literal, and reports whether it did.
//
//	%2 = V_FMA_F32_e64 0, %0, 0, %1, 0, %k, 0, 0  =>  %2 = V_FMAAK_F32 %0, %1, <value of %k>
func (m madFolder) fold(opcodes literalOpcodes, constReg target.Reg, value int64) bool {
	info := m.Desc(m.instr)
	if slices.ContainsFunc(modifierNames, func(name target.OperandName) bool {
		return info.HasNamedOperand(name) && m.Operand(m.instr, info.NamedOperandIndex(name)).Imm() != 0
	}) ||
		m.st.IsInlineConstant(mir.Imm(value), info.Operands[m.srcRef(0).Index].Type) {
		return false
	}
	x, y, addend := m.OperandAt(m.srcRef(0)), m.OperandAt(m.srcRef(1)), m.OperandAt(m.srcRef(2))
	hasSingleBusSlot := m.st.ConstantBusLimit(m.Opcode(m.instr)) < 2
	if addend.Reg() == constReg {
		return (!hasSingleBusSlot || m.freeConstantBus()) && m.convertToLiteralForm(ruleConstantAddend, opcodes.addend, func() {
			m.SetOperand(m.srcRef(2), mir.Imm(m.st.extractSubregFromImm(value, addend.SubReg())))
		})
	}
	if x.Reg() == constReg {
		x, y = y, x
	}
	// If the addend is a literal too, it is left for a later fold, which gives the better form.
	if _, isMove, isInline := m.findMoveImm(addend); y.Reg() != constReg || !x.IsReg() || hasSingleBusSlot && m.isSGPR(x) || !addend.IsReg() || m.isSGPR(addend) || isMove && !isInline {
		return false
	}
	return m.convertToLiteralForm(ruleConstantFactor, opcodes.factor, func() {
		src0 := m.OperandAt(m.srcRef(0))
		m.SetOperand(m.srcRef(0), src0.WithReg(x.Reg()).WithSubReg(x.SubReg()).Without(mir.Killed).With(x.Flags&mir.Killed))
		m.SetOperand(m.srcRef(1), mir.Imm(m.st.extractSubregFromImm(value, y.SubReg())))
	})
}

// freeConstantBus folds an inline constant into a factor if possible, and reports whether the constant bus is free for a literal.
func (m madFolder) freeConstantBus() bool {
	for n := range 2 {
		factor := m.OperandAt(m.srcRef(n))
		if imm, _, isInline := m.findMoveImm(factor); isInline && m.hasOneUse(factor.Reg()) {
			m.BeginStep(ruleInlineFactor, m.instr)
			if n == 1 {
				m.SetOperand(m.srcRef(1), m.OperandAt(m.srcRef(0)))
			}
			m.SetOperand(m.srcRef(0), imm)
			return true
		}
		if m.isSGPR(factor) {
			return false
		}
	}
	return true
}

// convertToLiteralForm changes the opcode, calls setLiteral and removes the modifiers. It reports whether the subtarget allows
// that.
func (m madFolder) convertToLiteralForm(rule *pipeline.Rule, opcode target.Opcode, setLiteral func()) bool {
	// With true16, the 16-bit forms need different register classes, and LLVM does not fold.
	if !m.st.hasEncoding(opcode) || m.st.hasTrue16Insts && (opcode == op.V_FMAMK_F16 || opcode == op.V_FMAAK_F16) {
		return false
	}
	m.BeginStep(rule, m.instr)
	setLiteral()
	for _, name := range slices.Backward(modifierNames) {
		if n := m.Desc(m.instr).NamedOperandIndex(name); n >= 0 {
			m.RemoveOperand(mir.OperandRef{Instr: m.instr, Index: n})
		}
	}
	m.SetOpcode(m.instr, opcode)
	if src1 := m.srcRef(1); rule == ruleConstantAddend && !m.st.IsLegalRegOperand(m.Function, m.OperandAt(src1), m.Desc(m.instr).Operands[src1.Index].Class) && !m.st.TryCommuteVOP2(m.Editor, m.instr) {
		m.st.LegalizeOpWithMove(m.Editor, src1)
	}
	return true
}
