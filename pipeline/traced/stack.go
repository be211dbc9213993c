package traced

import (
	"slices"
	"strings"

	"mirstep/pipeline/tracer"
	"mirstep/pipeline/tracer/symbols"
)

func (f *stepFacts) CallsFunction(name string) bool {
	isMatch := func(frame symbols.Frame) bool {
		class, hasSuffix := strings.CutSuffix(frame.Function, name)
		return hasSuffix && (class == "" || strings.HasSuffix(class, "::"))
	}
	return slices.ContainsFunc(f.trace.Edits[f.first:f.end], func(edit tracer.Edit) bool {
		return slices.ContainsFunc(f.trace.Stack(edit.Call), isMatch)
	})
}
