package longbranch

// The rules of the pass, and the descriptions of its steps.

import (
	"fmt"
	"slices"

	"mirstep/mips/isa"
	"mirstep/mir"
	"mirstep/mir/format"
	"mirstep/mir/target"
	"mirstep/pipeline"
)

func newExpandRule(name, description string) *pipeline.Rule {
	return &pipeline.Rule{Name: name, Kind: "expand", Description: description, IsBlockRule: true}
}

func newNopRule(name, description string) *pipeline.Rule {
	return &pipeline.Rule{Name: name, Kind: "nop", Description: description}
}

var (
	ruleGPDisp = &pipeline.Rule{Name: "gp-disp", Kind: "entry", Description: "The linker requires these two instructions at the entry, so they are inserted after all scheduling."}
	ruleSplit  = &pipeline.Rule{Name: "split", Kind: "split", Description: "Each branch must end its block, so that it can be expanded independently.", IsBlockRule: true}

	ruleByOffset   = newExpandRule("by-offset", "PIC code gets its own address from a branch-and-link, adds the offset of the target, and jumps through $at.")
	ruleByBC       = newExpandRule("by-bc", "BC has a range of ±128 MB.")
	ruleByJump     = newExpandRule("by-jump", "J reaches any address in its 256 MB segment.")
	ruleByRegister = newExpandRule("by-register", "The target is in another 256 MB segment, so its address is materialized in $at.")

	ruleInRange    = &pipeline.Rule{Name: "in-range", Kind: "decline", Description: "The offset is relative to the delay slot. Each inline assembly statement counts as 4 bytes.", IsBlockRule: true}
	ruleLeftFar    = &pipeline.Rule{Name: "left-far", Kind: "decline", Description: "The assembler will reject it.", IsBlockRule: true}
	ruleStaticJump = &pipeline.Rule{Name: "static-jump", Kind: "decline", Description: "In static code, LLVM assumes that an unconditional branch reaches any target.", IsBlockRule: true}

	ruleForbiddenSlot = newNopRule("forbidden-slot", "The forbidden slot of a compact branch must not hold a control transfer, which inline assembly may contain.")
	ruleFPUDelay      = newNopRule("fpu-delay", "Before MIPS IV, the result of an FPU move or comparison is not available to the next instruction.")
	ruleLoadDelay     = newNopRule("load-delay", "In MIPS I, the result of a load is not available to the next instruction.")
	ruleHiLo          = newNopRule("hi-lo", "Before MIPS32, a multiplication or division within two instructions after MFHI or MFLO corrupts its result.")

	reasonSplit        = pipeline.NewSummaryReason("")
	reasonInsertedCode = pipeline.NewSummaryReason(", which inserted code between it and its target")
	reasonOutOfRange   = pipeline.NewSummaryReason(", which put it out of range")
)

func (p *pass) describeSplit(b, newBlock mir.BlockID, last mir.InstrID) {
	if !p.IsRecording() {
		return
	}
	p.SetFacts(p.Arena[splitFacts]().New(splitFacts{from: p.BlockNumberOf(b), to: p.BlockNumberOf(newBlock), opcode: p.Opcode(last)}), nil)
}

type splitFacts struct {
	pipeline.EmptyFacts
	from, to mir.BlockNumber
	opcode   target.Opcode
}

func (f *splitFacts) Title(*pipeline.Timeline) string { return fmt.Sprint(f.from, " → ", f.to) }

func (f *splitFacts) AppendSummary(buf []byte, t *pipeline.Timeline) []byte {
	return f.to.Append(format.Append(f.from.Append(buf), " ends in two branches, so its ", t.FinalState.OpcodeName(f.opcode), " moved to the new "))
}

// splitCause returns the step that split b off another block, or the zero Cause.
func (p *pass) splitCause(b mir.BlockID) pipeline.Cause {
	if int(b) >= len(p.splitSteps) {
		return pipeline.Cause{}
	}
	return pipeline.Cause{Step: p.splitSteps[b], Reason: reasonSplit}
}

