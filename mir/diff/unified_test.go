package diff_test

import (
	"fmt"
	"strings"
	"testing"

	"mirstep/mir/diff"
)

// The expected outputs are those of GNU diff -U1 for files whose lines are the row indices.
func TestUnifiedWriterHunks(t *testing.T) {
	changes := map[rune]diff.Change{'=': diff.Unchanged, '-': diff.Removed, '+': diff.Added}
	for _, test := range []struct{ rows, expected string }{
		{"===", ""},
		{"===-===", "@@ -3,3 +3,2 @@\n 2\n-3\n 4\n"},
		{"=+-+=", "@@ -1,3 +1,4 @@\n 0\n-2\n+1\n+3\n 4\n"},
		{"=-==+=", "@@ -1,5 +1,5 @@\n 0\n-1\n 2\n 3\n+4\n 5\n"},
		{"=-===+==", "@@ -1,3 +1,2 @@\n 0\n-1\n 2\n@@ -5,2 +4,3 @@\n 4\n+5\n 6\n"},
		{"-+===-+", "@@ -1,2 +1,2 @@\n-0\n+1\n 2\n@@ -4,2 +4,2 @@\n 4\n-5\n+6\n"},
	} {
		w := diff.UnifiedWriter[int32]{ContextRows: 1,
			AppendHunkHeader: func(buf []byte, h diff.Hunk) []byte {
				return fmt.Appendf(buf, "@@ -%d,%d +%d,%d @@\n", h.Start[0], h.Count[0], h.Start[1], h.Count[1])
			},
			AppendLine: func(buf []byte, marker byte, row *diff.Row[int32]) []byte {
				return fmt.Appendf(buf, "%c%d\n", marker, row.After)
			}}
		for n, symbol := range test.rows {
			w.Rows = append(w.Rows, diff.Row[int32]{Change: changes[symbol], After: int32(n)})
		}
		var written strings.Builder
		if _, err := w.WriteTo(&written); err != nil {
			t.Fatal(err)
		}
		if appended := string(w.Append(nil)); appended != test.expected || written.String() != test.expected {
			t.Errorf("rows %s: Append gives %q and WriteTo %q, expected %q", test.rows, appended, written.String(), test.expected)
		}
	}
}
