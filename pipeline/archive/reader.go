package archive

import (
	"encoding/binary"
	"io"
	"slices"
	"strings"
	"sync"

	"mirstep/mir"
	"mirstep/mir/dump"
	"mirstep/mir/source"
	"mirstep/pipeline/logs"
)

// A Reader reads the parts of a recording on demand. It is safe for concurrent use.
type Reader struct {
	chunkReader
	size  int64
	index index
	// functionsByTitle holds indices into index.functions.
	functionsByTitle map[string]int
	readRuns         func() (*runList, error)
	// moduleReaders maps the text of a module to a memoized function that parses it.
	moduleReaders sync.Map
}

// Open reads the index of the recording in file, which has size bytes. name is the file's name in errors.
func Open(name string, file io.ReaderAt, size int64) (*Reader, error) {
	r := &Reader{chunkReader: chunkReader{name: name, file: file}, size: size}
	r.readRuns = sync.OnceValues(r.decodeRuns)
	if err := r.checkHeader(); err != nil {
		return nil, err
	}
	indexChunk, err := r.readTrailer()
	if err != nil {
		return nil, err
	}
	if err := r.readIndex(indexChunk); err != nil {
		return nil, err
	}
	if err := r.checkIndex(indexChunk.offset); err != nil {
		return nil, err
	}
	return r, nil
}

func (r *Reader) checkHeader() error {
	header, err := r.readAt(0, min(r.size, int64(headerSize)))
	if err != nil {
		return err
	}
	switch start := string(header[:min(len(header), len(magic))]); {
	case !strings.HasPrefix(magic, start) && strings.HasPrefix(start, Signature):
		return r.newError(int64(len(Signature)), "the recording's line endings were converted: transfer it as a binary file")
	case !strings.HasPrefix(magic, start):
		return r.newError(0, "the file does not start with the signature of a recording")
	case len(header) < headerSize:
		return r.newError(r.size, "the recording is truncated: it ends within its header")
	case r.size > MaxFileSize:
		return r.newError(MaxFileSize, "the recording exceeds the limit of %d GiB", MaxFileSize>>30)
	}
	switch version := binary.LittleEndian.Uint32(header[len(magic):]); {
	case version == 0:
		return r.newError(int64(len(magic)), "the recording is corrupt: there is no format version 0")
	case version > Version:
		return r.newError(int64(len(magic)), "the recording has format version %d, and this mirstep reads up to version %d: install a newer release", version, Version)
	}
	return nil
}

// readTrailer returns the chunk of the index, which precedes the trailer.
func (r *Reader) readTrailer() (chunk, error) {
	offset := r.size - int64(trailerSize)
	trailer, err := r.readAt(offset, int64(trailerSize)) // the header is as long
	if err != nil {
		return chunk{}, err
	} else if offset < int64(headerSize) || !strings.HasSuffix(string(trailer), endMarker) {
		return chunk{}, r.newError(r.size, "the recording is truncated, or data was appended: it does not end with its index")
	}
	readField := func(n int) uint32 { return binary.LittleEndian.Uint32(trailer[4*n:]) }
	k := chunk{offset: offset - int64(readField(0)), length: int64(readField(0)), contentSize: int64(readField(1)), checksum: readField(2)}
	if k.offset < int64(headerSize) {
		return chunk{}, r.newError(offset, "the recording is corrupt: its index of %d bytes does not fit in the file", k.length)
	}
	return k, nil
}

func (r *Reader) readIndex(k chunk) error {
	content, err := r.decompress(k)
	if err != nil {
		return err
	}
	var sections []section
	if err := decode(content, nil, func(c *coder) { c.codeSections(&sections) }); err != nil {
		return r.newError(k.offset, "the index is invalid: %v", err)
	}
	for _, layout := range sectionLayouts {
		n := slices.IndexFunc(sections, func(s section) bool { return s.name == layout.name })
		if n < 0 {
			return r.newError(k.offset, "the index lacks the section %s", layout.name)
		}
		if err := decode(sections[n].payload, r.index.chunks, func(c *coder) { layout.code(c, &r.index) }); err != nil {
			return r.newError(k.offset, "the section %s of the index is invalid: %v", layout.name, err)
		}
	}
	return nil
}

// checkIndex checks the entries of the index, which starts at offset, against each other, and sets functionsByTitle.
func (r *Reader) checkIndex(offset int64) error {
	// Entries that share their data would multiply a reader's memory. The sums exclude that.
	var totalLength, totalStepSize int64
	for _, k := range r.index.chunks {
		totalLength += k.length
		if k.offset < int64(headerSize) || k.offset+k.length > offset {
			return r.newError(offset, "the recording is corrupt: its index lists a chunk of %d bytes at byte %d, which is not between the header and the index", k.length, k.offset)
		}
	}
	if totalLength != offset-int64(headerSize) {
		return r.newError(offset, "the recording is corrupt: its index lists chunks of %d bytes, but %d precede it", totalLength, offset-int64(headerSize))
	}
	var modules []text
	r.functionsByTitle = make(map[string]int, len(r.index.functions))
	for n, f := range r.index.functions {
		title := f.Title()
		if _, isListed := r.functionsByTitle[title]; isListed {
			return r.newError(offset, "the index lists @%s twice", title)
		}
		r.functionsByTitle[title], totalStepSize = n, totalStepSize+f.steps.size
		if f.module != nil {
			modules = append(modules, *f.module)
		}
	}
	var stopSize int64
	for _, stop := range r.index.stops {
		for _, file := range stop.files {
			stopSize += file.size
		}
	}
	return r.checkTotalSizes(offset, totalStepSize, stopSize, modules)
}

