package compilation

// Exporting a state of a compiler's run as a test for llc. A dump omits much that llc needs, so a live compiler writes the MIR itself.

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"time"

	"mirstep/mir/dump"
	"mirstep/pipeline"
	"mirstep/pipeline/compiler"
	"mirstep/pipeline/loader"
	"mirstep/pipeline/logs"
)

// ExportMIR returns the machine code after step id as a test for llc. In a comparison, it is that of the second compiler.
func (d *Dumps) ExportMIR(id pipeline.StepID) (loader.MIRTest, error) {
	if d.SideNames != nil {
		side, sideStep, err := d.FindSideStep(1, id)
		if err != nil {
			return loader.MIRTest{}, err
		}
		return side.ExportMIR(sideStep)
	}
	listing, err := d.listings.parse(d.Steps[id].After)
	if err != nil {
		return loader.MIRTest{}, err
	}
	loaded, err := d.loadContext(id)
	if loaded.options == nil && d.liveCommand() == nil {
		loaded, err = dumpContext{options: d.options.ForReplay()}, nil // the user can complete the RUN line
	}
	if err != nil {
		return loader.MIRTest{}, err
	}
	failure := d.Failure()
	state := loader.DumpedState{
		SourceName:   fmt.Sprintf("%s, @%s %s", d.Name, d.Function, d.DescribeState(id)),
		Description:  fmt.Sprintf("The function %s, at step %d of %d.", d.DescribeState(id), id, d.lastStep()),
		NamedListing: dump.NamedListing{Function: d.irName(), Listing: listing},
		Module:       loaded.module,
		Compiler:     compilerVersion(d.getMajorVersion()),
		Serialized:   d.serializeStep(id, listing),
		IsRejected:   failure != nil && failure.Kind == logs.FailedVerifier && failure.Function == d.Function && d.Steps[id].After.Hash == d.Steps[d.lastStep()].After.Hash,
	}
	if state.Serialized == nil {
		state.Template = d.serializeEarlierStep(id)
	}
	return loader.ExportDump(state, loaded.options, d.targets)
}

// A compilerVersion is a loader.Compiler of which only the major version is known.
type compilerVersion int

func (v compilerVersion) MajorVersion() int { return int(v) }

// serializeStep returns the compiler's MIR of listing, the state after step id, or nil. The compiler cannot stop at an analysis or
// at a pass that is not registered, so the nearest passes that change the code are tried as well.
func (d *Dumps) serializeStep(id pipeline.StepID, listing *dump.Listing) *dump.Serialized {
	stops := []compiler.StopPoint{d.newStopPoint(id, false)}
	if next, found := d.findChange(id+1, d.lastStep(), 1); found {
		stops = append(stops, d.newStopPoint(next, true))
	}
	if previous, found := d.findChange(id, 0, -1); found && previous != id {
		stops = append(stops, d.newStopPoint(previous, false))
	}
	return d.serialize(d.irName(), listing, stops...)
}

// serializeEarlierStep returns the compiler's MIR after one of the last changes before step id, or nil.
func (d *Dumps) serializeEarlierStep(id pipeline.StepID) *dump.Serialized {
	const maxRuns = 2
	for runCount := 0; runCount < maxRuns && d.liveCommand() != nil; {
		previous, found := d.findChange(id-1, 0, -1)
		if id = previous; !found || d.Steps[id].After.Syntax != dump.Machine {
			break
		}
		listing, err := d.listings.parse(d.Steps[id].After)
		if err != nil || d.Steps[id].Pass.Argument == "" {
			continue
		}
		if serialized := d.serialize(d.irName(), listing, d.newStopPoint(id, false)); serialized != nil {
			return serialized
		}
		runCount++
	}
	return nil
}

// findChange returns the first step from first to last whose dumps differ in more than noise.
func (d *Dumps) findChange(first, last, direction pipeline.StepID) (pipeline.StepID, bool) {
	for id, match := range d.MatchSteps(StepRange(first, last, direction)) {
		if match.Match != nil && match.HasRealChanges() {
			return id, true
		}
	}
	return 0, false
}

func (d *Dumps) newStopPoint(id pipeline.StepID, isBefore bool) compiler.StopPoint {
	return compiler.StopPoint{Pass: d.Steps[id].Pass.Argument, Occurrence: d.Steps[id].Occurrence, IsBefore: isBefore}
}

// A serializer is a recording that supplies the MIR files which its compiler writes at a stop point.
type serializer interface {
	Serialize(context.Context, compiler.StopPoint) iter.Seq[string]
}

// serialize returns the compiler's MIR of function at the first of stops where its code is that of listing, or nil.
func (c *Compilation) serialize(function string, listing *dump.Listing, stops ...compiler.StopPoint) *dump.Serialized {
	source, canSerialize := c.recording.(serializer)
	if !canSerialize {
		return nil
	}
	ctx := context.Background()
	// A compiler that has not been seen to end may hang after a stop point that it ignores.
	if c.RunningPass() != "" || c.Failure().IsPartial() {
		const timeout = 10 * time.Second
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	for _, stop := range slices.DeleteFunc(stops, func(stop compiler.StopPoint) bool { return stop.Pass == "" }) {
		for text := range source.Serialize(ctx, stop) {
			if serialized := dump.FindSerialized(text, function, listing); serialized != nil {
				serialized.Flag = stop.String()
				return serialized
			}
		}
	}
	return nil
}

// SerializeInput implements loader.Serializer.
func (p *TracedPass) SerializeInput() *dump.Serialized { return p.serializeState(p.Before, true) }

// SerializeOutput implements loader.Serializer.
func (p *TracedPass) SerializeOutput() *dump.Serialized { return p.serializeState(p.After, false) }

func (p *TracedPass) serializeState(text string, isBefore bool) *dump.Serialized {
	return p.compilation.serialize(p.Function, dump.Parse(text), compiler.StopPoint{Pass: p.Pass.Argument, Occurrence: p.PassOccurrence, IsBefore: isBefore})
}
