// Package sanitize replaces the control characters in untrusted text, so that the text is safe to write to a terminal.
package sanitize

import (
	"io"
	"strings"
	"unicode"
)

// String replaces tabs in text by spaces, and all other control characters except newline by visible characters.
func String(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || ' ' <= r && r <= '~':
			return r
		case r == '\t':
			return ' '
		case r < ' ':
			return '␀' + r
		case unicode.In(r, unicode.Cc, unicode.Bidi_Control):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// A Writer applies String to each write and forwards the result to To. A write must not split a UTF-8 sequence.
type Writer struct{ To io.Writer }

// Write implements io.Writer.
func (w Writer) Write(p []byte) (int, error) {
	_, err := io.WriteString(w.To, String(string(p)))
	return len(p), err
}
