package compilation

import (
	"context"

	"mirstep/mir"
	"mirstep/mir/source"
	"mirstep/pipeline/compiler"
	"mirstep/pipeline/logs"
	"mirstep/pipeline/tracer"
)

// A recording supplies the dumps of a compilation. It can be queried while it grows.
type recording interface {
	// Functions lists the titles of the functions so far, and Identify returns the function with a title.
	Functions() []string
	Identify(title string) (logs.Function, bool)
	HasSeveralTargets() bool
	// InputFiles lists the files that the recording reads.
	InputFiles() []string
	// Busy reports whether more functions, or a failure, may still arrive.
	Busy() bool
	// Progress returns a status message, and the function on which the compiler seems to hang, if any.
	Progress() (text, hungFunction string)
	Failure() *logs.Failure
	// Stop abandons the dumps that have not arrived. Close also frees those that have.
	Stop()
	Close()

	// steps returns the steps of function so far, and whether more may arrive.
	steps(function string) (steps []logs.Step, isGrowing bool, err error)
	// requestAllFunctions announces that every function will be requested.
	requestAllFunctions()
	// getMajorVersion returns the compiler's version of LLVM, or 0 if that is unknown.
	getMajorVersion() int
	// readModule returns the IR that has the attributes of function, or nil.
	readModule(function string) (*mir.Module, error)
}

// A commandRecording is a recording that may come from a compile command: a liveRun or a savedRecording.
type commandRecording interface {
	// Command returns nil if it comes from a log.
	Command() *compiler.Command
	// readMIR returns the command's input if that is MIR, or else nil.
	readMIR() (*source.Buffer, error)
	// Trace returns the traces that request selects. The traces so far are returned with any error.
	Trace(ctx context.Context, request tracer.Request) ([]*tracer.PassTrace, error)
}
