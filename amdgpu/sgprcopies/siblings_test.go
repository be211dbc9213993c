package sgprcopies_test

import (
	"runtime"
	"strings"
	"testing"

	"mirstep/fixtures/passtest"
	"mirstep/fixtures/synthetic"
	"mirstep/pipeline/explain"
)

var chainFlags = []string{"-mtriple=amdgcn", "-mcpu=gfx900", "-run-pass=si-fix-sgpr-copies"}

func TestCopiesWithSharedUsersMatchLLC(t *testing.T) {
	var text strings.Builder
	for n := range 300 {
		chain := synthetic.CopyChain{Copies: 2 + n%23, Sources: 1 + n%7, Shuffled: n%2 == 0, ForkPercent: n % 5 * 20}
		text.WriteString(chain.GenerateFunction(*firstSeed + n))
	}
	passtest.CompareWithLLC(t, text.String(), chainFlags...)
}

func TestCopyChainAllocatesLinearMemory(t *testing.T) {
	measureBytes := func(chain synthetic.CopyChain) uint64 {
		text := chain.GenerateFunction(0)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		timeline := passtest.RecordTimelines(t, text, chainFlags...)[0]
		if len(explain.RankRootCopies(timeline)) == 0 {
			t.Fatal("no copy was blamed")
		}
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	const small, factor = 400, 4
	for _, sources := range []int{1, factor * small} {
		smallBytes := measureBytes(synthetic.CopyChain{Copies: small, Sources: min(sources, small), Shuffled: true})
		largeBytes := measureBytes(synthetic.CopyChain{Copies: factor * small, Sources: sources, Shuffled: true})
		if largeBytes > 3*factor*smallBytes/2 {
			t.Errorf("%d sources: %d copies allocate %d bytes, and %d copies %d", sources, small, smallBytes, factor*small, largeBytes)
		}
	}
}
