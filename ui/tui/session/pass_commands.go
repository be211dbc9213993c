package session

import (
	"fmt"
	"slices"

	"mirstep/mir"
	"mirstep/mir/analysis"
	"mirstep/mir/diff"
	"mirstep/mir/dump"
	"mirstep/mir/format"
	"mirstep/mir/parallel"
	"mirstep/mir/target"
	"mirstep/pipeline"
	"mirstep/pipeline/compilation"
	"mirstep/pipeline/validate"
	"mirstep/ui/style"
	"mirstep/ui/tui/widget"
)

func (m *passModel) execute(request Request) Msg {
	switch selection := request.Selection; request.Command {
	case NextStep:
		m.stepTo(m.findListedStep(Forward))
	case PreviousStep:
		m.stepTo(m.findListedStep(Backward))
	case LastStep:
		m.followRecording()
	case ToggleUnchangedPasses:
		m.showsAllPasses, m.expanded = !m.showsAllPasses, nil
		m.outlineRevision++
	case ExpandFold:
		m.expandFold(selection.Step)
	case NextPass:
		return m.goToChangingPass(Forward)
	case PreviousPass:
		return m.goToChangingPass(Backward)
	case NextPhase:
		return m.goToCFGChange(Forward)
	case PreviousPhase:
		return m.goToCFGChange(Backward)
	case NextError:
		return m.goToError()
	case NextWarning:
		return m.goToNextWarning()
	case Continue:
		return m.goToBreakpoint(Forward)
	case ReverseContinue:
		return m.goToBreakpoint(Backward)
	case Explain, ShowHistory:
		return m.showHistory(selection)
	case ShowEquivalence:
		return m.listEquivalenceResults()
	case ToggleNoise:
		return m.toggleNoise(selection)
	case StepIntoPass:
		return m.stepIntoCurrentPass()
	case SwitchSyntax:
		return m.switchSyntax()
	case ShowOutput:
		return m.showOutput()
	case SwitchImplementation:
		return m.traceCurrentPass()
	case ToggleEdits, ShowStack:
		return Status("This key works only within a traced pass. T traces this one.")
	case CompareWithCompiler:
		return m.stepIntoUnverified()
	case PickPassOrRunLine:
		return m.pickPass()
	case PickFunction:
		return m.pickFunction()
	case Reload:
		return m.controller.recompile(m.timeline.FinalState.Name, m.step)
	case FollowLink:
		return m.followLink(m.explanation.Content.Links[selection.LinkIndex])
	case InspectRegister:
		return m.goToDefinition(selection)
	case Enter:
		if !m.canTraceFailure(m.step) && !m.canStepInto(m.step) && !m.dumps().LacksTrace(m.step) {
			return FocusView
		}
		return m.stepIntoCurrentPass()
	default:
		return Status("This key works only within a built-in pass, which is marked ▸.")
	}
	return nil
}

// followRecording goes to the last step, and keeps doing so while dumps arrive, until the next input.
func (m *passModel) followRecording() {
	m.stepTo(m.timeline.Last())
	if m.isReceivingDumps() {
		m.watcher.destination = &destination{function: m.dumps().Function, isFollowing: true}
	}
}

// switchSyntax goes from a pass on machine code to the passes on IR, or back. It returns to the pass that it last left,
// or else goes to the first that changes the code.
func (m *passModel) switchSyntax() Msg {
	dumps := m.dumps()
	current := dumps.Steps[m.step].After.Syntax
	other := dump.IR
	if current == dump.IR {
		other = dump.Machine
	}
	step, isRemembered := m.stepsBySyntax[other]
	for id := range dumps.AllSteps() {
		// Without a pass that changes the code, the last state of that syntax remains.
		if !isRemembered && dumps.Steps[id].After.Syntax == other && (step == 0 || !m.changesCode(step)) {
			step = id
		}
	}
	if step > m.timeline.Last() || dumps.Steps[step].After.Syntax != other {
		return Status("No " + m.nameOtherSyntax() + " are recorded for this function.")
	}
	m.stepsBySyntax[current] = m.step
	m.stepTo(step)
	return nil
}

// showOutput pins what the compiler printed during the current pass.
func (m *passModel) showOutput() Msg {
	lines := m.readOutput()
	if len(lines) == 0 {
		return Status("The compiler printed nothing during this pass.")
	}
	headline := pipeline.NewStatement("Printed between the previous pass and the end of " + m.dumps().Label(m.step) + ":")
	headline.Links[0].Step = m.step
	m.pinWithOutput("Output", headline, lines)
	return FocusExplanation
}

func (m *passModel) goToChangingPass(direction Direction) Msg {
	return m.goToPass(direction, m.mayChange, "changes the function")
}

