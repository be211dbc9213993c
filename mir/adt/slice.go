// Package adt has the generic containers and algorithms that the other packages share, like LLVM's ADT library:
// bit sets, arenas, and growth policies for large slices.
package adt

// Push is like append, but grows table by growthFactor. Page faults dominate the cost of a large table, and append, which grows
// by a quarter and clears the new capacity, touches five times the final size.
func Push[T any](table []T, value T) []T { return append(Reserve(table, 1), value) }

// growthFactor is the ratio of a reallocated table's capacity to its required length.
const growthFactor = 4

// Reserve returns table, reallocated if necessary, with capacity for extra more elements.
func Reserve[T any](table []T, extra int) []T {
	if need := len(table) + extra; need > cap(table) {
		return reallocate(table, growthFactor*need)
	}
	return table
}

func reallocate[T any](table []T, capacity int) []T { return append(make([]T, 0, capacity), table...) }

// Extend returns table padded with zero values to at least the given length.
func Extend[T any](table []T, length int) []T {
	if length > cap(table) {
		return reallocate(table, 2*length)[:length]
	} else if length > len(table) {
		clear(table[len(table):length])
		return table[:length]
	}
	return table
}

// Grow increases the length of *table by extra, and returns the new elements. They may hold stale values.
func Grow[T any](table *[]T, extra int) []T {
	old := len(*table)
	if old+extra > cap(*table) {
		*table = reallocate(*table, growthFactor*(old+extra))
	}
	*table = (*table)[:old+extra]
	return (*table)[old:]
}
