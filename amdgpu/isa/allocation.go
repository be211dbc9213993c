package isa

import "mirstep/pipeline"

// AllocationStages implements pipeline.StagedAllocator. It follows GCNPassConfig::addRegAssignAndRewriteOptimized and
// addRegAssignAndRewriteFast. Before LLVM 20, the last stage also allocates the whole-wave-mode registers.
func (*Subtarget) AllocationStages() []pipeline.AllocationStage {
	return []pipeline.AllocationStage{
		{Registers: "SGPRs", NextPasses: []string{"si-lower-sgpr-spills"}},
		{Registers: "WWM registers", NextPasses: []string{"amdgpu-reserve-wwm-regs"}},
		{Registers: "VGPRs"},
	}
}
