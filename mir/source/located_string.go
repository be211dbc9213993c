package source

import "strings"

// A LocatedString is a value from the input or the command line, with its location for diagnostics.
type LocatedString struct {
	Value  string
	Source *Buffer
	Offset int
}

// Errorf returns an error located at s.
func (s LocatedString) Errorf(format string, args ...any) *Error {
	return s.Source.ErrorAt(s.Offset, format, args...)
}

// Split returns the non-empty comma-separated parts of s.
func (s LocatedString) Split() []LocatedString {
	var parts []LocatedString
	for part := range strings.SplitSeq(s.Value, ",") {
		if part != "" {
			parts = append(parts, LocatedString{part, s.Source, s.Offset})
		}
		s.Offset += len(part) + 1
	}
	return parts
}
