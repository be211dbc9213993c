package tracer

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"hash/maphash"
	"slices"
	"strings"
)

// Fingerprints of machine code: hashes of all the memory that the text of an instruction or of a block's header depends on.

var fingerprintSeed = maphash.MakeSeed()

const (
	// Upper bounds of the sizes of a MachineInstr, a MachineBasicBlock and a MachineMemOperand.
	maxInstrSize, maxBlockSize, maxMemOperandSize = 0x60, 0x180, 0x58
	// firstPointerOffset is that of the first field of a MachineInstr that may point to its memory operands.
	firstPointerOffset = 0x30
	// outOfLineTag marks a pointer to MachineInstr::ExtraInfo, which starts with the number of memory operands.
	outOfLineTag = 3
	// functionTailSize covers the properties of a MachineFunction, which follow its list of blocks.
	functionTailSize = 0x38
	// frameInfoDistance is the distance from MachineFunction::RegInfo to FrameInfo. frameObjectsOffset is that of its objects.
	frameInfoDistance, frameObjectsOffset = 16, 8
	vectorSize                            = 24
	// The distances from BumpPtrAllocator::Slabs back to CurPtr, and on to CustomSizedSlabs.
	currentPointerDistance, customSlabsDistance = 16, 48
	regInfoEntrySize                            = 16
)

// A fingerprinter reads machine functions.
type fingerprinter struct {
	memory *memory
	layout *layout
	// The offsets of RegInfo and of the slabs in a MachineFunction, of VRegInfo and VRegToType in a MachineRegisterInfo,
	// and of Info in a MachineInstr. Each is 0 until it is found.
	regInfoOffset, slabsOffset, classesOffset, typesOffset, infoOffset uint64
	// instrSize and blockSize are the shortest distances seen from such an object to the next in memory.
	instrSize, blockSize uint64
	// hasSmallEdgeVectors is true if the predecessors and successors are SmallVectors, as from LLVM 20 on.
	hasSmallEdgeVectors, hasInvalidVector bool

	// The function that is being read: its MachineRegisterInfo, the slabs of its allocator in order, and its other memory.
	regInfo        uint64
	slabs, vectors []span
	classes, types span
	buffer         []byte
}

// readSmallVector returns the elements of the llvm::SmallVector at address.
func (m *memory) readSmallVector(address, elementSize uint64) span {
	start := m.readWord(address)
	return span{start, start + uint64(uint32(m.readWord(address+8)))*elementSize}
}

// detectLayout finds the offsets from the MachineFunction at function, unless they are known or it has no block.
// clearVirtRegTypes is the address of that method of MachineRegisterInfo, or 0.
func (f *fingerprinter) detectLayout(t *task, function, clearVirtRegTypes uint64) error {
	if f.slabsOffset != 0 {
		return nil
	}
	m := t.process.memory
	f.memory, f.layout, f.instrSize, f.blockSize = m, &t.process.layout, maxInstrSize, maxBlockSize
	f.layout.detect(m, function)
	if f.layout.blockListOffset == 0 {
		return nil
	}
	predecessors := m.readNext(function+f.layout.blockListOffset) + f.layout.instrListOffset + 16
	f.hasSmallEdgeVectors = m.readWord(predecessors) == predecessors+16
	// The MachineRegisterInfo starts with a pointer to the function, and is the first object in its allocator.
	f.regInfoOffset = findOffset(8, f.layout.blockListOffset, func(offset uint64) bool { return m.readWord(m.readWord(function+offset)) == function })
	f.slabsOffset = findOffset(f.regInfoOffset+8, f.layout.blockListOffset, func(offset uint64) bool {
		return m.readWord(m.readWord(function+offset)) == m.readWord(function+f.regInfoOffset)
	})
	if f.regInfoOffset == 0 || f.slabsOffset == 0 {
		return errUnknownLayout
	} else if clearVirtRegTypes == 0 {
		return nil
	}
	// On a dummy object, that method zeroes only the size of VRegToType.
	const dummySize = 1024
	dummy := t.process.scratch.data + scratchNameOffset
	err := m.write(write{dummy, bytes.Repeat([]byte{0xff}, dummySize)})
	if err == nil {
		_, _, err = t.callFunction(call{clearVirtRegTypes, dummy})
	}
	f.typesOffset = uint64(max(bytes.IndexByte(m.view(dummy, dummySize), 0)-8, 0))
	return err
}

