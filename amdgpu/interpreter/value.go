package interpreter

// This file defines values with unknown bits, and their storage for all lanes.

import (
	"math/bits"

	"mirstep/mir/equiv"
)

const maxLanes = equiv.MaxLanes

// dword is 32 bits of a register or of memory, with the mask of its unknown bits.
type dword struct{ bits, unknown uint32 }

// value is up to 64 bits of one lane, with the mask of its unknown bits.
type value struct{ bits, unknown uint64 }

func (x dword) zeroExtend() value { return value{uint64(x.bits), uint64(x.unknown)} }
func (v value) truncate() dword   { return dword{uint32(v.bits), uint32(v.unknown)} }

func (v value) shiftLeft(count int) value {
	return value{v.bits << (count & 63), v.unknown << (count & 63)}
}

func (v value) shiftRight(count int) value {
	return value{v.bits >> (count & 63), v.unknown >> (count & 63)}
}

func (v value) and(mask uint64) value { return value{v.bits & mask, v.unknown & mask} }

// merge combines two values that occupy disjoint bits.
func (v value) merge(other value) value { return value{v.bits | other.bits, v.unknown | other.unknown} }

// signExtend copies bit width-1 to all higher bits.
func (v value) signExtend(width int) value {
	return value{uint64(int64(v.bits) << (64 - width) >> (64 - width)), uint64(int64(v.unknown) << (64 - width) >> (64 - width))}
}

// toMask returns all ones if v is nonzero. All bits of the result are unknown if any bit of v is.
func (v value) toMask() value { return value{allOnesIf(v.bits != 0), allOnesIf(v.unknown != 0)} }

// addValues returns a + b. All bits at or above the lowest unknown bit are unknown.
func addValues(a, b value) value {
	unknown := a.unknown | b.unknown
	return value{a.bits + b.bits, unknown | -unknown}
}

// mixValues hashes x into key. The hash is unknown if any bit of either is unknown.
func mixValues(key, x value) value {
	return value{equiv.HashCombine(key.bits, x.bits), allOnesIf(key.unknown|x.unknown != 0)}
}

func boolToBit(condition bool) uint64 {
	if condition {
		return 1
	}
	return 0
}

func allOnesIf(condition bool) uint64 { return -boolToBit(condition) }
func lowBitsMask(count int) uint64    { return 1<<count - 1 }

// cell stores 32 bits of a register. If isPerLane is false, all lanes hold lanes[0].
type cell struct {
	isPerLane bool
	lanes     [maxLanes]dword
}

func (c *cell) at(lane int) dword { return c.lanes[lane&laneIndexMask(c.isPerLane)] }
func (c *cell) broadcast(x dword) { c.isPerLane, c.lanes[0] = false, x }

// expand gives each of the first count lanes a separate copy of the value.
func (c *cell) expand(count int) {
	if !c.isPerLane {
		for lane := range c.lanes[:count] {
			c.lanes[lane] = c.lanes[0]
		}
	}
	c.isPerLane = true
}

// laneValues is like cell, but holds up to 64 bits of a source or result while an instruction executes.
type laneValues struct {
	isPerLane bool
	lanes     [maxLanes]value
}

var zeroLaneValues laneValues

func (v *laneValues) at(lane int) value { return v.lanes[lane&laneIndexMask(v.isPerLane)] }
func (v *laneValues) broadcast(x value) { v.isPerLane, v.lanes[0] = false, x }

// laneIndexMask returns the mask that maps a lane to its index in lanes: the identity if isPerLane is true, and otherwise
// 0.
func laneIndexMask(isPerLane bool) int { return int(allOnesIf(isPerLane)) & (maxLanes - 1) }

// firstLane returns the index of the lowest set bit of lanes, or 0 if there is none.
func firstLane(lanes uint64) int { return bits.TrailingZeros64(lanes) & (maxLanes - 1) }

// findUniformValue returns the value of v if its bits are equal in all of lanes; a bit is unknown if it is unknown in any
// of them. Otherwise it returns the value in the first lane, and false.
func findUniformValue(v *laneValues, lanes uint64) (common value, isUniform bool) {
	common = v.at(firstLane(lanes))
	for remaining := lanes; v.isPerLane && remaining != 0; remaining &= remaining - 1 {
		x := v.lanes[firstLane(remaining)]
		if x.bits != common.bits {
			return v.at(firstLane(lanes)), false
		}
		common.unknown |= x.unknown
	}
	return common, true
}
