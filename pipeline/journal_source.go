package pipeline

import (
	"iter"
	"strings"

	"mirstep/mir"
	"mirstep/mir/diff"
	"mirstep/mir/format"
	"mirstep/mir/target"
)

// A journalSource is the StateSource of a recorded Unit. It reaches a state by applying or undoing the edits of built-in passes.
type journalSource struct {
	timeline *Timeline
	// journal is nil if Unit.SkipJournal is set.
	journal *mir.Journal
	input   func() *mir.Function
	final   *mir.Function
}

// Granularity implements StateSource.
func (src *journalSource) Granularity() Granularity { return StepPerRewrite }

// NewDiffer implements StateSource.
func (src *journalSource) NewDiffer(diff.Detail) Differ {
	comparer := src.timeline.NewComparer()
	return func(before, after StepID) (*diff.Diff, error) { return comparer.Diff(before, after), nil }
}

func (src *journalSource) offsetAfter(id StepID) mir.JournalOffset {
	return src.timeline.Step(id).journalEnd
}

func (src *journalSource) changes(from, to StepID) mir.ChangeSet {
	return src.journal.Changes(src.offsetAfter(from), src.offsetAfter(to))
}

func (src *journalSource) events(from, to StepID, kinds mir.EventKind) iter.Seq2[StepID, mir.Event] {
	return func(yield func(StepID, mir.Event) bool) {
		id := from
		for event := range src.journal.Events(src.offsetAfter(from), src.offsetAfter(to), kinds) {
			for src.offsetAfter(id) <= event.Offset {
				id++
			}
			if !yield(id, event) {
				return
			}
		}
	}
}

// Title implements StateSource.
func (src *journalSource) Title(id StepID) string {
	t := src.timeline
	s := t.Step(id)
	if s.Facts != nil {
		return s.Facts.Title(t)
	}
	if s.Reg == target.NoReg {
		return t.FinalState.OpcodeName(s.Opcode)
	}
	return t.FinalState.OpcodeName(s.Opcode) + " " + t.FinalState.RegName(s.Reg)
}

// AppendSummary implements StateSource.
func (src *journalSource) AppendSummary(buf []byte, id StepID) []byte {
	t := src.timeline
	s := t.Step(id)
	if s.Facts != nil {
		return s.Facts.AppendSummary(buf, t)
	}
	buf = append(t.AppendInstr(buf, id), ' ')
	if s.Rule.SummaryTemplate == "" {
		return format.Append(buf, "became ", t.FinalState.OpcodeName(s.NewOpcode))
	} else if !strings.Contains(s.Rule.SummaryTemplate, "{") {
		return append(buf, s.Rule.SummaryTemplate...)
	}
	return format.AppendExpanded(buf, s.Rule.SummaryTemplate, "{opcode}", t.FinalState.OpcodeName(s.NewOpcode), "{own}", t.FinalState.OpcodeName(s.Opcode), "{result}", t.FinalState.RegName(s.Result))
}
