package session

import (
	"fmt"

	"mirstep/pipeline"
)

// A StackRow is a row of the Stack pane: a frame, or else a heading.
type StackRow struct {
	// Depth is the index of Frame in its stack, from the innermost frame.
	Depth int
	Frame pipeline.StackFrame
	// Heading describes the frames that follow, or says why there are none.
	Heading string
}

func appendFrames(rows []StackRow, heading string, frames []pipeline.StackFrame) []StackRow {
	if heading != "" {
		rows = append(rows, StackRow{Heading: heading})
	}
	for depth, frame := range frames {
		rows = append(rows, StackRow{Depth: depth, Frame: frame})
	}
	return rows
}

func (m *tracedModel) HasStack() bool { return true }

// Stack lists the stack of the compiler's failure if that follows the current step, then that of the step, then the fetched one.
func (m *tracedModel) Stack() (rows []StackRow) {
	stepHeading := ""
	if m.failure != nil && m.step == m.timeline.Last() {
		rows, stepHeading = appendFrames(rows, capitalize(m.failure.Reason)+":", m.failure.Stack), fmt.Sprintf("Step %d, before that:", m.step)
	}
	facts := m.timeline.TracedFacts(m.step)
	if facts == nil {
		return rows
	}
	stack, fetched := facts.Stack(), m.fetchedStacks[m.step]
	rows = appendFrames(rows, stepHeading, stack)
	switch {
	case fetched != nil:
		return appendFrames(rows, "First scanned edit, from a watchpoint:", fetched)
	case len(stack) == 0:
		return appendFrames(rows, "The memory scan found this step. S fetches its stack.", nil)
	case facts.HasScannedEdits():
		return appendFrames(rows, "The memory scan found some edits. S fetches the stack of the first.", nil)
	}
	return rows
}

// lacksStack reports whether only the memory scan found the edits of step id.
func (m *tracedModel) lacksStack(id pipeline.StepID) bool {
	facts := m.timeline.TracedFacts(id)
	return facts != nil && len(facts.Stack()) == 0
}

// fetchStack runs the compiler again as a job, if the current step has a scanned edit whose stack is not known yet.
func (m *tracedModel) fetchStack() Msg {
	step, facts := m.step, m.timeline.TracedFacts(m.step)
	if facts == nil || !facts.HasScannedEdits() || m.fetchedStacks[step] != nil {
		return nil
	}
	return m.controller.StartJob("Running the compiler with a watchpoint", func(job *Job) (Msg, error) {
		first, end := facts.EditRange()
		stack, err := m.pass.FetchStack(job.ctx, first, end)
		if err != nil {
			return nil, fmt.Errorf("no stack: %w", err)
		}
		return Callback(func() Msg {
			m.fetchedStacks[step] = stack
			return nil
		}), nil
	})
}
