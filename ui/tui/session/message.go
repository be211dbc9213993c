package session

import (
	"mirstep/mir"
	"mirstep/ui/tui/widget"
)

// A Msg is a message to the application's event loop: a [Request] from a pane or a key, or a result from the [Controller].
// A nil Msg does nothing.
type Msg interface{ isMsg() }

type (
	// A Batch contains messages that are applied in order.
	Batch []Msg

	// A Task runs on its own goroutine, so it must not access a Session. Its result is then applied.
	Task func() Msg

	// A Callback runs on the event loop. Its result is applied immediately.
	Callback func() Msg

	// A Status is shown in the bottom row until the next key.
	Status string

	// A Failure reports an error to the user.
	Failure struct{ Err error }

	// Quit ends the program with Err.
	Quit struct{ Err error }

	// SessionChanged says that Controller.Session returns a different session.
	SessionChanged struct {
		// IsRerun is true if the new session is another recording of the same function.
		IsRerun bool
	}

	// Reveal shows the Instructions view with the cursor on Instr, or on the label of Block if Instr is NoInstr.
	Reveal struct {
		// Side is the state that contains Instr.
		Side  Side
		Instr mir.InstrID
		Block mir.BlockID
		// KeepsFocus leaves the focus in its pane, and Unfolds disables the folding of unchanged rows.
		KeepsFocus, Unfolds bool
	}

	// ShowInstructions shows the Instructions view without moving its cursor.
	ShowInstructions struct{}

	// Pick opens a picker, which stays open until ClosePicker.
	Pick struct {
		Title         string
		Items         []widget.PickerItem
		SelectedIndex int
		Choose        func(index int) Msg
	}

	// ClosePicker closes the picker.
	ClosePicker struct{}
)

// A Focus identifies one of the panes on screen. As a Msg, it moves the keyboard focus to that pane.
type Focus int

// The panes, in the order in which Tab visits them.
const (
	FocusView Focus = iota
	FocusExplanation
	FocusSteps
	FocusInspector
	FocusStack
	FocusCount
)

func (Request) isMsg()          {}
func (Batch) isMsg()            {}
func (Task) isMsg()             {}
func (Callback) isMsg()         {}
func (Status) isMsg()           {}
func (Failure) isMsg()          {}
func (Quit) isMsg()             {}
func (SessionChanged) isMsg()   {}
func (Reveal) isMsg()           {}
func (ShowInstructions) isMsg() {}
func (Pick) isMsg()             {}
func (ClosePicker) isMsg()      {}
func (Focus) isMsg()            {}
