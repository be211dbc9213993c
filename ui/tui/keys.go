package tui

import (
	"slices"
	"strconv"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"mirstep/mir/target"
	"mirstep/ui/tui/pane"
	"mirstep/ui/tui/session"
	"mirstep/ui/tui/widget"
)

// A keyGroup is a section of the help page.
type keyGroup struct {
	name     string
	bindings []binding
}

// A binding maps keys to an action.
type binding struct {
	// keys contains bubbletea's names of the keys, separated by spaces.
	keys   string
	help   string
	action action
}

// An action handles a key while a session is on screen.
type action func(*App) tea.Cmd

// listKeyGroups returns the table of keys. Dispatch, the help page and docs/screen.md are all derived from it.
func listKeyGroups() []keyGroup {
	return []keyGroup{
		{"Timeline", []binding{
			{"right l", "next step", execute(session.NextStep)},
			{"left h", "previous step", execute(session.PreviousStep)},
			{"<", "the input", execute(session.FirstStep)},
			{">", "last step; in a compilation, follow the dumps as they arrive", execute(session.LastStep)},
			{"]", "next pass that changes the function", execute(session.NextPass)},
			{"[", "previous pass that changes the function", execute(session.PreviousPass)},
			{"}", "next phase; in a compilation, next pass that changes the CFG", execute(session.NextPhase)},
			{"{", "previous phase, or pass that changes the CFG", execute(session.PreviousPhase)},
			{"!", "next step that reproduces or avoids a bug of llc 22", execute(session.NextBugStep)},
			{"v", "next verifier error, change of behaviour or compiler failure", execute(session.NextError)},
			{"W", "list the warnings, and go to the next", execute(session.NextWarning)},
			{"b", "set or clear a breakpoint", (*App).promptForBreakpoint},
			{"c", "continue to a breakpoint", execute(session.Continue)},
			{"C", "continue backwards", execute(session.ReverseContinue)},
			{"m", "mark this step as the base of the diff, or clear the mark", execute(session.ToggleMark)},
		}},
		{"Analysis", []binding{
			{"w", "why: explain the selected instruction, register or block", execute(session.Explain)},
			{"H", "history of the selected register", execute(session.ShowHistory)},
			{"B", "blame: rank the root copies by the code that they cause", execute(session.RankRootCopies)},
			{"enter", "follow a link, block or move; expand a fold; step into a pass", send(func(w *workspace) session.Msg { return w.pane(w.focus).Activate() })},
			{"esc", "go back; step out; cancel", execute(session.Back)},
			{"L", "toggle llc 22's worklist order and bugs", execute(session.ToggleLLCMode)},
			{"V", "show interpreted values; in a compilation, each pass's equivalence check", execute(session.ShowEquivalence)},
			{"D", "first difference of the runs with and without the bug", execute(session.CompareBug)},
			{"t", "run the file's RUN lines, and go to the CHECK that fails", execute(session.RunFileCheck)},
			{"o", "next worklist order", execute(session.NextOrder)},
			{"O", "compare the result with that of another worklist order", execute(session.CompareOrders)},
			{"x", "flip the decision for a copy", execute(session.FlipDecision)},
			{"R", "compare the old and the new register bank selection", execute(session.CompareAlternative)},
		}},
		{"Compilation", []binding{
			{"Z", "list or fold the passes that change nothing", execute(session.ToggleUnchangedPasses)},
			{"i", "show or hide noise: slot indexes, numbering, liveness flags", execute(session.ToggleNoise)},
			{"I", "go to the passes on IR, or back to those on machine code", execute(session.SwitchSyntax)},
			{"P", "show what the compiler printed during the pass", execute(session.ShowOutput)},
			{"s", "step into this machine pass; from within one, into the next that changes the code", execute(session.StepIntoPass)},
			{"T", "trace the pass; within it, switch between traced and built-in, or between two compilers", execute(session.SwitchImplementation)},
			{"E", "open a traced step into its single edits, or go back", execute(session.ToggleEdits)},
			{"S", "go to the stack of a traced step; fetch it if the memory scan found the step", execute(session.ShowStack)},
			{"=", "open LLVM 22's steps for the pass; if built-in, diff with the dump; if traced, go to the first difference", execute(session.CompareWithCompiler)},
		}},
		{"Files", []binding{
			{"f", "pick a function", (*App).pickFunction},
			{"p", "pick a RUN line; in a compilation, a pass", execute(session.PickPassOrRunLine)},
			{"e", "export the state, the diff, the CFG, a fixture or a recording", (*App).promptForExport},
			{"y", "copy the line, step or explanation", (*App).copyToClipboard},
			{"r", "reload the file, or compile again", execute(session.Reload)},
		}},
		{"Cursor", []binding{
			{"j down", "down", move(func(list *widget.List) { list.MoveBy(1) })},
			{"k up", "up", move(func(list *widget.List) { list.MoveBy(-1) })},
			{"ctrl+d pgdown", "half a page down", move(func(list *widget.List) { list.MoveByHalfPages(1) })},
			{"ctrl+u pgup", "half a page up", move(func(list *widget.List) { list.MoveByHalfPages(-1) })},
			{"g home", "top", move(func(list *widget.List) { list.MoveTo(0) })},
			{"G end", "bottom", move(func(list *widget.List) { list.MoveTo(list.Len()) })},
			{". shift+right", "next register of the line; pan the CFG right", pan(1, 0)},
			{", shift+left", "previous register; pan the CFG left", pan(-1, 0)},
			{"d", "definition of the selected register", withRegister((*pane.Instructions).GoToDefinition)},
			{"u", "next use of the selected register", goToUse(session.Forward)},
			{"U", "previous use", goToUse(session.Backward)},
			{"/", "search the instructions; in the Steps pane, the steps", (*App).promptForSearch},
			{"n", "next match", func(a *App) tea.Cmd { return a.search(session.Forward) }},
			{"N", "previous match", func(a *App) tea.Cmd { return a.search(session.Backward) }},
			{"shift+down", "pan the CFG down", pan(0, 1)},
			{"shift+up", "pan the CFG up", pan(0, -1)},
		}},
		{"Screen", append(listViewBindings(), []binding{
			{"tab", "next pane", update(func(w *workspace) { w.moveFocus(session.Forward) })},
			{"shift+tab", "previous pane", update(func(w *workspace) { w.moveFocus(session.Backward) })},
			{"z", "show or hide unchanged rows and operands", update((*workspace).toggleFolding)},
			{"M", "mouse off or on", (*App).toggleMouse},
			{"?", "help", (*App).showHelp},
			{"q", "quit", func(*App) tea.Cmd { return tea.Quit }},
		}...)},
	}
}

