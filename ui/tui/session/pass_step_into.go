package session

// Stepping into a pass of a compilation: with its built-in implementation, or by tracing the compiler.

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"mirstep/mir/dump"
	"mirstep/pipeline"
	"mirstep/pipeline/compilation"
	"mirstep/pipeline/explain"
	"mirstep/pipeline/logs"
)

// findPassList returns the model of the compilation that s is, or is within. It returns nil for any other session.
func (s *Session) findPassList() *passModel {
	for s.parent != nil {
		s = s.parent
	}
	m, _ := s.model.(*passModel)
	return m
}

// canTrace reports whether pass id is a machine pass of a compiler, or of both compilers of a comparison, that can be run again.
func (m *passModel) canTrace(id pipeline.StepID) bool {
	dumps := m.dumps()
	if dumps.SideNames == nil {
		return dumps.CanTrace(id)
	}
	step := &dumps.Steps[id]
	return id > 0 && dumps.IsLive() && step.Before.Syntax == dump.Machine && step.After.Syntax == dump.Machine
}

func (m *passModel) canStepInto(id pipeline.StepID) bool {
	return m.canTrace(id) || m.dumps().BuiltinPass(id) != nil
}

// canTraceFailure reports whether the compiler crashes or hangs in the machine pass after step id, which has no dump.
func (m *passModel) canTraceFailure(id pipeline.StepID) bool {
	dumps, status := m.dumps(), m.watcher.status
	switch failure := status.failure; {
	case id != m.timeline.Last() || dumps.SideNames != nil || !dumps.IsLive():
		return false
	case failure == nil:
		return status.stalledFunction == dumps.Function
	default:
		return failure.Function == dumps.Function && failure.Pass != "" && failure.Kind != logs.FailedVerifier
	}
}

// stepIntoCurrentPass steps into the pass that fails after the current step, or else into the pass of that step.
func (m *passModel) stepIntoCurrentPass() Msg {
	if m.canTraceFailure(m.step) {
		return m.traceFailure(nil)
	}
	return m.stepIntoOrExplain(m.step)
}

// stepIntoOrExplain steps into pass, or says why that is not possible.
func (m *passModel) stepIntoOrExplain(pass pipeline.StepID) Msg {
	switch dumps := m.dumps(); {
	case m.canStepInto(pass) || dumps.LacksTrace(pass):
		return m.stepInto(pass, 1)
	case pass == 0:
		return Status("This is the first dump, not a pass to step into. → goes to the next pass.")
	case dumps.Steps[pass].After.Syntax == dump.IR:
		return Status("Only a machine pass can be stepped into. I goes to those.")
	case dumps.IsLive():
		return Status("Only a machine pass that both compilers run can be traced.")
	}
	return Status("Without a compile command, only a pass marked ▸ can be stepped into.")
}

// changesCode reports whether pass id changes a block. It is true until the change counts are known.
func (m *passModel) changesCode(id pipeline.StepID) bool {
	counts, isKnown := m.dumps().CachedCounts(id)
	return m.mayChange(id) && (!isKnown || counts.HasBodyChanges())
}

// stepOutAndIntoNextPass leaves the pass that s is within for the next one that changes the code, or else for the one that fails.
func (s *Session) stepOutAndIntoNextPass() Msg {
	passes := s.findPassList()
	if passes == nil {
		return needsCompilation
	}
	last := passes.timeline.Last()
	for id := range compilation.StepRange(s.passStep+1, last, 1) {
		if passes.changesCode(id) {
			passes.jumpAndUnpin(id)
			return Batch{s.controller.replaceSession(passes.Session), passes.stepIntoOrExplain(id)}
		}
	}
	if s.passStep <= last && passes.canTraceFailure(last) {
		passes.jumpAndUnpin(last)
		return Batch{s.controller.replaceSession(passes.Session), passes.traceFailure(nil)}
	}
	return Status("No later pass changes the code.")
}

const needsCompilation Status = "This key works only in a compilation."

// stepInto opens pass at innerStep. It uses the built-in pass if that reproduces the compiler's dump, and the tracer
// otherwise. If neither does, it shows the reason.
func (m *passModel) stepInto(pass, innerStep pipeline.StepID) Msg {
	dumps, canTrace := m.dumps(), m.canTrace(pass)
	if dumps.BuiltinPass(pass) == nil {
		return m.trace(pass, selectFirstStep, nil)
	}
	return m.controller.StartJob("Replaying "+dumps.Title(pass), func(*Job) (Msg, error) {
		replay, err := dumps.ReplayVerified(pass)
		unreproduced, _ := errors.AsType[*compilation.UnreproducedError](err)
		switch {
		case err == nil:
			return m.openReplay(replay, innerStep), nil
		case canTrace:
			return Callback(func() Msg { return m.trace(pass, selectFirstStep, err) }), nil
		case unreproduced != nil:
			return Callback(func() Msg { return m.showUnknownSteps(err, unreproduced.Replay != nil) }), nil
		}
		return nil, err
	})
}

