package explain

import (
	"fmt"

	"mirstep/mir/format"
	"mirstep/pipeline"
)

// Warnings lists the warnings of t, each linked to its step.
func Warnings(t *pipeline.Timeline) *pipeline.Explanation {
	warnings := t.Warnings()
	steps := make([]pipeline.StepID, len(warnings))
	for n, w := range warnings {
		steps[n] = w.Step
	}
	return pipeline.NewStepList(format.Count(len(warnings), "warning")+" of miscompiles that the machine verifier accepts", steps, func(n int, id pipeline.StepID) pipeline.LinkText {
		return pipeline.LinkText{Sentence: fmt.Sprintf("step %d: %s%s", id, warnings[n].Message(t), t.FormatSourceSuffix(id))}
	})
}
