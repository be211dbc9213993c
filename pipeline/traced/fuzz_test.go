package traced_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"mirstep/pipeline"
	"mirstep/pipeline/traced"
	"mirstep/pipeline/tracer"
)

// seedTexts holds complete and incomplete lines for every kind of edit, separated by "|".
const seedTexts = `%7:vgpr_32 = V_ADD_U32_e64 %2:vgpr_32, 1, 0, implicit $exec|%8:sreg_32 = PHI %5:sreg_32, %bb.0, %6:sreg_32|PHI|COPY|%5:sreg_32 = COPY|` +
	`%9:_(s32) = G_ADD %9:_, %2:_|S_BRANCH %bb.1|S_BRANCH|S_CBRANCH_SCC1 %bb.2, implicit $scc|REG_SEQUENCE %2:vgpr_32|$vgpr0.sub0 = COPY killed %2:vgpr_32|` +
	`INLINEASM &"a" [sideeffect] [attdialect], $0:[regdef:VGPR_32], def %2:vgpr_32|INLINEASM &a|INLINEASM|%6:sreg_32 = V_READFIRSTLANE_B32|BUNDLE|` +
	`DBG_VALUE %name:sreg_32, $noreg, !"x", !DIExpression(), debug-location !3; a.c:1:2 line no:1|%6:sreg_32 = S_MOV_B32 %stack.0.a b|G_PHI %bb.1|` +
	"bb.0 (align 4):\n  successors: %bb.1, %bb.0\n|bb.1:\n  liveins: $sgpr0\n|bb.2:\n  successors: %bb.2(0x80000000)|" +
	"# Machine code for function f: NoPHIs\n  fi#-1: size=4, align=4, fixed\n%jump-table.0: %bb.1\nFunction Live Ins: $vgpr0 in %2"

// FuzzEdits applies random edits with the given texts. It keeps those that Open accepts, and queries every state.
func FuzzEdits(f *testing.F) {
	for seed := range uint64(25) {
		f.Add(seed, seedTexts)
	}
	f.Fuzz(func(t *testing.T, seed uint64, joinedTexts string) {
		random, texts := rand.New(rand.NewPCG(seed, 0)), strings.Split(joinedTexts, "|")
		trace := newTrace()
		trace.Failure = &tracer.Failure{Call: tracer.NoCall} // so that any result is accepted
		for range 60 {
			pickBlock := func() tracer.BlockID { return tracer.BlockID(random.IntN(5)) }
			edit := tracer.Edit{Kind: tracer.EditKind(random.IntN(int(tracer.PopInstr)+1) * min(random.IntN(4), 1)), Text: texts[random.IntN(len(texts))], IsBundled: random.IntN(6) == 0,
				Instr: tracer.InstrID(random.IntN(12)), AfterInstr: tracer.InstrID(random.IntN(6) * random.IntN(2)), Block: pickBlock(), AfterBlock: pickBlock(), Reg: random.Int32N(9)}
			edit.Numbers = []tracer.BlockNumber{{Block: edit.Block, Number: random.Int32N(4)}}
			extended := *trace
			step := addStep(&extended, "edit", edit)
			if count := len(trace.Steps); count > 0 && random.IntN(2) == 0 {
				step.First = trace.Steps[count-1].First
				extended.Steps = append(trace.Steps[:count-1:count-1], *step)
			}
			_, err := traced.Open(&extended, traced.Config{Targets: targets})
			if err != nil && strings.Contains(err.Error(), " panicked ") {
				t.Fatal(err)
			} else if err == nil {
				trace = &extended
			}
		}
		for _, granularity := range []traced.Granularity{traced.PerStep, traced.PerEdit} {
			timeline := record(t, trace, granularity)
			if _, isExpected := timeline.Err.(*pipeline.CompilerError); !isExpected {
				t.Fatal(timeline.Err)
			}
			exerciseTimeline(t, timeline, 100)
		}
	})
}
