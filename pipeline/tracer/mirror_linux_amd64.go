package tracer

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// A mirror is the tracer's copy of the structure of one MachineFunction. Hooks and the scan mark parts of it, update reads those
// from the compiler's memory, and flush turns the differences into edits.
type mirror struct {
	memory   *memory
	layout   *layout
	function uint64
	header   string
	// numbering counts the renumberings of blocks. An instruction or a block has the value at the time of its text.
	// Under another numbering, the same text can name other blocks.
	numbering int

	blocks          []*block
	blocksByAddress map[uint64]*block
	blocksByNumber  map[int32]*block
	instrsByAddress map[uint64]*instr
	// instrsByReg lists the instructions that mention, or once mentioned, each virtual register.
	instrsByReg            map[uint32][]*instr
	instrCount, blockCount int32
	watcher                watcher
	buffer                 []byte

	marks   marks
	changes changes
}

// marks are the parts of the function to read again.
type marks struct {
	// positions holds the addresses of instructions that may have been inserted, moved or removed.
	positions []uint64
	// contents holds the instructions whose operands or flags may have changed.
	contents []*instr
	// orders holds the blocks whose whole instruction list must be read.
	orders    []*block
	blockList bool
}

// changes are the differences that have been read, and not yet turned into edits.
type changes struct {
	// relinkedInstrs have been inserted, moved or removed, and staleInstrs need a new text.
	relinkedInstrs, staleInstrs []*instr
	// placedBlocks have been inserted or moved, and staleBlocks need a new header.
	placedBlocks, removedBlocks, staleBlocks []*block
	numbers                                  []BlockNumber
	isHeaderStale                            bool
	// deferredInstrs and deferredBlocks have texts that cannot be used yet, because they name a block outside the function.
	deferredInstrs []*instr
	deferredBlocks []*block
}

type block struct {
	id      BlockID
	address uint64
	number  int32
	// sentinel links the first and the last instruction. Its address is that of the sentinel in the compiler.
	sentinel instr
	// prevAddress and nextAddress are its links in the list of blocks.
	prevAddress, nextAddress uint64
	// raw holds the compared fields as of the last header, and changedOffset is that of the first word that differed from them.
	raw           []byte
	changedOffset int
	header        string
	numbering     int
	// isEmitted is true once an edit, or the text before the pass, has put it in the function.
	isEmitted, isRemoved, isStale bool
}

type instr struct {
	id      InstrID
	address uint64
	// block is nil if the instruction is in none.
	block      *block
	prev, next *instr

	// raw holds its fields and then its operands, without links. changedOffset is that of the first word that differed at the last change.
	raw           []byte
	changedOffset int
	// operands is the address of its operands, and operandCount their number.
	operands     uint64
	operandCount int
	// regs lists the registers of the explicit operands, and emittedRegs those at the last edit.
	regs, emittedRegs     []uint32
	text                  string
	numbering             int
	isBundled, wasBundled bool

	// isEmitted is true if the edits so far leave it in a block. isSettled is true if they leave it at its current position.
	isEmitted, isSettled, isStale bool
}

func newMirror(p *process, function uint64) *mirror {
	return &mirror{memory: p.memory, layout: &p.layout, function: function, blocksByAddress: map[uint64]*block{},
		blocksByNumber: map[int32]*block{}, instrsByAddress: map[uint64]*instr{}, instrsByReg: map[uint32][]*instr{},
		watcher: watcher{byAddress: map[uint64]*watchedPage{}}}
}

// instrs yields the instructions of b in order.
func (b *block) instrs(yield func(*instr) bool) {
	for in := b.sentinel.next; in != &b.sentinel && yield(in); in = in.next {
	}
}

// update reads the marked parts of the function.
func (m *mirror) update() {
	// What is about to be printed may have been removed by inlined code, and destroyed.
	for _, in := range slices.Concat(m.changes.staleInstrs, m.marks.contents) {
		if in.block != nil && m.memory.readWord(in.address+instrParentOffset) != in.block.address {
			m.marks.positions = append(m.marks.positions, in.address)
		}
	}
	if m.marks.blockList || slices.ContainsFunc(m.changes.staleBlocks, m.hasBlockMoved) {
		m.updateBlockList()
	}
	// A list that is being relinked is read at the next stop.
	var later marks
	for len(m.marks.positions)+len(m.marks.orders) > 0 {
		positions, orders := m.marks.positions, m.marks.orders
		m.marks.positions, m.marks.orders = nil, nil
		for _, address := range positions {
			if !m.updatePosition(address) {
				later.positions = append(later.positions, address)
			}
		}
		slices.SortFunc(orders, func(a, b *block) int { return int(a.id - b.id) })
		for _, b := range slices.Compact(orders) {
			if !b.isRemoved && !m.updateOrder(b) {
				later.orders = append(later.orders, b)
			}
		}
	}
	for _, in := range m.marks.contents {
		if in.block != nil {
			m.updateContent(in)
		}
	}
	later.blockList = m.marks.blockList
	m.marks = later
}

