package compilation

// Miscompiles in a compiler's run. They are detected in the compiler's own dumps, so they hold for any pass of any build, with or
// without a replay.

import (
	"strings"
	"sync"

	"mirstep/mir"
	"mirstep/mir/dump"
	"mirstep/pipeline"
	"mirstep/pipeline/logs"
)

// A PassWarning reports a lane read of a divergent value that a compiler's pass inserted.
type PassWarning struct {
	// Register is the result of the read, and Line its line in the dump after the pass.
	Register string
	Line     dump.LineID
	Message  string
	// dependents holds the registers whose divergence passes through the read.
	dependents map[string]bool
}

// FindWarnings returns the warnings of step id. In a live run, the first call for a pass that inserts lane reads waits for the
// compiler.
func (d *Dumps) FindWarnings(id pipeline.StepID) []PassWarning {
	if step := &d.Steps[id]; id == 0 || d.SideNames != nil || !step.HasChanges() || step.Before.Syntax != dump.Machine || step.After.Syntax != dump.Machine {
		return nil
	}
	once, _ := d.warnings.LoadOrStore(d.DiffKey(id-1, id), sync.OnceValue(func() []PassWarning { return d.findLossyReads(id) }))
	return once.(func() []PassWarning)()
}

// DescribeWarnings returns the warnings of step id as one line, or "".
func (d *Dumps) DescribeWarnings(id pipeline.StepID) (text string) {
	for _, w := range d.FindWarnings(id) {
		text = pipeline.JoinClauses(text, w.Message)
	}
	return text
}

// countLaneReads counts by substring search, so that only the few passes that add a read are parsed. It returns 0 for a dump that
// is not in SSA form.
func (d *Dumps) countLaneReads(state logs.Dump) (count int) {
	text, _ := state.Read() // matching the dump reports the error
	if heading, _, _ := strings.Cut(text, "\n"); !isSSA(heading) {
		return 0
	}
	for _, target := range d.targets {
		for _, opcode := range target.Terms().LaneReadOpcodes {
			count += strings.Count(text, opcode)
		}
	}
	return count
}

func (d *Dumps) findLossyReads(id pipeline.StepID) (warnings []PassWarning) {
	if count := d.countLaneReads(d.Steps[id].After); count == 0 || count <= d.countLaneReads(d.Steps[id-1].After) {
		return nil
	}
	before, after := d.openState(id-1), d.openState(id)
	if before == nil || after == nil {
		return nil
	}
	f, reads := after.FinalState, findInsertedReads(before, after)
	if len(reads) == 0 {
		return nil
	}
	result := pipeline.ComputeUniformity(after.Unit.Subtarget, f, f.CheckParsedInstrs, reads...)
	lossy, dependents := pipeline.FindLossyReads(result, reads), map[mir.InstrID]map[string]bool{}
	for _, read := range reads {
		if lossy[read.Instr] == read.Instr {
			dependents[read.Instr] = map[string]bool{}
			warnings = append(warnings, PassWarning{f.RegName(f.Result(read.Instr)), lineOfInstr(after.listing, int(read.Instr)-1), pipeline.DescribeLossyRead(f, result, read), dependents[read.Instr]})
		}
	}
	for i, read := range lossy {
		dependents[read][f.RegName(f.Result(i))] = true
	}
	return warnings
}

// findInsertedReads returns the reads of after that assume a uniform source and have no counterpart in before.
// A counterpart has the same result, or else the same source and a result that after lacks.
func findInsertedReads(before, after *dumpState) []pipeline.LaneReadSite {
	getResult := func(s *dumpState, read pipeline.LaneReadSite) string {
		return s.FinalState.RegName(s.FinalState.Result(read.Instr))
	}
	reads, isNew, lostSources := pipeline.ListLaneReads(after.Unit.Subtarget, after.FinalState), map[string]bool{}, map[string]bool{}
	for _, read := range reads {
		isNew[getResult(after, read)] = true
	}
	for _, read := range pipeline.ListLaneReads(before.Unit.Subtarget, before.FinalState) {
		if name := getResult(before, read); isNew[name] {
			isNew[name] = false
		} else {
			lostSources[before.FinalState.RegName(read.Source)] = true
		}
	}
	return pipeline.FilterReadsAssumingUniform(reads, func(read pipeline.LaneReadSite) bool {
		return isNew[getResult(after, read)] && !lostSources[after.FinalState.RegName(read.Source)]
	})
}
