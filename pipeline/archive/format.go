// Package archive reads and writes .mirstep files, each of which holds one compilation: its dumps and its traced passes.
//
// docs/recordings.md specifies the format. Every later release must read version 1, so the code functions of index.go, steps.go
// and trace.go, which define its records, do not change. New data goes into a new section of the index.
//
// A file is untrusted. A [Reader] checks each part as it reads it, and reports an [Error] with the part's offset.
package archive

import (
	"fmt"
	"hash/crc32"

	"mirstep/pipeline/logs"
)

// Extension ends the name of a recording.
const Extension = ".mirstep"

// Signature starts every recording, even one whose line endings were converted.
const Signature = "\x89MIRSTEP"

// Version is the version of the format that a Writer writes, and the highest that a Reader reads.
const Version = 1

const (
	// magic starts the header, which ends with the version. As in PNG, a transfer as text changes it.
	magic      = Signature + "\r\n\x1a\n"
	headerSize = len(magic) + 4
	// endMarker ends the trailer, after the length, the content size and the checksum of the index's chunk.
	endMarker   = "\x89END"
	trailerSize = 12 + len(endMarker)
)

// The limits of a recording. The two ratios bound a reader's memory by the size of the file. A Writer pads to stay within them.
const (
	// MaxFileSize is the size limit of a file, in bytes.
	MaxFileSize int64 = 32 << 30
	// maxContentSize limits a chunk after decompression, and maxTextSize a text.
	maxContentSize = 1<<31 - 1
	maxTextSize    = logs.MaxDumpSize
	// maxContentRatio limits the size of a chunk's content, and maxTextRatio that of its texts, relative to its length in the file.
	maxContentRatio = 64
	maxTextRatio    = 1024
	// maxListLength limits each list, such as the steps of a function or the edits of a pass.
	maxListLength = 1 << 23
	// maxFrameCount limits the sum of the depths of the stacks in one traced pass.
	maxFrameCount = 1 << 30
)

// An Error is a defect of a recording.
type Error struct {
	// Name is the name of the file, and Offset the position of the defective part in it.
	Name   string
	Offset int64
	Cause  string
}

func (e *Error) Error() string { return fmt.Sprintf("%s: byte %d: %s", e.Name, e.Offset, e.Cause) }

// A chunk is the unit of compression: a Zstandard frame, and any padding.
type chunk struct {
	offset, length int64
	// contentSize is the size after decompression. checksum covers the bytes in the file.
	contentSize int64
	checksum    uint32
}

func computeChecksum(data []byte) uint32 { return crc32.ChecksumIEEE(data) }

// An extent is a range of the content of the chunk with that number.
type extent struct{ chunk, offset, size int64 }

// A text is a dump or a module. It is stored as a list of pieces, which are ranges of the list's own chunk.
type text struct {
	pieces extent
	size   int64
	// hash is the XXH64 of the text.
	hash uint64
}
