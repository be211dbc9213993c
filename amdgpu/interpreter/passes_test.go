package interpreter_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"mirstep/fixtures"
	"mirstep/fixtures/llvmtest"
	"mirstep/fixtures/passtest"
	"mirstep/fixtures/synthetic"
	"mirstep/mir"
	"mirstep/mir/equiv"
	"mirstep/pipeline"
	"mirstep/pipeline/validate"
	"mirstep/ui/cli"
)

var (
	firstSeed = flag.Int("seed", 0, "the first seed of generated functions")
	seedCount = flag.Int("seeds", 12, "how many functions to generate for each CPU")
	corpus    = flag.String("corpus", "", "the conformance corpus, whose sgpr suite then replaces the generated functions")
)

func alwaysContinue() bool { return true }

func compareFunctions(u *pipeline.Unit, before, after *mir.Function) *equiv.Verdict {
	return equiv.Compare(before, after, validate.InterpreterFor(u), validate.InterpreterFor(u), alwaysContinue)
}

// forEachSelectedFile calls visit with each file of selected MIR: the corpus with -corpus, and otherwise llc's output for generated IR.
func forEachSelectedFile(t *testing.T, visit func(text string, flags ...string)) {
	if *corpus == "" {
		for n, cpu := range []string{"tahiti", "gfx900", "gfx1100"} {
			flags := []string{"-mtriple=amdgcn", "-mcpu=" + cpu}
			visit(llvmtest.MustRunLLC(t, synthetic.GenerateIR(uint64(*firstSeed+n), *seedCount, 30, true),
				append(flags, "-x", "ir", "-stop-before=si-fix-sgpr-copies")...), flags...)
		}
		return
	}
	paths, _ := filepath.Glob(filepath.Join(*corpus, "sgpr", "*.mir"))
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		name := strings.TrimSuffix(path, ".mir")
		visit(string(text), "-mcpu="+name[strings.LastIndexByte(name, '-')+1:])
	}
}

// expectNoDifference runs the passes in flags on text, and fails if one changes the behaviour of a function.
// It returns the number of changed instructions, and how many of those were executed.
func expectNoDifference(t *testing.T, text string, flags ...string) (changed, executed int) {
	t.Helper()
	for _, timeline := range passtest.RecordTimelines(t, text, flags...) {
		for _, c := range validate.CheckEquivalence(timeline, alwaysContinue) {
			changed, executed = changed+c.ChangedCount, executed+c.ExecutedCount
			if c.Difference != nil {
				t.Errorf("%v @%s: %s\n%v", flags, timeline.FinalState.Name, validate.DescribeEquivalence(timeline, c), c.Difference)
			}
		}
	}
	return changed, executed
}

func TestEachOrderPreservesBehaviour(t *testing.T) {
	t.Parallel()
	var changed, executed atomic.Int64
	t.Cleanup(func() {
		t.Logf("%d of %d changed instructions were executed", executed.Load(), changed.Load())
		if !t.Skipped() && (executed.Load() < changed.Load()*9/10 || changed.Load() == 0) {
			t.Error("expected at least 90% of the changed instructions to be executed")
		}
	})
	forEachSelectedFile(t, func(text string, flags ...string) {
		t.Run(flags[len(flags)-1], func(t *testing.T) {
			t.Parallel()
			for _, order := range pipeline.WorklistOrders {
				changedCount, executedCount := expectNoDifference(t, text,
					append(flags, "-order="+order.String(), "-run-pass=si-fix-sgpr-copies")...)
				changed.Add(int64(changedCount))
				executed.Add(int64(executedCount))
			}
			expectNoDifference(t, text, append(flags,
				"-run-pass=si-fix-sgpr-copies,early-tailduplication,peephole-opt,unreachable-mbb-elimination")...)
		})
	})
}

// The rewrites of si-fix-sgpr-copies cross-check the operation table: each scalar operation must equal its VALU replacement.
func TestVALURewritesPreserveBehaviour(t *testing.T) {
	// These functions copy any vector value to an SGPR, which is correct only if the value is uniform.
	uniform := strings.NewReplacer("COPY $vgpr0", "V_MOV_B32_e32 $sgpr5, implicit $exec", "COPY $vgpr1", "COPY $sgpr6")
	divergent := regexp.MustCompile(`= (?:V_WRITELANE_B32|BUFFER_ATOMIC_\w+) (%\d+).*`)
	for n, cpu := range synthetic.CPUs {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			t.Parallel()
			text := uniform.Replace(synthetic.GenerateSGPRCopies(cpu, *firstSeed+n**seedCount, *seedCount, 12))
			expectNoDifference(t, divergent.ReplaceAllString(text, "= COPY $1"))
		})
	}
}

func TestTargetIndependentPassesPreserveBehaviour(t *testing.T) {
	for _, dialect := range append(synthetic.PeepholeDialects[2:], synthetic.SSADialects...) {
		if strings.Contains(dialect.Flags[0], "amdgcn") {
			text := dialect.GenerateFile(*firstSeed, *seedCount, synthetic.CFGConfig{Blocks: 6, Instrs: 8, UnreachableBlocks: 1})
			// A random write to exec would enable lanes whose registers are undefined.
			text = regexp.MustCompile(`(?m)^ *\$exec\w* = .*\n`).ReplaceAllString(text, "")
			expectNoDifference(t, text, append(dialect.Flags,
				"-run-pass=unreachable-mbb-elimination,peephole-opt,early-tailduplication")...)
		}
	}
}

func TestMiscompileIsAttributedToItsStep(t *testing.T) {
	for _, name := range []string{"phi-reads-phi", "physical-copy-dropped"} {
		f, _ := fixtures.Lookup(name)
		expectNoDifference(t, f.Source.Text)
		timeline := passtest.RecordTimelines(t, f.Source.Text, "-bug", name)[0]
		if c := validate.CheckEquivalence(timeline, alwaysContinue)[0]; c.Difference == nil ||
			timeline.Step(c.Step).BugStatus() != pipeline.BugReproduced {
			t.Errorf("%s: %s", name, validate.DescribeEquivalence(timeline, c))
		}
	}
}

func TestCorpusLLCOutputIsEquivalentToInput(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(*corpus, "sgpr", "*.mir"))
	if *corpus == "" {
		t.Skip("needs -corpus")
	}
	for _, path := range paths {
		name := strings.TrimSuffix(path, ".mir")
		var out strings.Builder
		args := []string{"equiv", path, name + ".want", "-mcpu=" + name[strings.LastIndexByte(name, '-')+1:]}
		if cli.Main(args, passtest.Targets, cli.Streams{Out: &out, Err: &out}) != 0 || !strings.Contains(out.String(), "equivalent on") {
			t.Errorf("%s: %s", path, &out)
		}
	}
}

func TestLLCMiscompilesAreDetected(t *testing.T) {
	for name, program := range map[string]string{"phi-reads-phi": "llc-22", "physical-copy-dropped": "llc-16"} {
		f, _ := fixtures.Lookup(name)
		before := passtest.RecordTimelines(t, f.Source.Text)[0]
		flags := []string{"-mtriple=amdgcn", "-mcpu=gfx900"}
		output := llvmtest.CaptureStdout(t, f.Source.Text, program, append(flags, "-x=mir", "-run-pass="+before.Unit.Passes[0].Name)...)
		if verdict := compareFunctions(before.Unit, before.Input(),
			passtest.RecordTimelines(t, output, append(flags, "-run-pass=none")...)[0].FinalState); verdict.Difference == nil {
			t.Errorf("%s: %v", name, verdict)
		}
	}
}
