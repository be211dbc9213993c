package symbols

// This file combines the sources of names.

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
)

// A Frame is a source-level stack frame.
type Frame struct {
	// Function is demangled, without parameters, template arguments, "llvm::" and "(anonymous namespace)::".
	// A lambda has the name of its enclosing function. Function is "" if the name is unknown.
	Function string
	// File and Line are "" and 0 without DWARF.
	File string
	Line int
	// IsInlined means that the function was inlined into the next frame.
	IsInlined bool
}

// Symbolize returns the frames of each of pcs, innermost first. Each pc has at least one frame.
// For a caller's frame, pass the return address minus 1, which is within the call instruction.
// A call with new addresses reads the whole symbol table, so pass many at once.
func (m *Image) Symbolize(pcs []uint64) [][]Frame {
	m.namesMutex.Lock()
	defer m.namesMutex.Unlock()
	newPCs := slices.Compact(slices.Sorted(slices.Values(pcs)))
	newPCs = slices.DeleteFunc(newPCs, func(pc uint64) bool { return m.frames[pc] != nil })
	if len(newPCs) > 0 {
		for i, mangled := range m.findEnclosingSymbols(newPCs) {
			m.frames[newPCs[i]] = m.findFrames(newPCs[i], mangled)
		}
	}
	frames := make([][]Frame, len(pcs))
	for i, pc := range pcs {
		frames[i] = slices.Clone(m.frames[pc])
	}
	return frames
}

// findFrames returns the frames of pc. mangled is the symbol that contains pc, or "".
func (m *Image) findFrames(pc uint64, mangled string) []Frame {
	var frames []Frame
	m.guard(func() { frames = m.loadDWARF().findFrames(pc) })
	if len(frames) == 0 {
		frames = []Frame{{}}
	}
	// The symbol takes precedence, because line-tables-only DWARF has unqualified names.
	outermost := &frames[len(frames)-1]
	if mangled != "" {
		outermost.Function = formatMangledName(mangled)
	} else if outermost.Function == "" {
		m.guard(func() { outermost.Function = m.loadMatcher().findName(pc) })
	}
	return frames
}

// FindHiddenFunctions is [Image.FindSymbols], but for a stripped image it also locates the functions that are defined in
// the static archive whose base name is archive, such as "libLLVMAMDGPUCodeGen.a". It omits ambiguous matches.
func (m *Image) FindHiddenFunctions(archive string, mangledPrefixes ...string) []Symbol {
	symbols := m.FindSymbols(mangledPrefixes...)
	m.namesMutex.Lock()
	defer m.namesMutex.Unlock()
	m.guard(func() {
		if !m.hasLocalSymbols() {
			symbols = append(symbols, m.loadMatcher().locateFunctions(archive, newPrefixSet(mangledPrefixes))...)
		}
	})
	return sortUniqueSymbols(symbols)
}

// DescribeMissingNames returns one line on how to get the names of the image's internal functions,
// or "" if they are available.
func (m *Image) DescribeMissingNames() string {
	m.namesMutex.Lock()
	defer m.namesMutex.Unlock()
	var hasNames, isLLVM bool
	m.guard(func() {
		isLLVM = canContainLLVM(m.file)
		hasNames = m.hasLocalSymbols() || m.loadMatcher().canNameFunctions()
	})
	if hasNames {
		return ""
	}
	remedy := "its debug symbols (the dbgsym or debuginfo package)"
	version := regexp.MustCompile(`(?:libLLVM(?:-|\.so\.)|llvm-)(\d+)`).FindStringSubmatch(m.path)
	if isLLVM && version != nil {
		remedy = fmt.Sprintf("the static libraries of the same build (llvm-%s-dev) or %s", version[1], remedy)
	}
	return fmt.Sprintf("%s is stripped: to name its internal functions, install %s, or use an unstripped build", filepath.Base(m.path), remedy)
}
