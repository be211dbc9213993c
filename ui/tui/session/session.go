// Package session holds the state of the debugger and implements its commands.
//
// A [Session] is one function's timeline at one step. Its exported methods only read, so panes cannot modify it.
// All changes go through the [Controller], which executes a [Request] and answers with a [Msg].
//
// Everything that depends on the granularity of the timeline is behind [Model]. The step_*.go files implement it for
// timelines whose steps are rewrites within a pass, and the pass_*.go files for timelines whose steps are whole passes.
// The traced_*.go files extend the former for passes that were recorded in the user's compiler.
package session

import (
	"fmt"

	"mirstep/mir"
	"mirstep/mir/diff"
	"mirstep/mir/target"
	"mirstep/pipeline"
	"mirstep/pipeline/explain"
	"mirstep/pipeline/loader"
	"mirstep/pipeline/validate"
	"mirstep/ui/style"
)

// A Session is the debugger's position in one timeline, and the settings that apply to it.
type Session struct {
	origin
	controller *Controller
	timeline   *pipeline.Timeline
	model      Model
	// counterpart is the other run of the same pass that this one was compared with, or nil.
	counterpart *Session

	step pipeline.StepID
	// stepDiff leads from BaseStep to step. diff is stepDiff, or the diff of comparison if that is set.
	stepDiff, diff *diff.Diff
	comparison     *Comparison
	revision       int

	mark    pipeline.StepID
	hasMark bool
	// jumpStack contains the steps that the Back command returns to.
	jumpStack []pipeline.StepID

	explanation Explanation
	breakpoints []explain.Breakpoint
	query       Query
	// physRegsByName holds the physical registers that the function mentions. It is nil until a link needs it.
	physRegsByName map[string]target.Reg

	// checkJob controls the background checks of the timeline. It is nil until they start, and after they are cancelled.
	checkJob *Job
	// equivalence is valid if hasEquivalence is true.
	equivalence    []validate.EquivalenceResult
	hasEquivalence bool
}

// An origin says where a timeline comes from.
type origin struct {
	// input and functionIndex identify the function on which built-in passes were recorded.
	input         *loader.Input
	functionIndex int
	// watcher supplies the timeline of a compilation.
	watcher *watcher
	// parent is the session from which the user stepped into a pass, or nil.
	parent *Session
	// passStep is the step of that pass in the compilation. It is past the last step for a pass that did not finish.
	passStep pipeline.StepID
}

// A Side is one of the two states of a diff.
type Side int

// The sides of a diff.
const (
	Before Side = iota
	After
)

// Other returns the opposite side.
func (s Side) Other() Side { return 1 - s }

// Timeline returns the timeline. That of a running compilation is replaced as it grows.
func (s *Session) Timeline() *pipeline.Timeline { return s.timeline }

// Model returns the part of the session that depends on the granularity of the timeline.
func (s *Session) Model() Model { return s.model }

// Parent returns the session from which the user stepped into this pass, or nil.
func (s *Session) Parent() *Session { return s.parent }

// Step returns the current step. Step 0 is the input.
func (s *Session) Step() pipeline.StepID { return s.step }

// Revision returns a number that changes whenever Step or Diff does.
func (s *Session) Revision() int { return s.revision }

// State returns the function after the current step.
func (s *Session) State() *mir.Function { return s.stepDiff.After }

// StepDiff returns the diff from BaseStep to Step.
func (s *Session) StepDiff() *diff.Diff { return s.stepDiff }

// Diff returns what the views show: StepDiff, or the diff of the Comparison.
func (s *Session) Diff() *diff.Diff { return s.diff }

// States returns the two states of Diff, indexed by Side.
func (s *Session) States() [2]*mir.Function { return [2]*mir.Function{s.diff.Before, s.diff.After} }

// Comparison returns the comparison that replaces the diff of the step, or nil.
func (s *Session) Comparison() *Comparison { return s.comparison }

// Query returns the last search text.
func (s *Session) Query() Query { return s.query }

// Palette returns the colors of the register banks.
func (s *Session) Palette() *Palette { return s.controller.palette }

// BaseStep returns the step at which the diff starts: the mark if there is one, else the previous step.
func (s *Session) BaseStep() pipeline.StepID { return s.baseOf(s.step) }

func (s *Session) baseOf(step pipeline.StepID) pipeline.StepID {
	if s.hasMark {
		return s.mark
	}
	return max(step-1, 0)
}

func (s *Session) isMarked(step pipeline.StepID) bool { return s.hasMark && s.mark == step }

// ShowsSingleStep reports whether Diff consists of exactly the edits of the current step.
func (s *Session) ShowsSingleStep() bool { return s.comparison == nil && !s.hasMark && s.step > 0 }

func (s *Session) isAtInput() bool { return s.step == 0 && s.BaseStep() == 0 && s.comparison == nil }

