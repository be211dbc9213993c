package symbols

// This file reads the binary search table of .eh_frame_hdr, which lists the functions even of a stripped file.
// The Linux Standard Base specifies the format under "Exception Frames".

import (
	"debug/elf"
	"encoding/binary"
	"sort"
)

const (
	// ehFrameHeaderPrefix is the version and the three pointer encodings that GNU ld, gold, LLD and mold write:
	// pcrel|sdata4 for the address of .eh_frame, udata4 for the entry count, and datarel|sdata4 for the entries.
	ehFrameHeaderPrefix = "\x01\x1b\x03\x3b"
	ehFrameHeaderSize   = 12
	functionEntrySize   = 8
)

// A functionTable lists the frame description entries (FDEs) of a file, sorted by the start address of their functions.
type functionTable struct {
	file        *elfFile
	baseAddress uint64 // of .eh_frame_hdr
	entries     []byte
}

// readFunctionTable returns an empty table if file has no valid one.
func readFunctionTable(file *elfFile) functionTable {
	for _, segment := range file.Progs {
		if segment.Type != elf.PT_GNU_EH_FRAME {
			continue
		}
		header := file.readAddress(segment.Vaddr, ehFrameHeaderSize)
		if header != nil && string(header[:4]) == ehFrameHeaderPrefix {
			size := uint64(binary.LittleEndian.Uint32(header[8:])) * functionEntrySize
			return functionTable{file, segment.Vaddr, file.readAddress(segment.Vaddr+ehFrameHeaderSize, size)}
		}
	}
	return functionTable{}
}

// addDisplacement returns base plus the signed 32-bit integer at the start of field.
func addDisplacement(base uint64, field []byte) uint64 {
	return base + uint64(int32(binary.LittleEndian.Uint32(field)))
}

func (t functionTable) count() int { return len(t.entries) / functionEntrySize }

func (t functionTable) start(index int) uint64 {
	return addDisplacement(t.baseAddress, t.entries[index*functionEntrySize:])
}

// fdePrefixSize covers the first fields of an FDE: its length, its CIE pointer, the PC-relative start address and the code size.
const fdePrefixSize = 16

// findFDE returns the address of the FDE of a function and its code size, which is 0 if it is unknown.
//
// A function without code, such as one whose body is llvm_unreachable, has the address of the next function.
// LLD then lists only the first of their FDEs, so the following ones with that start address are tried too.
func (t functionTable) findFDE(index int) (address, codeSize uint64) {
	listed := addDisplacement(t.baseAddress, t.entries[index*functionEntrySize+4:])
	for address = listed; ; {
		fde := t.file.readAddress(address, fdePrefixSize)
		if fde == nil || address != listed && addDisplacement(address+8, fde[8:]) != t.start(index) {
			return listed, 0
		}
		// In the large code model the start address has 8 bytes, and its upper half, 0 or -1, is read here.
		size := int32(binary.LittleEndian.Uint32(fde[12:]))
		if size != 0 {
			return address, uint64(max(size, 0))
		}
		address += 4 + uint64(binary.LittleEndian.Uint32(fde))
	}
}

func (t functionTable) size(index int) uint64 {
	_, codeSize := t.findFDE(index)
	return codeSize
}

// findPreceding returns the index of the last function that starts at or before pc, or -1.
func (t functionTable) findPreceding(pc uint64) int {
	return sort.Search(t.count(), func(index int) bool { return t.start(index) > pc }) - 1
}

// findEnclosing returns the index of the function that contains pc.
func (t functionTable) findEnclosing(pc uint64) (int, bool) {
	index := t.findPreceding(pc)
	return index, index >= 0 && pc-t.start(index) < t.size(index)
}

// FunctionStart returns the start address of the function that contains pc.
// A part that the compiler split off, such as NAME.cold, counts as a function of its own.
func (m *Image) FunctionStart(pc uint64) (start uint64, found bool) {
	m.guard(func() {
		index, isEnclosed := m.functions.findEnclosing(pc)
		if isEnclosed {
			start, found = m.functions.start(index), true
		}
	})
	return start, found
}
