package pipeline

import (
	"slices"

	"mirstep/mir"
	"mirstep/mir/adt"
	"mirstep/mir/target"
)

// BeginStep opens a step that applies rule to instruction i, and returns its ID.
func (r *PassContext) BeginStep(rule *Rule, i mir.InstrID, causes ...Cause) StepID {
	return r.BeginBlockStep(rule, r.BlockOf(i), i, causes...)
}

// BeginBlockStep opens a step that applies rule to block b, and to instruction i unless that is NoInstr.
func (r *PassContext) BeginBlockStep(rule *Rule, b mir.BlockID, i mir.InstrID, causes ...Cause) StepID {
	if r.timeline != nil && r.timeline.Unit.ShouldContinue != nil && !r.timeline.Unit.ShouldContinue(r.currentStep) {
		r.AbortUnsupported(i, "the recording was cancelled")
	}
	if r.recordedSites != nil && r.comparedSiteCount != len(r.bugSites) {
		r.stopIfAllSitesReached()
	}
	r.closeStep()
	r.currentStep++
	r.stepInstr, r.decidingUndo, r.isClosed = i, r.decidingUndo[:0], false
	if t := r.timeline; t != nil {
		t.steps = adt.Push(t.steps, Step{})
		s := r.step()
		s.Rule, s.Group, s.Instr, s.Block, s.BlockNumber, s.Opcode, s.Reg = rule, int32(r.groupIndex), i, b, r.BlockNumberOf(b), r.Opcode(i), r.Result(i)
		s.Result, s.causesEnd, s.notesEnd = s.Reg, int32(len(t.causes)), int32(len(t.notes))
		for _, cause := range causes {
			r.AddCause(cause)
		}
	}
	return r.currentStep
}

// BeginStepIfEdited runs rewrite in a new step, and discards the step if rewrite makes no edit.
func (r *PassContext) BeginStepIfEdited(rule *Rule, i mir.InstrID, rewrite func()) {
	previous, start := r.stepInstr, r.JournalOffset()
	r.BeginStep(rule, i)
	rewrite()
	if r.JournalOffset() == start {
		r.currentStep, r.stepInstr, r.isClosed = r.currentStep-1, previous, true
		if t := r.timeline; t != nil {
			t.steps, t.causes, t.notes = t.steps[:r.currentStep+1], t.causes[:r.step().causesEnd], t.notes[:r.step().notesEnd]
			for _, old := range slices.Backward(r.decidingUndo) {
				t.decidingSteps[old.reg.Index()] = old.step
			}
		}
	}
}

func (r *PassContext) step() *Step { return r.timeline.Step(r.currentStep) }

func (r *PassContext) mutableExtras() *stepExtras {
	if r.step().extras == nil {
		r.step().extras = r.timeline.extrasArena.New(stepExtras{})
	}
	return r.step().extras
}

// closeStep records the end of the current step's edits, and the opcode that its instruction became.
func (r *PassContext) closeStep() {
	for r.ancestors != nil && len(r.ancestors) < r.InstrLimit() {
		r.ancestors = adt.Push(r.ancestors, r.ancestors[r.stepInstr])
	}
	if r.timeline == nil || r.currentStep == 0 || r.isClosed && r.step().journalEnd == r.JournalOffset() {
		return
	}
	s := r.step()
	s.journalEnd, s.instrsEnd, s.NewOpcode = r.JournalOffset(), mir.InstrID(r.InstrLimit()), r.Opcode(s.Instr)
	if newest := s.instrsEnd - 1; newest >= r.timeline.Step(r.currentStep-1).instrsEnd && !r.HasInstr(s.Instr) {
		s.NewOpcode = r.Opcode(newest)
	}
	if def := r.VRegDef(s.Result); def != mir.NoInstr {
		s.NewOpcode = r.Opcode(def)
	}
}

// trackReplacement records that register by replaces old in the current step.
func (r *PassContext) trackReplacement(old, by target.Reg) {
	if u := r.timeline.Uniformity; old.IsVirtual() && old != by {
		u.replacements = adt.Extend(u.replacements, old.Index()+1)
		u.replacements[old.Index()] = replacement{by, r.currentStep}
	}
	if r.step().Result == old {
		r.step().Result = by
	}
}

// SetRule replaces the rule of the current step with one that was not known when the step began.
func (r *PassContext) SetRule(rule *Rule) {
	if r.IsRecording() {
		r.step().Rule = rule
	}
}

// AddCause adds a cause to the current step. It ignores a cause whose Step is 0.
func (r *PassContext) AddCause(cause Cause) {
	if t := r.timeline; t != nil && cause.Step != 0 {
		t.causes = adt.Push(t.causes, cause)
		r.step().causesEnd++
	}
}

type decidingStepEntry struct {
	reg  target.Reg
	step StepID
}

// SetDecidingStep makes the current step the one that explains reg, which need not be the first result of its instruction.
func (r *PassContext) SetDecidingStep(reg target.Reg) {
	if t := r.timeline; t != nil && reg.IsVirtual() {
		t.decidingSteps = adt.Extend(t.decidingSteps, reg.Index()+1)
		r.decidingUndo = append(r.decidingUndo, decidingStepEntry{reg, t.decidingSteps[reg.Index()]})
		t.decidingSteps[reg.Index()] = r.currentStep
	}
}

// DecidingStep returns the last step that called SetDecidingStep for reg, or 0.
func (r *PassContext) DecidingStep(reg target.Reg) StepID {
	if !r.IsRecording() {
		return 0
	}
	return r.timeline.DecidingStep(reg)
}

// AddNote adds a remark about operand to the current step.
func (r *PassContext) AddNote(remark *Remark, operand mir.Operand) {
	if t := r.timeline; t != nil {
		t.notes = adt.Push(t.notes, Note{remark, operand})
		r.step().notesEnd++
	}
}

// SetFacts attaches facts to the current step, with the instructions that they refer to.
func (r *PassContext) SetFacts(facts Facts, related []mir.InstrID) {
	if r.IsRecording() {
		r.step().Facts = facts
		if related != nil {
			r.mutableExtras().related = related
		}
	}
}

// SetDescription sets the text of the current step. describe is called only when the text is shown.
func (r *PassContext) SetDescription(describe func() Description) {
	if r.IsRecording() {
		r.step().Facts = descriptionFunc(describe)
	}
}

// AddRelatedInstrs adds to the instructions that the current step's text refers to.
func (r *PassContext) AddRelatedInstrs(instrs ...mir.InstrID) {
	if r.IsRecording() {
		r.mutableExtras().related = append(r.step().RelatedInstrs(), instrs...)
	}
}

// AddTargetBlock records that b received a copy of the instructions of the current step's block.
func (r *PassContext) AddTargetBlock(b mir.BlockID) {
	if r.IsRecording() {
		r.mutableExtras().targetBlocks = append(r.step().TargetBlocks(), b)
	}
}

// RunPhase runs body and groups its steps under name. A phase without steps gets no group.
func (r *PassContext) RunPhase(name string, body func()) {
	t := r.timeline
	if t == nil {
		body()
		return
	}
	parent, index := r.groupIndex, len(t.Groups)
	t.Groups, r.groupIndex = append(t.Groups, StepGroup{Name: name, Parent: parent, First: r.currentStep + 1}), index
	defer func() {
		t.Groups[index].Last, r.groupIndex = r.currentStep, parent
		if parent >= 0 && r.currentStep < t.Groups[index].First {
			t.Groups = t.Groups[:index]
		}
	}()
	body()
}
