package compiler

// This file runs llc or opt with flags from an untrusted test file.

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"runtime"
	"strings"
	"time"
)

// maxTestOutput is the number of bytes that one command of a test may print to each stream.
const maxTestOutput = 1 << 28

var (
	plainWordPattern  = compileLazily(`^[\w=,+.:;%<>()* -]*$`)
	unsafeFlagPattern = compileLazily(`^(load|view-|dot-|exec-|test-changed)|plugin|-path$|-program$|interactive`)
	// These passes and options take the path of an output file from the IR: from a function's name, or from metadata.
	pathFromIRPattern = compileLazily(`(^|[-=,(])dot($|[-,)<=])|gcov|instrumentor|dump-graphs|dump-(before|after)`)
	// On Windows, C:file is relative to a directory other than the working directory.
	driveLetterPattern = compileLazily(`(^|[=,;<])[A-Za-z]:`)
)

// IsSafeArgument reports whether word, from an untrusted file, is safe to pass to a sandboxed llc or opt. A safe word names no
// path, and no flag or pass that loads code, runs a program or waits for one. Without Landlock, it also names nothing that could
// write outside the working directory.
func IsSafeArgument(word string) bool {
	if landlockVersion() == 0 && (pathFromIRPattern().MatchString(word) || runtime.GOOS == "windows" && driveLetterPattern().MatchString(word)) {
		return false
	}
	return plainWordPattern().MatchString(word) && !strings.Contains(word, "..") && !strings.Contains(word, "view-") && !unsafeFlagPattern().MatchString(FlagName(word))
}

// A Sandbox confines the processes of one command of a test.
type Sandbox struct {
	// Context terminates the processes. Its cause is the limit that they exceeded, if any.
	Context context.Context
	// Directory is their working directory, and the only one that they can write to.
	Directory string
	// Deny, if set, is called instead of starting a Recorder. StartRecorder returns its error.
	Deny func() error
}

// NewSandbox returns a sandbox that expires after timeout. The caller must call release.
func NewSandbox(ctx context.Context, program, directory string, timeout time.Duration) (sandbox *Sandbox, release func()) {
	ctx, release = context.WithTimeoutCause(ctx, timeout, fmt.Errorf("%s timed out after %v", program, timeout))
	return &Sandbox{Context: ctx, Directory: directory}, release
}

// Run runs program and returns its exit status, which is -1 for a crash.
func (s *Sandbox) Run(program string, args []string, in io.Reader, out, diagnostics io.Writer) (int, error) {
	path, err := resolveProgram(program)
	if err != nil {
		return 0, err
	}
	ctx, stop := context.WithCancelCause(s.Context)
	defer stop(nil)
	process := newProcess(ctx, path, args, s.Directory)
	process.Dir, process.Stdin, process.Stdout = s.Directory, in, &limitedWriter{out, maxTestOutput, stop}
	process.Stderr = process.Stdout
	if diagnostics != out {
		process.Stderr = &limitedWriter{diagnostics, maxTestOutput, stop}
	}
	err = runSandboxed(process, s.Directory, (*exec.Cmd).Run)
	switch _, hasExited := errors.AsType[*exec.ExitError](err); {
	case ctx.Err() != nil:
		return 0, context.Cause(ctx)
	case wasKilled(err):
		return 0, fmt.Errorf("%s was killed: %w", program, err) // must not satisfy `not --crash`
	case err != nil && !hasExited:
		return 0, err
	}
	return process.ProcessState.ExitCode(), nil
}

// A limitedWriter calls stop once more than remaining bytes have been written.
type limitedWriter struct {
	writer    io.Writer
	remaining int
	stop      func(error)
}

func (w *limitedWriter) Write(text []byte) (int, error) {
	w.remaining -= len(text)
	if w.remaining < 0 {
		w.stop(fmt.Errorf("the command printed more than %d MiB", maxTestOutput>>20))
		return 0, io.ErrShortWrite
	}
	return w.writer.Write(text)
}
