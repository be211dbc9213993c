package sgprcopies

import (
	"slices"

	"mirstep/amdgpu/isa"
	"mirstep/amdgpu/isa/op"
	"mirstep/mir"
	"mirstep/mir/target"
	"mirstep/pipeline"
)

var (
	ruleCopyFromSCC = &pipeline.Rule{Name: "copy-from-scc", Kind: kindCleanUp, Label: "cleanup", SummaryTemplate: "now expands SCC to a lane mask",
		Description: "SCC is one bit, but its copy is used as a lane mask. S_CSELECT sets that mask to all ones or zero."}
	ruleCopyToSCC = &pipeline.Rule{Name: "copy-to-scc", Kind: kindCleanUp, Label: "cleanup", SummaryTemplate: "became {opcode} with exec",
		Description: "A lane mask cannot be copied to SCC. An AND with exec sets SCC if any active lane is set."}
	ruleVectorSequence = &pipeline.Rule{Name: "vector-sequence", Kind: kindCleanUp, Label: "cleanup", SummaryTemplate: "now defines a vector register",
		Description: "Its only user was a copy to a vector register. Copying each input instead lets later passes fold immediates."}
	ruleAGPRPHI = &pipeline.Rule{Name: "agpr-phi", Kind: kindCleanUp, Label: "cleanup", SummaryTemplate: "now defines an AGPR",
		Description: "Every user copies the value to an AGPR, so the PHI defines one directly."}
	rulePHIInputs = &pipeline.Rule{Name: "phi-inputs", Kind: kindCleanUp, Label: "cleanup", SummaryTemplate: "now has inputs of its register class",
		Description: "A vector PHI gets each input through a copy at the end of the predecessor, where exec has that predecessor's active lanes."}
	ruleMatrixOperands = &pipeline.Rule{Name: "matrix-operands", Kind: kindCleanUp, Label: "cleanup", SummaryTemplate: "had its operands legalized",
		Description: "A scaled WMMA is legalized again, because its scale operands may have changed register file."}
)

// cleanUp is the part of SIFixSGPRCopies::run that follows lowerVGPR2SGPRCopies.
func (p *pass) cleanUp() {
	p.fixSCCCopies()
	for _, i := range p.s2vCopies {
		if p.HasInstr(i) && p.copyKindOf(i) == sgprToVGPRCopy {
			p.tryChangeVGPRtoSGPRinCopy(i)
		}
	}
	for _, i := range p.regSequences {
		p.foldVGPRCopyIntoRegSequence(i)
	}
	for _, i := range p.phiNodes {
		p.processPHINode(i)
	}
	for _, i := range slices.Backward(p.scaledWMMAs) {
		p.BeginStepIfEdited(ruleMatrixOperands, i, func() { p.legalizeOperands(i) })
	}
	if p.Optimize && p.BoolOption(optionMergeM0) {
		p.hoistAndMergeSGPRInits()
	}
}

// fixSCCCopies lowers every copy from or to SCC.
func (p *pass) fixSCCCopies() {
	for i := range p.AllInstrs() {
		if p.Opcode(i) == target.COPY {
			p.lowerSCCCopy(i)
		}
	}
}

// lowerSCCCopy lowers i if it copies from or to SCC.
//
//	%0 = COPY $scc  =>  %1 = S_CSELECT_B64 -1, 0, implicit $scc
//	                    %0 = COPY %1
//	$scc = COPY %0  =>  %1 = S_AND_B64 %0, $exec, implicit-def $scc
func (p *pass) lowerSCCCopy(i mir.InstrID) {
	dst, src, wave := p.Result(i), p.Operand(i, 1).Reg(), &p.st.Wave
	switch isa.SCC {
	case src:
		p.BeginStep(ruleCopyFromSCC, i)
		b := p.builderBefore(i)
		b.emitDef(dst, target.COPY, b.emitValue(wave.MaskClass, wave.CSelectOpc, mir.Imm(-1), immZero))
		p.Erase(i)
	case dst:
		p.BeginStep(ruleCopyToSCC, i)
		p.builderBefore(i).emitValue(wave.BoolClass, wave.AndOpc, mir.Use(src), mir.Use(wave.Exec))
		p.Erase(i)
	}
}

