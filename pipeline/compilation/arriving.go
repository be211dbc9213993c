package compilation

import (
	"context"
	"time"

	"mirstep/mir/dump"
	"mirstep/pipeline"
	"mirstep/pipeline/compiler"
)

// MatchArrivingSteps calls visit with the match of each changing step of a live run as its dumps arrive, until ctx is done or
// visit returns false. The compiler uses one core, so this is done by the time that it ends.
func (c *Compilation) MatchArrivingSteps(ctx context.Context, visit func(*Dumps, pipeline.StepID, *dump.Match) bool) {
	if _, isLive := c.recording.(*liveRun); !isLive {
		return
	}
	start := time.Now()
	wait := func() {
		select {
		case <-ctx.Done():
		case <-time.After(4 * compiler.ChoosePollInterval(start)):
		}
	}
	var titles []string
	findDumps := func(index int) *Dumps {
		if index >= len(titles) {
			return nil
		}
		t, _ := c.Timeline(titles[index]) // WaitForTimelines reports the error
		if t == nil {
			return nil
		}
		return DumpsOf(t)
	}
	hasMachineCode := func(d *Dumps) bool { return d != nil && d.Steps[d.lastStep()].After.Syntax == dump.Machine }
	for index, next := 0, pipeline.StepID(1); ctx.Err() == nil; {
		if index+1 >= len(titles) && len(c.Functions()) > 0 {
			titles = c.selectFunctions()
		}
		// A function is most likely complete once the next one is being compiled.
		isComplete, d := hasMachineCode(findDumps(index+1)), findDumps(index)
		if d != nil {
			for id, match := range d.MatchSteps(StepRange(next, d.lastStep(), 1)) {
				if match.Err != nil || ctx.Err() != nil || match.Match != nil && !visit(d, id, match.Match) {
					return
				}
			}
			next = max(next, d.lastStep()+1)
		}
		if isComplete {
			index, next = index+1, 1
		} else {
			wait()
		}
	}
}
