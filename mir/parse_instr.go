package mir

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"mirstep/mir/adt"
	"mirstep/mir/target"
)

// parseInstr parses `results = flags OPCODE operands, annotations :: memory operands`, and appends it to block.
func (p *parser) parseInstr(block BlockID, bundled bool) {
	in, first := instr{sourceOffset: int32(p.pos)}, operandSlot(len(p.f.operands))
	p.line.mask(p.text, p.pos)
	if !p.parseFromCache(&in) {
		p.cacheShape(&in, p.parseOpcodeAndOperands(&in))
		copy(adt.Grow(&p.f.operands, len(p.operands)), p.operands)
		p.recordFirstOfShape(in.opcode)
	}
	if p.peek() != '\n' {
		p.parseAttrs(&in.Attrs)
	}
	if bundled {
		in.Flags |= BundledPred
	}
	i := p.f.appendInstr(first, in.Attrs, in.opcode, InsertPoint{Block: block}, in.sourceOffset)
	const batchSize = 64
	if i%batchSize == 0 {
		p.attachPendingOperands()
	}
}

// parseAttrs parses the annotations and memory operands of an instruction.
func (p *parser) parseAttrs(attrs *Attrs) {
	for more := isLowercase(p.peek()); more; more = p.consumeComma() && !endsOperands[p.peek()] {
		p.parseAnnotation(attrs)
	}
	if p.peek() == ':' && p.consume("::") {
		p.skipBlanks()
		if p.peek() != '(' {
			p.failf("expected a memory operand in parentheses")
		}
		attrs.MemOperands = p.f.addString(normalizeMemory(p.scanBalanced('\n')))
		p.skipBlanks()
	}
}

// attachPendingOperands adds the operands of the new instructions to the use lists. Batching lets the cache misses overlap.
func (p *parser) attachPendingOperands() {
	p.violatesSSA = !p.f.attachOperands(p.lastAttached+1) || p.violatesSSA
	p.lastAttached = InstrID(len(p.f.instrs) - 1)
}

// parseOpcodeAndOperands parses an instruction up to its first annotation, into in and p.operands. It returns the offset of
// the end of the last operand.
func (p *parser) parseOpcodeAndOperands(in *instr) (end int) {
	p.operands = p.operands[:0]
	flags, isRegister := p.parseRegisterFlags()
	if isRegister {
		p.operands = append(p.operands, p.parseRegisterOperand(flags|IsDef))
		for p.consumeComma() {
			flags, _ = p.parseRegisterFlags()
			p.operands = append(p.operands, p.parseRegisterOperand(flags|IsDef))
		}
		p.expect('=')
		p.skipBlanks()
	}
	name := p.scanName("an instruction")
	for name[0] >= 'a' {
		bit := slices.Index(instrFlagNames, name)
		if bit < 0 {
			break
		}
		in.Flags |= 1 << bit
		p.skipBlanks()
		name = p.scanName("an opcode")
	}
	if isDigit(name[0]) || strings.Contains(name, "-") {
		p.source.Failf(p.pos-len(name), "expected an opcode")
	}
	in.opcode = p.resolveOpcode(name)
	end = p.pos
	p.skipBlanks()
	for more := true; more && !endsOperands[p.peek()]; more = p.consumeComma() {
		flags, isRegister := p.parseRegisterFlags()
		if isRegister {
			p.operands = append(p.operands, p.parseRegisterOperand(flags))
		} else if p.isAtAnnotation() {
			break
		} else {
			p.operands = append(p.operands, p.parseNonRegisterOperand(in.opcode))
		}
		end = p.pos
	}
	if in.opcode == target.SUBREG_TO_REG {
		p.addOmittedImmediate()
	}
	return end
}

// endsOperands holds the bytes that end a list of operands. As in llc, they may follow a comma.
var endsOperands = [256]bool{'\n': true, '{': true, '}': true, ':': true}

// nonRegisterPrefixes lists the operands that start with "%" but are not registers.
var nonRegisterPrefixes = []string{"%bb.", "%subreg.", "%stack.", "%fixed-stack.", "%const.", "%jump-table.", "%ir-block.", "%ir."}

// parseRegisterFlags parses optional register flags, and reports whether a register must follow.
func (p *parser) parseRegisterFlags() (flags RegFlags, isRegister bool) {
	for ; isLowercase(p.peek()); p.skipSpaces() {
		switch {
		case p.consumeKeyword("renamable"):
			flags |= Renamable
		case p.consumeKeyword("killed"):
			flags |= Killed
		case p.consumeKeyword("implicit"):
			flags |= Implicit
		case p.consumeKeyword("implicit-def"):
			flags |= Implicit | IsDef
		case p.consumeKeyword("dead"):
			flags |= Dead
		case p.consumeKeyword("undef"):
			flags |= Undef
		case p.consumeKeyword("def"):
			flags |= IsDef
		case p.consumeKeyword("internal"):
			flags |= Internal
		case p.consumeKeyword("early-clobber"):
			flags |= EarlyClobber
		case !p.consumeKeyword("debug-use"):
			return flags, isRegister
		}
		isRegister = true
	}
	switch c := p.peek(); {
	case isRegister || c == '$':
		return flags, true
	case c == '%':
		return flags, p.pos+1 < len(p.text) && isDigit(p.text[p.pos+1]) || !slices.ContainsFunc(nonRegisterPrefixes, p.hasPrefix)
	default:
		return flags, c == '_' && p.peekName() == "_"
	}
}

