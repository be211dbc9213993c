package sgprcopies

import (
	"slices"

	"mirstep/amdgpu/isa"
	"mirstep/mir"
	"mirstep/mir/target"
	"mirstep/pipeline"
)

var (
	ruleLegalizeOperands = &pipeline.Rule{Name: "legalize-operands", Kind: pipeline.KindPop, SummaryTemplate: "had its operands legalized",
		Description: "It has no VALU form, so each operand that must be an SGPR is converted back to one."}
	ruleStranded = &pipeline.Rule{Name: "stranded", Kind: pipeline.KindPop, SummaryTemplate: "is never processed",
		Description: "It was queued after the single sweep had passed it."}
	ruleUnchanged = &pipeline.Rule{Name: "unchanged", Kind: pipeline.KindPop, SummaryTemplate: "is unchanged",
		Description: "It has no VALU form, and legalizeOperands has no case that changes its operands."}
)

// moveToVALU pops and rewrites instructions until the worklist is empty. A rewrite may push more instructions.
func (p *pass) moveToVALU() {
	for sweepPosition := (mir.InsertPoint{}); ; {
		i, causes, found := p.worklist.Pop()
		if !found {
			return
		}
		if p.IsBugEnabled(bugSingleSweep) && sweepPosition.Block != mir.NoBlock && p.worklist.IsBefore(i, sweepPosition) {
			p.BeginStep(ruleStranded, i, causes...)
			p.ReproduceBug(bugSingleSweep)
			continue
		}
		sweepPosition = p.InsertPointAfter(i)
		p.moveToVALUImpl(i, causes)
	}
}

// moveToVALUImpl rewrites i in one step. An instruction without a VALU form keeps its opcode, and its operands are legalized.
func (p *pass) moveToVALUImpl(i mir.InstrID, causes []pipeline.Cause) {
	if r := rewrites()[p.Opcode(i)]; r.apply != nil {
		p.BeginStep(r.rule, i, causes...)
		p.applyRewrite(i, r)
		return
	}
	p.BeginStep(ruleLegalizeOperands, i, causes...)
	start := p.JournalOffset()
	p.widenRemaining16BitOperands(i)
	p.legalizeOperands(i)
	if p.JournalOffset() == start {
		p.SetRule(ruleUnchanged)
	}
}

// applyRewrite applies r to i, then widens any 16-bit operand that i or a new VALU instruction reads as 32 bits.
func (p *pass) applyRewrite(i mir.InstrID, r rewrite) {
	newInstr := mir.InstrID(p.InstrLimit())
	r.apply(p, i)
	p.widenRemaining16BitOperands(i)
	for ; p.st.UseRealTrue16Insts && int(newInstr) < p.InstrLimit(); newInstr++ {
		if isa.HasFlag(p.Desc(newInstr), isa.VALU) {
			p.widenRemaining16BitOperands(newInstr)
		}
	}
}

// addToWorklist corresponds to SIInstrWorklist::insert. An instruction with a buffer resource is deferred until all others are
// done, so that one waterfall loop covers all of its operands that need one.
func (p *pass) addToWorklist(i mir.InstrID, cause pipeline.Cause) {
	if info := p.Desc(i); !isa.HasFlag(info, isa.SALU) && info.HasNamedOperand(isa.SRsrc) {
		p.worklist.PushDeferred(i, cause)
	} else {
		p.worklist.Push(i, cause)
	}
}

// addUsersToMoveToVALUWorklist queues the users of r that require it to be an SGPR.
func (p *pass) addUsersToMoveToVALUWorklist(r target.Reg, reason *pipeline.Reason) {
	for use := range p.Uses(r) {
		if slices.Contains(copyLikeOpcodes, p.Opcode(use.Instr)) {
			use.Index = 0
		}
		class := isa.OpRegClass(p.Function, use)
		p.ConstrainRegClass(r, class)
		if p.st.ClassRegFiles(class).HasVectorRegisters() {
			p.legalizeOperandVALUt16(use)
		} else {
			p.addToWorklist(use.Instr, p.currentCause(reason))
		}
	}
}

// replaceInstr completes a rewrite: it erases i, replaces its result by result, and queues the users.
func (p *pass) replaceInstr(i mir.InstrID, result target.Reg) {
	old := p.Result(i)
	p.Erase(i)
	p.ReplaceRegWith(old, result)
	if p.regFiles(result).HasVectorRegisters() {
		p.addUsersToMoveToVALUWorklist(result, reasonReadsVGPR)
	} else {
		p.addUsersToMoveToVALUWorklist(result, reasonReadsSplitResult)
	}
}

// addSCCDefUsersToVALUWorklist queues the users of the SCC value that def defines. Unless mask is NoReg, they read it instead of
// SCC.
func (p *pass) addSCCDefUsersToVALUWorklist(def mir.InstrID, mask target.Reg) {
	for i := range p.InstrsAfter(def) {
		if use := p.FindUseOperand(i, isa.SCC); use >= 0 && p.Opcode(i) == target.COPY {
			p.Erase(i)
			p.ReplaceRegWith(p.Result(i), mask)
		} else if use >= 0 {
			if mask != target.NoReg {
				p.SetReg(operandRef(i, use), mask)
			}
			p.addToWorklist(i, p.currentCause(reasonReadsSCC))
		}
		if p.FindDefOperand(i, isa.SCC) >= 0 {
			return
		}
	}
}

// addSCCDefsToVALUWorklist queues the instruction that defines the carry-in of user, which now reads it from VCC.
func (p *pass) addSCCDefsToVALUWorklist(user mir.InstrID) {
	for i := range p.InstrsBefore(user) {
		if p.FindDefOperand(i, isa.VCC) >= 0 {
			return
		}
		if p.FindDefOperand(i, isa.SCC) >= 0 {
			p.addToWorklist(i, p.currentCause(reasonDefinesCarry))
			return
		}
	}
}
