package taildup_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"mirstep/fixtures/passtest"
	"mirstep/fixtures/synthetic"
)

var (
	firstSeed = flag.Int("seed", 0, "the first seed of generated functions")
	seedCount = flag.Int("seeds", 150, "how many functions to generate for each dialect")
)

const (
	runEarlyPass = "-run-pass=early-tailduplication"
	runLatePass  = "-run-pass=tailduplication"
)

var flowConfig = synthetic.CFGConfig{Blocks: 14, Instrs: 3, UnreachableBlocks: 4}

func forEachConfig(t *testing.T, test func(t *testing.T, text string, flags []string)) {
	runDialects := func(dialects []synthetic.Dialect, pass string) {
		for n, dialect := range dialects {
			for _, passFlags := range [][]string{{pass}, {pass, "-tail-dup-size=6"},
				{pass, "-tail-dup-size=4", "-tail-dup-indirect-size=3", "-tail-dup-pred-size=1", "-tail-dup-succ-size=1"}} {
				t.Run(dialect.Name+strings.Join(passFlags, ""), func(t *testing.T) {
					t.Parallel()
					test(t, dialect.GenerateFile(*firstSeed+n**seedCount, *seedCount, flowConfig), slices.Concat(dialect.Flags, passFlags))
				})
			}
		}
	}
	runDialects(synthetic.SSADialects, runEarlyPass)
	runDialects(synthetic.PostRADialects, runLatePass)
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

const returnOnlyMIR = "---\nname: f\nbody: |\n  bb.0:\n    PseudoReturn $ra\n...\n"

func TestUnsupportedConfigIsReported(t *testing.T) {
	for flags, expected := range map[string]string{
		"-mtriple=x86_64 " + runLatePass:                  "`mirstep -- llc …` records llc's own pass",
		"-mtriple=mips -mattr=+mips16 " + runLatePass:     "needs branch analysis",
		"-mtriple=mips -tail-dup-size=big " + runLatePass: "-tail-dup-size takes a number",
	} {
		in, err := passtest.OpenInput(returnOnlyMIR, strings.Fields(flags)...)
		if err == nil {
			unit, _ := in.PrepareUnit(in.Functions[0], in.Config)
			err = unit.Run()
		}
		if !strings.Contains(fmt.Sprint(err), expected) {
			t.Errorf("%s: got error %v, expected one that contains %q", flags, err, expected)
		}
	}
}

func TestPHIThatReadsPHIKeepsCurrentIterationValue(t *testing.T) {
	text, err := os.ReadFile("../../../fixtures/bugs/phi-reads-phi.mir")
	if err != nil {
		t.Fatal(err)
	}
	flags := []string{"-mtriple=amdgcn", "-mcpu=gfx900", runEarlyPass}
	passtest.CompareWithLLC(t, string(text), flags...)
	timeline := passtest.RecordTimelines(t, string(text), flags...)[0]
	passtest.CheckTimelineInvariants(t, timeline)
	// %8 lags by one iteration, so it must read the operand of the multiplication, not its result.
	f := timeline.FinalState
	lagging, _ := f.FindVReg("%8")
	product, _ := f.FindVReg("%6")
	if f.Operand(f.VRegDef(lagging), 1).Reg() != f.Operand(f.VRegDef(product), 1).Reg() || len(timeline.AvoidedBugSteps) != 1 {
		t.Errorf("expected %%8 to read the operand of %%6 and one step to avoid the bug, got steps %v in:\n%s", timeline.AvoidedBugSteps, passtest.FormatFunction(f))
	}
}
