package pane

import (
	"mirstep/ui/style"
	"mirstep/ui/tui/session"
	"mirstep/ui/tui/widget"
)

// compiler shows the progress or the failure of the compiler.
type compiler struct{ base }

func newCompiler(s *session.Session) Pane { return &compiler{session: s} }

func (p *compiler) Refresh() {}

func (p *compiler) Selection() session.Selection { return session.Selection{} }

func (p *compiler) Activate() session.Msg { return session.Request{Command: session.Enter} }

func (p *compiler) Render(size style.Size, isFocused bool) widget.Box {
	rows := p.list.RenderText(size, isFocused, p.session.Model().CompilerStatus(size.Width-2))
	return widget.Box{Title: widget.Title("Compiler"), Note: p.list.ScrollNote(), Rows: rows}
}
