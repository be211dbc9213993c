package pane

import (
	"fmt"

	"mirstep/mir"
	"mirstep/mir/adt"
	"mirstep/mir/diff"
	"mirstep/mir/target"
	"mirstep/ui/style"
	"mirstep/ui/tui/session"
	"mirstep/ui/tui/widget"
)

// Render implements Pane.
func (p *Instructions) Render(size style.Size, _ bool) widget.Box {
	const minHeightForFootnote = 4
	if len(p.rows) == 0 {
		return p.renderPlaceholder("The function is empty.")
	}
	s, selection := p.session, p.Selection()
	footnote := p.formatFootnote(selection)
	if footnote != nil && size.Height >= minHeightForFootnote {
		size.Height--
	}
	renderer := p.newRowRenderer(selection.Reg, style.Size{Width: size.Width - 1, Height: size.Height})
	rows := make([]style.Line, size.Height, size.Height+1)
	copy(rows, p.list.Render(size.Height, func(index int) []style.Line {
		isSelected := index == p.list.Cursor()
		return widget.AddGutter(renderer.renderItem(p.items[index], isSelected), size.Width, isSelected)
	}))
	var note style.Line
	if values := s.Model().Values(); values != nil {
		note = style.Text(style.Accent, values.Label()+" ")
	}
	return widget.Box{Note: note.Join(s.SidesLabel(), s.InstrCounts()), Rows: append(rows, footnote)}
}

// formatFootnote returns the verifier error of the selected instruction, or else its warning, or else its source line.
func (p *Instructions) formatFootnote(selection session.Selection) style.Line {
	model := p.session.Model()
	for _, finding := range model.Findings() {
		if finding.Instr == selection.Instr && selection.Instr != mir.NoInstr {
			return style.Text(style.Warning, " ✗ "+finding.Message)
		}
	}
	if warning := p.session.WarningOf(selection.Reg); warning != "" {
		return style.Text(style.Warning, " ▲ "+warning)
	}
	if location, found := model.SourceLocation(selection); found {
		return p.sources.formatLine(location)
	}
	return nil
}

// A rowRenderer renders the rows of an Instructions pane for one frame.
type rowRenderer struct {
	*Instructions
	// size excludes the gutter. columnWidth is the width of one state's text.
	size         style.Size
	columnWidth  int
	isSideBySide bool
	highlighters [2]highlighter
	// invalidInstrs contains the instructions of the later state that have a verifier error.
	invalidInstrs adt.BitSet
	// lines caches printed rows. Each side is compared with the other, and a row can have thousands of operands.
	lines map[rowSide]mir.Line
}

type rowSide struct {
	index int
	side  session.Side
}

func (p *Instructions) newRowRenderer(selectedReg target.Reg, size style.Size) *rowRenderer {
	s := p.session
	r := &rowRenderer{Instructions: p, size: size, columnWidth: size.Width, isSideBySide: p.showsSideBySide(size.Width), lines: map[rowSide]mir.Line{}}
	if r.isSideBySide {
		r.columnWidth = widget.ColumnWidth(size.Width)
	}
	for side, state := range s.States() {
		r.highlighters[side] = highlighter{
			state:             state,
			palette:           s.Palette(),
			query:             s.Query(),
			changeBackground:  [2]style.Background{style.RemovedTokenBackground, style.AddedTokenBackground}[side],
			ignoresRegNumbers: s.Comparison() != nil && s.Comparison().IgnoresRegNumbers(),
		}
		if s.OwnsState(state) {
			r.highlighters[side].selectedReg = selectedReg
		}
	}
	for _, finding := range s.Model().Findings() {
		r.invalidInstrs.Add(int(finding.Instr))
	}
	return r
}

func (r *rowRenderer) printLine(index int, side session.Side) mir.Line {
	line, isCached := r.lines[rowSide{index, side}]
	if !isCached {
		line, _ = r.session.Diff().Line(r.rows[index], r.session.States()[side])
		r.lines[rowSide{index, side}] = line
	}
	return line
}

func (r *rowRenderer) renderItem(item rowRange, isSelected bool) []style.Line {
	index := int(item.first)
	switch {
	case item.count > 1:
		fold := []style.Line{style.Text(style.Dim, fmt.Sprintf("    ⋯ %d unchanged", item.count))}
		if r.isSideBySide {
			return widget.SideBySide(fold, fold, r.size.Width)
		}
		return fold
	case r.isSideBySide:
		return widget.SideBySide(r.renderSide(index, session.Before, isSelected), r.renderSide(index, session.After, isSelected), r.size.Width)
	}
	var rows []style.Line
	if beforeIndex, found := r.findUnifiedBefore(index); found {
		rows = r.renderSide(beforeIndex, session.Before, isSelected)
	}
	return append(rows, r.renderSide(index, session.After, isSelected)...)
}

