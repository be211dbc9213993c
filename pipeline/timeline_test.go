package pipeline_test

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"testing"

	"mirstep/fixtures"
	"mirstep/fixtures/passtest"
	"mirstep/mir"
	"mirstep/mir/analysis"
	"mirstep/mir/target"
	"mirstep/pipeline"
	"mirstep/pipeline/explain"
)

func TestUndoRestoresInput(t *testing.T) {
	for _, order := range []string{"rpo", "llvm", "lifo"} {
		passtest.VisitGeneratedTimelines(t, order, func(timeline *pipeline.Timeline, unit *pipeline.Unit) {
			cursor := timeline.NewCursor()
			for id := timeline.Last(); id > 0; id-- {
				cursor.Seek(id)
			}
			if !cursor.Seek(0).IsIdenticalTo(unit.Function) {
				t.Fatalf("@%s: the input is not restored", unit.Function.Name)
			}
			if err := unit.Run(); err != nil || !cursor.Seek(timeline.Last()).IsIdenticalTo(unit.Function) {
				t.Fatalf("@%s: the last state is not the result of a plain run (%v)", unit.Function.Name, err)
			}
		})
	}
}

func TestSeekMatchesSequentialReplay(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	passtest.VisitGeneratedTimelines(t, "rpo", func(timeline *pipeline.Timeline, _ *pipeline.Unit) {
		sequential, randomAccess := timeline.NewCursor(), timeline.NewCursor()
		for id := range timeline.Last() + 1 {
			randomAccess.Seek(pipeline.StepID(random.IntN(int(timeline.Last()) + 1)))
			if !randomAccess.Seek(id).IsIdenticalTo(sequential.Seek(id)) {
				t.Fatalf("@%s: two cursors disagree at step %d", timeline.FinalState.Name, id)
			}
		}
	})
}

func TestWorklistPopsInReversePostOrder(t *testing.T) {
	popCount, backEdgeCount := 0, 0
	passtest.VisitGeneratedTimelines(t, "rpo", func(timeline *pipeline.Timeline, _ *pipeline.Unit) {
		cursor := timeline.NewCursor()
		for id := pipeline.StepID(1); id <= timeline.Last(); id++ {
			s := timeline.Step(id)
			if s.Rule.Kind != pipeline.KindPop {
				continue
			}
			state := cursor.Seek(id - 1)
			var order []mir.InstrID
			for _, b := range analysis.ReversePostOrder(state).Blocks {
				order = slices.AppendSeq(order, state.Instrs(b))
			}
			entries := slices.Collect(timeline.Worklist(id - 1))
			if entries[0].Instr != s.Instr {
				t.Fatalf("step %d is not the head of the worklist", id)
			}
			for _, other := range entries[1:] {
				earlier := slices.Index(order, other.Instr) < slices.Index(order, s.Instr)
				if other.IsDeferred == entries[0].IsDeferred && earlier || entries[0].IsDeferred && !other.IsDeferred {
					t.Fatalf("@%s: step %d skips %s", state.Name, id, state.InstrText(other.Instr))
				}
			}
			popCount++
			if s.Opcode == target.PHI && analysis.ReversePostOrder(state).Index(timeline.Step(timeline.Causes(id)[0].Step).Block) >= analysis.ReversePostOrder(state).Index(s.Block) {
				backEdgeCount++
			}
		}
	})
	if popCount < 1000 || backEdgeCount == 0 {
		t.Errorf("only %d pops, %d of them queued along a back edge", popCount, backEdgeCount)
	}
}

func TestCausesPrecedeTheirStep(t *testing.T) {
	passtest.VisitGeneratedTimelines(t, "rpo", func(timeline *pipeline.Timeline, _ *pipeline.Unit) {
		for id := pipeline.StepID(1); id <= timeline.Last(); id++ {
			s := timeline.Step(id)
			if s.Rule.Kind == pipeline.KindPop && len(timeline.Causes(id)) == 0 || slices.ContainsFunc(timeline.Causes(id), func(c pipeline.Cause) bool { return c.Step >= id || c.Step == 0 }) {
				t.Fatalf("@%s: step %d has the causes %v", timeline.FinalState.Name, id, timeline.Causes(id))
			}
		}
		for index := range timeline.FinalState.NumVirtRegs() {
			if explanation := explain.Reg(timeline, target.VirtualReg(index)); explanation.Describe(len(explanation.Links)-1).Sentence == "" {
				t.Fatalf("@%s: no explanation for register %d", timeline.FinalState.Name, index)
			}
		}
	})
}

func TestShouldContinueCancelsRecording(t *testing.T) {
	in, _ := passtest.OpenInput(fixtures.All()[0].Source.Text)
	u, _ := in.PrepareUnit(in.Functions[0], in.Config)
	u.ShouldContinue = func(steps pipeline.StepID) bool { return steps < 4 }
	if timeline := u.Record(); timeline.Last() != 4 || timeline.Err == nil {
		t.Errorf("%d steps, error %v", timeline.Last(), timeline.Err)
	}
}

func TestNestedInPrefixesOnlyStepNumbers(t *testing.T) {
	stepNumber, referenceCount := regexp.MustCompile(`step (\d+)`), 0
	passtest.VisitGeneratedTimelines(t, "rpo", func(timeline *pipeline.Timeline, _ *pipeline.Unit) {
		nested := timeline.NestedIn(12)
		for index := range timeline.FinalState.NumVirtRegs() {
			r := target.VirtualReg(index)
			plain := explain.Reg(timeline, r).String()
			referenceCount += len(stepNumber.FindAllString(plain, -1))
			if actual, expected := explain.Reg(nested, r).String(), stepNumber.ReplaceAllString(plain, "step 12.$1"); actual != expected {
				t.Fatalf("got:\n%s\nexpected:\n%s", actual, expected)
			}
		}
	})
	if referenceCount == 0 {
		t.Error("no explanation refers to a step")
	}
}
