package tui

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"
	"github.com/muesli/termenv"

	"mirstep/fixtures/passtest"
	"mirstep/fixtures/replay"
	"mirstep/pipeline/compilation"
	"mirstep/pipeline/loader"
	"mirstep/ui/cmdline"
	"mirstep/ui/tui/session"
)

var targets = passtest.Targets

// The panes.
const (
	viewPane      = session.FocusView
	whyPane       = session.FocusExplanation
	stepsPane     = session.FocusSteps
	inspectorPane = session.FocusInspector
)

// A driver sends input to an App and reads its screen.
type driver struct {
	testing.TB
	app      *App
	terminal strings.Builder
	hasQuit  bool
	// maxLatency is the longest time from a message to its frame.
	maxLatency time.Duration
}

func examplePath(name string) string { return "../../fixtures/examples/" + name + ".mir" }

// startApp is newApp followed by the background work that the App starts.
func startApp(t testing.TB, width, height int, args ...string) *driver {
	t.Helper()
	d := newApp(t, width, height, args...)
	d.runToCompletion(d.app.Init())
	return d
}

// newApp opens the input that the command line args selects, or the list of fixtures if it has none.
func newApp(t testing.TB, width, height int, args ...string) *driver {
	t.Helper()
	d := newIdleApp(t, args...)
	d.send(tea.WindowSizeMsg{Width: width, Height: height})
	return d
}

// newIdleApp is newApp before its first message.
func newIdleApp(t testing.TB, args ...string) *driver {
	t.Helper()
	d, config := &driver{TB: t}, newConfig(t, args...)
	config.Terminal = &d.terminal
	app, err := New(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(app.Close)
	d.app = app
	return d
}

// newConfig returns the Config for the command line args, without a Terminal.
func newConfig(t testing.TB, args ...string) Config {
	t.Helper()
	options, err := cmdline.Parse(args, targets)
	if err != nil {
		t.Fatal(err)
	}
	config := Config{Targets: targets, Options: options, Profile: termenv.TrueColor, Runner: &replay.Runner{Targets: targets}}
	var specs []compilation.InputSpec
	for _, command := range options.Commands {
		specs = append(specs, compilation.InputSpec{Command: command})
	}
	for _, path := range options.Arguments {
		specs = append(specs, compilation.InputSpec{Path: path})
	}
	if len(specs) > 0 {
		config.Load = func() (*loader.Input, *compilation.Compilation, error) {
			if len(specs) == 1 {
				return compilation.Load(specs[0], nil, options.Options, targets)
			}
			both, err := compilation.LoadPair([2]compilation.InputSpec(specs), nil, options.Options, targets)
			return nil, both, err
		}
	}
	return config
}

func writeInput(t testing.TB, text string) string {
	path := t.TempDir() + "/input.mir"
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func (d *driver) send(message tea.Msg) {
	startTime := time.Now()
	_, command := d.app.Update(message)
	d.app.View()
	d.maxLatency = max(d.maxLatency, time.Since(startTime))
	d.runToCompletion(command)
}

// runToCompletion runs command and all commands that follow from it, synchronously.
func (d *driver) runToCompletion(command tea.Cmd) {
	if command == nil {
		return
	}
	switch message := command().(type) {
	case nil:
	case tea.QuitMsg:
		d.hasQuit = true
	case tea.BatchMsg:
		for _, part := range message {
			d.runToCompletion(part)
		}
	default:
		d.send(message)
	}
}

func parseKey(name string) tea.KeyMsg {
	for kind := tea.KeyType(-100); kind < 128; kind++ {
		if kind != tea.KeyRunes && kind.String() == name {
			return tea.KeyMsg{Type: kind}
		}
	}
	return tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(name)}
}

// press sends keys, a space-separated list of key names. A word that names no key is typed.
func (d *driver) press(keys string) *driver {
	for name := range strings.FieldsSeq(keys) {
		d.send(parseKey(name))
	}
	return d
}

func (d *driver) screen() string { return ansi.Strip(d.app.View()) }

// expectText checks that text contains phrases in order. A phrase that starts with "not " must not occur anywhere.
func (d *driver) expectText(text string, phrases []string) *driver {
	d.Helper()
	rest := text
	for _, phrase := range phrases {
		if absent, negated := strings.CutPrefix(phrase, "not "); negated {
			if strings.Contains(text, absent) {
				d.Fatalf("unexpected %q in:\n%s", absent, text)
			}
			continue
		}
		var found bool
		_, rest, found = strings.Cut(rest, phrase)
		if !found {
			d.Fatalf("%q is missing, or out of order, in:\n%s", phrase, text)
		}
	}
	return d
}

func (d *driver) expectScreen(phrases ...string) *driver {
	d.Helper()
	return d.expectText(d.screen(), phrases)
}

func (d *driver) expectPane(pane session.Focus, phrases ...string) *driver {
	d.Helper()
	return d.expectText(d.paneText(pane), phrases)
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// clickOn sends a press of button to the first cell at which the screen shows text.
func (d *driver) clickOn(text string, button tea.MouseButton) *driver {
	d.Helper()
	before, _, _ := strings.Cut(d.expectScreen(text).screen(), text)
	rows := strings.Split(before, "\n")
	d.send(tea.MouseMsg{X: ansi.StringWidth(rows[len(rows)-1]), Y: len(rows) - 1, Button: button, Action: tea.MouseActionPress})
	return d
}

// paneText returns the text inside one pane, with each run of spaces collapsed.
func (d *driver) paneText(pane session.Focus) string {
	areas := d.app.workspace.layOut(d.app.bodySize())
	area := areas[slices.IndexFunc(areas, func(a area) bool { return a.focus == pane })]
	var text strings.Builder
	for _, row := range strings.Split(d.screen(), "\n")[area.y : area.y+area.Height] {
		text.WriteString(strings.Join(strings.Fields(ansi.Cut(row, area.x+1, area.x+area.Width-1)), " ") + "\n")
	}
	return text.String()
}
