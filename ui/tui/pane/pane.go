// Package pane implements the boxes of the debugger's screen, one per file.
//
// A pane reads a [session.Session] and owns only its cursor and scroll position. To change anything else, it returns a
// [session.Msg]. To add a view, write a file that implements [Pane], and add a row to [Views].
package pane

import (
	"mirstep/ui/style"
	"mirstep/ui/tui/session"
	"mirstep/ui/tui/widget"
)

// A View is a pane that can occupy the main area of the screen.
type View struct {
	// Name is the label of the view's tab, and Help its description in the list of keys.
	Name, Help string
	New        func(*session.Session) Pane
	// CanShow reports whether the view can show a comparison of two runs. If it is nil, the view can show none.
	CanShow func(*session.Comparison) bool
}

// Views lists the views. The view at index i has the key i+1.
var Views = []View{
	InstructionsView: {"Instructions", "instructions", newInstructions, func(*session.Comparison) bool { return true }},
	{"Banks", "register banks", newBanks, func(c *session.Comparison) bool { return c.Banks != nil }},
	{"CFG", "control-flow graph", newCFG, nil},
}

// InstructionsView is the index in Views of the default view, whose pane is an [*Instructions].
const InstructionsView = 0

// Inspectors maps each inspector to the constructor of its pane.
var Inspectors = map[session.Inspector]func(*session.Session) Pane{
	session.WorklistInspector: newWorklist,
	session.OperandsInspector: newOperands,
	session.PanelInspector:    newPanel,
	session.CompilerInspector: newCompiler,
}

// A Pane is one box of the screen.
type Pane interface {
	// Revision returns a number that changes whenever the pane's content is out of date.
	Revision() int
	// Refresh rebuilds the content. It is called before any of the methods below if Revision has changed.
	Refresh()
	// Render returns the content for an inner area of size. The title of a view is ignored, because the tabs replace it.
	Render(size style.Size, isFocused bool) widget.Box
	// Selection returns what the cursor is on.
	Selection() session.Selection
	// Move applies motion to the cursor.
	Move(motion widget.Motion) session.Msg
	// Activate handles Enter, and a click on the selected row.
	Activate() session.Msg
}

// A Clicker is a Pane that handles clicks itself. In other panes, a click selects the list item on its row.
type Clicker interface {
	// Click handles a click on cell (x, y) of an inner area of size. wasFocused is the pane's focus before the click.
	Click(x, y int, size style.Size, wasFocused bool) session.Msg
}

// A Scroller is a Pane that handles the mouse wheel itself.
type Scroller interface {
	Scroll(rows int)
}

// A Panner is a view that handles the keys for horizontal movement and panning. dx and dy are -1, 0 or 1.
type Panner interface {
	Pan(dx, dy int)
}

// A RegisterSelector is a Pane outside the view that handles the keys for horizontal movement in rows that have registers.
type RegisterSelector interface {
	// SelectRegister moves by delta registers in the selected row, and reports whether that has any.
	SelectRegister(delta int) (hasRegisters bool)
}

// A Folder is a view that hides what did not change.
type Folder interface {
	ToggleFolding()
}

// A Searcher is a Pane whose rows can be searched.
type Searcher interface {
	SearchSpace() session.SearchSpace
}

// ClickRow selects the list item on row y of p. If that item was selected already and p had the focus, it activates the item.
func ClickRow(p Pane, y int, wasFocused bool) session.Msg {
	wasSelected := false
	msg := p.Move(func(list *widget.List) {
		if index, found := list.ItemAt(y); found {
			wasSelected = index == list.Cursor()
			list.MoveTo(index)
		}
	})
	if wasSelected && wasFocused {
		return p.Activate()
	}
	return msg
}

// base provides the state that all panes have, and default methods.
type base struct {
	session *session.Session
	list    widget.List
}

func (p *base) Revision() int { return p.session.Revision() }

func (p *base) Move(motion widget.Motion) session.Msg {
	motion(&p.list)
	return nil
}

// renderPlaceholder returns the content of a view without rows: why the diff is unavailable, or else text.
func (p *base) renderPlaceholder(text string) widget.Box {
	line := p.session.Model().DiffStatus()
	if line == nil {
		line = style.Text(style.Dim, text)
	}
	return widget.Box{Rows: []style.Line{style.Spaces(1).Join(line)}}
}

// showsSideBySide reports whether a view that is width cells wide shows the two states in separate columns.
func (p *base) showsSideBySide(width int) bool {
	const minWidth = 86
	return width >= minWidth && !p.session.Model().IsOneSided()
}

// The markers in the gutter of a row.
var (
	noMarker      = style.Spaces(2)
	addedMarker   = style.Text(style.Added.WithBold(), "+ ")
	removedMarker = style.Text(style.Removed.WithBold(), "− ")
	changedMarker = style.Text(style.Changed.WithBold(), "~ ")
)
