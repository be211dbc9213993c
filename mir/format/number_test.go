package format

import (
	"math"
	"strconv"
	"testing"
)

func TestAppendInt32MatchesStrconv(t *testing.T) {
	numbers := []int32{math.MinInt32, math.MaxInt32}
	for n := int32(-20); n < 1_000_020; n++ {
		numbers = append(numbers, n)
	}
	for _, n := range numbers {
		if actual := string(AppendInt32([]byte("%"), n)); actual != "%"+strconv.Itoa(int(n)) {
			t.Fatalf("AppendInt32(%d) = %q", n, actual)
		}
	}
}
