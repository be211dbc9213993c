package format

import (
	"encoding/binary"
	"math/bits"
	"strconv"
)

// digitTriples holds the three digits of each number below 1,000, the first in the lowest byte.
var digitTriples = func() (all [1000]uint32) {
	for n := range uint32(len(all)) {
		all[n] = n/100 | n/10%10<<8 | n%10<<16
	}
	return all
}()

// AppendInt32 appends number in decimal. It formats up to six digits without branching on their count, because this dominates the
// time to print a function.
func AppendInt32(buf []byte, number int32) []byte {
	n := uint32(number)
	if n >= 1e6 {
		return strconv.AppendInt(buf, int64(number), 10)
	}
	digits := uint64(digitTriples[n/1000]) | uint64(digitTriples[n%1000])<<24
	zeros := bits.TrailingZeros64(digits|1<<40) / 8
	return binary.LittleEndian.AppendUint64(buf, (digits|0x3030_3030_3030)>>(8*zeros&63))[:len(buf)+6-zeros]
}
