package compilation

// Tracking a spill through the passes that lower its pseudo instruction.

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"mirstep/mir"
	"mirstep/mir/diff"
	"mirstep/mir/dump"
	"mirstep/mir/target"
)

var stackAccessPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(` (?:into|from) %(?:fixed-)?stack\.\d+`) })

// findLowering returns the row that the added row at index was lowered from, or the first that the removed row at index was
// lowered to.
// The two lie in one run of changed rows, and either access the same stack object in the same direction,
// or share the spilled register while the removed one is a spill pseudo.
func findLowering(match *dump.Match, index int, getTarget func() *target.Target) (partner diff.Row[dump.LineID], found bool) {
	// In a longer run of changed rows, only those within this distance are searched.
	const maxDistance = 512
	row, bestScore := match.Rows[index], 0
	for _, direction := range []int{-1, 1} {
		for n := index + direction; n >= 0 && n < len(match.Rows) && (n-index)*direction <= maxDistance && match.Rows[n].Change != diff.Unchanged; n += direction {
			removed, added := row, match.Rows[n]
			if row.Change == diff.Added {
				removed, added = added, removed
			}
			if removed.Change != diff.Removed || added.Change != diff.Added || removed.Kind != mir.InstrLine || added.Kind != mir.InstrLine {
				continue
			}
			if score := scoreLowering(match, removed.Before, added.After, getTarget); score > bestScore {
				partner, bestScore = match.Rows[n], score
			}
		}
	}
	return partner, bestScore > 0
}

// scoreLowering rates how likely it is that the line lowered results from the line pseudo. 0 means that it does not.
func scoreLowering(match *dump.Match, pseudo, lowered dump.LineID, getTarget func() *target.Target) (score int) {
	opcode := match.Before.Opcode(pseudo)
	pseudoAccess, loweredAccess := stackAccessPattern().FindString(match.Before.Text(pseudo)), stackAccessPattern().FindString(match.After.Text(lowered))
	switch {
	case opcode == match.After.Opcode(lowered):
		return 0
	case pseudoAccess != "" && pseudoAccess == loweredAccess:
		score = 2
	case loweredAccess != "" || !isSpillPseudo(opcode):
		return 0
	}
	if spilled := listRegisters(match.Before, pseudo); len(spilled) > 0 &&
		slices.ContainsFunc(listRegisters(match.After, lowered), func(register string) bool { return registersOverlap(register, spilled[0], getTarget()) }) {
		score++
	}
	return score
}

func listRegisters(l *dump.Listing, line dump.LineID) (registers []string) {
	for token := range l.Tokens(line) {
		if token.Kind == dump.Result || token.Kind == dump.Register {
			registers = append(registers, token.Text)
		}
	}
	return registers
}

// isSpillPseudo reports whether opcode names a spill pseudo. By convention, LLVM's targets put "spill" in those names.
func isSpillPseudo(opcode string) bool { return strings.Contains(strings.ToUpper(opcode), "SPILL") }
