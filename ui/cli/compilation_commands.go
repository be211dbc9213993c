package cli

// trace, diff and why on the passes of a compiler's run.

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"mirstep/mir/dump"
	"mirstep/mir/format"
	"mirstep/mir/parallel"
	"mirstep/pipeline"
	"mirstep/pipeline/compilation"
	"mirstep/pipeline/explain"
)

// A stepChanges describes the changes of one pass.
type stepChanges struct {
	dump.Counts
	// match is nil if the dumps are equal, or if the step was prepared. hunks is then its diff, if the command prints that.
	match *dump.Match
	hunks []byte
}

// maxPreparedSize is the number of bytes of diffs that are held in memory until the compiler ends.
const maxPreparedSize = 128 << 20

// prepareSteps does the work of trace, or of diff if printsDiff is true, for the steps of c that arrive until ctx is done.
func (v *invocation) prepareSteps(ctx context.Context, c *compilation.Compilation, printsDiff bool) {
	size := 0
	v.preparedSteps = map[compilation.DiffKey]stepChanges{}
	c.MatchArrivingSteps(ctx, func(d *compilation.Dumps, id pipeline.StepID, match *dump.Match) bool {
		changes := stepChanges{Counts: match.Counts}
		if match.Differs(v.flags.Detail) && printsDiff {
			changes.hunks = match.AppendText(nil, v.flags.Detail)
		} else if match.Differs(v.flags.Detail) {
			d.FindWarnings(id)
		}
		v.preparedSteps[d.DiffKey(id-1, id)], size = changes, size+cap(changes.hunks)
		return size < maxPreparedSize
	})
}

func (v *invocation) tracePasses(timelines []*pipeline.Timeline) error {
	listRoles := make(map[*pipeline.Timeline]func() []string, len(timelines))
	for _, t := range timelines {
		listRoles[t] = sync.OnceValue(compilation.DumpsOf(t).ListRoles)
	}
	return v.printMatches(timelines, func(out []byte, t *pipeline.Timeline, id pipeline.StepID, changes stepChanges) []byte {
		d := compilation.DumpsOf(t)
		switch {
		case v.flags.JSON && id > 0:
			return newPassRecord(d, id, listRoles[t]()[id], changes.match, v.flags.Detail).appendLine(out)
		case v.flags.JSON:
			return out
		case id == 0:
			return fmt.Appendf(out, "@%s  %s\n", d.FunctionLabel(d.Function), format.Count(int(t.Last()), "pass"))
		case len(v.flags.Breakpoints) > 0:
			return appendWarnings(fmt.Appendf(out, "@%s %5d  %s: %s\n", d.FunctionLabel(d.Function), id, d.DescribeCandidatePasses(id), d.Summary(id)), d, id)
		case !changes.Differs(v.flags.Detail):
			return out
		}
		name := d.DescribeCandidatePasses(id)
		if d.IsAllocation(id) {
			name = compilation.AddRole(name, listRoles[t]()[id])
		}
		return appendWarnings(fmt.Appendf(out, "%6d  %-34s %s\n", id, name, d.Summary(id)), d, id)
	})
}

// whyPasses prints the history of a register, a block or a stack object, or explains the step of -step.
func (v *invocation) whyPasses(timelines []*pipeline.Timeline) error {
	if len(v.flags.Arguments) == 1 && v.flags.Step == nil {
		return errStepInto
	}
	return v.withOutput(func(out *output) error {
		for text, err := range parallel.Map(timelines, func(t *pipeline.Timeline) ([]byte, error) {
			text, err := v.whyInPasses(t)
			if len(text) > 0 && len(timelines) > 1 {
				text = append([]byte("@"+compilation.DumpsOf(t).FunctionLabel(compilation.DumpsOf(t).Function)+":\n"), text...)
			}
			return text, err
		}) {
			if err == nil {
				_, err = out.Write(text)
			}
			if err != nil {
				return err
			}
		}
		if len(v.flags.Arguments) > 1 && !v.isSubjectFound.Load() {
			return compilation.ParseSubject(v.flags.Arguments[1]).NewNotFoundError(v.compilation.Name)
		}
		return out.commit()
	})
}

func (v *invocation) whyInPasses(t *pipeline.Timeline) ([]byte, error) {
	step, err := v.selectStep(t)
	if err != nil {
		return nil, err
	}
	if len(v.flags.Arguments) == 1 {
		d := compilation.DumpsOf(t)
		_, err := d.Match(max(step-1, 0), step)
		text := appendWarnings(explain.Step(t, step).Append(nil), d, step)
		for line := range strings.Lines(d.ReadOutput(step)) {
			text = fmt.Appendf(text, "  | %s\n", strings.TrimSuffix(line, "\n"))
		}
		return text, err
	}
	return v.explainInPasses(compilation.DumpsOf(t))
}

