package session

import (
	"errors"

	"mirstep/mir"
	"mirstep/mir/adt"
	"mirstep/mir/analysis"
	"mirstep/mir/diff"
	"mirstep/mir/dump"
	"mirstep/mir/target"
	"mirstep/pipeline"
	"mirstep/pipeline/compilation"
	"mirstep/pipeline/validate"
	"mirstep/ui/export"
	"mirstep/ui/graph"
	"mirstep/ui/style"
)

// A passModel is the Model of a timeline whose steps are the passes of a compilation.
// States are read from the compiler's dumps on demand, and the timeline grows while the compiler runs.
type passModel struct {
	*Session
	diffs diffCache
	// firstUncounted is the first step whose change counts may not be known. isCounting is true while a Task computes them.
	firstUncounted pipeline.StepID
	isCounting     bool

	// showsAllPasses disables the folding of passes that change nothing. expanded contains the steps of expanded folds.
	showsAllPasses  bool
	expanded        adt.BitSet
	outlineRevision int

	// stepsBySyntax holds the step that the SwitchSyntax command last left, by the syntax of its dump.
	stepsBySyntax map[dump.Syntax]pipeline.StepID
	// output holds the lines that the compiler printed during a pass. It is valid for the revision outputRevision.
	output         []string
	outputRevision int

	warnings map[pipeline.StepID][]compilation.PassWarning
	// warningsSource is the last version of the dumps that was searched for warnings.
	warningsSource *compilation.Dumps
}

func newPassModel(s *Session) *passModel {
	m := &passModel{Session: s, stepsBySyntax: map[dump.Syntax]pipeline.StepID{}}
	s.watcher.model = m
	return m
}

func (m *passModel) dumps() *compilation.Dumps { return compilation.DumpsOf(m.timeline) }

// extend replaces the timeline by a longer one of the same function, and keeps the current step.
func (m *passModel) extend(timeline *pipeline.Timeline) {
	previousKey := m.diffKey(m.step)
	// A new dump from before a pass can change the step that was the last one.
	m.firstUncounted = min(m.firstUncounted, m.timeline.Last())
	m.timeline, m.mark = timeline, min(m.mark, timeline.Last())
	if m.step > timeline.Last() || m.diffKey(m.step) != previousKey {
		m.seek(m.step)
	}
	m.outlineRevision++
}

// readOutput returns the lines that the compiler printed during the current pass.
func (m *passModel) readOutput() []string {
	if m.outputRevision != m.revision {
		m.output, m.outputRevision = splitOutput(m.dumps().ReadOutput(m.step)), m.revision
	}
	return m.output
}

func (m *passModel) explainStep() Explanation { return Explanation{} }

func (m *passModel) HasStack() bool { return false }

func (m *passModel) Stack() []StackRow { return nil }

func (m *passModel) sideNames() []string { return m.dumps().SideNames }

func (m *passModel) showsNoise() bool { return m.watcher.detail == diff.ShowNoise }

func (m *passModel) isVerifying() bool { return false }

func (m *passModel) StepSelection(pipeline.StepID) Selection { return Selection{} }

func (m *passModel) Alerts(int) []style.Line { return nil }

func (m *passModel) Findings() []validate.Finding { return nil }

func (m *passModel) Uniformity(Side, target.Reg) pipeline.RegUniformity {
	return pipeline.RegUniformity{}
}

func (m *passModel) Values() *Values { return nil }

func (m *passModel) Inspector() Inspector { return CompilerInspector }

func (m *passModel) CFGLayout() *graph.Layout { return m.diffs.current.cfgLayout }

func (m *passModel) RegName(selection Selection) string {
	return selection.State.RegName(selection.Reg)
}

func (m *passModel) showsInput() bool { return m.isAtInput() && m.sideNames() == nil }

func (m *passModel) IsOneSided() bool {
	return m.showsInput() || !dump.MatchOf(m.diff).Differs(m.watcher.detail)
}

func (m *passModel) DiffStatus() style.Line {
	switch {
	case m.diffs.current.err != nil:
		return style.Text(style.Warning, m.diffs.current.err.Error())
	case m.diffs.isPending:
		return style.Text(style.Dim, "Reading the dumps…")
	}
	return nil
}

func (m *passModel) ReversePostOrders(hasSameEdges bool) [2]analysis.RPO {
	after := analysis.ReversePostOrder(m.diff.After)
	if hasSameEdges {
		return [2]analysis.RPO{after, after}
	}
	return [2]analysis.RPO{analysis.ReversePostOrder(m.diff.Before), after}
}

func (m *passModel) SourceLocation(selection Selection) (mir.SourceLocation, bool) {
	if selection.Instr == mir.NoInstr {
		return mir.SourceLocation{}, false
	}
	return mir.ParseSourceLocation(dump.ListingOf(selection.State).SourceLocation(dump.LineOf(selection.Instr)))
}

func (m *passModel) Exporter(format export.Format) func() ([]byte, error) {
	timeline, baseStep, step, stateDiff := m.timeline, m.BaseStep(), m.step, m.diff
	err := m.diffs.current.err
	if m.diffs.isPending {
		err = errors.New("the dumps are still being read")
	}
	return func() ([]byte, error) {
		if err != nil {
			return nil, err
		}
		return format.RenderDumps(timeline, baseStep, step, stateDiff)
	}
}

// poll starts the check of -verify-behaviour once all dumps of the function have arrived.
// A check that was cancelled by stepping into a pass starts again on return.
func (m *passModel) poll() Msg {
	if !m.controller.config.Flags.VerifyBehaviour || m.checkJob != nil || m.hasEquivalence || m.dumps().IsIncomplete {
		return nil
	}
	m.checkJob = new(Job)
	return m.checkEquivalence(m.checkJob)
}

// findWarnings returns a Task that searches all passes for warnings, once all dumps of the function have arrived.
func (m *passModel) findWarnings() Msg {
	dumps := m.dumps()
	if dumps.IsIncomplete || m.warningsSource == dumps {
		return nil
	}
	m.warningsSource = dumps
	return Task(func() Msg {
		warningsByStep := map[pipeline.StepID][]compilation.PassWarning{}
		for id := range dumps.AllSteps() {
			if warnings := dumps.FindWarnings(id); len(warnings) > 0 {
				warningsByStep[id] = warnings
			}
		}
		return Callback(func() Msg {
			m.warnings = warningsByStep
			return nil
		})
	})
}
