package pipeline

import (
	"slices"
	"sync"

	"mirstep/mir"
	"mirstep/mir/parallel"
	"mirstep/mir/uniformity"
)

// Record runs the passes and returns their timeline. If a pass fails, the timeline holds the error and the steps up to it.
func (u *Unit) Record() *Timeline {
	t, editor := u.newTimeline()
	r, llc := u.newPassContext(editor, u.Config).trackBugSites(), &llcComparisonRun{timeline: t}
	r.timeline, r.OnReplace, r.onBugAvoided = t, r.trackReplacement, llc.start
	waitForAnalysis := t.startInputAnalysis()
	t.Err = u.runPasses(r)
	t.FinalState.Layout() // computed now, since the state is read-only from here on
	t.ancestors, t.warnings = r.ancestors, sync.OnceValue(t.findWarnings)
	llc.markAvoidedBugs(r.bugSites)
	waitForAnalysis()
	return t
}

func needsInputCopy(passes []*Pass) bool {
	return slices.ContainsFunc(passes, func(p *Pass) bool { return p.NeedsInputCopy })
}

func (u *Unit) newTimeline() (*Timeline, *mir.Editor) {
	f, capacity := u.Function, 2*u.Function.InstrLimit()
	// The register bank passes take more than two steps per instruction, and growing a full table of steps is slow.
	const maxSpareSteps = 1 << 19
	t := &Timeline{Unit: u, FinalState: f, steps: f.AllocScratch[Step](1, capacity+min(capacity, maxSpareSteps)), causes: f.AllocScratch[Cause](0, capacity),
		notes: f.AllocScratch[Note](0, capacity), worklistEntries: f.AllocScratch[WorklistEntry](0, capacity), decidingSteps: f.AllocScratch[StepID](0, 4*f.NumVirtRegs())}
	t.extrasArena = f.Arena[stepExtras]()
	t.steps[0].instrsEnd, t.journal = mir.InstrID(f.InstrLimit()), &journalSource{timeline: t, input: sync.OnceValue(u.Origin.Reparse), final: f}
	t.Source, t.Uniformity = t.journal, newUniformityInfo(t)
	if !u.SkipJournal || needsInputCopy(u.Passes) {
		input := u.retain(f.Clone())
		t.journal.input = func() *mir.Function { return input }
	}
	if u.SkipJournal {
		return t, mir.NewEditor(f)
	}
	u.journal = journalPool.Get().(*mir.Journal)
	t.journal.journal = u.journal
	return t, mir.NewRecordingEditor(f, u.journal)
}

// startInputAnalysis sets up the uniformity analysis of the input. If that is certain to be queried, it runs concurrently with
// the passes.
func (t *Timeline) startInputAnalysis() (wait func()) {
	u, size := t.Unit, t.FinalState.InstrLimit()
	input := t.Input
	check := func() error {
		if len(u.Passes) > 0 && !u.IsTraced() { // the loader has checked the input of a built-in pass
			return nil
		}
		return input().CheckParsedInstrs()
	}
	t.Uniformity.ofInput = sync.OnceValue(func() *uniformity.Result { return ComputeUniformity(u.Subtarget, input(), check) })
	if isNeeded := u.NeedsUniformity && u.HasWorklist() || slices.ContainsFunc(u.Passes, func(p *Pass) bool { return p.NeedsUniformity }); !isNeeded || !parallel.HasIdleCore(size) {
		return func() {}
	}
	view := t.Input().ReadOnlyView()
	input = func() *mir.Function { return view }
	return parallel.Start(size, func() { t.Uniformity.ofInput() })
}
