// Package verify checks that a function is valid Machine IR. It implements a subset of LLVM 22's MachineVerifier.cpp.
//
// The invariants are:
//   - operands match their opcode in number, kind, register class and subregister;
//   - in SSA form, a virtual register has one definition, which dominates its uses;
//   - no register is used after its kill, and no tracked physical register before its definition;
//   - PHIs come first and have one incoming value per predecessor, and terminators come last;
//   - the successors of a block are those that its branches name;
//   - generic instructions have consistent types, and register banks once those are selected;
//   - the target's Rules hold.
//
// LLVM's checks of live intervals, slot indexes, the stack frame, inline assembly and convergence control are not implemented.
package verify

import (
	"fmt"

	"mirstep/mir"
	"mirstep/mir/analysis"
	"mirstep/mir/target"
)

// A VerifierError is one violated invariant. Instr is NoInstr for an error in the block itself.
type VerifierError struct {
	Block   mir.BlockID
	Instr   mir.InstrID
	Check   Check
	Message string
}

// A Check identifies an invariant, so that one error can be matched across states.
type Check string

// Liveness is the check that a register is live where it is used.
const Liveness Check = "liveness"

// Dominance is the check that a definition dominates its uses.
const Dominance Check = "dominance"

// MissedByLLVM is the check for errors that cause wrong code, but that LLVM's verifier accepts.
const MissedByLLVM Check = "unseen"

// A Report function records an error in the instruction that is being verified.
type Report func(check Check, format string, args ...any)

// Rules are the target's part of the verifier.
type Rules interface {
	// VerifyInstruction reports the target-specific errors of i. It corresponds to TargetInstrInfo::verifyInstruction.
	VerifyInstruction(f *mir.Function, i mir.InstrID, report Report)
	// BranchAnalysis returns nil if the target has none.
	BranchAnalysis() mir.BranchAnalysis
	// RequiresDefinition reports whether the physical register r is never reserved, and so must be defined before it is used.
	RequiresDefinition(r target.Reg) bool
	// IsPlaceholder reports whether the physical register r stands for one that is assigned later.
	IsPlaceholder(r target.Reg) bool
	mir.DataLayout
}

// A Verifier checks one state of a function. Call Reset after the state changes.
type Verifier struct {
	f     *mir.Function
	rules Rules // nil for a target without a description
	// The function's properties, and the overrides from which noPHIs and regBankSelected were read.
	isSSA, noPHIs, tracksLiveness, isSelected, regBankSelected bool
	overrides                                                  mir.PropertyOverrides

	// SkipsOperands disables the checks that depend on the target's tables: the number, classes and types of operands, and the
	// target's rules.
	SkipsOperands bool
	// SkipsDominatorUpdate disables the dominance check whenever it would have to compute a new dominator tree.
	SkipsDominatorUpdate bool
	// AnalyzedBlockCount is the total size, in blocks, of the dominator trees computed so far.
	AnalyzedBlockCount int

	dominators *analysis.DominatorTree
	// location holds the block and the instruction that are being verified.
	location VerifierError
	errors   []VerifierError
	report   Report
}

// New returns a verifier for f. rules is nil for a target without a description.
func New(f *mir.Function, rules Rules) *Verifier {
	v := &Verifier{f: f, rules: rules, isSSA: f.HasProperty(mir.IsSSA), tracksLiveness: f.HasProperty(mir.TracksLiveness), isSelected: f.HasProperty(mir.Selected)}
	v.readOverridableProperties()
	v.report = func(check Check, format string, args ...any) {
		v.errors = append(v.errors, VerifierError{v.location.Block, v.location.Instr, check, fmt.Sprintf(format, args...)})
	}
	return v
}

// Reset makes v verify f, another state of the same function. edgesChanged says whether the CFG may differ.
func (v *Verifier) Reset(f *mir.Function, edgesChanged bool) {
	if edgesChanged || f != v.f {
		v.dominators = nil
	}
	v.f = f
	if f.PropertyOverrides() != v.overrides {
		v.readOverridableProperties()
	}
}

func (v *Verifier) readOverridableProperties() {
	v.noPHIs, v.regBankSelected, v.overrides = v.f.HasProperty(mir.NoPHIs), v.f.HasProperty(mir.RegBankSelected), v.f.PropertyOverrides()
}

func (v *Verifier) dominatorTree() *analysis.DominatorTree {
	if v.dominators == nil {
		v.dominators, v.AnalyzedBlockCount = analysis.NewDominatorTree(v.f), v.AnalyzedBlockCount+v.f.BlockLimit()
	}
	return v.dominators
}

// VerifyFunction returns all errors, in layout order. It corresponds to LLVM's verifyMachineFunction.
func (v *Verifier) VerifyFunction() []VerifierError {
	var errors []VerifierError
	// LLVM does not verify a function for which instruction selection failed.
	if v.f.HasProperty(mir.FailedISel) {
		return nil
	}
	for _, b := range v.f.Layout() {
		errors = append(errors, v.VerifyBlock(b)...)
		for i := range v.f.Instrs(b) {
			errors = append(errors, v.VerifyInstr(i)...)
		}
	}
	return errors
}

// VerifyInstr returns the errors of i. It corresponds to LLVM's visitMachineInstrBefore.
func (v *Verifier) VerifyInstr(i mir.InstrID) []VerifierError {
	f := v.f
	v.location, v.errors = VerifierError{Block: f.BlockOf(i), Instr: i}, nil
	opcode, checksOperands := f.Opcode(i), mir.HasOnlyKnownNames(f, i) && !v.SkipsOperands
	if checksOperands {
		if message := mir.DescribeOperandMismatch(f, i); message != "" {
			v.report("operands", "%s %s", f.OpcodeName(opcode), message)
			return v.errors
		}
	}
	if opcode.IsDebug() {
		return nil
	}
	v.checkPlacement(i)
	v.checkLiveness(i)
	if checksOperands {
		v.checkRegClasses(i)
		v.checkTypes(i)
		if v.rules != nil {
			v.rules.VerifyInstruction(f, i, v.report)
		}
	}
	return v.errors
}
