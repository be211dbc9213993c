package equiv

// Running both versions on one input, and deciding whether a mismatch is a difference.

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"mirstep/mir"
	"mirstep/mir/adt"
)

// A version is one of the two functions of a comparison.
type version struct {
	f       *mir.Function
	program Program
	trace   Trace
	// runCounts holds by InstrID the number of runs that executed an instruction before a compared event.
	runCounts []int32
	// reached holds every instruction that has run, including those after the last compared event.
	reached adt.BitSet
}

// A versionPair runs two versions on the same inputs.
type versionPair struct {
	before, after *version
	// steps is the total over all runs of both versions.
	steps int
	// inconclusiveReasons lists the uncertainties that can leave the comparison without a verdict.
	inconclusiveReasons []Uncertainty
}

func newVersionPair(before, after *mir.Function, interpretBefore, interpretAfter Interpreter) (p *versionPair, err error) {
	p = &versionPair{before: &version{f: before}, after: &version{f: after}, inconclusiveReasons: []Uncertainty{Aliasing, FrameLowering, NoSemantics}}
	p.before.program, err = interpretBefore(before)
	if err != nil {
		return nil, err
	}
	p.after.program, err = interpretAfter(after)
	if err != nil {
		return nil, err
	}
	changed := findChanged(before, after)
	for n, v := range p.versions() {
		v.trace.Changed, v.runCounts = changed[n], make([]int32, v.f.InstrLimit())
	}
	if !hasSameStackReferences(before, after) {
		p.inconclusiveReasons = slices.Insert(p.inconclusiveReasons, 1, StackAddress)
	}
	return p, nil
}

func (p *versionPair) versions() [2]*version { return [2]*version{p.before, p.after} }

const (
	// maxSlowdown allows the later version to serialize every instruction in a loop over the lanes.
	maxSlowdown = 16 * MaxLanes
	// maxEventGrowth allows the later version to store each word byte by byte, twice.
	maxEventGrowth = 8
)

// runBoth executes both versions, and returns the mismatch of the lowest lane that has one, or nil. Undefined and Misaligned are
// tracked only in the earlier version. In the later one their concrete bits are compared, and differ from a defined value.
func (p *versionPair) runBoth(in *Input, tracked Uncertainty) *Difference {
	before, after := &p.before.trace, &p.after.trace
	// Most long loops do not terminate, so only a few runs get a high MaxIdleSteps.
	before.reset(p.before.f, runStepLimit(p.before.f), tracked).MaxIdleSteps = 160 << (2 * bits.TrailingZeros64(in.Bits(4)|4))
	p.before.program.Run(in, before)
	after.reset(p.after.f, maxSlowdown*(before.Steps+1), tracked&^(Undefined|Misaligned))
	if !before.Ended {
		after.Goal = before
	}
	after.MaxEvents = maxEventGrowth * (before.EventCount + MaxLanes*MaxLanes)
	p.after.program.Run(in, after)
	p.steps += before.Steps + after.Steps
	for lane := range MaxLanes {
		if m, differs := compareLane(before, after, lane); differs {
			return &Difference{Input: in, Lane: lane, events: m}
		}
	}
	if before.Ended && !after.Ended && !after.Aborted {
		return &Difference{Input: in, Lane: before.findBusiestLane(), events: mismatch{noEvent, noEvent}}
	}
	return nil
}

// checkInput compares the versions on one input. A mismatch is a difference only if it remains with every uncertainty tracked.
//
// A mismatch that depends on undefined values or on an invalid input is ignored, unless both versions branch on an undefined
// value, which hides everything after the branch. In that case, and for a mismatch that depends on another uncertainty,
// uncheckedReason says why there is no verdict.
func (p *versionPair) checkInput(in *Input) (d *Difference, uncheckedReason error) {
	if p.runBoth(in, 0) == nil {
		return nil, nil
	}
	for n, v := range p.versions() {
		v.trace.OtherCalls = map[uint64]bool{}
		for _, call := range p.versions()[1-n].trace.OpaqueCalls {
			v.trace.OtherCalls[call] = true
		}
	}
	tracked := Undefined | Misaligned | InvalidInput
	if p.runBoth(in, tracked) == nil {
		if p.before.trace.Aborted && p.before.abortsOnUndefined(in) && p.after.abortsOnUndefined(in) {
			return nil, errUndefinedControl
		}
		return nil, nil
	}
	allTracked := tracked
	for _, reason := range p.inconclusiveReasons {
		allTracked |= reason
	}
	d = p.runBoth(in, allTracked)
	if d != nil {
		return d, nil
	}
	// With the last reason added, tracked equals allTracked, so the search succeeds.
	n := slices.IndexFunc(p.inconclusiveReasons, func(reason Uncertainty) bool {
		tracked |= reason
		return p.runBoth(in, tracked) == nil
	})
	return nil, p.explainInconclusive(p.inconclusiveReasons[n])
}

var errUndefinedControl = errors.New("a difference follows a branch or an address that depends on an undefined value")

// abortsOnUndefined reports whether the version's control flow or addresses depend on an undefined value on an input.
func (v *version) abortsOnUndefined(in *Input) bool {
	v.program.Run(in, v.trace.reset(v.f, runStepLimit(v.f), Undefined))
	return v.trace.Aborted
}

var inconclusiveFormats = map[Uncertainty]string{
	Aliasing:      "the versions differ only where different IR pointers overlap, which alias analysis may have ruled out: %s",
	FrameLowering: "a difference follows a changed prologue or spill, which is not modelled: %s",
	StackAddress:  "a difference depends on the layout of the stack frame, which is not modelled: %s",
	NoSemantics:   "a difference depends on a changed instruction without semantics: %s",
}

func (p *versionPair) explainInconclusive(reason Uncertainty) error {
	origin := p.after
	if origin.trace.Origins[reason] == mir.NoInstr {
		origin = p.before
	}
	return fmt.Errorf(inconclusiveFormats[reason], origin.formatInstr(origin.trace.Origins[reason]))
}

// formatInstr returns an instruction without its memory operands.
func (v *version) formatInstr(i mir.InstrID) string {
	text, _, _ := strings.Cut(v.f.InstrText(i), " :: ")
	return text
}
