package archive

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
)

// A coder either appends values to output or reads them from input, so that one function defines the layout of a record for both.
// After the first error, reading changes nothing.
type coder struct {
	isReading bool
	output    []byte
	input     string
	// position is the number of bytes of input that have been read.
	position int
	// chunks is the table that extents are checked against when they are read.
	chunks []chunk
	err    error
}

type integer interface {
	~uint8 | ~int32 | ~int | ~int64
}

// require records an error unless condition holds, and reports whether there is no error so far.
func (c *coder) require(condition bool, cause string) bool {
	if !condition {
		c.failf("%s", cause)
	}
	return c.err == nil
}

func (c *coder) failf(format string, args ...any) {
	if c.err == nil {
		c.err = fmt.Errorf(format, args...)
	}
}

// readBytes consumes count bytes. It returns "" after an error.
func (c *coder) readBytes(count int) string {
	if !c.require(count <= len(c.input)-c.position, "it ends within a record") {
		return ""
	}
	c.position += count
	return c.input[c.position-count : c.position]
}

// codeVarint codes value as an unsigned LEB128 number.
func (c *coder) codeVarint(value *uint64) {
	if !c.isReading {
		c.output = binary.AppendUvarint(c.output, *value)
		return
	}
	rest := c.input[c.position:]
	decoded, length := binary.Uvarint([]byte(rest[:min(len(rest), binary.MaxVarintLen64)]))
	if c.require(length > 0, "a number is incomplete or exceeds 64 bits") {
		*value, c.position = decoded, c.position+length
	}
}

// codeRange codes a number from lowest to highest as its distance from lowest.
func (c *coder) codeRange[T integer](value *T, lowest, highest int64, name string) {
	distance := uint64(int64(*value) - lowest)
	c.codeVarint(&distance)
	if highest < lowest || distance > uint64(highest-lowest) {
		c.failf("%s is %d, which is not in the range from %d to %d", name, lowest+int64(distance), lowest, highest)
	} else if c.isReading && c.err == nil {
		*value = T(lowest + int64(distance))
	}
}

// codeNumber codes a number from 0 to 2³¹-1.
func (c *coder) codeNumber[T integer](value *T, name string) {
	c.codeRange(value, 0, math.MaxInt32, name)
}

// codeEnum codes a value as its index in values, which makes the format independent of the program's constants.
func (c *coder) codeEnum[T comparable](value *T, values []T, name string) {
	index := slices.Index(values, *value)
	c.codeRange(&index, 0, int64(len(values)-1), name)
	if c.isReading && c.err == nil {
		*value = values[index]
	}
}

// codeFlags codes booleans as the bits of one number, from the lowest.
func (c *coder) codeFlags(flags ...*bool) {
	bits := 0
	for n, flag := range flags {
		if *flag {
			bits |= 1 << n
		}
	}
	c.codeRange(&bits, 0, 1<<len(flags)-1, "a set of flags")
	for n := 0; c.isReading && n < len(flags); n++ {
		*flags[n] = bits>>n&1 != 0
	}
}

// codeHash codes value as 8 bytes in little-endian order.
func (c *coder) codeHash(value *uint64) {
	if !c.isReading {
		c.output = binary.LittleEndian.AppendUint64(c.output, *value)
	} else if data := c.readBytes(8); data != "" {
		*value = binary.LittleEndian.Uint64([]byte(data))
	}
}

// codeString codes the length of value and its bytes, which need not be UTF-8.
func (c *coder) codeString(value *string) {
	length := len(*value)
	c.codeNumber(&length, "the length of a string")
	if c.isReading {
		*value = c.readBytes(length)
	} else {
		c.output = append(c.output, *value...)
	}
}

// codeList codes the length of list and its elements, each of which takes at least one byte.
func (c *coder) codeList[T any](list *[]T, codeElement func(*T)) {
	length := len(*list)
	c.codeRange(&length, 0, maxListLength, "the length of a list")
	if c.isReading && length > 0 && c.require(length <= len(c.input)-c.position, "it ends within a list") {
		*list = make([]T, length)
	}
	for n := 0; n < len(*list) && c.err == nil; n++ {
		codeElement(&(*list)[n])
	}
}

// codeOptional codes whether value is set, and then what it points to.
func (c *coder) codeOptional[T any](value **T, codeValue func(*T)) {
	isSet := *value != nil
	c.codeFlags(&isSet)
	if isSet && c.isReading {
		*value = new(T)
	}
	if isSet {
		codeValue(*value)
	}
}

// A table numbers the distinct values that records refer to. numbers is used only for writing.
type table[T comparable] struct {
	values  []T
	numbers map[T]int
}

// intern returns the number of value, and adds it if it is new.
func (t *table[T]) intern(value T) int {
	number, found := t.numbers[value]
	if !found {
		if t.numbers == nil {
			t.numbers = map[T]int{}
		}
		number = len(t.values)
		t.values, t.numbers[value] = append(t.values, value), number
	}
	return number
}

// codeReference codes value as its number in t. It returns t's own copy, or nil after an error.
func (c *coder) codeReference[T comparable](value *T, t *table[T], name string) *T {
	number := 0
	if !c.isReading {
		number = t.intern(*value)
	}
	c.codeRange(&number, 0, int64(len(t.values)-1), name)
	if c.err != nil {
		return nil
	} else if c.isReading {
		*value = t.values[number]
	}
	return &t.values[number]
}

func (c *coder) codeExtent(e *extent) {
	c.codeNumber(&e.chunk, "the number of a chunk")
	c.codeNumber(&e.offset, "an offset")
	c.codeNumber(&e.size, "a size")
	if c.isReading {
		c.require(e.chunk < int64(len(c.chunks)) && e.offset+e.size <= c.chunks[e.chunk].contentSize, "it refers to data outside the chunks")
	}
}

func (c *coder) codeText(t *text) {
	c.codeExtent(&t.pieces)
	c.codeRange(&t.size, 0, maxTextSize, "the size of a text")
	c.codeHash(&t.hash)
	if c.isReading && c.err == nil && t.size > maxTextRatio*c.chunks[t.pieces.chunk].length {
		c.failf("a text of %d bytes exceeds the limit of %d times the length of its chunk", t.size, maxTextRatio)
	}
}

// encode returns what code writes.
func encode(code func(*coder)) ([]byte, error) {
	var c coder
	code(&c)
	return c.output, c.err
}

// decode runs code on input, all of which it must read.
func decode(input string, chunks []chunk, code func(*coder)) error {
	c := coder{isReading: true, input: input, chunks: chunks}
	code(&c)
	c.require(c.position == len(input), "data follows its last record")
	return c.err
}
