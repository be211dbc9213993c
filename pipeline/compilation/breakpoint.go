package compilation

import (
	"path"
	"slices"

	"mirstep/mir/diff"
	"mirstep/mir/dump"
	"mirstep/pipeline"
	"mirstep/pipeline/explain"
)

// HitsBreakpoint reports whether any of breakpoints matches step id: by its pass, or by a register, opcode or block in a line
// that it changes.
// OnVerifierError matches the last step if the compiler failed on the function. match is nil if the step's dumps are equal.
func (d *Dumps) HitsBreakpoint(breakpoints []explain.Breakpoint, id pipeline.StepID, match *dump.Match) bool {
	return slices.ContainsFunc(breakpoints, func(b explain.Breakpoint) bool {
		if b == explain.OnVerifierError {
			failure := d.Failure()
			return id == d.lastStep() && failure != nil && failure.Function == d.Function
		}
		return string(b) == d.Steps[id].Pass.String() || match != nil && slices.ContainsFunc(match.Rows, func(row diff.Row[dump.LineID]) bool {
			return row.Change != diff.Unchanged && (matchesLine(match.Before, row.Before, string(b)) || matchesLine(match.After, row.After, string(b)))
		})
	})
}

// matchesLine reports whether line id of l has the register, the opcode or the block that pattern names.
func matchesLine(l *dump.Listing, id dump.LineID, pattern string) bool {
	if id == dump.NoLine || l.Lines[id].Block < 0 {
		return false
	}
	if pattern[0] != '%' && pattern[0] != '$' {
		matched, _ := path.Match(pattern, l.Opcode(id)) // ParseBreakpoint has checked the pattern
		return matched || pattern == l.BlockName(int(l.Lines[id].Block))
	}
	for token := range l.Tokens(id) {
		if token.Text == pattern && (token.Kind == dump.Result || token.Kind == dump.Register) {
			return true
		}
	}
	return false
}
