package dump

import (
	"mirstep/mir"
	"mirstep/mir/diff"
	"mirstep/mir/format"
)

// AppendText appends the differences as the hunks of a unified diff. A hunk's header names its block.
func (m *Match) AppendText(buf []byte, detail diff.Detail) []byte {
	w := diff.UnifiedWriter[LineID]{Rows: m.Rows, Detail: detail, ContextRows: 2, SplitAtLabels: true,
		AppendHunkHeader: func(buf []byte, hunk diff.Hunk) []byte {
			return format.Append(buf, "@@ ", m.findBlockName(m.Rows[hunk.FirstChange]), " @@\n")
		},
		AppendLine: func(buf []byte, marker byte, row *diff.Row[LineID]) []byte {
			if marker == '-' || marker == '<' {
				return m.Before.appendMarkedLine(buf, marker, row.Before, detail)
			}
			return m.After.appendMarkedLine(buf, marker, row.After, detail)
		}}
	return w.Append(buf)
}

// appendMarkedLine appends one line of a unified diff. As context, it omits the empty label of an unnamed entry block.
func (l *Listing) appendMarkedLine(buf []byte, marker byte, id LineID, detail diff.Detail) []byte {
	if marker == ' ' && l.Text(id) == "" {
		return buf
	}
	buf = append(buf, marker)
	if detail == diff.ShowNoise && l.SlotIndex(id) != "" {
		buf = format.Append(buf, l.SlotIndex(id), "\t")
	}
	if line := &l.Lines[id]; line.Kind != mir.LabelLine && line.Block >= 0 {
		buf = append(buf, "  "...)
	}
	return format.Append(buf, l.Text(id), "\n")
}

// findBlockName returns the name of the block that contains row, or "header".
func (m *Match) findBlockName(row diff.Row[LineID]) string {
	l, id := m.After, row.After
	if row.Change == diff.Removed || row.Change == diff.MovedOut {
		l, id = m.Before, row.Before
	}
	if block := l.Lines[id].Block; block >= 0 {
		return l.BlockName(int(block))
	}
	return "header"
}
