package longbranch

// The Offsets panel.

import (
	"fmt"
	"slices"

	"mirstep/mips/isa"
	"mirstep/mir"
	"mirstep/mir/diff"
	"mirstep/pipeline"
)

// newOffsetPanels returns the panel that lists each branch of a state with its offset and its range.
func newOffsetPanels(t *pipeline.Timeline) pipeline.PanelFunc {
	newCache := func(f *mir.Function) *blockInfoCache {
		c := &blockInfoCache{f: f, st: t.Unit.Subtarget.(*isa.Subtarget)}
		c.panelRanges = c.computeRanges(nil)
		return c
	}
	input, c, cachedStep := newCache(t.Input()).blocks, newCache(t.FinalState), t.Last()
	final := slices.Clone(c.blocks)
	// A step of this pass modifies only its own block, so the size of a block is known before its first step and after its last.
	stepRanges, isOnlyPass := make([]struct{ first, last pipeline.StepID }, len(final)), len(t.Unit.Passes) == 1
	for id := t.Last(); id > 0; id-- {
		steps := &stepRanges[t.Step(id).Block]
		steps.first, steps.last = id, max(id, steps.last)
	}
	return func(id pipeline.StepID, diff *diff.Diff) pipeline.Panel {
		for between := min(id, cachedStep) + 1; between <= max(id, cachedStep); between++ {
			switch b := t.Step(between).Block; {
			case t.PassGroupOf(between).Name != passName:
				clear(c.blocks)
			case isOnlyPass && id >= stepRanges[b].last:
				c.blocks[b] = final[b]
			case isOnlyPass && id < stepRanges[b].first && int(b) < len(input):
				c.blocks[b] = input[b]
			default:
				c.invalidate(b)
			}
		}
		c.f, cachedStep = diff.After, id
		return c.buildPanel(t.Step(id).Block)
	}
}

func (c *blockInfoCache) buildPanel(focus mir.BlockID) pipeline.Panel {
	f, ranges, branchBlocks, panel, outOfRangeCount := c.f, c.computeRanges(c.panelRanges), c.panelBlocks[:0], pipeline.Panel{Title: "Offsets"}, 0
	for _, b := range f.Layout() {
		if b == focus {
			panel.Focus = len(branchBlocks)
		}
		if s, found := c.findBranch(ranges, b); found && s.OffsetBits > 0 {
			branchBlocks = append(branchBlocks, b)
			if !s.isInRange() {
				outOfRangeCount++
			}
		}
	}
	c.panelRanges, c.panelBlocks = ranges, branchBlocks
	panel.Len = len(branchBlocks)
	if outOfRangeCount > 0 {
		panel.Note = fmt.Sprint(outOfRangeCount, " out of range")
	}
	panel.Row = func(n int) pipeline.PanelRow {
		s, _ := c.findBranch(ranges, branchBlocks[n])
		return pipeline.PanelRow{Text: f.BlockName(s.from) + " → " + f.BlockName(s.to), Value: fmt.Sprintf("%+d/%s", s.offset, formatRange(s.OffsetBits)), IsOutOfRange: !s.isInRange(), Block: s.from}
	}
	return panel
}

// formatRange formats the magnitude that a signed offset of the given width can reach, such as "128K".
func formatRange(bits int) string {
	return fmt.Sprint(1<<((bits-1)%10), []string{"", "K", "M"}[(bits-1)/10])
}
