package loader

import (
	"bytes"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"mirstep/mir"
	"mirstep/mir/dump"
	"mirstep/pipeline/options"
)

// An InputFormat is the file format of an input.
type InputFormat uint8

// The input formats. FormatIR includes bitcode, and FormatLog is a compiler's -print-* output. CheckFormat rejects the others.
const (
	FormatMIR InputFormat = iota
	FormatIR
	FormatLog
	FormatBinary
	FormatAssembly
	FormatJSON
)

// DetectFormat decides by the first line that is specific to one format, and otherwise by the file's name.
// It reads no more of a pipe than it needs, since the compiler that writes to it may hang.
func (s *Stream) DetectFormat() InputFormat {
	d := formatDetector{extension: filepath.Ext(options.TrimCompressionExtension(s.name))}
	for seen, peeked := 0, 0; ; {
		_, err := s.reader.Peek(peeked + 1)
		head, _ := s.reader.Peek(s.reader.Buffered())
		peeked = len(head)
		isComplete := err != nil || len(head) == headSize
		if isBitcode(string(head[:min(len(head), 4)])) {
			return FormatIR
		}
		if !isComplete {
			head = head[:bytes.LastIndexByte(head, '\n')+1]
		}
		for line := range strings.Lines(normalizeLineEndings(removePasteArtifacts(string(head[seen:])))) {
			if format, isCertain := d.readLine(line); isCertain {
				return format
			}
		}
		seen = len(head)
		if isComplete && bytes.IndexByte(head, 0) >= 0 {
			return FormatBinary
		} else if isComplete {
			format := d.guessFormat(err != nil)
			// llc would take the format from the name.
			s.isVerbatim = s.isVerbatim && !(format == FormatIR && d.extension == ".mir")
			return format
		}
	}
}

// isBitcode reports whether data starts with the magic number of bitcode or of its wrapper.
func isBitcode(data string) bool {
	return strings.HasPrefix(data, "BC\xc0\xde") || strings.HasPrefix(data, "\xde\xc0\x17\x0b")
}

// A formatDetector collects the evidence in the first lines of an input.
type formatDetector struct {
	extension string
	// firstCodeLine is the first line that is not empty, a comment or a Markdown fence.
	firstCodeLine                    string
	sawIR, sawAssembly, sawDirective bool
	// A dump's banner and its machine code header have the form of a YAML comment, so the next line of code decides what they are.
	sawCommentedBanner, sawCommentedHeader bool
}

// readLine returns the format of the input, if line settles it.
func (d *formatDetector) readLine(rawLine string) (format InputFormat, isCertain bool) {
	line := strings.TrimRight(strings.TrimLeft(rawLine, quoteBytes), " \t\r\n")
	hasPrefix := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(line, prefix) })
	}
	if len(line) == 0 || hasPrefix("```") {
		return 0, false
	}
	has := func(text string) bool { return strings.Contains(line, text) }
	isHeader := hasPrefix(dump.MachineHeaderPrefix)
	hasDumpLine := isHeader || strings.IndexByte(line, '"') < 0 && (has("*** IR Dump ") || has(dump.MachineHeaderPrefix))
	switch {
	// "#12 " is docker's prefix, and "# | " lit's.
	case line[0] == '#' && !hasPrefix("# | ") && (len(line) == 1 || line[1]-'0' > 9):
		d.sawCommentedBanner, d.sawCommentedHeader = d.sawCommentedBanner || hasDumpLine && hasPrefix("# *** "), d.sawCommentedHeader || isHeader
		return 0, false
	case line[0] == ';':
		d.sawDirective, d.sawIR = d.sawDirective || has(string(options.RunKeyword)), d.sawIR || hasPrefix("; ModuleID")
		isInIRFile := d.extension == ".ll" && (d.sawIR || d.sawDirective)
		return FormatLog, hasDumpLine && hasPrefix("; *** ") && !isInIRFile && (d.extension != ".mir" || d.firstCodeLine == "")
	case hasDumpLine && !(d.extension == ".ll" && d.sawIR) && !(mir.IsBodyLine(line) && has("; ")):
		return FormatLog, true
	case !d.sawIR && (hasPrefix("--- |") || hasPrefix("body:") && (has("|") || rawLine[0] == 'b')):
		return FormatMIR, true
	case d.sawCommentedHeader && !yamlLinePattern().MatchString(line):
		return FormatLog, true
	}
	if d.firstCodeLine == "" {
		d.firstCodeLine = line
	}
	d.sawCommentedBanner, d.sawCommentedHeader = false, false
	d.sawIR = d.sawIR || hasPrefix("define ") && has("@") || hasPrefix("target triple")
	d.sawAssembly = d.sawAssembly || line[0] == '.' && assemblyDirectivePattern().MatchString(line)
	return 0, false
}

