package loader

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"
)

// A compression is a compressed file format.
type compression struct {
	name, magic string
	newReader   func(io.Reader) (io.Reader, error)
}

// maxZstdWindow is the window of `zstd --long=31`, the largest that zstd writes.
const maxZstdWindow = 1 << 31

var compressions = []compression{
	{"gzip", "\x1f\x8b", func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) }},
	// With a concurrency of one, the decoder starts no goroutine and needs no Close.
	{"zstd", "\x28\xb5\x2f\xfd", func(r io.Reader) (io.Reader, error) {
		return zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
	}},
}

// decompress returns a reader of the decompressed content of r, or nil if r is not compressed. name is the input's name in errors.
func decompress(name string, r *bufio.Reader) (io.Reader, error) {
	for _, c := range compressions {
		// A pipe may block after its first byte.
		if first, _ := r.Peek(1); !bytes.Equal(first, []byte(c.magic[:1])) {
			continue
		}
		if magic, _ := r.Peek(len(c.magic)); string(magic) == c.magic {
			content, err := c.newReader(r)
			d := &decompressor{content, name, c.name, nil}
			return d, d.explainError(err)
		}
	}
	return nil, nil
}

// A decompressor adds the names of the input and of its compression to errors, and repeats an error on each later read.
type decompressor struct {
	content           io.Reader
	name, compression string
	err               error
}

func (d *decompressor) Read(p []byte) (n int, err error) {
	if d.err == nil {
		n, err = d.content.Read(p)
		d.err = d.explainError(err)
	}
	return n, d.err
}

func (d *decompressor) explainError(err error) error {
	switch {
	case err == nil || err == io.EOF:
		return err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("%s: the %s data is truncated", d.name, d.compression)
	}
	return fmt.Errorf("%s: cannot decompress the %s data: %w", d.name, d.compression, err)
}
