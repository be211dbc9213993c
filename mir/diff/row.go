package diff

import "mirstep/mir"

// A Change says how the two lines of a row differ.
type Change uint8

// The kinds of change.
const (
	Unchanged Change = iota
	Modified
	Removed
	Added
	Replaced // a removed line beside the added line at its position
	MovedOut // the old position of a moved line; only in diffs of dumps
	MovedIn  // the new position of a moved line; only in diffs of dumps
)

// Noise is a set of differences between two lines of dumps that do not change the code.
type Noise uint8

// The kinds of noise.
const (
	SlotIndexNoise Noise = 1 << iota
	NumberingNoise
	LivenessNoise // the killed, dead and renamable flags
)

// A Detail selects whether noise counts as a difference.
type Detail bool

// The levels of detail.
const (
	HideNoise Detail = false
	ShowNoise Detail = true
)

// A Row is a line of the earlier version beside the corresponding line of the later one.
// ID is mir.InstrID for states of a function, and dump.LineID for dumps.
type Row[ID ~int32] struct {
	Kind   mir.LineKind
	Change Change
	Noise  Noise
	// Edited is set if two lines of dumps, moved or not, differ in more than noise.
	Edited        bool
	Before, After ID
	// Block is set only for states of a function.
	Block mir.BlockID
	// blockBefore is set if the earlier state may have another ID for Block.
	blockBefore mir.BlockID
}

// Differs reports whether the row is a difference at the given level of detail.
func (r Row[ID]) Differs(detail Detail) bool {
	return r.Change != Unchanged || detail == ShowNoise && r.Noise != 0
}

type instrRow = Row[mir.InstrID]

// locateLine returns the line of row in the earlier state if inBefore is set, and otherwise in the later one.
func locateLine(row *instrRow, inBefore bool) mir.LineRef {
	line := mir.LineRef{Kind: row.Kind, Block: row.Block, Instr: row.After}
	if inBefore {
		line.Instr = row.Before
		if row.blockBefore != mir.NoBlock {
			line.Block = row.blockBefore
		}
	}
	return line
}

// HasRow reports whether state, which is d.Before or d.After, has a line in row.
func (d *Diff) HasRow(row Row[mir.InstrID], state *mir.Function) bool {
	return (state != d.Before || row.Change != Added) && (state != d.After || row.Change != Removed)
}

// Line returns the line of row in state, which is d.Before or d.After.
func (d *Diff) Line(row Row[mir.InstrID], state *mir.Function) (line mir.Line, present bool) {
	if !d.HasRow(row, state) {
		return mir.Line{}, false
	}
	return state.Line(locateLine(&row, state == d.Before)), true
}

// AppendPaired appends a run of removed rows and the run of added rows at the same position, merged into Replaced rows.
// The runs are aligned at their ends, because a rewrite inserts its helpers before the instruction that defines the result.
func AppendPaired(rows, removed, added []Row[mir.InstrID]) []Row[mir.InstrID] {
	pairCount := min(len(removed), len(added))
	rows = append(append(rows, removed[:len(removed)-pairCount]...), added[:len(added)-pairCount]...)
	for n := pairCount; n > 0; n-- {
		row := added[len(added)-n]
		row.Change, row.Before = Replaced, removed[len(removed)-n].Before
		rows = append(rows, row)
	}
	return rows
}
