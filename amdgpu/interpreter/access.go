package interpreter

// This file executes loads, stores and atomics.

import (
	"math"

	"mirstep/mir"
	"mirstep/mir/equiv"
)

// transfer moves up to four bytes between memory and one register.
type transfer struct {
	register operand
	// offset is added to the instruction's address. offset and size are in bytes.
	offset, size int
	// shift is the bit position in the register, which is 16 for D16_HI.
	shift int
}

// memoryAccess is a decoded load, store or atomic.
type memoryAccess struct {
	instr mir.InstrID
	addressingMode
	transfers []transfer
	isSigned  bool
	// isD16 is true for a load into one half of a register. old supplies the other half.
	isD16 bool
	old   operand
	// isOrdered is true for a volatile or atomic load or store.
	isOrdered   bool
	isInvariant bool
	// pointer is the IR value of the memory operand, or "".
	pointer string
}

// forEachAddress calls visit with each active lane and its address, or once for all active lanes if isUniform is true.
func (w *wave) forEachAddress(addresses *laneValues, isUniform bool, visit func(lane int, lanes uint64, address value)) {
	if isUniform {
		visit(0, w.exec, addresses.lanes[0])
		return
	}
	for remaining := w.exec; remaining != 0; remaining &= remaining - 1 {
		visit(firstLane(remaining), remaining&-remaining, addresses.at(firstLane(remaining)))
	}
}

// requireAddresses aborts the run if an active lane's address has unknown bits. It reports whether the run continues.
func (w *wave) requireAddresses(addresses *laneValues) bool {
	for remaining := w.exec; remaining != 0; remaining &= remaining - 1 {
		w.requireKnown(addresses.at(firstLane(remaining)), math.MaxUint64)
	}
	return !w.trace.Aborted
}

// The keys that distinguish the events of volatile loads from those of volatile stores.
const (
	volatileLoadKey uint64 = (iota + 1) << 60
	volatileStoreKey
)

// runLoad executes a load.
func (a *memoryAccess) runLoad(w *wave) {
	addresses := a.computeAddresses(w, a.instr)
	if a.isOrdered && !w.requireAddresses(addresses) {
		return
	}
	for n := range a.transfers {
		t := &a.transfers[n]
		w.result.isPerLane = addresses.isPerLane || a.isPrivate
		if a.isOrdered && !a.isPrivate {
			a.loadVolatile(w, addresses, t)
		} else {
			w.forEachAddress(addresses, !w.result.isPerLane, func(lane int, lanes uint64, address value) {
				w.result.lanes[lane] = w.load(a, a.locationOf(address, lane, t.offset), t.size,
					lanes).merge(value{unknown: address.toMask().unknown})
			})
		}
		if a.isSigned {
			w.mapLanes(&w.result, func(x value) value { return x.signExtend(8 * t.size) })
		}
		if a.isD16 {
			w.combineLanes(&w.result, w.read(&a.old, &w.sources[0]), func(x, old value) value {
				return old.and(^(0xffff << t.shift)).merge(x.and(0xffff).shiftLeft(t.shift))
			})
		}
		w.write(&t.register, &w.result, w.exec)
	}
}

// loadVolatile returns a new value for each read of an address, as if another wave had written it. That also terminates a
// polling loop.
func (a *memoryAccess) loadVolatile(w *wave, addresses *laneValues, t *transfer) {
	w.emitEvent(equiv.Barrier, addresses, volatileLoadKey+uint64(t.offset), &zeroLaneValues)
	w.memory.epoch++
	w.forEachAddress(addresses, !addresses.isPerLane, func(lane int, _ uint64, address value) {
		key := address.bits + uint64(t.offset)
		w.result.lanes[lane] = value{bits: uint64(w.input.Value(equiv.HashCombine(key,
			w.executionCounts[key])))}.and(lowBitsMask(8 * t.size))
	})
	// The counts advance only after all lanes have read, so that lanes with equal addresses read equal values.
	w.forEachAddress(addresses, !addresses.isPerLane, func(_ int, _ uint64, address value) {
		w.executionCounts[address.bits+uint64(t.offset)]++
	})
}

