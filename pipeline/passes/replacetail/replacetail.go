// Package replacetail implements -replace-tail, which replaces the last instructions of a block by a branch to another block.
//
// It corresponds to LLVM 22's TargetInstrInfo::ReplaceTailWithBranchTo, with which branch folding merges the common tails of two
// blocks. llc has no such pass: the user names the tail and the destination. The target must have branch analysis.
package replacetail

import (
	"errors"
	"fmt"
	"strings"

	"mirstep/mir"
	"mirstep/mir/format"
	"mirstep/mir/target"
	"mirstep/pipeline"
)

const name = "replace-tail"

// Pass is the edit that -replace-tail requests.
var Pass = &pipeline.Pass{
	Name:                name,
	IsTargetIndependent: true,
	IsMirstepOnly:       true,
	Panel:               pipeline.EdgesPanel,
	Run:                 replaceTails,
	Options:             []pipeline.Option{replaceTailOption},
	Bugs:                []*pipeline.Bug{bugLocationAfterErase},
}

var bugLocationAfterErase = &pipeline.Bug{Name: "location-after-erase", AffectedVersion: "early LLVM",
	Symptom: "takes the branch's debug location from an instruction that it has erased"}

var replaceTailOption = pipeline.Option{Name: name, ValueName: "bb.A:N:bb.B,…",
	Help: "before any pass, replace all but the first N instructions of bb.A by a branch to bb.B",
	Validate: func(value string) error {
		_, err := parseReplacements(value)
		return err
	}}

var ruleReplaceTail = &pipeline.Rule{Name: name, Kind: "replace", IsBlockRule: true,
	Description: "-" + name + " requested this edit. It is correct only if the destination computes what the tail did."}

// A replacement is one element of -replace-tail: all but the first keptCount instructions of block become a branch to newDest.
type replacement struct {
	block, newDest mir.BlockNumber
	keptCount      uint16
}

// parseReplacements parses the value of -replace-tail.
func parseReplacements(list string) (replacements []replacement, err error) {
	for text := range strings.SplitSeq(strings.ReplaceAll(list, "%", ""), ",") {
		var t replacement
		_, err := fmt.Sscanf(text+"\n", "bb.%d:%d:bb.%d\n", &t.block, &t.keptCount, &t.newDest)
		if err != nil {
			return nil, errors.New("takes a block, the number of instructions to keep, and the destination block, as in bb.1:2:bb.4")
		}
		replacements = append(replacements, t)
	}
	return replacements, nil
}

func replaceTails(r *pipeline.PassContext) {
	branchAnalysis := r.BranchAnalysis("-" + name)
	replacements, err := parseReplacements(r.StringOption(replaceTailOption))
	if err != nil {
		r.AbortUnsupported(mir.NoInstr, "-%s %v", name, err)
	}
	for _, t := range replacements {
		replaceTailWithBranchTo(r, branchAnalysis, t)
	}
}

// replaceTailWithBranchTo performs one replacement in one step, as TargetInstrInfo::ReplaceTailWithBranchTo does.
// It inserts no branch if the destination is the layout successor.
//
//	bb.1: $v0 = ADDiu $zero, 1    →    bb.1: $v0 = ADDiu $zero, 1
//	      $v0 = ADDu $v0, $a1                B %bb.3
//	      B %bb.4
func replaceTailWithBranchTo(r *pipeline.PassContext, branchAnalysis mir.BranchAnalysis, t replacement) {
	b, newDest, first := resolveReplacement(r, t)
	r.BeginBlockStep(ruleReplaceTail, b, first)
	location, erasedCount := r.Attrs(first).DebugLoc, 0
	for _, edge := range r.Block(b).Succs {
		for phi := range r.PHIs(edge.To) {
			r.RemovePHIInputs(phi, func(pred mir.BlockID) bool { return pred == b && edge.To != newDest })
		}
	}
	for ; r.HasInstr(first); erasedCount++ {
		r.Erase(r.LastInstr(b))
	}
	if location != 0 && r.ReproduceBug(bugLocationAfterErase) {
		location = 0
	}
	r.SetSuccessors(b, []mir.Edge{{To: newDest, Probability: mir.ProbabilityUnknown}})
	if r.NextBlock(b) != newDest {
		branchAnalysis.InsertBranch(r.Editor, b, mir.BranchInfo{Taken: newDest}, location)
	}
	r.SetDescription(func() pipeline.Description {
		return pipeline.Description{
			Title:   fmt.Sprint(t.block, " → ", t.newDest),
			Summary: fmt.Sprintf("%s had its last %s replaced by an edge to %s", t.block, format.Count(erasedCount, "instruction"), t.newDest),
		}
	})
}

// resolveReplacement returns the blocks of t and the first instruction of its tail. It aborts the pass if the replacement would
// produce invalid MIR.
func resolveReplacement(r *pipeline.PassContext, t replacement) (b, newDest mir.BlockID, first mir.InstrID) {
	abort := func(i mir.InstrID, format string, args ...any) {
		r.AbortUnsupported(i, "-"+name+": "+format, args...)
	}
	for _, number := range []mir.BlockNumber{t.block, t.newDest} {
		if r.BlockByNumber(number) == mir.NoBlock {
			abort(mir.NoInstr, "there is no block %s; -func selects one function", number)
		}
	}
	b, newDest = r.BlockByNumber(t.block), r.BlockByNumber(t.newDest)
	first = r.FirstInstr(b)
	for n := 0; n < int(t.keptCount) && first != mir.NoInstr; n++ {
		if r.BundleHasFlag(first, target.Terminator) {
			abort(first, "this terminator must be part of the tail")
		}
		first = r.NextInstr(first)
	}
	switch {
	case first == mir.NoInstr:
		abort(r.LastInstr(b), "%s has no instruction after its first %d", t.block, t.keptCount)
	case r.IsBundledWithPred(first):
		abort(first, "a tail cannot start within a bundle")
	case r.HasPHIs(newDest) && !r.HasEdge(b, newDest):
		abort(r.FirstInstr(newDest), "this PHI would have no incoming value from %s", t.block)
	}
	for i := first; i != mir.NoInstr; i = r.NextInstr(i) {
		if result := r.Result(i); result.IsVirtual() {
			for use := range r.Uses(result) {
				if isKeptPHIUse := r.BlockOf(use.Instr) == newDest && r.Opcode(use.Instr).IsPHI(); r.UseBlock(use) != b || isKeptPHIUse {
					abort(use.Instr, "this instruction uses %s, which the tail defines", r.RegName(result))
				}
			}
		}
	}
	return b, newDest, first
}
