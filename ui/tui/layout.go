package tui

// The positions of the panes, and the composition of their boxes.

import (
	"fmt"
	"slices"

	"mirstep/ui/style"
	"mirstep/ui/tui/pane"
	"mirstep/ui/tui/session"
)

const (
	// minWideWidth is the screen width from which the panes form two columns, and the header uses its longer labels.
	minWideWidth = 120
	// minMultiPaneHeight is the height below the header from which all panes are visible.
	minMultiPaneHeight = 17
	headerHeight       = 1
)

// An area is the rectangle of a pane on the screen, including its border.
type area struct {
	focus session.Focus
	x, y  int
	style.Size
}

// A column is a pane and its width within a row of panes.
type column struct {
	focus session.Focus
	width int
}

// layOut divides a body of size, less the header, among the panes, from left to right and top to bottom.
// The focused pane gets more of a small screen.
func (w *workspace) layOut(size style.Size) (areas []area) {
	width, height := size.Width, size.Height-headerHeight
	y := headerHeight
	// addRow adds a row of those columns whose pane the session has. The last one gets the remaining width.
	addRow := func(rowHeight int, columns ...column) {
		columns = slices.DeleteFunc(columns, func(c column) bool { return !w.hasPane(c.focus) })
		x := 0
		for index, c := range columns {
			if index == len(columns)-1 {
				c.width = width - x
			}
			areas = append(areas, area{c.focus, x, y, style.Size{Width: c.width, Height: rowHeight}})
			x += c.width
		}
		y += rowHeight
	}
	isWhyBrief := w.session.Model().IsSummaryBrief() && !w.session.Explanation().IsPinned
	switch {
	case height < minMultiPaneHeight:
		addRow(height, column{focus: w.focus})
	case width >= minWideWidth:
		inspectorWidth, whyHeight := min(width/4, 42), max(height*3/10, 7)
		sidebarWidth := inspectorWidth
		stackWidth := width * 3 / 10
		if w.hasPane(session.FocusStack) {
			sidebarWidth, inspectorWidth = stackWidth, width/5 // the steps have the names of C++ functions
		}
		if w.focus == session.FocusStack {
			stackWidth = width * 2 / 5
		}
		if w.focus == session.FocusExplanation || w.focus == session.FocusStack {
			whyHeight = height / 2
		} else if isWhyBrief {
			whyHeight = 7
		}
		addRow(height-whyHeight, column{session.FocusSteps, sidebarWidth}, column{focus: session.FocusView})
		addRow(whyHeight, column{session.FocusInspector, inspectorWidth}, column{session.FocusStack, stackWidth}, column{focus: session.FocusExplanation})
	default:
		listsHeight, whyHeight := max(height/5, 5), max(height/3, 6)
		switch {
		case w.focus == session.FocusExplanation:
			listsHeight, whyHeight = 3, height*3/5
		case w.focus != session.FocusView:
			listsHeight, whyHeight = height*2/5, 5
		case isWhyBrief:
			whyHeight = 5
		}
		addRow(height-listsHeight-whyHeight, column{focus: session.FocusView})
		addRow(listsHeight, w.divideListsRow(width)...)
		addRow(whyHeight, column{focus: session.FocusExplanation})
	}
	return areas
}

// divideListsRow returns the columns of the middle row of a narrow screen. If there are three, the focused one gets half of width.
func (w *workspace) divideListsRow(width int) []column {
	columns := []column{{session.FocusSteps, width / 2}, {session.FocusInspector, width / 2}, {session.FocusStack, width / 2}}
	if w.hasPane(session.FocusInspector) && w.hasPane(session.FocusStack) {
		focusedIndex := slices.IndexFunc(columns, func(c column) bool { return c.focus == w.focus })
		for index := range columns {
			if focusedIndex < 0 {
				columns[index].width = width / 3
			} else if index != focusedIndex {
				columns[index].width = width / 4
			}
		}
	}
	return columns
}

// findPaneAt returns the area of the pane that contains screen cell (x, y).
func (w *workspace) findPaneAt(x, y int, size style.Size) (result area, found bool) {
	for _, area := range w.layOut(size) {
		if area.x <= x && x < area.x+area.Width && area.y <= y && y < area.y+area.Height {
			return area, true
		}
	}
	return area{}, false
}

// draw returns the rows of the header and the panes, at exactly size.
func (w *workspace) draw(size style.Size) []style.Line {
	rows := make([]style.Line, size.Height)
	rows[0] = formatHeader(w.session, size.Width)
	for _, area := range w.layOut(size) {
		isFocused := area.focus == w.focus
		box := w.pane(area.focus).Render(area.Inner(), isFocused)
		if area.focus == session.FocusView {
			box.Title = style.Line(nil).Join(w.formatTabs()...)
		}
		for i, row := range box.Draw(area.Size, isFocused) {
			rows[area.y+i] = append(rows[area.y+i], row...)
		}
	}
	return rows
}

// formatTabs returns the label of each view. The visible one is in brackets, for terminals without color.
func (w *workspace) formatTabs() (tabs []style.Line) {
	for index, view := range pane.Views {
		tab := style.Text(style.Dim, fmt.Sprintf(" %s %s ", viewKey(index), view.Name))
		if index == w.visibleView() {
			tab = style.Text(style.Accent.WithBold(), fmt.Sprintf("[%s %s]", viewKey(index), view.Name))
		}
		tabs = append(tabs, tab)
	}
	return tabs
}

// findTabAt returns the index of the view whose tab is at column x of the view's inner area.
func (w *workspace) findTabAt(x int) (index int, found bool) {
	end := 1 // the space before the title
	for index, tab := range w.formatTabs() {
		end += tab.Width()
		if x < end {
			return index, true
		}
	}
	return 0, false
}
