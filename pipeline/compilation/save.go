package compilation

// Saving a compilation as a .mirstep file.

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"mirstep/mir/dump"
	"mirstep/mir/source"
	"mirstep/pipeline"
	"mirstep/pipeline/archive"
	"mirstep/pipeline/logs"
	"mirstep/pipeline/tracer"
)

// A SaveRequest says what a recording holds besides the dumps of the functions of -func and the passes that have been traced.
type SaveRequest struct {
	// Into selects further passes to trace. From a recording it selects the traces to keep, which are otherwise all.
	Into []PassSelector
	// Step, if set, is a step of each traced pass whose stack is fetched however long that takes.
	Step *pipeline.StepID
	// Function, if set, is the title of a function to include even if -func does not select it.
	Function string
	// Progress, if set, receives a description of the current activity. It may be called from any goroutine.
	Progress func(activity string)
}

// A Snapshot is a finished compilation that is ready to be written. It reads the compilation's dumps, so that must stay open.
type Snapshot struct {
	// MissingStackCount is the number of traced steps whose stack was not fetched within watchTimeout.
	MissingStackCount int

	metadata  archive.Metadata
	mirInput  *source.Buffer
	functions []archive.Function
	stops     []archive.Stop
	runs      []tracer.Run
}

// TakeSnapshot waits for the dumps and the traces of a recording. If ctx ends first, it returns its error, and leaves the compiler running.
func (c *Compilation) TakeSnapshot(ctx context.Context, request SaveRequest) (*Snapshot, error) {
	if c.SideNames != nil {
		return nil, errors.New("a comparison cannot be saved: record each side, and compare the two recordings")
	} else if len(request.Into) > 0 && c.liveCommand() == nil {
		return nil, errNoCompiler
	}
	if request.Progress == nil {
		request.Progress = func(string) {}
	}
	traces, opened := c.traceLog.copyTraces()
	if request.Function != "" {
		opened = append(opened, request.Function)
	}
	// A compiler that was stopped may hang, so it is not run again for other functions.
	live, isRunning := c.recording.(*liveRun)
	canRerun := !isRunning || !c.Failure().IsPartial() || len(opened) == 0
	listTitles := func() []string { return c.listSavedFunctions(opened, canRerun) }
	listAwaited := listTitles
	if canRerun && c.options.Function == "" {
		c.requestAllFunctions()
		listAwaited = func() []string { return []string{""} } // all functions share their logs
	} else if canRerun {
		listAwaited = func() []string { return append(listTitles(), c.selectFunctions()[0]) }
	}
	// An error of the tracer ends the wait for the dumps.
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var tracing sync.WaitGroup
	if canRerun {
		tracing.Go(func() {
			if err := c.traceForSaving(ctx, request, traces); err != nil {
				cancel(err)
			}
		})
	}
	err := c.waitForSteps(ctx, listAwaited)
	if err != nil {
		cancel(err)
	}
	tracing.Wait()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	} else if c.HasOnlySingleDumps() {
		return nil, fmt.Errorf("%s has one dump of each function, so it shows no pass to record", c.Name)
	}
	s, err := c.collectSnapshot(listTitles(), traces)
	if err != nil {
		return nil, err
	}
	if isRunning && !c.Failure().IsPartial() {
		s.MissingStackCount = c.fetchStacks(ctx, s.functions, request)
		s.stops = fetchStops(ctx, live, s.functions, request)
	} else if saved, isSaved := c.recording.(*savedRecording); isSaved {
		if s.stops, err = saved.ReadStops(); err != nil {
			return nil, err
		}
	}
	redactor := newRedactor()
	for _, f := range s.functions {
		for _, trace := range f.Traces {
			trace.WatchResults = c.listWatchResults(trace.Run)
			*trace = redactor.redactTrace(*trace)
		}
	}
	s.metadata.Failure = redactor.redactFailure(c.Failure())
	return s, ctx.Err()
}

// listSavedFunctions returns the titles of opened, and if includesSelected is true those that -func selects.
func (c *Compilation) listSavedFunctions(opened []string, includesSelected bool) []string {
	if includesSelected && c.options.Function == "" {
		return c.Functions()
	} else if includesSelected {
		opened = slices.Concat(opened, c.selectFunctions())
	}
	// The tracer identifies a function without a name by its position among those.
	hasUnnamed := includesSelected && slices.ContainsFunc(opened, isNumber)
	return slices.DeleteFunc(c.Functions(), func(title string) bool { return !slices.Contains(opened, title) && !(hasUnnamed && isNumber(title)) })
}

// waitForSteps waits until the functions of listTitles have all their dumps, or ctx ends. It returns the first error in those.
func (c *Compilation) waitForSteps(ctx context.Context, listTitles func() []string) error {
	const pollInterval = 2 * time.Millisecond
	for {
		isBusy := c.Busy()
		isGrowing, err := c.pollSteps(listTitles())
		if !isBusy && !isGrowing {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pollInterval):
		}
	}
}

