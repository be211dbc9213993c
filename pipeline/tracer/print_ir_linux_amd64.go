package tracer

//lint:file-ignore U1000 agent_linux_amd64.s uses these declarations through go_asm.h.

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"unsafe"
)

// Printing LLVM IR for the print cache, and the layout by which the agent hashes it.

// These offsets are the same from LLVM 14 to 23. detectIRLayout checks them, and finds the others.
const (
	irHasValueHandleBit   = 1 << 8
	irOperandCountMask    = 1<<27 - 1
	irHungOffUsesBitIndex = 62
	// irHasNameBits has Value::HasName, whose position differs, and a bit that no BasicBlock has.
	irHasNameBits     = 3 << 60
	irUseSize         = 32
	irUseParentOffset = 24

	// irNodeOffset is that of the links of an Instruction or a BasicBlock. irParentOffset is that of the parent of an Instruction or a Function.
	irNodeOffset     = 24
	irParentOffset   = 40
	irDebugLocOffset = 48
	// irSubclassOffset is that of an Instruction's DbgMarker from LLVM 18 on, and of the fields of its subclass before.
	irSubclassOffset = 64

	irRecordListOffset   = 8
	irRecordKindOffset   = 32
	irLabelRecordSize    = 48
	irVariableRecordSize = 96

	irGlobalListOffset   = 8
	irFunctionListOffset = 24
	// The fields of a GlobalVariable end this far behind the start of its links, and those of a Function behind its list of blocks.
	irGlobalTailSize   = 32
	irFunctionTailSize = 56

	// irInstructionIDDistance is Value::InstructionVal minus Value::BasicBlockVal.
	irInstructionIDDistance = 6
)

// irSubclassSizes holds the size of the fields that each class adds to Instruction, by the name of its opcode.
var irSubclassSizes = map[string]uint8{"call": 16, "invoke": 16, "callbr": 16, "getelementptr": 16, "alloca": 8, "shufflevector": 40,
	"load": 8, "store": 8, "fence": 8, "atomicrmw": 8, "cmpxchg": 8}

// An irLayout holds what is found at run time.
type irLayout struct {
	// isKnown is true once the other fields are set, and isUnusable once they have proved wrong. The agent hashes IR only in between.
	isKnown, isUnusable bool
	// headerOffset is that of the word of a Value that starts with its SubclassID, which is functionID for a Function.
	headerOffset uint64
	functionID   uint8
	// nodeOffset is that of the links of a GlobalObject, and blockListOffset that of the sentinel of a Function's blocks.
	nodeOffset, blockListOffset uint64
	blockParentOffset           uint64
	// measuredModule is the last module that isSmallModule has counted, and isSmall the result.
	measuredModule uint64
	isSmall        bool
}

func (l *irLayout) isFunction(m *memory, value uint64) bool {
	return l.isKnown && uint8(m.readWord(value+l.headerOffset)) == l.functionID
}

// isLinked reports whether node is in an ilist with another node.
func (m *memory) isLinked(node uint64) bool {
	next := m.readNext(node)
	return next != node && next%8 == 0 && m.readPrev(next) == node
}

// findOffset returns the first multiple of 8 from start up to end that satisfies predicate, or 0.
func findOffset(start, end uint64, predicate func(offset uint64) bool) uint64 {
	for offset := start; offset < end; offset += 8 {
		if predicate(offset) {
			return offset
		}
	}
	return 0
}

// isSmallModule reports whether module has at most maxRenumberedFunctionCount definitions, as of its last dump.
func (l *irLayout) isSmallModule(m *memory, module uint64) bool {
	if l.isKnown && l.measuredModule != module {
		sentinel, count := module+irFunctionListOffset, 0
		for node := m.readNext(sentinel); node != sentinel && node != 0 && count <= maxRenumberedFunctionCount; node = m.readNext(node) {
			if m.isLinked(node - l.nodeOffset + l.blockListOffset) {
				count++
			}
		}
		l.measuredModule, l.isSmall = module, count <= maxRenumberedFunctionCount
	}
	return l.isSmall || !l.isKnown
}

