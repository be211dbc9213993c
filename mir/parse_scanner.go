package mir

import (
	"math/bits"
	"strconv"
	"strings"

	"mirstep/mir/source"
)

// A scanner is the character-level lexer for a function's body (MILexer).
type scanner struct {
	source *source.Buffer
	text   string // the source, up to the end of the body
	pos    int
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func isLowercase(c byte) bool { return c-'a' <= 'z'-'a' }

// isWordByte reports whether c can be in the name of a register, class or opcode.
func isWordByte(c byte) bool { return (c|0x20)-'a' <= 'z'-'a' || isDigit(c) || c == '_' }

// isNameByte reports whether c can be in a keyword, a named register or a YAML key.
func isNameByte(c byte) bool { return nameBytes[c] }

var nameBytes = func() (set [256]bool) {
	for c := range set {
		set[c] = isWordByte(byte(c)) || c == '-'
	}
	return set
}()

func isWord(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > 127 || !isNameByte(byte(r)) })
}

func (s *scanner) failf(format string, args ...any) { s.source.Failf(s.pos, format, args...) }

// peek returns the next byte, or a newline at the end of the body.
func (s *scanner) peek() byte {
	if s.pos < len(s.text) {
		return s.text[s.pos]
	}
	return '\n'
}

func (s *scanner) skipSpaces() {
	text, pos := s.text, s.pos
	for pos < len(text) && (text[pos] == ' ' || text[pos] == '\t') {
		pos++
	}
	s.pos = pos
}

// skipNewline skips a newline and up to eight spaces of indentation, without branching on their count.
func (s *scanner) skipNewline() {
	s.pos = min(s.pos+1, len(s.text))
	if len(s.text)-s.pos >= wordSize {
		s.pos += bits.TrailingZeros64(loadWord(s.text, s.pos)^' '*byteBroadcast) / 8
	}
}

// skipBlanks skips spaces and comments, up to the end of the line.
func (s *scanner) skipBlanks() {
	// Most calls have nothing to skip, and this test is small enough to be inlined.
	if s.pos < len(s.text) && startsBlank[s.text[s.pos]] {
		s.skipBlanksSlow()
	}
}

var startsBlank = [256]bool{' ': true, '\t': true, ';': true, '/': true}

func (s *scanner) skipBlanksSlow() {
	for {
		s.skipSpaces()
		if c := s.peek(); c == ';' {
			s.pos = source.LineEnd(s.text, s.pos)
		} else if c != '/' || s.scanComment() == "" {
			return
		}
	}
}

// scanComment consumes and returns a /* */ comment, if one is next.
func (s *scanner) scanComment() string {
	start := s.pos
	if !s.consume("/*") {
		return ""
	}
	n := strings.Index(s.text[s.pos:source.LineEnd(s.text, s.pos)], "*/")
	if n < 0 {
		s.source.Failf(start, "unterminated comment")
	}
	s.pos += n + 2
	return s.text[start:s.pos]
}

func (s *scanner) hasPrefix(prefix string) bool { return strings.HasPrefix(s.text[s.pos:], prefix) }

func (s *scanner) consume(prefix string) bool {
	found := s.hasPrefix(prefix)
	if found {
		s.pos += len(prefix)
	}
	return found
}

// consumeKeyword is like consume, but matches only a whole word. When inlined, it compares with a constant.
func (s *scanner) consumeKeyword(word string) bool {
	rest := s.text[s.pos:]
	found := len(rest) >= len(word) && rest[:len(word)] == word && (len(rest) == len(word) || !nameBytes[rest[len(word)]])
	if found {
		s.pos += len(word)
	}
	return found
}

func (s *scanner) consumeByte(c byte) bool {
	found := s.pos < len(s.text) && s.text[s.pos] == c
	if found {
		s.pos++
	}
	return found
}

// consumeComma consumes a comma and the blanks around it.
func (s *scanner) consumeComma() bool {
	if rest := s.text[s.pos:]; len(rest) > 2 && rest[:2] == ", " && !startsBlank[rest[2]] {
		s.pos += 2
		return true
	}
	s.skipBlanks()
	found := s.consumeByte(',')
	if found {
		s.skipBlanks()
	}
	return found
}

