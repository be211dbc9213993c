package longbranch_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"mirstep/fixtures/passtest"
	"mirstep/fixtures/synthetic"
	"mirstep/mips/longbranch"
	"mirstep/pipeline"
)

func TestCachedOffsetsMatchAfterRandomSeeks(t *testing.T) {
	rows := func(panel pipeline.Panel) (all []pipeline.PanelRow) {
		for n := range panel.Len {
			all = append(all, panel.Row(n))
		}
		return all
	}
	random := rand.New(rand.NewPCG(1, 1))
	for n, dialect := range synthetic.DelaySlotDialects {
		for _, passes := range []string{runPassFlag, "-run-pass=unreachable-mbb-elimination,mips-branch-expansion"} {
			for _, timeline := range passtest.RecordTimelines(t, dialect.GenerateFile(n, 4, flowShape), append(slices.Clip(dialect.Flags), passes)...) {
				panels, states := longbranch.Pass.Panel(timeline), timeline.NewComparer()
				for range 30 {
					id := pipeline.StepID(random.IntN(int(timeline.Last()) + 1))
					diff := states.Diff(max(id-1, 0), id)
					if actual, expected := rows(panels(id, diff)), rows(longbranch.ComputeOffsetPanel(timeline, diff.After)); !slices.Equal(actual, expected) {
						t.Fatalf("%s, %s, step %d: the offsets are\n%v, expected\n%v", dialect.Name, passes, id, actual, expected)
					}
				}
			}
		}
	}
}
