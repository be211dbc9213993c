package dump

// This file has the keys that pair lines whose text differs.

import (
	"strings"

	"mirstep/mir"
)

// uniqueDefKey keys an instruction by its first result, if that has no other definition.
func (m *matcher) uniqueDefKey(s side, id LineID) uint64 {
	l := m.sides[s]
	switch {
	case l.Lines[id].Kind != mir.InstrLine:
	case l.Lines[id].resultCount > 0:
		result := l.namesOf(id)[0]
		return keyIf(l.findDefLine(result) == id, mix(1, uint64(m.renaming.canonicalName(s, result))))
	case l.Syntax == IR:
		return m.resultKey(s, id)
	}
	return 0
}

// resultKey keys an instruction by its first result.
func (m *matcher) resultKey(s side, id LineID) uint64 {
	if l := m.sides[s]; l.Lines[id].Kind == mir.InstrLine && l.Lines[id].resultCount > 0 {
		return mix(1, uint64(m.renaming.canonicalName(s, l.namesOf(id)[0])))
	}
	for result := range m.sides[s].Results(id) {
		return hash(result)
	}
	return 0
}

func (m *matcher) resultAndOpcodeKey(s side, id LineID) uint64 {
	result := m.resultKey(s, id)
	return keyIf(result != 0, mix(result, m.opcodeKey(s, id)))
}

// opcodeKey keys an instruction by its opcode, and any other line but a label by its first word.
func (m *matcher) opcodeKey(s side, id LineID) uint64 {
	l := m.sides[s]
	if l.Lines[id].Kind == mir.LabelLine {
		return 0
	}
	word := l.Opcode(id)
	if word == "" {
		word, _, _ = strings.Cut(strings.TrimLeft(l.Text(id), " "), " ")
	}
	return mix(hash(word), uint64(l.Lines[id].Kind))
}

func isCopy(opcode string) bool { return opcode == "COPY" }

// sourcesKey keys an instruction by its text without results and liveness flags.
func (m *matcher) sourcesKey(s side, id LineID) (key uint64) {
	l := m.sides[s]
	if l.Lines[id].Kind != mir.InstrLine {
		return 0
	}
	_, start, _ := l.splitInstr(id)
	for word := range strings.SplitSeq(l.Text(id)[start:], " ") {
		if word != "killed" && word != "dead" && word != "renamable" {
			key = mix(key, hash(word))
		}
	}
	return key
}

// nonRegisterKey keys an instruction by its text without register operands, which register allocation preserves.
func (m *matcher) nonRegisterKey(s side, id LineID) uint64 {
	l := m.sides[s]
	if l.Lines[id].Kind != mir.InstrLine {
		return 0
	}
	_, start, end := l.splitInstr(id)
	operands, memory, _ := strings.Cut(l.Text(id)[end:], " :: ")
	key := mix(hash(l.Text(id)[start:end]), hash(memory))
	for operand := range strings.SplitSeq(operands, ",") {
		if strings.IndexByte(operand, '%') < 0 && strings.IndexByte(operand, '$') < 0 {
			key = mix(key, hash(operand))
		}
	}
	return key
}

// findObjectNumber returns the index of the number in the first %stack.N, %const.N or %jump-table.N of text, or -1.
func findObjectNumber(text string) int {
	for offset := 0; ; {
		skipped := strings.IndexByte(text[offset:], '%')
		if skipped < 0 {
			return -1
		}
		offset += skipped + 1
		for _, prefix := range [...]string{"stack.", "const.", "jump-table."} {
			if strings.HasPrefix(text[offset:], prefix) {
				return offset + len(prefix)
			}
		}
	}
}

// ignoreObjectNumbers returns the shape of line id without the numbers of stack objects, constants and jump tables.
func ignoreObjectNumbers(l *Listing, id LineID) (key uint64) {
	text := l.Text(id)
	if l.Lines[id].Kind != mir.InstrLine || findObjectNumber(text) < 0 {
		return l.Lines[id].shape
	}
	for index := findObjectNumber(text); index >= 0; index = findObjectNumber(text) {
		key, text = mix(key, hash(text[:index])), text[index+countDigits(text[index:]):]
	}
	return mix(key, hash(text))
}
