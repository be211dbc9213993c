package logs

// This file validates each dump of a saved log. Without it, text that the compiler did not print would appear as a change made by
// a pass.
//
// LLVM's standard error is unbuffered, so another process's output can be inserted anywhere, even within a line. Such a splice
// always leaves a line that is invalid in a dump: the remainder of the line that it splits, or an empty line.

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"sync"

	"mirstep/mir/dump"
)

// A corruption is a line that the compiler cannot have printed at its position.
type corruption struct {
	// offset is the start of the line. It is relative to the dump until the scanner adds the dump's own offset.
	offset int64
	line   string
	cause  string
}

// The causes of a corruption.
const (
	causeForeignLine        = "this line is not part of a dump: the log contains the output of another program or compiler"
	causeSplicedLine        = "other output is spliced into the previous line"
	causeInterleaved        = "the dumps of several compilers are interleaved"
	causeInconsistentPrefix = "the lines have a prefix here, but not at the first dump"
)

// newCorruptionError returns the error for c, with its line number.
func (l *Log) newCorruptionError(d *corruption) error {
	lineNumber, buffer, text := 1, make([]byte, 1<<16), io.NewSectionReader(l.store, 0, d.offset)
	for {
		n, err := text.Read(buffer)
		lineNumber += bytes.Count(buffer[:n], []byte("\n"))
		if err != nil {
			break
		}
	}
	return fmt.Errorf("%s:%d:1: %s; redirect each compiler to a separate log, as with `2>f.log`, or run `mirstep -- COMMAND`\n%.200s\n^", l.Name, lineNumber, d.cause, d.line)
}

// buildStatusPattern matches the status lines of ninja, make and CMake. A match at the start of a line has not split another
// line.
var buildStatusPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\[ *\d+(/\d+|%)\] |g?make(\[\d+\])?: |ninja: )`)
})

// bannerSuffixPattern matches the remainder of a banner after a splice into its bannerPrefix.
var bannerSuffixPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[^"]*Dump (After|Before) .* \*\*\*:?\n`) })

// A lineChecker validates the lines of one dump, in order.
type lineChecker interface {
	// checkLine returns line as the compiler printed it, or the cause for which it is invalid.
	checkLine(line []byte) (original []byte, cause string)
}

// repairDump restores the tabs of a dump and removes build status lines. It returns text itself if no repair is needed. first is
// the first line that cannot be repaired, or nil.
func repairDump(text []byte, syntax dump.Syntax) (repaired []byte, first *corruption) {
	var checker lineChecker = new(irChecker)
	if syntax == dump.Machine {
		checker = new(machineChecker)
	}
	offset, isModified := 0, false
	for terminated := range bytes.Lines(text) {
		line := bytes.TrimSuffix(terminated, []byte("\n"))
		original, cause := checker.checkLine(line)
		isStatus := cause == causeForeignLine && buildStatusPattern().Match(line)
		if cause != "" && !isStatus && first == nil {
			first = &corruption{int64(offset), string(line), cause}
		}
		if !isModified && (isStatus || !bytes.Equal(original, line)) {
			repaired, isModified = append(make([]byte, 0, len(text)), text[:offset]...), true
		}
		if isModified && !isStatus {
			repaired = append(append(repaired, original...), terminated[len(line):]...)
		}
		offset += len(terminated)
	}
	if !isModified {
		return text, first
	}
	return repaired, first
}
