package session

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mirstep/mir"
	"mirstep/mir/equiv"
	"mirstep/mir/format"
	"mirstep/pipeline"
	"mirstep/pipeline/explain"
	"mirstep/pipeline/validate"
	"mirstep/ui/style"
	"mirstep/ui/tui/widget"
)

func (m *stepModel) Header(isWide bool) Header {
	header := Header{
		FileName:      filepath.Base(m.input.File.Source.Name),
		FunctionName:  m.timeline.FinalState.Name,
		FunctionIndex: m.functionIndex,
		FunctionCount: len(m.input.Functions),
		Machine:       style.Text(style.Plain, "  "+m.timeline.Unit.MachineName()),
		Config:        m.formatConfig(),
		Alerts:        m.formatReplayCheck(isWide).Join(m.formatAvoidedBugs(isWide), m.formatStepWarnings(isWide)),
		Status:        m.formatVerifierResult(isWide).Join(m.formatEquivalence(m.headerEquivalence(), "", isWide)),
	}
	if m.failsFileCheck {
		header.Status = header.Status.Add(style.Warning, "  ✗ CHECK")
	}
	if m.parent != nil {
		parentHeader := m.parent.model.Header(isWide)
		header.FileName, header.FunctionName = parentHeader.FileName, parentHeader.FunctionName
	}
	if m.parent != nil && m.replay != nil {
		header.Pass = style.Text(style.Accent, " › "+m.findPassList().dumps().Label(m.replay.Step))
	}
	if m.canSwitchToTraced() {
		header.Config = style.Text(style.Changed.WithBold(), "  built-in").Join(header.Config)
	}
	return header
}

func (m *stepModel) canSwitchToTraced() bool {
	passes := m.findPassList()
	return passes != nil && passes.dumps().IsLive()
}

func (m *stepModel) formatStepWarnings(isWide bool) style.Line {
	var warnedSteps []pipeline.StepID
	for _, warning := range m.timeline.Warnings() {
		warnedSteps = append(warnedSteps, warning.Step)
	}
	return formatWarnings(warnedSteps, isWide)
}

// formatConfig describes how the passes ran: the worklist order, the enabled bugs and the flipped decisions.
func (m *stepModel) formatConfig() style.Line {
	config, unit := m.passConfig(), m.timeline.Unit
	matchesLLC := config.MatchesLLC(unit.Passes)
	llcLabel := style.Text(style.Changed.WithBold(), "  as llc 22")
	var label style.Line
	switch {
	case len(unit.Passes) == 0:
		return style.Text(style.Dim, "  no pass")
	case len(config.FlippedRegs) > 0:
		return style.Text(style.Warning, "  what-if "+strings.Join(config.FlippedRegs, " ")+": not what LLVM did")
	case len(config.Bugs) == 1 && !(matchesLLC && config.Numbering == mir.AsLLC):
		return style.Text(style.Changed.WithBold(), "  bug "+config.Bugs[0].Name)
	case matchesLLC && m.parent != nil:
		return nil
	case !unit.HasWorklist():
		if unit.HasAlternativePasses() {
			label = style.Text(style.Plain, "  "+unit.VariantName()+" banks")
		}
		if matchesLLC && len(config.Bugs) > 0 {
			label = label.Join(llcLabel)
		}
		return label
	case matchesLLC:
		return llcLabel
	}
	label = style.Text(style.Plain, "  order "+config.Order.String())
	if len(config.Bugs) > 0 {
		label = label.Add(style.Changed, "  "+format.Count(len(config.Bugs), "bug"))
	}
	return label
}

func (m *stepModel) differsFromCompiler() bool {
	return m.replayCheck != nil && m.replayCheck.DifferingCount > 0
}

