package tui

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"
)

func writeNamedInput(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

// An eventLoop runs the background work of an App concurrently, for work that ends only on a key.
type eventLoop struct {
	*driver
	messages chan tea.Msg
}

func (l *eventLoop) startCommand(command tea.Cmd) {
	if command == nil {
		return
	}
	go func() {
		select {
		case l.messages <- command():
		case <-l.Context().Done():
		}
	}()
}

func (l *eventLoop) dispatch(message tea.Msg) {
	if batch, isBatch := message.(tea.BatchMsg); isBatch {
		for _, command := range batch {
			l.startCommand(command)
		}
	} else if message != nil {
		_, command := l.app.Update(message)
		l.startCommand(command)
	}
}

// waitUntilShown dispatches messages until the screen contains text.
func (l *eventLoop) waitUntilShown(text string) {
	l.Helper()
	timeout := time.After(time.Minute)
	for !strings.Contains(l.screen(), text) {
		select {
		case message := <-l.messages:
			l.dispatch(message)
		case <-time.After(10 * time.Millisecond): // progress changes without a message
		case <-timeout:
			l.Fatalf("timeout while waiting for %q:\n%s", text, l.screen())
		}
	}
}
