package tracer

import (
	"fmt"
	"slices"
	"strings"
)

// From the changes of a mirror to edits.

// emit appends an edit. If it has a Watch, that is kept only while the scan's findings are being emitted.
func (r *recording) emit(edit Edit, subjects subjects) {
	if r.isScanning && edit.Watch != (Watchpoint{}) {
		edit.Watch.FirstStop, edit.Watch.LastStop = r.lastScanStop, r.stopCount
	} else {
		edit.Watch = Watchpoint{}
	}
	r.trace.Edits, r.subjects = append(r.trace.Edits, edit), append(r.subjects, subjects)
}

// flush turns the mirror's changes into edits of call. Texts come last, so that every block that they name is in place.
func (r *recording) flush(call CallID) error {
	changes := &r.mirror.changes
	r.flushBlockPositions(call)
	for _, in := range changes.relinkedInstrs {
		switch {
		case in.block == nil && in.isEmitted:
			in.isEmitted = false
			r.emit(Edit{Kind: RemoveInstr, Instr: in.id, Call: call, Watch: Watchpoint{Instr: in.id, Offset: instrParentOffset}}, subjects{instrs: []InstrID{in.id}, regs: in.emittedRegs})
		case in.block != nil && in.isEmitted && !in.isSettled:
			r.emitPosition(MoveInstr, in, call)
		}
	}
	for _, b := range changes.removedBlocks {
		r.emit(Edit{Kind: RemoveBlock, Block: b.id, Call: call}, subjects{blocks: []BlockID{b.id}})
		changes.isHeaderStale = true // a jump table that named the block has been updated
	}
	if len(changes.numbers) > 0 {
		r.emit(Edit{Kind: RenumberBlocks, Numbers: changes.numbers, Call: call}, subjects{})
		r.mirror.numbering++
		changes.isHeaderStale = true // jump tables name blocks
	}
	changes.relinkedInstrs, changes.removedBlocks, changes.numbers = nil, nil, nil
	hasText := len(changes.staleInstrs)+len(changes.staleBlocks) > 0
	if changes.isHeaderStale || hasText && r.printer().slotFunction != r.function {
		header, err := r.printer().printHeader(r.task, r.function, r.mirror.function)
		if err != nil {
			return err
		}
		if changes.isHeaderStale {
			r.setFunctionHeader(header, call)
		}
		changes.isHeaderStale = false
	}
	if err := r.flushInstrTexts(call); err != nil {
		return err
	}
	return r.flushBlockHeaders(call)
}

func (r *recording) flushBlockPositions(call CallID) {
	m := r.mirror
	next := 0
	for _, b := range m.changes.placedBlocks { // in layout order
		next += slices.Index(m.blocks[next:], b)
		edit := Edit{Kind: MoveBlock, Block: b.id, Call: call, Watch: Watchpoint{Block: b.id, Offset: nodeNextOffset}}
		if next > 0 {
			edit.AfterBlock = m.blocks[next-1].id
		}
		if !b.isEmitted {
			edit.Kind, edit.Numbers, b.isEmitted = InsertBlock, []BlockNumber{{b.id, b.number}}, true
		}
		r.emit(edit, subjects{blocks: []BlockID{b.id}})
	}
	m.changes.placedBlocks = nil
}

// emitPosition emits the insertion or the move of in, behind the nearest instruction that the edits have put at its position.
func (r *recording) emitPosition(kind EditKind, in *instr, call CallID) {
	prev := in.prev
	for !prev.isSettled {
		prev = prev.prev
	}
	edit := Edit{Kind: kind, Instr: in.id, Block: in.block.id, AfterInstr: prev.id, Call: call}
	about := subjects{instrs: []InstrID{in.id}, regs: in.regs, neighbors: [2]InstrID{in.prev.id, in.next.id}}
	edit.Watch = Watchpoint{Instr: in.id, Offset: nodeNextOffset}
	if kind == InsertInstr {
		edit.Text, edit.IsBundled, edit.Watch.Instr = in.text, in.isBundled, prev.id
		if prev.id == 0 {
			edit.Watch = Watchpoint{Block: in.block.id, Offset: int32(r.mirror.layout.instrListOffset + nodeNextOffset)}
		}
	}
	if in.block.id > r.inputBlockCount || in.next == &in.block.sentinel {
		about.blocks = []BlockID{in.block.id}
	}
	in.isEmitted, in.isSettled = true, true
	r.emit(edit, about)
}

// isUsable reports whether text was printed, and names only blocks of the function.
func (m *mirror) isUsable(text string) bool {
	return text != "" && !slices.ContainsFunc(listBlockNumbers(text), func(number int32) bool { return m.blocksByNumber[number] == nil })
}

func (r *recording) flushInstrTexts(call CallID) error {
	m := r.mirror
	var instrs []*instr
	var addresses []uint64
	for _, in := range m.changes.staleInstrs {
		in.isStale = false
		if in.block != nil {
			instrs, addresses = append(instrs, in), append(addresses, in.address)
		}
	}
	m.changes.staleInstrs = nil
	texts, err := r.printer().printInstrs(r.task, addresses)
	for n, text := range texts {
		r.setInstrText(instrs[n], text, call)
	}
	return err
}

