//go:build !unix

package export

import (
	"errors"
	"os"
)

// duplicateDescriptor fails: only Unix has /dev/fd.
func duplicateDescriptor(int, string) (*os.File, error) { return nil, errors.ErrUnsupported }
