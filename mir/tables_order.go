package mir

// positionGap is the distance between the positions of appended instructions. It allows insertions without renumbering the block.
const positionGap = 1 << 24

func (t *tables) linkInstr(i InstrID, at InsertPoint) {
	block, in := &t.blocks[at.Block], &t.instrs[i]
	in.block, in.next = at.Block, at.Before
	block.size++
	if at.Before == NoInstr {
		in.prev, block.last = block.last, i
	} else {
		in.prev, t.instrs[at.Before].prev = t.instrs[at.Before].prev, i
	}
	if in.prev == NoInstr {
		block.first = i
	} else {
		t.instrs[in.prev].next = i
	}
	if at.Before == NoInstr {
		t.positions[i] = t.positions[in.prev] + positionGap
	} else {
		t.assignPosition(i)
	}
}

// assignPosition gives the newly linked instruction i a position. If its neighbors' positions are too close, it respaces the
// shortest sufficiently sparse run of following instructions (Dietz and Sleator's order maintenance).
func (t *tables) assignPosition(i InstrID) {
	low := t.positions[t.instrs[i].prev]
	end, count := t.instrs[i].next, uint64(2)
	for end != NoInstr && t.positions[end]-low < count*count {
		end, count = t.instrs[end].next, count+1
	}
	stride := uint64(positionGap)
	if end != NoInstr {
		stride = (t.positions[end] - low) / count
	}
	for ; i != end; i = t.instrs[i].next {
		low += stride
		t.positions[i] = low
	}
}

func (t *tables) unlinkInstr(i InstrID) InsertPoint {
	in := &t.instrs[i]
	block, previous := &t.blocks[in.block], InsertPoint{in.block, in.next}
	block.size--
	if in.prev == NoInstr {
		block.first = in.next
	} else {
		t.instrs[in.prev].next = in.next
	}
	if in.next == NoInstr {
		block.last = in.prev
	} else {
		t.instrs[in.next].prev = in.prev
	}
	in.block, in.prev, in.next = NoBlock, NoInstr, NoInstr
	return previous
}

// spliceTail moves first and all later instructions of its block to the end of to.
func (t *tables) spliceTail(first InstrID, to BlockID) {
	src, dest := &t.blocks[t.instrs[first].block], &t.blocks[to]
	last, stored := src.last, t.instrs[first].prev
	src.last = stored
	if stored == NoInstr {
		src.first = NoInstr
	} else {
		t.instrs[stored].next = NoInstr
	}
	t.instrs[first].prev = dest.last
	if dest.last == NoInstr {
		dest.first = first
	} else {
		t.instrs[dest.last].next = first
	}
	inOrder, position := t.positions[dest.last] < t.positions[first], t.positions[dest.last]
	for i := first; i != NoInstr; i = t.instrs[i].next {
		src.size--
		dest.size++
		t.instrs[i].block = to
		if !inOrder {
			position += positionGap
			t.positions[i] = position
		}
	}
	dest.last = last
}
