package traced

import (
	"errors"
	"fmt"
	"strings"

	"mirstep/mir/source"
	"mirstep/pipeline/tracer"
)

// validateTrace checks the indices in trace, which may come from a file. The replay checks the IDs of each edit.
func validateTrace(trace *tracer.PassTrace) error {
	for id, call := range trace.Calls {
		if call.Caller < tracer.NoCall || int(call.Caller) >= id || call.Function == nil || call.Site == nil && call.Caller != tracer.NoCall {
			return fmt.Errorf("call %d lacks a location or an earlier caller", id)
		}
	}
	isValidCall := func(id tracer.CallID) bool { return id >= tracer.NoCall && int(id) < len(trace.Calls) }
	end := 0
	for n, step := range trace.Steps {
		if step.First != end || step.End < step.First || !isValidCall(step.Call) {
			return fmt.Errorf("step %d has an invalid call or range of edits", n)
		}
		end = step.End
	}
	if end != len(trace.Edits) {
		return fmt.Errorf("the steps cover %d edits, but the trace has %d", end, len(trace.Edits))
	}
	for n, edit := range trace.Edits {
		if !isValidCall(edit.Call) {
			return fmt.Errorf("edit %d has an invalid call", n)
		}
	}
	if trace.Failure != nil && !isValidCall(trace.Failure.Call) {
		return errors.New("the failure has an invalid call")
	}
	return nil
}

// describeParseError returns err in one line. For a syntax error, that includes the offending line.
func describeParseError(err error) string {
	located, found := errors.AsType[*source.Error](err)
	if !found {
		return err.Error()
	}
	text := located.Source.Text
	line := text[strings.LastIndexByte(text[:located.Offset], '\n')+1 : source.LineEnd(text, located.Offset)]
	return fmt.Sprintf("%s in `%s`", located.Message, strings.TrimSpace(line))
}
