package tracer

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"mirstep/pipeline/tracer/symbols"
)

// A process is one address space of the compile command: the compiler, its driver or a wrapper.
type process struct {
	pid    int
	memory *memory
	// entry is the address of the program's entry point until it is reached, and entryByte is the code under its breakpoint.
	entry     uint64
	entryByte byte
	mappings  []mapping

	// The remaining fields are set only if the process contains LLVM's code generator.
	llvm        llvmFunctions
	breakpoints map[uint64]*breakpoint
	// breakpointsByHook holds one breakpoint of each hook.
	breakpointsByHook map[hook]*breakpoint
	// editBreakpoints are inserted while a pass is traced.
	editBreakpoints []*breakpoint
	// recordingCount is the number of tasks within a traced pass.
	recordingCount int
	scratch        *scratch
	// returnStubs maps a return address to the stub that stands for it in a callTree. stubTargets is the inverse.
	returnStubs, stubTargets map[uint64]uint64
	printer                  *printer
	printCache               *printCache
	layout                   layout
	passes                   passTable
	functions                map[string]*compiledFunction
}

// A mapping is the executable segment of one file.
type mapping struct {
	start, end uint64
	// firstStart and firstOffset are the address and the file offset of the file's first segment.
	firstStart, firstOffset uint64
	path                    string
	// image is nil until it is needed, and if the file cannot be read.
	image    *symbols.Image
	isOpened bool
}

func newProcess(pid int) *process {
	return &process{pid: pid, memory: newMemory(pid)}
}

// breakAtEntry inserts a breakpoint at AT_ENTRY. It does nothing for a program that is not x86-64 code.
func (p *process) breakAtEntry() error {
	const atEntry, longModeSegment = 9, 0x33
	var regs unix.PtraceRegs
	if err := unix.PtraceGetRegs(p.pid, &regs); err != nil || regs.Cs != longModeSegment {
		return nil
	}
	vector, err := os.ReadFile(fmt.Sprintf("/proc/%d/auxv", p.pid))
	if err != nil {
		return UnavailableError("cannot inspect the compiler's process: " + err.Error())
	}
	for pair := range slices.Chunk(vector, 16) {
		if binary.LittleEndian.Uint64(pair) == atEntry {
			p.entry = binary.LittleEndian.Uint64(pair[8:])
		}
	}
	p.entryByte = byte(p.memory.readWord(p.entry))
	return p.memory.writeCode(p.entry, int3)
}

// handleEntry removes the breakpoint at the entry point and, if the process contains LLVM, prepares to trace its passes
// or installs the print cache.
func (p *process) handleEntry(t *task, cachesPrints bool) (hasLLVM bool, err error) {
	t.regs.Rip, p.entry = p.entry, 0
	if err := cmp.Or(p.memory.writeCode(t.regs.Rip, p.entryByte), p.readMappings()); err != nil {
		return false, err
	}
	if cachesPrints {
		return p.installPrintCache(t)
	}
	hooks, hasLLVM, err := p.findLLVMFunctions()
	if !hasLLVM || err != nil {
		return hasLLVM, err
	}
	p.breakpoints, p.breakpointsByHook = map[uint64]*breakpoint{}, map[hook]*breakpoint{}
	p.passes = passTable{byID: map[uint64]Pass{}, byConcept: map[uint64]Pass{}}
	p.functions, p.returnStubs, p.stubTargets = map[string]*compiledFunction{}, map[uint64]uint64{}, map[uint64]uint64{}
	p.scratch, err = allocateScratch(t)
	if err != nil {
		return true, err
	}
	p.printer, err = newPrinter(t)
	if err != nil {
		return true, err
	}
	return true, p.createBreakpoints(t, hooks)
}

func (p *process) readMappings() error {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/maps", p.pid))
	p.mappings = nil
	var first mapping
	for line := range strings.Lines(string(text)) {
		var start, end, offset uint64
		var permissions string
		_, err := fmt.Sscanf(line, "%x-%x %s %x", &start, &end, &permissions, &offset)
		pathStart := strings.IndexByte(line, '/')
		if err != nil || pathStart < 0 {
			continue
		}
		if path := strings.TrimSuffix(line[pathStart:], "\n"); path != first.path {
			first = mapping{firstStart: start, firstOffset: offset, path: path}
		}
		if strings.Contains(permissions, "x") {
			first.start, first.end = start, end
			p.mappings = append(p.mappings, first)
		}
	}
	return err
}

// open returns the symbols of the mapped file, or nil.
func (m *mapping) open() *symbols.Image {
	if !m.isOpened {
		m.isOpened = true
		m.image, _ = symbols.Open(m.path) // a file that cannot be read has no names and ends a stack
	}
	return m.image
}

// loadBias is the difference between the run-time and the link-time addresses. The file must have been opened.
func (m *mapping) loadBias() uint64 { return m.image.LoadBias(m.firstStart, m.firstOffset) }

// A codeAddress is a link-time address in a file. Its image is nil for code outside any readable file.
type codeAddress struct {
	image  *symbols.Image
	offset uint64
}

// resolve translates a run-time address.
func (p *process) resolve(address uint64) codeAddress {
	if m := p.findMapping(address); m != nil && m.open() != nil {
		return codeAddress{m.image, address - m.loadBias()}
	}
	return codeAddress{offset: address}
}

// findMapping returns the mapping that contains address, or nil.
func (p *process) findMapping(address uint64) *mapping {
	for n := range p.mappings {
		if m := &p.mappings[n]; m.start <= address && address < m.end {
			return m
		}
	}
	return nil
}
