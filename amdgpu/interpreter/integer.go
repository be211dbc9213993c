package interpreter

// This file defines the integer operations, following AMD's instruction set manuals for GCN and RDNA.

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"strings"
)

// countOrMinusOne returns count, the number of leading or trailing zeros, or -1 if all width bits are zero.
func countOrMinusOne(count, width int) uint32 {
	if count == width {
		return math.MaxUint32
	}
	return uint32(count)
}

// addLogic defines moves, bitwise operations, bit counts, packs and selects.
func (t operationTable) addLogic() {
	for name, f := range map[string]func(a, b, _ uint64) uint64{
		"AND": func(a, b, _ uint64) uint64 { return a & b }, "NAND": func(a, b, _ uint64) uint64 { return ^(a & b) },
		"OR": func(a, b, _ uint64) uint64 { return a | b }, "NOR": func(a, b, _ uint64) uint64 { return ^(a | b) },
		"XOR": func(a, b, _ uint64) uint64 { return a ^ b }, "XNOR": func(a, b, _ uint64) uint64 { return ^(a ^ b) },
		"ANDN2": func(a, b, _ uint64) uint64 { return a &^ b }, "ORN2": func(a, b, _ uint64) uint64 { return a | ^b },
	} {
		t.add32("S_"+name+"_B32 V_"+name+"_B32 V_"+name+"_B16", 2,
			func(a, b, _ uint32) uint32 { return uint32(f(uint64(a), uint64(b), 0)) })
		t.add64("S_"+name+"_B64", 2, f)
	}
	t.add32("S_MOV_B32 V_MOV_B32 V_MOV_B16 V_ACCVGPR_MOV_B32 V_ACCVGPR_WRITE_B32 V_ACCVGPR_READ_B32 AV_MOV_B32_IMM_PSEUDO", 1,
		func(a, _, _ uint32) uint32 { return a })
	t.add64("S_MOV_B64 S_MOV_B64_IMM_PSEUDO V_MOV_B64 V_MOV_B64_PSEUDO AV_MOV_B64_IMM_PSEUDO", 1, func(a, _, _ uint64) uint64 { return a })
	t.add32("S_NOT_B32 V_NOT_B32 V_NOT_B16", 1, func(a, _, _ uint32) uint32 { return ^a })
	t.add64("S_NOT_B64", 1, func(a, _, _ uint64) uint64 { return ^a })
	t.add32("V_AND_OR_B32", 3, func(a, b, c uint32) uint32 { return a&b | c })
	t.add32("V_OR3_B32", 3, func(a, b, c uint32) uint32 { return a | b | c })
	t.add32("V_XOR3_B32", 3, func(a, b, c uint32) uint32 { return a ^ b ^ c })
	t.add32("V_BFI_B32", 3, func(a, b, c uint32) uint32 { return a&b | c&^a })
	t.add32("S_BREV_B32 V_BFREV_B32", 1, func(a, _, _ uint32) uint32 { return bits.Reverse32(a) })
	t.add64("S_BREV_B64", 1, func(a, _, _ uint64) uint64 { return bits.Reverse64(a) })
	t.add64("S_BCNT1_I32_B32 S_BCNT1_I32_B64", 1, func(a, _, _ uint64) uint64 { return uint64(bits.OnesCount64(a)) })
	t.add32("V_BCNT_U32_B32", 2, func(a, b, _ uint32) uint32 { return uint32(bits.OnesCount32(a)) + b })
	t.add64("S_FF1_I32_B32 V_FFBL_B32 S_FF1_I32_B64", 1,
		func(a, _, _ uint64) uint64 { return uint64(countOrMinusOne(bits.TrailingZeros64(a), 64)) })
	t.add32("S_FLBIT_I32_B32 V_FFBH_U32", 1, func(a, _, _ uint32) uint32 { return countOrMinusOne(bits.LeadingZeros32(a), 32) })
	t.add64("S_FLBIT_I32_B64", 1, func(a, _, _ uint64) uint64 { return uint64(countOrMinusOne(bits.LeadingZeros64(a), 64)) })
	t.add32("S_FLBIT_I32 V_FFBH_I32", 1, func(a, _,
		_ uint32) uint32 {
		return countOrMinusOne(bits.LeadingZeros32(a^uint32(int32(a)>>31)), 32)
	})
	t.add32("S_SEXT_I32_I8", 1, func(a, _, _ uint32) uint32 { return uint32(int8(a)) })
	t.add32("S_SEXT_I32_I16 S_MOVK_I32", 1, func(a, _, _ uint32) uint32 { return uint32(int16(a)) })
	t.add32("S_PACK_LL_B32_B16 V_PACK_B32_F16", 2, func(a, b, _ uint32) uint32 { return a&0xffff | b<<16 })
	t.add32("S_PACK_LH_B32_B16", 2, func(a, b, _ uint32) uint32 { return a&0xffff | b&^0xffff })
	t.add32("S_PACK_HL_B32_B16", 2, func(a, b, _ uint32) uint32 { return a>>16 | b<<16 })
	t.add32("S_PACK_HH_B32_B16", 2, func(a, b, _ uint32) uint32 { return a>>16 | b&^0xffff })
	t.add32("V_PERM_B32", 3, permuteBytes)
	t.add32("S_BITSET0_B32", 2, func(index, old, _ uint32) uint32 { return old &^ (1 << (index & 31)) })
	t.add32("S_BITSET1_B32", 2, func(index, old, _ uint32) uint32 { return old | 1<<(index&31) })
	t.add64("S_BITSET0_B64", 2, func(index, old, _ uint64) uint64 { return old &^ (1 << (index & 63)) })
	t.add64("S_BITSET1_B64", 2, func(index, old, _ uint64) uint64 { return old | 1<<(index&63) })
	t.add("S_CSELECT_B32 S_CSELECT_B64", operation{sourceCount: 3, readsCondition: true,
		compute: func(a, b, scc uint64) (uint64, bool) { return [2]uint64{b, a}[scc], false }})
	t.add("V_CNDMASK_B16 V_CNDMASK_B32 V_CNDMASK_B64_PSEUDO",
		operation{sourceCount: 3, readsCondition: true,
			compute: func(a, b, condition uint64) (uint64, bool) { return [2]uint64{a, b}[condition], false }})
}

