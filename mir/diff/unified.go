package diff

import (
	"fmt"
	"io"
	"slices"

	"mirstep/mir"
	"mirstep/mir/adt"
	"mirstep/mir/format"
	"mirstep/mir/parallel"
)

// A UnifiedWriter formats rows as the hunks of a unified diff. Within a run of differing rows, the lines of the earlier
// version come first, marked "-", and then those of the later one, marked "+". A line that only moved is marked "<" at
// its old position and ">" at its new one.
type UnifiedWriter[ID ~int32] struct {
	Rows   []Row[ID]
	Detail Detail
	// ContextRows is the number of equal rows shown before and after each difference.
	ContextRows int
	// SplitAtLabels starts a new run at each label.
	SplitAtLabels bool
	// AppendHunkHeader and AppendLine each append one line, with its newline, or nothing.
	// WriteTo calls them from several goroutines.
	AppendHunkHeader func(buf []byte, hunk Hunk) []byte
	AppendLine       func(buf []byte, marker byte, row *Row[ID]) []byte
}

// A Hunk is a range of rows that holds differences and their context.
type Hunk struct {
	// FirstChange is the index of its first differing row.
	FirstChange int
	// Start and Count give its lines in the earlier and the later version. Lines are numbered from 1.
	Start, Count [2]int32
}

// An outputLine is one line to print.
type outputLine struct {
	marker byte
	index  int32 // of a hunk if marker is hunkMarker, and otherwise of a row
}

const hunkMarker = '@'

// Append appends the hunks to buf.
func (w *UnifiedWriter[ID]) Append(buf []byte) []byte {
	lines, hunks := w.layOutHunks()
	return w.appendLines(buf, lines, hunks)
}

// WriteTo writes the hunks to out.
func (w *UnifiedWriter[ID]) WriteTo(out io.Writer) (int64, error) {
	lines, hunks := w.layOutHunks()
	return parallel.Write(out, slices.Chunk(lines, parallel.ChunkSize), func(buf []byte, chunk []outputLine) []byte {
		return w.appendLines(buf, chunk, hunks)
	})
}

func (w *UnifiedWriter[ID]) appendLines(buf []byte, lines []outputLine, hunks []Hunk) []byte {
	for _, line := range lines {
		if line.marker == hunkMarker {
			buf = w.AppendHunkHeader(buf, hunks[line.index])
		} else {
			buf = w.AppendLine(buf, line.marker, &w.Rows[line.index])
		}
	}
	return buf
}

// layOutHunks returns the lines to print, in order. Two differences share a hunk if their contexts touch.
func (w *UnifiedWriter[ID]) layOutHunks() (lines []outputLine, hunks []Hunk) {
	nextRow, nextLine := 0, [2]int32{1, 1} // the first row that is neither shown nor skipped, and its line numbers
	show := func(marker byte, index int, beforeCount, afterCount int32) {
		hunk := &hunks[len(hunks)-1]
		hunk.Count[0], hunk.Count[1] = hunk.Count[0]+beforeCount, hunk.Count[1]+afterCount
		nextLine[0], nextLine[1] = nextLine[0]+beforeCount, nextLine[1]+afterCount
		lines = adt.Push(lines, outputLine{marker, int32(index)})
	}
	showContext := func(end int) {
		for ; nextRow < min(end, len(w.Rows)) && !w.Rows[nextRow].Differs(w.Detail); nextRow++ {
			show(' ', nextRow, 1, 1)
		}
	}
	for start := w.findDifference(0); start < len(w.Rows); start = w.findDifference(nextRow) {
		if skipCount := max(start-w.ContextRows-nextRow, 0); skipCount > 0 || len(hunks) == 0 {
			nextRow, nextLine[0], nextLine[1] = nextRow+skipCount, nextLine[0]+int32(skipCount), nextLine[1]+int32(skipCount)
			lines = adt.Push(lines, outputLine{hunkMarker, int32(len(hunks))})
			hunks = adt.Push(hunks, Hunk{FirstChange: start, Start: nextLine})
		}
		showContext(start)
		nextRow = w.findRunEnd(start)
		for n := start; n < nextRow; n++ {
			if marker := w.Rows[n].beforeMarker(); marker != 0 {
				show(marker, n, 1, 0)
			}
		}
		for n := start; n < nextRow; n++ {
			if marker := w.Rows[n].afterMarker(); marker != 0 {
				show(marker, n, 0, 1)
			}
		}
		showContext(nextRow + w.ContextRows)
	}
	return lines, hunks
}

