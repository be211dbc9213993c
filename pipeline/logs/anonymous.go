package logs

// This file tracks unnamed functions across dumps. IR prints them as @0, @1 and so on, and those slot numbers shift when an
// earlier global is added or removed. Machine code dumps print no name at all.

import (
	"hash/maphash"
	"slices"
	"strings"

	"mirstep/mir"
	"mirstep/mir/dump"
)

// A histogram counts the instruction lines and opcodes of a dump by hash. Successive dumps of one function have similar
// histograms.
type histogram [256]int32

func computeHistogram(text []byte) *histogram {
	h, listing := new(histogram), dump.Parse(string(text))
	for id := range dump.LineID(len(listing.Lines)) {
		if listing.Lines[id].Kind == mir.InstrLine {
			h[byte(maphash.String(hashSeed, listing.Text(id)))]++
			h[byte(maphash.String(hashSeed, listing.Opcode(id)))]++
		}
	}
	return h
}

// measureDistance returns the L1 distance between h and other.
func (h *histogram) measureDistance(other *histogram) (distance int) {
	for n := range h {
		distance += int(max(h[n]-other[n], other[n]-h[n]))
	}
	return distance
}

// anonymousState is the state used to match the next dump of an unnamed function.
type anonymousState struct {
	histogram *histogram
	// machineDumpCount is the number of machine code dumps of the function so far.
	machineDumpCount int
}

// anonymousFunctions holds the unnamed functions of a translation unit.
type anonymousFunctions struct {
	// inModule lists them in the order of the last module dump. withMachineCode lists those that are past instruction selection.
	inModule, withMachineCode []*functionEntry
	// machineBanners is the sequence of machine pass banners, which is the same for every function.
	machineBanners []machineBanner
}

type machineBanner struct {
	pass  *Pass
	point dumpPoint
}

// An anonymousDump is the dump of an unnamed function within a module dump. It is buffered until the module dump ends.
type anonymousDump struct {
	Dump
	number    string
	histogram *histogram
}

func isNumber(name string) bool { return name != "" && strings.Trim(name, "0123456789") == "" }

// assignModuleDumps maps the unnamed functions of a module dump to those of the previous one. Passes preserve their order, so
// only added and removed functions have to be found by content.
func (s *scanner) assignModuleDumps(dumps []anonymousDump) []*functionEntry {
	previous, assigned := s.unit.inModule, make([]*functionEntry, len(dumps))
	for n := 0; n < len(dumps) && len(previous) > 0; n++ {
		surplus := len(previous) - (len(dumps) - n)
		if surplus < 0 {
			n += indexOfMinimum(dumps[n:n-surplus+1], func(d anonymousDump) int { return d.histogram.measureDistance(previous[0].anonymous.histogram) })
		} else {
			previous = previous[indexOfMinimum(previous[:surplus+1], func(f *functionEntry) int { return dumps[n].histogram.measureDistance(f.anonymous.histogram) }):]
		}
		assigned[n], previous = previous[0], previous[1:]
	}
	for n, d := range dumps {
		// A function may have had function-scope dumps before the first module dump.
		if assigned[n] == nil && s.unit.inModule == nil {
			assigned[n] = s.unit.latestByName[d.number]
		}
		if assigned[n] == nil {
			assigned[n] = s.addFunction(d.number)
		}
	}
	for n, f := range assigned {
		s.unit.latestByName[dumps[n].number] = f
		if !f.hasMachineCode {
			f.anonymous = &anonymousState{histogram: dumps[n].histogram}
		}
	}
	s.unit.inModule = assigned
	return assigned
}

// indexOfMinimum returns the index of the first item with the lowest cost. Costs must not be negative.
func indexOfMinimum[Item any](items []Item, cost func(Item) int) int {
	best, minimum := 0, cost(items[0])
	for n := 1; n < len(items) && minimum > 0; n++ {
		if value := cost(items[n]); value < minimum {
			best, minimum = n, value
		}
	}
	return best
}

// assignMachineDump returns the unnamed function that the machine code dump in text belongs to.
func (s *scanner) assignMachineDump(b machineBanner, text []byte) *functionEntry {
	unit, h := s.unit, computeHistogram(text)
	f := s.findMachineFunction(b, h)
	if f == nil {
		f = s.addFunction(placeholderName)
	}
	if f.anonymous == nil || f.anonymous.machineDumpCount == 0 {
		f.anonymous, unit.withMachineCode = new(anonymousState), append(unit.withMachineCode, f)
	}
	if f.anonymous.machineDumpCount == len(unit.machineBanners) {
		unit.machineBanners = append(unit.machineBanners, b)
	}
	f.anonymous.histogram = h
	f.anonymous.machineDumpCount++
	return f
}

// findMachineFunction models the legacy pass manager (FPPassManager::runOnFunction), which runs a group of passes on one function
// before it moves to the next. It returns nil for a function that has had no dump.
func (s *scanner) findMachineFunction(b machineBanner, h *histogram) *functionEntry {
	unit, last := s.unit, s.lastFunction
	isAnonymous := last != nil && last.anonymous != nil
	isFurthestAhead := func(f *functionEntry) bool { return f.anonymous.machineDumpCount >= len(unit.machineBanners) }
	expectsBanner := func(f *functionEntry) bool {
		return !isFurthestAhead(f) && unit.machineBanners[f.anonymous.machineDumpCount] == b
	}
	switch {
	case isAnonymous && !last.hasMachineCode && s.lastWasLegacyFunctionPass:
		return last // instruction selection
	case isAnonymous && last.hasMachineCode && expectsBanner(last):
		return last
	case len(unit.withMachineCode) == 0 || unit.machineBanners[0] == b:
		return nil
	}
	candidates := slices.DeleteFunc(slices.Clone(unit.withMachineCode), func(f *functionEntry) bool { return !expectsBanner(f) && !isFurthestAhead(f) })
	if len(candidates) == 0 {
		candidates = unit.withMachineCode
	}
	// Among functions at equal distance, prefer one whose next expected banner is b.
	return candidates[indexOfMinimum(candidates, func(f *functionEntry) int {
		cost := 2 * h.measureDistance(f.anonymous.histogram)
		if !expectsBanner(f) {
			cost++
		}
		return cost
	})]
}
