package interpreter

// This file executes an ALU operation in any encoding: scalar, VOP1, VOP2, VOP3 with modifiers and op_sel, SDWA, DPP or
// packed.

import (
	"math"

	"mirstep/mir"
	"mirstep/mir/equiv"
)

// inputSelector converts a source register to an input of the operation.
type inputSelector struct {
	// source is an index into aluInstr.sources.
	source int
	// The input is the width bits at offset, sign-extended if isSigned is true, and truncated to inputWidth.
	offset, width, inputWidth int
	isSigned                  bool
	// isF16 converts the input from f16 to f32.
	isF16    bool
	abs, neg bool
	// isPackedElement is true for one half of a packed source.
	isPackedElement bool
}

// isIdentity reports whether the source can be used without calling apply.
func (s *inputSelector) isIdentity() bool {
	return s.offset == 0 && s.width == s.inputWidth && s.width > 16 && !s.isPackedElement && !s.abs && !s.neg
}

// apply extracts the input from the source value x, and applies the modifiers.
func (s *inputSelector) apply(x value) value {
	x = x.shiftRight(s.offset).and(lowBitsMask(s.width))
	if s.isSigned {
		x = x.signExtend(s.width)
	}
	if s.isF16 {
		x = value{f32.encode(f16.decode(x.bits)), x.toMask().unknown}
	}
	sign := uint64(1) << (s.inputWidth - 1)
	x = x.and(lowBitsMask(s.inputWidth))
	if s.abs {
		x = x.and(^sign)
	}
	if s.neg {
		x.bits ^= sign
	}
	return x
}

// element is one application of the operation. A packed instruction has two.
type element struct {
	inputs []inputSelector
	// The result is written to the width bits at offset of the destination.
	offset, width int
}

// padding determines the bits of a destination that no element writes, like dst_unused in SDWA.
type padding uint8

const (
	padWithZero padding = iota
	padWithSign
	padWithOld
	padWithUndefined
)

// aluInstr is a decoded SALU or VALU instruction.
type aluInstr struct {
	instr mir.InstrID
	decodedOperands
	compute     aluFunc
	propagation propagation
	// readsCondition is true if the last source is a condition.
	readsCondition bool
	// isOpaque is true if compute returns a hash, from which the input derives the result.
	isOpaque bool
	isScalar bool
	elements []element
	padding  padding
	// old is the previous value of the destination, for padWithOld and for the lanes that DPP disables.
	old operand
	dpp *dpp
}

// run executes a in the active lanes.
func (a *aluInstr) run(w *wave) {
	isPerLane := false
	for n := range a.sources {
		source := &w.sources[n]
		if n == len(a.sources)-1 && a.readsCondition {
			w.unpackMask(w.readMask(&a.sources[n]), source)
		} else if a.sources[n].storage == storedInVReg1 && a.isScalar {
			source.broadcast(w.readVReg1(&a.sources[n]))
		} else {
			w.read(&a.sources[n], source)
			if a.isScalar && source.isPerLane {
				w.checkUniform(a.instr, &a.sources[n])
			}
		}
		isPerLane = isPerLane || source.isPerLane
	}
	enabled := uint64(math.MaxUint64)
	if a.dpp != nil {
		enabled, isPerLane = a.dpp.permute(w, &w.sources[0]), true
	}
	var conditions value
	if len(a.elements) == 1 && a.elements[0].width == 64 {
		conditions = a.computeElement(w, &a.elements[0], isPerLane, &w.result)
	} else {
		conditions = a.computeFields(w, isPerLane)
	}
	if a.dpp != nil {
		old := w.read(&a.old, &w.sources[0])
		for remaining := w.exec &^ enabled; remaining != 0; remaining &= remaining - 1 {
			w.result.lanes[firstLane(remaining)] = old.at(firstLane(remaining))
		}
	}
	// The data result is written last, because a write to exec must not affect the lanes of the condition results.
	for n := range a.conditionResults {
		w.writeCondition(&a.conditionResults[n], conditions.and(enabled))
	}
	if len(a.results) > 0 {
		w.write(&a.results[0], &w.result, w.exec)
	}
}

// computeFields builds w.result from the bit fields of the elements and the padding. It returns the lane mask of the
// condition.
func (a *aluInstr) computeFields(w *wave, isPerLane bool) (conditions value) {
	w.result.broadcast(value{})
	switch a.padding {
	case padWithOld:
		w.read(&a.old, &w.result)
	case padWithUndefined:
		w.result.broadcast(w.undefined)
	}
	for n := range a.elements {
		e := &a.elements[n]
		conditions = a.computeElement(w, e, isPerLane, &w.temporary)
		w.combineLanes(&w.result, &w.temporary, func(destination, x value) value {
			x = x.and(lowBitsMask(e.width))
			if a.padding == padWithSign {
				return x.signExtend(e.width).shiftLeft(e.offset)
			}
			return destination.and(^(lowBitsMask(e.width) << e.offset)).merge(x.shiftLeft(e.offset))
		})
	}
	return conditions
}

// computeElement applies the operation to w.sources, stores the values in results, and returns the lane mask of the
// condition.
func (a *aluInstr) computeElement(w *wave, e *element, isPerLane bool, results *laneValues) (conditions value) {
	lanes := w.lanesToCompute(isPerLane)
	inputs := [3]*laneValues{&zeroLaneValues, &zeroLaneValues, &zeroLaneValues}
	for n := range e.inputs {
		s := &e.inputs[n]
		source := &w.sources[s.source]
		inputs[n] = source
		if !s.isIdentity() {
			inputs[n] = &w.selected[n]
			inputs[n].isPerLane = source.isPerLane
			for remaining := w.lanesToCompute(source.isPerLane); remaining != 0; remaining &= remaining - 1 {
				inputs[n].lanes[firstLane(remaining)] = s.apply(source.lanes[firstLane(remaining)])
			}
		}
	}
	results.isPerLane = isPerLane
	xs, ys, zs := inputs[0], inputs[1], inputs[2]
	for remaining := lanes; remaining != 0; remaining &= remaining - 1 {
		lane := firstLane(remaining)
		bits, condition := a.compute(xs.at(lane).bits, ys.at(lane).bits, zs.at(lane).bits)
		results.lanes[lane] = value{bits: bits}
		conditions.bits |= boolToBit(condition) << lane
	}
	for remaining := lanes; remaining != 0 && w.trace.Tracked != 0; remaining &= remaining - 1 {
		lane := firstLane(remaining)
		unknown, isConditionUnknown := a.propagation.propagate(a.compute, [3]value{xs.at(lane), ys.at(lane), zs.at(lane)})
		results.lanes[lane].unknown = unknown
		conditions.unknown |= boolToBit(isConditionUnknown) << lane
	}
	for remaining := lanes; remaining != 0 && a.isOpaque; remaining &= remaining - 1 {
		lane := firstLane(remaining)
		key := w.recordOpaqueCall(a.instr, results.lanes[lane])
		results.lanes[lane] = w.evaluateOpaque(key, 0)
		conditions = conditions.merge(w.evaluateOpaqueCondition(key).shiftLeft(lane))
	}
	if !isPerLane {
		return conditions.toMask()
	}
	return conditions
}

// newOpaqueFunc returns the aluFunc of an operation without semantics, which hashes key and the sources.
func newOpaqueFunc(key uint64, isCommutative bool) aluFunc {
	return func(a, b, c uint64) (uint64, bool) {
		if isCommutative && b < a {
			a, b = b, a
		}
		return equiv.HashCombine(equiv.HashCombine(equiv.HashCombine(key, a), b), c), false
	}
}
