package mir

import (
	"fmt"
	"slices"

	"mirstep/mir/target"
)

// A TextEditor applies lines that a compiler printed to a function, as journalled edits. Registers and blocks have the
// compiler's numbers. Unlike Document.Parse, it checks a line against neither a descriptor nor the rest of the function, so
// it accepts incomplete instructions, and the function may be invalid between edits.
//
// While it is in use, registers and blocks must be created, erased and renumbered only through it.
type TextEditor struct {
	*Editor
	// BeforeRegInfoChange, if set, is called before a line gives an existing register another class, bank or type.
	BeforeRegInfoChange func(target.Reg)

	lines          *lineParser
	regsByKey      map[regKey]target.Reg
	blocksByNumber map[BlockNumber]BlockID
}

// A regKey identifies a virtual register in text: by its interned name, or else by its number.
type regKey struct {
	name   StringID
	number int32
}

// NewTextEditor returns a TextEditor that edits through e.
func NewTextEditor(e *Editor) *TextEditor {
	t := &TextEditor{Editor: e, lines: newLineParser(e.Function), regsByKey: make(map[regKey]target.Reg, len(e.regs)), blocksByNumber: map[BlockNumber]BlockID{}}
	for index := range e.regs {
		t.regsByKey[t.getRegKey(&e.regs[index])] = target.VirtualReg(index)
	}
	for _, b := range e.Layout() {
		t.blocksByNumber[e.blocks[b].Number] = b
	}
	return t
}

// Close releases the editor's caches. It must not be used afterwards.
func (t *TextEditor) Close() { nameCachePool(t.Target).Put(t.lines.cache) }

func (t *TextEditor) getRegKey(reg *vreg) regKey {
	if reg.name != 0 {
		return regKey{name: t.intern(t.Text(reg.name))}
	}
	return regKey{number: reg.number}
}

// RegByNumber returns the virtual register with the given number, or NoReg if no line has mentioned it.
func (t *TextEditor) RegByNumber(number int32) target.Reg { return t.regsByKey[regKey{number: number}] }

// InsertInstr creates the instruction text at at. isBundled bundles it with its predecessor.
func (t *TextEditor) InsertInstr(at InsertPoint, text string, isBundled bool) (InstrID, error) {
	in, operands, err := t.resolveInstr(text, isBundled)
	if err != nil {
		return NoInstr, err
	}
	in.block, in.next, in.sourceOffset = at.Block, at.Before, int32(t.nameOffset)
	return t.recordInsertion(t.insertInstr(&in, operands)), nil
}

// ChangeInstr changes i in place to the instruction text. It edits only the operands that differ.
func (t *TextEditor) ChangeInstr(i InstrID, text string, isBundled bool) error {
	in, operands, err := t.resolveInstr(text, isBundled)
	if err != nil {
		return err
	}
	if in.opcode != t.Opcode(i) {
		t.SetOpcode(i, in.opcode)
	}
	t.SetAttrs(i, in.Attrs)
	t.setOperands(i, operands)
	return nil
}

// resolveInstr parses text, and returns its operands with the registers and blocks of the function. It creates the virtual
// registers that are new, and gives each the class, bank and type that text has for it. After an error, nothing is edited.
func (t *TextEditor) resolveInstr(text string, isBundled bool) (instr, []Operand, error) {
	in, err := t.lines.parseInstrLine(text)
	if err != nil {
		return in, nil, err
	}
	if isBundled {
		in.Flags |= BundledPred
	}
	operands := t.lines.operands
	for n := range operands {
		if o := &operands[n]; o.Kind == KindBlock {
			b, err := t.resolveBlock(o.Block())
			if err != nil {
				return in, nil, err
			}
			o.value = int64(b)
		}
	}
	for n := range operands {
		if o := &operands[n]; o.Reg().IsVirtual() {
			o.setReg(t.resolveReg(o.Reg().Index()))
		}
	}
	return in, operands, nil
}

// resolveReg returns the function's register for the register at index in the parsed line.
func (t *TextEditor) resolveReg(index int) target.Reg {
	parsed := &t.lines.f.regs[index]
	key := t.getRegKey(parsed)
	r, exists := t.regsByKey[key]
	if !exists {
		t.regsByKey[key] = t.newRegWithKey(key, RegInfo{Class: parsed.Class, Bank: parsed.Bank, Type: parsed.Type})
		return t.regsByKey[key]
	}
	info := t.RegInfo(r)
	if t.lines.regDeclared.Has(index) {
		info.Class, info.Bank = parsed.Class, parsed.Bank
	}
	if t.lines.regsWithKnownType.Has(index) {
		info.Type = parsed.Type
	}
	if t.BeforeRegInfoChange != nil && info != t.RegInfo(r) {
		t.BeforeRegInfoChange(r)
	}
	t.SetRegInfo(r, info)
	return r
}

func (t *TextEditor) newRegWithKey(key regKey, info RegInfo) target.Reg {
	next := t.nextRegNumber
	t.setNextRegNumber(key.number)
	r := t.NewRegWithInfo(info)
	t.setNextRegNumber(max(next, key.number+1))
	if key.name != 0 {
		t.apply(edit{kind: editRegName, subject: int32(r.Index()), b: int32(key.name)})
	}
	return r
}

func (e *Editor) setNextRegNumber(number int32) {
	if number != e.nextRegNumber {
		e.apply(edit{kind: editNextRegNumber, a: e.nextRegNumber, b: number})
	}
}

