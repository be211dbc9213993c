// Package uniformity finds the values that differ between the threads of a SIMT target, and records the reason for each. It
// corresponds to LLVM's GenericUniformityAnalysisImpl and MachineUniformityAnalysis, and follows
// docs/ConvergenceAndUniformity.rst. A target supplies a Policy.
//
// The function must be in SSA form. An instruction is divergent if it:
//   - is a source of divergence;
//   - uses a divergent value;
//   - is a PHI in a join block of a divergent branch (sync dependence);
//   - uses a value outside a cycle with a divergent exit (temporal divergence);
//   - is in an irreducible cycle with a divergent entry.
//
// Propagation is breadth-first, so each chain of reasons is a shortest one. While the worklist has more than about a thousand
// instructions, the analysis sweeps the function instead, which can give longer chains.
package uniformity

import (
	"mirstep/mir"
	"mirstep/mir/analysis"
	"mirstep/mir/target"
)

// A Policy provides the target's part of the analysis.
type Policy interface {
	// ClassifyInstr returns the uniformity of i, regardless of its operands. It corresponds to
	// TargetInstrInfo::getInstructionUniformity (getValueUniformity from LLVM 23 on).
	ClassifyInstr(i mir.InstrID) InstrUniformity
	// IsUniformReg reports whether r is uniform regardless of its definition. It corresponds to TargetRegisterInfo::isUniformReg.
	IsUniformReg(r target.Reg) bool
	// PropagatesDivergence reports whether user is divergent if its operand r is.
	PropagatesDivergence(user mir.InstrID, r target.Reg) bool
	// TracksPhysRegs reports whether divergence also propagates through physical registers. In LLVM's analysis it does not.
	TracksPhysRegs() bool
}

// An InstrUniformity classifies an instruction regardless of its operands. With the zero value, the instruction is divergent only
// if an operand is.
type InstrUniformity struct {
	IsAlwaysUniform bool
	// Source, if set, makes the instruction divergent.
	Source *Source
	// Reg is the register that Source refers to, if any.
	Reg target.Reg
	// PreferredCause replaces a fallback Source as the reason, if that instruction turns out to be divergent.
	PreferredCause mir.InstrID
}

// A Source describes one kind of source of divergence.
type Source struct {
	// Name completes "divergent, from …". In Name and Description, {reg} is InstrUniformity.Reg and {what} is OperationName.
	Name string
	// Description completes "the instruction …".
	Description string
	// IsFallback marks a source that applies only if propagation finds no other reason, which would be more informative.
	IsFallback bool
}

// A Kind says how an instruction became divergent.
type Kind uint8

// The comments refer to the fields of Reason.
const (
	// Uniform means that the instruction is not divergent.
	Uniform Kind = iota
	// FromSource means that it is the source of divergence Source.
	FromSource
	// FromOperand means that it uses Reg, which From defines.
	FromOperand
	// OnCondition means that it is a branch on Reg, which From defines.
	OnCondition
	// AtJoin means that it is a PHI in a join block of the branch From.
	AtJoin
	// OutsideCycle means that it uses Reg outside the cycle at Header, for which the branch From causes a divergent exit.
	OutsideCycle
	// InIrreducibleCycle means that it is in the irreducible cycle at Header, for which the branch From causes a divergent entry.
	InIrreducibleCycle
)

// A Reason says why an instruction is divergent.
type Reason struct {
	Kind   Kind
	From   mir.InstrID
	Reg    target.Reg
	Header mir.BlockID
	Source *Source
}

// A Result corresponds to LLVM's MachineUniformityInfo. It is valid, and can be described, until the function changes.
type Result struct {
	f *mir.Function
	// Order lists the divergent instructions, each after the From of its reason.
	Order []mir.InstrID

	reasons      []Reason      // parallel to Order, or nil
	orderNumbers []int32       // by InstrID: 1 + the index in Order, or 0
	defs         []mir.InstrID // by virtual register: its definition if it is divergent
	// divergentTerminators holds the first divergent terminator of each block.
	divergentTerminators []mir.InstrID
	// cycles is nil unless a branch is divergent. exitBranches maps the header of a cycle to the branch that causes its divergent
	// exit.
	cycles       analysis.CycleInfo
	exitBranches []mir.InstrID
}

// IsDivergent reports whether the virtual register reg is divergent at its definition, as LLVM's isDivergent does.
func (r *Result) IsDivergent(reg target.Reg) bool { return r.DivergentDef(reg) != mir.NoInstr }

// DivergentDef returns the definition of reg if reg is divergent, and NoInstr otherwise.
func (r *Result) DivergentDef(reg target.Reg) mir.InstrID {
	if !reg.IsVirtual() || reg.Index() >= len(r.defs) {
		return mir.NoInstr
	}
	return r.defs[reg.Index()]
}

// HasDivergentTerminator reports whether a terminator of b is divergent, as LLVM's hasDivergentTerminator does.
func (r *Result) HasDivergentTerminator(b mir.BlockID) bool {
	return r.divergentTerminators[b] != mir.NoInstr
}

// FindDivergentExit returns a branch that makes a value of the block def temporally divergent in the block use, or NoInstr. It
// corresponds to LLVM's isTemporalDivergent.
func (r *Result) FindDivergentExit(def, use mir.BlockID) mir.InstrID {
	if r.cycles == nil {
		return mir.NoInstr
	}
	for c := r.cycles[def]; !r.cycles.Contains(c, use); c = c.Parent {
		if branch := r.exitBranches[c.Header]; branch != mir.NoInstr {
			return branch
		}
	}
	return mir.NoInstr
}

// Reason returns why i is divergent, or the zero value if it is uniform.
func (r *Result) Reason(i mir.InstrID) Reason {
	if int(i) >= len(r.orderNumbers) || r.orderNumbers[i] == 0 {
		return Reason{}
	}
	return r.reasons[r.orderNumbers[i]-1]
}
