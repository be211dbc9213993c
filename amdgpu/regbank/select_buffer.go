package regbank

// This file lowers scalar buffer loads in regbankselect.

import (
	"mirstep/amdgpu/isa"
	"mirstep/amdgpu/isa/op"
	"mirstep/mir"
	"mirstep/mir/target"
)

// vectorBufferLoads corresponds to getSBufferLoadCorrespondingBufferLoadOpcode.
var vectorBufferLoads = map[target.Opcode]target.Opcode{
	op.G_AMDGPU_S_BUFFER_LOAD:        op.G_AMDGPU_BUFFER_LOAD,
	op.G_AMDGPU_S_BUFFER_LOAD_UBYTE:  op.G_AMDGPU_BUFFER_LOAD_UBYTE,
	op.G_AMDGPU_S_BUFFER_LOAD_SBYTE:  op.G_AMDGPU_BUFFER_LOAD_SBYTE,
	op.G_AMDGPU_S_BUFFER_LOAD_USHORT: op.G_AMDGPU_BUFFER_LOAD_USHORT,
	op.G_AMDGPU_S_BUFFER_LOAD_SSHORT: op.G_AMDGPU_BUFFER_LOAD_SSHORT,
}

// bufferOffset is an offset decomposed into the three terms that a MUBUF instruction adds: voffset, soffset and an
// immediate.
type bufferOffset struct {
	vector, scalar target.Reg
	immediate      uint32
	// constantTotal is the whole offset if that is a constant, and otherwise 0.
	constantTotal uint32
}

// applyMappingSBufferLoad replaces a scalar buffer load whose descriptor or offset is in vgpr by vector buffer loads. A
// descriptor in vgpr also requires a waterfall loop.
func applyMappingSBufferLoad(m *mapper) {
	if m.mapping[0].bank == sgpr {
		return
	}
	m.SetRule(ruleVectorBuffer)
	result, descriptor := m.result(), m.operand(1)
	part, count, align := dstReg(result), 1, uint32(1)
	if t := m.typeOf(result); t.SizeInBits() == 256 || t.SizeInBits() == 512 {
		part, count, align = dstInBank(vgpr, t.NarrowTo(128)), t.SizeInBits()/128, uint32(t.SizeInBits()/8)
	}
	offset := m.buildBufferOffsets(m.operand(2), align)
	memType := mir.Scalar((m.typeOfDst(part).SizeInBits() + 7) &^ 7)
	access, index := mir.InvariantLoad(memType, 4).WithOffsetAndType(int64(offset.constantTotal), memType), m.buildConstant(vgpr32, 0)
	parts := make([]target.Reg, count)
	for n := range int64(count) {
		parts[n] = m.materializeDst(part)
		attrs := m.attrs
		attrs.MemOperands = m.Intern(access.String())
		m.Insert(m.insertPoint, attrs, vectorBufferLoads[m.Opcode(m.instr)], mir.Def(parts[n]), mir.Use(descriptor), mir.Use(index),
			mir.Use(offset.vector), mir.Use(offset.scalar), mir.Imm(int64(offset.immediate)+16*n), mir.Imm(0), mir.Imm(0))
		// LLVM advances the memory operand one load late, and by the whole offset each time. That is harmless, because the
		// operand has no pointer.
		if n > 0 {
			access = access.WithOffsetAndType(int64(offset.constantTotal)+16*n, memType)
		}
	}
	m.eraseInstr(m.instr)
	m.executeInWaterfallLoop(m.VRegDef(parts[0]), m.VRegDef(parts[count-1]), descriptor)
	if count > 1 {
		m.buildMerge(dstReg(result), parts...)
	}
}

// buildBufferOffsets decomposes the offset in r, like setBufferOffsets.
func (m *mapper) buildBufferOffsets(r target.Reg, align uint32) bufferOffset {
	if value, isConstant := m.constantValue(r); isConstant {
		if scalar, immediate, ok := m.splitMUBUFOffset(uint32(value), align); ok {
			return bufferOffset{m.buildConstant(vgpr32, 0), m.buildConstant(sgpr32, int64(scalar)), immediate, uint32(value)}
		}
	}
	base, offset := m.baseWithConstantOffset(r)
	if scalar, immediate, ok := m.splitMUBUFOffset(offset, align); ok && int32(offset) > 0 {
		if m.bankOf(base) == vgpr {
			return bufferOffset{vector: base, scalar: m.buildConstant(sgpr32, int64(scalar)), immediate: immediate}
		} else if scalar == 0 {
			return bufferOffset{vector: m.buildConstant(vgpr32, 0), scalar: base, immediate: immediate}
		}
	}
	if add := m.defWithOpcode(m.srcRegIgnoringCopies(r), target.G_ADD); add != mir.NoInstr && int32(offset) >= 0 {
		a, b := m.srcRegIgnoringCopies(m.operandReg(add, 1)), m.srcRegIgnoringCopies(m.operandReg(add, 2))
		if m.bankOf(a) == sgpr {
			a, b = b, a
		}
		if m.bankOf(a) == vgpr && m.bankOf(b) == sgpr {
			return bufferOffset{vector: a, scalar: b}
		}
	}
	if m.bankOf(r) != vgpr {
		r = m.buildInstr(vgpr32, target.COPY, r)
	}
	return bufferOffset{vector: r, scalar: m.buildConstant(sgpr32, 0)}
}

// splitMUBUFOffset splits offset into the immediate field and a remainder for soffset. ok is false if the subtarget cannot
// use soffset for the remainder.
func (m *mapper) splitMUBUFOffset(offset, align uint32) (scalar, immediate uint32, ok bool) {
	const largestInline = 64
	fieldMask := uint32(1<<12 - 1)
	if m.st.Generation >= isa.GFX12 {
		fieldMask = 1<<23 - 1
	}
	switch maxImmediate := fieldMask &^ (align - 1); {
	case offset <= maxImmediate:
		return 0, offset, true
	case offset <= maxImmediate+largestInline:
		immediate = maxImmediate
	default:
		// This split gives adjacent offsets the same soffset value.
		immediate = (offset + align) & fieldMask
	}
	return offset - immediate, immediate, m.st.Generation > isa.SeaIslands && !m.st.HasRestrictedSOffset
}
