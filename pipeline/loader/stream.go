package loader

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"unsafe"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"mirstep/mir/source"
)

// MaxInputSize is the size limit of MIR and IR, in bytes. A log is never held in memory whole, and has no limit.
const MaxInputSize = 1 << 30

// A Stream is an opened input that reads as UTF-8, and whose start can be examined without consuming it.
type Stream struct {
	name string
	// file is nil for standard input. size is -1 unless it is an uncompressed regular file.
	file   *os.File
	size   int64
	reader *bufio.Reader
	// isVerbatim is set if the stream yields the bytes of the input without decoding.
	isVerbatim bool
}

// headSize is the number of bytes that DetectFormat can examine.
const headSize = 1 << 16

// OpenStream opens path, or stdin for "-". It decompresses gzip and zstd, and reads the directory of -ir-dump-directory as one log.
// The caller must close the stream.
func OpenStream(path string, stdin io.Reader) (*Stream, error) {
	s, raw := &Stream{name: "<stdin>", size: -1}, stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		s.name, s.file, raw = path, file, file
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			s.size = info.Size()
		} else if err == nil && info.IsDir() {
			paths, err := listDumpFiles(path)
			if err != nil {
				s.Close()
				return nil, err
			}
			raw = &fileSequence{paths: paths}
		}
	}
	s.reader = bufio.NewReaderSize(raw, headSize)
	if content, err := decompress(s.name, s.reader); err != nil {
		s.Close()
		return nil, err
	} else if content != nil {
		s.reader, s.size = bufio.NewReaderSize(content, headSize), -1
	}
	// Every byte-order mark starts with a byte of at least 0xef. Other input bypasses the decoder, and can be read in place.
	first, _ := s.reader.Peek(1) // the next read reports the error again
	s.isVerbatim = len(first) == 0 || first[0] < 0xef
	if !s.isVerbatim {
		s.reader = bufio.NewReaderSize(transform.NewReader(s.reader, unicode.BOMOverride(encoding.Nop.NewDecoder())), headSize)
	}
	return s, nil
}

// Name returns the stream's path, or "<stdin>".
func (s *Stream) Name() string { return s.name }

// Size returns the size in bytes of an uncompressed regular file, and -1 for any other input.
func (s *Stream) Size() int64 { return s.size }

// VerbatimFile returns the stream's file if that is a regular file which needs no decoding, and so can be read again or at an offset.
// Otherwise it returns nil.
func (s *Stream) VerbatimFile() *os.File {
	if s.size < 0 || !s.isVerbatim {
		return nil
	}
	return s.file
}

// Read implements io.Reader.
func (s *Stream) Read(p []byte) (int, error) { return s.reader.Read(p) }

// Close closes the stream's file, if it has one.
func (s *Stream) Close() {
	if s.file != nil {
		_ = s.file.Close() // opened read-only
	}
}

// ReadSource reads path, or stdin for "-". It decodes by the byte-order mark, and normalizes line endings.
func ReadSource(path string, stdin io.Reader) (*source.Buffer, error) {
	s, err := OpenStream(path, stdin)
	if err != nil {
		return nil, err
	}
	return s.ReadSource()
}

// ReadSource reads the rest of the stream, normalizes its line endings and closes it.
func (s *Stream) ReadSource() (*source.Buffer, error) {
	text, err := s.ReadAll()
	return NewSource(s.name, text), err
}

// NewSource returns a buffer for text, with its line endings normalized to "\n".
func NewSource(name, text string) *source.Buffer {
	return &source.Buffer{Name: name, Text: normalizeLineEndings(text)}
}

func normalizeLineEndings(text string) string {
	if !strings.Contains(text, "\r") {
		return text
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
}

// ReadAll reads the rest of the stream, up to MaxInputSize, and closes it. From text, it removes colours and invisible
// characters, and any prefix with which all lines are indented or quoted.
func (s *Stream) ReadAll() (string, error) {
	original, err := s.readBytes()
	if isBitcode(original) {
		return original, err
	}
	text := removePasteArtifacts(original)
	if prefix := findQuotePrefix(text); prefix != "" {
		text = trimLinePrefixes(text, prefix)
	}
	s.isVerbatim = s.isVerbatim && len(text) == len(original)
	return text, err
}

func (s *Stream) readBytes() (string, error) {
	defer s.Close()
	tooLarge := func() error { return fmt.Errorf("%s is larger than the limit of %d GiB", s.name, MaxInputSize>>30) }
	if s.size > MaxInputSize {
		return "", tooLarge()
	}
	if s.size >= 0 && s.size < headSize {
		if isComplete, err := s.reader.Peek(headSize); err == io.EOF {
			return unsafe.String(unsafe.SliceData(isComplete), len(isComplete)), nil // the buffer is never written again
		}
	}
	text := bytes.NewBuffer(make([]byte, 0, s.size+2*bytes.MinRead))
	size, err := text.ReadFrom(io.LimitReader(s.reader, MaxInputSize+1))
	if size > MaxInputSize {
		return "", tooLarge()
	}
	return unsafe.String(unsafe.SliceData(text.Bytes()), text.Len()), err // nothing else references the bytes
}
