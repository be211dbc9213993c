package symbols

// This file searches ELF symbol tables in place. elf.File.Symbols would copy every name.

import (
	"bytes"
	"cmp"
	"debug/elf"
	"encoding/binary"
	"slices"
	"sort"
	"strings"
)

// A Symbol is a defined function or object.
type Symbol struct {
	Address, Size uint64
	Mangled       string
}

// A symbolTable is an array of Elf64_Sym with its string table.
type symbolTable struct{ entries, names []byte }

// A symbolEntry is the bytes of one Elf64_Sym.
type symbolEntry []byte

func (t symbolTable) count() int { return len(t.entries) / elf.Sym64Size }

func (t symbolTable) entry(index int) symbolEntry {
	return symbolEntry(t.entries[index*elf.Sym64Size:][:elf.Sym64Size])
}

// nameSuffix returns the string table from the start of entry's name.
func (t symbolTable) nameSuffix(entry symbolEntry) []byte {
	return t.names[min(uint64(binary.LittleEndian.Uint32(entry)), uint64(len(t.names))):]
}

// name returns the name of entry, without the "@VERSION" that GNU ld appends in .symtab.
func (t symbolTable) name(entry symbolEntry) []byte {
	name, _, _ := bytes.Cut(cutAtNUL(t.nameSuffix(entry)), []byte("@"))
	return name
}

func (e symbolEntry) kind() elf.SymType    { return elf.ST_TYPE(e[4]) }
func (e symbolEntry) binding() elf.SymBind { return elf.ST_BIND(e[4]) }
func (e symbolEntry) value() uint64        { return binary.LittleEndian.Uint64(e[8:]) }
func (e symbolEntry) size() uint64         { return binary.LittleEndian.Uint64(e[16:]) }

func (e symbolEntry) section() elf.SectionIndex {
	return elf.SectionIndex(binary.LittleEndian.Uint16(e[6:]))
}

// isDefined reports whether e has the given type and is defined in a section.
func (e symbolEntry) isDefined(kind elf.SymType) bool {
	return e.kind() == kind && e.section() != elf.SHN_UNDEF && e.section() != elf.SHN_ABS
}

// A prefixSet is a sorted list in which no string is a prefix of another.
type prefixSet []string

func newPrefixSet(prefixes []string) prefixSet {
	var set prefixSet
	for _, prefix := range slices.Sorted(slices.Values(prefixes)) {
		if len(set) == 0 || !strings.HasPrefix(prefix, set[len(set)-1]) {
			set = append(set, prefix)
		}
	}
	return set
}

// matches reports whether text starts with a member of s. Only the last member that sorts before text can be a prefix of it.
func (s prefixSet) matches(text []byte) bool {
	count := sort.Search(len(s), func(i int) bool { return s[i] > string(text) })
	if count == 0 {
		return false
	}
	prefix := s[count-1]
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}

// readFullSymbolTable returns .symtab of the image or else of its debug file. It is empty for a stripped image.
func (m *Image) readFullSymbolTable() symbolTable {
	table := m.file.readSymbolTable(elf.SHT_SYMTAB)
	if table.count() == 0 {
		return m.loadDebugFile().readSymbolTable(elf.SHT_SYMTAB)
	}
	return table
}

func (m *Image) readSymbolTables() []symbolTable {
	return []symbolTable{m.file.readSymbolTable(elf.SHT_DYNSYM), m.readFullSymbolTable()}
}

// FindSymbols returns the defined functions and objects whose mangled name starts with any of mangledPrefixes,
// sorted by address and name. Clones such as NAME.part.0, NAME.cold and NAME.llvm.123 match the prefix NAME.
// Aliases, such as the C1 and C2 variants of a constructor, are separate symbols with one address.
func (m *Image) FindSymbols(mangledPrefixes ...string) []Symbol {
	prefixes := newPrefixSet(mangledPrefixes)
	var symbols []Symbol
	m.guard(func() {
		for _, table := range m.readSymbolTables() {
			for index := range table.count() {
				entry := table.entry(index)
				if (entry.isDefined(elf.STT_FUNC) || entry.isDefined(elf.STT_OBJECT)) && prefixes.matches(table.nameSuffix(entry)) {
					symbols = append(symbols, Symbol{entry.value(), entry.size(), string(table.name(entry))})
				}
			}
		}
	})
	return sortUniqueSymbols(symbols)
}

func sortUniqueSymbols(symbols []Symbol) []Symbol {
	slices.SortFunc(symbols, func(a, b Symbol) int {
		return cmp.Or(cmp.Compare(a.Address, b.Address), cmp.Compare(a.Mangled, b.Mangled))
	})
	return slices.Compact(symbols)
}

// findEnclosingSymbols returns the mangled name of the function that contains each of sortedPCs, or "".
func (m *Image) findEnclosingSymbols(sortedPCs []uint64) []string {
	names := make([]string, len(sortedPCs))
	m.guard(func() {
		for _, table := range m.readSymbolTables() {
			for index := range table.count() {
				entry := table.entry(index)
				if !entry.isDefined(elf.STT_FUNC) {
					continue
				}
				i, _ := slices.BinarySearch(sortedPCs, entry.value())
				for ; i < len(sortedPCs) && sortedPCs[i]-entry.value() < entry.size(); i++ {
					if names[i] == "" {
						names[i] = string(table.name(entry))
					}
				}
			}
		}
	})
	return names
}

// hasLocalSymbols reports whether the symbol table has local functions. Those are missing after strip --discard-all too.
func (m *Image) hasLocalSymbols() bool {
	table := m.readFullSymbolTable()
	for index := range table.count() {
		entry := table.entry(index)
		if entry.isDefined(elf.STT_FUNC) && entry.binding() == elf.STB_LOCAL {
			return true
		}
	}
	return false
}
