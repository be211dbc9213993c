package regbank

// This file implements amdgpu-regbankselect, following AMDGPURegBankSelect.cpp.
//
// The pass requires legalized generic MIR in SSA form. It assigns sgpr to uniform values, vcc to divergent booleans, and
// vgpr to other divergent values, whether or not an instruction supports those banks. amdgpu-regbanklegalize must run
// next.

import (
	"mirstep/amdgpu/isa"
	"mirstep/amdgpu/isa/op"
	"mirstep/mir"
	"mirstep/mir/adt"
	"mirstep/mir/target"
	"mirstep/pipeline"
)

// assigner holds the state of amdgpu-regbankselect, like RegBankSelectHelper.
type assigner struct {
	*builder
	uniformity *pipeline.UniformityAnalysis
	// controlFlowMasks holds the wave-sized masks of structured control flow. They get sgpr even if they are divergent.
	controlFlowMasks adt.BitSet
	// regsWithClass holds the virtual registers that have a class. It avoids a lookup of the class for most uses.
	regsWithClass adt.BitSet
}

var remarkClass = &pipeline.Remark{Name: "class",
	Format: "%s must keep its register class for selected instructions, so a COPY links it to a register with a bank."}

// runAMDGPURegBankSelect corresponds to AMDGPURegBankSelect::runOnMachineFunction.
func runAMDGPURegBankSelect(r *pipeline.PassContext) {
	if !checkPreconditions(r, assignName) {
		return
	}
	a := &assigner{builder: newBuilder(r)}
	r.RunPhase("uniformity", func() { a.uniformity = r.AnalyzeUniformity(a.st.MachineUniformity) })
	a.controlFlowMasks = findControlFlowMasks(r.Function)
	for index := range r.NumVirtRegs() {
		if r.RegClass(target.VirtualReg(index)) != target.NoRegClass {
			a.regsWithClass.Add(index)
		}
	}
	r.RunPhase("banks", func() {
		for _, block := range r.Layout() {
			// The loop also visits the copies that assignInstr inserts after i.
			for i := r.FirstInstr(block); i != mir.NoInstr; i = r.NextInstr(i) {
				if r.Opcode(i) == target.COPY || r.Desc(i).Is(target.PreISelOpcode) {
					r.BeginStepIfEdited(ruleAssign, i, func() { a.assignInstr(i) })
				}
			}
		}
	})
	r.OverrideProperties(mir.SetRegBankSelected)
}

// findControlFlowMasks returns the masks that SI_IF and SI_ELSE define, and those that llvm.amdgcn.if.break defines or
// reads. It corresponds to IntrinsicLaneMaskAnalyzer.
func findControlFlowMasks(f *mir.Function) (masks adt.BitSet) {
	for i := range f.AllInstrs() {
		switch opcode := f.Opcode(i); {
		case opcode == target.G_INTRINSIC && isa.IntrinsicOf(f, i).Name == "amdgcn.if.break" && len(f.Operands(i)) == 4:
			masks.Add(f.Operand(i, 3).Reg().Index())
			fallthrough
		case opcode == op.SI_IF || opcode == op.SI_ELSE:
			masks.Add(f.Result(i).Index())
		}
	}
	return masks
}

// regBankToAssign returns the bank for r and the reason, like getRegBankToAssign. Its first case is
// isTemporalDivergenceCopy.
func (a *assigner) regBankToAssign(r target.Reg) (bankID, reasonKind) {
	bank := vgpr
	if a.typeOf(r).Matches(s1) {
		bank = vcc
	}
	switch copyInstr := a.defWithOpcode(r, target.COPY); {
	case copyInstr != mir.NoInstr && len(a.Operands(copyInstr)) == 3 && a.operandReg(copyInstr, 2) == a.st.Wave.Exec:
		return bank, reasonTemporalDivergence
	case !a.uniformity.IsDivergent(r):
		return sgpr, reasonUniform
	case a.controlFlowMasks.Has(r.Index()):
		return sgpr, reasonControlFlowMask
	}
	return bank, reasonDivergent
}

// assignInstr assigns a bank to each result of i, and inserts a COPY for each operand that has a class.
func (a *assigner) assignInstr(i mir.InstrID) {
	isCopy, decision := a.Opcode(i) == target.COPY, bankDecision{}
	for n, original := range a.Operands(i) {
		if !original.IsDef() && !a.regsWithClass.Has(original.Reg().Index()) {
			continue
		}
		o := a.Operand(i, n)
		r, hasClass := o.Reg(), a.regsWithClass.Has(o.Reg().Index())
		if !r.IsVirtual() || isCopy && (hasClass || n > 0) {
			continue
		}
		if o.IsUse() && (!hasClass || a.VRegDef(r) != mir.NoInstr && a.Desc(a.VRegDef(r)).Is(target.PreISelOpcode)) {
			continue
		}
		bank, kind := a.regBankToAssign(r)
		if o.IsUse() {
			a.constrainRegBankUse(i, n, bank)
			continue
		}
		if decision.bank == noBank {
			decision.bank, decision.kind = bank, kind
			if kind == reasonDivergent || kind == reasonTemporalDivergence {
				a.AddCause(a.uniformity.Cause(a.uniformity.DivergentDef(r)))
			}
		}
		a.SetDecidingStep(r)
		if hasClass {
			a.reAssignRegBankOnDef(i, n, bank)
		} else {
			a.setBank(r, bank)
		}
	}
	a.recordDecision(decision)
}

// reAssignRegBankOnDef replaces result n of i, which has a class, by a new register in bank. Generic users read the new
// register, and selected users read a COPY of it.
//
//	%0:sreg_32(s32) = G_ADD %1, %2
//
// becomes
//
//	%3:sgpr(s32) = G_ADD %1, %2
//	%0:sreg_32(s32) = COPY %3
func (a *assigner) reAssignRegBankOnDef(i mir.InstrID, n int, bank bankID) {
	a.AddNote(remarkClass, a.Operand(i, n))
	oldReg := a.operandReg(i, n)
	newReg := a.materializeDst(dstInBank(bank, a.typeOf(oldReg)))
	a.SetDecidingStep(newReg)
	a.setOperandReg(i, n, newReg)
	a.setInsertPointAfter(i)
	a.buildInstr(dstReg(oldReg), target.COPY, newReg)
	for use := range a.Uses(oldReg) {
		if a.Desc(use.Instr).Is(target.PreISelOpcode) {
			a.SetReg(use, newReg)
		}
	}
}

// constrainRegBankUse replaces source n of i, which has a class, by a COPY in bank.
func (a *assigner) constrainRegBankUse(i mir.InstrID, n int, bank bankID) {
	a.AddNote(remarkClass, a.Operand(i, n))
	oldReg := a.operandReg(i, n)
	if def := a.VRegDef(oldReg); a.Opcode(i).IsPHI() && def != mir.NoInstr {
		a.setInsertPointAfter(def)
	} else {
		a.setInstr(i)
	}
	a.setOperandReg(i, n, a.buildCopy(bank, oldReg))
}
