package symbols

// This file gives bounds-checked access to the bytes of a file.

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"os"
	"runtime"
)

// A mappedFile is the read-only content of a file. Slices of data are valid only while the mappedFile is reachable.
type mappedFile struct {
	data []byte
	info os.FileInfo
}

func mapFile(path string) (*mappedFile, error) {
	// Opening a FIFO would block, so the type is checked first.
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() == 0 {
		return nil, fmt.Errorf("%s: empty, or not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := mapBytes(file, int(info.Size()))
	if err != nil {
		return nil, &os.PathError{Op: "mmap", Path: path, Err: err}
	}
	mapped := &mappedFile{data: data, info: info}
	runtime.AddCleanup(mapped, unmapBytes, data)
	return mapped, nil
}

// sliceAt returns size bytes of data at offset, or nil if they are out of bounds.
func sliceAt[T uint32 | uint64](data []byte, offset, size T) []byte {
	start, length := uint64(offset), uint64(size)
	if start > uint64(len(data)) || length > uint64(len(data))-start {
		return nil
	}
	return data[start : start+length : start+length]
}

// cutAtNUL returns the C string at the start of data.
func cutAtNUL(data []byte) []byte {
	text, _, _ := bytes.Cut(data, []byte{0})
	return text
}

// computeChecksum returns the CRC-32 of the file.
func (f *mappedFile) computeChecksum() uint32 {
	defer runtime.KeepAlive(f)
	return crc32.ChecksumIEEE(f.data)
}
