package cli

// why and history on several traced passes.

import (
	"fmt"

	"mirstep/pipeline"
	"mirstep/pipeline/compilation"
	"mirstep/pipeline/explain"
	"mirstep/pipeline/loader"
)

// spansTracedPasses reports whether the command's subject is followed through several traced passes of a function.
func (v *invocation) spansTracedPasses(in *loader.Input) bool {
	for n := 1; n < len(in.Functions) && len(v.flags.Into) > 0 && v.flags.Step == nil; n++ {
		if in.Functions[n].Name == in.Functions[n-1].Name {
			return true
		}
	}
	return false
}

// explainAcrossPasses prints what appendAnswer appends for the passes of each function. what names the subject, for the error if no
// function has it.
func (v *invocation) explainAcrossPasses(in *loader.Input, what string, appendAnswer func([]byte, []explain.NamedTimeline) []byte) error {
	return v.withOutput(func(out *output) error {
		var passes []explain.NamedTimeline
		isFound := false
		flush := func() error {
			text := appendAnswer(nil, passes)
			passes, isFound = nil, isFound || len(text) > 0
			_, err := out.Write(text)
			return err
		}
		function := ""
		for t, err := range in.MapUnits(func(u *pipeline.Unit) (*pipeline.Timeline, error) { return u.Record(), nil }) {
			if err != nil {
				v.report(err)
				continue
			}
			v.report(t.Err)
			pass := compilation.TracedPassOf(t.Unit)
			if pass.FunctionLabel != function {
				if err := flush(); err != nil {
					return err
				}
			}
			passes, function = append(passes, explain.NamedTimeline{Timeline: t, Title: pass.Title}), pass.FunctionLabel
		}
		if err := flush(); err != nil {
			return err
		}
		if !isFound && v.status == statusOK {
			return newMissingSubjectError(in, what)
		}
		return out.commit()
	})
}

// appendPassExplanations appends each part of answer after the names of its function and its pass.
func appendPassExplanations(text []byte, answer []explain.PassExplanation) []byte {
	for _, part := range answer {
		text = part.Append(fmt.Appendf(text, "%s:\n", describeUnit(part.Pass.Unit)))
	}
	return text
}

// appendRegHistory appends the history of the virtual register name through passes, after the name of their function.
func appendRegHistory(text []byte, passes []explain.NamedTimeline, name string) []byte {
	history := explain.RegHistoryAcrossPasses(passes, name)
	if history == nil {
		return text
	}
	return history.Append(fmt.Appendf(text, "@%s:\n", compilation.TracedPassOf(passes[0].Unit).FunctionLabel))
}