// beginExpansion begins the step that expands s. Its causes are the last few steps that increased the offset.
func (p *pass) beginExpansion(s branchSpan) pipeline.StepID {
	const maxCauses = 4
	step := p.BeginBlockStep(ruleByOffset, s.from, s.branch)
	if !p.IsRecording() {
		return step
	}
	if p.forceLongBranch && s.isInRange() {
		p.describeBranch(s, outcomeForced)
	} else if prevOffset, insertions := p.findInsertionsInSpan(s); len(insertions) == 0 {
		p.describeBranch(s, outcomeOutOfRange)
	} else {
		facts := p.describeBranch(s, outcomeWentOutOfRange)
		facts.prevOffset, facts.insertionCount = prevOffset, int32(len(insertions))
		reason := reasonOutOfRange
		for _, inserted := range slices.Backward(insertions[max(len(insertions)-maxCauses, 0):]) {
			p.AddCause(pipeline.Cause{Step: inserted.step, Reason: reason})
			reason = reasonInsertedCode
		}
	}
	p.AddCause(p.splitCause(s.from))
	return step
}

// A branchOutcome is the result for one branch, as a label for the step's title and as the predicate of its summary.
type branchOutcome struct{ label, predicate string }

var (
	outcomeForced         = &branchOutcome{"forced", "was expanded for -" + optionForce.Name}
	outcomeOutOfRange     = &branchOutcome{"out of range", "was out of range, and was expanded"}
	outcomeWentOutOfRange = &branchOutcome{"out of range", "went out of range, and was expanded"}
	outcomeLeftOutOfRange = &branchOutcome{"out of range", "is left out of range"}
	outcomeInRange        = &branchOutcome{"in range", "is in range, and was not expanded"}
)

type branchFacts struct {
	pipeline.EmptyFacts
	*branchOutcome
	from, to mir.BlockNumber
	opcode   target.Opcode
	// For a branch that other steps put out of range, the number of those steps and the offset before them.
	insertionCount     int32
	offset, prevOffset int64
}

func (p *pass) describeBranch(s branchSpan, outcome *branchOutcome) *branchFacts {
	facts := p.Arena[branchFacts]().New(branchFacts{branchOutcome: outcome, from: p.BlockNumberOf(s.from), to: p.BlockNumberOf(s.to), opcode: p.Opcode(s.branch), offset: s.offset})
	p.SetFacts(facts, nil)
	return facts
}

func (f *branchFacts) Title(*pipeline.Timeline) string {
	return fmt.Sprint(f.from, " → ", f.to, "  ", f.label)
}

func (f *branchFacts) AppendSummary(buf []byte, t *pipeline.Timeline) []byte {
	buf = f.from.Append(format.Append(buf, t.FinalState.OpcodeName(f.opcode), " from "))
	return format.Append(f.to.Append(append(buf, " to "...)), " ", f.predicate)
}

func (f *branchFacts) Details(*pipeline.Timeline) []string {
	s := branchSpan{offset: f.offset, BranchInfo: isa.LookupBranch(f.opcode)}
	lines := []string{fmt.Sprintf("offset %+d bytes; the limit for %d bits is %+d", s.offset, s.OffsetBits, s.offsetLimit())}
	if f.insertionCount > 0 {
		lines = append(lines, fmt.Sprintf("it was in range at %+d, until %s inserted code between it and its target", f.prevOffset, format.Count(int(f.insertionCount), "step")))
	}
	return lines
}

// recordShortBranches records a step for each branch that was not expanded, so that it has an explanation.
func (p *pass) recordShortBranches() {
	for _, b := range p.Layout() {
		if p.expanded.Has(int(b)) {
			continue
		}
		if s, found := p.blockInfos.findBranch(p.ranges, b); found && s.isInRange() {
			p.BeginBlockStep(ruleInRange, b, s.branch, p.splitCause(b))
			p.describeBranch(s, outcomeInRange)
		} else if last := p.LastNonDebugInstr(b); !found && p.IsUnconditionalBranch(last) {
			from, opcode := p.BlockNumberOf(b), p.Desc(last).Name
			p.BeginBlockStep(ruleStaticJump, b, last)
			p.SetDescription(func() pipeline.Description {
				return pipeline.Description{Title: from.String() + "  static", Summary: fmt.Sprintf("%s in %s is not expanded", opcode, from)}
			})
		}
	}
}

func (p *pass) describeNops(i, next mir.InstrID, nopCount int) {
	if !p.IsRecording() {
		return
	}
	first, explanation := p.Desc(i).Name, "the next instruction is unknown"
	if next != mir.NoInstr {
		explanation = p.Desc(next).Name + " follows it"
		p.AddRelatedInstrs(next)
	}
	p.SetDescription(func() pipeline.Description {
		return pipeline.Description{Title: "after " + first, Summary: fmt.Sprintf("%s inserted after %s, because %s", format.Count(nopCount, "nop"), first, explanation)}
	})
}