// runStore executes a store, and adds an event for each lane unless the location is in a frame that does not escape.
func (a *memoryAccess) runStore(w *wave) {
	addresses := a.computeAddresses(w, a.instr)
	if !w.requireAddresses(addresses) {
		return
	}
	for n := range a.transfers {
		t := &a.transfers[n]
		data, mask := w.read(&t.register, &w.sources[0]), lowBitsMask(8*t.size)
		// If all lanes store to one address, only the last affects memory. The others are needed only by findConflict.
		onlyLast := !addresses.isPerLane && !a.isPrivate && w.trace.Tracked == 0
		for remaining := w.exec; remaining != 0; remaining &= remaining - 1 {
			lane := firstLane(remaining)
			loc, x := a.locationOf(addresses.at(lane), lane, t.offset), data.at(lane).shiftRight(t.shift).and(mask).truncate()
			if !onlyLast || remaining&(remaining-1) == 0 {
				x.unknown |= w.store(a, loc, t.size, x, 1<<lane)
			}
			event := equiv.Event{Key: loc.key, Bits: x.bits, Unknown: x.unknown, Size: uint8(t.size), Kind: equiv.Store}
			if a.isOrdered {
				event.Key, event.Kind = loc.key+volatileStoreKey, equiv.Barrier
			}
			if !loc.isInFrame || w.frameEscapes {
				w.trace.AddEvent(lane, event)
			}
		}
	}
	if a.isOrdered {
		w.memory.epoch++
	}
}

// atomicAccess is a read-modify-write. Its address and operands are observable, and its result is the old value.
type atomicAccess struct {
	memoryAccess
	// key is a hash of the operation.
	key uint64
	// data is the operand, and expected the comparand of a compare-and-swap. Each has dwordCount dwords, like result.
	data, expected, result operand
	dwordCount             int
	isCompareSwap          bool
	// mayBeWaterfalled is true if a waterfall loop can change the order in which the lanes execute the instruction.
	mayBeWaterfalled bool
}

// run executes the lanes in order. Only a compare-and-swap is evaluated; other operations store an opaque value.
func (a *atomicAccess) run(w *wave) {
	addresses := a.computeAddresses(w, a.instr)
	if !w.requireAddresses(addresses) {
		return
	}
	keys := &w.sources[2]
	keys.broadcast(value{bits: a.key})
	w.combineLanes(keys, addresses, mixValues)
	w.emitDwordEvents(equiv.Barrier, keys, &a.data)
	w.emitDwordEvents(equiv.Barrier, keys, &a.expected)
	data, expected := w.read(&a.data, &w.sources[0]), w.read(&a.expected, &w.sources[1])
	w.result.isPerLane = true
	w.forEachAddress(addresses, false, func(lane int, lanes uint64, address value) {
		w.memory.epoch++
		var old value
		for n := range a.dwordCount {
			old = old.merge(w.load(&a.memoryAccess, a.locationOf(address, lane, 4*n), 4, lanes).shiftLeft(32 * n))
		}
		if a.mayBeWaterfalled && w.trace.Changed.Has(int(a.instr)) && w.isWritten(a.locationOf(address, lane, 0)) {
			old.unknown |= w.unknownMaskFor(equiv.InvalidInput)
		}
		next := w.evaluateOpaque(mixValues(mixValues(value{bits: a.key}, old), data.at(lane)), 0)
		if a.isCompareSwap {
			next.bits = [2]uint64{old.bits, data.at(lane).bits}[boolToBit(old.bits == expected.at(lane).bits)]
			next.unknown |= expected.at(lane).toMask().unknown
		}
		for n := range a.dwordCount {
			w.store(&a.memoryAccess, a.locationOf(address, lane, 4*n), 4, next.shiftRight(32*n).truncate(), lanes)
		}
		w.result.lanes[lane] = old
	})
	w.memory.epoch++
	w.write(&a.result, &w.result, w.exec)
}
