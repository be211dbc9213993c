package explain

import (
	"iter"
	"strconv"
	"strings"

	"mirstep/mir"
	"mirstep/pipeline"
)

// AllBlocks lists the blocks of all states, each at the layout position that it has while it exists.
func AllBlocks(t *pipeline.Timeline) []mir.BlockID {
	next := make([]mir.BlockID, t.FinalState.BlockLimit())
	input := t.Input().Layout()
	for n, b := range input[min(1, len(input)):] {
		next[input[n]] = b
	}
	for _, event := range t.Events(0, t.Last(), mir.BlockCreated) {
		next[event.Block], next[event.InsertedAfter] = next[event.InsertedAfter], event.Block
	}
	blocks := make([]mir.BlockID, 0, len(next))
	for _, b := range input[:min(1, len(input))] {
		for ; b != mir.NoBlock; b = next[b] {
			blocks = append(blocks, b)
		}
	}
	return blocks
}

// AllEdges yields each CFG edge of any state once, those of the input first.
func AllEdges(t *pipeline.Timeline) iter.Seq2[mir.BlockID, mir.BlockID] {
	return func(yield func(from, to mir.BlockID) bool) {
		seen := map[[2]mir.BlockID]bool{}
		yieldNew := func(from mir.BlockID, succs []mir.Edge) bool {
			for _, succ := range succs {
				if edge := [2]mir.BlockID{from, succ.To}; !seen[edge] {
					seen[edge] = true
					if !yield(from, succ.To) {
						return false
					}
				}
			}
			return true
		}
		for _, state := range []*mir.Function{t.Input(), t.FinalState} {
			for _, b := range state.Layout() {
				if !yieldNew(b, state.Block(b).Succs) {
					return
				}
			}
		}
		for _, event := range t.Events(0, t.Last(), mir.EdgesChanged) {
			if !yieldNew(event.Block, event.Succs) {
				return
			}
		}
	}
}

// FindBlock returns the block whose name is "bb.N" in the input or at its creation, or NoBlock.
func FindBlock(t *pipeline.Timeline, name string) mir.BlockID {
	number, err := strconv.ParseInt(strings.TrimPrefix(strings.TrimPrefix(name, "%"), "bb."), 10, 32)
	if err != nil {
		return mir.NoBlock
	}
	if b := t.Input().BlockByNumber(mir.BlockNumber(number)); b != mir.NoBlock {
		return b
	}
	for _, event := range t.Events(0, t.Last(), mir.BlockCreated) {
		if event.Number == mir.BlockNumber(number) {
			return event.Block
		}
	}
	return mir.NoBlock
}
