package session

import (
	"mirstep/mir"
	"mirstep/mir/adt"
	"mirstep/mir/analysis"
	"mirstep/mir/diff"
	"mirstep/mir/parallel"
	"mirstep/mir/target"
	"mirstep/pipeline"
	"mirstep/pipeline/compilation"
	"mirstep/pipeline/explain"
	"mirstep/pipeline/validate"
	"mirstep/ui/export"
	"mirstep/ui/graph"
	"mirstep/ui/style"
)

// A stepModel is the Model of a timeline whose steps are the decisions and rewrites within passes.
// Instructions keep their IDs, and every state is available immediately.
type stepModel struct {
	*Session
	comparer *pipeline.Comparer
	outline  []OutlineRow
	// groupCounts contains the numbers of instructions that each group adds and removes.
	groupCounts []style.Line
	// cfgLayout covers the blocks and edges of all steps.
	cfgLayout *graph.Layout
	// rpoCache contains the block orders of the last diff and of the last step.
	rpoCache map[pipeline.StepID]analysis.RPO

	// replay is set if the timeline replays a pass of a compilation. replayCheck compares its result with the compiler's dump.
	replay      *compilation.Replay
	replayCheck *compilation.ReplayComparison

	breakpointHits adt.BitSet
	// report is nil until the verifier has finished. persistentFindings contains its errors that outlast their pass.
	report             *validate.Report
	persistentFindings []validate.Finding
	// lastFinding is the finding that NextError went to last.
	lastFinding findingVisit
	// values is nil unless interpreter results are shown.
	values *Values
	// failsFileCheck is true once the input is known to fail one of its CHECK directives.
	failsFileCheck bool
}

func newStepModel(s *Session) *stepModel {
	timeline := s.timeline
	m := &stepModel{Session: s, replay: compilation.ReplayOf(timeline.Unit)}
	instrCount := int(timeline.FinalState.InstrLimit())
	waitForLayout := parallel.Start(instrCount, func() {
		m.cfgLayout = layOutTimeline(timeline)
		m.rpoCache = map[pipeline.StepID]analysis.RPO{timeline.Last(): analysis.ReversePostOrder(timeline.FinalState)}
	})
	defer waitForLayout()
	waitForUniformity := parallel.Start(instrCount, timeline.Uniformity.Precompute)
	defer waitForUniformity()
	m.comparer = timeline.NewRandomAccessComparer()
	if m.replay != nil {
		m.replayCheck = m.replay.Compare(timeline.FinalState)
	}
	m.buildOutline()
	return m
}

func layOutTimeline(timeline *pipeline.Timeline) *graph.Layout {
	var edges []graph.Edge
	for from, to := range explain.AllEdges(timeline) {
		edges = append(edges, graph.Edge{From: from, To: to})
	}
	return graph.New(explain.AllBlocks(timeline), edges)
}

func (m *stepModel) passConfig() pipeline.PassConfig { return m.timeline.Unit.Config }

func (m *stepModel) loadDiff() *diff.Diff { return m.comparer.Diff(m.BaseStep(), m.step) }

func (m *stepModel) explainStep() Explanation {
	if m.step == 0 {
		return Explanation{}
	}
	return Explanation{Content: explain.Step(m.timeline, m.step)}
}

func (m *stepModel) HasStack() bool { return false }

func (m *stepModel) Stack() []StackRow { return nil }

func (m *stepModel) sideNames() []string { return nil }

func (m *stepModel) showsNoise() bool { return false }

func (m *stepModel) DiffStatus() style.Line { return nil }

func (m *stepModel) CompilerStatus(int) []style.Line { return nil }

func (m *stepModel) IsOneSided() bool { return m.isAtInput() }

func (m *stepModel) CFGLayout() *graph.Layout { return m.cfgLayout }

func (m *stepModel) Values() *Values { return m.values }

// ReversePostOrders reuses the orders of the previous diff, which usually shares a state with this one.
func (m *stepModel) ReversePostOrders(hasSameEdges bool) [2]analysis.RPO {
	steps, states := [2]pipeline.StepID{m.BaseStep(), m.step}, m.States()
	findOrder := func(side Side) analysis.RPO {
		if order, found := m.rpoCache[steps[side]]; found {
			return order
		}
		if order, found := m.rpoCache[steps[side.Other()]]; found && hasSameEdges {
			return order
		}
		return analysis.ReversePostOrder(states[side])
	}
	after := findOrder(After)
	before := after
	if !hasSameEdges {
		before = findOrder(Before)
	}
	last := m.timeline.Last()
	m.rpoCache = map[pipeline.StepID]analysis.RPO{last: m.rpoCache[last], steps[Before]: before, steps[After]: after}
	return [2]analysis.RPO{before, after}
}

func (m *stepModel) RegName(selection Selection) string {
	return m.timeline.FinalState.RegName(selection.Reg)
}

func (m *stepModel) Uniformity(side Side, r target.Reg) pipeline.RegUniformity {
	timeline, step := m.timelineOf(side)
	return timeline.Uniformity.LookupAtStep(r, step)
}

func (m *stepModel) SourceLocation(selection Selection) (mir.SourceLocation, bool) {
	return m.timeline.SourcePosition(selection.Instr)
}

func (m *stepModel) StepSelection(id pipeline.StepID) Selection {
	switch step := m.timeline.Step(id); {
	case id > 0 && (step.Rule.IsBlockRule || step.Instr == mir.NoInstr):
		return Selection{Block: step.Block}
	case step.Reg.IsVirtual():
		return Selection{Reg: step.Reg}
	default:
		return Selection{State: m.timeline.FinalState, Instr: step.Instr}
	}
}

func (m *stepModel) Inspector() Inspector {
	switch pass := m.timeline.PassAt(m.step); {
	case pass != nil && pass.Panel != nil:
		return PanelInspector
	case len(m.timeline.Unit.Passes) == 0 || m.timeline.Unit.HasWorklist():
		return WorklistInspector
	case m.step > 0 && m.timeline.Step(m.step).Rule.Kind == pipeline.KindDiverge:
		return WorklistInspector // of the uniformity analysis
	}
	return OperandsInspector
}

func (m *stepModel) Exporter(format export.Format) func() ([]byte, error) {
	timeline, baseStep, step := m.timeline, m.BaseStep(), m.step
	if c := m.comparison; c != nil {
		return func() ([]byte, error) {
			return format.RenderComparison(timeline, c.step, c.diff, c.Names[Before], c.Names[After])
		}
	}
	return func() ([]byte, error) { return format.Render(timeline, baseStep, step) }
}

func (m *stepModel) poll() Msg {
	if m.checkJob != nil {
		return m.updateValues()
	}
	m.checkJob = new(Job)
	return Batch{m.checkEquivalence(m.checkJob), m.verify(m.checkJob)}
}
