package cli

import (
	"context"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"
	"time"
)

var terminationSignals = []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT}

// signalStatusBase plus a signal's number is the exit status after that signal, as in a shell.
const signalStatusBase = 128

// A signalHandler ends a command at a signal, without leaving a process or a temporary file behind.
// The nil handler, which is that of a command within a test, handles nothing.
type signalHandler struct {
	mutex   sync.Mutex
	signals chan os.Signal
	// cancel, if set, is called for the next signal, and the command goes on to print what it has.
	cancel context.CancelFunc
	// cleanups run before a signal ends the process.
	cleanups []func()
	// status is the exit status for the first signal, or 0.
	status int
}

// listen starts to catch signals. The caller holds the mutex.
func (h *signalHandler) listen() {
	if h.signals != nil {
		return
	}
	h.signals = make(chan os.Signal, 1)
	signal.Notify(h.signals, terminationSignals...)
	go func() {
		for received := range h.signals {
			h.handle(received.(syscall.Signal))
		}
	}()
}

func (h *signalHandler) handle(received syscall.Signal) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.status == 0 {
		h.status = signalStatusBase + int(received)
	}
	if h.cancel != nil {
		h.cancel()
		h.cancel = nil
		return
	}
	for _, cleanup := range slices.Backward(h.cleanups) {
		cleanup()
	}
	os.Exit(h.status)
}

// acquire calls create with signals deferred, and registers the cleanup that it returns, if any, to run before a signal ends the process.
func (h *signalHandler) acquire(create func() (cleanup func())) {
	if h == nil {
		create()
		return
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.listen()
	if cleanup := create(); cleanup != nil {
		h.cleanups = append(h.cleanups, cleanup)
	}
}

// withCancel returns a context that the next signal cancels, until release is called.
func (h *signalHandler) withCancel(parent context.Context) (ctx context.Context, release func()) {
	ctx, cancel := context.WithCancel(parent)
	if h == nil {
		return ctx, cancel
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.listen()
	h.cancel = cancel
	return ctx, func() {
		h.mutex.Lock()
		defer h.mutex.Unlock()
		h.cancel = nil
		cancel()
	}
}

// awaitShutdown makes a signal call cancel, and end the process once finished is closed.
func (h *signalHandler) awaitShutdown(cancel context.CancelFunc, finished <-chan struct{}) {
	const timeout = 2 * time.Second // a built-in pass cannot be cancelled
	h.acquire(func() func() {
		return func() {
			cancel()
			select {
			case <-finished:
			case <-time.After(timeout):
			}
		}
	})
}

// getStatus returns the exit status for the signal that has arrived, or 0.
func (h *signalHandler) getStatus() int {
	if h == nil {
		return 0
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return h.status
}

// stop leaves later signals to their default action.
func (h *signalHandler) stop() {
	if h == nil {
		return
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.signals != nil {
		// signal.Stop waits for the signal goroutine to be idle, which need not delay the exit.
		go func(signals chan os.Signal) {
			signal.Stop(signals)
			close(signals)
		}(h.signals)
	}
	h.signals, h.cleanups = nil, nil
}
