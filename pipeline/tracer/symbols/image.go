// Package symbols provides function names and unwind rules for the x86-64 ELF files of a compiler.
//
// Names come from DWARF, from the symbol tables, and, for a stripped build of LLVM, from its static archives.
// All addresses are link-time virtual addresses of the file: subtract [Image.LoadBias] from an address in a process.
package symbols

import (
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"sync"
)

// pageSize is the granularity of mappings on Linux x86-64.
const pageSize = 4096

// An Image is an executable or a shared library. It is safe for concurrent use.
type Image struct {
	path      string
	file      *elfFile
	functions functionTable
	// loadDebugFile returns the separate debug file, or nil.
	loadDebugFile func() *elfFile

	unwindRules sync.Map // from pc to unwindResult

	namesMutex  sync.Mutex // guards frames, and the state behind the two functions below
	frames      map[uint64][]Frame
	loadDWARF   func() *debugInfo
	loadMatcher func() *matcher
}

// openImages holds the latest version of each file that Open has read.
var openImages struct {
	sync.Mutex
	byPath map[string]*Image
}

// Open returns the image at path, reading only its headers. Calls share one Image until the file changes.
func Open(path string) (*Image, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	openImages.Lock()
	defer openImages.Unlock()
	image := openImages.byPath[path]
	if image != nil && isSameVersion(image.file.info, info) {
		return image, nil
	}
	image, err = newImage(path, systemDebugDirectory)
	if err != nil {
		return nil, err
	}
	if openImages.byPath == nil {
		openImages.byPath = map[string]*Image{}
	}
	openImages.byPath[path] = image
	return image, nil
}

func isSameVersion(a, b os.FileInfo) bool {
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

// newImage opens path. debugDirectory is the root of the installed debug files.
func newImage(path, debugDirectory string) (*Image, error) {
	file, err := openELF(path)
	if err != nil {
		return nil, err
	}
	if file.Type != elf.ET_EXEC && file.Type != elf.ET_DYN {
		return nil, fmt.Errorf("%s: ELF type is %v, expected an executable or a shared library", path, file.Type)
	}
	// Debug files and archives are located relative to the file itself, not to a symbolic link.
	realPath, err := filepath.Abs(path)
	if err == nil {
		realPath, err = filepath.EvalSymlinks(realPath)
	}
	if err != nil {
		return nil, err
	}
	m := &Image{path: path, file: file, frames: map[uint64][]Frame{}}
	m.guard(func() { m.functions = readFunctionTable(file) })
	m.loadDebugFile = loadOnce(m, func() *elfFile { return findDebugFile(file, realPath, debugDirectory) })
	m.loadDWARF = loadOnce(m, func() *debugInfo { return readDebugInfo(file, m.loadDebugFile()) })
	m.loadMatcher = loadOnce(m, func() *matcher { return newMatcher(file, m.functions, loadArchiveIndex(findArchives(file, realPath))) })
	return m, nil
}

// loadOnce memoizes load. The result is nil if load fails under [Image.guard].
func loadOnce[T any](m *Image, load func() *T) func() *T {
	return sync.OnceValue(func() (result *T) {
		m.guard(func() { result = load() })
		return result
	})
}

// guard is [runGuarded] for a function that reads the mapped files of m, which stay mapped until it returns.
func (m *Image) guard(read func()) {
	_ = runGuarded(read) // the caller's result stays at its zero value, which means unknown
	runtime.KeepAlive(m)
}

// runGuarded calls read and returns its panic as an error. Reading a mapped file faults if another process
// has truncated it, and debug/elf, debug/dwarf and Delve's frame package can panic on malformed input.
func runGuarded(read func()) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		cause := recover()
		if cause != nil {
			err = fmt.Errorf("malformed or truncated file: %v", cause)
		}
	}()
	read()
	return nil
}

// Path returns the path that was passed to [Open].
func (m *Image) Path() string { return m.path }

// LoadBias returns the difference between run-time and link-time addresses, given the start address and the file offset
// of a line of /proc/PID/maps. Pass the file's first line: segments can start in the same page of the file,
// as in a small file linked by LLD, and then the lowest of them is assumed.
func (m *Image) LoadBias(mappingStart, fileOffset uint64) uint64 {
	if m.file.Type == elf.ET_EXEC {
		return 0
	}
	var segment elf.ProgHeader
	for _, program := range m.file.Progs {
		firstPage := program.Off &^ (pageSize - 1)
		if program.Type != elf.PT_LOAD || firstPage > fileOffset {
			continue
		}
		segment = program.ProgHeader
		if firstPage == fileOffset {
			break
		}
	}
	return mappingStart - (segment.Vaddr + fileOffset - segment.Off)
}
