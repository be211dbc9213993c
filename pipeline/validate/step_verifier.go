package validate

import (
	"cmp"
	"slices"
	"sort"

	"mirstep/mir"
	"mirstep/mir/adt"
	"mirstep/mir/verify"
	"mirstep/pipeline"
)

// A location is the unit of verification: an instruction, or else a block's edges.
type location struct {
	instr mir.InstrID
	block mir.BlockID
}

func locateError(f verify.VerifierError) location {
	if f.Instr != mir.NoInstr {
		return location{instr: f.Instr}
	}
	return location{block: f.Block}
}

// A stepVerifier tracks verifier errors across the states of a timeline.
type stepVerifier struct {
	timeline *pipeline.Timeline
	verifier *verify.Verifier
	cursor   *pipeline.Cursor
	state    *mir.Function
	findings []Finding
	open     map[location][]int // indices of the findings that the current state has
	// onWorklist holds the instructions on the worklist, which may be temporarily invalid.
	onWorklist adt.BitSet
}

// Verify runs the machine verifier on every state: after a step on what it edited, and after a pass on the whole function.
// It calls proceed before each step, and returns nil if that returns false.
func Verify(t *pipeline.Timeline, proceed func(at pipeline.StepID) bool) *Report {
	v := &stepVerifier{timeline: t, cursor: t.NewCursor(), open: map[location][]int{}}
	v.state = v.cursor.Seek(0)
	v.verifier = verify.New(v.state, t.Unit.Subtarget)
	skipReason := describeSkippedChecks(t)
	v.verifier.SkipsOperands = skipReason != ""
	v.checkAll(0, 0)
	pushed := slices.SortedStableFunc(slices.Values(t.WorklistEntries()), func(v, b pipeline.WorklistEntry) int { return cmp.Compare(v.Since, b.Since) })
	popped, passes := t.WorklistEntries(), t.Unit.Passes
	for _, group := range t.Groups {
		if group.Parent >= 0 {
			continue
		}
		for id := group.First; id <= group.Last; id++ {
			if !proceed(id) {
				return nil
			}
			for ; len(popped) > 0 && popped[0].Until <= id; popped = popped[1:] {
				v.onWorklist.Remove(int(popped[0].Instr))
			}
			for ; len(pushed) > 0 && pushed[0].Since <= id; pushed = pushed[1:] {
				v.onWorklist.Add(int(pushed[0].Instr))
			}
			// A traced pass promises valid code only at its end.
			if !t.Unit.IsTraced() {
				v.checkStep(group.First, id)
			}
		}
		// A pass that stopped early guarantees nothing.
		if t.Err != nil && group.Last == t.Last() {
			break
		}
		if t.Unit.IsTraced() {
			v.state = v.cursor.Seek(group.Last)
			v.verifier = verify.New(v.state, t.Unit.Subtarget) // the pass may have changed the properties
			v.verifier.SkipsOperands = skipReason != ""
			clear(v.onWorklist)
		}
		if group.First <= group.Last {
			v.checkAll(group.First, group.Last)
		}
		v.checkPostconditions(passes[0], group)
		v.markPersistent()
		passes = passes[1:]
	}
	if len(t.Groups) == 0 {
		v.markPersistent()
	}
	slices.SortStableFunc(v.findings, func(v, b Finding) int { return cmp.Compare(v.Step, b.Step) })
	return &Report{v.findings, skipReason}
}

func (v *stepVerifier) markPersistent() {
	for _, open := range v.open {
		for _, n := range open {
			v.findings[n].IsPersistent = true
		}
	}
}

func (v *stepVerifier) verifyLocation(p location) []verify.VerifierError {
	switch {
	case p.instr == mir.NoInstr && v.state.HasBlock(p.block):
		return v.verifier.VerifyBlock(p.block)
	case p.instr != mir.NoInstr && v.state.HasInstr(p.instr) && !v.onWorklist.Has(int(p.instr)):
		if errs := v.verifier.VerifyInstr(p.instr); len(errs) > 0 && !v.dependsOnWorklist(p.instr, errs[0]) {
			return errs
		}
	}
	return nil
}

// dependsOnWorklist reports whether verifierErr may be due only to a definition that instruction i reads and that is still on the
// worklist.
func (v *stepVerifier) dependsOnWorklist(i mir.InstrID, verifierErr verify.VerifierError) bool {
	for range v.onWorklist.All() {
		return verifierErr.Check == verify.Liveness || slices.ContainsFunc(v.state.Operands(i), func(o mir.Operand) bool {
			return o.IsUse() && v.onWorklist.Has(int(v.state.VRegDef(o.Reg())))
		})
	}
	return false
}

