package archive

import (
	"encoding/binary"
	"fmt"
	"io"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/klauspost/compress/zstd"
)

// A chunkWriter compresses chunks into a file. After the first error it writes nothing.
type chunkWriter struct {
	out     io.Writer
	encoder *zstd.Encoder
	// offset is the size of the file so far.
	offset int64
	// chunks has an entry for each chunk that has been started, which is zero until it is written.
	chunks []chunk
	err    error
}

func (w *chunkWriter) write(data []byte) {
	w.offset += int64(len(data))
	if w.err == nil && w.offset > MaxFileSize {
		w.err = fmt.Errorf("the recording exceeds the limit of %d GiB", MaxFileSize>>30)
	} else if w.err == nil {
		_, w.err = w.out.Write(data)
	}
}

// writeChunk writes content, in which texts of textSize bytes in total are stored.
func (w *chunkWriter) writeChunk(content []byte, textSize int64) chunk {
	const skippableFrameMagic = 0x184d2a50 // RFC 8878, section 3.1.2
	data := w.encoder.EncodeAll(content, nil)
	if padding := max(int64(len(content))/maxContentRatio, textSize/maxTextRatio) + 1 - int64(len(data)); padding > 0 {
		data = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(data, skippableFrameMagic), uint32(padding))
		data = append(data, make([]byte, padding)...)
	}
	written := chunk{offset: w.offset, length: int64(len(data)), contentSize: int64(len(content)), checksum: computeChecksum(data)}
	w.write(data)
	return written
}

// A chunkBuffer collects the content of one chunk at a time.
type chunkBuffer struct {
	writer *chunkWriter
	isOpen bool
	// number is the index of the open chunk in writer.chunks.
	number  int64
	content []byte
	// lineOffsets maps the hash of each line of the chunk's texts to its offset in content. textsByHash holds those texts.
	lineOffsets map[uint64]int
	textsByHash map[uint64]text
	textSize    int64
}

// reserve ensures capacity for size bytes. A chunk stays small enough to decompress for one diff, but large texts still share their lines.
func (b *chunkBuffer) reserve(size int) {
	const minContentSize, textsPerChunk = 4 << 20, 3
	if len(b.content) > max(minContentSize, textsPerChunk*size) || len(b.content)+size > maxTextSize {
		b.flush()
	}
	if !b.isOpen {
		b.isOpen, b.number, b.lineOffsets, b.textsByHash = true, int64(len(b.writer.chunks)), map[uint64]int{}, map[uint64]text{}
		b.writer.chunks = append(b.writer.chunks, chunk{})
	}
}

// flush writes the open chunk, if there is one.
func (b *chunkBuffer) flush() {
	if b.isOpen {
		b.writer.chunks[b.number] = b.writer.writeChunk(b.content, b.textSize)
		b.isOpen, b.content, b.textSize = false, b.content[:0], 0
	}
}

func (b *chunkBuffer) appendData(data []byte) extent {
	b.content = append(b.content, data...)
	return extent{b.number, int64(len(b.content) - len(data)), int64(len(data))}
}

// addData stores data as it is.
func (b *chunkBuffer) addData(data []byte) extent {
	b.reserve(len(data))
	return b.appendData(data)
}

func (b *chunkBuffer) hasLineAt(offset int, line string) bool {
	return len(line) <= len(b.content)-offset && string(b.content[offset:offset+len(line)]) == line
}

// addText stores the lines of value that earlier texts of the chunk lack, and then its list of pieces.
func (b *chunkBuffer) addText(value string) text {
	hash := xxhash.Sum64String(value)
	if stored, found := b.textsByHash[hash]; found && stored.size == int64(len(value)) {
		return stored
	}
	b.reserve(len(value))
	var pieces []byte
	// The current piece is content[start:end]. The new lines of this text start at firstNew.
	start, end, previousEnd, firstNew := 0, 0, 0, len(b.content)
	finishPiece := func() {
		if end > start {
			pieces, previousEnd = binary.AppendUvarint(binary.AppendVarint(pieces, int64(start-previousEnd)), uint64(end-start)), end
		}
	}
	for line := range strings.Lines(value) {
		offset := end
		if !b.hasLineAt(offset, line) {
			lineHash, isKnown := xxhash.Sum64String(line), false
			offset, isKnown = b.lineOffsets[lineHash]
			// A line that repeats within this text is left to Zstandard, which encodes that in fewer bytes than two pieces.
			if !isKnown || offset >= firstNew || !b.hasLineAt(offset, line) {
				offset = len(b.content)
				b.content, b.lineOffsets[lineHash] = append(b.content, line...), offset
			}
		}
		if offset != end {
			finishPiece()
			start = offset
		}
		end = offset + len(line)
	}
	finishPiece()
	stored := text{b.appendData(pieces), int64(len(value)), hash}
	b.textsByHash[hash], b.textSize = stored, b.textSize+stored.size
	return stored
}