func (m *passModel) goToCFGChange(direction Direction) Msg {
	return m.goToPass(direction, func(id pipeline.StepID) bool {
		counts, _ := m.dumps().CachedCounts(id)
		return m.mayChange(id) && counts.AddedBlocks+counts.RemovedBlocks+counts.MovedBlocks > 0
	}, "adds, removes or moves a block")
}

// goToPass goes to the nearest pass for which matches is true. description says what such a pass does.
func (m *passModel) goToPass(direction Direction, matches func(pipeline.StepID) bool, description string) Msg {
	step, found := m.findStep(direction, matches)
	if !found {
		return Status(fmt.Sprintf("No %s pass %s.", direction, description))
	}
	m.stepTo(step)
	return nil
}

func (m *passModel) breakpointSyntax() string { return "%REG, bb.N, OPCODE*, a pass" }

func (m *passModel) applyBreakpoints() Status {
	return Status(format.Count(len(m.breakpoints), "breakpoint") + ". c and C search for the next pass that hits one.")
}

// goToBreakpoint reads the diffs of the passes in direction, as a job, until one hits a breakpoint.
func (m *passModel) goToBreakpoint(direction Direction) Msg {
	if len(m.breakpoints) == 0 {
		return Status("No breakpoint is set. b sets one.")
	}
	dumps, breakpoints, increment := m.dumps(), m.breakpoints, pipeline.StepID(direction)
	start, end := m.step, max(m.timeline.Last()*increment, 1)
	return m.controller.StartJob("Continuing", func(job *Job) (Msg, error) {
		for id, match := range dumps.MatchSteps(compilation.StepRange(start+increment, end, increment)) {
			shouldContinue := job.reportProgress(int(id-start), int(end-start))
			if match.Err != nil || !shouldContinue {
				return nil, match.Err
			}
			if dumps.HitsBreakpoint(breakpoints, id, match.Match) {
				return Callback(func() Msg {
					m.jumpAndUnpin(id)
					return nil
				}), nil
			}
		}
		return Status(fmt.Sprintf("No %s pass hits a breakpoint.", direction)), nil
	})
}

// goToError goes to the compiler's failure, or else to the first pass that changes behaviour.
func (m *passModel) goToError() Msg {
	if m.watcher.status.hasFailed() {
		return m.goToFailure()
	}
	if change := m.findBehaviourChange(); change != nil {
		return m.goToBehaviourChange(change)
	}
	return Status("The compiler has not failed.")
}

// goToFailure goes to the last dump before the failure, and shows the history of the instruction that the verifier rejected.
func (m *passModel) goToFailure() Msg {
	status := m.watcher.status
	function := status.stalledFunction
	if status.failure != nil {
		function = status.failure.Function
	}
	if function != "" && function != m.timeline.FinalState.Name {
		m.controller.watcher.goTo(destination{function: function})
		return nil
	}
	m.jumpAndUnpin(m.timeline.Last())
	dumps := m.dumps()
	return m.controller.StartJob(historyLabel, func(job *Job) (Msg, error) {
		history, err := dumps.ExplainVerifierError(job.reportProgress)
		if history == nil {
			return nil, err
		}
		return Callback(func() Msg {
			return Batch{m.pinAndFocus("History of the invalid instruction", history), m.followLink(history.Links[0])}
		}), err
	})
}

// goToNextWarning goes to the instruction of the first warning of the next pass that has one. It wraps around.
func (m *passModel) goToNextWarning() Msg {
	steps := m.listWarnedSteps()
	if len(steps) == 0 {
		return Status("No pass has a warning.")
	}
	step := steps[max(slices.IndexFunc(steps, func(id pipeline.StepID) bool { return id > m.step }), 0)]
	m.unpin()
	return m.goToRow(step, &diff.Row[dump.LineID]{Before: dump.NoLine, After: m.warnings[step][0].Line})
}

// followLink goes to the pass and the line of link. If link is a step within a built-in pass, it steps into that pass.
func (m *passModel) followLink(link pipeline.Link) Msg {
	if link.InnerTimeline != nil {
		return m.stepInto(compilation.ReplayOf(link.InnerTimeline.Unit).Step, link.Step)
	}
	return m.goToRow(link.Step, link.Row)
}

// goToRow clears the mark, jumps to step and selects row, which may be nil.
func (m *passModel) goToRow(step pipeline.StepID, row *diff.Row[dump.LineID]) Msg {
	if m.hasMark {
		m.toggleMark()
	}
	m.jump(step)
	switch {
	case row == nil:
		return nil
	case row.After == dump.NoLine:
		return m.whenLoaded(Reveal{Side: Before, Instr: dump.InstrOf(row.Before), KeepsFocus: true})
	}
	return m.whenLoaded(Reveal{Side: After, Instr: dump.InstrOf(row.After), KeepsFocus: true})
}

