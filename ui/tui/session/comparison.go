package session

import (
	"fmt"

	"mirstep/mir/diff"
	"mirstep/mir/format"
	"mirstep/pipeline"
	"mirstep/pipeline/explain"
)

// A Comparison shows the states of two runs side by side, instead of the diff of a step.
type Comparison struct {
	// Names labels the runs, indexed by Side.
	Names [2]string
	// Banks is set if the runs select register banks with different passes.
	Banks *explain.BankComparison

	kind comparisonKind
	diff *diff.Diff
	// summary, if set, is pinned in the Why pane.
	summary *pipeline.Explanation
	// step is the step of the session's timeline whose state is one of the sides.
	step pipeline.StepID
}

type comparisonKind int

const (
	// resultComparison compares the final states of two runs.
	resultComparison comparisonKind = iota
	// bugComparison compares the runs with and without a bug, at their first difference.
	bugComparison
	// compilerComparison compares the final state with the compiler's dump.
	compilerComparison
)

// IgnoresRegNumbers reports whether the sides number their registers independently, so that numbers are not differences.
func (c *Comparison) IgnoresRegNumbers() bool { return c.kind != compilerComparison }

// compareResults compares the final states of two timelines. right must be the timeline of the session that shows the result.
func compareResults(leftName, rightName string, left, right *pipeline.Timeline) *Comparison {
	stateDiff := explain.CompareResults(left, right)
	headline := "The results are identical except for register numbers."
	if len(stateDiff.Added)+len(stateDiff.Removed) > 0 {
		headline = fmt.Sprintf("Ignoring register numbers: %s only in %s, %d only in %s.", format.Count(len(stateDiff.Removed), "line"), leftName, len(stateDiff.Added), rightName)
	}
	const rowFormat = "%-8s%s"
	summary := pipeline.NewStatement(headline,
		fmt.Sprintf(rowFormat, "", explain.FormatCountHeading(right.Unit.Target)),
		fmt.Sprintf(rowFormat, leftName, explain.CountInstrs(left).FormatRow()),
		fmt.Sprintf(rowFormat, rightName, explain.CountInstrs(right).FormatRow()))
	return &Comparison{Names: [2]string{leftName, rightName}, kind: resultComparison, diff: stateDiff, summary: summary, step: right.Last()}
}

// showComparison replaces the diff by that of comparison, until the next seek.
func (s *Session) showComparison(comparison *Comparison) Msg {
	if comparison.summary != nil {
		s.pin("Results", comparison.summary)
	}
	s.comparison, s.diff = comparison, comparison.diff
	s.revision++
	return FocusView
}

// startComparison runs compare as a job and shows its result.
func (s *Session) startComparison(label string, compare func(*Job) (*Comparison, error)) Msg {
	return s.controller.StartJob(label, func(job *Job) (Msg, error) {
		comparison, err := compare(job)
		return Callback(func() Msg { return s.showComparison(comparison) }), err
	})
}
