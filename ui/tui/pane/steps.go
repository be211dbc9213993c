package pane

import (
	"sort"
	"strings"

	"mirstep/pipeline"
	"mirstep/ui/style"
	"mirstep/ui/tui/session"
	"mirstep/ui/tui/widget"
)

// steps lists the steps of the timeline. Moving its cursor changes the current step.
type steps struct {
	base
	outline session.Outline
	// sessionRevision is the session's revision at the last Refresh.
	sessionRevision int
}

// NewSteps returns the pane that lists the steps or passes of s.
func NewSteps(s *session.Session) Pane { return &steps{session: s} }

func (p *steps) Revision() int { return p.session.Revision() + p.session.Model().OutlineRevision() }

// Refresh selects the current step. If only the outline has changed, it keeps the cursor on its step or fold.
func (p *steps) Refresh() {
	step := p.session.Step()
	if p.sessionRevision == p.session.Revision() {
		step = p.selectedRow().Step
	}
	p.outline, p.sessionRevision = p.session.Model().Outline(), p.session.Revision()
	rows := p.outline.Rows
	p.list.Reset(len(rows), sort.Search(len(rows), func(index int) bool { return rows[index].Step > step })-1)
}

func (p *steps) selectedRow() session.OutlineRow { return p.outline.Rows[p.list.Cursor()] }

func (p *steps) Selection() session.Selection {
	return p.session.Model().StepSelection(p.session.Step())
}

// Move selects the step under the cursor. It skips group headings in the direction of the move.
func (p *steps) Move(motion widget.Motion) session.Msg {
	motion(&p.list)
	row := p.selectedRow()
	switch {
	case row.Kind == session.FoldRow:
		return nil
	case row.Kind == session.GroupRow && row.Step == p.session.Step():
		row.Step--
	}
	return newStepRequest(session.SelectStep, row.Step)
}

func (p *steps) Activate() session.Msg {
	if row := p.selectedRow(); row.Kind == session.FoldRow {
		return newStepRequest(session.ExpandFold, row.Step)
	}
	return session.Request{Command: session.Enter}
}

// Click only selects: a second click must not move the focus away.
func (p *steps) Click(_, y int, _ style.Size, _ bool) session.Msg { return ClickRow(p, y, false) }

func (p *steps) SearchSpace() session.SearchSpace {
	return session.SearchSpace{
		Name:   strings.ToLower(p.outline.Title),
		Len:    int(p.session.Timeline().Last()) + 1,
		Start:  int(p.session.Step()),
		Text:   func(index int) string { return p.session.Model().SearchText(pipeline.StepID(index)) },
		Select: func(index int) session.Msg { return newStepRequest(session.JumpToStep, pipeline.StepID(index)) },
	}
}

func (p *steps) Render(size style.Size, _ bool) widget.Box {
	return widget.Box{Title: widget.Title(p.outline.Title), Rows: p.list.RenderRows(size, true, func(index int) style.Line {
		return p.session.Model().FormatOutlineRow(p.outline.Rows[index], size.Width-1)
	})}
}

func newStepRequest(command session.Command, step pipeline.StepID) session.Request {
	return session.Request{Command: command, Selection: session.Selection{Step: step}}
}
