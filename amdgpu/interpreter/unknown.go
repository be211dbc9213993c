package interpreter

// This file propagates unknown bits through an operation. The analysis is conservative: it can mark too many bits, but
// never too few.

import (
	"fmt"
	"math"
	"regexp"
	"sync"
)

// propagation describes which bits of a result depend on which bits of the sources.
type propagation struct {
	kind propagationKind
	// controlSources has a bit for each source, such as a shift amount, on which every bit of the result depends.
	controlSources uint8
	// ignoredBits holds the bits of each source that the operation does not read.
	ignoredBits [3]uint64
}

type propagationKind uint8

const (
	// toAllBits means that each result bit depends on all source bits.
	toAllBits propagationKind = iota
	// toHigherBits means that each result bit depends on the source bits at or below its position, as in an addition.
	toHigherBits
	// toSingleBits means that each result bit depends on at most one bit of each source, as in a bitwise operation or a
	// shift.
	toSingleBits
)

// propagationRule assigns a propagation to the mnemonics that match a pattern.
type propagationRule struct {
	mnemonics *regexp.Regexp
	propagation
}

// propagationRules returns the rules in the order in which they are tried.
var propagationRules = sync.OnceValue(func() (rules []propagationRule) {
	add := func(pattern string, p propagation) {
		rules = append(rules, propagationRule{regexp.MustCompile(`^(?:S|V|AV)_(?:` + pattern + `)$`), p})
	}
	const aboveCount, above24 = ^uint64(63), ^uint64(1<<24 - 1)
	add(`(MOV|N?AND|N?OR|XN?OR|ANDN2|ORN2|NOT|AND_OR|OR3|XOR3|BFI|BF?REV|SEXT|PACK|ACCVGPR|CNDMASK|CSELECT)_.*`, propagation{kind: toSingleBits})
	add(`(LSHL|LSHR|ASHR|LSHL_OR)_[BI]\d+`, propagation{toSingleBits, 0b010, [3]uint64{1: aboveCount}})
	add(`(LSHL|LSHR|ASHR)REV_[BI]\d+|BITSET._B\d+`, propagation{toSingleBits, 0b001, [3]uint64{0: aboveCount}})
	add(`BFE_[UI]\d+`, propagation{kind: toSingleBits, controlSources: 0b110})
	add(`(ALIGNBIT|ALIGNBYTE)_B32`, propagation{toSingleBits, 0b100, [3]uint64{2: aboveCount}})
	add(`PERM_B32`, propagation{kind: toSingleBits, controlSources: 0b100})
	add(`(ADD|SUB|SUBREV)[BCK]?(_CO|_NC)?_[UI]\d+(_PSEUDO)?|(ADD3|XAD|SUBBREV|LSHL\d_ADD)_U32|MULK?_(LO_.*|I32|[UI]64.*)|MAD_[UI](16|32_[UI]16|64_[UI]32)`, propagation{kind: toHigherBits})
	add(`M(UL|AD)_[UI]32_[UI]24`, propagation{toHigherBits, 0, [3]uint64{above24, above24}})
	add(`MUL_HI_[UI]32_[UI]24`, propagation{ignoredBits: [3]uint64{above24, above24}})
	add(`LSHL_ADD_U\d+`, propagation{toHigherBits, 0b010, [3]uint64{1: aboveCount}})
	add(`ADD_LSHL_U32`, propagation{toHigherBits, 0b100, [3]uint64{2: aboveCount}})
	for index := range 4 {
		add(fmt.Sprint("CVT_F32_UBYTE", index), propagation{ignoredBits: [3]uint64{^(0xff << (8 * index))}})
	}
	return rules
})

// findPropagation returns the propagation of mnemonic. The default is toAllBits.
func findPropagation(mnemonic string) propagation {
	for _, rule := range propagationRules() {
		if rule.mnemonics.MatchString(mnemonic) {
			return rule.propagation
		}
	}
	return propagation{}
}

// propagate returns the unknown bits of the result of compute, and whether its condition is unknown.
func (p propagation) propagate(compute aluFunc, sources [3]value) (unknown uint64, isConditionUnknown bool) {
	for n := range sources {
		sources[n].unknown &^= p.ignoredBits[n]
		if sources[n].unknown != 0 && (p.kind == toAllBits || p.controlSources>>n&1 != 0) {
			return math.MaxUint64, true
		}
		unknown |= sources[n].unknown
	}
	if unknown == 0 || p.kind == toHigherBits {
		return unknown | -unknown, unknown != 0
	}
	// Clearing or setting all unknown bits of each source at once covers every case of each result bit.
	result, _ := compute(sources[0].bits, sources[1].bits, sources[2].bits)
	unknown = 0
	for choice := range 1 << len(sources) {
		var chosen [3]uint64
		for n, source := range sources {
			chosen[n] = source.bits&^source.unknown | source.unknown&allOnesIf(choice>>n&1 != 0)
		}
		other, _ := compute(chosen[0], chosen[1], chosen[2])
		unknown |= result ^ other
	}
	// The condition of these operations is result != 0.
	return unknown, unknown != 0 && result&^unknown == 0
}
