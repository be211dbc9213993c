package dump

import (
	"iter"
	"strings"

	"mirstep/mir"
)

// A TokenKind classifies a token.
type TokenKind uint8

// The kinds of token.
const (
	Punctuation TokenKind = iota
	Keyword
	Flag // killed, dead or renamable, including the following space
	Opcode
	Result   // a register or value that the line defines
	Register // a register or value that the line reads
	SubReg   // including the dot
	Class    // including the colon
	Type     // including the parentheses
	Number
	BlockRef
	Metadata
	Symbol
	Comment // also memory operands
)

// A Token is a lexical element of a line.
type Token struct {
	Kind TokenKind
	Text string
}

// splitInstr returns the text before the " = " of instruction id, and the start and end offsets of its opcode.
func (l *Listing) splitInstr(id LineID) (results string, opcode, end int) {
	text := l.Text(id)
	opcode = len(text) - len(strings.TrimLeft(text, " "))
	if startsWithResults(text[opcode:], l.Syntax) {
		if equals := strings.Index(text[opcode:], " = "); equals >= 0 {
			results, opcode = text[opcode:opcode+equals], opcode+equals+len(" = ")
		}
	}
	for {
		// In machine code, instruction flags are lower case and opcodes are not.
		isFlag := true
		for end = opcode; end < len(text) && text[end] != ' ' && text[end] != '(' && text[end] != ';'; end++ {
			isFlag = isFlag && (text[end] >= 'a' || text[end] == '-')
		}
		if word := text[opcode:end]; l.Syntax == IR || word == "" {
			isFlag = word == "tail" || word == "musttail" || word == "notail"
		}
		if !isFlag || end == len(text) {
			return results, opcode, end
		}
		opcode = end + 1
	}
}

func startsWithResults(text string, syntax Syntax) bool {
	if syntax == Machine && text != "" && text[0] >= 'a' {
		for _, flag := range [...]string{"internal ", "dead ", "undef ", "early-clobber ", "renamable "} {
			text = strings.TrimPrefix(text, flag)
		}
	}
	return text != "" && (text[0] == '%' || text[0] == '$' && syntax == Machine)
}

// Opcode returns the opcode of line id, or "" if it is not an instruction.
func (l *Listing) Opcode(id LineID) string {
	if l.Lines[id].Kind != mir.InstrLine {
		return ""
	}
	_, start, end := l.splitInstr(id)
	return l.Text(id)[start:end]
}

// Results yields the registers or values before the "=" of instruction id, without subregister index or class.
func (l *Listing) Results(id LineID) iter.Seq[string] {
	return func(yield func(string) bool) {
		if l.Lines[id].Kind != mir.InstrLine {
			return
		}
		results, _, _ := l.splitInstr(id)
		for at := strings.IndexAny(results, "%$"); at >= 0; at = strings.IndexAny(results, "%$") {
			end := l.findRegisterEnd(results, at)
			if !yield(results[at:end]) {
				return
			}
			results = results[end:]
		}
	}
}

func (l *Listing) findRegisterEnd(text string, at int) int {
	if l.Syntax == IR {
		return min(findNameEnd(text, at+1), len(text))
	}
	for at++; at < len(text) && isWordByte(text[at]); {
		at++
	}
	return at
}

// SourceLocation returns the "file:line:column" in the comment of machine instruction id, or "".
func (l *Listing) SourceLocation(id LineID) string {
	if l.Syntax != Machine {
		return ""
	}
	return findSourceLocation(l.Text(id))
}

func findSourceLocation(instr string) string {
	if code, comment, found := strings.CutLast(instr, "; "); found && strings.Contains(code, "debug-location ") {
		position, _, _ := strings.Cut(comment, " @[")
		position, _, _ = strings.Cut(position, " line no:")
		return strings.TrimSuffix(position, " {")
	}
	return ""
}

// A lexer splits one line into tokens.
type lexer struct {
	*Listing
	text              string
	at                int
	opcode, opcodeEnd int
	previous          Token // the last token other than punctuation
}

