// Package dump parses the dumps that a compiler prints between passes, in LLVM IR or machine code, and matches the lines of two
// dumps, by content or by the identities that the tracer adds.
//
// Parse and Compare are independent of target and LLVM version, and accept any text: a line is kept as LLVM printed it. NewDiff
// presents a match as two mir.Functions and their diff. ConvertDumpToMIR, RestoreState and Standalone turn a dump into input for
// a pass or for llc.
package dump

import (
	"strings"
	"sync"

	"mirstep/mir"
)

// A Syntax is the language of a dump.
type Syntax uint8

// The syntaxes.
const (
	IR Syntax = iota
	Machine
)

// MachineHeaderPrefix starts the first line of a dump of machine code.
const MachineHeaderPrefix = "# Machine code for function "

// A LineID is an index into Listing.Lines.
type LineID int32

// NoLine is the ID of a line that one side of a match lacks.
const NoLine LineID = -1

// A Line is one line of a dump. Lines that only repeat information, such as predecessor lists, are omitted.
type Line struct {
	// shape is a hash of the text without numbered names and liveness flags. livenessHash is a hash of those flags.
	shape        uint64
	livenessHash uint32
	// The slot index is text[slot:slotEnd], and the rest text[start:end].
	slot, slotEnd, start, end int32
	firstName, nameEnd        int32
	// Block is an index into Listing.Blocks, or -1 before the first block.
	Block       int32
	resultCount uint16 // number of leading names that the line defines
	Kind        mir.LineKind
}

// A Block is the range of lines [Label, End).
type Block struct {
	Label, End LineID
	// Predecessors is the predecessor list of a machine basic block, in LLVM's order.
	Predecessors string
}

// A Listing is one parsed dump of one function. It is immutable.
type Listing struct {
	Syntax Syntax
	Lines  []Line
	Blocks []Block

	text  string
	names []numberedName
	// defLines holds the line that defines each value, by value number.
	defLines []LineID
	// blockLimit is one more than the highest machine block number.
	blockLimit int
	// identities is nil unless the tracer has added them to the dump.
	identities *Identities
}

// The entries of defLines for a value without exactly one definition.
const (
	unreferenced LineID = -1 - iota
	undefined
	multiplyDefined
)

var parsers = sync.Pool{New: func() any { return new(parser) }}

type parser struct {
	*Listing
	identitiesText string
	shapeText      []byte // the text that is hashed into the current line's shape
}

// Parse parses the dump of one function.
func Parse(text string) *Listing {
	lines := strings.Count(text, "\n") + 2
	l := &Listing{text: text, Lines: make([]Line, 0, lines), names: make([]numberedName, 0, 3*lines)}
	if strings.HasPrefix(text, MachineHeaderPrefix) {
		l.Syntax = Machine
	}
	p := parsers.Get().(*parser)
	p.Listing = l
	for start, end := 0, 0; start < len(text); start = end + 1 {
		end = start + strings.IndexByte(text[start:], '\n')
		if end < start {
			end = len(text)
		}
		if l.Syntax == Machine {
			p.parseMachineLine(start, end)
		} else {
			p.parseIRLine(start, end)
		}
	}
	if p.identitiesText != "" {
		l.identities = parseIdentities(p.identitiesText, len(l.Blocks), l.InstrCount())
	}
	p.Listing, p.identitiesText = nil, ""
	parsers.Put(p)
	return l
}

func (p *parser) parseMachineLine(start, end int) {
	line := Line{slot: int32(start), slotEnd: int32(start), Kind: mir.OtherLine}
	// LLVM prints trailing spaces on some lines, which a saved log may have lost.
	text := strings.TrimRight(p.text[start:end], " ")
	end = start + len(text)
	// With slot indexes, each line starts with an optional index and a tab.
	if digits := countDigits(text); digits > 0 && strings.HasPrefix(text[digits:], "B\t") {
		line.slotEnd, text = int32(start+digits+1), text[digits+2:]
	}
	text = strings.TrimPrefix(text, "\t")
	body, indented := strings.CutPrefix(text, "  ")
	switch {
	case body == "":
		return
	case !indented && strings.HasPrefix(body, "bb."):
		line.Kind = mir.LabelLine
	case len(p.Blocks) == 0 && !strings.HasPrefix(text, IdentitiesPrefix):
		body = text
	case !indented:
		if list, found := strings.CutPrefix(body, "; predecessors: "); found {
			p.Blocks[len(p.Blocks)-1].Predecessors = list
			return
		} else if list, found := strings.CutPrefix(body, IdentitiesPrefix); found {
			p.identitiesText = list
			return
		}
	case strings.HasPrefix(body, "successors:"):
		line.Kind = mir.SuccessorsLine
		end -= len(body)
		body, _, _ = strings.Cut(body, ";")
		end += len(body)
	case strings.HasPrefix(body, "liveins:"):
		line.Kind = mir.LiveInsLine
	case body[0] != '}' && body[0] != ';':
		line.Kind = mir.InstrLine
		// Strip the address that -print-mi-addrs appends.
		if at := len(body) - len(" ; 0x555555555555"); at > 0 && strings.HasPrefix(body[at:], " ; 0x") {
			body, end = body[:at], end-(len(body)-at)
		}
	}
	p.addLine(line, end-len(body), end)
}

