package mir

// This file finds the types and values among the tokens of an IR instruction.

import (
	"slices"
	"strings"
	"sync"

	"mirstep/mir/target"
)

func isTypeWord(word string) bool {
	switch word {
	case GCPointerType, "ptr", "void", "label", "float", "double", "half", "bfloat", "fp128", "x86_fp80", "ppc_fp128", "x86_amx", "x86_mmx", "token", "metadata", "target":
		return true
	}
	return len(word) > 1 && word[0] == 'i' && isDigit(word[1])
}

var (
	simpleConstants = []string{"null", "true", "false", "undef", "poison", "zeroinitializer", "none"}
	// constantExprKeywords start a constant that ends at a closing parenthesis.
	constantExprKeywords = sync.OnceValue(func() map[string]bool {
		return newWordSet("getelementptr bitcast addrspacecast inttoptr ptrtoint ptrtoaddr trunc add sub mul xor shl splat blockaddress ptrauth extractelement insertelement shufflevector")
	})
)

func (p *irParser) startsType(n int) bool {
	switch t := &p.tokens[n]; t.kind {
	case irWord:
		return t.isType
	case irOpen:
		c := t.first
		return c == '{' && p.text(n-1) != "!" || c == '<' || c == '[' && int(t.closingIndex) > n+2 && p.text(n+2) == "x"
	case irLocal:
		name := canonicalizeIRName(p.text(n)[1:])
		if !p.types[name] {
			return false
		}
		// Types and values have separate namespaces. After a comma, only the next token distinguishes them.
		_, isValue := p.symbols[name]
		next := p.tokens[n+1]
		return !isValue || !p.isPunctuation(n-1, ',') && p.text(n-1) != "within" && p.text(n-1) != "from" ||
			!next.startsLine && next.kind != irClose && !p.isPunctuation(n+1, ',')
	}
	return false
}

func (p *irParser) findTypeEnd(n int) int {
	for n = p.skipToken(n); n+1 < len(p.tokens); {
		switch {
		case p.text(n) == "addrspace":
			n = p.skipToken(n + 1)
		case p.isPunctuation(n, '*') || p.isPunctuation(n, '('):
			n = p.skipToken(n)
		default:
			return n
		}
	}
	return min(n, len(p.tokens)-1)
}

// formatType returns the type in the tokens [first, end). All spellings of a GC pointer, including typed pointers, become
// GCPointerType.
func (p *irParser) formatType(first, end int) string {
	written := p.source.Text[p.tokens[first].start:p.tokens[max(end-1, first)].end]
	if end-first >= 5 {
		written = normalizeSpacing(written)
	}
	if end-first < 5 || written == GCPointerType || strings.HasSuffix(written, " x "+GCPointerType+">") {
		return written
	}
	elements, last := "", end
	if p.isPunctuation(first, '<') && !p.isPunctuation(first+1, '{') {
		elements, last = "<"+p.text(first+1)+" x ", end-1
		if p.text(first+1) == "vscale" {
			elements += p.text(first+3) + " x "
		}
	}
	if p.isPunctuation(last-1, '*') {
		last--
	}
	switch {
	case p.text(last-1) != GCPointerType && (p.text(last-4) != "addrspace" || p.text(last-2) != "1"):
		return written
	case elements == "":
		return GCPointerType
	}
	return elements + GCPointerType + ">"
}

func (p *irParser) setType(value target.Reg, typ string) {
	if info := &p.f.regs[value.Index()]; info.Type == 0 && typ != "" {
		info.Type, info.Bank = p.f.internIRType(typ)
	}
}

func (in *sharedInput) internIRType(typ string) (text, bank StringID) {
	if typ == GCPointerType || strings.HasSuffix(typ, " x "+GCPointerType+">") {
		bank = in.intern(string(GCBank))
	}
	return in.intern(typ), bank
}

// findValueEnd returns the index after the value that starts at token n, or n if no value starts there.
func (p *irParser) findValueEnd(n, end int) int {
	if t := &p.tokens[n]; t.kind == irLocal || t.kind == irGlobal || t.kind == irNumber || t.kind == irOpen && t.first != '(' {
		return p.skipToken(n)
	} else if t.kind != irWord {
		return n
	}
	switch word := p.text(n); {
	case slices.Contains(simpleConstants, word) || strings.HasPrefix(word[1:], "0x"):
		return n + 1
	case word == "c" || word == "no_cfi" || word == "dso_local_equivalent":
		return min(n+2, end)
	case word == "asm" || constantExprKeywords()[word]:
		for open := n + 1; open < end; open++ {
			if p.isPunctuation(open, '(') && word == "asm" {
				return open
			} else if p.isPunctuation(open, '(') && p.text(open-1) != "inrange" {
				return p.skipToken(open)
			}
		}
	}
	return n
}

