// Package taildup implements early-tailduplication and tailduplication as LLVM 22's TailDuplicator.cpp behaves. It copies a short
// block into the predecessors that branch to it unconditionally, which removes those branches.
//
// Both passes require a target with branch analysis. The early pass also requires selected code in SSA form, and preserves that
// form. Every step leaves valid MIR, so in SSA form a single step copies a block into all its predecessors and updates SSA. After
// register allocation, each predecessor gets a step of its own.
//
// The layout mode that MachineBlockPlacement uses and profile-guided size optimization are not implemented.
package taildup

import (
	"mirstep/mir"
	"mirstep/pipeline"
)

const (
	earlyPassName = "early-tailduplication"
	latePassName  = "tailduplication"
)

var (
	// EarlyPass is early-tailduplication, which runs in SSA form.
	EarlyPass = &pipeline.Pass{
		Name:                earlyPassName,
		IsTargetIndependent: true,
		NeedsInputCopy:      true,
		Panel:               pipeline.EdgesPanel,
		Options:             options,
		Bugs:                append([]*pipeline.Bug{bugPHIReadsPHI, bugHeaderBreaksSSA, bugPHISubReg, bugPHIClass, bugRepeatedInput}, commonBugs...),
		IsApplicable: func(f *mir.Function) bool {
			return f.HasProperty(mir.IsSSA) && !f.HasProperty(mir.NoVRegs) && f.AllRegsHaveClass()
		},
		Run: func(r *pipeline.PassContext) { tailDuplicateBlocks(r, earlyPassName) },
	}

	// LatePass is tailduplication, which runs after register allocation.
	LatePass = &pipeline.Pass{
		Name:                latePassName,
		IsTargetIndependent: true,
		NeedsInputCopy:      true,
		Panel:               pipeline.EdgesPanel,
		Options:             options,
		Bugs:                commonBugs,
		IsApplicable:        func(f *mir.Function) bool { return f.HasProperty(mir.NoVRegs) },
		Run:                 func(r *pipeline.PassContext) { tailDuplicateBlocks(r, latePassName) },
	}
)

var (
	bugPHIReadsPHI = &pipeline.Bug{Name: "phi-reads-phi",
		Symptom: "makes a PHI that uses another PHI of a partially duplicated loop header read the next iteration's value"}
	bugHeaderBreaksSSA = &pipeline.Bug{Name: "header-breaks-ssa", AffectedVersion: "early LLVM",
		Symptom: "leaves the PHIs of a partially duplicated loop header with incoming values that do not dominate their uses"}
	bugPHISubReg = &pipeline.Bug{Name: "phi-copy-drops-subreg", AffectedVersion: "early LLVM",
		Symptom: "drops the subregister index of a PHI's incoming value"}
	bugPHIClass = &pipeline.Bug{Name: "reused-phi-class", AffectedVersion: "llc 16",
		Symptom: "reuses an existing PHI of another register class in the SSA update"}
	bugRepeatedInput = &pipeline.Bug{Name: "repeated-phi-input", AffectedVersion: "llc 19",
		Symptom: "removes only one of a PHI's incoming values from a predecessor that is listed twice"}
	bugCopyAfterTerminator = &pipeline.Bug{Name: "copy-after-terminator",
		Symptom: "duplicates instructions to a position after a non-branch terminator"}
	bugAsmGoto = &pipeline.Bug{Name: "asm-goto-target", AffectedVersion: "llc 14",
		Symptom: "duplicates and deletes the target of an asm goto"}
	bugMergeWithoutEdge = &pipeline.Bug{Name: "merge-without-edge", AffectedVersion: "early LLVM",
		Symptom: "merges a block into a layout predecessor that has no edge to it"}
	bugDropsProbability = &pipeline.Bug{Name: "duplicate-drops-probability", AffectedVersion: "early LLVM",
		Symptom: "drops the branch probabilities of a duplicated block"}
	bugDebugValueCounts = &pipeline.Bug{Name: "debug-value-counts", AffectedVersion: "early LLVM",
		Symptom: "counts a DBG_VALUE towards the size of a block, so debug information changes the code"}
	commonBugs = []*pipeline.Bug{bugCopyAfterTerminator, bugAsmGoto, bugMergeWithoutEdge, bugDropsProbability, bugDebugValueCounts}
)
