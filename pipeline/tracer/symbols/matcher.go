package symbols

// This file names the functions of a stripped image by finding their code in the archives that it was linked from.
//
// A function of an archive is a candidate for a function of the image if
//   - their code is equal outside of relocations, and
//   - its calls agree with the symbols that the image exports, and its string literals with those of the image.
//
// That is not enough, since many functions have equal code, and the image can have code from elsewhere. But a linker keeps
// the functions of an object file together and in order, apart from those it discards. So candidates are ranked by how well
// the adjacent functions of the image match those of their object file, and the run of matches must be too distinctive to be
// boilerplate. If several candidates remain, they must have one name.

import (
	"bytes"
	"debug/elf"
	"hash/maphash"
	"slices"
	"strings"
)

// A matcher matches the functions of an image with those of archives. A nil matcher finds nothing.
// A function of the image is given by its position in the functionTable, one of the archives by its ID in the archiveIndex.
type matcher struct {
	image     *elfFile
	functions functionTable
	archives  *archiveIndex

	exportAddresses map[uint64]uint64 // by hashName, which saves copying each name
	isExported      map[uint64]bool   // by address
	seed            maphash.Seed

	candidates map[int][]int // the results of findCandidates
	buffer     []byte
}

func newMatcher(image *elfFile, functions functionTable, archives *archiveIndex) *matcher {
	if archives == nil {
		return nil
	}
	exports := image.readSymbolTable(elf.SHT_DYNSYM)
	m := &matcher{
		image:           image,
		functions:       functions,
		archives:        archives,
		exportAddresses: make(map[uint64]uint64, exports.count()),
		isExported:      make(map[uint64]bool, exports.count()),
		seed:            maphash.MakeSeed(),
		candidates:      map[int][]int{},
	}
	for index := range exports.count() {
		entry := exports.entry(index)
		if entry.isDefined(elf.STT_FUNC) {
			m.exportAddresses[m.hashName(exports.name(entry))] = entry.value()
			m.isExported[entry.value()] = true
		}
	}
	return m
}

func (m *matcher) hashName(mangled []byte) uint64 {
	return maphash.Bytes(m.seed, mangled)
}

// findName returns the [Frame.Function] of the function that contains pc, or "".
func (m *matcher) findName(pc uint64) string {
	if m == nil {
		return ""
	}
	position, isEnclosed := m.functions.findEnclosing(pc)
	if !isEnclosed {
		return ""
	}
	return m.findCommonName(m.findCandidates(position), formatMangledName)
}

// findCommonName returns the formatted name that every candidate has, itself or through an alias, or "".
func (m *matcher) findCommonName(candidates []int, format func(mangled string) string) string {
	var common []string
	for i, id := range candidates {
		var names []string
		for _, mangled := range m.listAliasNames(id) {
			names = append(names, format(mangled))
		}
		if i == 0 {
			common = names
		}
		common = slices.DeleteFunc(common, func(name string) bool { return !slices.Contains(names, name) })
		if len(common) == 0 {
			return ""
		}
	}
	if len(common) == 0 {
		return ""
	}
	return common[0]
}

// listAliasNames returns the mangled names of the code of a function.
func (m *matcher) listAliasNames(id int) []string {
	functions := m.archives.functions
	for id > 0 && functions[id-1].isAliasOf(&functions[id]) {
		id--
	}
	var names []string
	for first := id; id < len(functions) && functions[id].isAliasOf(&functions[first]); id++ {
		names = append(names, string(m.archives.readName(functions[id])))
	}
	return names
}

