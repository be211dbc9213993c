package regbank

// This file implements amdgpu-regbanklegalize, following AMDGPURegBankLegalize.cpp and AMDGPURegBankLegalizeHelper.cpp.
//
// The pass requires the output of amdgpu-regbankselect. It applies the first matching rule of legalize_table.go to each
// generic instruction of the input, and then runs the combiner in legalize_combine.go. Afterwards each instruction
// supports the banks of its operands. The pass aborts at an instruction that has no rule, as LLVM 22 does.

import (
	"slices"
	"strings"

	"mirstep/amdgpu/isa"
	"mirstep/amdgpu/isa/op"
	"mirstep/mir"
	"mirstep/mir/adt"
	"mirstep/mir/parallel"
	"mirstep/mir/target"
	"mirstep/mir/uniformity"
	"mirstep/pipeline"
)

// legalizer holds the state of amdgpu-regbanklegalize, like RegBankLegalizeHelper.
type legalizer struct {
	*builder
	uniformity *uniformity.Result
	// typeSetCache is indexed by the StringID of a type.
	typeSetCache []typeSet

	// instr is the current instruction, which the remaining fields describe.
	instr               mir.InstrID
	firstReg, secondReg target.Reg
	cachedMemOperand    *mir.MemOperand
	// scalarLoadFailure is the reason why a load cannot be scalar, or "".
	scalarLoadFailure string
}

// operand returns the current register in operand n of the instruction.
func (l *legalizer) operand(n int) target.Reg { return l.operandReg(l.instr, n) }

func (l *legalizer) result() target.Reg { return l.operand(0) }

// runAMDGPURegBankLegalize corresponds to AMDGPURegBankLegalize::runOnMachineFunction.
func runAMDGPURegBankLegalize(r *pipeline.PassContext) {
	if !checkPreconditions(r, legalizeName) {
		return
	}
	r.OverrideProperties(mir.ResetNoPHIs)
	l := &legalizer{builder: newBuilder(r)}
	// LLVM recomputes uniformity. Every register in sgpr is now uniform, and the others yield no new information, so this
	// analysis records no steps.
	policy := l.st.MachineUniformity(r.Function)
	waitForAnalysis := parallel.Start(r.InstrLimit(), func() { l.uniformity = uniformity.ComputeWithoutReasons(r.Function, policy) })
	l.cse = newCSEMap(r.Function, r.Optimize)
	waitForAnalysis()
	r.RunPhase("rules", func() {
		for _, l.instr = range slices.AppendSeq(r.AllocScratch[mir.InstrID](0, r.InstrLimit()), r.AllInstrs()) {
			if r.Desc(l.instr).Is(target.PreISelOpcode) {
				r.BeginStepIfEdited(ruleRepair, l.instr, l.findRuleAndApplyMapping)
			}
		}
	})
	r.RunPhase("combine", l.runCombiner)
}

// typeSetOf returns the sets that contain the type of r.
func (l *legalizer) typeSetOf(r target.Reg) typeSet {
	if !r.IsVirtual() {
		return 0
	}
	typeID := int(l.RegTypeID(r))
	l.typeSetCache = adt.Extend(l.typeSetCache, typeID+1)
	if l.typeSetCache[typeID] == 0 && l.sizeInBits(r) > 0 {
		l.typeSetCache[typeID] = classifyType(l.typeOf(r))
	}
	return l.typeSetCache[typeID]
}

// memOperand returns the first memory operand of the current instruction.
func (l *legalizer) memOperand() *mir.MemOperand {
	if l.cachedMemOperand == nil {
		l.cachedMemOperand = l.firstMemOperand(l.instr)
	}
	return l.cachedMemOperand
}

