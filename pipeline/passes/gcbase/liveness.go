package gcbase

// The GC pointers that are live across each safepoint. They are listed in LLVM's order, which determines the numbers in new
// names.

import (
	"slices"

	"mirstep/mir"
	"mirstep/mir/adt"
	"mirstep/mir/target"
)

// A setBuilder builds sets of values as lists in insertion order. All sets share one table of marks, so only the set that was
// opened last can be added to.
type setBuilder struct {
	marks      []int32
	generation int32
	lists      *adt.Arena[target.Reg]
}

// openSet makes set the one that add appends to, and returns it.
func (s *setBuilder) openSet(set []target.Reg) []target.Reg {
	s.generation++
	for _, r := range set {
		s.marks[r.Index()] = s.generation
	}
	return set
}

// add appends to the open set those of values that it lacks.
func (s *setBuilder) add(set []target.Reg, values ...target.Reg) []target.Reg {
	for _, r := range values {
		if s.marks[r.Index()] != s.generation {
			s.marks[r.Index()], set = s.generation, s.lists.Push(set, r)
		}
	}
	return set
}

// A liveness holds the live GC pointers of each block. It corresponds to LLVM's GCPtrLivenessData.
type liveness struct {
	*baseFinder
	setBuilder
	// By BlockID: the pointers that the block uses, ordered from its end; its live-in pointers; its live-out pointers.
	used, liveIn, liveOut [][]target.Reg
	// lastUses is parallel to used, and holds the last instruction that uses each pointer.
	lastUses  [][]mir.InstrID
	defBlocks []mir.BlockID // by value number
}

// forEachUse visits the instructions of b in reverse, and yields the GC pointers that each uses, deopt state first.
func (l *liveness) forEachUse(b mir.BlockID, yield func(mir.InstrID, target.Reg)) {
	for i := l.LastInstr(b); i != mir.NoInstr && l.Opcode(i) != target.PHI; i = l.PrevInstr(i) {
		operands := l.Operands(i)
		for _, flags := range [...]mir.RegFlags{mir.InDeoptState, 0} {
			for _, o := range operands {
				if o.Flags == flags && l.IR().IsGCPointer(o) {
					yield(i, o.Reg())
				}
			}
		}
	}
}

// computeLiveIn returns the union of first and second, without the values that b defines (LLVM's computeKillSet).
func (l *liveness) computeLiveIn(b mir.BlockID, first, second []target.Reg) []target.Reg {
	set := l.openSet(l.liveIn[b][:0])
	if maxCount := len(first) + len(second); cap(set) < maxCount {
		set = l.lists.Alloc(0, maxCount+maxCount/2)
	}
	for _, values := range [...][]target.Reg{first, second} {
		for _, r := range values {
			if l.marks[r.Index()] != l.generation && l.defBlocks[r.Index()] != b {
				l.marks[r.Index()], set = l.generation, append(set, r)
			}
		}
	}
	return set
}

// computeLiveInValues solves the liveness of all GC pointers, as LLVM's function of this name does.
func (p *baseFinder) computeLiveInValues() *liveness {
	limit := p.BlockLimit()
	l := &liveness{baseFinder: p, marks: make([]int32, p.NumVirtRegs()), lists: p.regLists, defBlocks: make([]mir.BlockID, p.NumVirtRegs()),
		lastUses: make([][]mir.InstrID, limit), used: make([][]target.Reg, limit), liveIn: make([][]target.Reg, limit), liveOut: make([][]target.Reg, limit)}
	for index := range l.defBlocks {
		l.defBlocks[index] = p.BlockOf(p.VRegDef(target.VirtualReg(index)))
	}
	var worklist []mir.BlockID
	var isQueued adt.BitSet
	pushPreds := func(b mir.BlockID) {
		for _, pred := range slices.Backward(p.Block(b).Preds) {
			if !isQueued.Has(int(pred)) {
				isQueued.Add(int(pred))
				worklist = append(worklist, pred)
			}
		}
	}
	phiUses := l.collectPHIUses()
	for _, b := range p.Layout() {
		l.openSet(nil)
		l.forEachUse(b, func(i mir.InstrID, r target.Reg) {
			l.used[b] = l.add(l.used[b], r)
			if len(l.used[b]) > len(l.lastUses[b]) {
				l.lastUses[b] = p.instrLists.Push(l.lastUses[b], i)
			}
		})
		l.openSet(nil)
		for _, edge := range p.Block(b).Succs {
			l.liveOut[b] = l.add(l.liveOut[b], phiUses[[2]mir.BlockID{b, edge.To}]...)
		}
		l.liveIn[b] = l.computeLiveIn(b, l.used[b], l.liveOut[b])
		if len(l.liveIn[b]) > 0 {
			pushPreds(b)
		}
	}
	for len(worklist) > 0 {
		b := worklist[len(worklist)-1]
		worklist = worklist[:len(worklist)-1]
		isQueued.Remove(int(b))
		oldCount := len(l.openSet(l.liveOut[b]))
		for _, edge := range p.Block(b).Succs {
			l.liveOut[b] = l.add(l.liveOut[b], l.liveIn[edge.To]...)
		}
		if l.hasNewLiveIn(b, oldCount) {
			l.liveIn[b] = l.computeLiveIn(b, l.liveOut[b], l.used[b])
			pushPreds(b)
		}
	}
	return l
}

// hasNewLiveIn reports whether a live-out value of b, from index oldCount on, must be added to its live-in set.
func (l *liveness) hasNewLiveIn(b mir.BlockID, oldCount int) bool {
	if len(l.liveOut[b]) == oldCount {
		return false
	}
	l.openSet(l.liveIn[b])
	return slices.ContainsFunc(l.liveOut[b][oldCount:], func(r target.Reg) bool { return l.defBlocks[r.Index()] != b && l.marks[r.Index()] != l.generation })
}

// collectPHIUses returns the GC pointers that phis use on each edge {pred, succ}. It corresponds to LLVM's computeLiveOutSeed.
func (l *liveness) collectPHIUses() map[[2]mir.BlockID][]target.Reg {
	phiUses := make(map[[2]mir.BlockID][]target.Reg, l.BlockLimit())
	for _, b := range l.Layout() {
		for phi := range l.PHIs(b) {
			for inputs := l.IR().Inputs(phi); len(inputs) > 1; inputs = inputs[2:] {
				if edge := [2]mir.BlockID{inputs[1].Block(), b}; l.IR().IsGCPointer(inputs[0]) {
					phiUses[edge] = l.lists.Push(phiUses[edge], inputs[0].Reg())
				}
			}
		}
	}
	return phiUses
}
