// Package longbranch implements mips-branch-expansion with the behavior of LLVM 22's MipsBranchExpansion.cpp.
//
// Precondition: registers are allocated and delay slots are filled.
//
// Postcondition: each block ends in at most one branch, each branch is in range, and a nop separates the instructions of every
// hazard for which the CPU has no interlock. An expansion inserts code, which can put other branches out of range, so offsets are
// recomputed and branches expanded until a fixed point is reached.
//
// bugs.go lists the LLVM bugs that the pass can reproduce.
package longbranch

import (
	"slices"

	"mirstep/mips/isa"
	"mirstep/mips/isa/op"
	"mirstep/mir"
	"mirstep/mir/adt"
	"mirstep/mir/target"
	"mirstep/pipeline"
)

const passName = "mips-branch-expansion"

// Pass is mips-branch-expansion.
var Pass = &pipeline.Pass{Name: passName, IsApplicable: hasFilledDelaySlots, Run: run, Options: []pipeline.Option{optionForce, optionSkip}, Panel: newOffsetPanels,
	Bugs: []*pipeline.Bug{bugNopsOutOfRange, bugForcedBranchToNext, bugSplitDropsSuccessor, bugConstantOffset, bugDropsProbability, bugClassicOpcodes, bugJumpAcrossSegment}}

var (
	optionForce = pipeline.NewBoolOption("force-mips-long-branch", false, "expand every branch")
	optionSkip  = pipeline.NewBoolOption("skip-mips-long-branch", false, "expand no branch")
)

// hasFilledDelaySlots reports whether f is allocated, and no block ends in an unfilled delay slot.
func hasFilledDelaySlots(f *mir.Function) bool {
	return f.HasProperty(mir.NoVRegs) && !slices.ContainsFunc(f.Layout(), func(b mir.BlockID) bool {
		last := f.LastNonDebugInstr(b)
		return last != mir.NoInstr && f.Desc(last).Is(target.DelaySlot) && !f.IsBundledWithPred(f.NextInstr(last))
	})
}

// pass holds the state of one run on one function.
type pass struct {
	*pipeline.PassContext
	st         *isa.Subtarget
	blockInfos blockInfoCache
	// mayNeedSplit is true while a block may end in two branches.
	mayNeedSplit bool
	// forceLongBranch is LLVM's ForceLongBranchFirstPass: -force-mips-long-branch applies only to the first iteration.
	forceLongBranch bool
	// ranges holds the result of the last findBranchesToExpand, and prevRanges that of the call before it.
	ranges, prevRanges blockRanges
	branchBuffer       []branchSpan
	// prevInsertions lists the code inserted between those two calls, and insertions the code inserted since.
	prevInsertions, insertions []insertion
	// splitSteps holds, by BlockID, the step that split the block off. expanded holds the blocks that an expansion created or
	// changed.
	splitSteps []pipeline.StepID
	expanded   adt.BitSet
}

// run corresponds to MipsBranchExpansion::runOnMachineFunction.
func run(r *pipeline.PassContext) {
	r.BranchAnalysis(passName)
	if !r.HasProperty(mir.NoVRegs) {
		r.AbortUnsupported(mir.NoInstr, "%s must run after register allocation, but this function has virtual registers", passName)
	}
	if len(r.Layout()) == 0 {
		return
	}
	p := &pass{PassContext: r, st: r.Subtarget.(*isa.Subtarget), forceLongBranch: r.BoolOption(optionForce)}
	// A block can be split in two, and each of those expanded into three.
	capacity := 6 * r.BlockLimit()
	p.blockInfos, p.mayNeedSplit = blockInfoCache{f: r.Function, st: p.st, blocks: r.AllocScratch[blockInfo](0, capacity)}, true
	p.ranges, p.prevRanges = r.AllocScratch[blockRange](0, capacity), r.AllocScratch[blockRange](0, capacity)
	p.branchBuffer = r.AllocScratch[branchSpan](0, capacity/2)

	p.emitGPDisp()
	p.handlePossibleLongBranch()
	insertedNops := p.handleSlot(forbiddenSlot)
	p.handleSlot(fpuDelaySlot)
	p.handleSlot(loadDelaySlot)
	p.handleMFLO()
	for insertedNops && p.handlePossibleLongBranch() {
		insertedNops = p.handleSlot(forbiddenSlot)
	}
	if !r.BoolOption(optionSkip) {
		p.expandAfterNops()
		if r.IsRecording() {
			r.RunPhase("in range", p.recordShortBranches)
		}
		r.RenumberBlocksAsStep()
	}
}

// emitGPDisp inserts the two instructions that the linker requires at the entry of O32 PIC code. MIR does not record whether a
// function uses the global base register, so as in llc this happens only within a full compilation.
func (p *pass) emitGPDisp() {
	if !p.st.IsPIC || p.st.ABI != isa.O32 || !p.Header().DumpListsLiveIn(op.V0) {
		return
	}
	entry := p.Layout()[0]
	p.BeginBlockStep(ruleGPDisp, entry, mir.NoInstr)
	p.SetDescription(func() pipeline.Description {
		return pipeline.Description{Title: "_gp_disp", Summary: "The entry block loads _gp_disp"}
	})
	first := p.FirstInstr(entry)
	for first != mir.NoInstr && p.Opcode(first).IsDebug() {
		first = p.NextInstr(first)
	}
	b := builder{p, mir.InsertPoint{Block: entry, Before: p.FirstInstr(entry)}, p.Attrs(first).DebugLoc}
	b.emit(op.LUi, mir.Def(op.V0), p.TextOperand("target-flags(mips-abs-hi) &_gp_disp"))
	b.emit(op.ADDiu, mir.Def(op.V0), mir.Use(op.V0), p.TextOperand("target-flags(mips-abs-lo) &_gp_disp"))
	p.RemoveLiveIn(entry, op.V0)
}

// handlePossibleLongBranch splits blocks and expands branches until all branches are in range. It reports whether it expanded
// any.
func (p *pass) handlePossibleLongBranch() (changed bool) {
	for hasExpanded := !p.BoolOption(optionSkip); hasExpanded; changed = changed || hasExpanded {
		if p.mayNeedSplit {
			p.RunPhase("split", p.splitBlocks)
		}
		branches := p.findBranchesToExpand()
		p.insertions = slices.Grow(p.insertions, len(branches))
		p.RunPhase("expand", func() {
			for _, branch := range branches {
				p.expandToLongBranch(branch, false)
			}
		})
		hasExpanded, p.forceLongBranch = len(branches) > 0, false
	}
	return changed
}

// expandAfterNops expands the branches that hazard nops put out of range, which LLVM does not check. Long branch sequences
// contain no hazards, so no further nops are needed.
func (p *pass) expandAfterNops() {
	if len(p.insertions) == 0 {
		return
	}
	branches := p.findBranchesToExpand()
	p.RunPhase("expand after nops", func() {
		for _, branch := range branches {
			p.expandToLongBranch(branch, true)
		}
	})
	if len(branches) > 0 && !p.IsBugEnabled(bugNopsOutOfRange) {
		p.handlePossibleLongBranch()
	}
}
