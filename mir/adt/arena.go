package adt

import (
	"reflect"
)

// An Arena allocates slices of one type from large chunks, like LLVM's BumpPtrAllocator. Reset lets the next function reuse the
// memory, which avoids page faults and garbage collection. It is not safe for concurrent use.
type Arena[T any] struct {
	chunk []T
	// chunk[:used] is allocated. chunk[:dirty] may hold stale values from before Reset.
	used, dirty int
}

// Alloc returns a zeroed slice with the given length and at least the given capacity.
func (a *Arena[T]) Alloc(length, capacity int) []T {
	capacity = max(capacity, length)
	if capacity > len(a.chunk)-a.used {
		a.startChunk(capacity)
	}
	list := a.chunk[a.used : a.used+length : a.used+capacity]
	// New memory is already zero, but a page that is read before it is written faults twice.
	if a.used < a.dirty || length < 32<<10 {
		clear(list)
	}
	a.used += capacity
	return list
}

// startChunk replaces the current chunk with one that holds capacity elements and some spare ones.
func (a *Arena[T]) startChunk(capacity int) {
	const minimum, maximum = 2 << 10, 256 << 10 // bytes
	size := int(reflect.TypeFor[T]().Size())
	spare := min(max(2*len(a.chunk), capacity, minimum/size), maximum/size)
	*a = Arena[T]{chunk: make([]T, capacity+spare)}
}

// New returns a pointer to a copy of value.
func (a *Arena[T]) New(value T) *T {
	stored := &a.Alloc(0, 1)[:1][0]
	*stored = value
	return stored
}

// Concat returns a new slice with the elements of list followed by extra.
func (a *Arena[T]) Concat(list []T, extra ...T) []T {
	return append(append(a.Alloc(0, len(list)+len(extra)), list...), extra...)
}

// Push is like append, but allocates from the arena.
func (a *Arena[T]) Push(list []T, value T) []T {
	if len(list) == cap(list) {
		list = append(a.Alloc(0, max(2*len(list), 2)), list...)
	}
	return append(list, value)
}

// Reset frees all slices at once, and keeps the current chunk for reuse.
func (a *Arena[T]) Reset() { a.used, a.dirty = 0, max(a.used, a.dirty) }