// foldVGPRCopyIntoRegSequence replaces a copy of a REG_SEQUENCE's result to vector registers by copies of its inputs.
//
//	%2:sreg_64 = REG_SEQUENCE %0, sub0, %1, sub1  =>  %4:vgpr_32 = COPY %0
//	%3:vreg_64 = COPY %2                              %5:vgpr_32 = COPY %1
//	                                                  %3:vreg_64 = REG_SEQUENCE %4, sub0, %5, sub1
func (p *pass) foldVGPRCopyIntoRegSequence(i mir.InstrID) {
	oldResult := p.Result(i)
	if !p.HasInstr(i) || !oldResult.IsVirtual() || p.regFiles(oldResult) != isa.SGPR || p.CountUses(oldResult, mir.WithDebug, 2) != 1 {
		return
	}
	var user mir.InstrID
	for use := range p.Uses(oldResult) {
		user = use.Instr
	}
	result := p.Result(user)
	if p.copyKindOf(user) != sgprToVGPRCopy || !result.IsVirtual() || p.tryChangeVGPRtoSGPRinCopy(user) || p.Operand(user, 1).SubReg() != target.NoSubReg {
		return
	}
	p.BeginStep(ruleVectorSequence, i)
	if p.hasKillingUse(result) && p.isInCycleAvoiding(p.BlockOf(user), p.BlockOf(i)) && !p.ReproduceBug(bugKillInLoop) {
		p.ClearKillFlags(result)
	}
	p.Erase(user)
	p.SetRegClass(oldResult, p.RegClass(result))
	p.ReplaceRegWith(oldResult, result)
	b := p.builderBefore(i)
	for n := 1; n < len(p.Operands(i)); n += 2 {
		input := p.Operand(i, n)
		class := p.st.SubRegClass(p.RegClass(input.Reg()), input.SubReg())
		copyInstr := b.emitValue(p.st.EquivalentClass(class, isa.VGPR), target.COPY, input)
		if p.regFiles(result) == isa.AGPR {
			writeOpcode := target.COPY
			if p.sizeInBits(class) == 32 {
				writeOpcode = op.V_ACCVGPR_WRITE_B32_e64
			}
			copyInstr = b.emitValue(p.st.EquivalentClass(class, isa.AGPR), writeOpcode, copyInstr.With(mir.Killed))
		}
		p.SetReg(operandRef(i, n), copyInstr.Reg())
	}
}

// isInCycleAvoiding reports whether block is on a cycle that does not contain dominator, which must dominate it.
func (p *pass) isInCycleAvoiding(block, dominator mir.BlockID) bool {
	seen := map[mir.BlockID]bool{dominator: true}
	for queue := []mir.BlockID{block}; len(queue) > 0 && block != dominator; queue = queue[1:] {
		for _, pred := range p.Block(queue[0]).Preds {
			if pred == block {
				return true
			} else if !seen[pred] {
				seen[pred], queue = true, append(queue, pred)
			}
		}
	}
	return false
}

// processPHINode chooses the register file of a PHI and legalizes its inputs. A change to AGPRs propagates to the PHIs that
// define those inputs.
func (p *pass) processPHINode(i mir.InstrID) {
	result := p.Result(i)
	if !result.IsVirtual() {
		return
	}
	if p.regFiles(result) == isa.AGPR || !p.hasOnlyAGPRUses(result) {
		if p.regFiles(result).HasVectorRegisters() {
			p.BeginStepIfEdited(rulePHIInputs, i, func() { p.legalizeOperands(i) })
		}
		return
	}
	p.BeginStep(ruleAGPRPHI, i)
	p.SetRegClass(result, p.equivalentClass(result, isa.AGPR))
	var inputPHIs []mir.InstrID
	for _, input := range p.Operands(i)[1:] {
		if def := p.VRegDef(input.Reg()); def != mir.NoInstr && p.Opcode(def) == target.PHI && !slices.Contains(inputPHIs, def) {
			inputPHIs = append(inputPHIs, def)
		}
	}
	p.legalizeOperands(i)
	for _, inputPHI := range slices.Backward(inputPHIs) {
		p.processPHINode(inputPHI)
	}
}

// hasOnlyAGPRUses reports whether start has uses, and all of them copy it to AGPRs. Any user of those copies counts as an AGPR
// use, and a copy to another register file is checked in turn.
func (p *pass) hasOnlyAGPRUses(start target.Reg) bool {
	regs := append(make([]target.Reg, 0, 8), start)
	for n := 0; n < len(regs); n++ {
		for use := range p.Uses(regs[n]) {
			opcode, result := p.Opcode(use.Instr), p.Result(use.Instr)
			if p.regFiles(regs[n]) != isa.AGPR && (opcode != target.COPY || p.regFiles(result) != isa.AGPR) {
				return false
			}
			if (opcode == target.COPY || opcode == target.REG_SEQUENCE) && result.IsVirtual() && !slices.Contains(regs, result) {
				regs = append(regs, result)
			}
		}
	}
	return p.CountUses(start, mir.WithDebug, 1) > 0
}
