package regbank

// This file implements regbankselect in its default (fast) mode, following RegBankSelect.cpp.
//
// The pass requires legalized generic MIR in SSA form, and does not use uniformity analysis. It visits the blocks in
// reverse post-order. For each instruction it computes the bank that each operand requires (getInstrMapping), repairs the
// operands that are in another bank (applyMapping), and lets the target lower the instruction (applyMappingImpl).
//
// The greedy mode (findBestMapping, getRepairCost, getInstrAlternativeMappings) is not implemented.

import (
	"slices"

	"mirstep/mir"
	"mirstep/mir/analysis"
	"mirstep/mir/target"
	"mirstep/pipeline"
)

// valueMapping is an instruction's requirement on one operand, like RegisterBankInfo::ValueMapping. The zero value
// requires nothing.
type valueMapping struct {
	bank   bankID
	repair repairKind
	// toSGPR is nonzero if the operand must be in sgpr. It is applied after lowering, if the operand is in another bank.
	toSGPR toSGPRMethod
}

// repairKind selects how an operand is repaired.
type repairKind uint8

const (
	// repairByCopy copies the operand to a register of the same type.
	repairByCopy repairKind = iota
	// repairBySplit splits the operand into two halves, even if it is in the required bank.
	repairBySplit
	// repairByScalarTypeCopy copies the operand to a register of type sN, whatever its own type is.
	repairByScalarTypeCopy
	// repairByDeadCopy is repairByScalarTypeCopy, but LLVM does not substitute the copy for the operand.
	repairByDeadCopy
)

// toSGPRMethod selects how an operand is moved from a vector bank to sgpr.
type toSGPRMethod uint8

const (
	viaReadFirstLane toSGPRMethod = iota + 1
	viaWaterfallLoop
)

// mapper holds the state of regbankselect. Its fields describe the current instruction, except for rootDistances.
type mapper struct {
	*builder
	instr mir.InstrID
	// origRegs holds the register of each operand before any repair, or NoReg for another kind of operand.
	origRegs []target.Reg
	// mapping holds the requirement on each operand, like RegisterBankInfo::InstructionMapping.
	mapping []valueMapping
	// halves holds the two halves of each operand that was split, like OperandsMapper::getVRegs.
	halves [][]target.Reg
	reason bankReason
	// rootDistances holds, for each virtual register, the number of steps from the root cause of its bank.
	rootDistances []int32
}

// operand returns the current register in operand n of the instruction.
func (m *mapper) operand(n int) target.Reg { return m.operandReg(m.instr, n) }

func (m *mapper) result() target.Reg { return m.operand(0) }

// runRegBankSelect corresponds to RegBankSelect::runOnMachineFunction and assignRegisterBanks.
func runRegBankSelect(r *pipeline.PassContext) {
	if !checkPreconditions(r, selectName) {
		return
	}
	if r.BoolOption(optGreedyMode) {
		r.AbortUnsupported(mir.NoInstr, "only the default (fast) mode of %s is implemented, not -%s", selectName, optGreedyMode.Name)
	}
	r.OverrideProperties(mir.ResetNoPHIs)
	m := &mapper{builder: newBuilder(r)}
	var instrs []mir.InstrID
	for _, block := range analysis.ReversePostOrder(r.Function).Blocks {
		instrs = slices.AppendSeq(instrs[:0], r.Instrs(block))
		for _, m.instr = range instrs {
			if opcode := r.Opcode(m.instr); opcode.IsGeneric() && !opcode.IsInlineAsm() && opcode != target.IMPLICIT_DEF ||
				r.Desc(m.instr).Is(target.PreISelOpcode) {
				m.assignInstr()
			}
		}
	}
	r.OverrideProperties(mir.SetRegBankSelected)
}

// assignInstr computes and applies the mapping of the current instruction, as one step.
func (m *mapper) assignInstr() {
	operands := m.Operands(m.instr)
	if !slices.ContainsFunc(operands, func(o mir.Operand) bool { return o.Reg() != target.NoReg }) {
		return
	}
	m.origRegs, m.mapping, m.halves, m.reason = m.origRegs[:0], m.mapping[:0], m.halves[:0], bankReason{}
	for _, o := range operands {
		m.origRegs = append(m.origRegs, o.Reg())
		m.mapping = append(m.mapping, valueMapping{})
		m.halves = append(m.halves, nil)
	}
	if m.Opcode(m.instr).IsDebug() {
		m.BeginStep(ruleDebug, m.instr)
		if m.ReproduceBug(bugDebugValue) {
			m.abortNoMapping("")
		}
		return
	}
	m.BeginStepIfEdited(ruleBank, m.instr, func() {
		callbacks := lookupCallbacks(m.Function, m.instr)
		if callbacks.getInstrMapping == nil {
			m.abortNoMapping("")
		}
		callbacks.getInstrMapping(m)
		m.recordMapping()
		m.applyMapping()
		// LLVM moves its builder only to instructions that the target maps. This affects later debug locations.
		if opcode := m.Opcode(m.instr); !isOptimizationHint(opcode) && opcode != target.PHI {
			m.setInstrAndDebugLoc(m.instr)
		}
		if callbacks.applyMappingImpl != nil {
			callbacks.applyMappingImpl(m)
		}
		if m.HasInstr(m.instr) {
			m.constrainOperandsToSGPR()
		}
	})
}

// abortNoMapping aborts the pass at the current instruction. detail is appended to the message, and can be empty.
func (m *mapper) abortNoMapping(detail string) {
	m.SetRule(ruleNoMapping)
	m.AbortUnsupported(m.instr, "LLVM 22's %s has no mapping for %s%s", selectName, formatSignature(m.builder, m.instr), detail)
}
