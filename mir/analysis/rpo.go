package analysis

import (
	"slices"
	"sync"

	"mirstep/mir"
	"mirstep/mir/adt"
)

// An RPO is the reverse post-order of a function's blocks (ReversePostOrderTraversal).
type RPO struct {
	// Blocks lists the reachable blocks.
	Blocks  []mir.BlockID
	indices []int32
}

// dfsBuffers is the reusable memory of a depth-first search.
type dfsBuffers struct {
	// spans holds, by BlockID, the range of targets with the block's unvisited successors.
	spans          []struct{ next, end int32 }
	targets, stack []mir.BlockID
}

var dfsBufferPool = sync.Pool{New: func() any { return new(dfsBuffers) }}

// ReversePostOrder computes the order for f. It visits successors in list order, as LLVM does. Unreachable blocks get the highest
// indices, in layout order.
func ReversePostOrder(f *mir.Function) RPO {
	order := RPO{Blocks: make([]mir.BlockID, 0, f.BlockLimit()), indices: make([]int32, f.BlockLimit())}
	if len(f.Layout()) == 0 {
		return order
	}
	// Copying the edges to one array first avoids a dependent cache miss at each block of a large function.
	buffers := dfsBufferPool.Get().(*dfsBuffers)
	defer dfsBufferPool.Put(buffers)
	spans, targets := adt.Extend(buffers.spans[:0], f.BlockLimit()), buffers.targets[:0]
	for b := range mir.BlockID(f.BlockLimit()) {
		spans[b].next = int32(len(targets))
		for _, edge := range f.Block(b).Succs {
			targets = adt.Push(targets, edge.To)
		}
		spans[b].end = int32(len(targets))
	}
	const seen = -1
	order.indices[f.Layout()[0]] = seen
	buffers.spans, buffers.targets, buffers.stack = spans, targets, slices.Grow(buffers.stack, f.BlockLimit())
	for stack := append(buffers.stack, f.Layout()[0]); len(stack) > 0; {
		top := stack[len(stack)-1]
		if remaining := &spans[top]; remaining.next < remaining.end {
			to := targets[remaining.next]
			remaining.next++
			if order.indices[to] != seen {
				order.indices[to], stack = seen, append(stack, to)
			}
			continue
		}
		order.Blocks, stack = append(order.Blocks, top), stack[:len(stack)-1]
	}
	slices.Reverse(order.Blocks)
	for n, b := range f.Layout() {
		order.indices[b] = int32(len(order.Blocks) + n)
	}
	for n, b := range order.Blocks {
		order.indices[b] = int32(n)
	}
	return order
}

// Index returns the position of b in the order.
func (o RPO) Index(b mir.BlockID) int { return int(o.indices[b]) }

// IsReachable reports whether b is reachable from the entry block.
func (o RPO) IsReachable(b mir.BlockID) bool { return o.Index(b) < len(o.Blocks) }
