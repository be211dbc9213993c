package mir

// This file parses a function of LLVM IR into the model that IRFunction describes, so that the editor, diffs and views work on it
// unchanged.

import (
	"slices"
	"strconv"
	"strings"
	"sync"

	"mirstep/mir/adt"
	"mirstep/mir/target"
)

// An irOpcodeInfo describes an IR opcode.
type irOpcodeInfo struct {
	isVoid, isTerminator bool
	// minInputCount is the minimum number of operands besides the result.
	minInputCount uint8
}

var irOpcodes = sync.OnceValue(func() map[string]irOpcodeInfo {
	shapes := map[string]irOpcodeInfo{}
	for names, info := range map[string]irOpcodeInfo{
		`add fadd sub fsub mul fmul udiv sdiv fdiv urem srem frem shl lshr ashr and or xor fneg icmp fcmp alloca load cmpxchg atomicrmw
		 trunc zext sext fptrunc fpext fptoui fptosi uitofp sitofp ptrtoint ptrtoaddr inttoptr extractvalue insertvalue va_arg
		 landingpad catchpad cleanuppad`: {},
		"call getelementptr bitcast addrspacecast freeze": {minInputCount: 1},
		"phi extractelement":                              {minInputCount: 2},
		"select insertelement shufflevector":              {minInputCount: 3},
		"fence uselistorder #dbg_value #dbg_declare #dbg_assign #dbg_label #dbg_declare_value": {isVoid: true},
		"store": {isVoid: true, minInputCount: 2},
		"ret resume unreachable indirectbr catchret cleanupret": {isVoid: true, isTerminator: true},
		"br":          {isVoid: true, isTerminator: true, minInputCount: 1},
		"switch":      {isVoid: true, isTerminator: true, minInputCount: 2},
		"catchswitch": {isTerminator: true},
		"callbr":      {isTerminator: true, minInputCount: 2},
		"invoke":      {isTerminator: true, minInputCount: 3},
	} {
		for name := range strings.FieldsSeq(names) {
			shapes[name] = info
		}
	}
	return shapes
})

// An irStatement is the token range of an instruction, without the name of its result.
type irStatement struct {
	first, opcode, end int
	info               irOpcodeInfo
	hasResult          bool
	block              BlockID
	result             target.Reg
}

type irParser struct {
	irLexer
	f     *Function
	types map[string]bool // the module's named types
	// symbols holds the values and blocks, which share one namespace.
	symbols    map[string]Operand
	nextNumber int32
	statements []irStatement
	templates  strings.Builder

	// The state of the current instruction.
	operands     []Operand
	operandSpans []span // the token range of each operand after the result
}

// irParsers pools parsers to reuse their tables.
var irParsers = sync.Pool{New: func() any { return new(irParser) }}

func (d *Document) parseIR() *Function {
	p := irParsers.Get().(*irParser)
	defer irParsers.Put(p)
	length := estimateDefinitionLen(d.source.Text[d.nameOffset:])
	clear(p.symbols)
	p.source, p.types, p.nextNumber, p.statements, p.templates = d.source, d.module.ir.types, 0, p.statements[:0], strings.Builder{}
	p.tokens = adt.Reserve(p.tokens[:0], length/16)
	name, _ := p.parseFunctionHeader(d.nameOffset)
	brace := len(p.tokens) - 1
	for len(p.openBrackets) > 0 {
		p.lexToken()
	}
	size := strings.Count(d.source.Text[d.nameOffset:p.pos], "\n")
	p.statements = slices.Grow(p.statements, size)
	if p.symbols == nil {
		p.symbols = make(map[string]Operand, size)
	}
	p.templates.Grow(p.pos - d.nameOffset)
	p.f = newFunction(d, target.Generic(), size, 3*size)
	p.f.ir, p.f.parsedAsSSA = &irFunction{endOffset: p.pos}, true
	p.parseArguments(name+1, brace)
	p.splitBody(brace+1, len(p.tokens)-1)
	for _, s := range p.statements {
		p.parseStatement(s)
	}
	linkBlocks(p.f)
	return p.f
}

// estimateDefinitionLen returns the offset of the first "}" at the start of a line.
func estimateDefinitionLen(text string) int {
	for length := 0; ; length++ {
		skipped := strings.IndexByte(text[length:], '}')
		length += max(skipped, 0)
		if skipped < 0 || text[length-1] == '\n' {
			return length
		}
	}
}

