package regbank

import "mirstep/amdgpu/isa"

// applyMappingPrefetch erases a G_PREFETCH if the subtarget has no prefetch instruction for its pointer.
func applyMappingPrefetch(m *mapper) {
	space, isData := m.typeOf(m.origRegs[0]).AddressSpace, m.Operand(m.instr, 3).Imm() != 0
	hasVectorPrefetch := m.st.HasVmemPrefInsts && isData && (space != isa.Constant32BitAddrSpace || m.st.HasSafeSmemPrefetch)
	if space != isa.FlatAddrSpace && !isa.IsExtendedGlobalAddrSpace(space) ||
		!hasVectorPrefetch && (!m.st.HasSafeSmemPrefetch || m.inputBank(0) == vgpr) {
		m.SetRule(ruleDropPrefetch)
		m.eraseInstr(m.instr)
	}
}

// applyMappingSPrefetchData erases an llvm.amdgcn.s.prefetch.data whose pointer is neither flat nor global.
func applyMappingSPrefetchData(m *mapper) {
	if space := m.typeOf(m.origRegs[1]).AddressSpace; space != isa.FlatAddrSpace && !isa.IsExtendedGlobalAddrSpace(space) {
		m.SetRule(ruleDropPrefetch)
		m.eraseInstr(m.instr)
	}
}
