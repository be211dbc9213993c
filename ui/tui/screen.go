package tui

// The frame as a whole, and its top and bottom rows.

import (
	"fmt"
	"strings"

	"mirstep/ui/style"
	"mirstep/ui/tui/pane"
	"mirstep/ui/tui/session"
	"mirstep/ui/tui/widget"
)

// bodySize returns the size of the screen without the footer.
func (a *App) bodySize() style.Size {
	return style.Size{Width: a.size.Width, Height: a.size.Height - 1}
}

// View implements tea.Model.
func (a *App) View() string {
	const minWidth, minBodyHeight = 20, 4
	size := a.bodySize()
	if size.Width < minWidth || size.Height < minBodyHeight {
		return a.theme.Render([]style.Line{style.Text(style.Plain, "Window too small").Fit(size.Width)})
	}
	footer := style.Spaces(1).Join(a.formatFooter(size.Width - 1)).Fit(size.Width)
	return a.viewBody(size) + "\n" + a.theme.Render([]style.Line{footer})
}

func (a *App) viewBody(size style.Size) string {
	if dialog, isFullScreen := a.topDialog().(widget.FullScreenDialog); isFullScreen {
		return dialog.View(a.theme, size)
	}
	name, progress, isWaiting := a.controller.AwaitedDump()
	if !isWaiting {
		return a.theme.Render(a.workspace.draw(size))
	}
	rows := make([]style.Line, size.Height)
	rows[0] = widget.Badge.Add(style.Dim, "  "+name).Fit(size.Width)
	rows[2] = style.Text(style.Changed, "  Waiting for the first dump: "+progress+"…").Fit(size.Width)
	return a.theme.Render(rows)
}

func (a *App) formatFooter(width int) style.Line {
	_, _, isWaiting := a.controller.AwaitedDump()
	switch job, dialog := a.controller.Job(), a.topDialog(); {
	case a.status != nil:
		return a.status
	case job != nil && job.CanInterrupt():
		return style.Text(style.Changed, job.Progress()+"  ").Join(widget.NewHints("Esc", "stop and keep the steps").Line())
	case job != nil:
		return style.Text(style.Changed, job.Progress()+"  ").Join(widget.NewHints("Esc", "cancel").Line())
	case dialog != nil:
		return dialog.Footer(width)
	case isWaiting:
		return widget.NewHints("Ctrl-C", "stop the compiler").Add("q", "quit").Line()
	case a.saver.Progress() != "":
		progress := style.Text(style.Changed, a.saver.Progress()+"  ")
		return progress.Join(a.workspace.formatHints(width - progress.Width()))
	}
	return a.workspace.formatHints(width)
}

// formatHints returns as many key hints as fit in width. Those for help and quit are always included.
func (w *workspace) formatHints(width int) style.Line {
	viewKeys := make([]string, len(pane.Views))
	for index := range viewKeys {
		viewKeys[index] = viewKey(index)
	}
	leading, trailing := w.session.Model().Hints(w.focus)
	hints := leading.Add("Tab", "focus").Add(strings.Join(viewKeys, "/"), "view").Add("b", "break").Add("/", "search")
	hints = append(hints, trailing...).Add("e", "export")
	required := widget.NewHints("?", "help").Add("q", "quit").Line()
	return hints.Fit(width - required.Width()).Line().Join(required)
}

// formatHeader returns the top row. If it does not fit, it omits the file name, the badge, the CPU, the pass and the
// function name, in that order.
func formatHeader(s *session.Session, width int) style.Line {
	header := s.Model().Header(width >= minWideWidth)
	badge, file := widget.Badge, style.Text(style.Dim, "  "+header.FileName)
	function := style.Text(style.Plain.WithBold(), "  @"+header.FunctionName).Truncate(width / 4)
	if header.FunctionCount > 1 {
		function = function.Addf(style.Dim, " %d/%d", header.FunctionIndex+1, header.FunctionCount)
	}
	position := style.Text(style.Plain.WithBold(), fmt.Sprintf("  step %d/%d", s.Step(), s.Timeline().Last()))
	right := header.Alerts.Join(position, header.Status, style.Spaces(1))
	joinLeft := func() style.Line { return badge.Join(file, function, header.Pass, header.Machine, header.Config) }
	for _, optional := range []*style.Line{&file, &badge, &header.Machine, &header.Pass, &function} {
		if joinLeft().Width()+right.Width() > width {
			*optional = nil
		}
	}
	return style.Justify(joinLeft(), right, width)
}
