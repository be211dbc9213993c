package mir

import (
	"strings"
	"unicode/utf8"

	"mirstep/mir/adt"
	"mirstep/mir/source"
)

type irTokenKind uint8

const (
	irEnd irTokenKind = iota
	irWord
	irNumber
	irLocal  // %name
	irGlobal // @name
	irLabel  // name:
	irOther  // a string, metadata, #0, or a punctuation character
	irOpen
	irClose
)

type irToken struct {
	kind irTokenKind
	// first is the token's first byte.
	first              byte
	startsLine, isType bool
	start, end         int32
	// closingIndex is the index of the matching token, if this one is an opening bracket.
	closingIndex int32
}

// An irLexer tokenizes one function of LLVM IR, and matches its brackets (LLLexer).
type irLexer struct {
	source       *source.Buffer
	pos          int
	tokens       []irToken
	openBrackets []int32
}

var irNameBytes = func() (set [256]bool) {
	for c := range set {
		set[c] = isWordByte(byte(c)) || strings.IndexByte(`-.$\`, byte(c)) >= 0
	}
	return set
}()

// isIRBlank holds the control characters and the bytes that can start whitespace or a comment.
var isIRBlank = func() (set [256]bool) {
	for c := range set {
		set[c] = c <= ' ' || c == ';' || c == '/'
	}
	return set
}()

// isPunctuation reports whether token n starts with the given punctuation character.
func (l *irLexer) isPunctuation(n int, c byte) bool { return l.tokens[n].first == c }

func (l *irLexer) text(n int) string { return l.source.Text[l.tokens[n].start:l.tokens[n].end] }

func (l *irLexer) failAt(n int, format string, args ...any) {
	l.source.Failf(int(l.tokens[n].start), format, args...)
}

// lexToken appends the next token to l.tokens, and returns its index.
func (l *irLexer) lexToken() int {
	text, pos, opensLine := l.source.Text, l.pos, false
	for ; pos < len(text) && isIRBlank[text[pos]]; pos++ {
		switch c := text[pos]; {
		case c == ' ':
		case c == ';':
			pos = source.LineEnd(text, pos) - 1
		case c == '/':
			length := strings.Index(text[pos:], "*/")
			if !strings.HasPrefix(text[pos:], "/*") || length < 0 {
				l.source.Failf(pos, "expected a comment between /* and */")
			}
			pos += length + 1
		case c == '\n':
			opensLine = true
		case c != '\t':
			l.source.Failf(pos, "invalid control character in IR")
		}
	}
	kind, first, end := irEnd, byte(0), pos
	if pos < len(text) {
		first = text[pos]
		kind, end = l.scan(pos)
	} else if len(l.openBrackets) > 0 {
		l.failAt(int(l.openBrackets[len(l.openBrackets)-1]), "unterminated bracket")
	}
	// Assigning field by field avoids a store-forwarding stall.
	l.pos = end
	t := &adt.Grow(&l.tokens, 1)[0]
	t.kind, t.first, t.startsLine, t.start, t.end, t.closingIndex = kind, first, opensLine, int32(pos), int32(end), 0
	t.isType = kind == irWord && isTypeWord(text[pos:end])
	return len(l.tokens) - 1
}

var closingBrackets = [256]byte{'(': ')', '[': ']', '{': '}', '<': '>'}

func (l *irLexer) scan(start int) (kind irTokenKind, end int) {
	text := l.source.Text
	c, end := text[start], start+1
	switch c {
	case '(', '[', '{', '<':
		l.openBrackets = append(l.openBrackets, int32(len(l.tokens)))
		return irOpen, end
	case ')', ']', '}', '>':
		last := len(l.openBrackets) - 1
		if last < 0 || closingBrackets[l.tokens[l.openBrackets[last]].first] != c {
			l.source.Failf(start, "unmatched '%c'", c)
		}
		l.tokens[l.openBrackets[last]].closingIndex, l.openBrackets = int32(len(l.tokens)), l.openBrackets[:last]
		return irClose, end
	case '%':
		return irLocal, l.findNameEnd(end)
	case '@':
		return irGlobal, l.findNameEnd(end)
	case '!', '#':
		return irOther, l.findNameEnd(end)
	case 'p':
		// Lexing this type as one token halves the token count of code with GC pointers.
		if strings.HasPrefix(text[start:], GCPointerType) {
			return irWord, start + len(GCPointerType)
		}
	}
	if c >= utf8.RuneSelf {
		r, _ := utf8.DecodeRuneInString(text[start:])
		l.source.Failf(start, "invalid character %U outside quotes", r)
	}
	if c != '"' && !irNameBytes[c] {
		return irOther, end
	}
	end = l.findNameEnd(start)
	switch {
	case end < len(text) && text[end] == ':':
		return irLabel, end + 1
	case c == '"':
		return irOther, end
	case !isDigit(c) && c != '-':
		return irWord, end
	case end < len(text) && text[end] == '+': // an exponent
		end = l.findNameEnd(end + 1)
	}
	return irNumber, end
}

func (l *irLexer) findNameEnd(pos int) int {
	text := l.source.Text
	if pos < len(text) && text[pos] == '"' {
		length := strings.IndexAny(text[pos+1:], "\"\x00\x01")
		if length < 0 || text[pos+1+length] != '"' {
			l.source.Failf(pos, "unterminated quoted string")
		}
		return pos + length + 2
	}
	for pos < len(text) && irNameBytes[text[pos]] {
		pos++
	}
	return pos
}

// skipToken returns the index after token n, or after the matching bracket if n is an opening bracket.
func (l *irLexer) skipToken(n int) int { return max(n, int(l.tokens[n].closingIndex)) + 1 }

// canonicalizeIRName quotes name if and only if LLVM prints it with quotes.
func canonicalizeIRName(name string) string {
	isBare, quoted := strings.CutPrefix(name, `"`)
	if !quoted && strings.IndexByte(name, '$') < 0 {
		return name
	}
	isBare = strings.TrimSuffix(isBare, `"`)
	if isBare == "" || isDigit(isBare[0]) || !isWord(strings.ReplaceAll(isBare, ".", "")) {
		return `"` + isBare + `"`
	}
	return isBare
}

func newWordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}
