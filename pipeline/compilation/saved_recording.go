package compilation

import (
	"context"
	"fmt"
	"io"
	"iter"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"mirstep/mir"
	"mirstep/mir/source"
	"mirstep/pipeline"
	"mirstep/pipeline/archive"
	"mirstep/pipeline/compiler"
	"mirstep/pipeline/loader"
	"mirstep/pipeline/logs"
	"mirstep/pipeline/options"
	"mirstep/pipeline/tracer"
)

// A savedRecording is a recording that is read from a .mirstep file. It is complete from the start, and runs no program.
type savedRecording struct {
	*archive.Reader
	// stream is nil for an embedded file, and spool is set for one that is read from a pipe.
	stream  *loader.Stream
	spool   *os.File
	command *compiler.Command
	// openMIR returns nil unless the compiler's input is MIR.
	openMIR func() (*mir.File, error)
	// stepReaders maps the title of a function to a memoized function that reads its steps.
	stepReaders sync.Map
	// watchResults holds a []archive.WatchResult for each tracer.Run whose trace has been read.
	watchResults sync.Map
}

// openRecordingStream reads a regular file in place. Any other stream is copied to a temporary file, since the index is at its end.
func openRecordingStream(s *loader.Stream, opts *options.Options, targets []*pipeline.Target) (c *Compilation, err error) {
	saved := &savedRecording{stream: s}
	defer func() {
		if err != nil {
			saved.Close()
		}
	}()
	if file := s.VerbatimFile(); file != nil {
		return saved.open(s.Name(), file, s.Size(), opts, targets)
	}
	saved.spool, err = createSpool()
	if err != nil {
		return nil, err
	}
	size, err := io.Copy(saved.spool, io.LimitReader(s, archive.MaxFileSize+1))
	if err != nil {
		return nil, err
	}
	return saved.open(s.Name(), saved.spool, size, opts, targets)
}

func (s *savedRecording) open(name string, file io.ReaderAt, size int64, opts *options.Options, targets []*pipeline.Target) (_ *Compilation, err error) {
	s.Reader, err = archive.Open(name, file, size)
	if err != nil {
		return nil, err
	}
	metadata := s.Metadata()
	if metadata.Origin != archive.SavedLog {
		s.command = compiler.RestoreCommand(metadata.Origin == archive.LLC, metadata.CompilerArgs)
	}
	s.openMIR = sync.OnceValues(func() (*mir.File, error) {
		src, err := s.readMIR()
		if src == nil {
			return nil, err
		}
		return mir.ParseFile(src)
	})
	opts = opts.Clone()
	// A flag that only another release knows is an error, but leaves the others.
	if defaults, _ := options.ParseCommandLine(metadata.TargetFlags, targets); defaults != nil {
		defaults.Passes = nil
		opts.ApplyDefaults(defaults)
	}
	return newCompilation(metadata.Name, s, opts, targets), nil
}

func (s *savedRecording) HasSeveralTargets() bool               { return s.Metadata().HasSeveralTargets }
func (s *savedRecording) Busy() bool                            { return false }
func (s *savedRecording) Progress() (text, hungFunction string) { return "reading the recording", "" }
func (s *savedRecording) Stop()                                 {}
func (s *savedRecording) Command() *compiler.Command            { return s.command }
func (s *savedRecording) requestAllFunctions()                  {}
func (s *savedRecording) getMajorVersion() int                  { return s.Metadata().MajorVersion }
func (s *savedRecording) readMIR() (*source.Buffer, error)      { return s.ReadMIRInput() }

func (s *savedRecording) readModule(function string) (*mir.Module, error) {
	return s.ReadModule(function)
}

func (s *savedRecording) InputFiles() []string {
	if s.stream == nil {
		return nil
	}
	return []string{s.stream.Name()}
}

// Failure returns a copy, which the caller may modify.
func (s *savedRecording) Failure() *logs.Failure {
	if failure := s.Metadata().Failure; failure != nil {
		return new(*failure)
	}
	return nil
}

func (s *savedRecording) Close() {
	if s.stream != nil {
		s.stream.Close()
	}
	closeSpool(s.spool)
}

func (s *savedRecording) steps(function string) ([]logs.Step, bool, error) {
	read, _ := s.stepReaders.LoadOrStore(function, sync.OnceValues(func() ([]logs.Step, error) { return s.ReadSteps(function) }))
	steps, err := read.(func() ([]logs.Step, error))()
	return steps, false, err
}

// Serialize implements serializer. If a file is corrupt, an export converts the dump instead, and says so.
func (s *savedRecording) Serialize(_ context.Context, stop compiler.StopPoint) iter.Seq[string] {
	files, _ := s.ReadStopFiles(stop.String())
	return slices.Values(files)
}

// errNotTraced means that a recording lacks the trace of a selected run.
const errNotTraced = tracer.UnavailableError("the recording has no trace of the pass")

// describeMissingTrace returns the text of errNotTraced for users, with the command that records the passes of selector.
func describeMissingTrace(selector PassSelector) error {
	// The name comes from the file, and the user may paste the command into a shell.
	argument := selector.String()
	if !regexp.MustCompile(`^[\w-]+$`).MatchString(argument) {
		argument = "'" + strings.ReplaceAll(argument, "'", `'\''`) + "'"
	}
	return fmt.Errorf("the recording has no trace of this pass; use `mirstep record -into %s -- COMMAND`", argument)
}

// Trace calls request.Select as the compiler would, and reads the traces of the selected runs. It returns errNotTraced if any has none.
func (s *savedRecording) Trace(_ context.Context, request tracer.Request) ([]*tracer.PassTrace, error) {
	runs, err := s.ReadRuns()
	if err != nil {
		return nil, err
	}
	var selected []tracer.Run
	for _, run := range runs {
		if request.Select(run) {
			selected = append(selected, run)
		}
		if request.MaxTraces > 0 && len(selected) == request.MaxTraces {
			break
		}
	}
	stored, err := s.ReadTraces(selected)
	var traces []*tracer.PassTrace
	for _, trace := range stored {
		s.watchResults.Store(trace.Run, trace.WatchResults)
		traces = append(traces, trace.PassTrace)
	}
	if err == nil && (len(traces) < max(len(selected), request.MaxTraces) || len(runs) == 0) {
		err = errNotTraced
	}
	return traces, err
}

// listWatchResults returns the stacks that were saved with the trace of run, which Trace has returned.
func (s *savedRecording) listWatchResults(run tracer.Run) []archive.WatchResult {
	stored, _ := s.watchResults.Load(run)
	results, _ := stored.([]archive.WatchResult)
	return results
}

// ListSavedPasses returns the names of the passes that a recording has traced. It returns nil for any other compilation.
func (c *Compilation) ListSavedPasses() (names []string) {
	saved, isSaved := c.recording.(*savedRecording)
	if !isSaved {
		return nil
	}
	runs, _ := saved.ReadRuns() // tracing a pass reports the error
	for _, run := range runs {
		if saved.HasTrace(run) {
			names = append(names, run.Pass.String())
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}
