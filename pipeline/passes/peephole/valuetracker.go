package peephole

// Tracking a value back through copy-like instructions and PHIs.

import (
	"slices"

	"mirstep/mir"
	"mirstep/mir/target"
)

// A regSubRegPair is a register with an optional subregister index.
type regSubRegPair struct {
	reg    target.Reg
	subReg target.SubReg
}

func pairOf(o mir.Operand) regSubRegPair { return regSubRegPair{o.Reg(), o.SubReg()} }

func (v regSubRegPair) useOperand() mir.Operand { return mir.Use(v.reg).WithSubReg(v.subReg) }

// A sourceLink says that a value comes from source through the instruction def. For a PHI with several incoming values,
// isMultiSource is true and all of them are sources. It corresponds to an entry of LLVM's RewriteMap: a ValueTrackerResult.
type sourceLink struct {
	regSubRegPair
	def           mir.InstrID
	opcode        target.Opcode
	source        regSubRegPair
	isMultiSource bool
	// previous is 1 + the index of the previous link for the same register, or 0.
	previous int32
}

// A stopReason says why a search ended. stopMessages describes each.
type stopReason uint8

const (
	notStopped stopReason = iota
	stopFound
	stopComputed
	stopUndefined
	stopPhysReg
	stopSubRegMismatch
	stopOpaqueBitcast
	stopAdvCopyDisabled
	stopPHILimit
	stopPHICycle
	stopSameSource
	stopCopyCycle
)

// A valueTracker finds the sources of values, and holds the links of its last search. It corresponds to LLVM's ValueTracker.
type valueTracker struct {
	f                 *mir.Function
	disableAdvCopyOpt bool
	phiLimit          int

	links         []sourceLink
	lastLinkOfReg []int32 // by virtual register: 1 + the index of its last link, or 0
	worklist      []regSubRegPair
	// current is the value that the search is at, or at which it ended.
	current regSubRegPair
}

func newValueTracker(f *mir.Function, disableAdvCopyOpt bool, phiLimit int) valueTracker {
	return valueTracker{f: f, disableAdvCopyOpt: disableAdvCopyOpt, phiLimit: phiLimit, lastLinkOfReg: f.AllocScratch[int32](f.NumVirtRegs(), 0)}
}

// findLink returns the link of v in the last search, or nil.
func (t *valueTracker) findLink(v regSubRegPair) *sourceLink {
	if !v.reg.IsVirtual() || v.reg.Index() >= len(t.lastLinkOfReg) {
		return nil
	}
	for n := t.lastLinkOfReg[v.reg.Index()]; n != 0; n = t.links[n-1].previous {
		if t.links[n-1].subReg == v.subReg {
			return &t.links[n-1]
		}
	}
	return nil
}

func (t *valueTracker) addLink(l sourceLink) {
	t.lastLinkOfReg = append(t.lastLinkOfReg, make([]int32, max(l.reg.Index()+1-len(t.lastLinkOfReg), 0))...)
	l.previous, t.lastLinkOfReg[l.reg.Index()] = t.lastLinkOfReg[l.reg.Index()], int32(len(t.links)+1)
	t.links = append(t.links, l)
}

// findNextSource searches every path from start for the nearest source that can be coalesced with the subregister subReg of a
// register of the given class. It returns stopFound if each path has one.
func (t *valueTracker) findNextSource(start regSubRegPair, class target.RegClass, subReg target.SubReg) stopReason {
	for _, l := range t.links {
		t.lastLinkOfReg[l.reg.Index()] = 0
	}
	t.links, t.worklist = t.links[:0], append(t.worklist[:0], start)
	for phiCount := 0; len(t.worklist) > 0; {
		t.current, t.worklist = t.worklist[len(t.worklist)-1], t.worklist[:len(t.worklist)-1]
		for isFound := false; !isFound; {
			if !t.current.reg.IsVirtual() {
				return stopPhysReg
			}
			l, stop := t.getNextSource(t.current)
			if stop != notStopped {
				return stop
			}
			if existing := t.findLink(t.current); existing != nil && existing.isMultiSource {
				return stopPHICycle
			} else if existing != nil {
				break
			}
			t.addLink(l)
			if l.isMultiSource {
				phiCount++
				if phiCount >= t.phiLimit {
					return stopPHILimit
				}
				t.worklist = append(t.worklist, incomingValues(t.f, l.def)...)
				break
			}
			// The incoming values of a new PHI must be whole registers.
			t.current = l.source
			isFound = t.current.reg.IsVirtual() && (phiCount == 0 || t.current.subReg == target.NoSubReg) &&
				t.f.Target.ShouldRewriteCopySrc(class, subReg, t.f.RegClass(t.current.reg), t.current.subReg)
		}
	}
	if t.current.reg == start.reg {
		return stopSameSource
	}
	return stopFound
}

