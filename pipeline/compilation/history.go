package compilation

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strings"

	"mirstep/mir"
	"mirstep/mir/diff"
	"mirstep/mir/dump"
	"mirstep/pipeline"
	"mirstep/pipeline/logs"
)

// A historyEvent is one entry of an instrHistory.
type historyEvent struct {
	pipeline.Link
	describe func() pipeline.LinkText
}

// An instrHistory follows one line of a dump, an instruction or a block's label, across a compiler's passes.
type instrHistory struct {
	*Dumps
	events []historyEvent
	// origin is a clause on where the line comes from. isCreated is set if a pass created it.
	origin    string
	isCreated bool
	// pseudo is the instruction that a pass lowered to this one, if any.
	pseudo string
	// start is the line that was queried, and current its counterpart in the dump that the traversal has reached.
	start   LineRef
	current dump.LineID
	subject string
	isLabel bool
	// earliest is the line's counterpart in the first dump of machine code that has one, the dump after earliestStep.
	earliest     dump.LineID
	earliestStep pipeline.StepID
}

// ExplainLines returns, for each of starts, the passes that created, changed, moved or removed the line, earlier or later.
// For a built-in pass it includes the steps of the replay. It returns context.Canceled if proceed returns false.
func (d *Dumps) ExplainLines(starts []LineRef, proceed func(doneCount, total int) bool) ([]*pipeline.Explanation, error) {
	histories := make([]instrHistory, len(starts))
	for n, start := range starts {
		state, err := d.listings.parse(d.Steps[start.Step].After)
		if err != nil {
			return nil, err
		}
		histories[n] = instrHistory{Dumps: d, origin: d.describeFirstState(), start: start, earliest: start.Line, earliestStep: start.Step,
			subject: strings.Clone(abbreviateLine(state, start.Line)), isLabel: state.Lines[start.Line].Kind == mir.LabelLine}
	}
	doneCount := 0
	// walk follows each history through the steps on one side of its start.
	walk := func(steps iter.Seq[pipeline.StepID], isBackward bool) error {
		for n := range histories {
			histories[n].current = histories[n].start.Line
		}
		isActive := func(t *instrHistory, step pipeline.StepID) bool {
			return t.current != dump.NoLine && (step <= t.start.Step) == isBackward
		}
		activeSteps := func(yield func(pipeline.StepID) bool) {
			for step := range steps {
				if slices.ContainsFunc(histories, func(t instrHistory) bool { return isActive(&t, step) }) && !yield(step) {
					return
				}
			}
		}
		for step, match := range d.MatchSteps(activeSteps) {
			doneCount++
			if match.Err != nil || !proceed(doneCount, len(d.Steps)) {
				return cmp.Or(match.Err, context.Canceled)
			}
			var indexed *indexedMatch
			if match.Match != nil {
				indexed = d.indexMatch(match.Match)
			}
			for n := range histories {
				if t := &histories[n]; isActive(t, step) {
					t.follow(step, indexed, isBackward)
				}
			}
		}
		return nil
	}
	if err := walk(StepRange(d.lastStep(), 1, -1), true); err != nil {
		return nil, err
	}
	for _, t := range histories {
		slices.Reverse(t.events)
	}
	if err := walk(StepRange(1, d.lastStep(), 1), false); err != nil {
		return nil, err
	}
	explanations := make([]*pipeline.Explanation, len(histories))
	for n := range histories {
		explanations[n] = histories[n].explain()
	}
	return explanations, nil
}

// describeFirstState says where a line of the first dump comes from.
func (d *Dumps) describeFirstState() string {
	if d.Steps[0].Pass == logs.InputPass {
		return "is present from the start, " + d.DescribeState(0)
	}
	return "is in the first dump, " + d.DescribeState(0) + ", so it comes from that pass, an earlier one or the input"
}

func (t *instrHistory) explain() *pipeline.Explanation {
	sentence, headline := t.subject+" "+t.origin, pipeline.Link{Step: t.start.Step, Row: &diff.Row[dump.LineID]{Before: dump.NoLine, After: t.start.Line}}
	if t.pseudo != "" {
		sentence = t.subject + " was lowered from " + t.pseudo + ", which " + t.origin
	}
	switch {
	case len(t.events) > 0 || t.isLabel:
	case t.lastStep() == 0:
		sentence += "; there is no other dump"
	default:
		sentence += ", and no later dump shows a change to it"
	}
	events := append([]historyEvent{{headline, func() pipeline.LinkText { return pipeline.LinkText{Sentence: sentence} }}}, t.events...)
	value, warning := t.describeRootCause()
	links := make([]pipeline.Link, len(events))
	for n, event := range events {
		links[n] = event.Link
	}
	return pipeline.NewExplanation(links, func(n int) pipeline.LinkText { return events[n].describe() }).EditLast(func(text *pipeline.LinkText) {
		if value != "" {
			text.RootCause, text.Warning = value, pipeline.JoinClauses(text.Warning, warning)
		}
	})
}

// ExplainVerifierError returns the history of the instruction that the compiler's verifier rejects in this function, or nil if
// there is none.
// The verifier does not run after every pass, so the pass that precedes it need not have caused the error.
func (d *Dumps) ExplainVerifierError(proceed func(doneCount, total int) bool) (*pipeline.Explanation, error) {
	failure := d.Failure()
	if failure == nil || failure.Instruction == "" || failure.Function != d.Function || d.SideNames != nil {
		return nil, nil
	}
	state, err := d.listings.parse(d.Steps[d.lastStep()].After)
	if err != nil {
		return nil, err
	}
	for id := range dump.LineID(len(state.Lines)) {
		if strings.TrimSpace(state.Text(id)) == failure.Instruction {
			histories, err := d.ExplainLines([]LineRef{{d.lastStep(), id}}, proceed)
			if err != nil {
				return nil, err
			}
			return histories[0], nil
		}
	}
	return nil, nil
}