// showUnknownSteps shows err, the reason why a pass cannot be stepped into. hasReplay says that its built-in pass can run.
func (m *passModel) showUnknownSteps(err error, hasReplay bool) Msg {
	if m.controller.session != m.Session {
		return Failure{err}
	}
	m.pin("Steps not known", pipeline.NewStatement(err.Error()+"."))
	status := Status("The steps are not known; this is the pass's diff.")
	if hasReplay {
		status += " = opens LLVM 22's steps."
	}
	return status
}

// stepIntoUnverified opens the steps that LLVM 22 takes in the current pass, even if the compiler's result differs.
func (m *passModel) stepIntoUnverified() Msg {
	dumps, pass := m.dumps(), m.step
	if dumps.BuiltinPass(pass) == nil {
		return Status("This key works only on a built-in pass, which is marked ▸.")
	}
	return m.controller.StartJob("Replaying "+dumps.Title(pass), func(*Job) (Msg, error) {
		replay, err := dumps.Replay(pass)
		if err != nil {
			return nil, err
		}
		return m.openReplay(replay, 1), nil
	})
}

// openReplay prepares a child session at step of replay, and returns the Callback that opens it. It runs in the background.
func (m *passModel) openReplay(replay *compilation.Replay, step pipeline.StepID) Msg {
	child := m.controller.newSession(replay.Timeline, m.originOfReplay(replay))
	child.seek(step)
	return Callback(func() Msg { return m.controller.replaceSession(child) })
}

func (m *passModel) originOfReplay(replay *compilation.Replay) origin {
	return origin{input: replay.Input, parent: m.Session, passStep: replay.Step}
}

// A stepSelector returns the step at which to open a timeline. It runs in the background.
type stepSelector func(*pipeline.Timeline) pipeline.StepID

func selectFirstStep(*pipeline.Timeline) pipeline.StepID { return 1 }

// traceCurrentPass traces the pass of the current step, even if it is built in.
func (m *passModel) traceCurrentPass() Msg {
	if !m.canTrace(m.step) && m.canTraceFailure(m.step) {
		return m.traceFailure(nil)
	}
	return m.trace(m.step, selectFirstStep, nil)
}

// trace traces pass as a job and opens it. replayErr, if not nil, is the reason why the built-in pass is not used.
func (m *passModel) trace(pass pipeline.StepID, selectStep stepSelector, replayErr error) Msg {
	dumps := m.dumps()
	switch {
	case !dumps.IsLive():
		return Status("A saved log has no compiler to trace. Give the compile command instead.")
	case !m.canTrace(pass) && !dumps.LacksTrace(pass):
		return Status("Only a machine pass can be traced.")
	case dumps.SideNames != nil:
		return m.traceSides(pass)
	}
	return m.controller.StartJob("Tracing "+dumps.Title(pass), func(job *Job) (Msg, error) {
		traced, err := dumps.Trace(job.ctx, pass, job.reportEdits)
		if err != nil {
			unreproduced, _ := errors.AsType[*compilation.UnreproducedError](replayErr)
			return Callback(func() Msg { return m.showUnknownSteps(err, unreproduced != nil && unreproduced.Replay != nil) }), nil
		}
		child, err := m.recordTracedPass(job, traced, pass)
		if err != nil {
			return nil, err
		}
		child.seek(selectStep(child.timeline))
		var status Msg
		if replayErr != nil {
			status = Status("Traced: the built-in pass does not reproduce the dump. = compares them.")
		}
		return Callback(func() Msg { return Batch{m.controller.replaceSession(child.Session), status} }), nil
	})
}

// recordTracedPass returns a child session for traced, which is the pass of step pass. It runs in the background.
func (m *passModel) recordTracedPass(job *Job, traced *compilation.TracedPass, pass pipeline.StepID) (*tracedModel, error) {
	return m.controller.recordTracedSession(job, origin{input: traced.Input, parent: m.Session, passStep: pass})
}

