package equiv

import (
	"fmt"
	"math"
	"slices"
)

// An Input determines every value that a run does not compute: arguments, memory, and the results of unmodelled instructions.
type Input struct {
	// Number is the input's position in the comparison, from 1.
	Number int
	seed   uint64
	// Each patch reseeds about an eighth of the values, so that an input that reached new code can be mutated.
	patches []uint64
	// constants holds the immediates of the function.
	constants []uint32
}

// HashCombine mixes value into the hash key.
func HashCombine(key, value uint64) uint64 {
	key = (key ^ value ^ key>>29) * 0xbf58476d1ce4e5b9
	return (key ^ key>>32) * 0x94d049bb133111eb
}

// HashString returns a hash of text.
func HashString(text string) uint64 {
	key := uint64(len(text))
	for n := range len(text) {
		key = HashCombine(key, uint64(text[n]))
	}
	return key
}

// Bits returns the input's pseudo-random bits for key.
func (in *Input) Bits(key uint64) uint64 {
	seed := in.seed
	for _, patch := range in.patches {
		if HashCombine(patch, key)>>61 == 0 {
			seed = patch
		}
	}
	bits := HashCombine(seed, key)
	return bits ^ bits>>31
}

// A distribution holds how many out of 16 values are of each category. The remaining ones are uniformly random.
type distribution struct {
	tiny, small, edge, constant, float uint64
	// distinctCount, if not 0, limits the number of distinct values, so that some are equal.
	distinctCount uint64
}

// Small numbers let loops terminate and bounds checks pass. Large ones expose a wrong operation.
var distributions = [16]distribution{
	{0, 12, 0, 0, 4, 0}, {0, 0, 1, 1, 0, 0}, {5, 9, 0, 1, 1, 0}, {1, 2, 7, 3, 0, 0}, {2, 4, 3, 2, 2, 0}, {10, 2, 2, 2, 0, 0}, {1, 3, 1, 1, 8, 0}, {1, 1, 2, 2, 1, 0},
	{1, 3, 2, 8, 0, 2}, {0, 0, 0, 0, 0, 0}, {2, 10, 0, 2, 2, 3}, {3, 2, 2, 9, 0, 0}, {1, 6, 1, 1, 1, 0}, {1, 2, 4, 4, 1, 3}, {1, 5, 0, 0, 10, 0}, {4, 0, 8, 1, 0, 0},
}

var edgeValues = []uint32{0, 1, math.MaxUint32, math.MaxUint32 - 1, math.MaxInt32, 1 << 31, 0xffff, 0x8000, 0x10000, 0xff, 0x80, 31, 32, 33, 63, 64}

// Value returns the input's 32-bit value for key.
func (in *Input) Value(key uint64) uint32 {
	bits, weights := in.Bits(key), &distributions[in.seed%uint64(len(distributions))]
	if weights.distinctCount > 0 && bits>>8&7 != 0 {
		bits = in.Bits(bits % weights.distinctCount)
	}
	category, random := bits&15, uint32(bits>>32)
	switch {
	case category < weights.tiny:
		return random % 3
	case category < weights.tiny+weights.small && bits>>16&7 == 0:
		return random & 0x0007_0007 // two small 16-bit numbers, such as the sizes of a workgroup
	case category < weights.tiny+weights.small:
		return random % (4 << (bits >> 4 & 7))
	case category < weights.tiny+weights.small+weights.edge:
		return edgeValues[random%uint32(len(edgeValues))]
	case category < weights.tiny+weights.small+weights.edge+weights.constant && len(in.constants) > 0:
		return in.constants[random%uint32(len(in.constants))] + [4]uint32{0, 0, 1, math.MaxUint32}[bits>>4&3]
	case category < weights.tiny+weights.small+weights.edge+weights.constant+weights.float:
		return math.Float32bits(float32(int(random%96)-32) / 16)
	}
	return random
}

// HighValue returns the input's value for the word at address, which is the high half of a 64-bit value. In some inputs it is
// often the sign extension of the word at address-4, which makes the 64-bit value small.
func (in *Input) HighValue(address uint64) uint32 {
	if in.Bits(address)>>12&3 < in.seed>>4&3 {
		return uint32(int32(in.Value(address-4)) >> 31)
	}
	return in.Value(address)
}

// mutate returns a copy of in with the given number and one more patch. Only the latest maxPatches are kept.
func (in *Input) mutate(number int) *Input {
	const maxPatches = 12
	patches := slices.Clip(in.patches[max(len(in.patches)-maxPatches+1, 0):])
	return &Input{number, in.seed, append(patches, HashCombine(in.seed, uint64(number))), in.constants}
}

// FormatHex formats value in hexadecimal, or in decimal if it is below 10.
func FormatHex(value uint64) string {
	if value < 10 {
		return fmt.Sprint(value)
	}
	return fmt.Sprintf("%#x", value)
}
