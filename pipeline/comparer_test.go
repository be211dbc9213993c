package pipeline_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"mirstep/fixtures/passtest"
	"mirstep/fixtures/synthetic"
	"mirstep/mir"
	"mirstep/mir/diff"
	"mirstep/pipeline"
)

// checkRandomAccess compares the states of a random-access Comparer with a Cursor's, for count pairs of steps from pick.
func checkRandomAccess(t *testing.T, timeline *pipeline.Timeline, count int, pick func() (before, after pipeline.StepID)) {
	t.Helper()
	comparer, cursor := timeline.NewRandomAccessComparer(), timeline.NewCursor()
	for range count {
		before, after := pick()
		if diff := comparer.Diff(before, after); !diff.Before.IsIdenticalTo(cursor.Seek(before)) || !diff.After.IsIdenticalTo(cursor.Seek(after)) {
			t.Fatalf("the diff from step %d to %d has the wrong states", before, after)
		}
	}
}

func TestRandomAccessComparerMatchesCursor(t *testing.T) {
	text := synthetic.DelaySlotDialects[5].GenerateFile(0, 1, synthetic.CFGConfig{Blocks: 3000, Instrs: 10, Exact: true}, "-run-pass=mips-branch-expansion")
	timeline, random := passtest.RecordTimelines(t, text)[0], rand.New(rand.NewPCG(3, 4))
	pickStep := func() pipeline.StepID {
		return pipeline.StepID(random.IntN(int(timeline.Last())/[]int{1, 1, 1000}[random.IntN(3)] + 1))
	}
	checkRandomAccess(t, timeline, 30, func() (before, after pipeline.StepID) { return pickStep(), timeline.Last() - pickStep() })
}

func TestRandomAccessComparerMatchesCursorAtEnds(t *testing.T) {
	timeline := passtest.RecordTimelines(t, synthetic.GenerateSGPRCopies(synthetic.CPUs[3], 7, 1, 8000))[0]
	last, random := timeline.Last(), rand.New(rand.NewPCG(1, 0))
	pickStep := func() pipeline.StepID {
		return [...]pipeline.StepID{0, 1, last - 1, last, random.N(last), random.N(last)}[random.IntN(6)]
	}
	checkRandomAccess(t, timeline, 60, func() (before, after pipeline.StepID) { return pickStep(), pickStep() })
}

// The rows of a large function are aligned in two halves, and its unified diff as a whole.
func TestLargeDiffRowsMatchUnifiedDiff(t *testing.T) {
	flow := synthetic.CFGConfig{Blocks: 7000, Instrs: 10, Exact: true}
	for _, text := range []string{synthetic.DelaySlotDialects[5].GenerateFile(7, 1, flow, "-run-pass=mips-branch-expansion"),
		synthetic.SSADialects[0].GenerateFile(7, 1, flow, "-run-pass=early-tailduplication")} {
		timeline := passtest.RecordTimelines(t, text)[0]
		comparer, last := timeline.NewComparer(), timeline.Last()
		for _, steps := range [][2]pipeline.StepID{{0, last}, {last, 0}, {last / 3, last / 2}, {last - 2, last - 1}} {
			stateDiff := comparer.Diff(steps[0], steps[1])
			var beforeInstrs, afterInstrs []mir.InstrID
			var unified strings.Builder
			removedCount, addedCount := 0, 0
			for _, row := range stateDiff.AppendRows(nil) {
				beforeInstrs, afterInstrs = append(beforeInstrs, row.Before), append(afterInstrs, row.After)
				if row.Change != diff.Unchanged && row.Change != diff.Added {
					removedCount++
				}
				if row.Change != diff.Unchanged && row.Change != diff.Removed {
					addedCount++
				}
			}
			isNone := func(i mir.InstrID) bool { return i == mir.NoInstr }
			if !slices.Equal(slices.DeleteFunc(beforeInstrs, isNone), slices.Collect(stateDiff.Before.AllInstrs())) || !slices.Equal(slices.DeleteFunc(afterInstrs, isNone), slices.Collect(stateDiff.After.AllInstrs())) {
				t.Fatalf("steps %v: the rows do not list each state in order", steps)
			}
			if err := stateDiff.WriteUnified(&unified, "a", "b"); err != nil || strings.Count(unified.String(), "\n-") != removedCount || strings.Count(unified.String(), "\n+") != 1+addedCount {
				t.Fatalf("steps %v: the text has other changes than the rows, or %v", steps, err)
			}
		}
	}
}

func TestDiffOfDistantStatesListsEveryChange(t *testing.T) {
	generic := synthetic.GenerateGenericMIR(synthetic.CPUs[3], 7, 1, synthetic.GenericConfig{Blocks: 20, Exact: true, Instrs: 150, BasicOpcodesOnly: true})
	for _, text := range []string{
		synthetic.GenerateSGPRCopies(synthetic.CPUs[3], 7, 1, 2000),
		strings.Replace(generic, "regbankselect", "amdgpu-regbankselect,amdgpu-regbanklegalize", 1),
		synthetic.PostRADialects[1].GenerateFile(7, 1, synthetic.CFGConfig{Blocks: 2000, Instrs: 1, Exact: true}, "-run-pass=tailduplication"),
	} {
		timeline := passtest.RecordTimelines(t, text)[0]
		comparer, last := timeline.NewComparer(), timeline.Last()
		for _, steps := range [][2]pipeline.StepID{{0, last}, {last / 9, last}, {0, last - 1}, {last, 0}, {last - 1, last / 9}} {
			diff, unchangedCount := comparer.Diff(steps[0], steps[1]), 0
			for i := range mir.InstrID(timeline.FinalState.InstrLimit()) {
				contains := func(instrs []mir.InstrID) bool { _, found := slices.BinarySearch(instrs, i); return found }
				isInBefore, isInAfter := diff.Before.HasInstr(i), diff.After.HasInstr(i)
				if moved := isInBefore && isInAfter && contains(diff.Added); contains(diff.Removed) != (isInBefore && !isInAfter || moved) || contains(diff.Added) != (isInAfter && !isInBefore || moved) {
					t.Fatalf("steps %v: instruction %d is listed wrongly as removed or added", steps, i)
				} else if isInBefore && isInAfter && !moved && !contains(diff.Changed) {
					unchangedCount++
					if diff.Before.Opcode(i) != diff.After.Opcode(i) || !slices.Equal(diff.Before.Operands(i), diff.After.Operands(i)) {
						t.Fatalf("steps %v: the change of %s is not listed", steps, diff.Before.InstrText(i))
					}
				}
			}
			// The instructions that are neither removed nor added have the same order in both states.
			listUnmoved := func(f *mir.Function, others []mir.InstrID) []mir.InstrID {
				return slices.DeleteFunc(slices.Collect(f.AllInstrs()), func(i mir.InstrID) bool { _, found := slices.BinarySearch(others, i); return found })
			}
			if unchangedCount == 0 || !slices.Equal(listUnmoved(diff.Before, diff.Removed), listUnmoved(diff.After, diff.Added)) {
				t.Fatalf("steps %v: %d instructions are kept, or a move is not listed", steps, unchangedCount)
			}
		}
	}
}
