package widget

import (
	"strings"

	"github.com/charmbracelet/bubbles/key"
	"github.com/charmbracelet/bubbles/viewport"
	tea "github.com/charmbracelet/bubbletea"

	"mirstep/ui/style"
)

// A Page is a full-screen dialog of scrollable text. Any key that does not scroll closes it.
type Page struct {
	title    string
	render   func(theme *style.Theme, width int) string
	viewport viewport.Model
	// theme is the theme with which the viewport's content was rendered.
	theme *style.Theme
}

// NewPage returns a page whose content is the result of render. render is called again when the theme or the width changes.
func NewPage(title string, render func(theme *style.Theme, width int) string) *Page {
	p := &Page{title: title, render: render, viewport: viewport.New(0, 0)}
	p.viewport.Style = p.viewport.Style.Padding(0, 1)
	return p
}

// NewErrorPage returns a page that shows err.
func NewErrorPage(err error) *Page {
	return NewPage("Error", func(theme *style.Theme, width int) string { return theme.Render(FormatError(err, width)) })
}

// FormatError wraps the first line of err at width. The other lines, such as a source line and its caret, are not wrapped.
func FormatError(err error, width int) []style.Line {
	lines := strings.Split(err.Error(), "\n")
	rows := style.Text(style.Warning, lines[0]).Wrap(width, 2)
	for _, line := range lines[1:] {
		rows = append(rows, style.Text(style.Plain, line))
	}
	return rows
}

// Update implements Dialog.
func (p *Page) Update(msg tea.KeyMsg) (cmd tea.Cmd, isClosed bool) {
	keys := p.viewport.KeyMap
	if !key.Matches(msg, keys.Up, keys.Down, keys.HalfPageUp, keys.HalfPageDown, keys.PageUp, keys.PageDown) {
		return nil, true
	}
	p.viewport, cmd = p.viewport.Update(msg)
	return cmd, false
}

// View implements FullScreenDialog.
func (p *Page) View(theme *style.Theme, size style.Size) string {
	inner := size.Inner()
	if theme != p.theme || inner.Width != p.viewport.Width {
		p.viewport.SetContent(p.render(theme, inner.Width-p.viewport.Style.GetHorizontalFrameSize()))
	}
	p.theme, p.viewport.Width, p.viewport.Height = theme, inner.Width, inner.Height
	p.viewport.SetYOffset(p.viewport.YOffset) // clamps the offset after a resize
	var note style.Line
	if !p.viewport.AtBottom() {
		note = moreBelowNote
	}
	return theme.RenderBox(selectOutline(true), size.Width, Title(p.title), note, p.viewport.View())
}

// Footer implements Dialog.
func (p *Page) Footer(int) style.Line { return NewHints("j/k", "scroll").Add("Esc", "close").Line() }
