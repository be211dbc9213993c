package session

import (
	"fmt"
	"slices"

	"mirstep/mir"
	"mirstep/mir/format"
	"mirstep/mir/target"
	"mirstep/pipeline"
	"mirstep/pipeline/explain"
)

func (m *stepModel) execute(request Request) Msg {
	switch selection := request.Selection; request.Command {
	case NextStep:
		m.stepTo(m.step + 1)
		return nil
	case PreviousStep:
		m.stepTo(m.step - 1)
		return nil
	case LastStep:
		m.stepTo(m.timeline.Last())
		return nil
	case NextPass:
		return m.goToPass(Forward)
	case PreviousPass:
		return m.goToPass(Backward)
	case NextPhase:
		return m.goToPhase(Forward)
	case PreviousPhase:
		return m.goToPhase(Backward)
	case NextBugStep:
		return m.goToNextBugStep()
	case NextError:
		return m.goToNextError()
	case NextWarning:
		return m.goToNextWarning()
	case Continue:
		return m.goToBreakpoint(Forward)
	case ReverseContinue:
		return m.goToBreakpoint(Backward)
	case Explain, InspectRegister:
		return m.explainSelection(selection)
	case ShowHistory:
		return m.showHistory(selection)
	case RankRootCopies:
		return m.startExplanation("Blame", explain.RootCopies)
	case ShowEquivalence:
		return m.toggleValues()
	case RunFileCheck:
		return m.runFileCheck()
	case ToggleLLCMode:
		return m.toggleLLCMode()
	case NextOrder:
		return m.switchToNextOrder()
	case CompareOrders:
		return m.compareOrders()
	case FlipDecision:
		return m.flipDecision(request)
	case CompareBug:
		return m.compareBug()
	case CompareAlternative:
		return m.compareAlternative()
	case CompareWithCompiler:
		return m.compareWithCompiler()
	case PickPassOrRunLine:
		return m.pickRunLine()
	case PickFunction:
		if m.parent != nil {
			return m.parent.model.execute(request)
		}
		return m.pickFunction()
	case Reload:
		if m.parent != nil {
			return m.parent.model.execute(request)
		}
		return m.reload()
	case StepIntoPass:
		return m.stepOutAndIntoNextPass()
	case SwitchImplementation:
		return m.switchToTraced()
	case ToggleEdits, ShowStack:
		return Status("This key works only within a traced pass. In a compilation, T traces this one.")
	case FollowLink:
		return m.followLink(selection.LinkIndex)
	case Enter:
		return m.goToStepAbout(selection.Instr)
	}
	return Status("This key works only in the pass list of a compilation.")
}

func (m *stepModel) goToPass(direction Direction) Msg {
	return m.goToGroup(direction, func(group pipeline.StepGroup) bool { return group.Parent < 0 },
		fmt.Sprintf("No %s pass changes the function. { and } move by phase.", direction))
}

func (m *stepModel) goToPhase(direction Direction) Msg {
	return m.goToGroup(direction, func(pipeline.StepGroup) bool { return true }, fmt.Sprintf("There is no %s phase.", direction))
}

// goToGroup goes to the first step of the nearest non-empty group for which matches is true, or else reports notFound.
func (m *stepModel) goToGroup(direction Direction, matches func(pipeline.StepGroup) bool, notFound string) Msg {
	groups := slices.All(m.timeline.Groups)
	if direction == Backward {
		groups = slices.Backward(m.timeline.Groups)
	}
	for _, group := range groups {
		if matches(group) && group.First <= group.Last && int(group.First-m.step)*int(direction) > 0 {
			m.stepTo(group.First)
			return nil
		}
	}
	return Status(notFound)
}

// goToNextBugStep goes to the next step that reproduces or avoids a bug. It wraps around.
func (m *stepModel) goToNextBugStep() Msg {
	for offset := range m.timeline.Last() {
		if id := (m.step+offset)%m.timeline.Last() + 1; m.involvesBug(id) {
			m.jumpAndUnpin(id)
			return nil
		}
	}
	return Status("No step reproduces or avoids a bug of llc 22.")
}

