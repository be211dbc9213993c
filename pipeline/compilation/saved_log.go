package compilation

import (
	"fmt"
	"io"
	"os"
	"sync/atomic"

	"mirstep/mir"
	"mirstep/pipeline"
	"mirstep/pipeline/loader"
	"mirstep/pipeline/logs"
)

// A savedLog is a recording that is read from a file or a pipe.
type savedLog struct {
	*logs.Log
	stream  *loader.Stream
	spool   *os.File
	stopped atomic.Bool
}

func (s *savedLog) Busy() bool { return s.Log.Busy() && !s.stopped.Load() }

func (s *savedLog) Progress() (text, hungFunction string) {
	if s.stream.Size() > 0 {
		return fmt.Sprintf("reading the log, %d%%", min(100*s.ScannedBytes()/s.stream.Size(), 99)), ""
	}
	return fmt.Sprintf("reading the log, %d MB", s.ScannedBytes()>>20), ""
}

func (s *savedLog) Stop() { s.stopped.Store(s.stream.Size() < 0 && s.Log.Busy()) }

func (s *savedLog) Failure() *logs.Failure {
	failure := s.Log.Failure()
	if failure == nil && s.stopped.Load() {
		return &logs.Failure{Kind: logs.Stopped}
	}
	return failure
}

func (s *savedLog) Close() {
	s.stream.Close()
	closeSpool(s.spool)
}

func (s *savedLog) steps(function string) ([]logs.Step, bool, error) {
	isGrowing := s.Busy()
	return s.Steps(function), isGrowing, s.Err()
}

func (s *savedLog) requestAllFunctions() {}

func (s *savedLog) readModule(function string) (*mir.Module, error) { return s.ReadModule(function) }

// getMajorVersion recognizes LLVM 22 by a pass that it introduced, and by the absence of one that LLVM 23 did.
func (s *savedLog) getMajorVersion() int {
	if s.HasPass("expand-ir-insts") && !s.HasPass("inline-asm-prepare") {
		return pipeline.LLVMVersion
	}
	return 0
}

func (s *savedLog) InputFiles() []string { return []string{s.stream.Name()} }

// openLog indexes a regular file in place. Any other stream, and text that has to be normalized, is copied to a temporary file.
func openLog(s *loader.Stream) (string, recording, error) {
	saved := &savedLog{stream: s}
	text, store := io.Reader(s), s.VerbatimFile()
	if store == nil || logs.NeedsNormalizing(store) {
		var err error
		saved.spool, err = createSpool()
		if err != nil {
			s.Close()
			return "", nil, err
		}
		text, store = io.TeeReader(logs.Normalize(text), saved.spool), saved.spool
	}
	saved.Log = logs.StartIndexing(s.Name(), text, store, logs.UnknownCoverage)
	return s.Name(), saved, nil
}
