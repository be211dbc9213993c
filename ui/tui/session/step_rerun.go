package session

// Commands that run the built-in passes again with another configuration.

import (
	"fmt"
	"slices"

	"mirstep/pipeline"
	"mirstep/pipeline/explain"
)

const rerunLabel = "Running the passes again"

// rerun records the function again with config and opens it at the corresponding step. It then applies the result of
// finish, which runs in the background.
func (m *stepModel) rerun(config pipeline.PassConfig, finish func(next *Session) Msg) Msg {
	return m.rerunFrom(rerunLabel, func() (origin, error) { return m.origin, nil }, config, finish)
}

// rerunFrom is rerun for the function that open returns.
func (m *stepModel) rerunFrom(label string, open func() (origin, error), config pipeline.PassConfig, finish func(next *Session) Msg) Msg {
	c, step := m.controller, m.step
	return c.StartJob(label, func(job *Job) (Msg, error) {
		origin, err := open()
		if err != nil {
			return nil, err
		}
		next, err := c.recordSession(job, origin, config)
		if err != nil {
			return nil, err
		}
		next.seek(explain.FindCorrespondingStep(next.timeline, m.timeline, step))
		return Batch{Callback(func() Msg {
			c.replaceSession(next)
			return SessionChanged{IsRerun: true}
		}), finish(next)}, nil
	})
}

// toggleLLCMode switches between llc's worklist order and bugs and those that the user chose. It keeps the register numbering.
func (m *stepModel) toggleLLCMode() Msg {
	passes := m.timeline.Unit.Passes
	if (pipeline.PassConfig{}).MatchesLLC(passes) {
		return Status("These passes always behave as in llc 22.")
	}
	config, status := pipeline.NewLLCConfig(passes), Status("Running as llc 22, with its worklist order and its bugs.")
	if m.passConfig().MatchesLLC(passes) {
		config, status = m.input.Config, "No longer running as llc 22: its bugs are disabled."
		if config.MatchesLLC(passes) {
			config = pipeline.PassConfig{}
		}
		if m.timeline.Unit.HasWorklist() {
			status = Status(fmt.Sprintf("No longer running as llc 22: worklist order %s.", config.Order))
		}
	}
	config.Numbering = m.passConfig().Numbering
	return m.rerun(config, func(*Session) Msg { return status })
}

// checkHasWorklist returns a Status if no pass has a worklist order or a decision to change, and nil otherwise.
func (m *stepModel) checkHasWorklist() Msg {
	if unit := m.timeline.Unit; len(unit.Passes) > 0 && !unit.HasWorklist() {
		return Status(unit.Passes[0].Name + " has no worklist order or score to change.")
	}
	return nil
}

func nextOrder(order pipeline.WorklistOrder) pipeline.WorklistOrder {
	return pipeline.WorklistOrders[(int(order)+1)%len(pipeline.WorklistOrders)]
}

func (m *stepModel) switchToNextOrder() Msg {
	if status := m.checkHasWorklist(); status != nil {
		return status
	}
	config := m.passConfig()
	config.Order = nextOrder(config.Order)
	return m.rerun(config, func(*Session) Msg {
		return Status(fmt.Sprintf("Worklist order %s. O compares its result with that of another order.", config.Order))
	})
}

// compareOrders compares the result with that of another worklist order. Each call takes the next order, and the call after
// the last order closes the comparison.
func (m *stepModel) compareOrders() Msg {
	if status := m.checkHasWorklist(); status != nil {
		return status
	}
	config := m.passConfig()
	currentOrder := config.Order
	config.Order = nextOrder(currentOrder)
	switch {
	case m.comparison != nil && m.comparison.Names[Before] == config.Order.String():
		config.Order = nextOrder(config.Order)
	case m.comparison != nil && m.comparison.Names[After] == currentOrder.String():
		return Request{Command: CloseComparison}
	}
	return m.startComparison("Running order "+config.Order.String(), func(job *Job) (*Comparison, error) {
		other, err := recordTimeline(job, m.origin, config)
		if err != nil {
			return nil, err
		}
		return compareResults(config.Order.String(), currentOrder.String(), other, m.timeline), nil
	})
}