// parseRegisterOperand parses `%reg.subreg:class(type)(tied-def N)`.
func (p *parser) parseRegisterOperand(flags RegFlags) Operand {
	start := p.pos
	reg := p.parseRegister()
	o := Use(reg).With(flags)
	if c := p.peek(); c == ',' || c == '\n' {
		return o
	}
	p.skipSpaces()
	if c := p.peek(); (c == '.' && !p.isSingleLine || c == ':' && !p.hasPrefix("::")) && !reg.IsVirtual() {
		p.failf("only a virtual register can have a subregister index or a class")
	}
	if p.consumeByte('.') {
		o.aux = p.resolveName(&p.cache.subRegs, "subregister index", p.scanName("a subregister index"))
	}
	p.skipSpaces()
	if p.peek() == ':' && !p.hasPrefix("::") && reg.IsVirtual() {
		p.pos++
		p.skipSpaces()
		p.parseRegClassOrBank(reg)
		o.Flags |= hasExplicitClass
	}
	for p.skipSpaces(); p.consumeByte('('); p.expect(')') {
		p.skipBlanks()
		if p.consume("tied-def") {
			p.skipSpaces()
			index := p.scanNumber("an operand number")
			if index >= maxTiedDefPlusOne {
				p.failf("the index of a tied definition must be less than %d", maxTiedDefPlusOne)
			}
			o = o.withTiedDefPlusOne(index + 1)
			continue
		}
		if !reg.IsVirtual() {
			p.failf("only a virtual register can have a type")
		}
		v := &p.f.regs[reg.Index()]
		written := p.parseType(cmp.Or(v.Type, p.lastType))
		if v.Type != 0 && !p.f.TypesMatch(v.Type, written) {
			p.source.Failf(start, "%s already has the type %s", p.f.RegName(reg), p.f.Text(v.Type))
		}
		v.Type, o.Flags = written, o.Flags|hasExplicitType
	}
	// llc prints no such comment for the targets with tables.
	if p.peek() == '/' && !p.f.Target.HasTables() {
		o.value |= int64(p.internRegComment(p.scanComment())) << 48
	}
	return o
}

// internRegComment returns the commentNumber for comment. It returns 0, which drops the comment, once there are far more distinct
// ones than llc prints.
func (p *parser) internRegComment(comment string) int {
	const maxComments = 64
	index := slices.Index(p.f.regComments, comment)
	if index < 0 && comment != "" && len(p.f.regComments) < maxComments {
		index, p.f.regComments = len(p.f.regComments), append(p.f.regComments, comment)
	}
	return index + 1
}

const maxTypeNumber = 1<<16 - 1

// parseType parses a type. It first tries typeID, which avoids a map lookup.
func (p *parser) parseType(typeID StringID) StringID {
	if start := p.pos; typeID == 0 || !p.consume(p.f.stringTable[typeID]) || p.peek() != ')' {
		p.pos = start
		text := p.scanBalanced(')')
		typeID = p.types[text]
		if typeID == 0 {
			typeID = p.f.intern(normalizeType(text))
			if t := parseLLT(p.f.stringTable[typeID]); t.ScalarBits > maxTypeNumber || t.NumElements > maxTypeNumber {
				p.source.Failf(start, "a type's bit width and element count must not exceed %d", maxTypeNumber)
			} else if t.Kind != AnyScalar {
				p.f.dialect.hasScalarKinds = true
				p.f.dialect.note("the type " + p.f.stringTable[typeID])
			}
			p.types[text] = typeID
		}
	}
	p.lastType = typeID
	return typeID
}

// parseNonRegisterOperand parses any operand of opcode but a register.
func (p *parser) parseNonRegisterOperand(opcode target.Opcode) Operand {
	if opcode.IsInlineAsm() {
		if o, isSymbolic := p.parseSymbolicAsmOperand(); isSymbolic {
			return o
		}
	}
	switch c := p.peek(); {
	case isDigit(c) || c == '-':
		o, isInteger := p.parseImmediate()
		if isInteger {
			return o
		}
	case p.hasPrefix("%bb."):
		return BlockOperand(p.parseBlockReference())
	case p.consume("%subreg."):
		return SubRegIndexOperand(target.SubReg(p.resolveName(&p.cache.subRegs, "subregister index", p.scanName("a subregister index"))))
	case p.consumeKeyword("target-flags"):
		start := p.pos - len("target-flags")
		p.expect('(')
		p.scanBalanced(')')
		p.expect(')')
		flags := p.text[start:p.pos]
		p.skipBlanks()
		if p.hasPrefix("%bb.") {
			o := BlockOperand(p.parseBlockReference())
			o.aux = uint32(p.f.intern(normalizeSpacing(flags)))
			return o
		}
		p.pos = start
	case !isWordByte(c) && !strings.ContainsRune(`%@&!<."`, rune(c)):
		p.failf("expected an operand")
	}
	text := normalizeOperand(p.scanBalanced(','))
	if p.numbering == AsLLC && !p.keepsFloatLiteral(text) {
		text = canonicalizeConstant(text)
	}
	return Operand{Kind: KindText, value: int64(p.f.intern(text))}
}

