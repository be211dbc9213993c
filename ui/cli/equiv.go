package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync/atomic"

	"mirstep/mir"
	"mirstep/mir/equiv"
	"mirstep/pipeline"
	"mirstep/pipeline/compilation"
	"mirstep/pipeline/loader"
	"mirstep/pipeline/validate"
)

// equiv compares two files function by function. It fails if any function differs, or if none can be executed.
func (v *invocation) equiv() error {
	var files [2]*loader.Input
	for n := range files {
		source, err := v.readSource(v.flags.Arguments[n])
		if err == nil {
			files[n], err = loader.OpenWithoutPasses(source, files[0], v.flags.Options, v.targets)
		}
		if err != nil {
			return err
		}
	}
	afterByName := map[string]*mir.Document{}
	for _, d := range files[1].Functions {
		afterByName[d.Name] = d
	}
	var anyChecked, anyDifferent atomic.Bool
	if err := v.printAll(files[0].Functions, func(d *mir.Document) ([]byte, error) {
		verdict, err := compareFunctions(files, d, afterByName[d.Name])
		if err != nil {
			return nil, err
		}
		anyChecked.CompareAndSwap(false, verdict.UncheckedReason == nil)
		anyDifferent.CompareAndSwap(false, verdict.Difference != nil)
		return fmt.Appendf(nil, "@%s: %v\n", d.Name, verdict), nil
	}); err != nil {
		return err
	}
	if anyDifferent.Load() {
		v.status = statusFailed
	} else if !anyChecked.Load() {
		return errors.New("no function was checked")
	}
	return nil
}

// compareFunctions executes first, of files[0], and second, of files[1], on the same inputs. second is nil if the file lacks the function.
func compareFunctions(files [2]*loader.Input, first, second *mir.Document) (*equiv.Verdict, error) {
	before, err := files[0].PrepareUnit(first, files[0].Config)
	if err != nil {
		return nil, err
	}
	if second == nil {
		return &equiv.Verdict{UncheckedReason: fmt.Errorf("%s does not have it", files[1].File.Source.Name)}, nil
	}
	after, err := files[1].PrepareUnit(second, files[1].Config)
	if err != nil {
		return nil, err
	}
	if before.MachineName() != after.MachineName() {
		return &equiv.Verdict{UncheckedReason: fmt.Errorf("one is for %s, and the other for %s", before.MachineName(), after.MachineName())}, nil
	}
	return equiv.Compare(before.Function, after.Function, validate.InterpreterFor(before), validate.InterpreterFor(after), func() bool { return true }), nil
}

// verifyBehaviour adds each pass's verdict to the report, and returns a difference as an error.
func (t *recording) verifyBehaviour() error {
	if replay := compilation.ReplayOf(t.Unit); replay != nil && replay.Comparison.DifferingCount > 0 {
		return nil // the steps are not the compiler's, whose own verdict has been printed
	}
	for _, c := range validate.CheckEquivalence(t.Timeline, func() bool { return true }) {
		if c.Difference != nil {
			return fmt.Errorf("%w\n  %s", t.FinalState.ErrorAt(cmp.Or(t.Step(c.Step).Instr, c.Difference.Outcomes[0].Instr), "@%s: %s", t.FinalState.Name, validate.DescribeEquivalence(t.Timeline, c)), strings.Join(c.Difference.Details(), "\n  "))
		}
		fmt.Fprintf(&t.Unit.Report, "@%s: %s\n", t.FinalState.Name, validate.DescribeEquivalence(t.Timeline, c))
	}
	return nil
}

// verifyCompilation prints the verdict of each changing pass of a compiler's run, and reports each difference as an error.
func (v *invocation) verifyCompilation(timelines []*pipeline.Timeline) {
	for _, t := range timelines {
		name, verdicts := t.FinalState.Name, validate.CheckEquivalence(t, func() bool { return v.signals.getStatus() == 0 })
		for _, c := range verdicts {
			if c.Difference == nil {
				fmt.Fprintf(v.Err, "@%s: %s\n", name, validate.DescribeEquivalence(t, c))
				continue
			}
			lines := c.Difference.Details()
			if pass := compilation.DumpsOf(t).BuiltinPass(c.Step); pass != nil && !v.flags.HasPasses() {
				lines = append(lines, "Add -run-pass="+pass.Name+" to look for the step within the pass.")
			}
			v.report(fmt.Errorf("@%s: %s\n  %s", name, validate.DescribeEquivalence(t, c), strings.Join(lines, "\n  ")))
		}
		fmt.Fprintf(v.Err, "@%s: %s\n", name, validate.SummarizeEquivalence(verdicts))
	}
	// A built-in pass stands for the compiler's only if it reproduces the dump, so it is checked only when -run-pass names it.
	v.flags.VerifyBehaviour = v.flags.HasPasses()
}

// isVerifyOnly reports whether the command is `run -verify-behaviour -o /dev/null`, which needs no built-in pass to step into.
func (v *invocation) isVerifyOnly(c command) bool {
	return c.name == "run" && v.flags.Output == os.DevNull && !v.flags.HasPasses() && !v.flags.Verify
}
