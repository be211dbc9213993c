package regbank

// This file maps and lowers loads in regbankselect.

import (
	"mirstep/amdgpu/isa"
	"mirstep/mir"
	"mirstep/mir/target"
)

// mapLoad corresponds to getInstrMappingForLoad. The result is in sgpr only if the pointer is and a scalar load is legal.
func mapLoad(m *mapper) {
	pointer, space := m.origRegs[1], m.typeOf(m.origRegs[1]).AddressSpace
	m.mapping[0].bank, m.mapping[1].bank = vgpr, vgpr
	switch {
	case space != isa.FlatAddrSpace && !isa.IsExtendedGlobalAddrSpace(space):
		m.reason = bankReason{kind: reasonNoScalarLoad, scalarLoadFailure: "the address space has no scalar loads"}
	case m.bankOf(pointer) != sgpr:
	default:
		failure := m.checkScalarLoad()
		if failure == "" {
			m.requireBank(sgpr)
			break
		}
		m.reason = bankReason{kind: reasonNoScalarLoad, scalarLoadFailure: failure}
		if !m.st.UseFlatForGlobal {
			m.mapping[1].bank = sgpr
		}
	}
	// LLVM inserts the repair copy, but the parts of a split load use the original pointer.
	if m.mapping[0].bank == vgpr && m.sizeInBits(m.origRegs[0]) > 128 && m.mapping[1].bank != m.bankOf(pointer) && m.canSplitLoad() {
		m.insertPoint = m.InsertPointBefore(m.instr)
		m.buildCopy(vgpr, pointer)
		m.mapping[1].bank = noBank
	}
}

// checkScalarLoad returns the reason why the instruction cannot be a scalar load, or "" if it can, which is LLVM's
// isScalarLoadLegal.
func (m *mapper) checkScalarLoad() string {
	operands := m.memOperandsOf(m.instr)
	if len(operands) != 1 {
		return "it does not have exactly one memory operand"
	}
	access := &operands[0]
	failure := m.checkScalarMemOperand(access)
	if failure == "" && access.Align() < 4 && !m.isScalarSubwordLoadLegal(access) {
		return failureMisaligned
	}
	return failure
}

// isScalarSubwordLoadLegal reports whether access is a naturally aligned 8-bit or 16-bit access, on a subtarget that has
// such scalar loads.
func (b *builder) isScalarSubwordLoadLegal(access *mir.MemOperand) bool {
	return b.st.Generation >= isa.GFX12 && (access.SizeInBytes() == 1 || access.SizeInBytes() == 2) &&
		access.Align() >= access.SizeInBytes()
}

// canSplitLoad reports whether the load is neither atomic nor extending.
func (m *mapper) canSplitLoad() bool {
	access := m.firstMemOperand(m.instr)
	return !access.IsAtomic() && int(access.SizeInBytes())*8 == m.sizeInBits(m.origRegs[0])
}

// applyMappingLoad splits a vector load of more than 128 bits. It widens a scalar load of fewer than 32 bits, and widens
// or splits one of 96 bits, unless the subtarget has loads of that size.
func applyMappingLoad(m *mapper) {
	t := m.typeOf(m.result())
	buildAddress := func(base target.Reg, offset int64) target.Reg {
		address, t := m.materializeDst(dstInBank(m.mapping[0].bank, m.typeOf(base))), mir.Scalar(m.sizeInBits(base))
		return m.buildWithFlags(dstReg(address), objectPtrOffsetFlags, target.G_PTR_ADD, base,
			m.buildConstant(dstInBank(m.mapping[0].bank, t), offset))
	}
	switch size := t.SizeInBits(); {
	case m.mapping[0].bank != sgpr:
		if size > 128 && m.canSplitLoad() {
			if space := m.firstMemOperand(m.instr).AddressSpace; isa.IsExtendedGlobalAddrSpace(space) ||
				space == isa.BufferResourceAddrSpace {
				m.SetRule(ruleSplitLoad)
				m.splitLoad(m.instr, size/(size/128), t, buildAddress)
			}
		}
	case size == 32 && t.NumElements == 0:
		if access := m.firstMemOperand(m.instr); access.SizeInBytes() != 4 && !m.isScalarSubwordLoadLegal(access) {
			m.SetRule(ruleWidenLoad)
			m.widenMMOToS32(m.instr)
		}
	case size != 96 || m.st.HasScalarDwordx3Loads:
	case m.firstMemOperand(m.instr).Align() >= 16:
		m.SetRule(ruleWidenLoad)
		m.widenLoad(m.instr, t.WithNumElements(1))
	default:
		m.SetRule(ruleSplitLoad)
		m.splitLoad(m.instr, 64, t.NarrowTo(min(t.ScalarBits, 32)), buildAddress)
	}
}
