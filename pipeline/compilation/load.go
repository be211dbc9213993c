package compilation

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"mirstep/pipeline"
	"mirstep/pipeline/archive"
	"mirstep/pipeline/compiler"
	"mirstep/pipeline/loader"
	"mirstep/pipeline/options"
)

// An InputSpec specifies an input: a file, "-", or a compile command.
type InputSpec struct {
	Path    string
	Command []string
	// Recording, if set, is the content of a .mirstep file that stands for Path.
	Recording []byte
	// Compiler is the program to run instead of the default or the command's own.
	Compiler string
	// Sandbox is set if an untrusted test requests the input.
	Sandbox *compiler.Sandbox
}

// Load opens an input. MIR yields an Input. A recording, a log, IR or a command yields a Compilation, which the caller must close.
func Load(spec InputSpec, stdin io.Reader, opts *options.Options, targets []*pipeline.Target) (*loader.Input, *Compilation, error) {
	wrapRecording := func(name string, r recording, err error) (*loader.Input, *Compilation, error) {
		if err != nil {
			return nil, nil, err
		}
		return nil, newCompilation(name, r, opts, targets), nil
	}
	if spec.Command != nil {
		return wrapRecording(startCommand(spec, false, stdin, opts))
	}
	if spec.Recording != nil {
		c, err := new(savedRecording).open(spec.Path, bytes.NewReader(spec.Recording), int64(len(spec.Recording)), opts, targets)
		return nil, c, err
	}
	if slices.Contains(compiler.SourceExtensions, filepath.Ext(spec.Path)) {
		return nil, nil, fmt.Errorf("%s is source code: give its compile command, as in `mirstep -- clang -O2 -c %[1]s`", spec.Path)
	}
	s, err := loader.OpenStream(spec.Path, stdin)
	if err != nil {
		return nil, nil, err
	}
	if s.HasPrefix(archive.Signature) || filepath.Ext(spec.Path) == archive.Extension {
		c, err := openRecordingStream(s, opts, targets)
		return nil, c, err
	}
	format := s.DetectFormat()
	if err := s.CheckFormat(format); err != nil {
		s.Close()
		return nil, nil, err
	}
	if format == loader.FormatIR || format == loader.FormatMIR && spec.Compiler != "" {
		text, err := s.ReadAll()
		if err != nil {
			return nil, nil, err
		}
		if src := loader.NewSource(s.Name(), text); spec.Compiler == "" && loader.SelectsIRPass(src, opts, targets) {
			in, err := loader.Open(src, opts, targets)
			return in, nil, cmp.Or(opts.UnknownFlagError(), err)
		}
		return wrapRecording(compileFile(s, text, format, spec, opts))
	}
	if opts.UnknownFlagError() != nil {
		s.Close()
		return nil, nil, opts.UnknownFlagError()
	}
	if format == loader.FormatLog {
		_, c, err := wrapRecording(openLog(s))
		if err != nil || opts.CPU.Value == "" || !c.HasOnlySingleDumps() {
			return nil, c, err
		}
		defer c.Close()
		in, err := c.openSingleDumps()
		return in, nil, err
	}
	src, err := s.ReadSource()
	if err != nil {
		return nil, nil, err
	}
	in, err := loader.Open(src, opts, targets)
	if noFunction, found := errors.AsType[loader.NoFunctionError](err); found && noFunction.NeedsCompiler() {
		return wrapRecording(compileFile(s, src.Text, format, spec, opts))
	}
	return in, nil, err
}

// startCommand starts recording the compile command of spec, and returns the compilation's name.
func startCommand(spec InputSpec, runsInScratch bool, stdin io.Reader, opts *options.Options) (string, recording, error) {
	if len(spec.Command) == 0 {
		return "", nil, errors.New("a compile command must follow --, such as `-- llc -mcpu=gfx1100 k.ll`")
	}
	command, err := compiler.ParseCommand(spec.Command, spec.Compiler)
	if err != nil {
		return "", nil, err
	}
	command.RunsInScratch, opts.Function = command.RunsInScratch || runsInScratch, cmp.Or(opts.Function, command.FilteredFunction)
	run, err := compiler.StartRecorder(command, stdin, spec.Sandbox)
	if err == nil {
		run.LimitTo(opts.Function)
	}
	name := filepath.Base(command.Name)
	if inputs := command.Inputs(); len(inputs) > 0 {
		name += " " + filepath.Base(inputs[len(inputs)-1])
	}
	return name, newLiveRun(run), err
}

// compileFile runs llc on a file, with the user's flags and those of its RUN line that they do not override.
func compileFile(s *loader.Stream, text string, format loader.InputFormat, spec InputSpec, opts *options.Options) (string, recording, error) {
	program := spec.Compiler
	runLineProgram, runLineFlags, err := options.ExtractLLCFlags(loader.NewSource(s.Name(), text))
	if err != nil {
		return "", nil, err
	}
	if _, lookupErr := exec.LookPath(runLineProgram); program == "" && strings.HasPrefix(runLineProgram, "llc-") && lookupErr == nil {
		program = runLineProgram
	} else if program == "" {
		program, err = compiler.FindNewestLLC()
		if err != nil {
			return "", nil, err
		}
	}
	userFlags := slices.Clone(opts.LLCArgs)
	if format == loader.FormatMIR {
		userFlags = append(userFlags, "-x=mir")
		for _, pass := range opts.Passes {
			userFlags = append(userFlags, "-run-pass="+pass.Value)
		}
		opts.Passes = nil
	}
	flagGroup := func(flag string) string {
		return strings.TrimRight(strings.Replace(compiler.FlagName(flag), "march", "mtriple", 1), "0123")
	}
	runLineFlags = slices.DeleteFunc(runLineFlags, func(flag string) bool {
		return slices.ContainsFunc(userFlags, func(other string) bool { return flagGroup(other) == flagGroup(flag) })
	})
	input := "-"
	if s.VerbatimFile() != nil {
		input, err = filepath.Abs(s.Name())
		if err != nil {
			return "", nil, err
		}
	}
	spec.Command, spec.Compiler = slices.Concat([]string{"llc"}, runLineFlags, userFlags, []string{input}), program
	return startCommand(spec, len(runLineFlags) > 0, strings.NewReader(text), opts)
}
