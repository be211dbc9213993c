package pipeline

import (
	"slices"

	"mirstep/mir"
	"mirstep/mir/source"
	"mirstep/mir/target"
)

// A Pass is a built-in implementation of an LLVM pass, like a MachineFunctionPass. Only Name and Run are required.
type Pass struct {
	// Name is the pass's name for -run-pass.
	Name string
	// IsApplicable reports whether the function is in the state that the pass expects. It selects the pass when no flag does.
	IsApplicable func(*mir.Function) bool
	// Run corresponds to runOnMachineFunction.
	Run     func(*PassContext)
	Bugs    []*Bug
	Options []Option
	// IsTargetIndependent marks a pass that llc runs for every target.
	IsTargetIndependent bool
	// OptPassName is set for a pass on LLVM IR. It names the pass of opt that this one is a part of.
	OptPassName string
	// IsMirstepOnly marks a pass that llc does not have. It runs before the others whenever its first option is given.
	IsMirstepOnly bool
	// IsTraced marks the replay of a pass of the user's compiler. No configuration affects it, and the function may be invalid
	// between its steps.
	IsTraced bool
	// Panel supplies the panel that is shown instead of a worklist.
	Panel func(*Timeline) PanelFunc
	// CheckPostcondition describes how instruction i violates what the pass guarantees beyond valid MIR, or returns "".
	CheckPostcondition func(f *mir.Function, st Subtarget, i mir.InstrID) string
	// ExplainUnchangedReg explains a register of the input that no step concerns.
	ExplainUnchangedReg func(t *Timeline, input *mir.Function, r target.Reg) (headline string, causes []Cause)
	// DescribeRootCause returns the last line of a register's explanation, if its chain of causes supplies none.
	DescribeRootCause func(t *Timeline, r target.Reg) string
	// FindWarnings lists the miscompiles in the result that the machine verifier cannot detect.
	FindWarnings func(t *Timeline) []Warning
	// NeedsUniformity is set if FindWarnings always queries the uniformity of the input.
	NeedsUniformity bool
	// NeedsInputCopy is set if a recording usually needs the input again, so that cloning it is faster than parsing it twice.
	NeedsInputCopy bool
	// AlternativePasses names the passes that do the same job in another way. VariantName distinguishes this pass from them.
	AlternativePasses []string
	VariantName       string
	// HasWorklist is set if the pass has a worklist whose order -order selects.
	HasWorklist bool
}

// AllPasses returns the built-in passes of targets, without duplicates.
func AllPasses(targets []*Target) []*Pass {
	var passes []*Pass
	for _, target := range targets {
		for _, pass := range target.Passes {
			if !slices.Contains(passes, pass) {
				passes = append(passes, pass)
			}
		}
	}
	return passes
}

// FindPass returns the pass that llc or opt calls name, or nil.
func FindPass(passes []*Pass, name source.LocatedString) *Pass {
	for _, pass := range passes {
		if pass.Name == name.Value || pass.OptPassName != "" && pass.OptPassName == name.Value {
			return pass
		}
	}
	return nil
}

// LLVMVersion is the major version of LLVM that the built-in passes and the target tables follow.
const LLVMVersion = 22
