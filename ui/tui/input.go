package tui

// Routing of key and mouse events.

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"mirstep/ui/tui/session"
	"mirstep/ui/tui/widget"
)

// handleKeys splits characters that bubbletea delivers in one message because they were typed in quick succession.
func (a *App) handleKeys(key tea.KeyMsg) tea.Cmd {
	isReply := a.backgroundQuery.consume(key, func(isDark bool) { a.theme = a.theme.WithBackground(isDark) })
	switch {
	case isReply:
		return nil
	case key.Type != tea.KeyRunes || key.Paste:
		return a.handleKey(key)
	}
	var cmds []tea.Cmd
	for _, r := range key.Runes {
		cmds = append(cmds, a.handleKey(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune{r}, Alt: key.Alt}))
	}
	return tea.Batch(cmds...)
}

func (a *App) handleKey(key tea.KeyMsg) tea.Cmd {
	switch job := a.controller.Job(); {
	case (key.Type == tea.KeyEsc || key.Type == tea.KeyCtrlC) && job != nil && job.CanInterrupt():
		a.controller.InterruptJob()
		return nil
	case key.Type == tea.KeyEsc && job != nil:
		a.controller.CancelJob()
		return a.apply(session.Status("Cancelled."))
	case key.Type == tea.KeyCtrlC:
		return a.stopCompilerOrQuit()
	case key.Type == tea.KeyCtrlZ:
		return tea.Suspend
	}
	_, _, wasWaiting := a.controller.AwaitedDump()
	a.interrupt()
	switch dialog := a.topDialog(); {
	case dialog != nil:
		cmd, isClosed := dialog.Update(key)
		if isClosed {
			a.dialogs = slices.DeleteFunc(a.dialogs, func(other widget.Dialog) bool { return other == dialog })
		}
		return cmd
	case wasWaiting && (key.String() == "q" || key.Type == tea.KeyEsc && a.workspace == nil):
		return tea.Quit
	case wasWaiting:
		return nil
	}
	if binding, found := findBinding(key.String()); found {
		return binding.action(a)
	}
	return nil
}

func (a *App) stopCompilerOrQuit() tea.Cmd {
	wasRunning := a.controller.StopCompiler()
	if !wasRunning {
		return tea.Quit
	}
	return a.apply(session.Status("Compiler stopped. Ctrl-C again quits."))
}

// interrupt clears the status, and cancels the work that would conflict with the user's input.
func (a *App) interrupt() {
	a.status = nil
	a.controller.Interrupt()
}

func (a *App) toggleMouse() tea.Cmd {
	a.isMouseEnabled = !a.isMouseEnabled
	if a.isMouseEnabled {
		return tea.Batch(a.apply(session.Status("Mouse on.")), tea.EnableMouseCellMotion)
	}
	return tea.Batch(a.apply(session.Status("Mouse off: the terminal selects text.")), tea.DisableMouse)
}

func (a *App) handleMouse(event tea.MouseMsg) tea.Cmd {
	_, _, isWaiting := a.controller.AwaitedDump()
	if !a.isMouseEnabled || event.Action != tea.MouseActionPress || isWaiting {
		return nil
	}
	switch event.Button {
	case tea.MouseButtonWheelUp:
		return a.handleWheel(event, session.Backward, tea.KeyUp)
	case tea.MouseButtonWheelDown:
		return a.handleWheel(event, session.Forward, tea.KeyDown)
	case tea.MouseButtonLeft:
		return a.handleClick(event)
	}
	return nil
}

// handleWheel scrolls the pane under the pointer. A dialog receives equivalentKey instead.
func (a *App) handleWheel(event tea.MouseMsg, direction session.Direction, equivalentKey tea.KeyType) tea.Cmd {
	if a.topDialog() != nil {
		return a.handleKey(tea.KeyMsg{Type: equivalentKey})
	}
	a.interrupt()
	if area, found := a.workspace.findPaneAt(event.X, event.Y, a.bodySize()); found {
		return a.apply(a.workspace.scroll(area.focus, direction))
	}
	return nil
}

func (a *App) handleClick(event tea.MouseMsg) tea.Cmd {
	a.interrupt()
	switch dialog := a.topDialog().(type) {
	case nil:
		if area, found := a.workspace.findPaneAt(event.X, event.Y, a.bodySize()); found {
			return a.apply(a.workspace.click(area.focus, event.X-area.x-1, event.Y-area.y-1, area.Inner()))
		}
	case *widget.Picker:
		return dialog.Click(event.Y)
	}
	return nil
}
