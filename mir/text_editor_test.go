package mir_test

import (
	"strings"
	"testing"

	"mirstep/mir"
	"mirstep/mir/internal/mirtest"
)

const textEditorInput = `
name: f
body: |
  bb.0:
    %2:vgpr_32 = IMPLICIT_DEF
    %3:_(s32) = G_IMPLICIT_DEF
    S_NOP 0, implicit %2, implicit $exec
`

func TestChangeInstrEditsOnlyWhatDiffers(t *testing.T) {
	for text, expectedEditCount := range map[string]mir.JournalOffset{
		"S_NOP 0, implicit %2:vgpr_32, implicit $exec":               0,
		"S_NOP 1, implicit %2:vgpr_32, implicit $exec":               1,
		"S_SLEEP 0, implicit %2:vgpr_32, implicit $exec":             1,
		"S_NOP 0, implicit $exec":                                    1,
		"S_NOP 0, implicit $m0, implicit %2:vgpr_32, implicit $exec": 1,
		"S_NOP 0, implicit %2:sreg_32, implicit $exec":               1,
		"S_NOP": 3,
	} {
		e := mir.NewTextEditor(mir.NewEditor(mirtest.ParseFunction(t, textEditorInput)))
		err := e.ChangeInstr(3, text, false)
		expectedText := strings.NewReplacer(":vgpr_32", "", ":sreg_32", "").Replace(text)
		if err != nil || e.JournalOffset() != expectedEditCount || e.InstrText(3) != expectedText {
			t.Errorf("%s gives `%s` in %d edits, expected %d; error: %v", text, e.InstrText(3), e.JournalOffset(), expectedEditCount, err)
		}
	}
}

func TestRegisterHasTheTypeOfTheLatestText(t *testing.T) {
	for text, expected := range map[string]string{
		"%70:_(s32) = G_ADD %3:sgpr, %3:sgpr": "%3:sgpr(s32) = G_IMPLICIT_DEF", // the result's type stands for all operands
		"%70:_(s32) = G_TRUNC %3:_(s64)":      "%3:_(s64) = G_IMPLICIT_DEF",
		"%70:vgpr_32 = COPY %3:sreg_32":       "%3:sreg_32 = G_IMPLICIT_DEF",
	} {
		e := mir.NewTextEditor(mir.NewEditor(mirtest.ParseFunction(t, textEditorInput)))
		i, err := e.InsertInstr(e.InsertPointAfter(2), text, false)
		if err != nil {
			t.Fatal(err)
		}
		if e.InstrText(2) != expected || e.Result(i) != e.RegByNumber(70) || e.NextRegNumber() != 71 {
			t.Errorf("after %s, the definition is `%s`, expected `%s`; the next register is %d", text, e.InstrText(2), expected, e.NextRegNumber())
		}
	}
}

// FuzzTextEditor applies two texts as every kind of line, and checks that the journal restores each state.
func FuzzTextEditor(f *testing.F) {
	f.Add("%9:sreg_32 = PHI %2:vgpr_32, %bb.0, undef %x:_(s1), %bb.7", "dead %2.sub0:vreg_64 = nuw FOO %9(tied-def 0), debug-location !4 :: (load (s8)); a.c:1")
	f.Add("bb.7.a (align 4):\n  successors: %bb.0(0x1), %bb.7\n  liveins: $sgpr0:0x03", "# Machine code for function f: NoPHIs\n  fi#0: dead\n  cp#0: 1, align=4")
	f.Add("INLINEASM", "$sgpr0.sub0 = COPY")
	f.Fuzz(func(t *testing.T, first, second string) {
		var journal mir.Journal
		e := mir.NewTextEditor(mir.NewRecordingEditor(mirtest.ParseFunction(t, textEditorInput), &journal))
		defer e.Close()
		states, offsets := []*mir.Function{e.Clone()}, []mir.JournalOffset{0}
		entry := e.Layout()[0]
		inserted := e.InsertBlock(mir.NoBlock, 7)
		for _, text := range []string{first, second, first} {
			// An error leaves a state that must be restorable too.
			_, _ = e.InsertInstr(mir.InsertPoint{Block: inserted}, text, true)
			_ = e.ChangeInstr(3, text, false)
			_ = e.SetBlockHeader(inserted, text)
			e.SetDumpHeader(text)
			e.Erase(1)
			e.Reinsert(1, mir.InsertPoint{Block: inserted})
			e.MoveBlock(e.Layout()[1], mir.NoBlock)
			_, _ = e.WriteTo(new(strings.Builder)) // a Builder does not fail
			states, offsets = append(states, e.Clone()), append(offsets, e.JournalOffset())
		}
		e.SetBlockNumber(inserted, 0)
		e.RemoveBlock(entry)
		e.RemoveBlock(inserted)
		at := e.JournalOffset()
		for _, n := range []int{1, 3, 0, 2} {
			journal.Replay(e.Function, at, offsets[n])
			at = offsets[n]
			if !e.IsIdenticalTo(states[n]) {
				t.Fatalf("the journal does not restore state %d", n)
			}
		}
	})
}
