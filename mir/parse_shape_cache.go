package mir

// The shape cache. Most lines of a function differ from an earlier one only in their register and block numbers. The parser
// caches the result for each such shape, and for later lines only fills in the numbers.

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"strings"
	"sync/atomic"

	"mirstep/mir/adt"
	"mirstep/mir/target"
)

// A shape is the parsed form of a masked line, up to its debug location or memory operands.
type shape struct {
	key          []byte
	opcode       target.Opcode
	flags        InstrFlags
	operands     []Operand
	placeholders []placeholder
	// lastParserID identifies the last parser that used the shape. Its string IDs are valid only in that parser's function. A
	// pointer would keep the function alive.
	lastParserID uint64
	hasText      bool
}

// A placeholder is a numbered operand of a shape, with the class, bank and type that the line gives its register.
type placeholder struct {
	operand       int32
	declaresClass bool
	class         target.RegClass
	bank, typ     StringID
}

// parserCount allocates parser IDs, starting at 1.
var parserCount atomic.Uint64

const maxKeyLen = 1 << 10

// A maskedLine is an instruction's text with its register and block numbers extracted.
type maskedLine struct {
	// The used lengths of keyBuffer and numbers.
	keyLen, numberCount int
	end                 int
	hash                uint64
	keyBuffer           [maxKeyLen + wordSize]byte
	numbers             [64]maskedNumber
}

func (m *maskedLine) key() []byte { return m.keyBuffer[:m.keyLen] }

type maskedNumber struct{ value, offset int32 }

// A shapeCache is a direct-mapped cache of shapes, indexed by the hash of a masked line.
type shapeCache struct {
	buckets [1 << 12]shapeBucket
	shapes  []shape // index 0 is unused
}

type shapeBucket struct {
	shape uint16
	// lastMissTag is part of the hash of the last line that missed. Many lines occur only once, so a shape is cached on its
	// second miss.
	lastMissTag uint16
}

func newShapeCache() *shapeCache {
	cache := &shapeCache{shapes: make([]shape, 1, 64)}
	for n := range cache.buckets {
		cache.buckets[n].lastMissTag = 1 // a new page that is read before it is written faults twice
	}
	return cache
}

var shapeSeed = maphash.MakeSeed()

func (p *parser) currentShapeBucket() *shapeBucket {
	return &p.cache.shapes.buckets[p.line.hash%uint64(len(p.cache.shapes.buckets))]
}

// mask splits the line at text[start:] into a key and numbers. The key includes the first byte of its terminator.
func (m *maskedLine) mask(text string, start int) {
	m.numberCount = 0
	if !m.scan(text, start) {
		m.keyLen, m.numberCount, m.end = 0, 0, start
	}
	m.hash = maphash.Bytes(shapeSeed, m.key())
}

// scan implements mask, eight bytes at a time. It fails if the line or a number is too long, or too close to the end of text.
func (m *maskedLine) scan(text string, pos int) bool {
	const location, lookahead = "debug-location !", 3 * wordSize
	length, last := 0, min(len(text), pos+maxKeyLen)-lookahead
	for pos <= last {
		word := loadWord(text, pos)
		m.storeWord(length, word)
		// This matches ! % : ; and newline, and a few rare bytes.
		delimiters := markFirstMatch(word, '!', 0x04) | markFirstMatch(word, '\n', 0x31)
		delimiters &= 0x80 * byteBroadcast
		if delimiters == 0 {
			pos, length = pos+wordSize, length+wordSize
			continue
		}
		consumed := bits.TrailingZeros64(delimiters)/8 + 1
		pos, length = pos+consumed, length+consumed
		terminatorLen := 1
		switch c := text[pos-1]; {
		case c == '%':
			sigil := pos - 1
			word = loadWord(text, pos)
			if word&0xff_ffff == 'b'|'b'<<8|'.'<<16 {
				m.storeWord(length, word)
				pos, length = pos+len("bb."), length+len("bb.")
				word = loadWord(text, pos)
			}
			value, digits := parseLeadingDigits(word)
			if digits == wordSize || m.numberCount == len(m.numbers) {
				return false
			} else if digits > 0 {
				// Consume the colon before a class now, which saves an iteration.
				m.storeWord(length, ':'<<8)
				m.numbers[m.numberCount], m.numberCount = maskedNumber{value, int32(sigil)}, m.numberCount+1
				pos, length = pos+digits, length+1
				if text[pos] == ':' && text[pos+1] != ':' {
					pos, length = pos+1, length+1
				}
			}
			continue
		case c == '\n' && text[pos-2] == '{':
			terminatorLen = 2
		case c == '!' && length > len(location) && text[pos-len(location):pos] == location:
			terminatorLen = len(location)
		case c != '\n' && c != ';' && (c != ':' || text[pos] != ':'):
			continue
		}
		m.keyLen, m.end = length-terminatorLen+1, pos-terminatorLen
		return true
	}
	return false
}

