package cli

import (
	"context"
	"os"

	tea "github.com/charmbracelet/bubbletea"

	"mirstep/ui/tui"
)

func (v *invocation) debug() error {
	if len(v.flags.Arguments) == 0 {
		return v.showDebugger(tui.Config{})
	}
	// A recorded fixture opens inside its traced pass.
	if len(v.flags.Into) == 0 {
		v.flags.Into = lookupFixture(v.flags.Arguments[0]).ListTracedPasses()
	}
	return v.showDebugger(tui.Config{Load: v.load})
}

func (v *invocation) showDebugger(config tui.Config) error {
	config.Targets, config.Options, config.Runner, config.Terminal, config.Profile = v.targets, v.flags, NewRunner(v.targets), v.Out, detectColorProfile()
	app, err := tui.New(config)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	finished := make(chan struct{})
	defer close(finished)
	defer app.Close()
	v.signals.awaitShutdown(cancel, finished)
	const alternatives = "`mirstep diff`, `mirstep trace`, `mirstep why` and `mirstep run` print text"
	keyboard := tea.WithInput(v.In)
	switch {
	case !isTerminal(v.Out):
		return usageError("the debugger needs a terminal; " + alternatives)
	case os.Getenv("TERM") == "dumb":
		return usageError("the debugger needs a terminal that can move its cursor, and TERM is dumb; " + alternatives)
	case !isTerminal(v.In):
		// Standard input may be the file, so keys come from the terminal itself.
		keyboard = tea.WithInputTTY()
	}
	if err := app.Run(keyboard, tea.WithContext(ctx), tea.WithoutSignalHandler()); ctx.Err() == nil {
		return err
	}
	return nil // the signal decides the exit status
}
