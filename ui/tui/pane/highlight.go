package pane

// Syntax highlighting of MIR lines and of sentences about them.

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"mirstep/mir"
	"mirstep/mir/target"
	"mirstep/ui/style"
	"mirstep/ui/tui/session"
)

var tokenStyles = [...]style.Style{
	mir.TokenPunctuation: style.Dim,
	mir.TokenKeyword:     style.Keyword,
	mir.TokenOpcode:      style.Opcode,
	mir.TokenNumber:      style.Number,
	mir.TokenBlock:       style.Label,
	mir.TokenSymbol:      style.Symbol,
	mir.TokenComment:     style.Dim,
}

// A highlighter styles the printed lines of one state.
type highlighter struct {
	state   *mir.Function
	palette *session.Palette
	query   session.Query
	// selectedReg is underlined wherever it appears.
	selectedReg target.Reg
	// changeBackground marks the tokens that differ from the other side.
	changeBackground  style.Background
	ignoresRegNumbers bool
}

func splitTokens(line mir.Line) []string {
	texts, start := make([]string, len(line.Tokens)), 0
	for i, token := range line.Tokens {
		texts[i], start = line.Text[start:token.End], token.End
	}
	return texts
}

// highlight styles line and marks the tokens in which it differs from other, which may be empty.
// If no token can be marked, it omits the tokens far beyond visibleCells.
func (h highlighter) highlight(line, other mir.Line, visibleCells int) style.Line {
	matchStart := h.query.Index(line.Text)
	if maxTokens := 2 * max(visibleCells, 1); matchStart < 0 && other.Text == "" && len(line.Tokens) > maxTokens {
		line.Tokens = line.Tokens[:maxTokens]
	}
	texts := splitTokens(line)
	isChanged := newTokenComparer(line, other, texts)
	result := make(style.Line, 0, len(texts))
	for i, token := range line.Tokens {
		tokenStyle := tokenStyles[token.Kind]
		if token.Kind == mir.TokenRegister || token.Kind == mir.TokenClass {
			tokenStyle = h.palette.RegStyle(h.state, token.Reg)
		}
		if token.Kind == mir.TokenRegister && token.Reg == h.selectedReg && h.selectedReg != target.NoReg {
			tokenStyle.Underline, tokenStyle.Bold = true, true
		}
		if token.Kind != mir.TokenPunctuation && (!h.ignoresRegNumbers || token.Kind != mir.TokenRegister) && isChanged(i) {
			tokenStyle.Background = h.changeBackground
		}
		if matchStart >= 0 && token.End > matchStart && token.End-len(texts[i]) < matchStart+len(h.query) {
			tokenStyle.Background = style.MatchBackground
		}
		result = result.Add(tokenStyle, texts[i])
	}
	return result
}

// newTokenComparer returns a function that reports whether a token of line differs from other. If both lines have the same
// token kinds, tokens are compared by position; otherwise a token differs if other does not contain it.
// Lines with Keys are compared by those instead of texts, and an empty key never differs.
func newTokenComparer(line, other mir.Line, texts []string) func(index int) bool {
	keys, otherKeys := line.Keys, other.Keys
	if keys == nil {
		keys, otherKeys = texts, splitTokens(other)
	}
	if slices.EqualFunc(line.Tokens, other.Tokens, func(a, b mir.Token) bool { return a.Kind == b.Kind }) {
		return func(index int) bool { return keys[index] != "" && keys[index] != otherKeys[index] }
	}
	isInOther := map[string]bool{}
	for _, key := range otherKeys {
		isInOther[key] = true
	}
	return func(index int) bool { return len(otherKeys) > 0 && keys[index] != "" && !isInOther[keys[index]] }
}

// highlightSentence styles the registers, opcodes, register banks and step numbers in sentence.
func highlightSentence(sentence string, palette *session.Palette) (line style.Line) {
	previousWord := ""
	for sentence != "" {
		text, isWord := cutWordOrSeparator(sentence)
		textStyle := style.Plain
		if isWord {
			textStyle, previousWord = selectWordStyle(text, previousWord, palette), text
		}
		line, sentence = line.Add(textStyle, text), sentence[len(text):]
	}
	return line
}

func isWordRune(r rune) bool {
	return r == '%' || r == '$' || r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r)
}

// cutWordOrSeparator returns the word that text starts with, or else the characters before the first word.
func cutWordOrSeparator(text string) (prefix string, isWord bool) {
	first, _ := utf8.DecodeRuneInString(text)
	isWord = isWordRune(first)
	// The name of an IR value may contain dots, but a trailing dot ends the sentence.
	isValueName := first == '%'
	rest := strings.TrimLeftFunc(text, func(r rune) bool { return isWordRune(r) == isWord || isValueName && r == '.' })
	prefix = text[:len(text)-len(rest)]
	if isValueName {
		prefix = strings.TrimRight(prefix, ".")
	}
	return prefix, isWord
}

func selectWordStyle(word, previousWord string, palette *session.Palette) style.Style {
	switch {
	case word[0] == '%' || word[0] == '$':
		return style.Register
	case word == "COPY" || word == "PHI" || word[0] <= 'Z' && strings.Contains(word, "_"):
		return style.Opcode
	case previousWord == "step":
		return style.Style{Token: style.Accent.Token, Underline: true}
	case word == "because":
		return style.Keyword
	}
	return palette.WordStyle(word, style.Plain)
}
