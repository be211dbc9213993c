package archive

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/cespare/xxhash/v2"
	"github.com/klauspost/compress/zstd"
)

// getDecoder returns a decoder that stops at the capacity of its output. Its options are valid, so creating it cannot fail.
var getDecoder = sync.OnceValue(func() *zstd.Decoder {
	decoder, _ := zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderConcurrency(0))
	return decoder
})

// A chunkReader decompresses the chunks of a file on demand. It is safe for concurrent use.
type chunkReader struct {
	name string
	file io.ReaderAt

	mutex sync.Mutex
	// cached holds the most recently used chunks, the latest last. cachedSize is the sum of their content sizes.
	cached     []cachedChunk
	cachedSize int64
}

type cachedChunk struct {
	chunk
	getContent func() (string, error)
}

func (r *chunkReader) newError(offset int64, format string, args ...any) error {
	return &Error{r.name, offset, fmt.Sprintf(format, args...)}
}

func (r *chunkReader) readAt(offset, length int64) ([]byte, error) {
	data := make([]byte, length)
	count, err := r.file.ReadAt(data, offset)
	if count == len(data) {
		return data, nil
	} else if errors.Is(err, io.EOF) {
		return nil, r.newError(offset+int64(count), "the file was truncated after it was opened")
	}
	return nil, err
}

func (r *chunkReader) decompress(k chunk) (string, error) {
	if k.contentSize > min(maxContentRatio*k.length, maxContentSize) {
		return "", r.newError(k.offset, "a chunk of %d bytes expands to %d, which exceeds the limit of %d times its length, or 2 GiB", k.length, k.contentSize, maxContentRatio)
	}
	data, err := r.readAt(k.offset, k.length)
	if err != nil {
		return "", err
	} else if computeChecksum(data) != k.checksum {
		return "", r.newError(k.offset, "the recording is corrupt: the chunk of %d bytes that starts here fails its checksum", k.length)
	}
	content, err := getDecoder().DecodeAll(data, make([]byte, 0, k.contentSize))
	if err != nil {
		return "", r.newError(k.offset, "a chunk does not decompress to its %d bytes: %v", k.contentSize, err)
	} else if int64(len(content)) != k.contentSize {
		return "", r.newError(k.offset, "a chunk decompresses to %d bytes instead of %d", len(content), k.contentSize)
	}
	return unsafe.String(unsafe.SliceData(content), len(content)), nil // no other reference to content exists
}

// readContent returns the content of k. Concurrent calls for one chunk decompress it once.
func (r *chunkReader) readContent(k chunk) (string, error) {
	const maxCachedSize, minCachedCount, maxCachedCount = 128 << 20, 2, 64
	r.mutex.Lock()
	var entry cachedChunk
	if index := slices.IndexFunc(r.cached, func(other cachedChunk) bool { return other.chunk == k }); index >= 0 {
		entry = r.cached[index]
		r.cached = slices.Delete(r.cached, index, index+1)
	} else {
		entry = cachedChunk{k, sync.OnceValues(func() (string, error) { return r.decompress(k) })}
		r.cachedSize += k.contentSize
	}
	r.cached = append(r.cached, entry)
	for len(r.cached) > maxCachedCount || len(r.cached) > minCachedCount && r.cachedSize > maxCachedSize {
		r.cachedSize -= r.cached[0].contentSize
		r.cached = slices.Delete(r.cached, 0, 1)
	}
	r.mutex.Unlock()
	return entry.getContent()
}

// readText joins the pieces of t, which is stored in k.
func (r *chunkReader) readText(k chunk, t text) (string, error) {
	content, err := r.readContent(k)
	if err != nil {
		return "", err
	}
	var joined strings.Builder
	joined.Grow(int(t.size))
	pieces, end := []byte(content[t.pieces.offset:][:t.pieces.size]), int64(0)
	for len(pieces) > 0 {
		distance, distanceLength := binary.Varint(pieces)
		size, sizeLength := binary.Uvarint(pieces[max(distanceLength, 0):])
		start := end + distance // an overflow makes it negative
		if distanceLength <= 0 || sizeLength <= 0 || start < 0 || start > k.contentSize || size > uint64(min(k.contentSize-start, t.size-int64(joined.Len()))) {
			return "", r.newError(k.offset, "a piece of a text lies outside its chunk, or exceeds the text's %d bytes", t.size)
		}
		pieces, end = pieces[distanceLength+sizeLength:], start+int64(size)
		joined.WriteString(content[start:end])
	}
	if int64(joined.Len()) != t.size || xxhash.Sum64String(joined.String()) != t.hash {
		return "", r.newError(k.offset, "a text does not have the size and the hash that the recording states")
	}
	return joined.String(), nil
}
