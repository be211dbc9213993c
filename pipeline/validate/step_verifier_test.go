package validate_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"mirstep/fixtures/passtest"
	"mirstep/fixtures/synthetic"
	"mirstep/mir"
	"mirstep/mir/target"
	"mirstep/pipeline"
	"mirstep/pipeline/explain"
	"mirstep/pipeline/validate"
)

func verifyTimeline(t *pipeline.Timeline) *validate.Report {
	return validate.Verify(t, func(pipeline.StepID) bool { return true })
}

func TestCorrectPassHasNoFindings(t *testing.T) {
	for _, order := range []string{"rpo", "llvm", "lifo"} {
		passtest.VisitGeneratedTimelines(t, order, func(timeline *pipeline.Timeline, _ *pipeline.Unit) {
			for _, finding := range verifyTimeline(timeline).Findings {
				t.Errorf("order %s: %v", order, validate.NewFindingError(timeline, finding))
			}
		})
	}
}

func TestErrorIsAttributedToItsStep(t *testing.T) {
	const head = "name: f\nbody: |\n  bb.0:\n    %0:vgpr_32 = COPY $vgpr0\n    %1:sreg_32 = COPY %0\n    "
	for _, c := range []struct{ body, flags, rule, message string }{
		{"%2:sreg_32 = S_ABSDIFF_I32 %1, $sgpr0, implicit-def $scc", "-as-llc", "expand", "$sgpr0 is not in vgpr_32"},
		{"$sgpr0 = COPY %0", "", "physical-copy-left", "a copy from the VGPR %0 to an SGPR is left"},
		{"INLINEASM &\"\", 1, 1835017, %1", "", "unchanged", "%0 is a VGPR, in an SGPR operand of inline assembly"},
		{"%2:vgpr_32 = V_MOV_B32_e32 1, implicit $exec\n    $sgpr0 = COPY %2\n    %3:sreg_32 = COPY %0", "-as-llc", "scalar-constant", "is left"},
	} {
		timeline := passtest.RecordTimelines(t, head+c.body, strings.Fields("-mcpu=gfx900 "+c.flags)...)[0]
		persistent := verifyTimeline(timeline).PersistentFindings()
		if len(persistent) != 1 || persistent[0].Step == 0 || timeline.Step(persistent[0].Step).Rule.Name != c.rule || !strings.Contains(persistent[0].Message, c.message) {
			t.Errorf("%s: %+v", c.body, persistent)
		}
	}
}

// Erasing a definition edits none of its uses. An error that the pass repairs is not persistent.
func TestTransientAndPersistentErrors(t *testing.T) {
	rule := &pipeline.Rule{Name: "test"}
	pass := &pipeline.Pass{Name: "erase-def", Run: func(r *pipeline.PassContext) {
		first := r.FirstInstr(r.Layout()[0])
		class := r.RegClass(r.Result(first))
		r.BeginStep(rule, first)
		extra := r.Insert(r.InsertPointBefore(first), mir.Attrs{}, target.COPY, mir.Def(r.NewReg(class)), mir.Use(r.NewReg(class)))
		r.BeginStep(rule, extra)
		r.Erase(extra)
		r.BeginStep(rule, first)
		r.Erase(first)
		r.BeginStep(rule, r.LastInstr(r.Layout()[0]))
	}}
	in, _ := passtest.OpenInput(singleCopy, "-mcpu=gfx900")
	u, _ := in.PrepareUnit(in.Functions[0], in.Config)
	u.Passes = []*pipeline.Pass{pass}
	findings := verifyTimeline(u.Record()).Findings
	if len(findings) != 2 || findings[0].Step != 1 || findings[0].Until != 2 || findings[0].IsPersistent || findings[1].Step != 3 || !findings[1].IsPersistent {
		t.Errorf("%+v", findings)
	}
}

