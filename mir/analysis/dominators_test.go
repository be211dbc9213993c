package analysis_test

import (
	"testing"

	"mirstep/mir"
	"mirstep/mir/analysis"
	"mirstep/mir/internal/mirtest"
)

func TestDominatorsAgreeWithReachability(t *testing.T) {
	for seed := range 20 {
		f := mirtest.GenerateFunction(t, seed, 150)
		dominators := analysis.NewDominatorTree(f)
		for _, removed := range f.Layout() {
			// A block dominates exactly those that cannot be reached without it.
			reached := map[mir.BlockID]bool{}
			for stack := []mir.BlockID{f.Layout()[0]}; len(stack) > 0; stack = stack[1:] {
				if b := stack[0]; b != removed && !reached[b] {
					reached[b] = true
					for _, edge := range f.Block(b).Succs {
						stack = append(stack, edge.To)
					}
				}
			}
			for _, b := range f.Layout() {
				if dominators.Dominates(removed, b) == reached[b] {
					t.Fatalf("seed %d: Dominates(%s, %s) disagrees with reachability", seed, f.BlockName(removed), f.BlockName(b))
				}
			}
		}
	}
}
