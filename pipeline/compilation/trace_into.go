package compilation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"mirstep/mir/dump"
	"mirstep/pipeline"
	"mirstep/pipeline/loader"
	"mirstep/pipeline/logs"
	"mirstep/pipeline/tracer"
)

// -into: tracing the passes that the command line names, without recording the dumps of all passes.

// A PassSelector names runs of machine passes: "all", a pass's name, or that with "#N" for its Nth run on a function.
type PassSelector struct {
	// Name is "" for all passes, and Occurrence is 0 for all runs.
	Name       string
	Occurrence int
}

// ParsePassSelector parses the value of -into.
func ParsePassSelector(text string) (PassSelector, error) {
	name, number, hasNumber := strings.Cut(text, "#")
	selector := PassSelector{Name: strings.TrimSpace(name)}
	if hasNumber {
		selector.Occurrence, _ = strconv.Atoi(number) // 0 is rejected below
	}
	if selector.Name == "" || hasNumber && (selector.Occurrence < 1 || selector.Name == "all") {
		return selector, fmt.Errorf("-into takes a machine pass such as machine-cse, its Nth run as 'machine-cse#2', or all; not '%s'", text)
	}
	if selector.Name == "all" {
		selector.Name = ""
	}
	return selector, nil
}

func (s PassSelector) String() string {
	if s.Occurrence > 0 {
		return fmt.Sprint(s.Name, "#", s.Occurrence)
	}
	return cmp.Or(s.Name, "all")
}

// Matches reports whether s selects the given run of the pass that has these names.
func (s PassSelector) Matches(argument, name string, occurrence int) bool {
	return (s.Name == "" || s.Name == argument || s.Name == name) && (s.Occurrence == 0 || s.Occurrence == occurrence)
}

// findTitle returns the title of the function of run.
func (c *Compilation) findTitle(run tracer.Run) string {
	if run.Function == "" {
		if titles := c.listUnnamedFunctions(); run.FunctionOccurrence <= len(titles) && run.FunctionOccurrence > 0 {
			return titles[run.FunctionOccurrence-1]
		}
	}
	return logs.Function{Name: cmp.Or(run.Function, "(unnamed)"), Occurrence: run.FunctionOccurrence}.Title()
}

// matchesRun reports whether s selects run.
func (s PassSelector) matchesRun(run tracer.Run) bool {
	return s.Matches(run.Pass.Argument, run.Pass.Name, run.PassOccurrence)
}

// isNamedBy reports whether one of selectors other than "all" selects run.
func isNamedBy(selectors []PassSelector, run tracer.Run) bool {
	return slices.ContainsFunc(selectors, func(s PassSelector) bool { return s.Name != "" && s.matchesRun(run) })
}

// A runSelection applies -into and -func to the runs that the tracer reports, and keeps what titles and errors need.
type runSelection struct {
	*Compilation
	selectors []PassSelector
	selected  []tracer.Run
	// runCounts holds the number of runs of each pass on each function. Its keys have no PassOccurrence.
	runCounts map[tracer.Run]int
	passNames []string
}

func (c *Compilation) newRunSelection(selectors []PassSelector) *runSelection {
	return &runSelection{Compilation: c, selectors: selectors, runCounts: map[tracer.Run]int{}}
}

func withoutPassOccurrence(run tracer.Run) tracer.Run {
	run.PassOccurrence = 0
	return run
}

// selectRun implements tracer.Request.Select.
func (s *runSelection) selectRun(run tracer.Run) bool {
	if s.findSkipScope(run) == tracer.SkipFunction {
		return false
	}
	s.runCounts[withoutPassOccurrence(run)]++
	if !slices.Contains(s.passNames, run.Pass.String()) {
		s.passNames = append(s.passNames, run.Pass.String())
	}
	isSelected := slices.ContainsFunc(s.selectors, func(selector PassSelector) bool { return selector.matchesRun(run) })
	if isSelected {
		s.selected = append(s.selected, run)
	}
	return isSelected
}

// findSkipScope implements tracer.Request.Skip.
func (s *runSelection) findSkipScope(run tracer.Run) tracer.SkipScope {
	// The title and the label of a function start with its name. Which compilation they mean is known only at the end.
	if requested := s.options.Function; requested != "" && requested != run.Function && !strings.HasPrefix(requested, run.Function+" ") &&
		!(run.Function == "" && isNumber(requested)) {
		return tracer.SkipFunction
	} else if !slices.ContainsFunc(s.selectors, func(selector PassSelector) bool {
		return selector.Matches(run.Pass.Argument, run.Pass.Name, selector.Occurrence)
	}) {
		return tracer.SkipPass
	}
	return tracer.SkipNothing
}

// newUnmatchedError explains why selector selects no run.
func (s *runSelection) newUnmatchedError(selector PassSelector) error {
	if len(s.passNames) == 0 && s.options.Function != "" {
		return s.newMissingDumpError(s.options.Function)
	} else if failure := s.Failure(); failure != nil {
		return failure
	} else if len(s.passNames) == 0 {
		return fmt.Errorf("%s runs no machine pass", s.Name)
	}
	return fmt.Errorf("-into %s: %s has no such run of a machine pass; its machine passes are %s", selector, s.Name, strings.Join(s.passNames, ", "))
}

