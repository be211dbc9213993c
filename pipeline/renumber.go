package pipeline

import (
	"fmt"

	"mirstep/mir"
)

// RenumberRule is the rule of the step that RenumberBlocksAsStep records.
var RenumberRule = &Rule{Name: "renumber", Kind: "renumber", Description: "The pass renumbers the blocks in layout order. Earlier steps use the old numbers."}

// RenumberBlocksAsStep numbers the blocks in layout order, like MachineFunction::RenumberBlocks. It records a step only if a
// number changes.
func (r *PassContext) RenumberBlocksAsStep() {
	if !r.HasSequentialBlockNumbers() {
		r.BeginBlockStep(RenumberRule, r.Layout()[0], mir.NoInstr)
		count := len(r.Layout())
		r.SetDescription(func() Description {
			return Description{Title: "the blocks", Summary: fmt.Sprintf("blocks renumbered as bb.0 to bb.%d", count-1)}
		})
		r.RenumberBlocks()
	}
}