// findUnifiedBefore returns the row whose earlier version precedes the row at index in a single column.
// An instruction that was replaced by several is the last of their rows in the diff, but is shown above the first.
func (r *rowRenderer) findUnifiedBefore(index int) (beforeIndex int, found bool) {
	switch change := r.rows[index].Change; {
	case change == diff.Unchanged:
		return 0, false
	case change != diff.Added && change != diff.Replaced:
		return index, true
	case index > 0 && r.rows[index-1].Change == diff.Added:
		return 0, false
	}
	beforeIndex = index
	for beforeIndex+1 < len(r.rows) && r.rows[beforeIndex].Change == diff.Added {
		beforeIndex++
	}
	return beforeIndex, r.rows[beforeIndex].Change == diff.Replaced
}

// renderSide returns one state's version of the row at index, or nil if that state does not have it.
// A changed or selected row wraps over up to half of the pane; any other row is truncated.
func (r *rowRenderer) renderSide(index int, side session.Side, isSelected bool) []style.Line {
	row := r.rows[index]
	isOtherEndOfMove := row.Change == [2]diff.Change{diff.MovedIn, diff.MovedOut}[side] && (row.Kind != mir.LabelLine || !r.isSideBySide)
	if isOtherEndOfMove || !r.session.Diff().HasRow(row, r.session.States()[side]) {
		return nil
	}
	isEdited, maxRows := row.Change != diff.Unchanged && (!isMove(row.Change) || row.Edited), 1
	if isEdited || isSelected {
		maxRows = max(2, r.size.Height/2)
	}
	var otherLine mir.Line
	if row.Change != diff.Unchanged {
		otherLine = r.printLine(index, side.Other())
	}
	text := r.highlighters[side].highlight(r.printLine(index, side), otherLine, r.columnWidth*maxRows)
	if row.Change == diff.MovedOut {
		text = text.SetForeground(style.Dim)
	}
	marker, background := r.formatMarker(row, side)
	value := r.formatValue(row, side).Truncate(r.columnWidth / 2)
	width := r.columnWidth - value.Width()
	if isEdited && !r.IsUnfolded {
		text = elideSecondaryOperands(text, width-marker.Width())
	}
	rows := []style.Line{text}
	if maxRows > 1 {
		rows = wrapAroundChanges(text, width-marker.Width(), maxRows)
	}
	for i := range rows {
		rows[i], marker = marker.Join(rows[i]).Fit(width).SetBackground(background), style.Spaces(marker.Width())
	}
	rows[0] = rows[0].Join(value)
	return rows
}

// formatMarker returns the cells before the text of row, and the background of the row.
func (r *rowRenderer) formatMarker(row diffRow, side session.Side) (style.Line, style.Background) {
	marker, background := noMarker, style.NoBackground
	switch {
	case row.Change == diff.MovedOut:
		marker = style.Text(style.Dim, r.moveArrow(row))
	case row.Change == diff.MovedIn:
		marker, background = style.Text(style.Accent.WithBold(), r.moveArrow(row)), style.MovedBackground
	case row.Change == diff.Modified && r.isSideBySide:
		marker = changedMarker
	case row.Change == diff.Modified:
		marker = style.Text(style.Changed.WithBold(), [2]string{"~−", "~+"}[side])
	case row.Change == diff.Unchanged && r.relatedInstrs.Has(int(row.After)):
		marker = style.Text(style.Changed, "• ")
	case row.Change == diff.Unchanged:
	case side == session.After:
		marker, background = addedMarker, style.AddedBackground
	default:
		marker, background = removedMarker, style.RemovedBackground
	}
	state, instr := r.session.States()[side], [2]mir.InstrID{row.Before, row.After}[side]
	switch {
	case side == session.After && instr != mir.NoInstr && r.invalidInstrs.Has(int(instr)):
		return marker.Join(style.Text(style.Warning, "✗")), background
	case row.Kind == mir.InstrLine && r.session.HasWarning(side, state.Result(instr)):
		return marker.Join(style.Text(style.Warning, "▲")), background
	case row.Kind == mir.LabelLine:
		return marker, background
	}
	return marker.Join(style.Spaces(1)), background
}

func (r *rowRenderer) moveArrow(row diffRow) string {
	switch positions, found := r.findMove(row); {
	case !found:
		return "↕ "
	case positions.from < positions.to:
		return "↓ "
	}
	return "↑ "
}

// formatValue returns the interpreter's result for one side of row. It is a warning if the other side has a different one.
func (r *rowRenderer) formatValue(row diffRow, side session.Side) style.Line {
	values := r.session.Model().Values()
	if values == nil || row.Kind != mir.InstrLine {
		return nil
	}
	results := [2]string{values.Result(session.Before, row.Before), values.Result(session.After, row.After)}
	switch value, otherValue := results[side], results[side.Other()]; {
	case value == "":
		return nil
	case otherValue != "" && otherValue != value:
		return style.Text(style.Warning, " ≠ "+value)
	default:
		return style.Text(style.Accent, " = "+value)
	}
}