// walk updates the blocks and instructions of function, and drops the texts of those that have changed. It sets f.vectors to the
// vectors that the text depends on, and returns its other memory. hasVectorChanged describes the vectors of the previous walk.
func (f *fingerprinter) walk(function *cachedFunction, hasVectorChanged func(index int) bool) (ranges []span, err error) {
	if f.slabsOffset == 0 {
		function.isHeaderStale = true
		return nil, nil
	}
	m := f.memory
	addresses, isValid := m.readList(function.address + f.layout.blockListOffset)
	if !isValid {
		return nil, errNotPrinted
	}
	f.readAllocations(function.address)
	frameObjects := m.readVector(m.readWord(function.address+f.regInfoOffset+frameInfoDistance) + frameObjectsOffset)
	hasFrameChanged := frameObjects != function.frameObjects || frameObjects.start < frameObjects.end && hasVectorChanged(0)
	f.addVector(frameObjects)
	numberingHash := f.hashNumbering(addresses)
	hasNumberingChanged := numberingHash != function.numberingHash
	headerHash := f.hashHeader(function.address)
	function.isHeaderStale = function.isHeaderStale || hasFrameChanged || hasNumberingChanged || headerHash != function.headerHash || f.typesOffset == 0
	function.frameObjects, function.numberingHash, function.headerHash = frameObjects, numberingHash, headerHash
	function.startWalk()
	for _, address := range addresses {
		b, firstVector := function.visitBlock(address), len(f.vectors)
		if fingerprint := f.hashBlock(address); fingerprint != b.fingerprint || hasNumberingChanged {
			b.fingerprint, b.head = fingerprint, ""
		}
		for index := b.firstVector; index < b.vectorEnd && b.head != ""; index++ {
			if hasVectorChanged(index) {
				b.head = ""
			}
		}
		b.firstVector, b.vectorEnd = firstVector, len(f.vectors)
		instrs, isValid := m.readList(address + f.layout.instrListOffset)
		if !isValid {
			return nil, errNotPrinted
		}
		for _, address := range instrs {
			in := function.visitInstr(b, address)
			// A reference to a frame object shows its name, and its position among the fixed ones.
			if fingerprint := f.hashInstr(in); fingerprint != in.fingerprint || hasFrameChanged && strings.Contains(in.text, "stack.") {
				in.fingerprint, in.text = fingerprint, ""
			}
		}
		if f.hasInvalidVector || len(instrs) > 0 && firstVector <= 1 && !f.isInSlab(instrs[0]) {
			return nil, errUnknownLayout
		}
	}
	return append(f.slabs, span{function.address, function.address + f.layout.blockListOffset + functionTailSize}, f.classes, f.types), nil
}