// detectIRLayout sets c.ir and the agent's copy from the first definition in module, unless it is known. module may be any address.
func (c *printCache) detectIRLayout(t *task, module uint64) error {
	m, l, sentinel := c.memory, &c.ir, module+irFunctionListOffset
	if l.isKnown || !m.isLinked(sentinel) {
		return nil
	}
	nodes, _ := m.readList(sentinel)
	l.nodeOffset = findOffset(irParentOffset+8, irParentOffset+48, func(offset uint64) bool { return m.readWord(m.readNext(sentinel)-offset+irParentOffset) == module })
	for _, node := range nodes {
		function := node - l.nodeOffset
		l.blockListOffset = findOffset(l.nodeOffset+16, l.nodeOffset+48, func(offset uint64) bool { return m.isLinked(function + offset) })
		if l.nodeOffset != 0 && l.blockListOffset != 0 {
			return c.detectFunctionLayout(t, function)
		}
	}
	return nil
}

func (c *printCache) detectFunctionLayout(t *task, function uint64) error {
	m, l := c.memory, &c.ir
	block := m.readNext(function+l.blockListOffset) - irNodeOffset
	listOffset := findOffset(irParentOffset, irParentOffset+48, func(offset uint64) bool { return m.isLinked(block + offset) })
	l.blockParentOffset = findOffset(listOffset+16, listOffset+48, func(offset uint64) bool { return m.readWord(block+offset) == function })
	instrs, _ := m.readList(block + listOffset)
	// A Value starts with its type before LLVM 17. A type and a module start with their context.
	typeOffset := uint64(8)
	if m.readWord(m.readWord(function)) == m.readWord(m.readWord(function+irParentOffset)) {
		l.headerOffset, typeOffset = 16, 0
	}
	if listOffset == 0 || l.blockParentOffset == 0 || len(instrs) == 0 || slices.ContainsFunc(instrs, func(node uint64) bool { return !l.isInstruction(m, node-irNodeOffset, block) }) {
		return nil
	}
	l.isKnown, l.functionID = true, uint8(m.readWord(function+l.headerOffset))
	blockID := uint8(m.readWord(block + l.headerOffset))
	for address, hook := range c.hooks {
		if filter := address + uint64(unsafe.Offsetof(hook.headerMask)); hook.kind == functionUnit {
			c.writes = append(c.writes, newWordWrite(filter, math.MaxUint8, uint64(l.functionID)))
		} else if hook.kind == labelUnit {
			c.writes = append(c.writes, newWordWrite(filter, math.MaxUint8|irHasNameBits, uint64(blockID)))
		}
	}
	firstID := int(blockID) + irInstructionIDDistance
	const maxOpcodeCount = 96
	calls := make([]call, min(maxOpcodeCount, 256-firstID))
	for opcode := range calls {
		calls[opcode] = call{c.llvm.getOpcodeName, uint64(opcode)}
	}
	results, err := t.callFunctions(calls)
	baseSize := uint8(irSubclassOffset)
	if c.llvm.debugMarker|c.llvm.earlyDebugMarker != 0 {
		baseSize += 8
	}
	sizes := bytes.Repeat([]byte{baseSize}, 256)
	for opcode, result := range results {
		const maxNameLength = 16
		name, _, _ := bytes.Cut(m.view(result[0], maxNameLength), []byte{0})
		sizes[firstID+opcode] += irSubclassSizes[string(name)]
	}
	var s agentState
	c.writes = append(c.writes, write{c.state + uint64(unsafe.Offsetof(s.instructionSizes)), sizes},
		c.set(unsafe.Offsetof(s.valueHeaderOffset), l.headerOffset, typeOffset, l.nodeOffset, l.blockListOffset, l.blockParentOffset, listOffset-irNodeOffset, c.llvm.debugMarker))
	return err
}

