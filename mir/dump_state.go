package mir

import (
	"slices"
)

// A DumpState is the part of a function's state in a compiler that the MIR of its dump does not carry.
type DumpState struct {
	// NextRegNumber is the number of the next new virtual register. It is ignored if a register already has that number or a higher one.
	NextRegNumber int32
	// LiveIns is the list after "Function Live Ins:".
	LiveIns string
	// Preds holds the predecessors of each block, in layout order. A list that is no permutation of the block's is ignored.
	Preds [][]BlockID
	// SelectionOrder, if set, is the order in which instruction selection emitted the blocks. It determines the order of use lists.
	SelectionOrder []BlockID
}

// RestoreDumpState applies state to f, which must have just been parsed.
func RestoreDumpState(f *Function, state DumpState) {
	f.nextRegNumber, f.isFromDump, f.dumpLiveIns = max(f.nextRegNumber, state.NextRegNumber), true, state.LiveIns
	for n, b := range f.Layout() {
		if slices.Equal(slices.Sorted(slices.Values(state.Preds[n])), slices.Sorted(slices.Values(f.blocks[b].Preds))) {
			f.blocks[b].Preds = state.Preds[n]
		}
	}
	if state.SelectionOrder != nil {
		orderUsesAsSelected(f, state.SelectionOrder)
	}
}

// orderUsesAsSelected follows SelectionDAG, which emits blocks in reverse post-order,
// and gives a PHI each input when it has finished the block that the input comes from.
func orderUsesAsSelected(f *Function, order []BlockID) {
	inputs := map[[2]BlockID][]operandSlot{} // by edge
	for i := range f.AllInstrs() {
		for n, o := range f.Operands(i) {
			if o.Kind == KindBlock && f.Opcode(i).IsPHI() {
				edge := [2]BlockID{o.Block(), f.BlockOf(i)}
				inputs[edge] = append(inputs[edge], f.instrs[i].firstOperand+operandSlot(n)-1)
			}
		}
	}
	last := func(s operandSlot) {
		if f.operands[s].IsUse() {
			f.removeFromUseList(s)
			f.addToUseList(s)
		}
	}
	for _, b := range order {
		for i := range f.Instrs(b) {
			f.creationOrder = append(f.creationOrder, i)
			for s := f.instrs[i].firstOperand; s < f.instrs[i].firstOperand+operandSlot(f.instrs[i].operandCount) && !f.Opcode(i).IsPHI(); s++ {
				last(s)
			}
		}
		for _, edge := range f.blocks[b].Succs {
			for _, s := range inputs[[2]BlockID{b, edge.To}] {
				last(s)
			}
		}
	}
}
