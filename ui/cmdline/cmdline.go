// Package cmdline parses mirstep's command line: the llc-style flags of package options, and those of the commands and the debugger.
package cmdline

import (
	"strconv"
	"strings"

	"mirstep/mir/diff"
	"mirstep/mir/source"
	"mirstep/pipeline"
	"mirstep/pipeline/compilation"
	"mirstep/pipeline/explain"
	"mirstep/pipeline/options"
)

// Flags are the values of all flags of one command line.
type Flags struct {
	*options.Options
	Detail          diff.Detail
	JSON            bool
	Help, Version   bool
	VerifyBehaviour bool
	NoMouse         bool
	Format          string
	Breakpoints     []explain.Breakpoint
	// Into selects the passes of the compiler to trace.
	Into []compilation.PassSelector
	// Step is nil unless -step is given.
	Step *pipeline.StepID
}

// Parse parses args, which exclude the program's name.
func Parse(args []string, targets []*pipeline.Target) (f *Flags, err error) {
	f = new(Flags)
	f.Options, err = options.ParseCommandLine(args, targets, f.bind()...)
	return f, err
}

// ListOwn returns the flags that this package adds to those of package options. They discard their values.
func ListOwn() []options.Flag { return new(Flags).bind() }

// ListAll returns every flag that Parse accepts.
func ListAll(targets []*pipeline.Target) []options.Flag {
	return append(ListOwn(), options.AllFlags(targets)...)
}

// bind returns the flags that set the fields of f.
func (f *Flags) bind() []options.Flag {
	return []options.Flag{
		options.NewValueFlag("into", "PASS[#N]|all", "trace that machine pass of the real compiler", f.addPassSelectors),
		options.NewValueFlag("step", "N", "select step N; 0 is the input", f.setStep),
		options.NewValueFlag("break", "WHERE", "select steps: %REG, bb.N, OPCODE*, rule, fault", f.addBreakpoint),
		options.NewBoolFlag("noise", "show changes of numbering and liveness flags", func(on bool) { f.Detail = diff.Detail(on) }),
		options.NewBoolFlag("json", "trace: print one JSON object per step", func(on bool) { f.JSON = on }),
		options.NewValueFlag("format", "mir|diff|dot|fixture", "export: one of these, or dump (default: mir)", func(value source.LocatedString) error {
			f.Format = value.Value
			return nil
		}),
		options.NewBoolFlag("verify-behaviour", "execute before and after each pass; compare", func(on bool) { f.VerifyBehaviour = on }),
		options.NewBoolFlag("mouse", "use the mouse in the debugger (default: true)", func(on bool) { f.NoMouse = !on }),
		options.NewBoolFlag("help", "print this page, or that of a topic", func(on bool) { f.Help = on }),
		options.NewBoolFlag("h", "", func(on bool) { f.Help = on }),
		options.NewBoolFlag("version", "print the version", func(on bool) { f.Version = on }),
	}
}

func (f *Flags) addBreakpoint(value source.LocatedString) error {
	breakpoint, err := explain.ParseBreakpoint(value.Value)
	if err != nil {
		return value.Errorf("%v", err)
	}
	f.Breakpoints = append(f.Breakpoints, breakpoint)
	return nil
}

func (f *Flags) setStep(value source.LocatedString) error {
	number, err := strconv.ParseUint(value.Value, 10, 31)
	if err != nil {
		return value.Errorf("-step takes a step number; 0 is the input")
	}
	f.Step = new(pipeline.StepID(number))
	return nil
}

func (f *Flags) addPassSelectors(value source.LocatedString) error {
	for text := range strings.SplitSeq(value.Value, ",") {
		selector, err := compilation.ParsePassSelector(text)
		if err != nil {
			return value.Errorf("%v", err)
		}
		f.Into = append(f.Into, selector)
	}
	return nil
}
