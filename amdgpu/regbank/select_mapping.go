package regbank

// This file has the getInstrMapping callbacks of select_table.go. Each fills in mapper.mapping from the banks that the
// operands have so far. They correspond to the cases of AMDGPURegisterBankInfo::getInstrMapping.

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"mirstep/amdgpu/isa"
	"mirstep/mir/target"
)

// mapFixed returns a callback that requires the banks in letters, which has one letter for each operand. See
// decodeBankLetter.
func mapFixed(letters string) func(*mapper) {
	return func(m *mapper) { m.setMappingFromLetters(letters) }
}

// mapIntrinsicFromTable requires the banks that the target's table lists for the intrinsic.
func mapIntrinsicFromTable(m *mapper) {
	m.setMappingFromLetters(isa.IntrinsicOf(m.Function, m.instr).OperandBanks)
}

func (m *mapper) setMappingFromLetters(letters string) {
	m.reason.kind = reasonOpcode
	for n := range min(len(letters), len(m.mapping)) {
		m.mapping[n] = m.decodeBankLetter(letters[n], m.origRegs[n])
	}
}

// decodeBankLetter returns the mapping that letter specifies for an operand with the register r.
//
//	s  sgpr
//	c  vcc
//	v  vgpr (getVGPROpMapping)
//	-  an immediate
//	b  vgpr, repaired by a copy of type sN
//	u  as b, but the copy is unused
//	a  the bank of an MFMA accumulator (getAGPROpMapping)
//	p  a pointer (getValueMappingForPtr)
//	k  the current bank, or sgpr if there is none (getSGPROpMapping)
//	r  as k, then moved to sgpr by V_READFIRSTLANE_B32
//	w  as k, then moved to sgpr by a waterfall loop
func (m *mapper) decodeBankLetter(letter byte, r target.Reg) valueMapping {
	switch letter {
	case 's':
		return valueMapping{bank: sgpr}
	case 'c':
		return valueMapping{bank: vcc}
	case 'v', '-': // old tests have a register where the intrinsic now takes an immediate
		return valueMapping{bank: vgpr}
	case 'b':
		return valueMapping{bank: vgpr, repair: repairByScalarTypeCopy}
	case 'u':
		return valueMapping{bank: vgpr, repair: repairByDeadCopy}
	case 'a':
		return valueMapping{bank: m.accumulatorBank()}
	case 'p': // only buffer instructions accept a pointer in an SGPR
		if space := m.typeOf(r).AddressSpace; m.st.UseFlatForGlobal || space != isa.FlatAddrSpace && !isa.IsExtendedGlobalAddrSpace(space) {
			return valueMapping{bank: vgpr}
		}
		return valueMapping{}
	case 'k':
		return valueMapping{bank: m.bankOrDefault(r, sgpr)}
	case 'r':
		return valueMapping{bank: m.bankOrDefault(r, sgpr), toSGPR: viaReadFirstLane}
	case 'w':
		return valueMapping{bank: m.bankOrDefault(r, sgpr), toSGPR: viaWaterfallLoop}
	}
	return valueMapping{}
}

// bankOrDefault returns the bank of r, or defaultBank if it has none, like getRegBankID.
func (m *mapper) bankOrDefault(r target.Reg, defaultBank bankID) bankID {
	return cmp.Or(m.bankOf(r), defaultBank)
}

// inputBank returns the original bank of operand n, or vgpr if it has none yet.
func (m *mapper) inputBank(n int) bankID { return m.bankOrDefault(m.origRegs[n], vgpr) }

// valuBank returns the bank of r as an operand of a VALU instruction.
func (m *mapper) valuBank(r target.Reg) bankID {
	if m.sizeInBits(r) == 1 {
		return vcc
	}
	return vgpr
}

