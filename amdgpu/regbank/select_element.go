package regbank

// This file lowers G_EXTRACT_VECTOR_ELT and G_INSERT_VECTOR_ELT in regbankselect. If the index is divergent or the vector
// is short, each element gets a comparison and a select. Otherwise the registers are indexed indirectly.

import (
	"mirstep/amdgpu/isa"
	"mirstep/amdgpu/isa/op"
	"mirstep/mir"
	"mirstep/mir/target"
)

// shouldExpandVectorDynExt reports whether to use selects for an access to vector, whose index is in operand indexOperand.
// It corresponds to SITargetLowering::shouldExpandVectorDynExt.
func (m *mapper) shouldExpandVectorDynExt(vector mir.LLT, indexOperand int) bool {
	instrCount := vector.NumElements * (1 + (vector.ScalarBits+31)/32)
	switch {
	case m.BoolOption(optDivergentIndexing) || vector.SizeInBits() <= 64 && vector.ScalarBits < 32:
		return false
	case vector.ScalarBits < 32 || m.inputBank(indexOperand) != sgpr:
		return true
	case m.st.HasVGPRIndexMode && (!m.st.HasMovrel || m.BoolOption(optVGPRIndexMode)):
		return instrCount <= 16
	}
	return !m.st.HasMovrel || instrCount <= 15
}

// newIndexComparator returns a function that builds the condition index == n, for a select in bank.
func (m *mapper) newIndexComparator(index target.Reg, bank bankID) func(int) target.Reg {
	m.SetRule(ruleSelects)
	condition := sgpr32
	if bank != sgpr {
		condition = laneMask
		if m.bankOf(index) == sgpr {
			index = m.buildCopy(vgpr, index)
		}
	}
	return func(n int) target.Reg { return m.buildICmp(condition, "eq", index, m.buildConstant(sgpr32, int64(n))) }
}

// operandParts returns the halves of operand n if it was split, and otherwise the operand.
func (m *mapper) operandParts(n int) []target.Reg {
	if m.halves[n] != nil {
		return m.halves[n]
	}
	return []target.Reg{m.operand(n)}
}

// applyMappingExtractVectorElt lowers an extraction. Its expansion into selects corresponds to foldExtractEltToCmpSelect.
func applyMappingExtractVectorElt(m *mapper) {
	vector, bank, results := m.operand(1), m.mapping[0].bank, m.operandParts(0)
	if !m.shouldExpandVectorDynExt(m.typeOf(vector), 2) {
		m.lowerIndexedExtract()
		return
	}
	buildIndexEquals, word := m.newIndexComparator(m.operand(2), bank), dstInBank(bank, m.typeOf(results[0]))
	words := m.buildUnmerge(word, vector)
	selected := words[:len(results)]
	for n := 1; n < m.typeOf(vector).NumElements; n++ {
		condition := buildIndexEquals(n)
		for k := range selected {
			selected[k] = m.buildInstr(word, target.G_SELECT, condition, words[n*len(selected)+k], selected[k])
		}
	}
	for k, result := range results {
		m.buildInstr(dstReg(result), target.COPY, selected[k])
	}
	m.eraseInstr(m.instr)
}

// reproduceLostClass replaces the class of element by bank, as LLVM does, if bugLostClass is enabled.
func (m *mapper) reproduceLostClass(element target.Reg, bank bankID) {
	if m.RegClass(element) != target.NoRegClass && m.ReproduceBug(bugLostClass) {
		m.setBank(element, bank)
	}
}

// applyMappingInsertVectorElt lowers an insertion. Its expansion into selects corresponds to foldInsertEltToCmpSelect and
// constrainRegToBank.
func applyMappingInsertVectorElt(m *mapper) {
	vector, bank, inserted := m.operand(1), m.mapping[0].bank, m.operandParts(2)
	t := m.typeOf(vector)
	if !m.shouldExpandVectorDynExt(t, 3) {
		m.lowerIndexedInsert()
		return
	}
	buildIndexEquals, word := m.newIndexComparator(m.operand(3), bank), dstInBank(bank, t.WithNumElements(1))
	if len(inserted) > 1 {
		word.typ = s32
	}
	words := m.buildUnmerge(word, vector)
	for n := range t.NumElements {
		condition := buildIndexEquals(n)
		for k, value := range inserted {
			m.reproduceLostClass(value, bank)
			if m.bankOf(value) != bank {
				value = m.buildCopy(bank, value)
			}
			words[n*len(inserted)+k] = m.buildInstr(word, target.G_SELECT, condition, value, words[n*len(inserted)+k])
		}
	}
	if mergedType := word.typ.WithNumElements(len(words)); mergedType == t {
		m.buildMerge(dstReg(m.result()), words...)
	} else {
		m.buildInstr(dstReg(m.result()), target.G_BITCAST, m.buildMerge(dstInBank(bank, mergedType), words...))
	}
	m.eraseInstr(m.instr)
}

// vectorIndex is the index of an indirect register access: reg + offset.
type vectorIndex struct {
	reg target.Reg
	// offset is added inside the waterfall loop, where instruction selection can fold it into the register number.
	offset uint32
}