func (p *parser) parseIRLine(start, end int) {
	line := Line{slot: int32(start), slotEnd: int32(start), Kind: mir.OtherLine}
	text := p.text[start:end]
	body, indented := strings.CutPrefix(text, "  ")
	switch {
	case body == "" || text == "}":
		return
	case indented:
		if len(p.Blocks) == 0 {
			p.addLine(Line{slot: line.slot, slotEnd: line.slot, Kind: mir.LabelLine}, start, start) // an unnamed entry has no label
		}
		if body[0] != ' ' && body[0] != ']' || strings.HasPrefix(body, "  #dbg_") {
			line.Kind = mir.InstrLine
		}
		start += 2
	case findLabelEnd(text) > 0:
		line.Kind, end = mir.LabelLine, start+findLabelEnd(text)
	}
	p.addLine(line, start, end)
}

// findLabelEnd returns the length of the IR label at the start of text, including the colon, or 0.
func findLabelEnd(text string) int {
	end := findNameEnd(text, 0)
	if rest := text[end:]; end == 0 || rest != ":" && !strings.HasPrefix(rest, ":  ") && !strings.HasPrefix(rest, ": ;") {
		return 0
	}
	return end + 1
}

func (p *parser) addLine(line Line, start, end int) {
	id := LineID(len(p.Lines))
	if line.Kind == mir.LabelLine {
		p.Blocks = append(p.Blocks, Block{Label: id})
	}
	line.start, line.end, line.firstName, line.Block = int32(start), int32(end), int32(len(p.names)), int32(len(p.Blocks)-1)
	if line.Block >= 0 {
		p.Blocks[line.Block].End = id + 1
	}
	p.fingerprintLine(&line, strings.TrimLeft(p.text[start:end], " "))
	line.nameEnd = int32(len(p.names))
	p.Lines = append(p.Lines, line)
	for n, reference := range p.names[line.firstName:] {
		if reference.namespace() == valueNamespace {
			p.recordReference(reference.number(), id, n < int(line.resultCount))
		} else if reference.namespace() == blockNamespace {
			p.blockLimit = max(p.blockLimit, reference.number()+1)
		}
	}
}

func (p *parser) recordReference(value int, at LineID, defines bool) {
	for len(p.defLines) <= value {
		p.defLines = append(p.defLines, unreferenced)
	}
	switch known := &p.defLines[value]; {
	case !defines && *known == unreferenced:
		*known = undefined
	case defines && (*known == unreferenced || *known == undefined):
		*known = at
	case defines:
		*known = multiplyDefined
	}
}

// findDefLine returns the only line that defines value, or unreferenced, undefined or multiplyDefined.
func (l *Listing) findDefLine(value numberedName) LineID {
	if value.number() >= len(l.defLines) {
		return unreferenced
	}
	return l.defLines[value.number()]
}

// Source returns the dump as the compiler prints it.
func (l *Listing) Source() string { return RemoveIdentities(l.text) }

// Text returns line id without its slot index and standard indentation.
func (l *Listing) Text(id LineID) string { return l.text[l.Lines[id].start:l.Lines[id].end] }

// SlotIndex returns a line's slot index, such as "16B", or "".
func (l *Listing) SlotIndex(id LineID) string { return l.text[l.Lines[id].slot:l.Lines[id].slotEnd] }

func (l *Listing) namesOf(id LineID) []numberedName {
	line := &l.Lines[id]
	return l.names[line.firstName:line.nameEnd]
}

// BlockName returns how other lines refer to a block, without the "%": "bb.3", "for.body" or "7".
// An unnamed entry of IR is "entry".
func (l *Listing) BlockName(block int) string {
	label := l.Text(l.Blocks[block].Label)
	switch {
	case label == "":
		return "entry"
	case l.Syntax == Machine:
		return label[:len("bb.")+countDigits(label[len("bb."):])]
	}
	return strings.TrimSuffix(label, ":")
}

// findIRBlockName returns the name or number of the IR block that corresponds to block, or "".
func (l *Listing) findIRBlockName(block int) string {
	if l.Syntax == IR {
		return l.BlockName(block)
	}
	rest := l.Text(l.Blocks[block].Label)[len(l.BlockName(block)):]
	if strings.HasPrefix(rest, ".") {
		return rest[1:findNameEnd(rest, 1)]
	}
	if _, number, found := strings.Cut(rest, "(%ir-block."); found {
		return number[:findNameEnd(number, 0)]
	}
	return ""
}

// InstrCount returns the number of instructions.
func (l *Listing) InstrCount() (count int) {
	for n := range l.Lines {
		if l.Lines[n].Kind == mir.InstrLine {
			count++
		}
	}
	return count
}
