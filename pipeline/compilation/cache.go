package compilation

import (
	"runtime"
	"slices"
	"sync"

	"mirstep/mir/dump"
	"mirstep/pipeline"
	"mirstep/pipeline/logs"
)

// An lruCache holds the most recently used values. A command that visits thousands of functions keeps only those that its
// goroutines work on.
type lruCache[Key comparable, Value any] struct {
	mutex   sync.Mutex
	entries []lruEntry[Key, Value] // the least recently used first
}

type lruEntry[Key comparable, Value any] struct {
	key Key
	get func() (Value, error)
}

// getOrCompute returns the value for key. Concurrent calls for one key share one call of compute.
func (c *lruCache[Key, Value]) getOrCompute(key Key, compute func() (Value, error)) (Value, error) {
	const entriesPerCore = 8 // a function has at most this many built-in passes
	c.mutex.Lock()
	entry := lruEntry[Key, Value]{key, sync.OnceValues(compute)}
	if index := slices.IndexFunc(c.entries, func(e lruEntry[Key, Value]) bool { return e.key == key }); index >= 0 {
		entry = c.entries[index]
		c.entries = slices.Delete(c.entries, index, index+1)
	} else if len(c.entries) >= entriesPerCore*runtime.GOMAXPROCS(0) {
		c.entries = slices.Delete(c.entries, 0, 1)
	}
	c.entries = append(c.entries, entry)
	c.mutex.Unlock()
	return entry.get()
}

// A listingCache holds the most recently parsed dumps, since stepping needs each dump twice.
type listingCache struct {
	sync.Mutex
	entries [4]struct {
		hash    uint64
		listing *dump.Listing
	}
	next int
}

func (cache *listingCache) parse(d logs.Dump) (*dump.Listing, error) {
	cache.Lock()
	entries := cache.entries
	cache.Unlock()
	for _, entry := range entries {
		if entry.listing != nil && entry.hash == d.Hash {
			return entry.listing, nil
		}
	}
	text, err := d.Read()
	if err != nil {
		return nil, err
	}
	listing := dump.Parse(text)
	cache.Lock()
	defer cache.Unlock()
	entry := &cache.entries[cache.next%len(cache.entries)]
	entry.hash, entry.listing, cache.next = d.Hash, listing, cache.next+1
	return listing, nil
}

// A stepKey identifies a step of a function across its timelines.
type stepKey struct {
	function string
	DiffKey
	pipeline.StepID
}
