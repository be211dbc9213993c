package cli

import (
	"fmt"
	"io"

	"mirstep/mir"
	"mirstep/mir/parallel"
	"mirstep/mir/target"
	"mirstep/pipeline"
	"mirstep/pipeline/compilation"
	"mirstep/pipeline/explain"
	"mirstep/pipeline/loader"
)

// why explains a register, a block or a step, or else ranks the root copies.
func (v *invocation) why(in *loader.Input) error {
	switch {
	case len(v.flags.Arguments) > 1 && compilation.ParseSubject(v.flags.Arguments[1]).IsBlock():
		return v.explainBlock(in)
	case len(v.flags.Arguments) > 1:
		return v.explainReg(in, explain.Reg, func(text []byte, passes []explain.NamedTimeline, name string) []byte {
			return appendPassExplanations(text, explain.RegAcrossPasses(passes, name))
		})
	case v.flags.Step != nil && *v.flags.Step > 0 && len(v.flags.Into) > 0:
		return v.explainTracedStep(in)
	case v.flags.Step != nil && *v.flags.Step > 0:
		return v.explain(in, withAll, func(t *recording) *pipeline.Explanation { return explain.Step(t.Timeline, t.step) })
	}
	return v.explain(in, withUniformity, func(t *recording) *pipeline.Explanation { return explain.RootCopies(t.Timeline) })
}

// banks compares the two implementations of register bank selection. If one fails, the output says so.
func (v *invocation) banks(in *loader.Input) error {
	return v.printEach(in, nil, nil, func(unit *pipeline.Unit) (io.WriterTo, error) {
		alternative, err := in.RecordAlternative(unit)
		if err != nil {
			return nil, err
		}
		own := unit.Record()
		return formatExplanation(in, own, explain.CompareBanks(own, alternative).Explain(own)), nil
	})
}

func (v *invocation) history(in *loader.Input) error {
	return v.explainReg(in, explain.RegHistory, appendRegHistory)
}

// explainReg prints answer for every function that has the register named on the command line.
// appendAcrossPasses replaces answer where a function has several traced passes.
func (v *invocation) explainReg(in *loader.Input, answer func(*pipeline.Timeline, target.Reg) *pipeline.Explanation,
	appendAcrossPasses func(text []byte, passes []explain.NamedTimeline, name string) []byte) error {
	subject := compilation.ParseSubject(v.flags.Arguments[1])
	if !subject.IsVirtualRegister() {
		return usageError(fmt.Sprintf("within a built-in pass, %s follows virtual registers; to follow %s through a compiler's passes, pass -llc or a compile command", v.command, subject))
	}
	what := "virtual register " + string(subject)
	if v.spansTracedPasses(in) {
		return v.explainAcrossPasses(in, what, func(text []byte, passes []explain.NamedTimeline) []byte {
			return appendAcrossPasses(text, passes, string(subject))
		})
	}
	return v.explainNamed(in, what, func(t *recording) *pipeline.Explanation {
		if r, exists := t.FinalState.FindVReg(v.getSubjectName(t)); exists {
			return answer(t.Timeline, r)
		}
		return nil
	})
}

func (v *invocation) explainBlock(in *loader.Input) error {
	what := "block " + v.flags.Arguments[1]
	if v.spansTracedPasses(in) {
		return v.explainAcrossPasses(in, what, func(text []byte, passes []explain.NamedTimeline) []byte {
			return appendPassExplanations(text, explain.BlockAcrossPasses(passes, string(compilation.ParseSubject(v.flags.Arguments[1]))))
		})
	}
	return v.explainNamed(in, what, func(t *recording) *pipeline.Explanation {
		if b := explain.FindBlock(t.Timeline, v.getSubjectName(t)); b != mir.NoBlock {
			return explain.Block(t.Timeline, b)
		}
		return nil
	})
}

// getSubjectName returns the name that the command's subject has in a timeline.
func (v *invocation) getSubjectName(t *recording) string {
	subject := compilation.ParseSubject(v.flags.Arguments[1])
	if replay := compilation.ReplayOf(t.Unit); replay != nil {
		subject = replay.TranslateSubject(subject)
	}
	return string(subject)
}

// explainNamed is explain, but fails if answer is nil for every function. what names the subject for that error.
func (v *invocation) explainNamed(in *loader.Input, what string, answer func(*recording) *pipeline.Explanation) error {
	err := v.explain(in, withAll, func(t *recording) *pipeline.Explanation {
		e := answer(t)
		v.isSubjectFound.CompareAndSwap(false, e != nil)
		return e
	})
	if err == nil && v.status == statusOK && !v.isSubjectFound.Load() {
		return newMissingSubjectError(in, what)
	}
	return err
}

func newMissingSubjectError(in *loader.Input, what string) error {
	return fmt.Errorf("%s has no %s, before or after the passes", in.File.Source.Name, what)
}

func (v *invocation) explain(in *loader.Input, parts recordingParts, answer func(*recording) *pipeline.Explanation) error {
	return v.printTimelines(in, nil, parts, func(t *recording) (io.WriterTo, error) {
		if e := answer(t); e != nil {
			return formatExplanation(in, t.Timeline, e), nil
		}
		return nil, nil
	})
}

// formatExplanation returns the text of e, after the function's name if the input has several.
func formatExplanation(in *loader.Input, t *pipeline.Timeline, e *pipeline.Explanation) io.WriterTo {
	text := parallel.NewBuffer()
	if len(in.Functions) > 1 {
		text.WriteString(describeUnit(t.Unit) + ":\n")
	}
	text.Write(e.Append(text.AvailableBuffer()))
	return text
}
