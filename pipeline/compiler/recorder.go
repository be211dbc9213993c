package compiler

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"mirstep/pipeline/logs"
)

// A Recorder records one compilation. It owns the compiler processes and their logs.
type Recorder struct {
	command *Command
	sandbox Sandbox
	// stdin is a copy of standard input, if the command reads that.
	stdin     []byte
	snapshot  *snapshot
	version   func() int
	discovery *discovery
	// filter lists the names of the functions for the single run, or is nil for all.
	filter []string

	// startup is the context of the runs that are not started on request. It ends with the first Stop.
	startup   context.Context
	startOnce sync.Once
	// isStarting is true from start until the single run has ended, or the discovery run has replaced it.
	isStarting atomic.Bool
	// single is the log of the single run. It is nil until that starts, and if it cannot be used.
	single atomic.Pointer[logs.Log]
	// listsByDiscovery is true if the single run does not list the functions. hasSucceeded is true once a whole run has succeeded.
	listsByDiscovery, hasSucceeded atomic.Bool
	hasPrintCache                  func() bool
	hasPrintCacheFailed            atomic.Bool

	processes sync.WaitGroup

	mutex    sync.Mutex
	logFiles []*os.File
	// cancelFuncs terminate the processes. No process starts once closed is set.
	cancelFuncs []context.CancelFunc
	closed      bool

	// logMutex guards the fields below, so that each recording run starts only once.
	logMutex        sync.Mutex
	allFunctionLogs []*logs.Log
	// functionLogs holds the log of each function that was requested, by title.
	functionLogs map[string]*logs.Log
	// moduleLogs holds the logs of the back end's input, keyed by whether the compiler stops after printing it.
	moduleLogs map[bool]*logs.Log
}

// StartRecorder takes a snapshot of the inputs. The compiler runs once a result is requested.
// sandbox is nil unless a test runs the command. The caller must call Close.
func StartRecorder(command *Command, stdin io.Reader, sandbox *Sandbox) (*Recorder, error) {
	r := &Recorder{command: command, sandbox: Sandbox{Context: context.Background()}, discovery: newDiscovery(),
		functionLogs: map[string]*logs.Log{}, moduleLogs: map[bool]*logs.Log{}}
	if sandbox != nil {
		r.sandbox = *sandbox
	}
	if r.sandbox.Deny != nil {
		return nil, r.sandbox.Deny()
	}
	if command.ReadsStdin() {
		var err error
		r.stdin, err = io.ReadAll(io.LimitReader(stdin, logs.MaxDumpSize))
		if err != nil {
			return nil, err
		}
	}
	r.snapshot = takeSnapshot(command)
	ctx, stop := context.WithCancel(r.sandbox.Context)
	r.version, r.cancelFuncs = sync.OnceValue(func() int { return queryMajorVersion(ctx, command.path) }), append(r.cancelFuncs, stop)
	r.processes.Go(func() { r.version() })
	r.startup, r.hasPrintCache = ctx, sync.OnceValue(r.probePrintCache)
	return r, nil
}

// MajorVersion returns the compiler's major LLVM version, or 0 if it is unknown.
func (r *Recorder) MajorVersion() int { return r.version() }

// InputFiles lists the files that the compiler is known to read: its executable, the files in its arguments, and the headers
// found so far.
func (r *Recorder) InputFiles() []string {
	return append(r.snapshot.listFiles(), r.command.argumentFiles...)
}

// OpenInput returns the content that the input file at path, or "-", had when the recorder started.
func (r *Recorder) OpenInput(path string) (io.Reader, error) {
	if path == "-" {
		return bytes.NewReader(r.stdin), nil
	}
	content := r.snapshot.lookupVersion(path).content
	if content == nil {
		return nil, StaleInputError(path)
	}
	return bytes.NewReader(content), nil
}

// Command returns the command that is recorded.
func (r *Recorder) Command() *Command { return r.command }

// Stop terminates the compiler's processes. Their output so far remains available.
func (r *Recorder) Stop() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, stop := range r.cancelFuncs {
		stop()
	}
}

