package mir

import (
	"strings"

	"mirstep/mir/source"
)

// A File is a MIR file split into its YAML documents. Each function is parsed on demand.
type File struct {
	Source    *source.Buffer
	Module    Module
	Functions []*Document
	// IsPart is set if the file is only a part of Source.
	IsPart bool
}

// A Document is the unparsed text of one function.
type Document struct {
	Name       string
	source     *source.Buffer
	module     *Module
	nameOffset int // offset of the name in source
	sections   []section
	// isBareBody is set if the input has only instructions, without even a `body:` key.
	isBareBody bool
	// indent is the column of the keys, from 0.
	indent int
}

// A section is one top-level YAML key of a function, with its value.
type section struct {
	key   string
	start int  // offset of the key
	value span // from after the colon to the end of the last line
	text  string
}

// ParseFile splits src into its embedded IR and its functions (MIRParser). It accepts only the subset of YAML that MIR uses,
// because a general YAML parser would take longer than a pass.
// As in llc, the file may have no function.
func ParseFile(src *source.Buffer) (*File, error) { return ParseFilePart(src, 0, len(src.Text)) }

// ParseFilePart is ParseFile for src.Text[start:limit], which consists of whole lines.
func ParseFilePart(src *source.Buffer, start, limit int) (file *File, err error) {
	defer source.RecoverError(&err)
	file = &File{Source: src, IsPart: start > 0}
	text := src.Text[:limit]
	var open *Document
	seen, unnamedCount := map[string]bool{}, 0
	finish := func() {
		if open != nil {
			open.parseName()
			if open.Name == "" {
				open.Name = file.Module.findUnnamedFunction(unnamedCount)
				unnamedCount++
			}
			if seen[open.Name] {
				src.Failf(open.nameOffset, "duplicate function name %q", open.Name)
			}
			seen[open.Name] = true
			file.Functions, open = append(file.Functions, open), nil
		}
	}
	for pos := start; pos < len(text); {
		end := source.LineEnd(text, pos)
		line := text[pos:end]
		switch trimmed := strings.TrimSpace(line); {
		case trimmed == "" || trimmed[0] == '#' || strings.HasPrefix(trimmed, "```"):
		case open == nil && trimmed[0] == ';' && !strings.HasPrefix(trimmed, ";--- "): // a comment before a bare body
		case open == nil && IsBodyLine(trimmed):
			open = &Document{source: src, module: &file.Module}
			end = open.parseBareBody(text, pos)
		case line[0] == '%': // a YAML directive
		case strings.HasPrefix(trimmed, "---") && strings.HasPrefix(strings.TrimSpace(trimmed[3:]), "|"):
			if open != nil || len(file.Functions) > 0 || file.Module.text != "" {
				src.Failf(pos, "LLVM IR can only be the first document")
			}
			body := span{min(end+1, len(text)), findIndentedBlockEnd(text, end, measureIndent(line), false)}
			file.Module, end = parseModule(src, body), body.end
		case strings.HasPrefix(trimmed, "---") || strings.HasPrefix(trimmed, "..."):
			finish()
		default:
			if open == nil {
				open = &Document{source: src, module: &file.Module, indent: measureIndent(line)}
			}
			end = open.parseSection(text, pos, line)
		}
		pos = end + 1
	}
	finish()
	return file, nil
}

func measureIndent(line string) int { return len(line) - len(trimIndent(line)) }

// findIndentedBlockEnd returns the end of the lines that follow the line ending at end and are indented by more than indent. If
// list is set, comments and list items need no such indentation.
func findIndentedBlockEnd(text string, end, indent int, list bool) int {
	for pos := end + 1; pos < len(text); {
		next := source.LineEnd(text, pos)
		line := text[pos:next]
		if indent > 0 {
			line = line[min(measureIndent(line), indent):]
		}
		switch {
		case line == "" || list && line[0] == '#':
		case line[0] == ' ' || line[0] == '\t' || list && (line == "-" || strings.HasPrefix(line, "- ")):
			end = next
		default:
			return end
		}
		pos = next + 1
	}
	return end
}

// parseSection parses the key on line, which is at text[pos:], and returns the end of its value.
func (d *Document) parseSection(text string, pos int, line string) (end int) {
	key, afterColon, found := cutKey(line, measureIndent(line))
	if !found {
		d.source.Failf(pos, "expected a function's key at the start of the line, such as `name:` or `body: |`")
	} else if measureIndent(line) != d.indent {
		d.source.Failf(pos, "the keys of a function must be indented equally: its first key is at column %d", d.indent+1)
	}
	if _, repeated := findSection(d.sections, key); repeated {
		d.source.Failf(pos, "duplicate key %q; functions are separated by `---`", key)
	}
	value := span{pos + afterColon, findIndentedBlockEnd(text, pos+len(line), d.indent, key != "body")}
	d.sections = append(d.sections, section{key, pos, value, value.text(d.source)})
	return value.end
}

// IsBodyLine reports whether line looks like a label, a liveins list or an instruction, and not like a YAML key.
func IsBodyLine(line string) bool {
	first, _, _ := strings.Cut(line, " ")
	return strings.HasPrefix(line, "bb.") || strings.HasPrefix(line, "liveins: $") || strings.Contains(line, " = ") && strings.ContainsAny(line, "%$") || strings.Contains(first, "_") && first == strings.ToUpper(first)
}

// parseBareBody takes the text at start as a body without a header, up to the end of the file, a document marker or a Markdown
// fence.
func (d *Document) parseBareBody(text string, start int) (end int) {
	body := span{start, start}
	for line := range strings.Lines(text[start:]) {
		if strings.HasPrefix(line, "...") || strings.HasPrefix(line, "---") || strings.HasPrefix(strings.TrimSpace(line), "```") {
			break
		}
		body.end += len(line)
	}
	d.sections, d.isBareBody = []section{{"body", start, body, body.text(d.source)}}, true
	return body.end - 1
}

// BareBodyName is the name of a function whose input has only a body.
const BareBodyName = "pasted"

func (d *Document) parseName() {
	name, found := findSection(d.sections, "name")
	if len(d.sections) == 1 && d.sections[0].key == "body" {
		d.Name, d.nameOffset = BareBodyName, d.sections[0].start
		return
	}
	d.Name = parseScalar(name.text)
	if !found || strings.TrimSpace(name.text) == "" {
		d.source.Failf(d.sections[0].start, "this function has no `name:`")
	}
	d.nameOffset = name.value.end - len(strings.TrimLeft(name.text, " \t"))
}

func findSection(sections []section, key string) (section, bool) {
	for _, s := range sections {
		if s.key == key {
			return s, true
		}
	}
	return section{}, false
}
