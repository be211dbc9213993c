package session

// Two runs of one pass: traced and built-in, or traced in each compiler of a comparison.

import (
	"errors"
	"fmt"

	"mirstep/pipeline"
	"mirstep/pipeline/compilation"
	"mirstep/pipeline/explain"
	"mirstep/ui/style"
	"mirstep/ui/tui/widget"
)

// hasBuiltinPass reports whether mirstep can replay the traced pass.
func (m *tracedModel) hasBuiltinPass() bool {
	passes := m.findPassList()
	return m.failure == nil && m.passStep <= passes.timeline.Last() && passes.dumps().BuiltinPass(m.passStep) != nil
}

const lacksBuiltinPass Status = "mirstep has no built-in pass to compare with this one."

// switchToCounterpart opens the other run of the pass, at the step at which the user left it.
func (s *Session) switchToCounterpart() Msg {
	s.controller.replaceSession(s.counterpart)
	return SessionChanged{IsRerun: true}
}

// selectSamePop returns a stepSelector for the pop that has the same index as the last pop up to the current step.
// Without such a pop it selects the first step.
func (s *Session) selectSamePop() stepSelector {
	timeline, step := s.timeline, s.step
	return func(other *pipeline.Timeline) pipeline.StepID {
		remaining := 0
		for id := pipeline.StepID(1); id <= step; id++ {
			if timeline.Step(id).Rule.Kind == pipeline.KindPop {
				remaining++
			}
		}
		for id := pipeline.StepID(1); id <= other.Last(); id++ {
			if other.Step(id).Rule.Kind != pipeline.KindPop {
				continue
			}
			remaining--
			if remaining == 0 {
				return id
			}
		}
		return 1
	}
}

// switchToTraced leaves a built-in pass for the trace of the same pass.
func (m *stepModel) switchToTraced() Msg {
	switch passes := m.findPassList(); {
	case passes == nil:
		return Status("Only a compiler can be traced: give a compile command after --, or add -llc=llc.")
	case m.counterpart != nil:
		return m.switchToCounterpart()
	default:
		return passes.trace(m.passStep, m.selectSamePop(), nil)
	}
}

// switchImplementation opens the counterpart, or else the built-in pass if that reproduces the compiler's dump.
func (m *tracedModel) switchImplementation() Msg {
	switch {
	case m.counterpart != nil:
		return m.switchToCounterpart()
	case !m.hasBuiltinPass():
		return Status(m.pass.Title + " is not built into mirstep.")
	}
	passes, selectStep := m.findPassList(), m.selectSamePop()
	dumps := passes.dumps()
	return m.controller.StartJob("Replaying "+m.pass.Title, func(*Job) (Msg, error) {
		replay, err := dumps.ReplayVerified(m.passStep)
		if err != nil {
			return nil, describeReplayError(err)
		}
		return passes.openReplay(replay, selectStep(replay.Timeline)), nil
	})
}

// describeReplayError drops the claim of an UnreproducedError that the steps are not known, since the trace has them.
func describeReplayError(err error) error {
	if unreproduced, found := errors.AsType[*compilation.UnreproducedError](err); found {
		return errors.New(unreproduced.Reason)
	}
	return err
}

// goToFirstDifference compares the trace with the other side of a comparison, or else with the built-in pass.
// If that has a worklist, the user picks its order.
func (m *tracedModel) goToFirstDifference() Msg {
	switch {
	case m.sideName != "":
		return m.compareSides()
	case !m.hasBuiltinPass():
		return lacksBuiltinPass
	case !m.findPassList().dumps().BuiltinPass(m.passStep).HasWorklist:
		return m.compareWithBuiltin(pipeline.FirstInFirstOut, "built-in")
	}
	orders := []pipeline.WorklistOrder{pipeline.FirstInFirstOut, pipeline.ReversePostOrder}
	items := []widget.PickerItem{
		{Name: "LLVM's order", Detail: style.Text(style.Plain, "first in, first out, as in llc 22")},
		{Name: "RPO", Detail: style.Text(style.Plain, "reverse post-order")},
	}
	return Pick{Title: "First difference from the built-in pass", Items: items, Choose: func(index int) Msg {
		return Batch{ClosePicker{}, m.compareWithBuiltin(orders[index], "built-in, in "+items[index].Name)}
	}}
}

