package loader

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mirstep/mir"
	"mirstep/mir/source"
	"mirstep/pipeline"
	"mirstep/pipeline/options"
)

// An Input is an opened file, with the target and passes that its flags, RUN line and IR select.
type Input struct {
	File *mir.File
	// Functions are those that -func selects.
	Functions []*mir.Document
	Config    pipeline.PassConfig

	// RunLineNumber is the number, from 1, of the llc command that the options come from, or 0.
	RunLineNumber, runLineCount int
	runLineBugs                 []*pipeline.Bug

	// flags are the user's options, and options those with the RUN line's defaults.
	flags, options *options.Options
	targets        []*pipeline.Target
	target         *pipeline.Target // nil for a target without a description
	triple         string
	passes         []*pipeline.Pass
	// noPassErr explains why the passes that the RUN line names cannot be run.
	noPassErr error
	// deferred is set if each function is a placeholder for that of another input.
	deferred map[*mir.Document]func() (*Input, error)
	// dumps describes the compiler's dumps that File was converted from, if it was.
	dumps DumpSet
	// isTraced is set by OpenTraced.
	isTraced bool
}

// Open parses src and selects the target and the passes. What flags leaves unset comes from the file's
// RUN line, then from its IR, then from the properties of each function.
func Open(src *source.Buffer, flags *options.Options, targets []*pipeline.Target) (*Input, error) {
	parse := mir.ParseFile
	if SelectsIRPass(src, flags, targets) {
		parse = mir.ParseIRFile
	} else if listing := parseDumpFragment(src); listing != nil {
		return openDumpFragment(src, listing, flags, targets)
	}
	file, err := parse(src)
	if err != nil && isSplitFile(src) {
		return openFile(&mir.File{Source: src, IsPart: true}, flags, targets)
	} else if err != nil {
		return nil, err
	}
	return openFile(file, flags, targets)
}

// OpenWithoutPasses opens src only to parse it. If src has no llc command, it gets the target of other, unless that is nil.
func OpenWithoutPasses(src *source.Buffer, other *Input, flags *options.Options, targets []*pipeline.Target) (*Input, error) {
	opts := flags.WithoutPasses()
	if other != nil && len(options.FindLLCCommands(src)) == 0 {
		opts.Triple, opts.CPU, opts.Features = cmp.Or(other.options.Triple, other.File.Module.Triple), other.options.CPU, other.options.Features
	}
	in, err := Open(src, opts, targets)
	if err != nil {
		return nil, err
	}
	if in.triple == "" {
		return nil, fmt.Errorf("%s names no target: pass -mtriple and -mcpu", src.Name)
	}
	in.passes = nil // the RUN line's pass options may have selected one
	return in, nil
}

// openFile is Open for a parsed file.
func openFile(file *mir.File, flags *options.Options, targets []*pipeline.Target) (*Input, error) {
	opts := flags.Clone()
	in := &Input{File: file, flags: flags, options: opts, targets: targets}
	runLineArguments, err := in.applyRunLine(targets)
	if err == nil && file.IsPart {
		file, err = parseFilePart(file.Source, runLineArguments)
	}
	if err != nil {
		return nil, err
	}
	in.File, in.Functions = file, file.Functions
	if len(in.Functions) == 0 {
		return nil, in.newNoFunctionError()
	}
	if file.IsIR() {
		opts.CPU = source.LocatedString{}
	} else {
		in.selectTarget(targets)
	}
	if _, err := in.resolveSubtarget(mir.IRDefinition{}); err != nil && !isNewerCPUError(err) {
		return nil, err
	}
	in.passes, in.noPassErr = in.resolvePasses(targets)
	if in.noPassErr != nil && len(flags.Passes) > 0 {
		return nil, in.noPassErr
	}
	in.Config = opts.NewPassConfig(pipeline.AllPasses(targets))
	if name := opts.Function; name != "" {
		index := slices.IndexFunc(file.Functions, func(d *mir.Document) bool { return d.Name == name })
		if index < 0 {
			names := make([]string, len(file.Functions))
			for n, d := range file.Functions {
				names[n] = d.Name
			}
			return nil, NewUnknownFunctionError(file.Source.Name, name, names)
		}
		in.Functions = file.Functions[index : index+1]
	}
	return in, nil
}

// A NoFunctionError is the error for a MIR file without a machine function, which llc accepts.
type NoFunctionError struct {
	error
	File *mir.File
	// IsOnlyPrinted is set if the file is not blank and has -run-pass=none. Its result is then its embedded IR.
	IsOnlyPrinted bool
}

func (e NoFunctionError) Unwrap() error { return e.error }

// NeedsCompiler reports whether the file has LLVM IR for llc to compile.
func (e NoFunctionError) NeedsCompiler() bool { return !e.IsOnlyPrinted && e.File.Module.Text() != "" }

func (in *Input) newNoFunctionError() error {
	src := in.File.Source
	return NoFunctionError{src.ErrorAt(0, "no machine function found: expected MIR, as `llc -stop-before=PASS` prints it"), in.File,
		pipeline.JoinValues(in.options.Passes) == "none" && strings.TrimSpace(src.Text) != ""}
}

// NewUnknownFunctionError returns the error for a function name that input lacks. names are the functions that it has.
func NewUnknownFunctionError(input, name string, names []string) error {
	const maxNames = 8
	if len(names) > maxNames {
		names = append(names[:maxNames:maxNames], fmt.Sprintf("and %d more", len(names)-maxNames))
	}
	return fmt.Errorf("%s has no function named %s; it has %s", input, name, strings.Join(names, ", "))
}

// NewDeferredInput returns an input whose functions are added with AddDeferredFunction.
func NewDeferredInput(name string, config pipeline.PassConfig) *Input {
	return &Input{File: &mir.File{Source: &source.Buffer{Name: name}}, Config: config, deferred: map[*mir.Document]func() (*Input, error){}}
}

// AddDeferredFunction adds a placeholder for the only function of the input that open returns. PrepareUnit calls open.
func (in *Input) AddDeferredFunction(name string, open func() (*Input, error)) {
	function := &mir.Document{Name: name}
	in.Functions, in.deferred[function] = append(in.Functions, function), open
	in.File.Functions = in.Functions
}

// Target returns the target of the input, or nil if mirstep has no description of it.
func (in *Input) Target() *pipeline.Target { return in.target }

// Passes returns the passes that the flags or the RUN line name.
func (in *Input) Passes() []*pipeline.Pass { return in.passes }