// setInstrText emits the edit that gives in the text, if it needs one.
func (r *recording) setInstrText(in *instr, text string, call CallID) {
	if !r.mirror.isUsable(text) {
		r.mirror.changes.deferredInstrs = append(r.mirror.changes.deferredInstrs, in)
		return
	}
	isChanged := text != in.text || in.isBundled != in.wasBundled || in.numbering != r.mirror.numbering && strings.Contains(text, "%bb.")
	in.text, in.wasBundled, in.numbering = text, in.isBundled, r.mirror.numbering
	if !in.isEmitted {
		r.emitPosition(InsertInstr, in, call)
	} else if isChanged {
		r.emit(Edit{Kind: ChangeInstr, Instr: in.id, Text: text, IsBundled: in.isBundled, Call: call, Watch: Watchpoint{Instr: in.id, Offset: int32(in.changedOffset)}},
			subjects{instrs: []InstrID{in.id}, regs: slices.Concat(listMissing(in.regs, in.emittedRegs), listMissing(in.emittedRegs, in.regs))})
	}
	in.emittedRegs = in.regs
}

// listMissing returns the members of regs that others lacks.
func listMissing(regs, others []uint32) []uint32 {
	return slices.DeleteFunc(slices.Clone(regs), func(reg uint32) bool { return slices.Contains(others, reg) })
}

func (r *recording) flushBlockHeaders(call CallID) error {
	m := r.mirror
	var blocks []*block
	var addresses []uint64
	for _, b := range m.changes.staleBlocks {
		b.isStale = false
		if !b.isRemoved {
			b.raw = append(b.raw[:0], m.readBlockFields(b)...)
			blocks, addresses = append(blocks, b), append(addresses, b.address)
		}
	}
	m.changes.staleBlocks = nil
	texts, err := r.printer().printBlocks(r.task, addresses)
	for n, text := range texts {
		header, _ := parseBlock(text)
		r.setBlockHeader(blocks[n], header, call)
	}
	return err
}

func (r *recording) setBlockHeader(b *block, header string, call CallID) {
	m := r.mirror
	if !m.isUsable(header) {
		m.changes.deferredBlocks = append(m.changes.deferredBlocks, b)
	} else if header != b.header || b.numbering != m.numbering {
		about := subjects{blocks: []BlockID{b.id}}
		for _, number := range listBlockNumbers(header) {
			about.blocks = append(about.blocks, m.blocksByNumber[number].id)
		}
		b.header, b.numbering = header, m.numbering
		r.emit(Edit{Kind: ChangeBlock, Block: b.id, Text: header, Call: call, Watch: Watchpoint{Block: b.id, Offset: int32(b.changedOffset)}}, about)
	}
}

func (r *recording) setFunctionHeader(header string, call CallID) {
	if header != r.mirror.header {
		r.mirror.header = header
		r.emit(Edit{Kind: ChangeFunctionHeader, Text: header, Call: call}, subjects{})
	}
}

// A printedFunction is a function's text, in parts that correspond to the blocks and instructions of a mirror.
type printedFunction struct {
	text, header string
	blockHeaders []string
	instrs       [][]string
}

// printFunction prints the whole function, and checks that it has the blocks and instructions of the mirror.
func (r *recording) printFunction() (*printedFunction, error) {
	m := r.mirror
	header, err := r.printer().printHeader(r.task, r.function, m.function)
	if err != nil {
		return nil, err
	}
	if len(m.blocks) == 0 && r.printer().slotFunction == r.function && m.layout.blockListOffset == 0 {
		return nil, errUnknownLayout // the printer has reached a block
	}
	addresses := make([]uint64, len(m.blocks))
	for n, b := range m.blocks {
		addresses[n] = b.address
	}
	blocks, err := r.printer().printBlocks(r.task, addresses)
	if err != nil {
		return nil, err
	}
	printed := &printedFunction{header: header}
	for n, b := range m.blocks {
		blockHeader, instrs := parseBlock(blocks[n])
		number, _, _ := strings.Cut(strings.TrimPrefix(blockHeader, "bb."), "\n")
		if len(instrs) != len(slices.Collect(b.instrs)) || number[:strings.IndexAny(number+":", ".: ")] != fmt.Sprint(b.number) {
			return nil, errUnknownLayout
		}
		printed.blockHeaders, printed.instrs = append(printed.blockHeaders, blockHeader), append(printed.instrs, instrs)
	}
	printed.text = strings.Join(slices.Concat([]string{header}, blocks), "\n") + FunctionFooterPrefix + r.function.name + ".\n"
	return printed, nil
}

// load reads the function before the pass, and returns its text. printed is that text if it is known, or else nil.
func (r *recording) load(printed *printedFunction) (_ string, err error) {
	m := r.mirror
	m.marks.blockList = true
	m.update()
	if printed == nil {
		printed, err = r.printFunction()
	}
	if err != nil {
		return "", err
	}
	m.header, m.changes, r.inputBlockCount = printed.header, changes{}, BlockID(m.blockCount)
	for n, b := range m.blocks {
		b.header, b.raw, b.isEmitted, b.isStale = printed.blockHeaders[n], slices.Clone(m.readBlockFields(b)), true, false
		texts := printed.instrs[n]
		for in := range b.instrs {
			if in.operandCount > 0 && m.memory.readWord(in.operands+operandParentOffset) != in.address {
				return "", errUnknownLayout
			}
			in.text, texts = texts[0], texts[1:]
			in.wasBundled, in.emittedRegs, in.isEmitted, in.isSettled, in.isStale = in.isBundled, in.regs, true, true, false
		}
	}
	return printed.text, nil
}

// reconcile emits edits for what shows only in the printed function, such as a memory operand that was changed in place. It returns the text.
func (r *recording) reconcile() (*printedFunction, error) {
	printed, err := r.printFunction()
	if err != nil {
		return nil, err
	}
	r.setFunctionHeader(printed.header, NoCall)
	for n, b := range r.mirror.blocks {
		r.setBlockHeader(b, printed.blockHeaders[n], NoCall)
		texts := printed.instrs[n]
		for in := range b.instrs {
			r.setInstrText(in, texts[0], NoCall)
			texts = texts[1:]
		}
	}
	return printed, nil
}
