package pipeline

import (
	"bytes"
	"errors"

	"mirstep/mir/source"
)

// An UnsupportedError means that a function parses, but a pass has no rule for one of its instructions.
type UnsupportedError struct {
	// Cause has the position of the instruction, and Reason is its message without the function's name.
	Cause  *source.Error
	Reason string
	// IsCausedByBug is set if the pass stops at a point where a reproduced bug makes LLVM hang or crash.
	IsCausedByBug bool
}

// Error returns the located message.
func (u UnsupportedError) Error() string { return u.Cause.Error() }

// A PanicError means that a built-in pass panicked: a defect of mirstep, or malformed input that its checks miss.
type PanicError struct {
	// Cause has the position of the instruction of the current step, and Reason is its message without the function's name.
	Cause  *source.Error
	Reason string
	// Stack is the stack trace of the panic.
	Stack []byte
}

// Error returns the located message and the stack trace.
func (p PanicError) Error() string {
	return p.Cause.Error() + "\nIf llc accepts this input, report this stack trace as a bug in mirstep:\n" + string(bytes.TrimSpace(p.Stack))
}

// IsPassFailure reports whether err ended a pass, as opposed to the parsing of its input.
func IsPassFailure(err error) bool {
	_, isUnsupported := errors.AsType[UnsupportedError](err)
	_, isPanic := errors.AsType[PanicError](err)
	_, hasCompilerFailed := errors.AsType[*CompilerError](err)
	return isUnsupported || isPanic || hasCompilerFailed
}

// DescribeError returns the cause of err in one line, without its position in the input.
func DescribeError(err error) string {
	if unsupported, found := errors.AsType[UnsupportedError](err); found {
		return unsupported.Reason
	}
	if panicked, found := errors.AsType[PanicError](err); found {
		return panicked.Reason
	}
	if failure, found := errors.AsType[*CompilerError](err); found {
		return failure.Summary()
	}
	if located, found := errors.AsType[*source.Error](err); found {
		return located.MessageWithHint()
	}
	return err.Error()
}
