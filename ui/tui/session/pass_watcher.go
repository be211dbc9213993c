package session

import (
	"cmp"
	"errors"
	"time"

	"mirstep/mir/diff"
	"mirstep/pipeline"
	"mirstep/pipeline/compilation"
	"mirstep/pipeline/logs"
)

// A watcher polls a compilation while its dumps arrive, and opens or extends the session of the function on screen.
type watcher struct {
	controller  *Controller
	compilation *compilation.Compilation
	// model is that of the function on screen. After a reload it belongs to the previous watcher until a dump arrives.
	model  *passModel
	status compilerStatus
	detail diff.Detail
	// destination is where the session goes as the dumps arrive. User input clears it.
	destination *destination
	// isPolling is true while a Task reads the compilation, and isStopping from a stop request until the compiler exits.
	isPolling, isStopping bool
	// lastGrowth is the time at which the timeline on screen was opened or last got a step.
	lastGrowth time.Time
}

// A compilerStatus is a snapshot of the progress of a compilation.
type compilerStatus struct {
	isBusy    bool
	functions []string
	failure   *logs.Failure
	progress  string
	// stalledFunction is the function on which the compiler appears to hang, or "".
	stalledFunction string
}

func (s compilerStatus) hasFailed() bool { return s.failure != nil || s.stalledFunction != "" }

// A pollResult is the result of reading a compilation once.
type pollResult struct {
	status compilerStatus
	// timeline is nil if no dump of the function has arrived.
	timeline *pipeline.Timeline
	// step is the best step for the destination so far.
	step pipeline.StepID
	// isProvisional is true if step only stands in for one that may still arrive.
	isProvisional bool
	// isFinal is true if no more dumps of the function will arrive.
	isFinal bool
	err     error
}

// watch makes run the input of the controller, with the destination that the command line selects.
func (c *Controller) watch(run *compilation.Compilation) {
	flags := c.config.Flags
	c.compilations = append(c.compilations, run)
	c.watcher = &watcher{
		controller:  c,
		compilation: run,
		status:      compilerStatus{isBusy: true},
		detail:      flags.Detail,
		destination: &destination{function: flags.Function, step: flags.Step, breakpoints: flags.Breakpoints, into: flags.Into},
	}
}

// recompile loads the input again, and returns to step of function.
func (c *Controller) recompile(function string, step pipeline.StepID) Msg {
	if !c.canReload() {
		return cannotReload
	}
	_, run, err := c.config.Load()
	if run == nil {
		return Failure{cmp.Or(err, errors.New("the file is no longer a log"))}
	}
	previous := c.watcher
	previous.compilation.Stop()
	c.watch(run)
	c.watcher.model, c.watcher.detail = previous.model, previous.detail
	c.watcher.goTo(destination{function: function, step: &step})
	return nil
}

// StopCompiler stops the compiler, and reports whether it was running.
func (c *Controller) StopCompiler() (wasRunning bool) {
	w := c.watcher
	if w == nil || !w.isPolling || w.isStopping || !w.compilation.CanStop() {
		return false
	}
	w.compilation.Stop()
	w.isStopping = true
	return true
}

// AwaitedDump returns the name and the progress of the compilation if the screen is waiting for a function's first dump.
func (c *Controller) AwaitedDump() (name, progress string, isWaiting bool) {
	w := c.watcher
	if w == nil || c.session != nil && (w.destination == nil || !w.destination.hidesSession) {
		return "", "", false
	}
	return w.compilation.Name, cmp.Or(w.status.progress, "starting"), true
}

// goTo opens the function of d when its first dump arrives.
func (w *watcher) goTo(d destination) {
	d.hidesSession = true
	w.destination = &d
}

// poll starts the background work that the compilation needs next, also while the user is inside one of its passes.
func (w *watcher) poll() Msg {
	var batch Batch
	m := w.model
	if !w.isPolling && (w.status.isBusy || w.destination != nil || m == nil || m.dumps().IsIncomplete) {
		batch = append(batch, w.startRead())
	}
	if m != nil && m.watcher == w {
		batch = append(batch, m.prefetch(), m.countChanges(), m.findWarnings())
	}
	return batch
}

// startRead returns a Task that reads the status of the compilation and the timeline of one function.
func (w *watcher) startRead() Msg {
	const (
		shortInterval = 5 * time.Millisecond
		// longInterval applies once the step that the user waits for is on screen. It leaves the CPU to the compiler.
		longInterval = 80 * time.Millisecond
	)
	w.isPolling = true
	run, destination, detail := w.compilation, w.destination, w.detail
	hasSession, function, interval := w.model != nil, "", shortInterval
	if hasSession {
		function = w.model.timeline.FinalState.Name
		if w.model.step > 0 && (destination == nil || destination.isFollowing || destination.isReached) {
			interval = longInterval
		}
	}
	return Task(func() Msg {
		if run.Busy() || hasSession {
			time.Sleep(interval)
		}
		result := pollResult{status: compilerStatus{isBusy: run.Busy(), functions: run.Functions(), failure: run.Failure()}}
		result.status.progress, result.status.stalledFunction = run.Progress()
		if destination != nil {
			result.err = destination.resolve(run, detail, &result)
		} else {
			result.timeline, result.err = run.Timeline(function)
		}
		return Callback(func() Msg {
			w.isPolling = false
			if w.controller.watcher != w || w.destination != destination {
				return nil
			}
			return w.apply(result)
		})
	})
}

// apply updates the session from result.
func (w *watcher) apply(result pollResult) Msg {
	c := w.controller
	w.status, w.isStopping = result.status, w.isStopping && result.status.isBusy
	var batch Batch
	switch m := w.model; {
	case result.timeline == nil && result.err == nil:
		return nil
	case result.timeline == nil && m == nil:
		return Quit{result.err}
	case result.timeline == nil:
		w.destination, m.dumps().IsIncomplete = nil, false
		return Failure{result.err}
	case m != nil && m.watcher == w && m.timeline.FinalState.Name == result.timeline.FinalState.Name:
		if result.timeline.Last() != m.timeline.Last() {
			w.lastGrowth = time.Now()
		}
		m.extend(result.timeline)
	default:
		w.lastGrowth = time.Now()
		batch = append(batch, c.replaceSession(c.newSession(result.timeline, origin{watcher: w})))
	}
	if w.destination == nil {
		return batch
	}
	s := w.model.Session
	if w.destination.hidesSession && c.session != s {
		batch = append(batch, c.activate(s))
	}
	w.destination.hidesSession, w.destination.isReached = false, !result.isProvisional
	if w.destination.breakpoints != nil {
		s.setBreakpoints(w.destination.breakpoints)
	}
	if s.step != result.step {
		s.seek(result.step)
	}
	if destination := w.destination; destination.into != nil && (result.isFinal || w.isStalled()) {
		w.destination = nil
		return append(batch, w.model.traceSelectedPass(destination))
	}
	if result.isFinal {
		w.destination = nil
		if s.timeline.Last() == 0 && w.compilation.HasOnlySingleDumps() {
			batch = append(batch, Status(w.compilation.DescribeSingleDumps()))
		}
	}
	return batch
}

// isStalled reports whether the compiler appears to hang on the function on screen, and all dumps up to there appear to have arrived.
func (w *watcher) isStalled() bool {
	const minIdleTime = 500 * time.Millisecond
	return w.status.stalledFunction == w.model.dumps().Function && time.Since(w.lastGrowth) > minIdleTime
}
