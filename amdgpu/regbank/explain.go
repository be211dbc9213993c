package regbank

// This file records the reason for each register's bank, and formats it for step summaries and the Why pane.

import (
	"fmt"

	"mirstep/amdgpu/isa"
	"mirstep/mir"
	"mirstep/mir/adt"
	"mirstep/mir/format"
	"mirstep/mir/target"
	"mirstep/mir/uniformity"
	"mirstep/pipeline"
)

// bankReason is the reason for which a bank was assigned.
type bankReason struct {
	kind reasonKind
	// reg is the register that kind refers to, and regBank is its bank.
	reg     target.Reg
	regBank bankID
	// scalarLoadFailure is the reason why a load cannot be scalar, or "".
	scalarLoadFailure string
}

type reasonKind uint8

// The reasons of regbankselect, followed by those of amdgpu-regbankselect and amdgpu-regbanklegalize.
const (
	reasonScalarInputs reasonKind = iota
	reasonVectorInput
	reasonUnmappedInput
	reasonPreassigned // the result has a bank or a class in the input
	reasonOpcode
	reasonSubtargetOrType
	reasonNoScalarLoad

	reasonUniform
	reasonDivergent
	reasonControlFlowMask
	reasonTemporalDivergence
	reasonReadBack
)

// bankDecision is a bank and the reason for it. The bank is noBank for an instruction without a result.
type bankDecision struct {
	bankReason
	bank bankID
}

// bankFacts is the bankDecision of a step. It is compact, because nearly every instruction has one.
type bankFacts struct {
	pipeline.EmptyFacts
	step pipeline.StepID
	reg  target.Reg
	// extraDefCount is the number of results after the first.
	extraDefCount int32
	kind          reasonKind
	bank, regBank bankID
	// extra is nil unless the instruction is an intrinsic, or a load that cannot be scalar.
	extra *extraFacts
}

type extraFacts struct{ intrinsic, scalarLoadFailure string }

// recordDecision attaches decision to the current step. The step's instruction must still have its operands.
func (b *builder) recordDecision(decision bankDecision) {
	if !b.IsRecording() || decision.bank == noBank {
		return
	}
	facts := b.factsArena.New(bankFacts{step: b.CurrentStep(), reg: decision.reg,
		extraDefCount: int32(b.numExplicitDefs(b.StepInstr()) - 1), kind: decision.kind,
		bank: decision.bank, regBank: decision.regBank})
	if intrinsic := b.IntrinsicName(b.StepInstr()); intrinsic != "" || decision.scalarLoadFailure != "" {
		facts.extra = &extraFacts{intrinsic, decision.scalarLoadFailure}
	}
	b.SetFacts(facts, nil)
}

// operationName returns the name of the step's intrinsic, or else of its opcode.
func (f *bankFacts) operationName(t *pipeline.Timeline) string {
	if f.extra != nil && f.extra.intrinsic != "" {
		return f.extra.intrinsic
	}
	return t.FinalState.OpcodeName(t.Step(f.step).Opcode)
}

// recordMapping records the reason for the mapping of the current instruction. Of several vector inputs, the one closest
// to a root cause is recorded as the cause.
func (m *mapper) recordMapping() {
	if !m.IsRecording() {
		return
	}
	m.rootDistances = adt.Extend(m.rootDistances, m.NumVirtRegs())
	distance := func(r target.Reg) int32 {
		if !r.IsVirtual() {
			return -1
		}
		return m.rootDistances[r.Index()]
	}
	defCount, decision := m.numExplicitDefs(m.instr), bankDecision{bankReason: m.reason}
	if defCount > 0 && m.origRegs[0].IsVirtual() {
		decision.bank = m.mapping[0].bank
		if decision.bank == noBank {
			decision.bank = m.bankOf(m.origRegs[0])
		}
	}
	for n, r := range m.origRegs {
		bank := m.bankOf(r)
		needsWaterfall := m.mapping[n].toSGPR == viaWaterfallLoop
		switch {
		case bank == noBank || bank == sgpr:
		case needsWaterfall:
			m.AddCause(pipeline.Cause{Step: m.DecidingStep(r), Reason: causeHasBank})
		case decision.bank == sgpr || n < defCount && isOptimizationHint(m.Opcode(m.instr)):
		case n < defCount && decision.kind == reasonScalarInputs:
			decision.kind = reasonPreassigned
		case n >= defCount && (decision.kind == reasonScalarInputs || decision.kind == reasonPreassigned ||
			decision.kind == reasonVectorInput && distance(r) < distance(decision.reg)):
			decision.bankReason = bankReason{kind: reasonVectorInput, reg: r, regBank: bank}
		}
	}
	for _, r := range m.origRegs[:defCount] {
		m.SetDecidingStep(r)
		if decision.kind == reasonVectorInput && r.IsVirtual() {
			m.rootDistances[r.Index()] = distance(decision.reg) + 1
		}
	}
	if decision.kind == reasonVectorInput {
		m.AddCause(pipeline.Cause{Step: m.DecidingStep(decision.reg), Reason: causeHasBank})
	}
	m.recordDecision(decision)
}

// causeHasBank links a step to the step that assigned a bank to one of its operands.
var causeHasBank = pipeline.NewSummaryReason("")

// Title returns the result, its bank and the operation.
func (f *bankFacts) Title(t *pipeline.Timeline) string {
	return fmt.Sprintf("%s  %s  %s", t.FinalState.RegName(t.Step(f.step).Reg), f.bank, f.operationName(t))
}

