package regbank

// This file detects the miscompiles of regbankselect that the machine verifier accepts.

import (
	"sync"

	"mirstep/amdgpu/isa"
	"mirstep/amdgpu/isa/op"
	"mirstep/mir"
	"mirstep/mir/adt"
	"mirstep/mir/target"
	"mirstep/pipeline"
)

// findWarnings returns the warnings about divergent values that are assigned to sgpr or read from one lane.
func findWarnings(t *pipeline.Timeline) []pipeline.Warning {
	return append(findDivergentSGPRs(t), pipeline.FindLossyReadWarnings(t)...)
}

// findDivergentSGPRs returns a warning for each divergent value that was assigned to sgpr, which holds only one value.
func findDivergentSGPRs(t *pipeline.Timeline) (warnings []pipeline.Warning) {
	input, st := t.Input(), t.Unit.Subtarget.(*isa.Subtarget)
	masks := sync.OnceValue(func() adt.BitSet { return findControlFlowMaskClosure(input) })
	isMiscompiled := func(r target.Reg) bool {
		return t.DecidingStep(r) != 0 && regBankOf(st, t.FinalState, r) == sgpr && t.Uniformity.Lookup(r).IsDivergent &&
			!masks().Has(r.Index())
	}
	for index := range input.NumVirtRegs() {
		// A value that is wrong only because its operand is wrong gets no warning of its own.
		if r := target.VirtualReg(index); isMiscompiled(r) && !isMiscompiled(t.Uniformity.Lookup(r).DivergentOperand()) {
			warnings = adt.Push(warnings, pipeline.Warning{Step: t.DecidingStep(r), Reg: r, AppendMessage: appendDivergentSGPRWarning})
		}
	}
	return warnings
}

func appendDivergentSGPRWarning(buf []byte, t *pipeline.Timeline, w *pipeline.Warning) []byte {
	buf = t.Uniformity.Lookup(w.Reg).AppendReason(append(t.Input().AppendRegName(buf, w.Reg), " is divergent because it "...))
	return append(buf, ", but is assigned to sgpr: all lanes get one value, which is a miscompile"...)
}

// findControlFlowMaskClosure returns the mask operands of structured control flow, and the registers that reach them
// through PHIs and copies. Each holds one mask for the whole wave, even if its inputs are divergent.
func findControlFlowMaskClosure(f *mir.Function) (masks adt.BitSet) {
	var worklist []target.Reg
	for i := range f.AllInstrs() {
		if opcode, name := f.Opcode(i), isa.IntrinsicOf(f, i).Name; opcode == op.SI_ELSE || opcode == op.SI_LOOP ||
			name == "amdgcn.end.cf" || name == "amdgcn.if.break" {
			for _, o := range f.Operands(i) {
				worklist = append(worklist, o.Reg())
			}
		}
	}
	for ; len(worklist) > 0; worklist = worklist[1:] {
		r := worklist[0]
		if !r.IsVirtual() || masks.Has(r.Index()) || f.RegType(r).Matches(s1) {
			continue
		}
		masks.Add(r.Index())
		if def := f.VRegDef(r); def != mir.NoInstr && (f.Opcode(def).IsPHI() || f.Opcode(def) == target.COPY) {
			for _, o := range f.Operands(def) {
				worklist = append(worklist, o.Reg())
			}
		}
	}
	return masks
}
