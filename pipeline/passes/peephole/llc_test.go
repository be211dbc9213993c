package peephole_test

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

func forEachConfig(t *testing.T, test func(t *testing.T, text string, flags []string)) {
	for n, dialect := range synthetic.PeepholeDialects {
		t.Run(dialect.Name, func(t *testing.T) {
			t.Parallel()
			text := dialect.GenerateFile(*firstSeed+n**seedCount, *seedCount, synthetic.CFGConfig{Blocks: 5, Instrs: 16, UnreachableBlocks: 1})
			for _, passFlags := range [][]string{nil, {"-disable-adv-copy-opt", "-disable-non-allocatable-phys-copy-opt"}, {"-rewrite-phi-limit=2", "-recurrence-chain-limit=1"}} {
				test(t, text, slices.Concat(dialect.Flags, passFlags, []string{"-run-pass=peephole-opt"}))
			}
		})
	}
}

func TestMatchesLLC(t *testing.T) {
	forEachConfig(t, func(t *testing.T, text string, flags []string) {
		tally := passtest.CompareWithLLC(t, text, flags...)
		if tally.Changed < *seedCount/2 {
			t.Errorf("the pass changes %d of %d functions, expected at least half", tally.Changed, *seedCount)
		}
	})
}

func TestEveryStepIsSound(t *testing.T) {
	rules := map[string]bool{}
	for _, dialect := range synthetic.PeepholeDialects {
		text := dialect.GenerateFile(*firstSeed, *seedCount, synthetic.CFGConfig{Blocks: 5, Instrs: 16, UnreachableBlocks: 1})
		for _, timeline := range passtest.RecordTimelines(t, text, append(slices.Clip(dialect.Flags), "-run-pass=peephole-opt")...) {
			passtest.CheckTimelineInvariants(t, timeline)
			for id := range timeline.Last() {
				rules[timeline.Step(id+1).Rule.Name] = true
			}
		}
	}
	for _, rule := range []string{"source", "bitcast", "no-source", "repeated", "copy-back", "same-constant", "recurrence",
		"constant-move", "constant-factor", "constant-addend", "non-zero", "one-bit", "bit-test"} {
		if !rules[rule] {
			t.Errorf("no step has the rule %s", rule)
		}
	}
}
