package cli

// Keeping -o from replacing an input.

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"mirstep/ui/export"
)

func statStream(stream any) os.FileInfo {
	if file, isFile := stream.(*os.File); isFile {
		info, _ := file.Stat() // nil for a closed stream
		return info
	}
	return nil
}

// protectInputs returns an error if -o names one of paths, or the file behind standard input.
func (v *invocation) protectInputs(paths []string) error {
	if !v.writesFile() {
		return nil
	}
	output, err := os.Stat(v.flags.Output)
	if err != nil || !output.Mode().IsRegular() {
		return nil
	}
	if os.SameFile(output, statStream(v.In)) || export.IsAnyOf(v.flags.Output, paths) {
		return usageError(fmt.Sprintf("-o names the input file %s", v.flags.Output))
	}
	return nil
}

// listNamedFiles returns each word of the command line that may be the path of an input, also after "@" or "=".
func (v *invocation) listNamedFiles() (paths []string) {
	for _, word := range slices.Concat(v.flags.Arguments, v.flags.Compilers, slices.Concat(v.flags.Commands...)) {
		_, value, _ := strings.Cut(word, "=")
		paths = append(paths, word, strings.TrimPrefix(word, "@"), value)
	}
	return paths
}

// findOutputStream returns the standard stream that is redirected to the file of -o, or nil. Replacing that file would lose what others write to the stream.
func (v *invocation) findOutputStream() io.Writer {
	output, err := os.Stat(v.flags.Output)
	for _, stream := range []io.Writer{v.Out, v.rawErr} {
		if err == nil && os.SameFile(output, statStream(stream)) {
			return stream
		}
	}
	return nil
}
