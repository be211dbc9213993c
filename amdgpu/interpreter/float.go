package interpreter

// This file defines the floating-point operations that passes convert into each other. Rounding, denormals and NaN
// payloads can differ from the hardware's, because equivalence requires only that all forms of an operation agree.

import (
	"cmp"
	"fmt"
	"math"
)

// floatType converts between the bits of an IEEE 754 format and float64.
type floatType struct {
	width  int
	decode func(uint64) float64
	encode func(float64) uint64
}

var (
	f16 = floatType{16, func(a uint64) float64 {
		exponent, magnitude := int(a>>10&31), float64(a&0x3ff)
		switch {
		case exponent == 31 && magnitude != 0:
			return math.NaN()
		case exponent == 31:
			magnitude = math.Inf(1)
		case exponent > 0:
			magnitude += 0x400
		}
		return math.Ldexp(magnitude, max(exponent, 1)-25) * (1 - float64(a>>14&2))
	}, func(x float64) uint64 {
		_, exponent := math.Frexp(x)
		exponent = max(exponent+13, 0)
		switch {
		case math.IsNaN(x):
			return 0x7e00
		case x == 0:
			exponent = 0
		}
		return boolToBit(math.Signbit(x))<<15 | uint64(min(float64(exponent<<10)+math.RoundToEven(math.Ldexp(math.Abs(x),
			24-exponent)), 0x7c00))
	}}
	f32 = floatType{32, func(a uint64) float64 { return float64(math.Float32frombits(uint32(a))) }, func(x float64) uint64 {
		if math.IsNaN(x) {
			return 0x7fc00000
		}
		return uint64(math.Float32bits(float32(x)))
	}}
	f64 = floatType{64, math.Float64frombits, func(x float64) uint64 {
		if math.IsNaN(x) {
			return 0x7ff8 << 48
		}
		return math.Float64bits(x)
	}}
)

// ignoreNaN returns a function that is f, except that it returns the other source if one is a NaN.
func ignoreNaN(f func(a, b float64) float64) func(a, b, _ float64) float64 {
	return func(a, b, _ float64) float64 {
		if math.IsNaN(a) {
			return b
		} else if math.IsNaN(b) {
			return a
		}
		return f(a, b)
	}
}

var minNumber, maxNumber = ignoreNaN(math.Min), ignoreNaN(math.Max)

// clampToUnit implements the clamp modifier with DX10_CLAMP, which converts a NaN to 0.
func clampToUnit(x float64) float64 { return min(maxNumber(x, 0, 0), 1) }

func reciprocal(a, _, _ float64) float64 { return 1 / a }

func frexpMantissa(x float64) float64 {
	mantissa, _ := math.Frexp(x)
	return mantissa
}

// median implements V_MED3, which returns the minimum if a source is a NaN.
func median(a, b, c float64) float64 {
	if math.IsNaN(a) || math.IsNaN(b) || math.IsNaN(c) {
		return minNumber(minNumber(a, b, 0), c, 0)
	}
	return max(min(a, b), min(max(a, b), c))
}

// unary adapts f to the signature of floatOperations.
func unary(f func(float64) float64) func(a, _, _ float64) float64 {
	return func(a, _, _ float64) float64 { return f(a) }
}

// floatOperations holds the operations with one, two and three sources, by their name in a mnemonic.
var floatOperations = [3]map[string]func(a, b, c float64) float64{
	{"CEIL": unary(math.Ceil), "FLOOR": unary(math.Floor), "TRUNC": unary(math.Trunc), "RNDNE": unary(math.RoundToEven),
		"SQRT": unary(math.Sqrt),
		"EXP":  unary(math.Exp2), "LOG": unary(math.Log2), "RCP": reciprocal, "RCP_IFLAG": reciprocal,
		"FRACT": func(a, _, _ float64) float64 { return a - math.Floor(a) }, "FREXP_MANT": unary(frexpMantissa),
		"RSQ": func(a, _, _ float64) float64 { return 1 / math.Sqrt(a) }},
	{"ADD": func(a, b, _ float64) float64 { return a + b }, "SUB": func(a, b, _ float64) float64 { return a - b },
		"SUBREV": func(a, b, _ float64) float64 { return b - a },
		"MUL":    func(a, b, _ float64) float64 { return a * b }, "MIN": minNumber, "MAX": maxNumber,
		"MINIMUM": func(a, b, _ float64) float64 { return min(a, b) }, "MAXIMUM": func(a, b, _ float64) float64 { return max(a, b) }},
	{"FMA": math.FMA, "FMAC": math.FMA, "FMAAK": math.FMA, "FMAMK": math.FMA,
		"MED3": median, "MIN3": func(a, b, c float64) float64 { return minNumber(minNumber(a, b, 0), c, 0) },
		"MAX3": func(a, b, c float64) float64 { return maxNumber(maxNumber(a, b, 0), c, 0) }},
}

