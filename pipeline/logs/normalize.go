package logs

// This file reverts the per-line changes that terminals, browsers, Windows and CI systems make to a log.

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"regexp"

	"mirstep/mir/dump"
)

const chunkSize = 1 << 16

// NeedsNormalizing reports whether the text of file up to about its first dump contains anything that Normalize removes.
func NeedsNormalizing(file io.ReaderAt) bool {
	const maxSearched = 64 << 20
	window := make([]byte, 2*chunkSize)
	for offset := int64(0); offset < maxSearched; offset += chunkSize {
		n, err := file.ReadAt(window, offset)
		text := window[:n]
		if regexp.MustCompile("\r|\u00a0|\x1b\\[|(\\*\\*\\*:?|}) +\n").Match(text) {
			return true
		}
		for line := range bytes.Lines(text) {
			if prefix, found := findLinePrefix(line); found {
				return len(prefix) > 0
			}
		}
		if err != nil {
			return false
		}
	}
	return true
}

// findLinePrefix returns the text before the banner or machine code header on line. found is false if line has neither.
func findLinePrefix(line []byte) (prefix []byte, found bool) {
	index := findBanner(line, 0)
	if index < 0 {
		prefix, _, found = bytes.Cut(line, []byte(dump.MachineHeaderPrefix))
		return prefix, found && bytes.Count(prefix, []byte(`"`))%2 == 0
	}
	prefix = line[:index]
	if bytes.HasSuffix(prefix, []byte("# ")) || bytes.HasSuffix(prefix, []byte("; ")) {
		prefix = prefix[:index-len("# ")]
	}
	return prefix, true
}

// trimLinePrefix removes from line a prefix that equals sample except for numbers and their padding. On an otherwise empty line,
// the prefix may lack its trailing whitespace.
func trimLinePrefix(line, sample []byte) []byte {
	rest := line
	for len(sample) > 0 {
		isSpace := func(c byte) bool { return c == ' ' }
		padding := countLeading(sample, isSpace)
		if digits := countLeading(sample[padding:], isDigit); digits > 0 {
			rest = rest[countLeading(rest, isSpace):]
			number := countLeading(rest, isDigit)
			if number == 0 {
				return line
			}
			rest, sample = rest[number:], sample[padding+digits:]
			continue
		}
		switch {
		case len(rest) == 0 && countLeading(sample, isBlank) == len(sample):
			return nil
		case len(rest) == 0 || rest[0] != sample[0]:
			return line
		}
		rest, sample = rest[1:], sample[1:]
	}
	return rest
}

// Normalize removes colour escapes, carriage returns, no-break spaces and trailing whitespace. It also removes the prefix that
// each line shares with the preceding banner: indentation, a timestamp, or the tag that docker, ctest or lit adds.
func Normalize(text io.Reader) io.Reader {
	normalized, pipe := io.Pipe()
	go func() {
		out := bufio.NewWriterSize(pipe, chunkSize)
		lines := bufio.NewScanner(flushingReader{text, out})
		lines.Buffer(make([]byte, chunkSize), MaxDumpSize)
		lines.Split(newLineSplitter())
		colour := regexp.MustCompile("\x1b\\[[0-9;]*[mK]")
		var sample []byte
		for lines.Scan() {
			line := lines.Bytes()
			if bytes.IndexByte(line, 0x1b) >= 0 {
				line = colour.ReplaceAll(line, nil)
			}
			if bytes.Contains(line, []byte("\u00a0")) {
				line = bytes.ReplaceAll(line, []byte("\u00a0"), []byte(" "))
			}
			line = bytes.TrimRight(line, " \t\r")
			stripped := trimLinePrefix(line, sample)
			// A machine code header must have the prefix of its banner. Any additional text before it is corruption.
			if prefix, found := findLinePrefix(line); found && (sample == nil || bytes.Contains(line, []byte(bannerPrefix))) {
				sample, stripped = append(make([]byte, 0, len(prefix)), prefix...), line[len(prefix):]
			}
			_, _ = out.Write(stripped) // Flush returns the error
			_ = out.WriteByte('\n')
		}
		pipe.CloseWithError(cmp.Or(lines.Err(), out.Flush()))
	}()
	return normalized
}

// newLineSplitter splits at "\n", and at "\r" until the first "\n" is seen. After that, a lone "\r" comes from a progress
// display.
func newLineSplitter() bufio.SplitFunc {
	hasNewline := false
	return func(data []byte, atEOF bool) (int, []byte, error) {
		hasNewline = hasNewline || bytes.IndexByte(data, '\n') >= 0
		if !hasNewline {
			if end := bytes.IndexByte(data, '\r'); end >= 0 && (atEOF || end+1 < len(data)) {
				return end + 1, data[:end], nil
			}
		}
		return bufio.ScanLines(data, atEOF)
	}
}

// A flushingReader flushes out before each read, so that no output stays buffered while the read blocks.
type flushingReader struct {
	io.Reader
	out *bufio.Writer
}

func (f flushingReader) Read(p []byte) (int, error) {
	if err := f.out.Flush(); err != nil {
		return 0, err
	}
	return f.Reader.Read(p)
}
