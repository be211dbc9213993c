package interpreter_test

// Except for knownMiscompiles, llc's passes are correct on these programs, so any difference is a false positive.

import (
	"flag"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"mirstep/fixtures/llvmtest"
	"mirstep/fixtures/passtest"
	"mirstep/pipeline/compilation"
	"mirstep/pipeline/options"
	"mirstep/pipeline/validate"
)

var sampleSize = flag.Int("sample", 8, "the number of corpus files from which to check one function around every SSA pass; 0 checks all functions of all files")

// knownMiscompiles maps each function of the corpus that llc 22 miscompiles to the responsible pass.
// See TestFoldOperandsOrMiscompileIsDetected.
var knownMiscompiles = map[string]string{"k692": "si-fold-operands"}

// passCounts counts pairs of a function and an SSA pass that changes it.
type passCounts struct {
	sync.Mutex
	functions, passes, checked int
	changed, executed          int
}

// verifySSAPasses compiles an IR file with llc 22, adds the verdicts to counts, and returns the passes that were checked.
// function names the function to check, or is "" for all.
func verifySSAPasses(t *testing.T, counts *passCounts, function string, llcArgs ...string) (checked map[string]bool) {
	t.Helper()
	options, err := options.ParseCommandLine(nil, passtest.Targets)
	if err != nil {
		t.Fatal(err)
	}
	options.Function = function
	command := append([]string{llvmtest.FindLLC(t), "-stop-before=phi-node-elimination"}, llcArgs...)
	_, comp, err := compilation.Load(compilation.InputSpec{Command: command}, nil, options, passtest.Targets)
	if err != nil {
		t.Fatal(err)
	}
	defer comp.Close()
	timelines, err := comp.WaitForTimelines(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	checked = map[string]bool{}
	for _, timeline := range timelines {
		verdicts := validate.CheckEquivalence(timeline, alwaysContinue)
		counts.Lock()
		counts.functions++
		for _, c := range verdicts {
			switch {
			case c.Difference != nil && knownMiscompiles[timeline.FinalState.Name] == compilation.DumpsOf(timeline).Steps[c.Step].Pass.Argument:
				counts.checked++
			case c.Difference != nil:
				t.Errorf("@%s: %s: %v", timeline.FinalState.Name, c.Pass, c.Difference)
			case c.UncheckedReason == nil:
				counts.checked, counts.changed, counts.executed = counts.checked+1, counts.changed+c.ChangedCount, counts.executed+c.ExecutedCount
				checked[compilation.DumpsOf(timeline).Steps[c.Step].Pass.Argument] = true
			case strings.Contains(c.UncheckedReason.Error(), "LLVM IR"):
				continue
			default:
				t.Logf("@%s: %s", timeline.FinalState.Name, validate.DescribeEquivalence(timeline, c))
			}
			counts.passes++
		}
		counts.Unlock()
	}
	return checked
}

func TestCorpusHasNoFalsePositiveAroundSSAPasses(t *testing.T) {
	if *corpus == "" {
		t.Skip("needs -corpus")
	}
	var counts passCounts
	t.Cleanup(func() {
		t.Logf("%d functions: %d of %d changing passes checked, with %d of %d changed instructions executed", counts.functions,
			counts.checked, counts.passes, counts.executed, counts.changed)
		if counts.checked < counts.passes*9/10 || counts.checked == 0 {
			t.Error("expected a verdict for at least 90% of the changing passes")
		}
	})
	paths, _ := filepath.Glob(filepath.Join(*corpus, "source", "*.ll")) // the pattern is valid
	cpuSuffix := regexp.MustCompile(`-(gfx\w+|tahiti)\.ll$`)
	paths = slices.DeleteFunc(paths, func(path string) bool { return !cpuSuffix.MatchString(path) })
	if *sampleSize > 0 {
		rand.New(rand.NewPCG(uint64(*firstSeed), 0)).Shuffle(len(paths), func(a, b int) { paths[a], paths[b] = paths[b], paths[a] })
		paths = paths[:min(*sampleSize, len(paths))]
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			llcArgs := []string{"-mcpu=" + cpuSuffix.FindStringSubmatch(path)[1], path}
			if strings.HasPrefix(filepath.Base(path), "generated") {
				llcArgs = append(llcArgs, "-mtriple=amdgcn--")
			}
			verifySSAPasses(t, &counts, sampleFunction(t, path), llcArgs...)
		})
	}
}

// sampleFunction returns the name of a random function in an IR file, or "" if all are to be checked.
func sampleFunction(t *testing.T, path string) string {
	if *sampleSize == 0 {
		return ""
	}
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	definitions := regexp.MustCompile(`(?m)^define [^@]*@(\w+)\(`).FindAllSubmatch(text, -1)
	return string(definitions[rand.New(rand.NewPCG(uint64(*firstSeed), uint64(len(text)))).IntN(len(definitions))][1])
}

func TestEncodingsHaveNoFalsePositive(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ file, cpu, passes string }{
		{"encodings", "tahiti", "si-load-store-opt si-fold-operands stack-coloring"},
		{"encodings", "gfx803", "si-load-store-opt si-peephole-sdwa"},
		{"encodings", "gfx90a", "si-load-store-opt si-peephole-sdwa"},
		{"encodings", "gfx1030", "si-load-store-opt si-peephole-sdwa"},
		{"encodings", "gfx1200", "si-load-store-opt si-fold-operands stack-coloring"},
		{"dpp", "gfx900", "gcn-dpp-combine"},
		{"dpp", "gfx1100", "gcn-dpp-combine"},
	} {
		t.Run(c.file+"/"+c.cpu, func(t *testing.T) {
			t.Parallel()
			path, err := filepath.Abs(filepath.Join("testdata", c.file+".ll"))
			if err != nil {
				t.Fatal(err)
			}
			var counts passCounts
			checked := verifySSAPasses(t, &counts, "", "-mtriple=amdgcn", "-mcpu="+c.cpu, path)
			for pass := range strings.FieldsSeq(c.passes) {
				if !checked[pass] {
					t.Errorf("%s was not checked", pass)
				}
			}
			if counts.checked != counts.passes {
				t.Errorf("%d of %d changing passes were checked", counts.checked, counts.passes)
			}
		})
	}
}

// si-fold-operands of llc 22 folds `x | ~0` to x, but the result must be all ones.
func TestFoldOperandsOrMiscompileIsDetected(t *testing.T) {
	const input = `---
name: f
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $vgpr0, $vgpr1
    %0:vgpr_32 = COPY $vgpr0
    %1:vgpr_32 = COPY $vgpr1
    %2:vgpr_32 = V_MOV_B32_e32 0, implicit $exec
    %3:vgpr_32 = V_NOT_B32_e32 %2, implicit $exec
    %4:vgpr_32 = V_OR_B32_e64 %1, %3, implicit $exec
    DS_WRITE_B32_gfx9 %0, %4, 0, 0, implicit $exec
    S_ENDPGM 0
...
`
	flags := []string{"-mtriple=amdgcn", "-mcpu=gfx1100"}
	output := llvmtest.MustRunLLC(t, input, append(flags, "-run-pass=si-fold-operands")...)
	before, after := passtest.RecordTimelines(t, input, append(flags, "-run-pass=none")...)[0], passtest.RecordTimelines(t,
		output, append(flags, "-run-pass=none")...)[0]
	if verdict := compareFunctions(before.Unit, before.FinalState, after.FinalState); verdict.Difference == nil {
		t.Errorf("%v:\n%s", verdict, llvmtest.ExtractBodies(output)["f"])
	}
}
