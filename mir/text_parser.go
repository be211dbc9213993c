package mir

import (
	"strconv"
	"strings"

	"mirstep/mir/adt"
	"mirstep/mir/source"
	"mirstep/mir/target"
)

// A lineParser parses single lines for a TextEditor. Its function shares the string table of the edited one, but holds only
// the registers and blocks of the current line.
type lineParser struct {
	parser
	// regsWithKnownType holds the registers for which the line shows the type, or shows that there is none.
	regsWithKnownType adt.BitSet
}

func newLineParser(f *Function) *lineParser {
	return &lineParser{parser: parser{f: &Function{Target: f.Target, sharedInput: f.sharedInput, tables: tables{blocks: make([]Block, 1)}},
		cache: nameCachePool(f.Target).Get().(*nameCache), isSingleLine: true, regsByName: map[string]target.Reg{}, types: map[string]StringID{},
		edgeArena: f.Arena[Edge](), liveInArena: f.Arena[LiveIn]()}}
}

// reset forgets the previous line, and starts to parse text.
func (p *lineParser) reset(text string) {
	f := p.f
	for _, reg := range f.regs {
		delete(p.regsByNumber.sparse, reg.number)
		delete(p.regsByName, f.Text(reg.name))
	}
	for _, block := range f.blocks {
		delete(p.blocksByNumber.sparse, int32(block.Number))
	}
	f.regs, f.blocks, f.blocks[0] = f.regs[:0], f.blocks[:1], Block{}
	p.regOffsets, p.blockOffsets, p.regDeclared, p.regsWithKnownType = p.regOffsets[:0], p.blockOffsets[:0], p.regDeclared[:0], p.regsWithKnownType[:0]
	p.scanner = scanner{source: &source.Buffer{Name: f.source.Name, Text: text}, text: text}
}

// parseInstrLine parses one instruction. It leaves the operands in p.operands.
func (p *lineParser) parseInstrLine(text string) (in instr, err error) {
	defer source.RecoverError(&err)
	p.reset(strings.TrimSpace(text))
	p.parseOpcodeAndOperands(&in)
	p.parseAttrs(&in.Attrs)
	p.expectLineEnd()
	if p.pos < len(p.text) {
		p.failf("expected one line")
	}
	// The diff compares attributes by ID.
	for _, id := range [...]*StringID{&in.Annotations, &in.DebugLoc, &in.MemOperands} {
		*id = p.f.intern(p.f.Text(*id))
	}
	p.findKnownTypes(in.opcode)
	p.normalizeOperands(in.opcode)
	if in.opcode.IsDebug() {
		p.parseVariableLine()
	}
	return in, nil
}

// findKnownTypes fills p.regsWithKnownType. Of the operands with one generic type index, LLVM prints only the first type
// (MachineInstr::getTypeToPrint), so a later one without a type may still have it.
func (p *lineParser) findKnownTypes(opcode target.Opcode) {
	isGeneric, hasEarlierType := strings.HasPrefix(p.f.OpcodeName(opcode), "G_"), false
	for _, o := range p.operands {
		if o.Reg().IsVirtual() && (o.Is(hasExplicitType) || !isGeneric || !hasEarlierType) {
			p.regsWithKnownType.Add(o.Reg().Index())
		}
		hasEarlierType = hasEarlierType || o.Is(hasExplicitType)
	}
}

// normalizeOperands drops what the descriptor of opcode implies. Unlike canonicalizeOperands, it adds and reorders nothing.
func (p *lineParser) normalizeOperands(opcode target.Opcode) {
	desc := p.f.Target.InstrDesc(opcode)
	for n := range p.operands {
		o := &p.operands[n]
		o.Flags &^= hasExplicitClass
		if opcode&target.UnknownBit == 0 {
			o.Flags &^= hasExplicitType
		}
		if n >= len(desc.Operands) || !o.IsUse() {
			continue
		}
		if int(o.tiedDefPlusOne()) == int(desc.Operands[n].TiedTo)+1 {
			*o = o.withTiedDefPlusOne(0)
		} else if o.tiedDefPlusOne() == 0 {
			o.Flags |= isUntied
		}
	}
}

// parseVariableLine stores the "line no:" comment of a debug instruction in its variable operand. A dump prints only a
// variable's name, so the line is what distinguishes two variables with one name.
func (p *lineParser) parseVariableLine() {
	_, comment, found := strings.CutLast(p.text, " line no:")
	line, err := strconv.ParseUint(strings.TrimSuffix(comment, " indirect"), 10, 32)
	if !found || err != nil {
		return
	}
	for n, o := range p.operands {
		if o.Kind == KindText && strings.HasPrefix(p.f.Text(o.Text()), `!"`) {
			p.operands[n].aux = uint32(line)
		}
	}
}

// parseBlockHeader parses a label and the optional lines of successors and live-ins, among blank lines and comments.
func (p *lineParser) parseBlockHeader(text string) (block Block, err error) {
	defer source.RecoverError(&err)
	p.reset(text)
	for p.skipBlanks(); p.pos < len(p.text); p.skipBlanks() {
		switch {
		case p.consumeByte('\n'):
		case p.consume("bb."):
			p.f.blocks[0].Label = p.f.intern(p.scanLabel())
		case len(p.f.blocks[0].Succs) == 0 && p.consumeListKey("successors"):
			p.parseSuccessors(0)
		case len(p.f.blocks[0].LiveIns) == 0 && p.consumeListKey("liveins"):
			p.parseLiveIns(0)
		default:
			p.failf("expected a label, or one line of successors or live-ins")
		}
	}
	return p.f.blocks[0], nil
}

// scanLabel consumes the rest of a label's line, and returns the text between its number and its colon. A dump does not
// quote the name of the IR block, so that can contain any character.
func (p *lineParser) scanLabel() string {
	p.consumeByte('-') // a block that is being removed has the number -1
	p.scanNumber("a block number")
	end := source.LineEnd(p.text, p.pos)
	label, found := strings.CutSuffix(strings.TrimRight(p.text[p.pos:end], " "), ":")
	p.pos = end
	if !found {
		p.failf("expected ':'")
	}
	return label
}