// parseOperand parses the value or block in the tokens [first, end).
func (p *irParser) parseOperand(first, end int, typ string, flags RegFlags) Operand {
	if p.tokens[first].kind != irLocal {
		text := p.source.Text[p.tokens[first].start:p.tokens[end-1].end]
		if end > first+1 {
			text = p.buildTemplate(first, end, nil, "")
		}
		return p.f.newIRConstant(text, typ)
	}
	o, found := p.symbols[canonicalizeIRName(p.text(first)[1:])]
	if !found {
		p.failAt(first, "use of undefined value %s", p.text(first))
	}
	if o.IsReg() {
		p.setType(o.Reg(), typ)
		o.Flags = flags
	}
	return o
}

func (in *sharedInput) newIRConstant(text, typ string) Operand {
	if typ == GCPointerType && text == "zeroinitializer" {
		text = "null"
	} else if strings.HasPrefix(typ, "<") && strings.Contains(text, "null") &&
		strings.Trim(strings.NewReplacer(GCPointerType+" null", "", "splat", "").Replace(text), "<>(), ") == "" {
		text = "zeroinitializer"
	}
	return Operand{Kind: KindText, value: int64(in.intern(text)), aux: uint32(in.intern(typ))}
}

// parseOperands collects the operands of s: each value that follows a type, and each local name without one.
func (p *irParser) parseOperands(s irStatement, opcode string) {
	add := func(first, end int, typ string, flags RegFlags) {
		p.operands, p.operandSpans = append(p.operands, p.parseOperand(first, end, typ, flags)), append(p.operandSpans, span{first, end})
	}
	isCall, typ, deoptEnd := opcode == "call" || opcode == "invoke" || opcode == "callbr", "", 0
	for n := s.opcode + 1; n < s.end; {
		var flags RegFlags
		if opcode[0] == '#' || typ == "metadata" {
			flags = InDebugRecord
		} else if n < deoptEnd {
			flags = InDeoptState
		}
		if !p.startsType(n) {
			if p.tokens[n].kind == irLocal {
				add(n, n+1, typ, flags)
			} else if p.text(n) == `"deopt"` {
				deoptEnd = p.skipToken(n + 1)
			} else if p.text(n) == "!" {
				n = p.skipToken(n+1) - 1
			} else if isCall && len(p.operandSpans) == 0 {
				n = p.skipToken(n) - 1 // a return attribute may contain a type
			}
			n++
			continue
		}
		first := n
		n = min(p.findTypeEnd(n), s.end)
		typ = p.formatType(first, n)
		if isCall && len(p.operandSpans) == 0 {
			typ = "" // the type is the return type, but the value is the callee
		}
		for n < s.end && p.isAttribute(n) && p.findValueEnd(n, s.end) == n {
			n++
			if p.text(n-1) == "align" || p.isPunctuation(n-1, '=') || p.isPunctuation(n, '(') {
				n = p.skipToken(n)
			}
		}
		if n >= s.end || typ == "metadata" && p.startsType(n) {
			continue
		}
		if end := p.findValueEnd(n, s.end); end > n {
			add(n, end, typ, flags)
			n = end
		}
	}
}

// isAttribute reports whether token n can appear between a type and its value.
func (p *irParser) isAttribute(n int) bool {
	t := &p.tokens[n]
	return t.kind == irWord && !t.isType || t.first == '"' || t.first == '='
}

func (p *irParser) parsePHI(s irStatement) {
	n := s.opcode + 1
	for n < s.end && !p.startsType(n) {
		n++
	}
	if n == s.end {
		return
	}
	first := p.findTypeEnd(n)
	typ := p.formatType(n, first)
	if s.hasResult {
		p.setType(s.result, typ)
	}
	for n = first; n < s.end && p.isPunctuation(n, '['); n = p.skipToken(n) + 1 {
		closing := p.skipToken(n) - 1
		if closing < n+4 || !p.isPunctuation(closing-2, ',') {
			p.failAt(n, "expected a value and a block, as in [ %%x, %%entry ]")
		}
		p.operands = append(p.operands, p.parseOperand(n+1, closing-2, typ, 0), p.parseOperand(closing-1, closing, "", 0))
		p.operandSpans = append(p.operandSpans[:0], span{first, closing + 1})
	}
}
