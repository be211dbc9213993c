// Package traced turns a pass that package tracer recorded in the user's compiler into a pass that mirstep can replay.
//
// The replay applies each recorded edit through the journalling editor, so its timeline is like that of a built-in pass.
// It works for any target and stage. Open refuses a trace whose edits do not reproduce the compiler's own result.
package traced

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"mirstep/mir"
	"mirstep/mir/dump"
	"mirstep/pipeline"
	"mirstep/pipeline/loader"
	"mirstep/pipeline/options"
	"mirstep/pipeline/tracer"
)

// A Granularity says what one step of the timeline is.
type Granularity uint8

const (
	// PerStep gives one step for each tracer.Step.
	PerStep Granularity = iota
	// PerEdit gives one step for each tracer.Edit, and a group for each tracer.Step.
	PerEdit
)

// A Config holds what a replay needs besides the trace.
type Config struct {
	// Name is the input's name in errors.
	Name string
	// Module is the IR of the function, as far as it is known.
	Module mir.Module
	// Options supplies the triple, CPU and features that Module lacks. It may be nil.
	Options     *options.Options
	Targets     []*pipeline.Target
	Granularity Granularity
	// Compiler is the program that was traced, or nil. The verifier checks operands only for pipeline.LLVMVersion.
	Compiler loader.Compiler
}

// A MismatchError means that the edits of a trace do not reproduce the compiler's result, so its steps must not be shown.
type MismatchError struct {
	tracer.Run
	// Reason is one line.
	Reason string
}

func (e *MismatchError) Error() string {
	return fmt.Sprintf("@%s: the steps of %s are not known: %s", e.Function, e.Pass, e.Reason)
}

// errUnknownName means that the target's description lacks a name of the trace.
var errUnknownName = errors.New("the description of the target lacks a name")

// Open returns an input whose only function is trace.Before, and whose only pass applies trace.Edits. The input retains trace.
// Open replays the edits once, and returns a *MismatchError unless they give trace.After, or the trace has a Failure.
func Open(trace *tracer.PassTrace, config Config) (*loader.Input, error) {
	in, err := openVerified(trace, config)
	if err != nil {
		return nil, &MismatchError{trace.Run, pipeline.DescribeError(err)}
	}
	return in, nil
}

func openVerified(trace *tracer.PassTrace, config Config) (*loader.Input, error) {
	err := validateTrace(trace)
	if err != nil {
		return nil, err
	}
	before, locations := dump.Parse(trace.Before), map[string]mir.SourceLocation{}
	maps.Copy(locations, config.Module.DebugLocs())
	before.AddDebugLocs(locations)
	for _, edit := range trace.Edits {
		dump.AddDebugLoc(locations, edit.Text)
	}
	function := loader.TracedFunction{SourceName: config.Name, NamedListing: dump.NamedListing{Function: trace.Function, Listing: before},
		Module: config.Module.WithDebugLocs(locations), Pass: newPass(trace, config.Granularity), Compiler: config.Compiler}
	for {
		in, err := loader.OpenTraced(function, cmp.Or(config.Options, new(options.Options)), config.Targets)
		if err != nil {
			return nil, err
		}
		err = verifyReplay(in, trace)
		if !errors.Is(err, errUnknownName) {
			return in, err
		}
		function.IgnoresDescription = true
	}
}

func newPass(trace *tracer.PassTrace, granularity Granularity) *pipeline.Pass {
	return &pipeline.Pass{Name: trace.Pass.String(), IsTraced: true,
		HasWorklist: slices.ContainsFunc(trace.Edits, func(e tracer.Edit) bool { return e.Kind == tracer.PushInstr || e.Kind == tracer.PopInstr }),
		Run:         func(context *pipeline.PassContext) { replayTrace(context, trace, granularity) }}
}

// verifyReplay runs the pass of in, and compares the result with trace.After.
func verifyReplay(in *loader.Input, trace *tracer.PassTrace) error {
	unit, err := in.PrepareUnit(in.Functions[0], in.Config)
	if err != nil {
		return fmt.Errorf("the function before the pass does not parse: %s", describeParseError(err))
	}
	defer unit.Release()
	err = unit.Run()
	_, hasCompilerFailed := errors.AsType[*pipeline.CompilerError](err)
	switch {
	case err != nil && !hasCompilerFailed:
		return err
	case unit.Function.UnknownNameError() != nil:
		return errUnknownName
	case hasCompilerFailed:
		return nil
	}
	expected, err := in.Functions[0].Parse(unit.Function.Target, mir.AsWritten)
	if err != nil {
		return err
	}
	defer expected.Release()
	err = dump.Populate(expected, dump.Parse(trace.After))
	if err != nil {
		return fmt.Errorf("the function after the pass does not parse: %s", describeParseError(err))
	}
	if difference := mir.DescribeFirstDifference(unit.Function, expected); difference != "" {
		return errors.New("after the recorded edits, " + difference)
	}
	return nil
}
