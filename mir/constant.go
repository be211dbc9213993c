package mir

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// ConstantBitWidth returns the bit width of an operand such as `i32 7` or `float 1.0`, or 0.
func (f *Function) ConstantBitWidth(o Operand) int {
	if o.Kind != KindText {
		return 0
	}
	switch name, _, _ := strings.Cut(f.Text(o.Text()), " "); name {
	case "half", "bfloat":
		return 16
	case "float":
		return 32
	case "double":
		return 64
	default:
		bits, _ := strconv.Atoi(strings.TrimPrefix(name, "i"))
		return bits
	}
}

// ConstantValue returns the sign-extended value of an operand such as `i32 -7` or `i1 true`, if it fits in 64 bits.
func (f *Function) ConstantValue(o Operand) (value int64, fits bool) {
	if o.Kind != KindText {
		return o.Imm(), o.IsImm()
	}
	_, digits, _ := strings.Cut(f.Text(o.Text()), " ")
	if digits == "true" || digits == "false" {
		digits = map[string]string{"true": "1", "false": "0"}[digits]
	}
	value, fits = parseInteger(digits, f.ConstantBitWidth(o))
	return SignExtend(value, f.ConstantBitWidth(o)), fits
}

// parseInteger parses a decimal literal of an integer type of the given width. Like LLVM, it truncates a literal that is too
// large, if bits is at most 64.
func parseInteger(literal string, bits int) (value int64, fits bool) {
	if value, err := strconv.ParseInt(literal, 10, 64); err == nil {
		return value, true
	}
	wide, isNumber := new(big.Int).SetString(literal, 10)
	if !isNumber || bits > 64 {
		return 0, false
	}
	return int64(wide.And(wide, new(big.Int).SetUint64(math.MaxUint64)).Uint64()), true
}

// SignExtend sign-extends the low bits bits of value.
func SignExtend(value int64, bits int) int64 {
	unused := max(64-bits, 0)
	return value << unused >> unused
}

// ConstantOperand returns a ConstantInt operand such as `i32 7`.
func (e *Editor) ConstantOperand(bits int, value int64) Operand {
	return e.TextOperand(formatInteger(bits, value))
}

// IntrinsicName returns the name of the intrinsic that i calls, without "llvm.", or "".
func (f *Function) IntrinsicName(i InstrID) string {
	for _, o := range f.Operands(i) {
		if o.Kind == KindText {
			if name, found := strings.CutPrefix(f.Text(o.Text()), "intrinsic(@llvm."); found {
				return strings.TrimSuffix(name, ")")
			}
		}
		if !o.IsDef() {
			break
		}
	}
	return ""
}

var canonicalizedFloatTypes = []string{"half", "float", "double"}

// canonicalizeConstant returns a typed constant such as `float 1.0` or `i8 255` as llc prints it. It returns other text
// unchanged.
func canonicalizeConstant(text string) string {
	typ, literal, _ := strings.Cut(text, " ")
	switch {
	case literal == "":
	case typ[0] == 'i' && len(typ) > 1 && isDigit(typ[1]):
		bits, _ := strconv.Atoi(typ[1:]) // 0 on error, which is rejected below
		if value, fits := parseInteger(literal, bits); fits && bits > 0 {
			return formatInteger(bits, value)
		}
	case slices.Contains(canonicalizedFloatTypes, typ):
		value, err := strconv.ParseFloat(literal, 64)
		if digits, isHex := strings.CutPrefix(literal, "0x"); isHex {
			var bits uint64
			bits, err = strconv.ParseUint(digits, 16, 64)
			value = math.Float64frombits(bits)
		}
		if err == nil {
			return typ + " " + formatFloat(typ, value)
		}
	}
	return text
}

func formatInteger(bits int, value int64) string {
	if bits == 1 {
		return "i1 " + strconv.FormatBool(value&1 != 0)
	}
	return "i" + strconv.Itoa(bits) + " " + strconv.FormatInt(SignExtend(value, bits), 10)
}

// formatFloat uses decimal notation if six digits are exact, and otherwise hexadecimal. value must be representable in typ, as
// llc requires.
func formatFloat(typ string, value float64) string {
	bits := math.Float64bits(value)
	if typ == "half" {
		magnitude := uint64(math.Abs(value) * (1 << 24))
		if exponent := int(bits>>52&0x7ff) - 1023 + 15; exponent > 0 {
			magnitude = uint64(min(exponent, 31))<<10 | bits>>42&0x3ff
		}
		return fmt.Sprintf("0xH%04X", bits>>63<<15|magnitude)
	}
	decimal := strconv.FormatFloat(value, 'e', 5, 64)
	if parsed, _ := strconv.ParseFloat(decimal, 64); parsed == value && !math.IsInf(value, 0) {
		return strings.Replace(decimal, "e", "0e", 1)
	}
	return fmt.Sprintf("0x%X", bits)
}
