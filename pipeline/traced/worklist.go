package traced

import (
	"cmp"
	"maps"
	"slices"

	"mirstep/mir"
	"mirstep/pipeline"
)

// A worklist mirrors the compiler's SIInstrWorklist from its pushes and pops, and records the entries in the timeline.
type worklist struct {
	context   *pipeline.PassContext
	entries   map[mir.InstrID]*pendingEntry
	pushCount int
}

type pendingEntry struct {
	instr    mir.InstrID
	sequence int
	// pushes has one cause for each step that pushed the instruction.
	pushes []pipeline.Cause
}

// push adds i in the current step. It ignores an instruction that is not in the function.
func (w *worklist) push(i mir.InstrID) {
	if !w.context.HasInstr(i) {
		return
	}
	if w.entries[i] == nil {
		w.entries[i] = &pendingEntry{instr: i, sequence: w.pushCount}
		w.pushCount++
	}
	entry, cause := w.entries[i], pipeline.Cause{Step: w.context.CurrentStep(), Reason: pushedBy}
	if len(entry.pushes) == 0 || entry.pushes[len(entry.pushes)-1] != cause {
		entry.pushes = append(entry.pushes, cause)
	}
}

// pop removes i in the current step, and returns the earlier steps that pushed it.
func (w *worklist) pop(i mir.InstrID) []pipeline.Cause {
	entry := w.entries[i]
	if entry == nil {
		return nil
	}
	w.remove(i)
	return slices.DeleteFunc(entry.pushes, func(c pipeline.Cause) bool { return c.Step == w.context.CurrentStep() })
}

// remove ends the entry of i, if it has one, in the current step.
func (w *worklist) remove(i mir.InstrID) {
	if entry := w.entries[i]; entry != nil {
		w.recordEntry(entry, w.context.CurrentStep())
	}
}

// removeRemaining records the entries that are still on the worklist in the last state, as after a crash.
func (w *worklist) removeRemaining() {
	for _, entry := range slices.SortedFunc(maps.Values(w.entries), func(a, b *pendingEntry) int { return cmp.Compare(a.sequence, b.sequence) }) {
		w.recordEntry(entry, w.context.CurrentStep()+1)
	}
}

func (w *worklist) recordEntry(entry *pendingEntry, until pipeline.StepID) {
	delete(w.entries, entry.instr)
	if since := entry.pushes[0].Step; since < until {
		w.context.AddWorklistEntry(pipeline.WorklistEntry{Instr: entry.instr, Since: since, Until: until})
	}
}
