package mir

import (
	"strconv"
	"strings"
)

// A SourceLocation is a position in a source file of the compiled program (DILocation).
type SourceLocation struct {
	Directory, File string
	Line, Column    int
}

func (p SourceLocation) String() string {
	return p.File[strings.LastIndexByte(p.File, '/')+1:] + ":" + strconv.Itoa(p.Line) + ":" + strconv.Itoa(p.Column)
}

// ResolveDebugLoc resolves location, the operand of debug-location, through the module's metadata.
func (m *Module) ResolveDebugLoc(location string) (p SourceLocation, found bool) {
	p, found = m.debugLocs[location]
	if found || location == "" {
		return p, found
	}
	node := m.resolveNode(location)
	p.Line, _ = strconv.Atoi(findMetadataField(node, "line"))
	p.Column, _ = strconv.Atoi(findMetadataField(node, "column"))
	// The scope of a location is a subprogram or a lexical block. Both have a file field.
	file := m.resolveNode(findMetadataField(m.resolveNode(findMetadataField(node, "scope")), "file"))
	p.Directory, p.File = UnquoteName(findMetadataField(file, "directory")), UnquoteName(findMetadataField(file, "filename"))
	return p, p.Line > 0 && p.File != ""
}

// MergeDebugLocs returns a if a and b are equal, and otherwise no location. It approximates DILocation::getMergedLocation.
func (e *Editor) MergeDebugLocs(a, b StringID) StringID {
	if e.Text(a) == e.Text(b) {
		return a
	}
	return 0
}

// ParseSourceLocation parses "file:line:column" or "file:line", as a dump prints it.
func ParseSourceLocation(text string) (p SourceLocation, found bool) {
	for range 2 {
		rest, digits, _ := strings.CutLast(text, ":")
		if number, err := strconv.Atoi(digits); err == nil && rest != "" {
			text, p.Line, p.Column = rest, number, p.Line
		}
	}
	p.File = text
	return p, p.Line > 0
}

// resolveNode returns the text of a metadata node. reference is "!N" or the node itself.
func (m *Module) resolveNode(reference string) string {
	if text, numbered := m.metadata[reference]; numbered {
		return text
	}
	return reference
}

func findMetadataField(node, name string) string {
	_, value, found := strings.Cut(node, " "+name+": ")
	if !found {
		_, value, _ = strings.Cut(node, "("+name+": ")
	}
	if strings.HasPrefix(value, `"`) {
		return value
	}
	return value[:max(0, strings.IndexAny(value, ",)"))]
}

// WithDebugLocs returns m with the locations that a dump prints in comments, keyed by their "!N".
func (m Module) WithDebugLocs(locations map[string]SourceLocation) Module {
	m.debugLocs = locations
	return m
}

// DebugLocs returns the map given to WithDebugLocs. The caller must not change it.
func (m *Module) DebugLocs() map[string]SourceLocation { return m.debugLocs }
