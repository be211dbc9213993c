package traced

import (
	"cmp"
	"slices"

	"mirstep/mir"
	"mirstep/mir/adt"
	"mirstep/pipeline"
	"mirstep/pipeline/tracer"
)

// A replayer runs a trace as a pass: it applies the edits, and divides them into steps and groups.
type replayer struct {
	*applier
	context     *pipeline.PassContext
	trace       *tracer.PassTrace
	granularity Granularity
	// inStep covers the current step of the timeline, and inTracerStep the current step of the trace. They are the same under PerStep.
	inStep, inTracerStep *snapshot
	worklist             worklist
	rules                map[ruleKey]*pipeline.Rule
	// lastSteps holds, by instruction, the last step that created or changed it, or decided about it.
	lastSteps []pipeline.StepID
	// popStep is the step of the pop that the current step of the trace contains, or 0.
	popStep pipeline.StepID
	// pendingOutput holds the compiler's output that no step has yet, and lastFacts belongs to the last step.
	pendingOutput []string
	lastFacts     *stepFacts
}

func replayTrace(context *pipeline.PassContext, trace *tracer.PassTrace, granularity Granularity) {
	r := &replayer{applier: newApplier(context.Editor), context: context, trace: trace, granularity: granularity, rules: map[ruleKey]*pipeline.Rule{},
		worklist: worklist{context: context, entries: map[mir.InstrID]*pendingEntry{}}}
	defer r.Close()
	if context.IsRecording() {
		r.record()
	} else {
		r.applyEdits(0, len(trace.Edits))
	}
	if trace.Failure != nil {
		context.AbortWithCompilerError(r.newCompilerError())
	}
}

func (r *replayer) record() {
	r.inStep = newSnapshot(r.Function)
	r.inTracerStep, r.snapshots = r.inStep, snapshotList{r.inStep}
	if r.granularity == PerEdit {
		r.inTracerStep = newSnapshot(r.Function)
		r.snapshots = append(r.snapshots, r.inTracerStep)
	}
	r.BeforeRegInfoChange, r.OnErase = r.snapshots.saveReg, r.worklist.remove
	r.recordGroups(r.trace.Steps, 0)
	r.worklist.removeRemaining()
	if r.lastFacts != nil {
		r.lastFacts.output = append(r.lastFacts.output, r.pendingOutput...)
	}
}

// recordGroups records steps, whose first depth callers are equal and already have their groups.
func (r *replayer) recordGroups(steps []tracer.Step, depth int) {
	const maxDepth = 64
	for len(steps) > 0 {
		count := 1
		if depth >= min(len(steps[0].Callers), maxDepth) {
			r.recordTracerStep(&steps[0])
		} else {
			caller := steps[0].Callers[depth]
			for count < len(steps) && depth < len(steps[count].Callers) && steps[count].Callers[depth] == caller {
				count++
			}
			r.context.RunPhase(caller, func() { r.recordGroups(steps[:count], depth+1) })
		}
		steps = steps[count:]
	}
}

func (r *replayer) recordTracerStep(step *tracer.Step) {
	r.popStep = 0
	r.inTracerStep.reset()
	if step.Output != "" {
		r.pendingOutput = append(r.pendingOutput, step.Output)
	}
	if r.granularity == PerStep {
		r.recordReplacements(r.recordStep(step.Name, step.Call, step.First, step.End))
		return
	}
	r.context.RunPhase(cmp.Or(step.Name, scanRuleName), func() {
		for n := step.First; n < step.End; n++ {
			call := r.trace.Edits[n].Call
			r.recordStep(r.nameCall(call, step), call, n, n+1)
		}
		r.recordReplacements(r.inTracerStep.findReplacements())
	})
}

// nameCall returns the rule name of an edit of step that call made.
func (r *replayer) nameCall(call tracer.CallID, step *tracer.Step) string {
	if call == tracer.NoCall {
		return ""
	}
	if frames := r.trace.Calls[call].Function.Frames; len(frames) > 0 && frames[0].Function != "" {
		return frames[0].Function
	}
	return step.Name
}

func (r *replayer) recordReplacements(replacements []replacement) {
	for _, replaced := range replacements {
		r.RecordReplacement(replaced.old, replaced.by)
	}
}

func isDecision(edit tracer.Edit) bool {
	return edit.Kind >= tracer.AssignReg && edit.Kind <= tracer.PopInstr
}

