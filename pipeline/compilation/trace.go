package compilation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"mirstep/mir/dump"
	"mirstep/pipeline"
	"mirstep/pipeline/loader"
	"mirstep/pipeline/logs"
	"mirstep/pipeline/traced"
	"mirstep/pipeline/tracer"
)

// Stepping into any machine pass, by running the compiler again under the tracer.

// A TracedPass is a run of one of the compiler's own passes, with steps that reproduce the compiler's result.
type TracedPass struct {
	*tracer.PassTrace
	// Input has one function, and one pass that replays the trace.
	Input *loader.Input
	// Title names the pass, with the number of the run if it has several. FunctionLabel names the function.
	Title, FunctionLabel string

	compilation *Compilation
	config      traced.Config
	version     int
}

// TracedPassOf returns the traced pass that u replays, or nil.
func TracedPassOf(u *pipeline.Unit) *TracedPass {
	p, _ := loader.CompilerOf(u).(*TracedPass)
	return p
}

// MajorVersion returns the compiler's version of LLVM, or 0 if that is unknown.
func (p *TracedPass) MajorVersion() int { return p.version }

// OpenEdits returns an input like Input, but with one step for each single edit.
func (p *TracedPass) OpenEdits() (*loader.Input, error) {
	config := p.config
	config.Granularity = traced.PerEdit
	return traced.Open(p.PassTrace, config)
}

var errNoCompiler = tracer.UnavailableError("a saved log has no compiler to trace; give the compile command instead")

// trace runs the compiler under the tracer, or reads the traces of a recording.
func (c *Compilation) trace(ctx context.Context, request tracer.Request) ([]*tracer.PassTrace, error) {
	if c.liveCommand() == nil {
		return nil, errNoCompiler
	}
	var runs []tracer.Run
	isSelected := request.Select
	request.Select = func(run tracer.Run) bool {
		runs = append(runs, run)
		return isSelected(run)
	}
	traces, err := c.recording.(commandRecording).Trace(ctx, request)
	c.traceLog.addRuns(runs)
	return traces, err
}

// openTrace replays trace in the context of its function.
func (c *Compilation) openTrace(trace *tracer.PassTrace, title string, context dumpContext) (p *TracedPass, err error) {
	p = &TracedPass{compilation: c, PassTrace: trace, Title: title, FunctionLabel: c.FunctionLabel(c.findTitle(trace.Run)), version: c.getMajorVersion()}
	p.config = traced.Config{Name: fmt.Sprintf("%s, @%s before %s", c.Name, trace.Function, title), Module: context.module, Options: context.options, Targets: c.targets, Compiler: p}
	p.Input, err = traced.Open(trace, p.config)
	return p, err
}

// isSamePass reports whether a log and the tracer name the same pass. Under the new pass manager a log may have only its class.
func isSamePass(logged *logs.Pass, traced tracer.Pass) bool {
	return logged.String() == traced.String() || logged.Argument == "" && logged.Name == traced.Name
}

// isCompilersMachinePass reports whether step id is a machine pass of a compile command.
func (d *Dumps) isCompilersMachinePass(id pipeline.StepID) bool {
	return id > 0 && d.liveCommand() != nil && d.Steps[id].After.Syntax == dump.Machine
}

// CanTrace reports whether step id is a machine pass of a compiler that can be run again, or one that a recording has traced.
func (d *Dumps) CanTrace(id pipeline.StepID) bool {
	saved, isSaved := d.recording.(*savedRecording)
	if !isSaved || !d.isCompilersMachinePass(id) {
		return d.isCompilersMachinePass(id)
	}
	name, occurrence := d.identifyTracedFunction()
	runs, isSelected := saved.ListRunsOn(name), d.newRunSelector(id)
	index := slices.IndexFunc(runs, func(run tracer.Run) bool { return run.FunctionOccurrence == occurrence && isSelected(run) })
	return index >= 0 && saved.HasTrace(runs[index])
}

// LacksTrace reports whether step id is a machine pass that a recording could hold a trace of, but does not. Trace then says how to record it.
func (d *Dumps) LacksTrace(id pipeline.StepID) bool {
	return d.isCompilersMachinePass(id) && !d.CanTrace(id)
}