// permuteBytes implements V_PERM_B32. Each byte of selectors selects a byte of high:low, the sign of one of its 16-bit
// halves, 0 or 0xff.
func permuteBytes(high, low, selectors uint32) (result uint32) {
	concatenated := uint64(high)<<32 | uint64(low)
	for shift := 0; shift < 32; shift += 8 {
		var selected uint8
		switch selector := uint8(selectors >> shift); {
		case selector < 8:
			selected = uint8(concatenated >> (8 * selector))
		case selector < 12:
			selected = -uint8(concatenated >> (16*(selector-8) + 15) & 1)
		case selector > 12:
			selected = 0xff
		}
		result |= uint32(selected) << shift
	}
	return result
}

// extractBitField returns the width bits of value at offset. If isSigned is true, the shift is arithmetic and the field is
// sign-extended.
func extractBitField(value uint64, offset, width uint64, isSigned bool) uint64 {
	unusedBits := 64 - min(width, 64)
	if isSigned && width > 0 {
		return uint64(int64(value) >> offset << unusedBits >> unusedBits)
	}
	return value >> offset << unusedBits >> unusedBits
}

func signExtend32(a uint32) uint64 { return uint64(int32(a)) }

// addShifts defines shifts and bit-field operations.
func (t operationTable) addShifts() {
	for name, shift := range map[string]func(value, count uint64) uint64{
		"LSHL_B": func(value, count uint64) uint64 { return value << count },
		"LSHR_B": func(value, count uint64) uint64 { return value >> count },
		"ASHR_I": func(value, count uint64) uint64 { return uint64(int64(value) >> count) },
	} {
		reversed := strings.Replace(name, "_", "REV_", 1)
		shift32 := func(value, count, _ uint32) uint32 {
			if name == "ASHR_I" {
				return uint32(shift(signExtend32(value), uint64(count&31)))
			}
			return uint32(shift(uint64(value), uint64(count&31)))
		}
		t.add32("S_"+name+"32 V_"+name+"32", 2, shift32)
		t.add32("V_"+reversed+"32", 2, func(count, value, _ uint32) uint32 { return shift32(value, count, 0) })
		t.add32("V_"+reversed+"16", 2, func(count, value, _ uint32) uint32 {
			if name == "ASHR_I" {
				value = uint32(int16(value))
			}
			return shift32(value, count&15, 0)
		})
		t.add64("S_"+name+"64 V_"+name+"64", 2, func(value, count, _ uint64) uint64 { return shift(value, count&63) })
		t.add64("V_"+reversed+"64", 2, func(count, value, _ uint64) uint64 { return shift(value, count&63) })
	}
	t.add32("V_LSHL_OR_B32", 3, func(a, b, c uint32) uint32 { return a<<(b&31) | c })
	t.add32("V_LSHL_ADD_U32", 3, func(a, b, c uint32) uint32 { return a<<(b&31) + c })
	t.add32("V_ADD_LSHL_U32", 3, func(a, b, c uint32) uint32 { return (a + b) << (c & 31) })
	t.add64("V_LSHL_ADD_U64", 3, func(a, b, c uint64) uint64 { return a<<(b&7) + c })
	t.add32("V_ALIGNBIT_B32", 3, func(a, b, c uint32) uint32 { return uint32((uint64(a)<<32 | uint64(b)) >> (c & 31)) })
	t.add32("V_ALIGNBYTE_B32", 3, func(a, b, c uint32) uint32 { return uint32((uint64(a)<<32 | uint64(b)) >> (8 * (c & 3))) })
	t.add32("S_BFM_B32 V_BFM_B32", 2, func(a, b, _ uint32) uint32 { return (1<<(a&31) - 1) << (b & 31) })
	t.add64("S_BFM_B64", 2, func(a, b, _ uint64) uint64 { return (1<<(a&63) - 1) << (b & 63) })
	t.add32("S_BFE_U32", 2, func(a, b, _ uint32) uint32 {
		return uint32(extractBitField(uint64(a), uint64(b&31), uint64(b>>16&127), false))
	})
	t.add32("S_BFE_I32", 2, func(a, b, _ uint32) uint32 {
		return uint32(extractBitField(signExtend32(a), uint64(b&31), uint64(b>>16&127), true))
	})
	t.add64("S_BFE_U64", 2, func(a, b, _ uint64) uint64 { return extractBitField(a, b&63, b>>16&127, false) })
	t.add64("S_BFE_I64", 2, func(a, b, _ uint64) uint64 { return extractBitField(a, b&63, b>>16&127, true) })
	t.add32("V_BFE_U32", 3, func(a, b, c uint32) uint32 {
		return uint32(extractBitField(uint64(a), uint64(b&31), uint64(c&31), false))
	})
	t.add32("V_BFE_I32", 3, func(a, b, c uint32) uint32 {
		return uint32(extractBitField(signExtend32(a), uint64(b&31), uint64(c&31), true))
	})
	for count := 1; count <= 4; count++ {
		t.add(fmt.Sprintf("S_LSHL%d_ADD_U32", count),
			operation{sourceCount: 2, compute: func(a, b, _ uint64) (uint64, bool) { return addWithCarry(a<<count, b, 0) }})
	}
}