// AppendSummary appends the instruction, its bank and the reason.
func (f *bankFacts) AppendSummary(buf []byte, t *pipeline.Timeline) []byte {
	if s := t.Step(f.step); f.extraDefCount > 0 && s.Reg != target.NoReg {
		buf = format.Append(t.FinalState.AppendRegName(buf, s.Reg), ", … = ", t.FinalState.OpcodeName(s.Opcode))
	} else {
		buf = t.AppendInstr(buf, f.step)
	}
	if f.kind == reasonReadBack {
		return f.AppendReason(append(buf, " is uniform, but "...), t)
	}
	buf = f.AppendReason(append(append(append(buf, " is "...), f.bank.String()...), ", because "...), t)
	if t.Step(f.step).Rule == ruleWaterfall {
		separator := "; it was wrapped in a waterfall loop over "
		for _, r := range t.ListWaterfallOperands(f.step) {
			buf, separator = t.FinalState.AppendRegName(append(buf, separator...), r), " and "
		}
	}
	return buf
}

// AppendReason appends a clause that completes "because …".
func (f *bankFacts) AppendReason(buf []byte, t *pipeline.Timeline) []byte {
	switch {
	case f.extra != nil && f.extra.scalarLoadFailure != "":
		return format.Append(buf, "no scalar load is legal: ", f.extra.scalarLoadFailure)
	case f.kind == reasonVectorInput && f.reg.IsPhysical():
		return format.Append(buf, "it reads ", t.FinalState.RegName(f.reg))
	case f.kind == reasonVectorInput:
		return t.FinalState.AppendRegName(format.Append(buf, "it reads the ", f.regBank.String(), " "), f.reg)
	case f.kind == reasonUnmappedInput:
		return format.Append(buf, "the PHI input ", t.FinalState.RegName(f.reg), " has no bank yet, so LLVM assumes vgpr")
	case f.kind == reasonPreassigned:
		return append(buf, "the input MIR assigns it that bank, or a class in it"...)
	case f.kind == reasonUniform:
		return append(buf, "it is uniform"...)
	case f.kind == reasonDivergent:
		return append(buf, "it is divergent"...)
	case f.kind == reasonControlFlowMask:
		return append(buf, "it is a wave-sized control-flow mask"...)
	case f.kind == reasonTemporalDivergence:
		return append(buf, "its implicit use of exec marks temporal divergence"...)
	case f.kind == reasonSubtargetOrType:
		return format.Append(buf, "only the VALU supports ", f.operationName(t), " in this form on ", t.Unit.MachineName())
	case f.bank == sgpr && f.kind == reasonOpcode:
		return format.Append(buf, f.operationName(t), " always has a scalar result")
	case f.kind == reasonOpcode || f.kind == reasonReadBack:
		return format.Append(buf, "only the VALU supports ", f.operationName(t))
	case f.bank == vcc:
		return append(buf, "an s1 in a physical register is a lane mask"...)
	}
	return append(buf, "it has no vector inputs"...)
}

// describeMappingRootCause compares the bank of r with the uniformity of its value, which regbankselect ignores.
func describeMappingRootCause(t *pipeline.Timeline, r target.Reg) string {
	value, name := t.Uniformity.Lookup(r), t.FinalState.RegName(r)
	switch bank := regBankOf(t.Unit.Subtarget.(*isa.Subtarget), t.FinalState, r); {
	case !value.IsKnown:
		return ""
	case value.IsDivergent || bank == sgpr:
		return "the value of " + name + value.DescribePath() + ": " + value.Describe()
	}
	root := t.DecidingStep(r)
	for root != 0 && len(t.Causes(root)) > 0 {
		root = t.Causes(root)[0].Step
	}
	if facts, found := t.Step(root).Facts.(*bankFacts); found && facts.bank != sgpr {
		return "the value of " + name + ": uniform, but " + string(facts.AppendReason(nil, t))
	}
	return "the value of " + name + ": uniform"
}

// describeUniformityRootCause reports if LLVM's analysis misses that r is divergent. For a register that no step decided,
// it describes the uniformity. Otherwise it returns "".
func describeUniformityRootCause(t *pipeline.Timeline, r target.Reg) string {
	value, name := t.Uniformity.Lookup(r), t.FinalState.RegName(r)
	if actual := t.Uniformity.LookupInInput(r); value.IsKnown && !value.IsDivergent && actual.IsDivergent &&
		!findControlFlowMaskClosure(t.Input()).Has(r.Index()) {
		return "LLVM's analysis misses that the value of " + name + " is " + actual.Describe() + actual.DescribePath()
	}
	if value.IsKnown && t.DecidingStep(r) == 0 {
		return "the value of " + name + value.DescribePath() + ": " + value.Describe()
	}
	return ""
}

// formatSignature returns the operation of i with its types, such as "G_ADD (s32 ← s32, s32)".
func formatSignature(b *builder, i mir.InstrID) string {
	text, separator := uniformity.OperationName(b.Function, i), " ("
	for n, o := range b.Operands(i) {
		if b.sizeInBits(o.Reg()) > 0 {
			if n > 0 && n == b.numExplicitDefs(i) || n > 1 && n-1 == b.numExplicitDefs(i) && !b.Operand(i, n-1).IsReg() {
				separator = map[string]string{" (": " (← ", ", ": " ← "}[separator]
			}
			text, separator = text+separator+b.typeOf(o.Reg()).String(), ", "
		}
	}
	if separator == ", " {
		text += ")"
	}
	return text
}
