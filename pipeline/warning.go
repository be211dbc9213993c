package pipeline

import (
	"cmp"
	"slices"

	"mirstep/mir/target"
)

// A Warning reports that a step miscompiled the value of a register.
type Warning struct {
	Step StepID
	Reg  target.Reg
	// AppendMessage appends the message to buf.
	AppendMessage func(buf []byte, t *Timeline, w *Warning) []byte
}

// Message returns the warning's text.
func (w *Warning) Message(t *Timeline) string { return string(w.AppendMessage(nil, t, w)) }

// Warnings returns the warnings of all passes, sorted by step.
func (t *Timeline) Warnings() []Warning {
	if t.warnings == nil {
		return nil
	}
	return t.warnings()
}

// WarningAt returns the message of the first warning of step id, or "".
func (t *Timeline) WarningAt(id StepID) string {
	if warnings := t.WarningsFrom(id); len(warnings) > 0 && warnings[0].Step == id {
		return warnings[0].Message(t)
	}
	return ""
}

// WarningsFrom returns the warnings of step id and of later steps.
func (t *Timeline) WarningsFrom(id StepID) []Warning {
	warnings := t.Warnings()
	n, _ := slices.BinarySearchFunc(warnings, id, func(w Warning, id StepID) int { return int(w.Step - id) })
	return warnings[n:]
}

func (t *Timeline) findWarnings() (warnings []Warning) {
	for _, pass := range t.Unit.Passes {
		if pass.FindWarnings != nil {
			warnings = append(warnings, pass.FindWarnings(t)...)
		}
	}
	slices.SortStableFunc(warnings, func(a, b Warning) int { return cmp.Compare(a.Step, b.Step) })
	return warnings
}

// LabelWarning prefixes a warning's message with "warning: ", unless it is empty.
func LabelWarning(message string) string {
	if message == "" {
		return ""
	}
	return "warning: " + message
}
