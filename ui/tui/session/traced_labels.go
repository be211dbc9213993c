package session

import (
	"fmt"
	"slices"
	"strings"

	"mirstep/mir/format"
	"mirstep/pipeline"
	"mirstep/ui/style"
	"mirstep/ui/tui/widget"
)

func (m *tracedModel) Header(isWide bool) Header {
	passList := m.findPassList().Header(isWide)
	label := "  traced"
	if m.steps != nil {
		label += " edits"
	}
	if m.sideName != "" {
		label += ": " + m.sideName
	}
	const maxLabelWidth = 36
	return Header{
		FileName:     passList.FileName,
		FunctionName: m.pass.FunctionLabel,
		Pass:         style.Text(style.Accent, " › "+m.labelPass()),
		Machine:      style.Text(style.Plain, "  "+m.timeline.Unit.MachineName()),
		Config:       style.Text(style.Changed.WithBold(), label).Truncate(maxLabelWidth),
		Alerts:       m.formatStepWarnings(isWide),
		Status:       m.formatResult(isWide),
	}
}

// labelPass returns the title of the pass, with its role if the pass list has its step.
func (m *tracedModel) labelPass() string {
	if passes := m.findPassList(); m.failure == nil && m.passStep <= passes.timeline.Last() && passes.dumps().Title(m.passStep) == m.pass.Title {
		return passes.dumps().Label(m.passStep)
	}
	return m.pass.Title
}

// formatResult labels the compiler's failure, or else the checks of the pass's result. The states within it are not verified.
func (m *tracedModel) formatResult(isWide bool) style.Line {
	const maxFailureWidth = 50
	switch {
	case m.failure != nil && isWide:
		return style.Text(style.Warning, "  ✗ "+strings.TrimPrefix(m.failure.Reason, "the compiler ")).Truncate(maxFailureWidth)
	case m.failure != nil && m.pass.Failure.IsHang:
		return style.Text(style.Warning, "  ✗ stopped")
	case m.failure != nil:
		return style.Text(style.Warning, "  ✗ failed")
	case m.timeline.Err != nil:
		return m.formatVerifierResult(isWide)
	}
	// A trace opens only if its edits reproduce the function that the compiler printed.
	label := style.Text(style.Added, "  ✓ matches dump")
	if len(m.persistentFindings) > 0 {
		label = style.Text(style.Warning, "  ✗ invalid result")
		if m.persistentFindings[0].Step == 0 {
			label = style.Text(style.Warning, "  ✗ invalid input")
		}
	}
	return label.Join(m.formatEquivalence(m.headerEquivalence(), "", isWide))
}

func (m *tracedModel) Hints(focus Focus) (leading, trailing widget.Hints) {
	leading = widget.NewHints("←/→", "step").Add("w", "why").
		AddIf(m.lacksStack(m.step) && m.fetchedStacks[m.step] == nil, "S", "fetch stack").
		AddIf(m.sideName != "", "T", "other side").
		AddIf(m.steps == nil, "E", "edits").AddIf(m.steps != nil, "E", "steps").
		AddIf(m.failure != nil, "v", "go to failure").
		AddIf(m.failure == nil && (len(m.persistentFindings) > 0 || m.findBehaviourChange() != nil), "v", "go to error").
		AddIf(len(m.timeline.Warnings()) > 0, "W", "go to warning").
		AddIf(len(m.breakpoints) > 0, "c/C", "continue")
	leading = m.addNavigationHints(leading, focus).AddIf(m.hasBuiltinPass(), "T", "built-in").
		AddIf(m.hasBuiltinPass() || m.sideName != "", "=", "first difference").Add("s", "next pass")
	return leading, widget.NewHints("m", "mark").Add("f", "function")
}

// Summary describes the input. Every later step has an explanation.
func (m *tracedModel) Summary(width int) (title string, rows []style.Line) {
	paragraphs := []style.Line{style.Text(style.Plain, m.describeInput())}
	if last := m.timeline.Last(); last > 0 {
		paragraphs = append(paragraphs,
			style.Text(style.Plain, fmt.Sprintf("%s of %s, traced in the compiler.", format.Count(int(last), "step"), m.pass.Title)),
			widget.NewHints("→", "goes to the first step.").Add("w", "explains the selected instruction.").Line())
	} else {
		paragraphs = append(paragraphs, style.Text(style.Plain, "The trace of "+m.pass.Title+" contains no change of this function."))
		paragraphs = append(paragraphs, m.listOutputWithoutStep()...)
	}
	return "Why", append(m.Alerts(width), wrapParagraphs(paragraphs, width)...)
}

