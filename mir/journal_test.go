package mir_test

import (
	"math/rand/v2"
	"testing"

	"mirstep/mir"
	"mirstep/mir/internal/mirtest"
	"mirstep/mir/target"
)

func TestReplayRestoresEveryState(t *testing.T) {
	for seed := range 30 {
		f, random := mirtest.GenerateFunction(t, seed, 40), rand.New(rand.NewPCG(uint64(seed), 1))
		var journal mir.Journal
		e := mir.NewRecordingEditor(f, &journal)
		states, offsets := []*mir.Function{f.Clone()}, []mir.JournalOffset{0}
		for range 60 {
			mirtest.ApplyRandomEdit(e, random)
			states, offsets = append(states, f.Clone()), append(offsets, e.JournalOffset())
		}
		at := len(states) - 1
		for range 40 {
			to := random.IntN(len(states))
			journal.Replay(f, offsets[at], offsets[to])
			if !f.IsIdenticalTo(states[to]) {
				t.Fatalf("seed %d: replaying from state %d to %d does not restore that state", seed, at, to)
			}
			at = to
		}
	}
}

func TestComesBeforeAfterManyInsertionsAtOnePoint(t *testing.T) {
	e := mir.NewEditor(mirtest.GenerateFunction(t, 1, 5))
	entry := e.Layout()[0]
	for n, anchor := 0, e.LastInstr(entry); n < 3000; n++ {
		if inserted := e.Insert(e.InsertPointBefore(anchor), mir.Attrs{}, target.KILL); n%3 == 0 {
			anchor = inserted
		}
	}
	for i := range e.InstrsAfter(e.FirstInstr(entry)) {
		if !e.ComesBefore(e.PrevInstr(i), i) {
			t.Fatalf("instruction %d does not follow the one before it", i)
		}
	}
}