// define binds name to o, a value or a block. An empty name stands for the next number. at is the token to report errors at.
func (p *irParser) define(name string, at int, o Operand) (text string, number int32) {
	if name == "" {
		name = strconv.Itoa(int(p.nextNumber))
	}
	name = canonicalizeIRName(name)
	if isDigit(name[0]) {
		written, err := strconv.ParseInt(name, 10, 30)
		number = int32(written)
		if err != nil || number < p.nextNumber {
			p.failAt(at, "expected a number of at least %d, or a name", p.nextNumber)
		}
		p.nextNumber, p.f.nextRegNumber = number+1, number+1
	}
	count := len(p.symbols)
	p.symbols[name] = o
	if len(p.symbols) == count {
		p.failAt(at, "%%%s is defined twice", name)
	}
	return name, number
}

func (p *irParser) defineValue(name string, at int) target.Reg {
	value := target.VirtualReg(len(p.f.regs))
	name, number := p.define(name, at, Use(value))
	p.f.regs = append(p.f.regs, vreg{number: number})
	if !isDigit(name[0]) {
		p.f.regs[value.Index()].name = p.f.addString(name)
	}
	return value
}

func (p *irParser) defineBlock(name string, at int) BlockID {
	f, b := p.f, BlockID(len(p.f.blocks))
	name, _ = p.define(name, at, BlockOperand(b))
	f.blocks, f.layout = append(f.blocks, Block{Number: f.nextBlockNumber, Label: f.addString(name), hasSuccessorsLine: true}), append(f.layout, b)
	f.nextBlockNumber++
	return b
}

func (p *irParser) parseArguments(open, brace int) {
	var header strings.Builder
	copied, end := p.tokens[0].start, int(p.tokens[open].closingIndex)
	for first := open + 1; first < end && p.text(first) != "..."; {
		comma := first
		for comma < end && !p.isPunctuation(comma, ',') {
			comma = p.skipToken(comma)
		}
		name, last := "", p.tokens[comma-1]
		if comma-1 > first && last.kind == irLocal {
			name = p.text(comma - 1)[1:]
			header.WriteString(p.source.Text[copied:last.start] + OperandPlaceholder)
		} else {
			header.WriteString(p.source.Text[copied:last.end] + " " + OperandPlaceholder)
		}
		value := p.defineValue(name, comma-1)
		p.setType(value, p.formatType(first, p.findTypeEnd(first)))
		copied, first = last.end, comma+1
	}
	p.f.ir.header, p.f.ir.argumentCount = header.String()+p.source.Text[copied:p.tokens[brace].end], len(p.f.regs)
}

var (
	callPrefixes = []string{"tail", "musttail", "notail"}
	// continuationKeywords start the continuation lines of an instruction.
	continuationKeywords = []string{"to", "unwind", "cleanup", "catch", "filter"}
)

// startsStatement reports whether token n, the first of its line, starts a label or an instruction.
func (p *irParser) startsStatement(n int) bool {
	switch t := &p.tokens[n]; {
	case t.kind == irLabel || t.kind == irLocal && p.isPunctuation(n+1, '='):
		return true
	case p.isPunctuation(n-1, ',') || p.isPunctuation(n-1, '='):
		return false
	}
	word := p.text(n)
	return p.tokens[n].kind == irWord && !slices.Contains(continuationKeywords, word) && !p.tokens[n].isType || strings.HasPrefix(word, "#dbg_")
}

// splitBody splits the tokens [n, end) into blocks and statements, and defines their names.
func (p *irParser) splitBody(n, end int) {
	block := NoBlock
	for n < end {
		start := n
		if p.tokens[n].kind == irLabel {
			if block != NoBlock {
				p.failAt(n, "the block before this label has no terminator")
			}
			block = p.defineBlock(strings.TrimSuffix(p.text(n), ":"), n)
			n++
			continue
		}
		s, name := p.splitStatement(n, end)
		n = s.end
		if p.text(s.opcode) == "uselistorder" {
			continue
		}
		if block == NoBlock {
			block = p.defineBlock("", start)
		}
		s.block = block
		if s.hasResult {
			s.result = p.defineValue(name, start)
		}
		p.statements = append(p.statements, s)
		if s.info.isTerminator {
			block = NoBlock
		}
	}
	if block != NoBlock || len(p.statements) == 0 {
		p.failAt(end, "expected a terminator, such as ret, before the function ends")
	}
}

// splitStatement returns the statement that starts at token n, and the name of its result.
func (p *irParser) splitStatement(n, end int) (s irStatement, name string) {
	if p.tokens[n].kind == irLocal && p.isPunctuation(n+1, '=') {
		name, n = p.text(n)[1:], n+2
	}
	s = irStatement{first: n, opcode: n}
	if slices.Contains(callPrefixes, p.text(n)) {
		s.opcode++
	}
	var known bool
	s.info, known = irOpcodes()[p.text(s.opcode)]
	if !known {
		p.failAt(s.opcode, "unknown instruction '%s'", p.text(s.opcode))
	}
	for s.end = s.opcode + 1; s.end < end && !(p.tokens[s.end].startsLine && p.startsStatement(s.end)); {
		s.end = p.skipToken(s.end)
	}
	s.hasResult = name != "" || !s.info.isVoid && !p.isVoidCall(s)
	return s, name
}