// updateBlockList reads the list of blocks with their numbers, and the instructions of the new ones.
func (m *mirror) updateBlockList() {
	m.layout.detect(m.memory, m.function)
	if m.layout.blockListOffset == 0 {
		m.marks.blockList = false
		return
	}
	addresses, isValid := m.memory.readList(m.function + m.layout.blockListOffset)
	if !isValid {
		return
	}
	m.marks.blockList = false
	oldIndices := make(map[*block]int, len(m.blocks))
	for n, b := range m.blocks {
		oldIndices[b] = n
	}
	blocks, indices := make([]*block, len(addresses)), make([]int, len(addresses))
	clear(m.blocksByNumber)
	for n, address := range addresses {
		b, number := m.blocksByAddress[address], int32(m.memory.readWord(address+blockNumberOffset))
		if b == nil {
			b, indices[n] = m.addBlock(address), -1
		} else {
			indices[n] = oldIndices[b]
			delete(oldIndices, b)
			if b.number != number {
				m.changes.numbers = append(m.changes.numbers, BlockNumber{b.id, number})
			}
		}
		b.number, b.prevAddress, b.nextAddress = number, m.memory.readPrev(address), m.memory.readNext(address)
		blocks[n], m.blocksByNumber[number] = b, b
	}
	for n, isKept := range markIncreasingSubsequence(indices) {
		if !isKept {
			m.changes.placedBlocks = append(m.changes.placedBlocks, blocks[n])
		}
	}
	for _, b := range m.blocks {
		if _, isMissing := oldIndices[b]; isMissing {
			m.removeBlock(b)
		}
	}
	m.blocks = blocks
	m.retryDeferred()
}

func (m *mirror) addBlock(address uint64) *block {
	m.blockCount++
	b := &block{id: BlockID(m.blockCount), address: address}
	b.sentinel = instr{address: address + m.layout.instrListOffset, block: b, prev: &b.sentinel, next: &b.sentinel, isSettled: true}
	m.blocksByAddress[address] = b
	m.marks.orders = append(m.marks.orders, b)
	m.watcher.watchBlock(m.memory, b)
	m.markBlockStale(b)
	return b
}

// removeBlock ends the identity of b. Its instructions are looked for in the other blocks.
func (m *mirror) removeBlock(b *block) {
	for _, in := range slices.Collect(b.instrs) {
		m.unlink(in)
		m.marks.positions = append(m.marks.positions, in.address)
	}
	b.isRemoved = true
	delete(m.blocksByAddress, b.address)
	m.changes.removedBlocks = append(m.changes.removedBlocks, b)
}

// getOrAddInstr returns the instruction at address, and gives it an ID if it is new.
func (m *mirror) getOrAddInstr(address uint64) *instr {
	in := m.instrsByAddress[address]
	if in == nil {
		m.instrCount++
		in = &instr{id: InstrID(m.instrCount), address: address}
		m.instrsByAddress[address] = in
	}
	return in
}

func (m *mirror) unlink(in *instr) {
	if in.block != nil {
		in.prev.next, in.next.prev = in.next, in.prev
		in.block, in.isSettled = nil, false
		m.changes.relinkedInstrs = append(m.changes.relinkedInstrs, in)
	}
}

// linkAfter moves in behind prev, which is an instruction or a sentinel.
func (m *mirror) linkAfter(in, prev *instr) {
	if in.block == nil {
		m.changes.relinkedInstrs = append(m.changes.relinkedInstrs, in)
	}
	m.unlink(in)
	in.block, in.prev, in.next = prev.block, prev, prev.next
	prev.next.prev, prev.next = in, in
	if !in.isEmitted {
		m.markStale(in)
	}
	m.updateContent(in)
}

// findNode returns the instruction or the sentinel of b at address, or nil.
func (m *mirror) findNode(b *block, address uint64) *instr {
	if address == b.sentinel.address {
		return &b.sentinel
	}
	if in := m.instrsByAddress[address]; in != nil && in.block == b {
		return in
	}
	return nil
}

// updatePosition reads where the instruction at address is. It returns false if the instruction has a parent but is not linked yet.
func (m *mirror) updatePosition(address uint64) bool {
	in, b := m.instrsByAddress[address], m.blocksByAddress[m.memory.readWord(address+instrParentOffset)]
	if b == nil {
		if in != nil {
			m.unlink(in)
		}
		return true
	}
	prevAddress, nextAddress := m.memory.readPrev(address), m.memory.readNext(address)
	if nextAddress == 0 || m.memory.readPrev(nextAddress) != address {
		return false
	}
	prev, next := m.findNode(b, prevAddress), m.findNode(b, nextAddress)
	switch {
	case prev != nil && next != nil && prev.next == next:
		m.linkAfter(m.getOrAddInstr(address), prev)
	case in == nil || in.block != b || in.prev != prev || in.next != next:
		m.marks.orders = append(m.marks.orders, b)
	}
	return true
}