// compareWithBuiltin runs the built-in pass with order as a job, and goes to the first step at which it differs from the trace.
func (m *tracedModel) compareWithBuiltin(order pipeline.WorklistOrder, name string) Msg {
	passes := m.findPassList()
	dumps := passes.dumps()
	return m.controller.StartJob("Replaying "+m.pass.Title, func(job *Job) (Msg, error) {
		replay, err := dumps.Replay(m.passStep)
		if err != nil {
			return nil, describeReplayError(err)
		}
		config := replay.Timeline.Unit.Config
		config.Order = order
		builtin, err := m.controller.recordSession(job, passes.originOfReplay(replay), config)
		if err != nil {
			return nil, err
		}
		difference := findDifference([2]*Session{m.Session, builtin}, [2]string{"traced", name})
		difference.note = "Result of the built-in pass versus the compiler's dump: " + builtin.asStepModel().replayCheck.String() + "."
		return Callback(difference.show), nil
	})
}

// compareSides goes to the first step at which the two compilers of a comparison differ, as a job.
func (m *tracedModel) compareSides() Msg {
	other := m.counterpart.model.(*tracedModel)
	return m.controller.StartJob("Comparing", func(*Job) (Msg, error) {
		return Callback(findDifference([2]*Session{m.Session, other.Session}, [2]string{m.sideName, other.sideName}).show), nil
	})
}

// traceSides traces pass in both compilers of a comparison as a job, and opens it at the first rewrite that differs.
func (m *passModel) traceSides(pass pipeline.StepID) Msg {
	dumps := m.dumps()
	return m.controller.StartJob("Tracing "+dumps.Title(pass)+" in both compilers", func(job *Job) (Msg, error) {
		traces, err := dumps.TraceSides(job.ctx, pass, job.reportEdits)
		if err != nil {
			return Callback(func() Msg { return m.showUnknownSteps(err, false) }), nil
		}
		var sides [2]*Session
		for side, traced := range traces {
			child, err := m.recordTracedPass(job, traced, pass)
			if err != nil {
				return nil, err
			}
			child.sideName, sides[side] = dumps.SideNames[side], child.Session
		}
		sides[Before].counterpart, sides[After].counterpart = sides[After], sides[Before]
		difference := findDifference(sides, [2]string(dumps.SideNames))
		if inputs, err := dumps.Match(pass-1, pass-1); err == nil && inputs.HasBodyChanges() {
			difference.note = "The code already differs before this pass."
		}
		return Callback(func() Msg { return Batch{m.controller.replaceSession(sides[Before]), difference.show()} }), nil
	})
}

// A runDifference is the first difference between two runs of a pass. Its arrays have one element for each run.
type runDifference struct {
	sessions [2]*Session
	names    [2]string
	// steps is valid if isFound is true. The step of a run that has ended is one past its last.
	steps   [2]pipeline.StepID
	isFound bool
	// note, if set, ends the explanation.
	note string
}

// findDifference can run in the background.
func findDifference(sessions [2]*Session, names [2]string) *runDifference {
	d := &runDifference{sessions: sessions, names: names}
	d.steps, d.isFound = explain.FindFirstDifferingStep(sessions[0].timeline, sessions[1].timeline)
	return d
}

// show moves both sessions to the difference, makes each the counterpart of the other, and pins the explanation in both.
func (d *runDifference) show() Msg {
	headline, lines := "No step differs between "+d.names[0]+" and "+d.names[1]+".", []string(nil)
	if d.isFound {
		headline, lines = "The runs first differ here. T switches between them.", []string{d.describeStep(0), d.describeStep(1)}
	}
	if d.note != "" {
		lines = append(lines, d.note)
	}
	for index, s := range d.sessions {
		if d.isFound {
			s.counterpart = d.sessions[1-index]
			s.jumpAndUnpin(min(d.steps[index], s.timeline.Last()))
		}
		s.pin("First difference", pipeline.NewSentenceList(headline, lines))
	}
	return nil
}

func (d *runDifference) describeStep(index int) string {
	timeline, step := d.sessions[index].timeline, d.steps[index]
	if step > timeline.Last() {
		return fmt.Sprintf("%s: no such step; the pass ends at step %d", d.names[index], timeline.Last())
	}
	return fmt.Sprintf("%s, step %d: %s", d.names[index], step, timeline.Summary(step))
}
