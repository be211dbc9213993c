package pipeline

import "mirstep/mir"

// Facts are the data behind a decision. They are formatted only when shown.
type Facts interface {
	// Title returns the decision as a short label, for the list of steps.
	Title(t *Timeline) string
	// AppendSummary appends one sentence that states the decision.
	AppendSummary(buf []byte, t *Timeline) []byte
	// Details returns the lines that follow the summary.
	Details(t *Timeline) []string
	// RootCause names what in the input caused the decision, or returns "".
	RootCause(t *Timeline) string
}

// A ReasonProvider is Facts whose summary has a reason that can be shown by itself.
type ReasonProvider interface {
	// AppendReason appends a clause that completes "because …".
	AppendReason(buf []byte, t *Timeline) []byte
}

// A RelatedLister is Facts that compute their related instructions on demand, as storing them for every step would take quadratic memory.
type RelatedLister interface {
	ListRelated() []mir.InstrID
}

// EmptyFacts can be embedded in a Facts that has no details and no root cause.
type EmptyFacts struct{}

// Details returns nil.
func (EmptyFacts) Details(*Timeline) []string { return nil }

// RootCause returns "".
func (EmptyFacts) RootCause(*Timeline) string { return "" }

// A Description is the formatted text of a step; see Facts for its fields.
type Description struct {
	Title, Summary string
	Details        []string
	RootCause      string
}

// A descriptionFunc implements Facts by formatting a Description on each call.
type descriptionFunc func() Description

func (describe descriptionFunc) Title(*Timeline) string { return describe().Title }

func (describe descriptionFunc) AppendSummary(buf []byte, _ *Timeline) []byte {
	return append(buf, describe().Summary...)
}

func (describe descriptionFunc) Details(*Timeline) []string { return describe().Details }

func (describe descriptionFunc) RootCause(*Timeline) string { return describe().RootCause }