// findDifference returns the index of the first differing row at or after start, or the number of rows.
func (w *UnifiedWriter[ID]) findDifference(start int) int {
	for start < len(w.Rows) && !w.Rows[start].Differs(w.Detail) {
		start++
	}
	return start
}

// findRunEnd returns the index after the run of differing rows that begins at start.
func (w *UnifiedWriter[ID]) findRunEnd(start int) int {
	end := start + 1
	for end < len(w.Rows) && w.Rows[end].Differs(w.Detail) && !(w.SplitAtLabels && w.Rows[end].Kind == mir.LabelLine) {
		end++
	}
	return end
}

// beforeMarker returns the marker of a differing row's earlier line, or 0 to omit it.
// A moved block has no MovedOut row, so the MovedIn row of an edited label shows both lines.
func (r *Row[ID]) beforeMarker() byte {
	switch {
	case r.Change == MovedOut && !r.Edited:
		return '<'
	case r.Change == Added || r.Change == MovedIn && !(r.Edited && r.Kind == mir.LabelLine):
		return 0
	}
	return '-'
}

// afterMarker returns the marker of a differing row's later line, or 0 to omit it.
func (r *Row[ID]) afterMarker() byte {
	switch {
	case r.Change == MovedIn && (!r.Edited || r.Kind == mir.LabelLine):
		return '>'
	case r.Change == Removed || r.Change == MovedOut:
		return 0
	}
	return '+'
}

// WriteUnified writes the diff in the unified format. Line numbers count the rows of the function bodies.
func (d *Diff) WriteUnified(out io.Writer, beforeName, afterName string) error {
	text := fmt.Appendf(nil, "--- %s\n+++ %s\n", beforeName, afterName)
	if d.isFromDumps() {
		_, err := out.Write(d.alignment.AppendHunks(text))
		return err
	}
	if _, err := out.Write(text); err != nil {
		return err
	}
	// Layout updates a cache, which must happen before several goroutines read the states.
	d.Before.Layout()
	d.After.Layout()
	const maxHeaderRows = 3
	rowLimit := d.After.InstrLimit() + len(d.Removed) + maxHeaderRows*d.After.BlockLimit()
	w := UnifiedWriter[mir.InstrID]{Rows: d.AppendRows(d.After.AllocScratch[instrRow](0, rowLimit)), ContextRows: 3,
		AppendHunkHeader: appendLineRanges, AppendLine: d.appendLine}
	_, err := w.WriteTo(out)
	return err
}

func (d *Diff) appendLine(buf []byte, marker byte, row *instrRow) []byte {
	state := d.After
	if marker == '-' {
		state = d.Before
	}
	buf = append(buf, marker)
	if row.Kind != mir.LabelLine {
		buf = append(buf, "  "...)
	}
	return append(state.AppendLine(buf, locateLine(row, marker == '-')), '\n')
}

// appendLineRanges appends a hunk header such as "@@ -4,7 +4,8 @@".
func appendLineRanges(buf []byte, hunk Hunk) []byte {
	for side, prefix := range [...]string{"@@ -", " +"} {
		buf = format.AppendInt32(append(buf, prefix...), hunk.Start[side])
		buf = format.AppendInt32(append(buf, ','), hunk.Count[side])
	}
	return append(buf, " @@\n"...)
}