// newRunSelector returns a function that accepts the run of step id, when it is called with each run on the function in order.
func (d *Dumps) newRunSelector(id pipeline.StepID) func(tracer.Run) bool {
	// Runs are counted as in the log, where an unregistered pass is the same as a registered one of its name, as with mips-isel.
	step, occurrence := &d.Steps[id], 0
	return func(run tracer.Run) bool {
		if !isSamePass(step.Pass, run.Pass) && run.Pass != (tracer.Pass{Name: step.Pass.Name}) {
			return false
		}
		occurrence++
		return occurrence == step.Occurrence
	}
}

// identifyTracedFunction returns the Function and the FunctionOccurrence of the runs on this function.
func (d *Dumps) identifyTracedFunction() (name string, occurrence int) {
	// A function without a name is listed by its number. If the tracer meets those in another order, checkTrace rejects the result.
	if isNumber(d.irName()) {
		return "", slices.Index(d.listUnnamedFunctions(), d.Function) + 1
	}
	function, _ := d.Identify(d.Function)
	return d.irName(), max(function.Occurrence, 1)
}

func (c *Compilation) listUnnamedFunctions() []string {
	return slices.DeleteFunc(c.Functions(), func(title string) bool { return !isNumber(title) })
}

func isNumber(title string) bool { return strings.Trim(title, "0123456789") == "" }

// Trace returns the steps that the compiler takes in the pass of step id. It returns an UnreproducedError if they cannot be
// recorded, or if they do not lead to the compiler's dump. progress, if not nil, is called with the number of edits so far.
func (d *Dumps) Trace(ctx context.Context, id pipeline.StepID, progress func(editCount int)) (*TracedPass, error) {
	key := stepKey{d.Function, d.DiffKey(id-1, id), id}
	if cached, found := d.tracedPasses.Load(key); found {
		return cached.(*TracedPass), nil
	}
	p, err := d.traceRun(ctx, id, d.Title(id), progress, d.newRunSelector(id))
	if err == nil {
		err = d.checkTrace(id, p.PassTrace)
	}
	if err != nil {
		return nil, cmp.Or[error](ctx.Err(), d.newUntracedError(id, err))
	}
	if p.Failure == nil {
		d.tracedPasses.Store(key, p)
		d.traceLog.addTrace(d.Function, p.PassTrace)
	}
	return p, nil
}

// TraceFailure returns the steps of the machine pass in which the compiler crashes or hangs on this function, which has no dump.
// For a hang, the steps are those until ctx is done.
func (d *Dumps) TraceFailure(ctx context.Context, progress func(editCount int)) (*TracedPass, error) {
	failure := d.Failure()
	if failure == nil || failure.Function != d.Function || failure.Pass == "" {
		return nil, fmt.Errorf("the compiler does not fail in a pass on @%s", d.FunctionLabel(d.Function))
	}
	occurrence := 1
	for _, step := range d.Steps[1:] {
		if step.Pass.Name == failure.Pass && !step.LacksDump {
			occurrence++
		}
	}
	p, err := d.traceRun(ctx, pipeline.StepID(len(d.Steps)), "", progress, func(run tracer.Run) bool {
		return (run.Pass.Name == failure.Pass || run.Pass.Argument == failure.Pass) && run.PassOccurrence == occurrence
	})
	if errors.Is(err, errNotTraced) {
		return nil, describeMissingTrace(PassSelector{})
	} else if err == nil {
		d.traceLog.addTrace(d.Function, p.PassTrace)
	}
	return p, err
}

