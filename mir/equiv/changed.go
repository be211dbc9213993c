package equiv

import (
	"maps"
	"slices"

	"mirstep/mir"
	"mirstep/mir/adt"
	"mirstep/mir/analysis"
	"mirstep/mir/diff"
	"mirstep/mir/dump"
	"mirstep/mir/target"
)

// findChanged returns the reachable instructions of each version that a diff shows as added, removed, modified or moved.
func findChanged(before, after *mir.Function) (changed [2]adt.BitSet) {
	var listings [2]*dump.Listing
	var instrs [2][]mir.InstrID
	versions := [2]*mir.Function{before, after}
	for n, f := range versions {
		listings[n], instrs[n] = dump.FromFunction(f)
	}
	rows := dump.Compare(listings[0], listings[1], dump.SameCompilation).Rows
	for n, f := range versions {
		order := analysis.ReversePostOrder(f)
		for _, row := range rows {
			line := [2]dump.LineID{row.Before, row.After}[n]
			if row.Change == diff.Unchanged || line == dump.NoLine {
				continue
			}
			if i := instrs[n][line]; i != mir.NoInstr && !f.Opcode(i).IsDebug() && order.IsReachable(f.BlockOf(i)) {
				changed[n].Add(int(i))
			}
		}
	}
	return changed
}

// hasSameStackReferences reports whether both versions name each stack object equally often.
// They do not after a pass has merged objects, or addressed one relative to another.
func hasSameStackReferences(before, after *mir.Function) bool {
	countReferences := func(f *mir.Function) map[string]int {
		counts := map[string]int{}
		for i := range f.AllInstrs() {
			for _, o := range f.Operands(i) {
				if f.IsFrameIndex(o) && !f.Opcode(i).IsDebug() {
					counts[f.Text(o.Text())]++
				}
			}
		}
		return counts
	}
	return maps.Equal(countReferences(before), countReferences(after))
}

// collectConstants returns the immediates that values may be compared with. Those of changed instructions are listed more often.
func collectConstants(before, after *version) []uint32 {
	collect := func(v *version, onlyChanged bool) (constants []uint32) {
		for i := range v.f.AllInstrs() {
			for _, o := range v.f.Operands(i) {
				if o.IsImm() && v.f.Desc(i).Is(target.Comparison|target.MoveImm) && (!onlyChanged || v.trace.Changed.Has(int(i))) {
					constants = append(constants, uint32(o.Imm()))
				}
			}
		}
		slices.Sort(constants)
		return slices.Compact(constants)
	}
	all, changed := collect(before, false), append(collect(before, true), collect(after, true)...)
	return append(all, slices.Repeat(changed, 1+len(all)/max(len(changed), 1))...)
}
