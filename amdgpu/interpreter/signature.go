package interpreter

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// signature holds the properties of an operation that follow from its mnemonic, regardless of the encoding.
type signature struct {
	// operation has a nil compute function if the interpreter has no semantics for the mnemonic.
	operation
	propagation propagation
	// sourceWidths and resultWidth are 16, 32 or 64. For a packed operation, they describe one element.
	sourceWidths [3]int
	resultWidth  int
	// resultType is nil for an integer result.
	resultType *floatType
	isPacked   bool
	// hasFloatSources is true if bit 0 of a source's modifiers is neg. Up to LLVM 20, it is sext for an integer source.
	hasFloatSources bool
}

var (
	typeSuffixPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`_([BFIU])(16|32|64)`) })
	// bothHalvesPattern matches the operations that have a 16-bit type in their name, but read or write both halves of a
	// register.
	bothHalvesPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`_PK|_DOT|SAD_|^S_PACK|_CVT_HI|_MIX`) })
	signatureCache    sync.Map
)

// lookupSignature returns the signature of mnemonic. The first type in a mnemonic is that of the result, and the last that
// of the sources.
func lookupSignature(mnemonic string) *signature {
	if cached, found := signatureCache.Load(mnemonic); found {
		return cached.(*signature)
	}
	s, name := &signature{sourceWidths: [3]int{32, 32, 32}, resultWidth: 32}, mnemonic
	if unpackedName, isPacked := strings.CutPrefix(mnemonic, "V_PK_"); isPacked {
		s.isPacked, name = true, "V_"+unpackedName
	}
	s.operation, s.propagation = operations()[name], findPropagation(name)
	if mnemonic == "V_PK_MOV_B32" {
		s.sourceCount = 2
	}
	if types := typeSuffixPattern().FindAllStringSubmatch(name, -1); types != nil {
		parseWidth := func(match []string) int {
			width, _ := strconv.Atoi(match[2]) // the group matches only digits
			if width == 16 && bothHalvesPattern().MatchString(name) {
				return 32
			}
			return width
		}
		result, source := types[0], types[len(types)-1]
		s.resultWidth, s.hasFloatSources = parseWidth(result), source[1] == "F" || strings.Contains(name, "CNDMASK")
		s.sourceWidths = [3]int{parseWidth(source), parseWidth(source), parseWidth(source)}
		if strings.HasPrefix(name, "V_MAD_") {
			s.sourceWidths[2] = s.resultWidth
		}
		if result[1] == "F" && !strings.Contains(name, "_CMP") && !strings.Contains(name, "_PK") {
			s.resultType = map[string]*floatType{"16": &f16, "32": &f32, "64": &f64}[result[2]]
		}
	}
	signatureCache.Store(mnemonic, s)
	return s
}
