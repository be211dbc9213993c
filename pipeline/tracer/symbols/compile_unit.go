package symbols

// This file reads the line table and the functions of one DWARF compile unit.

import (
	"cmp"
	"debug/dwarf"
	"path"
	"slices"
	"sort"
)

// A compileUnit has only root until load is called.
type compileUnit struct {
	root     *dwarf.Entry
	isLoaded bool
	files    []*dwarf.LineFile
	// lines is sorted by start address.
	lines []lineRange
	// functions lists the subprograms that have code.
	functions []functionRange
	// parentScopes has the enclosing scope of each namespace, class and function that is not at the top level.
	parentScopes map[dwarf.Offset]dwarf.Offset
}

type lineRange struct {
	start, end uint64
	file       *dwarf.LineFile
	line       int
}

type functionRange struct {
	start, end uint64
	offset     dwarf.Offset
}

// load reads the line table and the scopes, each up to the first error.
func (u *compileUnit) load(d *debugInfo) {
	if !u.isLoaded {
		u.isLoaded = true
		u.readLines(d)
		u.readScopes(d)
	}
}

func (u *compileUnit) readLines(d *debugInfo) {
	reader, err := d.data.LineReader(u.root)
	if err != nil || reader == nil {
		return
	}
	previous, isDiscarded := dwarf.LineEntry{EndSequence: true}, false
	for row := previous; reader.Next(&row) == nil; previous = row {
		if previous.EndSequence {
			isDiscarded = d.file.findCodeSection(row.Address) == nil
		} else if !isDiscarded && previous.Address < row.Address {
			u.lines = append(u.lines, lineRange{previous.Address, row.Address, previous.File, previous.Line})
		}
	}
	slices.SortStableFunc(u.lines, func(a, b lineRange) int { return cmp.Compare(a.start, b.start) })
	u.files = reader.Files()
}

func (u *compileUnit) readScopes(d *debugInfo) {
	u.parentScopes = map[dwarf.Offset]dwarf.Offset{}
	scopes := []dwarf.Offset{0} // the innermost scope at each depth, or 0 for none
	for entry, depth := range d.listDescendants(u.root.Offset) {
		scopes = scopes[:depth]
		scope := scopes[depth-1]
		switch entry.Tag {
		case dwarf.TagNamespace, dwarf.TagClassType, dwarf.TagStructType, dwarf.TagUnionType, dwarf.TagSubprogram:
			if scope != 0 {
				u.parentScopes[entry.Offset] = scope
			}
			scope = entry.Offset
		}
		scopes = append(scopes, scope)
		if entry.Tag == dwarf.TagSubprogram {
			for _, addresses := range d.readRanges(entry) {
				u.functions = append(u.functions, functionRange{addresses[0], addresses[1], entry.Offset})
			}
		}
	}
}

// findLine returns the source position of pc, or "" and 0.
func (u *compileUnit) findLine(pc uint64) (file string, line int) {
	index := sort.Search(len(u.lines), func(i int) bool { return u.lines[i].start > pc }) - 1
	if index < 0 || pc >= u.lines[index].end {
		return "", 0
	}
	return u.formatPath(u.lines[index].file), u.lines[index].line
}

// findFunctionEntries returns the subprogram and the inlined subroutines that contain pc, outermost first.
func (u *compileUnit) findFunctionEntries(d *debugInfo, pc uint64) []*dwarf.Entry {
	index := slices.IndexFunc(u.functions, func(function functionRange) bool { return function.start <= pc && pc < function.end })
	if index < 0 {
		return nil
	}
	offset := u.functions[index].offset
	entries, innermostDepth := []*dwarf.Entry{d.readEntry(offset)}, 0
	containsPC := func(addresses [2]uint64) bool { return addresses[0] <= pc && pc < addresses[1] }
	for entry, depth := range d.listDescendants(offset) {
		if depth <= innermostDepth {
			break
		}
		if entry.Tag == dwarf.TagInlinedSubroutine && slices.ContainsFunc(d.readRanges(entry), containsPC) {
			entries, innermostDepth = append(entries, entry), depth
		}
	}
	return entries
}

// readCallSite returns the source position of the call that entry was inlined at, or "" and 0.
func (u *compileUnit) readCallSite(entry *dwarf.Entry) (file string, line int) {
	fileIndex, hasFile := entry.Val(dwarf.AttrCallFile).(int64)
	callLine, _ := entry.Val(dwarf.AttrCallLine).(int64)
	if !hasFile || fileIndex < 0 || fileIndex >= int64(len(u.files)) {
		return "", 0
	}
	return u.formatPath(u.files[fileIndex]), int(callLine)
}

// formatPath returns the path of file, which may be nil. debug/dwarf resolves a relative directory
// against the compilation directory only up to DWARF 4.
func (u *compileUnit) formatPath(file *dwarf.LineFile) string {
	if file == nil {
		return ""
	}
	directory, _ := u.root.Val(dwarf.AttrCompDir).(string)
	if path.IsAbs(file.Name) || !path.IsAbs(directory) {
		return path.Clean(file.Name)
	}
	return path.Join(directory, file.Name)
}
