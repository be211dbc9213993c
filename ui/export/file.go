package export

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
)

// A File is an output being written. A regular file appears under its name atomically, on Commit.
type File struct {
	*os.File
	// finalPath is the path that the temporary file is renamed to. It is "" for a device, a pipe or an open descriptor, which is written directly.
	finalPath string
}

var errReadOnly = errors.New("the file is read-only")

// Create opens an output for path. An existing regular file is unchanged until Commit.
func Create(path string) (*File, error) {
	f, err := create(path)
	if pathErr, hasPath := errors.AsType[*fs.PathError](err); hasPath {
		err = pathErr.Err
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", path, err)
	}
	return f, nil
}

// resolveLinks follows the symbolic links of a path that need not exist. It stops at an entry of /dev/fd, such as
// /dev/stdout leads to, and returns its number; for any other path, descriptor is -1.
func resolveLinks(path string) (target string, descriptor int) {
	const maxLinks = 40 // as in Linux
	for range maxLinks {
		parent, name := filepath.Split(path)
		directory, err := filepath.EvalSymlinks(parent + ".")
		if err != nil {
			break
		}
		if number, err := strconv.Atoi(name); err == nil && regexp.MustCompile(fmt.Sprintf(`^/(dev|proc/%d(/task/\d+)?)/fd$`, os.Getpid())).MatchString(directory) {
			return path, number
		}
		link, err := os.Readlink(path)
		if err != nil {
			break
		}
		path = link
		if !filepath.IsAbs(link) {
			path = directory + string(filepath.Separator) + link
		}
	}
	return path, -1
}

// ReplacesFile reports whether Create would replace an existing file at path.
func ReplacesFile(path string) bool {
	existing, err := os.Stat(path)
	_, descriptor := resolveLinks(path)
	return err == nil && existing.Mode().IsRegular() && descriptor < 0
}

func create(path string) (f *File, err error) {
	f, mode := new(File), fs.FileMode(0o666)
	target, descriptor := resolveLinks(path)
	// Opening the path again would start at offset 0 of a file that the shell writes to as well.
	if descriptor >= 0 {
		f.File, err = duplicateDescriptor(descriptor, path)
		return f, err
	}
	existing, err := os.Stat(path)
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return nil, err
	case err != nil:
	case !existing.Mode().IsRegular():
		f.File, err = os.OpenFile(path, os.O_WRONLY, 0)
		return f, err
	default:
		// A rename needs no permission on the file, and neither does root.
		mode = existing.Mode().Perm()
		probe, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err == nil {
			_ = probe.Close() // nothing was written
		}
		if mode&0o222 == 0 || errors.Is(err, fs.ErrPermission) {
			return nil, errReadOnly
		}
	}
	f.finalPath = target
	f.File, err = os.OpenFile(fmt.Sprintf("%s.%08x.tmp", target, rand.Uint32()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	return f, err
}

// Commit closes the file and renames it to its final path.
func (f *File) Commit() error {
	if err := f.Close(); err != nil || f.finalPath == "" {
		return err
	}
	return os.Rename(f.Name(), f.finalPath)
}

// Discard closes the file and removes it, unless it was committed.
func (f *File) Discard() {
	_ = f.Close() // the content is dropped
	if f.finalPath != "" {
		_ = os.Remove(f.Name()) // already gone after a commit
	}
}

// An OverwritePolicy says whether WriteFile replaces an existing file.
type OverwritePolicy bool

// The policies.
const (
	KeepExisting OverwritePolicy = false
	Overwrite    OverwritePolicy = true
)

// WriteFile writes text to path atomically. Under KeepExisting, it returns fs.ErrExist if path exists.
func WriteFile(path string, text io.WriterTo, policy OverwritePolicy) error {
	if _, err := os.Lstat(path); err == nil && policy == KeepExisting {
		return fs.ErrExist
	}
	f, err := Create(path)
	if err != nil {
		return err
	}
	defer f.Discard()
	if _, err := text.WriteTo(f); err != nil {
		return err
	}
	return f.Commit()
}
