package pipeline

import (
	"container/heap"
	"iter"
	"sort"

	"mirstep/mir"
	"mirstep/mir/adt"
	"mirstep/mir/analysis"
)

// A Worklist is a set of instructions that a pass has yet to visit, like SIInstrWorklist. It pops them in the run's
// WorklistOrder.
// Every push is recorded as a cause of the pop, even if the instruction is already on the worklist.
type Worklist struct {
	context         *PassContext
	ready, deferred entryHeap
	members         adt.BitSet
	causes          [][]Cause // by instruction
	causeLists      *adt.Arena[Cause]
	pushCount       int32
	ranks           []int // reverse post-order index, by block
}

// NewWorklist returns an empty worklist.
func (r *PassContext) NewWorklist() *Worklist {
	w := &Worklist{context: r}
	if r.IsRecording() {
		w.causes, w.causeLists = r.AllocScratch[[]Cause](0, 4*r.InstrLimit()), r.Arena[Cause]()
	}
	w.ready.entries = r.AllocScratch[heapEntry](0, r.InstrLimit())
	w.ready.worklist, w.deferred.worklist = w, w
	return w
}

// Push adds instruction i.
func (w *Worklist) Push(i mir.InstrID, cause Cause) { w.push(&w.ready, i, cause) }

// PushDeferred adds instruction i, to be popped only when all remaining entries are deferred.
func (w *Worklist) PushDeferred(i mir.InstrID, cause Cause) { w.push(&w.deferred, i, cause) }

func (w *Worklist) push(q *entryHeap, i mir.InstrID, cause Cause) {
	if w.context.IsRecording() {
		w.causes = adt.Extend(w.causes, int(i)+1)
		w.causes[i] = w.causeLists.Push(w.causes[i], cause)
	}
	if !w.members.Has(int(i)) {
		w.members.Add(int(i))
		w.pushCount++
		q.entries = append(q.entries, heapEntry{i, w.pushCount})
		heap.Fix(q, len(q.entries)-1)
	}
}

// Pop removes the next instruction, and returns it with the causes of its pushes. The pass must then begin a step.
// It skips instructions that were erased while on the worklist.
func (w *Worklist) Pop() (i mir.InstrID, causes []Cause, found bool) {
	for {
		q := &w.ready
		if q.Len() == 0 {
			q = &w.deferred
		}
		if q.Len() == 0 {
			return mir.NoInstr, nil, false
		}
		i = q.entries[0].instr
		heap.Pop(q)
		w.members.Remove(int(i))
		if w.context.IsRecording() {
			causes, w.causes[i] = w.causes[i], nil
		}
		if !w.context.HasInstr(i) {
			continue
		}
		if t := w.context.timeline; t != nil {
			t.worklistEntries = adt.Push(t.worklistEntries, WorklistEntry{Instr: i, Since: causes[0].Step, Until: w.context.currentStep + 1, IsDeferred: q == &w.deferred})
		}
		return i, causes, true
	}
}

func (w *Worklist) popsBefore(a, b heapEntry) bool {
	switch w.context.Order {
	case FirstInFirstOut:
		return a.sequence < b.sequence
	case LastInFirstOut:
		return a.sequence > b.sequence
	}
	f := w.context.Function
	blockA, blockB := f.BlockOf(a.instr), f.BlockOf(b.instr)
	if blockA == blockB {
		return f.ComesBefore(a.instr, b.instr)
	}
	if int(max(blockA, blockB)) < len(w.ranks) && w.ranks[blockA] != w.ranks[blockB] {
		return w.ranks[blockA] < w.ranks[blockB]
	}
	if w.blockRank(blockA) == w.blockRank(blockB) {
		w.ranks = nil
	}
	return w.blockRank(blockA) < w.blockRank(blockB)
}

// IsBefore reports whether instruction i precedes the point at in reverse post-order.
func (w *Worklist) IsBefore(i mir.InstrID, at mir.InsertPoint) bool {
	if f := w.context.Function; f.BlockOf(i) == at.Block {
		return at.Before == mir.NoInstr || f.BlockOf(at.Before) == at.Block && f.ComesBefore(i, at.Before)
	}
	return w.blockRank(w.context.BlockOf(i)) < w.blockRank(at.Block)
}

// blockRank returns the index of b in reverse post-order. The parts of a split block are adjacent in that order,
// so they share its rank until two of them are compared.
func (w *Worklist) blockRank(b mir.BlockID) int {
	f := w.context.Function
	if w.ranks == nil {
		order := analysis.ReversePostOrder(f)
		for block := range mir.BlockID(f.BlockLimit()) {
			w.ranks = append(w.ranks, order.Index(block))
		}
	}
	for newBlock := len(w.ranks); newBlock <= int(b); newBlock++ {
		older := mir.BlockID(newBlock)
		for int(older) >= newBlock {
			older = f.PrevBlock(older)
		}
		w.ranks = append(w.ranks, w.ranks[older])
	}
	return w.ranks[b]
}

type heapEntry struct {
	instr    mir.InstrID
	sequence int32
}

// An entryHeap implements heap.Interface. Worklist passes no values through Push and Pop, since each would allocate.
type entryHeap struct {
	worklist *Worklist
	entries  []heapEntry
}

func (q *entryHeap) Len() int           { return len(q.entries) }
func (q *entryHeap) Less(a, b int) bool { return q.worklist.popsBefore(q.entries[a], q.entries[b]) }
func (q *entryHeap) Swap(a, b int)      { q.entries[a], q.entries[b] = q.entries[b], q.entries[a] }
func (q *entryHeap) Push(e any)         { q.entries = append(q.entries, e.(heapEntry)) }
func (q *entryHeap) Pop() any {
	q.entries = q.entries[:len(q.entries)-1]
	return nil
}

// A WorklistEntry is the range of states in which an instruction is on a worklist.
type WorklistEntry struct {
	Instr mir.InstrID
	// The entry is on the worklist in the states from Since up to, but not including, Until.
	Since, Until StepID
	// IsDeferred marks an entry that is popped only after all others.
	IsDeferred bool
}

// WorklistEntries returns every entry that the worklists had, in the order of their pops.
func (t *Timeline) WorklistEntries() []WorklistEntry { return t.worklistEntries }

// Worklist yields the entries that are on the worklist in state at, in the order of their pops.
func (t *Timeline) Worklist(at StepID) iter.Seq[WorklistEntry] {
	return func(yield func(WorklistEntry) bool) {
		first := sort.Search(len(t.worklistEntries), func(n int) bool { return t.worklistEntries[n].Until > at })
		for _, entry := range t.worklistEntries[first:] {
			if entry.Since <= at && !yield(entry) {
				return
			}
		}
	}
}
