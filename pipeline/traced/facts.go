package traced

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mirstep/pipeline"
	"mirstep/pipeline/tracer"
)

// scanRuleName names the rule of a step whose edits only the memory scan found.
const scanRuleName = "scan"

type ruleKey struct {
	name string
	kind pipeline.StepKind
}

// getRule returns the rule of the steps that the C++ function name makes. An empty name stands for the memory scan.
func (r *replayer) getRule(name string, kind pipeline.StepKind) *pipeline.Rule {
	key := ruleKey{name, kind}
	if r.rules[key] == nil {
		description := "The compiler made this step in " + name + "."
		if name == "" {
			description = "A scan of the compiler's memory found these edits. The code that made them is inlined, so they have no stack."
		}
		r.rules[key] = &pipeline.Rule{Name: cmp.Or(name, scanRuleName), Kind: kind, Description: description}
	}
	return r.rules[key]
}

// The reasons that link a step to an earlier one.
var (
	pushedBy = &pipeline.Reason{Describe: func(t *pipeline.Timeline, subject string, earlier pipeline.StepID) string {
		return fmt.Sprintf("%s was pushed at step %s: %s", subject, t.FormatStepID(earlier), t.Summary(earlier))
	}}
	earlierEdit = pipeline.NewSummaryReason("")
)

// stepFacts implements pipeline.TracedFacts.
type stepFacts struct {
	description pipeline.Description
	trace       *tracer.PassTrace
	call        tracer.CallID
	first, end  int
	output      []string
}

func (f *stepFacts) Title(*pipeline.Timeline) string     { return f.description.Title }
func (f *stepFacts) Details(*pipeline.Timeline) []string { return f.description.Details }
func (f *stepFacts) RootCause(*pipeline.Timeline) string { return "" }

func (f *stepFacts) AppendSummary(buf []byte, _ *pipeline.Timeline) []byte {
	return append(buf, f.description.Summary...)
}

func (f *stepFacts) Stack() []pipeline.StackFrame { return convertStack(f.trace, f.call) }
func (f *stepFacts) EditRange() (first, end int)  { return f.first, f.end }
func (f *stepFacts) CompilerOutput() string       { return strings.Join(f.output, "") }

func (f *stepFacts) HasScannedEdits() bool {
	return slices.ContainsFunc(f.trace.Edits[f.first:f.end], func(e tracer.Edit) bool { return e.Call == tracer.NoCall })
}

func convertStack(trace *tracer.PassTrace, call tracer.CallID) (frames []pipeline.StackFrame) {
	for _, frame := range trace.Stack(call) {
		frames = append(frames, pipeline.StackFrame{Function: frame.Function, File: frame.File, Line: frame.Line})
	}
	return frames
}