// readAllocations finds the slabs and the tables of virtual registers of the MachineFunction at function.
func (f *fingerprinter) readAllocations(function uint64) {
	const slabSize, slabsPerDoubling = 4096, 128 // as in BumpPtrAllocatorImpl::computeSlabSize
	m := f.memory
	f.regInfo, f.slabs, f.vectors, f.classes, f.types = m.readWord(function+f.regInfoOffset), f.slabs[:0], f.vectors[:0], span{}, span{}
	table := m.readSmallVector(function+f.slabsOffset, 8)
	for entry := table.start; entry < table.end; entry += 8 {
		start := m.readWord(entry)
		f.slabs = append(f.slabs, span{start, start + slabSize<<(len(f.slabs)/slabsPerDoubling)})
	}
	if last := len(f.slabs) - 1; last >= 0 {
		f.slabs[last].end = min(f.slabs[last].end, (m.readWord(function+f.slabsOffset-currentPointerDistance)+7)&^7)
	}
	table = m.readSmallVector(function+f.slabsOffset+customSlabsDistance, 16)
	for entry := table.start; entry < table.end; entry += 16 {
		start := m.readWord(entry)
		f.slabs = append(f.slabs, span{start, start + m.readWord(entry+8)&^7})
	}
	slices.SortFunc(f.slabs, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	if f.classesOffset != 0 {
		f.classes = m.readSmallVector(f.regInfo+f.classesOffset, regInfoEntrySize)
	}
	if f.typesOffset != 0 {
		f.types = m.readSmallVector(f.regInfo+f.typesOffset, 8)
	}
	m.prefetchSpans(append(slices.Clip(f.slabs), f.classes, f.types)...)
}

func (f *fingerprinter) isInSlab(address uint64) bool {
	index, _ := slices.BinarySearchFunc(f.slabs, address, func(s span, address uint64) int { return cmp.Compare(s.end, address+1) })
	return index < len(f.slabs) && f.slabs[index].start <= address
}

// readVector returns the elements of the std::vector at address.
func (m *memory) readVector(address uint64) span {
	return span{m.readWord(address), m.readWord(address + 8)}
}

// addVector adds elements to f.vectors, unless they are empty. If they cannot be those of a vector, it sets f.hasInvalidVector.
func (f *fingerprinter) addVector(elements span) {
	const maxVectorSize = 1 << 28
	if elements.start != elements.end {
		f.vectors = append(f.vectors, elements)
		f.hasInvalidVector = f.hasInvalidVector || elements.start < pageSize || elements.end-elements.start > maxVectorSize
	}
}

// hashHeader returns a hash of the properties of the MachineFunction at function, and of the bounds of its constants, jump
// tables and live-ins.
func (f *fingerprinter) hashHeader(function uint64) uint64 {
	const poolHeadSize, liveInsDistance = 0x20, 0x30
	m, frameInfo := f.memory, function+f.regInfoOffset+frameInfoDistance
	f.buffer = m.appendBytes(f.buffer[:0], function+f.layout.blockListOffset, functionTailSize)
	f.buffer = m.appendBytes(f.buffer, f.regInfo+f.typesOffset, liveInsDistance)
	for _, field := range []uint64{frameInfo + 8, frameInfo + 16} {
		if pool := m.readWord(field); pool != 0 {
			f.buffer = m.appendBytes(f.buffer, pool, poolHeadSize)
		}
	}
	return maphash.Bytes(fingerprintSeed, f.buffer)
}

// hashNumbering returns a hash of the numbers of blocks, whatever their order.
func (f *fingerprinter) hashNumbering(blocks []uint64) (hash uint64) {
	for n, address := range blocks {
		hash += maphash.Comparable(fingerprintSeed, span{address, uint64(uint32(f.memory.readWord(address + blockNumberOffset)))})
		if distance := address - blocks[max(n, 1)-1]; distance >= blockSize {
			f.blockSize = min(f.blockSize, distance)
		}
	}
	return hash
}

// hashBlock returns the fingerprint of the block at address, and adds the vectors that lie outside it.
func (f *fingerprinter) hashBlock(address uint64) uint64 {
	listEnd := f.layout.instrListOffset + 16
	f.buffer = f.memory.appendBytes(f.buffer[:0], address, int(f.blockSize))
	clear(f.buffer[:16])
	clear(f.buffer[f.layout.instrListOffset:listEnd])
	// The predecessors, the successors, their probabilities, an optional weight and the live-ins follow the list.
	m, field := f.memory, address+listEnd
	for _, inlineCapacity := range []uint64{4, 2} {
		if f.hasSmallEdgeVectors {
			if elements := m.readSmallVector(field, 8); elements.start != field+16 {
				f.addVector(elements)
			}
			field += 16 + 8*inlineCapacity
		} else {
			f.addVector(m.readVector(field))
			field += vectorSize
		}
	}
	f.addVector(m.readVector(field))
	f.addVector(m.readVector(field + vectorSize + 16))
	return maphash.Bytes(fingerprintSeed, f.buffer)
}

// hashInstr returns the fingerprint of in, and updates its other fields.
func (f *fingerprinter) hashInstr(in *cachedInstr) uint64 {
	m := f.memory
	f.buffer = m.appendBytes(f.buffer[:0], in.address, maxInstrSize)
	operands, count := getWord(f.buffer, instrOperandsOffset), getWord(f.buffer, instrOperandCountOffset)&(1<<24-1)
	if distance := operands - in.address; distance >= instrSize {
		f.instrSize = min(f.instrSize, distance)
	}
	in.descriptor, in.bundleFlags = getWord(f.buffer, instrDescOffset), f.buffer[instrFlagsOffset]&(bundledPredFlag|bundledSuccFlag)
	clear(f.buffer[:instrDescOffset])
	clear(f.buffer[instrParentOffset:instrOperandCountOffset])
	f.buffer = m.appendBytes(f.buffer[:f.instrSize], operands, int(count)*operandSize)
	in.regs, in.definesVirtualReg = [maxRegCount]uint32{}, false
	regCount := 0
	for operand := range slices.Chunk(f.buffer[f.instrSize:], operandSize) {
		flags, reg := binary.LittleEndian.Uint32(operand), binary.LittleEndian.Uint32(operand[operandRegOffset:])
		switch operand[0] {
		case operandKindReg:
			// The class or bank, and the type, overwrite the links.
			clear(operand[operandLinksOffset:])
			if reg&virtualRegBit != 0 {
				f.readVirtualReg(operand[operandLinksOffset:], reg)
			}
			if reg != 0 && flags&operandImplicitBit == 0 && regCount < maxRegCount {
				in.definesVirtualReg = in.definesVirtualReg || regCount == 0 && flags&operandDefBit != 0 && reg&virtualRegBit != 0
				in.regs[regCount], regCount = reg, regCount+1
			}
		case operandKindBlock:
			copy(operand[operandSize-8:], m.view(getWord(operand, operandLinksOffset)+blockNumberOffset, 4))
		}
	}
	if f.infoOffset == 0 {
		f.infoOffset = findOffset(firstPointerOffset, instrSize, func(offset uint64) bool { return f.isInSlab(getWord(f.buffer, int(offset))) })
	}
	if f.infoOffset != 0 {
		f.appendMemOperands(getWord(f.buffer, int(f.infoOffset)))
	}
	return maphash.Bytes(fingerprintSeed, f.buffer)
}

// readVirtualReg copies the class or bank of reg, and its type, to the two words of destination.
func (f *fingerprinter) readVirtualReg(destination []byte, reg uint32) {
	const maxClassesOffset = 0x80
	m, index := f.memory, uint64(reg&^virtualRegBit)
	if f.classesOffset == 0 {
		// The second word of an entry points to an operand of the register.
		f.classesOffset = findOffset(8, maxClassesOffset, func(offset uint64) bool {
			return uint32(m.readWord(m.readWord(m.readWord(f.regInfo+offset)+index*regInfoEntrySize+8))>>(8*operandRegOffset)) == reg
		})
		if f.classesOffset == 0 {
			return
		}
		f.classes = m.readSmallVector(f.regInfo+f.classesOffset, regInfoEntrySize)
	}
	copy(destination, m.view(f.classes.start+index*regInfoEntrySize, 8))
	if entry := f.types.start + 8*index; entry < f.types.end {
		copy(destination[8:], m.view(entry, 8))
	}
}

// appendMemOperands appends the memory operands that info, the value of MachineInstr::Info, points to.
func (f *fingerprinter) appendMemOperands(info uint64) {
	const maxCount, otherFieldsSize = 1 << 10, 0x30
	switch address := info &^ outOfLineTag; {
	case address == 0:
	case address == info:
		f.buffer = f.memory.appendBytes(f.buffer, address, maxMemOperandSize)
	case info&outOfLineTag == outOfLineTag:
		count := min(uint64(uint32(f.memory.readWord(address))), maxCount)
		for offset := uint64(8); offset < otherFieldsSize+8*count; offset += 8 {
			if pointer := f.memory.readWord(address + offset); f.isInSlab(pointer) {
				f.buffer = f.memory.appendBytes(f.buffer, pointer, maxMemOperandSize)
			}
		}
	}
}