// OwnsState reports whether state, a side of Diff, belongs to this timeline and not only to the other side of a comparison.
func (s *Session) OwnsState(state *mir.Function) bool {
	return s.comparison == nil || state == s.timeline.FinalState
}

// timelineOf returns the timeline and the step that one side of Diff shows.
func (s *Session) timelineOf(side Side) (*pipeline.Timeline, pipeline.StepID) {
	switch {
	case s.comparison != nil && s.comparison.Banks != nil:
		timeline := s.comparison.Banks.Timelines[side]
		return timeline, timeline.Last()
	case s.comparison != nil:
		return s.timeline, 0
	case side == Before:
		return s.timeline, s.BaseStep()
	}
	return s.timeline, s.step
}

// HasWarning reports whether the step that decided r has a warning, and is part of the state on one side of Diff.
func (s *Session) HasWarning(side Side, r target.Reg) bool {
	timeline, step := s.timelineOf(side)
	decidingStep := timeline.DecidingStep(r)
	return decidingStep <= step && timeline.WarningAt(decidingStep) != ""
}

// WarningOf returns the warning of the step that decided r, or "" if it has none or comes after the current step.
func (s *Session) WarningOf(r target.Reg) string {
	if step := s.timeline.DecidingStep(r); step <= s.step || s.comparison != nil {
		return s.timeline.WarningAt(step)
	}
	return ""
}

// BlockName returns the name of b in the current state. If StepDiff removes b, it is the name before that, and if b does not
// exist yet, the name in the final state.
func (s *Session) BlockName(b mir.BlockID) string {
	if before := s.stepDiff.Before; int(b) < min(before.BlockLimit(), s.State().BlockLimit()) && before.HasBlock(b) && !s.State().HasBlock(b) {
		return before.BlockName(b)
	}
	if int(b) < s.State().BlockLimit() {
		return s.State().BlockName(b)
	}
	return s.timeline.FinalState.BlockName(b)
}

// SidesLabel names the two sides of Diff. It is nil if they are the states before and after the current step.
func (s *Session) SidesLabel() style.Line {
	var label string
	switch names := s.model.sideNames(); {
	case s.comparison != nil && s.comparison.kind == bugComparison:
		label = s.comparison.Names[Before] + " │ " + s.comparison.Names[After]
	case s.comparison != nil:
		label = "results: " + s.comparison.Names[Before] + " │ " + s.comparison.Names[After]
	case names != nil:
		label = names[Before] + " │ " + names[After]
	case s.hasMark:
		label = fmt.Sprintf("◆ step %d │ step %d", s.mark, s.step)
	default:
		return nil
	}
	return style.Text(style.Changed.WithBold(), label+" ")
}

// seek makes step, clamped to the timeline, the current step. It closes the comparison, if there is one.
func (s *Session) seek(step pipeline.StepID) {
	s.step = min(max(step, 0), s.timeline.Last())
	if s.comparison != nil {
		s.comparison, s.explanation.IsPinned = nil, false
	}
	s.stepDiff = s.model.loadDiff()
	s.diff = s.stepDiff
	s.revision++
	if !s.explanation.IsPinned {
		s.unpin()
	}
}

// stepTo seeks to step and shows its own explanation.
func (s *Session) stepTo(step pipeline.StepID) {
	s.explanation.IsPinned = false
	s.seek(step)
}

// jump seeks to step and pushes the current step on the jump stack. A pinned explanation stays.
func (s *Session) jump(step pipeline.StepID) {
	if step != s.step || s.comparison != nil {
		s.jumpStack = append(s.jumpStack, s.step)
		s.seek(step)
	}
}

// jumpAndUnpin jumps to step and shows its own explanation.
func (s *Session) jumpAndUnpin(step pipeline.StepID) {
	wasPinned := s.explanation.IsPinned
	s.explanation.IsPinned = false
	s.jump(step)
	if wasPinned {
		s.unpin()
	}
}

// goBack undoes the innermost of: a comparison, a jump, a pinned explanation, a focus outside the view, and stepping into a pass.
func (s *Session) goBack(focus Focus) Msg {
	switch top := len(s.jumpStack) - 1; {
	case s.comparison != nil:
		s.seek(s.step)
		return nil
	case top >= 0 && (!s.explanation.IsPinned || top >= s.explanation.jumpDepth):
		step := s.jumpStack[top]
		s.jumpStack = s.jumpStack[:top]
		s.seek(step)
		return nil
	case s.explanation.IsPinned:
		s.unpin()
	case focus == FocusView && s.parent != nil:
		return s.controller.activate(s.parent)
	}
	return FocusView
}

func (s *Session) toggleMark() Msg {
	if s.model.sideNames() != nil {
		return Status("A mark is not available here: the two sides are the two compilations.")
	}
	s.mark, s.hasMark = s.step, !s.hasMark
	s.seek(s.step)
	if !s.hasMark {
		return nil
	}
	return Status("Mark set. Go to another step to diff it against this one; m clears the mark.")
}
