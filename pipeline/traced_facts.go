package pipeline

import (
	"fmt"
	"strings"

	"mirstep/mir"
	"mirstep/mir/target"
)

// KindEdit is the kind of each step of a traced pass that is not a pop.
const KindEdit StepKind = "edit"

// A StackFrame is one frame of the compiler's C++ call stack. File and Line are zero if its build has no debug information.
type StackFrame struct {
	Function, File string
	Line           int
}

// String returns the function, with its file and line if they are known.
func (f StackFrame) String() string {
	if f.File == "" {
		return f.Function
	}
	return fmt.Sprintf("%s at %s:%d", f.Function, f.File, f.Line)
}

// TracedFacts are the Facts of a step that was recorded in the user's compiler.
type TracedFacts interface {
	Facts
	// Stack returns the call stack of the step, innermost first. It is empty if the memory scan found all of its edits.
	Stack() []StackFrame
	// CallsFunction reports whether the stack of any of its edits has the C++ function name, with or without its class.
	CallsFunction(name string) bool
	// HasScannedEdits reports whether the step has an edit that only the memory scan found, and that therefore has no stack.
	HasScannedEdits() bool
	// EditRange returns the indices of the step's single edits in the trace, from first up to but not including end.
	EditRange() (first, end int)
	// CompilerOutput returns what the compiler printed during the step, or since the step before.
	CompilerOutput() string
}

// TracedFacts returns the facts of step id if it is a step of a traced pass, and nil otherwise.
func (t *Timeline) TracedFacts(id StepID) TracedFacts {
	facts, _ := t.Step(id).Facts.(TracedFacts)
	return facts
}

// IsTraced reports whether the unit replays a pass of the user's compiler.
func (u *Unit) IsTraced() bool { return len(u.Passes) > 0 && u.Passes[0].IsTraced }

// A CompilerError means that the user's compiler crashed, reported a fatal error or was interrupted within a traced pass.
type CompilerError struct {
	Function, Pass string
	// Reason is such as "the compiler crashed with SIGSEGV".
	Reason string
	// Stack is the call stack at the time, innermost first.
	Stack []StackFrame
	// LastInstrs holds the text of the instructions that the pass touched last, oldest first.
	LastInstrs []string
	// ReferencedInstrs holds the text of the instructions that the stack points to, innermost first.
	ReferencedInstrs []string
	// Output is what the compiler printed after the last step.
	Output string
}

// Summary returns the reason and the pass in one line.
func (e *CompilerError) Summary() string { return e.Reason + " in " + e.Pass }

func (e *CompilerError) Error() string {
	lines := []string{"@" + e.Function + ": " + e.Summary()}
	if output := strings.TrimSpace(e.Output); output != "" {
		lines = append(lines, output)
	}
	for n, frame := range e.Stack {
		lines = append(lines, fmt.Sprintf("  #%d %s", n, frame))
	}
	for _, text := range e.LastInstrs {
		lines = append(lines, "  last touched: "+text)
	}
	for _, text := range e.ReferencedInstrs {
		lines = append(lines, "  on the stack: "+text)
	}
	return strings.Join(lines, "\n")
}

// AbortWithCompilerError ends the pass with err. The steps so far are kept.
func (r *PassContext) AbortWithCompilerError(err *CompilerError) { panic(err) }

// A StepSubject is what a step concerns, as it was before the step. See Step for the fields.
type StepSubject struct {
	Instr       mir.InstrID
	Block       mir.BlockID
	BlockNumber mir.BlockNumber
	Opcode      target.Opcode
	Reg         target.Reg
}

// SetSubject replaces the subject of the current step with one that was not known when the step began.
func (r *PassContext) SetSubject(subject StepSubject) {
	if !r.IsRecording() {
		return
	}
	s := r.step()
	s.Instr, s.Block, s.BlockNumber, s.Opcode, s.Reg, s.Result = subject.Instr, subject.Block, subject.BlockNumber, subject.Opcode, subject.Reg, subject.Reg
	// An instruction that the step created has no ancestor to pass on.
	if int(subject.Instr) < len(r.ancestors) {
		r.stepInstr = subject.Instr
	}
}

// AddWorklistEntry records an entry of a worklist that the pass keeps itself. Entries must be added in order of Until.
func (r *PassContext) AddWorklistEntry(entry WorklistEntry) {
	if r.IsRecording() {
		r.timeline.worklistEntries = append(r.timeline.worklistEntries, entry)
	}
}