// locateFunctions returns the functions of the named archive that have one of prefixes, and exactly one address in the image.
func (m *matcher) locateFunctions(archiveName string, prefixes prefixSet) []Symbol {
	if m == nil {
		return nil
	}
	archiveIndex := slices.IndexFunc(m.archives.archives, func(archive *mappedFile) bool { return archive.info.Name() == archiveName })
	idsBySize := map[uint64][]int{}
	for id, function := range m.archives.functions {
		if int(function.archiveIndex) == archiveIndex && prefixes.matches(m.archives.readName(function)) {
			idsBySize[uint64(function.codeSize)] = append(idsBySize[uint64(function.codeSize)], id)
		}
	}
	matches := map[int][]Symbol{}
	for position := range m.functions.count() {
		size := m.functions.size(position)
		for _, id := range idsBySize[size] {
			if !m.isMatch(position, id) {
				continue
			}
			name, candidates := string(m.archives.readName(m.archives.functions[id])), m.findCandidates(position)
			hasOtherName := func(other int) bool { return !slices.Contains(m.listAliasNames(other), name) }
			if slices.Contains(candidates, id) && !slices.ContainsFunc(candidates, hasOtherName) {
				matches[id] = append(matches[id], Symbol{m.functions.start(position), size, name})
			}
		}
	}
	var symbols []Symbol
	for _, match := range matches {
		if len(match) == 1 {
			symbols = append(symbols, match[0])
		}
	}
	return symbols
}

// canNameFunctions reports whether the archives name most of a sample of the image's functions.
// Those of another build, and those that contain bitcode, do not.
func (m *matcher) canNameFunctions() bool {
	const sampleSize, minCodeSize = 8, 256
	if m == nil {
		return false
	}
	namedCount := 0
	for sample := range sampleSize {
		for position := sample * m.functions.count() / sampleSize; position < m.functions.count(); position++ {
			if m.functions.size(position) < minCodeSize {
				continue
			}
			if len(m.findCandidates(position)) > 0 {
				namedCount++
			}
			break
		}
	}
	return namedCount > sampleSize/2
}

// isMatch compares two functions of equal size.
func (m *matcher) isMatch(position, id int) bool {
	function, address := m.archives.functions[id], m.functions.start(position)
	linkedCode := m.image.readAddress(address, uint64(function.codeSize))
	return m.hasEqualCode(function, linkedCode) && m.hasConsistentReferences(function, address, linkedCode)
}

// hasEqualCode reports whether linkedCode is the code of function, apart from the bytes that a linker may change.
func (m *matcher) hasEqualCode(function archiveFunction, linkedCode []byte) bool {
	m.buffer = append(m.buffer[:0], m.archives.readCode(function)...)
	if len(m.buffer) != len(linkedCode) {
		return false
	}
	for relocation := range m.archives.listRelocations(function) {
		start, end := relocation.modifiedRange()
		start, end = max(start, 0), min(end, len(linkedCode))
		copy(m.buffer[start:end], linkedCode[start:end])
	}
	return bytes.Equal(m.buffer, linkedCode)
}

// hasConsistentReferences reports whether linkedCode, which is at address, refers to the callees and strings of function.
func (m *matcher) hasConsistentReferences(function archiveFunction, address uint64, linkedCode []byte) bool {
	object := m.archives.readObject(function)
	table := object.readSymbolTable()
	for relocation := range m.archives.listRelocations(function) {
		if !relocation.isDisplacement() || relocation.offset+4 > len(linkedCode) || uint64(relocation.symbolIndex) >= uint64(table.count()) {
			continue
		}
		// The field holds the symbol's address plus the addend, minus the field's own address.
		symbol := table.entry(int(relocation.symbolIndex))
		target := addDisplacement(address+uint64(relocation.offset), linkedCode[relocation.offset:]) - uint64(relocation.addend)
		if symbol.binding() == elf.STB_LOCAL {
			literal := object.readStringLiteral(symbol)
			if len(literal) > 0 && !bytes.Equal(literal, m.image.readAddress(target, uint64(len(literal)))) {
				return false
			}
		} else if relocation.kind == elf.R_X86_64_PLT32 && !m.isPossibleCallee(table.name(symbol), target) {
			return false
		}
	}
	return true
}

// isPossibleCallee reports whether a call of the global function named mangled can have been linked to target.
func (m *matcher) isPossibleCallee(mangled []byte, target uint64) bool {
	expected, isCalleeExported := m.exportAddresses[m.hashName(mangled)]
	if isCalleeExported {
		return target == expected || m.isInPLT(target)
	}
	return !m.isExported[target]
}

func (m *matcher) isInPLT(address uint64) bool {
	section := m.image.findCodeSection(address)
	return section != nil && strings.HasPrefix(section.Name, ".plt")
}