// goToNextWarning goes to the next step with a warning. If there are several warnings, it lists them.
func (m *stepModel) goToNextWarning() Msg {
	warnings := m.timeline.Warnings()
	if len(warnings) == 0 {
		return Status("No step has a warning.")
	}
	index := max(slices.IndexFunc(warnings, func(warning pipeline.Warning) bool { return warning.Step > m.step }), 0)
	m.jumpAndUnpin(warnings[index].Step)
	if len(warnings) > 1 {
		m.pin("Warnings", explain.Warnings(m.timeline))
		m.explanation.InitialLink = index + 1 // link 0 is the headline
	}
	return nil
}

func (m *stepModel) breakpointSyntax() string { return "%REG, bb.N, OPCODE*, a rule, fault" }

func (m *stepModel) applyBreakpoints() Status {
	m.breakpointHits = explain.FindBreakpointHits(m.timeline, m.breakpoints, m.report)
	hitCount := len(slices.Collect(m.breakpointHits.All()))
	return Status(fmt.Sprintf("%s, hit by %s.", format.Count(len(m.breakpoints), "breakpoint"), format.Count(hitCount, "step")))
}

func (m *stepModel) hitsBreakpoint(id pipeline.StepID) bool { return m.breakpointHits.Has(int(id)) }

func (m *stepModel) goToBreakpoint(direction Direction) Msg {
	step, found := m.findStep(direction, m.hitsBreakpoint)
	if !found {
		return Status(fmt.Sprintf("No %s step hits a breakpoint. b sets one.", direction))
	}
	m.jumpAndUnpin(step)
	return nil
}

func (m *stepModel) explainSelection(selection Selection) Msg {
	switch state := selection.State; {
	case selection.Reg.IsVirtual():
		return m.pinAndFocus("Why "+m.RegName(selection), explain.Reg(m.timeline, selection.Reg))
	case selection.Reg != target.NoReg && selection.IsRegExplicit:
		return m.showHistory(selection)
	case selection.Instr != mir.NoInstr:
		return m.pinAndFocus("Why "+state.OpcodeName(state.Opcode(selection.Instr)), explain.Instr(m.timeline, state, selection.Instr))
	case selection.Block != mir.NoBlock:
		return m.pinAndFocus("Why "+m.BlockName(selection.Block), explain.Block(m.timeline, selection.Block))
	}
	return Status("Select an instruction, a register or a block first.")
}

func (m *stepModel) showHistory(selection Selection) Msg {
	if selection.Reg == target.NoReg {
		return NeedsRegister
	}
	return m.startExplanation("History of "+m.RegName(selection), func(timeline *pipeline.Timeline) *pipeline.Explanation {
		if !selection.Reg.IsVirtual() {
			return explain.PhysRegHistory(timeline, selection.Reg)
		}
		return explain.RegHistory(timeline, selection.Reg)
	})
}

// startExplanation runs build as a job and pins its result.
func (m *stepModel) startExplanation(title string, build func(*pipeline.Timeline) *pipeline.Explanation) Msg {
	return m.controller.StartJob(title, func(*Job) (Msg, error) {
		content := build(m.timeline)
		return Callback(func() Msg { return m.pinAndFocus(title, content) }), nil
	})
}

// followLink jumps to the step of a link. It pins the explanation, so that the other links remain available.
func (m *stepModel) followLink(index int) Msg {
	explanation := &m.explanation
	step := explanation.Content.Links[index].Step
	if step == 0 || step == m.step {
		return nil
	}
	if !explanation.IsPinned {
		explanation.IsPinned, explanation.Title, explanation.jumpDepth = true, fmt.Sprint("Why step ", m.step), len(m.jumpStack)
	}
	m.jump(step)
	return nil
}

// goToStepAbout jumps to the next step that is about instr, or else to the step that created it.
func (m *stepModel) goToStepAbout(instr mir.InstrID) Msg {
	if instr == mir.NoInstr {
		return FocusView
	}
	if step := explain.FindStepForInstr(m.timeline, instr, m.step); step != 0 {
		m.jump(step)
	}
	return nil
}