// formatReplayCheck says whether the result of a replayed pass equals the compiler's dump.
func (m *stepModel) formatReplayCheck(isWide bool) style.Line {
	switch {
	case m.replay == nil:
		return nil
	case m.replay.Comparison.DifferingCount > 0 && isWide:
		return style.Text(style.Warning, "  ✗ "+m.replay.DescribeOrigin()+": "+m.replayCheck.String())
	case m.replay.Comparison.DifferingCount > 0:
		return style.Text(style.Warning, "  ✗ not this compiler's steps")
	case m.differsFromCompiler() && isWide:
		return style.Text(style.Warning, "  ✗ versus compiler: "+m.replayCheck.String())
	case m.differsFromCompiler():
		return style.Text(style.Warning, "  ✗ "+m.replayCheck.String())
	case !isWide:
		return style.Text(style.Added, "  ✓ matches dump")
	case m.replayCheck.IsRenumbered:
		return style.Text(style.Added, "  ✓ matches compiler except for numbering")
	}
	return style.Text(style.Added, "  ✓ matches compiler")
}

// formatAvoidedBugs names the next step at which llc 22 has a bug that this run avoids.
func (m *stepModel) formatAvoidedBugs(isWide bool) style.Line {
	steps := m.timeline.AvoidedBugSteps
	if len(steps) == 0 {
		return nil
	}
	index, _ := slices.BinarySearch(steps, m.step)
	label := style.Text(style.Changed, fmt.Sprintf("  llc 22 differs at step %d", steps[index%len(steps)]))
	if len(steps) > 1 && isWide {
		label = label.Addf(style.Changed, " and %d more", len(steps)-1)
	}
	return label
}

func (m *stepModel) formatVerifierResult(isWide bool) style.Line {
	switch timeline := m.timeline; {
	case timeline.Err != nil:
		return style.Text(style.Warning, fmt.Sprintf("  ✗ stopped at step %d", timeline.Last()))
	case m.report == nil && m.checkJob == nil:
		return style.Text(style.Dim, "  verifying")
	case m.report == nil:
		return style.Text(style.Dim, fmt.Sprintf("  verifying %d%%", m.checkJob.percentDone.Load()))
	case len(m.persistentFindings) > 0 && m.persistentFindings[0].Step == 0:
		return style.Text(style.Warning, "  ✗ invalid input")
	case len(m.persistentFindings) > 0 && isWide:
		return style.Text(style.Warning, fmt.Sprintf("  ✗ verifier error at step %d", m.persistentFindings[0].Step))
	case len(m.persistentFindings) > 0:
		return style.Text(style.Warning, fmt.Sprintf("  ✗ error at step %d", m.persistentFindings[0].Step))
	case m.report.SkipReason != "":
		return style.Text(style.Dim, "  operands not checked")
	case timeline.Unit.Subtarget == nil || timeline.FinalState.UnknownNameError() != nil:
		return style.Text(style.Dim, "  ✓ generic checks")
	case !isWide && len(timeline.AvoidedBugSteps) > 0:
		return style.Text(style.Added, "  ✓")
	}
	return style.Text(style.Added, "  ✓ verifies")
}

// headerEquivalence returns the weakest result: a difference, or else an unchecked pass, or else the overall result.
func (m *stepModel) headerEquivalence() *validate.EquivalenceResult {
	overall := m.overallEquivalence()
	if overall == nil || overall.Difference != nil {
		return overall
	}
	if m.differsFromCompiler() {
		return &validate.EquivalenceResult{Verdict: &equiv.Verdict{UncheckedReason: errors.New("the result differs from the compiler's")}}
	}
	return cmp.Or(m.findEquivalenceResult(func(result *validate.EquivalenceResult) bool { return result.UncheckedReason != nil }), overall)
}

