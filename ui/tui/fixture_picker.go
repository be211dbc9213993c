package tui

import (
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"mirstep/fixtures"
	"mirstep/ui/style"
	"mirstep/ui/tui/session"
	"mirstep/ui/tui/widget"
)

// pickFunction lists the functions of the input, or the fixtures if mirstep was started without an input.
func (a *App) pickFunction() tea.Cmd {
	if a.config.Load != nil {
		return a.apply(session.Request{Command: session.PickFunction})
	}
	a.openFixturePicker()
	return nil
}

func (a *App) openFixturePicker() {
	// The recordings follow the introductory example, so that the first screen has both kinds.
	all := slices.Insert(fixtures.All(), 1, fixtures.Recorded()...)
	items := make([]widget.PickerItem, len(all))
	for index, fixture := range all {
		kind, kindStyle := "example  ", style.Dim
		if fixture.IsBug {
			kind, kindStyle = "bug      ", style.Removed
		} else if fixture.Recording() != nil {
			kind, kindStyle = "traced   ", style.Accent
		}
		items[index] = widget.PickerItem{
			Name:     fixture.Name,
			Keywords: kind + strings.TrimSuffix(fixture.Source.Text, fixture.Body),
			Detail:   style.Text(kindStyle, kind).Add(style.Plain, fixture.Title),
			Preview:  func(size style.Size) []style.Line { return renderFixturePreview(fixture, size.Width) },
		}
	}
	picker := widget.NewPicker("Fixtures", items, 0, func(index int) tea.Cmd {
		if all[index].Recording() != nil {
			return a.apply(a.controller.OpenRecordedFixture(all[index]))
		}
		return a.apply(a.controller.OpenFixture(all[index]))
	})
	picker.IsRoot = a.workspace == nil
	a.openDialog(picker)
}

// renderFixturePreview returns the description of fixture, with its code beside it on a wide screen and below it otherwise.
func renderFixturePreview(fixture fixtures.Fixture, width int) []style.Line {
	columnWidth := width
	if width >= minWideWidth {
		columnWidth /= 2
	}
	var description, code []style.Line
	for _, paragraph := range fixture.Description {
		description = append(description, style.Text(style.Plain, paragraph).Wrap(columnWidth-4, 0)...)
		description = append(description, nil)
	}
	description = append(description,
		style.Text(style.Dim, "For your own code:  mirstep k.ll -mcpu=CPU"),
		style.Text(style.Dim, "                    mirstep -- clang -O2 -c f.c"),
		nil)
	description = widget.AddGutter(description, columnWidth-1, false)
	_, body, isMIR := strings.Cut(fixture.Body, "body: |\n")
	if !isMIR {
		body = fixture.Body
	}
	for line := range strings.SplitSeq(strings.TrimSuffix(body, "...\n"), "\n") {
		if line != "" {
			code = append(code, style.Text(style.Dim, line))
		}
	}
	if columnWidth < width {
		return widget.SideBySide(description, code, width)
	}
	return append(description, code...)
}
