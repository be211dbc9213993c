package peephole

// The rules of the pass, and the text of its steps.

import (
	"fmt"
	"slices"
	"strings"

	"mirstep/mir"
	"mirstep/mir/diff"
	"mirstep/mir/target"
	"mirstep/pipeline"
)

var (
	ruleRewriteSource = &pipeline.Rule{Name: "source", Kind: "copy",
		Description: "The new source can be coalesced with the result. The instructions in between may now be dead."}
	ruleBitcast = &pipeline.Rule{Name: "bitcast", Kind: "copy",
		Description: "The value is already available in this register file, so a coalescable COPY replaces the cross-file move."}
	ruleNoSource = &pipeline.Rule{Name: "no-source", Kind: "decline",
		Description: "A source is rewritten only to a value that can be coalesced with the result."}
	ruleDeadBitcast = &pipeline.Rule{Name: "dead-bitcast", Kind: "copy", SummaryTemplate: "erased",
		Description: "Its result is dead."}
	ruleRedundantCopy = &pipeline.Rule{Name: "repeated", Kind: "copy", SummaryTemplate: "erased as redundant; uses replaced by {result}",
		Description: "The marked COPY has the same source and register class."}
	ruleRedundantNAPhysCopy = &pipeline.Rule{Name: "copy-back", Kind: "copy", SummaryTemplate: "erased as redundant",
		Description: "The physical register still holds the value that the marked COPY read from it."}
	ruleSameConstant = &pipeline.Rule{Name: "same-constant", Kind: "fold", SummaryTemplate: "erased; uses replaced by {result}",
		Description: "With the immediate folded in, it was identical to the definition of its source."}
	ruleRecurrence = &pipeline.Rule{Name: "recurrence", Kind: "commute", SummaryTemplate: "had the instructions of its recurrence commuted",
		Description: "The loop-carried value now passes through their tied operands, which saves a copy per iteration."}

	noteNewPHI = &pipeline.Remark{Name: "new-phi", Format: "The new PHI %s merges the new sources of the incoming values."}

	reasonChainRewritten = pipeline.NewSummaryReason(", which is on the chain")
)

// stopMessages holds the predicate of a sentence about the value at which a search ended. {def} is the opcode that defines it.
var stopMessages = map[stopReason]string{
	stopFound:           "can be coalesced with the result",
	stopComputed:        "is computed by {def}",
	stopUndefined:       "comes from an undef value",
	stopPhysReg:         "is a physical register, and may be redefined before the copy",
	stopSubRegMismatch:  "does not match a single input of its {def}",
	stopOpaqueBitcast:   "comes from a {def} that is not a plain bitcast",
	stopAdvCopyDisabled: "comes from a {def}, and -" + disableAdvCopyOption.Name + " is given",
	stopPHILimit:        "is the PHI that reaches -" + phiLimitOption.Name,
	stopPHICycle:        "is a PHI that was already visited",
	stopCopyCycle:       "is part of a cycle of copies",
	stopSameSource:      "is the original source",
}

// searchFacts implements pipeline.Facts for one call of findNextSource.
type searchFacts struct {
	instr         mir.InstrID
	opcode        target.Opcode
	result        target.Reg
	start, source regSubRegPair // source is zero if nothing changed
	links         []sourceLink
	stop          stopReason
	last          regSubRegPair
	lastOpcode    target.Opcode
}

// snapshotSearch returns the facts of the last search, which began at start for the instruction i.
func (t *valueTracker) snapshotSearch(i mir.InstrID, start, source regSubRegPair, stop stopReason) *searchFacts {
	return &searchFacts{i, t.f.Opcode(i), t.f.Result(i), start, source, slices.Clone(t.links), stop, t.current, t.f.Opcode(t.f.VRegDef(t.current.reg))}
}

// beginSearchStep begins a step about i with the facts of the last search. Earlier rewrites along the chain are its causes.
func (p *peepholeOptimizer) beginSearchStep(rule *pipeline.Rule, i mir.InstrID, start, source regSubRegPair, stop stopReason) {
	p.BeginStep(rule, i)
	if !p.IsRecording() {
		return
	}
	related := make([]mir.InstrID, len(p.links))
	for n, l := range p.links {
		related[n] = l.def
		if l.def != i {
			p.AddCause(pipeline.Cause{Step: p.lastChangeStep[l.def], Reason: reasonChainRewritten})
		}
	}
	p.SetFacts(p.snapshotSearch(i, start, source, stop), related)
}

// recordDecline records that i keeps its source. That is a step only if the search followed at least one link.
func (p *peepholeOptimizer) recordDecline(i mir.InstrID, start regSubRegPair, stop stopReason) {
	if len(p.links) > 0 && (p.IsRecording() || stop == stopCopyCycle) {
		p.beginSearchStep(ruleNoSource, i, start, regSubRegPair{}, stop)
	}
	if stop == stopCopyCycle && p.ReproduceBug(bugEndlessChain) {
		p.AbortUnsupported(i, "%s makes no progress on this instruction's chain of sources", name)
	}
}

