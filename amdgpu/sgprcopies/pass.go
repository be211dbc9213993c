// Package sgprcopies implements si-fix-sgpr-copies with the behavior of LLVM 22. It corresponds to SIFixSGPRCopies.cpp, and to
// moveToVALU and legalizeOperands in SIInstrInfo.cpp.
//
// Precondition: the function is in SSA form, as SelectionDAG emits it. It may contain VGPR-to-SGPR copies, which no instruction
// implements: a VGPR has one value per lane, and an SGPR one per wave.
//
// Postcondition: each such copy has become V_READFIRSTLANE_B32, or is gone because the SALU instructions that used it were moved
// to the VALU. Like LLVM, the pass leaves a non-constant copy to a physical SGPR other than M0.
//
// The phases, in order:
//
//	find copies    scan.go, special_cases.go, analyze.go   lower the special cases, and analyze the other copies
//	score copies   score.go                                choose VALU or V_READFIRSTLANE_B32 for each copy
//	moveToVALU     move_to_valu.go, rewrites.go            rewrite (valu_*.go) and legalize (legalize*.go) instructions
//	readfirstlane  readfirstlane.go                        lower the copies that stay scalar
//	clean up       cleanup.go, m0.go                       SCC copies, REG_SEQUENCEs, PHIs and M0 initializations
//
// Registers and operands are created in the same order as in LLVM, because later steps visit uses in that order. The pass differs
// from LLVM only in the worklist order and in the bugs listed in bugs.go.
package sgprcopies

import (
	"mirstep/amdgpu/isa"
	"mirstep/mir"
	"mirstep/mir/target"
	"mirstep/pipeline"
)

// Pass is si-fix-sgpr-copies.
var Pass = &pipeline.Pass{
	Name:                "si-fix-sgpr-copies",
	IsApplicable:        isApplicable,
	Run:                 run,
	Bugs:                bugs,
	Options:             []pipeline.Option{optionMergeM0},
	CheckPostcondition:  checkIllegalCopy,
	ExplainUnchangedReg: explainUnchangedReg,
	DescribeRootCause:   describeUniformity,
	FindWarnings:        findWarnings,
	NeedsInputCopy:      true,
	HasWorklist:         true,
}

// isApplicable reports whether f is SelectionDAG output that is still in SSA form.
func isApplicable(f *mir.Function) bool {
	return !f.HasProperty(mir.Selected) && !f.HasProperty(mir.NoVRegs) && f.HasProperty(mir.IsSSA) && findUnselectedInstr(f) == mir.NoInstr
}

// checkIllegalCopy returns an error message if i is a VGPR-to-SGPR copy, or else "".
func checkIllegalCopy(f *mir.Function, st pipeline.Subtarget, i mir.InstrID) string {
	if classifyCopy(f, st.(*isa.Subtarget), i) == vgprToSGPRCopy && !f.HasProperty(mir.Selected) {
		return "a copy from the VGPR " + f.RegName(f.Operand(i, 1).Reg()) + " to an SGPR is left, but no instruction implements such a copy"
	}
	return ""
}

// findUnselectedInstr returns an instruction with a virtual register that has no class, or NoInstr.
func findUnselectedInstr(f *mir.Function) mir.InstrID {
	for index := range f.NumVirtRegs() {
		if r := target.VirtualReg(index); f.RegClass(r) == target.NoRegClass {
			for ref := range f.RegOperands(r) {
				return ref.Instr
			}
		}
	}
	return mir.NoInstr
}

// pass holds the state of one run on one function.
type pass struct {
	*pipeline.PassContext
	st       *isa.Subtarget
	worklist *pipeline.Worklist

	scorer scorer
	// The instructions that scanInstrs collects for cleanUp: S2VCopies, RegSequences, PHINodes and Relegalize in LLVM.
	s2vCopies, regSequences, phiNodes, scaledWMMAs []mir.InstrID

	physKills physKillIndex
	// idoms mirrors LLVM's incrementally updated dominator tree, by BlockID. It is nil until immediateDominators is called.
	idoms []mir.BlockID
}

// run corresponds to SIFixSGPRCopies::run.
func run(r *pipeline.PassContext) {
	// GlobalISel emits no VGPR-to-SGPR copies.
	if r.HasProperty(mir.Selected) {
		return
	}
	if i := findUnselectedInstr(r.Function); i != mir.NoInstr {
		r.AbortUnsupported(i, "si-fix-sgpr-copies must run after instruction selection, but a register of this instruction has no class")
	}
	p := &pass{PassContext: r, st: r.Subtarget.(*isa.Subtarget), worklist: r.NewWorklist()}
	p.scorer = newScorer(p)
	p.OnErase = func(i mir.InstrID) { p.scorer.allocator.release(p.Function, i) }
	p.RunPhase("find copies", p.scanInstrs)
	p.OnErase = nil
	p.lowerVGPR2SGPRCopies()
	p.RunPhase("clean up", p.cleanUp)
}

// lowerVGPR2SGPRCopies scores the analyzed copies, then moves each one to the VALU or turns it into V_READFIRSTLANE_B32.
func (p *pass) lowerVGPR2SGPRCopies() {
	var scalarCopies []*v2sCopyInfo
	p.RunPhase("score copies", func() { scalarCopies = p.scorer.scoreCopies() })
	p.RunPhase("moveToVALU", p.moveToVALU)
	p.RunPhase("readfirstlane", func() {
		for _, c := range scalarCopies {
			p.lowerToReadFirstLane(c)
		}
	})
}

func (p *pass) regFiles(r target.Reg) isa.RegFileSet { return p.st.RegFiles(p.Function, r) }

// isSGPR and isVGPR report whether the class of a register operand contains only SGPRs, or only VGPRs.
func (p *pass) isSGPR(o mir.Operand) bool { return p.regFiles(o.Reg()) == isa.SGPR }
func (p *pass) isVGPR(o mir.Operand) bool { return p.regFiles(o.Reg()) == isa.VGPR }

// equivalentClass returns the class in file with the same size as r.
func (p *pass) equivalentClass(r target.Reg, file isa.RegFileSet) target.RegClass {
	return p.st.EquivalentClass(p.RegClass(r), file)
}

func (p *pass) sizeInBits(class target.RegClass) int { return p.st.RegClassInfo(class).Bits }

// namedOperand locates the operand of i with the given name, like SIInstrInfo::getNamedOperand.
func (p *pass) namedOperand(i mir.InstrID, name target.OperandName) (ref mir.OperandRef, found bool) {
	index := p.Desc(i).NamedOperandIndex(name)
	return operandRef(i, index), index >= 0
}

func operandRef(i mir.InstrID, index int) mir.OperandRef {
	return mir.OperandRef{Instr: i, Index: index}
}

// currentCause returns a Cause that refers to the current step.
func (p *pass) currentCause(reason *pipeline.Reason) pipeline.Cause {
	return pipeline.Cause{Step: p.CurrentStep(), Reason: reason}
}