// recordStep applies the edits from first up to end as one step, unless they have no effect and hold no decision. It returns
// the registers that they replace.
func (r *replayer) recordStep(name string, call tracer.CallID, first, end int) (replacements []replacement) {
	edits, kind := r.trace.Edits[first:end], pipeline.KindEdit
	if slices.ContainsFunc(edits, func(e tracer.Edit) bool { return e.Kind == tracer.PopInstr }) {
		kind = pipeline.KindPop
	}
	rule, previous := r.getRule(name, kind), r.context.CurrentStep()
	r.inStep.reset()
	var decisions []decision
	if slices.ContainsFunc(edits, isDecision) {
		r.context.BeginStep(rule, mir.NoInstr)
		decisions = r.applyEdits(first, end)
	} else {
		r.context.BeginStepIfEdited(rule, mir.NoInstr, func() { r.applyEdits(first, end) })
	}
	if r.context.CurrentStep() == previous {
		return nil
	}
	subject := selectSubject(r.inStep.findSubject(), decisions)
	r.context.SetSubject(subject)
	r.linkCauses(subject.Instr, decisions)
	replacements = r.inStep.findReplacements()
	r.lastFacts = &stepFacts{trace: r.trace, call: call, first: first, end: end, output: r.pendingOutput,
		description: describeStep(r.inStep, subject, decisions, replacements)}
	r.pendingOutput = nil
	r.context.SetFacts(r.lastFacts, nil)
	return replacements
}

// applyEdits applies the edits from first up to end. If the replay is recorded, it returns the decisions among them.
func (r *replayer) applyEdits(first, end int) (decisions []decision) {
	for n := first; n < end; n++ {
		edit := &r.trace.Edits[n]
		if isDecision(*edit) {
			if r.context.IsRecording() {
				decisions = append(decisions, r.recordDecision(edit))
			}
			continue
		}
		err := r.applyEdit(edit)
		if err != nil {
			r.context.AbortUnsupported(mir.NoInstr, "edit %d cannot be applied: %s", n, describeParseError(err))
		}
	}
	return decisions
}

// A decision is an edit that does not change the function, with what it concerns at that time.
type decision struct {
	*tracer.Edit
	subject pipeline.StepSubject
	// pushes holds the causes of a pop.
	pushes []pipeline.Cause
}

func (r *replayer) recordDecision(edit *tracer.Edit) decision {
	d, i := decision{Edit: edit}, r.instrs[edit.Instr]
	switch edit.Kind {
	case tracer.PushInstr:
		d.subject = newSubject(r.Function, i)
		r.worklist.push(i)
	case tracer.PopInstr:
		d.subject, d.pushes = newSubject(r.Function, i), r.worklist.pop(i)
	default:
		reg := r.RegByNumber(edit.Reg)
		d.subject = newSubject(r.Function, r.VRegDef(reg))
		d.subject.Reg = reg
	}
	return d
}

// selectSubject returns the popped instruction, or else the register of the last allocation decision, or else edited, or else
// the first pushed instruction.
func selectSubject(edited pipeline.StepSubject, decisions []decision) pipeline.StepSubject {
	subject := edited
	for _, d := range decisions {
		if d.Kind == tracer.PopInstr {
			return d.subject
		}
		if d.Kind != tracer.PushInstr && d.subject.Instr != mir.NoInstr || subject.Instr == mir.NoInstr {
			subject = d.subject
		}
	}
	return subject
}

// linkCauses gives the current step its causes, and makes it the last step of the instructions that it concerns.
func (r *replayer) linkCauses(subject mir.InstrID, decisions []decision) {
	current, causes := r.context.CurrentStep(), []pipeline.Cause(nil)
	r.lastSteps = adt.Extend(r.lastSteps, r.InstrLimit())
	for _, d := range decisions {
		causes = append(causes, d.pushes...)
	}
	switch {
	case len(causes) > 0:
	case r.popStep != 0:
		causes = []pipeline.Cause{{Step: r.popStep, Reason: earlierEdit}}
	case subject != mir.NoInstr:
		causes = []pipeline.Cause{{Step: r.lastSteps[subject], Reason: earlierEdit}}
	}
	for _, cause := range causes {
		r.context.AddCause(cause)
	}
	for n := range r.inStep.instrs {
		if saved := &r.inStep.instrs[n]; r.inStep.classify(saved) != unchanged {
			r.lastSteps[saved.Instr] = current
		}
	}
	r.lastSteps[subject] = current
	if slices.ContainsFunc(decisions, func(d decision) bool { return d.Kind == tracer.PopInstr }) {
		r.popStep = current
	}
}

// newCompilerError returns the failure of the trace, with the instructions that its last edits touched.
func (r *replayer) newCompilerError() *pipeline.CompilerError {
	const maxInstrCount = 3
	failure := r.trace.Failure
	err := &pipeline.CompilerError{Function: r.trace.Function, Pass: r.trace.Pass.String(), Reason: failure.Reason, ReferencedInstrs: failure.ReferencedInstrs, Stack: convertStack(r.trace, failure.Call), Output: failure.Output}
	var touched []mir.InstrID
	for n := len(r.trace.Edits) - 1; n >= 0 && len(touched) < maxInstrCount; n-- {
		if i := r.instrs[r.trace.Edits[n].Instr]; i != mir.NoInstr && !slices.Contains(touched, i) {
			touched = append(touched, i)
		}
	}
	for _, i := range slices.Backward(touched) {
		text := r.InstrText(i)
		if !r.HasInstr(i) {
			text += " ; erased"
		}
		err.LastInstrs = append(err.LastInstrs, text)
	}
	return err
}
