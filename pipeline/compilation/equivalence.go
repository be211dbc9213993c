package compilation

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"mirstep/mir/dump"
	"mirstep/mir/equiv"
	"mirstep/mir/parallel"
	"mirstep/mir/source"
	"mirstep/pipeline"
	"mirstep/pipeline/loader"
	"mirstep/pipeline/logs"
	"mirstep/pipeline/validate"
)

// A dumpChecker checks the equivalence of a function's dumps of machine code. It is safe for concurrent use.
type dumpChecker struct {
	*Dumps
	// getContext returns the function's dumpContext, which is the same for all its machine passes.
	getContext func() (dumpContext, error)
}

// CheckEquivalence implements validate.EquivalenceChecker. It interprets the compiler's dumps before and after each pass that
// changes them.
func (d *Dumps) CheckEquivalence(proceed func() bool) (results []validate.EquivalenceResult) {
	checker := &dumpChecker{d, sync.OnceValues(func() (dumpContext, error) {
		// Only the last dump of IR is read, and that precedes every machine pass.
		firstMachinePass := slices.IndexFunc(d.Steps, func(step logs.Step) bool { return step.After.Syntax == dump.Machine })
		return d.loadContext(pipeline.StepID(firstMachinePass + 1))
	})}
	changing := slices.DeleteFunc(slices.Collect(StepRange(1, d.lastStep(), 1)), func(id pipeline.StepID) bool { return !d.Steps[id].HasChanges() })
	for result := range parallel.Map(changing, func(id pipeline.StepID) (*validate.EquivalenceResult, error) {
		return checker.checkStep(id, proceed), nil
	}) {
		if result != nil {
			results = append(results, *result)
		}
	}
	return results
}

// checkStep returns nil if the dumps of step id differ only in noise.
func (r *dumpChecker) checkStep(id pipeline.StepID, proceed func() bool) (result *validate.EquivalenceResult) {
	result = &validate.EquivalenceResult{Pass: r.DescribeCandidatePasses(id), Step: id, Verdict: new(equiv.Verdict)}
	defer parallel.RecoverPanic(&result.UncheckedReason)
	if !proceed() {
		result.UncheckedReason = errors.New("the check was cancelled")
		return result
	}
	match, err := r.Match(id-1, id)
	if err == nil && !match.HasRealChanges() {
		return nil
	} else if err == nil {
		err = r.checkRunnable(match)
	}
	var before, after *pipeline.Unit
	if err == nil {
		before, err = r.parse(match.Before, "before "+r.Title(id))
	}
	if err == nil {
		after, err = r.parse(match.After, "after "+r.Title(id))
	}
	result.UncheckedReason = err
	if err == nil {
		result.Verdict = equiv.Compare(before.Function, after.Function, validate.InterpreterFor(before), validate.InterpreterFor(after), proceed)
	} else if located, isLocated := errors.AsType[*source.Error](err); isLocated {
		result.UncheckedReason = errors.New(located.MessageWithHint()) // the position is in a text that the user never sees
	}
	return result
}

// checkRunnable returns why the interpreter cannot run the two dumps of match, or nil.
func (r *dumpChecker) checkRunnable(match *dump.Match) error {
	switch {
	case r.SideNames != nil:
		return errors.New("the dumps are of two compilers")
	case match.Before.Syntax == dump.IR:
		return errors.New("LLVM IR is not interpreted")
	}
	if target, _ := loader.DetectTarget(match.After, r.targets); target == nil || target.Interpreter == nil {
		return validate.ErrNoInterpreter
	}
	if !isSSA(match.Before.Text(0)) || !isSSA(match.After.Text(0)) {
		return errors.New("the code is not in SSA form")
	}
	return nil
}

// parse parses a dump for which checkRunnable returned nil.
func (r *dumpChecker) parse(listing *dump.Listing, when string) (*pipeline.Unit, error) {
	context, err := r.getContext()
	if context.options == nil {
		return nil, fmt.Errorf("%s names no CPU: pass -mcpu, and any -mattr", r.Name)
	} else if err != nil {
		return nil, err
	}
	set := r.newDumpSet(listing, when, context.module)
	if set.Target == nil {
		return nil, validate.ErrNoInterpreter
	}
	return loader.ParseDump(set, context.options, r.targets)
}