// extractIndexOffset returns the index in operand n. If the index is not in sgpr and has a constant offset within the
// vector, the operand is replaced by its base. isSplit is true for 64-bit elements that are accessed in halves.
func (m *mapper) extractIndexOffset(n int, isSplit bool) vectorIndex {
	m.SetRule(ruleIndexed)
	base, offset := m.baseWithConstantOffset(m.operand(n))
	if m.inputBank(n) != sgpr && offset > 0 && int(offset) < m.typeOf(m.operand(1)).NumElements {
		m.setOperandReg(m.instr, n, base)
		return vectorIndex{base, offset}
	}
	if isSplit && base != m.operand(n) && m.ReproduceBug(bugElementOffset) {
		return vectorIndex{reg: base}
	}
	return vectorIndex{reg: m.operand(n)}
}

// reinsertVectorIndexAdd adds the offset of index to operand n of user.
func (m *mapper) reinsertVectorIndexAdd(index vectorIndex, user mir.InstrID, n int) {
	if index.offset > 0 {
		m.insertPoint = m.InsertPointBefore(user)
		m.setOperandReg(user, n, m.buildInstr(sgpr32, target.G_ADD, m.operandReg(user, n), m.buildConstant(sgpr32, int64(index.offset))))
	}
}

// buildHalfIndexes bitcasts the vector to 32-bit elements, and returns it with the indexes of the two halves of the 64-bit
// element.
func (m *mapper) buildHalfIndexes(index vectorIndex) (words, low, high target.Reg) {
	vector := m.operand(1)
	words = m.buildInstr(dstInBank(m.bankOf(vector), s32.WithNumElements(2*m.typeOf(vector).NumElements)), target.G_BITCAST, vector)
	one := m.buildConstant(sgpr32, 1)
	low = m.buildInstr(sgpr32, target.G_SHL, index.reg, one)
	return words, low, m.buildInstr(sgpr32, target.G_ADD, low, one)
}

// lowerIndexedExtract lowers an extraction that uses indirect register indexing.
func (m *mapper) lowerIndexedExtract() {
	index, results := m.extractIndexOffset(2, m.halves[0] != nil), m.operandParts(0)
	loopOperand, first, user := m.operand(2), m.instr, 2
	if len(results) == 2 {
		words, low, high := m.buildHalfIndexes(index)
		m.buildInstr(dstReg(results[0]), target.G_EXTRACT_VECTOR_ELT, words, low)
		m.buildInstr(dstReg(results[1]), target.G_EXTRACT_VECTOR_ELT, words, high)
		m.eraseInstr(m.instr)
		first, user = m.VRegDef(low), 1
	}
	m.executeInWaterfallLoop(first, m.VRegDef(results[len(results)-1]), loopOperand)
	if m.mapping[0].bank == vgpr && m.inputBank(1) == sgpr {
		m.buildVCopy(results)
	}
	m.reinsertVectorIndexAdd(index, first, user)
}

// buildVCopy redefines each register in results by a V_MOV_B32 from a new SGPR, so that an iteration of the waterfall loop
// writes only its active lanes. A COPY would not depend on exec.
func (m *mapper) buildVCopy(results []target.Reg) {
	m.setInsertPointAfter(m.VRegDef(results[len(results)-1]))
	scalars := make([]target.Reg, len(results))
	for n, result := range results {
		scalars[n] = m.materializeDst(dstInBank(sgpr, m.typeOf(result)))
	}
	for n, result := range results {
		m.setOperandReg(m.VRegDef(result), 0, scalars[n])
		m.buildInstr(dstReg(result), op.V_MOV_B32_e32, scalars[n])
		m.constrainGenericRegister(result, isa.VGPR_32)
		m.constrainGenericRegister(scalars[n], isa.SReg_32)
	}
}

// lowerIndexedInsert lowers an insertion that uses indirect register indexing.
func (m *mapper) lowerIndexedInsert() {
	index, loopOperand := m.extractIndexOffset(3, m.halves[2] != nil), m.operand(3)
	if m.halves[2] == nil {
		m.executeInWaterfallLoop(m.instr, m.instr, loopOperand)
		m.reinsertVectorIndexAdd(index, m.instr, 3)
		return
	}
	m.reproduceLostClass(m.origRegs[2], m.mapping[2].bank)
	words, low, high := m.buildHalfIndexes(index)
	vector := dstInBank(vgpr, m.typeOf(words))
	words = m.buildInstr(vector, target.G_INSERT_VECTOR_ELT, words, m.halves[2][0], low)
	words = m.buildInstr(vector, target.G_INSERT_VECTOR_ELT, words, m.halves[2][1], high)
	m.eraseInstr(m.instr)
	m.executeInWaterfallLoop(m.VRegDef(low), m.VRegDef(words), loopOperand)
	m.buildInstr(dstReg(m.origRegs[0]), target.G_BITCAST, words)
	m.reinsertVectorIndexAdd(index, m.VRegDef(low), 1)
}
