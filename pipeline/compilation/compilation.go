package compilation

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"mirstep/mir"
	"mirstep/mir/diff"
	"mirstep/pipeline"
	"mirstep/pipeline/compiler"
	"mirstep/pipeline/loader"
	"mirstep/pipeline/options"
)

// A Compilation is a real compiler's run, saved or live, or a comparison of two runs.
type Compilation struct {
	Name string
	// SideNames names the two compilations of a comparison. It is nil otherwise.
	SideNames []string
	recording
	options *options.Options
	targets []*pipeline.Target

	// counts caches a dump.Counts for each pair of matched dumps, and warnings a function that returns their warnings. Both are
	// keyed by DiffKey.
	counts, warnings sync.Map
	replays          lruCache[stepKey, *Replay]
	analyses         lruCache[stepKey, *dumpState]
	// tracedPasses holds a *TracedPass for each stepKey that has been traced.
	tracedPasses sync.Map
	traceLog     traceLog
	// passesByFunction caches the built-in passes of each function's target.
	passesByFunction sync.Map
	listings         listingCache
}

func newCompilation(name string, r recording, options *options.Options, targets []*pipeline.Target) *Compilation {
	return &Compilation{Name: name, recording: r, options: options, targets: targets}
}

// Timeline returns the passes that have run on function so far, or nil if no dump has arrived. It starts recording the function
// if necessary.
// The error explains why no dump will arrive.
func (c *Compilation) Timeline(function string) (*pipeline.Timeline, error) {
	busy := c.Busy()
	steps, isGrowing, err := c.steps(function)
	if len(steps) == 0 && (isGrowing || busy || err != nil) {
		return nil, err
	} else if len(steps) == 0 {
		return nil, c.newMissingDumpError(function)
	}
	t := pipeline.NewPassTimeline(function, len(steps), &Dumps{Compilation: c, Function: function, Steps: steps, IsIncomplete: isGrowing})
	t.Err = err
	return t, nil
}

func (c *Compilation) newMissingDumpError(function string) error {
	switch names := c.Functions(); {
	case len(names) == 0:
		return c.newEmptyError()
	case !slices.Contains(names, function) && !c.Failure().IsPartial():
		return loader.NewUnknownFunctionError(c.Name, function, names)
	case c.Failure() != nil:
		return c.Failure()
	}
	return fmt.Errorf("%s has no dump of @%s", c.Name, function)
}

// ShortName returns Name without directories.
func (c *Compilation) ShortName() string {
	if c.SideNames != nil {
		return strings.Join(c.SideNames, " │ ")
	}
	return filepath.Base(c.Name)
}

// IsLive reports whether the dumps come from a compiler that mirstep runs, or ran to make a recording.
func (c *Compilation) IsLive() bool {
	if sides, isPair := c.recording.(*compilationPair); isPair {
		return sides[0].IsLive() || sides[1].IsLive()
	}
	return c.liveCommand() != nil
}

// CanStop reports whether Stop has an effect: it ends a compiler, or the reading of a pipe.
func (c *Compilation) CanStop() bool {
	switch r := c.recording.(type) {
	case *compilationPair:
		return r[0].CanStop() || r[1].CanStop()
	case *savedLog:
		return r.stream.Size() < 0
	}
	_, isRunning := c.recording.(*liveRun)
	return isRunning
}

// DescribeFunction returns a short summary of function for a list, or "". It starts no recording.
func (c *Compilation) DescribeFunction(function string, detail diff.Detail) string {
	if c.IsLive() && (c.SideNames == nil || c.options.Function != "") {
		return ""
	}
	t, _ := c.Timeline(function) // the error is reported when the function is selected
	switch {
	case t == nil:
		return ""
	case c.SideNames == nil:
		return fmt.Sprintf("%5d passes %6d kB at the end", t.Last(), DumpsOf(t).Steps[t.Last()].After.Size()/1000+1)
	}
	if id, found, _ := DumpsOf(t).FindFirstDifference(detail); found {
		return "differs " + DumpsOf(t).DescribeState(id)
	}
	return "the same"
}

// ReadsStdin reports whether the compiler's input was standard input, which cannot be read again.
func (c *Compilation) ReadsStdin() bool {
	live, isLive := c.recording.(*liveRun)
	return isLive && live.Command().ReadsStdin()
}

// liveCommand returns the compile command, or nil for a log. That of a recording has only flags, and cannot be run.
func (c *Compilation) liveCommand() *compiler.Command {
	if r, hasCommand := c.recording.(commandRecording); hasCommand {
		return r.Command()
	}
	return nil
}

