package explain

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"mirstep/mir"
	"mirstep/mir/diff"
	"mirstep/pipeline"
)

// FindFirstDifferingStep returns the first steps at which two runs of a pass on the same code make different rewrites.
// The runs may be by different compilers, so the numbers of registers and blocks and the liveness flags do not count.
// If either side is a built-in pass, only the pops are compared, since the two divide their other work differently.
// On a side that ends first, the step is Last()+1.
func FindFirstDifferingStep(left, right *pipeline.Timeline) (steps [2]pipeline.StepID, found bool) {
	onlyPops := (!left.Unit.IsTraced() || !right.Unit.IsTraced()) && (left.Unit.HasWorklist() || right.Unit.HasWorklist())
	readers := [2]*rewriteReader{newRewriteReader(left, onlyPops), newRewriteReader(right, onlyPops)}
	for {
		a, b := readers[0].readNext(), readers[1].readNext()
		if a != b || a == "" {
			return [2]pipeline.StepID{readers[0].step, readers[1].step}, a != b
		}
	}
}

// A rewriteReader yields each rewrite of a timeline as a canonical text.
type rewriteReader struct {
	timeline *pipeline.Timeline
	differ   *pipeline.StepDiffer
	onlyPops bool
	step     pipeline.StepID
	// numbers replaces the names of registers and blocks by their order of appearance.
	numbers map[string]int
}

func newRewriteReader(t *pipeline.Timeline, onlyPops bool) *rewriteReader {
	return &rewriteReader{timeline: t, differ: t.NewStepDiffer(), onlyPops: onlyPops, numbers: map[string]int{}}
}

// readNext advances to the next step that rewrites or decides something, and returns its text, or "" at the end.
func (r *rewriteReader) readNext() string {
	t := r.timeline
	for r.step++; r.step <= t.Last(); r.step++ {
		step := t.Step(r.step)
		if r.onlyPops && step.Rule.Kind != pipeline.KindPop {
			continue
		}
		d := r.differ.Diff(r.step)
		var lines []string
		if step.Rule.Kind == pipeline.KindPop {
			lines = append(lines, "pop "+stripNoise(d.Before.InstrText(step.Instr)))
		}
		// An instruction that is replaced and one that is changed in place are the same rewrite.
		lines = appendInstrLines(lines, "- ", d.Before, r.listRewritten(d, d.Removed))
		lines = appendInstrLines(lines, "+ ", d.After, r.listRewritten(d, d.Added))
		if len(lines) == 0 && len(d.Changed) == 0 && t.Unit.IsTraced() {
			lines = t.FormatNotes(r.step) // such as the assignment of a register
		}
		if len(lines) > 0 {
			return r.renumber(strings.Join(lines, "\n"))
		}
	}
	return ""
}

// listRewritten returns instrs, which d removes or adds, and the instructions that d changes in more than noise.
// Among pops it leaves out the moved ones, since a built-in pass does not count the splitting of a block as a move.
func (r *rewriteReader) listRewritten(d *diff.Diff, instrs []mir.InstrID) []mir.InstrID {
	hasSameText := func(i mir.InstrID) bool {
		return d.Before.HasInstr(i) && d.After.HasInstr(i) && stripNoise(d.Before.InstrText(i)) == stripNoise(d.After.InstrText(i))
	}
	instrs = slices.Clone(instrs)
	if r.onlyPops {
		instrs = slices.DeleteFunc(instrs, hasSameText)
	}
	return append(instrs, slices.DeleteFunc(slices.Clone(d.Changed), hasSameText)...)
}

func appendInstrLines(lines []string, prefix string, state *mir.Function, instrs []mir.InstrID) []string {
	state.SortByPosition(instrs)
	for _, i := range instrs {
		lines = append(lines, prefix+stripNoise(state.InstrText(i)))
	}
	return lines
}

var (
	noisePattern  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b(killed|dead|renamable) |,? debug-location .*`) })
	numberPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(%|%bb\.|!)\d+`) })
)

func stripNoise(instr string) string { return noisePattern().ReplaceAllString(instr, "") }

func (r *rewriteReader) renumber(text string) string {
	return numberPattern().ReplaceAllStringFunc(text, func(name string) string {
		if _, isKnown := r.numbers[name]; !isKnown {
			r.numbers[name] = len(r.numbers)
		}
		return fmt.Sprint("#", r.numbers[name])
	})
}
