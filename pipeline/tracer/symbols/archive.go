package symbols

// This file finds LLVM's static archives and lists the functions of their object files.

import (
	"bytes"
	"cmp"
	"debug/elf"
	"encoding/binary"
	"iter"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// canContainLLVM reports whether file is libLLVM, or an executable that does not load libLLVM.
func canContainLLVM(file *elfFile) bool {
	isLibLLVM := func(name string) bool { return strings.HasPrefix(name, "libLLVM") }
	// After an error the lists are empty, as for a static executable.
	sonames, _ := file.DynString(elf.DT_SONAME)
	libraries, _ := file.ImportedLibraries()
	return (len(sonames) == 0 || isLibLLVM(sonames[0])) && !slices.ContainsFunc(libraries, isLibLLVM)
}

// findArchives returns the paths of the static archives that are installed with file, which is at path.
func findArchives(file *elfFile, path string) []string {
	if !canContainLLVM(file) {
		return nil
	}
	directory := filepath.Dir(path)
	parent := filepath.Dir(directory)
	directories := []string{directory, filepath.Join(parent, "lib"), filepath.Join(parent, "lib64")}
	// Debian installs the library in lib/TRIPLE, and links to it from lib/llvm-N/lib, where the archives are.
	for _, prefix := range listFiles(parent, "llvm-", "") {
		info, err := os.Stat(filepath.Join(prefix, "lib", filepath.Base(path)))
		if err == nil && os.SameFile(info, file.info) {
			directories = slices.Insert(directories, 0, filepath.Join(prefix, "lib"))
		}
	}
	for _, directory := range directories {
		archives := listFiles(directory, "libLLVM", ".a")
		if len(archives) > 0 {
			return archives
		}
	}
	return nil
}

// listFiles returns the sorted paths in directory whose base names have prefix and suffix.
func listFiles(directory, prefix, suffix string) []string {
	entries, _ := os.ReadDir(directory) // an unreadable directory counts as empty
	var paths []string
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) && strings.HasSuffix(entry.Name(), suffix) {
			paths = append(paths, filepath.Join(directory, entry.Name()))
		}
	}
	return paths
}

// listMembers yields the offset and content of each member of an archive, up to the first malformed one. See ar(5).
func listMembers(archive []byte) iter.Seq2[uint64, []byte] {
	const magic, headerSize = "!<arch>\n", 60
	return func(yield func(uint64, []byte) bool) {
		if !bytes.HasPrefix(archive, []byte(magic)) {
			return
		}
		for offset := uint64(len(magic)); ; {
			header := sliceAt(archive, offset, headerSize)
			if header == nil {
				return
			}
			offset += headerSize
			size, err := strconv.ParseUint(strings.TrimSpace(string(header[48:58])), 10, 64)
			member := sliceAt(archive, offset, size)
			if err != nil || member == nil || !yield(offset, member) {
				return
			}
			offset += size + size%2
		}
	}
}

// An objectFile is a relocatable x86-64 ELF file. LLVM's archives have half a million sections, so their headers
// are read in place: debug/elf would allocate each one and its name.
type objectFile struct {
	data           []byte
	sectionHeaders []byte
}

const sectionHeaderSize = 64

// A sectionHeader is the bytes of one Elf64_Shdr.
type sectionHeader []byte

func (h sectionHeader) kind() elf.SectionType {
	return elf.SectionType(binary.LittleEndian.Uint32(h[4:]))
}
func (h sectionHeader) flags() elf.SectionFlag {
	return elf.SectionFlag(binary.LittleEndian.Uint64(h[8:]))
}
func (h sectionHeader) offset() uint64 { return binary.LittleEndian.Uint64(h[24:]) }
func (h sectionHeader) size() uint64   { return binary.LittleEndian.Uint64(h[32:]) }
func (h sectionHeader) link() uint32   { return binary.LittleEndian.Uint32(h[40:]) }
func (h sectionHeader) info() uint32   { return binary.LittleEndian.Uint32(h[44:]) }

// parseObjectFile returns an object without sections if data is of another format, such as LLVM bitcode.
func parseObjectFile(data []byte) objectFile {
	const headerSize = 64
	const identification = elf.ELFMAG + "\x02\x01" // ELFCLASS64, ELFDATA2LSB
	const typeAndMachine = "\x01\x00" + "\x3e\x00" // ET_REL, EM_X86_64
	if len(data) < headerSize || !bytes.HasPrefix(data, []byte(identification)) || !bytes.HasPrefix(data[elf.EI_NIDENT:], []byte(typeAndMachine)) {
		return objectFile{}
	}
	tableOffset, sectionCount := binary.LittleEndian.Uint64(data[40:]), binary.LittleEndian.Uint16(data[60:]) // e_shoff, e_shnum
	return objectFile{data, sliceAt(data, tableOffset, uint64(sectionCount)*sectionHeaderSize)}
}

