package loader

// The files that -ir-dump-directory writes, read as the log that the compiler would otherwise have printed.

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A dumpFile is one file of a dump directory. Its name is NUMBER-MODULE-UNIT-PASS-POINT.ll, where MODULE and most units end in a hash
// (PrintIRInstrumentation::fetchDumpFilename).
//
// Passes are numbered as they start. In LLVM 22, a pass that runs others has the number of the last of those in its "after" file,
// and an "invalidated" file has the number of the previous pass. In LLVM 19, each file has the number of its own pass.
type dumpFile struct {
	module, unit, pass string
	passNumber         int
	point              dumpPoint
}

// A dumpPoint is the end of a file's name. The values are in the order of the files with one number.
type dumpPoint int

const (
	beforePoint dumpPoint = iota
	afterPoint
	invalidatedPoint
)

var (
	dumpPointNames = []string{beforePoint: "before", afterPoint: "after", invalidatedPoint: "invalidated"}
	// unitKinds lists the kinds of IR unit, from the innermost.
	unitKinds = []string{"machine-function", "loop", "function", "scc", "module"}
)

// coroutineWrapper is a module pass that runs others, the first of which is firstCoroutinePass.
const coroutineWrapper, firstCoroutinePass = "CoroConditionalWrapper", "CoroEarlyPass"

// nestingRank is higher for a pass that can run the pass of another file.
func (f dumpFile) nestingRank() int {
	if f.pass == coroutineWrapper {
		return len(unitKinds)
	}
	return slices.IndexFunc(unitKinds, func(kind string) bool { return strings.HasPrefix(f.unit, kind) })
}

func compareDumpFiles(a, b dumpFile) int {
	return cmp.Or(cmp.Compare(a.module, b.module), cmp.Compare(a.passNumber, b.passNumber), cmp.Compare(a.point, b.point),
		cmp.Compare(a.nestingRank(), b.nestingRank()), cmp.Compare(a.pass, b.pass), cmp.Compare(a.unit, b.unit))
}

// readDumpFileNames maps each dump in directory to its name.
func readDumpFileNames(directory string) (map[dumpFile]string, error) {
	entries, err := os.ReadDir(directory)
	names := map[dumpFile]string{}
	pattern := regexp.MustCompile(`^(\d{1,9})-([0-9a-f]+)-(module|(?:function|scc|loop|machine-function)-[0-9a-f]+)-(.+)-(before|after|invalidated)\.ll$`)
	for _, entry := range entries {
		if match := pattern.FindStringSubmatch(entry.Name()); match != nil {
			passNumber, _ := strconv.Atoi(match[1]) // it has at most nine digits
			names[dumpFile{match[2], match[3], match[4], passNumber, dumpPoint(slices.Index(dumpPointNames, match[5]))}] = entry.Name()
		}
	}
	if err == nil && len(names) == 0 {
		err = fmt.Errorf("%s is a directory without files from -ir-dump-directory: pass a file, or run its tests with `mirstep replay %[1]s`", directory)
	}
	return names, err
}

// listDumpFiles returns the paths of the dumps in directory, by module and then in the order in which they were written.
func listDumpFiles(directory string) (paths []string, err error) {
	names, err := readDumpFileNames(directory)
	if err != nil {
		return nil, err
	}
	files := slices.SortedFunc(maps.Keys(names), compareDumpFiles)
	if excess, found := findExcessFile(files); found {
		return nil, fmt.Errorf("%s has the dumps of several runs, since it has more files than passes up to %s: empty it and compile again", directory, names[excess])
	}
	for n := range files {
		file, next := files[n], files[min(n+1, len(files)-1)]
		switch {
		case file.point == invalidatedPoint && next == dumpFile{file.module, file.unit, file.pass, file.passNumber + 1, beforePoint}:
			files[n], files[n+1] = next, file
		case file.point == afterPoint && file.pass == coroutineWrapper && next.pass == firstCoroutinePass:
			continue // it includes the changes of the files that follow
		}
		paths = append(paths, filepath.Join(directory, names[files[n]]))
	}
	return paths, nil
}

// findExcessFile returns the first of the sorted files up to which a module has more dumps at one point than passes.
func findExcessFile(files []dumpFile) (excess dumpFile, found bool) {
	var countByPoint [invalidatedPoint + 1]int
	for n, file := range files {
		if n > 0 && files[n-1].module != file.module {
			clear(countByPoint[:])
		}
		countByPoint[file.point]++
		if countByPoint[file.point] > file.passNumber+1 { // the numbers may start at 0
			return file, true
		}
	}
	return dumpFile{}, false
}

// A fileSequence reads files one after the other, with at most one open.
type fileSequence struct {
	paths   []string
	current *os.File
}

func (s *fileSequence) Read(p []byte) (n int, err error) {
	for n == 0 && err == nil && len(p) > 0 {
		if s.current == nil {
			if len(s.paths) == 0 {
				return 0, io.EOF
			}
			s.current, err = os.Open(s.paths[0])
			s.paths = s.paths[1:]
		} else if n, err = s.current.Read(p); err == io.EOF {
			s.current, err = nil, s.current.Close()
		}
	}
	return n, err
}