// updateOrder reads the instruction list of b, and takes the fewest possible instructions to have moved. It returns false if the links are inconsistent.
func (m *mirror) updateOrder(b *block) bool {
	addresses, isValid := m.memory.readList(b.sentinel.address)
	if !isValid {
		return false
	}
	oldIndices := map[*instr]int{}
	for in := range b.instrs {
		oldIndices[in] = len(oldIndices)
	}
	instrs, indices := make([]*instr, len(addresses)), make([]int, len(addresses))
	for n, address := range addresses {
		instrs[n], indices[n] = m.getOrAddInstr(address), -1
		if index, wasHere := oldIndices[instrs[n]]; wasHere {
			indices[n] = index
			delete(oldIndices, instrs[n])
		}
	}
	for _, in := range slices.Collect(b.instrs) {
		if _, isMissing := oldIndices[in]; isMissing {
			m.unlink(in)
			m.marks.positions = append(m.marks.positions, in.address)
		}
	}
	prev := &b.sentinel
	for n, isKept := range markIncreasingSubsequence(indices) {
		if !isKept {
			m.linkAfter(instrs[n], prev)
		}
		prev = instrs[n]
	}
	return true
}

// findChangedWord returns the offset of the first word in which two different slices differ.
func findChangedWord(old, current []byte) (offset int) {
	for offset < min(len(old), len(current)) && old[offset] == current[offset] {
		offset++
	}
	return offset &^ 7
}

// updateContent reads the fields and operands of in, and marks it stale if they have changed.
func (m *mirror) updateContent(in *instr) {
	fields := m.memory.appendBytes(m.buffer[:0], in.address, instrSize)
	operands := binary.LittleEndian.Uint64(fields[instrOperandsOffset:])
	count := int(binary.LittleEndian.Uint32(fields[instrOperandCountOffset:]) & (1<<24 - 1))
	clear(fields[:instrDescOffset])
	clear(fields[instrParentOffset:instrOperandCountOffset])
	m.buffer = m.memory.appendBytes(fields, operands, count*operandSize)
	for operand := range slices.Chunk(m.buffer[instrSize:], operandSize) {
		if operand[0] == operandKindReg {
			clear(operand[operandLinksOffset:])
		}
	}
	if operands != in.operands || count > in.operandCount || in.raw == nil {
		in.operands, in.operandCount = operands, count
		m.watcher.watchInstr(m.memory, in)
	}
	if bytes.Equal(m.buffer, in.raw) {
		return
	}
	m.watcher.forceCheck(in)
	oldRegs := in.regs
	in.changedOffset = findChangedWord(in.raw, m.buffer)
	in.raw, in.regs, in.isBundled = append(in.raw[:0], m.buffer...), make([]uint32, 0, count), m.buffer[instrFlagsOffset]&bundledPredFlag != 0
	for operand := range slices.Chunk(m.buffer[instrSize:], operandSize) {
		reg := binary.LittleEndian.Uint32(operand[operandRegOffset:])
		isImplicit := binary.LittleEndian.Uint32(operand)&operandImplicitBit != 0
		if operand[0] != operandKindReg || reg == 0 || isImplicit && reg&virtualRegBit == 0 {
			continue
		}
		in.regs = append(in.regs, reg)
		if reg&virtualRegBit != 0 && !slices.Contains(oldRegs, reg) {
			m.instrsByReg[reg] = append(m.instrsByReg[reg], in)
		}
	}
	m.markStale(in)
}

// listInstrsOfReg returns the instructions in the function that mention reg.
func (m *mirror) listInstrsOfReg(reg uint32) (instrs []*instr) {
	m.instrsByReg[reg] = slices.DeleteFunc(m.instrsByReg[reg], func(in *instr) bool {
		return m.instrsByAddress[in.address] != in || !slices.Contains(in.regs, reg)
	})
	for _, in := range m.instrsByReg[reg] {
		if in.block != nil {
			instrs = append(instrs, in)
		}
	}
	return instrs
}

func (m *mirror) markStale(in *instr) {
	if !in.isStale {
		in.isStale = true
		m.changes.staleInstrs = append(m.changes.staleInstrs, in)
	}
}

func (m *mirror) markBlockStale(b *block) {
	if !b.isStale {
		b.isStale = true
		m.changes.staleBlocks = append(m.changes.staleBlocks, b)
	}
}

// retryDeferred makes the next flush print the deferred texts again.
func (m *mirror) retryDeferred() {
	for _, in := range m.changes.deferredInstrs {
		m.markStale(in)
	}
	for _, b := range m.changes.deferredBlocks {
		m.markBlockStale(b)
	}
	m.changes.deferredInstrs, m.changes.deferredBlocks = nil, nil
}
