package interpreter

// This file defines the state of a wavefront, and the reads and writes of its registers.

import (
	"math"

	"mirstep/mir"
	"mirstep/mir/adt"
	"mirstep/mir/equiv"
)

// wave is the state of one execution of a program.
type wave struct {
	*program
	cells []cell
	// exec holds the active lanes, and initialExec those that were active at the start.
	exec, initialExec uint64
	// execBeforeElse is exec on entry to a block that ends in SI_ELSE.
	execBeforeElse uint64
	// pendingLanes holds, by a block's rpoIndex, the lanes that have passed it their PHI inputs along a forward edge.
	pendingLanes []uint64
	// bypassedPHIs holds the changed scalar PHIs that some lanes will reach along an edge with an unknown incoming value.
	// In an SGPR, those lanes get the value of the edge that the wave takes. A pass may move the PHI to a VGPR, where they
	// do not.
	bypassedPHIs adt.BitSet
	memory       memory
	// undefined is the value of an undefined register.
	undefined value
	// effectCounts counts, for each lane, the executed instructions that have both side effects and results.
	effectCounts [maxLanes]uint64
	// distinctResultCount is the number of distinct results that the lanes get from one such instruction.
	distinctResultCount int
	// executionCounts counts the executions of each key, which is the address of a volatile load or the hash of a scalar
	// side effect.
	executionCounts map[uint64]uint64
	input           *equiv.Input
	trace           *equiv.Trace
	// next is the successor that a terminator has selected, or nil.
	next *block

	// The remaining fields are scratch space for one instruction.
	sources, selected          [3]laneValues
	result, scratch, temporary laneValues
}

// lanesToCompute returns the active lanes if isPerLane is true, and otherwise only lane 0.
func (w *wave) lanesToCompute(isPerLane bool) uint64 {
	if isPerLane {
		return w.exec
	}
	return 1
}

// read stores the low 64 bits of o in dst, and returns dst.
func (w *wave) read(o *operand, dst *laneValues) *laneValues {
	if len(o.cells) == 0 {
		dst.broadcast(value{bits: o.constant})
		return dst
	}
	low, high, count := &w.cells[o.cells[0]], &w.cells[zeroCell], 1
	if len(o.cells) > 1 {
		high = &w.cells[o.cells[1]]
	}
	dst.isPerLane = low.isPerLane || high.isPerLane
	if dst.isPerLane {
		count = w.laneCount
	}
	lanes := dst.lanes[:count]
	switch {
	case o.is16Bit:
		for lane := range lanes {
			lanes[lane] = low.lanes[lane].zeroExtend().shiftRight(int(o.shift)).and(0xffff)
		}
	case len(o.cells) == 1:
		for lane, x := range low.lanes[:count] {
			lanes[lane] = x.zeroExtend()
		}
	default:
		lowMask, highMask := laneIndexMask(low.isPerLane), laneIndexMask(high.isPerLane)
		for lane := range lanes {
			lanes[lane] = low.lanes[lane&lowMask].zeroExtend().merge(high.lanes[lane&highMask].zeroExtend().shiftLeft(32))
		}
	}
	return dst
}

// readMask returns the condition in o as a lane mask.
func (w *wave) readMask(o *operand) (mask value) {
	v := w.read(o, &w.scratch)
	switch {
	case !v.isPerLane && !o.isBoolean():
		return v.lanes[0]
	case !v.isPerLane:
		return v.lanes[0].toMask()
	}
	for lane, x := range v.lanes[:w.laneCount] {
		if o.isBoolean() {
			x = x.toMask()
		}
		mask = mask.merge(x.and(1 << lane))
	}
	return mask
}

// readVReg1 returns a vreg_1 as a lane mask. Inactive lanes are undefined, because si-i1-copies can leave any bit there.
func (w *wave) readVReg1(o *operand) value {
	return w.readMask(o).and(w.exec).merge(value{unknown: w.undefined.unknown & w.fullMask &^ w.exec})
}

// requireKnown returns the bits of v. It aborts the run if any bit in usedBits is unknown.
func (w *wave) requireKnown(v value, usedBits uint64) uint64 {
	if v.unknown&usedBits != 0 {
		w.trace.Abort()
	}
	return v.bits
}

// unpackMask stores each active lane's bit of mask in dst, and returns dst.
func (w *wave) unpackMask(mask value, dst *laneValues) *laneValues {
	mask = mask.and(w.exec)
	if mask.unknown == 0 && (mask.bits == 0 || mask.bits == w.exec) {
		dst.broadcast(mask.toMask().and(1))
		return dst
	}
	dst.isPerLane = true
	for lane := range dst.lanes[:w.laneCount] {
		dst.lanes[lane] = mask.shiftRight(lane).and(1)
	}
	return dst
}

// writeCondition stores each active lane's bit of mask in o. If o is a lane mask, the inactive lanes get 0.
func (w *wave) writeCondition(o *operand, mask value) {
	if o.isBoolean() {
		w.write(o, w.unpackMask(mask, &w.scratch), w.exec)
	} else {
		w.writeScalar(o, mask.and(w.exec))
	}
}

// writeScalar stores x in all lanes of o, regardless of exec.
func (w *wave) writeScalar(o *operand, x value) {
	w.scratch.broadcast(x)
	w.write(o, &w.scratch, w.initialExec)
}

