package validate

import (
	"errors"
	"fmt"
	"slices"
	"sort"

	"mirstep/mir"
	"mirstep/mir/adt"
	"mirstep/mir/equiv"
	"mirstep/mir/format"
	"mirstep/pipeline"
)

// ErrNoInterpreter means that the target has no interpreter, so equivalence cannot be checked.
var ErrNoInterpreter = errors.New("mirstep has no interpreter for this target")

// InterpreterFor returns the interpreter for the states of u. Without one, the result always fails with ErrNoInterpreter.
func InterpreterFor(u *pipeline.Unit) equiv.Interpreter {
	if u.Target == nil || u.Target.Interpreter == nil {
		return func(*mir.Function) (equiv.Program, error) { return nil, ErrNoInterpreter }
	}
	return u.Target.Interpreter(u.Subtarget)
}

// An EquivalenceResult tells whether one pass preserved the function's behaviour.
type EquivalenceResult struct {
	Pass string
	*equiv.Verdict
	// Step is the first step after which the behaviour differs, if it does. In a compiler's run it is always the pass's step.
	Step pipeline.StepID
}

// An EquivalenceChecker is a StateSource that checks its passes itself, since it has no journal to replay.
type EquivalenceChecker interface {
	CheckEquivalence(proceed func() bool) []EquivalenceResult
}

// CheckEquivalence interprets the function before and after each built-in pass, up to the first that changes its behaviour,
// or before and after each pass of a compiler's run that changes the code. It stops early when proceed returns false.
func CheckEquivalence(t *pipeline.Timeline, proceed func() bool) (results []EquivalenceResult) {
	if source, isChecker := t.Source.(EquivalenceChecker); isChecker {
		return source.CheckEquivalence(proceed)
	}
	interpret, before, after := InterpreterFor(t.Unit), t.NewCursor(), t.NewCursor()
	for _, group := range t.Groups {
		if group.Parent >= 0 {
			continue
		}
		result := EquivalenceResult{Pass: group.Name, Verdict: &equiv.Verdict{UncheckedReason: errors.New("the pass did not finish")}}
		input := before.Seek(group.First - 1)
		if t.Err == nil || group.Last < t.Last() {
			result.Verdict = equiv.Compare(input, after.Seek(group.Last), interpret, interpret, proceed)
		}
		if result.Difference != nil {
			result.Step = bisectDifference(t, group, func(id pipeline.StepID) bool {
				return result.Difference.IsReproducedBy(input, after.Seek(id), interpret)
			})
			return append(results, result)
		}
		results = append(results, result)
	}
	return results
}

// bisectDifference returns the first step of pass for which differs holds. It skips the states in which an instruction that
// defines or uses
// a condition register is on the worklist, since the definition and the use then name different registers.
func bisectDifference(t *pipeline.Timeline, pass pipeline.StepGroup, differs func(pipeline.StepID) bool) pipeline.StepID {
	var incomplete adt.BitSet
	subtarget := t.Unit.Subtarget
	for _, entry := range t.WorklistEntries() {
		usesCondition := slices.ContainsFunc(t.FinalState.Operands(entry.Instr), func(o mir.Operand) bool {
			return o.Reg().IsPhysical() && subtarget.RequiresDefinition(o.Reg()) && !o.Is(mir.Dead)
		})
		if step := t.Step(entry.Until); usesCondition || slices.ContainsFunc(t.FinalState.Target.InstrDesc(step.Opcode).ImplicitUses, subtarget.RequiresDefinition) {
			for id := entry.Since; id < entry.Until; id++ {
				incomplete.Add(int(id))
			}
		}
	}
	nextComplete := func(id pipeline.StepID) pipeline.StepID {
		for incomplete.Has(int(id)) && id < pass.Last {
			id++
		}
		return id
	}
	earliest := pass.First + pipeline.StepID(sort.Search(int(pass.Last-pass.First), func(n int) bool { return differs(nextComplete(pass.First + pipeline.StepID(n))) }))
	for id := earliest; id < nextComplete(earliest); id++ {
		if t.Step(id).BugStatus() == pipeline.BugReproduced {
			return id
		}
	}
	return nextComplete(earliest)
}

// DescribeEquivalence formats result, with the responsible step if the behaviour differs.
func DescribeEquivalence(t *pipeline.Timeline, result EquivalenceResult) string {
	if result.Difference == nil {
		return result.Pass + ": " + result.String()
	}
	if t.Source.Granularity() == pipeline.StepPerPass {
		return fmt.Sprintf("%s changes behaviour at step %d: it %s", result.Pass, result.Step, result.Difference.Summary())
	}
	return fmt.Sprintf("%s changes behaviour at step %d (%s): it %s", result.Pass, result.Step, t.Summary(result.Step), result.Difference.Summary())
}

// SummarizeEquivalence reports how many of the passes that change the code in a compiler's run could be checked.
func SummarizeEquivalence(results []EquivalenceResult) string {
	checked := 0
	for _, result := range results {
		if result.UncheckedReason == nil {
			checked++
		}
	}
	return fmt.Sprintf("%d of %s checked", checked, format.Count(len(results), "changing pass"))
}

// ExplainEquivalence lists the results for the passes of a compiler's run, each linked to its step.
func ExplainEquivalence(t *pipeline.Timeline, results []EquivalenceResult) *pipeline.Explanation {
	steps := make([]pipeline.StepID, len(results))
	for n, result := range results {
		steps[n] = result.Step
	}
	return pipeline.NewStepList(SummarizeEquivalence(results), steps, func(n int, _ pipeline.StepID) pipeline.LinkText {
		return pipeline.LinkText{Sentence: DescribeEquivalence(t, results[n])}
	})
}
