package dump

import (
	"slices"
	"strings"

	"mirstep/mir"
	"mirstep/mir/analysis"
)

// A CompilerState describes the state of a function in a compiler that MIR does not carry.
type CompilerState struct {
	// Dump gives the order of predecessors.
	Dump *Listing
	// AfterISel orders each use list as instruction selection creates it.
	AfterISel bool
	// NextReg is the number of the next new virtual register, if that is higher than all numbers in use.
	NextReg int32
}

// RestoreState gives f, which must have just been parsed from state.Dump, the state that it had in the compiler.
func RestoreState(f *mir.Function, state CompilerState) {
	restored := mir.DumpState{NextRegNumber: state.NextReg, Preds: make([][]mir.BlockID, len(f.Layout()))}
	for id := range LineID(len(state.Dump.Lines)) {
		if list, found := strings.CutPrefix(state.Dump.Text(id), "Function Live Ins:"); found {
			restored.LiveIns = list
			break
		}
	}
	blocksByName := make(map[string]mir.BlockID, len(f.Layout()))
	for _, b := range f.Layout() {
		blocksByName["%"+f.BlockName(b)] = b
	}
	for n := range restored.Preds {
		for name := range strings.SplitSeq(state.Dump.Blocks[n].Predecessors, ", ") {
			restored.Preds[n] = append(restored.Preds[n], blocksByName[name])
		}
	}
	if state.AfterISel {
		order := analysis.ReversePostOrder(f)
		restored.SelectionOrder = slices.SortedFunc(slices.Values(f.Layout()), func(a, b mir.BlockID) int { return order.Index(a) - order.Index(b) })
	}
	mir.RestoreDumpState(f, restored)
}