func (m *maskedLine) storeWord(at int, word uint64) {
	binary.LittleEndian.PutUint64(m.keyBuffer[at&(maxKeyLen-1):], word)
}

// parseFromCache parses the masked line if its shape is cached and is consistent with its registers' classes and types. It
// appends the operands to the function's pool.
func (p *parser) parseFromCache(in *instr) bool {
	f, s := p.f, &p.cache.shapes.shapes[p.currentShapeBucket().shape]
	if s.lastParserID == 0 || string(s.key) != string(p.line.key()) || s.hasText && s.lastParserID != p.id || len(s.placeholders) != p.line.numberCount {
		return false
	}
	operands := adt.Grow(&f.operands, len(s.operands))
	copy(operands, s.operands)
	for n, number := range p.line.numbers[:len(s.placeholders)] {
		h := &s.placeholders[n]
		o := &operands[h.operand]
		if o.Kind == KindBlock {
			o.value = int64(p.getOrAddBlock(number.value, int(number.offset)))
			continue
		}
		reg := p.regsByNumber.getDense(number.value)
		if reg == target.NoReg {
			reg = p.getOrAddNumberedReg(number.value, int(number.offset))
		}
		o.setReg(reg)
		if (h.declaresClass || h.typ != 0) && !p.applyPlaceholder(reg, h) {
			f.operands = f.operands[:len(f.operands)-len(operands)]
			return false
		}
	}
	in.opcode, in.Flags, p.pos = s.opcode, s.flags, p.line.end
	if s.lastParserID != p.id {
		s.lastParserID = p.id
		p.recordFirstOfShape(s.opcode)
	}
	return true
}

// applyPlaceholder gives reg the class, bank and type of h. It returns false if reg already has different ones.
func (p *parser) applyPlaceholder(reg target.Reg, h *placeholder) bool {
	v := &p.f.regs[reg.Index()]
	if h.declaresClass && p.regDeclared.Has(reg.Index()) && (v.Class != h.class || v.Bank != h.bank) || h.typ != 0 && v.Type != 0 && v.Type != h.typ {
		return false
	}
	if h.declaresClass {
		p.regDeclared.Add(reg.Index())
		v.Class, v.Bank = h.class, h.bank
	}
	if h.typ != 0 {
		v.Type = h.typ
	}
	return true
}

// recordFirstOfShape records that the current instruction is the first of its shape in this function.
func (p *parser) recordFirstOfShape(opcode target.Opcode) {
	p.f.firstOfShape = append(p.f.firstOfShape, InstrID(len(p.f.instrs)))
	p.f.registerOpcode(opcode)
}

// cacheShape canonicalizes p.operands, whose text ends at end, and caches their shape if possible.
func (p *parser) cacheShape(in *instr, end int) {
	// Another function must parse a line in the newer dialect itself, to record that it has one.
	placeholders, hasText := p.placeholders[:0], p.f.dialect.example != ""
	isCacheable := p.f.unknownNameErr == nil && p.f.Target.HasTables() && areImplicitOperandsLast(p.operands) &&
		(end == p.line.end || end < p.line.end && strings.Trim(p.text[end:p.line.end], ", ") == "")
	for n, o := range p.operands {
		hasText = hasText || o.Kind == KindText || o.Kind == KindBlock && o.aux != 0
		if o.Kind == KindBlock {
			placeholders = append(placeholders, placeholder{operand: int32(n)})
		} else if o.Reg().IsVirtual() {
			v, h := &p.f.regs[o.Reg().Index()], placeholder{operand: int32(n), declaresClass: o.Is(hasExplicitClass)}
			if h.declaresClass {
				h.class, h.bank = v.Class, v.Bank
			}
			if o.Is(hasExplicitType) {
				h.typ = v.Type
			}
			placeholders, hasText, isCacheable = append(placeholders, h), hasText || h.bank|h.typ != 0, isCacheable && v.name == 0
		}
		p.operands[n].Flags &^= hasExplicitClass
	}
	p.canonicalizeOperands(in.opcode)
	p.placeholders = placeholders
	if !isCacheable || len(placeholders) != p.line.numberCount {
		return
	}
	cache, location := p.cache.shapes, p.currentShapeBucket()
	if tag := uint16(p.line.hash >> 48); location.lastMissTag != tag {
		location.lastMissTag = tag
		return
	}
	if location.shape == 0 {
		location.shape, cache.shapes = uint16(len(cache.shapes)), adt.Push(cache.shapes, shape{})
	}
	s := &cache.shapes[location.shape]
	*s = shape{append(s.key[:0], p.line.key()...), in.opcode, in.Flags, append(s.operands[:0], p.operands...), append(s.placeholders[:0], placeholders...), p.id, hasText}
}