func viewKey(index int) string { return strconv.Itoa(index + 1) }

func listViewBindings() (bindings []binding) {
	for index, view := range pane.Views {
		bindings = append(bindings, binding{viewKey(index), view.Help, send(func(w *workspace) session.Msg { return w.selectView(index) })})
	}
	return bindings
}

func findBinding(key string) (binding, bool) {
	for _, group := range listKeyGroups() {
		for _, b := range group.bindings {
			if slices.Contains(strings.Fields(b.keys), key) {
				return b, true
			}
		}
	}
	return binding{}, false
}

// labels returns the keys of b as they are printed on a keyboard.
func (b binding) labels() []string {
	replacer := strings.NewReplacer("pgdown", "PgDn", "pgup", "PgUp", "right", "→", "left", "←", "down", "↓", "up", "↑", "ctrl+", "Ctrl-",
		"shift+", "Shift-", "enter", "Enter", "esc", "Esc", "tab", "Tab", "home", "Home", "end", "End")
	return strings.Fields(replacer.Replace(b.keys))
}

// send returns an action that applies the result of handle.
func send(handle func(*workspace) session.Msg) action {
	return func(a *App) tea.Cmd { return a.apply(handle(a.workspace)) }
}

// update returns an action that only modifies the workspace.
func update(modify func(*workspace)) action {
	return func(a *App) tea.Cmd {
		modify(a.workspace)
		return nil
	}
}

// execute returns an action that executes command on the current selection.
func execute(command session.Command) action {
	return send(func(w *workspace) session.Msg {
		return session.Request{Command: command, Selection: w.selection(), Focus: w.focus}
	})
}

func move(motion widget.Motion) action {
	return send(func(w *workspace) session.Msg { return w.pane(w.focus).Move(motion) })
}

func pan(dx, dy int) action { return update(func(w *workspace) { w.pan(dx, dy) }) }

// withRegister returns an action that shows the Instructions view and calls handle, if a register is selected.
func withRegister(handle func(*pane.Instructions, session.Selection) session.Msg) action {
	return send(func(w *workspace) session.Msg {
		selection := w.selection()
		if selection.Reg == target.NoReg {
			return session.NeedsRegister
		}
		return handle(w.showInstructions(), selection)
	})
}

func goToUse(direction session.Direction) action {
	return withRegister(func(view *pane.Instructions, selection session.Selection) session.Msg {
		return view.GoToUse(selection, direction)
	})
}
