package mir

import (
	"io"
	"strings"

	"mirstep/mir/source"
)

// A FileWriter writes the text around a file's functions: the embedded IR of a MIR file, or the rest of an IR module. Call its
// methods in source order. An IR function that is skipped is copied verbatim.
type FileWriter struct {
	file          *File
	hasStarted    bool
	writtenOffset int
}

// NewWriter returns a writer at the start of the file.
func (f *File) NewWriter() *FileWriter { return &FileWriter{file: f} }

// A SourceRange is the range of a function in its file.
type SourceRange span

// SourceRange returns the range of f for FileWriter.WriteTextBefore. It is empty for MIR.
func (f *Function) SourceRange() SourceRange {
	if f.ir == nil {
		return SourceRange{}
	}
	return SourceRange{f.nameOffset, f.ir.endOffset}
}

// WriteTextBefore writes the text between the previous function and function.
func (fr *FileWriter) WriteTextBefore(out io.Writer, function SourceRange) (err error) {
	if fr.file.IsIR() {
		_, err = io.WriteString(out, stripCheckDirectives(fr.file.Source.Text[min(fr.writtenOffset, function.start):function.start]))
		fr.writtenOffset = function.end
	} else if !fr.hasStarted {
		_, err = fr.file.Module.WriteTo(out)
	}
	fr.hasStarted = true
	return err
}

// WriteTrailer writes the text after the last function.
func (fr *FileWriter) WriteTrailer(out io.Writer) (err error) {
	if fr.file.IsIR() {
		_, err = io.WriteString(out, stripCheckDirectives(fr.file.Source.Text[fr.writtenOffset:]))
	}
	return err
}

// stripCheckDirectives removes comment lines such as "; CHECK: …" from ir. In the output, a CHECK line would match itself.
func stripCheckDirectives(ir string) string {
	var stored strings.Builder
	copied := 0
	for at := strings.IndexByte(ir, ';'); at >= 0; {
		start, end := strings.LastIndexByte(ir[:at], '\n')+1, min(source.LineEnd(ir, at)+1, len(ir))
		word, _, _ := strings.Cut(strings.TrimLeft(ir[at:end], "; \t"), " ")
		if trimIndent(ir[start:at]) == "" && strings.Contains(word, ":") {
			stored.WriteString(ir[copied:start])
			copied = end
		}
		at = strings.IndexByte(ir[end:], ';')
		if at >= 0 {
			at += end
		}
	}
	if copied == 0 {
		return ir
	}
	return stored.String() + ir[copied:]
}

// WriteTo writes the embedded IR as a YAML document, if there is any.
func (m *Module) WriteTo(out io.Writer) (int64, error) {
	if m.text == "" {
		return 0, nil
	}
	return io.Copy(out, io.MultiReader(strings.NewReader("--- |\n"), strings.NewReader(stripCheckDirectives(m.text)), strings.NewReader("\n...\n")))
}
