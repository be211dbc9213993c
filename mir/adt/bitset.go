package adt

import (
	"iter"
	"math/bits"
	"slices"
)

// A BitSet is a set of small non-negative integers, like LLVM's BitVector. The zero value is empty.
type BitSet []uint64

// BitSetOf returns the set of members.
func BitSetOf[T ~int32](members []T) (set BitSet) {
	for _, n := range members {
		set.Add(int(n))
	}
	return set
}

// IsEmpty reports whether the set has no member.
func (b BitSet) IsEmpty() bool {
	return !slices.ContainsFunc(b, func(word uint64) bool { return word != 0 })
}

// Has reports whether n is in the set.
func (b BitSet) Has(n int) bool { return n>>6 < len(b) && b[n>>6]>>(n&63)&1 != 0 }

// Add inserts n.
func (b *BitSet) Add(n int) {
	if n>>6 >= len(*b) {
		*b = Extend(*b, n>>6+1)
	}
	(*b)[n>>6] |= 1 << (n & 63)
}

// Remove deletes n.
func (b BitSet) Remove(n int) {
	if n>>6 < len(b) {
		b[n>>6] &^= 1 << (n & 63)
	}
}

// All yields the members in ascending order.
func (b BitSet) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range b {
			for ; word != 0; word &= word - 1 {
				if !yield(i<<6 + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}

// FirstCommon returns the smallest member of both b and other.
func (b BitSet) FirstCommon(other BitSet) (n int, found bool) {
	for i := range min(len(b), len(other)) {
		if word := b[i] & other[i]; word != 0 {
			return i<<6 + bits.TrailingZeros64(word), true
		}
	}
	return 0, false
}

// SortedSet sorts items in place and removes duplicates. A long slice is sorted through a BitSet, which is faster.
func SortedSet[T ~int32 | ~uint32](items []T) []T {
	if len(items) < 2 {
		return items
	} else if len(items) < 256 {
		slices.Sort(items)
		return slices.Compact(items)
	}
	minimum := slices.Min(items)
	var set BitSet
	for _, item := range items {
		set.Add(int(item - minimum))
	}
	items = items[:0]
	for n := range set.All() {
		items = append(items, minimum+T(n))
	}
	return items
}
