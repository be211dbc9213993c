package symbols

// This file indexes the functions of static archives by size, and caches the list of functions on disk.

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"iter"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"unsafe"
)

const indexCacheVersion = 1

// An archiveIndex lists the functions of a set of archives.
type archiveIndex struct {
	archives []*mappedFile
	// functions is ordered by archive and offset. A function's ID is its index here.
	functions []archiveFunction
	// sizes has the code size of each function, densely, since searches scan it.
	sizes []uint32
	// objectStarts has the first ID of each object file, and then len(functions).
	objectStarts []int
	// lastInBucket and previousInBucket are a chained hash table keyed by size. They hold IDs plus 1, and 0 ends a chain.
	lastInBucket     [sizeBucketCount]int32
	previousInBucket []int32
}

const sizeBucketCount = 1 << 13

// loadArchiveIndex indexes those of paths that are readable. All are in one directory. It returns nil without paths.
func loadArchiveIndex(paths []string) *archiveIndex {
	if len(paths) == 0 {
		return nil
	}
	index := &archiveIndex{}
	identity := sha256.New()
	fmt.Fprintln(identity, indexCacheVersion, binary.NativeEndian.Uint16([]byte{1, 0}))
	for _, path := range paths {
		archive, err := mapFile(path)
		if err == nil {
			index.archives = append(index.archives, archive)
			fmt.Fprintf(identity, "%q %d %d\n", path, archive.info.Size(), archive.info.ModTime().UnixNano())
		}
	}
	cache := indexCache{path: findCachePath(filepath.Dir(paths[0])), identity: identity.Sum(nil)}
	index.functions = cache.read()
	if index.functions == nil {
		var err error
		index.functions, err = scanArchives(index.archives)
		if err == nil {
			_ = cache.write(index.functions) // without a cache, the next process scans again
		}
	}
	index.buildLookupTables()
	return index
}

func (x *archiveIndex) buildLookupTables() {
	x.sizes, x.previousInBucket = make([]uint32, len(x.functions)), make([]int32, len(x.functions))
	for id, function := range x.functions {
		if id == 0 || !function.isInSameObject(&x.functions[id-1]) {
			x.objectStarts = append(x.objectStarts, id)
		}
		last := &x.lastInBucket[function.codeSize%sizeBucketCount]
		x.sizes[id], x.previousInBucket[id], *last = function.codeSize, *last, int32(id+1)
	}
	x.objectStarts = append(x.objectStarts, len(x.functions))
}

// findObjectRange returns the half-open range of IDs of the object file that defines id.
func (x *archiveIndex) findObjectRange(id int) (start, end int) {
	next, _ := slices.BinarySearch(x.objectStarts, id+1)
	return x.objectStarts[next-1], x.objectStarts[next]
}

// scanArchives lists the functions of archives. With an error, it omits the archives that could not be read.
func scanArchives(archives []*mappedFile) ([]archiveFunction, error) {
	lists, faults := make([][]archiveFunction, len(archives)), make([]error, len(archives))
	var group sync.WaitGroup
	for i, archive := range archives {
		group.Go(func() {
			faults[i] = runGuarded(func() { lists[i] = listArchiveFunctions(archive.data, uint32(i)) })
		})
	}
	group.Wait()
	return slices.Concat(lists...), errors.Join(faults...)
}

// listFunctionsOfSize yields the IDs of the functions that have size bytes of code.
func (x *archiveIndex) listFunctionsOfSize(size uint32) iter.Seq[int] {
	return func(yield func(int) bool) {
		for link := x.lastInBucket[size%sizeBucketCount]; link != 0; link = x.previousInBucket[link-1] {
			if x.sizes[link-1] == size && !yield(int(link-1)) {
				return
			}
		}
	}
}

func (x *archiveIndex) readCode(function archiveFunction) []byte {
	return sliceAt(x.archives[function.archiveIndex].data, function.codeOffset, function.codeSize)
}

func (x *archiveIndex) readObject(function archiveFunction) objectFile {
	return parseObjectFile(x.archives[function.archiveIndex].data[function.objectOffset:])
}

// readName returns the mangled name of function.
func (x *archiveIndex) readName(function archiveFunction) []byte {
	table := x.readObject(function).readSymbolTable()
	return table.name(table.entry(int(function.symbolIndex)))
}

// An indexCache is a file with the identity of the archives, the CRC-32 of the functions, and the functions.
// It holds nothing about an image, so all images of one installation share it.
type indexCache struct {
	path     string // "" if the user has no cache directory
	identity []byte // a hash of the format and of the archives' paths, sizes and modification times
}

// findCachePath returns the same path for each version of the archives in archiveDirectory, so stale files do not accumulate.
func findCachePath(archiveDirectory string) string {
	directory, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	hash := sha256.Sum256([]byte(archiveDirectory))
	return filepath.Join(directory, "mirstep", fmt.Sprintf("archives-%x.index", hash[:8]))
}

const archiveFunctionSize = int(unsafe.Sizeof(archiveFunction{}))

// viewBytes returns the memory of functions, which has neither pointers nor padding.
func viewBytes(functions []archiveFunction) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(functions))), len(functions)*archiveFunctionSize)
}

func (c indexCache) formatHeader(functions []archiveFunction) []byte {
	return binary.LittleEndian.AppendUint32(slices.Clone(c.identity), crc32.ChecksumIEEE(viewBytes(functions)))
}

// read returns nil if the file is missing, stale or damaged.
func (c indexCache) read() []archiveFunction {
	file, err := mapFile(c.path)
	headerSize := len(c.identity) + crc32.Size
	if err != nil || len(file.data) < headerSize {
		return nil
	}
	defer runtime.KeepAlive(file)
	functions := make([]archiveFunction, (len(file.data)-headerSize)/archiveFunctionSize)
	copy(viewBytes(functions), file.data[headerSize:])
	if !bytes.Equal(file.data[:headerSize], c.formatHeader(functions)) {
		return nil
	}
	return functions
}

// write replaces the file atomically.
func (c indexCache) write(functions []archiveFunction) error {
	if c.path == "" {
		return nil
	}
	err := os.MkdirAll(filepath.Dir(c.path), 0o700)
	if err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(c.path), "*.tmp")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, headerErr := file.Write(c.formatHeader(functions))
	_, contentErr := file.Write(viewBytes(functions))
	err = errors.Join(headerErr, contentErr, file.Close())
	if err != nil {
		return err
	}
	return os.Rename(file.Name(), c.path)
}
