package tui

import (
	"mirstep/ui/style"
	"mirstep/ui/tui/pane"
	"mirstep/ui/tui/session"
	"mirstep/ui/tui/widget"
)

// A workspace contains the panes of one session, and knows which are visible and which has the focus.
type workspace struct {
	session *session.Session
	// parent is the workspace of session.Parent.
	parent *workspace
	focus  session.Focus
	// selectedView is an index in pane.Views.
	selectedView int

	views             []lazyPane
	inspectors        map[session.Inspector]*lazyPane
	steps, why, stack lazyPane
}

// A lazyPane refreshes its pane on use, so that hidden panes cost nothing when the step changes.
type lazyPane struct {
	pane pane.Pane
	// revision is the pane's revision at its last refresh. Revisions start at 1.
	revision int
}

func (l *lazyPane) get() pane.Pane {
	if revision := l.pane.Revision(); revision != l.revision {
		l.revision = revision
		l.pane.Refresh()
	}
	return l.pane
}

// openWorkspace returns the workspace for s, which replaces that of previous. previous may be nil.
// The new workspace keeps the selected view, and for a rerun also the focus and the folding.
func openWorkspace(s *session.Session, previous *workspace, isRerun bool) *workspace {
	w := &workspace{session: s, steps: lazyPane{pane: pane.NewSteps(s)}, why: lazyPane{pane: pane.NewWhy(s)},
		stack: lazyPane{pane: pane.NewStack(s)}, inspectors: map[session.Inspector]*lazyPane{}}
	for ancestor := previous; ancestor != nil; ancestor = ancestor.parent {
		if ancestor.session == s {
			return ancestor
		}
		if ancestor.session == s.Parent() {
			w.parent = ancestor
		}
	}
	for _, view := range pane.Views {
		w.views = append(w.views, lazyPane{pane: view.New(s)})
	}
	for inspector, newPane := range pane.Inspectors {
		w.inspectors[inspector] = &lazyPane{pane: newPane(s)}
	}
	if previous != nil {
		w.selectedView = previous.selectedView
	}
	if isRerun {
		w.instructions().IsUnfolded = previous.instructions().IsUnfolded
		w.setFocus(previous.focus)
	}
	return w
}

// hasPane reports whether the session has a pane at position focus.
func (w *workspace) hasPane(focus session.Focus) bool {
	switch focus {
	case session.FocusInspector:
		return w.session.Model().Inspector() != session.NoInspector
	case session.FocusStack:
		return w.session.Model().HasStack()
	}
	return true
}

// setFocus focuses a pane, if the session has it.
func (w *workspace) setFocus(focus session.Focus) {
	if w.hasPane(focus) {
		w.focus = focus
	}
}

// canShow reports whether the view at index can show the session's diff.
func (w *workspace) canShow(index int) bool {
	comparison, canShow := w.session.Comparison(), pane.Views[index].CanShow
	return comparison == nil || canShow != nil && canShow(comparison)
}

// visibleView returns the selected view, or the Instructions view during a comparison that the selected one cannot show.
func (w *workspace) visibleView() int {
	if !w.canShow(w.selectedView) {
		return pane.InstructionsView
	}
	return w.selectedView
}

// pane returns the up-to-date pane at one position of the screen.
func (w *workspace) pane(focus session.Focus) pane.Pane {
	switch focus {
	case session.FocusExplanation:
		return w.why.get()
	case session.FocusSteps:
		return w.steps.get()
	case session.FocusStack:
		return w.stack.get()
	case session.FocusInspector:
		return w.inspectors[w.session.Model().Inspector()].get()
	}
	return w.views[w.visibleView()].get()
}

// selection returns the selection of the focused pane. If that is empty, it returns the view's instruction, register or block.
func (w *workspace) selection() session.Selection {
	if selection := w.pane(w.focus).Selection(); !selection.IsEmpty() {
		return selection
	}
	return w.pane(session.FocusView).Selection()
}

// selectView shows and focuses the view at index. It closes a comparison that the view cannot show.
func (w *workspace) selectView(index int) session.Msg {
	w.selectedView, w.focus = index, session.FocusView
	if !w.canShow(index) {
		return session.Request{Command: session.CloseComparison}
	}
	return nil
}

// instructions returns the Instructions pane without refreshing it.
func (w *workspace) instructions() *pane.Instructions {
	return w.views[pane.InstructionsView].pane.(*pane.Instructions)
}

// showInstructions shows, focuses and returns the Instructions pane.
func (w *workspace) showInstructions() *pane.Instructions {
	w.selectView(pane.InstructionsView)
	w.views[pane.InstructionsView].get()
	return w.instructions()
}

func (w *workspace) reveal(target session.Reveal) {
	previousFocus := w.focus
	w.showInstructions().Reveal(target)
	if target.KeepsFocus {
		w.focus = previousFocus
	}
}

func (w *workspace) moveFocus(direction session.Direction) {
	w.focus = (w.focus + session.Focus(direction) + session.FocusCount) % session.FocusCount
	if !w.hasPane(w.focus) {
		w.moveFocus(direction)
	}
}

func (w *workspace) pan(dx, dy int) {
	if selector, isSelector := w.pane(w.focus).(pane.RegisterSelector); isSelector && dx != 0 {
		hasRegisters := selector.SelectRegister(dx)
		if hasRegisters {
			return
		}
	}
	w.focus = session.FocusView
	if view, isPanner := w.pane(session.FocusView).(pane.Panner); isPanner {
		view.Pan(dx, dy)
	}
}

// toggleFolding applies to the visible view if it can fold, and otherwise to the Instructions view.
func (w *workspace) toggleFolding() {
	view, isFolder := w.pane(session.FocusView).(pane.Folder)
	if !isFolder {
		view = w.showInstructions()
	}
	view.ToggleFolding()
}

// searchSpace returns the rows of the focused pane if they can be searched, and otherwise shows and returns the instructions.
func (w *workspace) searchSpace() session.SearchSpace {
	searcher, isSearcher := w.pane(w.focus).(pane.Searcher)
	if !isSearcher {
		searcher = w.showInstructions()
	}
	return searcher.SearchSpace()
}

// scroll handles one notch of the mouse wheel. It does not move the focus, which would resize the panes under the pointer.
func (w *workspace) scroll(focus session.Focus, direction session.Direction) session.Msg {
	const rowsPerNotch = 3
	p := w.pane(focus)
	if scroller, isScroller := p.(pane.Scroller); isScroller {
		scroller.Scroll(rowsPerNotch * int(direction))
		return nil
	}
	if focus == session.FocusView {
		return p.Move(func(list *widget.List) { list.ScrollBy(rowsPerNotch * int(direction)) })
	}
	return p.Move(func(list *widget.List) { list.MoveBy(int(direction)) })
}

// click handles a click on cell (x, y) of a pane whose inner area has size. Row -1 is the top border.
func (w *workspace) click(focus session.Focus, x, y int, size style.Size) session.Msg {
	wasFocused := w.focus == focus
	w.focus = focus
	if focus == session.FocusView && y < 0 {
		if index, found := w.findTabAt(x); found {
			return w.selectView(index)
		}
		return nil
	}
	p := w.pane(focus)
	if clicker, isClicker := p.(pane.Clicker); isClicker {
		return clicker.Click(x, y, size, wasFocused)
	}
	return pane.ClickRow(p, y, wasFocused)
}
