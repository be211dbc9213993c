package tui

import (
	tea "github.com/charmbracelet/bubbletea"

	"mirstep/ui/tui/session"
	"mirstep/ui/tui/widget"
)

func (a *App) promptForBreakpoint() tea.Cmd {
	s := a.workspace.session
	prompt := widget.NewPrompt("break on: ", func(text string) tea.Cmd { return a.apply(a.controller.ToggleBreakpoint(text)) })
	prompt.Default, prompt.Help = s.SuggestBreakpoint(a.workspace.selection()), s.BreakpointHelp()
	a.openDialog(prompt)
	return nil
}

func (a *App) promptForSearch() tea.Cmd {
	prompt := widget.NewPrompt("search "+a.workspace.searchSpace().Name+": ", func(text string) tea.Cmd {
		a.controller.SetQuery(session.Query(text))
		return a.search(session.Forward)
	})
	prompt.Default = string(a.workspace.session.Query())
	a.openDialog(prompt)
	return nil
}

func (a *App) search(direction session.Direction) tea.Cmd {
	if a.workspace.session.Query() == "" {
		return a.apply(session.Status("Press / to search."))
	}
	return a.apply(a.controller.Search(a.workspace.searchSpace(), direction))
}