// setOperands gives i the given operands. It keeps the common prefix and suffix of the old and the new list.
func (e *Editor) setOperands(i InstrID, operands []Operand) {
	// Each insertion or removal shifts the suffix, so many of them would take quadratic time.
	const maxShiftCount = 8
	old, suffixLen := e.Operands(i), 0
	growth, commonLen := len(operands)-len(old), min(len(operands), len(old))
	for max(growth, -growth) <= maxShiftCount && suffixLen < commonLen && old[len(old)-1-suffixLen] == operands[len(operands)-1-suffixLen] {
		suffixLen++
	}
	end := commonLen - suffixLen
	for n := range end {
		e.replaceOperand(OperandRef{i, n}, operands[n])
	}
	for n := end; n < end+growth; n++ {
		e.insertOperandAt(OperandRef{i, n}, operands[n])
	}
	for n := end - growth - 1; n >= end; n-- {
		e.RemoveOperand(OperandRef{i, n})
	}
}

// Reinsert puts the erased instruction i back at at, with its ID and operands.
func (e *Editor) Reinsert(i InstrID, at InsertPoint) {
	e.journal.moves = append(e.journal.moves, instrMove{e.editCount, i})
	e.apply(edit{kind: editLink, subject: int32(i), a: int32(at.Block), b: int32(at.Before)})
	for n, o := range e.Operands(i) {
		if o.Reg().IsVirtual() {
			e.apply(edit{kind: editAddToUseList, subject: int32(i), a: int32(e.instrs[i].firstOperand) + int32(n)})
		}
	}
}

// resolveBlock returns the function's block for a block of the parsed line.
func (t *TextEditor) resolveBlock(parsed BlockID) (BlockID, error) {
	number := t.lines.f.blocks[parsed].Number
	b, found := t.blocksByNumber[number]
	if !found {
		return NoBlock, fmt.Errorf("there is no block %s", number)
	}
	return b, nil
}

// SetBlockHeader gives b the label, successors and live-ins in the lines of text. It ignores the number in the label.
func (t *TextEditor) SetBlockHeader(b BlockID, text string) error {
	parsed, err := t.lines.parseBlockHeader(text)
	if err != nil {
		return err
	}
	for n := range parsed.Succs {
		edge := &parsed.Succs[n]
		edge.To, err = t.resolveBlock(edge.To)
		if err != nil {
			return err
		}
	}
	if old := t.Block(b); old.Label != parsed.Label || !slices.Equal(old.LiveIns, parsed.LiveIns) {
		t.setBlockHeader(b, blockHeader{parsed.Label, parsed.LiveIns})
	}
	if !slices.Equal(t.Block(b).Succs, parsed.Succs) {
		t.SetSuccessors(b, parsed.Succs)
	}
	return nil
}

// InsertBlock creates an empty block with the given number after the block after, or as the entry block if that is NoBlock.
func (t *TextEditor) InsertBlock(after BlockID, number BlockNumber) BlockID {
	next := t.nextBlockNumber
	t.setNextBlockNumber(number)
	b := t.NewBlockAfter(after)
	t.setNextBlockNumber(max(next, number+1))
	t.blocksByNumber[number] = b
	return b
}

func (e *Editor) setNextBlockNumber(number BlockNumber) {
	if number != e.nextBlockNumber {
		e.apply(edit{kind: editNextBlockNumber, a: int32(e.nextBlockNumber), b: int32(number)})
	}
}

// RemoveBlock erases b, which may be the entry block, with its instructions and outgoing edges. References to it remain.
func (t *TextEditor) RemoveBlock(b BlockID) {
	t.forgetBlockNumber(b)
	t.EraseBlock(b)
}

func (t *TextEditor) forgetBlockNumber(b BlockID) {
	if number := t.blocks[b].Number; t.blocksByNumber[number] == b {
		delete(t.blocksByNumber, number)
	}
}

// MoveBlock puts b after the block after, or first if that is NoBlock. If b is erased, that reinserts it.
func (t *TextEditor) MoveBlock(b, after BlockID) {
	switch {
	case !t.HasBlock(b):
		t.blocksByNumber[t.blocks[b].Number] = b
	case after == b || after == t.PrevBlock(b):
		return
	default:
		t.apply(edit{kind: editEraseBlock, subject: int32(b)})
	}
	t.apply(edit{kind: editLinkBlock, subject: int32(b), a: int32(t.PrevBlock(b)), b: int32(after), valueIndex: int32(t.NextBlock(b))})
	// A diff shows an instruction at another position only if the journal has a move of it.
	for i := range t.Instrs(b) {
		t.relink(i, t.InsertPointAfter(i))
	}
}

// SetBlockNumber gives b a number. Successive calls can permute the numbers of several blocks.
func (t *TextEditor) SetBlockNumber(b BlockID, number BlockNumber) {
	t.forgetBlockNumber(b)
	if t.HasBlock(b) {
		t.blocksByNumber[number] = b
	}
	if old := t.blocks[b].Number; old != number {
		t.apply(edit{kind: editBlockNumber, subject: int32(b), a: int32(old), b: int32(number)})
		t.setNextBlockNumber(max(t.nextBlockNumber, number+1))
	}
}

// MarkAsInput makes the current state count as the parsed input of passes. The editor must not be recording.
func (t *TextEditor) MarkAsInput() {
	t.inputBlockLimit, t.isFromDump, t.parsedAsSSA = len(t.blocks), true, false
	t.firstOfShape = slices.Collect(t.AllInstrs())
}

// FormatOperand returns o, an operand from any state of f, with its flags but without a register's class, type or tie.
func (f *Function) FormatOperand(o Operand) string {
	p := printer{f: f}
	if !o.IsReg() {
		return string(p.printNonRegister(nil, o))
	}
	buf := f.AppendRegName(p.printRegFlags(make([]byte, 0, 32), o.Flags, true), o.Reg())
	if o.SubReg() != target.NoSubReg {
		buf = append(append(buf, '.'), f.SubRegName(o.SubReg())...)
	}
	return string(buf)
}
