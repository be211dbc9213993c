package explain

import (
	"slices"

	"mirstep/mir/adt"
	"mirstep/pipeline"
)

// buildCauseTree returns an explanation of step id that follows causes depth first.
func buildCauseTree(t *pipeline.Timeline, headline string, id pipeline.StepID, causes []pipeline.Cause) *pipeline.Explanation {
	links := []pipeline.Link{{Step: id}}
	var pending []pipeline.Link
	expand := func(effect pipeline.StepID, causes []pipeline.Cause, depth int) {
		first := len(pending)
		for _, cause := range slices.Backward(causes) {
			// An instruction that reads a register twice is pushed twice in a row.
			if len(pending) == first || pending[len(pending)-1].Cause != cause {
				pending = append(pending, pipeline.Link{Cause: cause, Effect: effect, Depth: depth})
			}
		}
	}
	expand(id, causes, 1)
	var seen adt.BitSet
	for len(pending) > 0 {
		link := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		link.IsRepeated = seen.Has(int(link.Step))
		seen.Add(int(link.Step))
		links = append(links, link)
		if !link.IsRepeated {
			// Indent the causes of a link that has siblings.
			depth, siblings := link.Depth, causes
			if link.Effect != id {
				siblings = t.Causes(link.Effect)
			}
			if slices.ContainsFunc(siblings, func(c pipeline.Cause) bool { return c != link.Cause }) {
				depth++
			}
			expand(link.Step, t.Causes(link.Step), depth)
		}
	}
	return pipeline.NewExplanation(links, func(n int) pipeline.LinkText { return describeLink(t, links[n], n == 0, id, headline) })
}

func describeLink(t *pipeline.Timeline, link pipeline.Link, isHeadline bool, subjectStep pipeline.StepID, headline string) pipeline.LinkText {
	text := pipeline.LinkText{Sentence: headline}
	if !isHeadline {
		subject := "it"
		if link.Effect != subjectStep {
			subject = t.FinalState.OpcodeName(t.Step(link.Effect).Opcode)
		}
		text.Sentence = "because " + link.Reason.Describe(t, subject, link.Step)
	}
	switch s := t.Step(link.Step); {
	case link.IsRepeated:
		text.Sentence += ", as above"
	case link.Step != 0:
		if s.Facts != nil {
			text.Details, text.RootCause = s.Facts.Details(t), s.Facts.RootCause(t)
		}
		if isHeadline {
			text.Remarks = append([]string{s.Rule.Description}, t.FormatNotes(link.Step)...)
		}
		if isHeadline || s.Facts != nil {
			text.Sentence += t.FormatSourceSuffix(link.Step)
		}
		text.Warning = pipeline.JoinClauses(t.DescribeBug(link.Step), pipeline.LabelWarning(t.WarningAt(link.Step)))
	}
	return text
}
