package compiler

import (
	"cmp"
	"fmt"
	"io"
	"time"
)

// maxLogSize is the number of bytes that one compiler process may print before it is stopped.
const maxLogSize = 32 << 30

// A tailReader reads a file while a process appends to it, until that process exits.
type tailReader struct {
	file   io.ReaderAt
	offset int64
	start  time.Time
	exited <-chan struct{}
	stop   func()
	// checkComplete returns an error if the file is not the complete output.
	checkComplete func() error
	// reachedEOF is true if the last read reached the end of the file.
	reachedEOF bool
}

func (r *tailReader) Read(p []byte) (int, error) {
	if r.offset > maxLogSize {
		r.stop()
		return 0, fmt.Errorf("the compiler printed more than the limit of %d GiB", maxLogSize>>30)
	}
	for {
		hasExited := r.reachedEOF && r.waitForOutput()
		n, err := r.file.ReadAt(p, r.offset)
		r.offset, r.reachedEOF = r.offset+int64(n), err == io.EOF
		if n > 0 {
			return n, nil
		} else if !r.reachedEOF {
			return 0, err
		} else if hasExited {
			return 0, cmp.Or(r.checkComplete(), io.EOF)
		}
	}
}

// waitForOutput lets output accumulate, because reading each small write at once would take a core from the compiler.
func (r *tailReader) waitForOutput() (hasExited bool) {
	select {
	case <-r.exited:
		return true
	case <-time.After(ChoosePollInterval(r.start)):
		return false
	}
}

// ChoosePollInterval returns how long to sleep in a wait that began at start: 1% of the time so far, within limits.
// Each wake-up can preempt the compiler or its tracer.
func ChoosePollInterval(start time.Time) time.Duration {
	return min(max(time.Since(start)/100, time.Millisecond), 20*time.Millisecond)
}
