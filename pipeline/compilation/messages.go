package compilation

import (
	"fmt"
	"strings"

	"mirstep/mir/format"
	"mirstep/pipeline"
	"mirstep/pipeline/logs"
)

// Title returns the name of the pass of step id, with its occurrence number if the pass runs several times.
func (d *Dumps) Title(id pipeline.StepID) string {
	if step := &d.Steps[id]; step.IsRepeated {
		return fmt.Sprintf("%s #%d", step.Pass, step.Occurrence)
	}
	return d.Steps[id].Pass.String()
}

// DescribeCandidatePasses names the passes that may have made the changes of step id.
func (d *Dumps) DescribeCandidatePasses(id pipeline.StepID) string {
	names := append(passNames(d.Steps[id].MergedPasses), d.Title(id))
	switch step := &d.Steps[id]; {
	case d.SideNames != nil:
		return d.Title(id)
	case step.HasGap && step.HasChanges():
		return "the passes up to " + d.Title(id)
	case len(names) > 3:
		return fmt.Sprintf("%s, %s or one between", names[0], d.Title(id))
	}
	return strings.Join(names, " or ")
}

// DescribeState returns "in the input" or "after PASS" for the state after step id.
func (d *Dumps) DescribeState(id pipeline.StepID) string {
	if d.Steps[id].Pass == logs.InputPass {
		return "in the input"
	}
	return "after " + d.Title(id)
}

func passNames(passes []*logs.Pass) (names []string) {
	for _, pass := range passes {
		names = append(names, pass.String())
	}
	return names
}

// DescribeAttribution explains why the changes of step id cannot be attributed to its pass alone, or returns "".
func (d *Dumps) DescribeAttribution(id pipeline.StepID) string {
	step := &d.Steps[id]
	merged := strings.Join(passNames(step.MergedPasses), ", ")
	switch {
	case d.SideNames != nil && merged != "":
		return "Since the pass before that both have, only one of them changed the function in: " + merged + "."
	case d.SideNames != nil:
	case step.LacksDump:
		return "The log has no dump of the whole function after this pass. Any change shows at the next one that it has."
	case merged != "":
		return "The log has no dump of the whole function after " + merged + ". Any change of theirs is among these."
	case step.HasGap && step.HasChanges():
		return "The log may leave out passes. Any change since the dump before is among these."
	}
	return ""
}

// Summary returns one sentence that describes step id. It includes counts only once the dumps have been matched.
func (d *Dumps) Summary(id pipeline.StepID) string {
	step := &d.Steps[id]
	counts, known := d.CachedCounts(id)
	switch {
	case d.SideNames != nil && known && !counts.HasRealChanges():
		return "the two are the same"
	case d.SideNames != nil && known:
		return fmt.Sprintf("from %s to %s, %s", d.SideNames[0], d.SideNames[1], counts)
	case step.LacksDump:
		return "not dumped"
	case step.Before.Syntax != step.After.Syntax && known:
		return fmt.Sprintf("%s of IR became %d of machine code", format.Count(counts.Removed, "instruction"), counts.Added)
	case known:
		return counts.String()
	}
	return "changes the dump"
}

// AppendSummary implements StateSource.
func (d *Dumps) AppendSummary(buf []byte, id pipeline.StepID) []byte {
	return append(buf, d.Summary(id)...)
}

// ReadOutput returns what the compiler printed during the machine pass of step id, other than dumps.
func (d *Dumps) ReadOutput(id pipeline.StepID) string {
	if d.SideNames != nil {
		return ""
	}
	return logs.ReadOutput(d.Steps, int(id), d.irName())
}

// ExplainStep describes what the pass of step id changed.
func (d *Dumps) ExplainStep(id pipeline.StepID) *pipeline.Explanation {
	return pipeline.NewExplanation([]pipeline.Link{{Step: id}}, func(int) pipeline.LinkText {
		step, name := &d.Steps[id], d.Label(id)
		if step.Pass.Argument != "" {
			name = step.Pass.Name + " (" + strings.TrimSuffix(d.Title(id)+", "+d.Role(id), ", ") + ")"
		}
		if d.SideNames != nil {
			name = "At " + name
		}
		counts, _ := d.CachedCounts(id)
		return pipeline.LinkText{Sentence: name + ": " + d.Summary(id) + ".", Remarks: []string{counts.FormatNoise()}, Warning: d.DescribeAttribution(id)}
	})
}
