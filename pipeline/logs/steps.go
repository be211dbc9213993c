package logs

// This file derives a function's state before and after each pass from its sequence of dumps.

import (
	"slices"

	"mirstep/mir/dump"
)

// A passEvent records what one banner reports about one function.
type passEvent struct {
	pass *Pass
	Dump
	point  dumpPoint
	status dumpStatus
}

// A dumpPoint is the position of a dump relative to its pass.
type dumpPoint uint8

const (
	afterPass dumpPoint = iota
	beforePass
	atStart
	unknownPoint
)

// A dumpStatus states how much of the function the log prints for a pass.
type dumpStatus uint8

const (
	fullDump dumpStatus = iota
	omittedUnchanged
	fragmentDump // a loop or a region
	missingDump
	ignoredPass // an adaptor or a pass manager
)

// A Step is one execution of a pass on a function.
type Step struct {
	Pass *Pass
	// Occurrence numbers the executions of Pass, from 1. IsRepeated is true if there is more than one.
	Occurrence int
	IsRepeated bool
	// Before equals After if the pass changed nothing, or if LacksDump is true.
	Before, After Dump
	// LacksDump is true if the log has no dump of the whole function after the pass.
	LacksDump bool
	// MergedPasses lists the passes without a dump since the previous dump. This step includes their changes.
	MergedPasses []*Pass
	// HasGap is true if passes that the log does not name may have run since the previous dump.
	HasGap bool
}

// HasChanges reports whether Before and After differ in any text, including the noise that diffs hide.
func (b *Step) HasChanges() bool { return b.Before.Hash != b.After.Hash }

var (
	unnamedPasses = &Pass{Name: "passes not in the log"}
	// InputPass is the Pass of an initial state that no pass produced.
	InputPass = &Pass{Name: "input"}
)

// A stepBuilder converts a function's events to steps.
type stepBuilder struct {
	steps        []Step
	hasAllPasses bool
	// awaitsAfterDump is true while the last step has had a "Before" dump and no "After" dump.
	awaitsAfterDump bool
	// passesWithoutDump lists the passes since the last dump that may have changed the function.
	passesWithoutDump []*Pass
}

func buildSteps(events []passEvent, hasAllPasses bool) []Step {
	b := &stepBuilder{steps: make([]Step, 0, len(events)+1), hasAllPasses: hasAllPasses}
	hasOnlyFragments := !slices.ContainsFunc(events, func(event passEvent) bool { return event.status == fullDump })
	for _, event := range events {
		if hasOnlyFragments && event.status == fragmentDump {
			event.status, event.Hash = fullDump, event.computeHash()
		}
		b.addEvent(event)
	}
	executionCounts := make(map[*Pass]int, len(b.steps))
	for n := range b.steps {
		executionCounts[b.steps[n].Pass]++
		b.steps[n].Occurrence = executionCounts[b.steps[n].Pass]
	}
	for n := range b.steps {
		b.steps[n].IsRepeated = executionCounts[b.steps[n].Pass] > 1
	}
	return b.steps
}

func (b *stepBuilder) lastStep() *Step { return &b.steps[len(b.steps)-1] }

func (b *stepBuilder) addEvent(event passEvent) {
	if len(b.steps) == 0 {
		if event.status != fullDump {
			return
		}
		b.steps = append(b.steps, Step{Pass: event.pass, Before: event.Dump, After: event.Dump})
		if event.point != afterPass && (event.point != unknownPoint || event.pass.Name == "") {
			b.lastStep().Pass = InputPass
		}
		if event.point != beforePass {
			return
		}
	}
	state := b.lastStep().After
	// A module pass prints IR even after instruction selection, which shows nothing of the machine code.
	if event.status == fragmentDump || event.status == fullDump && event.Syntax == dump.IR && state.Syntax == dump.Machine {
		event.status = missingDump
	}
	isSamePass := b.lastStep().Pass == event.pass
	switch {
	case event.point == beforePass && event.status == fullDump && event.Hash != state.Hash && !b.lastStep().LacksDump:
		b.beginStep(unnamedPasses)
		fallthrough
	case event.point == beforePass && event.status == fullDump && b.lastStep().LacksDump:
		b.lastStep().HasGap = !b.hasAllPasses
		b.finishStep(event.Dump)
		fallthrough
	case event.point == beforePass:
		b.beginStep(event.pass)
		b.lastStep().HasGap, b.awaitsAfterDump = event.status != fullDump && !b.hasAllPasses, true
		return
	case event.point != afterPass && event.Hash == state.Hash:
		return
	case isSamePass && b.awaitsAfterDump:
	case isSamePass && !b.lastStep().LacksDump && (event.status == omittedUnchanged || event.Hash == state.Hash):
		return // two flags printed the same execution
	case event.point == afterPass:
		b.beginStep(event.pass)
	default:
		b.beginStep(unnamedPasses)
	}
	b.awaitsAfterDump = false
	switch event.status {
	case fullDump:
		b.finishStep(event.Dump)
	case omittedUnchanged:
		b.lastStep().LacksDump, b.passesWithoutDump = false, b.passesWithoutDump[:len(b.passesWithoutDump)-1]
	}
}

// beginStep appends a step for pass. It has LacksDump set until finishStep supplies a dump.
func (b *stepBuilder) beginStep(pass *Pass) {
	state := b.lastStep().After
	b.steps, b.passesWithoutDump = append(b.steps, Step{Pass: pass, Before: state, After: state, LacksDump: true, HasGap: !b.hasAllPasses}), append(b.passesWithoutDump, pass)
}

// finishStep attributes all changes since the previous dump to the last step.
func (b *stepBuilder) finishStep(after Dump) {
	last := b.lastStep()
	last.After, last.LacksDump = after, false
	if last.HasChanges() {
		for _, pass := range b.passesWithoutDump {
			if pass != last.Pass && !slices.Contains(last.MergedPasses, pass) {
				last.MergedPasses = append(last.MergedPasses, pass)
			}
		}
	}
	b.passesWithoutDump = b.passesWithoutDump[:0]
}
