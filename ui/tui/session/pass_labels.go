package session

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"mirstep/mir/dump"
	"mirstep/mir/format"
	"mirstep/pipeline"
	"mirstep/pipeline/compilation"
	"mirstep/pipeline/explain"
	"mirstep/pipeline/validate"
	"mirstep/ui/style"
	"mirstep/ui/tui/widget"
)

func (m *passModel) Header(isWide bool) Header {
	w, name := m.watcher, m.timeline.FinalState.Name
	return Header{
		FileName:      w.compilation.ShortName(),
		FunctionName:  w.compilation.FunctionLabel(name),
		FunctionIndex: slices.Index(w.status.functions, name),
		FunctionCount: len(w.status.functions),
		Pass:          style.Text(style.Plain, "  "+compilation.AddRole(m.dumps().DescribeState(m.step), m.dumps().Role(m.step))),
		Alerts:        formatWarnings(m.listWarnedSteps(), isWide),
		Status:        m.formatCompilerResult(isWide).Join(m.formatPassEquivalence(isWide)),
	}
}

func (m *passModel) listWarnedSteps() []pipeline.StepID { return slices.Sorted(maps.Keys(m.warnings)) }

// isReceivingDumps reports whether the compilation or this function's timeline is still growing.
func (m *passModel) isReceivingDumps() bool { return m.watcher.status.isBusy || m.dumps().IsIncomplete }

func (m *passModel) formatCompilerResult(isWide bool) style.Line {
	const maxFailureWidth = 60
	switch status, isLive := m.watcher.status, m.watcher.compilation.IsLive(); {
	case status.failure != nil && isWide:
		return style.Text(style.Warning, "  ✗ "+status.failure.Summary()).Truncate(maxFailureWidth)
	case status.failure != nil:
		return style.Text(style.Warning, "  ✗ "+string(status.failure.Kind))
	case status.stalledFunction != "":
		return style.Text(style.Warning, "  … possible hang")
	case m.watcher.destination != nil && m.watcher.destination.isFollowing:
		return style.Text(style.Changed, "  … following")
	case m.isReceivingDumps() && isLive:
		return style.Text(style.Changed, "  … recording")
	case m.isReceivingDumps():
		return style.Text(style.Changed, "  … reading")
	case m.timeline.Err != nil:
		return style.Text(style.Warning, "  ✗ partly read")
	case isLive:
		return style.Text(style.Added, "  ✓ compiled")
	}
	return style.Text(style.Dim, "  ✓ read")
}

// formatPassEquivalence returns the label for the first change of behaviour, or else for the result of the current pass.
func (m *passModel) formatPassEquivalence(isWide bool) style.Line {
	if m.checkJob != nil && !m.hasEquivalence {
		return style.Text(style.Dim, "  checking…")
	}
	result := m.findBehaviourChange()
	if result == nil {
		result = m.findEquivalenceResult(func(result *validate.EquivalenceResult) bool { return result.Step == m.step })
	}
	return m.formatEquivalence(result, "this pass: ", isWide)
}

func (m *passModel) Hints(focus Focus) (leading, trailing widget.Hints) {
	leading = widget.NewHints("←/→", "pass").Add("w", "history")
	switch {
	case focus == FocusExplanation && m.explanation.IsPinned:
		leading = leading.Add("Enter", "go to pass").Add("Esc", "back")
	case m.canTraceFailure(m.step):
		leading = leading.Add("Enter", "step into the failure")
	case m.canStepInto(m.step):
		leading = leading.Add("Enter", "step into")
	}
	leading = leading.AddIf(m.watcher.status.hasFailed(), "v", "go to failure").
		AddIf(len(m.warnings) > 0, "W", "go to warning").
		AddIf(m.isReceivingDumps() && m.watcher.compilation.CanStop(), "Ctrl-C", "stop").
		AddIf(len(m.breakpoints) > 0, "c/C", "continue").
		AddIf(m.isReceivingDumps(), ">", "follow").
		AddIf(m.dumps().Steps[0].After.Syntax != m.dumps().Steps[m.timeline.Last()].After.Syntax, "I", m.nameOtherSyntax()).
		Add("p", "pick a pass").Add("f", "function").Add("i", "noise")
	return leading, widget.NewHints("m", "mark")
}

// nameOtherSyntax names the passes that the SwitchSyntax command goes to.
func (m *passModel) nameOtherSyntax() string {
	if m.dumps().Steps[m.step].After.Syntax == dump.IR {
		return "machine passes"
	}
	return "IR passes"
}

// wrapParagraphs wraps each non-empty paragraph at width, with a hanging indent.
func wrapParagraphs(paragraphs []style.Line, width int) (rows []style.Line) {
	for _, paragraph := range paragraphs {
		if len(paragraph) > 0 {
			rows = append(rows, paragraph.Wrap(width, 2)...)
		}
	}
	return rows
}

func (m *passModel) IsSummaryBrief() bool { return m.watcher.status.failure == nil }

