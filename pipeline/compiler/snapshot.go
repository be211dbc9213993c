package compiler

// Recording one compilation takes several runs of the compiler, which can be minutes apart in the debugger. The snapshot makes
// each run read the sources as they were when the compilation was opened.

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"mirstep/pipeline/logs"
)

// A snapshot holds the original version of each file that a compilation reads.
type snapshot struct {
	mutex     sync.Mutex
	createdAt time.Time
	files     map[string]fileVersion
	// headerList is the file to which clang's discovery run appends the path of each header that it includes.
	headerList *os.File
}

// A fileVersion is the state of a file when the discovery run read it.
type fileVersion struct {
	// info is nil if the file changed before it could be examined.
	info os.FileInfo
	// content is nil for a file that cannot be substituted, such as the compiler itself.
	content []byte
}

func takeSnapshot(c *Command) *snapshot {
	s := &snapshot{createdAt: time.Now(), files: map[string]fileVersion{}}
	for _, path := range c.inputs {
		s.addFile(path, true)
	}
	s.addFile(c.path, false)
	for _, arg := range c.args {
		if _, value, found := strings.Cut(arg, "="); found {
			s.addFile(value, false)
		}
	}
	return s
}

func (s *snapshot) addFile(path string, keepsContent bool) {
	if _, known := s.files[path]; known {
		return
	}
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return
	}
	version := fileVersion{info: info}
	if keepsContent && info.Size() <= logs.MaxDumpSize {
		version.content, _ = os.ReadFile(path) // the compiler reports the error
	}
	// A modification time in the future is clock skew, not an edit.
	if info.ModTime().After(s.createdAt) && info.ModTime().Before(time.Now()) || version.isStale(path) {
		version = fileVersion{}
	}
	s.files[path] = version
}

func (v fileVersion) isStale(path string) bool {
	current, err := os.Stat(path)
	return err != nil || v.info == nil || !os.SameFile(current, v.info) || current.Size() != v.info.Size() || !current.ModTime().Equal(v.info.ModTime())
}

// createHeaderList creates s.headerList in scratch, unless there is one, and returns the flags that make clang write to it.
func (s *snapshot) createHeaderList(c *Command, scratch string) (flags []string, err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.headerList != nil {
		return nil, nil
	}
	path := filepath.Join(scratch, "headers")
	s.headerList, err = os.Create(path)
	return c.forwardToFrontend("-header-include-file", path, "-sys-header-deps"), err
}

// addHeaders adds the headers that have been listed so far.
func (s *snapshot) addHeaders() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.headerList == nil {
		return
	}
	list, _ := io.ReadAll(io.NewSectionReader(s.headerList, 0, math.MaxInt64)) // an unreadable list adds nothing
	unescape := strings.NewReplacer(`\\`, `\`, `\"`, `"`)
	for line := range strings.Lines(string(list)) {
		if path, isComplete := strings.CutSuffix(line, "\n"); isComplete {
			s.addFile(unescape.Replace(strings.TrimSuffix(path, "\r")), true)
		}
	}
}

func (s *snapshot) close() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.headerList != nil {
		_ = s.headerList.Close() // this process only reads it
	}
}

// listFiles returns the paths of all files, sorted.
func (s *snapshot) listFiles() []string {
	s.addHeaders()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Sorted(maps.Keys(s.files))
}

func (s *snapshot) lookupVersion(path string) fileVersion {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.files[path]
}

// listStaleFiles returns the paths of the files that have changed on disk.
func (s *snapshot) listStaleFiles() []string {
	return slices.DeleteFunc(s.listFiles(), func(path string) bool { return !s.lookupVersion(path).isStale(path) })
}

// A StaleInputError is the path of a file whose version at the start of the compilation is no longer available.
type StaleInputError string

func (path StaleInputError) Error() string {
	return fmt.Sprintf("%s has changed since the compilation started: run the command again, or reload with r", string(path))
}

// checkUnchanged returns a StaleInputError if a file that is not in substituted has changed. A run reads such files from disk.
func (s *snapshot) checkUnchanged(substituted []string) error {
	for _, path := range s.listStaleFiles() {
		if !slices.Contains(substituted, path) {
			return StaleInputError(path)
		}
	}
	return nil
}

// substituteStaleFiles copies the original version of each file in stale to scratch. It returns a command that reads those
// copies.
func (s *snapshot) substituteStaleFiles(c *Command, stale []string, scratch string) (*Command, error) {
	type overlayEntry struct {
		Type     string `json:"type"`
		Name     string `json:"name"`
		Contents string `json:"external-contents"`
	}
	var entries []overlayEntry
	substituted := *c
	substituted.args = slices.Clone(c.args)
	for n, path := range stale {
		content := s.lookupVersion(path).content
		if content == nil {
			return nil, StaleInputError(path)
		}
		copyPath := filepath.Join(scratch, strconv.Itoa(n)+"-"+filepath.Base(path))
		if err := os.WriteFile(copyPath, content, 0o600); err != nil {
			return nil, err
		}
		absolute, err := filepath.Abs(path)
		if err != nil {
			return nil, err
		}
		// clang resolves includes relative to the source file, so its path is kept and a VFS overlay supplies the content. The
		// driver still requires that the path exists.
		if index := slices.Index(c.args, path); index >= 0 && c.tool != clang {
			substituted.args[index] = copyPath
		} else if index >= 0 && !isRegularFile(path) {
			return nil, StaleInputError(path)
		}
		entries = append(entries, overlayEntry{"file", absolute, copyPath})
	}
	if c.tool != clang || len(entries) == 0 {
		return &substituted, nil
	}
	overlay, err := json.Marshal(struct {
		Version       int            `json:"version"`
		ExternalNames bool           `json:"use-external-names"`
		Roots         []overlayEntry `json:"roots"`
	}{Roots: entries})
	if err != nil {
		return nil, err
	}
	path := filepath.Join(scratch, "overlay.json")
	substituted.args = insertFlags(substituted.args, c.forwardToFrontend("-ivfsoverlay", path))
	return &substituted, os.WriteFile(path, overlay, 0o600)
}
