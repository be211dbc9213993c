package pipeline

// An AllocationStage is one of several runs of the register allocator, each for other registers. The runs have the same name, so a
// stage is recognized by a pass that follows it.
type AllocationStage struct {
	// Registers names what the stage allocates.
	Registers string
	// NextPasses lists the names of a pass that runs after the stage and before the next one. It is nil for the last stage.
	NextPasses []string
}

// A StagedAllocator is a Subtarget that allocates its registers in stages.
type StagedAllocator interface {
	// AllocationStages returns the stages in pipeline order. A version of LLVM may lack some of them, but not the last.
	AllocationStages() []AllocationStage
}

// UndescribedAllocationStages holds the stages of the back ends that have no Target.
var UndescribedAllocationStages = [][]AllocationStage{
	{{"tile registers", []string{"tileconfig", "x86-tile-config"}}, {"other registers", nil}},
	{{"vector registers", []string{"riscv-insert-vsetvli"}}, {"other registers", nil}},
}
