package cli

import (
	"fmt"
	"io"
	"strings"
	"sync/atomic"

	"mirstep/mir/dump"
	"mirstep/mir/format"
	"mirstep/pipeline"
	"mirstep/pipeline/compilation"
	"mirstep/pipeline/explain"
	"mirstep/pipeline/loader"
	"mirstep/ui/tui"
)

func (v *invocation) compare() error {
	var origins [2]compilation.InputSpec
	switch files, compilers := len(v.flags.Arguments), v.flags.Compilers; {
	case files == 1 && len(compilers) == 2:
		origins = [2]compilation.InputSpec{v.inputSpec(0), v.inputSpec(0)}
		origins[0].Compiler, origins[1].Compiler = compilers[0], compilers[1]
	case files == 2 && len(compilers) < 2:
		origins = [2]compilation.InputSpec{v.inputSpec(0), v.inputSpec(1)}
		origins[0].Compiler, origins[1].Compiler = strings.Join(compilers, ""), strings.Join(compilers, "")
	default:
		return usageError("usage: mirstep compare A B, or mirstep compare FILE -llc X -llc Y")
	}
	load := func() (*loader.Input, *compilation.Compilation, error) {
		both, err := compilation.LoadPair(origins, v.In, v.flags.Options, v.targets)
		return nil, both, err
	}
	if isTerminal(v.Out) && v.flags.Output == "" {
		return v.showDebugger(tui.Config{Load: load})
	}
	_, both, err := load()
	if err != nil {
		return err
	}
	return v.withTimelines(both, nil, v.printDifferences)
}

// printDifferences prints the first difference in each function. As with diff(1), any makes the exit status 1.
func (v *invocation) printDifferences(timelines []*pipeline.Timeline) error {
	if v.isPartial {
		return nil
	}
	v.printsDiff = true
	var differing atomic.Int32
	err := v.printAll(timelines, func(t *pipeline.Timeline) ([]byte, error) {
		d := compilation.DumpsOf(t)
		id, found, err := d.FindFirstDifference(v.flags.Detail)
		if !found {
			return nil, err
		}
		differing.Add(1)
		match, err := d.Match(id, id)
		if err != nil {
			return nil, err
		}
		out := fmt.Appendf(nil, "*** @%s first differs %s", d.FunctionLabel(d.Function), d.DescribeState(id))
		if caveat := d.DescribeAttribution(id); caveat != "" {
			out = append([]byte("*** "+caveat+"\n"), out...)
		}
		return v.appendFirstDifferingSteps(v.appendDiff(out, d, id, match), d, id), nil
	})
	for side, names := range v.compilation.ListUnpairedFunctions() {
		if len(names) > 0 && v.flags.Function == "" {
			v.status = max(v.status, statusFailed)
			fmt.Fprintf(v.Err, "mirstep: only %s has @%s\n", v.compilation.SideNames[side], strings.Join(names, ", @"))
		}
	}
	if differing.Load() > 0 {
		v.status = max(v.status, statusFailed)
	} else if err == nil && v.compilation.Failure() != nil {
		v.status = max(v.status, statusFailed)
		_, err = io.WriteString(v.Err, "mirstep: no verdict: the passes before the failure agree, and the later ones did not run\n")
	} else if err == nil {
		_, err = io.WriteString(v.Err, "mirstep: no difference in "+format.Count(len(timelines), "function")+"\n")
	}
	return err
}

// appendFirstDifferingSteps traces pass id in both compilers, and appends the first rewrite in which they differ.
// It appends nothing for logs and for passes on IR.
func (v *invocation) appendFirstDifferingSteps(out []byte, d *compilation.Dumps, id pipeline.StepID) []byte {
	if !d.IsLive() || d.Steps[id].After.Syntax != dump.Machine {
		return out
	}
	sides, err := d.TraceSides(v.context(), id, nil)
	var timelines [2]*pipeline.Timeline
	for n := 0; n < len(sides) && err == nil; n++ {
		var unit *pipeline.Unit
		unit, err = sides[n].Input.PrepareUnit(sides[n].Input.Functions[0], sides[n].Input.Config)
		if err == nil {
			timelines[n] = unit.Record()
		}
	}
	if err != nil {
		return fmt.Appendf(out, "*** not traced: %v\n", err)
	}
	steps, found := explain.FindFirstDifferingStep(timelines[0], timelines[1])
	if !found {
		return append(out, "*** both make the same rewrites of instructions\n"...)
	}
	for n, t := range timelines {
		out = fmt.Appendf(out, "*** first differing rewrite, %s: ", d.SideNames[n])
		if steps[n] > t.Last() {
			out = fmt.Appendf(out, "none; the pass ends after %s\n", format.Count(int(t.Last()), "step"))
		} else {
			out = fmt.Appendf(out, "step %d, %s  [%s]\n", steps[n], t.Summary(steps[n]), t.Step(steps[n]).Rule.Name)
		}
	}
	return out
}
