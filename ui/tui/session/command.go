package session

import (
	"mirstep/mir"
	"mirstep/mir/target"
	"mirstep/pipeline"
)

// A Request asks the Controller to execute a command.
type Request struct {
	Command Command
	// Selection is what the cursor is on, and Focus the pane that has the keyboard focus.
	Selection Selection
	Focus     Focus
}

// A Selection is what the cursor of a pane is on. Any field may be zero.
type Selection struct {
	// State is the state that contains Instr and Reg.
	State *mir.Function
	Instr mir.InstrID
	Reg   target.Reg
	Block mir.BlockID
	// IsRegExplicit is true if the user selected Reg among the operands of Instr. By default Reg is its result.
	IsRegExplicit bool
	// Step is the step that the selected row leads to.
	Step pipeline.StepID
	// LinkIndex is the index of the selected link of the explanation.
	LinkIndex int
	// Function is the C++ function of the selected stack frame.
	Function string
}

// IsEmpty reports whether no instruction, register, block or stack frame is selected.
func (s Selection) IsEmpty() bool {
	return s.Instr == mir.NoInstr && s.Reg == target.NoReg && s.Block == mir.NoBlock && s.Function == ""
}

// A Command is an operation on the current session. A Model answers a command that it lacks with a Status.
type Command int

// The commands.
const (
	// Commands that move through the timeline.

	NextStep Command = iota
	PreviousStep
	FirstStep
	LastStep
	NextPass
	PreviousPass
	NextPhase
	PreviousPhase
	NextBugStep
	NextError
	NextWarning
	Continue
	ReverseContinue
	ToggleMark
	Back

	// Commands that explain the selection or the timeline.

	Explain
	ShowHistory
	RankRootCopies
	ShowEquivalence
	RunFileCheck

	// Commands that run the passes again, or compare two runs.

	ToggleLLCMode
	NextOrder
	CompareOrders
	FlipDecision
	CompareBug
	CompareAlternative
	CompareWithCompiler
	CloseComparison

	// Commands for the passes of a compilation.

	ToggleUnchangedPasses
	ToggleNoise
	StepIntoPass // steps into the current pass, or from within one into the next
	SwitchSyntax // goes between the passes on IR and those on machine code
	ShowOutput

	// Commands for traced passes.

	SwitchImplementation // switches between the built-in and the traced pass, or between the sides of a comparison
	ToggleEdits
	ShowStack

	// Commands that open another timeline.

	PickFunction
	PickPassOrRunLine
	Reload

	// Commands that panes send when the user selects or activates a row.

	SelectStep      // seeks to Selection.Step
	JumpToStep      // seeks to Selection.Step, so that Back returns
	FollowLink      // goes to the link at Selection.LinkIndex
	ExpandFold      // expands the FoldRow that starts at Selection.Step
	Enter           // steps into the current pass, or goes to the next step about Selection.Instr
	InspectRegister // explains Selection.Reg, or goes to its definition
)

// Execute runs request on the current session.
func (c *Controller) Execute(request Request) Msg {
	s := c.session
	switch request.Command {
	case FirstStep:
		s.stepTo(0)
	case SelectStep:
		s.stepTo(request.Selection.Step)
	case JumpToStep:
		s.jump(request.Selection.Step)
	case CloseComparison:
		s.seek(s.step)
	case ToggleMark:
		return s.toggleMark()
	case Back:
		return s.goBack(request.Focus)
	default:
		return s.model.execute(request)
	}
	return nil
}

// A Direction is the direction of a move or a search.
type Direction int

// The directions. Their values are the increment of an index.
const (
	Forward  Direction = 1
	Backward Direction = -1
)

// findStep returns the nearest step after or before the current one for which matches is true.
func (s *Session) findStep(direction Direction, matches func(pipeline.StepID) bool) (step pipeline.StepID, found bool) {
	increment := pipeline.StepID(direction)
	for step = s.step + increment; 0 <= step && step <= s.timeline.Last(); step += increment {
		if matches(step) {
			return step, true
		}
	}
	return s.step, false
}

// String returns the word for the steps that lie in direction d.
func (d Direction) String() string {
	if d == Forward {
		return "later"
	}
	return "earlier"
}

// NeedsRegister is the answer to a command that requires a selected virtual register.
const NeedsRegister Status = "Select a virtual register first."