// addWithCarry adds 32-bit sources, and returns the carry-out.
func addWithCarry(a, b, carry uint64) (uint64, bool) {
	return a + b + carry, a+b+carry > math.MaxUint32
}

// subWithBorrow subtracts 32-bit sources, and returns the borrow.
func subWithBorrow(a, b, borrow uint64) (uint64, bool) { return a - b - borrow, a < b+borrow }

// swapSources returns f with src0 and src1 exchanged, as in the REV opcodes.
func swapSources(f aluFunc) aluFunc {
	return func(a, b, c uint64) (uint64, bool) { return f(b, a, c) }
}

// saturateTo returns f with limit as the result on overflow.
func saturateTo(f aluFunc, limit uint64) aluFunc {
	return func(a, b, c uint64) (uint64, bool) {
		if value, overflows := f(a, b, c); !overflows {
			return value, false
		}
		return limit, true
	}
}

// addArithmetic defines the 32-bit and 64-bit arithmetic.
func (t operationTable) addArithmetic() {
	for _, variant := range []struct {
		plain, withCarry string
		f                aluFunc
		limit            uint64
	}{
		{"S_ADD_U32 S_UADDO_PSEUDO V_ADD_U32 V_ADD_CO_U32", "S_ADDC_U32 S_ADD_CO_PSEUDO V_ADDC_U32", addWithCarry, math.MaxUint32},
		{"S_SUB_U32 S_USUBO_PSEUDO V_SUB_U32 V_SUB_CO_U32", "S_SUBB_U32 S_SUB_CO_PSEUDO V_SUBB_U32", subWithBorrow, 0},
		{"V_SUBREV_U32 V_SUBREV_CO_U32", "V_SUBBREV_U32", swapSources(subWithBorrow), 0},
	} {
		t.add(variant.plain, operation{sourceCount: 2, compute: variant.f, saturated: saturateTo(variant.f, variant.limit)})
		t.add(variant.withCarry, operation{sourceCount: 3, readsCondition: true, compute: variant.f,
			saturated: saturateTo(variant.f, variant.limit)})
	}
	for names, sign := range map[string]int64{"S_ADD_I32 V_ADD_I32": 1, "S_SUB_I32 V_SUB_I32": -1} {
		t.add(names, operation{sourceCount: 2, compute: func(a, b, _ uint64) (uint64, bool) {
			exact := int64(int32(a)) + sign*int64(int32(b))
			return uint64(exact), exact != int64(int32(exact))
		}})
	}
	t.add("S_ADDK_I32", operation{sourceCount: 2,
		compute: func(a, b, _ uint64) (uint64, bool) { return t["S_ADD_I32"].compute(a, uint64(int16(b)), 0) }})
	t.add32("S_MULK_I32", 2, func(a, b, _ uint32) uint32 { return a * uint32(int16(b)) })
	t.add64("S_ADD_U64 S_ADD_U64_PSEUDO V_ADD_U64 V_ADD_U64_PSEUDO", 2, func(a, b, _ uint64) uint64 { return a + b })
	t.add64("S_SUB_U64 S_SUB_U64_PSEUDO V_SUB_U64 V_SUB_U64_PSEUDO", 2, func(a, b, _ uint64) uint64 { return a - b })
	t.add32("V_ADD3_U32", 3, func(a, b, c uint32) uint32 { return a + b + c })
	t.add32("V_XAD_U32", 3, func(a, b, c uint32) uint32 { return a ^ b + c })
	t.add32("S_ABS_I32", 1, func(a, _, _ uint32) uint32 { return uint32(max(int32(a), -int32(a))) })
	t.add32("S_ABSDIFF_I32", 2, func(a, b, _ uint32) uint32 { return uint32(max(int32(a-b), int32(b-a))) })
	t.add32("S_MUL_I32 V_MUL_LO_U32 V_MUL_LO_I32", 2, func(a, b, _ uint32) uint32 { return a * b })
	t.add32("S_MUL_HI_U32 V_MUL_HI_U32", 2, func(a, b, _ uint32) uint32 { return uint32(uint64(a) * uint64(b) >> 32) })
	t.add32("S_MUL_HI_I32 V_MUL_HI_I32", 2, func(a, b, _ uint32) uint32 { return uint32(signExtend32(a) * signExtend32(b) >> 32) })
	t.add64("S_MUL_U64 V_MUL_U64", 2, func(a, b, _ uint64) uint64 { return a * b })
	unsigned24 := func(a, b, c uint32) uint32 { return (a&0xffffff)*(b&0xffffff) + c }
	signed24 := func(a, b, c uint32) uint32 { return uint32(int32(a<<8)>>8*(int32(b<<8)>>8)) + c }
	unsigned32 := func(a, b, c uint64) uint64 { return uint64(uint32(a))*uint64(uint32(b)) + c }
	signed32 := func(a, b, c uint64) uint64 { return signExtend32(uint32(a))*signExtend32(uint32(b)) + c }
	t.add32("V_MUL_U32_U24", 2, unsigned24)
	t.add32("V_MAD_U32_U24", 3, unsigned24)
	t.add32("V_MUL_I32_I24", 2, signed24)
	t.add32("V_MAD_I32_I24", 3, signed24)
	t.add32("V_MUL_HI_U32_U24", 2, func(a, b, _ uint32) uint32 { return uint32(uint64(a&0xffffff) * uint64(b&0xffffff) >> 32) })
	t.add32("V_MUL_HI_I32_I24", 2, func(a, b, _ uint32) uint32 { return uint32(int64(int32(a<<8)>>8) * int64(int32(b<<8)>>8) >> 32) })
	t.add32("V_MAD_U32_U16", 3, func(a, b, c uint32) uint32 { return a*b + c })
	t.add32("V_MAD_I32_I16", 3, func(a, b, c uint32) uint32 { return uint32(int16(a))*uint32(int16(b)) + c })
	t.add64("S_MUL_U64_U32_PSEUDO", 2, unsigned32)
	t.add64("S_MUL_I64_I32_PSEUDO", 2, signed32)
	t.add("V_MAD_U64_U32", operation{sourceCount: 3,
		compute: func(a, b, c uint64) (uint64, bool) { return unsigned32(a, b, c), unsigned32(a, b, c) < c }})
	t.add("V_MAD_I64_I32", operation{sourceCount: 3,
		compute: func(a, b, c uint64) (uint64, bool) { return signed32(a, b, c), int64(signed32(a, b, c)) < 0 }})
}

