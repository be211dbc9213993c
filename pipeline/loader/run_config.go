package loader

import (
	"cmp"
	"fmt"
	"slices"

	"mirstep/mir/format"
	"mirstep/mir/source"
	"mirstep/pipeline"
	"mirstep/pipeline/options"
)

// A RunConfig is one way to run a file: one of its RUN lines, or the alternative to the current passes.
type RunConfig struct {
	// Name is a label such as "RUN line 2". Flags summarizes what it runs.
	Name, Flags string
	IsCurrent   bool
	Open        func() (*Input, error)
}

// ListRunConfigs returns the file's llc commands, followed by the alternative passes of u unless one of the commands runs them.
func (in *Input) ListRunConfigs(u *pipeline.Unit) (configs []RunConfig) {
	if in.dumps.Compiler != nil || in.flags == nil {
		return nil
	}
	commands, _ := in.flags.ParseRunLineOptions(in.File.Source, in.targets) // Open has returned any error
	alternative := u.AlternativePassNames()
	for n, line := range commands {
		flags := *in.flags
		flags.RunLineNumber, flags.Passes, flags.IgnoresRunLines = n+1, nil, false
		configs = append(configs, RunConfig{Name: fmt.Sprint("RUN line ", n+1), Flags: line.FormatSummary(), IsCurrent: n+1 == in.RunLineNumber && pipeline.JoinValues(line.Passes) == pipeline.JoinValues(in.options.Passes),
			Open: func() (*Input, error) { return openFile(in.File, &flags, in.targets) }})
		if pipeline.JoinValues(line.Passes) == alternative {
			alternative = ""
		}
	}
	if alternative != "" {
		configs = append(configs, RunConfig{Name: "alternative passes", Flags: "-run-pass=" + alternative, Open: func() (*Input, error) { return in.openAlternative(u) }})
	}
	return configs
}

// ReopenWithFlagsOf returns the input, a reloaded file, with the RunConfig that was selected for old.
func (in *Input) ReopenWithFlagsOf(old *Input) (*Input, error) {
	return openFile(in.File, old.flags, in.targets)
}

// RunLineCount returns how many llc commands the file has.
func (in *Input) RunLineCount() int { return in.runLineCount }

// openAlternative returns a copy of the input that runs the alternative passes of u.
func (in *Input) openAlternative(u *pipeline.Unit) (*Input, error) {
	if !u.HasAlternativePasses() {
		return nil, cmp.Or(u.NoPassErr, fmt.Errorf("@%s is not ready for register bank selection, which needs legalized generic code, as `llc -global-isel -stop-before=regbankselect` prints it", u.Function.Name))
	}
	if in.deferred != nil {
		in = originOf(u).Input
	}
	alternative, flags, opts := *in, *in.flags, *in.options
	opts.Passes = source.LocatedString{Value: u.AlternativePassNames(), Source: in.File.Source}.Split()
	flags.Passes, flags.RunLineNumber = opts.Passes, in.RunLineNumber
	alternative.flags, alternative.options = &flags, &opts
	alternative.passes, alternative.noPassErr = alternative.resolvePasses(in.targets)
	return &alternative, alternative.noPassErr
}

// RecordAlternative records the alternative passes of u on its function.
func (in *Input) RecordAlternative(u *pipeline.Unit) (*pipeline.Timeline, error) {
	alternative, err := in.openAlternative(u)
	if err != nil {
		return nil, err
	}
	unit, err := alternative.PrepareUnit(originOf(u).document, u.Config)
	if err != nil {
		return nil, err
	}
	unit.ShouldContinue = u.ShouldContinue
	return unit.Record(), nil
}

// applyRunLine takes defaults from one llc command: the one that -run-line names, or else the first that runs the requested
// passes, or else the first that runs only built-in passes, or else the first. It returns that command's positional arguments.
func (in *Input) applyRunLine(targets []*pipeline.Target) (arguments []string, err error) {
	commands, err := in.flags.ParseRunLineOptions(in.File.Source, targets)
	in.runLineCount = len(commands)
	if in.options.RunLineNumber > len(commands) && err == nil {
		return nil, fmt.Errorf("-run-line: %s has %s", in.File.Source.Name, format.Count(len(commands), "llc command"))
	}
	if in.options.IgnoresRunLines {
		return nil, nil
	} else if len(commands) == 0 {
		return nil, err
	}
	requested := slices.IndexFunc(commands, func(o *options.Options) bool {
		return len(o.Passes) > 0 && pipeline.JoinValues(o.Passes) == pipeline.JoinValues(in.options.Passes)
	})
	builtin := slices.IndexFunc(commands, func(o *options.Options) bool {
		return len(o.Passes) > 0 && !slices.ContainsFunc(o.Passes, func(name source.LocatedString) bool {
			return pipeline.FindPass(pipeline.AllPasses(targets), name) == nil
		})
	})
	in.RunLineNumber = cmp.Or(in.options.RunLineNumber, requested+1, builtin+1, 1)
	in.options.ApplyDefaults(commands[in.RunLineNumber-1])
	in.runLineBugs = commands[in.RunLineNumber-1].NewPassConfig(nil).Bugs
	return commands[in.RunLineNumber-1].Arguments, nil
}

// RunLineBugs returns the bugs that the selected RUN line enables. Open does not enable them.
func (in *Input) RunLineBugs() []*pipeline.Bug { return in.runLineBugs }
