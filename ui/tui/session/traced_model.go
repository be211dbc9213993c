package session

import (
	"errors"
	"fmt"
	"sort"

	"mirstep/mir"
	"mirstep/pipeline"
	"mirstep/pipeline/compilation"
)

// A tracedModel is the Model of a pass that was recorded in the user's compiler. It overrides the parts of stepModel that
// assume a built-in pass.
type tracedModel struct {
	*stepModel
	pass *compilation.TracedPass
	// failure is set if the compiler did not finish the pass.
	failure *pipeline.CompilerError
	// sideName names the compiler if it is one side of a comparison.
	sideName string
	// groupDepths contains the number of ancestors of each group.
	groupDepths []int

	// edits is the model with one step for each single edit, once it has been opened. That model has steps set instead.
	edits, steps *tracedModel

	// fetchedStacks contains the stacks that a watchpoint found.
	fetchedStacks map[pipeline.StepID][]pipeline.StackFrame
}

func newTracedModel(s *Session) *tracedModel {
	m := &tracedModel{stepModel: newStepModel(s), pass: compilation.TracedPassOf(s.timeline.Unit), fetchedStacks: map[pipeline.StepID][]pipeline.StackFrame{}}
	m.failure, _ = errors.AsType[*pipeline.CompilerError](s.timeline.Err)
	m.nestGroups()
	return m
}

// recordTracedSession is recordSession for the input of a traced pass.
func (c *Controller) recordTracedSession(job *Job, origin origin) (*tracedModel, error) {
	s, err := c.recordSession(job, origin, origin.input.Config)
	if err != nil {
		return nil, err
	}
	return s.model.(*tracedModel), nil
}

func (m *tracedModel) Inspector() Inspector {
	if m.timeline.Unit.HasWorklist() {
		return WorklistInspector
	}
	return NoInspector
}

func (m *tracedModel) breakpointSyntax() string { return "%REG, bb.N, OPCODE*, a C++ function" }

func (m *tracedModel) execute(request Request) Msg {
	switch request.Command {
	case ToggleLLCMode, NextOrder, CompareOrders, FlipDecision, CompareBug, CompareAlternative, NextBugStep, RankRootCopies, RunFileCheck:
		status := Status("This key does not apply to a traced pass.")
		if m.hasBuiltinPass() {
			status += " T switches to the built-in one."
		}
		return status
	case ToggleEdits:
		return m.toggleEdits()
	case ShowStack:
		return Batch{FocusStack, m.fetchStack()}
	case PickPassOrRunLine:
		passes := m.findPassList()
		return Batch{m.controller.replaceSession(passes.Session), passes.pickPass()}
	case NextError:
		if m.failure != nil {
			return m.goToFailure()
		}
	case SwitchImplementation, CompareWithCompiler:
		switch {
		case m.steps != nil:
			return Batch{m.toggleEdits(), m.steps.execute(request)}
		case request.Command == SwitchImplementation:
			return m.switchImplementation()
		}
		return m.goToFirstDifference()
	}
	return m.stepModel.execute(request)
}

// toggleEdits opens the current step into its single edits, or returns to the step that contains the current edit.
func (m *tracedModel) toggleEdits() Msg {
	switch {
	case m.steps != nil:
		return m.switchGranularity(m.steps)
	case m.edits != nil:
		return m.switchGranularity(m.edits)
	}
	return m.controller.StartJob("Opening the edits", func(job *Job) (Msg, error) {
		input, err := m.pass.OpenEdits()
		if err != nil {
			return nil, err
		}
		edits, err := m.controller.recordTracedSession(job, origin{input: input, parent: m.Session, passStep: m.passStep})
		return Callback(func() Msg {
			m.edits, edits.steps, edits.sideName = edits, m, m.sideName
			return m.switchGranularity(edits)
		}), err
	})
}

// switchGranularity opens other, a model of the same trace, at its first step that ends after the start of the current step.
func (m *tracedModel) switchGranularity(other *tracedModel) Msg {
	step := pipeline.StepID(0)
	if facts := m.timeline.TracedFacts(m.step); facts != nil {
		first, _ := facts.EditRange()
		step = 1 + pipeline.StepID(sort.Search(int(other.timeline.Last()), func(index int) bool {
			_, end := other.timeline.TracedFacts(pipeline.StepID(index + 1)).EditRange()
			return end > first
		}))
	}
	other.jumpStack = nil
	other.stepTo(step)
	return m.controller.replaceSession(other.Session)
}

// goToFailure goes to the last step, and lists the instructions and the output of the compiler's failure.
func (m *tracedModel) goToFailure() Msg {
	var lines []string
	for _, text := range m.failure.ReferencedInstrs {
		lines = append(lines, "on the stack: "+text)
	}
	for _, text := range m.failure.LastInstrs {
		lines = append(lines, "last touched: "+text)
	}
	lines = append(lines, splitOutput(m.failure.Output)...)
	m.jumpAndUnpin(m.timeline.Last())
	m.pinWithOutput("Failure", pipeline.NewStatement(fmt.Sprintf("✗ %s.", capitalize(m.failure.Summary()))), lines)
	if len(m.failure.ReferencedInstrs) == 0 {
		return nil
	}
	if instr := findOnlyInstr(m.State(), m.failure.ReferencedInstrs[0]); instr != mir.NoInstr {
		return Reveal{Side: After, Instr: instr, KeepsFocus: true}
	}
	return nil
}

// findOnlyInstr returns the instruction of state that prints as text, or NoInstr unless there is exactly one.
func findOnlyInstr(state *mir.Function, text string) mir.InstrID {
	found := mir.NoInstr
	for i := mir.InstrID(1); int(i) < state.InstrLimit(); i++ {
		if !state.HasInstr(i) || state.InstrText(i) != text {
			continue
		}
		if found != mir.NoInstr {
			return mir.NoInstr
		}
		found = i
	}
	return found
}
