package regbank

import (
	"math/bits"
	"strings"

	"mirstep/amdgpu/isa"
	"mirstep/mir"
	"mirstep/mir/target"
)

// applyMappingDynStackAlloc advances the stack pointer by the maximum size among the lanes. The size is scaled by the
// wavefront size, because the stack pointer counts the bytes of the whole wave.
func applyMappingDynStackAlloc(m *mapper) {
	const stackAlign = 16
	m.SetRule(ruleStack)
	result, size, align := m.result(), m.operand(1), m.Operand(m.instr, 2).Imm()
	if m.bankOf(size) != sgpr {
		size = m.buildIntrinsic(sgpr32, target.G_INTRINSIC_CONVERGENT, "amdgcn.wave.reduce.umax", mir.Use(size), mir.Imm(0))
	}
	pointer, stackPointer := dstInBank(sgpr, m.typeOf(result)), m.frameRegister("stackPtrOffsetReg", "sp_reg", "sgpr32")
	size = m.buildInstr(sgpr32, target.G_SHL, size, m.buildConstant(sgpr32, int64(bits.TrailingZeros(uint(m.st.Wave.Size)))))
	oldStackPointer := m.buildInstr(pointer, target.COPY, stackPointer)
	if align > stackAlign {
		waveAlign := align * int64(m.st.Wave.Size)
		biased := m.buildInstr(pointer, target.G_PTR_ADD, oldStackPointer, m.buildConstant(sgpr32, waveAlign-1))
		m.buildInstr(dstReg(result), target.G_PTRMASK, biased, m.buildConstant(sgpr32, -waveAlign))
	} else {
		m.buildInstr(dstReg(result), target.COPY, oldStackPointer)
	}
	m.buildInstr(dstReg(stackPointer), target.COPY, m.buildInstr(pointer, target.G_PTR_ADD, result, size))
	m.eraseInstr(m.instr)
}

// frameRegister returns the register that machineFunctionInfo has for key, or else the one named placeholder. A dump has
// no machineFunctionInfo. There, only kernels and shaders still use the placeholder, and other functions use
// calleeRegName.
func (b *builder) frameRegister(key, placeholder, calleeRegName string) target.Reg {
	name := placeholder
	if value, found := b.Header().MachineFunctionInfo(key); found {
		name = strings.TrimPrefix(value, "$")
	} else if convention := isa.CallingConvKeyword(b.IRDefinition().CallingConv); b.Header().IsFromDump() &&
		(!strings.HasPrefix(convention, "amdgpu_") || strings.HasPrefix(convention, "amdgpu_gfx")) {
		name = calleeRegName
	}
	return b.Target.PhysRegByName(name)
}
