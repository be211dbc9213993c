package pipeline

import (
	"fmt"
	"iter"
	"slices"
	"sort"

	"mirstep/mir"
	"mirstep/mir/adt"
	"mirstep/mir/diff"
	"mirstep/mir/target"
)

// A Timeline is the history of one function: a tree of steps, and the states between them.
// It is immutable, so any number of cursors and goroutines can read it.
type Timeline struct {
	Unit *Unit
	// FinalState is the state after the last step. It can name every register and block that any step mentions.
	FinalState *mir.Function
	// Groups is the tree of passes and phases, parents before their children.
	Groups []StepGroup
	// AvoidedBugSteps lists the steps that avoid a bug of llc 22.
	AvoidedBugSteps []StepID
	// Err is the error that ended the timeline early, or nil.
	Err error
	// Source supplies the states.
	Source StateSource
	// Uniformity tells which registers are divergent.
	Uniformity *UniformityInfo

	steps           []Step // steps[0] represents the input
	causes          []Cause
	notes           []Note
	worklistEntries []WorklistEntry // sorted by Until
	journal         *journalSource
	// ancestors maps each instruction to the instruction of the input that it descends from.
	ancestors []mir.InstrID
	// decidingSteps holds, by register index, the last step that called SetDecidingStep.
	decidingSteps []StepID
	panelSource   PanelSource
	warnings      func() []Warning
	// stepPrefix precedes each step number in text; see NestedIn.
	stepPrefix  string
	extrasArena *adt.Arena[stepExtras]
}

// Last returns the ID of the last step, which is also the number of steps.
func (t *Timeline) Last() StepID { return StepID(len(t.steps) - 1) }

// Step returns step id. The caller must not modify it.
func (t *Timeline) Step(id StepID) *Step { return &t.steps[id] }

// Causes returns the links from step id to the earlier steps that led to it.
func (t *Timeline) Causes(id StepID) []Cause {
	return slices.Clip(t.causes[t.Step(max(id-1, 0)).causesEnd:t.Step(id).causesEnd])
}

// Notes returns the side effects of step id.
func (t *Timeline) Notes(id StepID) []Note {
	return slices.Clip(t.notes[t.Step(max(id-1, 0)).notesEnd:t.Step(id).notesEnd])
}

// BlockNameAt returns the name that the block of step id has at that step.
func (t *Timeline) BlockNameAt(id StepID) string { return string(t.AppendBlockNameAt(nil, id)) }

// AppendBlockNameAt appends the result of BlockNameAt to buf.
func (t *Timeline) AppendBlockNameAt(buf []byte, id StepID) []byte {
	if t.FinalState.IsIR() {
		return t.FinalState.AppendBlockName(buf, t.Step(id).Block)
	}
	return t.Step(id).BlockNumber.Append(buf)
}

// Input returns the state before the first step.
func (t *Timeline) Input() *mir.Function { return t.journal.input() }

// DecidingStep returns the last step that called SetDecidingStep for r, or 0.
func (t *Timeline) DecidingStep(r target.Reg) StepID {
	if !r.IsVirtual() || r.Index() >= len(t.decidingSteps) {
		return 0
	}
	return t.decidingSteps[r.Index()]
}

// PassGroupOf returns the group of the pass that step id belongs to.
func (t *Timeline) PassGroupOf(id StepID) StepGroup {
	group := t.Groups[t.Step(id).Group]
	for group.Parent >= 0 {
		group = t.Groups[group.Parent]
	}
	return group
}

// ValidateStep returns an error if id, the value of -step, is past the last step.
func (t *Timeline) ValidateStep(id StepID) error {
	if id > t.Last() {
		return fmt.Errorf("-step: @%s has only %d steps", t.FinalState.Name, t.Last())
	}
	return nil
}

// Events yields the journal events of the given kinds in the steps after from, up to and including to.
func (t *Timeline) Events(from, to StepID, kinds mir.EventKind) iter.Seq2[StepID, mir.Event] {
	return t.journal.events(from, to, kinds)
}

// Changes returns what the steps after from, up to and including to, have edited.
func (t *Timeline) Changes(from, to StepID) mir.ChangeSet { return t.journal.changes(from, to) }

// InputAncestor returns the instruction of the input that i descends from.
func (t *Timeline) InputAncestor(i mir.InstrID) mir.InstrID { return t.ancestors[i] }

// PassDiffs yields the diff of each built-in pass that has steps, up to step until. A diff is valid until the next one.
func (t *Timeline) PassDiffs(until StepID) iter.Seq[PassDiff] {
	return func(yield func(PassDiff) bool) {
		before, cursor, other := t.Input(), t.NewCursor(), t.NewCursor()
		for _, pass := range t.Groups {
			last, after := min(pass.Last, until), t.FinalState
			if pass.Parent >= 0 || pass.First > last {
				continue
			}
			if last < t.Last() {
				after = cursor.Seek(last)
			}
			if !yield(PassDiff{pass.Name, diff.Compare(before, after, t.journal.changes(pass.First-1, last))}) {
				return
			}
			before, cursor, other = after, other, cursor
		}
	}
}

// FindLastStep returns the last step that satisfies matches, or 0.
func (t *Timeline) FindLastStep(matches func(*Step) bool) StepID {
	id := t.Last()
	for id > 0 && !matches(t.Step(id)) {
		id--
	}
	return id
}

// FindCreatingStep returns the step that created instruction i, or 0 if i is in the input. It needs no journal.
func (t *Timeline) FindCreatingStep(i mir.InstrID) StepID {
	return StepID(sort.Search(int(t.Last()), func(id int) bool { return t.Step(StepID(id)).instrsEnd > i }))
}

// PassAt returns the pass that step id belongs to, or the first pass for step 0. It returns nil if there is none.
func (t *Timeline) PassAt(id StepID) *Pass {
	for _, pass := range t.Unit.Passes {
		if id == 0 || pass.Name == t.PassGroupOf(id).Name {
			return pass
		}
	}
	return nil
}
