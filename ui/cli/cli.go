// Package cli is the command line: it picks the command, and runs those that print text.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/signal"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"syscall"

	"mirstep/fixtures/replay"
	"mirstep/mir/parallel"
	"mirstep/mir/source"
	"mirstep/pipeline"
	"mirstep/pipeline/compilation"
	"mirstep/pipeline/compiler"
	"mirstep/ui/cmdline"
	"mirstep/ui/sanitize"
)

// Streams are a process's standard streams.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// The exit statuses.
const (
	statusOK = iota
	statusFailed
	statusUsage
	// statusBrokenPipe is what a shell reports for a program that SIGPIPE ends.
	statusBrokenPipe = signalStatusBase + int(syscall.SIGPIPE)
)

// heapGrowthPercent is the GOGC value. Nearly all that a built-in pass allocates stays live, so frequent collections would free nothing.
const heapGrowthPercent = 400

// An invocation is one run of a command.
type invocation struct {
	Streams
	// preparedSteps holds the results of prepareSteps.
	preparedSteps map[compilation.DiffKey]stepChanges
	// rawErr is standard error without the escaping of control characters.
	rawErr io.Writer
	// signals is nil, and sandbox is set, for a command within a test.
	signals *signalHandler
	sandbox *compiler.Sandbox
	targets []*pipeline.Target
	flags   *cmdline.Flags
	// compilation is the compiler's run that the command reads, or nil.
	compilation *compilation.Compilation
	// isPartial is true if the compilation's recording is incomplete, so that no output file is written.
	isPartial bool
	// command is the name of the command.
	command string
	// isSubjectFound is set once any function contains the subject of why or history.
	isSubjectFound atomic.Bool
	// printsDiff makes the output coloured on a terminal.
	printsDiff bool
	// status is the highest exit status so far.
	status int
	// reported holds the messages of the errors that have been printed.
	reported map[string]bool
}

// A usageError is an error in the command line, as opposed to the input. Its exit status is 2.
type usageError string

func (e usageError) Error() string { return string(e) }

// Main runs a command line and returns its exit status.
func Main(args []string, targets []*pipeline.Target, streams Streams) int {
	// A write to a closed pipe then fails, and the command removes its temporary files as after any error.
	signal.Ignore(syscall.SIGPIPE)
	v := &invocation{Streams: streams, targets: targets, signals: new(signalHandler)}
	defer v.signals.stop()
	v.execute(args)
	return cmp.Or(v.signals.getStatus(), v.status)
}

// NewRunner returns a runner of tests whose RUN lines can run mirstep's commands.
func NewRunner(targets []*pipeline.Target) *replay.Runner {
	return &replay.Runner{Targets: targets, MirstepFlags: cmdline.ListOwn, RunMirstep: func(args []string, sandbox *compiler.Sandbox, in io.Reader, out, err io.Writer) int {
		v := &invocation{Streams: Streams{in, out, err}, targets: targets, sandbox: sandbox}
		v.execute(args)
		return v.status
	}}
}

func (v *invocation) execute(args []string) {
	v.rawErr, v.Err, v.reported = v.Err, sanitize.Writer{To: v.Err}, map[string]bool{}
	v.report(v.dispatch(args))
}

func (v *invocation) dispatch(args []string) (err error) {
	defer parallel.RecoverPanic(&err)
	if len(args) == 2 && args[0] == completeCommand {
		return v.complete(args[1])
	}
	v.flags, err = cmdline.Parse(args, v.targets)
	if err != nil {
		return err
	}
	commands := listCommands()
	words, selected := v.flags.Arguments, commands[0]
	if len(words) > 0 && len(words) <= 2 && words[0] == "help" {
		return v.printHelp(words[1:])
	} else if v.flags.Help {
		return v.printHelp(words)
	} else if v.flags.Version {
		return v.printVersion()
	}
	if len(words) > 0 {
		if n := slices.IndexFunc(commands, func(c command) bool { return c.name == words[0] }); n > 0 {
			selected, v.flags.Arguments = commands[n], words[1:]
		} else if len(words)+len(v.flags.Commands) > 1 {
			return usageError(fmt.Sprintf("unknown command '%s': `mirstep -help` lists them", words[0]))
		}
	}
	// Each compile command counts as one FILE argument.
	v.flags.Arguments = append(slices.Repeat([]string{compileCommandArg}, len(v.flags.Commands)), v.flags.Arguments...)
	if count := len(v.flags.Arguments); count < selected.minArgs || count > selected.maxArgs {
		return usageError(fmt.Sprintf("usage: mirstep %s %s [FLAGS]", selected.name, selected.usage))
	}
	if err := v.protectInputs(v.listNamedFiles()); err != nil {
		return err
	}
	v.command = selected.name
	debug.SetGCPercent(heapGrowthPercent)
	if selected.run != nil {
		return selected.run(v)
	}
	return v.runOnInput(selected)
}

// report prints err once, however many functions share it, and raises the exit status.
func (v *invocation) report(err error) {
	if err == nil || v.reported[err.Error()] {
		return
	}
	if errors.Is(err, syscall.EPIPE) {
		v.status = statusBrokenPipe
		return
	}
	v.reported[err.Error()] = true
	v.status = max(v.status, statusFailed)
	located, isLocated := errors.AsType[*source.Error](err)
	if _, isUsage := errors.AsType[usageError](err); isUsage || isLocated && located.Source.Name == pipeline.CommandLineName {
		v.status = statusUsage
	}
	fmt.Fprintln(v.Err, "mirstep:", err)
}

// context returns the context that ends with the test that runs the command, if one does.
func (v *invocation) context() context.Context {
	if v.sandbox != nil {
		return v.sandbox.Context
	}
	return context.Background()
}
