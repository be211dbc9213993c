package symbols

// This file finds the source positions and inlined frames of an address in DWARF. It reads a compile unit on first use.

import (
	"cmp"
	"debug/dwarf"
	"iter"
	"slices"
	"sort"
)

// debugInfo is the DWARF of an image. A nil debugInfo finds nothing.
type debugInfo struct {
	file *elfFile
	data *dwarf.Data
	// units is sorted by offset.
	units []*compileUnit
	// unitRanges is sorted by start address.
	unitRanges []unitRange
	// functionNames caches findFunctionName.
	functionNames map[dwarf.Offset]string
}

type unitRange struct {
	start, end uint64
	unit       *compileUnit
}

// readDebugInfo returns the DWARF of the first of files that has some, or nil. A file may be nil.
func readDebugInfo(files ...*elfFile) *debugInfo {
	for _, file := range files {
		if file == nil {
			continue
		}
		data := openDWARF(file)
		if data != nil {
			info := &debugInfo{file: file, data: data, functionNames: map[dwarf.Offset]string{}}
			info.listUnits()
			return info
		}
	}
	return nil
}

// openDWARF is like elf.File.DWARF, which would copy all debug sections to the heap. It returns nil without valid DWARF.
func openDWARF(file *elfFile) *dwarf.Data {
	read := func(name string) []byte {
		return file.readSection(cmp.Or(file.Section(".debug_"+name), file.Section(".zdebug_"+name)))
	}
	data, err := dwarf.New(read("abbrev"), nil, nil, read("info"), read("line"), nil, read("ranges"), read("str"))
	if err != nil {
		return nil
	}
	for _, name := range []string{"addr", "line_str", "rnglists", "str_offsets"} {
		err := data.AddSection(".debug_"+name, read(name))
		if err != nil {
			return nil
		}
	}
	return data
}

// listUnits reads the root entry of each unit, up to the first error. Clang emits no .debug_aranges by default.
func (d *debugInfo) listUnits() {
	reader := d.data.Reader()
	for {
		root, err := reader.Next()
		if err != nil || root == nil {
			break
		}
		reader.SkipChildren()
		unit := &compileUnit{root: root}
		d.units = append(d.units, unit)
		for _, addresses := range d.readRanges(root) {
			d.unitRanges = append(d.unitRanges, unitRange{addresses[0], addresses[1], unit})
		}
	}
	slices.SortStableFunc(d.unitRanges, func(a, b unitRange) int { return cmp.Compare(a.start, b.start) })
}

// readRanges returns the address ranges of entry, without those of code that the linker discarded.
func (d *debugInfo) readRanges(entry *dwarf.Entry) [][2]uint64 {
	ranges, _ := d.data.Ranges(entry) // a malformed list counts as empty
	return slices.DeleteFunc(ranges, func(addresses [2]uint64) bool {
		return addresses[0] >= addresses[1] || d.file.findCodeSection(addresses[0]) == nil
	})
}

// findFrames returns the frames of pc, innermost first, or nil.
func (d *debugInfo) findFrames(pc uint64) []Frame {
	if d == nil {
		return nil
	}
	index := sort.Search(len(d.unitRanges), func(i int) bool { return d.unitRanges[i].start > pc }) - 1
	if index < 0 || pc >= d.unitRanges[index].end {
		return nil
	}
	// GNU ld gives the discarded copies of an inline function the address of the one that it keeps, which is the first.
	for index > 0 && d.unitRanges[index-1].start == d.unitRanges[index].start && pc < d.unitRanges[index-1].end {
		index--
	}
	unit := d.unitRanges[index].unit
	unit.load(d)
	var frames []Frame
	file, line := unit.findLine(pc)
	for _, entry := range slices.Backward(unit.findFunctionEntries(d, pc)) {
		frames = append(frames, Frame{d.findFunctionName(entry.Offset), file, line, entry.Tag == dwarf.TagInlinedSubroutine})
		file, line = unit.readCallSite(entry)
	}
	if len(frames) == 0 { // an assembly file, or the skeleton unit of split DWARF
		return []Frame{{File: file, Line: line}}
	}
	return frames
}

// readEntry returns the entry at offset, or an entry without attributes if there is none.
func (d *debugInfo) readEntry(offset dwarf.Offset) *dwarf.Entry {
	reader := d.data.Reader()
	reader.Seek(offset)
	entry, err := reader.Next()
	if err != nil || entry == nil {
		return &dwarf.Entry{Offset: offset}
	}
	return entry
}

// findFunctionName returns the [Frame.Function] of a subprogram or an inlined subroutine.
func (d *debugInfo) findFunctionName(offset dwarf.Offset) string {
	name, isCached := d.functionNames[offset]
	if !isCached {
		name = joinScopes(d.listEntryScopes(offset))
		d.functionNames[offset] = name
	}
	return name
}

// listEntryScopes returns the components of the qualified name of an entry, outermost first, or nil if it has no name.
// GCC emits no linkage name for a function with internal linkage, so that is qualified by the parents of its declaration.
func (d *debugInfo) listEntryScopes(offset dwarf.Offset) []string {
	const maxEntryCount = 64 // malformed references can form a cycle
	var scopes []string
	for range maxEntryCount {
		entry := d.readEntry(offset)
		mangled, hasLinkageName := entry.Val(dwarf.AttrLinkageName).(string)
		if hasLinkageName && entry.Tag == dwarf.TagSubprogram {
			return slices.Insert(scopes, 0, formatMangledName(mangled))
		}
		origin, hasOrigin := cmp.Or(entry.Val(dwarf.AttrAbstractOrigin), entry.Val(dwarf.AttrSpecification)).(dwarf.Offset)
		if hasOrigin {
			offset = origin
			continue
		}
		name, hasName := entry.Val(dwarf.AttrName).(string)
		switch {
		case hasName:
			scopes = slices.Insert(scopes, 0, trimTemplateArguments(name))
		case len(scopes) == 0:
			return nil
		case entry.Tag != dwarf.TagNamespace && scopes[0] == "operator()":
			scopes = slices.Insert(scopes, 0, lambdaScope)
		}
		parent, hasParent := d.findParentScope(offset)
		if !hasParent {
			return scopes
		}
		offset = parent
	}
	return nil
}

// findParentScope returns the namespace, class or function that contains the entry at offset.
func (d *debugInfo) findParentScope(offset dwarf.Offset) (dwarf.Offset, bool) {
	index := sort.Search(len(d.units), func(i int) bool { return d.units[i].root.Offset > offset }) - 1
	if index < 0 {
		return 0, false
	}
	d.units[index].load(d)
	parent, hasParent := d.units[index].parentScopes[offset]
	return parent, hasParent
}

// listDescendants yields the entries below the one at offset in preorder, with their depth. Its children have depth 1.
func (d *debugInfo) listDescendants(offset dwarf.Offset) iter.Seq2[*dwarf.Entry, int] {
	return func(yield func(*dwarf.Entry, int) bool) {
		reader := d.data.Reader()
		reader.Seek(offset)
		for depth := 0; ; {
			entry, err := reader.Next()
			if err != nil || entry == nil || depth > 0 && entry.Tag != 0 && !yield(entry, depth) {
				return
			}
			if entry.Children {
				depth++
			} else if entry.Tag == 0 { // ends a list of siblings
				depth--
			}
			if depth <= 0 {
				return
			}
		}
	}
}
