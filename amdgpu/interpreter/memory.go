package interpreter

// This file implements byte-addressed memory. All address spaces are mapped into one range of 64-bit keys, each at a
// separate offset.

import (
	"math"

	"mirstep/mir/equiv"
)

// The offsets of the address spaces with 32-bit addresses. Global memory starts at 0.
const (
	privateSpace = 0x5a5a_0000 << 32
	ldsSpace     = 0x3c3c_0000 << 32
	gdsSpace     = ldsSpace + math.MaxUint32 + 1
)

// Stack objects have fixed private addresses, far enough apart for any index that is in bounds.
const (
	frameStart        = 0x6a00_0000
	stackObjectStride = 1 << 18
	maxStackObjects   = 512
)

func stackObjectAddress(number int) uint32 {
	return frameStart + uint32(number%maxStackObjects)*stackObjectStride
}

// isInFrame reports whether privateAddress is within the stack objects of the function.
func isInFrame(privateAddress uint32) bool {
	return privateAddress-frameStart < maxStackObjects*stackObjectStride
}

// memoryDword is an aligned dword of which at least one byte has been written.
type memoryDword struct {
	dword
	// firstStoreRecord is the index in memory.storeRecords of the record for byte 0, or -1 if the run does not track
	// conflicts.
	firstStoreRecord int32
}

// storeRecord describes the last store to one byte.
type storeRecord struct {
	access *memoryAccess
	// lanes holds the lanes that have stored the current value of the byte in this epoch.
	lanes uint64
	epoch int32
	// isAliased is true once a store in this epoch has overwritten a store through another IR pointer.
	isAliased bool
}

// memory holds the dwords that a run has written. The input supplies all others.
type memory struct {
	dwords       map[uint64]memoryDword
	storeRecords []storeRecord
	// epoch counts the barriers that the wave has executed. No pass moves an access across a barrier, unless the memory is
	// invariant.
	epoch int32
}

func (m *memory) reset() {
	if m.dwords == nil {
		m.dwords = map[uint64]memoryDword{}
	}
	clear(m.dwords)
	m.storeRecords, m.epoch = m.storeRecords[:0], 0
}

// location is the address of a byte.
type location struct {
	key uint64
	// laneOffset is the part of key that separates the private memory of each lane. All lanes start with the same
	// contents.
	laneOffset uint64
	// isInFrame is true within the stack objects of the function, which are initially undefined.
	isInFrame bool
}

// locationOf returns the location of the byte at offset from the address of lane.
func (a *memoryAccess) locationOf(address value, lane, offset int) location {
	if a.isPrivate {
		private := uint32(address.bits) + uint32(offset)
		return location{privateSpace + uint64(lane)<<32 + uint64(private), uint64(lane) << 32, isInFrame(private)}
	}
	return location{key: address.bits + uint64(offset)}
}

// readDword returns the aligned dword at key, which is within the access at loc. If it is unwritten and the high half of
// 64 bits, the input often makes it an extension of the low half.
func (w *wave) readDword(key uint64, loc location) memoryDword {
	if stored, found := w.memory.dwords[key]; found {
		return stored
	}
	key -= loc.laneOffset
	switch {
	case loc.isInFrame:
		return memoryDword{w.undefined.truncate(), -1}
	case key&4 != 0:
		return memoryDword{dword{bits: w.input.HighValue(key)}, -1}
	}
	return memoryDword{dword{bits: w.input.Value(key)}, -1}
}

// isWritten reports whether the run has written the dword that contains loc.
func (w *wave) isWritten(loc location) bool {
	_, found := w.memory.dwords[loc.key&^3]
	return found
}

// load returns the size bytes, at most four, that a reads at loc in the given lanes.
func (w *wave) load(a *memoryAccess, loc location, size int, lanes uint64) (loaded value) {
	for byteIndex := 0; byteIndex < size; {
		key := loc.key + uint64(byteIndex)
		offset := int(key % 4)
		count, stored := min(size-byteIndex, 4-offset), w.readDword(key&^3, loc)
		for n := offset; n < offset+count && stored.firstStoreRecord >= 0; n++ {
			if w.findConflict(a, &w.memory.storeRecords[int(stored.firstStoreRecord)+n], lanes) != 0 {
				stored.unknown |= 0xff << (8 * n)
			}
		}
		loaded = loaded.merge(stored.zeroExtend().shiftRight(8 * offset).and(lowBitsMask(8 * count)).shiftLeft(8 * byteIndex))
		byteIndex += count
	}
	return loaded
}

// store writes the low size bytes of x, at most four, to loc in the given lanes. It returns the bits whose final value
// depends on equiv.Aliasing.
func (w *wave) store(a *memoryAccess, loc location, size int, x dword, lanes uint64) (aliased uint32) {
	for byteIndex := 0; byteIndex < size; {
		key := loc.key + uint64(byteIndex)
		offset := int(key % 4)
		count, stored := min(size-byteIndex, 4-offset), w.readDword(key&^3, loc)
		mask, previous := lowBitsMask(8*count)<<(8*offset), stored.dword
		stored.dword = stored.zeroExtend().and(^mask).merge(x.zeroExtend().shiftRight(8 * byteIndex).shiftLeft(8 * offset).and(mask)).truncate()
		if stored.firstStoreRecord < 0 && w.trace.Tracked&equiv.InvalidInput != 0 {
			stored.firstStoreRecord, w.memory.storeRecords = int32(len(w.memory.storeRecords)), append(w.memory.storeRecords,
				make([]storeRecord, 4)...)
		}
		for n := offset; n < offset+count && stored.firstStoreRecord >= 0; n++ {
			last, byteMask := &w.memory.storeRecords[int(stored.firstStoreRecord)+n], uint32(0xff)<<(8*n)
			next := storeRecord{access: a, lanes: lanes, epoch: w.memory.epoch}
			isRewrite := last.epoch == next.epoch && last.access != nil && (previous.bits^stored.bits)&byteMask == 0
			conflict := w.findConflict(a, last, lanes)
			next.isAliased = conflict&equiv.Aliasing != 0 || last.isAliased && last.epoch == next.epoch
			if next.isAliased {
				aliased |= 0xff << (8 * (byteIndex + n - offset))
			}
			if isRewrite {
				next.lanes |= last.lanes
			}
			if next.isAliased || conflict != 0 && (!isRewrite || previous.unknown&byteMask != 0) {
				stored.unknown |= byteMask
			}
			*last = next
		}
		w.memory.dwords[key&^3] = stored
		byteIndex += count
	}
	return aliased
}

// findConflict returns the tracked reasons for which a correct pass may have reordered a, in the given lanes, with the
// last store to the same byte.
func (w *wave) findConflict(a *memoryAccess, last *storeRecord, lanes uint64) (reasons equiv.Uncertainty) {
	t := w.trace
	if last.access == nil || !t.Changed.Has(int(a.instr)) && !t.Changed.Has(int(last.access.instr)) {
		return 0
	}
	isSameEpoch := last.epoch == w.memory.epoch
	if a.isInvariant || isSameEpoch && lanes&^last.lanes != 0 {
		reasons = equiv.InvalidInput
	}
	if isSameEpoch && t.Tracked&equiv.Aliasing != 0 && a.pointer != last.access.pointer && a.pointer != "" && last.access.pointer != "" {
		reasons |= equiv.Aliasing
		t.AddOrigin(equiv.Aliasing, a.instr)
	}
	return reasons & t.Tracked
}
