package compilation

import (
	"errors"
	"fmt"
	"slices"

	"mirstep/mir/dump"
	"mirstep/mir/source"
	"mirstep/pipeline"
	"mirstep/pipeline/loader"
	"mirstep/pipeline/logs"
)

// BuiltinPass returns the built-in pass that can replay step id, or nil.
func (d *Dumps) BuiltinPass(id pipeline.StepID) *pipeline.Pass {
	if step := &d.Steps[id]; id > 0 && d.SideNames == nil && !step.LacksDump && step.Before.Syntax == dump.Machine {
		if name := (source.LocatedString{Value: d.translatePassName(id)}); pipeline.FindPass(pipeline.AllPasses(d.targets), name) != nil {
			return pipeline.FindPass(d.findTargetPasses(step.Before), name)
		}
	}
	return nil
}

// translatePassName returns LLVM 22's name for the pass of step id.
func (d *Dumps) translatePassName(id pipeline.StepID) string {
	runsLater := func(pass string) bool {
		return slices.ContainsFunc(d.Steps[id:], func(step logs.Step) bool { return step.Pass.Argument == pass })
	}
	name := d.Steps[id].Pass.Argument
	for _, target := range d.targets {
		if target.TranslatePassName != nil {
			name = target.TranslatePassName(name, d.getMajorVersion, runsLater)
		}
	}
	return name
}

// findTargetPasses returns the built-in passes of the function's target, which it detects in machineCode.
func (d *Dumps) findTargetPasses(machineCode logs.Dump) []*pipeline.Pass {
	passes, known := d.passesByFunction.Load(d.Function)
	if !known {
		passes = []*pipeline.Pass(nil)
		if head, err := machineCode.ReadHead(); err == nil {
			if target, _ := loader.DetectTarget(dump.Parse(head), d.targets); target != nil {
				passes = target.Passes
			}
		}
		d.passesByFunction.Store(d.Function, passes)
	}
	return passes.([]*pipeline.Pass)
}

// StepInto returns an input with a replay of each function: of the pass that -run-pass names, or else of the first built-in one.
// PrepareUnit returns an error for a function that cannot be replayed, and, without -as-llc, for one whose result differs from
// the compiler's.
func (c *Compilation) StepInto(timelines []*pipeline.Timeline) (*loader.Input, error) {
	requested := c.options.Passes
	if len(requested) > 1 || len(requested) == 1 && pipeline.FindPass(pipeline.AllPasses(c.targets), requested[0]) == nil {
		return nil, requested[0].Errorf("in a compiler's run, -run-pass names one built-in pass to step into")
	}
	in := loader.NewDeferredInput(c.Name, c.options.ForReplay().NewPassConfig(pipeline.AllPasses(c.targets)))
	for _, t := range timelines {
		for id := range DumpsOf(t).AllSteps() {
			if pass := DumpsOf(t).BuiltinPass(id); pass != nil && (len(requested) == 0 || pass.Name == requested[0].Value || DumpsOf(t).Steps[id].Pass.Argument == requested[0].Value) {
				replay := DumpsOf(t).ReplayVerified
				if c.options.AsLLC {
					replay = DumpsOf(t).Replay
				}
				in.AddDeferredFunction(DumpsOf(t).Function, func() (*loader.Input, error) {
					r, err := replay(id)
					if err != nil {
						return nil, err
					}
					return r.Input, nil
				})
				break
			}
		}
	}
	if len(in.Functions) == 0 && c.HasOnlySingleDumps() {
		return nil, errors.New(c.DescribeSingleDumps())
	} else if len(in.Functions) == 0 {
		return nil, fmt.Errorf("%s has no dumps from before and after a built-in pass: `mirstep diff` and `mirstep trace` show its own passes", c.Name)
	}
	return in, nil
}
