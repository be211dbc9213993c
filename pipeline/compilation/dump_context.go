package compilation

import (
	"cmp"
	"fmt"
	"strings"

	"mirstep/mir"
	"mirstep/mir/dump"
	"mirstep/mir/source"
	"mirstep/pipeline"
	"mirstep/pipeline/loader"
	"mirstep/pipeline/options"
)

// A dumpContext is what parsing a function's dump needs beyond its text: the function's IR and the compiler's options.
type dumpContext struct {
	module mir.Module
	// options is nil if neither a module, a flag nor the compile command names the CPU.
	options *options.Options
}

// loadContext returns the context of the dumps of step id, from the function's module, the user's flags and the compile command.
func (d *Dumps) loadContext(id pipeline.StepID) (dumpContext, error) {
	opts, command := d.options.ForReplay(), d.liveCommand()
	module, err := d.readModule(d.Function)
	if command != nil {
		opts.ApplyCommandDefaults(command, d.targets)
	} else if module == nil && opts.CPU.Value == "" {
		return dumpContext{}, cmp.Or(err, fmt.Errorf("%s names no CPU: pass -mcpu, and any -mattr, to step into %s", d.Name, d.Title(id)))
	}
	// clang passes PIC to its back end by a flag that a log does not show, but it also sets a module flag.
	if module != nil && module.PIC && opts.RelocationModel.Value == "" && (command == nil || !command.IsLLC()) {
		opts.RelocationModel.Value = "pic"
	}
	// The function's last IR dump has the metadata that passes attached to its values, and at least its calling convention.
	text := ""
	for ; text == "" && err == nil && id > 0; id-- {
		if state := d.Steps[id-1].After; state.Syntax == dump.IR {
			text, err = state.Read()
		}
	}
	lastIR := mir.ParseModule(&source.Buffer{Name: d.Name, Text: text})
	if module != nil {
		lastIR = module.WithFunctionBody(d.irName(), lastIR)
	}
	return dumpContext{lastIR, opts}, err
}

// newDumpSet returns listing, a dump of the function, for the loader. when completes its name in errors, as in "before machine-cse".
func (d *Dumps) newDumpSet(listing *dump.Listing, when string, module mir.Module) loader.DumpSet {
	set := loader.DumpSet{Name: fmt.Sprintf("%s, @%s %s", d.Name, d.Function, when), Module: module, Listings: []dump.NamedListing{{Function: d.irName(), Listing: listing}}}
	set.Target, set.Description = loader.DetectTarget(listing, d.targets)
	return set
}

// isSSA reports whether header, the first line of a dump, lists the property IsSSA.
func isSSA(header string) bool { return strings.Contains(header, "IsSSA") }

// irName returns the function's name without the number of its compilation.
func (d *Dumps) irName() string {
	f, _ := d.Identify(d.Function)
	return cmp.Or(f.Name, d.Function)
}
