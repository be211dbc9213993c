//go:build unix

package symbols

import (
	"os"
	"syscall"
)

func mapBytes(file *os.File, size int) ([]byte, error) {
	return syscall.Mmap(int(file.Fd()), 0, size, syscall.PROT_READ, syscall.MAP_PRIVATE)
}

func unmapBytes(data []byte) {
	_ = syscall.Munmap(data) // fails only for a slice that Mmap did not return
}
