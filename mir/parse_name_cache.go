package mir

import (
	"strings"
	"sync"

	"mirstep/mir/target"
)

// A nameCache caches one target's name lookups and line shapes. Each parser takes its own from a pool, so none needs a lock.
type nameCache struct {
	opcodes, registers, subRegs, classes nameIndex
	shapes                               *shapeCache
	// shortRegs caches physical registers by their name as one word, which avoids a loop over its bytes.
	shortRegs [256]shortReg
}

type shortReg struct {
	word uint64
	reg  target.Reg
}

type namedID struct {
	name string
	id   uint32
}

type nameIndex struct {
	// recent is a direct-mapped cache in front of found, indexed by a hash of a name's length and a few bytes.
	recent [256]namedID
	found  map[string]namedID
	find   func(name string) (int, bool)
}

// nameCachePools maps each *Target to a *sync.Pool of *nameCache.
var nameCachePools sync.Map

func nameCachePool(t *target.Target) *sync.Pool {
	pool, found := nameCachePools.Load(t)
	if !found {
		pool, _ = nameCachePools.LoadOrStore(t, &sync.Pool{New: func() any { return newNameCache(t) }})
	}
	return pool.(*sync.Pool)
}

func newNameCache(t *target.Target) *nameCache {
	return &nameCache{opcodes: newNameIndex(t.FindOpcode), registers: newNameIndex(t.FindPhysReg), subRegs: newNameIndex(t.FindSubReg),
		classes: newNameIndex(t.FindRegClass), shapes: newShapeCache()}
}

func newNameIndex[ID ~uint32](find func(name string) (ID, bool)) nameIndex {
	return nameIndex{found: map[string]namedID{}, find: func(name string) (int, bool) {
		id, found := find(name)
		return int(id), found
	}}
}

// lookup returns the ID of name, or target.UnknownBit.
func (x *nameIndex) lookup(name string) uint32 {
	if name == "" {
		return target.UnknownBit
	}
	recent := &x.recent[byte(len(name))*31+name[0]+name[len(name)/2]*7+name[len(name)-1]*17+name[len(name)/4]*3]
	if recent.name == name {
		return recent.id
	}
	entry, seen := x.found[name]
	if !seen {
		entry = namedID{strings.Clone(name), target.UnknownBit}
		if n, found := x.find(name); found {
			entry.id = uint32(n)
		}
		x.found[entry.name] = entry
	}
	*recent = entry
	return entry.id
}