// add16BitArithmetic defines the 16-bit arithmetic. With clamp, the exact result saturates to the range of the type.
func (t operationTable) add16BitArithmetic() {
	for typ, limits := range map[string][2]int64{"U16": {0, math.MaxUint16}, "I16": {math.MinInt16, math.MaxInt16}} {
		extend := comparisonKeys[typ]
		add := func(names string, sources int, f func(a, b, c int64) int64) {
			t.add(strings.ReplaceAll(names, "*", typ), operation{sourceCount: sources,
				compute: func(a, b, c uint64) (uint64, bool) { return uint64(f(extend(a), extend(b), extend(c))), false },
				saturated: func(a, b, c uint64) (uint64, bool) {
					return uint64(min(max(f(extend(a), extend(b), extend(c)), limits[0]), limits[1])), false
				}})
		}
		add("V_ADD_* V_ADD_NC_*", 2, func(a, b, _ int64) int64 { return a + b })
		add("V_SUB_* V_SUB_NC_*", 2, func(a, b, _ int64) int64 { return a - b })
		add("V_SUBREV_*", 2, func(a, b, _ int64) int64 { return b - a })
		add("V_MUL_LO_*", 2, func(a, b, _ int64) int64 { return a * b })
		add("V_MAD_*", 3, func(a, b, c int64) int64 { return a*b + c })
	}
}