func incomingValues(f *mir.Function, phi mir.InstrID) (inputs []regSubRegPair) {
	for _, o := range f.Operands(phi)[1:] {
		if o.IsReg() {
			inputs = append(inputs, pairOf(o))
		}
	}
	return inputs
}

// getNextSource returns the link from v to its immediate source, or the reason why there is none. Its cases correspond to
// ValueTracker::getNextSourceImpl, getNextSourceFromCopy, getNextSourceFromExtractSubreg, getNextSourceFromSubregToReg and
// getNextSourceFromPHI.
func (t *valueTracker) getNextSource(v regSubRegPair) (l sourceLink, stop stopReason) {
	f, def := t.f, t.f.VRegDef(v.reg)
	if def == mir.NoInstr {
		return l, stopUndefined
	}
	l = sourceLink{regSubRegPair: v, def: def, opcode: f.Opcode(def)}
	operands := f.Operands(def)
	switch {
	case l.opcode == target.COPY && operands[1].SubReg() != target.NoSubReg && f.Target.SubClassWithSubReg(f.RegClass(v.reg), v.subReg) == target.NoRegClass:
		stop = stopSubRegMismatch // after a SUBREG_TO_REG, LLVM continues with a subregister that the register lacks
	case l.opcode == target.COPY:
		l.source, stop = t.composeSubReg(operands[1], v.subReg)
	case f.Desc(def).Is(target.Bitcast):
		l.source, stop = t.getNextSourceFromBitcast(def)
	case l.opcode != target.REG_SEQUENCE && l.opcode != target.INSERT_SUBREG && l.opcode != target.EXTRACT_SUBREG &&
		l.opcode != target.SUBREG_TO_REG && !l.opcode.IsPHI():
		stop = stopComputed
	case t.disableAdvCopyOpt:
		stop = stopAdvCopyDisabled
	case l.opcode == target.REG_SEQUENCE:
		l.source, stop = t.getNextSourceFromRegSequence(operands[1:], v.subReg)
	case l.opcode == target.INSERT_SUBREG:
		l.source, stop = t.getNextSourceFromInsertSubreg(operands, v.subReg)
	case l.opcode == target.EXTRACT_SUBREG:
		l.source = regSubRegPair{operands[1].Reg(), operands[2].SubReg()}
		stop = checkSources(v.subReg != target.NoSubReg || operands[1].SubReg() != target.NoSubReg, operands[1])
	case l.opcode == target.SUBREG_TO_REG:
		l.source, stop = regSubRegPair{operands[2].Reg(), v.subReg}, checkSources(v.subReg != operands[3].SubReg() || operands[2].SubReg() != target.NoSubReg)
	case len(operands) == 1:
		stop = stopUndefined
	default:
		l.source, l.isMultiSource, stop = pairOf(operands[1]), len(operands) > 3, checkSources(false, operands[1:]...)
	}
	return l, stop
}

// checkSources returns stopUndefined if one of sources is undef, else stopSubRegMismatch if isMismatch is true, else notStopped.
func checkSources(isMismatch bool, sources ...mir.Operand) stopReason {
	for _, o := range sources {
		if o.Is(mir.Undef) {
			return stopUndefined
		}
	}
	if isMismatch {
		return stopSubRegMismatch
	}
	return notStopped
}

// composeSubReg returns the subregister subReg of source. It is a mismatch unless every register of the class has that
// subregister.
func (t *valueTracker) composeSubReg(source mir.Operand, subReg target.SubReg) (regSubRegPair, stopReason) {
	v := regSubRegPair{source.Reg(), t.f.Target.ComposeSubRegIndices(source.SubReg(), subReg)}
	class := t.f.RegClass(v.reg)
	return v, checkSources(subReg != target.NoSubReg && v.reg.IsVirtual() && t.f.Target.SubClassWithSubReg(class, v.subReg) != class, source)
}

