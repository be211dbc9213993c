package tui

import (
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"mirstep/ui/style"
	"mirstep/ui/tui/widget"
)

func (a *App) showHelp() tea.Cmd {
	a.openDialog(widget.NewPage("Keys", a.renderHelp))
	return nil
}

// renderHelp returns the table of keys, in two columns if width permits, followed by the legend of markers and colors.
func (a *App) renderHelp(theme *style.Theme, width int) string {
	const minColumnWidth = 74
	groups := listKeyGroups()
	var rows []style.Line
	if half := (len(groups) + 1) / 2; width >= 2*minColumnWidth {
		left, right := formatKeyRows(groups[:half], width/2-2), formatKeyRows(groups[half:], width/2-2)
		rows = widget.SideBySide(left, widget.AddGutter(right, widget.ColumnWidth(width), false), width)
	} else {
		rows = formatKeyRows(groups, width)
	}
	legend := style.Text(style.Added, "+ added  ").Add(style.Removed, "− removed  ").Add(style.Changed, "~ changed  ").
		Add(style.Accent, "↑↓ moved  ").Add(style.Changed, "• examined by the step  ").
		Add(style.Warning, "! bug of llc 22  ▲ warning  ✗ verifier error  ").Add(style.Removed, "● breakpoint  ").
		Add(style.Accent, "▸ built-in pass  ▹ traceable pass  ").Add(style.Changed, "? found by the memory scan  ").
		Join(a.controller.Palette().Legend())
	return theme.Render(append(rows, legend.Wrap(width, 0)...))
}

// formatKeyRows returns one row per binding, wrapped at width. lipgloss's table would add about 3 ms to opening the page.
func formatKeyRows(groups []keyGroup, width int) (rows []style.Line) {
	const keyWidth = 15
	for _, group := range groups {
		rows = append(rows, widget.Title(group.name))
		for _, b := range group.bindings {
			keys := style.Text(style.Accent, "  "+strings.Join(b.labels(), " ")).Fit(keyWidth)
			rows = append(rows, keys.Add(style.Plain, b.help).Wrap(width, keyWidth)...)
		}
		rows = append(rows, nil)
	}
	return rows
}