// openMIRInput parses the compiler's input if that is MIR, and returns nil otherwise.
func (c *Compilation) openMIRInput() (*mir.File, error) {
	switch r := c.recording.(type) {
	case *liveRun:
		return r.openMIR()
	case *savedRecording:
		return r.openMIR()
	}
	return nil, nil
}

// SelectInitialFunction returns the function of -func, or else the one on which the compiler failed or hangs, or else the first.
// It returns "" while none is known.
func (c *Compilation) SelectInitialFunction() (string, error) {
	if live, isLive := c.recording.(*liveRun); isLive {
		live.RequestFunctionList()
	}
	busy := c.Busy()
	names, failure := c.Functions(), c.Failure()
	_, hungFunction := c.Progress()
	switch {
	case c.options.Function != "":
		return c.selectFunctions()[0], nil
	case failure != nil && slices.Contains(names, failure.Function):
		return failure.Function, nil
	case len(names) > 0:
		return cmp.Or(hungFunction, names[0]), nil
	case busy:
		return "", nil
	}
	return "", c.newEmptyError()
}

func (c *Compilation) newEmptyError() error {
	if failure := c.Failure(); failure != nil {
		return failure
	}
	switch r := c.recording.(type) {
	case *savedLog:
		return cmp.Or(r.Err(), fmt.Errorf("%s has no dump of a function: expected MIR, LLVM IR, or what a compiler prints to standard error under -print-after-all", c.Name))
	case *compilationPair:
		return r.newEmptyError()
	}
	return fmt.Errorf("%s compiles no function", c.Name)
}

// FunctionLabel returns title, followed by the function's target if the compilation has several.
func (c *Compilation) FunctionLabel(title string) string {
	if f, found := c.Identify(title); found && f.Job.Target != "" && c.HasSeveralTargets() {
		return title + " [" + f.Job.Target + "]"
	}
	return title
}

// selectFunctions returns the titles that -func selects: every compilation of a name, or the one with that title or label.
// Without -func it returns all.
func (c *Compilation) selectFunctions() []string {
	requested, titles := c.options.Function, c.Functions()
	if requested == "" {
		return titles
	}
	titles = slices.DeleteFunc(titles, func(title string) bool {
		f, _ := c.Identify(title)
		return !strings.HasPrefix(requested, f.Name) || !slices.Contains([]string{f.Name, title, c.FunctionLabel(title), f.Name + " [" + f.Job.Target + "]"}, requested)
	})
	if len(titles) == 0 {
		return []string{requested}
	}
	return titles
}

// pollSteps starts recording the functions with the given titles, and reports whether more dumps of any may arrive.
func (c *Compilation) pollSteps(titles []string) (isGrowing bool, firstErr error) {
	for _, title := range titles {
		_, isFunctionGrowing, err := c.steps(title)
		isGrowing, firstErr = isGrowing || isFunctionGrowing, cmp.Or(firstErr, err)
	}
	return isGrowing, firstErr
}

// WaitForTimelines waits for all dumps of the functions that -func selects, and returns their timelines.
// When ctx ends, it stops the compiler. If the recording is incomplete, it returns the partial timelines and an error.
func (c *Compilation) WaitForTimelines(ctx context.Context) ([]*pipeline.Timeline, error) {
	// The first compilation of a function is recorded while the compiler's first run searches for others.
	titles := []string{c.options.Function}
	if c.options.Function == "" {
		c.requestAllFunctions()
	}
	var incomplete error
	for start := time.Now(); ; {
		busy := c.Busy()
		if !busy && c.options.Function != "" {
			titles = c.selectFunctions()
		}
		var isGrowing bool
		isGrowing, incomplete = c.pollSteps(titles)
		if !busy && !isGrowing {
			break
		}
		select {
		case <-ctx.Done():
			c.Stop()
			time.Sleep(time.Millisecond)
		case <-time.After(compiler.ChoosePollInterval(start)):
		}
	}
	var timelines []*pipeline.Timeline
	firstErr := incomplete
	for _, title := range c.selectFunctions() {
		t, err := c.Timeline(title)
		firstErr = cmp.Or(firstErr, err)
		if t != nil {
			timelines = append(timelines, t)
		}
	}
	if len(timelines) == 0 {
		return nil, cmp.Or(firstErr, c.newEmptyError())
	}
	return timelines, incomplete
}
