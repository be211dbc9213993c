package session

import (
	"fmt"
	"slices"

	"mirstep/pipeline"
	"mirstep/pipeline/validate"
	"mirstep/ui/style"
	"mirstep/ui/tui/widget"
)

// A findingVisit is an index in stepModel.persistentFindings, and the session's revision when it was shown.
type findingVisit struct{ index, revision int }

// verify returns a Task that runs the verifier after each step until job is cancelled, or nil if that has been done.
func (m *stepModel) verify(job *Job) Msg {
	if m.report != nil {
		return nil
	}
	timeline := m.timeline
	return Task(func() Msg {
		report := runVerifier(timeline, job)
		if report == nil {
			return nil
		}
		return Callback(func() Msg {
			m.setReport(report)
			return nil
		})
	})
}

// runVerifier returns nil if job is cancelled.
func runVerifier(timeline *pipeline.Timeline, job *Job) *validate.Report {
	return validate.Verify(timeline, func(step pipeline.StepID) bool { return job.reportProgress(int(step), int(timeline.Last())) })
}

func (m *stepModel) setReport(report *validate.Report) {
	m.report, m.persistentFindings = report, report.PersistentFindings()
	m.applyBreakpoints()
}

func (m *stepModel) isVerifying() bool { return m.report == nil }

func (m *stepModel) Findings() (findings []validate.Finding) {
	if m.report == nil || m.comparison != nil {
		return nil
	}
	for _, finding := range m.report.Findings {
		if finding.Step <= m.step && m.step < finding.Until {
			findings = append(findings, finding)
		}
	}
	return findings
}

// Alerts lists the error that ended the timeline at this step, and the first few verifier errors that the step introduced.
func (m *stepModel) Alerts(width int) (rows []style.Line) {
	const maxFindings = 3
	if m.step > 0 && m.step == m.timeline.Last() && m.timeline.Err != nil {
		rows = widget.FormatError(m.timeline.Err, width)
	}
	findings := slices.DeleteFunc(m.Findings(), func(finding validate.Finding) bool { return finding.Step != m.step })
	for _, finding := range findings[:min(maxFindings, len(findings))] {
		line := style.Text(style.Warning, "✗ "+m.BlockName(finding.Block)+": "+finding.Message)
		if !finding.IsPersistent && finding.Until <= m.timeline.Last() {
			line = line.Addf(style.Dim, " (fixed at step %d)", finding.Until)
		}
		rows = append(rows, line.Wrap(width, 2)...)
	}
	if len(findings) > maxFindings {
		rows = append(rows, style.Text(style.Warning, fmt.Sprintf("  and %d more", len(findings)-maxFindings)))
	}
	return rows
}

// goToNextError cycles through the verifier errors that outlast their pass, followed by the change of behaviour.
func (m *stepModel) goToNextError() Msg {
	index := 0
	if m.lastFinding.revision == m.revision {
		index = m.lastFinding.index + 1
	}
	switch change := m.findBehaviourChange(); {
	case change != nil && index == len(m.persistentFindings):
		m.lastFinding, m.values = findingVisit{}, m.newValues(change)
		return m.goToBehaviourChange(change)
	case m.report == nil:
		return Status("The verifier is still running.")
	case len(m.persistentFindings) == 0:
		return Status("The verifier reports no error after any pass.")
	}
	index %= len(m.persistentFindings)
	finding := m.persistentFindings[index]
	m.jumpAndUnpin(finding.Step)
	m.lastFinding = findingVisit{index, m.revision}
	return Batch{
		Reveal{Side: After, Instr: finding.Instr, Block: finding.Block},
		Status(fmt.Sprintf("Verifier error %d of %d.", index+1, len(m.persistentFindings))),
	}
}
