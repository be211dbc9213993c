// Package equiv runs two versions of a function on the same seeded inputs, and compares the observable behaviour of each SIMD
// lane. It can find a difference, but cannot prove that there is none. A target supplies the Interpreter.
package equiv

import (
	"errors"
	"fmt"

	"mirstep/mir"
	"mirstep/mir/format"
)

// A Verdict is the result of comparing two versions.
type Verdict struct {
	// UncheckedReason, if not nil, says why there is no verdict.
	UncheckedReason error
	// InputCount is the number of inputs on which the run returned, or had an event before its step limit.
	InputCount int
	// ChangedCount is the number of instructions that a diff of the versions shows. ExecutedCount is how many of them ran.
	ChangedCount, ExecutedCount int
	Difference                  *Difference
	// Input is the input that shows the difference, or else the one that executed the most instructions.
	Input *Input
	// Lane is the lane of the difference, or else the one with the most events on Input.
	Lane int
}

func (v *Verdict) String() string {
	switch {
	case v.UncheckedReason != nil:
		return "not checked: " + v.UncheckedReason.Error()
	case v.Difference != nil:
		return v.Difference.String()
	case v.ChangedCount == 0:
		return "equivalent on " + format.Count(v.InputCount, "input") + ", and no instruction changed"
	}
	return fmt.Sprintf("equivalent on %s, %d%% of changed instructions executed", format.Count(v.InputCount, "input"), v.ExecutedPercent())
}

// ExecutedPercent returns the percentage of the changed instructions that ran, rounded down. It is 100 if none changed.
func (v *Verdict) ExecutedPercent() int {
	return 100 * max(v.ExecutedCount, 1-v.ChangedCount) / max(v.ChangedCount, 1)
}

const (
	maxRuns = 512
	// targetRunCount is how often each changed instruction must run before the search for inputs that reach it stops.
	targetRunCount = 64
)

func runStepLimit(f *mir.Function) int { return 3000 + 8*f.InstrLimit() }

func totalStepLimit(f *mir.Function) int {
	return 100_000 + min(150*f.InstrLimit(), 3_000_000+10*f.InstrLimit())
}

// addCoverage adds the last run to runCounts. It returns the number of instructions that ran before a compared event, and whether
// the run reached an instruction that few runs have.
func (v *version) addCoverage() (executed int, isRare bool) {
	for i, step := range v.trace.FirstStep {
		if step != 0 && !v.reached.Has(i) {
			v.reached.Add(i)
			isRare = true
		}
		if step != 0 && (v.trace.Ended || int(step) <= v.trace.LastEventStep) {
			executed, isRare = executed+1, isRare || v.runCounts[i] < 2
			v.runCounts[i]++
		}
	}
	return executed, isRare
}

// countChanged counts the changed instructions of both versions that at least minRuns runs executed.
func (p *versionPair) countChanged(minRuns int32) (count int) {
	for _, v := range p.versions() {
		for i := range v.trace.Changed.All() {
			if v.runCounts[i] >= minRuns {
				count++
			}
		}
	}
	return count
}

// Compare runs both versions on a bounded number of inputs. It stops early when shouldContinue returns false.
func Compare(before, after *mir.Function, interpretBefore, interpretAfter Interpreter, shouldContinue func() bool) *Verdict {
	p, err := newVersionPair(before, after, interpretBefore, interpretAfter)
	if err != nil {
		return &Verdict{UncheckedReason: err}
	}
	v, constants, maxExecuted := &Verdict{ChangedCount: p.countChanged(0)}, collectConstants(p.before, p.after), 0
	var corpus []*Input
	for run := 1; run <= maxRuns && p.steps < totalStepLimit(before) && shouldContinue(); run++ {
		in := &Input{Number: run, seed: HashCombine(1, uint64(run))<<4 | uint64(run-1)&15, constants: constants}
		if run > len(distributions) && run%4 != 0 && len(corpus) > 0 && p.countChanged(targetRunCount) < v.ChangedCount {
			in = corpus[len(corpus)-1-int(in.Bits(0)%uint64(min(len(corpus), 4)))].mutate(run)
		}
		difference, uncheckedReason := p.checkInput(in)
		if difference != nil {
			p.describeDifference(difference)
			return &Verdict{InputCount: v.InputCount, ChangedCount: v.ChangedCount, Difference: difference, Input: in, Lane: difference.Lane}
		}
		if v.UncheckedReason == nil {
			v.UncheckedReason = uncheckedReason
		}
		executed, isRare := p.before.addCoverage()
		p.after.addCoverage()
		if isRare {
			corpus = append(corpus, in)
		}
		if executed > 0 {
			v.InputCount++
		}
		if executed > maxExecuted {
			v.Input, v.Lane, maxExecuted = in, p.before.trace.findBusiestLane(), executed
		}
	}
	v.ExecutedCount = p.countChanged(1)
	switch {
	case v.UncheckedReason != nil:
	case v.InputCount == 0 && p.before.trace.Aborted:
		v.UncheckedReason = errors.New("control flow or an address in the earlier version depends on an undefined value")
	case v.InputCount == 0:
		v.UncheckedReason = fmt.Errorf("no input returns or has an observable effect within %d steps", runStepLimit(before))
	case v.ExecutedCount == 0 && v.ChangedCount > 0:
		v.UncheckedReason = fmt.Errorf("no changed instruction was executed on %s", format.Count(v.InputCount, "input"))
	}
	return v
}
