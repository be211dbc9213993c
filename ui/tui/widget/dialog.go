// Package widget provides the reusable parts of the terminal interface: boxes, lists, key hints, text fields and dialogs.
// It knows nothing about MIR or timelines.
package widget

import (
	tea "github.com/charmbracelet/bubbletea"

	"mirstep/ui/style"
)

// A Dialog receives all keys while it is open.
type Dialog interface {
	// Update handles key. If isClosed is true, the caller must remove the dialog.
	Update(key tea.KeyMsg) (cmd tea.Cmd, isClosed bool)
	// Footer returns the bottom row of the screen, at most width cells wide.
	Footer(width int) style.Line
}

// A FullScreenDialog is a Dialog that also covers the rows above the footer.
type FullScreenDialog interface {
	Dialog
	// View renders exactly size.Height rows.
	View(theme *style.Theme, size style.Size) string
}
