package tracer

import (
	"fmt"
	"os"
	"syscall"
)

// A Request says which runs of machine passes to trace.
type Request struct {
	// Select is called before each run of a machine pass, and reports whether to trace it.
	Select func(Run) bool
	// Skip, if not nil, is called after Select has rejected a run. Select may then miss the later runs in that scope.
	Skip func(Run) SkipScope
	// MaxTraces ends the compiler after that many traces. If it is 0, the compiler runs to its end.
	MaxTraces int
	// Progress, if not nil, is called as edits are recorded, with the number so far in the run.
	Progress func(run Run, editCount int)
	// Watch, if set, is the Watch of an edit in an earlier trace of the same run. The trace then has a WatchedCall.
	Watch Watchpoint
	// Stderr is the regular file that receives the compiler's standard error.
	Stderr *os.File
}

// A SkipScope names the runs that are as uninteresting as a given one. Each run that is not skipped stops the compiler.
type SkipScope uint8

// The scopes.
const (
	SkipNothing SkipScope = iota
	SkipFunction
	SkipPass
)

// MaxEdits is the number of edits and breakpoint stops in one run of a pass at which it is taken to hang.
const MaxEdits = 4_000_000

// An UnavailableError means that this compiler cannot be traced on this host. Its text is the reason, in one line.
type UnavailableError string

func (e UnavailableError) Error() string { return string(e) }

// An ExitError means that a task has ended, by a signal or with a status.
type ExitError struct {
	// Signal is 0 if the task exited with Status.
	Signal syscall.Signal
	Status int
	// signalName is such as "SIGSEGV".
	signalName string
}

func (e ExitError) Error() string {
	if e.Signal != 0 {
		return "the compiler was killed by " + e.signalName
	}
	return fmt.Sprint("the compiler exited with status ", e.Status)
}
