package session

import (
	"fmt"

	"mirstep/mir"
	"mirstep/mir/diff"
	"mirstep/mir/equiv"
	"mirstep/pipeline"
	"mirstep/pipeline/validate"
)

// Values contains the result of each instruction of a diff, as the interpreter computes it for one input and one SIMD lane.
type Values struct {
	input *equiv.Input
	// eventIndex is the event at which the interpreter stops, or -1 to run to the end.
	lane, eventIndex int
	// comparer provides states that do not change when the user steps.
	comparer *pipeline.Comparer

	// diff is the diff for which results were or are being computed.
	diff      *diff.Diff
	results   [2]map[mir.InstrID]string
	isRunning bool
}

// Label identifies the input and the SIMD lane.
func (v *Values) Label() string { return fmt.Sprintf("input %d, SIMD lane %d", v.input.Number, v.lane) }

// Result returns the value of instr on one side, or "" if it has none or is not computed yet.
func (v *Values) Result(side Side, instr mir.InstrID) string { return v.results[side][instr] }

// newValues selects the input that shows the difference of result, or else the one that executed the most instructions.
func (m *stepModel) newValues(result *validate.EquivalenceResult) *Values {
	values := &Values{input: result.Input, lane: result.Lane, eventIndex: -1, comparer: m.timeline.NewComparer()}
	if difference := result.Difference; difference != nil {
		values.lane, values.eventIndex = difference.Lane, difference.EventIndex()
	}
	return values
}

// overallEquivalence returns the first result with a difference, or else the last one that checked a change, or else the
// first one. It returns nil if there is no result.
func (m *stepModel) overallEquivalence() (overall *validate.EquivalenceResult) {
	for i := range m.equivalence {
		result := &m.equivalence[i]
		if result.Difference != nil {
			return result
		}
		if overall == nil || result.UncheckedReason == nil && result.ChangedCount > 0 {
			overall = result
		}
	}
	return overall
}

func (m *stepModel) toggleValues() Msg {
	switch result := m.overallEquivalence(); {
	case m.values != nil:
		m.values = nil
		return nil
	case !m.hasEquivalence:
		return equivalencePending
	case result == nil:
		return Status("No pass runs, so there is nothing to compare.")
	case result.UncheckedReason != nil:
		return Status("Behaviour is " + result.String() + ".")
	default:
		m.values = m.newValues(result)
		return Batch{ShowInstructions{}, Status(validate.DescribeEquivalence(m.timeline, *result) + ".")}
	}
}

// updateValues returns a Task that computes the values of the current diff, or nil if none is needed or one is running.
func (m *stepModel) updateValues() Msg {
	values := m.values
	if values == nil || values.diff == m.diff {
		return nil
	}
	values.results = [2]map[mir.InstrID]string{}
	if values.isRunning {
		return nil
	}
	values.diff, values.isRunning = m.diff, true
	stateDiff, baseStep, step, isComparison := m.diff, m.BaseStep(), m.step, m.comparison != nil
	compile := validate.InterpreterFor(m.timeline.Unit)
	return Task(func() Msg {
		if !isComparison {
			stateDiff = values.comparer.Diff(baseStep, step)
		}
		var results [2]map[mir.InstrID]string
		for side, state := range [2]*mir.Function{stateDiff.Before, stateDiff.After} {
			program, err := compile(state)
			if err == nil {
				results[side] = equiv.Inspect(program, state, values.input, values.lane, values.eventIndex).Watch.Results
			}
		}
		return Callback(func() Msg {
			values.results, values.isRunning = results, false
			return nil
		})
	})
}
