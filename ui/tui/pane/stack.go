package pane

import (
	"fmt"
	"path"
	"slices"

	"mirstep/ui/style"
	"mirstep/ui/tui/session"
	"mirstep/ui/tui/widget"
)

// stack lists the compiler's C++ frames at the current step of a traced pass.
type stack struct {
	base
	rows []session.StackRow
}

// NewStack returns the pane that shows the call stack of the current step of s.
func NewStack(s *session.Session) Pane { return &stack{session: s} }

func (p *stack) Refresh() { p.list, p.rows = widget.List{}, nil }

// updateRows reads the rows again, since a fetched stack arrives without a new revision. It selects the first new row.
func (p *stack) updateRows() {
	rows, cursor := p.session.Model().Stack(), p.list.Cursor()
	if len(p.rows) > 0 && !slices.Equal(rows, p.rows) {
		cursor = len(p.rows) - 1
	}
	p.rows = rows
	p.list.Reset(len(rows), cursor)
}

func (p *stack) Move(motion widget.Motion) session.Msg {
	p.updateRows()
	return p.base.Move(motion)
}

func (p *stack) Selection() session.Selection {
	p.updateRows()
	selection := p.session.Model().StepSelection(p.session.Step())
	if len(p.rows) > 0 {
		selection.Function = p.rows[p.list.Cursor()].Frame.Function
	}
	return selection
}

func (p *stack) Activate() session.Msg { return session.Request{Command: session.ShowStack} }

func (p *stack) Render(size style.Size, isFocused bool) widget.Box {
	p.updateRows()
	box := widget.Box{Title: widget.Title("Stack")}
	if len(p.rows) == 0 {
		box.Rows = []style.Line{style.Text(style.Dim, " none")}
		return box
	}
	box.Rows = p.list.Render(size.Height, func(index int) []style.Line {
		isSelected := isFocused && index == p.list.Cursor()
		return widget.AddGutter(formatStackRow(p.rows[index], size.Width-1, isSelected), size.Width, isSelected)
	})
	box.Note = p.list.ScrollNote()
	return box
}

// formatStackRow returns one row for a frame, or as many as its whole name and path need if it is selected.
func formatStackRow(row session.StackRow, width int, isSelected bool) []style.Line {
	if row.Heading != "" {
		return style.Text(style.Changed, row.Heading).Wrap(width, 0)
	}
	frame, prefix := row.Frame, style.Text(style.Dim, fmt.Sprintf("#%d ", row.Depth))
	formatLocation := func(file string) style.Line {
		if frame.File == "" {
			return nil
		}
		return style.Text(style.Dim, fmt.Sprintf(" %s:%d", file, frame.Line))
	}
	if isSelected {
		return prefix.Join(style.Text(style.Plain, frame.Function), formatLocation(frame.File)).Wrap(width, 3)
	}
	location := formatLocation(path.Base(frame.File))
	nameWidth := max(width-prefix.Width()-location.Width(), width/2)
	return []style.Line{prefix.Join(session.FormatFunctionName(frame.Function, style.Plain, nameWidth), location)}
}
