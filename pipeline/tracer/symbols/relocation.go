package symbols

// This file describes how a linker changes the code of an object file.

import (
	"debug/elf"
	"encoding/binary"
	"iter"
)

const relocationEntrySize = 24 // of Elf64_Rela

// A relocation is an Elf64_Rela whose offset is relative to the start of a function.
type relocation struct {
	offset      int
	kind        elf.R_X86_64
	symbolIndex uint32
	addend      int64
}

// listRelocations yields the relocations that apply to function.
func (x *archiveIndex) listRelocations(function archiveFunction) iter.Seq[relocation] {
	return func(yield func(relocation) bool) {
		entries := sliceAt(x.archives[function.archiveIndex].data, function.relocationsOffset, function.relocationsSize)
		for ; len(entries) >= relocationEntrySize; entries = entries[relocationEntrySize:] {
			offset := binary.LittleEndian.Uint64(entries) - uint64(function.symbolValue)
			info, addend := binary.LittleEndian.Uint64(entries[8:]), int64(binary.LittleEndian.Uint64(entries[16:]))
			if offset < uint64(function.codeSize) && !yield(relocation{int(offset), elf.R_X86_64(elf.R_TYPE64(info)), elf.R_SYM64(info), addend}) {
				return
			}
		}
	}
}

// modifiedRange returns the offsets of the bytes that a linker may change. They include the opcodes of the
// instruction sequences that the x86-64 psABI lets it relax.
func (r relocation) modifiedRange() (start, end int) {
	bytesBefore, bytesAfter := 0, 4
	switch r.kind {
	case elf.R_X86_64_NONE:
		bytesAfter = 0
	case elf.R_X86_64_64, elf.R_X86_64_PC64, elf.R_X86_64_GOT64, elf.R_X86_64_GOTOFF64, elf.R_X86_64_GOTPC64, elf.R_X86_64_PLTOFF64:
		bytesAfter = 8
	case elf.R_X86_64_GOTPCREL, elf.R_X86_64_GOTPCRELX:
		bytesBefore = 2
	case elf.R_X86_64_REX_GOTPCRELX, elf.R_X86_64_GOTTPOFF, elf.R_X86_64_GOTPC32_TLSDESC:
		bytesBefore = 3
	case elf.R_X86_64_TLSDESC_CALL:
		bytesAfter = 2
	case elf.R_X86_64_TLSGD: // the sequence ends with a call that has its own relocation
		bytesBefore, bytesAfter = 4, 8
	case elf.R_X86_64_TLSLD: // likewise
		bytesBefore, bytesAfter = 3, 6
	}
	return r.offset - bytesBefore, r.offset + bytesAfter
}

// isDisplacement reports whether r is the 32-bit displacement of a branch or of a RIP-relative operand.
func (r relocation) isDisplacement() bool {
	return r.kind == elf.R_X86_64_PLT32 || r.kind == elf.R_X86_64_PC32
}
