package mir

import (
	"cmp"
	"math/bits"
	"slices"
	"strconv"
	"strings"
)

// A MemOperand describes one memory access, such as `(volatile load (s32) from %ir.p + 4, addrspace 1)` (MachineMemOperand).
type MemOperand struct {
	// Type is the memory type, or the zero LLT if the size is unknown.
	Type LLT
	// Pointer is an IR value, a pseudo source value such as `got`, or "".
	Pointer      string
	Offset       int64
	BaseAlign    int64 // alignment of the address without Offset
	AddressSpace int

	layout          DataLayout
	flags           []string
	isLoad, isStore bool
	ordering        []string // the sync scope and orderings of an atomic access
	metadata        []string
}

// A DataLayout describes a target's address spaces.
type DataLayout interface {
	PointerSizeInBits(addressSpace int) int
	// PseudoSourceAddressSpace returns the address space of pointer, if it is a PseudoSourceValue such as `got` or `%stack.0`.
	PseudoSourceAddressSpace(pointer string) (space int, isArea bool)
}

// memoryFlags and memoryMetadata are in the order in which llc prints them. A target's flags follow, in quotes.
var (
	memoryFlags    = []string{"volatile", "non-temporal", "dereferenceable", "invariant"}
	memoryMetadata = []string{"!tbaa", "!alias.scope", "!noalias", "!noalias.addrspace", "!range"}
)

// MemOperands parses the memory operands of i (MachineInstr::memoperands). An omitted address space is inferred from the pointer.
func (f *Function) MemOperands(i InstrID, layout DataLayout) (operands []MemOperand) {
	for text := f.Text(f.Attrs(i).MemOperands); text != ""; {
		var operandText string
		operandText, text = cutTopLevel(text, ',')
		m := MemOperand{AddressSpace: -1, layout: layout}
		m.parse(strings.TrimSuffix(strings.TrimPrefix(operandText, "("), ")"))
		if m.AddressSpace < 0 {
			space, isArea := layout.PseudoSourceAddressSpace(m.Pointer)
			m.AddressSpace = space
			if !isArea {
				m.AddressSpace = inferAddressSpace(f, m.Pointer)
			}
		}
		operands = append(operands, m)
	}
	return operands
}

// AccessesAddressSpace reports whether any memory operand of i is in one of spaces.
func (f *Function) AccessesAddressSpace(i InstrID, layout DataLayout, spaces ...int) bool {
	// Fast path: nearly all instructions have one memory operand, which ends in a one-digit address space.
	text := f.Text(f.Attrs(i).MemOperands)
	if digit := len(text) - 2; digit > 0 && strings.HasSuffix(text[:digit], ", addrspace ") && !strings.Contains(text, "), (") {
		return slices.Contains(spaces, int(text[digit]-'0'))
	}
	return slices.ContainsFunc(f.MemOperands(i, layout), func(m MemOperand) bool { return slices.Contains(spaces, m.AddressSpace) })
}

// cutTopLevel splits text at the first separator outside brackets and quotes, and trims both parts.
func cutTopLevel(text string, separator byte) (before, after string) {
	depth := 0
	for n := 0; n < len(text); n++ {
		switch c := text[n]; c {
		case '(', '<', '[', '{':
			depth++
		case ')', '>', ']', '}':
			depth--
		case '"', '`':
			n += strings.IndexByte(text[n+1:], c) + 1
		case separator:
			if depth == 0 {
				return strings.TrimSpace(text[:n]), strings.TrimSpace(text[n+1:])
			}
		}
	}
	return strings.TrimSpace(text), ""
}

func (m *MemOperand) parse(text string) {
	access, fields := cutTopLevel(text, ',')
	m.parseAccess(access)
	m.BaseAlign = 1 << bits.Len64(uint64(max(m.SizeInBytes(), 1)-1))
	for fields != "" {
		var field string
		field, fields = cutTopLevel(fields, ',')
		key, value := cutTopLevel(field, ' ')
		switch number, _ := strconv.ParseInt(value, 10, 64); key {
		case "align", "basealign":
			m.BaseAlign = max(number, 1)
		case "addrspace":
			m.AddressSpace = int(number)
		default:
			m.metadata = append(m.metadata, field)
		}
	}
}

func (m *MemOperand) parseAccess(text string) {
	for text != "" {
		var word string
		word, text = cutTopLevel(text, ' ')
		switch {
		case word == "" || word == "unknown-size":
		case word == "load":
			m.isLoad = true
		case word == "store":
			m.isStore = true
		case word == "from" || word == "into" || word == "on":
			m.parseAddress(text)
			return
		case !m.isLoad && !m.isStore:
			m.flags = append(m.flags, word)
		case word[0] == '(':
			m.Type = parseLLT(strings.Trim(word, "()")).WithPointerSize(m.layout)
		case isDigit(word[0]):
			bytes, _ := strconv.Atoi(word)
			m.Type = Scalar(8 * bytes)
		default:
			m.ordering = append(m.ordering, word)
		}
	}
}

