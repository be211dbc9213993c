package dump

// This file reads the MIR that a compiler writes under -stop-before and -stop-after. It has all that a dump of the same state omits.

import (
	"iter"
	"regexp"
	"slices"
	"strings"

	"mirstep/mir"
	"mirstep/mir/source"
)

// A Serialized is a compiler's own MIR of one function.
type Serialized struct {
	// Flag is the flag under which the compiler wrote it.
	Flag string
	// module is the YAML document of the IR, and header and body are the parts of the function's document.
	module, header, body string
	function             string
	// masks maps each register mask, as the dump prints it, to its spelling in MIR.
	masks map[string]string
}

const (
	moduleStart   = "--- |\n"
	documentEnd   = "\n...\n"
	documentStart = "---\n"
)

// FindSerialized returns the function of that name in text, one or more MIR files, whose instructions are those of l.
// It returns nil if there is none.
func FindSerialized(text, function string, l *Listing) *Serialized {
	module := ""
	for document := range strings.SplitAfterSeq(text, documentEnd) {
		// The files of a bundle have comments between them.
		if start := strings.Index("\n"+document, "\n"+moduleStart); start >= 0 {
			module = document[start:]
			continue
		}
		header, body, _ := strings.Cut(document, "\nbody:")
		file, err := mir.ParseFile(&source.Buffer{Text: header + "\nbody: |\n"})
		if err != nil || file.Functions[0].Name != function {
			continue
		}
		s := &Serialized{module: module, header: header + "\n", body: "body:" + body, function: function}
		if s.matchCode(l) {
			return s
		}
	}
	return nil
}

// matchCode reports whether s has the blocks, opcodes and registers of l. It pairs their register masks.
func (s *Serialized) matchCode(l *Listing) bool {
	_, body, _ := strings.Cut(strings.TrimSuffix(s.body, "...\n"), "\n")
	own := Parse(MachineHeaderPrefix + strings.ReplaceAll("\n"+body, "\n  ", "\n"))
	ownLines, lines := slices.Collect(own.codeLines()), slices.Collect(l.codeLines())
	s.masks = map[string]string{}
	maskPattern := regexp.MustCompile(`, (CustomRegMask\([^)]*\)|[a-z]\w*)(?:,|$| ::| \{)`)
	return slices.EqualFunc(ownLines, lines, func(ownLine, line LineID) bool {
		ownText := own.Text(ownLine)
		for token := range l.Tokens(line) {
			if match := maskPattern.FindStringSubmatch(ownText); strings.HasPrefix(token.Text, "<regmask") && match != nil {
				s.masks[token.Text] = match[1]
			}
		}
		return slices.Equal(own.listInvariantTokens(ownLine), l.listInvariantTokens(line))
	})
}

// codeLines yields the labels and the instructions.
func (l *Listing) codeLines() iter.Seq[LineID] {
	return func(yield func(LineID) bool) {
		for id, line := range l.Lines {
			if (line.Kind == mir.LabelLine || line.Kind == mir.InstrLine) && !yield(LineID(id)) {
				return
			}
		}
	}
}

// listInvariantTokens returns the tokens of line id that a dump and MIR spell alike.
func (l *Listing) listInvariantTokens(id LineID) (tokens []string) {
	// MIR encodes the flags of inline assembly as numbers, and metadata may be printed inline.
	hasPlainNumbers, isSkipping := !strings.HasPrefix(l.Opcode(id), "INLINEASM"), false
	for token := range l.Tokens(id) {
		switch {
		case token.Text == "CustomRegMask" || token.Text == "tied-def":
			isSkipping = true
		case isSkipping:
			isSkipping = token.Text != ")"
		case token.Text == "debug-location" || token.Kind == Comment && strings.HasPrefix(token.Text, ":: "):
			return tokens
		case token.Kind == Metadata || token.Kind == Comment && token.Text[0] == '!':
			hasPlainNumbers = false
		case token.Kind == BlockRef:
			number := token.Text[strings.Index(token.Text, "bb")+len("bb"):]
			tokens = append(tokens, number[:min(1+countDigits(strings.TrimPrefix(number, ".")), len(number))])
		case token.Kind == Opcode, token.Kind == Result, token.Kind == Register, token.Kind == Flag, token.Kind == SubReg, token.Kind == Number && hasPlainNumbers:
			tokens = append(tokens, token.Text)
		}
	}
	return tokens
}

// findKey returns the top-level YAML key of that name with its value, or "".
func (s *Serialized) findKey(name string) string { return compileKeyPattern(name).FindString(s.header) }

// compileKeyPattern matches a top-level YAML key with its value, without the last newline.
func compileKeyPattern(name string) *regexp.Regexp {
	return regexp.MustCompile(`(?m)^` + name + `:.*(?:\n .*)*`)
}

// Text returns a MIR file with only this function. The module's other functions become declarations.
func (s *Serialized) Text() string {
	return declareOtherFunctions(s.module, s.function) + s.header + s.body
}
