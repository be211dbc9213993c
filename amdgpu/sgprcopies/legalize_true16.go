package sgprcopies

// Scalar code keeps 16-bit values in 32-bit registers, whereas true16 vector code has 16-bit registers. These functions adjust an
// operand whose register has the other size.

import (
	"mirstep/amdgpu/isa"
	"mirstep/mir"
	"mirstep/mir/target"
	"mirstep/pipeline"
)

var remarkTrue16 = &pipeline.Remark{Name: "true16", Format: "%s has 16 bits, and is extended for a 32-bit operand."}

// hasLo16SubClass reports whether narrow is a 16-bit class that can contain the lo16 subregister of a register of class wide.
func (p *pass) hasLo16SubClass(wide, narrow target.RegClass) bool {
	return p.sizeInBits(narrow) == 16 && p.st.MatchingSuperRegClass(wide, isa.Lo16, narrow) != target.NoRegClass
}

// legalizeOperandVALUt16 adjusts the VGPR at ref to the size that the opcode requires, by reading its lo16 or by extending it.
func (p *pass) legalizeOperandVALUt16(ref mir.OperandRef) {
	if !p.st.UseRealTrue16Insts || ref.Index == 0 || ref.Index >= len(p.Desc(ref.Instr).Operands) {
		return
	}
	source, expected := p.OperandAt(ref), p.Desc(ref.Instr).Operands[ref.Index].Class
	if !source.Reg().IsVirtual() || !p.isVGPR(source) {
		return
	}
	if actual := p.RegClass(source.Reg()); p.hasLo16SubClass(actual, expected) {
		p.SetOperand(ref, source.WithSubReg(isa.Lo16))
	} else if p.hasLo16SubClass(expected, actual) {
		p.widenOperand(ref)
	}
}

// legalizeOperandsVALUt16 applies legalizeOperandVALUt16 to every source of i.
func (p *pass) legalizeOperandsVALUt16(i mir.InstrID) {
	for n := 1; p.st.UseRealTrue16Insts && n < len(p.Desc(i).Operands); n++ {
		p.legalizeOperandVALUt16(operandRef(i, n))
	}
}

func (p *pass) widenOperand(ref mir.OperandRef) {
	p.AddNote(remarkTrue16, p.OperandAt(ref))
	p.SetReg(ref, p.builderBefore(ref.Instr).emitAnyExt16(isa.VGPR_32, mir.Use(p.OperandAt(ref).Reg())))
}

// widenRemaining16BitOperands extends the 16-bit VGPRs that i reads as 32 bits. LLVM does that in only some of its rewrites.
func (p *pass) widenRemaining16BitOperands(i mir.InstrID) {
	if !p.st.UseRealTrue16Insts || !p.HasInstr(i) {
		return
	}
	for n, expected := range p.Desc(i).Operands {
		if o := p.Operand(i, n); o.IsUse() && p.RegClass(o.Reg()) == isa.VGPR_16 && p.sizeInBits(expected.Class) == 32 && !p.ReproduceBug(bugTrue16NarrowOperand) {
			p.widenOperand(operandRef(i, n))
		}
	}
}
