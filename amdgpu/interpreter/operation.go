package interpreter

// This file defines the table of ALU operations, which integer.go and float.go fill in.

import (
	"strings"
	"sync"
)

// aluFunc computes an operation in one lane from its sources. It returns the value and a condition: scc, the carry-out, or
// the result of a comparison. Bits of the value beyond the width of the destination are ignored.
type aluFunc func(a, b, c uint64) (uint64, bool)

// operation holds the semantics of a mnemonic.
type operation struct {
	sourceCount int
	compute     aluFunc
	// readsCondition is true if the last source is a condition: scc, or the lane's bit of a mask.
	readsCondition bool
	// saturated replaces compute if the clamp bit is set. It is nil if that case is not implemented.
	saturated aluFunc
}

// operationTable maps mnemonics to their semantics.
type operationTable map[string]operation

// operations returns the table of all implemented operations.
var operations = sync.OnceValue(func() operationTable {
	t := operationTable{}
	t.addLogic()
	t.addShifts()
	t.addArithmetic()
	t.add16BitArithmetic()
	t.addComparisons()
	t.addFloats()
	return t
})

// add defines o for each of the space-separated mnemonics.
func (t operationTable) add(mnemonics string, o operation) {
	for name := range strings.FieldsSeq(mnemonics) {
		t[name] = o
	}
}

// add32 defines a 32-bit operation. If the instruction writes scc, that is set if the result is nonzero.
func (t operationTable) add32(mnemonics string, sourceCount int, f func(a, b, c uint32) uint32) {
	t.add(mnemonics, operation{sourceCount: sourceCount, compute: func(a, b, c uint64) (uint64, bool) {
		result := f(uint32(a), uint32(b), uint32(c))
		return uint64(result), result != 0
	}})
}

// add64 is add32 for an operation on up to 64 bits.
func (t operationTable) add64(mnemonics string, sourceCount int, f func(a, b, c uint64) uint64) {
	t.add(mnemonics, operation{sourceCount: sourceCount, compute: func(a, b, c uint64) (uint64, bool) {
		result := f(a, b, c)
		return result, result != 0
	}})
}

// The outcomes of a comparison. A predicate is the set of outcomes for which it is true.
const (
	cmpLess = 1 << iota
	cmpEqual
	cmpGreater
	cmpUnordered
)

// predicates maps the name of a predicate in a mnemonic to its outcomes.
var predicates = map[string]int{"LT": cmpLess, "EQ": cmpEqual, "LE": cmpLess | cmpEqual, "GT": cmpGreater,
	"LG": cmpLess | cmpGreater, "NE": cmpLess | cmpGreater, "GE": cmpGreater | cmpEqual}
