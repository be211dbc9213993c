package regbank_test

import (
	"strings"
	"testing"

	"mirstep/fixtures/synthetic"
)

func TestUniformityOfNestedCyclesMatchesLLC(t *testing.T) {
	var text strings.Builder
	for n := range 400 {
		chain := synthetic.BranchChain{Blocks: 4 + n%37, DivergentPercent: 5 + n%3*10, Backward: n%2 == 0}
		text.WriteString(chain.GenerateFunction(*firstSeed + n))
	}
	checkUniformityMatchesLLC(t, text.String(), "-mtriple=amdgcn", "-mcpu=gfx900")
}