func (m *MemOperand) parseAddress(text string) {
	if sigil := strings.LastIndexAny(text, "+-"); sigil > 0 && text[sigil-1] == ' ' {
		if offset, err := strconv.ParseInt(strings.ReplaceAll(text[sigil:], " ", ""), 10, 64); err == nil {
			text, m.Offset = text[:sigil-1], offset
		}
	}
	if text != "unknown-address" {
		m.Pointer = text
	}
}

// HasFlag reports whether the access has flag, such as "volatile". A target-specific flag must be quoted.
func (m *MemOperand) HasFlag(flag string) bool { return slices.Contains(m.flags, flag) }

// IsAtomic reports whether the access has an atomic ordering.
func (m *MemOperand) IsAtomic() bool {
	return slices.ContainsFunc(m.ordering, func(word string) bool { return !strings.HasPrefix(word, "syncscope") })
}

// IsOrdered reports whether the access is volatile or stronger than unordered. It is the negation of
// MachineMemOperand::isUnordered.
func (m *MemOperand) IsOrdered() bool {
	return m.HasFlag("volatile") || m.IsAtomic() && !slices.Contains(m.ordering, "unordered")
}

// SizeInBytes returns the size of the access, or 0 if that is unknown.
func (m *MemOperand) SizeInBytes() int64 { return int64(m.Type.SizeInBits()+7) / 8 }

// Align returns the alignment of the address including Offset (MachineMemOperand::getAlign).
func (m *MemOperand) Align() int64 {
	combinedBits := m.BaseAlign | m.Offset
	return combinedBits & -combinedBits
}

// WithOffsetAndType returns an access of type t at offset from m, without !range metadata
// (MachineFunction::getMachineMemOperand).
func (m MemOperand) WithOffsetAndType(offset int64, t LLT) MemOperand {
	if combinedBits := m.BaseAlign | offset; m.Pointer == "" {
		m.BaseAlign = combinedBits & -combinedBits
	} else if space, isArea := m.layout.PseudoSourceAddressSpace(m.Pointer); isArea {
		m.AddressSpace = space
	}
	m.Type, m.Offset = t, m.Offset+offset
	m.metadata = slices.DeleteFunc(slices.Clone(m.metadata), func(node string) bool { return strings.HasPrefix(node, "!range") })
	return m
}

// InvariantLoad returns a dereferenceable invariant load of type t.
func InvariantLoad(t LLT, align int64) MemOperand {
	return MemOperand{Type: t, BaseAlign: align, isLoad: true, flags: memoryFlags[2:]}
}

// String formats the operand as llc prints it (MachineMemOperand::print).
func (m MemOperand) String() string {
	words, preposition := sortByFirstWord(memoryFlags, m.flags), "into"
	if m.isLoad {
		words, preposition = append(words, "load"), "from"
	}
	if m.isStore {
		words = append(words, "store")
		if m.isLoad {
			preposition = "on"
		}
	}
	words = append(words, m.ordering...)
	if m.Type == (LLT{}) {
		words = append(words, "unknown-size")
	} else {
		words = append(words, "("+m.Type.String()+")")
	}
	if m.Pointer != "" || m.Offset != 0 {
		words = append(words, preposition, cmp.Or(m.Pointer, "unknown-address"))
	}
	if m.Offset > 0 {
		words = append(words, "+", strconv.FormatInt(m.Offset, 10))
	} else if m.Offset < 0 {
		words = append(words, "-", strconv.FormatInt(-m.Offset, 10))
	}
	fields := []string{strings.Join(words, " ")}
	if m.Align() != m.SizeInBytes() {
		fields = append(fields, "align "+strconv.FormatInt(m.Align(), 10))
	}
	if m.Align() != m.BaseAlign {
		fields = append(fields, "basealign "+strconv.FormatInt(m.BaseAlign, 10))
	}
	fields = append(fields, sortByFirstWord(memoryMetadata, m.metadata)...)
	if m.AddressSpace != 0 {
		fields = append(fields, "addrspace "+strconv.Itoa(m.AddressSpace))
	}
	return "(" + strings.Join(fields, ", ") + ")"
}

// sortByFirstWord sorts items stably by the index of their first word in order. Items not in order come last.
func sortByFirstWord(order, items []string) []string {
	rank := func(item string) uint {
		word, _, _ := strings.Cut(item, " ")
		return uint(slices.Index(order, word))
	}
	return slices.SortedStableFunc(slices.Values(items), func(a, b string) int { return cmp.Compare(rank(a), rank(b)) })
}

// CanonicalizeMemOperands rewrites all memory operands as llc prints them.
func (e *Editor) CanonicalizeMemOperands(layout DataLayout) {
	canonicalIDs := map[string]StringID{}
	for i := range InstrID(len(e.instrs)) {
		attrs := e.Attrs(i)
		if attrs.MemOperands == 0 || !e.HasInstr(i) {
			continue
		}
		written := e.Text(attrs.MemOperands)
		attrs.MemOperands = canonicalIDs[written]
		if attrs.MemOperands == 0 {
			var texts []string
			for _, m := range e.MemOperands(i, layout) {
				texts = append(texts, m.String())
			}
			attrs.MemOperands = e.Intern(strings.Join(texts, ", "))
			canonicalIDs[written] = attrs.MemOperands
		}
		e.SetAttrs(i, attrs)
	}
}
