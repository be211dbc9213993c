package widget

import (
	"github.com/charmbracelet/bubbles/cursor"
	"github.com/charmbracelet/bubbles/textinput"
	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"mirstep/ui/style"
)

// A textField is an editable line. bubbles' textinput does the editing, and drops pasted control characters. The field is
// rendered as a style.Line, which applies the theme and also sanitizes bidirectional controls.
type textField struct{ input textinput.Model }

func newTextField() textField {
	input := textinput.New()
	// Ctrl-V would run an external clipboard program. Text pasted through the terminal arrives as a key message.
	input.KeyMap.Paste.SetEnabled(false)
	input.Cursor.SetMode(cursor.CursorStatic)
	input.Focus()
	return textField{input}
}

func (f *textField) value() string { return f.input.Value() }

func (f *textField) setValue(text string) {
	f.input.SetValue(text)
	f.input.CursorEnd()
}

// update applies an editing key. textinput returns no command, because blinking and the clipboard are disabled.
func (f *textField) update(key tea.KeyMsg) { f.input, _ = f.input.Update(key) }

// render returns label and the text, scrolled horizontally so that the cursor is within width cells.
func (f *textField) render(label string, width int) style.Line {
	text, position := []rune(f.value()+" "), f.input.Position()
	line, beforeCursor := style.Text(style.Accent, label), string(text[:position])
	const cursorWidth = 2 // the maximum, for a wide character
	if overflow := line.Width() + ansi.StringWidth(beforeCursor) + cursorWidth - width; overflow > 0 {
		beforeCursor = ansi.TruncateLeft(beforeCursor, overflow+1, "…")
	}
	return line.Add(style.Plain, beforeCursor).Add(style.Cursor, string(text[position])).Add(style.Plain, string(text[position+1:]))
}
