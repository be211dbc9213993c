package mir_test

import (
	"math"
	"strconv"
	"testing"

	"mirstep/mir"
)

func TestBlockNumberString(t *testing.T) {
	for n := int64(-3); n <= math.MaxInt32; n += 1 + max(n, 0)/20000 {
		if actual, expected := mir.BlockNumber(n).String(), "bb."+strconv.FormatInt(n, 10); actual != expected {
			t.Fatalf("got %s, expected %s", actual, expected)
		}
	}
}
