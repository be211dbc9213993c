package dump_test

import (
	"slices"
	"strings"
	"testing"

	"mirstep/mir/diff"
	"mirstep/mir/dump"
)

// formatDump returns a dump of one block with instrs, and the given text after dump.IdentitiesPrefix.
func formatDump(identities string, instrs ...string) string {
	return "# Machine code for function f: NoPHIs\n\nbb.0:\n  " + strings.Join(instrs, "\n  ") + "\n" + dump.IdentitiesPrefix + identities + "\n"
}

func TestIdentitiesDecideWhichInstructionChanged(t *testing.T) {
	earlier := dump.Parse(formatDump("1; 1-3; ", "$x0 = COPY $x1", "$x0 = COPY $x2", "B %bb.0"))
	for name, c := range map[string]struct {
		later    string
		expected dump.Counts
	}{
		"the first is changed":       {formatDump("1; 1,3; ", "$x0 = COPY $x2", "B %bb.0"), dump.Counts{Removed: 1, Changed: 1}},
		"the first is removed":       {formatDump("1; 2-3; ", "$x0 = COPY $x2", "B %bb.0"), dump.Counts{Removed: 1}},
		"two are swapped":            {formatDump("1; 2,1,3; ", "$x0 = COPY $x2", "$x0 = COPY $x1", "B %bb.0"), dump.Counts{Moved: 1}},
		"an equal one is re-created": {formatDump("1; 1-2,4; ", "$x0 = COPY $x1", "$x0 = COPY $x2", "B %bb.0"), dump.Counts{}},
		"one is replaced":            {formatDump("1; 1,4,3; 4<2", "$x0 = COPY $x1", "$x0 = ORR $x2", "B %bb.0"), dump.Counts{Changed: 1}},
		"an unrelated one is added":  {formatDump("1; 1,4,3; ", "$x0 = COPY $x1", "$x0 = ORR $x2", "B %bb.0"), dump.Counts{Added: 1, Removed: 1}},
	} {
		if match := dump.Compare(earlier, dump.Parse(c.later), dump.SameCompilation); !match.HasIdentities() || match.Counts != c.expected {
			t.Errorf("%s: %+v", name, match.Counts)
		}
	}
}

func FuzzIdentities(f *testing.F) {
	for _, seed := range []string{"1; 1-3; ", "1; 3,1-2; 3+1,2<9", "1; 1,1,1; 1<1", "2-1; 0; <", "1; 1-1073741823; ", ";;"} {
		f.Add("1; 1-3; ", seed)
	}
	f.Fuzz(func(t *testing.T, first, second string) {
		if strings.Contains(first+second, "\n") {
			t.Skip()
		}
		instrs := []string{"%0 = A", "%1 = B %0", "C %1"}
		match := dump.Compare(dump.Parse(formatDump(first, instrs...)), dump.Parse(formatDump(second, instrs[2], instrs[0], "D")), dump.SameCompilation)
		// Whatever the identities say, a diff accounts for every line.
		for id := range dump.LineID(min(len(match.Before.Lines), len(match.After.Lines))) {
			if !slices.ContainsFunc(match.Rows, func(row diff.Row[dump.LineID]) bool { return row.After == id }) || !slices.ContainsFunc(match.Rows, func(row diff.Row[dump.LineID]) bool { return row.Before == id }) {
				t.Fatal("no row has line", id)
			}
		}
	})
}