// parseImmediate parses a decimal integer and its optional comment. It consumes nothing for a hexadecimal or floating-point
// literal.
func (p *parser) parseImmediate() (o Operand, isInteger bool) {
	start, digits := p.pos, p.peekName()
	p.pos += len(digits)
	if p.peek() == '.' || strings.HasPrefix(digits, "0x") {
		p.pos = start
		return o, false
	}
	value, err := strconv.ParseInt(digits, 10, 64)
	if err != nil {
		unsigned, err := strconv.ParseUint(digits, 10, 64)
		if err != nil {
			p.source.Failf(start, "expected an integer of at most 64 bits")
		}
		value = int64(unsigned)
	}
	p.skipSpaces()
	o = Imm(value)
	if p.peek() == '/' {
		o.aux = uint32(p.f.intern(p.scanComment()))
	}
	return o, true
}

func (p *parser) isAtAnnotation() bool {
	return isLowercase(p.peek()) && slices.Contains(annotationKeywords, p.peekName())
}

var annotationKeywords = []string{"debug-location", "pre-instr-symbol", "post-instr-symbol", "heap-alloc-marker", "pcsections", "mmra", "cfi-type",
	"deactivation-symbol", "debug-instr-number"}

// parseAnnotation parses one of annotationKeywords with its argument, into attrs.
func (p *parser) parseAnnotation(attrs *Attrs) {
	switch {
	case !p.isAtAnnotation():
		p.failf("expected ',' or the end of the line; operands must precede debug-location")
	case p.consume("debug-location"):
		p.skipSpaces()
		if p.peek() != '!' && !p.hasPrefix("<0x") {
			p.failf("expected metadata after debug-location")
		}
		location := p.scanBalanced(',')
		if strings.HasPrefix(location, "!DILocation") {
			location = normalizeSpacing(location)
		}
		attrs.DebugLoc = p.f.addString(location)
	case attrs.Annotations != 0:
		attrs.Annotations = p.f.addString(p.f.Text(attrs.Annotations) + ", " + normalizeOperand(p.scanBalanced(',')))
	default:
		attrs.Annotations = p.f.addString(normalizeOperand(p.scanBalanced(',')))
	}
}

// canonicalizeOperands rewrites equivalent spellings of p.operands to one form, if opcode is known.
func (p *parser) canonicalizeOperands(opcode target.Opcode) {
	tgt, hasTables := p.f.Target, p.f.Target.HasTables()
	if opcode&target.UnknownBit != 0 {
		return
	}
	info := tgt.InstrDesc(opcode)
	for n := range p.operands {
		o := &p.operands[n]
		o.Flags &^= hasExplicitType
		if o.IsImm() && hasTables && !o.Is(isSymbolic) {
			// The printer regenerates the comments of inline assembly, and llc drops all others.
			o.aux = 0
			if isSubRegIndexOperand(opcode, n) && o.value > 0 && o.value < int64(tgt.SubRegLimit()) {
				*o = SubRegIndexOperand(target.SubReg(o.value))
			}
		}
		if n < len(info.Operands) && o.IsReg() {
			if int(o.tiedDefPlusOne()) == int(info.Operands[n].TiedTo)+1 {
				*o = o.withTiedDefPlusOne(0)
			}
			if info.Operands[n].EarlyClobber && !o.Is(Implicit) {
				o.Flags |= EarlyClobber
			}
		}
	}
	if !opcode.IsInlineAsm() && !areImplicitOperandsLast(p.operands) {
		slices.SortStableFunc(p.operands, func(a, b Operand) int { return int(a.Flags&Implicit) - int(b.Flags&Implicit) })
	}
}

func isSubRegIndexOperand(opcode target.Opcode, n int) bool {
	return opcode == target.REG_SEQUENCE && n > 1 && n%2 == 0 || opcode == target.EXTRACT_SUBREG && n == 2 ||
		(opcode == target.INSERT_SUBREG || opcode == target.SUBREG_TO_REG) && n == 3
}

func areImplicitOperandsLast(operands []Operand) bool {
	for n := 1; n < len(operands); n++ {
		if operands[n-1].Is(Implicit) && !operands[n].Is(Implicit) {
			return false
		}
	}
	return true
}
