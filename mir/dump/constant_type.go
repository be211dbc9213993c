package dump

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// addConstantTypes gives each entry of the constant pool in header, the lines of a dump before its first block, a type.
// A dump prints none, so it is inferred from the literal and the alignment. An entry that is not a literal becomes 0.
func addConstantTypes(header string) string {
	entry := regexp.MustCompile(`(?m)^(\s*cp#\d+: )(.*), align=(\d+)$`)
	return entry.ReplaceAllStringFunc(header, func(line string) string {
		match := entry.FindStringSubmatch(line)
		alignment, _ := strconv.Atoi(match[3]) // 0 if out of range
		return fmt.Sprintf("%s%s, align=%s", match[1], addConstantType(match[2], max(alignment, 1)), match[3])
	})
}

// floatTypesByPrefix holds the types whose hexadecimal literals have a letter of their own.
var floatTypesByPrefix = map[string]string{"0xH": "half", "0xR": "bfloat", "0xK": "x86_fp80", "0xL": "fp128", "0xM": "ppc_fp128"}

// addConstantType returns literal after its type. The constant is assumed to have the size of its alignment.
func addConstantType(literal string, alignment int) string {
	const element = `(i(\d+)|half|bfloat|float|double) [\w.+-]+`
	matchAll := func(pattern string) []string {
		return regexp.MustCompile(`^(?:` + pattern + `)$`).FindStringSubmatch(literal)
	}
	if match := matchAll(`([<\[])` + element + `(?:, ` + element + `)*([>\]])`); match != nil {
		return fmt.Sprintf("%s%d x %s%s %s", match[1], strings.Count(literal, ",")+1, match[2], match[6], literal)
	}
	if match := matchAll(`splat \(` + element + `\)`); match != nil {
		bits, _ := strconv.Atoi(match[2])
		bits = max(bits, map[string]int{"half": 16, "bfloat": 16, "float": 32, "double": 64}[match[1]], 1)
		return fmt.Sprintf("<%d x %s> %s", max(8*alignment/bits, 1), match[1], literal)
	}
	if matchAll(`0x[HRKLM][0-9A-F]+`) != nil {
		return floatTypesByPrefix[literal[:len("0xH")]] + " " + literal
	}
	if matchAll(`-?\d+`) != nil {
		return fmt.Sprintf("i%d %s", 8*alignment, literal)
	}
	if matchAll(`-?\d\.\d+e[+-]\d+|0x[0-9A-F]+`) == nil {
		return fmt.Sprintf("i%d 0", 8*alignment)
	}
	// A float is printed as the double of the same value, and llc rejects one that is not exact.
	const lowBits = 1<<29 - 1
	value, _ := strconv.ParseFloat(literal, 64)
	bits, _ := strconv.ParseUint(literal, 0, 64)
	if alignment <= 4 && bits&lowBits == 0 && float64(float32(value)) == value {
		return "float " + literal
	}
	return "double " + literal
}
