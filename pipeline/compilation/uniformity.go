package compilation

import (
	"cmp"
	"fmt"
	"slices"

	"mirstep/mir"
	"mirstep/mir/dump"
	"mirstep/mir/target"
	"mirstep/pipeline"
	"mirstep/pipeline/loader"
)

// A dumpState is a dump in SSA form, opened as a timeline without steps.
type dumpState struct {
	listing *dump.Listing
	*pipeline.Timeline
}

// openState returns the state after step id, or nil unless it is machine code in SSA form of a target with a description.
func (d *Dumps) openState(id pipeline.StepID) *dumpState {
	listing, err := d.listings.parse(d.Steps[id].After)
	if err != nil || listing.Syntax != dump.Machine || !isSSA(listing.Text(0)) {
		return nil
	}
	set := d.newDumpSet(listing, d.DescribeState(id), mir.Module{})
	if set.Target == nil {
		return nil
	}
	// Uniformity hardly depends on the CPU, so a log that names none is accepted.
	context, err := d.loadContext(id)
	if context.options == nil {
		context.options = d.options.ForReplay()
	} else if err != nil {
		return nil
	}
	set.Module, context.options.Triple.Value = context.module, set.Target.Architectures[0]
	unit, err := loader.ParseDump(set, context.options, d.targets)
	if err != nil {
		return nil
	}
	return &dumpState{listing, unit.Record()}
}

// getProgramState is openState with a cache. Its uniformity is that of the program, as if no pass up to step id had inserted a
// lossy lane read.
func (d *Dumps) getProgramState(id pipeline.StepID) *dumpState {
	cached, _ := d.analyses.getOrCompute(stepKey{d.Function, d.DiffKey(id, id), 0}, func() (*dumpState, error) {
		state := d.openState(id)
		if state == nil {
			return nil, nil
		}
		lossy := map[string]bool{}
		for earlier := range StepRange(1, id, 1) {
			for _, w := range d.FindWarnings(earlier) {
				lossy[w.Register] = true
			}
		}
		f, subtarget := state.FinalState, state.Unit.Subtarget
		reads := pipeline.FilterReadsAssumingUniform(pipeline.ListLaneReads(subtarget, f), func(read pipeline.LaneReadSite) bool { return lossy[f.RegName(f.Result(read.Instr))] })
		state.Uniformity.TreatAsCopies(reads)
		return state, nil
	})
	return cached
}

// findInstr returns the instruction on line, or NoInstr. The parser numbers instructions consecutively from 1.
func (s *dumpState) findInstr(line dump.LineID) mir.InstrID {
	if s == nil || int(line) >= len(s.listing.Lines) || s.listing.Lines[line].Kind != mir.InstrLine {
		return mir.NoInstr
	}
	if i := mir.InstrID(instrIndexOfLine(s.listing, line) + 1); s.FinalState.HasInstr(i) {
		return i
	}
	return mir.NoInstr
}

// describeLoop describes the operand of the waterfall loop that i is a part of, or returns "" if i is not part of one.
func (s *dumpState) describeLoop(i mir.InstrID) (text string) {
	f, header := s.FinalState, s.FinalState.BlockOf(i)
	if last := f.LastInstr(header); f.Desc(i).Is(target.Terminator) && s.Unit.CostOf(f.Opcode(last)) == pipeline.WaterfallLoop {
		header = f.Operand(last, 0).Block()
	}
	isNecessary := false
	for _, read := range pipeline.ListLaneReads(s.Unit.Subtarget, f) {
		if !read.InWaterfallLoop || f.BlockOf(read.Instr) != header {
			continue
		}
		value, name := s.Uniformity.LookupInBlock(read.Source, header), f.RegName(read.Source)
		switch {
		case value.IsDivergent && (read.Instr == i || !isNecessary):
			text, isNecessary = "the waterfall loop is needed for "+name+value.DescribePath()+": "+value.Describe(), true
		case value.IsKnown && text == "":
			text = "the waterfall loop is unnecessary, since the value of " + name + " is uniform"
		}
	}
	return text
}

// describeRootCause returns the end of the explanation: the uniformity of the value, and the warning of a miscompile that it
// depends on. Either may be "".
func (t *instrHistory) describeRootCause() (value, warning string) {
	// An instruction of a waterfall loop descends from the one that the loop repeats, but is unrelated to its result.
	for _, event := range slices.Backward(t.events) {
		if row := event.Row; event.InnerTimeline == nil && row != nil && row.Before == dump.NoLine && event.Step > t.earliestStep {
			state := t.getProgramState(event.Step)
			if i := state.findInstr(row.After); i != mir.NoInstr && state.describeLoop(i) != "" {
				return t.DescribeState(event.Step) + ", " + state.describeLoop(i), ""
			}
		}
	}
	state := t.getProgramState(t.earliestStep)
	i := state.findInstr(t.earliest)
	if i == mir.NoInstr {
		return "", ""
	}
	if loop := state.describeLoop(i); loop != "" {
		return t.DescribeState(t.earliestStep) + ", " + loop, ""
	}
	r := state.FinalState.Result(i)
	if !state.Uniformity.Lookup(r).IsKnown {
		return "", ""
	}
	name := state.FinalState.RegName(r)
	return t.DescribeState(t.earliestStep) + ", " + cmp.Or(state.Uniformity.DescribeFirstLane(r), "the value of "+name+state.Uniformity.DescribeSelection(r)), t.findWarning(name)
}

// findWarning returns the first warning that register depends on, unless a replayed step in the history has its own.
func (t *instrHistory) findWarning(register string) string {
	if slices.ContainsFunc(t.events, func(d historyEvent) bool { return d.InnerTimeline != nil && d.InnerTimeline.WarningAt(d.Step) != "" }) {
		return ""
	}
	for id := range t.AllSteps() {
		for _, w := range t.FindWarnings(id) {
			if w.dependents[register] {
				return fmt.Sprintf("warning at step %d: %s", id, w.Message)
			}
		}
	}
	return ""
}
