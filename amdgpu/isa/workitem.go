package isa

// With !reqd_work_group_size, some bits of the work-item ids are the same in all lanes of a wave, such as those of id.x / 64.
// LLVM's analysis of IR knows this, and instruction selection then reads such a value from the first lane.

import (
	"math/bits"
	"slices"
	"strings"

	"mirstep/amdgpu/isa/op"
	"mirstep/mir"
	"mirstep/mir/target"
)

// workItemIDBits is the width of one work-item id, and of its field in a packed register.
const workItemIDBits = 10

// isSingleLaneExecution reports whether the work-group has one work-item, so that no value can diverge. It corresponds to
// AMDGPUSubtarget::isSingleLaneExecution.
func isSingleLaneExecution(definition mir.IRDefinition) bool {
	return strings.HasSuffix(definition.StringAttribute("amdgpu-flat-work-group-size"), ",1") ||
		slices.Equal(definition.MetadataIntegers("!reqd_work_group_size"), []int{1, 1, 1})
}

// findVaryingIDBits returns the bits of the x, y and z id that can differ within a wave, or nil if the work-group's size is unknown.
func (st *Subtarget) findVaryingIDBits(definition mir.IRDefinition) []uint32 {
	sizes := definition.MetadataIntegers("!reqd_work_group_size")
	if len(sizes) != 3 || slices.Min(sizes) < 1 {
		return nil
	}
	// A wave consists of consecutive work-items, and x varies fastest.
	const whole = 1<<workItemIDBits - 1
	x, y, z, lanes := sizes[0], sizes[1], sizes[2], st.Wave.Size
	varying := []uint32{whole, whole, whole}
	if y*z == 1 || x%lanes == 0 || bits.OnesCount(uint(x)) == 1 {
		varying[0] = uint32(lanes - 1)
	}
	if y == 1 || x%lanes == 0 {
		varying[1] = 0
	}
	if z == 1 || x*y%lanes == 0 {
		varying[2] = 0
	}
	return varying
}

// findVaryingBits returns the bits of an instruction's result that can differ between lanes.
// It follows masks and shifts of a work-item id through at most depth instructions, and returns all bits for anything else.
func (p *valuePolicy) findVaryingBits(i mir.InstrID, depth int) uint32 {
	const all = ^uint32(0)
	f := p.f
	if i == mir.NoInstr || depth == 0 {
		return all
	}
	operandBits := func(n int) uint32 {
		if o := f.Operand(i, n); o.Reg().IsVirtual() && o.SubReg() == target.NoSubReg {
			return p.findVaryingBits(f.VRegDef(o.Reg()), depth-1)
		}
		return all
	}
	// bitFieldBits returns the varying bits of a bit field. It requires a uniform sign bit, so that arithmetic shifts need no
	// separate case.
	bitFieldBits := func(source, offset int, width uint32) uint32 {
		if shift, isConstant := p.findConstant(f.Operand(i, offset)); isConstant {
			if varying := operandBits(source); varying>>31 == 0 {
				return varying >> (shift & 31) & (1<<width - 1)
			}
		}
		return all
	}
	switch f.Opcode(i) {
	case target.COPY:
		if source := f.Operand(i, 1).Reg(); source.IsPhysical() && p.classifyCopy(i).Source == sourceWorkItemID {
			return p.varyingInputBits(f.RegName(source))
		}
		return operandBits(1)
	case target.G_ASSERT_ZEXT:
		return operandBits(1)
	case target.G_INTRINSIC:
		if dimension := slices.Index([]string{"amdgcn.workitem.id.x", "amdgcn.workitem.id.y", "amdgcn.workitem.id.z"}, IntrinsicOf(f, i).Name); dimension >= 0 {
			return p.varyingIDBits[dimension]
		}
	case target.G_AND, op.V_AND_B32_e32, op.V_AND_B32_e64, op.S_AND_B32:
		for _, n := range []int{1, 2} {
			if mask, isConstant := p.findConstant(f.Operand(i, n)); isConstant {
				return operandBits(3-n) & mask
			}
		}
	case target.G_LSHR, target.G_ASHR, op.S_LSHR_B32, op.S_ASHR_I32, op.V_LSHR_B32_e64, op.V_ASHR_I32_e64:
		return bitFieldBits(1, 2, 32)
	case op.V_LSHRREV_B32_e32, op.V_LSHRREV_B32_e64, op.V_ASHRREV_I32_e32, op.V_ASHRREV_I32_e64:
		return bitFieldBits(2, 1, 32)
	case target.G_UBFX, op.V_BFE_U32_e64:
		if width, isConstant := p.findConstant(f.Operand(i, 3)); isConstant {
			return bitFieldBits(1, 2, width)
		}
	}
	return all
}

// varyingInputBits returns the varying bits of a register in which work-item ids are passed.
func (p *valuePolicy) varyingInputBits(register string) uint32 {
	ids := p.varyingIDBits
	switch dimension := slices.Index([]string{"$vgpr0", "$vgpr1", "$vgpr2"}, register); {
	case dimension == 0 && p.st.hasPackedTID, register == "$vgpr31":
		return ids[0] | ids[1]<<workItemIDBits | ids[2]<<(2*workItemIDBits)
	case dimension >= 0:
		return ids[dimension]
	}
	return ^uint32(0)
}

// findConstant returns the low 32 bits of an immediate, or of a register that holds one.
func (p *valuePolicy) findConstant(o mir.Operand) (value uint32, isConstant bool) {
	if o.IsReg() {
		def := p.defIgnoringCopies(o.Reg())
		if def == mir.NoInstr || o.SubReg() != target.NoSubReg || p.f.Opcode(def) != target.G_CONSTANT && !p.f.Desc(def).Is(target.MoveImm) {
			return 0, false
		}
		o = p.f.Operand(def, 1)
	}
	wide, isConstant := p.f.ConstantValue(o)
	return uint32(wide), isConstant
}