// Tokens yields the tokens of line id. Their concatenation is the line's text.
func (l *Listing) Tokens(id LineID) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		x := lexer{Listing: l, text: l.Text(id), opcode: -1}
		switch kind := l.Lines[id].Kind; {
		case kind == mir.InstrLine:
			_, x.opcode, x.opcodeEnd = l.splitInstr(id)
		case kind == mir.LabelLine && x.text != "":
			name := l.BlockName(int(l.Lines[id].Block))
			_ = yield(Token{BlockRef, name}) && yield(Token{Comment, x.text[len(name):]})
			return
		case kind == mir.OtherLine && strings.IndexAny(x.text, "#;") == 0:
			yield(Token{Comment, x.text})
			return
		}
		for x.at < len(x.text) {
			kind, end := x.next()
			token := Token{kind, x.text[x.at:min(max(end, x.at+1), len(x.text))]}
			x.at += len(token.Text)
			if kind != Punctuation {
				x.previous = token
			}
			if !yield(token) {
				return
			}
		}
	}
}

// next returns the kind and end offset of the token at x.at.
func (x *lexer) next() (TokenKind, int) {
	text, at := x.text, x.at
	rest, c := text[at:], text[at]
	attached := x.Syntax == Machine && x.previous.Kind >= Result && x.previous.Kind <= Class && strings.HasSuffix(text[:at], x.previous.Text)
	switch {
	case at == x.opcode && x.opcodeEnd > at:
		return Opcode, x.opcodeEnd
	case c == ';':
		return Comment, len(text)
	case strings.HasPrefix(rest, ":: "):
		return Comment, at + strings.IndexByte(rest+";", ';')
	case attached && c == '.':
		return SubReg, x.findRegisterEnd(text, at)
	case attached && c == ':':
		return Class, x.findRegisterEnd(text, at)
	case attached && c == '(' && !strings.HasPrefix(rest, "(tied-def"):
		return Type, at + strings.IndexByte(rest, ')') + 1
	case c == '%' || c == '$' && x.Syntax == Machine:
		return x.lexReference()
	case c == '"':
		return Symbol, findNameEnd(text, at)
	case c == '@' || c == '&':
		return Symbol, findNameEnd(text, at+1)
	case (c == '!' || c == '#') && countDigits(rest[1:]) > 0:
		return Metadata, at + 1 + countDigits(rest[1:])
	case c == '!':
		return Comment, findNameEnd(text, at+1)
	case strings.HasPrefix(rest, "<regmask"):
		return Comment, at + strings.IndexByte(rest, '>') + 1
	case isDigit(c) || c == '-' && countDigits(rest[1:]) > 0:
		return Number, findNameEnd(text, at)
	case isWordByte(c):
		end := findNameEnd(text, at)
		if word := text[at:end]; x.Syntax == Machine && (word == "killed" || word == "dead" || word == "renamable") {
			return Flag, end + 1
		}
		return Keyword, end
	case strings.HasPrefix(rest, " = "):
		return Punctuation, at + len(" = ")
	case strings.HasPrefix(rest, ", "):
		return Punctuation, at + len(", ")
	}
	return Punctuation, at + 1
}

// lexReference is next for a token that starts with "%" or "$".
func (x *lexer) lexReference() (TokenKind, int) {
	end, whole := x.findRegisterEnd(x.text, x.at), findNameEnd(x.text, x.at+1)
	switch word := x.text[x.at+1 : end]; {
	case x.Syntax == IR && (x.previous.Text == "label" || strings.HasPrefix(x.text[end:], " ]") && x.opcode >= 0):
		return BlockRef, end
	case x.Syntax == IR && (strings.HasPrefix(word, "struct.") || strings.HasPrefix(word, "union.") || strings.Contains(word, "class.")):
		return Keyword, end
	case x.Syntax == IR:
	case word == "bb":
		return BlockRef, whole
	case x.text[x.at] == '$' && (word == "noreg" || word == "" || isDigit(word[0])):
		return Keyword, end
	case x.text[x.at] == '%' && nonRegisterPrefixes[word] && whole > end:
		return Symbol, whole
	}
	if x.at < x.opcode || x.isAtDef() {
		return Result, end
	}
	return Register, end
}

// nonRegisterPrefixes holds the first words of the operands that start with "%" but are not registers.
var nonRegisterPrefixes = map[string]bool{"subreg": true, "stack": true, "fixed": true, "const": true, "jump": true, "ir": true}

// isAtDef reports whether the register at x.at has a def flag, or is an argument in a function's signature.
func (x *lexer) isAtDef() bool {
	if x.Syntax == IR {
		return strings.HasPrefix(x.text, "define ")
	}
	operand := x.text[strings.LastIndexByte(x.text[:x.at], ',')+1 : x.at]
	return strings.Contains(operand, "-def ") || strings.Contains(operand, " def ")
}