// Summary describes the current pass, after the compiler's failure if it failed there.
func (m *passModel) Summary(width int) (title string, rows []style.Line) {
	var paragraphs []style.Line
	failure, isFailing := m.watcher.status.failure, m.isFailingStep(m.step)
	if isFailing {
		paragraphs = append(paragraphs, style.Text(style.Warning, "✗ The compiler "+failure.Summary()+"."))
	}
	if m.canTraceFailure(m.step) {
		paragraphs = append(paragraphs, widget.NewHints("Enter", "steps into the next pass, which does not finish.").Line())
	}
	if isFailing {
		if failure.Instruction != "" {
			paragraphs = append(paragraphs, widget.NewHints("v", "shows which pass created the instruction.").Line())
		}
		for _, line := range failure.Message {
			paragraphs = append(paragraphs, style.Text(style.Plain, line))
		}
	}
	if m.showsInput() {
		paragraphs = append(paragraphs,
			style.Text(style.Plain, "The function "+m.dumps().DescribeState(0)+", followed by "+format.Count(int(m.timeline.Last()), "pass")+"."),
			widget.NewHints("→", "goes to the next pass that changes it.").Add("w", "shows the history of the selected instruction.").Line())
	} else {
		paragraphs = append(paragraphs, m.describePass()...)
	}
	return "Pass", wrapParagraphs(paragraphs, width)
}

func (m *passModel) describePass() (paragraphs []style.Line) {
	dumps := m.dumps()
	add := func(paragraph style.Line) { paragraphs = append(paragraphs, paragraph) }
	if m.hasMark {
		add(style.Text(style.Plain, fmt.Sprintf("From the mark %s to %s: %s.", dumps.DescribeState(m.mark), dumps.DescribeState(m.step), dump.MatchOf(m.diff).Counts)))
	}
	text := explain.Step(m.timeline, m.step).Describe(0)
	add(style.Text(style.Plain, text.Sentence))
	for _, warning := range m.warnings[m.step] {
		add(style.Text(style.Warning, "▲ "+warning.Message+"."))
	}
	add(style.Text(style.Changed, text.Warning))
	if counts, _ := dumps.CachedCounts(m.step); counts.NoiseOnly > 0 {
		hint := widget.NewHints("i", "shows it")
		if m.showsNoise() {
			hint = widget.NewHints("i", "hides it")
		}
		add(style.Text(style.Dim, counts.FormatNoise()+".  ").Join(hint.Line()))
	}
	add(m.listStepIntoHints().Line())
	const maxOutputLines = 3
	output := m.readOutput()
	if len(output) > 0 {
		add(widget.NewHints("P", "shows the "+format.Count(len(output), "line")+" that the compiler printed:").Line())
	}
	for _, line := range output[:min(len(output), maxOutputLines)] {
		add(style.Text(style.Dim, "│ ").Add(style.Plain, line))
	}
	const maxOpcodes = 16
	var opcodes style.Line
	changes := m.diffs.current.opcodeChanges
	for _, change := range changes[:min(maxOpcodes, len(changes))] {
		// The no-break space keeps a count on the same row as its opcode.
		opcodes = opcodes.Join(FormatCounts(change.Net, -change.Net, 0)).Add(style.Plain, "\u00a0"+change.Opcode+"  ")
	}
	return append(paragraphs, opcodes)
}

// listStepIntoHints returns the keys that step into the current pass.
func (m *passModel) listStepIntoHints() (hints widget.Hints) {
	canTrace := m.canTrace(m.step)
	switch {
	case m.canTraceFailure(m.step):
		return hints.AddIf(canTrace, "T", "traces this pass.")
	case m.dumps().BuiltinPass(m.step) != nil:
		return hints.Add("Enter", "steps into this pass, one rewrite at a time.").AddIf(canTrace, "T", "traces it in the compiler.")
	case m.sideNames() != nil:
		return hints.AddIf(canTrace, "Enter", "traces this pass in both compilers, up to the first differing rewrite.")
	}
	return hints.AddIf(canTrace, "Enter", "steps into this pass, traced in the compiler.")
}

func (m *passModel) CompilerStatus(width int) []style.Line {
	status := m.watcher.status
	var paragraphs []style.Line
	add := func(textStyle style.Style, text string) { paragraphs = append(paragraphs, style.Text(textStyle, text)) }
	switch {
	case status.stalledFunction != "":
		add(style.Warning, status.progress+"…")
	case m.isReceivingDumps():
		add(style.Changed, status.progress+"…")
	}
	if m.timeline.Err != nil {
		add(style.Warning, m.timeline.Err.Error())
	}
	if status.failure != nil {
		headline, _, _ := strings.Cut(status.failure.Error(), "\n")
		add(style.Warning, "✗ "+strings.TrimPrefix(headline, "the compiler "))
		for _, line := range status.failure.Message {
			add(style.Plain, line)
		}
		return wrapParagraphs(paragraphs, width)
	}
	changingCount := 0
	for id := range m.timeline.Last() {
		if m.mayChange(id + 1) {
			changingCount++
		}
	}
	noun := "changes"
	if m.sideNames() != nil {
		noun = "differences"
	}
	add(style.Plain, fmt.Sprintf("%s, %d with %s", format.Count(int(m.timeline.Last()), "pass"), changingCount, noun))
	add(style.Dim, format.Count(len(status.functions), "function")+" in "+m.watcher.compilation.ShortName())
	return wrapParagraphs(paragraphs, width)
}
