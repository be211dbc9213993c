package pipeline

import (
	"fmt"
	"slices"

	"mirstep/mir"
	"mirstep/mir/target"
	"mirstep/mir/uniformity"
)

// KindDiverge is the kind of the steps of uniformity analysis.
const KindDiverge StepKind = "diverge"

var divergenceRules = [...]*Rule{
	uniformity.FromSource:         {Name: "source", Kind: KindDiverge, Description: "A source of divergence: its result can differ between lanes even if all its operands are uniform."},
	uniformity.FromOperand:        {Name: "data", Kind: KindDiverge, Description: "An instruction that uses a divergent value is divergent."},
	uniformity.OnCondition:        {Name: "branch", Kind: KindDiverge, Description: "A branch on a divergent condition is divergent: lanes take different successors."},
	uniformity.AtJoin:             {Name: "join", Kind: KindDiverge, Description: "At the join of a divergent branch, lanes select different incoming values of a PHI, even if each is uniform."},
	uniformity.OutsideCycle:       {Name: "temporal", Kind: KindDiverge, Description: "Temporal divergence: each lane keeps the value of the iteration in which it exited the loop, even if the value is uniform inside."},
	uniformity.InIrreducibleCycle: {Name: "irreducible", Kind: KindDiverge, Description: "Lanes that enter an irreducible cycle at different blocks may never converge in it."},
}

// A UniformityAnalysis is the result of an analysis that a pass ran, with a step for each divergent instruction.
type UniformityAnalysis struct {
	*uniformity.Result
	steps []StepID // by instruction; nil unless recording
}

// AnalyzeUniformity runs uniformity analysis, like computeMachineUniformityInfo, and records a step for each divergent
// instruction.
func (r *PassContext) AnalyzeUniformity(policy func(*mir.Function) uniformity.Policy) *UniformityAnalysis {
	if !r.IsRecording() {
		return &UniformityAnalysis{Result: uniformity.ComputeWithoutReasons(r.Function, policy(r.Function))}
	}
	// The reasons are formatted after the pass has changed the function, so they need an immutable copy.
	snapshot := r.timeline.Input()
	if r.JournalOffset() > 0 {
		snapshot = r.Clone()
	}
	a := &UniformityAnalysis{uniformity.Compute(snapshot, policy(snapshot)), snapshot.AllocScratch[StepID](r.InstrLimit(), 0)}
	r.timeline.Uniformity.analysis = a
	facts, start := snapshot.AllocScratch[divergenceFacts](len(a.Order), 0), r.currentStep+1
	r.timeline.worklistEntries = slices.Grow(r.timeline.worklistEntries, len(a.Order))
	for n, i := range a.Order {
		reason := a.Reason(i)
		a.steps[i] = r.BeginStep(divergenceRules[reason.Kind], i)
		if reason.From != mir.NoInstr {
			r.AddCause(a.Cause(reason.From))
		}
		r.timeline.worklistEntries = append(r.timeline.worklistEntries, WorklistEntry{Instr: i, Since: max(a.steps[reason.From], start), Until: r.currentStep})
		facts[n] = divergenceFacts{result: a.Result, instr: i, step: r.currentStep}
		r.SetFacts(&facts[n], nil)
		for _, o := range r.Operands(i) {
			if o.IsDef() && a.IsDivergent(o.Reg()) {
				r.SetDecidingStep(o.Reg())
			}
		}
	}
	return a
}

// Cause returns a link to the step that found instruction i divergent.
func (a *UniformityAnalysis) Cause(i mir.InstrID) Cause {
	if a.steps == nil {
		return Cause{}
	}
	return Cause{a.steps[i], reasonDivergent}
}

var reasonDivergent = &Reason{Describe: func(t *Timeline, _ string, earlier StepID) string {
	f := t.Step(earlier).Facts.(*divergenceFacts)
	return fmt.Sprintf("%s %s (step %s)", f.result.AppendSubject(nil, f.instr), f.result.DescribeReason(f.instr), t.FormatStepID(earlier))
}}

// divergenceFacts are the Facts of a step that finds an instruction divergent.
type divergenceFacts struct {
	EmptyFacts
	result *uniformity.Result
	instr  mir.InstrID
	step   StepID
}

func (f *divergenceFacts) Title(*Timeline) string { return f.result.ShortName(f.instr) }

func (f *divergenceFacts) AppendSummary(buf []byte, t *Timeline) []byte {
	// The step's own fields name most instructions. Reading them avoids random access to the instruction table.
	if s := t.Step(f.step); s.Reg.IsVirtual() && !t.FinalState.Target.InstrDesc(s.Opcode).Is(target.Terminator) {
		buf = t.AppendInstr(buf, f.step)
	} else {
		buf = f.result.AppendSubject(buf, f.instr)
	}
	return f.result.AppendReason(append(buf, " is divergent: it "...), f.instr)
}

func (f *divergenceFacts) RootCause(*Timeline) string {
	if f.result.Reason(f.instr).Kind != uniformity.FromSource {
		return ""
	}
	return "so the value is divergent, from " + f.result.DescribeSource(f.instr)
}
