package sgprcopies

import (
	"mirstep/amdgpu/isa"
	"mirstep/amdgpu/isa/op"
	"mirstep/mir"
	"mirstep/mir/target"
)

// A builder inserts instructions in order at one insertion point, with one debug location, like LLVM's BuildMI.
type builder struct {
	*pass
	insertPoint mir.InsertPoint
	attrs       mir.Attrs
}

// builderBefore returns a builder that inserts before i, with the debug location of i.
func (p *pass) builderBefore(i mir.InstrID) builder { return p.builderAt(p.InsertPointBefore(i), i) }

// builderAt returns a builder that inserts at insertPoint, with the debug location of locationSource.
func (p *pass) builderAt(insertPoint mir.InsertPoint, locationSource mir.InstrID) builder {
	return builder{p, insertPoint, mir.Attrs{DebugLoc: p.Attrs(locationSource).DebugLoc}}
}

// withFlagsOf returns a builder that gives new instructions the flags of i, such as nsw.
func (b builder) withFlagsOf(i mir.InstrID) builder {
	b.attrs.Flags = b.Attrs(i).Flags
	return b
}

func (b builder) emit(opcode target.Opcode, operands ...mir.Operand) mir.InstrID {
	return b.Insert(b.insertPoint, b.attrs, opcode, operands...)
}

// emitDef emits an instruction that defines result.
func (b builder) emitDef(result target.Reg, opcode target.Opcode, sources ...mir.Operand) mir.InstrID {
	operands := make([]mir.Operand, 0, 12)
	return b.emit(opcode, append(append(operands, mir.Def(result)), sources...)...)
}

// emitValue emits an instruction that defines a new register of class, and returns a use of that register.
func (b builder) emitValue(class target.RegClass, opcode target.Opcode, sources ...mir.Operand) mir.Operand {
	result := b.NewReg(class)
	b.emitDef(result, opcode, sources...)
	return mir.Use(result)
}

func (b builder) emitReadFirstLane(source mir.Operand) mir.Operand {
	return b.emitValue(isa.SReg_32_XM0, op.V_READFIRSTLANE_B32, source)
}

// emitRegSequence combines 32-bit channels into result, lowest first.
func (b builder) emitRegSequence(result target.Reg, channels ...mir.Operand) mir.InstrID {
	operands := make([]mir.Operand, 0, 8)
	for n, channel := range channels {
		operands = append(operands, channel, mir.SubRegIndexOperand(b.st.SubRegFromChannel(n, 1)))
	}
	return b.emitDef(result, target.REG_SEQUENCE, operands...)
}

// emitRegSequence16 combines two 16-bit values into result.
func (b builder) emitRegSequence16(result target.Reg, low, high mir.Operand) {
	b.emitDef(result, target.REG_SEQUENCE, low, mir.SubRegIndexOperand(isa.Lo16), high, mir.SubRegIndexOperand(isa.Hi16))
}

// emitAnyExt16 returns a new register of class whose lo16 is low and whose hi16 is undefined.
func (b builder) emitAnyExt16(class target.RegClass, low mir.Operand) target.Reg {
	result := b.NewReg(class)
	b.emitRegSequence16(result, low, b.emitValue(isa.VGPR_16, target.IMPLICIT_DEF))
	return result
}

// extractSubRegOrImm returns the part of source that subReg selects: an immediate, a physical subregister, or a copy in a new
// register of class. It corresponds to SIInstrInfo::buildExtractSubRegOrImm and buildExtractSubReg.
func (b builder) extractSubRegOrImm(source mir.Operand, subReg target.SubReg, class target.RegClass) mir.Operand {
	switch r := source.Reg(); {
	case source.IsImm():
		return mir.Imm(int64(int32(source.Imm() >> b.st.SubRegInfo(subReg).Offset)))
	case r.IsVirtual():
		return b.emitValue(class, target.COPY, mir.Use(r).WithSubReg(b.st.ComposeSubRegIndices(source.SubReg(), subReg)))
	case r.IsPhysical():
		return mir.Use(b.st.PhysSubReg(r, subReg))
	}
	b.AbortUnsupported(b.insertPoint.Before, "an operand that is neither a register nor an immediate cannot be split into subregisters")
	return source
}

// extractHalf extracts Sub0 or Sub1 of a 64-bit source, in the register file of the source.
func (b builder) extractHalf(source mir.Operand, subReg target.SubReg) mir.Operand {
	return b.extractSubRegOrImm(source, subReg, b.st.SubRegClass(b.RegClass(source.Reg()), isa.Sub0))
}

// withoutFlags returns source without register flags, so that it can be read more than once.
func withoutFlags(source mir.Operand) mir.Operand {
	if !source.IsReg() {
		return source
	}
	return mir.Use(source.Reg()).WithSubReg(source.SubReg())
}

var immZero = mir.Imm(0)
