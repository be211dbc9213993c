// Package tui is the terminal interface: the bubbletea event loop, the key table and the screen layout.
//
// Package session holds the debugger's state and commands, package pane draws that state, and package widget provides the
// parts that know nothing about MIR. Everything on screen is also available from package pipeline without a terminal.
package tui

import (
	"cmp"
	"io"
	"slices"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/muesli/termenv"

	"mirstep/fixtures/replay"
	"mirstep/pipeline"
	"mirstep/ui/cmdline"
	"mirstep/ui/style"
	"mirstep/ui/tui/session"
	"mirstep/ui/tui/widget"
)

// A Config is the input of an App.
type Config struct {
	Targets []*pipeline.Target
	Options *cmdline.Flags
	// Load is nil to start with the list of fixtures.
	Load session.Loader
	// Mismatch, if set, is the failing CHECK directive at which to start.
	Mismatch *replay.Mismatch
	// Runner executes the RUN lines of the input.
	Runner *replay.Runner
	// Terminal receives the frames and the escape sequences outside them.
	Terminal io.Writer
	Profile  termenv.Profile
}

// An App is the root tea.Model. It routes input to the topmost dialog or to the workspace, and applies session messages.
type App struct {
	config     Config
	controller *session.Controller
	// workspace shows the controller's session. It is nil while there is none.
	workspace *workspace
	// dialogs is a stack. Only the last dialog is visible.
	dialogs []widget.Dialog
	// status replaces the bottom row until the next key.
	status style.Line
	saver  session.Saver

	theme           *style.Theme
	size            style.Size
	backgroundQuery backgroundQuery
	isMouseEnabled  bool

	// initialCmd is the background work that opening the input started.
	initialCmd tea.Cmd
	// progressInterval is the time between redraws while progress is shown. 0 disables them.
	progressInterval  time.Duration
	isRedrawScheduled bool
	// exitErr is the result of Run if the input turns out to contain nothing to show.
	exitErr error
}

// New opens the input. An error in its first function is returned here, before the screen appears.
func New(config Config) (*App, error) {
	a := &App{
		config:         config,
		controller:     session.NewController(session.Config{Targets: config.Targets, Flags: config.Options, Load: config.Load, Mismatch: config.Mismatch, Runner: config.Runner}),
		theme:          style.NewTheme(config.Profile, true),
		size:           style.Size{Width: 80, Height: 24},
		isMouseEnabled: !config.Options.NoMouse,
	}
	if config.Load == nil {
		a.openFixturePicker()
		return a, nil
	}
	msg, err := a.controller.Open()
	if err != nil {
		return nil, err
	}
	a.initialCmd = a.apply(msg)
	return a, nil
}

// Run shows the interface until the user quits.
func (a *App) Run(options ...tea.ProgramOption) error {
	a.progressInterval = 100 * time.Millisecond
	options = append(options, tea.WithAltScreen(), tea.WithOutput(a.config.Terminal))
	if a.isMouseEnabled {
		options = append(options, tea.WithMouseCellMotion())
	}
	_, err := tea.NewProgram(a, options...).Run()
	return cmp.Or(err, a.exitErr)
}

// Close stops the compiler, if one is running, and abandons a recording that is being saved.
func (a *App) Close() {
	a.controller.Close()
	a.saver.Close()
}

// Init implements tea.Model.
func (a *App) Init() tea.Cmd {
	return tea.Batch(requestBackgroundColor(a.config.Terminal), a.initialCmd, a.startBackgroundWork())
}

// Update implements tea.Model.
func (a *App) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	cmd := a.handle(msg)
	return a, tea.Batch(cmd, a.startBackgroundWork())
}

// A redrawMsg causes a frame, which updates the progress indicators.
type redrawMsg struct{}

func (a *App) startBackgroundWork() tea.Cmd {
	if a.exitErr != nil {
		return nil
	}
	cmd := a.apply(a.controller.Poll())
	if a.progressInterval == 0 || a.isRedrawScheduled || !a.controller.ShowsProgress() && a.saver.Progress() == "" {
		return cmd
	}
	a.isRedrawScheduled = true
	return tea.Batch(cmd, tea.Tick(a.progressInterval, func(time.Time) tea.Msg { return redrawMsg{} }))
}

func (a *App) handle(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		a.size = style.Size{Width: msg.Width, Height: msg.Height}
	case tea.KeyMsg:
		return a.handleKeys(msg)
	case tea.MouseMsg:
		return a.handleMouse(msg)
	case tea.ResumeMsg:
		// bubbletea disables the mouse on suspend, and does not enable it on resume.
		if a.isMouseEnabled {
			return tea.EnableMouseCellMotion
		}
	case redrawMsg:
		a.isRedrawScheduled = false
	case session.Msg:
		return a.apply(msg)
	}
	return nil
}

// apply carries out msg, and returns the background work that it starts.
func (a *App) apply(msg session.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case session.Batch:
		cmds := make([]tea.Cmd, len(msg))
		for i, part := range msg {
			cmds[i] = a.apply(part)
		}
		return tea.Batch(cmds...)
	case session.Task:
		return func() tea.Msg { return msg() }
	case session.Callback:
		return a.apply(msg())
	case session.Request:
		return a.apply(a.controller.Execute(msg))
	case session.Status:
		a.status = style.Text(style.Changed, string(msg))
	case session.Failure:
		a.showError(msg.Err)
	case session.Quit:
		a.exitErr = msg.Err
		return tea.Quit
	case session.SessionChanged:
		a.workspace = openWorkspace(a.controller.Session(), a.workspace, msg.IsRerun)
	case session.Focus:
		a.workspace.setFocus(msg)
	case session.ShowInstructions:
		a.workspace.showInstructions()
	case session.Reveal:
		a.workspace.reveal(msg)
	case session.Pick:
		a.openDialog(widget.NewPicker(msg.Title, msg.Items, msg.SelectedIndex, func(index int) tea.Cmd { return a.apply(msg.Choose(index)) }))
	case session.ClosePicker:
		a.dialogs = slices.DeleteFunc(a.dialogs, func(dialog widget.Dialog) bool {
			_, isPicker := dialog.(*widget.Picker)
			return isPicker
		})
	}
	return nil
}

// showError shows a one-line error in the bottom row, and a longer one on a page.
func (a *App) showError(err error) {
	if strings.Contains(err.Error(), "\n") {
		a.openDialog(widget.NewErrorPage(err))
	} else {
		a.status = style.Text(style.Warning, err.Error())
	}
}

func (a *App) openDialog(dialog widget.Dialog) { a.dialogs = append(a.dialogs, dialog) }

// topDialog returns the dialog that receives input, or nil.
func (a *App) topDialog() widget.Dialog {
	if len(a.dialogs) == 0 {
		return nil
	}
	return a.dialogs[len(a.dialogs)-1]
}
