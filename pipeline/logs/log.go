// Package logs indexes the dumps that LLVM prints under -print-after-all, -print-before-all and -print-changed.
//
// The index stores the offset, size and hash of each dump, never its text, and can be queried while it grows. The stages are:
//
//   - normalize.go strips what terminals and CI systems add to each line;
//   - tokenize.go splits the text into lines and function dumps;
//   - scanner.go and section.go assign each dump to a banner and a function;
//   - validate.go rejects dumps that another process's output has corrupted;
//   - steps.go derives a function's state before and after each pass.
package logs

import (
	"context"
	"io"
	"sync"
	"sync/atomic"

	"mirstep/mir"
	"mirstep/mir/source"
)

// MaxDumpSize is the maximum size in bytes of one function's dump, and of one line.
const MaxDumpSize = 1 << 30

// A Log is the index of one log.
type Log struct {
	Name  string
	store io.ReaderAt
	// scannedBytes is the length of the prefix that the index covers.
	scannedBytes atomic.Int64
	done         chan struct{}
	// secondDumpSeen is canceled, by signalSecondDump, once any function has a second dump.
	secondDumpSeen   context.Context
	signalSecondDump context.CancelFunc
	// moduleReaders maps the span of a module dump to a memoized function that parses it.
	moduleReaders sync.Map

	mutex     sync.Mutex
	functions []*functionEntry
	byTitle   map[string]*functionEntry
	// byName holds the compilations of each name.
	byName map[string][]*functionEntry
	// latest is the function of the latest dump. hasAnonymous is true once a function without a name has had one.
	latest       *functionEntry
	hasAnonymous bool
	jobs         map[Job]*translationUnit
	// targets is the set of the translation units' targets.
	targets map[string]bool
	passes  map[Pass]*Pass
	// hasAllPasses is true if the log names every pass that changes a function.
	hasAllPasses bool
	diagnostics  DiagnosticParser
	err          error
}

// A Coverage states whether a log is known to name every pass that changes a function.
type Coverage bool

// The values of Coverage.
const (
	AllPasses       Coverage = true
	UnknownCoverage Coverage = false
)

// StartIndexing indexes text in a new goroutine. store must hold the same bytes as text, at least as far as text has been read.
func StartIndexing(name string, text io.Reader, store io.ReaderAt, coverage Coverage) *Log {
	l := &Log{Name: name, store: store, done: make(chan struct{}), byTitle: map[string]*functionEntry{}, byName: map[string][]*functionEntry{},
		jobs: map[Job]*translationUnit{}, targets: map[string]bool{}, passes: map[Pass]*Pass{}, hasAllPasses: bool(coverage)}
	l.secondDumpSeen, l.signalSecondDump = context.WithCancel(context.Background())
	go func() {
		defer close(l.done)
		err := newScanner(l, coverage).scan(text)
		l.mutex.Lock()
		defer l.mutex.Unlock()
		l.err = err
	}()
	return l
}

// Done returns a channel that is closed when indexing ends.
func (l *Log) Done() <-chan struct{} { return l.done }

// HasOneDumpPerFunction reports whether no function has a second dump. It blocks until that is known.
func (l *Log) HasOneDumpPerFunction() bool {
	select {
	case <-l.done:
	case <-l.secondDumpSeen.Done():
	}
	return l.secondDumpSeen.Err() == nil
}

// Busy reports whether indexing is in progress.
func (l *Log) Busy() bool {
	select {
	case <-l.done:
		return false
	default:
		return true
	}
}

// ScannedBytes returns the number of bytes indexed so far.
func (l *Log) ScannedBytes() int64 { return l.scannedBytes.Load() }

// Err returns the error that ended indexing early, or nil.
func (l *Log) Err() error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.err
}

// Failure returns the compiler's failure, or nil if the log reports none.
func (l *Log) Failure() *Failure {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.diagnostics.Failure()
}

// HasPass reports whether the log has a banner whose Pass.Argument is argument.
func (l *Log) HasPass(argument string) bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for pass := range l.passes {
		if pass.Argument == argument {
			return true
		}
	}
	return false
}

// Steps returns a step for the function's initial state, followed by one for each pass so far. The result is empty until the
// function has a dump.
func (l *Log) Steps(name string) []Step {
	// Only the flags that print every pass produce this many distinct passes.
	const minPassesOfFullLog = 16
	l.mutex.Lock()
	f, hasAllPasses := l.byTitle[name], l.hasAllPasses || len(l.passes) >= minPassesOfFullLog
	var events []passEvent
	if f != nil {
		events = f.events
	}
	l.mutex.Unlock()
	return buildSteps(events, hasAllPasses)
}

// ReadModule parses the last module dump that defines the function with the given title. It returns nil if there is none.
func (l *Log) ReadModule(name string) (*mir.Module, error) {
	l.mutex.Lock()
	var location span
	if f := l.byTitle[name]; f != nil && f.moduleDump.size <= MaxDumpSize {
		location = f.moduleDump
	}
	l.mutex.Unlock()
	if location.size == 0 {
		return nil, nil
	}
	read, _ := l.moduleReaders.LoadOrStore(location, sync.OnceValues(func() (*mir.Module, error) {
		text, err := l.readSpan(location)
		return new(mir.ParseModule(&source.Buffer{Name: l.Name, Text: text})), err
	}))
	return read.(func() (*mir.Module, error))()
}
