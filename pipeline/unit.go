package pipeline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"mirstep/mir"
	"mirstep/mir/diff"
	"mirstep/mir/source"
)

// A Unit is one parsed function with the passes to run on it. It can be run or recorded once.
type Unit struct {
	Function *mir.Function
	// Subtarget is nil for a target without a description.
	Subtarget Subtarget
	Passes    []*Pass
	// NoPassErr explains why Passes is empty, unless the user asked for no pass.
	NoPassErr error
	Config    PassConfig
	// Target is nil if Subtarget is.
	Target *Target
	Triple string
	// NewerSyntax describes a construct in the input that a release after LLVMVersion added, such as "the type i32", or is "".
	NewerSyntax string
	// Unoptimized is true under -O0, and Settings holds the values of the passes' own options.
	Unoptimized bool
	Settings    map[string]source.LocatedString
	Origin      FunctionOrigin
	// ShouldContinue, if set, is called with the number of steps before each recorded step. Returning false cancels the
	// recording.
	ShouldContinue func(steps StepID) bool
	// SkipLLCComparison omits the second run, which finds the steps at which llc differs.
	SkipLLCComparison bool
	// NeedsUniformity announces calls of UniformityInfo.Lookup, so that a recording can start the analysis early.
	NeedsUniformity bool
	// SkipJournal limits a recording to its steps and its first and last state. The timeline then supports no cursors, Events or
	// Changes.
	SkipJournal bool
	// Report holds what the passes print other than their result.
	Report strings.Builder
	// journal is set once the unit is recorded with its edits.
	journal *mir.Journal
	// copies are the states that RunWithDiffs or Record has cloned.
	copies []*mir.Function
}

// A FunctionOrigin is the text that a unit's function was parsed from.
type FunctionOrigin interface {
	// Reparse returns the function as it was before any pass.
	Reparse() *mir.Function
	// Module returns the IR that accompanies the function.
	Module() *mir.Module
	// CompilerVersion reports whether the text is a compiler's dump, and that compiler's major version, or 0 if it is unknown.
	CompilerVersion() (major int, isDump bool)
}

// Release frees the unit's memory for reuse. Neither u nor its timeline may be used afterwards.
func (u *Unit) Release() {
	for _, state := range u.copies {
		state.Release()
	}
	u.Function.Release()
	if u.journal != nil {
		journalPool.Put(u.journal)
	}
}

var journalPool = sync.Pool{New: func() any { return new(mir.Journal) }}

// VersionNote says that the unit's built-in passes do not follow the LLVM that its input is from, or returns "".
func (u *Unit) VersionNote() string {
	if u.NewerSyntax == "" || len(u.Passes) == 0 || u.Passes[0].IsTraced {
		return ""
	}
	return fmt.Sprintf("the input has %s, from LLVM %d or later; the built-in passes behave as LLVM %d", u.NewerSyntax, LLVMVersion+1, LLVMVersion)
}

// MachineName returns the subtarget's name, or else "LLVM IR" or the triple.
func (u *Unit) MachineName() string {
	if u.Subtarget != nil {
		return u.Subtarget.String()
	}
	if u.Function.IsIR() {
		return "LLVM IR"
	}
	return cmp.Or(u.Triple, "no target")
}

func (u *Unit) newPassContext(editor *mir.Editor, config PassConfig) *PassContext {
	return &PassContext{Editor: editor, Subtarget: u.Subtarget, Order: config.Order, Optimize: !u.Unoptimized,
		bugs: config.Bugs, flippedRegs: config.FlippedRegs, settings: u.Settings, groupIndex: -1, Report: &u.Report}
}

func (u *Unit) runPasses(r *PassContext) error {
	for _, pass := range u.Passes {
		if err := r.runPass(pass); err != nil {
			return err
		}
	}
	return nil
}

// Run runs the passes on the function without recording.
func (u *Unit) Run() error { return u.runPasses(u.newPassContext(mir.NewEditor(u.Function), u.Config)) }

// A PassDiff is what one pass changed.
type PassDiff struct {
	Pass string
	*diff.Diff
}

// RunWithDiffs runs the passes and calls use with the diff of each. It stops after a pass that fails.
// A diff can be read while the next pass runs, and until the unit is released.
func (u *Unit) RunWithDiffs(use func(diff PassDiff, isLast bool)) (err error) {
	var last PassDiff
	for _, pass := range u.Passes {
		before, editor := u.retain(u.Function.CloneForDiff()), mir.NewEditor(u.Function)
		if last.Diff != nil {
			last.Before, last.After = last.Before.ReadOnlyView(), before.ReadOnlyView()
			use(last, false)
		}
		err = u.newPassContext(editor, u.Config).runPass(pass)
		last = (PassDiff{pass.Name, diff.CompareEdited(editor, before)})
		if err != nil {
			break
		}
	}
	if last.Diff != nil {
		use(last, true)
	}
	return err
}

// retain registers state to be released with the unit, and returns it.
func (u *Unit) retain(state *mir.Function) *mir.Function {
	u.copies = append(u.copies, state)
	return state
}

// AlternativePassNames returns the AlternativePasses of the unit's first pass as a value for -run-pass, or "".
func (u *Unit) AlternativePassNames() string {
	if len(u.Passes) == 0 {
		return ""
	}
	return strings.Join(u.Passes[0].AlternativePasses, ",")
}

// HasAlternativePasses reports whether other passes do the same job.
func (u *Unit) HasAlternativePasses() bool { return u.AlternativePassNames() != "" }

// VariantName returns the name that distinguishes the unit's passes from their alternative.
func (u *Unit) VariantName() string { return u.Passes[0].VariantName }

// HasWorklist reports whether any of the unit's passes has a worklist.
func (u *Unit) HasWorklist() bool { return hasWorklist(u.Passes) }

func hasWorklist(passes []*Pass) bool {
	return slices.ContainsFunc(passes, func(p *Pass) bool { return p.HasWorklist })
}