// traceFailure traces the pass in which the compiler crashes or hangs, and opens it at the failure.
// If selectors is not nil, one of them must name that pass.
func (m *passModel) traceFailure(selectors []compilation.PassSelector) Msg {
	const pollInterval = 5 * time.Millisecond
	dumps, isRunning := m.dumps(), m.watcher.status.failure == nil
	if isRunning {
		dumps.Stop() // a hang is a failure only once the compiler is stopped
	}
	return m.controller.startInterruptibleJob("Tracing the failing pass", func(job *Job) (Msg, error) {
		for dumps.Failure() == nil && dumps.Busy() && !job.IsCancelled() {
			time.Sleep(pollInterval)
		}
		traced, err := dumps.TraceFailure(job.ctx, job.reportEdits)
		switch {
		case err != nil && job.ctx.Err() != nil:
			return stoppedBeforePass, nil
		case err != nil:
			return Callback(func() Msg {
				return m.showUnknownSteps(fmt.Errorf("the steps of the pass that does not finish are not known: %s", pipeline.DescribeError(err)), false)
			}), nil
		case selectors != nil && !matchesAny(selectors, traced.Pass.Argument, traced.Pass.Name, traced.PassOccurrence):
			return Status(fmt.Sprintf("-into %s: the compiler ends in %s, before any such machine pass.", selectors[0], traced.Title)), nil
		}
		return m.openFailingPass(job, traced, pipeline.StepID(len(dumps.Steps)))
	})
}

// openFailingPass prepares a child session for traced, and returns the Callback that opens it at its failure. It runs in the background.
func (m *passModel) openFailingPass(job *Job, traced *compilation.TracedPass, pass pipeline.StepID) (Msg, error) {
	child, err := m.recordTracedPass(job, traced, pass)
	if err != nil {
		return nil, err
	}
	return Callback(func() Msg {
		changed := m.controller.replaceSession(child.Session)
		child.seek(child.timeline.Last())
		if child.failure == nil {
			return Batch{changed, Status("Under the tracer, the compiler finishes this pass.")}
		}
		return Batch{changed, child.goToFailure()}
	}), nil
}

// traceStalledPass traces the next run that d selects while the compiler is stalled, and opens it if it does not end.
// The compiler keeps running until then. If it was only slow, the session waits for d again.
func (m *passModel) traceStalledPass(d *destination) Msg {
	dumps := m.dumps()
	return m.controller.startInterruptibleJob("Tracing "+d.into[0].String(), func(job *Job) (Msg, error) {
		traced, err := dumps.TraceStalledPass(job.ctx, d.into, job.reportEdits)
		switch {
		case err != nil && job.ctx.Err() != nil:
			return stoppedBeforePass, nil
		case err != nil:
			return nil, err
		case traced == nil:
			return Callback(func() Msg {
				m.watcher.destination, m.watcher.lastGrowth = d, time.Now()
				return nil
			}), nil
		}
		dumps.Stop()
		return m.openFailingPass(job, traced, pipeline.StepID(len(dumps.Steps)))
	})
}

const stoppedBeforePass Status = "Stopped before the compiler reached the pass."

func matchesAny(selectors []compilation.PassSelector, argument, name string, occurrence int) bool {
	return slices.ContainsFunc(selectors, func(s compilation.PassSelector) bool { return s.Matches(argument, name, occurrence) })
}

// traceSelectedPass traces the first pass that d.into names and that changes the code or does not end, or else the first that it names.
// It opens the pass at d.step if that is not nil, and otherwise at its first step that hits one of the breakpoints.
func (m *passModel) traceSelectedPass(d *destination) Msg {
	selectors, step, runningPass := d.into, d.step, m.dumps().RunningPass()
	var firstNamed, firstChanging, firstUntraced pipeline.StepID
	isNamedPassRunning := false
	for id := range m.dumps().AllSteps() {
		if s := &m.dumps().Steps[id]; m.canTrace(id) && matchesAny(selectors, s.Pass.Argument, s.Pass.Name, s.Occurrence) {
			firstNamed = cmp.Or(firstNamed, id)
			isNamedPassRunning = isNamedPassRunning || s.Pass.Name == runningPass && matchesAny(selectors, s.Pass.Argument, s.Pass.Name, s.Occurrence+1)
			if firstChanging == 0 && m.changesCode(id) {
				firstChanging = id
			}
		} else if m.dumps().LacksTrace(id) && matchesAny(selectors, s.Pass.Argument, s.Pass.Name, s.Occurrence) {
			firstUntraced = cmp.Or(firstUntraced, id)
		}
	}
	pass, breakpoints := cmp.Or(firstChanging, firstNamed, firstUntraced), m.breakpoints
	switch {
	case runningPass != "" && firstChanging == 0 && (firstNamed == 0 || isNamedPassRunning):
		return m.traceStalledPass(d)
	case pass == 0 && m.canTraceFailure(m.timeline.Last()):
		return m.traceFailure(selectors)
	case pass == 0:
		return Status(fmt.Sprintf("-into %s: no such machine pass runs on this function. p lists the passes.", selectors[0]))
	}
	m.seek(pass)
	return m.trace(pass, func(t *pipeline.Timeline) pipeline.StepID {
		if step != nil {
			return *step
		}
		hits := explain.FindBreakpointHits(t, breakpoints, nil)
		for id := range hits.All() {
			return pipeline.StepID(id)
		}
		return 1
	}, nil)
}
