package options

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"mirstep/mir"
	"mirstep/mir/source"
	"mirstep/pipeline"
	"mirstep/pipeline/compiler"
)

// Options are the flags of a command line or a RUN line.
type Options struct {
	// flagTable is the table that the options were parsed with, or nil.
	flagTable []Flag

	// Arguments are the positional arguments.
	Arguments []string
	// Commands are the compile commands that follow "--", and Compilers the programs of -llc.
	Commands  [][]string
	Compilers []string
	// Output, Function and Verify are the values of -o, -func and -verify-machineinstrs.
	Output   string
	Function string
	Verify   bool

	// The values of -mtriple, -mcpu, -mattr, -run-pass, -O0, -relocation-model and -target-abi.
	Triple, CPU          source.LocatedString
	Features             []source.LocatedString
	Passes               []source.LocatedString
	Unoptimized          bool
	RelocationModel, ABI source.LocatedString
	// RunLineNumber is the value of -run-line, or 0 without the flag. IgnoresRunLines is set by -run-line=0.
	RunLineNumber   int
	IgnoresRunLines bool
	// Settings holds the values of the passes' options, by name.
	Settings map[string]source.LocatedString
	// LLCArgs holds the flags that are forwarded to llc when it compiles the input.
	LLCArgs        []string
	unknownFlagErr error

	// AsLLC is the value of -as-llc. The fields below override parts of it.
	AsLLC        bool
	order        *pipeline.WorklistOrder
	renumber     *bool
	bugOverrides []bugOverride
	flippedRegs  []string
}

// A bugOverride is one name in -bug or -no-bug.
type bugOverride struct {
	bug       *pipeline.Bug
	isEnabled bool
}

// NewPassConfig returns the default configuration, or llc's under -as-llc, overridden by the explicit flags.
func (o *Options) NewPassConfig(passes []*pipeline.Pass) pipeline.PassConfig {
	var config pipeline.PassConfig
	if o.AsLLC {
		config = pipeline.NewLLCConfig(passes)
	}
	config.FlippedRegs = o.flippedRegs
	if o.order != nil {
		config.Order = *o.order
	}
	if o.renumber != nil {
		config.Numbering = mir.Numbering(*o.renumber)
	}
	for _, choice := range o.bugOverrides {
		config.Bugs = slices.DeleteFunc(config.Bugs, func(bug *pipeline.Bug) bool { return bug == choice.bug })
		if choice.isEnabled {
			config.Bugs = append(config.Bugs, choice.bug)
		}
	}
	return config
}

// UnknownFlagError returns the error for the first flag that mirstep does not know, or nil. llc may know that flag.
func (o *Options) UnknownFlagError() error { return o.unknownFlagErr }

// HasPasses reports whether -run-pass is given.
func (o *Options) HasPasses() bool { return len(o.Passes) > 0 }

// ApplyDefaults sets the target and pass options that o leaves unset from line, the options of a RUN line.
func (o *Options) ApplyDefaults(line *Options) {
	if o.Triple.Value == "" {
		o.Triple = line.Triple
	}
	// A RUN line's features apply only together with its CPU.
	if o.CPU.Value == "" || o.CPU.Value == line.CPU.Value {
		o.CPU, o.Features = line.CPU, slices.Concat(line.Features, o.Features)
	}
	if len(o.Passes) == 0 {
		o.Passes = line.Passes
	}
	o.Unoptimized, o.RelocationModel, o.ABI = o.Unoptimized || line.Unoptimized, cmp.Or(o.RelocationModel, line.RelocationModel), cmp.Or(o.ABI, line.ABI)
	for name, value := range line.Settings {
		if _, given := o.Settings[name]; !given {
			o.Settings[name] = value
		}
	}
}

// FormatSummary returns the flags that select the target and the passes, as one line.
func (o *Options) FormatSummary() string {
	return strings.Join(o.FormatFlags(o.Triple.Value, pipeline.JoinValues(o.Passes)), " ")
}

// FormatFlags returns llc's flags for o, with the given triple and passes. It omits the flags that have no value.
func (o *Options) FormatFlags(triple, passes string) []string {
	flags := []string{"-mtriple=" + triple, "-mcpu=" + o.CPU.Value, "-mattr=" + pipeline.JoinValues(o.Features), "-target-abi=" + o.ABI.Value,
		"-relocation-model=" + o.RelocationModel.Value, "-run-pass=" + passes}
	for _, name := range slices.Sorted(maps.Keys(o.Settings)) {
		flags = append(flags, "-"+name+"="+o.Settings[name].Value)
	}
	return slices.DeleteFunc(flags, func(flag string) bool { return strings.HasSuffix(flag, "=") })
}

// Clone returns a copy of o whose fields and Settings can be set without affecting o.
func (o *Options) Clone() *Options {
	clone := *o
	clone.Settings = map[string]source.LocatedString{}
	maps.Copy(clone.Settings, o.Settings)
	return &clone
}

// WithoutPasses returns a copy of o that selects no pass, as with -run-pass=none and no pass options.
func (o *Options) WithoutPasses() *Options {
	clone := o.Clone()
	clone.Passes = []source.LocatedString{{Value: "none"}}
	clear(clone.Settings)
	return clone
}

// ForReplay returns a copy of o for running a pass on a compiler's dump of one function:
// with LLVM's order and bugs, unless o overrides them, and with the dump's numbering.
func (o *Options) ForReplay() *Options {
	clone := o.Clone()
	clone.AsLLC, clone.renumber, clone.Function = true, new(false), ""
	return clone
}

// ApplyCommandDefaults is ApplyDefaults with the flags of a compile command. For a compiler other than llc,
// it takes only the optimization level and the passes' options. It ignores a command that does not parse.
func (o *Options) ApplyCommandDefaults(command *compiler.Command, targets []*pipeline.Target) {
	defaults, err := parse(locateArgs(command.Args()), AllFlags(targets))
	if err != nil {
		return
	}
	if !command.IsLLC() {
		defaults = &Options{Unoptimized: defaults.Unoptimized, Settings: defaults.Settings}
	}
	o.ApplyDefaults(defaults)
}
