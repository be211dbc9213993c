// Package source holds input text, and reports errors with their file, line and column.
package source

import (
	"fmt"
	"strings"
	"sync"
	"unicode/utf8"
)

// A Buffer is the text of an input, with the name to use in diagnostics (MemoryBuffer).
type Buffer struct {
	Name, Text string

	countLinesOnce  sync.Once
	linesBeforePage []int // number of newlines before each page of Text
}

// LineNumberAt returns the number of the line that contains offset. It uses an index, because a file may get thousands of
// warnings.
func (s *Buffer) LineNumberAt(offset int) int {
	const page = 4096
	s.countLinesOnce.Do(func() {
		s.linesBeforePage = make([]int, len(s.Text)/page+1)
		for n := range len(s.linesBeforePage) - 1 {
			s.linesBeforePage[n+1] = s.linesBeforePage[n] + strings.Count(s.Text[n*page:][:page], "\n")
		}
	})
	return s.linesBeforePage[offset/page] + strings.Count(s.Text[offset-offset%page:offset], "\n") + 1
}

// An Error is a diagnostic located at a byte of a Buffer (SMDiagnostic).
type Error struct {
	Source  *Buffer
	Offset  int
	Message string
	// Hint tells the user how to avoid the error. It may be empty.
	Hint string
}

// WithHint sets e.Hint and returns e.
func (e *Error) WithHint(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

// MessageWithHint returns e.Message, followed by e.Hint if there is one.
func (e *Error) MessageWithHint() string {
	if e.Hint == "" {
		return e.Message
	}
	return e.Message + "; " + e.Hint
}

// ErrorAt returns an error located at offset.
func (s *Buffer) ErrorAt(offset int, format string, args ...any) *Error {
	return &Error{Source: s, Offset: min(offset, len(s.Text)), Message: fmt.Sprintf(format, args...)}
}

// Error returns "file:line:column: message", followed by the source line and a caret.
func (e *Error) Error() string {
	const context = 100
	text := e.Source.Text
	start := strings.LastIndexByte(text[:e.Offset], '\n') + 1
	before, after := text[start:e.Offset], text[e.Offset:LineEnd(text, e.Offset)]
	column := utf8.RuneCountInString(before) + 1
	if len(before) > context {
		before = "…" + strings.ToValidUTF8(before[len(before)-context:], "")
	}
	if len(after) > context {
		after = strings.ToValidUTF8(after[:context], "") + "…"
	}
	return fmt.Sprintf("%s:%d:%d: %s\n%s\n%*s", e.Source.Name, e.Source.LineNumberAt(start), column, e.MessageWithHint(),
		strings.ReplaceAll(before+after, "\t", " "), utf8.RuneCountInString(before)+1, "^")
}

// LineEnd returns the offset of the first newline at or after offset, or the length of text.
func LineEnd(text string, offset int) int {
	if n := strings.IndexByte(text[offset:], '\n'); n >= 0 {
		return offset + n
	}
	return len(text)
}

// Failf aborts parsing by panicking with an *Error at offset. The parser's entry point must defer RecoverError. If the line has one
// of pastePrefixes, the error reports that instead.
func (s *Buffer) Failf(offset int, format string, args ...any) {
	err := s.ErrorAt(offset, format, args...)
	start := strings.LastIndexByte(s.Text[:err.Offset], '\n') + 1
	for _, prefix := range pastePrefixes {
		if strings.HasPrefix(s.Text[start:], prefix.text) {
			err.Offset, err.Message = start, prefix.cause
		}
	}
	panic(err)
}

// pastePrefixes lists what email and patches put before a line.
var pastePrefixes = []struct{ text, cause string }{
	{"> ", "this line is quoted, as in an email, and others are not: remove the `> ` before each"},
	{"+ ", "this is a line of a diff: apply the patch, or remove the first column"},
	{"diff --git", "this is a diff: apply the patch, or remove its header and the first column"},
}

// RecoverError, when deferred, stores the error of Failf in *err. It propagates any other panic.
func RecoverError(err *error) {
	if recovered := recover(); recovered != nil {
		located, ok := recovered.(*Error)
		if !ok {
			panic(recovered)
		}
		*err = located
	}
}
