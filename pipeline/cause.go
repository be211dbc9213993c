package pipeline

import "fmt"

// A Cause links a step to an earlier one that led to it.
type Cause struct {
	Step   StepID
	Reason *Reason
}

// A Reason is one way in which a step can lead to another.
type Reason struct {
	// Describe completes "because …" for the earlier step. subject names the later step's instruction. It must format step
	// numbers with t.FormatStepID.
	Describe func(t *Timeline, subject string, earlier StepID) string
}

// NewSummaryReason returns a reason that quotes the summary of the earlier step, followed by suffix.
func NewSummaryReason(suffix string) *Reason {
	return &Reason{Describe: func(t *Timeline, _ string, earlier StepID) string {
		return fmt.Sprintf("%s (step %s)%s", t.Summary(earlier), t.FormatStepID(earlier), suffix)
	}}
}
