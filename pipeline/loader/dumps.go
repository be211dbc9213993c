package loader

import (
	"mirstep/mir"
	"mirstep/mir/dump"
	"mirstep/mir/source"
	"mirstep/mir/target"
	"mirstep/pipeline"
	"mirstep/pipeline/options"
)

// A DumpSet holds a compiler's dumps of machine functions, to be opened as one MIR file.
type DumpSet struct {
	// Name is the file's name in errors.
	Name     string
	Listings []dump.NamedListing
	// Module is the IR of the functions, as far as it is known.
	Module mir.Module
	// Target is the target that the dumps were detected to have, or nil, and Description its tables.
	// It applies if neither the flags nor Module have a triple.
	Target      *pipeline.Target
	Description *target.Target
	// States holds, by function name, the compiler's state that the MIR does not express. It may be nil.
	States map[string]*dump.CompilerState
	// Compiler is set if the input is for the replay of one of its passes.
	Compiler Compiler
	// runLineSource is the file that the dumps were pasted into, or nil.
	runLineSource *source.Buffer
}

// OpenDumps converts dumps to MIR and opens that, like Open.
func OpenDumps(dumps DumpSet, flags *options.Options, targets []*pipeline.Target) (*Input, error) {
	file, err := dump.ConvertDumpToMIR(dumps.Name, dumps.Module, dumps.Description, dumps.Listings...)
	if err != nil {
		return nil, err
	}
	flags = flags.Clone()
	hasRunLine := false
	if dumps.runLineSource != nil {
		file.Source, hasRunLine = dumps.runLineSource, len(options.FindLLCCommands(dumps.runLineSource)) > 0
	}
	if dumps.Target != nil && dumps.Module.Triple.Value == "" && flags.Triple.Value == "" && !hasRunLine {
		flags.Triple.Value = dumps.Target.Architectures[0]
	}
	in, err := openFile(file, flags, targets)
	if err != nil {
		return nil, err
	}
	in.dumps = dumps
	return in, nil
}

// ParseDump returns the first function of dumps as a unit without passes. It omits the checks that a pass's input must satisfy.
func ParseDump(dumps DumpSet, flags *options.Options, targets []*pipeline.Target) (*pipeline.Unit, error) {
	in, err := OpenDumps(dumps, flags.WithoutPasses(), targets)
	if err != nil {
		return nil, err
	}
	return in.PrepareUnit(in.Functions[0], pipeline.PassConfig{})
}

// A Compiler is the program whose dump an Input was converted from.
type Compiler interface {
	// MajorVersion returns its version of LLVM, or 0 if that is unknown.
	MajorVersion() int
}

// CompilerOf returns the compiler from whose dump the function of u comes, or nil.
func CompilerOf(u *pipeline.Unit) Compiler {
	if origin, isLoaded := u.Origin.(*functionOrigin); isLoaded {
		return origin.dumps.Compiler
	}
	return nil
}
