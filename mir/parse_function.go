package mir

import (
	"strings"
	"sync"

	"mirstep/mir/adt"
	"mirstep/mir/source"
	"mirstep/mir/target"
)

// A Numbering selects how the parser numbers registers, blocks and stack objects.
type Numbering bool

// The numberings.
const (
	AsWritten Numbering = false
	// AsLLC numbers as llc's parser does: registers by first occurrence, blocks and stack objects by position.
	AsLLC Numbering = true
)

// A parser parses one machine function (MIParser).
type parser struct {
	scanner
	f         *Function
	numbering Numbering
	cache     *nameCache
	id        uint64
	// isSingleLine is set in a lineParser, whose instructions may be in the middle of a rewrite.
	isSingleLine bool

	regsByNumber   numberIndex[target.Reg]
	regsByName     map[string]target.Reg
	regOffsets     []int32 // source offset of each register's first occurrence
	regDeclared    adt.BitSet
	blocksByNumber numberIndex[BlockID]
	blockOffsets   []int32
	blockDefined   adt.BitSet

	lastAttached InstrID // the last instruction whose operands are in the use lists
	violatesSSA  bool
	operands     []Operand // of the current instruction
	line         maskedLine
	placeholders []placeholder
	lastType     StringID
	types        map[string]StringID // keyed by the text in the input
	succs        []Edge              // of the current line
	liveIns      []LiveIn
	edgeArena    *adt.Arena[Edge]
	liveInArena  *adt.Arena[LiveIn]
}

// A numberIndex maps the numbers in the input to IDs. Numbers that are large relative to the input go to a map.
type numberIndex[ID target.Reg | BlockID] struct {
	dense  []ID
	sparse map[int32]ID
}

// getDense is like get, but returns 0 for a number outside dense. It is inlined.
func (x *numberIndex[ID]) getDense(number int32) ID {
	if uint(number) < uint(len(x.dense)) {
		return x.dense[number]
	}
	return 0
}

func (x *numberIndex[ID]) get(number int32) ID {
	if int(number) < cap(x.dense) {
		return x.getDense(number)
	}
	return x.sparse[number]
}

func (x *numberIndex[ID]) set(number int32, id ID) {
	if int(number) < cap(x.dense) {
		const stride = 256
		x.dense = adt.Extend(x.dense, min((int(number)/stride+1)*stride, cap(x.dense)))
		x.dense[number] = id
		return
	}
	if x.sparse == nil {
		x.sparse = map[int32]ID{}
	}
	x.sparse[number] = id
}

// Parse parses the function. Names that tgt lacks are kept as text, and Function.CheckInstrs reports them.
func (d *Document) Parse(tgt *target.Target, numbering Numbering) (f *Function, err error) {
	defer source.RecoverError(&err)
	if d.module.ir != nil {
		return d.parseIR(), nil
	}
	d.checkBooleans()
	body, _ := findSection(d.sections, "body")
	p := newParser(d, tgt, numbering, body.text)
	defer nameCachePool(tgt).Put(p.cache)
	renumber := func() {}
	if numbering == AsLLC {
		renumber = startRenumbering(p.f)
	}
	if registers, found := findSection(d.sections, "registers"); found {
		p.parseRegisterList(registers.value)
	}
	if liveins, found := findSection(d.sections, "liveins"); found {
		for it := range parseMappings(d.source, liveins.value) {
			p.parseRegisterField(it.field("virtual-reg"))
		}
	}
	p.parseBody(body.value, d.isBareBody)
	p.attachPendingOperands()
	p.checkReferences()
	linkBlocks(p.f)
	p.parseJumpTables()
	p.parseCallSites()
	renumber()
	p.f.parsedAsSSA = !p.violatesSSA
	return p.f, nil
}

func newParser(d *Document, tgt *target.Target, numbering Numbering, body string) *parser {
	lines := strings.Count(body, "\n") + 1
	f := newFunction(d, tgt, lines, 4*lines)
	return &parser{source: d.source, f: f, numbering: numbering, cache: nameCachePool(tgt).Get().(*nameCache),
		regsByName: map[string]target.Reg{}, types: map[string]StringID{}, blockOffsets: f.AllocScratch[int32](1, lines/4), regOffsets: f.AllocScratch[int32](0, lines),
		regsByNumber: numberIndex[target.Reg]{dense: f.AllocScratch[target.Reg](0, 2*lines)}, blocksByNumber: numberIndex[BlockID]{dense: f.AllocScratch[BlockID](0, lines)},
		edgeArena: f.Arena[Edge](), liveInArena: f.Arena[LiveIn](), id: parserCount.Add(1)}
}