// write stores up to 64 bits of v in the given lanes of o. A scalar register is written for all lanes if v is uniform in
// those lanes.
func (w *wave) write(o *operand, v *laneValues, lanes uint64) {
	var common value
	isBroadcast := false
	if !o.is16Bit && (o.storage == storedInSGPR || o.storage == storedInSCC || lanes == w.initialExec) {
		common, isBroadcast = findUniformValue(v, lanes)
		isBroadcast = isBroadcast || o.isPhysicalSGPR
	}
	for n, id := range o.cells[:min(len(o.cells), 2)] {
		c, shift := &w.cells[id], 32*n
		switch {
		case isBroadcast:
			c.broadcast(common.shiftRight(shift).truncate())
			continue
		case lanes == w.fullMask && v.isPerLane && !o.is16Bit:
			c.isPerLane = true
			for lane, x := range v.lanes[:w.laneCount] {
				c.lanes[lane] = x.shiftRight(shift).truncate()
			}
			continue
		}
		c.expand(w.laneCount)
		for remaining, mask := lanes, laneIndexMask(v.isPerLane); remaining != 0; remaining &= remaining - 1 {
			lane := firstLane(remaining)
			x := v.lanes[lane&mask].shiftRight(shift)
			if o.is16Bit {
				x = c.lanes[lane].zeroExtend().and(^(0xffff << o.shift)).merge(x.and(0xffff).shiftLeft(int(o.shift)))
			}
			c.lanes[lane] = x.truncate()
		}
	}
	if len(o.cells) > 0 && o.cells[0] <= execHigh {
		w.exec = w.requireKnown(w.readMask(&operand{cells: execCells}), w.initialExec) & w.initialExec
	}
}

// writeLane stores x in one lane of o, even if that is inactive, and preserves all other lanes.
func (w *wave) writeLane(o *operand, x dword, lane int) {
	for _, id := range o.cells {
		w.cells[id].expand(w.laneCount)
		w.cells[id].lanes[lane] = x
	}
}

// markUnknown marks every bit of o as unknown, and preserves its concrete bits.
func (w *wave) markUnknown(o *operand) {
	for _, id := range o.cells {
		for lane := range w.laneCount {
			w.cells[id].lanes[lane].unknown = math.MaxUint32
		}
	}
}

// setExec sets exec to the lanes of mask that were active at the start.
func (w *wave) setExec(mask uint64) {
	w.exec = mask & w.initialExec
	w.cells[execLow].broadcast(dword{bits: uint32(w.exec)})
	w.cells[execHigh].broadcast(dword{bits: uint32(w.exec >> 32)})
}

// mapLanes replaces the value x of each lane of v by f(x), and returns v.
func (w *wave) mapLanes(v *laneValues, f func(value) value) *laneValues {
	count := 1
	if v.isPerLane {
		count = w.laneCount
	}
	for lane, x := range v.lanes[:count] {
		v.lanes[lane] = f(x)
	}
	return v
}

// combineLanes replaces each active lane of dst by f of that lane of dst and of v.
func (w *wave) combineLanes(dst, v *laneValues, f func(a, b value) value) {
	broadcastValue, wasPerLane := dst.lanes[0], dst.isPerLane
	dst.isPerLane = wasPerLane || v.isPerLane
	for remaining := w.lanesToCompute(dst.isPerLane); remaining != 0; remaining &= remaining - 1 {
		lane, dstValue := firstLane(remaining), broadcastValue
		if wasPerLane {
			dstValue = dst.lanes[lane]
		}
		dst.lanes[lane] = f(dstValue, v.at(lane))
	}
}

// copy copies a value of any width in the given lanes, and converts between the representations of a condition.
func (w *wave) copy(to, from *operand, lanes uint64) {
	switch {
	case from.storage == storedInSCC && to.storage == storedInSGPR:
		// As with S_CSELECT, each lane's scc becomes a mask of all ones or all zeros.
		w.write(to, w.mapLanes(w.read(from, &w.result), value.toMask), lanes)
	case to.storage == storedInSCC && from.storage == storedInSGPR && !w.read(from, &w.result).isPerLane:
		w.writeCondition(to, w.readMask(from).and(w.exec).toMask())
	case from.storage == storedInVReg1 && to.storage == storedInSGPR:
		w.writeScalar(to, w.readVReg1(from))
	case to.isBoolean() && from.storage == storedInSGPR:
		w.writeCondition(to, w.readMask(from))
	case from.is16Bit && !to.is16Bit:
		w.write(to, w.mapLanes(w.read(from, &w.result), func(x value) value { return x.merge(w.undefined.and(0xffff0000)) }), lanes)
	default:
		for n := 0; n < len(to.cells); n += 2 {
			toPart, fromPart := to.slice(n, 2), from.slice(n, 2)
			w.write(&toPart, w.read(&fromPart, &w.result), lanes)
		}
	}
}

// hashOperand mixes o, which can have any width, into each lane of keys.
func (w *wave) hashOperand(keys *laneValues, o *operand) {
	for n := 0; n == 0 || n < len(o.cells); n += 2 {
		part := o.slice(n, 2)
		w.combineLanes(keys, w.read(&part, &w.sources[0]), mixValues)
	}
}

// unknownMaskFor returns all ones if the run tracks reason, and otherwise 0.
func (w *wave) unknownMaskFor(reason equiv.Uncertainty) uint64 {
	if w.trace.Tracked&reason == 0 {
		return 0
	}
	return math.MaxUint64
}

// checkUniform records i in the trace if o, which i requires to be uniform, differs between active lanes. Only the first
// such instruction is recorded.
func (w *wave) checkUniform(i mir.InstrID, o *operand) {
	if w.trace.Divergent != mir.NoInstr {
		return
	}
	_, isUniform := findUniformValue(w.read(o, &w.scratch), w.exec)
	if !isUniform {
		w.trace.Divergent = i
	}
}