// addFloats defines the floating-point arithmetic, comparisons and conversions.
func (t operationTable) addFloats() {
	for _, typ := range []floatType{f16, f32, f64} {
		for count, byName := range floatOperations {
			for name, f := range byName {
				t.add(fmt.Sprintf("S_%s_F%d V_%[1]s_F%[2]d V_S_%[1]s_F%[2]d", name, typ.width), operation{sourceCount: count + 1,
					compute: func(a, b, c uint64) (uint64, bool) {
						return typ.encode(f(typ.decode(a), typ.decode(b), typ.decode(c))), false
					}})
			}
		}
		// Unlike FMA, these round the product.
		for _, name := range []string{"MAD", "MAC", "MADAK", "MADMK"} {
			t.add64(fmt.Sprintf("V_%s_F%d", name, typ.width), 3, func(a, b, c uint64) uint64 {
				return typ.encode(typ.decode(typ.encode(typ.decode(a)*typ.decode(b))) + typ.decode(c))
			})
		}
		t.add64(fmt.Sprint("V_LDEXP_F", typ.width), 2, func(a, b, _ uint64) uint64 {
			return typ.encode(math.Ldexp(typ.decode(a), int(value{bits: b}.signExtend(min(typ.width, 32)).bits)))
		})
		t.add64(fmt.Sprintf("V_FREXP_EXP_I%d_F%d", min(typ.width, 32), typ.width), 1, func(a, _, _ uint64) uint64 {
			_, exponent := math.Frexp(typ.decode(a))
			return uint64(exponent)
		})
		add := func(name string, predicate int) {
			t.add(fmt.Sprintf("S_CMP_%s_F%d V_CMP_%[1]s_F%[2]d", name, typ.width),
				operation{sourceCount: 2, compute: func(a, b, _ uint64) (uint64, bool) {
					x, y := typ.decode(a), typ.decode(b)
					if math.IsNaN(x) || math.IsNaN(y) {
						return 0, predicate&cmpUnordered != 0
					}
					return 0, predicate>>(cmp.Compare(x, y)+1)&1 != 0
				}})
		}
		for name, predicate := range predicates {
			add(name, predicate)
			add("N"+name, ^predicate)
		}
		add("O", ^cmpUnordered)
		add("U", cmpUnordered)
	}
	convert := func(name string, f func(uint64) uint64) {
		t.add("S_CVT_"+name+" V_CVT_"+name, operation{sourceCount: 1, compute: func(a, _, _ uint64) (uint64, bool) { return f(a), false }})
	}
	toSaturatedInt := func(a uint64, minimum, maximum float64) uint64 {
		if x := f32.decode(a); !math.IsNaN(x) {
			return uint64(int64(min(max(x, minimum), maximum)))
		}
		return 0
	}
	convert("F32_I32", func(a uint64) uint64 { return f32.encode(float64(int32(a))) })
	convert("F32_U32", func(a uint64) uint64 { return f32.encode(float64(uint32(a))) })
	convert("I32_F32", func(a uint64) uint64 { return toSaturatedInt(a, math.MinInt32, math.MaxInt32) })
	convert("U32_F32", func(a uint64) uint64 { return toSaturatedInt(a, 0, math.MaxUint32) })
	convert("F16_F32", func(a uint64) uint64 { return f16.encode(f32.decode(a)) })
	convert("F32_F16", func(a uint64) uint64 { return f32.encode(f16.decode(a)) })
	convert("HI_F32_F16", func(a uint64) uint64 { return f32.encode(f16.decode(a >> 16)) })
	convert("F64_F32", func(a uint64) uint64 { return f64.encode(f32.decode(a)) })
	convert("F32_F64", func(a uint64) uint64 { return f32.encode(f64.decode(a)) })
	for index := range 4 {
		convert(fmt.Sprint("F32_UBYTE", index), func(a uint64) uint64 { return f32.encode(float64(uint8(a >> (8 * index)))) })
	}
	for _, name := range []string{"FMA", "MAD"} {
		compute := t["V_"+name+"_F32"].compute
		t.add("V_"+name+"_MIX_F32", t["V_"+name+"_F32"])
		t.add64("V_"+name+"_MIXLO_F16 V_"+name+"_MIXHI_F16", 3, func(a, b, c uint64) uint64 {
			result, _ := compute(a, b, c)
			return f16.encode(f32.decode(result))
		})
	}
	t.add64("S_CVT_PK_RTZ_F16_F32 V_CVT_PKRTZ_F16_F32", 2,
		func(a, b, _ uint64) uint64 { return f16.encode(f32.decode(a)) | f16.encode(f32.decode(b))<<16 })
}
