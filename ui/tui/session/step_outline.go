package session

import (
	"fmt"
	"slices"
	"strings"

	"mirstep/pipeline"
	"mirstep/pipeline/explain"
	"mirstep/pipeline/validate"
	"mirstep/ui/style"
)

// buildOutline lists every step, with the heading of each group before its first step.
func (m *stepModel) buildOutline() {
	timeline := m.timeline
	m.outline = make([]OutlineRow, 0, int(timeline.Last())+len(timeline.Groups)+1)
	nextStep := pipeline.StepID(0)
	addStepsBefore := func(end pipeline.StepID) {
		for ; nextStep < end; nextStep++ {
			m.outline = append(m.outline, OutlineRow{Kind: StepRow, Step: nextStep})
		}
	}
	for index, group := range timeline.Groups {
		addStepsBefore(group.First)
		m.outline = append(m.outline, OutlineRow{Kind: GroupRow, Step: group.First, groupIndex: int32(index)})
		added, removed := explain.CountNetChange(timeline, group)
		m.groupCounts = append(m.groupCounts, FormatCounts(added, removed, 0))
	}
	addStepsBefore(timeline.Last() + 1)
}

func (m *stepModel) Outline() Outline { return Outline{Title: "Steps", Rows: m.outline} }

func (m *stepModel) OutlineRevision() int { return 0 }

func (m *stepModel) FormatOutlineRow(row OutlineRow, width int) style.Line {
	if row.Kind == StepRow {
		return m.formatStep(row.Step)
	}
	group := m.timeline.Groups[row.groupIndex]
	name := style.Text(style.Accent.WithBold(), "▾ "+group.Name)
	if group.Parent >= 0 {
		name = style.Text(style.Accent, " ▾ "+group.Name)
	}
	return style.Justify(name, style.Spaces(1).Join(m.groupCounts[row.groupIndex]), width)
}

// formatStepNumber returns the number of step id, after its marker.
func (m *stepModel) formatStepNumber(id pipeline.StepID) style.Line {
	marker := style.Spaces(1)
	switch {
	case m.isMarked(id):
		marker = style.Text(style.Changed, "◆")
	case slices.ContainsFunc(m.persistentFindings, func(finding validate.Finding) bool { return finding.Step == id }):
		marker = style.Text(style.Warning, "✗")
	case m.timeline.WarningAt(id) != "":
		marker = style.Text(style.Warning, "▲")
	case m.breakpointHits.Has(int(id)):
		marker = style.Text(style.Removed, "●")
	}
	return marker.Add(style.Dim, m.padStepNumber(id))
}

func (m *stepModel) formatStep(id pipeline.StepID) style.Line {
	line := m.formatStepNumber(id)
	switch {
	case id == 0:
		return line.Add(style.Plain, " input")
	case m.involvesBug(id):
		line = line.Add(style.Warning, "!")
	default:
		line = line.Add(style.Plain, " ")
	}
	return line.Add(style.Keyword, m.timeline.Step(id).Rule.DisplayKind()+" ").Join(m.formatStepTitle(id))
}

func (m *stepModel) formatStepTitle(id pipeline.StepID) (line style.Line) {
	for word := range strings.SplitAfterSeq(m.timeline.Title(id), " ") {
		line = line.Add(m.Palette().WordStyle(strings.TrimSpace(word), style.Plain), word)
	}
	return line
}

// involvesBug reports whether step id reproduces or avoids a bug of llc 22.
func (m *stepModel) involvesBug(id pipeline.StepID) bool {
	status := m.timeline.Step(id).BugStatus()
	return status == pipeline.BugAvoided || status == pipeline.BugReproduced
}

func (m *stepModel) SearchText(id pipeline.StepID) string {
	if id == 0 {
		return ""
	}
	rule := m.timeline.Step(id).Rule
	return fmt.Sprint(rule.Kind, " ", m.timeline.Title(id), " ", rule.Name, " ", m.timeline.Summary(id))
}
