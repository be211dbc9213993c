package symbols

// This file reads the sections and segments of a linked ELF file without copying them.

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"strings"
)

// An elfFile is a mapped x86-64 ELF file.
type elfFile struct {
	*elf.File
	*mappedFile
}

func openELF(path string) (*elfFile, error) {
	mapped, err := mapFile(path)
	if err != nil {
		return nil, err
	}
	file := &elfFile{mappedFile: mapped}
	fault := runGuarded(func() { file.File, err = elf.NewFile(bytes.NewReader(mapped.data)) })
	err = errors.Join(err, fault)
	if err != nil {
		return nil, fmt.Errorf("%s: not a valid ELF file: %w", path, err)
	}
	if file.Machine != elf.EM_X86_64 || file.Class != elf.ELFCLASS64 || file.Data != elf.ELFDATA2LSB {
		return nil, fmt.Errorf("%s: machine is %v (%v, %v), expected x86-64", path, file.Machine, file.Class, file.Data)
	}
	return file, nil
}

// readSection returns the uncompressed content of section, or nil if it is nil or has no valid content.
func (f *elfFile) readSection(section *elf.Section) []byte {
	if section == nil || section.Type == elf.SHT_NOBITS {
		return nil
	}
	if section.Flags&elf.SHF_COMPRESSED == 0 && !strings.HasPrefix(section.Name, ".zdebug_") {
		return sliceAt(f.data, section.Offset, section.FileSize)
	}
	data, err := section.Data()
	if err != nil {
		return nil
	}
	return data
}

// findSegment returns the loadable segment whose file content includes address, or nil.
func (f *elfFile) findSegment(address uint64) *elf.Prog {
	for _, segment := range f.Progs {
		if segment.Type == elf.PT_LOAD && address-segment.Vaddr < segment.Filesz {
			return segment
		}
	}
	return nil
}

// readAddress returns size bytes at address, or nil unless one segment contains them all.
func (f *elfFile) readAddress(address, size uint64) []byte {
	segment := f.findSegment(address)
	if segment == nil {
		return nil
	}
	return sliceAt(sliceAt(f.data, segment.Off, segment.Filesz), address-segment.Vaddr, size)
}

// findCodeSection returns the executable section that contains address, or nil.
func (f *elfFile) findCodeSection(address uint64) *elf.Section {
	for _, section := range f.Sections {
		if section.Flags&elf.SHF_EXECINSTR != 0 && address-section.Addr < section.Size {
			return section
		}
	}
	return nil
}

// readSymbolTable returns the table of type SHT_SYMTAB or SHT_DYNSYM. It is empty if f is nil or has none.
func (f *elfFile) readSymbolTable(sectionType elf.SectionType) symbolTable {
	if f == nil {
		return symbolTable{}
	}
	section := f.SectionByType(sectionType)
	if section == nil || uint64(section.Link) >= uint64(len(f.Sections)) {
		return symbolTable{}
	}
	return symbolTable{entries: f.readSection(section), names: f.readSection(f.Sections[section.Link])}
}
