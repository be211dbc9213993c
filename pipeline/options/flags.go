package options

import (
	"slices"
	"strconv"
	"strings"

	"mirstep/mir/source"
	"mirstep/pipeline"
)

// A Flag is one command-line option. It is spelled with one dash or two, and its value follows "=" or a space.
type Flag struct {
	Name string
	// ValueName is the placeholder for the value in help. It is empty for a boolean flag.
	ValueName string
	// Help is empty for the llc flags that are accepted so that a pasted RUN line works.
	Help        string
	set         func(o *Options, value source.LocatedString) error
	isLLCOption bool
	// isExtra is true for a flag that sets no field of Options.
	isExtra bool
}

// isForwarded reports whether llc has the flag too, with the same meaning.
func (f Flag) isForwarded() bool {
	return f.isLLCOption || f.Help == "" && !f.isExtra || slices.Contains([]string{"mtriple", "mcpu", "mattr", "relocation-model", "target-abi", "verify-machineinstrs"}, f.Name)
}

func boolFlag(name, help string, set func(*Options, bool)) Flag {
	return Flag{Name: name, Help: help, set: func(o *Options, value source.LocatedString) error {
		isEnabled, err := strconv.ParseBool(value.Value)
		if err != nil {
			return value.Errorf("-%s is true or false", name)
		}
		set(o, isEnabled)
		return nil
	}}
}

func stringFlag(name, valueName, help string, set func(*Options, source.LocatedString)) Flag {
	return Flag{Name: name, ValueName: valueName, Help: help, set: func(o *Options, value source.LocatedString) error {
		set(o, value)
		return nil
	}}
}

// NewBoolFlag returns a boolean flag that sets a variable outside Options.
func NewBoolFlag(name, help string, set func(bool)) Flag {
	flag := boolFlag(name, help, func(_ *Options, isEnabled bool) { set(isEnabled) })
	flag.isExtra = true
	return flag
}

// NewValueFlag returns a flag with a value that sets a variable outside Options.
func NewValueFlag(name, valueName, help string, set func(source.LocatedString) error) Flag {
	return Flag{Name: name, ValueName: valueName, Help: help, isExtra: true, set: func(_ *Options, value source.LocatedString) error { return set(value) }}
}

// AllFlags returns the flag table, including the options of the targets' passes.
func AllFlags(targets []*pipeline.Target) []Flag {
	addPasses := func(o *Options, v source.LocatedString) { o.Passes = append(o.Passes, v.Split()...) }
	flags := []Flag{
		stringFlag("mtriple", "TRIPLE", "the target, such as amdgcn-amd-amdhsa", func(o *Options, v source.LocatedString) { o.Triple = v }),
		stringFlag("mcpu", "CPU", "the CPU, unless a function has target-cpu", func(o *Options, v source.LocatedString) { o.CPU = v }),
		stringFlag("mattr", "+A,-B", "target features to enable or disable", func(o *Options, v source.LocatedString) { o.Features = append(o.Features, v.Split()...) }),
		stringFlag("relocation-model", "static|pic", "the relocation model (default: static)", func(o *Options, v source.LocatedString) { o.RelocationModel = v }),
		stringFlag("target-abi", "ABI", "such as o32, n32 or n64 (default: the triple's)", func(o *Options, v source.LocatedString) { o.ABI = v }),
		stringFlag("run-pass", "PASS,…", "the built-in passes to run, or none", addPasses),
		{Name: "run-line", ValueName: "N", Help: "use the Nth llc RUN line; 0 for none", set: setRunLine},
		stringFlag("func", "NAME", "only this function", func(o *Options, v source.LocatedString) { o.Function = strings.TrimPrefix(v.Value, "@") }),
		stringFlag("o", "FILE", "the output file (default: standard output)", func(o *Options, v source.LocatedString) { o.Output = v.Value }),
		stringFlag("llc", "PATH", "the llc to run (default: the newest on PATH)", func(o *Options, v source.LocatedString) { o.Compilers = append(o.Compilers, v.Value) }),
		boolFlag("as-llc", "use llc 22's order, bugs and numbering", func(o *Options, isEnabled bool) { o.AsLLC = isEnabled }),
		{Name: "order", ValueName: "rpo|llvm|lifo", Help: "the worklist order (default: rpo)", set: setOrder},
		bugFlag("bug", "reproduce one of LLVM's bugs", targets, true),
		bugFlag("no-bug", "do not reproduce one of LLVM's bugs", targets, false),
		boolFlag("renumber", "number registers and blocks as llc's parser does", func(o *Options, isEnabled bool) { o.renumber = &isEnabled }),
		stringFlag("flip", "%REG", "invert the pass's decision about this copy", func(o *Options, v source.LocatedString) {
			for _, name := range v.Split() {
				o.flippedRegs = append(o.flippedRegs, "%"+strings.TrimPrefix(name.Value, "%"))
			}
		}),
		boolFlag("verify-machineinstrs", "run the verifier; exit 1 on an error", func(o *Options, isEnabled bool) { o.Verify = isEnabled }),
		stringFlag("passes", "PASS", "", addPasses),
		stringFlag("march", "ARCH", "", func(o *Options, v source.LocatedString) {
			if o.Triple.Value == "" {
				o.Triple = v
			}
		}),
	}
	for level := range 4 {
		flags = append(flags, boolFlag("O"+strconv.Itoa(level), "", func(o *Options, _ bool) { o.Unoptimized = level == 0 }))
	}
	// No built-in pass depends on these.
	for _, name := range []string{"x", "global-isel-abort"} {
		flags = append(flags, stringFlag(name, "VALUE", "", func(*Options, source.LocatedString) {}))
	}
	for _, name := range []string{"simplify-mir", "global-isel", "new-reg-bank-select", "S", "disable-output"} {
		flags = append(flags, boolFlag(name, "", func(*Options, bool) {}))
	}
	for _, pass := range pipeline.AllPasses(targets) {
		for _, option := range pass.Options {
			if !slices.ContainsFunc(flags, func(f Flag) bool { return f.Name == option.Name }) {
				flags = append(flags, passOptionFlag(option, pass))
			}
		}
	}
	return flags
}