// checkTotalSizes checks what stays in memory against the file's size: records of recordSize bytes, texts of textSize bytes, and
// sharedTexts, of which equal ones are read once.
func (r *Reader) checkTotalSizes(offset, recordSize, textSize int64, sharedTexts []text) error {
	isCounted := map[text]bool{}
	for _, t := range sharedTexts {
		if !isCounted[t] {
			textSize, isCounted[t] = textSize+t.size, true
		}
	}
	if recordSize > maxContentRatio*r.size || textSize > maxTextRatio*r.size {
		return r.newError(offset, "records of %d bytes and texts of %d bytes exceed the limits of %d and %d times the size of the file", recordSize, textSize, maxContentRatio, maxTextRatio)
	}
	return nil
}

// readRecords runs code on the data at e. description names the records in an error.
func (r *Reader) readRecords(e extent, description string, code func(*coder)) error {
	k := r.index.chunks[e.chunk]
	content, err := r.readContent(k)
	if err != nil {
		return err
	}
	if err := decode(content[e.offset:][:e.size], r.index.chunks, code); err != nil {
		return r.newError(k.offset, "%s is invalid: %v", description, err)
	}
	return nil
}

func (r *Reader) readText(t text) (string, error) {
	return r.chunkReader.readText(r.index.chunks[t.pieces.chunk], t)
}

// Metadata describes the compilation. The caller must not modify what it refers to.
func (r *Reader) Metadata() Metadata { return r.index.metadata }

// Functions lists the titles of the functions, in the compiler's order.
func (r *Reader) Functions() []string {
	titles := make([]string, len(r.index.functions))
	for n := range titles {
		titles[n] = r.index.functions[n].Title()
	}
	return titles
}

// Identify returns the function with the given title.
func (r *Reader) Identify(title string) (logs.Function, bool) {
	if n, found := r.functionsByTitle[title]; found {
		return r.index.functions[n].Function, true
	}
	return logs.Function{}, false
}

// ReadSteps returns the steps of the function with the given title, or nil if there is none. It reads no dump.
func (r *Reader) ReadSteps(title string) ([]logs.Step, error) {
	n, found := r.functionsByTitle[title]
	if !found {
		return nil, nil
	}
	var records []stepRecord
	err := r.readRecords(r.index.functions[n].steps, "the list of steps of @"+title, func(c *coder) { c.codeSteps(&records, &r.index.passes) })
	if err != nil {
		return nil, err
	}
	steps := make([]logs.Step, len(records))
	for n, record := range records {
		step := &steps[n]
		*step = logs.Step{Pass: record.pass, Occurrence: record.occurrence, IsRepeated: record.isRepeated, LacksDump: record.lacksDump, HasGap: record.hasGap, MergedPasses: record.mergedPasses}
		if record.pass == nil {
			step.Pass = logs.InputPass
		}
		if record.after == nil {
			step.After = steps[n-1].After
		} else {
			step.After = r.newDump(*record.after, record.isMachineCode)
		}
		step.Before = steps[max(n-1, 0)].After
	}
	return steps, nil
}

func (r *Reader) newDump(t text, isMachineCode bool) logs.Dump {
	syntax := dump.IR
	if isMachineCode {
		syntax = dump.Machine
	}
	return logs.NewStoredDump(func() (string, error) {
		value, err := r.readText(t)
		if err == nil && strings.HasPrefix(value, dump.MachineHeaderPrefix) != isMachineCode {
			return "", r.newError(r.index.chunks[t.pieces.chunk].offset, "a dump does not have the syntax that its step states")
		}
		return value, err
	}, t.size, t.hash, syntax)
}

// ReadModule parses the IR that has the attributes of the function with the given title. It returns nil if there is none.
func (r *Reader) ReadModule(title string) (*mir.Module, error) {
	n, found := r.functionsByTitle[title]
	if !found || r.index.functions[n].module == nil {
		return nil, nil
	}
	module := *r.index.functions[n].module
	read, _ := r.moduleReaders.LoadOrStore(module, sync.OnceValues(func() (*mir.Module, error) {
		src, err := r.readSource(module)
		if err != nil {
			return nil, err
		}
		return new(mir.ParseModule(src)), nil
	}))
	return read.(func() (*mir.Module, error))()
}

// ReadMIRInput returns the compiler's input if that is MIR, or else nil.
func (r *Reader) ReadMIRInput() (*source.Buffer, error) {
	if r.index.mirInput == nil {
		return nil, nil
	}
	return r.readSource(*r.index.mirInput)
}

// ReadStops returns all stops.
func (r *Reader) ReadStops() (stops []Stop, err error) {
	for _, entry := range r.index.stops {
		files, err := r.readTexts(entry.files)
		if err != nil {
			return nil, err
		}
		stops = append(stops, Stop{entry.flag, files})
	}
	return stops, nil
}

// ReadStopFiles returns the Files of the Stop with the given flag, or nil if there is none.
func (r *Reader) ReadStopFiles(flag string) ([]string, error) {
	if n := slices.IndexFunc(r.index.stops, func(stop stopEntry) bool { return stop.flag == flag }); n >= 0 {
		return r.readTexts(r.index.stops[n].files)
	}
	return nil, nil
}

func (r *Reader) readTexts(texts []text) (values []string, err error) {
	for _, t := range texts {
		value, err := r.readText(t)
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, nil
}

func (r *Reader) readSource(t text) (*source.Buffer, error) {
	value, err := r.readText(t)
	if err != nil {
		return nil, err
	}
	return &source.Buffer{Name: r.name, Text: value}, nil
}
