package session

import (
	"fmt"
	"strings"

	"mirstep/mir/dump"
	"mirstep/pipeline"
	"mirstep/ui/style"
)

// mayChange reports whether pass id changes the function. It is true until the change counts are known.
func (m *passModel) mayChange(id pipeline.StepID) bool {
	counts, isKnown := m.dumps().CachedCounts(id)
	return m.dumps().HasNewDumps(id) && (!isKnown || counts.Differs(m.watcher.detail))
}

// isFailingStep reports whether the compiler failed on this function directly after step id.
func (m *passModel) isFailingStep(id pipeline.StepID) bool {
	failure := m.watcher.status.failure
	return id == m.timeline.Last() && failure != nil && (failure.Function == m.dumps().Function || failure.Function == "")
}

// isListed reports whether step id has its own row even when it is not the current step.
func (m *passModel) isListed(id pipeline.StepID) bool {
	return id == 0 || m.showsAllPasses || m.expanded.Has(int(id)) || m.mayChange(id) || m.isFailingStep(id) || m.canTraceFailure(id)
}

// findListedStep returns the nearest listed step in direction, or the current step if there is none.
func (m *passModel) findListedStep(direction Direction) pipeline.StepID {
	step, _ := m.findStep(direction, m.isListed)
	return step
}

func (m *passModel) isFolded(id pipeline.StepID) bool {
	return id != m.step && !m.isMarked(id) && !m.isListed(id)
}

func (m *passModel) Outline() Outline {
	var rows []OutlineRow
	for id := range m.dumps().AllSteps() {
		switch last := len(rows) - 1; {
		case !m.isFolded(id):
			rows = append(rows, OutlineRow{Kind: StepRow, Step: id})
		case rows[last].Kind == FoldRow:
			rows[last].foldedCount++
		default:
			rows = append(rows, OutlineRow{Kind: FoldRow, Step: id, foldedCount: 1})
		}
	}
	return Outline{Title: "Passes", Rows: rows}
}

func (m *passModel) OutlineRevision() int { return m.outlineRevision }

// expandFold lists the passes of the fold that starts at first, and goes to that pass.
func (m *passModel) expandFold(first pipeline.StepID) {
	for id := first; id <= m.timeline.Last() && m.isFolded(id); id++ {
		m.expanded.Add(int(id))
	}
	m.seek(first)
}

func (m *passModel) SearchText(id pipeline.StepID) string {
	return m.dumps().Label(id) + " " + m.dumps().Steps[id].Pass.Name
}

func (m *passModel) FormatOutlineRow(row OutlineRow, width int) style.Line {
	if row.Kind == StepRow {
		return m.formatPass(row.Step, width)
	}
	description := "unchanged"
	if m.sideNames() != nil {
		description = "with no new difference"
	}
	return style.Spaces(len(m.padStepNumber(0))+1).Add(style.Border, fmt.Sprintf(" ⋯ %d %s", row.foldedCount, description))
}

func (m *passModel) formatPass(id pipeline.StepID, width int) style.Line {
	dumps := m.dumps()
	step, isBuiltin := &dumps.Steps[id], dumps.BuiltinPass(id) != nil
	marker := style.Spaces(1)
	switch {
	case m.isMarked(id):
		marker = style.Text(style.Changed, "◆")
	case m.isFailingStep(id):
		marker = style.Text(style.Warning, "✗")
	case m.warnings[id] != nil:
		marker = style.Text(style.Warning, "▲")
	case isBuiltin:
		marker = style.Text(style.Accent, "▸")
	case m.canTrace(id):
		marker = style.Text(style.Accent, "▹")
	}
	nameStyle := style.Plain
	switch {
	case id > 0 && !m.mayChange(id):
		nameStyle = style.Dim
	case isBuiltin:
		nameStyle = style.Accent.WithBold()
	case step.After.Syntax == dump.IR:
		nameStyle = style.Symbol
	}
	name := style.Text(nameStyle, step.Pass.String())
	if len(step.MergedPasses) > 0 && dumps.SideNames == nil {
		name = style.Text(nameStyle, step.MergedPasses[0].String()+"…").Join(name)
	}
	var occurrence style.Line
	if step.IsRepeated {
		// The first word of a role, such as WWM, is enough beside the counts.
		role, _, _ := strings.Cut(dumps.Role(id), " registers")
		occurrence = style.Text(style.Dim, strings.TrimRight(fmt.Sprint(" #", step.Occurrence, " ", role), " "))
	}
	// The name is truncated before the occurrence number and the counts are.
	prefix, counts := marker.Add(style.Dim, m.padStepNumber(id)+" "), style.Spaces(1).Join(m.formatPassCounts(id)).Truncate(width/2)
	nameWidth := max(width-prefix.Width()-occurrence.Width()-counts.Width(), 1)
	return style.Justify(prefix.Join(name.Truncate(nameWidth), occurrence), counts, width)
}

// formatPassCounts summarizes the changes of pass id in a few characters.
func (m *passModel) formatPassCounts(id pipeline.StepID) style.Line {
	step := &m.dumps().Steps[id]
	switch counts, isKnown := m.dumps().CachedCounts(id); {
	case step.LacksDump:
		return style.Text(style.Dim, "no dump")
	case !isKnown:
		return style.Text(style.Dim, "…")
	case step.Before.Syntax != step.After.Syntax:
		return style.Text(style.Changed, "IR→MIR")
	case !counts.HasRealChanges() && counts.NoiseOnly > 0:
		return style.Text(style.Dim, "noise")
	default:
		return formatDumpCounts(counts)
	}
}
