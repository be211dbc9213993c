package taildup

// The rules of the pass, and the text of its steps.

import (
	"fmt"
	"strings"

	"mirstep/mir"
	"mirstep/mir/format"
	"mirstep/mir/target"
	"mirstep/pipeline"
	"mirstep/pipeline/passes/internal/passutil"
)

// newBlockRule returns a rule about a block. In summary, {instr} is the opcode of the step's instruction and {other} the other
// block or blocks.
func newBlockRule(kind pipeline.StepKind, name, summary, description string) *pipeline.Rule {
	return &pipeline.Rule{Name: name, Kind: kind, SummaryTemplate: summary, Description: description, IsBlockRule: true}
}

func newDeclineRule(name, reason, description string) *pipeline.Rule {
	return newBlockRule("decline", name, "is not duplicated: "+reason, description)
}

func newEdgeDeclineRule(name, reason, description string) *pipeline.Rule {
	return newBlockRule("decline", name, "is not duplicated into {other}: "+reason, description)
}

var (
	ruleDuplicate = newBlockRule("duplicate", "duplicate", "was copied into {other}",
		"Each copy removes an unconditional branch, and the copied branch is predicted separately.")
	ruleBypass = newBlockRule("duplicate", "bypass", "was bypassed: {other} can branch directly to its successor",
		"A block with only an unconditional branch needs no copy, so conditional branches can be retargeted too.")
	ruleMerge = newBlockRule("merge", "merge", "was merged into {other}",
		"Its layout predecessor was its only remaining predecessor.")
	ruleRemoveBranch = newBlockRule("merge", "drop-jump", "is now reached from {other} by fallthrough",
		"The branch was removed, but another terminator prevents merging the blocks.")
	ruleDelete = newBlockRule("delete", "delete", "was deleted",
		"It has no predecessors left.")

	ruleFallsThrough = newDeclineRule("falls-through", "it can fall through to {other}",
		"A copy in another block would need an extra branch.")
	ruleSingleBlockLoop = newDeclineRule("own-loop", "it is a single-block loop",
		"A copy would only peel one iteration.")
	ruleTooLarge = newDeclineRule("too-large", "it exceeds the size limit",
		"PHIs, debug instructions and other meta instructions do not count.")
	ruleNotDuplicable = newDeclineRule("unique", "its {instr} is not duplicable",
		"The instruction defines a label, or is an asm goto.")
	ruleConvergent = newDeclineRule("convergent", "its {instr} is convergent",
		"A copy would be executed only by the threads that come from one predecessor.")
	ruleReturn = newDeclineRule("return", "it returns",
		"Before register allocation, a return may still be expanded into a long epilogue.")
	ruleCall = newDeclineRule("call", "it contains a call",
		"Before register allocation, more calls tend to cause more spills.")
	ruleManyEdges = newDeclineRule("many-edges", "it has too many edges for its PHIs",
		"The PHIs would need an incoming value for each pair of predecessor and successor; see -tail-dup-pred-size.")
	ruleSubRegInPHI = newDeclineRule("subregister", "a PHI in {other} uses a subregister from it",
		"The new incoming values of that PHI would lack the subregister index.")
	rulePartialDuplication = newDeclineRule("partly", "its predecessor {other} cannot take a copy",
		"Before register allocation, a block is duplicated into all predecessors or none, unless it ends in an indirect branch.")
	ruleNoPreds = newDeclineRule("no-predecessor", "it has no predecessors",
		"This pass does not remove blocks that were already unreachable.")

	ruleConditionalPred = newEdgeDeclineRule("other-ways", "conditional or unanalyzable branch",
		"A copy can only replace an unconditional branch or a fallthrough to the only successor.")
	ruleAsmGotoTarget = newEdgeDeclineRule("asm-target", "it is an asm goto target",
		"The edge may come from the INLINEASM_BR, which a copy cannot replace.")
	ruleFallThroughPred = newEdgeDeclineRule("neighbour", "the edge is a fallthrough",
		"There is no branch to remove.")
	ruleTerminator = newEdgeDeclineRule("terminator", "non-branch terminator",
		"The predecessor has a terminator that is not a branch, and only terminators may follow it.")
	ruleNonBranchEdge = newEdgeDeclineRule("hidden-edge", "EH pad or asm goto successor",
		"The predecessor has an edge that is not a branch, and so cannot be rewritten.")
	ruleBothUsedInPHI = newEdgeDeclineRule("both-in-phi", "both have edges to the same PHIs",
		"A PHI cannot have two different incoming values from one block.")
	ruleUnanalyzable = newEdgeDeclineRule("opaque", "unanalyzable branch",
		"Only branches that analyzeBranch understands can be retargeted.")

	reasonBlockChanged = pipeline.NewSummaryReason("")
)