// traceRun traces the first run on this function that isSelected accepts. That is step id, and has the given title or else its pass's name.
func (d *Dumps) traceRun(ctx context.Context, id pipeline.StepID, title string, progress func(int), isSelected func(tracer.Run) bool) (*TracedPass, error) {
	name, occurrence := d.identifyTracedFunction()
	request := tracer.Request{MaxTraces: 1, Select: func(run tracer.Run) bool {
		return run.Function == name && run.FunctionOccurrence == occurrence && isSelected(run)
	}}
	request.Skip = skipOtherFunctions(name)
	if progress != nil {
		request.Progress = func(_ tracer.Run, editCount int) { progress(editCount) }
	}
	// Both may run the compiler.
	var loaded dumpContext
	var loading sync.WaitGroup
	var loadErr error
	loading.Go(func() { loaded, loadErr = d.loadContext(id) })
	traces, err := d.trace(ctx, request)
	loading.Wait()
	if len(traces) == 0 || loadErr != nil {
		return nil, cmp.Or(err, loadErr, errors.New("the tracer saw no such run of a machine pass"))
	}
	return d.openTrace(traces[0], cmp.Or(title, traces[0].Pass.String()), loaded)
}

// skipOtherFunctions returns a tracer.Request.Skip for a request that selects runs only on the functions with the given name.
func skipOtherFunctions(name string) func(tracer.Run) tracer.SkipScope {
	return func(run tracer.Run) tracer.SkipScope {
		if run.Function != name {
			return tracer.SkipFunction
		}
		return tracer.SkipNothing
	}
}

// checkTrace returns an error unless the traced compiler had the same code after the pass as the recorded one at step id.
func (d *Dumps) checkTrace(id pipeline.StepID, trace *tracer.PassTrace) error {
	step := &d.Steps[id]
	if trace.Failure != nil || step.LacksDump {
		return nil
	}
	recorded, err := d.listings.parse(step.After)
	if err != nil {
		return err
	}
	body, _, _ := strings.Cut(trace.After, tracer.FunctionFooterPrefix) // a log's dump ends before it
	if dump.Compare(recorded, dump.Parse(body), dump.Unrelated).HasBodyChanges() {
		return errors.New("under the tracer, the compiler's result differs from its dump")
	}
	return nil
}

// newUntracedError returns the error for step id, which could not be traced because of err.
func (d *Dumps) newUntracedError(id pipeline.StepID, err error) *UnreproducedError {
	e := &UnreproducedError{Dumps: d, Step: id, Reason: pipeline.DescribeError(err)}
	if mismatch, isMismatch := errors.AsType[*traced.MismatchError](err); isMismatch {
		e.Reason = mismatch.Reason
	} else if step := &d.Steps[id]; errors.Is(err, errNotTraced) && step.IsRepeated {
		e.Reason = describeMissingTrace(PassSelector{step.Pass.String(), step.Occurrence}).Error()
	} else if errors.Is(err, errNotTraced) {
		e.Reason = describeMissingTrace(PassSelector{Name: step.Pass.String()}).Error()
	}
	return e
}

// TraceSides traces the pass of step id of a comparison in both compilers. progress may be called from two goroutines.
func (d *Dumps) TraceSides(ctx context.Context, id pipeline.StepID, progress func(editCount int)) (sides [2]*TracedPass, err error) {
	pair, isPair := d.recording.(*compilationPair)
	if !isPair {
		return sides, errors.New("this is not a comparison")
	}
	step := &d.Steps[id]
	var errs [2]error
	var tracing sync.WaitGroup
	for n, result := range []logs.Dump{step.Before, step.After} {
		tracing.Go(func() { sides[n], errs[n] = pair[n].traceStepWithResult(ctx, d.Function, step.Pass, result, progress) })
	}
	tracing.Wait()
	return sides, cmp.Or(errs[:]...)
}

// traceStepWithResult traces the first run of pass on function whose dump is result.
func (c *Compilation) traceStepWithResult(ctx context.Context, function string, pass *logs.Pass, result logs.Dump, progress func(int)) (*TracedPass, error) {
	t, err := c.Timeline(function)
	if t == nil {
		return nil, cmp.Or(err, c.newMissingDumpError(function))
	}
	d := DumpsOf(t)
	for id := range d.AllSteps() {
		step := &d.Steps[id]
		if step.After.Hash != result.Hash || step.Pass.String() != pass.String() && step.Pass.Name != pass.Name {
			continue
		}
		if d.liveCommand() == nil {
			return nil, errNoCompiler
		} else if d.isCompilersMachinePass(id) {
			return d.Trace(ctx, id, progress)
		}
	}
	return nil, tracer.UnavailableError("only a machine pass that both compilers run can be traced")
}