// accumulatorBank returns the bank of an MFMA's accumulator. It is vgpr if the subtarget allows that, and either
// -amdgpu-mfma-vgpr-form is set or "amdgpu-agpr-alloc" reserves too few AGPRs.
func (m *mapper) accumulatorBank() bankID {
	minAGPRs, _, _ := strings.Cut(m.IRDefinition().StringAttribute("amdgpu-agpr-alloc"), ",")
	if agprCount, err := strconv.Atoi(minAGPRs); m.st.HasGFX90AInsts &&
		(m.BoolOption(optMFMAVGPRForm) || err == nil && agprCount < m.sizeInBits(m.origRegs[0])/32) {
		return vgpr
	}
	return agpr
}

// isSALUMapping reports whether every operand that has a bank is in sgpr.
func (m *mapper) isSALUMapping() bool {
	return !slices.ContainsFunc(m.origRegs, func(r target.Reg) bool { return m.bankOrDefault(r, sgpr) != sgpr })
}

// requireBank requires bank for every operand. With sgpr it corresponds to getDefaultMappingSOP, and with vgpr to
// getDefaultMappingAllVGPR.
func (m *mapper) requireBank(bank bankID) {
	for n := range m.mapping {
		m.mapping[n].bank = bank
	}
}

// requireVALUBanks requires vcc for s1 operands and vgpr for the others, like getDefaultMappingVOP.
func (m *mapper) requireVALUBanks() {
	for n, r := range m.origRegs {
		m.mapping[n].bank = m.valuBank(r)
	}
}

// requireBankSGPR64Only requires bank for operand n, and splits a 64-bit operand in vgpr, like getValueMappingSGPR64Only.
func (m *mapper) requireBankSGPR64Only(n int, bank bankID) {
	m.mapping[n].bank = bank
	if bank == vgpr && m.sizeInBits(m.origRegs[n]) == 64 {
		m.mapping[n].repair = repairBySplit
	}
}

// mapSALUOrVALU maps an operation that both the SALU and the VALU support.
func mapSALUOrVALU(m *mapper) {
	if m.isSALUMapping() {
		m.requireBank(sgpr)
	} else {
		m.requireVALUBanks()
	}
}

// mapVALU maps an operation that only the VALU supports.
func mapVALU(m *mapper) {
	m.reason.kind = reasonOpcode
	m.requireVALUBanks()
}

// mapSALUIf returns a callback that is mapSALUOrVALU if isSALUSupported holds, and otherwise mapVALU.
func mapSALUIf(isSALUSupported func(*mapper) bool) func(*mapper) {
	return func(m *mapper) {
		if isSALUSupported(m) {
			mapSALUOrVALU(m)
		} else {
			mapVALU(m)
			m.reason.kind = reasonSubtargetOrType
		}
	}
}

// mapToSourceBank requires the bank of the first source for every operand.
func mapToSourceBank(m *mapper) { m.requireBank(m.inputBank(1)) }

// mapOptimizationHint assigns the bank of the source to the result.
func mapOptimizationHint(m *mapper) { m.setBank(m.origRegs[0], m.inputBank(1)) }

// regBankUnion returns a bank that can hold values from a and b: their common bank if both are sgpr or both agpr, and
// otherwise vgpr. noBank is the identity.
func regBankUnion(a, b bankID) bankID {
	if a == noBank || b == noBank || a == b && a != vcc {
		return cmp.Or(a, b)
	}
	return vgpr
}

// mapToUnionBank requires the union of the operands' banks for every operand, like getMappingType.
func mapToUnionBank(m *mapper) {
	var bank bankID
	for _, r := range m.origRegs {
		bank = regBankUnion(bank, m.bankOf(r))
	}
	m.requireBank(bank)
}

func mapBuildVector(m *mapper) {
	if m.typeOf(m.origRegs[0]).Matches(v2s16) {
		m.mapping[0].bank = regBankUnion(m.inputBank(1), m.inputBank(2))
	} else {
		mapToUnionBank(m)
	}
}

// canCopy reports whether a COPY between two banks is legal, which copyCost decides in LLVM. A COPY to sgpr requires a
// source in sgpr that is wider than one bit.
func canCopy(to, from bankID, bits int) bool { return to != sgpr || from == sgpr && bits != 1 }

