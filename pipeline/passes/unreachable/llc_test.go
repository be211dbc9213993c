package unreachable_test

import (
	"flag"
	"slices"
	"testing"

	"mirstep/fixtures/passtest"
	"mirstep/fixtures/synthetic"
)

var (
	firstSeed = flag.Int("seed", 0, "the first seed of generated functions")
	seedCount = flag.Int("seeds", 150, "how many functions to generate for each dialect")
)

var flowConfig = synthetic.CFGConfig{Blocks: 14, Instrs: 3, UnreachableBlocks: 4}

func forEachConfig(t *testing.T, test func(t *testing.T, text string, flags []string)) {
	for _, dialects := range [][]synthetic.Dialect{synthetic.SSADialects, synthetic.PostRADialects} {
		for n, dialect := range dialects {
			t.Run(dialect.Name, func(t *testing.T) {
				t.Parallel()
				text := dialect.GenerateFile(*firstSeed+n**seedCount, *seedCount, flowConfig)
				test(t, text, slices.Concat(dialect.Flags, []string{"-run-pass=unreachable-mbb-elimination"}))
			})
		}
	}
}

func TestMatchesLLC(t *testing.T) {
	forEachConfig(t, func(t *testing.T, text string, flags []string) {
		tally := passtest.CompareWithLLC(t, text, flags...)
		if tally.Changed < *seedCount/4 {
			t.Errorf("the pass changes %d of %d functions, expected at least a quarter", tally.Changed, *seedCount)
		}
	})
}

func TestEveryStepIsSound(t *testing.T) {
	forEachConfig(t, func(t *testing.T, text string, flags []string) {
		for _, timeline := range passtest.RecordTimelines(t, text, flags...) {
			passtest.CheckTimelineInvariants(t, timeline)
		}
	})
}
