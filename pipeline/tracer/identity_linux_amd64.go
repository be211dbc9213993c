package tracer

import (
	"slices"

	"mirstep/mir/dump"
)

// The identities of instructions and blocks across passes, and the origins of new instructions.

// An eventKind is the Kind of a rawEvent.
type eventKind uint64

const (
	instrInserted eventKind = iota
	instrRemoved
	// instrCloned names the original. The copy is the next new instruction to be inserted.
	instrCloned
	// After these two, an address may be reused for another object.
	instrDeleted
	blockDeleted
)

// maxRegCount is the number of an instruction's explicit registers that relate it to others.
const maxRegCount = 4

// An instrIdentity is what an identityTracker knows of an instruction.
type instrIdentity struct {
	// id is 0 until the instruction has been in a dump.
	id int32
	// walk is the number of the last walk that found the instruction, at position index of block.
	walk, index int
	block       *cachedBlock
	// descriptor is the address of its MCInstrDesc. If definesVirtualReg is true, it defines regs[0].
	descriptor        uint64
	regs              [maxRegCount]uint32
	definesVirtualReg bool

	// These fields describe the time since the last dump. birth is the number of removals before its insertion.
	birth   int
	removal *removal
	// origin is the instruction that it replaces or, if isClone is true, copies.
	origin  *cachedInstr
	isClone bool
	// precedesRemoval is true if its successor was removed.
	precedesRemoval bool
}

// A removal takes instr from between prev and next, which are nil at the ends of a block.
type removal struct{ instr, prev, next *cachedInstr }

// getNeighbor returns prev for direction -1, and next for 1.
func (r *removal) getNeighbor(direction int) *cachedInstr {
	if direction < 0 {
		return r.prev
	}
	return r.next
}

// An identityTracker follows the objects of one MachineFunction.
type identityTracker struct {
	// instrs and blocks are keyed by address.
	instrs map[uint64]*cachedInstr
	blocks map[uint64]*cachedBlock
	// blockOrder is the result of the last walk, and walkCount its number.
	blockOrder []*cachedBlock
	walkCount  int
	// instrCount and blockCount are the highest IDs so far.
	instrCount, blockCount int32
	// identities are those of the last dump, and line is their text.
	identities dump.Identities
	line       []byte

	removals []*removal
	// cloned is the original of the copy that is about to be inserted, or nil.
	cloned *cachedInstr
}

func newIdentityTracker() identityTracker {
	return identityTracker{instrs: map[uint64]*cachedInstr{}, blocks: map[uint64]*cachedBlock{}}
}

func (t *identityTracker) getOrAddInstr(address uint64) *cachedInstr {
	in := t.instrs[address]
	if in == nil {
		in = &cachedInstr{address: address, instrIdentity: instrIdentity{birth: len(t.removals), origin: t.cloned, isClone: t.cloned != nil}}
		t.instrs[address], t.cloned = in, nil
	}
	return in
}

func (t *identityTracker) applyEvent(event rawEvent) {
	switch eventKind(event.Kind) {
	case instrInserted:
		t.getOrAddInstr(event.Object)
	case instrRemoved:
		if in := t.instrs[event.Object]; in != nil {
			in.removal = &removal{in, t.instrs[event.Prev], t.instrs[event.Next]}
			t.removals = append(t.removals, in.removal)
		}
	case instrCloned:
		t.cloned = t.instrs[event.Object]
	case instrDeleted:
		if t.instrs[event.Object] == nil {
			t.cloned = nil // the copy was never inserted
		}
		delete(t.instrs, event.Object)
	case blockDeleted:
		delete(t.blocks, event.Object)
	}
}

// startWalk starts to visit the blocks and instructions in layout order.
func (t *identityTracker) startWalk() {
	t.blockOrder, t.walkCount, t.cloned = t.blockOrder[:0], t.walkCount+1, nil
}

// visitBlock returns the next block of the walk. One that the previous walk did not find is new.
func (t *identityTracker) visitBlock(address uint64) *cachedBlock {
	b := t.blocks[address]
	if b == nil || b.walk != t.walkCount-1 {
		b = &cachedBlock{address: address}
		t.blocks[address] = b
	}
	b.instrs, b.walk, t.blockOrder = b.instrs[:0], t.walkCount, append(t.blockOrder, b)
	return b
}

// visitInstr returns the next instruction of b. One that was missing from the previous walk is new.
func (t *identityTracker) visitInstr(b *cachedBlock, address uint64) *cachedInstr {
	in := t.getOrAddInstr(address)
	if in.walk != 0 && in.walk != t.walkCount-1 {
		*in = cachedInstr{address: address}
	}
	in.walk, in.index, in.block, b.instrs = t.walkCount, len(b.instrs), b, append(b.instrs, in)
	return in
}

