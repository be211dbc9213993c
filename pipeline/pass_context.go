package pipeline

import (
	"fmt"
	"io"
	"runtime/debug"
	"slices"
	"sync/atomic"

	"mirstep/mir"
	"mirstep/mir/source"
	"mirstep/mir/target"
)

// A PassContext is what a running pass sees: the function's editor, the subtarget and the step recorder.
// A pass opens a step with BeginStep. Every edit up to the next BeginStep belongs to that step.
type PassContext struct {
	*mir.Editor
	Subtarget Subtarget
	Order     WorklistOrder
	// Optimize is false under -O0.
	Optimize bool

	bugs        []*Bug
	flippedRegs []string
	settings    map[string]source.LocatedString
	timeline    *Timeline // nil unless recording

	currentStep StepID
	// reproducedAt is one more than the last step that reproduced a bug.
	reproducedAt StepID
	stepInstr    mir.InstrID
	// isClosed is set if the current step was already closed, by a later step that BeginStepIfEdited discarded.
	isClosed   bool
	groupIndex int
	// decidingUndo holds the entries that SetDecidingStep has overwritten in the current step, in case the step is discarded.
	decidingUndo []decidingStepEntry
	// ancestors maps each instruction to the instruction of the input that it descends from. It is nil unless bug sites are
	// tracked.
	ancestors    []mir.InstrID
	bugSites     map[bugSite]bool
	onBugAvoided func()
	// recordedSites is set in an llcComparisonRun. It receives the bug sites of the recorded run when that ends; this run can
	// stop once it has reached them all.
	recordedSites *atomic.Pointer[map[bugSite]bool]
	// comparedSiteCount is len(bugSites) at the last comparison with recordedSites.
	comparedSiteCount int
	// Report receives what the pass prints other than its result.
	Report io.Writer
}

// IsRecording reports whether steps are recorded. If not, a pass can skip computing Facts.
func (r *PassContext) IsRecording() bool { return r.timeline != nil }

// CurrentStep returns the ID of the step that was begun last.
func (r *PassContext) CurrentStep() StepID { return r.currentStep }

// StepInstr returns the instruction of the current step.
func (r *PassContext) StepInstr() mir.InstrID { return r.stepInstr }

// IsDecisionFlipped reports whether -flip names reg, so that the pass must invert its decision about it.
func (r *PassContext) IsDecisionFlipped(reg target.Reg) bool {
	return len(r.flippedRegs) > 0 && slices.Contains(r.flippedRegs, r.RegName(reg))
}

// BlockNumberOf returns the current number of block b. A description that is formatted later must capture it, since blocks get
// renumbered.
func (r *PassContext) BlockNumberOf(b mir.BlockID) mir.BlockNumber { return r.Block(b).Number }

// BranchAnalysis returns the subtarget's branch analysis. If there is none, it aborts with an error that names pass.
func (r *PassContext) BranchAnalysis(pass string) mir.BranchAnalysis {
	analysis := r.Subtarget.BranchAnalysis()
	if analysis == nil {
		r.AbortUnsupported(mir.NoInstr, "%s needs branch analysis, which mirstep lacks for %s; `mirstep -- llc …` records llc's own pass", pass, r.Subtarget)
	}
	return analysis
}

// AbortUnsupported ends the pass with an UnsupportedError at instruction i.
func (r *PassContext) AbortUnsupported(i mir.InstrID, format string, args ...any) {
	reason := fmt.Sprintf(format, args...)
	panic(UnsupportedError{Cause: r.ErrorAt(i, "@%s: %s", r.Name, reason), Reason: reason, IsCausedByBug: r.reproducedAt == r.currentStep+1})
}

// runPass runs one pass, and returns an UnsupportedError, a *CompilerError or a PanicError if it ends early. The steps so far are kept.
func (r *PassContext) runPass(pass *Pass) (err error) {
	defer func() {
		switch caught := recover().(type) {
		case nil:
		case UnsupportedError:
			err = caught
		case *CompilerError:
			err = caught
		default:
			reason := fmt.Sprintf("%s panicked at or after this instruction: %v", pass.Name, caught)
			err = PanicError{Cause: r.ErrorAt(r.stepInstr, "@%s: %s", r.Name, reason), Reason: reason, Stack: debug.Stack()}
		}
		r.closeStep()
	}()
	r.RunPhase(pass.Name, func() { pass.Run(r) })
	return nil
}
