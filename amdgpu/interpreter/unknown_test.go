package interpreter

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

// A bit that propagate reports as known must have the same value for all values of the unknown source bits.
func TestPropagationMarksEveryBitThatCanChange(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, mnemonic := range slices.Sorted(maps.Keys(operations())) {
		s := lookupSignature(mnemonic)
		if s.propagation == (propagation{}) {
			continue
		}
		for range 300 {
			var sources [3]value
			var perturbed [3]uint64
			for n := range s.sourceCount {
				width := s.sourceWidths[n]
				if s.readsCondition && n == s.sourceCount-1 {
					width = 1
				}
				// The unknown bits are one contiguous range, which can be empty.
				unknown := lowBitsMask(random.IntN(width+1)) << random.IntN(width) * uint64(random.IntN(2))
				sources[n] = value{random.Uint64() >> random.IntN(64), unknown}.and(lowBitsMask(width))
				perturbed[n] = sources[n].bits ^ random.Uint64()&sources[n].unknown
			}
			unknown, _ := s.propagation.propagate(s.compute, sources)
			original, _ := s.compute(sources[0].bits, sources[1].bits, sources[2].bits)
			other, _ := s.compute(perturbed[0], perturbed[1], perturbed[2])
			if missed := (original ^ other) &^ unknown & lowBitsMask(s.resultWidth); missed != 0 {
				t.Fatalf("%s of %#x: bits %#x can change", mnemonic, sources, missed)
			}
		}
	}
}
