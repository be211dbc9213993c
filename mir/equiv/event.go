package equiv

// The observable behaviour of one lane, and its comparison.

import (
	"cmp"
	"slices"
)

// An EventKind says how an event is ordered with respect to the others.
type EventKind uint8

const (
	// Store events are compared as bytes. Between two barriers only the last value of each byte counts, so their order and width do not.
	Store EventKind = iota
	// Effect events are compared in order, and stores may move across them.
	Effect
	// Barrier events are compared in order, and stores must not move across them.
	Barrier
)

// An Event is up to four bytes that a lane stores or passes to an instruction with side effects.
type Event struct {
	// Key is the address of a Store. Otherwise it is a hash that identifies the operation and its operand.
	Key           uint64
	Bits, Unknown uint32
	// Size is the number of bytes in Bits.
	Size uint8
	Kind EventKind
}

func (e Event) matches(other Event) bool {
	return e.Key == other.Key && e.Size == other.Size && e.Kind == other.Kind && (e.Bits^other.Bits)&^(e.Unknown|other.Unknown) == 0
}

// noEvent is the index of an event that a version does not have.
const noEvent = -1

// A mismatch holds the index of the differing event in each version.
type mismatch [2]int

// compareLane returns the first mismatch in the events of lane. A run that did not return is compared up to its last event.
func compareLane(before, after *Trace, lane int) (m mismatch, differs bool) {
	events := [2][]Event{before.Events[lane], after.Events[lane]}
	if slices.EqualFunc(events[0], events[1], Event.matches) {
		return m, false
	}
	// start is the index after the last barrier, and next that of the next Effect or Barrier.
	var start, next [2]int
	for {
		m = mismatch{noEvent, noEvent}
		for n := range events {
			if offset := slices.IndexFunc(events[n][next[n]:], func(e Event) bool { return e.Kind != Store }); offset >= 0 {
				m[n] = next[n] + offset
			}
		}
		if m[0] == noEvent || m[1] == noEvent {
			break
		}
		if !events[0][m[0]].matches(events[1][m[1]]) {
			return m, true
		}
		next = [2]int{m[0] + 1, m[1] + 1}
		if events[0][m[0]].Kind == Barrier {
			if m, differs := compareStores(events, start, next, complete); differs {
				return m, true
			}
			start = next
		}
	}
	if m[0] != noEvent && !after.Aborted || m[1] != noEvent && before.Ended {
		return m, true
	}
	coverage := complete
	if after.Aborted {
		coverage = bothPartial
	} else if !before.Ended {
		coverage = beforePartial
	}
	return compareStores(events, start, [2]int{len(events[0]), len(events[1])}, coverage)
}

// A completeness says which versions may have stopped before they made all the stores of a range.
type completeness uint8

const (
	complete completeness = iota
	beforePartial
	bothPartial
)

// A storedByte is one byte of the Store event with index event.
type storedByte struct {
	address       uint64
	event         int
	bits, unknown uint8
}

func (b storedByte) matches(other storedByte) bool {
	return (b.bits^other.bits)&^(b.unknown|other.unknown) == 0
}

// splitStores returns the bytes that events[start:end] store, sorted by address and then by time.
func splitStores(events []Event, start, end int) (stored []storedByte) {
	for index := start; index < end; index++ {
		if e := events[index]; e.Kind == Store {
			for n := range e.Size {
				stored = append(stored, storedByte{e.Key + uint64(n), index, uint8(e.Bits >> (8 * n)), uint8(e.Unknown >> (8 * n))})
			}
		}
	}
	slices.SortFunc(stored, func(a, b storedByte) int { return cmp.Or(cmp.Compare(a.address, b.address), a.event-b.event) })
	return stored
}

// cutAddress splits stored after its leading bytes with the given address.
func cutAddress(stored []storedByte, address uint64) (history, rest []storedByte) {
	count := 0
	for count < len(stored) && stored[count].address == address {
		count++
	}
	return stored[:count], stored[count:]
}

// compareStores compares the memory contents that result from each version's events between start and end.
func compareStores(events [2][]Event, start, end [2]int, coverage completeness) (m mismatch, differs bool) {
	if slices.EqualFunc(events[0][start[0]:end[0]], events[1][start[1]:end[1]], Event.matches) {
		return m, false
	}
	before, after := splitStores(events[0], start[0], end[0]), splitStores(events[1], start[1], end[1])
	// m is the earliest wrong or missing store, and extra the earliest store to a byte that only the later version writes.
	m, extra := mismatch{noEvent, noEvent}, noEvent
	isEarlier := func(index, than int) bool { return than == noEvent || index < than }
	for len(before)+len(after) > 0 {
		var address uint64
		if len(after) == 0 || len(before) > 0 && before[0].address < after[0].address {
			address = before[0].address
		} else {
			address = after[0].address
		}
		var expected, actual []storedByte
		expected, before = cutAddress(before, address)
		actual, after = cutAddress(after, address)
		switch {
		case len(expected) == 0:
			if isEarlier(actual[0].event, extra) {
				extra = actual[0].event
			}
		case !historiesMatch(expected, actual, coverage) && isEarlier(expected[len(expected)-1].event, m[0]):
			m = (mismatch{expected[len(expected)-1].event, noEvent})
			if len(actual) > 0 {
				m[1] = actual[min(len(expected), len(actual))-1].event
				if coverage == complete {
					m[1] = actual[len(actual)-1].event
				}
			}
		}
	}
	if m[1] == noEvent {
		m[1] = extra
	}
	return m, m[0] != noEvent || extra != noEvent && coverage == complete
}

// historiesMatch compares the values that each version stores to one byte. expected is not empty.
func historiesMatch(expected, actual []storedByte, coverage completeness) bool {
	last := expected[len(expected)-1]
	switch {
	case len(actual) == 0:
		// A store of an undefined value may be dropped.
		return coverage == bothPartial || last.unknown == 0xff
	case coverage == complete:
		return last.matches(actual[len(actual)-1])
	}
	return slices.ContainsFunc(actual, last.matches) || coverage == bothPartial && slices.ContainsFunc(expected, actual[len(actual)-1].matches)
}
