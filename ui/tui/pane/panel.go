package pane

import (
	"mirstep/mir/diff"
	"mirstep/pipeline"
	"mirstep/ui/style"
	"mirstep/ui/tui/session"
	"mirstep/ui/tui/widget"
)

// panel shows the pipeline.Panel of the current pass, such as the edges of a block or the offsets of branches.
type panel struct {
	base
	content pipeline.Panel
	// panels belongs to pass.
	pass   *pipeline.Pass
	panels pipeline.PanelFunc
}

func newPanel(s *session.Session) Pane { return &panel{session: s} }

func (p *panel) Refresh() {
	s := p.session
	if pass := s.Timeline().PassAt(s.Step()); pass != p.pass {
		p.pass, p.panels = pass, pass.Panel(s.Timeline())
	}
	p.content = p.panels(s.Step(), s.StepDiff())
	p.list.Reset(p.content.Len, p.content.Focus)
	p.list.Center()
}

func (p *panel) Selection() session.Selection {
	if p.content.Len == 0 {
		return session.Selection{}
	}
	row := p.content.Row(p.list.Cursor())
	return session.Selection{Reg: row.Reg, Block: row.Block}
}

func (p *panel) Activate() session.Msg {
	return session.Request{Command: session.Explain, Selection: p.Selection()}
}

func (p *panel) Render(size style.Size, isFocused bool) widget.Box {
	box := widget.Box{Title: widget.Title(p.content.Title)}
	if p.content.Len == 0 {
		box.Rows = []style.Line{style.Text(style.Dim, " none")}
		return box
	}
	showsCursor := isFocused || p.session.Step() > 0 && p.content.Focus >= 0
	box.Note = style.Text(style.Changed, p.content.Note)
	box.Rows = p.list.RenderRows(size, showsCursor, func(index int) style.Line { return p.formatRow(p.content.Row(index), size.Width-1) })
	return box
}

func (p *panel) formatRow(row pipeline.PanelRow, width int) style.Line {
	marker, valueStyle := noMarker, style.Dim
	switch {
	case row.IsOutOfRange:
		marker, valueStyle = style.Text(style.Warning, "✗ "), style.Warning
	case row.Change == diff.Added:
		marker = addedMarker
	case row.Change == diff.Removed:
		marker = removedMarker
	case row.Change == diff.Modified:
		marker = changedMarker
	}
	return style.Justify(marker.Join(highlightSentence(row.Text, p.session.Palette())), style.Text(valueStyle, " "+row.Value), width)
}
