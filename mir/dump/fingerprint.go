package dump

// This file splits a line into its numbered names, its liveness flags and its shape, which is a hash of the remaining text.

import (
	"hash/maphash"
	"strings"

	"mirstep/mir"
)

// A numberedName is a register, block or metadata node that a dump refers to by number. Renumbering one does not change the code.
type numberedName uint32

// A namespace is a set of names that are numbered together.
type namespace uint32

const (
	valueNamespace    namespace = iota // virtual registers; in IR, unnamed values and blocks
	blockNamespace                     // machine basic blocks
	metadataNamespace                  // metadata nodes and attribute groups, which each dump renumbers
)

func makeName(s namespace, number int) numberedName { return numberedName(number)<<2 | numberedName(s) }
func (n numberedName) namespace() namespace         { return namespace(n & 3) }
func (n numberedName) number() int                  { return int(n >> 2) }

// maxValueNumber limits the size of side tables. A value with a higher number is compared as text.
const maxValueNumber = 1 << 22

var seed = maphash.MakeSeed()

func hash(text string) uint64 { return maphash.String(seed, text) }

func mix(h, value uint64) uint64 {
	h = (h ^ value) * 0x9e3779b97f4a7c15
	return h ^ h>>29
}

var startsName = [256]uint8{'%': 1, '$': 1, '!': 1, '#': 1, '<': 1, '"': 1, '=': 1}

// countPlainBytes returns the length of the prefix of text that has no byte in startsName.
func countPlainBytes(text string) (n int) {
	for ; len(text)-n >= 4; n += 4 {
		if four := text[n : n+4]; startsName[four[0]]|startsName[four[1]]|startsName[four[2]]|startsName[four[3]] != 0 {
			break
		}
	}
	for n < len(text) && startsName[text[n]] == 0 {
		n++
	}
	return n
}

// fingerprintLine computes the shape, liveness hash and numbered names of line from text.
func (p *parser) fingerprintLine(line *Line, text string) {
	shapeText, from := append(p.shapeText[:0], byte(line.Kind)), 0
	take := func(s namespace, at int) (end int) {
		number := 0
		for end = at; end < len(text) && isDigit(text[end]) && end-at < 9; end++ {
			number = number*10 + int(text[end]-'0')
		}
		if end == at || s != metadataNamespace && number >= maxValueNumber {
			return at
		}
		shapeText, from = append(append(shapeText, text[from:at]...), 0), end
		p.names = append(p.names, makeName(s, number))
		return end
	}
	if line.Kind == mir.LabelLine && p.Syntax == Machine {
		take(blockNamespace, len("bb."))
	} else if line.Kind == mir.LabelLine && countDigits(text) == len(text)-1 {
		take(valueNamespace, 0)
		line.resultCount = uint16(len(p.names) - int(line.firstName))
	}
	for at := from; at < len(text); {
		at += countPlainBytes(text[at:]) + 1
		if at > len(text) {
			break
		}
		switch c := text[at-1]; c {
		case '"':
			at += strings.IndexByte(text[at:], '"') + 1
		case '=':
			if line.resultCount == 0 && line.Kind == mir.InstrLine && strings.HasSuffix(text[:at], " =") {
				line.resultCount = uint16(len(p.names) - int(line.firstName))
			}
		case '!', '#':
			if c == '!' || p.Syntax == IR {
				at = take(metadataNamespace, at)
			}
		case '<':
			// LLVM prints an unnumbered metadata node as its address.
			if end := at + strings.IndexByte(text[at:min(at+20, len(text))], '>'); end > at && strings.HasPrefix(text[at:], "0x") {
				p.names = append(p.names, makeName(metadataNamespace, int(hash(text[at:end])>>34)))
				shapeText, from, at = append(shapeText, text[from:at]...), end, end
			}
		default:
			if p.Syntax == Machine && at-from > len("dead %")-1 && text[at-2] == ' ' && endsFlag[text[at-3]] {
				var flags uint32
				shapeText, flags = appendWithoutFlags(shapeText, text[from:at-1])
				from = at - 1
				if flags != 0 {
					line.livenessHash = uint32(mix(uint64(line.livenessHash), uint64(len(shapeText))<<3|uint64(flags)))
				}
			}
			if c == '%' && p.Syntax == Machine && strings.HasPrefix(text[at:], "bb.") {
				at = take(blockNamespace, at+len("bb."))
			} else if c == '%' {
				at = take(valueNamespace, at)
			}
		}
	}
	if line.Kind == mir.OtherLine && strings.HasPrefix(text, "define ") {
		line.resultCount = uint16(len(p.names) - int(line.firstName))
	}
	p.shapeText = append(shapeText, text[from:]...)
	line.shape = maphash.Bytes(seed, p.shapeText)
}

var endsFlag = [256]bool{'d': true, 'e': true, 'f': true, 'r': true}

// appendWithoutFlags appends text, which precedes a register, without its liveness flags, and returns those as a bit set. LLVM
// prints flags in this order: dead killed undef early-clobber renamable.
func appendWithoutFlags(shapeText []byte, text string) (_ []byte, flags uint32) {
	cut := func(text, word string, bit uint32) string {
		rest, found := strings.CutSuffix(text, word)
		if !found || rest != "" && rest[len(rest)-1] != ' ' {
			return text
		}
		flags |= bit
		return rest
	}
	text = cut(text, "renamable ", 1)
	head := cut(cut(text, "early-clobber ", 0), "undef ", 0)
	return append(append(shapeText, cut(cut(head, "killed ", 2), "dead ", 4)...), text[len(head):]...), flags
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func countDigits(text string) (n int) {
	for n < len(text) && isDigit(text[n]) {
		n++
	}
	return n
}

func isWordByte(c byte) bool { return (c|0x20)-'a' < 26 || isDigit(c) || c == '_' }

// findNameEnd returns the end of the plain or quoted IR name that starts at text[at].
func findNameEnd(text string, at int) int {
	if strings.HasPrefix(text[at:], `"`) {
		return at + strings.IndexByte(text[at+1:], '"') + 2
	}
	for at < len(text) && (isWordByte(text[at]) || text[at] == '.' || text[at] == '-' || text[at] == '$') {
		at++
	}
	return at
}