// sideOf returns the side of the diff that state is.
func (m *passModel) sideOf(state *mir.Function) Side {
	if state == m.diff.After {
		return After
	}
	return Before
}

func (m *passModel) goToDefinition(selection Selection) Msg {
	if selection.Reg == target.NoReg {
		return nil
	}
	return Reveal{Side: m.sideOf(selection.State), Instr: selection.State.VRegDef(selection.Reg)}
}

const historyLabel = "Tracing the instruction through the passes"

// showHistory pins the history of the selected instruction, or of the definition of the selected register.
func (m *passModel) showHistory(selection Selection) Msg {
	instr := selection.Instr
	if selection.Reg != target.NoReg && (instr == mir.NoInstr || selection.IsRegExplicit) {
		instr = analysis.FindReachingDef(selection.State, selection.Reg, instr)
	}
	if instr == mir.NoInstr {
		return Status("Select an instruction, or a register with one definition, first.")
	}
	dumps, side := m.dumps(), m.sideOf(selection.State)
	if step := m.step; dumps.SideNames != nil {
		return m.controller.StartJob(historyLabel, func(job *Job) (Msg, error) {
			history, err := dumps.ExplainSideLine(int(side), step, dump.LineOf(instr), job.reportProgress)
			return Callback(func() Msg { return m.pinAndFocus("History in "+dumps.SideNames[side], history) }), err
		})
	}
	_, step := m.timelineOf(side)
	return m.controller.StartJob(historyLabel, func(job *Job) (Msg, error) {
		histories, err := dumps.ExplainLines([]compilation.LineRef{{Step: step, Line: dump.LineOf(instr)}}, job.reportProgress)
		return Callback(func() Msg { return m.pinAndFocus("History", histories[0]) }), err
	})
}

func (m *passModel) listEquivalenceResults() Msg {
	switch {
	case !m.controller.config.Flags.VerifyBehaviour:
		return Status("Start mirstep with -verify-behaviour to interpret the function after each pass.")
	case !m.hasEquivalence:
		return equivalencePending
	}
	return m.pinAndFocus("Behaviour", validate.ExplainEquivalence(m.timeline, m.equivalence))
}

// toggleNoise switches the level of detail, and keeps the cursor on the selected instruction.
func (m *passModel) toggleNoise(selection Selection) Msg {
	reveal := Reveal{Side: m.sideOf(selection.State), Instr: selection.Instr, KeepsFocus: true}
	m.watcher.detail = !m.watcher.detail
	m.seek(m.step)
	status := Status("Changes of slot indexes, numbering and liveness flags are hidden.")
	if m.showsNoise() {
		status = "Changes of slot indexes, numbering and liveness flags are shown."
	}
	if selection.Instr == mir.NoInstr {
		return status
	}
	return Batch{status, m.whenLoaded(reveal)}
}

func (m *passModel) pickPass() Msg {
	const countsWidth = 30
	dumps := m.dumps()
	items := make([]widget.PickerItem, len(dumps.Steps))
	for id := range dumps.AllSteps() {
		item := &items[id]
		item.Name = dumps.Label(id)
		item.Detail = style.Text(style.Dim, fmt.Sprintf("%4d  ", id)).Join(m.formatPassCounts(id).Fit(countsWidth))
		if pass := dumps.Steps[id].Pass; pass.Argument != "" {
			item.Keywords, item.Detail = pass.Name, item.Detail.Add(style.Dim, pass.Name)
		}
	}
	return Pick{Title: "Passes", Items: items, SelectedIndex: int(m.step), Choose: func(index int) Msg {
		m.jumpAndUnpin(pipeline.StepID(index))
		return ClosePicker{}
	}}
}

// pickFunction lists the functions of the compilation immediately, and adds their descriptions when those are computed.
func (m *passModel) pickFunction() Msg {
	w := m.controller.watcher
	names, failure, detail := w.status.functions, w.status.failure, w.detail
	if len(names) == 0 {
		return nil
	}
	items := make([]widget.PickerItem, len(names))
	for index, name := range names {
		items[index].Name = "@" + w.compilation.FunctionLabel(name)
		if failure != nil && failure.Function == name {
			items[index].Detail = style.Text(style.Warning, "✗ "+failure.Summary())
		}
	}
	describeFunctions := func() (descriptions []style.Line) {
		for description := range parallel.Map(names, func(name string) (string, error) { return w.compilation.DescribeFunction(name, detail), nil }) {
			descriptions = append(descriptions, style.Text(style.Plain, description+"  "))
		}
		return descriptions
	}
	return Batch{
		Pick{Title: "Functions", Items: items, SelectedIndex: slices.Index(names, m.timeline.FinalState.Name), Choose: func(index int) Msg {
			w.goTo(destination{function: names[index], pass: &m.dumps().Steps[m.step]})
			return ClosePicker{}
		}},
		loadDetails(items, describeFunctions),
	}
}
