package session

import (
	"mirstep/mir"
	"mirstep/mir/analysis"
	"mirstep/mir/diff"
	"mirstep/mir/target"
	"mirstep/pipeline"
	"mirstep/pipeline/validate"
	"mirstep/ui/export"
	"mirstep/ui/graph"
	"mirstep/ui/style"
	"mirstep/ui/tui/widget"
)

// A Model is the part of a Session that depends on the granularity of its timeline. The exported methods only read.
type Model interface {
	// Header returns the content of the top row. isWide selects the longer labels.
	Header(isWide bool) Header
	// Hints returns the key hints for the bottom row: those before and those after the hints that always apply.
	Hints(focus Focus) (leading, trailing widget.Hints)

	// Outline returns the rows of the Steps pane.
	Outline() Outline
	// OutlineRevision returns a number that changes when Outline changes while Session.Revision does not.
	OutlineRevision() int
	// FormatOutlineRow returns the text of row for a pane that is width cells wide.
	FormatOutlineRow(row OutlineRow, width int) style.Line
	// SearchText returns the text of step that a search in the Steps pane matches.
	SearchText(step pipeline.StepID) string
	// StepSelection returns the instruction, register or block that step is about.
	StepSelection(step pipeline.StepID) Selection

	// Summary returns the title and rows of the Why pane when there is no explanation.
	Summary(width int) (title string, rows []style.Line)
	// IsSummaryBrief reports whether a few rows suffice for Summary.
	IsSummaryBrief() bool
	// Alerts returns the errors of the current step, which precede its explanation.
	Alerts(width int) []style.Line

	// Inspector selects the pane beside the Steps pane for the current step.
	Inspector() Inspector
	// HasStack reports whether steps have call stacks, and Stack returns the rows for the current step.
	HasStack() bool
	Stack() []StackRow
	// CompilerStatus returns the rows of CompilerInspector.
	CompilerStatus(width int) []style.Line

	// DiffStatus returns the reason why the diff is unavailable, or nil if it is available.
	DiffStatus() style.Line
	// IsOneSided reports whether the views show one state instead of two.
	IsOneSided() bool
	// CFGLayout returns a layout that contains the blocks and edges of both sides of the diff.
	CFGLayout() *graph.Layout
	// ReversePostOrders returns the block order of each side of the diff. hasSameEdges says that both have the same CFG.
	ReversePostOrders(hasSameEdges bool) [2]analysis.RPO
	// RegName returns the name of selection.Reg that the user can type.
	RegName(selection Selection) string
	// Uniformity returns what is known about the uniformity of r on one side of the diff.
	Uniformity(side Side, r target.Reg) pipeline.RegUniformity
	// SourceLocation returns the debug location of selection.Instr.
	SourceLocation(selection Selection) (location mir.SourceLocation, found bool)
	// Findings returns the verifier errors of the current state.
	Findings() []validate.Finding
	// Values returns the interpreter's results for the diff, or nil if they are not shown.
	Values() *Values
	// Exporter returns a function that renders the current diff in format. The function may run in the background.
	Exporter(format export.Format) func() ([]byte, error)

	// loadDiff returns the diff from the base step to the current step.
	loadDiff() *diff.Diff
	// explainStep returns the explanation of the current step. It has no Content to show Summary.
	explainStep() Explanation
	// sideNames returns the names of both sides if every step compares two compilations, and nil otherwise.
	sideNames() []string
	// showsNoise reports whether slot indexes, numbering and liveness flags count as changes.
	showsNoise() bool
	// breakpointSyntax describes what a breakpoint can be.
	breakpointSyntax() string
	// applyBreakpoints is called after the breakpoints change. It returns a status message.
	applyBreakpoints() Status
	// execute runs the commands that Controller.Execute does not implement itself.
	execute(request Request) Msg
	// poll starts the background work that the current session needs next.
	poll() Msg
	// isVerifying reports whether the header shows the verifier's progress.
	isVerifying() bool
}

// newSession returns a session at step 0 of timeline. This is the only function that tests the kind of a timeline.
// For a step-level timeline it modifies no shared state, so it can run in the background.
func (c *Controller) newSession(timeline *pipeline.Timeline, origin origin) *Session {
	s := &Session{origin: origin, controller: c, timeline: timeline}
	switch {
	case timeline.Source.Granularity() == pipeline.StepPerPass:
		s.model = newPassModel(s)
	case timeline.Unit.IsTraced():
		s.model = newTracedModel(s)
	default:
		s.model = newStepModel(s)
	}
	s.seek(0)
	return s
}

// A Header is the content of the top row. Each line starts with its own separating spaces.
type Header struct {
	FileName, FunctionName       string
	FunctionIndex, FunctionCount int
	// Pass names the pass of a compilation, Machine the CPU, and Config the options with which the built-in passes ran.
	Pass, Machine, Config style.Line
	// Alerts precedes the step number, and Status follows it.
	Alerts, Status style.Line
}

// An Outline is the content of the Steps pane.
type Outline struct {
	Title string
	// Rows is sorted by Step. The current step always has a StepRow.
	Rows []OutlineRow
}

// An OutlineRow is a step, the heading of a group of steps, or a fold that hides consecutive steps.
type OutlineRow struct {
	Kind OutlineRowKind
	// Step is the first step that the row represents.
	Step pipeline.StepID
	// groupIndex is the index in Timeline.Groups of a GroupRow, and foldedCount the number of steps in a FoldRow.
	groupIndex, foldedCount int32
}

// An OutlineRowKind is the kind of an OutlineRow.
type OutlineRowKind uint8

// The kinds of OutlineRow.
const (
	StepRow OutlineRowKind = iota
	GroupRow
	FoldRow
)

// An Inspector is a pane that shows the internal state of a pass or of the compiler.
type Inspector int

// The inspectors.
const (
	WorklistInspector Inspector = iota
	OperandsInspector
	PanelInspector
	CompilerInspector
	// NoInspector leaves the area to the Stack pane.
	NoInspector
)
