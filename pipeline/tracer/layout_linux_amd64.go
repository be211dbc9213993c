package tracer

// The offsets of the fields that the tracer reads. These are the same from LLVM 16 to 23. mirror.load checks them against the
// printed function, and the offsets that differ between builds are found at run time.
const (
	// An ilist node starts with the pointers to the previous node, whose low bits are flags, and to the next.
	nodeNextOffset = 8
	nodeFlagBits   = 7

	instrDescOffset         = 0x10
	instrParentOffset       = 0x18
	instrOperandsOffset     = 0x20
	instrOperandCountOffset = 0x28 // 24 bits
	instrFlagsOffset        = 0x2c
	// instrSize covers the fields that the scan compares.
	instrSize       = 0x48
	bundledPredFlag = 1 << 2
	bundledSuccFlag = 1 << 3

	operandSize         = 32
	operandRegOffset    = 4
	operandParentOffset = 8
	// The last 16 bytes of a register operand link it to the register's other operands.
	operandLinksOffset = 16
	operandKindReg     = 0
	operandKindBlock   = 4
	operandDefBit      = 1 << 24
	operandImplicitBit = 1 << 25
	virtualRegBit      = 1 << 31

	blockNumberOffset = 0x18
	// blockSize covers the successors and live-ins, and is no more than the size of a MachineBasicBlock.
	blockSize = 0xe0
)

// A layout holds the offsets that are found at run time. Both are 0 until a function has a block.
type layout struct {
	// blockListOffset is that of the sentinel of MachineFunction::BasicBlocks, and instrListOffset that of MachineBasicBlock::Insts.
	blockListOffset, instrListOffset uint64
}

var errUnknownLayout = UnavailableError("the layout of this compiler's MachineInstr or MachineBasicBlock is unknown")

func (m *memory) readPrev(node uint64) uint64 { return m.readWord(node) &^ nodeFlagBits }
func (m *memory) readNext(node uint64) uint64 { return m.readWord(node + nodeNextOffset) }

// detect finds the offsets from the MachineFunction at function, unless they are known or it has no block.
// The block list is the one whose first node points back to the function. That pointer is followed by the block's instruction list,
// which starts with a pointer to the block.
func (l *layout) detect(m *memory, function uint64) {
	const maxListOffset, maxParentOffset = 0x800, 0x60
	for offset := uint64(8); l.blockListOffset == 0 && offset < maxListOffset; offset += 8 {
		first := m.readNext(function + offset)
		if first < pageSize || first%8 != 0 || first == function+offset || m.readPrev(first) != function+offset {
			continue
		}
		for parent := uint64(blockNumberOffset + 8); parent < maxParentOffset; parent += 8 {
			if m.readWord(first+parent) == function && m.readWord(first+parent+8) == first {
				*l = layout{blockListOffset: offset, instrListOffset: parent + 16}
			}
		}
	}
}

// readList returns the nodes of the ilist with the given sentinel. It returns false if the links are inconsistent.
func (m *memory) readList(sentinel uint64) (nodes []uint64, isValid bool) {
	for previous, node := sentinel, m.readNext(sentinel); ; previous, node = node, m.readNext(node) {
		// A cycle that avoids the sentinel would give one node two predecessors.
		if node == 0 || m.readPrev(node) != previous {
			return nil, false
		}
		if node == sentinel {
			return nodes, true
		}
		nodes = append(nodes, node)
	}
}
