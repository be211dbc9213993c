package pipeline

import (
	"slices"

	"mirstep/mir"
	"mirstep/mir/diff"
	"mirstep/mir/dump"
)

// A StateSource supplies the states of a timeline and describes the steps between them.
// There are two: the journal of a recorded Unit, and a compiler's dumps in package compilation.
// Packages validate and explain define optional interfaces for sources that do more.
type StateSource interface {
	// Granularity returns what one step is.
	Granularity() Granularity
	// Title returns a short label for step id, for a list of steps.
	Title(id StepID) string
	// AppendSummary appends one sentence that describes step id.
	AppendSummary(buf []byte, id StepID) []byte
	// NewDiffer returns a Differ for use by one goroutine. Sources with exact instruction identity ignore detail.
	NewDiffer(detail diff.Detail) Differ
}

// A Differ compares the states after two steps, which may be equal. The result is valid until the next call.
type Differ func(before, after StepID) (*diff.Diff, error)

// A Granularity says what one step of a timeline is.
type Granularity uint8

const (
	// StepPerRewrite means that a step is one decision or rewrite within a pass. Instructions keep their IDs across states.
	StepPerRewrite Granularity = iota
	// StepPerPass means that a step is a whole pass. States are read on demand, which can be slow or fail.
	StepPerPass
)

// WholePass is the rule of every step of a StepPerPass timeline.
var WholePass = &Rule{Name: "pass", Kind: "pass"}

// NewPassTimeline returns a timeline of stateCount states, all supplied by source, with one pass between each two.
// Queries about rewrites, such as Events and Worklist, are valid on it and find nothing.
func NewPassTimeline(function string, stateCount int, source StateSource) *Timeline {
	blank := dump.EmptyFunction(function)
	t := &Timeline{Unit: &Unit{Function: blank}, FinalState: blank, Source: source, steps: slices.Repeat([]Step{{Rule: WholePass}}, stateCount)}
	t.journal = &journalSource{timeline: t, journal: new(mir.Journal), input: func() *mir.Function { return blank }, final: blank}
	t.Uniformity = newUniformityInfo(t)
	return t
}