// listOutputWithoutStep returns the first lines that the compiler printed in a pass that has no steps.
func (m *tracedModel) listOutputWithoutStep() (lines []style.Line) {
	const maxLineCount = 200
	for _, step := range m.pass.Steps {
		for _, line := range splitOutput(step.Output) {
			if len(lines) == maxLineCount {
				return append(lines, style.Text(style.Dim, "│ …"))
			}
			lines = append(lines, style.Text(style.Dim, "│ ").Add(style.Plain, line))
		}
	}
	return lines
}

func (m *tracedModel) Alerts(width int) []style.Line {
	if m.failure == nil || m.step < m.timeline.Last() {
		return m.stepModel.Alerts(width)
	}
	return style.Text(style.Warning, "✗ Next, "+m.failure.Reason+".  ").Join(widget.NewHints("v", "shows the failure").Line()).Wrap(width, 2)
}

// nestGroups computes groupDepths, and removes the headings of callers that changed nothing from the outline.
func (m *tracedModel) nestGroups() {
	groups := m.timeline.Groups
	m.groupDepths = make([]int, len(groups))
	for index, group := range groups {
		if group.Parent >= 0 {
			m.groupDepths[index] = m.groupDepths[group.Parent] + 1
		}
	}
	m.outline = slices.DeleteFunc(m.outline, func(row OutlineRow) bool {
		return row.Kind == GroupRow && groups[row.groupIndex].Last < groups[row.groupIndex].First
	})
}

// FormatFunctionName returns name within width cells. It omits the class and the namespace before it truncates the rest.
func FormatFunctionName(name string, textStyle style.Style, width int) style.Line {
	return style.Text(textStyle, trimQualifiers(name, width)).Truncate(max(width, 1))
}

// trimQualifiers removes leading namespaces and classes from the C++ name while it is longer than maxLength.
func trimQualifiers(name string, maxLength int) string {
	for {
		qualifier, rest, isQualified := strings.Cut(name, "::")
		if len(name) <= maxLength || !isQualified || strings.ContainsAny(qualifier, "<(") {
			return name
		}
		name = rest
	}
}

func (m *tracedModel) FormatOutlineRow(row OutlineRow, width int) style.Line {
	if row.Kind == GroupRow && m.groupDepths[row.groupIndex] > 0 {
		prefix := style.Spaces(min(m.groupDepths[row.groupIndex], width/6)).Add(style.Accent, "▾ ")
		counts := style.Spaces(1).Join(m.groupCounts[row.groupIndex])
		name := FormatFunctionName(m.timeline.Groups[row.groupIndex].Name, style.Accent, width-prefix.Width()-counts.Width())
		return style.Justify(prefix.Join(name), counts, width)
	}
	if row.Kind != StepRow || row.Step == 0 {
		return m.stepModel.FormatOutlineRow(row, width)
	}
	line, rule, title := m.formatStepNumber(row.Step), m.timeline.Step(row.Step).Rule, m.formatStepTitle(row.Step)
	switch {
	case m.lacksStack(row.Step):
		line = line.Add(style.Changed, "?"+rule.Name)
	case rule.Kind == pipeline.KindPop:
		line = line.Add(style.Keyword, " "+rule.DisplayKind())
	default:
		textWidth := width - line.Width() - 2
		name := style.Text(style.Keyword, trimQualifiers(rule.Name, textWidth*2/5))
		line = line.Add(style.Plain, " ").Join(name.Truncate(max(textWidth-title.Width(), textWidth*2/5, 1)))
	}
	return line.Add(style.Plain, " ").Join(title)
}

// SearchText adds the callers of step id and the compiler's output.
func (m *tracedModel) SearchText(id pipeline.StepID) string {
	facts := m.timeline.TracedFacts(id)
	if facts == nil {
		return ""
	}
	parts := []string{m.stepModel.SearchText(id), facts.CompilerOutput()}
	for _, frame := range facts.Stack() {
		parts = append(parts, frame.Function)
	}
	return strings.Join(parts, " ")
}
