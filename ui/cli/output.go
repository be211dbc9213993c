package cli

import (
	"bufio"
	"cmp"
	"io"
	"os"

	"mirstep/ui/export"
	"mirstep/ui/sanitize"
)

// An output is the destination of a command: standard output, or the file of -o.
type output struct {
	io.Writer
	buffer *bufio.Writer // nil for a terminal
	file   *export.File  // nil for standard output
	// keepsExisting is true for the output of an incomplete recording, which is never committed.
	keepsExisting bool
}

// WriteString avoids a copy of the parts of the input that are printed unchanged.
func (out *output) WriteString(text string) (int, error) { return io.WriteString(out.Writer, text) }

// flush writes the buffered text. After a failure, the next write and commit return the same error.
func (out *output) flush() error {
	if out.buffer == nil {
		return nil
	}
	return out.buffer.Flush()
}

const outputBufferSize = 64 << 10

// openOutput opens the destination that -o names. The caller must call discard.
func (v *invocation) openOutput() (*output, error) {
	out := &output{Writer: v.Out, keepsExisting: v.isPartial}
	if v.writesFile() {
		out.Writer = v.findOutputStream()
	}
	if out.Writer == nil {
		if err := v.createFile(out); err != nil {
			return nil, err
		}
		out.Writer = out.file.File
	}
	switch {
	case !isTerminal(out.Writer):
		out.buffer = bufio.NewWriterSize(out.Writer, outputBufferSize)
		out.Writer = out.buffer
	case v.printsDiff:
		out.Writer = diffColorizer{out.Writer, detectColorProfile()}
	default:
		out.Writer = sanitize.Writer{To: out.Writer}
	}
	return out, nil
}

// createFile creates the temporary file for -o, and registers its removal with the signal handler.
func (v *invocation) createFile(out *output) (err error) {
	// Opening a FIFO blocks until it has a reader, and leaves nothing to remove.
	if existing, statErr := os.Stat(v.flags.Output); statErr == nil && !existing.Mode().IsRegular() {
		out.file, err = export.Create(v.flags.Output)
		return err
	}
	v.signals.acquire(func() func() {
		out.file, err = export.Create(v.flags.Output)
		if err != nil {
			return nil
		}
		return out.file.Discard
	})
	return err
}

// withOutput calls print with the open output. Unless print commits it, the temporary file is removed.
func (v *invocation) withOutput(print func(*output) error) error {
	out, err := v.openOutput()
	if err != nil {
		return err
	}
	defer out.discard()
	return cmp.Or(print(out), out.flush())
}

func (v *invocation) writesFile() bool { return v.flags.Output != "" && v.flags.Output != "-" }

func (out *output) commit() error {
	if err := out.flush(); err != nil || out.file == nil || out.keepsExisting {
		return err
	}
	return out.file.Commit()
}

func (out *output) discard() {
	if out.file != nil {
		out.file.Discard()
	}
}