// table returns the flag table of o. It is reused, since building it for each RUN line is slow.
func (o *Options) table(targets []*pipeline.Target) []Flag {
	if o.flagTable == nil {
		return AllFlags(targets)
	}
	return o.flagTable
}

func setOrder(o *Options, value source.LocatedString) error {
	index := slices.IndexFunc(pipeline.WorklistOrders, func(order pipeline.WorklistOrder) bool { return order.String() == value.Value })
	if index < 0 {
		return value.Errorf("unknown order '%s': expected one of %s, %s, %s", value.Value, pipeline.ReversePostOrder, pipeline.FirstInFirstOut, pipeline.LastInFirstOut)
	}
	o.order = new(pipeline.WorklistOrders[index])
	return nil
}

func setRunLine(o *Options, value source.LocatedString) (err error) {
	o.RunLineNumber, err = strconv.Atoi(value.Value)
	if err != nil || o.RunLineNumber < 0 {
		return value.Errorf("-run-line takes the number of a RUN line with llc, from 1, or 0 for none")
	}
	o.IgnoresRunLines = o.RunLineNumber == 0
	return nil
}

func bugFlag(name, help string, targets []*pipeline.Target, isEnabled bool) Flag {
	return Flag{Name: name, ValueName: "NAME", Help: help, set: func(o *Options, value source.LocatedString) error {
		bugs := pipeline.AllBugs(pipeline.AllPasses(targets))
		for _, part := range value.Split() {
			index := slices.IndexFunc(bugs, func(bug *pipeline.Bug) bool { return bug.Name == part.Value })
			if index < 0 {
				return part.Errorf("unknown bug '%s'", part.Value).
					WithHint("`mirstep -help` lists them")
			}
			o.bugOverrides = append(o.bugOverrides, bugOverride{bugs[index], isEnabled})
		}
		return nil
	}}
}

func passOptionFlag(option pipeline.Option, pass *pipeline.Pass) Flag {
	return Flag{Name: option.Name, ValueName: option.ValueName, Help: option.Help, isLLCOption: !pass.IsMirstepOnly, set: func(o *Options, value source.LocatedString) error {
		if err := option.Validate(value.Value); err != nil {
			return value.Errorf("-%s %v", option.Name, err)
		}
		o.Settings[option.Name] = value
		return nil
	}}
}
