package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mirstep/mir"
	"mirstep/mir/adt"
	"mirstep/mir/format"
	"mirstep/pipeline"
)

// CostCounts holds a number of instructions for each pipeline.CostKind.
type CostCounts [pipeline.NoCost]int

// Blame is the cost of one root copy: the instructions that only it caused, and those that other roots caused too.
type Blame struct {
	Root              pipeline.StepID
	Exclusive, Shared CostCounts
}

// RankRootCopies sorts the root copies by the instructions of the result that they caused, highest cost first.
// A shared instruction counts in full for each of its roots.
func RankRootCopies(t *pipeline.Timeline) []Blame {
	graph := newBlameGraph(t)
	if len(graph.roots) == 0 {
		return nil
	}
	var counted adt.BitSet
	countInstr := func(id pipeline.StepID, i mir.InstrID) {
		if !t.FinalState.HasInstr(i) || counted.Has(int(i)) || !graph.hasRoot(id) {
			return
		}
		counted.Add(int(i))
		if costKind := t.Unit.CostOf(t.FinalState.Opcode(i)); costKind != pipeline.NoCost {
			graph.addCost(id, costKind)
		}
	}
	for id := pipeline.StepID(1); id <= t.Last(); id++ {
		for i := t.Step(id - 1).InstrLimit(); i < t.Step(id).InstrLimit(); i++ {
			countInstr(id, i)
		}
	}
	for id := pipeline.StepID(1); id <= t.Last(); id++ {
		// Count an instruction whose opcode was changed in place, which the loop above misses.
		if s := t.Step(id); graph.hasRoot(id) && t.Unit.CostOf(s.Opcode) == pipeline.NoCost && s.NewOpcode != s.Opcode {
			countInstr(id, s.Instr)
		}
	}
	blames := graph.sumByRoot()
	ranked := slices.DeleteFunc(blames, func(b Blame) bool { return b.Exclusive == CostCounts{} && b.Shared == CostCounts{} })
	slices.SortFunc(ranked, func(a, b Blame) int {
		first, second := a.sortKey(), b.sortKey()
		return cmp.Or(slices.Compare(second[:], first[:]), cmp.Compare(a.Root, b.Root))
	})
	return ranked
}

// sortKey orders by waterfall loops, which cost the most, then by all other instructions, then by the exclusive ones.
func (b Blame) sortKey() [3]int {
	exclusive := b.Exclusive[pipeline.VectorInstr] + b.Exclusive[pipeline.LaneRead]
	return [3]int{b.Exclusive[pipeline.WaterfallLoop] + b.Shared[pipeline.WaterfallLoop], exclusive + b.Shared[pipeline.VectorInstr] + b.Shared[pipeline.LaneRead], exclusive}
}

// RootCopies returns the ranking as a table whose rows link to the roots' steps, followed by the waterfall loops.
// Vector code or a loop for a uniform value is unnecessary, since a lane read would suffice.
func RootCopies(t *pipeline.Timeline) *pipeline.Explanation {
	ranked := RankRootCopies(t)
	var steps []pipeline.StepID
	for _, b := range ranked {
		steps = append(steps, b.Root)
	}
	steps = append(steps, listLoopSteps(t)...)
	terms := t.Unit.Target.Terms()
	headline := "Instructions caused by each root copy: its own, and those shared with other roots"
	switch {
	case len(ranked) > 0:
	case len(steps) > 0:
		headline = "The waterfall loops"
	case t.Unit.HasWorklist():
		headline = fmt.Sprintf("No copy caused a %s instruction, a %s or a waterfall loop.", terms.VectorUnit, terms.LaneRead)
	default:
		headline = "No step created a waterfall loop."
	}
	miscompiled := findMiscompiledRoots(t)
	e := pipeline.NewStepList(headline, steps, func(n int, id pipeline.StepID) pipeline.LinkText {
		if n >= len(ranked) {
			return pipeline.LinkText{Sentence: describeLoop(t, id)}
		}
		return pipeline.LinkText{Details: []string{formatBlameRow(t, ranked[n], miscompiled.Has(int(id)))}}
	})
	if len(ranked) > 0 {
		e.TableHeader = []string{
			fmt.Sprintf("%12s  %13s  %10s", terms.VectorUnit, terms.LaneRead, "waterfall"),
			"  own shared     own shared  own shared  value      root copy",
		}
	}
	return e
}

func formatBlameRow(t *pipeline.Timeline, b Blame, isMiscompiled bool) string {
	row, value := make([]byte, 0, 128), lookupRootUniformity(t, b.Root)
	for costKind, width := range [pipeline.NoCost]int{pipeline.VectorInstr: 5, pipeline.LaneRead: 7, pipeline.WaterfallLoop: 4} {
		row = append(appendRightAligned(row, b.Exclusive[costKind], width), ' ')
		row = append(appendRightAligned(row, b.Shared[costKind], len("shared")), ' ')
	}
	row = t.AppendInstr(format.Append(row, " ", value.String(), strings.Repeat(" ", 11-len(value.String()))), b.Root)
	row = b.Root.Append(append(t.Step(b.Root).BlockNumber.Append(append(row, " in "...)), ", step "...))
	// Only vector code and loops can be unnecessary. A lane read of a uniform value keeps its users scalar.
	row = append(row, t.FormatSourceSuffix(b.Root)...)
	switch {
	case isMiscompiled:
		row = append(row, ": miscompile"...)
	case !value.IsKnown || value.IsDivergent || !b.has(pipeline.VectorInstr) && !b.has(pipeline.WaterfallLoop):
	case b.has(pipeline.LaneRead) && !b.has(pipeline.WaterfallLoop):
		row = format.Append(row, ": only its ", t.Unit.Target.Terms().VectorUnit, " code is unnecessary")
	default:
		row = append(row, ": unnecessary"...)
	}
	return string(row)
}

func appendRightAligned(buf []byte, count, width int) []byte {
	digits := strconv.Itoa(count)
	return format.Append(buf, strings.Repeat(" ", max(width-len(digits), 0)), digits)
}

func (b Blame) has(costKind pipeline.CostKind) bool {
	return b.Exclusive[costKind]+b.Shared[costKind] > 0
}

// lookupRootUniformity returns the uniformity of a root copy. For a copy to a physical register, it is that of the source of the
// lane read that step id inserts.
func lookupRootUniformity(t *pipeline.Timeline, id pipeline.StepID) pipeline.RegUniformity {
	if s := t.Step(id); s.Reg.IsVirtual() || t.Step(id-1).InstrLimit() == s.InstrLimit() {
		return t.Uniformity.Lookup(s.Reg)
	}
	source, value := t.Uniformity.FindReadSource(t.Step(id - 1).InstrLimit())
	if source.IsPhysical() {
		return pipeline.RegUniformity{IsKnown: true, IsDivergent: true}
	}
	return value
}

// findMiscompiledRoots returns the steps with a warning, and their direct causes.
func findMiscompiledRoots(t *pipeline.Timeline) (steps adt.BitSet) {
	for _, w := range t.Warnings() {
		steps.Add(int(w.Step))
		for _, cause := range t.Causes(w.Step) {
			steps.Add(int(cause.Step))
		}
	}
	return steps
}