// update opens a finding for each new error in errs, and closes at step id the findings at loc that errs lacks.
// findStep returns the step that introduced an error.
func (v *stepVerifier) update(p location, errs []verify.VerifierError, id pipeline.StepID, findStep func(verify.VerifierError) pipeline.StepID) {
	if len(errs) == 0 && len(v.open[p]) == 0 {
		return
	}
	open := slices.DeleteFunc(v.open[p], func(n int) bool {
		isFixed := !slices.ContainsFunc(errs, func(f verify.VerifierError) bool { return f.Check == v.findings[n].Check })
		if isFixed {
			v.findings[n].Until = id
		}
		return isFixed
	})
	for _, verifierErr := range errs {
		if !slices.ContainsFunc(open, func(n int) bool { return v.findings[n].Check == verifierErr.Check }) {
			open, v.findings = append(open, len(v.findings)), append(v.findings, Finding{VerifierError: verifierErr, Step: findStep(verifierErr), Until: v.timeline.Last() + 1})
		}
	}
	v.open[p] = open
	if len(open) == 0 {
		delete(v.open, p)
	}
}

// checkStep verifies what step id edited. passStart is the first step of its pass.
func (v *stepVerifier) checkStep(passStart, id pipeline.StepID) {
	t := v.timeline
	v.state = v.cursor.Seek(id)
	changes := t.Changes(id-1, id)
	v.verifier.Reset(v.state, len(changes.EdgeBlocks) > 0)
	// Recomputing dominators after each of thousands of CFG changes would take quadratic time.
	// Past this many blocks, checkAll finds the dominance errors that persist.
	const maxAnalyzedBlocks = 1 << 19
	check := func(p location) {
		isOverBudget := v.verifier.AnalyzedBlockCount > maxAnalyzedBlocks
		v.verifier.SkipsDominatorUpdate = isOverBudget && len(v.open[p]) == 0
		errs := v.verifyLocation(p)
		v.verifier.SkipsDominatorUpdate = false
		v.update(p, errs, id, func(verifierErr verify.VerifierError) pipeline.StepID {
			if isOverBudget && verifierErr.Check == verify.Dominance {
				return v.bisect(p, verifierErr.Check, passStart, id)
			}
			return id
		})
	}
	check(location{instr: t.Step(id).Instr})
	for _, i := range slices.Concat(changes.Instrs, changes.Moved) {
		check(location{instr: i})
	}
	regs := changes.Regs
	for _, i := range changes.Instrs {
		if !v.state.HasInstr(i) && v.state.HasReg(v.state.Result(i)) {
			regs = append(regs, v.state.Result(i))
		}
	}
	for _, r := range regs {
		for _, ref := range slices.Collect(v.state.RegOperands(r)) { // collected first, since a check may bisect, which moves the cursor
			check(location{instr: ref.Instr})
		}
	}
	for _, b := range changes.EdgeBlocks {
		check(location{block: b})
	}
}

// checkAll verifies the whole state after step last. An error that checkStep missed,
// such as a use that its definition no longer dominates, is attributed to one of the steps from first to last by bisection.
func (v *stepVerifier) checkAll(first, last pipeline.StepID) {
	found := map[location][]verify.VerifierError{}
	var locations []location
	for _, verifierErr := range v.verifier.VerifyFunction() {
		if p := locateError(verifierErr); len(found[p]) == 0 {
			locations = append(locations, p)
		}
		found[locateError(verifierErr)] = append(found[locateError(verifierErr)], verifierErr)
	}
	for p := range v.open {
		if len(found[p]) == 0 {
			v.update(p, nil, last, nil)
		}
	}
	for _, p := range locations {
		v.update(p, found[p], last, func(verifierErr verify.VerifierError) pipeline.StepID {
			return v.bisect(p, verifierErr.Check, first, last)
		})
	}
}

// bisect returns the step since which loc has failed check. It starts and ends in the state after last.
func (v *stepVerifier) bisect(p location, check verify.Check, first, last pipeline.StepID) pipeline.StepID {
	seek := func(id pipeline.StepID) {
		v.state = v.cursor.Seek(id)
		v.verifier.Reset(v.state, true)
	}
	defer seek(last)
	return first + pipeline.StepID(sort.Search(int(last-first), func(n int) bool {
		seek(first + pipeline.StepID(n))
		return slices.ContainsFunc(v.verifyLocation(p), func(f verify.VerifierError) bool { return f.Check == check })
	}))
}

// checkPostconditions adds a finding for each instruction that violates the postcondition of pass.
// It is attributed to the last step that concerns the instruction.
func (v *stepVerifier) checkPostconditions(pass *pipeline.Pass, group pipeline.StepGroup) {
	if pass.CheckPostcondition == nil {
		return
	}
	t := v.timeline
	var lastStepByInstr map[mir.InstrID]pipeline.StepID
	for i := range v.state.AllInstrs() {
		violation := pass.CheckPostcondition(v.state, t.Unit.Subtarget, i)
		if violation == "" {
			continue
		}
		if lastStepByInstr == nil {
			lastStepByInstr = map[mir.InstrID]pipeline.StepID{}
			for id := group.First; id <= group.Last; id++ {
				for _, subject := range slices.Concat(t.Changes(id-1, id).Instrs, t.Step(id).RelatedInstrs(), []mir.InstrID{t.Step(id).Instr}) {
					lastStepByInstr[subject] = id
				}
			}
		}
		verifierErr := verify.VerifierError{Block: v.state.BlockOf(i), Instr: i, Check: verify.MissedByLLVM, Message: violation}
		v.findings = append(v.findings, Finding{verifierErr, lastStepByInstr[i], t.Last() + 1, true})
	}
}
