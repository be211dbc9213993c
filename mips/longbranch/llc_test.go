package longbranch_test

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"mirstep/fixtures/llvmtest"
	"mirstep/fixtures/passtest"
	"mirstep/fixtures/synthetic"
)

var (
	firstSeed = flag.Int("seed", 0, "the first seed of generated functions")
	seedCount = flag.Int("seeds", 60, "how many functions to generate for each dialect")
)

const runPassFlag = "-run-pass=mips-branch-expansion"

var flowShape = synthetic.CFGConfig{Blocks: 10, Instrs: 4, UnreachableBlocks: 1}

func forEachConfig(t *testing.T, test func(t *testing.T, text string, flags []string)) {
	for n, dialect := range synthetic.DelaySlotDialects {
		t.Run(dialect.Name, func(t *testing.T) {
			t.Parallel()
			text := dialect.GenerateFile(*firstSeed+n**seedCount, *seedCount, flowShape)
			test(t, text, slices.Concat(dialect.Flags, []string{runPassFlag}))
			test(t, text, slices.Concat(dialect.Flags, []string{runPassFlag, "-force-mips-long-branch"}))
			test(t, strings.ReplaceAll(text, ".space 65500", ".space 268435400"), slices.Concat(dialect.Flags, []string{runPassFlag}))
		})
	}
}

func TestOutputMatchesLLC(t *testing.T) {
	forEachConfig(t, func(t *testing.T, text string, flags []string) {
		if changed := passtest.CompareWithLLC(t, text, flags...).Changed; changed < *seedCount/4 {
			t.Errorf("only %d functions change", changed)
		}
	})
}

func TestEveryStepVerifies(t *testing.T) {
	forEachConfig(t, func(t *testing.T, text string, flags []string) {
		for _, timeline := range passtest.RecordTimelines(t, text, flags...) {
			passtest.CheckTimelineInvariants(t, timeline)
		}
	})
}

func TestNaClOutputMatchesLLC19(t *testing.T) {
	text := synthetic.DelaySlotDialects[5].GenerateFile(*firstSeed, *seedCount, flowShape)
	for _, model := range []string{"static", "pic"} {
		flags := []string{"-mtriple=mipsel-none-nacl", "-mcpu=mips32r2", "-relocation-model=" + model, runPassFlag}
		actual := llvmtest.ExtractBodies(passtest.RunPasses(t, text, append(flags, "-as-llc")...))
		for name, expected := range llvmtest.ExtractBodies(llvmtest.CaptureStdout(t, text, "llc-19", append(flags, "-x", "mir")...)) {
			llvmtest.ExpectSameText(t, name, strings.TrimSpace(actual[name]), strings.TrimSpace(expected))
		}
	}
}