// getNextSourceFromBitcast returns the source of the bitcast i. It stops at a bitcast that feeds a SUBREG_TO_REG, which relies on
// the bitcast's effect on the upper bits.
func (t *valueTracker) getNextSourceFromBitcast(i mir.InstrID) (source regSubRegPair, stop stopReason) {
	f, desc, sources := t.f, t.f.Desc(i), 0
	for _, o := range f.Operands(i)[1:] {
		if o.Reg() != target.NoReg && (!o.Is(mir.Implicit) || !o.Is(mir.Dead)) {
			source, stop, sources = pairOf(o), checkSources(false, o), sources+1
		}
	}
	for user := range f.UseInstrs(f.Result(i)) {
		if f.Opcode(user) == target.SUBREG_TO_REG {
			return source, stopOpaqueBitcast
		}
	}
	if sources != 1 || desc.NumDefs != 1 || desc.Is(target.UnmodeledSideEffects) || desc.Is(target.MayRaiseFPException) && f.Attrs(i).Flags&noFPExceptFlag == 0 {
		return source, stopOpaqueBitcast
	}
	return source, stop
}

var noFPExceptFlag = mir.InstrFlagsByName("nofpexcept")

// getNextSourceFromRegSequence returns the input, among the register and index pairs of a REG_SEQUENCE, that contains subReg.
func (t *valueTracker) getNextSourceFromRegSequence(pairs []mir.Operand, subReg target.SubReg) (regSubRegPair, stopReason) {
	tgt := t.f.Target
	for n := 0; n+1 < len(pairs) && subReg != target.NoSubReg; n += 2 {
		source, inputRange, requested := pairs[n], tgt.SubRegInfo(pairs[n+1].SubReg()), tgt.SubRegInfo(subReg)
		if pairs[n+1].SubReg() == subReg {
			return pairOf(source), checkSources(false, source)
		}
		inner := tgt.SubRegIndexAt(requested.Offset-inputRange.Offset, requested.Bits)
		if inner != target.NoSubReg && requested.Offset+requested.Bits <= inputRange.Offset+inputRange.Bits {
			return t.composeSubReg(source, inner)
		}
	}
	return regSubRegPair{}, stopSubRegMismatch
}

// getNextSourceFromInsertSubreg returns the inserted value or the part of the base that subReg of an INSERT_SUBREG comes from.
func (t *valueTracker) getNextSourceFromInsertSubreg(operands []mir.Operand, subReg target.SubReg) (regSubRegPair, stopReason) {
	result, base, inserted, index := operands[0], operands[1], operands[2], operands[3].SubReg()
	if index == subReg {
		return pairOf(inserted), checkSources(false, inserted)
	}
	isMismatch := t.f.RegClass(result.Reg()) != t.f.RegClass(base.Reg()) || base.SubReg() != target.NoSubReg ||
		t.f.Target.SubRegsOverlap(subReg, index)
	return regSubRegPair{base.Reg(), subReg}, checkSources(isMismatch, inserted)
}

// hasCycle reports whether a path of links from v is cyclic. depth is the number of links followed so far.
func (t *valueTracker) hasCycle(v regSubRegPair, depth int) bool {
	switch l := t.findLink(v); {
	case l == nil || depth > len(t.links):
		return l != nil
	case l.isMultiSource:
		return slices.ContainsFunc(incomingValues(t.f, l.def), func(input regSubRegPair) bool { return t.hasCycle(input, depth+1) })
	default:
		return t.hasCycle(l.source, depth+1)
	}
}

// followLinks follows the links from v and returns the last value. If it stops at a multi-source PHI, it also returns that link.
func (t *valueTracker) followLinks(v regSubRegPair) (regSubRegPair, *sourceLink) {
	// The bound is needed because unreachable code can have a cycle of single-source links.
	for range len(t.links) + 1 {
		l := t.findLink(v)
		if l == nil || l.isMultiSource {
			return v, l
		}
		v = l.source
	}
	return v, nil
}
