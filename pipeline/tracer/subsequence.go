package tracer

import "slices"

// markIncreasingSubsequence marks a longest increasing subsequence of the values that are not negative.
func markIncreasingSubsequence(values []int) []bool {
	// ends[k] is the index at which the best subsequence of length k+1 ends.
	var ends []int
	predecessors := make([]int, len(values))
	for n, value := range values {
		if value < 0 {
			continue
		}
		length, _ := slices.BinarySearchFunc(ends, value, func(end, value int) int { return values[end] - value })
		predecessors[n] = -1
		if length > 0 {
			predecessors[n] = ends[length-1]
		}
		if length == len(ends) {
			ends = append(ends, n)
		}
		ends[length] = n
	}
	marks := make([]bool, len(values))
	if len(ends) > 0 {
		for n := ends[len(ends)-1]; n >= 0; n = predecessors[n] {
			marks[n] = true
		}
	}
	return marks
}
