package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"mirstep/mir/format"
	"mirstep/mir/parallel"
	"mirstep/pipeline"
	"mirstep/pipeline/compilation"
	"mirstep/pipeline/explain"
	"mirstep/pipeline/loader"
)

func (v *invocation) trace(in *loader.Input) error {
	parts := withLLCComparison
	if v.flags.JSON {
		parts |= withJournal
	}
	return v.printTimelines(in, nil, parts, func(t *recording) (io.WriterTo, error) {
		hits := explain.FindBreakpointHits(t.Timeline, v.flags.Breakpoints, t.report)
		steps := make([]pipeline.StepID, 0, t.step)
		for id := pipeline.StepID(1); id <= t.step; id++ {
			if len(v.flags.Breakpoints) == 0 || hits.Has(int(id)) {
				steps = append(steps, id)
			}
		}
		if !v.flags.JSON {
			return parallel.Render(len(steps), func(out io.Writer) error {
				if _, err := out.Write(formatTraceHeading(t.Timeline)); err != nil {
					return err
				}
				var starts []int
				for n := 0; n < len(steps); n += parallel.ChunkSize {
					starts = append(starts, n)
				}
				_, err := parallel.Write(out, slices.Values(starts), func(buf []byte, from int) []byte {
					return appendTrace(buf, t.Timeline, steps, from, min(from+parallel.ChunkSize, len(steps)))
				})
				return err
			})
		}
		return parallel.Render(len(steps), func(out io.Writer) error { return writeStepRecords(out, t.Timeline, steps) })
	})
}

// appendCauses appends the steps that caused step id to the empty list steps, sorted and without duplicates.
func appendCauses(steps []pipeline.StepID, t *pipeline.Timeline, id pipeline.StepID) []pipeline.StepID {
	for _, cause := range t.Causes(id) {
		steps = append(steps, cause.Step)
	}
	if len(steps) < 2 {
		return steps
	}
	slices.Sort(steps)
	return slices.Compact(steps)
}

func formatTraceHeading(t *pipeline.Timeline) []byte {
	heading := fmt.Appendf(nil, "@%s  %s, %s, %d steps", t.FinalState.Name, t.Unit.MachineName(), t.DescribeConfig(), t.Last())
	if p := compilation.TracedPassOf(t.Unit); p != nil {
		heading = fmt.Appendf(nil, "@%s  %s, traced, %s", p.FunctionLabel, p.Title, format.Count(int(t.Last()), "step"))
	} else if replay := compilation.ReplayOf(t.Unit); replay != nil {
		heading = fmt.Append(heading, "; against the compiler's dump: ", replay.Compare(t.FinalState))
		if origin := replay.DescribeOrigin(); origin != "" {
			heading = fmt.Append(heading, " (", origin, ")")
		}
	}
	return append(heading, '\n')
}

// noteIndent aligns a step's notes with its summary.
const noteIndent = "                          "

// padColumn appends spaces until out is longer than length, and at least one.
func padColumn(out []byte, length int) []byte {
	return append(out, noteIndent[:max(length-len(out), 0)+1]...)
}

// appendTrace appends the lines of steps[from:until].
func appendTrace(out []byte, t *pipeline.Timeline, steps []pipeline.StepID, from, until int) []byte {
	warnings, causes := t.WarningsFrom(steps[from]), make([]pipeline.StepID, 0, 16)
	for n := from; n < until; n++ {
		id, s := steps[n], t.Step(steps[n])
		if n == 0 || s.Group != t.Step(steps[n-1]).Group {
			out = fmt.Appendln(out, strings.Join(slices.Compact([]string{t.PassGroupOf(id).Name, t.Groups[s.Group].Name}), ": "))
		}
		indent := 5
		for threshold := pipeline.StepID(10); id >= threshold && indent > 0; threshold *= 10 {
			indent--
		}
		out = append(id.Append(append(out, noteIndent[:indent]...)), "  "...)
		out = padColumn(append(out, s.Rule.DisplayKind()...), len(out)+9)
		out = t.AppendSummary(padColumn(t.AppendBlockNameAt(out, id), len(out)+7), id)
		if t.Unit.IsTraced() {
			out = format.Append(out, "  [", s.Rule.Name, "]")
		}
		causes = appendCauses(causes[:0], t, id)
		for n, cause := range causes {
			if n == 0 {
				out = cause.Append(append(out, "  ← "...))
			} else {
				out = cause.Append(append(out, ", "...))
			}
		}
		out = append(out, '\n')
		if facts := t.TracedFacts(id); facts != nil {
			for line := range strings.Lines(facts.CompilerOutput()) {
				out = format.Append(out, noteIndent, "| ", strings.TrimSuffix(line, "\n"), "\n")
			}
		}
		for _, note := range t.Notes(id) {
			out = append(t.AppendNote(append(out, noteIndent...), note), '\n')
		}
		if remark := t.DescribeBug(id); remark != "" {
			out = format.Append(out, noteIndent, remark, "\n")
		}
		for len(warnings) > 0 && warnings[0].Step < id {
			warnings = warnings[1:]
		}
		if len(warnings) > 0 && warnings[0].Step == id {
			out = append(warnings[0].AppendMessage(format.Append(out, noteIndent, "warning: "), t, &warnings[0]), '\n')
		}
	}
	return out
}
