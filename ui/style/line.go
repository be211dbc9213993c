// Package style represents styled terminal text as lines of spans, and renders it with a color theme.
package style

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"mirstep/ui/sanitize"
)

// A Span is text in one style.
type Span struct {
	Text  string
	Style Style
}

// A Line is one row of styled text. Its spans contain no control characters.
type Line []Span

// Text returns a line with one span.
func Text(style Style, text string) Line { return Line(nil).Add(style, text) }

// Add appends text, which may be untrusted: control characters are replaced.
func (l Line) Add(style Style, text string) Line {
	if text == "" {
		return l
	}
	return append(l, Span{strings.ReplaceAll(sanitize.String(text), "\n", " "), style})
}

// Addf appends formatted text.
func (l Line) Addf(style Style, format string, args ...any) Line {
	return l.Add(style, fmt.Sprintf(format, args...))
}

// Join returns the concatenation of l and others. It does not modify l.
func (l Line) Join(others ...Line) Line {
	l = l[:len(l):len(l)]
	for _, other := range others {
		l = append(l, other...)
	}
	return l
}

// Width returns the number of terminal cells that l occupies.
func (l Line) Width() int {
	total := 0
	for _, span := range l {
		total += measureText(span.Text)
	}
	return total
}

func measureText(text string) int {
	for i := range len(text) {
		if text[i] >= 0x80 {
			return ansi.StringWidth(text)
		}
	}
	return len(text)
}

// Spaces returns a line of n spaces.
func Spaces(n int) Line { return Line{{Text: strings.Repeat(" ", max(n, 0))}} }

// Fit returns l at exactly width cells: padded with spaces, or truncated with an ellipsis.
func (l Line) Fit(width int) Line {
	fitted, remaining := make(Line, 0, min(len(l), max(width, 0))+1), width
	for n, span := range l {
		w := measureText(span.Text)
		if w > remaining || w == remaining && n+1 < len(l) {
			span.Text = ansi.Truncate(span.Text+" ", remaining, "…")
			if remaining > 0 {
				fitted, remaining = append(fitted, span), remaining-measureText(span.Text)
			}
			break
		}
		fitted, remaining = append(fitted, span), remaining-w
	}
	if remaining > 0 {
		fitted = append(fitted, Spaces(remaining)...)
	}
	return fitted
}

// Truncate is Fit without padding.
func (l Line) Truncate(width int) Line { return l.Fit(min(width, l.Width())) }

// SetBackground sets the background of the spans that have none, in place, and returns l.
func (l Line) SetBackground(background Background) Line {
	for n := range l {
		if l[n].Style.Background == NoBackground {
			l[n].Style.Background = background
		}
	}
	return l
}

// SetForeground gives every span the color of style, in place, and returns l.
func (l Line) SetForeground(style Style) Line {
	for n := range l {
		l[n].Style.Token = style.Token
	}
	return l
}

// Justify returns a line of width cells with left and right at its ends. If both do not fit, left is truncated first.
func Justify(left, right Line, width int) Line {
	return left.Fit(max(0, width-right.Width())).Join(right).Fit(width)
}

// Wrap breaks l at spaces into rows of at most width cells. Rows after the first are indented by indent cells.
func (l Line) Wrap(width, indent int) []Line {
	indent = min(indent, width/2)
	rows, rowWidth := []Line{nil}, 0
	appendText := func(text string, style Style) {
		row := &rows[len(rows)-1]
		if last := len(*row) - 1; last >= 0 && (*row)[last].Style == style {
			(*row)[last].Text += text
		} else {
			*row = append(*row, Span{text, style})
		}
		rowWidth += measureText(text)
	}
	newRow := func() { rows, rowWidth = append(rows, Spaces(indent)), indent }
	for _, word := range l.splitWords() {
		if w := word.Width() - countTrailingSpace(word); rowWidth+w > width && rowWidth > indent {
			newRow()
		}
		for _, span := range word {
			for width-indent > 1 && rowWidth+measureText(strings.TrimSuffix(span.Text, " ")) > width {
				head := ansi.Truncate(span.Text, width-rowWidth, "")
				appendText(head, span.Style)
				span.Text = span.Text[len(head):]
				newRow()
			}
			if rowWidth+measureText(span.Text) > width {
				span.Text = strings.TrimSuffix(span.Text, " ")
			}
			appendText(span.Text, span.Style)
		}
	}
	return rows
}

// WrapWithin is Wrap with at most maxRows rows. If text remains, the last row ends with an ellipsis.
func (l Line) WrapWithin(width, indent, maxRows int) []Line {
	rows := l.Wrap(width, indent)
	if len(rows) <= maxRows {
		return rows
	}
	return append(rows[:maxRows-1], rows[maxRows-1].Add(Dim, "…").Truncate(width))
}

// splitWords splits the line after each space.
func (l Line) splitWords() []Line {
	fragments := make(Line, 0, 2*len(l))
	for _, span := range l {
		for text := range strings.SplitAfterSeq(span.Text, " ") {
			if text != "" {
				fragments = append(fragments, Span{text, span.Style})
			}
		}
	}
	var words []Line
	for start, end := 0, 1; end <= len(fragments); end++ {
		if end == len(fragments) || countTrailingSpace(fragments[:end]) > 0 {
			words, start = append(words, fragments[start:end]), end
		}
	}
	return words
}

func countTrailingSpace(l Line) int {
	if strings.HasSuffix(l[len(l)-1].Text, " ") {
		return 1
	}
	return 0
}
