package loader

// Tests that split-file divides into several files.

import (
	"slices"
	"strings"

	"mirstep/mir"
	"mirstep/mir/source"
	"mirstep/pipeline/options"
)

// isSplitFile reports whether src is a test whose RUN lines split it.
func isSplitFile(src *source.Buffer) bool {
	return slices.ContainsFunc(options.FindDirectives(src, options.RunKeyword), func(line source.LocatedString) bool {
		return strings.Contains(line.Value, "split-file ")
	})
}

// parseFilePart parses the part of src that one of arguments names, or else the first.
func parseFilePart(src *source.Buffer, arguments []string) (*mir.File, error) {
	parts, err := options.SplitFile(src)
	if err != nil {
		return nil, err
	} else if len(parts) == 0 {
		return mir.ParseFile(src)
	}
	part := parts[max(0, slices.IndexFunc(parts, func(part options.FilePart) bool {
		return slices.ContainsFunc(arguments, func(argument string) bool { return strings.TrimPrefix(argument, "%t/") == part.Name.Value })
	}))]
	return mir.ParseFilePart(src, part.Start, part.End)
}
