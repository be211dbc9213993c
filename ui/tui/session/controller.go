package session

import (
	"errors"
	"slices"

	"mirstep/fixtures/replay"
	"mirstep/pipeline"
	"mirstep/pipeline/compilation"
	"mirstep/pipeline/loader"
	"mirstep/ui/cmdline"
)

// A Config is the input of a Controller.
type Config struct {
	Targets []*pipeline.Target
	Flags   *cmdline.Flags
	// Load is nil if there is no input file.
	Load Loader
	// Mismatch, if set, is the failing CHECK directive at which to start.
	Mismatch *replay.Mismatch
	// Runner executes the RUN lines of the input. It may be nil.
	Runner *replay.Runner
}

// A Loader opens the input, as either MIR or IR for the built-in passes, or a compilation. It is called again to reload.
type Loader func() (*loader.Input, *compilation.Compilation, error)

// A Controller opens inputs, owns the current Session and executes commands on it.
// Its methods must be called on the event loop.
type Controller struct {
	config  Config
	palette *Palette
	// session is nil until a fixture is chosen or the first dump arrives.
	session *Session
	job     *Job
	// watcher is set if the input is a compilation.
	watcher *watcher
	// compilations contains every compilation that was opened. Those before a reload stay readable until Close.
	compilations []*compilation.Compilation
	summaries    functionSummaries
}

// NewController returns a controller without a session.
func NewController(config Config) *Controller {
	return &Controller{config: config, palette: newPalette(config.Targets)}
}

// Open opens the input. It records the first function synchronously, so that an error is reported before the screen appears.
func (c *Controller) Open() (Msg, error) {
	if c.config.Mismatch != nil {
		return c.openMismatch(new(Job), c.config.Mismatch)
	}
	input, run, err := c.config.Load()
	switch {
	case err != nil:
		return nil, err
	case run != nil && len(c.config.Flags.Into) > 0 && !run.IsLive():
		run.Close()
		return nil, errIntoNeedsCompiler
	case run != nil:
		c.watch(run)
		return nil, nil
	case len(c.config.Flags.Into) > 0:
		return nil, errIntoNeedsCompiler
	}
	return c.openFirstFunction(input)
}

var errIntoNeedsCompiler = errors.New("-into traces a real compiler: give a compile command after --, or add -llc=llc")

// Close stops the compilers and removes their files.
func (c *Controller) Close() {
	c.CancelJob()
	for _, run := range c.compilations {
		run.Close()
	}
}

// Session returns the current session, or nil if none is open yet.
func (c *Controller) Session() *Session { return c.session }

// Palette returns the colors of the register banks.
func (c *Controller) Palette() *Palette { return c.palette }

// Poll starts the background work that is needed next. The event loop calls it after every message.
func (c *Controller) Poll() Msg {
	var batch Batch
	if c.watcher != nil {
		batch = append(batch, c.watcher.poll())
	}
	if c.session != nil {
		batch = append(batch, c.session.model.poll())
	}
	return batch
}

// ShowsProgress reports whether the screen contains a progress indicator, and so must be redrawn periodically.
func (c *Controller) ShowsProgress() bool {
	return c.job != nil || c.session != nil && c.session.model.isVerifying()
}

// Interrupt cancels the work that would move the cursor. The event loop calls it before it handles user input.
func (c *Controller) Interrupt() {
	if c.watcher != nil && c.session != nil {
		c.watcher.destination = nil
	}
	if c.job != nil && c.job.readsScreen {
		c.CancelJob()
	}
}

// canReload reports whether the input can be read a second time.
func (c *Controller) canReload() bool {
	readsStdin := slices.Contains(c.config.Flags.Arguments, "-") || c.watcher != nil && c.watcher.compilation.ReadsStdin()
	return c.config.Load != nil && !readsStdin
}

const cannotReload Status = "Only a file or a compile command can be reloaded."

// activate makes s the current session, and cancels the background checks of the previous one.
func (c *Controller) activate(s *Session) SessionChanged {
	if previous := c.session; previous != nil && previous.checkJob != nil {
		previous.checkJob.isCancelled.Store(true)
		previous.checkJob = nil
	}
	c.session = s
	return SessionChanged{}
}

// replaceSession activates s with the search text and the breakpoints of the current one.
func (c *Controller) replaceSession(s *Session) SessionChanged {
	if previous := c.session; previous != nil {
		s.query = previous.query
		s.setBreakpoints(previous.breakpoints)
	}
	return c.activate(s)
}
