package sgprcopies

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"mirstep/mir"
	"mirstep/mir/format"
	"mirstep/mir/target"
	"mirstep/pipeline"
)

// scoreFacts holds the terms of one copy's score, for display.
type scoreFacts struct {
	*v2sCopyInfo
	scorer                *scorer
	source                target.Reg
	class                 target.RegClass
	origin                valueOrigin
	chainTerm, svCopyTerm scoreTerm
	readFirstLaneCount    int
}

// A scoreTerm is a number of instructions, with the first sampleSize of them.
type scoreTerm struct {
	count  int
	sample [sampleSize]sampledInstr
}

// A sampledInstr is displayed as its result, or as its opcode if it has no result.
type sampledInstr struct {
	result target.Reg
	opcode target.Opcode
}

const sampleSize = 5

func (s *scorer) newScoreFacts(c *v2sCopyInfo) *scoreFacts {
	sampleTerm := func(count int, instrs iter.Seq[mir.InstrID]) scoreTerm {
		t, n := scoreTerm{count: count}, 0
		for i := range instrs {
			if n == sampleSize {
				break
			}
			t.sample[n] = sampledInstr{s.Result(i), s.Opcode(i)}
			n++
		}
		return t
	}
	source := s.Operand(c.instr, 1).Reg()
	return s.Arena[scoreFacts]().New(scoreFacts{v2sCopyInfo: c, scorer: s, source: source, class: s.RegClass(c.result), origin: findValueOrigin(s.Function, source),
		chainTerm:  sampleTerm(c.remaining.countIndices(), s.siblings.listRemaining(c, &s.chainInstrs)),
		svCopyTerm: sampleTerm(c.svCopies.countIndices(), s.svCopyInstrs.decode(c.svCopies)), readFirstLaneCount: s.countReadFirstLanes(c)})
}

// ListRelated returns the instructions that the score counts.
func (f *scoreFacts) ListRelated() []mir.InstrID {
	s := f.scorer
	related := slices.Collect(s.siblings.listRemaining(f.v2sCopyInfo, &s.chainInstrs))
	related = slices.AppendSeq(related, s.svCopyInstrs.decode(f.svCopies))
	for sibling := range s.siblings.listPenalizing(f.v2sCopyInfo) {
		related = append(related, sibling.instr)
	}
	return related
}

func (f *scoreFacts) sampleSiblings() (t scoreTerm) {
	for sibling := range f.scorer.siblings.listPenalizing(f.v2sCopyInfo) {
		if t.count == sampleSize {
			break
		}
		t.sample[t.count] = sampledInstr{result: sibling.result}
		t.count++
	}
	t.count = f.siblingPenalty
	return t
}

func (f *scoreFacts) Title(t *pipeline.Timeline) string {
	if f.isFlipped {
		return fmt.Sprintf("%s  flipped  %s", t.FinalState.RegName(f.result), map[bool]string{true: "VALU", false: "scalar"}[f.isRetired])
	}
	if f.isRetired {
		return fmt.Sprintf("%s  %d < %d  VALU", t.FinalState.RegName(f.result), f.score, minScalarScore)
	}
	return fmt.Sprintf("%s  %d ≥ %d  scalar", t.FinalState.RegName(f.result), f.score, minScalarScore)
}

func (f *scoreFacts) AppendSummary(buf []byte, t *pipeline.Timeline) []byte {
	buf = format.Append(buf, t.FinalState.RegName(f.result), ":", t.FinalState.Target.RegClassInfo(f.class).Name, " = COPY ", t.FinalState.RegName(f.source),
		" (VGPR to SGPR) scored ", strconv.Itoa(f.score), ", ")
	switch {
	case f.isFlipped && f.isRetired:
		return append(buf, "but was flipped to move to the VALU"...)
	case f.isFlipped:
		return append(buf, "but was flipped to stay scalar"...)
	case f.isRetired:
		return format.Append(buf, "under the threshold of ", strconv.Itoa(minScalarScore))
	}
	return format.Append(buf, "reaching the threshold of ", strconv.Itoa(minScalarScore))
}

func (f *scoreFacts) Details(t *pipeline.Timeline) []string {
	formatTerm := func(label, sign string, count int, names string) string {
		if count == 0 {
			sign = ""
		}
		return strings.TrimRight(fmt.Sprintf("%-33s %4s   %s", label, sign+fmt.Sprint(count), names), " ")
	}
	lines := []string{
		formatTerm("dependent SALU instructions", "+", f.chainTerm.count, f.chainTerm.formatSample(t.FinalState)),
		formatTerm("copies back to VGPRs", "−", f.svCopyTerm.count, f.svCopyTerm.formatSample(t.FinalState)),
		formatTerm("sibling copies with shared users", "−", f.siblingPenalty, f.sampleSiblings().formatSample(t.FinalState)),
		formatTerm("v_readfirstlane needed", "−", f.readFirstLaneCount, ""),
	}
	if f.chainTerm.count-f.svCopyTerm.count-f.siblingPenalty-f.readFirstLaneCount < 0 {
		lines = append(lines, "a negative sum is clamped to 0")
	}
	if f.score != f.initialScore {
		lines = append(lines, fmt.Sprintf("it scored %d before siblings moved to the VALU", f.initialScore))
	}
	if f.reductionCount > len(f.reducedBy) {
		lines = append(lines, fmt.Sprintf("%d siblings moved shared instructions to the VALU; the last %d are listed", f.reductionCount, len(f.reducedBy)))
	}
	return lines
}

func (f *scoreFacts) RootCause(t *pipeline.Timeline) string {
	// A value that is uniform inside its loop is divergent in a copy outside the loop.
	if t.Uniformity.Lookup(f.result).IsDivergent && !t.Uniformity.Lookup(f.source).IsDivergent {
		return f.origin.describe(t.FinalState) + "; " + describeUniformity(t, f.result)
	}
	return f.origin.describe(t.FinalState) + t.Uniformity.DescribeSelection(f.origin.reg)
}

func (t scoreTerm) formatSample(f *mir.Function) string {
	var names []string
	for _, s := range t.sample[:min(sampleSize, t.count)] {
		if s.result == target.NoReg {
			names = append(names, f.OpcodeName(s.opcode))
		} else {
			names = append(names, f.RegName(s.result))
		}
	}
	if len(names) > 0 && t.count > len(names) {
		names = append(names, "…")
	}
	return strings.Join(names, " ")
}
