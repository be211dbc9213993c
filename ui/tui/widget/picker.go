package widget

import (
	"fmt"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"mirstep/ui/style"
)

// A Picker is a full-screen dialog for choosing an item from a list. Typed text filters the list.
// It stays open after a choice, so that the user can choose again if opening the item fails.
type Picker struct {
	// IsRoot is true if there is no screen behind the picker. Then Esc clears the filter, and while the filter is empty,
	// j and k move the cursor and q and Esc quit the program.
	IsRoot bool

	title  string
	items  []PickerItem
	choose func(index int) tea.Cmd
	filter textField
	// matches contains the indices of the items that match the filter.
	matches []int
	list    List
}

// A PickerItem is one row of a Picker.
type PickerItem struct {
	Name string
	// Keywords is hidden text that the filter also matches.
	Keywords string
	Detail   style.Line
	// Preview renders the box below the list. Either all items have one, or none has.
	Preview func(style.Size) []style.Line
}

// NewPicker returns a picker with the cursor at selectedIndex. Enter calls choose with the index of an item.
// items must not be empty. It is not copied, so the caller can fill in details later.
func NewPicker(title string, items []PickerItem, selectedIndex int, choose func(index int) tea.Cmd) *Picker {
	p := &Picker{title: title, items: items, choose: choose, filter: newTextField()}
	p.applyFilter()
	p.list.MoveTo(selectedIndex)
	return p
}

func (p *Picker) applyFilter() {
	filter := strings.ToLower(p.filter.value())
	p.matches = p.matches[:0]
	for index, item := range p.items {
		if strings.Contains(strings.ToLower(item.Name+"\n"+item.Keywords), filter) {
			p.matches = append(p.matches, index)
		}
	}
	p.list.Reset(len(p.matches), 0)
}

// Update implements Dialog.
func (p *Picker) Update(key tea.KeyMsg) (cmd tea.Cmd, isClosed bool) {
	name, previousFilter := key.String(), p.filter.value()
	lettersAreCommands := p.IsRoot && previousFilter == ""
	switch {
	case name == "enter" && len(p.matches) > 0:
		return p.choose(p.matches[p.list.Cursor()]), false
	case lettersAreCommands && (name == "q" || name == "esc"):
		return tea.Quit, false
	case name == "esc" && !p.IsRoot:
		return nil, true
	case name == "esc":
		p.filter.setValue("")
	case name == "down" || name == "tab" || name == "ctrl+n" || lettersAreCommands && name == "j":
		p.list.MoveBy(1)
	case name == "up" || name == "shift+tab" || name == "ctrl+p" || lettersAreCommands && name == "k":
		p.list.MoveBy(-1)
	case name == "pgdown":
		p.list.MoveByHalfPages(2)
	case name == "pgup":
		p.list.MoveByHalfPages(-2)
	default:
		p.filter.update(key)
	}
	if p.filter.value() != previousFilter {
		p.applyFilter()
	}
	return nil, false
}

// Click chooses the item on screen row y, if there is one.
func (p *Picker) Click(y int) tea.Cmd {
	const firstItemRow = 2 // below the heading and the top border
	index, found := p.list.ItemAt(y - firstItemRow)
	if !found {
		return nil
	}
	p.list.MoveTo(index)
	return p.choose(p.matches[index])
}

// View implements FullScreenDialog.
func (p *Picker) View(theme *style.Theme, size style.Size) string {
	heading := []style.Line{Badge.Add(style.Dim, "  a time-travel debugger for LLVM's back end").Fit(size.Width)}
	size.Height--
	const minHeightForPreview = 13
	if p.items[0].Preview == nil || size.Height < minHeightForPreview {
		return theme.Render(append(heading, p.drawList(size)...))
	}
	listSize := style.Size{Width: size.Width, Height: min(len(p.items)+2, size.Height*2/5)}
	size.Height -= listSize.Height
	preview := Box{Title: Title("About")}
	if len(p.matches) > 0 {
		preview.Rows = p.items[p.matches[p.list.Cursor()]].Preview(size.Inner())
	}
	return theme.Render(slices.Concat(heading, p.drawList(listSize), preview.Draw(size, false)))
}

func (p *Picker) drawList(size style.Size) []style.Line {
	nameWidth := 0
	for _, item := range p.items {
		nameWidth = min(max(nameWidth, len(item.Name)), size.Width/2)
	}
	rows := p.list.RenderRows(size.Inner(), true, func(index int) style.Line {
		item := p.items[p.matches[index]]
		return style.Spaces(1).Join(style.Text(style.Plain.WithBold(), item.Name).Fit(nameWidth), style.Spaces(2), item.Detail)
	})
	note := style.Text(style.Dim, fmt.Sprintf("%d of %d", len(p.matches), len(p.items)))
	return Box{Title: Title(p.title), Note: note, Rows: rows}.Draw(size, true)
}

// Footer implements Dialog.
func (p *Picker) Footer(width int) style.Line {
	if p.filter.value() != "" {
		return p.filter.render("filter: ", width)
	}
	return NewHints("↑/↓", "select").Add("Enter", "open").Add("type", "to filter").Add("Esc", "close").Line()
}