// mapCopy maps COPY and G_FREEZE.
func mapCopy(m *mapper) {
	result, source := m.origRegs[0], m.origRegs[1]
	to := cmp.Or(m.bankOf(result), m.bankOf(source))
	if source.IsPhysical() && m.bankOf(result) == noBank && m.sizeInBits(result) == 1 || result.IsPhysical() && m.sizeInBits(source) == 1 {
		to = vcc
	}
	m.mapping[0].bank = to
	if m.Opcode(m.instr) == target.G_FREEZE {
		m.mapping[1].bank = to
	} else if from := m.bankOrDefault(source, to); !canCopy(to, from, m.sizeInBits(result)) {
		m.abortNoMapping(": a COPY from " + from.String() + " to sgpr is illegal")
	}
}

// mapPHI gives a PHI the bank of its first operand that has one, like RegisterBankInfo::getInstrMappingImpl.
func mapPHI(m *mapper) {
	for _, r := range m.origRegs {
		if bank := m.bankOf(r); bank != noBank && m.mapping[0].bank == noBank {
			m.mapping[0].bank = bank
		}
		if bank := m.bankOf(r); bank != noBank && !canCopy(m.mapping[0].bank, bank, m.sizeInBits(r)) {
			m.abortNoMapping(": a COPY from " + bank.String() + " to sgpr is illegal")
		}
	}
	if m.mapping[0].bank == noBank {
		m.abortNoMapping(": no operand has a register bank yet")
	}
}

// mapGenericPHI gives a G_PHI the union of its incoming values' banks (regBankBoolUnion). It ignores whether the branches
// that the PHI joins are divergent, so it can assign sgpr to a divergent value.
func mapGenericPHI(m *mapper) {
	bank := m.bankOf(m.origRegs[0])
	for n := 1; n < len(m.origRegs); n += 2 {
		switch input := m.bankOf(m.origRegs[n]); {
		case input == noBank:
			m.reason = bankReason{kind: reasonUnmappedInput, reg: m.origRegs[n]}
			fallthrough
		case input == vgpr:
			m.mapping[0].bank = vgpr
			return
		case input == vcc || bank == vcc:
			bank = vcc
		default:
			bank = regBankUnion(bank, input)
		}
	}
	m.mapping[0].bank = bank
}

func mapRegSequence(m *mapper) {
	m.mapping[0].bank = sgpr
	for n := 1; n < len(m.origRegs); n += 2 {
		if m.inputBank(n) != sgpr {
			m.mapping[0].bank = vgpr
		}
	}
}

func mapExtension(m *mapper) {
	m.requireBankSGPR64Only(0, regBankUnion(sgpr, m.inputBank(1)))
	m.requireBankSGPR64Only(1, m.inputBank(1))
}

func mapBitScan(m *mapper) {
	m.mapping[0].bank = m.inputBank(1)
	m.requireBankSGPR64Only(1, m.inputBank(1))
}

func mapLogicOrMul(m *mapper) {
	switch size := m.sizeInBits(m.origRegs[0]); {
	case size == 1:
		mapBooleanLogic(m)
	case size != 64 || m.isSALUMapping():
		mapSALUOrVALU(m)
	case m.Opcode(m.instr) == target.G_MUL && m.st.HasGFX1250Insts:
		m.mapping[0].bank = vgpr
	default:
		m.requireBankSGPR64Only(0, vgpr)
	}
}

func mapBooleanLogic(m *mapper) {
	left, right := m.bankOrDefault(m.origRegs[1], vcc), m.bankOrDefault(m.origRegs[2], vcc)
	bank := m.bankOf(m.origRegs[0])
	if bank == noBank && left != vgpr && right != vgpr && (left == vcc || right == vcc) {
		bank = vcc
	}
	m.mapping[0].bank = cmp.Or(bank, regBankUnion(left, right))
	if bank == vcc {
		m.requireBank(vcc)
	}
}

