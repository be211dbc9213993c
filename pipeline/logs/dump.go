package logs

import (
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"strings"
	"unsafe"

	"github.com/cespare/xxhash/v2"

	"mirstep/mir/dump"
)

type span struct{ offset, size int64 }

// A Dump locates the text of one state of a function. The zero value is no state.
type Dump struct {
	// The text is either a span of log, or comes from stored.
	log *Log
	span
	stored *DumpReader
	// Hash is the XXH64 of the text. Dumps are compared by it, also with those of a recording that another process saved.
	Hash   uint64
	Syntax dump.Syntax
	// needsRepair is true if the text is the result of repairDump on the span.
	needsRepair bool
}

var hashSeed = maphash.MakeSeed()

// hashText returns the Hash of a dump.
func hashText(text []byte) uint64 { return xxhash.Sum64(text) }

// A DumpReader returns the text of a dump that is not in a log, after checking its size and hash.
type DumpReader func() (string, error)

// NewStoredDump returns the dump whose text read returns.
func NewStoredDump(read DumpReader, size int64, hash uint64, syntax dump.Syntax) Dump {
	return Dump{stored: &read, span: span{size: size}, Hash: hash, Syntax: syntax}
}

// Size returns the length of the text in bytes.
func (d Dump) Size() int64 { return d.size }

// Read returns the text, or an error if the log has changed since it was indexed.
func (d Dump) Read() (string, error) {
	if d.stored != nil {
		return (*d.stored)()
	}
	text, err := d.readRepaired()
	if err == nil && xxhash.Sum64String(text) != d.Hash || errors.Is(err, io.EOF) {
		return "", fmt.Errorf("%s has changed since it was opened", d.log.Name)
	}
	return text, err
}

// ReadHead returns the complete lines within the first 32 KiB of the text.
func (d Dump) ReadHead() (string, error) {
	const maxHeadSize = 1 << 15
	d.size = min(d.size, maxHeadSize)
	read := d.readRepaired
	if d.stored != nil {
		read = *d.stored
	}
	text, err := read()
	return text[:strings.LastIndexByte(text[:min(len(text), maxHeadSize)], '\n')+1], err
}

func (d Dump) readRepaired() (string, error) {
	text, err := d.log.readSpan(d.span)
	if d.needsRepair {
		repaired, _ := repairDump([]byte(text), d.Syntax) // the scanner has reported any damage
		text = string(repaired)
	}
	return text, err
}

// computeHash hashes the dump of a loop or a region. The scanner reads those line by line and does not hash them.
func (d Dump) computeHash() uint64 {
	text, _ := d.log.readSpan(d.span) // Read reports the error
	return hashText([]byte(text))
}

func (l *Log) readSpan(location span) (string, error) {
	text := make([]byte, location.size)
	_, err := l.store.ReadAt(text, location.offset)
	return unsafe.String(unsafe.SliceData(text), len(text)), err // no other reference to text exists
}
