package parallel

import (
	"bytes"
	"io"
	"sync"
)

// Render returns the output of write, which has about the given number of lines, for use as a result of Map.
// If other items are in progress and the output is short, Render calls write immediately and returns a *Buffer. Otherwise write
// is deferred until WriteTo, and writes directly to the destination.
func Render(lines int, write func(io.Writer) error) (io.WriterTo, error) {
	if activeMapCount.Load() == 0 || lines > 8*ChunkSize {
		return deferredWriter(write), nil
	}
	text := NewBuffer()
	return text, write(text)
}

// A Buffer is a pooled bytes.Buffer. WriteTo can be called only once.
type Buffer struct{ bytes.Buffer }

var bufferPool = sync.Pool{New: func() any { return new(Buffer) }}

// NewBuffer returns an empty buffer.
func NewBuffer() *Buffer { return bufferPool.Get().(*Buffer) }

// WriteTo writes the contents to out, and returns the buffer to the pool.
func (text *Buffer) WriteTo(out io.Writer) (int64, error) {
	defer bufferPool.Put(text)
	defer text.Reset()
	return text.Buffer.WriteTo(out)
}

type deferredWriter func(io.Writer) error

func (write deferredWriter) WriteTo(out io.Writer) (int64, error) { return 0, write(out) }
