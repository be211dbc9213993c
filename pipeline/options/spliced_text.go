package options

import (
	"strings"

	"mirstep/mir/source"
)

// A splicedText is the concatenation of pieces of a file, each of which keeps its location.
type splicedText []source.LocatedString

func (t splicedText) String() string {
	var joined strings.Builder
	for _, piece := range t {
		joined.WriteString(piece.Value)
	}
	return joined.String()
}

// cut splits t before the byte with the given index.
func (t splicedText) cut(index int) (before, after splicedText) {
	for n, piece := range t {
		if index < len(piece.Value) {
			head, tail := piece, piece
			head.Value, tail.Value, tail.Offset = piece.Value[:index], piece.Value[index:], piece.Offset+index
			return append(t[:n:n], head), append(splicedText{tail}, t[n+1:]...)
		}
		index -= len(piece.Value)
	}
	return t, nil
}

// slice returns the bytes of t in the range [start, end).
func (t splicedText) slice(start, end int) splicedText {
	t, _ = t.cut(end)
	_, t = t.cut(start)
	return t
}

// trimSpace returns t without leading and trailing whitespace.
func (t splicedText) trimSpace() splicedText {
	text := t.String()
	start := len(text) - len(strings.TrimLeft(text, " \t"))
	return t.slice(start, start+len(strings.Trim(text, " \t")))
}
