package sgprcopies_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// generateM0Function returns a function of mostly M0 definitions, with loops, waterfall loops and, for some seeds, unreachable
// code.
func generateM0Function(seed int) string {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	blockCount, clobberInterval, hasUnreachableBlocks := 2+random.IntN(24), 2+random.IntN(30), seed%5 == 0
	text := fmt.Sprintf("---\nname: f%d\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    %%0:vgpr_32 = IMPLICIT_DEF\n    %%1:vreg_128 = IMPLICIT_DEF\n", seed)
	for b := 1; b <= blockCount; b++ {
		text += fmt.Sprintf("  bb.%d:\n", b)
		for n := range random.IntN(4) {
			switch kind := random.IntN(3 * clobberInterval); {
			case kind == 0:
				text += "    SI_INIT_M0 8, implicit-def $m0\n"
			case kind == 1:
				text += "    $m0 = IMPLICIT_DEF\n"
			case kind == 2 && !hasUnreachableBlocks: // llc crashes on a waterfall loop in unreachable code
				text += fmt.Sprintf("    %%%d:sgpr_128 = COPY %%1\n    BUFFER_STORE_DWORD_OFFSET %%0, %%%[1]d, 0, 0, 0, 0, implicit $exec\n", 4*b+n)
			default:
				text += "    SI_INIT_M0 -1, implicit-def $m0\n    S_SENDMSG 1, implicit $exec, implicit $m0\n"
			}
		}
		switch target := min(max(1, b-2+random.IntN(8)), blockCount+1); {
		case hasUnreachableBlocks && random.IntN(8) == 0:
			text += fmt.Sprintf("    S_BRANCH %%bb.%d\n", target)
		case random.IntN(3) > 0:
			text += fmt.Sprintf("    S_CBRANCH_EXECZ %%bb.%d, implicit $exec\n", target)
		}
	}
	return text + fmt.Sprintf("  bb.%d:\n    S_ENDPGM 0\n...\n", blockCount+1)
}

func TestM0InitMergingMatchesLLC(t *testing.T) {
	var text strings.Builder
	for n := range 10 * *seedCount {
		text.WriteString(generateM0Function(*firstSeed + n))
	}
	assertMatchesLLC(t, text.String(), []string{"-mtriple=amdgcn", "-mcpu=gfx803"})
}
