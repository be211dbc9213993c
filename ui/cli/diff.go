package cli

import (
	"cmp"
	"fmt"
	"io"

	"mirstep/mir/diff"
	"mirstep/mir/dump"
	"mirstep/mir/parallel"
	"mirstep/pipeline"
	"mirstep/pipeline/loader"
)

// diff prints the changes of each built-in pass.
func (v *invocation) diff(in *loader.Input) error {
	v.printsDiff = true
	if v.needsRecording(in) {
		return v.printTimelines(in, nil, withJournal, func(t *recording) (io.WriterTo, error) {
			return parallel.Render(t.FinalState.InstrLimit(), func(out io.Writer) error {
				for diff := range t.PassDiffs(t.step) {
					if err := writeDiff(out, diff); err != nil {
						return err
					}
				}
				return nil
			})
		})
	}
	return v.withOutput(func(out *output) error {
		return v.printEachTo(out, in, nil, nil, func(unit *pipeline.Unit) (io.WriterTo, error) { return diffWithoutSteps(out, in, unit) })
	})
}

// diffWithoutSteps formats the diff of each pass but the last while the next pass runs.
// It writes those to out if the input has one function, and buffers them otherwise.
func diffWithoutSteps(out io.Writer, in *loader.Input, unit *pipeline.Unit) (io.WriterTo, error) {
	var last *pipeline.PassDiff
	var earlierErr error
	earlier, finish := parallel.NewBuffer(), func() {}
	if len(in.Functions) > 1 {
		out = earlier
	}
	failure := unit.RunWithDiffs(func(diff pipeline.PassDiff, isLast bool) {
		finish()
		if isLast {
			last = &diff
		} else {
			finish = parallel.Start(diff.After.InstrLimit(), func() { earlierErr = cmp.Or(earlierErr, writeDiff(out, diff)) })
		}
	})
	text, err := parallel.Render(unit.Function.InstrLimit(), func(out io.Writer) error {
		if _, err := earlier.WriteTo(out); err != nil || last == nil {
			return err
		}
		return writeDiff(out, *last)
	})
	return text, cmp.Or(earlierErr, err, failure)
}

func writeDiff(out io.Writer, diff pipeline.PassDiff) error {
	if len(diff.Added)+len(diff.Removed)+len(diff.Changed) == 0 {
		return nil
	}
	_, err := fmt.Fprintf(out, "*** @%s, %s: %s\n", diff.After.Name, diff.Pass, countChanges(diff.Diff))
	return cmp.Or(err, diff.WriteUnified(out, "before", "after"))
}

func countChanges(diff *diff.Diff) dump.Counts {
	return dump.Counts{Added: len(diff.Added), Removed: len(diff.Removed), Changed: len(diff.Changed),
		AddedBlocks: len(diff.After.Layout()) - len(diff.Before.Layout())}
}
