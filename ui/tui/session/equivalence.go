package session

import (
	"fmt"

	"mirstep/mir/format"
	"mirstep/pipeline"
	"mirstep/pipeline/validate"
	"mirstep/ui/style"
)

const equivalencePending Status = "The equivalence check is still running."

// checkEquivalence returns a Task that interprets the function before and after each pass, until job is cancelled.
func (s *Session) checkEquivalence(job *Job) Msg {
	timeline := s.timeline
	return Task(func() Msg {
		results := validate.CheckEquivalence(timeline, func() bool { return !job.IsCancelled() })
		return Callback(func() Msg {
			if !job.IsCancelled() {
				s.equivalence, s.hasEquivalence = results, true
			}
			return nil
		})
	})
}

// findEquivalenceResult returns the first result for which matches is true, or nil.
func (s *Session) findEquivalenceResult(matches func(*validate.EquivalenceResult) bool) *validate.EquivalenceResult {
	for i := range s.equivalence {
		if matches(&s.equivalence[i]) {
			return &s.equivalence[i]
		}
	}
	return nil
}

// findBehaviourChange returns the first result that has a difference, or nil.
func (s *Session) findBehaviourChange() *validate.EquivalenceResult {
	return s.findEquivalenceResult(func(result *validate.EquivalenceResult) bool { return result.Difference != nil })
}

// goToBehaviourChange jumps to the step of result and describes the difference.
func (s *Session) goToBehaviourChange(result *validate.EquivalenceResult) Msg {
	s.jump(result.Step)
	s.pin("Behaviour", pipeline.NewSentenceList(validate.DescribeEquivalence(s.timeline, *result), result.Difference.Details()))
	return ShowInstructions{}
}

// formatEquivalence returns the header label for result, which may be nil. subject precedes a positive result on a wide screen.
// Without -verify-behaviour, it omits an unchecked result, and a positive result on a narrow screen.
func (s *Session) formatEquivalence(result *validate.EquivalenceResult, subject string, isWide bool) style.Line {
	isRequested := s.controller.config.Flags.VerifyBehaviour
	switch {
	case result == nil:
		return nil
	case result.Difference != nil && isWide:
		return style.Text(style.Warning, fmt.Sprint("  ✗ behaviour changes at step ", result.Step))
	case result.Difference != nil:
		return style.Text(style.Warning, fmt.Sprint("  ✗ wrong code at ", result.Step))
	case !isRequested && (result.UncheckedReason != nil || !isWide):
		return nil
	case result.UncheckedReason != nil && isWide:
		return style.Text(style.Dim, "  behaviour not checked")
	case result.UncheckedReason != nil:
		return style.Text(style.Dim, "  not checked")
	}
	isFullyCovered := result.ExecutedCount >= result.ChangedCount
	switch {
	case !isWide && isFullyCovered:
		return style.Text(style.Added, "  ✓ equivalent")
	case !isWide:
		return style.Text(style.Changed, "  partly checked")
	}
	label := style.Text(style.Added, "  ✓ "+subject+"equivalent on "+format.Count(result.InputCount, "input"))
	if !isFullyCovered {
		label = label.Addf(style.Changed, " (%d of %d changes executed)", result.ExecutedCount, result.ChangedCount)
	}
	return label
}

// formatWarnings returns the header label for the steps that have a miscompile warning.
func formatWarnings(steps []pipeline.StepID, isWide bool) style.Line {
	switch {
	case len(steps) == 0:
		return nil
	case !isWide:
		return style.Text(style.Warning, fmt.Sprint("  ▲ ", len(steps)))
	case len(steps) == 1:
		return style.Text(style.Warning, fmt.Sprintf("  ▲ miscompile at step %d", steps[0]))
	}
	return style.Text(style.Warning, fmt.Sprintf("  ▲ miscompile at step %d and %d more", steps[0], len(steps)-1))
}
