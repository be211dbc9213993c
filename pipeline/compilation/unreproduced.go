package compilation

// A built-in pass follows LLVM 22. Its steps are shown as a compiler's only if they produce that compiler's dump.

import (
	"fmt"

	"mirstep/mir"
	"mirstep/pipeline"
)

// An UnreproducedError means that the built-in pass does not reproduce one of a compiler's passes, whose steps are therefore
// unknown.
type UnreproducedError struct {
	Dumps *Dumps
	Step  pipeline.StepID
	// Reason says why the replay failed, or how its result differs.
	Reason string
	// Result is the compiler's dump after the pass, as MIR.
	Result *mir.Function
	// Replay is nil if the built-in pass cannot run on the dump at all.
	Replay *Replay
}

// Error names the function and the pass, and gives Reason.
func (e *UnreproducedError) Error() string {
	return fmt.Sprintf("@%s: the steps of %s are not known: %s", e.Dumps.FunctionLabel(e.Dumps.Function), e.Dumps.Title(e.Step), e.Reason)
}

// ReplayVerified is Replay, but returns an UnreproducedError unless the result equals the compiler's dump.
func (d *Dumps) ReplayVerified(id pipeline.StepID) (*Replay, error) {
	r, err := d.Replay(id)
	if err != nil || r.Comparison.DifferingCount == 0 && r.Timeline.Err == nil {
		return r, err
	}
	reason := fmt.Sprintf("LLVM %d's pass gives another result; against the compiler's dump: %s", pipeline.LLVMVersion, r.Comparison)
	if r.Timeline.Err != nil {
		reason = fmt.Sprintf("LLVM %d's pass stops: %s", pipeline.LLVMVersion, pipeline.DescribeError(r.Timeline.Err))
	}
	return nil, &UnreproducedError{Dumps: d, Step: id, Reason: reason, Result: r.result, Replay: r}
}

// DescribeOrigin says whose steps the replay shows if they may not be the compiler's, and returns "" otherwise.
func (r *Replay) DescribeOrigin() string {
	switch {
	case r.Comparison.DifferingCount > 0:
		return fmt.Sprintf("LLVM %d's steps, not this compiler's", pipeline.LLVMVersion)
	case r.version != 0 && r.version != pipeline.LLVMVersion:
		return fmt.Sprintf("LLVM %d's steps, to the result of LLVM %d", pipeline.LLVMVersion, r.version)
	}
	return ""
}
