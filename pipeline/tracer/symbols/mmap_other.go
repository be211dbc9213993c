//go:build !unix

package symbols

import (
	"io"
	"os"
)

func mapBytes(file *os.File, size int) ([]byte, error) {
	data := make([]byte, size)
	_, err := io.ReadFull(file, data)
	return data, err
}

func unmapBytes([]byte) {}
