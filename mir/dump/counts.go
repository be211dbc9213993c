package dump

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mirstep/mir"
	"mirstep/mir/diff"
	"mirstep/mir/format"
)

// Counts summarizes a match.
type Counts struct {
	// Numbers of instructions.
	Added, Removed, Changed, Moved int
	// Header counts the differing lines before the first block, and Other the remaining non-instruction lines, such as
	// successors.
	Header, Other                           int
	AddedBlocks, RemovedBlocks, MovedBlocks int
	// MetadataOnly counts the changed lines that differ only in the number of a metadata node or attribute group, which dumps do
	// not define.
	MetadataOnly int
	// NoiseOnly counts the lines that differ only in noise. The other fields count those with each kind of noise.
	NoiseOnly, SlotIndexes, Renumbered, Liveness int
}

// HasRealChanges reports whether anything but noise differs.
func (c Counts) HasRealChanges() bool { return c.Header > 0 || c.HasBodyChanges() }

// HasBodyChanges reports whether the blocks differ in anything but noise.
func (c Counts) HasBodyChanges() bool {
	return c.Added+c.Removed+c.Changed+c.Moved+c.Other+c.AddedBlocks+c.RemovedBlocks+c.MovedBlocks > 0
}

func (m *Match) countRow(row diff.Row[LineID]) {
	incrementIf := func(count *int, condition bool) {
		if condition {
			*count++
		}
	}
	switch kind := row.Kind; {
	case row.Change == diff.Unchanged:
		m.NoiseOnly++
		incrementIf(&m.SlotIndexes, row.Noise&diff.SlotIndexNoise != 0)
		incrementIf(&m.Renumbered, row.Noise&diff.NumberingNoise != 0)
		incrementIf(&m.Liveness, row.Noise&diff.LivenessNoise != 0)
	case row.Change == diff.MovedOut:
	case kind == mir.InstrLine:
		incrementIf(&m.Added, row.Change == diff.Added)
		incrementIf(&m.Removed, row.Change == diff.Removed)
		incrementIf(&m.Moved, row.Change == diff.MovedIn)
		incrementIf(&m.Changed, row.Edited)
	case kind == mir.LabelLine:
		incrementIf(&m.AddedBlocks, row.Change == diff.Added)
		incrementIf(&m.RemovedBlocks, row.Change == diff.Removed)
		incrementIf(&m.MovedBlocks, row.Change == diff.MovedIn)
		incrementIf(&m.Other, row.Edited)
	case row.After == NoLine && m.Before.Lines[row.Before].Block < 0 || row.After != NoLine && m.After.Lines[row.After].Block < 0:
		m.Header++
	default:
		m.Other++
	}
}

// Differs reports whether there is a difference at the given level of detail.
func (c Counts) Differs(detail diff.Detail) bool {
	return c.HasRealChanges() || detail == diff.ShowNoise && c.NoiseOnly > 0
}

// String describes the differences other than noise.
func (c Counts) String() string {
	var parts []string
	add := func(noun string, verbs string, counts ...int) {
		for verb := range strings.SplitSeq(verbs, " ") {
			if counts[0] > 0 {
				parts, noun = append(parts, strings.TrimSpace(format.Count(counts[0], noun))+" "+verb), ""
			}
			counts = counts[1:]
		}
	}
	add("instruction", "added removed changed moved", c.Added, c.Removed, c.Changed, c.Moved)
	add("block", "added removed moved", c.AddedBlocks, c.RemovedBlocks, c.MovedBlocks)
	if len(parts) == 0 && c.Other == 0 {
		add("header line", "changed", c.Header)
	} else if len(parts) == 0 {
		add("line", "changed", c.Other+c.Header)
		parts[0] += ", but no instruction"
	}
	if len(parts) == 0 {
		return "no change"
	}
	if c.MetadataOnly > 0 {
		return fmt.Sprintf("%s (%d only in a !N or #N, maybe just renumbered)", strings.Join(parts, ", "), c.MetadataOnly)
	}
	return strings.Join(parts, ", ")
}

// FormatNoise describes the noise, or returns "" if there is none.
func (c Counts) FormatNoise() string {
	var kinds []string
	for n, count := range []int{c.SlotIndexes, c.Renumbered, c.Liveness} {
		if count > 0 {
			kinds = append(kinds, fmt.Sprint(count, " in ", []string{"slot indexes", "numbering", "kill, dead or renamable flags"}[n]))
		}
	}
	if len(kinds) == 0 {
		return ""
	}
	return format.Count(c.NoiseOnly, "line") + " of noise: " + strings.Join(kinds, ", ")
}

// An OpcodeChange is the net change in the number of instructions with one opcode.
type OpcodeChange struct {
	Opcode string
	Net    int
}

// OpcodeChanges returns the nonzero changes, in descending order of magnitude.
func (m *Match) OpcodeChanges() (changes []OpcodeChange) {
	net := map[string]int{}
	for _, row := range m.Rows {
		if edited := row.Edited && row.Change != diff.MovedOut; edited || row.Change == diff.Removed || row.Change == diff.Added {
			if row.Before != NoLine {
				net[m.Before.Opcode(row.Before)]--
			}
			if row.After != NoLine {
				net[m.After.Opcode(row.After)]++
			}
		}
	}
	for opcode, count := range net {
		if opcode != "" && count != 0 {
			changes = append(changes, OpcodeChange{opcode, count})
		}
	}
	slices.SortFunc(changes, func(a, b OpcodeChange) int {
		return cmp.Or(max(b.Net, -b.Net)-max(a.Net, -a.Net), strings.Compare(a.Opcode, b.Opcode))
	})
	return changes
}
