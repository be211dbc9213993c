package compilation

import (
	"fmt"
	"strconv"
	"strings"

	"mirstep/mir"
	"mirstep/mir/dump"
	"mirstep/mir/source"
	"mirstep/pipeline"
	"mirstep/pipeline/loader"
)

// A Replay is a run of a built-in pass on the compiler's dump from before the same pass.
type Replay struct {
	// Step is the step of the compiler's pass.
	Step  pipeline.StepID
	Input *loader.Input
	// Timeline is the run with LLVM's order and bugs. Comparison compares its result with the compiler's.
	Timeline   *pipeline.Timeline
	Comparison *ReplayComparison

	dumps         *Dumps
	compilerState *dump.CompilerState
	// version is the compiler's major version of LLVM, or 0 if that is unknown.
	version int
	// result is the compiler's dump after the pass, as MIR.
	result *mir.Function
	// before and after are the compiler's dumps. expected is after in the spelling of mirstep's printer.
	before, after, expected *dump.Listing
}

// ReplayOf returns the replay that the function of u is the input of, or nil if it does not come from a compiler's pass.
func ReplayOf(u *pipeline.Unit) *Replay {
	r, _ := loader.CompilerOf(u).(*Replay)
	return r
}

// MajorVersion returns the compiler's version of LLVM, or 0 if that is unknown.
func (r *Replay) MajorVersion() int { return r.version }

// Replay runs the BuiltinPass of step id, whether or not that reproduces the compiler's dump.
// In a live run, the first call waits for the compiler.
func (d *Dumps) Replay(id pipeline.StepID) (*Replay, error) {
	return d.replays.getOrCompute(stepKey{d.Function, d.DiffKey(id-1, id), id}, func() (*Replay, error) { return d.runReplay(id) })
}

func (d *Dumps) runReplay(id pipeline.StepID) (*Replay, error) {
	match, err := d.Match(id-1, id)
	if err != nil {
		return nil, err
	}
	context, err := d.loadContext(id)
	if err != nil {
		return nil, err
	}
	input, output := d.newDumpSet(match.Before, "before "+d.Title(id), context.module), d.newDumpSet(match.After, "after "+d.Title(id), context.module)
	output.Target, output.Description = input.Target, input.Description
	r := &Replay{Step: id, dumps: d, version: d.getMajorVersion(), before: match.Before, after: match.After, compilerState: &dump.CompilerState{Dump: match.Before, AfterISel: d.followsSelection(id)}}
	expected, err := loader.ParseDump(output, context.options, d.targets)
	if err != nil {
		return nil, err
	}
	r.result = expected.Function
	r.expected, _ = dump.FromFunction(r.result)
	input.Compiler, input.States = r, map[string]*dump.CompilerState{d.irName(): r.compilerState}
	context.options.Passes = []source.LocatedString{{Value: d.BuiltinPass(id).Name, Source: &source.Buffer{Name: d.Name}}}
	r.Input, err = loader.OpenDumps(input, context.options, d.targets)
	if err != nil {
		return nil, err
	}
	if err := r.record(); err != nil {
		return nil, &UnreproducedError{Dumps: d, Step: id, Result: r.result, Reason: fmt.Sprintf("LLVM %d's pass cannot run on this code: %s", pipeline.LLVMVersion, pipeline.DescribeError(err))}
	}
	return r, nil
}

// record runs the pass. A dump does not state the number of virtual registers.
// If the compiler's result shows that there were more than the dump mentions, the pass runs again with that number.
func (r *Replay) record() error {
	llc := pipeline.NewLLCConfig(r.Input.Passes())
	llc.Numbering = mir.AsWritten
	for range 2 {
		unit, err := r.Input.PrepareUnit(r.Input.Functions[0], llc)
		if err != nil {
			return err
		}
		first := unit.Function.NextRegNumber()
		r.Timeline = unit.Record()
		r.Comparison = r.Compare(r.Timeline.FinalState)
		if !r.Comparison.IsRenumbered || r.compilerState.NextReg != 0 {
			break
		}
		for number := first; number < r.Timeline.FinalState.NextRegNumber() && r.compilerState.NextReg == 0; number++ {
			if compilerNumber, err := strconv.Atoi(strings.TrimPrefix(r.Comparison.match.MapRegister(fmt.Sprint("%", number)), "%")); err == nil {
				r.compilerState.NextReg = first + int32(compilerNumber) - number
			}
		}
	}
	return nil
}

// followsSelection reports whether instruction selection is the last pass that changed the function before step id.
func (d *Dumps) followsSelection(id pipeline.StepID) bool {
	for id--; id > 0 && !d.Steps[id].HasChanges(); id-- {
	}
	return strings.HasSuffix(d.Steps[id].Pass.Argument, "-isel") || id == 0 && d.BuiltinPass(1) != nil && d.liveCommand() == nil
}

// lineOfInstr returns the line of the nth instruction of l, from 0, or NoLine.
func lineOfInstr(l *dump.Listing, n int) dump.LineID {
	for id, line := range l.Lines {
		if line.Kind == mir.InstrLine {
			n--
			if n < 0 {
				return dump.LineID(id)
			}
		}
	}
	return dump.NoLine
}

// instrIndexOfLine is the inverse of lineOfInstr.
func instrIndexOfLine(l *dump.Listing, id dump.LineID) (n int) {
	for _, line := range l.Lines[:id] {
		if line.Kind == mir.InstrLine {
			n++
		}
	}
	return n
}

// findInstr returns the replay's instruction for a line of the compiler's dump after the pass, or NoInstr if none has its opcode.
func (r *Replay) findInstr(line dump.LineID) mir.InstrID {
	expected := lineOfInstr(r.expected, instrIndexOfLine(r.after, line))
	for _, row := range r.Comparison.match.Rows {
		if row.After == expected && row.Before != dump.NoLine && r.expected.Opcode(expected) == r.Comparison.match.Before.Opcode(row.Before) {
			return r.Comparison.instrs[row.Before]
		}
	}
	return mir.NoInstr
}

// findAncestorLine returns the line of the compiler's dump before the pass that the replay's instruction i descends from.
func (r *Replay) findAncestorLine(i mir.InstrID) dump.LineID {
	return lineOfInstr(r.before, int(r.Timeline.InputAncestor(i))-1) // the parser numbers instructions consecutively from 1
}
