package pipeline

import (
	"io"
	"sync/atomic"

	"mirstep/mir"
	"mirstep/mir/parallel"
)

// An llcComparisonRun runs the passes again with llc's configuration, once a recorded step avoids a bug.
// Whether llc 22 triggers the bug there can depend on its worklist order.
type llcComparisonRun struct {
	timeline      *Timeline
	context       *PassContext
	wait          func()
	recordedSites atomic.Pointer[map[bugSite]bool]
}

func (s *llcComparisonRun) start() {
	u := s.timeline.Unit
	if s.wait != nil || u.SkipLLCComparison {
		return
	}
	cloneInput := s.timeline.Input().DeferredClone()
	s.wait = parallel.Start(s.timeline.Input().InstrLimit(), func() {
		s.context = u.newPassContext(mir.NewEditor(cloneInput()), NewLLCConfig(u.Passes)).trackBugSites()
		s.context.Report, s.context.recordedSites = io.Discard, &s.recordedSites
		_ = u.runPasses(s.context) // the sites before a failure still count
		s.context.Release()
	})
}

// markAvoidedBugs changes BugLatent to BugAvoided for each step whose bug site llc reaches too. sites are those of the recorded
// run.
func (s *llcComparisonRun) markAvoidedBugs(sites map[bugSite]bool) {
	if s.wait == nil {
		return
	}
	s.recordedSites.Store(&sites)
	s.wait()
	for t, id := s.timeline, StepID(0); id <= t.Last(); id++ {
		if step := t.Step(id); step.BugStatus() == BugLatent && s.context.bugSites[bugSite{step.Bug(), t.ancestors[step.Instr]}] {
			step.extras.bugStatus, t.AvoidedBugSteps = BugAvoided, append(t.AvoidedBugSteps, id)
		}
	}
}

// trackBugSites makes r record where bugs apply, so that it can be compared with another run. It returns r.
func (r *PassContext) trackBugSites() *PassContext {
	r.bugSites, r.ancestors = map[bugSite]bool{}, r.AllocScratch[mir.InstrID](r.InstrLimit(), 4*r.InstrLimit())
	for i := range r.ancestors {
		r.ancestors[i] = mir.InstrID(i)
	}
	return r
}

func (r *PassContext) stopIfAllSitesReached() {
	recorded := r.recordedSites.Load()
	if recorded == nil || len(r.bugSites) < len(*recorded) {
		return
	}
	r.comparedSiteCount = len(r.bugSites)
	for site := range *recorded {
		if !r.bugSites[site] {
			return
		}
	}
	panic(UnsupportedError{})
}
