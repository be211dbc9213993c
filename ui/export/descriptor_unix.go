//go:build unix

package export

import (
	"os"

	"golang.org/x/sys/unix"
)

// duplicateDescriptor returns a file that shares the offset and the flags of an open descriptor.
func duplicateDescriptor(descriptor int, name string) (*os.File, error) {
	duplicate, err := unix.FcntlInt(uintptr(descriptor), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(duplicate), name), nil
}
