package compilation

import (
	"errors"
	"fmt"

	"mirstep/mir"
	"mirstep/mir/diff"
	"mirstep/mir/dump"
	"mirstep/pipeline"
	"mirstep/pipeline/explain"
)

// explainWithReplay explains row by the steps of a built-in pass, and returns the line of the earlier dump that it descends from.
func (t *instrHistory) explainWithReplay(id pipeline.StepID, match *dump.Match, row diff.Row[dump.LineID]) (events []historyEvent, origin dump.LineID) {
	if t.BuiltinPass(id) == nil || row.Kind != mir.InstrLine {
		return nil, dump.NoLine
	}
	newRemark := func(text string) historyEvent {
		return historyEvent{pipeline.Link{Step: id, Depth: 2, Row: &row}, func() pipeline.LinkText { return pipeline.LinkText{Sentence: text} }}
	}
	r, err := t.ReplayVerified(id)
	if unreproduced, is := errors.AsType[*UnreproducedError](err); is {
		return []historyEvent{newRemark("its steps are not known: " + unreproduced.Reason)}, dump.NoLine
	} else if err != nil {
		return []historyEvent{newRemark("its steps are not known: " + pipeline.DescribeError(err))}, dump.NoLine
	}
	state, i := r.Timeline.FinalState, mir.NoInstr
	if row.After == dump.NoLine {
		state, i = r.Timeline.Input(), mir.InstrID(instrIndexOfLine(r.before, row.Before)+1)
	} else {
		i = r.findInstr(row.After)
	}
	if i == mir.NoInstr {
		return []historyEvent{newRemark("its steps are not known: the replay of the pass has no such instruction")}, dump.NoLine
	}
	explanation := explain.Instr(r.nestedTimeline(), state, i)
	if explanation.Links[0].Step == 0 && len(explanation.Links) == 1 {
		explanation = explain.LastEdit(r.nestedTimeline(), i)
	}
	return nestReplay(r, explanation), r.findAncestorLine(i)
}

// explainBlock returns the last decision of a built-in pass about the block with label, a line of the dump before step id.
// A decision need not change anything.
func (t *instrHistory) explainBlock(id pipeline.StepID, label dump.LineID) []historyEvent {
	if !t.isLabel || label == dump.NoLine || t.BuiltinPass(id) == nil {
		return nil
	}
	r, err := t.ReplayVerified(id)
	if err != nil {
		return nil
	}
	name := r.before.BlockName(int(r.before.Lines[label].Block))
	block := explain.FindBlock(r.Timeline, name)
	if block == mir.NoBlock {
		return nil
	}
	explanation := explain.Block(r.nestedTimeline(), block)
	if explanation.Links[0].Step == 0 {
		return nil
	}
	heading := pipeline.LinkText{Sentence: fmt.Sprintf("step %d: %s processed it as %s", id, t.Title(id), name)}
	return append([]historyEvent{{pipeline.Link{Step: id, Depth: 1}, func() pipeline.LinkText { return heading }}}, nestReplay(r, explanation)...)
}

// nestedTimeline returns r.Timeline with its steps numbered as parts of the compiler's pass.
func (r *Replay) nestedTimeline() *pipeline.Timeline { return r.Timeline.NestedIn(r.Step) }

// nestReplay converts an explanation of r.nestedTimeline to history events.
func nestReplay(r *Replay, explanation *pipeline.Explanation) (events []historyEvent) {
	for n, link := range explanation.Links {
		link.Depth, link.InnerTimeline = link.Depth+2, r.Timeline
		events = append(events, historyEvent{link, func() pipeline.LinkText {
			text := explanation.Describe(n)
			text.Remarks = nil
			return text
		}})
	}
	return events
}
