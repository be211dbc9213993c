package mir

import "mirstep/mir/target"

// A TokenKind classifies a token for syntax highlighting.
type TokenKind uint8

// The kinds of token.
const (
	TokenPunctuation TokenKind = iota
	TokenKeyword
	TokenOpcode
	TokenRegister
	TokenClass
	TokenNumber
	TokenBlock
	TokenSymbol
	TokenComment // also memory operands, locations and annotations
)

// A Token is a range of a printed line. It starts at the End of the previous token.
type Token struct {
	Kind    TokenKind
	End     int
	Operand int        // index of the operand that contains the token, or -1
	Reg     target.Reg // for a register or its class
}

// A Line is a printed line, with the tokens that cover it.
type Line struct {
	Text   string
	Tokens []Token
	// Keys, if set, holds the key by which each token is compared instead of its text. An empty key matches any token.
	Keys []string
}

// A LineKind classifies a line of a function's body or of a dump.
type LineKind uint8

// The kinds of line.
const (
	InstrLine LineKind = iota
	LabelLine
	SuccessorsLine
	LiveInsLine
	OtherLine // any other line of a dump, such as the signature, a bundle's brace or a switch case
)

// A LineRef identifies one line of a function's body. In a view, Instr identifies a line of any kind.
type LineRef struct {
	Kind  LineKind
	Block BlockID
	Instr InstrID
}

// Line returns a line as llc prints it, without indentation, and its tokens.
func (f *Function) Line(ref LineRef) Line {
	if f.linePrinter != nil {
		return f.linePrinter.Line(ref.Instr)
	}
	p := printer{f: f, recordsTokens: true, operandIndex: -1}
	text := string(p.printLine(nil, ref))
	return Line{Text: text, Tokens: p.tokens}
}

// AppendLine appends a line as llc prints it, without indentation or newline. f must not be a view.
func (f *Function) AppendLine(buf []byte, ref LineRef) []byte {
	p := printer{f: f}
	return p.printLine(buf, ref)
}

// InstrLine returns instruction i as llc prints it, and its tokens.
func (f *Function) InstrLine(i InstrID) Line { return f.Line(LineRef{Kind: InstrLine, Instr: i}) }

// InstrText returns instruction i as llc prints it (MachineInstr::print).
func (f *Function) InstrText(i InstrID) string {
	if f.linePrinter != nil {
		return f.linePrinter.LineText(i)
	}
	return string(f.AppendInstr(make([]byte, 0, 128), i))
}

// AppendInstr appends the result of InstrText to buf. f must not be a view.
func (f *Function) AppendInstr(buf []byte, i InstrID) []byte {
	p := printer{f: f}
	return p.printInstr(buf, i)
}

func (p *printer) printLine(buf []byte, ref LineRef) []byte {
	switch ref.Kind {
	case LabelLine:
		return p.printLabel(buf, ref.Block)
	case SuccessorsLine:
		return p.printSuccessors(buf, ref.Block)
	case LiveInsLine:
		return p.printLiveIns(buf, ref.Block)
	}
	return p.printInstr(buf, ref.Instr)
}
