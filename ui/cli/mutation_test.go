package cli

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mirstep/fixtures"
	"mirstep/fixtures/synthetic"
)

var mutantCount = flag.Int("mutants", 400, "how many damaged files to give to each command")

var locatedError = regexp.MustCompile(`:\d+:\d+: `)

// The test's own time limit catches a hang, and -v names the seed.
func TestNoCommandCrashesOnMutatedInput(t *testing.T) {
	catalogue, directory, readable := fixtures.All(), t.TempDir(), 0
	clean, mutated := filepath.Join(directory, "clean"), filepath.Join(directory, "damaged")
	for n := range *mutantCount {
		seed := int(*seed) + n
		text := synthetic.GenerateForAnyPass(seed / 2)
		if seed%2 == 0 {
			text = catalogue[seed/2%len(catalogue)].Source.Text
		}
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			for path, text := range map[string]string{clean: text, mutated: synthetic.CorruptFile(text, uint64(seed))} {
				if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
					t.Fatal(err)
				}
			}
			if _, diagnostics, status := runMirstep("", "run", mutated); status == statusOK {
				readable++
			} else if !locatedError.MatchString(diagnostics) && !strings.Contains(diagnostics, "-run-pass") {
				t.Errorf("the error has no place: %s", diagnostics)
			}
			for _, command := range []string{"run -as-llc", "run -verify-machineinstrs", "run -verify-behaviour", "trace", "trace -json -as-llc", "diff", "why", "why %3",
				"why bb.1", "history %2", "orders", "banks", "export", "export -step 1 -format fixture", "export -format dot", "equiv " + clean} {
				if _, diagnostics, status := runMirstep("", slices.Insert(strings.Fields(command), 1, mutated)...); status != statusOK && diagnostics == "" && !strings.HasPrefix(command, "equiv") {
					t.Errorf("%s fails without a word", command)
				} else if strings.Contains(diagnostics, "internal error") {
					t.Errorf("%s: %s", command, diagnostics)
				}
			}
		})
	}
	t.Logf("%d of %d went through their pass", readable, *mutantCount)
	if readable < *mutantCount/3 {
		t.Error("too few mutants reach a pass")
	}
}
