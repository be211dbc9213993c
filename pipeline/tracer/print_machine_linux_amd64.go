package tracer

import (
	"cmp"
	"hash/maphash"
	"strings"
)

// Printing machine code for the print cache. Only the instructions and block headers whose fingerprints have changed are printed.

// A machinePrinter holds the machine functions that have been printed.
type machinePrinter struct {
	fingerprinter
	// functions is keyed by the address of each MachineFunction. Only current has texts.
	functions map[uint64]*cachedFunction
	current   *cachedFunction
	text      []byte
}

// A cachedFunction is a MachineFunction as of its last dump, and the events since.
type cachedFunction struct {
	identityTracker
	address, irFunction uint64
	// header is the text before the first block, and footer that after the last.
	header, footer string
	// bodyHash is the hash of the last dump without its identities.
	bodyHash uint64
	// headerHash and numberingHash are the fingerprints of the header and of the numbers of the blocks.
	headerHash, numberingHash uint64
	isHeaderStale             bool
	frameObjects              span
}

type cachedBlock struct {
	id                   int32
	address, fingerprint uint64
	// head is the text before the instructions, or "" if it must be printed. tail is that after them.
	head, tail string
	instrs     []*cachedInstr
	// The block has the watchedVectors from firstVector up to vectorEnd.
	firstVector, vectorEnd int
	// walk is the number of the last walk that found the block.
	walk int
}

type cachedInstr struct {
	address, fingerprint uint64
	// text is "" if the instruction must be printed.
	text        string
	bundleFlags uint8
	instrIdentity
}

var errStaleText = UnavailableError("the text of an instruction has changed without a change to the memory that the tracer reads")

func (p *machinePrinter) applyEvent(event rawEvent) {
	if f := p.functions[event.Function]; f != nil {
		f.applyEvent(event)
	}
}

// selectFunction makes the MachineFunction at address current. It returns false if it was already.
func (p *machinePrinter) selectFunction(address, irFunction uint64) (isSwitched bool) {
	f := p.functions[address]
	if f == nil || f.irFunction != irFunction {
		f = &cachedFunction{identityTracker: newIdentityTracker(), address: address, irFunction: irFunction}
		p.functions[address] = f
	}
	previous := p.current
	p.current = f
	if previous != f && previous != nil {
		previous.dropTexts()
	}
	return previous != f
}

func (f *cachedFunction) dropTexts() {
	for _, b := range f.blockOrder {
		b.head, b.tail = "", ""
		for _, in := range b.instrs {
			in.text = ""
		}
	}
}

// printMachineFunction prints the MachineFunction at address. original is MachineFunction::print, and slotIndexes its argument.
// isHashed is true if the agent has just hashed the memory of the last dump.
func (c *printCache) printMachineFunction(t *task, original, address, slotIndexes uint64, isHashed bool) (text cachedText, err error) {
	p := &c.machine
	c.writes = append(c.writes, c.takeEvents(p.applyEvent))
	// A MachineFunction starts with a reference to its Function.
	if p.selectFunction(address, c.memory.readWord(address)) {
		c.slots.function, p.current.isHeaderStale = 0, true
	}
	f := p.current
	if err := cmp.Or(c.detectIRLayout(t, c.memory.readWord(f.irFunction+irParentOffset)), p.detectLayout(t, address, c.llvm.clearVirtRegTypes)); err != nil {
		return text, err
	}
	ranges, err := p.walk(f, func(index int) bool { return !isHashed || c.hasVectorChanged(index) })
	if err != nil {
		return text, err
	}
	watchWrites := c.watch(p.vectors, ranges)
	c.writes = append(c.writes, watchWrites...)
	tracksLiveness := func() bool { return strings.Contains(f.header, "TracksLiveness") }
	trackedLiveness := tracksLiveness()
	if slotIndexes != 0 || c.slots.function != f.irFunction || c.slots.module == 0 {
		f.dropTexts()
	}
	err = c.printStaleParts(t, original, f, slotIndexes)
	// Live-ins are printed only while liveness is tracked.
	if err == nil && slotIndexes == 0 && tracksLiveness() != trackedLiveness && f.blockCount > 0 {
		for _, b := range f.blockOrder {
			b.head = ""
		}
		err = c.printStaleParts(t, original, f, 0)
	}
	if err != nil {
		return text, err
	}
	p.text = append(p.text[:0], f.header...)
	for _, b := range f.blockOrder {
		p.text = b.appendText(append(p.text, '\n'))
	}
	bodyHash := maphash.Bytes(fingerprintSeed, p.text)
	f.assignIdentities(bodyHash == f.bodyHash)
	f.bodyHash = bodyHash
	if c.llvm.hasEvents {
		p.text = append(p.text, f.line...)
	}
	if slotIndexes != 0 {
		f.dropTexts()
	}
	if p.text = append(p.text, f.footer...); len(p.text) > textBufferSize {
		return text, errNotPrinted
	}
	c.writes = append(c.writes, write{c.texts[machineUnit], p.text})
	return cachedText{size: uint64(len(p.text)), isReusable: ranges != nil && watchWrites != nil && slotIndexes == 0}, nil
}

