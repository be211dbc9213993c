package tracer

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestMarkIncreasingSubsequenceIsLongest(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		values := random.Perm(random.IntN(12))
		// lengths[n] is that of the longest subsequence that ends at n. The value 0 becomes a negative one, which is left out.
		lengths, expected := make([]int, len(values)), 0
		for n := range values {
			values[n]--
			for earlier := range n {
				if values[earlier] < values[n] {
					lengths[n] = max(lengths[n], lengths[earlier])
				}
			}
			if values[n] >= 0 {
				lengths[n]++
			}
			expected = max(expected, lengths[n])
		}
		var marked []int
		for n, isMarked := range markIncreasingSubsequence(values) {
			if isMarked {
				marked = append(marked, values[n])
			}
		}
		if len(marked) != expected || !slices.IsSorted(marked) || slices.Contains(marked, -1) {
			t.Errorf("%v gives %v; expected %d values", values, marked, expected)
		}
	}
}