var (
	yamlLinePattern          = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(---|\.\.\.|- |['"]?\w+['"]?\s*:)`) })
	assemblyDirectivePattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\.(text|file|section|globl|p2align|amdgcn_target|intel_syntax|version|build_version)\b`)
	})
	jsonStartPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\[\s*)?(\{\s*("|$)|$)`) })
)

// guessFormat returns the format of an input in which no line has settled it. hasEnded is true if every line has been read.
func (d *formatDetector) guessFormat(hasEnded bool) InputFormat {
	isFragment := isFragmentLine(d.firstCodeLine) || strings.HasPrefix(d.firstCodeLine, "name:")
	switch {
	case d.sawIR && !(d.extension == ".mir" && strings.HasPrefix(d.firstCodeLine, "---")) || options.HasIRExtension(d.extension):
		return FormatIR
	case d.extension == ".mir":
		return FormatMIR
	case slices.Contains([]string{".s", ".S", ".asm", ".ptx"}, d.extension) || hasEnded && d.sawAssembly && !isFragment:
		return FormatAssembly
	case d.extension == ".json" || d.extension == ".jsonl" || hasEnded && d.firstCodeLine != "" && jsonStartPattern().MatchString(d.firstCodeLine):
		return FormatJSON
	case isFragment && (hasEnded || d.extension != ".log"):
		return FormatMIR
	case !hasEnded || d.sawCommentedBanner || d.sawCommentedHeader || d.extension == ".log" || d.extension == ".txt":
		return FormatLog // a log may start with other output
	}
	return FormatMIR
}

// isFragmentLine reports whether line can start a function's body, in the syntax of MIR or of a dump.
func isFragmentLine(line string) bool { return mir.IsBodyLine(line) || startsDumpFragment(line) }

// archiveFormats lists the magic numbers of binary files that may contain an input, with the command that extracts it.
var archiveFormats = []struct{ magic, name, command string }{
	{"\xfd7zXZ\x00", "compressed with xz", "xzcat FILE | mirstep -"},
	{"BZh", "compressed with bzip2", "bzcat FILE | mirstep -"},
	{"PK\x03\x04", "a zip archive", "unzip -p FILE MEMBER | mirstep -"},
}

// CheckFormat returns an error that says what the stream is and what to pass instead, unless mirstep reads format.
func (s *Stream) CheckFormat(format InputFormat) error {
	head, _ := s.reader.Peek(s.reader.Buffered())
	has := func(text string) bool { return bytes.Contains(head, []byte(text)) }
	const useCommand = "pass the command that compiles it, as in `mirstep -- clang -O2 -c f.c`, or its .ll or .mir file"
	switch {
	case format == FormatAssembly:
		return fmt.Errorf("%s is assembly, which has no passes to step through: %s", s.name, useCommand)
	case format == FormatJSON && has(`"directory"`) && has(`"file"`):
		return fmt.Errorf("%s is a JSON compilation database: pass the command of one of its entries, as in `mirstep -- clang -O2 -c f.c`", s.name)
	case format == FormatJSON && has(`"step"`) && has(`"pass"`):
		return fmt.Errorf("%s is JSON from `mirstep trace -json`, which cannot be opened: pass the input that was traced", s.name)
	case format == FormatJSON:
		return fmt.Errorf("%s is JSON: pass a .mir or .ll file, a -print-after-all log, or a compile command, as in `mirstep -- clang -O2 -c f.c`", s.name)
	case format != FormatBinary:
		return nil
	case bytes.HasPrefix(head, []byte("\x7fELF")):
		return fmt.Errorf("%s is not a text file, but an ELF object: %s", s.name, useCommand)
	}
	for _, archive := range archiveFormats {
		if bytes.HasPrefix(head, []byte(archive.magic)) {
			return fmt.Errorf("%s is %s: decompress it, as in `%s`", s.name, archive.name, archive.command)
		}
	}
	return fmt.Errorf("%s is not a text file: extract the input from it, or save it as UTF-8", s.name)
}
