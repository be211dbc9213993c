package style

import (
	"slices"
	"strings"

	"github.com/charmbracelet/lipgloss"
)

// A Size is a number of columns and rows.
type Size struct{ Width, Height int }

// Inner returns the size inside the border of a box of size s.
func (s Size) Inner() Size { return Size{max(s.Width-2, 0), max(s.Height-2, 0)} }

// An Outline is the characters and the style of the border of a box.
type Outline struct {
	lipgloss.Border
	Style Style
}

// NewOutline returns a rounded outline, or a thick one if isThick is true.
func NewOutline(style Style, isThick bool) Outline {
	if isThick {
		return Outline{lipgloss.ThickBorder(), style}
	}
	return Outline{lipgloss.RoundedBorder(), style}
}

// DrawTop returns the top row of a box that is width cells wide, with title at its left and note at its right.
// If both do not fit, note is omitted.
func (o Outline) DrawTop(width int, title, note Line) Line {
	pad := func(l Line) Line {
		if len(l) == 0 {
			return nil
		}
		return Spaces(1).Join(l, Spaces(1))
	}
	innerWidth := max(width-2, 0)
	title, note = pad(title), pad(note)
	if title.Width()+note.Width() > innerWidth {
		title, note = title.Truncate(innerWidth), nil
	}
	rule := Span{strings.Repeat(o.Top, innerWidth-title.Width()-note.Width()), o.Style}
	return Line{{o.TopLeft, o.Style}}.Join(title, Line{rule}, note, Line{{o.TopRight, o.Style}})
}

// DrawBox returns the rows of a box of size around content, which is padded or truncated to fit.
//
// It works on spans because lipgloss measures rendered text again for each border and join. For the panes of a 200x60
// screen that adds 3 to 4 ms, which the slowest keys do not have left of their 16 ms.
func (o Outline) DrawBox(size Size, title, note Line, content []Line) []Line {
	inner, left, right := size.Inner(), Line{{o.Left, o.Style}}, Line{{o.Right, o.Style}}
	rows := make([]Line, inner.Height)
	copy(rows, content)
	for i, row := range rows {
		rows[i] = left.Join(row.Fit(inner.Width), right)
	}
	bottom := Line{{o.BottomLeft + strings.Repeat(o.Bottom, inner.Width) + o.BottomRight, o.Style}}
	return slices.Concat([]Line{o.DrawTop(size.Width, title, note)}, rows, []Line{bottom})
}
