package explain

import (
	"cmp"
	"fmt"

	"mirstep/mir"
	"mirstep/mir/target"
	"mirstep/pipeline"
)

// InstrCounts holds the number of pops in a timeline, and the number of instructions of each kind in its result.
type InstrCounts struct {
	Pops, Instrs, Copies int
	CostCounts
}

// CountInstrs returns the counts of t, without debug instructions.
func CountInstrs(t *pipeline.Timeline) InstrCounts {
	counts := InstrCounts{Pops: CountStepsByKind(t)[pipeline.KindPop]}
	for i := range t.FinalState.AllInstrs() {
		opcode := t.FinalState.Opcode(i)
		if opcode.IsDebug() {
			continue
		}
		counts.Instrs++
		if opcode == target.COPY {
			counts.Copies++
		} else if t.Unit.CostOf(opcode) != pipeline.NoCost {
			counts.CostCounts[t.Unit.CostOf(opcode)]++
		}
	}
	return counts
}

// FormatCountHeading returns the column names for FormatRow, in the terms of target.
func FormatCountHeading(target *pipeline.Target) string {
	return fmt.Sprintf("    pops   instrs   copies %8s %14s  waterfall", target.Terms().VectorUnit, target.Terms().LaneRead)
}

// FormatRow formats c as a row of a table.
func (c InstrCounts) FormatRow() string {
	return fmt.Sprintf("%8d %8d %8d %8d %14d %10d", c.Pops, c.Instrs, c.Copies, c.CostCounts[pipeline.VectorInstr], c.CostCounts[pipeline.LaneRead], c.CostCounts[pipeline.WaterfallLoop])
}

// Add adds other to c.
func (c *InstrCounts) Add(other InstrCounts) {
	c.Pops, c.Instrs, c.Copies = c.Pops+other.Pops, c.Instrs+other.Instrs, c.Copies+other.Copies
	for costKind, count := range other.CostCounts {
		c.CostCounts[costKind] += count
	}
}

// CountStepsByKind counts the steps of each kind.
func CountStepsByKind(t *pipeline.Timeline) map[pipeline.StepKind]int {
	counts := map[pipeline.StepKind]int{}
	for id := range t.Last() {
		counts[t.Step(id+1).Rule.Kind]++
	}
	return counts
}

// CountNetChange counts the instructions that group creates and keeps, and the earlier instructions that it erases.
func CountNetChange(t *pipeline.Timeline, group pipeline.StepGroup) (added, removed int) {
	firstCreated := mir.NoInstr
	for _, event := range t.Events(group.First-1, max(group.Last, group.First-1), mir.InstrCreated|mir.InstrErased) {
		switch {
		case event.Kind == mir.InstrCreated:
			added++
			firstCreated = cmp.Or(firstCreated, event.Instr)
		case firstCreated != mir.NoInstr && event.Instr >= firstCreated:
			added--
		default:
			removed++
		}
	}
	return added, removed
}
