package compilation

import (
	"fmt"

	"mirstep/mir"
	"mirstep/mir/diff"
	"mirstep/mir/dump"
	"mirstep/mir/target"
)

// A ReplayComparison compares the result of a replay with the compiler's.
type ReplayComparison struct {
	// DifferingCount is the number of lines that differ in more than numbering. IsRenumbered is set if any line differs in
	// numbering.
	DifferingCount int
	IsRenumbered   bool

	match *dump.Match
	// instrs holds the instruction on each line of the replay's result.
	instrs []mir.InstrID
}

// String summarizes the comparison.
func (c *ReplayComparison) String() string {
	switch {
	case c.DifferingCount == 1:
		return "1 instruction differs"
	case c.DifferingCount > 0:
		return fmt.Sprint(c.DifferingCount, " instructions differ")
	case c.IsRenumbered:
		return "same but for numbering"
	}
	return "identical"
}

// Compare compares result, from any run of the pass, with the compiler's result.
func (r *Replay) Compare(result *mir.Function) *ReplayComparison {
	replayed, instrs := dump.FromFunction(result)
	c := &ReplayComparison{match: dump.Compare(replayed, r.expected, dump.Unrelated), instrs: instrs}
	for _, row := range c.match.Rows {
		c.IsRenumbered = c.IsRenumbered || row.Noise&diff.NumberingNoise != 0
		if row.Change == diff.Unchanged && row.Noise&diff.LivenessNoise != 0 {
			c.DifferingCount++
		}
	}
	counts := c.match.Counts
	c.DifferingCount += max(counts.Added, counts.Removed) + counts.Changed + counts.Moved + counts.Other + counts.AddedBlocks + counts.RemovedBlocks + counts.MovedBlocks
	return c
}

// Diff returns the diff from the replay's result to the compiler's.
func (c *ReplayComparison) Diff(function string, target *target.Target) *diff.Diff {
	return dump.NewDiff(function, c.match, target, diff.Detail(!c.match.HasRealChanges() && c.DifferingCount > 0))
}
