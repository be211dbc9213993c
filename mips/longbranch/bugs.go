package longbranch

import "mirstep/pipeline"

// The bugs of LLVM in this pass. Each is a call of ReproduceBug at the point where it takes effect.
var (
	bugNopsOutOfRange = &pipeline.Bug{Name: "nops-push-out-of-range",
		Symptom: "does not recompute offsets after inserting hazard nops, and leaves a branch that the assembler rejects"}
	bugForcedBranchToNext = &pipeline.Bug{Name: "forced-branch-to-next",
		Symptom: "drops the edge that the reversed branch needs, when it expands a conditional branch to the next block"}
	bugSplitDropsSuccessor = &pipeline.Bug{Name: "split-drops-successor", AffectedVersion: "early LLVM",
		Symptom: "removes the only successor of the new block, when it splits two branches to the same target"}
	bugConstantOffset = &pipeline.Bug{Name: "constant-long-offset", AffectedVersion: "early LLVM",
		Symptom: "jumps by a constant offset from estimated sizes, which are wrong for inline assembly"}
	bugDropsProbability = &pipeline.Bug{Name: "long-branch-drops-probability", AffectedVersion: "early LLVM",
		Symptom: "drops the probability of the edge that it redirects"}
	bugClassicOpcodes = &pipeline.Bug{Name: "long-branch-classic-opcodes", AffectedVersion: "early LLVM",
		Symptom: "expands to BAL and JR for R6 and microMIPS too"}
	bugJumpAcrossSegment = &pipeline.Bug{Name: "jump-across-segment", AffectedVersion: "early LLVM",
		Symptom: "uses J across a 256 MB boundary, which J cannot cross"}
)