func (s *scanner) expect(c byte) {
	s.skipBlanks()
	if !s.consumeByte(c) {
		s.failf("expected '%c'", c)
	}
}

func (s *scanner) expectLineEnd() {
	s.skipBlanks()
	if s.peek() != '\n' {
		s.failf("expected ',' or the end of the line")
	}
}

// peekName returns the keyword or name at the current position.
func (s *scanner) peekName() string {
	rest := s.text[s.pos:]
	for n := range len(rest) {
		if !isNameByte(rest[n]) {
			return rest[:n]
		}
	}
	return rest
}

// peekShortWord returns the bytes before the next blank, comma or parenthesis as one word. length is 0 if there are eight or
// more.
func (s *scanner) peekShortWord() (word uint64, length int) {
	if len(s.text)-s.pos < wordSize {
		return 0, 0
	}
	word = loadWord(s.text, s.pos)
	width := bits.TrailingZeros64((word-'-'*byteBroadcast)&(0x80*byteBroadcast)) & 0x38
	return word & (1<<width - 1), width / 8
}

func (s *scanner) scanName(what string) string {
	name := s.peekName()
	if name == "" {
		s.failf("expected %s", what)
	}
	s.pos += len(name)
	return name
}

// maxNumber limits the numbers of registers and blocks, so that passes can create more without overflow.
const maxNumber = 1 << 30

func (s *scanner) scanNumber(what string) int32 {
	text, end, n := s.text, s.pos, 0
	for ; end < len(text) && isDigit(text[end]) && n <= maxNumber; end++ {
		n = n*10 + int(text[end]-'0')
	}
	if n > maxNumber {
		s.failf("%s exceeds the limit of %d", what, maxNumber)
	} else if end == s.pos {
		s.failf("expected %s", what)
	}
	s.pos = end
	return int32(n)
}

// scanUnsigned parses a decimal or hexadecimal number of at most the given bit width. what names it in errors.
func (s *scanner) scanUnsigned(what string, bits int) uint64 {
	start := s.pos
	digits, base := s.scanName(what), 10
	if hex, isHex := strings.CutPrefix(digits, "0x"); isHex {
		digits, base = hex, 16
	}
	n, err := strconv.ParseUint(digits, base, bits)
	if err != nil {
		s.source.Failf(start, "expected %s of at most %d bits", what, bits)
	}
	return n
}

// scanBalanced consumes text up to the end of the line, a comment, a bundle's brace, "::" or the
// stop character, none of which count inside brackets or quotes.
func (s *scanner) scanBalanced(stop byte) string {
	text, start, pos, depth, opened := s.text, s.pos, s.pos, 0, 0
scan:
	for ; pos < len(text); pos++ {
		for uint(pos) < uint(len(text)-1) && !isStructural[text[pos]] {
			pos++
		}
		switch c := text[pos]; {
		case c == '\n', depth == 0 && (c == stop || c == ';' || c == '{' || c == '}' || c == ':' && strings.HasPrefix(text[pos:], "::")):
			break scan
		case c == '(' || c == '<' || c == '[':
			depth++
			if depth == 1 {
				opened = pos
			}
		case c == ')' || c == '>' || c == ']':
			depth--
			if depth < 0 {
				s.source.Failf(pos, "unmatched '%c'", c)
			}
		case c == '"' || c == '`':
			closing := strings.IndexByte(text[pos+1:source.LineEnd(text, pos)], c)
			if closing < 0 {
				s.source.Failf(pos, "unterminated quoted string")
			}
			pos += closing + 1
		}
	}
	s.pos = pos
	if depth > 0 {
		s.source.Failf(opened, "unterminated '%c'", text[opened])
	}
	for pos > start && (text[pos-1] == ' ' || text[pos-1] == '\t') {
		pos--
	}
	return text[start:pos]
}

var isStructural = [256]bool{'\n': true, ',': true, ';': true, ':': true, '"': true, '`': true,
	'(': true, ')': true, '<': true, '>': true, '[': true, ']': true, '{': true, '}': true}

// A span is the half-open range [start, end).
type span struct{ start, end int }

// text returns the text of the span in src.
func (s span) text(src *source.Buffer) string { return src.Text[s.start:s.end] }

func trimIndent(line string) string {
	for line != "" && (line[0] == ' ' || line[0] == '\t') {
		line = line[1:]
	}
	return line
}
