package archive

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// expectLocatedError checks that reading file gives an Error within it whose message has phrase.
func expectLocatedError(t *testing.T, name string, file []byte, phrase string) {
	t.Helper()
	err := readEverything(file)
	if located, isLocated := errors.AsType[*Error](err); !isLocated || located.Name != sampleName || located.Offset < 0 || located.Offset > int64(len(file)) || !strings.Contains(err.Error(), phrase) {
		t.Fatalf("%s: expected a located error with %q, but got %v", name, phrase, err)
	}
}

func TestEveryTruncationIsALocatedError(t *testing.T) {
	file := writeSample(t, generateSample(1, 2, 10))
	for size := range file {
		expectLocatedError(t, fmt.Sprint(size, " bytes"), file[:size], fmt.Sprintf("byte %d: the recording is truncated", size))
	}
}

func TestEveryFlippedBitIsALocatedError(t *testing.T) {
	file := writeSample(t, generateSample(1, 2, 10))
	for offset := range file {
		corrupt := slices.Clone(file)
		corrupt[offset] ^= 1 << (offset % 8)
		expectLocatedError(t, fmt.Sprint("byte ", offset), corrupt, "")
	}
}

func TestHeaderErrorsNameTheirCause(t *testing.T) {
	file := writeSample(t, generateSample(1, 1, 10))
	expectLocatedError(t, "version 2", slices.Concat([]byte(magic), []byte{2, 0, 0, 0}, []byte("anything")), "format version 2, and this mirstep reads up to version 1: install a newer release")
	expectLocatedError(t, "to LF", bytes.ReplaceAll(file, []byte("\r\n"), []byte("\n")), "line endings were converted")
	expectLocatedError(t, "to CRLF", bytes.ReplaceAll(file, []byte("\n"), []byte("\r\n")), "line endings were converted")
	expectLocatedError(t, "appended", append(slices.Clone(file), '\n'), "data was appended")
	expectLocatedError(t, "text", []byte("<html>not found</html>"), "does not start with the signature")
}

// An unpackedFile is a recording without compression and checksums, so that a change of it reaches the checks behind those.
type unpackedFile struct {
	contents [][]byte
	sections []section
}

func unpackFile(file []byte) (u unpackedFile) {
	r := mustSucceed(openBytes(file))
	for _, k := range r.index.chunks {
		u.contents = append(u.contents, []byte(mustSucceed(r.decompress(k))))
	}
	mustSucceed(0, decode(mustSucceed(r.decompress(mustSucceed(r.readTrailer()))), nil, func(c *coder) { c.codeSections(&u.sections) }))
	return u
}

// pack returns the file of u. editChunks, if not nil, can change the table of chunks.
func (u unpackedFile) pack(editChunks func([]chunk)) []byte {
	var file bytes.Buffer
	w := NewWriter(&file, Metadata{})
	for _, content := range u.contents {
		w.chunks = append(w.chunks, w.writeChunk(content, 0))
	}
	if editChunks != nil {
		editChunks(w.chunks)
	}
	table := mustSucceed(encode(func(c *coder) { c.codeList(&w.chunks, c.codeChunk) }))
	w.writeIndex(append([]section{{"chunks", string(table)}}, u.sections[min(1, len(u.sections)):]...))
	return file.Bytes()
}

// rewriteIndex returns file with the index that edit makes of its own.
func rewriteIndex(file []byte, edit func(*index)) []byte {
	u, x := unpackFile(file), mustSucceed(openBytes(file)).index
	edit(&x)
	for n, layout := range sectionLayouts {
		u.sections[n].payload = string(mustSucceed(encode(func(c *coder) { layout.code(c, &x) })))
	}
	return u.pack(nil)
}

func TestUnknownSectionIsSkipped(t *testing.T) {
	u := unpackFile(writeSample(t, generateSample(1, 2, 10)))
	u.sections = slices.Insert(u.sections, 2, section{"assembly", "of a later release"})
	if err := readEverything(u.pack(nil)); err != nil {
		t.Error(err)
	}
}

func TestInconsistentIndexIsALocatedError(t *testing.T) {
	file := writeSample(t, generateSample(1, 2, 10))
	for phrase, edit := range map[string]func(*index){
		"lists @f0 twice":                 func(x *index) { x.functions = append(x.functions, x.functions[0]) },
		"outside the chunks":              func(x *index) { x.functions[0].steps.offset = 1 << 20 },
		"the number of a pass":            func(x *index) { x.passes.values = nil },
		"it ends within":                  func(x *index) { x.functions[0].steps.size = 3 },
		"data follows its last record":    func(x *index) { x.functions[0].steps.size++ },
		"exceeds the limit of 1024 times": func(x *index) { x.mirInput = &text{size: maxTextSize} },
		"the size and the hash":           func(x *index) { x.mirInput = &text{size: 1} },
		"a piece of a text lies outside":  func(x *index) { x.mirInput = &text{pieces: *x.runs, size: 1} },
		"times the size of the file": func(x *index) {
			for n := range 20_000 {
				f := x.functions[0]
				f.Name, f.steps.size = fmt.Sprint("g", n), x.chunks[f.steps.chunk].contentSize-f.steps.offset
				x.functions = append(x.functions, f)
			}
		},
	} {
		expectLocatedError(t, phrase, rewriteIndex(file, edit), phrase)
	}
	u := unpackFile(file)
	u.sections = u.sections[:2]
	expectLocatedError(t, "two sections", u.pack(nil), "lacks the section passes")
}

func TestDecompressionBombIsALocatedError(t *testing.T) {
	u := unpackFile(writeSample(t, generateSample(1, 2, 10)))
	expectLocatedError(t, "stated size", u.pack(func(chunks []chunk) { chunks[0].contentSize = maxContentSize }), "exceeds the limit of 64 times its length")
	size := len(u.contents[0])
	u.contents[0] = append(u.contents[0], make([]byte, 16<<20)...)
	expectLocatedError(t, "actual size", u.pack(func(chunks []chunk) { chunks[0].contentSize = int64(size) }), "does not decompress to its")
	expectLocatedError(t, "overlap", u.pack(func(chunks []chunk) { chunks[1] = chunks[0] }), "the recording is corrupt")
	u.sections[3].payload = string(binary.AppendUvarint(nil, maxListLength))
	expectLocatedError(t, "list length", u.pack(nil), "it ends within a list")
}

func checkErrorIsLocated(t *testing.T, file []byte) {
	if err := readEverything(file); err != nil {
		expectLocatedError(t, "fuzzed file", file, "")
	}
}

// FuzzReader reads file as it is, and then the recording that has the given index and chunks, with valid checksums.
func FuzzReader(f *testing.F) {
	for seed := range uint64(6) {
		s := generateSample(seed, 1, 3)
		s.mirInput, s.stops, s.functions[0].Module = nil, nil, nil
		file := writeSample(f, s)
		u := unpackFile(file)
		f.Add(file, mustSucceed(encode(func(c *coder) { c.codeSections(&u.sections) })), u.contents[0], u.contents[1])
	}
	f.Fuzz(func(t *testing.T, file, sections, texts, stepLists []byte) {
		checkErrorIsLocated(t, file)
		u := unpackedFile{contents: [][]byte{texts, stepLists}}
		if decode(string(sections), nil, func(c *coder) { c.codeSections(&u.sections) }) == nil {
			checkErrorIsLocated(t, u.pack(nil))
		}
	})
}