func (p *irParser) isVoidCall(s irStatement) bool {
	for n := s.opcode + 1; n < s.end; n = p.skipToken(n) {
		if p.startsType(n) {
			return p.text(n) == "void" && p.text(p.findTypeEnd(n)-1) != "*"
		}
	}
	return false
}

func (p *irParser) parseStatement(s irStatement) {
	f, name := p.f, p.text(s.opcode)
	in := instr{block: s.block, sourceOffset: p.tokens[s.first].start, opcode: target.PHI}
	p.operands, p.operandSpans = p.operands[:0], p.operandSpans[:0]
	if s.result != target.NoReg {
		p.operands = append(p.operands, Def(s.result))
	}
	results, marker := len(p.operands), OperandPlaceholder
	if name == "phi" {
		marker = phiPlaceholder
		p.parsePHI(s)
	} else {
		in.opcode = target.UnknownBit | target.Opcode(f.intern(name))
		p.parseOperands(s, name)
	}
	inputs := p.operands[results:]
	if !areValidIROperands(name, s.info, inputs) || s.info.isVoid && results > 0 {
		p.failAt(s.opcode, "invalid operands for %s", name)
	}
	for n := s.end - 2; n > s.opcode && p.isPunctuation(n, '!'); n -= 3 {
		if p.text(n) == "!dbg" {
			in.DebugLoc = f.addString(p.text(n + 1))
		}
	}
	in.Annotations = f.addString(p.buildTemplate(s.first, s.end, p.operandSpans, marker))
	p.addInstr(&in, s)
}

func (p *irParser) addInstr(in *instr, s irStatement) {
	p.f.insertInstr(in, p.operands)
	if s.info.isTerminator {
		p.f.blocks[s.block].Succs = edgesToBlockOperands(p.operands)
	}
}

// areValidIROperands checks the number of inputs, and which of them are blocks.
func areValidIROperands(name string, info irOpcodeInfo, inputs []Operand) bool {
	for n, o := range inputs {
		isBlock := false
		switch name {
		case "phi", "switch":
			isBlock = n%2 == 1
		case "br":
			isBlock = n > 0 || len(inputs) == 1
		case "invoke":
			isBlock = n >= len(inputs)-2
		default:
			isBlock = info.isTerminator && o.Kind == KindBlock
		}
		if isBlock != (o.Kind == KindBlock) {
			return false
		}
	}
	return len(inputs) >= int(info.minInputCount) && (name != "br" || len(inputs) == 1 || len(inputs) == 3) && (name != "switch" || len(inputs)%2 == 0)
}

// edgesToBlockOperands returns one edge for each distinct block in operands.
func edgesToBlockOperands(operands []Operand) (edges []Edge) {
	var seen map[BlockID]bool
	if len(operands) > 8 {
		seen = map[BlockID]bool{}
	}
	for _, o := range operands {
		edge := Edge{o.Block(), ProbabilityUnknown}
		if o.Kind != KindBlock || seen[edge.To] || seen == nil && slices.Contains(edges, edge) {
			continue
		}
		edges = append(edges, edge)
		if seen != nil {
			seen[edge.To] = true
		}
	}
	return edges
}

// buildTemplate returns the text of the tokens [first, end) with marker in place of each range of placeholders. It drops
// comments, and keeps line breaks.
func (p *irParser) buildTemplate(first, end int, placeholders []span, marker string) string {
	out, text := &p.templates, p.source.Text
	start, copied := out.Len(), p.tokens[first].start
	for n := first + 1; n < end; n++ {
		if t, gap := &p.tokens[n], p.tokens[n-1].end; t.startsLine || t.start > gap+1 || text[gap] == '\t' {
			out.WriteString(text[copied:gap])
			copied = t.start
			if t.startsLine {
				out.WriteString("\n   ")
			}
			out.WriteByte(' ')
		}
		if len(placeholders) > 0 && placeholders[0].start == n {
			out.WriteString(text[copied:p.tokens[n].start])
			out.WriteString(marker)
			n, placeholders = placeholders[0].end-1, placeholders[1:]
			copied = p.tokens[n].end
		}
	}
	out.WriteString(text[copied:p.tokens[end-1].end])
	return out.String()[start:]
}