func (o objectFile) sectionCount() uint32 { return uint32(len(o.sectionHeaders) / sectionHeaderSize) }

// section returns the header at index, or that of an empty section if index is out of range.
func (o objectFile) section(index uint32) sectionHeader {
	if index >= o.sectionCount() {
		return make(sectionHeader, sectionHeaderSize)
	}
	return sectionHeader(o.sectionHeaders[index*sectionHeaderSize:])
}

func (o objectFile) readSection(header sectionHeader) []byte {
	return sliceAt(o.data, header.offset(), header.size())
}

func (o objectFile) readSymbolTable() symbolTable {
	// Assemblers write the symbol table near the end.
	for index := o.sectionCount(); index > 0; index-- {
		header := o.section(index - 1)
		if header.kind() == elf.SHT_SYMTAB {
			return symbolTable{entries: o.readSection(header), names: o.readSection(o.section(header.link()))}
		}
	}
	return symbolTable{}
}

// readStringLiteral returns the string that symbol labels, or nil if it is not a label in a section of strings.
func (o objectFile) readStringLiteral(symbol symbolEntry) []byte {
	section := o.section(uint32(symbol.section()))
	if section.flags()&elf.SHF_STRINGS == 0 || symbol.kind() == elf.STT_SECTION {
		return nil
	}
	content := o.readSection(section)
	return cutAtNUL(content[min(symbol.value(), uint64(len(content))):])
}

// An archiveFunction locates a function symbol in an archive. All offsets but symbolValue are from the start of the archive.
// The index cache stores the bytes of this struct: change indexCacheVersion with it.
type archiveFunction struct {
	archiveIndex uint32
	objectOffset uint32
	symbolIndex  uint32
	// symbolValue is the offset of the function in its section, which relocations are relative to.
	symbolValue                        uint32
	codeOffset, codeSize               uint32
	relocationsOffset, relocationsSize uint32
}

// isInSameObject reports whether f and other are from one member of one archive.
func (f *archiveFunction) isInSameObject(other *archiveFunction) bool {
	return f.archiveIndex == other.archiveIndex && f.objectOffset == other.objectOffset
}

// isAliasOf reports whether f and other name the same code.
func (f *archiveFunction) isAliasOf(other *archiveFunction) bool {
	return f.archiveIndex == other.archiveIndex && f.codeOffset == other.codeOffset
}

// listArchiveFunctions returns the functions of archive in file order, which a linker preserves within an object.
func listArchiveFunctions(archive []byte, archiveIndex uint32) []archiveFunction {
	var functions []archiveFunction
	for offset, member := range listMembers(archive) {
		if offset+uint64(len(member)) > math.MaxUint32 {
			break
		}
		functions = parseObjectFile(member).appendFunctions(functions, archiveIndex, uint32(offset))
	}
	slices.SortStableFunc(functions, func(a, b archiveFunction) int { return cmp.Compare(a.codeOffset, b.codeOffset) })
	return functions
}

// appendFunctions appends the functions of o, which starts at objectOffset in its archive.
func (o objectFile) appendFunctions(functions []archiveFunction, archiveIndex, objectOffset uint32) []archiveFunction {
	relocationSections := make([]uint32, o.sectionCount()) // by the index of the section that they apply to
	for index := range o.sectionCount() {
		header := o.section(index)
		if header.kind() == elf.SHT_RELA && header.info() < o.sectionCount() {
			relocationSections[header.info()] = index
		}
	}
	table := o.readSymbolTable()
	for index := range table.count() {
		entry := table.entry(index)
		if !entry.isDefined(elf.STT_FUNC) || uint32(entry.section()) >= o.sectionCount() {
			continue
		}
		section, relocations := o.section(uint32(entry.section())), o.section(relocationSections[entry.section()])
		if len(sliceAt(o.readSection(section), entry.value(), entry.size())) == 0 {
			continue
		}
		functions = append(functions, archiveFunction{
			archiveIndex:      archiveIndex,
			objectOffset:      objectOffset,
			symbolIndex:       uint32(index),
			symbolValue:       uint32(entry.value()),
			codeOffset:        objectOffset + uint32(section.offset()+entry.value()),
			codeSize:          uint32(entry.size()),
			relocationsOffset: objectOffset + uint32(relocations.offset()),
			relocationsSize:   uint32(len(o.readSection(relocations))),
		})
	}
	return functions
}
