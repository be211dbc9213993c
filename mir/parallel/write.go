package parallel

import (
	"cmp"
	"io"
	"iter"
	"slices"
	"sync"
	"sync/atomic"
)

// ChunkSize is the number of lines that is worth formatting on another core.
const ChunkSize = 512

// chunkBufferPool avoids page faults on new memory, which cost more than formatting a chunk.
var chunkBufferPool = sync.Pool{New: func() any { return new(make([]byte, 0, 256*ChunkSize)) }}

// An appendableWriter is an in-memory writer such as bytes.Buffer.
type appendableWriter interface {
	io.Writer
	AvailableBuffer() []byte
}

// Write formats the chunks with Map, and writes them to out in order. appendChunk appends the text of one chunk to buf.
// If out is in memory and another Map already uses all cores, Write formats directly into it.
func Write[Chunk any](out io.Writer, chunks iter.Seq[Chunk], appendChunk func(buf []byte, chunk Chunk) []byte) (written int64, err error) {
	write := func(text []byte) error {
		n, err := out.Write(text)
		written += int64(n)
		return err
	}
	if memory, isInMemory := out.(appendableWriter); isInMemory && activeMapCount.Load() > 0 {
		for chunk := range chunks {
			if err := write(appendChunk(memory.AvailableBuffer(), chunk)); err != nil {
				return written, err
			}
		}
		return written, nil
	}
	// After an error the loop drains the results, so that no worker still reads the caller's data when Write returns.
	var hasFailed atomic.Bool
	formatChunk := func(chunk Chunk) (*[]byte, error) {
		if hasFailed.Load() {
			return nil, nil
		}
		buf := chunkBufferPool.Get().(*[]byte)
		*buf = appendChunk((*buf)[:0], chunk)
		return buf, nil
	}
	for buf, formatErr := range Map(slices.Collect(chunks), formatChunk) {
		err = cmp.Or(err, formatErr)
		if err == nil {
			err = write(*buf)
			chunkBufferPool.Put(buf)
		}
		hasFailed.Store(err != nil)
	}
	return written, err
}
