package source_test

import (
	"fmt"
	"strings"
	"testing"

	"mirstep/mir/source"
)

func TestErrorLineNumbersInLongFile(t *testing.T) {
	for _, width := range []int{1, 7, 64, 5000} {
		lines := 20480 / width
		source := &source.Buffer{Name: "a.mir", Text: strings.Repeat(strings.Repeat("x", width-1)+"\n", lines)}
		for n := range lines + 1 {
			if actual, expected := source.ErrorAt(n*width, "cause").Error(), fmt.Sprintf("a.mir:%d:1: cause", n+1); !strings.HasPrefix(actual, expected) {
				t.Fatalf("lines of %d bytes: got %q, expected %q", width, actual, expected)
			}
		}
	}
}
