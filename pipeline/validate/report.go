package validate

import (
	"fmt"
	"slices"

	"mirstep/mir"
	"mirstep/mir/verify"
	"mirstep/pipeline"
)

// A Finding is a verifier error, and the range of states that have it.
type Finding struct {
	verify.VerifierError
	// Step introduced the error, or is 0 if the input has it. The error lasts up to, but not including, Until.
	Step, Until pipeline.StepID
	// IsPersistent is set if the error remains at the end of its pass.
	IsPersistent bool
}

// A Report holds the verifier errors in all states of a timeline.
type Report struct {
	// Findings are sorted by the step that introduced them.
	Findings []Finding
	// SkipReason says which checks were skipped and why. It is empty if none was.
	SkipReason string
}

// PersistentFindings returns the findings that remain at the end of their pass, sorted by step.
func (v *Report) PersistentFindings() []Finding {
	return slices.DeleteFunc(slices.Clone(v.Findings), func(f Finding) bool { return !f.IsPersistent })
}

// NewFindingError returns an error for f, located at its instruction in the input.
func NewFindingError(t *pipeline.Timeline, f Finding) error {
	origin := "in the input"
	if f.Step > 0 {
		origin = fmt.Sprintf("from step %d (%s)", f.Step, t.Summary(f.Step))
	}
	position := t.FinalState.BlockName(f.Block)
	if f.Instr != mir.NoInstr {
		position += ": " + t.FinalState.InstrText(f.Instr)
	}
	return t.FinalState.ErrorAt(f.Instr, "@%s: bad machine code %s: %s, in %s", t.FinalState.Name, origin, f.Message, position)
}

// describeSkippedChecks says what the verifier does not check in the function of t and why, or returns "" if it checks
// everything.
// Operand classes and a target's rules change between versions of LLVM.
// A file that another llc has printed is checked in full if LLVM 22's rules accept it.
func describeSkippedChecks(t *pipeline.Timeline) string {
	prefix := fmt.Sprintf("operands, register classes and target rules are not checked: mirstep has those of LLVM %d, and ", pipeline.LLVMVersion)
	// A newer LLVM has the same rules for types.
	countErrors := func(skipsOperands bool) int {
		verifier := verify.New(t.Input(), t.Unit.Subtarget)
		verifier.SkipsOperands = skipsOperands
		return len(slices.DeleteFunc(verifier.VerifyFunction(), func(e verify.VerifierError) bool { return e.Check == "type" && t.Unit.NewerSyntax != "" }))
	}
	switch version, isDump := t.Unit.Origin.CompilerVersion(); {
	case !isDump && t.Input().Header().IsOutdated() && countErrors(false) > countErrors(true):
		return prefix + "this file is from an older llc"
	case !isDump && t.Unit.NewerSyntax != "" && countErrors(false) > countErrors(true):
		return prefix + "this file is from a newer llc"
	case !isDump || version == pipeline.LLVMVersion:
		return ""
	case version == 0:
		return prefix + "the compiler's version is unknown"
	default:
		return fmt.Sprint(prefix, "this code is from LLVM ", version)
	}
}
