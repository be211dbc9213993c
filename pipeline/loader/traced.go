package loader

import (
	"cmp"

	"mirstep/mir"
	"mirstep/mir/dump"
	"mirstep/mir/source"
	"mirstep/mir/target"
	"mirstep/pipeline"
	"mirstep/pipeline/options"
)

// A TracedFunction is a function as a compiler printed it before a traced pass.
type TracedFunction struct {
	// SourceName is the input's name in errors.
	SourceName string
	dump.NamedListing
	// Module is the function's IR, as far as it is known, with the debug locations of the dump and of the pass's edits.
	Module mir.Module
	// Pass replays the compiler's edits.
	Pass *pipeline.Pass
	// Compiler is nil if its version is unknown.
	Compiler Compiler
	// IgnoresDescription makes the function keep all target-specific names as text.
	IgnoresDescription bool
}

// OpenTraced returns an input with one function and one pass. The function is exactly as the compiler printed it, whatever
// the configuration, and is not checked. It has no subtarget if mirstep does not know the target, the CPU or a feature.
func OpenTraced(traced TracedFunction, flags *options.Options, targets []*pipeline.Target) (*Input, error) {
	// The document has only a name. PrepareUnit fills in the rest.
	file, err := dump.ConvertDumpToMIR(traced.SourceName, mir.Module{}, target.Generic(), dump.NamedListing{Function: cmp.Or(traced.Function, "unnamed"), Listing: dump.Parse("")})
	if err != nil {
		return nil, err
	}
	file.Module = traced.Module
	name, opts := file.Functions[0].Name, flags.WithoutPasses()
	in := &Input{File: file, Functions: file.Functions, Config: pipeline.PassConfig{Order: pipeline.FirstInFirstOut}, flags: opts, options: opts, targets: targets,
		passes: []*pipeline.Pass{traced.Pass}, isTraced: true,
		dumps: DumpSet{States: map[string]*dump.CompilerState{name: {Dump: traced.Listing}}, Compiler: cmp.Or[Compiler](traced.Compiler, unknownCompiler{})}}
	opts.Passes = []source.LocatedString{{Value: traced.Pass.Name}}
	in.selectTarget(targets)
	if in.triple == "" {
		in.target, _ = DetectTarget(traced.Listing, targets)
		if in.target != nil {
			in.triple = in.target.Architectures[0]
		}
	}
	_, err = in.resolveSubtarget(file.Module.Definition(name))
	if err != nil || traced.IgnoresDescription {
		in.target = nil
	}
	return in, nil
}

// DetectTarget returns the target whose machine code l is, and its description. Without a match it returns nil and the generic
// description.
func DetectTarget(l *dump.Listing, targets []*pipeline.Target) (*pipeline.Target, *target.Target) {
	for _, t := range targets {
		if t.Architectures == nil {
			continue
		}
		generic, err := t.ResolveSubtarget(pipeline.TargetMachine{Triple: t.Architectures[0]})
		if err == nil && dump.MatchesTarget(generic.Description(), l) {
			return t, generic.Description()
		}
	}
	return nil, target.Generic()
}

type unknownCompiler struct{}

func (unknownCompiler) MajorVersion() int { return 0 }

// parseTraced returns the function of d with the contents of its dump.
func (in *Input) parseTraced(d *mir.Document, description *target.Target) (*mir.Function, error) {
	f, err := d.Parse(description, mir.AsWritten)
	if err != nil {
		return nil, err
	}
	return f, dump.Populate(f, in.dumps.States[d.Name].Dump)
}