// isInstruction reports whether address holds an Instruction of block, with its operands where the agent expects them.
func (l *irLayout) isInstruction(m *memory, address, block uint64) bool {
	header := m.readWord(address + l.headerOffset)
	count := header >> 32 & irOperandCountMask
	operands := address - count*irUseSize
	if header>>irHungOffUsesBitIndex&1 != 0 {
		operands = m.readWord(address - 8)
	}
	return m.readWord(address+irParentOffset) == block && (count == 0 || m.readWord(operands+irUseParentOffset) == address)
}

// printModule prints the Module at module by calling original, which is Module::print.
func (c *printCache) printModule(t *task, original, module uint64) (text cachedText, err error) {
	if err := c.detectIRLayout(t, module); err != nil {
		return text, err
	}
	// A function's text has the names and numbers of globals.
	c.slots.discard()
	c.ir.measuredModule, c.writes = 0, append(c.writes, newWordWrite(c.entries[functionUnit], 0))
	text.isReusable = c.ir.isKnown && !c.ir.isUnusable
	text.size, err = c.capture(t, c.texts[moduleUnit], []call{{original, module, c.stream, 0, 0, 0}}, nil)
	return text, err
}

// printLabel prints the BasicBlock at block as an operand. original is Value::printAsOperand, which numbers the whole module for that.
func (c *printCache) printLabel(t *task, original, block uint64) (text cachedText, err error) {
	function := c.memory.readWord(block + c.ir.blockParentOffset)
	module := c.memory.readWord(function + irParentOffset)
	if function == 0 || module == 0 {
		return text, nil
	}
	calls := []call{{original, block, c.stream, 0, 0}}
	if !c.ir.isSmallModule(c.memory, module) {
		calls, err = c.prepareSlots(t, function)
		calls, c.slots.function = append(calls, call{c.llvm.printOperand, block, c.stream, 0, c.slots.address}), 0
	}
	if err == nil {
		text.size, err = c.capture(t, c.texts[labelUnit], calls, nil)
	}
	text.isReusable = !c.ir.isUnusable
	return text, err
}

// unnumberedReferences are what LLVM prints for a global, an attribute group and a type that a numbering lacks.
var unnumberedReferences = []string{"<badref>", " #-1", `%"type 0x`}

// printFunction prints the Value at function for hook, if that is a Function.
func (c *printCache) printFunction(t *task, hook installedHook, function uint64) (text cachedText, err error) {
	module := c.memory.readWord(function + irParentOffset)
	if err := c.detectIRLayout(t, module); err != nil || !c.ir.isFunction(c.memory, function) || module == 0 {
		return text, err
	}
	text.isReusable = !c.ir.isUnusable
	if c.ir.isSmallModule(c.memory, module) {
		for address, other := range c.hooks {
			if other.kind == functionUnit && other != hook {
				text.excludedHook = address
			}
		}
		if hook.numbersLocally {
			text.size, err = c.capture(t, c.texts[functionUnit], []call{{hook.original, function, c.stream, 0, 0, 0}}, nil)
			return text, err
		}
	}
	for {
		calls, err := c.prepareSlots(t, function)
		if err != nil {
			return text, err
		}
		// Besides numbering the module, the printer visits each of its globals.
		var hiddenLists []uint64
		if c.slots.isInitialized {
			hiddenLists = []uint64{module + irGlobalListOffset, module + irFunctionListOffset}
		}
		c.slots.function = 0 // the printer drops the numbers of the function's values
		printed, err := c.captureText(t, c.texts[functionUnit], append(calls, call{c.llvm.printValue, function, c.stream, c.slots.address, 0}), hiddenLists)
		text.size = uint64(len(printed))
		if err != nil || hiddenLists == nil || !slices.ContainsFunc(unnumberedReferences, func(reference string) bool { return strings.Contains(printed, reference) }) {
			return text, err
		}
		c.slots.discard()
	}
}