// explainInPasses returns the history of the command's subject in one function.
func (v *invocation) explainInPasses(d *compilation.Dumps) (text []byte, err error) {
	explanations, err := d.ExplainSubject(compilation.ParseSubject(v.flags.Arguments[1]), v.flags.Step)
	for _, explanation := range explanations {
		text = explanation.Append(text)
		v.isSubjectFound.Store(true)
	}
	return text, err
}

// A stepBatch is a range of one function's steps: enough work for a goroutine, with little enough output to buffer.
type stepBatch struct {
	*pipeline.Timeline
	first, last pipeline.StepID
	size        int64
}

// splitIntoBatches splits the steps up to that of -step into batches.
func (v *invocation) splitIntoBatches(timelines []*pipeline.Timeline) (batches []stepBatch, err error) {
	const maxBytes, minChanges = 4 << 20, 8
	for _, t := range timelines {
		last, err := v.selectStep(t)
		if err != nil {
			return nil, err
		}
		first, bytes, changes := pipeline.StepID(0), int64(0), 0
		for id := range last + 1 {
			if step := &compilation.DumpsOf(t).Steps[id]; step.HasChanges() {
				bytes, changes = bytes+step.After.Size(), changes+1
			}
			if id == last || bytes > maxBytes && changes >= minChanges {
				batches, first, bytes, changes = append(batches, stepBatch{t, first, id, bytes}), id+1, 0, 0
			}
		}
	}
	return batches, nil
}

// printMatches prints what write appends for each pass, or for those that -break selects.
func (v *invocation) printMatches(timelines []*pipeline.Timeline, write func(out []byte, t *pipeline.Timeline, id pipeline.StepID, changes stepChanges) []byte) error {
	batches, err := v.splitIntoBatches(timelines)
	if err != nil {
		return err
	}
	return v.printAll(batches, func(s stepBatch) (out []byte, err error) {
		out = make([]byte, 0, s.size/4)
		d := compilation.DumpsOf(s.Timeline)
		unpreparedSteps := func(yield func(pipeline.StepID) bool) {
			for id := range compilation.StepRange(s.first, s.last, 1) {
				if changes, isPrepared := v.preparedSteps[d.DiffKey(max(id-1, 0), id)]; isPrepared {
					out = write(out, s.Timeline, id, changes)
				} else if !yield(id) {
					return
				}
			}
		}
		for id, match := range d.MatchSteps(unpreparedSteps) {
			changes := stepChanges{match: match.Match}
			if match.Err != nil {
				return nil, match.Err
			} else if match.Match != nil {
				changes.Counts = match.Counts
			}
			if len(v.flags.Breakpoints) == 0 || d.HitsBreakpoint(v.flags.Breakpoints, id, match.Match) {
				out = write(out, s.Timeline, id, changes)
			}
		}
		return out, nil
	})
}

// diffPasses prints each pass of a compiler's run that changes a function; with -step, only that one.
func (v *invocation) diffPasses(timelines []*pipeline.Timeline) error {
	v.printsDiff = true
	return v.printMatches(timelines, func(out []byte, t *pipeline.Timeline, id pipeline.StepID, changes stepChanges) []byte {
		if !changes.Differs(v.flags.Detail) || v.flags.Step != nil && id != *v.flags.Step {
			return out
		}
		d := compilation.DumpsOf(t)
		out = fmt.Appendf(out, "*** @%s, step %d, %s", d.FunctionLabel(d.Function), id, d.DescribeCandidatePasses(id))
		if changes.match == nil {
			return append(appendSummary(out, d, id, changes.Counts), changes.hunks...)
		}
		return v.appendDiff(out, d, id, changes.match)
	})
}

// appendDiff appends the summary of step id to the heading in out, and then its changes.
func (v *invocation) appendDiff(out []byte, d *compilation.Dumps, id pipeline.StepID, match *dump.Match) []byte {
	return match.AppendText(appendSummary(out, d, id, match.Counts), v.flags.Detail)
}

// appendSummary completes the heading in out for step id, which has counts.
func appendSummary(out []byte, d *compilation.Dumps, id pipeline.StepID, counts dump.Counts) []byte {
	out = append(append(out, ": "...), d.Summary(id)...)
	if counts.NoiseOnly > 0 {
		out = append(append(out, "; "...), counts.FormatNoise()...)
	}
	return append(out, '\n')
}

// appendWarnings adds a line for each warning of a compiler's pass.
func appendWarnings(out []byte, d *compilation.Dumps, id pipeline.StepID) []byte {
	for _, w := range d.FindWarnings(id) {
		out = fmt.Appendf(out, "        warning: %s\n", w.Message)
	}
	return out
}
