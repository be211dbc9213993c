package cli

import (
	"math"

	"mirstep/pipeline"
	"mirstep/pipeline/loader"
)

// A command is one row of the table of subcommands.
type command struct {
	name, usage, help string
	// minArgs and maxArgs bound the number of arguments that are not flags.
	minArgs, maxArgs int
	// onRewrites runs the command on the steps within passes, and onPasses on the passes of a compiler's run.
	// If onPasses is nil, the command steps into a pass of the run.
	onRewrites func(*invocation, *loader.Input) error
	onPasses   func(*invocation, []*pipeline.Timeline) error
	// run is set instead of those two for a command that loads its own inputs.
	run func(*invocation) error
}

// listCommands returns the table, with the debugger first. It is a function because replay runs commands, which would be an initialization cycle.
func listCommands() []command {
	return []command{
		{name: "", usage: "[FILE]", help: "open the debugger on FILE or a fixture",
			maxArgs: 1, run: (*invocation).debug},
		{name: "run", usage: "FILE", help: "run the built-in passes and print MIR",
			minArgs: 1, maxArgs: 1, onRewrites: (*invocation).run},
		{name: "trace", usage: "FILE", help: "print the steps",
			minArgs: 1, maxArgs: 1, onRewrites: (*invocation).trace, onPasses: (*invocation).tracePasses},
		{name: "diff", usage: "FILE", help: "print what each pass changes",
			minArgs: 1, maxArgs: 1, onRewrites: (*invocation).diff, onPasses: (*invocation).diffPasses},
		{name: "compare", usage: "A B", help: "find the first pass at which two runs differ",
			minArgs: 1, maxArgs: 2, run: (*invocation).compare},
		{name: "why", usage: "FILE [%REG|bb.N]", help: "print the causes, or rank the root copies",
			minArgs: 1, maxArgs: 2, onRewrites: (*invocation).why, onPasses: (*invocation).whyPasses},
		{name: "history", usage: "FILE %REG", help: "print each step that changed a register",
			minArgs: 2, maxArgs: 2, onRewrites: (*invocation).history, onPasses: (*invocation).whyPasses},
		{name: "orders", usage: "FILE", help: "count the results of each worklist order",
			minArgs: 1, maxArgs: 1, onRewrites: (*invocation).orders},
		{name: "banks", usage: "FILE", help: "compare old and new register bank selection",
			minArgs: 1, maxArgs: 1, onRewrites: (*invocation).banks},
		{name: "equiv", usage: "BEFORE AFTER", help: "execute two MIR files and compare the results",
			minArgs: 2, maxArgs: 2, run: (*invocation).equiv},
		{name: "replay", usage: "[NAME|FILE|DIR…]", help: "run lit tests; by default, the fixtures",
			maxArgs: math.MaxInt, run: (*invocation).replay},
		{name: "export", usage: "FILE -step N", help: "write a state, a diff, a CFG or a test",
			minArgs: 1, maxArgs: 1, onRewrites: (*invocation).export, onPasses: (*invocation).exportPass},
		{name: "record", usage: "FILE -o OUT", help: "save a compiler's run and its -into passes",
			minArgs: 1, maxArgs: 1, run: (*invocation).saveRecording},
		{name: "completion", usage: "bash|zsh|fish", help: "print a shell completion script",
			minArgs: 1, maxArgs: 1, run: (*invocation).completion},
	}
}
