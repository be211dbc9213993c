package session

// Opening the functions and RUN lines of an input for the built-in passes.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"mirstep/fixtures"
	"mirstep/mir"
	"mirstep/mir/format"
	"mirstep/pipeline"
	"mirstep/pipeline/explain"
	"mirstep/pipeline/loader"
	"mirstep/ui/style"
	"mirstep/ui/tui/widget"
)

// recordTimeline runs the built-in passes on the function of origin. It returns context.Canceled if job is cancelled.
func recordTimeline(job *Job, origin origin, config pipeline.PassConfig) (*pipeline.Timeline, error) {
	unit, err := origin.input.PrepareUnit(origin.input.Functions[origin.functionIndex], config)
	if err != nil {
		return nil, err
	}
	unit.ShouldContinue = job.reportSteps
	timeline := unit.Record()
	if job.IsCancelled() {
		return nil, context.Canceled
	}
	return timeline, nil
}

// recordSession is recordTimeline followed by newSession.
func (c *Controller) recordSession(job *Job, origin origin, config pipeline.PassConfig) (*Session, error) {
	timeline, err := recordTimeline(job, origin, config)
	if err != nil {
		return nil, err
	}
	return c.newSession(timeline, origin), nil
}

// recordRunLine is recordSession with the bugs that the input's RUN line enables. If there are any, the session starts with
// the comparison of the runs with and without them.
func (c *Controller) recordRunLine(job *Job, origin origin, config pipeline.PassConfig) (*Session, error) {
	bugs := origin.input.RunLineBugs()
	if len(bugs) == 0 {
		return c.recordSession(job, origin, config)
	}
	config.Bugs = bugs
	s, err := c.recordSession(job, origin, config)
	if err != nil {
		return nil, err
	}
	comparison, err := s.findBugDifference(job)
	if comparison != nil {
		s.seek(comparison.step)
		s.showComparison(comparison)
	}
	return s, err
}

// asStepModel returns the model of a session that recordSession returned.
func (s *Session) asStepModel() *stepModel { return s.model.(*stepModel) }

// openFirstFunction opens the function and the step that -step and -break select.
func (c *Controller) openFirstFunction(input *loader.Input) (Msg, error) {
	flags := c.config.Flags
	var s *Session
	var status Msg
	var err error
	if len(input.RunLineBugs()) > 0 && len(input.Config.Bugs)+len(flags.Breakpoints) == 0 && flags.Step == nil {
		s, err = c.recordRunLine(new(Job), origin{input: input}, input.Config)
	} else {
		s, status, err = c.recordUntilBreakpoint(input)
	}
	if err != nil {
		return nil, err
	}
	return Batch{c.activate(s), status, s.asStepModel().startFileCheck()}, nil
}

// recordUntilBreakpoint returns the first function that hits a breakpoint, or else the first function and a Status.
func (c *Controller) recordUntilBreakpoint(input *loader.Input) (first *Session, status Msg, err error) {
	flags := c.config.Flags
	for index := range input.Functions {
		s, err := c.recordSession(new(Job), origin{input: input, functionIndex: index}, input.Config)
		if err != nil {
			return nil, nil, err
		}
		m := s.asStepModel()
		s.setBreakpoints(flags.Breakpoints)
		if slices.Contains(flags.Breakpoints, explain.OnVerifierError) {
			m.setReport(runVerifier(s.timeline, new(Job)))
		}
		if flags.Step != nil {
			s.seek(*flags.Step)
			return s, nil, s.timeline.ValidateStep(*flags.Step)
		}
		if len(flags.Breakpoints) == 0 || m.hitsBreakpoint(0) {
			return s, nil, nil
		}
		if step, found := s.findStep(Forward, m.hitsBreakpoint); found {
			s.jump(step)
			return s, nil, nil
		}
		first = cmp.Or(first, s)
	}
	return first, Status("No step hits the breakpoint."), nil
}

// A sessionRecorder is Controller.recordSession or Controller.recordRunLine.
type sessionRecorder func(*Job, origin, pipeline.PassConfig) (*Session, error)

// openFunction records the function of origin as a job, opens it and closes the picker.
func (c *Controller) openFunction(record sessionRecorder, origin origin, config pipeline.PassConfig) Msg {
	return c.StartJob("Recording @"+origin.input.Functions[origin.functionIndex].Name, func(job *Job) (Msg, error) {
		s, err := record(job, origin, config)
		return Callback(func() Msg { return Batch{ClosePicker{}, c.replaceSession(s)} }), err
	})
}

// OpenFixture opens the first function of fixture.
func (c *Controller) OpenFixture(fixture fixtures.Fixture) Msg {
	input, err := loader.Open(fixture.Source, c.config.Flags.Options, c.config.Targets)
	if err != nil {
		return Failure{err}
	}
	return c.openFunction(c.recordRunLine, origin{input: input}, input.Config)
}