// findRuleAndApplyMapping legalizes the current instruction.
func (l *legalizer) findRuleAndApplyMapping() {
	l.firstReg, l.secondReg, l.cachedMemOperand, l.scalarLoadFailure = target.NoReg, target.NoReg, nil, ""
	for _, o := range l.Operands(l.instr) {
		if r := o.Reg(); r.IsVirtual() && l.RegBankID(r) == 0 && l.sizeInBits(r) > 0 && l.bankOf(r) == noBank {
			l.AbortUnsupported(l.instr, "%s has no register bank: %s must run after %s", l.RegName(r), legalizeName, assignName)
		} else if l.firstReg == target.NoReg {
			l.firstReg = r
		} else if l.secondReg == target.NoReg {
			l.secondReg = r
		}
	}
	l.AddCause(pipeline.Cause{Step: l.DecidingStep(l.firstReg), Reason: causeHasBank})
	switch opcode := l.Opcode(l.instr); opcode {
	case target.G_PHI:
		l.applyMappingPHI()
	case target.G_CONSTANT, target.G_FCONSTANT, target.G_IMPLICIT_DEF, target.G_FREEZE:
		if l.typeOf(l.firstReg).Matches(s1) {
			l.applyRule(l.findRule())
			return
		}
		fallthrough
	case target.G_BUILD_VECTOR, target.G_UNMERGE_VALUES, target.G_MERGE_VALUES, target.G_CONCAT_VECTORS, target.G_BITCAST:
		if l.bankOf(l.firstReg) == vgpr {
			l.applyRule(&allVGPRRule)
		}
	default:
		l.applyRule(l.findRule())
	}
}

// allVGPRRule copies every source to vgpr. It applies to the opcodes that need no rule, if their result is in vgpr.
var allVGPRRule = rule{}.with(toVGPR)

// findRule returns the first rule that matches the current instruction, and aborts if there is none. It corresponds to
// getRulesForOpc and findMappingForMI.
func (l *legalizer) findRule() *rule {
	byOpcode, byIntrinsic := ruleIndex()
	rules := byOpcode[l.Opcode(l.instr)]
	if rules == nil {
		rules = byIntrinsic[isa.IntrinsicOf(l.Function, l.instr).Name]
	}
	firstTypes, isDivergent := l.typeSetOf(l.firstReg), l.uniformity.IsDivergent(l.firstReg)
	for n := range rules {
		if rules[n].matches(l, firstTypes, isDivergent) {
			return &rules[n]
		}
	}
	l.abortNoRule(rules)
	return nil
}

// abortNoRule aborts the pass at the current instruction. The message lists candidates, the rules that its opcode has.
func (l *legalizer) abortNoRule(candidates []rule) {
	l.SetRule(ruleNoRule)
	description := formatSignature(l.builder, l.instr)
	var patterns []string
	for _, r := range candidates {
		patterns = append(patterns, r.String())
	}
	if len(patterns) > 0 {
		description = map[bool]string{false: "a uniform ", true: "a divergent "}[l.uniformity.IsDivergent(l.firstReg)] + description +
			"; it has rules for " + strings.Join(slices.Compact(patterns), ", ")
	}
	l.AbortUnsupported(l.instr, "LLVM 22's %s has no rule for %s", legalizeName, description)
}

// applyRule applies the operand actions of r, and then its lowering (RegBankLegalizeHelper::lower) or a waterfall loop.
func (l *legalizer) applyRule(r *rule) {
	i, regIndex := l.instr, 0
	var loopOperands []target.Reg
	l.insertPoint = l.InsertPointAfter(i)
	for n := 0; n < len(l.Operands(i)) && len(r.actions) > 0; n++ {
		o := l.Operand(i, n)
		if !o.IsReg() || o.Is(mir.Implicit) {
			continue
		}
		action := r.actions[min(regIndex, len(r.actions)-1)]
		regIndex++
		switch {
		case o.IsDef():
			l.applyMappingDst(n, action)
		case action == waterfall:
			loopOperands = append(loopOperands, o.Reg())
		default:
			l.applyMappingSrc(n, action)
		}
	}
	if r.lowering != nil {
		l.SetRule(r.lowering.Rule)
		l.SetDecidingStep(l.firstReg)
		l.setInstr(i)
		r.lowering.apply(l)
	} else if len(loopOperands) > 0 {
		l.executeInWaterfallLoop(i, i, loopOperands...)
	}
}

