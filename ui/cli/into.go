package cli

import (
	"bytes"
	"fmt"
	"io"
	"sync/atomic"

	"mirstep/pipeline"
	"mirstep/pipeline/compilation"
	"mirstep/pipeline/explain"
	"mirstep/pipeline/loader"
	"mirstep/pipeline/tracer"
)

// runTraced runs command c on the passes of comp that -into names.
func (v *invocation) runTraced(c command, comp *compilation.Compilation) error {
	defer comp.Close()
	v.compilation = comp
	v.signals.acquire(func() func() { return comp.Close })
	if err := v.protectInputs(comp.InputFiles()); err != nil {
		return err
	}
	var status atomic.Pointer[string]
	status.Store(new("running the compiler"))
	ctx, release := v.signals.withCancel(v.context())
	defer release()
	hideProgress := v.showProgress(func() string { return *status.Load() })
	in, err := comp.TraceInto(ctx, v.flags.Into, func(run tracer.Run, editCount int) {
		status.Store(new(compilation.DescribeTracing(run, editCount)))
	})
	hideProgress()
	if err != nil {
		return err
	}
	// The included headers are known only after the compiler has run.
	if err := v.protectInputs(comp.InputFiles()); err != nil {
		return err
	}
	v.isPartial = ctx.Err() != nil
	err = c.onRewrites(v, in)
	if failure := comp.Failure(); failure != nil && v.status == statusOK && !v.isPartial {
		v.report(failure)
	}
	return err
}

// describeUnit names the function of u in a heading, with its pass if that is traced.
func describeUnit(u *pipeline.Unit) string {
	if p := compilation.TracedPassOf(u); p != nil {
		return "@" + p.FunctionLabel + ", " + p.Title
	}
	return "@" + u.Function.Name
}

// explainTracedStep prints the explanation and the stack of the step of -step. It fetches the stack if the step has none.
func (v *invocation) explainTracedStep(in *loader.Input) error {
	return v.printTimelines(in, nil, withAll, func(t *recording) (io.WriterTo, error) {
		text, facts := bytes.NewBufferString(explain.Step(t.Timeline, t.step).String()), t.TracedFacts(t.step)
		stack, heading := facts.Stack(), "stack"
		if len(stack) == 0 {
			first, end := facts.EditRange()
			var err error
			stack, err = compilation.TracedPassOf(t.Unit).FetchStack(v.context(), first, end)
			heading = "stack of the first edit, from a watchpoint"
			if err != nil {
				fmt.Fprintf(text, "  no stack: %v\n", err)
				return text, nil
			}
		}
		fmt.Fprintf(text, "  %s:\n", heading)
		for n, frame := range stack {
			fmt.Fprintf(text, "    #%d %s\n", n, frame)
		}
		return text, nil
	})
}
