package options

import (
	"strings"

	"mirstep/mir/source"
)

// A FilePart is one of the files that LLVM's split-file extracts from a test.
type FilePart struct {
	Name source.LocatedString
	// Start and End are the range of its text in the test.
	Start, End int
}

// SplitFile returns the parts of src. Each follows a line of any one character or "//", then "--- " and its name.
func SplitFile(src *source.Buffer) (parts []FilePart, err error) {
	offset, seen := 0, map[string]bool{}
	for line := range strings.Lines(src.Text) {
		start, commentLength := offset, 1
		offset += len(line)
		if strings.HasPrefix(line, "//") {
			commentLength = len("//")
		}
		rest, isSeparator := strings.CutPrefix(line[commentLength:], "--- ")
		if !isSeparator {
			continue
		}
		name := source.LocatedString{Value: strings.TrimSuffix(rest, "\n"), Source: src, Offset: offset - len(rest)}
		if name.Value == "" || name.Value != strings.TrimSpace(name.Value) {
			return nil, name.Errorf("the name of a part must not be empty, or start or end with a space")
		} else if seen[name.Value] {
			return nil, name.Errorf("the part %s occurs more than once", name.Value)
		}
		if len(parts) > 0 {
			parts[len(parts)-1].End = start
		}
		parts, seen[name.Value] = append(parts, FilePart{name, offset, len(src.Text)}), true
	}
	return parts, nil
}