// flipDecision runs the passes again with one decision inverted or restored, and compares the two results.
func (m *stepModel) flipDecision(request Request) Msg {
	if status := m.checkHasWorklist(); status != nil {
		return status
	}
	step := m.step
	if request.Focus == FocusExplanation {
		step = request.Selection.Step
	}
	decision := explain.FindFlippableStep(m.timeline, request.Selection.Reg, step)
	if decision == 0 {
		return Status("Go to a score step, or to a step that it caused, first.")
	}
	m.jump(decision)
	config, regName := m.passConfig(), m.timeline.FinalState.RegName(m.timeline.Step(decision).Reg)
	status := Status("Flipped the decision for " + regName + ". Step forward to follow it; x at its score restores it.")
	if index := slices.Index(config.FlippedRegs, regName); index >= 0 {
		config.FlippedRegs = slices.Delete(slices.Clone(config.FlippedRegs), index, index+1)
		status = Status("Restored LLVM's decision for " + regName + ".")
	} else {
		config.FlippedRegs = append(slices.Clip(config.FlippedRegs), regName)
	}
	return m.rerun(config, func(next *Session) Msg {
		comparison := compareResults("old run", "new run", m.timeline, next.timeline)
		return Callback(func() Msg { return Batch{next.showComparison(comparison), status} })
	})
}

// compareAlternative toggles the comparison with the result of the other register bank selection.
func (m *stepModel) compareAlternative() Msg {
	if m.comparison != nil && m.comparison.Banks != nil {
		return Request{Command: CloseComparison}
	}
	return m.startComparison("Running the other register bank selection", func(*Job) (*Comparison, error) {
		alternative, err := m.input.RecordAlternative(m.timeline.Unit)
		if err != nil {
			return nil, err
		}
		banks := explain.CompareBanks(m.timeline, alternative)
		left, right := banks.Timelines[Before], banks.Timelines[After]
		return &Comparison{
			Names:   [2]string{left.Unit.VariantName(), right.Unit.VariantName()},
			Banks:   banks,
			kind:    resultComparison,
			diff:    explain.CompareResults(left, right),
			summary: banks.Explain(m.timeline),
			step:    m.timeline.Last(),
		}, nil
	})
}

// compareWithCompiler compares the result of a replayed pass with the compiler's dump.
func (m *stepModel) compareWithCompiler() Msg {
	if m.replayCheck == nil {
		return Status("This key works only after stepping into a pass of a compilation.")
	}
	return m.startComparison("Comparing", func(*Job) (*Comparison, error) {
		result := m.timeline.FinalState
		return &Comparison{
			Names:   [2]string{"built-in", "compiler"},
			kind:    compilerComparison,
			diff:    m.replayCheck.Diff(result.Name, result.Target),
			summary: pipeline.NewStatement("Result of the built-in pass versus the compiler's dump: " + m.replayCheck.String() + "."),
		}, nil
	})
}

// compareBug toggles the comparison of the runs with and without the bugs.
func (m *stepModel) compareBug() Msg {
	if m.comparison != nil && m.comparison.kind == bugComparison {
		return Request{Command: CloseComparison}
	}
	return m.controller.StartJob(rerunLabel, func(job *Job) (Msg, error) {
		comparison, err := m.findBugDifference(job)
		if comparison == nil {
			return Status("No bug affects this function with this worklist order."), err
		}
		return Callback(func() Msg {
			m.jumpAndUnpin(comparison.step)
			return m.showComparison(comparison)
		}), nil
	})
}

// findBugDifference records the function without its enabled bugs, or with bugs if none is enabled, and compares the two
// runs at their first difference. It returns nil if they do not differ.
func (s *Session) findBugDifference(job *Job) (*Comparison, error) {
	config := s.timeline.Unit.Config
	switch runLineBugs := s.input.RunLineBugs(); {
	case len(config.Bugs) > 0:
		config.Bugs = nil
	case len(runLineBugs) > 0:
		config.Bugs = runLineBugs
	default:
		config.Bugs = pipeline.NewLLCConfig(s.timeline.Unit.Passes).Bugs
	}
	other, err := recordTimeline(job, s.origin, config)
	if err != nil {
		return nil, err
	}
	withBugs, withoutBugs := s.timeline, other
	if config.Bugs != nil {
		withBugs, withoutBugs = other, s.timeline
	}
	difference := explain.FindFirstDifference(withBugs, withoutBugs)
	if difference == nil {
		return nil, nil
	}
	return &Comparison{Names: [2]string{"with the bug", "without"}, kind: bugComparison, diff: difference.Diff, step: min(difference.Step, s.timeline.Last())}, nil
}
