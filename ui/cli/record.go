package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"sync"

	"mirstep/mir"
	"mirstep/pipeline"
	"mirstep/pipeline/explain"
	"mirstep/pipeline/loader"
	"mirstep/pipeline/validate"
)

// selectStep returns the step of t that -step selects, or the last.
func (v *invocation) selectStep(t *pipeline.Timeline) (pipeline.StepID, error) {
	if v.flags.Step == nil {
		return t.Last(), nil
	}
	return *v.flags.Step, t.ValidateStep(*v.flags.Step)
}

// recording is the timeline of one function, with the results of -step and -verify-machineinstrs.
type recording struct {
	*pipeline.Timeline
	// step is that of -step, or the last.
	step pipeline.StepID
	// report is nil unless a flag needs it.
	report *validate.Report
}

// A recordingParts is a set of optional parts of a recording. Each takes time to compute.
type recordingParts uint8

const (
	withJournal       recordingParts = 1 << iota // the journal, for intermediate states and events
	withLLCComparison                            // the steps at which llc differs
	withUniformity                               // uniformity

	withAll = withJournal | withLLCComparison | withUniformity
)

// needsRecording reports whether a flag requires a recorded timeline.
func (v *invocation) needsRecording(in *loader.Input) bool {
	return v.flags.Verify || v.flags.VerifyBehaviour || v.flags.Step != nil || len(in.Config.FlippedRegs) > 0
}

// printTimelines is printEach for the commands that need the steps. It applies -step, -flip and the verifiers.
func (v *invocation) printTimelines(in *loader.Input, fileWriter *mir.FileWriter, parts recordingParts, render func(*recording) (io.WriterTo, error)) error {
	var flipped sync.Map
	checkFlips := func() error {
		for _, name := range in.Config.FlippedRegs {
			if _, found := flipped.Load(name); !found {
				return fmt.Errorf("-flip: %s is not defined by a copy that the pass scores", name)
			}
		}
		return nil
	}
	verifies := v.flags.Verify || v.flags.VerifyBehaviour
	keepsNoEdits := parts&withJournal == 0 && !verifies && len(v.flags.Breakpoints) == 0
	return v.printEach(in, fileWriter, checkFlips, func(unit *pipeline.Unit) (io.WriterTo, error) {
		unit.SkipLLCComparison, unit.NeedsUniformity = parts&withLLCComparison == 0 && !verifies, parts&withUniformity != 0
		unit.SkipJournal = keepsNoEdits
		t := &recording{Timeline: unit.Record()}
		for _, name := range in.Config.FlippedRegs {
			if explain.IsFlipped(t.Timeline, name) {
				flipped.Store(name, true)
			}
		}
		var err error
		t.step, err = v.selectStep(t.Timeline)
		if err != nil {
			return nil, err
		}
		failure := t.Err
		if v.flags.Verify || slices.Contains(v.flags.Breakpoints, explain.OnVerifierError) {
			t.report = validate.Verify(t.Timeline, func(pipeline.StepID) bool { return true })
		}
		if v.flags.Verify && failure == nil {
			failure = t.firstVerifierError()
			if unchecked := t.report.SkipReason; unchecked != "" {
				fmt.Fprintf(&unit.Report, "mirstep: @%s: %s\n", t.FinalState.Name, unchecked)
			}
			for _, w := range t.Warnings() {
				fmt.Fprintln(&unit.Report, "mirstep:", t.FinalState.ErrorAt(t.Step(w.Step).Instr, "warning: @%s: %s", t.FinalState.Name, w.Message(t.Timeline)))
			}
		}
		if v.flags.VerifyBehaviour && failure == nil {
			failure = t.verifyBehaviour()
		}
		text, err := render(t)
		return text, cmp.Or(err, failure)
	})
}

func (t *recording) firstVerifierError() error {
	if unknown := t.FinalState.UnknownNameError(); unknown != nil {
		return unknown
	}
	survivors := t.report.PersistentFindings()
	switch len(survivors) {
	case 0:
		return nil
	case 1:
		return validate.NewFindingError(t.Timeline, survivors[0])
	}
	return fmt.Errorf("%w\n%d more verifier errors follow", validate.NewFindingError(t.Timeline, survivors[0]), len(survivors)-1)
}
