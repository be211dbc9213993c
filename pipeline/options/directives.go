package options

import (
	"slices"
	"strings"

	"mirstep/mir/source"
)

// A Keyword starts a lit directive.
type Keyword string

// The keywords that mirstep interprets.
const (
	RunKeyword         Keyword = "RUN:"
	XFailKeyword       Keyword = "XFAIL:"
	RequiresKeyword    Keyword = "REQUIRES:"
	UnsupportedKeyword Keyword = "UNSUPPORTED:"
	defineKeyword      Keyword = "DEFINE:"
	redefineKeyword    Keyword = "REDEFINE:"
	endKeyword         Keyword = "END."
)

var keywords = []Keyword{RunKeyword, XFailKeyword, RequiresKeyword, UnsupportedKeyword, endKeyword, "ALLOW_RETRIES:", defineKeyword}

// scanDirectives returns what follows keyword on each line of text on which it is the first keyword.
func scanDirectives(src *source.Buffer, text string, keyword Keyword) (found []source.LocatedString) {
	for end := 0; ; {
		skipped := strings.Index(text[end:], string(keyword))
		if skipped < 0 {
			return found
		}
		start := end + skipped
		before := text[strings.LastIndexByte(text[:start], '\n')+1 : start]
		start += len(keyword)
		value, _, _ := strings.Cut(text[start:], "\n")
		end = start + len(value)
		if !slices.ContainsFunc(keywords, func(other Keyword) bool { return strings.Contains(before, string(other)) }) {
			found = append(found, source.LocatedString{Value: strings.TrimRight(value, " \t"), Source: src, Offset: start})
		}
	}
}

// A directive is a RUN, DEFINE or REDEFINE line with its continuations.
type directive struct {
	keyword Keyword
	// start is the text of its first line.
	start source.LocatedString
	text  splicedText
}

// listScriptDirectives returns the directives of src up to its last RUN line, in order. With an error, the last one is incomplete.
func listScriptDirectives(src *source.Buffer) (directives []directive, err error) {
	var lines []directive
	for _, line := range FindDirectives(src, RunKeyword) {
		lines = append(lines, directive{keyword: RunKeyword, start: line})
	}
	if len(lines) == 0 {
		return nil, nil
	}
	for _, line := range scanDirectives(src, src.Text[:lines[len(lines)-1].start.Offset], defineKeyword) {
		lines = append(lines, directive{keyword: defineKeyword, start: line})
		if strings.HasSuffix(src.Text[:line.Offset], string(redefineKeyword)) {
			lines[len(lines)-1].keyword = redefineKeyword
		}
	}
	slices.SortFunc(lines, func(a, b directive) int { return a.start.Offset - b.start.Offset })
	for len(lines) > 0 {
		d := lines[0]
		for continues := true; continues; lines = lines[1:] {
			if len(lines) == 0 || lines[0].keyword != d.keyword {
				return append(directives, d), d.start.Errorf("this %s line ends with a backslash but has no continuation line", strings.TrimSuffix(string(d.keyword), ":"))
			}
			piece := substituteLineNumbers(lines[0].start)
			piece.Value, continues = strings.CutSuffix(piece.Value, `\`)
			if d.keyword == RunKeyword {
				d.text = append(d.text, piece)
				continue
			}
			// The lines of a definition are joined with one space.
			d.text = append(d.text, splicedText{piece}.trimSpace()...)
			piece.Value = " "
			d.text = append(d.text, piece)
		}
		directives = append(directives, d)
	}
	return directives, nil
}

// FindDirectives returns the rest of each line of src that has keyword. As in lit's parseIntegratedTestScriptCommands,
// anything may precede the keyword, and a line that ends with "END." is the last.
func FindDirectives(src *source.Buffer, keyword Keyword) []source.LocatedString {
	found := scanDirectives(src, src.Text, keyword)
	if len(found) == 0 {
		return nil
	}
	last := found[len(found)-1].Offset
	for _, end := range scanDirectives(src, src.Text[:strings.LastIndexByte(src.Text[:last], '\n')+1], endKeyword) {
		if end.Value == "" {
			return slices.DeleteFunc(found, func(directive source.LocatedString) bool { return directive.Offset > end.Offset })
		}
	}
	return found
}
