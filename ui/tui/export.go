package tui

// Writing the screen's content to a file or to the clipboard.

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"unicode"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"mirstep/pipeline/archive"
	"mirstep/pipeline/explain"
	"mirstep/ui/export"
	"mirstep/ui/sanitize"
	"mirstep/ui/style"
	"mirstep/ui/tui/pane"
	"mirstep/ui/tui/session"
	"mirstep/ui/tui/widget"
)

func (a *App) promptForExport() tea.Cmd {
	menu := &widget.Menu{Label: style.Text(style.Accent, "export: ")}
	for _, format := range export.Formats {
		menu.Options = append(menu.Options, widget.MenuOption{
			Key:         format.Label[:1],
			Description: format.Label,
			Run:         func() tea.Cmd { return a.promptForPath(format) },
		})
	}
	if a.workspace.session.CanSave() {
		menu.Options = append(menu.Options, widget.MenuOption{Key: "r", Description: "recording", Run: a.promptForRecordingPath})
	}
	a.openDialog(menu)
	return nil
}

func (a *App) promptForRecordingPath() tea.Cmd {
	prompt := widget.NewPrompt("write to: ", func(path string) tea.Cmd { return a.saveRecording(path, export.KeepExisting) })
	prompt.Default = fmt.Sprintf("%.60s%s", toFileName(a.workspace.session.Timeline().FinalState.Name), archive.Extension)
	a.openDialog(prompt)
	return nil
}

// saveRecording saves the compilation in the background. If policy keeps an existing file, it asks to overwrite it.
func (a *App) saveRecording(path string, policy export.OverwritePolicy) tea.Cmd {
	return a.apply(a.saver.Start(a.workspace.session, path, policy, a.confirmOverwrite(path, func() tea.Cmd { return a.saveRecording(path, export.Overwrite) })))
}

// confirmOverwrite returns a message that asks whether to replace path, and calls overwrite if so.
func (a *App) confirmOverwrite(path string, overwrite func() tea.Cmd) session.Msg {
	return session.Callback(func() session.Msg {
		a.openDialog(&widget.Menu{Label: style.Text(style.Warning, path+" exists.  "), Options: []widget.MenuOption{
			{Key: "y", Description: "overwrite it", Run: overwrite},
			{Key: "n", Description: "keep it"},
		}})
		return nil
	})
}

func (a *App) promptForPath(format export.Format) tea.Cmd {
	s := a.workspace.session
	prompt := widget.NewPrompt("write to: ", func(path string) tea.Cmd { return a.writeExport(format, path, export.KeepExisting) })
	prompt.Default = fmt.Sprintf("%.60s-step%d.%s", toFileName(s.Timeline().FinalState.Name), s.Step(), format.Extension(s.Timeline()))
	a.openDialog(prompt)
	return nil
}

// toFileName replaces all but ASCII letters and digits. functionName comes from the input, and must not select a directory.
func toFileName(functionName string) string {
	return strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return '_'
		}
		return r
	}, functionName)
}

// writeExport writes the current diff or state to path, as a job. If policy keeps an existing file, it asks to overwrite it.
func (a *App) writeExport(format export.Format, path string, policy export.OverwritePolicy) tea.Cmd {
	render := a.workspace.session.Model().Exporter(format)
	confirmOverwrite := a.confirmOverwrite(path, func() tea.Cmd { return a.writeExport(format, path, export.Overwrite) })
	return a.apply(a.controller.StartJob("Writing "+path, func(job *session.Job) (session.Msg, error) {
		content, err := render()
		if err != nil || job.IsCancelled() {
			return nil, err
		}
		err = export.WriteFile(path, bytes.NewReader(content), policy)
		if errors.Is(err, fs.ErrExist) {
			return confirmOverwrite, nil
		}
		return session.Status("Wrote " + path + "."), err
	}))
}

// copyToClipboard sends the explanation, the selected line or the summary of the step to the terminal with OSC 52.
func (a *App) copyToClipboard() tea.Cmd {
	w := a.workspace
	timeline, step, explanation := w.session.Timeline(), w.session.Step(), w.session.Explanation().Content
	name, formatText := "step", func() string { return explain.Step(timeline, step).Describe(0).Sentence }
	switch {
	case w.focus == session.FocusExplanation && explanation != nil:
		name, formatText = "explanation", explanation.String
	case w.focus == session.FocusView && w.visibleView() == pane.InstructionsView || step == 0:
		line := w.showInstructions().SelectedText()
		name, formatText = "line", func() string { return line }
	}
	return a.apply(a.controller.StartJob("Copying", func(*session.Job) (session.Msg, error) {
		_, err := io.WriteString(a.config.Terminal, ansi.SetSystemClipboard(sanitize.String(formatText())))
		return session.Status("Copied the " + name + ", if the terminal supports OSC 52."), err
	}))
}