func (m *stepModel) Hints(focus Focus) (leading, trailing widget.Hints) {
	unit, avoidsBugs := m.timeline.Unit, len(m.timeline.AvoidedBugSteps) > 0
	leading = widget.NewHints("←/→", "step").Add("w", "why").
		AddIf(m.differsFromCompiler(), "=", "diff with compiler").
		AddIf(m.failsFileCheck, "t", "go to failing CHECK").
		AddIf(len(m.input.RunLineBugs()) > 0, "D", "with │ without the bug").
		AddIf(len(m.persistentFindings) > 0 || m.findBehaviourChange() != nil, "v", "go to error").
		AddIf(len(m.timeline.Warnings()) > 0, "W", "go to warning").
		AddIf(len(m.breakpoints) > 0, "c/C", "continue")
	leading = m.addNavigationHints(leading, focus).AddIf(m.canSwitchToTraced(), "T", "traced").
		AddIf(avoidsBugs, "!", "go to difference").AddIf(avoidsBugs, "L", "as llc").
		AddIf(unit.HasAlternativePasses(), "R", "old │ new").
		AddIf(m.input.RunLineCount() > 1, "p", fmt.Sprintf("RUN line %d/%d", m.input.RunLineNumber, m.input.RunLineCount()))
	trailing = widget.NewHints("f", "function").AddIf(m.Inspector() != PanelInspector, "B", "blame").
		AddIf(unit.HasWorklist(), "x", "flip").AddIf(unit.HasWorklist(), "o", "order")
	return leading, trailing
}

// addNavigationHints appends the hints for Enter and Esc.
func (m *stepModel) addNavigationHints(hints widget.Hints, focus Focus) widget.Hints {
	switch {
	case focus == FocusExplanation || focus == FocusInspector:
		return hints.Add("Enter", "go to step").Add("Esc", "back")
	case len(m.jumpStack) > 0 || m.explanation.IsPinned || m.parent != nil && focus != FocusView:
		return hints.Add("Esc", "back")
	}
	return hints.AddIf(m.parent != nil, "Esc", "step out")
}

func (m *stepModel) describeInput() string {
	return fmt.Sprintf("Input: %s in %s.", format.Count(m.State().InstrLimit()-1, "instruction"), format.Count(len(m.State().Layout()), "block"))
}

func (m *stepModel) IsSummaryBrief() bool { return false }

// Summary describes the input. Every later step has an explanation.
func (m *stepModel) Summary(width int) (title string, rows []style.Line) {
	timeline, unit := m.timeline, m.timeline.Unit
	rows = m.Alerts(width)
	addParagraph := func(text style.Line) { rows = append(rows, text.Wrap(width, 0)...) }
	addParagraph(style.Text(style.Plain, m.describeInput()))
	if note := unit.VersionNote(); note != "" {
		addParagraph(style.Text(style.Changed, "Note: "+note+"."))
	}
	switch err := cmp.Or(unit.NoPassErr, timeline.Err); {
	case err != nil:
		rows = append(rows, widget.FormatError(err, width)...)
	case len(unit.Passes) == 0:
	case timeline.Last() == 0:
		addParagraph(style.Text(style.Plain, unit.Passes[0].Name+" does not change this function.  ").Join(widget.NewHints("f", "picks another function").Line()))
	default:
		addParagraph(style.Text(style.Plain, m.describeStepCounts()))
		addParagraph(widget.NewHints("→", "goes to the first step.").Add("w", "explains the selected instruction.").Line())
	}
	return "Why", rows
}

func (m *stepModel) describeStepCounts() string {
	steps := format.Count(int(m.timeline.Last()), "step")
	if !m.timeline.Unit.HasWorklist() {
		var names []string
		for _, pass := range m.timeline.Unit.Passes {
			names = append(names, pass.Name)
		}
		return steps + " of " + cmp.Or(strings.Join(names, " and "), "no pass") + "."
	}
	counts := explain.CountStepsByKind(m.timeline)
	return fmt.Sprintf("%s, including %s and %s.", steps, format.Count(counts[pipeline.KindScore], "score"), format.Count(counts[pipeline.KindPop], "worklist pop"))
}
