package widget

import (
	"mirstep/ui/style"
)

// Badge is the program name at the left of the top row.
var Badge = style.Text(style.Badge, " mirstep ")

// A Box is a border around rows of text.
type Box struct {
	// Title is at the left of the top border. Note is at its right, if both fit.
	Title, Note style.Line
	Rows        []style.Line
}

// Title returns name in the style of a box title.
func Title(name string) style.Line { return style.Text(style.Plain.WithBold(), name) }

// Draw returns the rows of the box at exactly size.
func (b Box) Draw(size style.Size, isFocused bool) []style.Line {
	return selectOutline(isFocused).DrawBox(size, b.Title, b.Note, b.Rows)
}

func selectOutline(isFocused bool) style.Outline {
	if isFocused {
		return style.NewOutline(style.Accent, true)
	}
	return style.NewOutline(style.Border, false)
}

// SideBySide returns left and right as two columns with a vertical rule between them. The rule is in the middle of width.
func SideBySide(left, right []style.Line, width int) []style.Line {
	rows := make([]style.Line, max(len(left), len(right)))
	copy(rows, left)
	for i := range rows {
		rows[i] = rows[i].Fit(ColumnWidth(width)).Add(style.Border, "│")
		if i < len(right) {
			rows[i] = append(rows[i], right[i]...)
		}
	}
	return rows
}

// ColumnWidth returns the width of each column of SideBySide.
func ColumnWidth(width int) int { return (width - 1) / 2 }