// pickRunLine offers the RUN lines of the input, and the other register bank selection.
func (m *stepModel) pickRunLine() Msg {
	runConfigs := m.input.ListRunConfigs(m.timeline.Unit)
	if len(runConfigs) == 0 || len(runConfigs) == 1 && runConfigs[0].IsCurrent {
		return Status("This file has no other RUN line.")
	}
	items := make([]widget.PickerItem, len(runConfigs))
	for index, runConfig := range runConfigs {
		items[index] = widget.PickerItem{Name: runConfig.Name, Keywords: runConfig.Flags, Detail: style.Text(style.Plain, runConfig.Flags)}
	}
	currentIndex := slices.IndexFunc(runConfigs, func(runConfig loader.RunConfig) bool { return runConfig.IsCurrent })
	return Pick{Title: "RUN lines", Items: items, SelectedIndex: currentIndex, Choose: func(index int) Msg {
		input, err := runConfigs[index].Open()
		if err != nil {
			return Failure{err}
		}
		origin, config := m.origin, m.passConfig()
		origin.input = input
		// Bugs that only the previous RUN line enabled do not carry over.
		if slices.Equal(config.Bugs, m.input.RunLineBugs()) {
			config.Bugs = input.Config.Bugs
		}
		return m.controller.openFunction(m.controller.recordRunLine, origin, config)
	}}
}

// pickFunction lists the functions of the input immediately, and adds their summaries when those are computed.
func (m *stepModel) pickFunction() Msg {
	c, input, config := m.controller, m.input, m.passConfig()
	// A flipped register belongs to one function.
	config.FlippedRegs = input.Config.FlippedRegs
	items := make([]widget.PickerItem, len(input.Functions))
	for index, function := range input.Functions {
		items[index].Name = "@" + function.Name
	}
	if c.summaries.input != input {
		c.summaries = functionSummaries{input, sync.OnceValue(func() []style.Line { return summarizeFunctions(input) })}
	}
	return Batch{
		Pick{Title: "Functions", Items: items, SelectedIndex: m.functionIndex, Choose: func(index int) Msg {
			return c.openFunction(c.recordSession, origin{input: input, functionIndex: index}, config)
		}},
		loadDetails(items, c.summaries.compute),
	}
}

// loadDetails returns a Task that prepends the result of compute to the details of items.
func loadDetails(items []widget.PickerItem, compute func() []style.Line) Msg {
	return Task(func() Msg {
		details := compute()
		return Callback(func() Msg {
			for index, detail := range details {
				items[index].Detail = detail.Join(items[index].Detail)
			}
			return nil
		})
	})
}

// functionSummaries caches the result of summarizeFunctions for one input.
type functionSummaries struct {
	input   *loader.Input
	compute func() []style.Line
}

func summarizeFunctions(input *loader.Input) (summaries []style.Line) {
	for summary, err := range input.MapUnits(summarizeUnit) {
		if err != nil {
			firstLine, _, _ := strings.Cut(err.Error(), "\n")
			summary = style.Text(style.Warning, firstLine)
		}
		summaries = append(summaries, summary)
	}
	return summaries
}

func summarizeUnit(unit *pipeline.Unit) (style.Line, error) {
	instrCount := unit.Function.InstrLimit() - 1
	timeline := unit.Record()
	line := style.Text(style.Dim, fmt.Sprintf("%6d instrs", instrCount)).Addf(style.Plain, " %5d steps", timeline.Last())
	if unit.HasWorklist() {
		line = line.Addf(style.Plain, " %5d pops", explain.CountStepsByKind(timeline)[pipeline.KindPop])
	}
	if warnings := timeline.Warnings(); len(warnings) > 0 {
		line = line.Add(style.Warning, "  ▲ "+format.Count(len(warnings), "warning"))
	}
	if len(timeline.AvoidedBugSteps) > 0 {
		line = line.Add(style.Changed, "  llc 22 differs")
	}
	return line, timeline.Err
}

// reload reads the input again, and opens the function of the same name, or else the first.
func (m *stepModel) reload() Msg {
	if !m.controller.canReload() {
		return cannotReload
	}
	reopen := func() (origin, error) {
		input, run, err := m.controller.config.Load()
		if run != nil {
			run.Close()
			return origin{}, errors.New("the file is no longer MIR")
		}
		if err == nil {
			input, err = input.ReopenWithFlagsOf(m.input)
		}
		if err != nil {
			return origin{}, err
		}
		index := slices.IndexFunc(input.Functions, func(function *mir.Document) bool { return function.Name == m.timeline.FinalState.Name })
		return origin{input: input, functionIndex: max(index, 0)}, nil
	}
	return m.rerunFrom("Reloading", reopen, m.passConfig(), func(*Session) Msg { return Status("Reloaded.") })
}