func mapMAD64(m *mapper) {
	mapSALUOrVALU(m)
	// Factors in sgpr are multiplied on the SALU, unless the VALU instruction runs at full rate.
	if m.bankOrDefault(m.origRegs[2], sgpr) == sgpr && m.bankOrDefault(m.origRegs[3], sgpr) == sgpr && !m.st.HasFullRate64Ops {
		m.mapping[2].bank, m.mapping[3].bank = sgpr, sgpr
	}
}

func mapCompare(m *mapper) {
	size, predicate := m.sizeInBits(m.origRegs[2]), m.Text(m.Operand(m.instr, 1).Text())
	mapSALUIf(func(m *mapper) bool {
		if m.Opcode(m.instr) == target.G_FCMP {
			return m.st.HasSALUFloatInsts && (size == 32 || size == 16)
		}
		return size == 32 || size == 64 && (predicate == "intpred(eq)" || predicate == "intpred(ne)") &&
			m.st.Generation >= isa.VolcanicIslands
	})(m)
	if m.mapping[0].bank == vcc {
		m.mapping[2].bank, m.mapping[3].bank = vgpr, vgpr
	}
}

func mapSelect(m *mapper) {
	bank, condition := sgpr, sgpr
	if slices.ContainsFunc(m.origRegs[1:], func(r target.Reg) bool { return m.bankOrDefault(r, sgpr) != sgpr }) {
		bank, condition = vgpr, vcc
	}
	m.mapping[1].bank = condition
	for _, n := range []int{0, 2, 3} {
		m.requireBankSGPR64Only(n, bank)
	}
}

func mapBranchCondition(m *mapper) {
	m.mapping[0].bank = vcc
	if m.bankOrDefault(m.origRegs[0], sgpr) == sgpr {
		m.mapping[0].bank = sgpr
	}
}

func mapExtractVectorElt(m *mapper) {
	m.requireBankSGPR64Only(0, regBankUnion(m.inputBank(1), m.inputBank(2)))
}

func mapInsertVectorElt(m *mapper) {
	m.mapping[0].bank = sgpr
	if !m.isSALUMapping() {
		m.mapping[0].bank = vgpr
	}
	m.mapping[1].bank = m.mapping[0].bank
	if m.mapping[0].bank == vgpr && m.sizeInBits(m.origRegs[2]) == 64 {
		m.mapping[2] = valueMapping{bank: regBankUnion(sgpr, m.inputBank(2)), repair: repairBySplit}
	}
}

func mapSBufferLoad(m *mapper) {
	m.mapping[0].bank = regBankUnion(m.bankOrDefault(m.origRegs[1], sgpr), m.bankOrDefault(m.origRegs[2], sgpr))
}

// mapImage requires sgpr for the resource descriptor and the sampler, through a waterfall loop. It corresponds to
// getImageMapping and applyMappingImage.
func mapImage(m *mapper) {
	mapVALU(m)
	descriptor := isa.IntrinsicOf(m.Function, m.instr).RsrcArgIndex + m.numExplicitDefs(m.instr) + 1
	for n := descriptor; n < min(descriptor+2, len(m.mapping)); n++ {
		m.mapping[n] = valueMapping{}
		if m.origRegs[n] != target.NoReg {
			m.mapping[n] = m.decodeBankLetter('w', m.origRegs[n])
		}
	}
}

// mapBVHIntersectRay requires sgpr for the last register operand, which is the resource descriptor.
func mapBVHIntersectRay(m *mapper) {
	mapVALU(m)
	last := len(m.origRegs) - 1
	for m.origRegs[last] == target.NoReg {
		last--
	}
	m.mapping[last] = m.decodeBankLetter('w', m.origRegs[last])
}

// mapPermlane takes the bank of each lane selector from the preceding operand, as LLVM does. The resulting repair copies
// are unused.
func mapPermlane(m *mapper) {
	mapIntrinsicFromTable(m)
	for n := range m.mapping {
		if m.mapping[n].toSGPR != 0 {
			m.mapping[n].bank, m.mapping[n].repair = m.bankOrDefault(m.origRegs[n-1], sgpr), repairByDeadCopy
		}
	}
}
