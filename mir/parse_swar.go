package mir

// This file processes text eight bytes at a time (SWAR), as little-endian words.

import "math/bits"

const (
	wordSize = 8
	// Multiplying a byte by byteBroadcast repeats it in each byte of a word.
	byteBroadcast = 0x0101_0101_0101_0101
)

func loadWord(text string, pos int) uint64 {
	s := text[pos : pos+wordSize]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 | uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

// markFirstMatch sets the top bit of the first byte of word that equals c outside the bits of ignored. Earlier bytes have that
// bit set only if they are not ASCII.
func markFirstMatch(word uint64, c, ignored byte) uint64 {
	return (word&^(uint64(ignored)*byteBroadcast) ^ uint64(c)*byteBroadcast) - byteBroadcast
}

// parseLeadingDigits parses the decimal digits at the start of word, without branching on their count.
func parseLeadingDigits(word uint64) (value int32, digits int) {
	word ^= '0' * byteBroadcast
	digits = bits.TrailingZeros64((word+(0x80-10)*byteBroadcast|word)&(0x80*byteBroadcast)) / 8
	// Combine adjacent digits into groups of two, four and eight.
	word = word << ((64 - 8*digits) & 63) * (10<<8 + 1) >> 8 & 0x00ff_00ff_00ff_00ff
	word = word * (100<<16 + 1) >> 16 & 0x0000_ffff_0000_ffff
	return int32(word * (10000<<32 + 1) >> 32), digits
}
