package sgprcopies

// The part of legalizeOperands for PHI and REG_SEQUENCE, whose inputs must be in the register file of their result.

import (
	"mirstep/amdgpu/isa"
	"mirstep/amdgpu/isa/op"
	"mirstep/mir"
	"mirstep/mir/target"
)

// phiInputClass returns the class that every input of the vector PHI i must have.
func (p *pass) phiInputClass(i mir.InstrID) target.RegClass {
	representative, hasVectorInput := target.NoReg, false
	for _, input := range p.Operands(i)[1:] {
		if r := input.Reg(); r.IsVirtual() && (p.regFiles(r).HasVectorRegisters() || !hasVectorInput) {
			representative, hasVectorInput = r, p.regFiles(r).HasVectorRegisters()
		}
	}
	switch result := p.Result(i); {
	case !hasVectorInput && p.RegClass(result) == isa.VReg_1:
		return isa.VReg_1
	case p.regFiles(result) == isa.AGPR:
		return p.equivalentClass(representative, isa.AGPR)
	}
	return p.equivalentClass(representative, isa.VGPR)
}

// legalizePHI copies each input of another class at the end of its predecessor.
func (p *pass) legalizePHI(i mir.InstrID) {
	class := p.phiInputClass(i)
	for n := 1; n < len(p.Operands(i)); n += 2 {
		if input := p.Operand(i, n); input.Reg().IsVirtual() && !p.hasClass(input, class) {
			p.builderAt(p.InsertPointBeforeTerminators(p.Operand(i, n+1).Block()), i).legalizeGenericOperand(operandRef(i, n), class)
		}
	}
}

func (p *pass) legalizeRegSequence(i mir.InstrID) {
	if p.regFiles(p.Result(i))&isa.VGPR == 0 {
		return
	}
	for n := 1; n < len(p.Operands(i)); n += 2 {
		ref := operandRef(i, n)
		if r := p.OperandAt(ref).Reg(); r.IsVirtual() && p.equivalentClass(r, isa.VGPR) != p.RegClass(r) {
			p.builderBefore(i).legalizeGenericOperand(ref, p.equivalentClass(r, isa.VGPR))
			p.SetOperand(ref, p.OperandAt(ref).With(mir.Killed))
		}
	}
}

func (p *pass) hasClass(o mir.Operand, class target.RegClass) bool {
	return p.st.SubClassWithSubReg(p.RegClass(o.Reg()), o.SubReg()) == class
}

// legalizeGenericOperand makes the register operand at ref read a copy of exactly class, unless it has that class already.
func (b builder) legalizeGenericOperand(ref mir.OperandRef, class target.RegClass) {
	source := b.OperandAt(ref)
	if b.hasClass(source, class) {
		return
	}
	b.AddNote(remarkSameFile, source)
	result := b.NewReg(class)
	copyInstr := b.emitDef(result, target.COPY, mir.Use(source.Reg()))
	b.SetReg(ref, result)
	def := b.VRegDef(source.Reg())
	if def == mir.NoInstr {
		return
	}
	if class != isa.VReg_1 {
		b.foldImmediate(copyInstr, def)
	}
	// The implicit use of exec prevents later passes from moving the copy to where other lanes are active.
	if b.st.ClassRegFiles(class) != isa.SGPR && b.FindUseOperand(copyInstr, isa.EXEC) < 0 && !b.isImplicitDef(def) {
		b.AddOperand(copyInstr, mir.Use(isa.EXEC).With(mir.Implicit))
	}
}

// isImplicitDef reports whether def is an IMPLICIT_DEF, or a chain of copies of one.
func (p *pass) isImplicitDef(def mir.InstrID) bool {
	// The bound terminates a cycle of copies, which can occur only in unreachable code.
	for range p.InstrLimit() {
		if def == mir.NoInstr || p.Opcode(def) != target.COPY {
			break
		}
		def = p.VRegDef(p.Operand(def, 1).Reg())
	}
	return def != mir.NoInstr && p.Opcode(def) == target.IMPLICIT_DEF
}

// moveImmOpcodes are the candidates for replacing a copy of an immediate. The first one that accepts the destination class is
// used.
var moveImmOpcodes = []target.Opcode{op.S_MOV_B32, op.V_MOV_B32_e32, op.S_MOV_B64, op.V_MOV_B64_PSEUDO, op.V_ACCVGPR_WRITE_B32_e64}

// foldImmediate turns copyInstr, a full copy of the result of def, into a move if def moves an immediate. It is the COPY case of
// SIInstrInfo::foldImmediate, as legalizeGenericOperand calls it.
func (p *pass) foldImmediate(copyInstr, def mir.InstrID) {
	if !p.Desc(def).Is(target.MoveImm) || p.Opcode(def) == op.V_MOV_B32_e64 || !p.Operand(def, 1).IsImm() || p.sizeInBits(p.RegClass(p.Result(def))) == 16 {
		return
	}
	source, constant := p.Result(def), p.Operand(def, 1)
	// A literal with other uses is cheaper to keep in its register.
	if p.sizeInBits(p.RegClass(source)) == 32 && !p.st.IsInlinableLiteral32(constant.Imm()) && p.CountUses(source, mir.WithoutDebug, 2) > 1 {
		return
	}
	for _, move := range moveImmOpcodes {
		operandInfos := p.st.InstrDesc(move).Operands
		if !p.ConstrainRegClass(p.Result(copyInstr), operandInfos[0].Class) {
			continue
		}
		if isa.CanUseLiteral(operandInfos[1].Type) || p.st.IsInlineConstant(constant, operandInfos[1].Type) {
			p.SetOpcode(copyInstr, move)
			p.SetOperand(operandRef(copyInstr, 1), constant)
			p.AddImplicitOperands(copyInstr)
		}
		return
	}
}