// traceForSaving adds the runs that request selects to traces. It also completes the list of runs, which titles and errors need.
func (c *Compilation) traceForSaving(ctx context.Context, request SaveRequest, traces map[tracer.Run]*tracer.PassTrace) error {
	_, isSaved := c.recording.(*savedRecording)
	selection := c.newRunSelection(request.Into)
	if isSaved && len(request.Into) == 0 {
		selection.selectors = []PassSelector{{}}
	}
	if c.liveCommand() == nil || len(selection.selectors)+len(traces) == 0 {
		return nil
	}
	added, err := c.trace(ctx, tracer.Request{
		Select:   func(run tracer.Run) bool { return selection.selectRun(run) && traces[run] == nil },
		Progress: func(run tracer.Run, editCount int) { request.Progress(DescribeTracing(run, editCount)) },
	})
	request.Progress("")
	if err != nil && !errors.Is(err, errNotTraced) {
		return err
	}
	for _, trace := range added {
		traces[trace.Run] = trace
	}
	if endsInHang(added) {
		c.Stop()
	}
	for _, selector := range request.Into {
		switch {
		case slices.ContainsFunc(selection.selected, func(run tracer.Run) bool { return selector.matchesRun(run) && traces[run] != nil }):
		case err != nil:
			return describeMissingTrace(selector)
		case c.waitForSteps(ctx, func() []string { return nil }) == nil && c.Failure() == nil: // a failure explains the missing run
			return selection.newUnmatchedError(selector)
		}
	}
	return nil
}

// collectSnapshot returns the snapshot of the functions with the given titles, whose dumps are complete.
func (c *Compilation) collectSnapshot(titles []string, traces map[tracer.Run]*tracer.PassTrace) (s *Snapshot, err error) {
	s = &Snapshot{metadata: archive.Metadata{Name: c.ShortName(), MajorVersion: c.getMajorVersion(), HasSeveralTargets: c.HasSeveralTargets(), TargetFlags: c.options.FormatFlags(c.options.Triple.Value, "")}}
	if c.options.Unoptimized {
		s.metadata.TargetFlags = append(s.metadata.TargetFlags, "-O0")
	}
	if command := c.liveCommand(); command != nil {
		s.metadata.Origin, s.metadata.CompilerArgs = archive.OtherCompiler, command.ListPortableArgs()
		if command.IsLLC() {
			s.metadata.Origin = archive.LLC
		}
		s.mirInput, err = c.recording.(commandRecording).readMIR()
		if err != nil {
			return nil, err
		}
	}
	isSaved, tracesByTitle := map[string]bool{}, map[string][]*archive.Trace{}
	for _, title := range titles {
		isSaved[title] = true
	}
	unnamed := slices.DeleteFunc(c.Functions(), func(title string) bool { return !isNumber(title) })
	for _, run := range c.traceLog.listRuns() {
		title := c.findTitle(run)
		if run.Function == "" && len(unnamed) > 0 {
			title = unnamed[min(max(run.FunctionOccurrence, 1), len(unnamed))-1]
		}
		if isSaved[title] {
			s.runs = append(s.runs, run)
		}
		if trace := traces[run]; trace != nil {
			tracesByTitle[title] = append(tracesByTitle[title], &archive.Trace{PassTrace: trace})
		}
	}
	modules := map[*source.Buffer]*source.Buffer{}
	hasDumps := false
	for _, title := range titles {
		f, err := c.collectFunction(title, tracesByTitle[title])
		if err != nil {
			return nil, err
		}
		if f.Module != nil && modules[f.Module] == nil {
			modules[f.Module] = &source.Buffer{Text: redactModuleNames(f.Module.Text)}
		}
		f.Module, hasDumps = modules[f.Module], hasDumps || len(f.Steps) > 0
		s.functions = append(s.functions, f)
	}
	if !hasDumps && c.options.Function != "" {
		return nil, c.newMissingDumpError(c.options.Function)
	} else if !hasDumps {
		return nil, c.newEmptyError()
	}
	return s, nil
}

func (c *Compilation) collectFunction(title string, traces []*archive.Trace) (f archive.Function, err error) {
	f.Function, _ = c.Identify(title)
	f.Traces = traces
	f.Steps, _, err = c.steps(title)
	// Only machine code needs the module, which may take a run of the compiler.
	if err != nil || len(traces) == 0 && !slices.ContainsFunc(f.Steps, func(step logs.Step) bool { return step.After.Syntax == dump.Machine }) {
		return f, err
	}
	module, err := c.readModule(title)
	if module != nil {
		f.Module = module.Source()
	}
	return f, err
}

// CountTraces returns the number of traced runs of passes.
func (s *Snapshot) CountTraces() (count int) {
	for _, f := range s.functions {
		count += len(f.Traces)
	}
	return count
}

// CountFunctions returns the number of functions.
func (s *Snapshot) CountFunctions() int { return len(s.functions) }

// WriteTo writes the recording to out. It ends early if the compilation is closed, since that closes the logs.
func (s *Snapshot) WriteTo(out io.Writer) (int64, error) {
	w := archive.NewWriter(out, s.metadata)
	w.SetMIRInput(s.mirInput)
	for _, f := range s.functions {
		if err := w.AddFunction(f); err != nil {
			return w.Size(), err
		}
	}
	for _, stop := range s.stops {
		w.AddStop(stop)
	}
	err := w.Finish(s.runs)
	return w.Size(), err
}
