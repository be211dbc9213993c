package archive

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/zstd"

	"mirstep/mir/dump"
	"mirstep/mir/source"
	"mirstep/pipeline/logs"
	"mirstep/pipeline/tracer"
)

// A Function is one compilation of a function, for a Writer.
type Function struct {
	logs.Function
	Steps []logs.Step
	// Module is the IR that has the function's attributes, or nil.
	Module *source.Buffer
	// Traces holds the traced runs of passes on the function.
	Traces []*Trace
}

// A Stop is the output of the compiler under Flag, which ends it within the back end: one MIR file for each kind of its jobs.
type Stop struct {
	Flag  string
	Files []string
}

// A Writer writes a recording in one pass. It holds one dump and two chunks in memory at a time.
type Writer struct {
	chunkWriter
	index index
	// The lists of steps have chunks of their own, so that listing all functions decompresses no dump.
	texts, stepLists chunkBuffer
	// modules holds each module that has been stored, since most functions share theirs.
	modules      map[*source.Buffer]*text
	traceEntries map[tracer.Run]*traceEntry
}

// NewWriter starts a recording. The file is valid once Finish has succeeded.
func NewWriter(out io.Writer, metadata Metadata) *Writer {
	w := &Writer{index: index{metadata: metadata}, modules: map[*source.Buffer]*text{}, traceEntries: map[tracer.Run]*traceEntry{}}
	w.out, w.texts.writer, w.stepLists.writer = out, &w.chunkWriter, &w.chunkWriter
	w.encoder, w.err = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedBetterCompression), zstd.WithEncoderConcurrency(1), zstd.WithEncoderCRC(false))
	w.write(binary.LittleEndian.AppendUint32([]byte(magic), Version))
	return w
}

// addRecords stores in buffer what code writes. description names the records in an error.
func (w *Writer) addRecords(buffer *chunkBuffer, description string, code func(*coder)) extent {
	return buffer.addData(w.encodeRecords(description, code))
}

func (w *Writer) encodeRecords(description string, code func(*coder)) []byte {
	data, err := encode(code)
	if err != nil {
		w.err = cmp.Or(w.err, fmt.Errorf("a recording cannot hold %s: %w", description, err))
	}
	return data
}

// addModule stores a module or a MIR file in a chunk of its own, which only stepping into a pass reads. module may be nil.
func (w *Writer) addModule(module *source.Buffer) *text {
	if module != nil && w.modules[module] == nil {
		buffer := chunkBuffer{writer: &w.chunkWriter}
		w.modules[module] = new(buffer.addText(module.Text))
		buffer.flush()
	}
	return w.modules[module]
}

// Size returns the number of bytes so far.
func (w *Writer) Size() int64 { return w.offset }

// SetMIRInput stores the compiler's input, if that is MIR.
func (w *Writer) SetMIRInput(input *source.Buffer) { w.index.mirInput = w.addModule(input) }

// AddStop stores the files of stop.
func (w *Writer) AddStop(stop Stop) {
	entry := stopEntry{flag: stop.Flag}
	for _, file := range stop.Files {
		entry.files = append(entry.files, w.texts.addText(file))
		w.texts.textSize += int64(len(file)) // a reader counts a file for each stop that has it
	}
	w.index.stops = append(w.index.stops, entry)
}

// AddFunction reads the dumps of f, and stores them with its traces.
func (w *Writer) AddFunction(f Function) error {
	records, traces := make([]stepRecord, len(f.Steps)), slices.Clone(f.Traces)
	for n, step := range f.Steps {
		records[n] = stepRecord{pass: step.Pass, occurrence: step.Occurrence, isRepeated: step.IsRepeated, lacksDump: step.LacksDump, hasGap: step.HasGap, mergedPasses: step.MergedPasses}
		if step.Pass == logs.InputPass {
			records[n].pass = nil
		}
		if n == 0 || step.After.Hash != f.Steps[n-1].After.Hash {
			after, err := step.After.Read()
			if err != nil || w.err != nil {
				return cmp.Or(err, w.err)
			}
			records[n].after, records[n].isMachineCode = new(w.texts.addText(after)), step.After.Syntax == dump.Machine
		}
		// A trace shares most lines with the dumps around it, so it goes into their chunk.
		if len(traces) > 0 && traces[0].Pass.Name == step.Pass.Name && traces[0].PassOccurrence == step.Occurrence {
			w.addTrace(traces[0])
			traces = traces[1:]
		}
	}
	for _, trace := range traces {
		w.addTrace(trace)
	}
	steps := w.addRecords(&w.stepLists, "the steps of @"+f.Title(), func(c *coder) { c.codeSteps(&records, &w.index.passes) })
	w.index.functions = append(w.index.functions, functionEntry{f.Function, steps, w.addModule(f.Module)})
	return w.err
}

func (w *Writer) addTrace(trace *Trace) {
	edits := w.encodeRecords(describeTrace(trace.Run), func(c *coder) { c.codeTrace(trace) })
	entry := &traceEntry{before: w.texts.addText(trace.Before), after: w.texts.addText(trace.After)}
	entry.edits = w.texts.appendData(edits)
	w.traceEntries[trace.Run] = entry
}

func describeTrace(run tracer.Run) string {
	return fmt.Sprintf("the trace of %s on @%s", run.Pass, run.Function)
}

// Finish writes the index. runs lists the runs of machine passes in the compiler's order, and includes those of all traces.
func (w *Writer) Finish(runs []tracer.Run) error {
	if len(w.traceEntries) > 0 {
		records := make([]runRecord, len(runs))
		for n, run := range runs {
			records[n] = runRecord{run, w.traceEntries[run]}
		}
		w.index.runs = new(w.addRecords(&w.stepLists, "the list of runs", func(c *coder) { c.codeRuns(&records, &w.index.passes) }))
	}
	w.texts.flush()
	w.stepLists.flush()
	w.index.chunks = w.chunks
	var sections []section
	for _, layout := range sectionLayouts {
		sections = append(sections, section{layout.name, string(w.encodeRecords("the section "+layout.name, func(c *coder) { layout.code(c, &w.index) }))})
	}
	w.writeIndex(sections)
	return w.err
}

// writeIndex ends the file with the chunk of sections and the trailer.
func (w *Writer) writeIndex(sections []section) {
	written := w.writeChunk(w.encodeRecords("its index", func(c *coder) { c.codeSections(&sections) }), 0)
	var trailer []byte
	for _, field := range []uint32{uint32(written.length), uint32(written.contentSize), written.checksum} {
		trailer = binary.LittleEndian.AppendUint32(trailer, field)
	}
	w.write(append(trailer, endMarker...))
}
