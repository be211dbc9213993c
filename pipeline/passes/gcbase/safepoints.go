package gcbase

// Pairing the pointers that are live across each safepoint with their bases.

import (
	"slices"

	"mirstep/mir"
	"mirstep/mir/adt"
	"mirstep/mir/target"
)

// A liveRange is the range of one pointer within one block.
type liveRange struct {
	value target.Reg
	index int
	// lastUse is NoInstr if the pointer is live out.
	lastUse mir.InstrID
}

// findBasePointers pairs each pointer that is live across one of safepoints with a base. It corresponds to LLVM's
// findLiveReferences, analyzeParsePointLiveness and findBasePointers. As in LLVM, the arguments of the call itself count as live.
//
// A pointer is visited once, and again only after a safepoint that has it as deopt state, where it is its own base.
func (p *baseFinder) findBasePointers(safepoints []mir.InstrID) {
	l := p.computeLiveInValues()
	var ranges []liveRange
	var unresolved [][]liveRange
	for len(safepoints) > 0 {
		b, count := p.BlockOf(safepoints[0]), 1
		for count < len(safepoints) && p.BlockOf(safepoints[count]) == b {
			count++
		}
		blockSafepoints := safepoints[:count]
		safepoints, unresolved = safepoints[count:], adt.Extend(unresolved, count+1)
		for n := range count + 1 {
			unresolved[n] = unresolved[n][:0]
		}
		ranges = l.appendLiveRanges(ranges[:0], b)
		for _, s := range ranges {
			if p.info(s.value).isResolved {
				continue
			}
			first := 0
			if def := p.VRegDef(s.value); p.BlockOf(def) == b {
				first, _ = slices.BinarySearchFunc(blockSafepoints, def, func(safepoint, def mir.InstrID) int {
					if p.ComesBefore(def, safepoint) {
						return 1
					}
					return -1
				})
			}
			unresolved[first] = append(unresolved[first], s)
		}
		for n, safepoint := range blockSafepoints {
			unresolved[n+1] = p.processSafepoint(safepoint, unresolved[n], unresolved[n+1], ranges)
		}
	}
}

// appendLiveRanges appends the live ranges of b, in the order of the live sets of LLVM's findLiveSetAtInst.
func (l *liveness) appendLiveRanges(ranges []liveRange, b mir.BlockID) []liveRange {
	for _, r := range l.openSet(l.liveOut[b]) {
		ranges = append(ranges, liveRange{r, len(ranges), mir.NoInstr})
	}
	for n, r := range l.used[b] {
		if l.marks[r.Index()] != l.generation {
			ranges = append(ranges, liveRange{r, len(ranges), l.lastUses[b][n]})
		}
	}
	for _, s := range ranges {
		l.info(s.value).liveIndex = int32(s.index)
	}
	return ranges
}

// processSafepoint finds the bases of the unresolved pointers that are live across safepoint. It returns next, extended by the
// deopt state of safepoint, which the next safepoint must resolve.
func (p *baseFinder) processSafepoint(safepoint mir.InstrID, unresolved, next, ranges []liveRange) []liveRange {
	var deoptState []target.Reg
	for _, o := range p.Operands(safepoint) {
		if o.Is(mir.InDeoptState) && p.IR().IsGCPointer(o) && !p.info(o.Reg()).isDeoptState {
			p.info(o.Reg()).isDeoptState, deoptState = true, append(deoptState, o.Reg())
		}
	}
	unresolved = slices.DeleteFunc(unresolved, func(s liveRange) bool {
		return s.lastUse != mir.NoInstr && p.ComesBefore(s.lastUse, safepoint) || p.info(s.value).isDeoptState || p.info(s.value).isResolved
	})
	if len(unresolved)+len(deoptState) == 0 {
		return next
	}
	slices.SortFunc(unresolved, func(a, b liveRange) int { return a.index - b.index })
	cause := p.beginSafepoint(safepoint, deoptState, unresolved)
	for _, r := range deoptState {
		p.recordPair(r, mir.Use(r))
		p.info(r).isDeoptState, p.info(r).isResolved = false, false
		p.SetDecidingStep(r)
		next = append(next, ranges[p.info(r).liveIndex])
	}
	for _, s := range unresolved {
		base, _ := p.findBasePointer(mir.Use(s.value), safepoint, cause)
		p.recordPair(s.value, base)
		p.info(s.value).isResolved = true
	}
	return next
}

// recordPair records that derived has the given base at the current safepoint.
func (p *baseFinder) recordPair(derived target.Reg, base mir.Operand) {
	if p.info(derived).pairedBase == (mir.Operand{}) {
		p.derivedPointers = append(p.derivedPointers, derived)
	}
	p.info(derived).pairedBase = base
	if p.IsRecording() {
		p.panels.pairs = append(p.panels.pairs, basePair{derived, base, p.CurrentStep()})
	}
}