// comparisonKeys maps an integer type to a function that converts a source to an int64 with the same ordering.
var comparisonKeys = map[string]func(uint64) int64{
	"I16": func(a uint64) int64 { return int64(int16(a)) }, "U16": func(a uint64) int64 { return int64(uint16(a)) },
	"I32": func(a uint64) int64 { return int64(int32(a)) }, "U32": func(a uint64) int64 { return int64(uint32(a)) },
	"I64": func(a uint64) int64 { return int64(a) }, "U64": func(a uint64) int64 { return int64(a ^ 1<<63) },
}

// addComparisons defines comparisons, minimum, maximum and median operations, and bit tests.
func (t operationTable) addComparisons() {
	for typ, key := range comparisonKeys {
		for name, predicate := range predicates {
			compare := func(a, b, _ uint64) (uint64, bool) { return 0, predicate>>(cmp.Compare(key(a), key(b))+1)&1 != 0 }
			t.add(fmt.Sprintf("S_CMP_%s_%s V_CMP_%[1]s_%[2]s", name, typ), operation{sourceCount: 2, compute: compare})
			t.add("S_CMPK_"+name+"_"+typ, operation{sourceCount: 2,
				compute: func(a, b, _ uint64) (uint64, bool) { return compare(a, uint64(comparisonKeys[typ[:1]+"16"](b)), 0) }})
		}
		if strings.HasSuffix(typ, "64") {
			continue
		}
		// scc is set if the first source is selected.
		minimum := func(a, b, _ uint64) (uint64, bool) {
			return [2]uint64{b, a}[boolToBit(key(a) < key(b))], key(a) < key(b)
		}
		maximum := func(a, b, _ uint64) (uint64, bool) {
			return [2]uint64{b, a}[boolToBit(key(a) > key(b))], key(a) > key(b)
		}
		t.add("S_MIN_"+typ+" V_MIN_"+typ, operation{sourceCount: 2, compute: minimum})
		t.add("S_MAX_"+typ+" V_MAX_"+typ, operation{sourceCount: 2, compute: maximum})
		for name, choose := range map[string]func(a, b, c int64) int64{
			"MIN3": func(a, b, c int64) int64 { return min(a, b, c) }, "MAX3": func(a, b, c int64) int64 { return max(a, b, c) },
			"MINMAX": func(a, b, c int64) int64 { return max(min(a, b), c) },
			"MAXMIN": func(a, b, c int64) int64 { return min(max(a, b), c) },
			"MED3":   func(a, b, c int64) int64 { return max(min(a, b), min(max(a, b), c)) },
		} {
			t.add64("V_"+name+"_"+typ, 3, func(a, b, c uint64) uint64 { return uint64(choose(key(a), key(b), key(c))) })
		}
	}
	for _, width := range []uint64{32, 64} {
		for expected := range uint64(2) {
			t.add(fmt.Sprintf("S_BITCMP%d_B%d", expected, width),
				operation{sourceCount: 2, compute: func(a, b, _ uint64) (uint64, bool) { return 0, a>>(b%width)&1 == expected }})
		}
	}
}
