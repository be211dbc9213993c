package widget

import (
	"cmp"

	tea "github.com/charmbracelet/bubbletea"

	"mirstep/ui/style"
)

// A Prompt is a dialog that reads a line of text in the bottom row.
type Prompt struct {
	// Default is submitted if the text is empty. Tab copies it into the field.
	Default string
	// Help is shown while the text is empty.
	Help string

	label  string
	field  textField
	submit func(text string) tea.Cmd
}

// NewPrompt returns a prompt that calls submit with non-empty text when the user presses Enter.
func NewPrompt(label string, submit func(text string) tea.Cmd) *Prompt {
	return &Prompt{label: label, field: newTextField(), submit: submit}
}

// Update implements Dialog.
func (p *Prompt) Update(key tea.KeyMsg) (cmd tea.Cmd, isClosed bool) {
	switch key.Type {
	case tea.KeyEsc:
		return nil, true
	case tea.KeyEnter:
		if text := cmp.Or(p.field.value(), p.Default); text != "" {
			cmd = p.submit(text)
		}
		return cmd, true
	case tea.KeyTab:
		p.field.setValue(p.Default)
	default:
		p.field.update(key)
	}
	return nil, false
}

// Footer implements Dialog.
func (p *Prompt) Footer(width int) style.Line {
	line := p.field.render(p.label, width)
	if p.field.value() == "" {
		line = line.Add(style.Changed, p.Default).Add(style.Dim, "  "+p.Help)
	}
	return line
}

// A Menu is a dialog in the bottom row that is answered with one key. Any key closes it.
type Menu struct {
	Label   style.Line
	Options []MenuOption
}

// A MenuOption is one answer to a Menu. Run may be nil.
type MenuOption struct {
	Key, Description string
	Run              func() tea.Cmd
}

// Update implements Dialog.
func (m *Menu) Update(key tea.KeyMsg) (cmd tea.Cmd, isClosed bool) {
	for _, option := range m.Options {
		if option.Key == key.String() && option.Run != nil {
			return option.Run(), true
		}
	}
	return nil, true
}

// Footer implements Dialog.
func (m *Menu) Footer(int) style.Line {
	var hints Hints
	for _, option := range m.Options {
		hints = hints.Add(option.Key, option.Description)
	}
	return m.Label.Join(hints.Line())
}
