package regbank

// This file copies a value from a vector bank to sgpr by reading one lane.

import (
	"mirstep/amdgpu/isa"
	"mirstep/amdgpu/isa/op"
	"mirstep/mir"
	"mirstep/mir/target"
)

// buildReadFirstLane returns an SGPR with the value of r in the first active lane, or r if it is in sgpr. Like
// AMDGPURegisterBankInfo::buildReadFirstLane, it builds the selected instruction V_READFIRSTLANE_B32.
func (b *builder) buildReadFirstLane(r target.Reg) target.Reg {
	switch b.bankOf(r) {
	case sgpr:
		return r
	case agpr:
		r = b.buildCopy(vgpr, r)
	}
	parts := []target.Reg{r}
	if b.sizeInBits(r) != 32 {
		parts = b.buildUnmerge(vgpr32, r)
	}
	for n, part := range parts {
		b.constrainGenericRegister(part, isa.VGPR_32)
		parts[n] = b.buildInstr(dstReg(b.setClass(b.materializeDst(dstInBank(sgpr, b.typeOf(part))), isa.SReg_32_XM0)),
			op.V_READFIRSTLANE_B32, part)
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return b.buildMerge(dstInBank(sgpr, b.typeOf(r)), parts...)
}

// buildReadLane splits r into 32-bit parts, calls buildRead on each, and merges the results into d. It corresponds to
// buildReadLane, unmergeReadAnyLane and getReadAnyLaneSplitTy in AMDGPUGlobalISelUtils.cpp.
func (b *builder) buildReadLane(d dstOp, r target.Reg, buildRead func(dstOp, target.Reg) target.Reg) target.Reg {
	t := b.typeOf(r)
	if t.SizeInBits() == 32 {
		return buildRead(d, r)
	}
	part := t.NarrowTo(max(t.ScalarBits, 32))
	if t.NumElements == 0 {
		part = s32
	}
	parts := b.buildUnmerge(dstInBank(vgpr, part), r)
	for n := range parts {
		parts[n] = b.buildReadLane(dstInBank(sgpr, part), parts[n], buildRead)
	}
	return b.buildMerge(d, parts...)
}

// buildReadAnyLane copies the uniform value in the VGPR r to d, with G_AMDGPU_READANYLANE.
func (b *builder) buildReadAnyLane(d dstOp, r target.Reg) target.Reg {
	return b.buildReadLane(d, r, func(d dstOp, word target.Reg) target.Reg { return b.buildInstr(d, op.G_AMDGPU_READANYLANE, word) })
}

// buildReadFirstLaneIntrinsic is buildReadFirstLane with llvm.amdgcn.readfirstlane, like AMDGPU::buildReadFirstLane.
func (b *builder) buildReadFirstLaneIntrinsic(r target.Reg) target.Reg {
	return b.buildReadLane(dstReg(b.materializeDst(dstInBank(sgpr, b.typeOf(r)))), r, func(d dstOp, word target.Reg) target.Reg {
		return b.buildIntrinsic(d, target.G_INTRINSIC_CONVERGENT, "amdgcn.readfirstlane", mir.Use(word))
	})
}
