package mir

import (
	"reflect"
	"slices"
	"sync"

	"mirstep/mir/adt"
)

// largeTableLen is the length from which a table no longer fits in the L1 and L2 caches.
const largeTableLen = 8192

// copyTable returns a copy of table, in the memory of old if that is large enough.
func copyTable[T any](old, table []T) []T {
	capacity := emptyWithCapacityFor(old, table)
	// On many processors Go uses non-temporal stores for copies of several megabytes, which can be 50% slower.
	for part := range slices.Chunk(table, largeTableLen/2) {
		capacity = append(capacity, part...)
	}
	return capacity
}

// reuseTable returns a table with one zero element and at least the given spare capacity, in the memory of old if possible. A new
// table gets several times that capacity, because untouched pages cost nothing.
func reuseTable[T any](old []T, capacity int) []T {
	const mostSpare = 4 << 20
	if cap(old) <= capacity {
		return make([]T, 1, 1+capacity+min(3*capacity, mostSpare))
	}
	clear(old[:1])
	return old[:1]
}

func emptyWithCapacityFor[T any](old, table []T) []T {
	if cap(old) < len(table) {
		return make([]T, 0, len(table)+len(table)/4)
	}
	return old[:0]
}

// allocFunction returns an empty function with capacity for the given numbers of instructions and operands.
func allocFunction(instrs, operands int) *Function {
	old := functionPool.Get().(*Function)
	return old.transferArenas(&Function{tables: tables{instrs: reuseTable(old.instrs, instrs), positions: reuseTable(old.positions, instrs),
		operands: reuseTable(old.operands, operands), links: reuseTable(old.links, operands),
		regs: reuseTable(old.regs, instrs)[:0], hints: old.hints[:0], blocks: reuseTable(old.blocks, instrs/8+8)}})
}

// transferArenas resets the arenas of the released function f, and gives them to next.
func (f *Function) transferArenas(next *Function) *Function {
	next.arenas = f.arenas.reset()
	next.blockLists = next.Arena[BlockID]()
	return next
}

// functionPool holds released functions. Page faults on new memory cost more than parsing into it.
var functionPool = sync.Pool{New: func() any { return new(Function) }}

// Release makes the memory of f available to the next function. Neither f nor memory from its arenas may be used afterwards.
func (f *Function) Release() { functionPool.Put(f) }

// An arenaSet holds the arenas of one function, by element type.
type arenaSet struct {
	sync.Mutex
	byType map[reflect.Type]interface{ Reset() }
}

func (all *arenaSet) reset() *arenaSet {
	if all == nil {
		return &arenaSet{byType: map[reflect.Type]interface{ Reset() }{}}
	}
	for _, a := range all.byType {
		a.Reset()
	}
	return all
}

func (all *arenaSet) get[T any]() *adt.Arena[T] {
	a, found := all.byType[reflect.TypeFor[T]()].(*adt.Arena[T])
	if !found {
		a = new(adt.Arena[T])
		all.byType[reflect.TypeFor[T]()] = a
	}
	return a
}

// Arena returns f's arena for T. Only the goroutine that parses or edits f may use it.
func (f *Function) Arena[T any]() *adt.Arena[T] {
	f.arenas.Lock()
	defer f.arenas.Unlock()
	return f.arenas.get[T]()
}

// AllocScratch is like make, but the slice is valid only until f is released. It is safe for concurrent use.
func (f *Function) AllocScratch[T any](length, capacity int) []T {
	f.arenas.Lock()
	defer f.arenas.Unlock()
	return f.arenas.get[T]().Alloc(length, capacity)
}
