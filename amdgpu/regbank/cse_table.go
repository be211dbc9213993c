package regbank

import (
	"math/bits"

	"mirstep/mir"
	"mirstep/mir/adt"
)

// hashTables maps well-distributed hashes to instructions. Each block has its own table, which stays in the CPU cache
// while the pass processes that block.
type hashTables struct {
	byBlock []hashTable
	arena   *adt.Arena[hashEntry]
}

// hashTable is an open-addressing table with linear probing.
type hashTable struct {
	// entries has a length that is a power of two, and a load factor of at most 1/2.
	entries []hashEntry
	used    int
}

// hashEntry stores its hash as two halves, which keeps its size at 12 bytes.
type hashEntry struct {
	low, high uint32
	instr     mir.InstrID
}

// findSlot returns the entry with hash, or else the empty entry at which to insert it.
func (t *hashTable) findSlot(hash uint64) *hashEntry {
	for n := hash; ; n++ {
		if e := &t.entries[n&uint64(len(t.entries)-1)]; e.instr == mir.NoInstr || e.low == uint32(hash) && e.high == uint32(hash>>32) {
			return e
		}
	}
}

// lookup returns the instruction of block b that is stored under hash, or NoInstr.
func (h *hashTables) lookup(b mir.BlockID, hash uint64) mir.InstrID {
	if int(b) >= len(h.byBlock) || h.byBlock[b].used == 0 {
		return mir.NoInstr
	}
	return h.byBlock[b].findSlot(hash).instr
}

// store adds i to the table of block b, and replaces any entry with the same hash.
func (h *hashTables) store(b mir.BlockID, hash uint64, i mir.InstrID) {
	t := h.reserve(b, 1)
	e := t.findSlot(hash)
	if e.instr == mir.NoInstr {
		t.used++
	}
	*e = hashEntry{uint32(hash), uint32(hash >> 32), i}
}

// reserve grows the table of block b to hold extraCount more entries, and returns it.
func (h *hashTables) reserve(b mir.BlockID, extraCount int) *hashTable {
	h.byBlock = adt.Extend(h.byBlock, int(b)+1)
	t := &h.byBlock[b]
	if old, minLength := t.entries, 2*(t.used+extraCount); minLength > len(old) {
		t.entries = h.arena.Alloc(1<<bits.Len(uint(max(minLength, 8)-1)), 0)
		for _, e := range old {
			if e.instr != mir.NoInstr {
				*t.findSlot(uint64(e.high)<<32 | uint64(e.low)) = e
			}
		}
	}
	return t
}

// clear removes all entries and keeps the memory.
func (h *hashTables) clear() {
	for b := range h.byBlock {
		clear(h.byBlock[b].entries)
		h.byBlock[b].used = 0
	}
}