// applyMappingDst applies action to result n. For readBack,
//
//	%1:sgpr(s32) = G_FPTOUI %0
//
// becomes
//
//	%2:vgpr(s32) = G_FPTOUI %0
//	%1:sgpr(s32) = G_AMDGPU_READANYLANE %2
func (l *legalizer) applyMappingDst(n int, action operandAction) {
	oldReg := l.operandReg(l.instr, n)
	if action < widenDst {
		return
	}
	l.SetDecidingStep(oldReg)
	replaceResult := func(d dstOp) target.Reg {
		r := l.materializeDst(d)
		l.setOperandReg(l.instr, n, r)
		l.SetDecidingStep(r)
		return r
	}
	if action == widenDst {
		l.SetRule(ruleWiden)
		if l.HasUses(oldReg) {
			l.buildInstr(dstReg(oldReg), target.G_TRUNC, replaceResult(sgpr32))
		} else {
			replaceResult(sgpr32)
		}
		return
	}
	l.SetRule(ruleReadBack)
	l.recordDecision(bankDecision{bank: sgpr, kind: reasonReadBack, scalarLoadFailure: l.scalarLoadFailure})
	switch t := l.typeOf(oldReg); {
	case t.Matches(s1):
		l.buildInstr(dstReg(oldReg), target.G_TRUNC, l.buildInstr(sgpr32, op.G_AMDGPU_COPY_SCC_VCC, replaceResult(laneMask)))
	case t.Matches(s16):
		l.buildInstr(dstReg(oldReg), target.G_TRUNC,
			l.buildReadAnyLane(sgpr32, l.buildInstr(vgpr32, target.G_ANYEXT, replaceResult(dstInBank(vgpr, t)))))
	default:
		l.buildReadAnyLane(dstReg(oldReg), replaceResult(dstInBank(vgpr, t)))
	}
}

var remarkSCCToVCC = &pipeline.Remark{Name: "scc-to-vcc", Format: "The uniform condition %s is converted to a lane mask."}

// applyMappingSrc applies action to source n.
func (l *legalizer) applyMappingSrc(n int, action operandAction) {
	o := l.Operand(l.instr, n)
	r, bank := o.Reg(), l.bankOf(o.Reg())
	if l.insertPoint.Before != l.instr {
		l.setInstr(l.instr)
	}
	switch action {
	case toVGPR:
		if bank != vgpr {
			l.AddNote(remarkRepair, o)
			r = l.buildCopy(vgpr, r)
		}
	case toVCC:
		if bank == sgpr {
			l.AddNote(remarkSCCToVCC, o)
			r = l.buildInstr(laneMask, op.G_AMDGPU_COPY_VCC_SCC, l.buildInstr(sgpr32, target.G_ANYEXT, r))
		}
	case anyExt:
		r = l.buildInstr(sgpr32, target.G_ANYEXT, r)
	case zeroExt:
		r = l.buildInstr(sgpr32, target.G_ZEXT, r)
	case opcodeExt:
		extension, wide := l.Opcode(l.instr), sgpr32
		if extension != target.G_ZEXT && extension != target.G_SEXT {
			extension = extendOpFor(extension)
		}
		if l.uniformity.IsDivergent(l.firstReg) {
			wide = vgpr32
		}
		r = l.buildInstr(wide, extension, r)
	case boolExt:
		l.SetRule(ruleWiden)
		wide := l.buildInstr(sgpr32, target.G_ANYEXT, r)
		r = l.buildInstr(sgpr32, target.G_AND, wide, l.buildConstant(sgpr32, 1))
	}
	if r != o.Reg() {
		l.setOperandReg(l.instr, n, r)
	}
}

// phiRules holds the supported types of G_PHI: those that are already legal, and then the one that is widened.
var phiRules = []rule{uniOrDiv(tyS32 | tyP1 | tyP4), uni(tyS1)}

// applyMappingPHI widens a uniform s1 PHI to s32. An earlier pass has replaced each divergent s1 PHI by a selected PHI of
// lane masks.
func (l *legalizer) applyMappingPHI() {
	firstTypes, isDivergent := l.typeSetOf(l.firstReg), l.uniformity.IsDivergent(l.firstReg)
	phi, result := l.instr, l.firstReg
	if phiRules[0].matches(l, firstTypes, isDivergent) {
		return
	}
	if !phiRules[1].matches(l, firstTypes, isDivergent) {
		l.abortNoRule(phiRules)
	}
	l.SetRule(ruleWiden)
	l.setInsertPointAfter(phi)
	l.setOperandReg(phi, 0, l.materializeDst(sgpr32))
	l.buildInstr(dstReg(result), target.G_TRUNC, l.Result(phi))
	for n := 1; n < len(l.Operands(phi)); n += 2 {
		def := l.VRegDef(l.operandReg(phi, n))
		if def == mir.NoInstr {
			l.AbortUnsupported(phi, "%s has no definition", l.RegName(l.operandReg(phi, n)))
		}
		l.setInsertPointAfter(def)
		l.setOperandReg(phi, n, l.buildInstr(sgpr32, target.G_ANYEXT, l.operandReg(phi, n)))
	}
}
