package pane

import (
	"os"
	"path/filepath"
	"strings"

	"mirstep/mir"
	"mirstep/ui/style"
)

// A sourceCache maps the path of a source file to its lines, or to nil if the file cannot be read.
type sourceCache map[string][]string

// formatLine returns location, followed by the text of its line if the file is readable.
func (c sourceCache) formatLine(location mir.SourceLocation) style.Line {
	path := location.File
	if !filepath.IsAbs(path) {
		path = filepath.Join(location.Directory, path)
	}
	lines, isCached := c[path]
	if !isCached {
		lines = readSourceLines(path)
		c[path] = lines
	}
	result := style.Text(style.Label, " "+location.String())
	if 1 <= location.Line && location.Line <= len(lines) {
		result = result.Add(style.Plain, "  "+strings.TrimSpace(lines[location.Line-1]))
	}
	return result
}

// readSourceLines returns nil unless path is a regular file of moderate size. path comes from the input, so it may name a
// device or a huge file.
func readSourceLines(path string) []string {
	const maxBytes = 4 << 20
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() == 0 || info.Size() > maxBytes {
		return nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil
	}
	return strings.Split(string(text), "\n")
}
