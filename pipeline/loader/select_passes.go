package loader

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mirstep/mir"
	"mirstep/mir/source"
	"mirstep/pipeline"
	"mirstep/pipeline/options"
)

// SelectsIRPass reports whether flags names a pass on LLVM IR, or names no pass while a RUN line of src names one on LLVM IR.
func SelectsIRPass(src *source.Buffer, flags *options.Options, targets []*pipeline.Target) bool {
	namesIRPass := func(o *options.Options) bool {
		return slices.ContainsFunc(o.Passes, func(name source.LocatedString) bool {
			pass := pipeline.FindPass(pipeline.AllPasses(targets), name)
			return pass != nil && pass.OptPassName != ""
		})
	}
	if flags.HasPasses() || filepath.Ext(src.Name) != ".ll" && strings.Contains(src.Text, "\nbody:") || !strings.Contains(src.Text, ` gc "`) {
		return namesIRPass(flags)
	}
	commands, _ := flags.ParseRunLineOptions(src, targets) // Open reports the error
	return slices.ContainsFunc(commands, namesIRPass)
}

// resolvePasses returns the passes that the options name.
func (in *Input) resolvePasses(targets []*pipeline.Target) ([]*pipeline.Pass, error) {
	var passes []*pipeline.Pass
	for _, pass := range pipeline.AllPasses(targets) {
		if !pass.IsMirstepOnly {
			continue
		}
		if given, found := in.options.Settings[pass.Options[0].Name]; found {
			if err := in.validatePass(pass, given); err != nil {
				return nil, err
			}
			passes = append(passes, pass)
		}
	}
	for _, name := range in.options.Passes {
		if name.Value == "none" {
			continue
		}
		pass := pipeline.FindPass(pipeline.AllPasses(targets), name)
		if pass == nil {
			var known []string
			for _, pass := range pipeline.AllPasses(targets) {
				if !pass.IsMirstepOnly {
					known = append(known, pass.Name)
				}
			}
			return nil, name.Errorf("mirstep has no pass '%s'", name.Value).
				WithHint("-run-pass takes %s or none, and `mirstep -- llc …` records any other", strings.Join(known, ", "))
		}
		if err := in.validatePass(pass, name); err != nil {
			return nil, err
		}
		passes = append(passes, pass)
	}
	return passes, nil
}

// validatePass returns an error, located at at, if pass cannot run on the input or its target.
func (in *Input) validatePass(pass *pipeline.Pass, at source.LocatedString) error {
	switch {
	case in.File.IsIR() != (pass.OptPassName != ""):
		return at.Errorf("passes on LLVM IR and on MIR cannot be combined")
	case in.File.IsIR():
	case in.triple == "":
		return at.Errorf("%s needs a target: pass -mtriple", pass.Name)
	case in.target == nil && !pass.IsTargetIndependent, in.target != nil && !slices.Contains(in.target.Passes, pass):
		return at.Errorf("%s is not a pass of the target %s", pass.Name, in.triple)
	case in.target == nil:
		return at.Errorf("mirstep has no description or branch analysis of %s, which %s needs", in.triple, pass.Name).
			WithHint("`mirstep -- llc …` records llc's own pass")
	}
	return nil
}

// selectDefaultPass returns the target's first pass that is applicable to f.
func (in *Input) selectDefaultPass(f *mir.Function) ([]*pipeline.Pass, error) {
	switch {
	case in.target == nil && in.triple == "":
		return nil, fmt.Errorf("%s names no target: pass -mtriple and -mcpu, or -run-pass=none", in.File.Source.Name)
	case in.target == nil:
		return nil, fmt.Errorf("mirstep has no pass for %s: -run-pass=none reads and prints it, and `mirstep -- llc …` records llc's", in.triple)
	}
	for _, pass := range in.target.Passes {
		if pass.IsApplicable != nil && pass.IsApplicable(f) {
			return []*pipeline.Pass{pass}, nil
		}
	}
	return nil, fmt.Errorf("no built-in pass applies to @%s, given its properties: choose one, or none, with -run-pass", f.Name)
}
