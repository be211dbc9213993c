package mir

// Types, constants, predicates and memory operands are kept as text, which passes compare. LLVM's lexer ignores whitespace
// between tokens, so the parser normalizes that whitespace to what llc prints.

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"mirstep/mir/source"
)

// splitTokens yields the offset and text of each token of MIR or IR, without comments. It accepts any text.
func splitTokens(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for pos := 0; pos < len(text); {
			switch c := text[pos]; {
			case c <= ' ':
				pos++
			case c == ';':
				pos = source.LineEnd(text, pos)
			case c == '/' && strings.HasPrefix(text[pos:], "/*"):
				_, rest, _ := strings.Cut(text[pos+len("/*"):], "*/")
				pos = len(text) - len(rest)
			default:
				end := findTokenEnd(text, pos)
				if !yield(pos, text[pos:end]) {
					return
				}
				pos = end
			}
		}
	}
}

// findTokenEnd returns the end of a string, a name with its sigil and quotes, or a single character.
func findTokenEnd(text string, start int) int {
	end := start
	hasSigil := strings.IndexByte("%@&!#", text[start]) >= 0
	if hasSigil {
		end++
	}
	for end < len(text) && irNameBytes[text[end]] {
		end++
	}
	isQuoted := end < len(text) && (text[end] == '"' || text[end] == '`')
	if isQuoted && (end == start || hasSigil && (end == start+1 || text[end-1] == '.')) {
		_, rest, _ := strings.Cut(text[end+1:], text[end:end+1])
		return len(text) - len(rest)
	}
	return max(end, start+1)
}

// normalizeSpacing joins the tokens of text with one space or none. A "(" follows a name directly, except a name in spacedNames.
func normalizeSpacing(text string, spacedNames ...string) string {
	out, previous, previousEnd := make([]byte, 0, 128), "", 0
	for offset, token := range splitTokens(text) {
		isSpaced := offset > previousEnd
		switch {
		case previous == "" || previous == "(" || previous == "<" || token == ")" || token == ">" || token == ",":
			isSpaced = false
		case token == "(":
			isSpaced = previous == "," || previous == ")" || slices.Contains(spacedNames, previous)
		case previous == "," || previous == ")" && token != "*" && token != "]" && token != "}":
			isSpaced = true
		case token == "+":
			isSpaced = !isFloatMantissa(text[:offset])
		case previous == "+":
			isSpaced = !isFloatMantissa(text[:previousEnd-1]) && !slices.Contains(signedFloatKeywords, token)
		}
		if isSpaced {
			out = append(out, ' ')
		}
		out, previous, previousEnd = append(out, token...), token, offset+len(token)
	}
	if string(out) == text {
		return text
	}
	return string(out)
}

// signedFloatKeywords follow a sign without a space, as in LLVM 23's "float +inf".
var signedFloatKeywords = []string{"inf", "qnan", "nan", "snan"}

// isFloatMantissa reports whether text ends in a number such as "1.5e", which the sign of its exponent follows.
func isFloatMantissa(text string) bool {
	mantissa, hasExponent := strings.CutSuffix(text, "e")
	if !hasExponent {
		mantissa, hasExponent = strings.CutSuffix(text, "E")
	}
	whole, hasPoint := strings.CutSuffix(strings.TrimRight(mantissa, decimalDigits), ".")
	before := strings.TrimRight(whole, decimalDigits)
	return hasExponent && hasPoint && len(before) < len(whole) && (before == "" || strings.IndexByte(" \t-+", before[len(before)-1]) >= 0)
}

const decimalDigits = "0123456789"

// normalizeOperand normalizes an operand or an annotation that is kept as text. Symbols and register masks have their own spacing.
func normalizeOperand(text string) string {
	if flags, symbol, hasSymbol := strings.Cut(text, "<"); hasSymbol && flags != "" && !strings.ContainsAny(flags, `"=`) && !strings.HasPrefix(symbol, "unknown") {
		return normalizeSpacing(flags) + " <" + symbol
	} else if hasSymbol || strings.HasPrefix(text, "CustomRegMask") {
		return text
	}
	text = normalizeSpacing(text)
	if name, isQuoted := strings.CutPrefix(text, `intrinsic(@"`); isQuoted {
		return "intrinsic(@" + UnquoteName(`"`+name) + ")"
	}
	return text
}

// memoryAccessKeywords can precede the type of a memory operand.
var memoryAccessKeywords = []string{"load", "store", "unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst"}

// normalizeMemory normalizes a list of memory operands.
func normalizeMemory(text string) string {
	if !hasIrregularSpacing(text) {
		return text
	}
	return normalizeSpacing(text, memoryAccessKeywords...)
}

// hasIrregularSpacing is a fast filter for normalizeSpacing. It is true for all text with non-canonical spacing, and false for
// nearly all that llc prints.
func hasIrregularSpacing(text string) bool {
	for n := 1; n < len(text); n++ {
		if irregularPairs[spacingClasses[text[n-1]]]>>spacingClasses[text[n]]&1 != 0 {
			return true
		}
	}
	return strings.Contains(text, "syncscope ")
}

// The classes of characters for hasIrregularSpacing.
const (
	otherClass = iota
	spaceClass
	openClass
	closeClass
	commaClass
	plusClass
	// rareClass holds the characters that always require normalization.
	rareClass
)

var spacingClasses = [256]uint8{' ': spaceClass, '(': openClass, '<': openClass, ')': closeClass, '>': closeClass, ',': commaClass, '+': plusClass,
	'\t': rareClass, '/': rareClass, '"': rareClass}

// irregularPairs holds, by the class of a character, the set of classes that llc does not print after it.
var irregularPairs = [256]uint8{
	otherClass: 1<<openClass | 1<<plusClass | 1<<rareClass,
	spaceClass: 1<<spaceClass | 1<<closeClass | 1<<commaClass | 1<<rareClass,
	openClass:  1<<spaceClass | 1<<rareClass,
	closeClass: 1<<otherClass | 1<<openClass | 1<<rareClass,
	commaClass: 0xff &^ (1 << spaceClass),
	plusClass:  0xff &^ (1 << spaceClass),
}

// normalizeType formats a type as llc does: "< 2x  s032>" becomes "<2 x s32>".
func normalizeType(text string) string {
	var words []string
	for _, token := range splitTokens(text) {
		if elements, isJoined := strings.CutSuffix(token, "x"); isJoined && elements != "" && isDigit(elements[0]) {
			words = append(words, trimLeadingZeros(elements), "x")
		} else {
			words = append(words, trimLeadingZeros(token))
		}
	}
	return normalizeSpacing(strings.Join(words, " "))
}

// trimLeadingZeros removes the leading zeros of the number at the end of token.
func trimLeadingZeros(token string) string {
	prefix := strings.TrimRight(token, decimalDigits)
	if number, err := strconv.Atoi(token[len(prefix):]); err == nil {
		return prefix + strconv.Itoa(number)
	}
	return token
}

// normalizeLabel normalizes what follows "bb.N": an IR name and attributes in parentheses.
func normalizeLabel(text string) string {
	name, attributes, hasAttributes := strings.Cut(text, "(")
	if !hasAttributes || strings.HasSuffix(name, " ") && !hasIrregularSpacing(text) && text[0] != '\t' || strings.Contains(name, `"`) {
		return text
	}
	return strings.TrimRight(name, " \t") + " " + normalizeSpacing("("+attributes)
}