// printStaleParts prints the function's header and everything in f that has no text. A block in which most instructions lack
// one is printed whole, which also checks the texts of the others. With slot indexes, the head of a block gets its whole text.
func (c *printCache) printStaleParts(t *task, original uint64, f *cachedFunction, slotIndexes uint64) (err error) {
	layout := &t.process.layout
	var calls []call
	var hiddenLists []uint64
	if len(f.blockOrder) > 0 {
		hiddenLists = append(hiddenLists, f.address+layout.blockListOffset)
		if c.slots.function != f.irFunction || c.slots.module == 0 {
			calls, err = c.prepareSlots(t, f.irFunction)
		}
	}
	if err != nil {
		return err
	}
	calls = append(calls, call{original, f.address, c.stream, 0})
	type blockRequest struct {
		*cachedBlock
		isWhole bool
	}
	var instrs []*cachedInstr
	var blocks []blockRequest
	for _, b := range f.blockOrder {
		first := len(instrs)
		for _, in := range b.instrs {
			if in.text == "" {
				instrs = append(instrs, in)
			}
		}
		if isWhole := 2*(len(instrs)-first) > len(b.instrs); isWhole {
			instrs, blocks = instrs[:first], append(blocks, blockRequest{b, true})
		} else if b.head == "" {
			blocks, hiddenLists = append(blocks, blockRequest{b, false}), append(hiddenLists, b.address+layout.instrListOffset)
		}
	}
	for _, in := range instrs {
		calls = append(calls, newPrintInstrCall(c.llvm.printInstr, in.address, c.stream, c.slots.address))
	}
	for _, b := range blocks {
		calls = append(calls, call{c.llvm.printBlock, b.address, c.stream, c.slots.address, slotIndexes, 1})
	}
	if len(calls) == 1 && !f.isHeaderStale {
		return nil
	}
	output, err := c.captureText(t, c.scratchText, calls, hiddenLists)
	if err != nil {
		return err
	}
	rest, isValid := f.parseHeader(output)
	f.isHeaderStale = false
	for _, in := range instrs {
		in.text, rest, _ = strings.Cut(rest, "\n")
	}
	texts := splitBlocks(rest)
	if !isValid || len(texts) != len(blocks) {
		return errUnknownLayout
	}
	for n, b := range blocks {
		if slotIndexes != 0 {
			b.head = texts[n]
		} else if err := b.parseText(texts[n], b.isWhole); err != nil {
			return err
		}
	}
	return nil
}

// parseHeader sets the header and the footer of f from the start of text, which is a function without blocks.
func (f *cachedFunction) parseHeader(text string) (rest string, isValid bool) {
	footerStart := strings.Index(text, FunctionFooterPrefix)
	footerSize := strings.Index(text[max(footerStart, 0):], ".\n\n")
	if footerStart < 0 || footerSize < 0 {
		return "", false
	}
	footerEnd := footerStart + footerSize + len(".\n\n")
	f.header, f.footer = strings.Clone(text[:footerStart]), strings.Clone(text[footerStart:footerEnd])
	return text[footerEnd:], !strings.Contains(f.header, "\nbb.")
}

// parseText sets the head and the tail of b from its printed text and, if isWhole is true, the texts of its instructions.
func (b *cachedBlock) parseText(text string, isWhole bool) error {
	b.head, b.tail = text, ""
	count, offset := 0, 0
	for line := range strings.Lines(text) {
		switch body := strings.TrimLeft(strings.TrimSuffix(line, "\n"), " "); {
		case line[0] != ' ' || body == "}" || strings.HasPrefix(body, "successors: ") || strings.HasPrefix(body, "liveins: "):
		case body != "" && body[0] == ';':
			b.head, b.tail = text[:min(offset, len(b.head))], b.tail+line
		case !isWhole || count == len(b.instrs):
			return errUnknownLayout
		default:
			in := b.instrs[count]
			if in.bundleFlags == bundledSuccFlag {
				body = strings.TrimSuffix(body, " {")
			}
			if in.text != "" && in.text != body {
				return errStaleText
			}
			b.head, in.text, count = text[:min(offset, len(b.head))], body, count+1
		}
		offset += len(line)
	}
	if isWhole && count != len(b.instrs) {
		return errUnknownLayout
	}
	return nil
}

// appendText appends what MachineBasicBlock::print prints for b.
func (b *cachedBlock) appendText(text []byte) []byte {
	text = append(text, b.head...)
	isInBundle := false
	for _, in := range b.instrs {
		if in.text == "" { // the head has the instructions, with their slot indexes
			break
		}
		if isInBundle && in.bundleFlags&bundledPredFlag == 0 {
			text, isInBundle = append(text, "  }\n"...), false
		}
		if isInBundle {
			text = append(text, "  "...)
		}
		text = append(append(text, "  "...), in.text...)
		if !isInBundle && in.bundleFlags&bundledSuccFlag != 0 {
			text, isInBundle = append(text, " {"...), true
		}
		text = append(text, '\n')
	}
	if isInBundle {
		text = append(text, "  }\n"...)
	}
	return append(text, b.tail...)
}