// verifyAfterManyCFGChanges changes edges until the verifier stops computing dominators after each step, and then runs each edit
// as a step.
// It returns the findings of instructions, with the first edit as step 1.
func verifyAfterManyCFGChanges(edits ...func(r *pipeline.PassContext, last mir.BlockID)) []validate.Finding {
	const blocks, changes = 2000, 400
	var text strings.Builder
	text.WriteString("name: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    S_NOP 0\n  bb.1:\n    %0:vgpr_32 = IMPLICIT_DEF\n")
	for n := 2; n < blocks; n++ {
		fmt.Fprintf(&text, "  bb.%d:\n    S_NOP 0, implicit %%0\n", n)
	}
	rule := &pipeline.Rule{Name: "test"}
	pass := &pipeline.Pass{Name: "change-edges", Run: func(r *pipeline.PassContext) {
		layout := r.Layout()
		last := layout[blocks-1]
		for _, edit := range slices.Concat(slices.Repeat([]func(*pipeline.PassContext, mir.BlockID){redirectAndRestoreEdge}, changes), edits) {
			r.BeginStep(rule, r.FirstInstr(last))
			edit(r, last)
		}
	}}
	in, _ := passtest.OpenInput(text.String(), "-mcpu=gfx900")
	u, _ := in.PrepareUnit(in.Functions[0], in.Config)
	u.Passes = []*pipeline.Pass{pass}
	findings := slices.DeleteFunc(verifyTimeline(u.Record()).Findings, func(f validate.Finding) bool { return f.Instr == mir.NoInstr })
	for n := range findings {
		findings[n].Step -= changes
	}
	return findings
}

func redirectAndRestoreEdge(r *pipeline.PassContext, last mir.BlockID) {
	pred := r.Layout()[len(r.Layout())-2]
	r.ReplaceSuccessor(pred, last, r.Layout()[2])
	r.ReplaceSuccessor(pred, r.Layout()[2], last)
}

func TestDominanceErrorAfterManyCFGChanges(t *testing.T) {
	bypass := func(r *pipeline.PassContext, last mir.BlockID) { r.AddSuccessor(r.Layout()[0], mir.Edge{To: last}) }
	// Checking a PHI without inputs computes dominators, so the error is found before the pass ends.
	addPHI := func(r *pipeline.PassContext, _ mir.BlockID) {
		first := r.FirstInstr(r.Layout()[1])
		r.Insert(r.InsertPointBefore(first), mir.Attrs{}, target.PHI, mir.Def(r.NewReg(r.RegClass(r.Result(first)))))
	}
	for _, findings := range [][]validate.Finding{
		verifyAfterManyCFGChanges(bypass, redirectAndRestoreEdge),
		slices.DeleteFunc(verifyAfterManyCFGChanges(bypass, addPHI, func(*pipeline.PassContext, mir.BlockID) {}), func(f validate.Finding) bool { return f.Check != "dominance" }),
	} {
		if len(findings) != 1 || findings[0].Step != 1 || !findings[0].IsPersistent || !strings.Contains(findings[0].Message, "dominate") {
			t.Errorf("%+v", findings)
		}
	}
}

func TestTransientLivenessErrorAfterManyCFGChanges(t *testing.T) {
	findings := verifyAfterManyCFGChanges(func(r *pipeline.PassContext, last mir.BlockID) {
		killed := r.Operand(r.FirstInstr(last), 1)
		killed.Flags |= mir.Killed
		r.Insert(r.InsertPointBefore(r.FirstInstr(last)), mir.Attrs{}, r.Opcode(r.FirstInstr(last)), r.Operand(r.FirstInstr(last), 0), killed)
	}, func(r *pipeline.PassContext, last mir.BlockID) { r.Erase(r.FirstInstr(last)) })
	if len(findings) != 1 || findings[0].Step != 1 || findings[0].IsPersistent || !strings.Contains(findings[0].Message, "killed") {
		t.Errorf("%+v", findings)
	}
}

func TestFlippedDecisionYieldsValidCode(t *testing.T) {
	for n, cpu := range synthetic.CPUs[:6] {
		text := synthetic.GenerateSGPRCopies(cpu, n, 1, 40)
		plain := passtest.RecordTimelines(t, text)[0]
		for id := pipeline.StepID(1); id <= plain.Last(); id++ {
			if s := plain.Step(id); s.Rule.Kind == pipeline.KindScore {
				flipped := passtest.RecordTimelines(t, text, "-flip", plain.FinalState.RegName(s.Reg))[0]
				isVALU := func(t *pipeline.Timeline, id pipeline.StepID) bool { return strings.HasSuffix(t.Title(id), "VALU") }
				if isVALU(plain, id) == isVALU(flipped, explain.FindFlippableStep(flipped, s.Reg, 0)) || len(verifyTimeline(flipped).Findings) > 0 {
					t.Errorf("%s: flipping %s", cpu.Name, plain.Title(id))
				}
			}
		}
	}
}

const singleCopy = "---\nname: f\nbody: |\n  bb.0:\n    %0:vgpr_32 = COPY $vgpr0\n    %1:sreg_32 = COPY %0\n...\n"