func formatPair(f *mir.Function, v regSubRegPair) string {
	if v.subReg == target.NoSubReg {
		return f.RegName(v.reg)
	}
	return f.RegName(v.reg) + "." + f.SubRegName(v.subReg)
}

func (s *searchFacts) hasMultiSourceLink() bool {
	return slices.ContainsFunc(s.links, func(l sourceLink) bool { return l.isMultiSource })
}

func (s *searchFacts) Title(t *pipeline.Timeline) string {
	f := t.FinalState
	if s.source == (regSubRegPair{}) {
		return f.OpcodeName(s.opcode) + " " + f.RegName(s.result)
	}
	return f.RegName(s.result) + " ← " + formatPair(f, s.source)
}

func (s *searchFacts) AppendSummary(buf []byte, t *pipeline.Timeline) []byte {
	return append(buf, s.summary(t.FinalState)...)
}

func (s *searchFacts) summary(f *mir.Function) string {
	subject := f.RegName(s.result) + " = " + f.OpcodeName(s.opcode)
	switch isBitcast := s.start.reg == s.result; {
	case s.source == (regSubRegPair{}) && isBitcast:
		return subject + " was not rewritten"
	case s.source == (regSubRegPair{}):
		return subject + " keeps its source " + formatPair(f, s.start)
	case isBitcast && s.hasMultiSourceLink():
		return subject + " replaced by a COPY of a new PHI"
	case isBitcast:
		return subject + " replaced by a COPY of " + formatPair(f, s.source)
	}
	return fmt.Sprintf("%s now reads %s instead of %s", subject, formatPair(f, s.source), formatPair(f, s.start))
}

func (s *searchFacts) formatLink(f *mir.Function, l sourceLink) (text, opcodeName string) {
	if l.isMultiSource {
		return formatPair(f, l.regSubRegPair) + " ← each incoming value", f.OpcodeName(l.opcode)
	}
	return formatPair(f, l.regSubRegPair) + " ← " + formatPair(f, l.source), f.OpcodeName(l.opcode)
}

func (s *searchFacts) Details(t *pipeline.Timeline) (lines []string) {
	const maxLines = 12
	for _, l := range s.links[:min(len(s.links), maxLines)] {
		text, opcodeName := s.formatLink(t.FinalState, l)
		lines = append(lines, text+", through "+opcodeName)
	}
	if len(s.links) > maxLines {
		lines = append(lines, fmt.Sprintf("and %d more", len(s.links)-maxLines))
	}
	return lines
}

func (s *searchFacts) RootCause(t *pipeline.Timeline) string {
	if s.stop == stopFound && s.source == (regSubRegPair{}) {
		return "The sources differ at a PHI, and LLVM inserts a new PHI only to remove a bitcast."
	}
	return "The search stops: " + formatPair(t.FinalState, s.last) + " " + strings.ReplaceAll(stopMessages[s.stop], "{def}", t.FinalState.OpcodeName(s.lastOpcode)) + "."
}

// newChainPanels returns the panels that list the links of each step's search.
func newChainPanels(t *pipeline.Timeline) pipeline.PanelFunc {
	return func(id pipeline.StepID, _ *diff.Diff) pipeline.Panel {
		s, isSearch := t.Step(id).Facts.(*searchFacts)
		if !isSearch {
			return pipeline.Panel{Title: "Chain"}
		}
		return pipeline.Panel{Title: "Chain", Len: len(s.links), Focus: -1, Row: func(n int) pipeline.PanelRow {
			text, opcodeName := s.formatLink(t.FinalState, s.links[n])
			return pipeline.PanelRow{Text: text, Value: opcodeName, Reg: s.links[n].reg}
		}}
	}
}

// explainUnchangedReg explains a register that has no step. For a COPY whose search finds no link, it says why.
func explainUnchangedReg(t *pipeline.Timeline, input *mir.Function, r target.Reg) (string, []pipeline.Cause) {
	def := input.VRegDef(r)
	if def == mir.NoInstr || input.Opcode(def) != target.COPY {
		return input.RegName(r) + " is unchanged: no step affects it", nil
	}
	tracker, source := newValueTracker(input, false, 1), pairOf(input.Operand(def, 1))
	s := tracker.snapshotSearch(def, source, regSubRegPair{}, tracker.findNextSource(source, input.RegClass(r), target.NoSubReg))
	if len(s.links) > 0 {
		return input.RegName(r) + " is unchanged: no step affects it", nil
	}
	return s.summary(t.FinalState) + ". " + s.RootCause(t), nil
}