func roundName(round int) string { return fmt.Sprint("round ", round) }

// beginStep begins a step about block b. Its cause is the last step that changed b.
func (d *tailDuplicator) beginStep(rule *pipeline.Rule, b mir.BlockID, i mir.InstrID, otherBlocks []mir.BlockID, details func() []string) {
	d.BeginBlockStep(rule, b, i, pipeline.Cause{Step: d.lastChangeStep[b], Reason: reasonBlockChanged})
	if d.pendingBug != nil {
		d.ReproduceBug(d.pendingBug)
	}
	if !d.IsRecording() {
		return
	}
	facts := blockFacts{
		rule:        rule,
		number:      d.BlockNumberOf(b),
		opcode:      d.Opcode(i),
		otherBlocks: passutil.BlockNumbers(d.PassContext, otherBlocks),
		details:     details,
	}
	d.SetFacts(d.factsArena.New(facts), nil)
}

// blockFacts implements pipeline.Facts for a step about a block.
type blockFacts struct {
	pipeline.EmptyFacts
	rule        *pipeline.Rule
	number      mir.BlockNumber
	opcode      target.Opcode
	otherBlocks []mir.BlockNumber
	details     func() []string
}

func (f *blockFacts) Title(*pipeline.Timeline) string {
	switch title := f.number.String(); {
	case f.rule.Kind == "decline" && strings.Contains(f.rule.SummaryTemplate, "into {other}"):
		return title + " → " + passutil.FormatBlockList(f.otherBlocks) + "  " + f.rule.Name
	case f.rule.Kind == "decline":
		return title + "  " + f.rule.Name
	case len(f.otherBlocks) > 0:
		return title + " → " + passutil.FormatBlockList(f.otherBlocks)
	default:
		return title
	}
}

func (f *blockFacts) AppendSummary(buf []byte, t *pipeline.Timeline) []byte {
	return format.AppendExpanded(append(f.number.Append(buf), ' '), f.rule.SummaryTemplate,
		"{instr}", t.FinalState.OpcodeName(f.opcode), "{other}", passutil.FormatBlockList(f.otherBlocks))
}

func (f *blockFacts) Details(*pipeline.Timeline) []string {
	if f.details == nil {
		return nil
	}
	return f.details()
}

// describeSize returns a function that formats the size of b, as it is now, and its size limit.
func (d *tailDuplicator) describeSize(b mir.BlockID) func() []string {
	size, limit := 0, d.sizeLimitFor(b)
	for i := d.FirstInstr(b); i != mir.NoInstr && d.IsRecording(); i = d.NextBundle(i) {
		size += d.bundleSize(i)
	}
	return func() []string {
		return []string{fmt.Sprintf("%s; %s is %d", format.Count(size, "instruction"), limit.origin, limit.maxInstrs)}
	}
}

// recordDecline records why tail is not duplicated into pred, or at all if pred is NoBlock. It records nothing if an earlier
// round declined it by the same rule.
func (d *tailDuplicator) recordDecline(tail, pred mir.BlockID, reason declineReason) {
	if !d.IsRecording() || d.lastDeclineRule[[2]mir.BlockID{tail, pred}] == reason.rule {
		return
	}
	d.lastDeclineRule[[2]mir.BlockID{tail, pred}] = reason.rule
	var details func() []string
	if reason.rule == ruleTooLarge {
		details = d.describeSize(tail)
	}
	d.beginStep(reason.rule, tail, reason.instr, []mir.BlockID{reason.otherBlock}, details)
	if reason.rule == ruleTerminator && d.NextBlock(pred) != tail {
		d.ReproduceBug(bugCopyAfterTerminator)
	}
}

// beginDuplication begins a step that changes the blocks in destBlocks.
func (d *tailDuplicator) beginDuplication(rule *pipeline.Rule, tail mir.BlockID, destBlocks []mir.BlockID) {
	var details func() []string
	if rule == ruleDuplicate {
		details = d.describeSize(tail)
	}
	d.beginStep(rule, tail, mir.NoInstr, destBlocks, details)
	for _, b := range destBlocks {
		d.lastChangeStep[b] = d.CurrentStep()
	}
	d.lastDuplicationStep = d.CurrentStep()
}

// beginDeletion begins the step that deletes tail. Its cause is the last duplication.
func (d *tailDuplicator) beginDeletion(tail mir.BlockID) {
	d.lastChangeStep[tail], d.pendingBug = d.lastDuplicationStep, nil
	d.beginStep(ruleDelete, tail, mir.NoInstr, nil, nil)
}
