package adt

import "sort"

// LongestIncreasingSubsequence returns the indices of a longest strictly increasing subsequence of values. It skips negative
// values.
func LongestIncreasingSubsequence(values []int32) []int32 {
	var ends []int32 // ends[k] is the index of the smallest last element of a subsequence of length k+1
	previous := make([]int32, len(values))
	for n, value := range values {
		if value < 0 {
			continue
		}
		k := len(ends)
		if k > 0 && values[ends[k-1]] >= value {
			k = sort.Search(k, func(k int) bool { return values[ends[k]] >= value })
		}
		if k > 0 {
			previous[n] = ends[k-1]
		}
		if k == len(ends) {
			ends = append(ends, 0)
		}
		ends[k] = int32(n)
	}
	for k := len(ends) - 1; k > 0; k-- {
		ends[k-1] = previous[ends[k]]
	}
	return ends
}