// Close terminates the processes and removes their files.
func (r *Recorder) Close() {
	r.mutex.Lock()
	r.closed = true
	r.mutex.Unlock()
	r.Stop()
	r.processes.Wait()
	r.snapshot.close()
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, file := range r.logFiles {
		_ = file.Close() // this process only reads it
		_ = os.RemoveAll(filepath.Dir(file.Name()))
	}
}

// A subprocess is one process of the compiler.
type subprocess struct {
	// log receives its standard error.
	log    *os.File
	exited chan struct{}
	// These fields are valid once exited is closed: the exit error, whether Stop terminated the process, and whether an input
	// file changed while it ran.
	exitError  error
	wasStopped bool
	inputError error
}

// readLog returns a reader of the process's standard error, which ends with the result of checkComplete. That goes to a file,
// because each of the compiler's many small writes would wake the reader of a pipe.
func (p *subprocess) readLog(stop func(), checkComplete func() error) io.Reader {
	return &tailReader{file: p.log, start: time.Now(), exited: p.exited, stop: stop, checkComplete: checkComplete}
}

// An invocation describes a process that is about to start.
type invocation struct {
	// command is a copy that the invocation owns. flags are added to it.
	command *Command
	flags   []string
	stdin   []byte
	scratch string
}

// addFlags returns the preparation of a run that compiles the sources with flags. The first such run of clang lists its headers.
func (r *Recorder) addFlags(flags []string) func(*invocation) error {
	return func(run *invocation) (err error) {
		if r.command.tool == clang {
			run.flags, err = r.snapshot.createHeaderList(r.command, run.scratch)
		}
		run.flags = slices.Concat(flags, run.flags)
		return err
	}
}

func runDirectly(_ context.Context, process *exec.Cmd) error { return process.Run() }

// startProcess runs the compiler through run, after prepare has completed its invocation. The scratch directory is removed as
// soon as the process exits, so that none remains even if mirstep is killed later.
func (r *Recorder) startProcess(parent context.Context, run func(context.Context, *exec.Cmd) error, prepare func(*invocation) error) (*subprocess, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	log, err := r.createLogFile()
	if err != nil {
		return nil, err
	}
	scratch, stale := filepath.Dir(log.Name()), r.snapshot.listStaleFiles()
	command, err := r.snapshot.substituteStaleFiles(r.command, stale, scratch)
	if err != nil {
		return nil, err
	}
	prepared := invocation{command: command, stdin: r.stdin, scratch: scratch}
	if err := prepare(&prepared); err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(parent)
	r.cancelFuncs = append(r.cancelFuncs, stop)
	process := newProcess(ctx, command.path, command.buildArgs(scratch, prepared.flags), scratch)
	process.Env = append(process.Env, "CC_PRINT_OPTIONS=1") // makes clang's driver print each job
	process.Stdin, process.Stderr, process.Dir = bytes.NewReader(prepared.stdin), log, r.sandbox.Directory
	if command.RunsInScratch && process.Dir == "" {
		process.Dir = scratch
	}
	child := &subprocess{log: log, exited: make(chan struct{})}
	r.processes.Go(func() {
		defer close(child.exited)
		child.exitError = runSandboxed(process, cmp.Or(r.sandbox.Directory, scratch), func(process *exec.Cmd) error { return run(ctx, process) })
		child.wasStopped, child.inputError = child.exitError != nil && ctx.Err() != nil, r.snapshot.checkUnchanged(stale)
		_ = os.RemoveAll(scratch) // on systems that cannot remove an open file, Close removes it
	})
	return child, nil
}

// createLogFile creates an empty log in a new scratch directory.
func (r *Recorder) createLogFile() (*os.File, error) {
	if r.closed {
		return nil, os.ErrClosed
	}
	scratch, err := createScratch(r.sandbox.Directory)
	if err != nil {
		return nil, err
	}
	log, err := os.Create(filepath.Join(scratch, "log"))
	if err == nil {
		r.logFiles = append(r.logFiles, log)
	}
	return log, err
}

// checkDiscovery evaluates predicate with the discovery state locked.
func (r *Recorder) checkDiscovery(predicate func(*discovery) bool) bool {
	r.discovery.Lock()
	defer r.discovery.Unlock()
	return predicate(r.discovery)
}
