package diff_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"mirstep/mir"
	"mirstep/mir/diff"
	"mirstep/mir/internal/mirtest"
)

func TestDiffShowsBlocksThatChangeWithoutTheirInstructions(t *testing.T) {
	text := "name: f\nbody: |\n"
	for n := range 40 {
		text += fmt.Sprintf("  bb.%d:\n    S_NOP 0\n    S_ENDPGM 0\n", n+n/39)
	}
	for name, edit := range map[string]func(*mir.Editor){
		"renumbered": func(e *mir.Editor) { e.RenumberBlocks() },
		"aligned":    func(e *mir.Editor) { e.SetAlignment(20, 8) },
		"new":        func(e *mir.Editor) { e.NewBlockAfter(20) },
		"deleted":    func(e *mir.Editor) { e.EraseBlock(20) },
		"tail":       func(e *mir.Editor) { e.SpliceTail(e.LastInstr(10), 30) },
	} {
		t.Run(name, func(t *testing.T) {
			var journal mir.Journal
			f := mirtest.ParseFunction(t, text)
			before := f.Clone()
			edit(mir.NewRecordingEditor(f, &journal))
			for _, states := range [][2]*mir.Function{{before, f}, {f, before}} {
				d := diff.Compare(states[0], states[1], journal.Changes(0, journal.End()))
				checkDiff(t, d)
				if !slices.ContainsFunc(d.AppendRows(nil), func(row diff.Row[mir.InstrID]) bool { return row.Change != diff.Unchanged }) {
					t.Error("no row differs")
				}
			}
		})
	}
}

func TestSplicedInstrIsTheOnlyDifference(t *testing.T) {
	text := "name: f\nbody: |\n"
	for _, number := range "0123" {
		text += "  bb." + string(number) + ":\n" + strings.Repeat("    S_NOP 0\n", 9)
	}
	f := mirtest.ParseFunction(t, text)
	before, e, blocks := f.Clone(), mir.NewEditor(f), f.Layout()
	e.SpliceTail(f.LastInstr(blocks[0]), blocks[2])
	rows := slices.DeleteFunc(diff.CompareEdited(e, before).AppendRows(nil), func(row diff.Row[mir.InstrID]) bool { return row.Change == diff.Unchanged })
	if len(rows) != 2 || rows[0].Change != diff.Removed || rows[1].Change != diff.Added || rows[0].Before != rows[1].After {
		t.Errorf("%d rows differ, expected one removed and one added row for the same instruction", len(rows))
	}
}

// checkDiff requires each side of the rows to be that state's instructions, and no unchanged row to differ.
func checkDiff(t *testing.T, d *diff.Diff) {
	t.Helper()
	var before, after []mir.InstrID
	for _, row := range d.AppendRows(nil) {
		if row.Before != mir.NoInstr {
			before = append(before, row.Before)
		}
		if row.After != mir.NoInstr {
			after = append(after, row.After)
		}
		if row.Kind == mir.InstrLine && row.Change == diff.Unchanged && !slices.Equal(d.Before.Operands(row.Before), d.After.Operands(row.After)) {
			t.Fatalf("a changed instruction is in an unchanged row: %s", d.After.InstrText(row.After))
		}
	}
	if !slices.Equal(before, slices.Collect(d.Before.AllInstrs())) || !slices.Equal(after, slices.Collect(d.After.AllInstrs())) {
		t.Fatal("the rows do not list the instructions of both states in order")
	}
}

func TestRowsCoverBothStatesAfterRandomEdits(t *testing.T) {
	for seed := range 30 {
		f, random := mirtest.GenerateFunction(t, seed, 40), rand.New(rand.NewPCG(uint64(seed), 1))
		var journal mir.Journal
		e := mir.NewRecordingEditor(f, &journal)
		states, offsets := []*mir.Function{f.Clone()}, []mir.JournalOffset{0}
		for range 60 {
			mirtest.ApplyRandomEdit(e, random)
			states, offsets = append(states, f.Clone()), append(offsets, e.JournalOffset())
		}
		checkDiff(t, diff.CompareEdited(e, states[0]))
		for range 40 {
			from, to := random.IntN(len(states)), random.IntN(len(states))
			checkDiff(t, diff.Compare(states[from], states[to], journal.Changes(offsets[from], offsets[to])))
		}
	}
}
