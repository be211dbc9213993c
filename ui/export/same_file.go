package export

import (
	"os"
	"slices"
)

// IsAnyOf reports whether path is an existing file that one of others names too.
func IsAnyOf(path string, others []string) bool {
	file, err := os.Stat(path)
	return err == nil && slices.ContainsFunc(others, func(other string) bool {
		otherFile, err := os.Stat(other)
		return err == nil && os.SameFile(file, otherFile)
	})
}
