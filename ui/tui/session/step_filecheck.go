package session

// Running the RUN lines of the input, and going to a CHECK directive that fails.

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"mirstep/fixtures/replay"
	"mirstep/mir"
	"mirstep/pipeline"
)

// replayRunLines executes the RUN lines of the input that need no external program.
func (m *stepModel) replayRunLines() replay.Result {
	runner := *m.controller.config.Runner
	runner.BuiltinOnly = true
	return runner.Run(context.Background(), m.input.File.Source)
}

// startFileCheck returns a Task that marks the header if a CHECK directive fails. It does not go to the failure, because a
// RUN line of llc uses another configuration than the one on screen.
func (m *stepModel) startFileCheck() Msg {
	if m.input.RunLineCount() == 0 || m.controller.config.Runner == nil {
		return nil
	}
	return Task(func() Msg {
		fails := strings.Contains(m.input.File.Source.Text, "FileCheck") && m.replayRunLines().Mismatch != nil
		return Callback(func() Msg {
			m.failsFileCheck = fails
			return nil
		})
	})
}

func (m *stepModel) runFileCheck() Msg {
	return m.controller.StartJob("Running the RUN lines", func(job *Job) (Msg, error) {
		switch result := m.replayRunLines(); {
		case result.Outcome == replay.Skipped:
			return Status("Skipped: " + result.Note + "."), nil
		case result.Outcome != replay.Failed:
			return Status("The file passes its RUN lines."), nil
		case result.Mismatch == nil:
			return nil, errors.Join(errors.New(result.Note), result.Err)
		default:
			return m.controller.openMismatch(job, result.Mismatch)
		}
	})
}

// openMismatch records the run that fails a CHECK directive. The result opens it at the step that last edited the
// mismatching instruction. It can run in the background.
func (c *Controller) openMismatch(job *Job, mismatch *replay.Mismatch) (Msg, error) {
	input, functionIndex, err := mismatch.Open(c.config.Targets)
	if err != nil {
		return nil, err
	}
	s, err := c.recordSession(job, origin{input: input, functionIndex: functionIndex}, input.Config)
	if err != nil {
		return nil, err
	}
	instr, step := mismatch.FindResponsibleStep(s.timeline)
	s.seek(step)
	s.pin("CHECK", explainMismatch(mismatch))
	s.asStepModel().failsFileCheck = true
	var show Msg = ShowInstructions{}
	if instr != mir.NoInstr {
		show = Reveal{Side: After, Instr: instr}
	}
	return Callback(func() Msg { return Batch{c.replaceSession(s), show} }), nil
}

// explainMismatch lists the failing directive and the last matching one, each above its line of output.
func explainMismatch(mismatch *replay.Mismatch) *pipeline.Explanation {
	var rows []string
	addDirective := func(marker, directive string, outputLine int) {
		prefix, pattern, _ := strings.Cut(directive, " ")
		width := max(len(prefix), len("output "))
		rows = append(rows,
			fmt.Sprintf("%s %-*s %s", marker, width, prefix, pattern),
			fmt.Sprintf("  %-*s %s", width, "output", mismatch.InputLine(outputLine)))
	}
	addDirective("✗", mismatch.Directive, mismatch.Line)
	if mismatch.Previous != "" {
		addDirective("✓", mismatch.Previous, mismatch.PreviousLine)
	}
	headline, _, _ := strings.Cut(mismatch.Diagnostic.Error(), "\n")
	return pipeline.NewSentenceList(headline, rows)
}