// TraceInto traces the runs that selectors name, on the functions of -func. The input has one function for each run, but under
// "all" only for those that change the code. Preparing a run whose steps are not known gives an UnreproducedError.
// When ctx is done, the input has the steps so far.
func (c *Compilation) TraceInto(ctx context.Context, selectors []PassSelector, progress func(tracer.Run, int)) (*loader.Input, error) {
	requested, selection := c.options.Function, c.newRunSelection(selectors)
	if live, isLive := c.recording.(*liveRun); isLive {
		go live.readModule(requested) // the traces will need it, and then report its error
	}
	traces, err := c.trace(ctx, tracer.Request{Progress: progress, Select: selection.selectRun, Skip: selection.findSkipScope})
	lacksTraces := errors.Is(err, errNotTraced)
	if _, isUnavailable := errors.AsType[tracer.UnavailableError](err); isUnavailable && len(traces) == 0 {
		return c.openUntraced(ctx, selectors, err)
	} else if err != nil && !lacksTraces && (ctx.Err() == nil || len(traces) == 0) {
		return nil, err
	}
	c.waitForFunctions(ctx, traces)
	titles, tracesByRun := c.selectFunctions(), map[tracer.Run]*tracer.PassTrace{}
	for _, trace := range traces {
		tracesByRun[trace.Run] = trace
	}
	in := loader.NewDeferredInput(c.Name, pipeline.PassConfig{})
	for _, run := range selection.selected {
		trace, function, title := tracesByRun[run], c.findTitle(run), run.Pass.String()
		if selection.runCounts[withoutPassOccurrence(run)] > 1 {
			title = fmt.Sprintf("%s #%d", title, run.PassOccurrence)
		}
		switch {
		case requested != "" && requested != run.Function && !slices.Contains(titles, function):
		case trace != nil && (isNamedBy(selectors, run) || trace.Before != trace.After):
			in.AddDeferredFunction(function, sync.OnceValues(func() (*loader.Input, error) { return c.openTraceAlone(ctx, trace, function, title) }))
		case trace == nil && lacksTraces:
			if d, id := c.findStepOfRun(run); d != nil && d.Steps[id].HasChanges() {
				in.AddDeferredFunction(function, func() (*loader.Input, error) { return nil, d.newUntracedError(id, errNotTraced) })
			}
		}
	}
	if len(in.Functions) > 0 {
		return in, nil
	} else if lacksTraces {
		return nil, describeMissingTrace(selectors[0])
	}
	return nil, selection.newUnmatchedError(selectors[0])
}

// findStepOfRun returns the dumps of the function of run, and the step that is run. It returns nil if the dumps so far lack that.
func (c *Compilation) findStepOfRun(run tracer.Run) (*Dumps, pipeline.StepID) {
	t, _ := c.Timeline(c.findTitle(run)) // without the dumps there is no step
	if t == nil {
		return nil, 0
	}
	d := DumpsOf(t)
	for id := range StepRange(1, d.lastStep(), 1) {
		if step := &d.Steps[id]; isSamePass(step.Pass, run.Pass) && step.Occurrence == run.PassOccurrence {
			return d, id
		}
	}
	return nil, 0
}

// waitForFunctions waits for the list of functions and the compiler's verdict, unless the traces show that the compiler does not end.
func (c *Compilation) waitForFunctions(ctx context.Context, traces []*tracer.PassTrace) {
	for c.Busy() {
		if ctx.Err() != nil || endsInHang(traces) {
			c.Stop()
		}
		time.Sleep(time.Millisecond)
	}
}

// endsInHang reports whether the tracer ended the last of traces, which would have gone on.
func endsInHang(traces []*tracer.PassTrace) bool {
	return len(traces) > 0 && traces[len(traces)-1].Failure != nil && traces[len(traces)-1].Failure.IsHang
}

// DescribeTracing returns a progress message for the arguments of tracer.Request.Progress.
func DescribeTracing(run tracer.Run, editCount int) string {
	return fmt.Sprintf("%s on @%s, %d edits", run.Pass, run.Function, editCount)
}

// openTraceAlone opens a trace of the function with the given title. The dumps are recorded only if its steps are not known.
func (c *Compilation) openTraceAlone(ctx context.Context, trace *tracer.PassTrace, function, title string) (*loader.Input, error) {
	loaded, err := (&Dumps{Compilation: c, Function: function}).loadContext(0)
	if err != nil && ctx.Err() == nil {
		return nil, err
	}
	p, err := c.openTrace(trace, title, loaded)
	if err == nil {
		return p.Input, nil
	}
	_, _ = c.WaitForTimelines(ctx) // without the dumps, err remains
	if d, id := c.findStepOfRun(trace.Run); d != nil {
		return nil, d.newUntracedError(id, err)
	}
	return nil, err
}

// openUntraced returns an input in which each changing run that selectors name gives an UnreproducedError with reason.
func (c *Compilation) openUntraced(ctx context.Context, selectors []PassSelector, reason error) (*loader.Input, error) {
	timelines, err := c.WaitForTimelines(ctx)
	in := loader.NewDeferredInput(c.Name, pipeline.PassConfig{})
	for _, t := range timelines {
		d := DumpsOf(t)
		for id := range d.AllSteps() {
			step := &d.Steps[id]
			isSelected := slices.ContainsFunc(selectors, func(s PassSelector) bool { return s.Matches(step.Pass.Argument, step.Pass.Name, step.Occurrence) })
			if isSelected && id > 0 && step.HasChanges() && step.After.Syntax == dump.Machine {
				in.AddDeferredFunction(d.Function, func() (*loader.Input, error) { return nil, d.newUntracedError(id, reason) })
			}
		}
	}
	if len(in.Functions) > 0 {
		return in, nil
	} else if errors.Is(reason, errNotTraced) {
		reason = describeMissingTrace(selectors[0])
	}
	return nil, cmp.Or(err, reason)
}