// assignIdentities gives the new objects of the last walk their IDs, and updates t.line. If the dump has the same text as the
// previous one, each object takes the ID of its line, so that the dump is unchanged.
func (t *identityTracker) assignIdentities(hasSameText bool) {
	t.findOrigins()
	var current dump.Identities
	for n, b := range t.blockOrder {
		if hasSameText {
			b.id = t.identities.Blocks[n]
		} else if b.id == 0 {
			t.blockCount++
			b.id = t.blockCount
		}
		current.Blocks = append(current.Blocks, b.id)
		for _, in := range b.instrs {
			if hasSameText {
				in.id = t.identities.Instrs[len(current.Instrs)]
			} else if in.id == 0 {
				t.instrCount++
				if origin, isClone := in.resolveOrigin(); origin != 0 {
					current.Origins = append(current.Origins, dump.Origin{Instr: t.instrCount, From: origin, IsCopy: isClone})
				}
				in.id = -t.instrCount // it stays new for resolveOrigin
			}
			current.Instrs = append(current.Instrs, max(in.id, -in.id))
		}
	}
	for _, b := range t.blockOrder {
		for _, in := range b.instrs {
			in.id, in.removal, in.origin, in.precedesRemoval = max(in.id, -in.id), nil, nil, false
		}
	}
	t.removals = nil
	if !slices.Equal(current.Instrs, t.identities.Instrs) || !slices.Equal(current.Blocks, t.identities.Blocks) {
		t.identities, t.line = current, current.AppendLine(t.line[:0])
	}
}

// resolveOrigin returns the ID of the instruction of the previous dump that in descends from, or 0.
func (in *cachedInstr) resolveOrigin() (id int32, isClone bool) {
	const maxDepth = 64
	for range maxDepth {
		if in.origin == nil {
			break
		}
		in, isClone = in.origin, isClone || in.isClone
		if in.id > 0 {
			return in.id, isClone
		}
	}
	return 0, false
}

// isRelated reports whether two instructions have the same opcode, or share a register.
func (in *cachedInstr) isRelated(other *cachedInstr) bool {
	return in.descriptor == other.descriptor || slices.ContainsFunc(in.regs[:], func(reg uint32) bool { return reg != 0 && slices.Contains(other.regs[:], reg) })
}

// lacksOrigin reports whether in is new and has no origin yet. in may be nil.
func (in *cachedInstr) lacksOrigin() bool { return in != nil && in.id == 0 && in.origin == nil }

// findNeighbor returns the instruction of the last walk at a distance from in, or nil.
func (t *identityTracker) findNeighbor(in *cachedInstr, distance int) *cachedInstr {
	if index := in.index + distance; in.walk == t.walkCount && index >= 0 && index < len(in.block.instrs) {
		return in.block.instrs[index]
	}
	return nil
}

// findOrigins decides which erased instruction each new one replaces. LLVM has no call that says so. The rules follow the ways
// in which passes replace an instruction, from the most certain.
func (t *identityTracker) findOrigins() {
	isErased := func(r *removal) bool { return r.instr.walk != t.walkCount && r.instr.removal == r }
	if !slices.ContainsFunc(t.removals, isErased) {
		return
	}
	t.matchDefinitions(isErased)
	for _, r := range t.removals {
		if isErased(r) && r.prev != nil {
			r.prev.precedesRemoval = true
		}
	}
	for _, direction := range []int{-1, 1} {
		for time, r := range t.removals {
			if isErased(r) {
				t.matchBuiltBeside(r, time, direction)
			}
		}
	}
	for time, r := range t.removals {
		if isErased(r) {
			t.matchBuiltAfterwards(r, time)
		}
	}
}

// matchDefinitions links the only new definition of a virtual register to its only erased one.
func (t *identityTracker) matchDefinitions(isErased func(*removal) bool) {
	type definitions struct{ erased, added []*cachedInstr }
	byReg := map[uint32]*definitions{}
	for _, r := range t.removals {
		if reg := r.instr.regs[0]; isErased(r) && r.instr.definesVirtualReg {
			if byReg[reg] == nil {
				byReg[reg] = new(definitions)
			}
			byReg[reg].erased = append(byReg[reg].erased, r.instr)
		}
	}
	for _, b := range t.blockOrder {
		for _, in := range b.instrs {
			if in.id == 0 && in.definesVirtualReg && byReg[in.regs[0]] != nil {
				byReg[in.regs[0]].added = append(byReg[in.regs[0]].added, in)
			}
		}
	}
	for _, d := range byReg {
		if len(d.erased) == 1 && len(d.added) == 1 && d.added[0].lacksOrigin() {
			d.added[0].origin = d.erased[0]
		}
	}
}

// matchBuiltBeside links the instructions that a pass built on one side of r.instr before it erased that, as removal number time.
// If the pass removed others in between, the nearest must be related to r.instr.
func (t *identityTracker) matchBuiltBeside(r *removal, time, direction int) {
	nearest := r.getNeighbor(direction)
	if nearest == nil || nearest.id != 0 || nearest.birth != time && !nearest.isRelated(r.instr) {
		return
	}
	for in := nearest; in != nil && in.id == 0 && in.birth == nearest.birth && (in == nearest || !in.precedesRemoval); in = t.findNeighbor(in, direction) {
		if in.origin == nil {
			in.origin = r.instr
		} else if in.origin != r.instr {
			return
		}
	}
}

// matchBuiltAfterwards links the related instructions that a pass built in the position of r.instr after it erased that.
func (t *identityTracker) matchBuiltAfterwards(r *removal, time int) {
	const maxDistance = 32
	for _, direction := range []int{1, -1} {
		anchor := r.getNeighbor(-direction)
		for n := 0; anchor != nil && anchor.removal != nil && n < maxDistance; n++ {
			anchor = anchor.removal.getNeighbor(-direction)
		}
		for distance := 1; anchor != nil && distance <= maxDistance; distance++ {
			in := t.findNeighbor(anchor, direction*distance)
			if in == nil || in.id != 0 {
				break
			} else if in.origin == nil && in.birth > time && in.isRelated(r.instr) {
				in.origin = r.instr
			}
		}
	}
}
