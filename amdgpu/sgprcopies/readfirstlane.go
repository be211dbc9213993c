package sgprcopies

import (
	"mirstep/amdgpu/isa"
	"mirstep/amdgpu/isa/op"
	"mirstep/mir"
	"mirstep/mir/target"
	"mirstep/pipeline"
)

var ruleReadFirstLane = &pipeline.Rule{Name: "readfirstlane", Kind: kindReadFirstLane, Label: "scalar", SummaryTemplate: "stays scalar, through V_READFIRSTLANE_B32",
	Description: "The pass assumes that a value that is copied to an SGPR is uniform, so it reads the first active lane, once per 32 bits."}

// lowerToReadFirstLane replaces a copy that stays scalar by one V_READFIRSTLANE_B32 per 32 bits.
//
//	%1:sreg_32 = COPY %0:vgpr_32  =>  %1:sreg_32_xm0 = V_READFIRSTLANE_B32 %0, implicit $exec
func (p *pass) lowerToReadFirstLane(c *v2sCopyInfo) {
	i := c.instr
	if !p.HasInstr(i) {
		return
	}
	p.BeginStep(ruleReadFirstLane, i, pipeline.Cause{Step: c.step, Reason: reasonScored})
	b, dst, src := p.builderBefore(i), p.Result(i), withoutFlags(p.Operand(i, 1))
	p.ConstrainRegClass(dst, isa.SReg_32_XM0)
	switch bits := p.sizeInBits(p.st.SubRegClass(p.RegClass(src.Reg()), src.SubReg())); bits {
	case 16:
		p.SetRegClass(dst, isa.SReg_32_XM0)
		b.emitDef(dst, op.V_READFIRSTLANE_B32, mir.Use(b.emitAnyExt16(isa.VGPR_32, src)))
	case 32:
		b.emitDef(dst, op.V_READFIRSTLANE_B32, src)
		p.constrainForReadFirstLane(src)
	default:
		channels := make([]mir.Operand, bits/32)
		for n := range channels {
			channels[n] = b.emitReadFirstLane(b.extractSubRegOrImm(src, p.st.SubRegFromChannel(n, 1), isa.VGPR_32))
		}
		b.emitRegSequence(dst, channels...)
	}
	p.Erase(i)
}

// legalizeUniformOperand replaces the register at ref by its first active lane, if it is a virtual vector register. Unless
// constraint is NoClass, the new register is also in that class.
func (p *pass) legalizeUniformOperand(ref mir.OperandRef, constraint target.RegClass) {
	vector := p.OperandAt(ref).Reg()
	if !vector.IsVirtual() || !p.regFiles(vector).HasVectorRegisters() {
		return
	}
	p.AddNote(remarkReadFirstLane, p.OperandAt(ref))
	p.SetReg(ref, p.builderBefore(ref.Instr).readlaneVGPRToSGPR(vector, constraint))
}

// readlaneVGPRToSGPR returns a new SGPR with the first active lane of vector, like the SIInstrInfo function of that name.
func (b builder) readlaneVGPRToSGPR(vector target.Reg, constraint target.RegClass) target.Reg {
	class := b.equivalentClass(vector, isa.SGPR)
	if constraint != target.NoRegClass {
		class = b.st.CommonSubClass(class, constraint)
	}
	sgpr, source := b.NewReg(class), mir.Use(vector)
	channels := make([]mir.Operand, b.sizeInBits(b.RegClass(vector))/32)
	if b.regFiles(vector)&isa.AGPR != 0 {
		source = b.emitValue(b.equivalentClass(vector, isa.VGPR), target.COPY, source)
	}
	if len(channels) == 1 {
		b.emitDef(sgpr, op.V_READFIRSTLANE_B32, source)
		return sgpr
	}
	for n := range channels {
		channels[n] = b.emitValue(isa.SGPR_32, op.V_READFIRSTLANE_B32, source.WithSubReg(b.st.SubRegFromChannel(n, 1)))
	}
	b.emitRegSequence(sgpr, channels...)
	return sgpr
}

// replaceWithReadFirstLane replaces the 32-bit operand at ref, including its subregister index, by its first active lane.
func (p *pass) replaceWithReadFirstLane(ref mir.OperandRef) {
	p.AddNote(remarkReadFirstLane, p.OperandAt(ref))
	p.SetOperand(ref, p.builderBefore(ref.Instr).emitReadFirstLane(p.OperandAt(ref)))
}

// constrainForReadFirstLane constrains the register of source so that V_READFIRSTLANE_B32 can read the operand, including its
// subregister index.
func (p *pass) constrainForReadFirstLane(source mir.Operand) {
	srcClass := p.st.InstrDesc(op.V_READFIRSTLANE_B32).Operands[1].Class
	p.ConstrainRegClass(source.Reg(), p.st.MatchingSuperRegClass(p.RegClass(source.Reg()), source.SubReg(), srcClass))
}
