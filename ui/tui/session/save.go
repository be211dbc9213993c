package session

// Saving the compilation as a recording, and opening a built-in one.

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"time"

	"mirstep/fixtures"
	"mirstep/mir/format"
	"mirstep/pipeline/compilation"
	"mirstep/ui/export"
)

// A Saver writes one recording at a time. Unlike a Job, that goes on while the user starts other work.
// Its methods must be called on the event loop.
type Saver struct {
	// path is the file that is being written, or "".
	path      string
	startTime time.Time
	cancel    context.CancelFunc
	// writing is held while a temporary file exists.
	writing sync.Mutex
}

// CanSave reports whether s is, or is within, one compilation.
func (s *Session) CanSave() bool {
	passes := s.findPassList()
	return passes != nil && passes.dumps().SideNames == nil
}

// Progress describes the save in progress, or returns "".
func (v *Saver) Progress() string {
	if v.path == "" {
		return ""
	}
	return fmt.Sprintf("Saving %.30s… %.0f s", v.path, time.Since(v.startTime).Seconds())
}

// Start saves the compilation of s to path, with the passes that have been traced. CanSave must be true for s.
// If policy keeps an existing file, it returns onExisting instead.
func (v *Saver) Start(s *Session, path string, policy export.OverwritePolicy, onExisting Msg) Msg {
	dumps := s.findPassList().dumps()
	switch _, err := os.Lstat(path); {
	case v.path != "":
		return Status("Wait until " + v.path + " is written.")
	case export.IsAnyOf(path, dumps.InputFiles()):
		return Failure{fmt.Errorf("%s is an input of this compilation", path)}
	case err == nil && policy == export.KeepExisting:
		return onExisting
	}
	ctx, cancel := context.WithCancel(context.Background())
	v.path, v.startTime, v.cancel = path, time.Now(), cancel
	return Task(func() Msg {
		defer cancel()
		snapshot, err := dumps.TakeSnapshot(ctx, compilation.SaveRequest{Function: dumps.Function})
		if err == nil {
			err = v.write(ctx, snapshot, path, policy)
		}
		return Callback(func() Msg {
			v.path = ""
			if errors.Is(err, fs.ErrExist) {
				return Failure{fmt.Errorf("%s is not written, since it was created meanwhile", path)}
			} else if err != nil {
				return Failure{err}
			}
			return Status(fmt.Sprintf("Wrote %s: %s, %s.", path, format.Count(snapshot.CountFunctions(), "function"), format.Count(snapshot.CountTraces(), "traced pass")))
		})
	})
}

func (v *Saver) write(ctx context.Context, snapshot *compilation.Snapshot, path string, policy export.OverwritePolicy) error {
	v.writing.Lock()
	defer v.writing.Unlock()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return export.WriteFile(path, snapshot, policy)
}

// Close cancels the save in progress, and waits until its temporary file is removed. The compilation must be closed first.
func (v *Saver) Close() {
	if v.cancel != nil {
		v.cancel()
	}
	v.writing.Lock()
	defer v.writing.Unlock()
}

// OpenRecordedFixture opens the recording of fixture, inside its traced pass.
func (c *Controller) OpenRecordedFixture(fixture fixtures.Fixture) Msg {
	_, run, err := compilation.Load(compilation.InputSpec{Path: fixture.Name, Recording: fixture.Recording()}, nil, c.config.Flags.Options, c.config.Targets)
	if err != nil {
		return Failure{err}
	}
	c.CancelJob()
	c.watch(run)
	c.watcher.destination.into, c.watcher.destination.hidesSession = fixture.ListTracedPasses(), true
	return ClosePicker{}
}