func newFunction(d *Document, tgt *target.Target, instrs, operands int) *Function {
	f := allocFunction(instrs, operands)
	f.Name, f.Target = d.Name, tgt
	f.sharedInput = &sharedInput{source: d.source, nameOffset: d.nameOffset, sections: d.sections, stringTable: f.AllocScratch[string](1, instrs/2+16), firstOfShape: f.AllocScratch[InstrID](0, instrs),
		interned: map[string]StringID{}, module: d.module, definition: d.module.Definition(d.Name)}
	f.functionInfo = sync.OnceValue(d.parseFunctionInfo)
	text := f.definition.text
	f.definition.values = sync.OnceValue(func() map[string]IRValue { return indexValues(text) })
	return f
}

// resolveName returns the target's ID for name, which ends at the current position, or else its string ID with UnknownBit. what
// names its kind in the error.
func (p *parser) resolveName(index *nameIndex, what, name string) uint32 {
	id := index.lookup(name)
	if id != target.UnknownBit {
		return id
	}
	if p.f.unknownNameErr == nil && p.f.Target.HasTables() {
		p.f.unknownNameErr = p.source.ErrorAt(p.pos-len(name), "unknown %s '%s'", what, name)
	}
	return target.UnknownBit | uint32(p.f.intern(name))
}

func (p *parser) newReg(reg vreg, offset int) target.Reg {
	adt.Grow(&p.f.regs, 1)[0] = reg
	p.regOffsets = append(p.regOffsets, int32(offset))
	return target.VirtualReg(len(p.f.regs) - 1)
}

func (p *parser) getOrAddNumberedReg(number int32, offset int) target.Reg {
	reg := p.regsByNumber.get(number)
	if reg == target.NoReg {
		reg = p.newReg(vreg{number: number}, offset)
		p.regsByNumber.set(number, reg)
		p.f.nextRegNumber = max(p.f.nextRegNumber, number+1)
	}
	return reg
}

// parseRegister parses %1, %name, $name or _.
func (p *parser) parseRegister() target.Reg {
	start := p.pos
	switch {
	case p.consumeByte('%'):
		if isDigit(p.peek()) {
			return p.getOrAddNumberedReg(p.scanNumber("a register number"), start)
		}
		name := p.parseRegisterName()
		reg, found := p.regsByName[name]
		if !found {
			reg = p.newReg(vreg{name: p.f.addString(name)}, start)
			p.regsByName[name] = reg
		}
		return reg
	case p.consumeByte('$'):
		return p.parsePhysReg()
	case !p.consumeByte('_'):
		p.failf("expected a register")
	}
	return target.NoReg
}

// parseRegisterName parses the name of a virtual register. Unlike a keyword, it may contain "$".
func (p *parser) parseRegisterName() string {
	start := p.pos
	for isNameByte(p.peek()) || p.peek() == '$' {
		p.pos++
	}
	if p.pos == start {
		p.failf("expected a register")
	}
	return p.text[start:p.pos]
}

// parsePhysReg parses the name after a "$".
func (p *parser) parsePhysReg() (reg target.Reg) {
	word, length := p.peekShortWord()
	known := &p.cache.shortRegs[word*0x9e37_79b9_7f4a_7c15>>56]
	if length > 0 && known.word == word {
		p.pos += length
		return known.reg
	}
	name := p.scanName("a register")
	if name != "noreg" {
		reg = target.Reg(p.resolveName(&p.cache.registers, "register", name))
	}
	if len(name) == length && reg&target.UnknownBit == 0 {
		*known = shortReg{word, reg}
	}
	return reg
}

// parseRegClassOrBank parses the name after the colon in %0:gpr32, %0:gpr or %0:_, and applies it to reg.
func (p *parser) parseRegClassOrBank(reg target.Reg) {
	name := p.scanName("a register class or bank")
	v, declared := &p.f.regs[reg.Index()], p.regDeclared.Has(reg.Index())
	if declared {
		if previous := p.f.RegClassOrBankName(reg); name != previous {
			p.source.Failf(p.pos-len(name), "%s was declared as %s", p.f.RegName(reg), previous)
		}
		return
	}
	p.regDeclared.Add(reg.Index())
	if name == "_" {
		return
	}
	if class := p.cache.classes.lookup(name); class != target.UnknownBit {
		v.Class = target.RegClass(class)
	} else if p.f.Target.HasRegBank(name) {
		v.Bank = p.f.intern(name)
	} else {
		v.Class = target.RegClass(p.resolveName(&p.cache.classes, "register class or bank", name))
	}
}

func (p *parser) checkReferences() {
	for index, reg := range p.f.regs {
		if !p.regDeclared.Has(index) && reg.Type == 0 {
			p.source.Failf(int(p.regOffsets[index]), "%s has no class, bank or type in this function", p.f.RegName(target.VirtualReg(index)))
		}
	}
	for b := 1; b < len(p.f.blocks); b++ {
		if !p.blockDefined.Has(b) {
			p.source.Failf(int(p.blockOffsets[b]), "use of undefined block bb.%d", p.f.blocks[b].Number)
		}
	}
}
