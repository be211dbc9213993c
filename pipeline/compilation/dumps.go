package compilation

import (
	"iter"

	"mirstep/mir/diff"
	"mirstep/mir/dump"
	"mirstep/pipeline"
	"mirstep/pipeline/loader"
	"mirstep/pipeline/logs"
)

// Dumps is the pipeline.StateSource of one function in a compilation. It parses dumps on demand.
// In a comparison, each step's Before is the first compiler's state after the pass, and its After the second's.
type Dumps struct {
	*Compilation
	Function string
	// Steps[0] is the first state.
	Steps []logs.Step
	// IsIncomplete is set if a later timeline of the function may have more steps.
	IsIncomplete bool
}

// DumpsOf returns the source of a timeline of a compiler's passes, or nil for any other timeline.
func DumpsOf(t *pipeline.Timeline) *Dumps {
	d, _ := t.Source.(*Dumps)
	return d
}

// Granularity implements StateSource.
func (d *Dumps) Granularity() pipeline.Granularity { return pipeline.StepPerPass }

// NewDiffer implements StateSource.
func (d *Dumps) NewDiffer(detail diff.Detail) pipeline.Differ {
	return func(before, after pipeline.StepID) (*diff.Diff, error) { return d.Diff(before, after, detail) }
}

// selectDumps returns the two dumps that the diff from step base to step id compares.
func (d *Dumps) selectDumps(base, id pipeline.StepID) [2]logs.Dump {
	if d.SideNames != nil {
		return [2]logs.Dump{d.Steps[id].Before, d.Steps[id].After}
	}
	return [2]logs.Dump{d.Steps[base].After, d.Steps[id].After}
}

// DiffSize returns the number of bytes that the diff from step base to step id reads.
func (d *Dumps) DiffSize(base, id pipeline.StepID) int64 {
	sides := d.selectDumps(base, id)
	return sides[0].Size() + sides[1].Size()
}

// A DiffKey identifies a diff by the hashes of its two dumps.
type DiffKey [2]uint64

// DiffKey returns the key of the diff from step base to step id.
func (d *Dumps) DiffKey(base, id pipeline.StepID) DiffKey { return newDiffKey(d.selectDumps(base, id)) }

func newDiffKey(sides [2]logs.Dump) DiffKey { return DiffKey{sides[0].Hash, sides[1].Hash} }

func (d *Dumps) matchDumps(sides [2]logs.Dump, cache *listingCache) (*dump.Match, error) {
	before, err := cache.parse(sides[0])
	if err != nil {
		return nil, err
	}
	after, err := cache.parse(sides[1])
	if err != nil {
		return nil, err
	}
	match := dump.Compare(before, after, dump.Relation(d.SideNames == nil))
	d.counts.Store(newDiffKey(sides), match.Counts)
	return match, nil
}

// Match pairs the lines of the dumps after steps base and id.
func (d *Dumps) Match(base, id pipeline.StepID) (*dump.Match, error) {
	return d.matchDumps(d.selectDumps(base, id), &d.listings)
}

// Diff returns the result of Match as a diff of two functions, for the views.
func (d *Dumps) Diff(base, id pipeline.StepID, detail diff.Detail) (*diff.Diff, error) {
	match, err := d.Match(base, id)
	if err != nil {
		return nil, err
	}
	_, description := loader.DetectTarget(match.After, d.targets)
	return dump.NewDiff(d.Function, match, description, detail), nil
}

// CachedCounts returns the change counts of step id, if its dumps are equal or have been matched.
func (d *Dumps) CachedCounts(id pipeline.StepID) (counts dump.Counts, known bool) {
	if !d.Steps[id].HasChanges() {
		return counts, true
	}
	stored, known := d.counts.Load(newDiffKey([2]logs.Dump{d.Steps[id].Before, d.Steps[id].After}))
	counts, _ = stored.(dump.Counts)
	return counts, known
}

// A StepMatch is the match of one step's dumps, or the error that prevented it.
type StepMatch struct {
	*dump.Match
	Err error
}

// MatchSteps yields the match of each step in ids, up to the first error. The match is nil for a step whose dumps are equal.
func (d *Dumps) MatchSteps(ids iter.Seq[pipeline.StepID]) iter.Seq2[pipeline.StepID, StepMatch] {
	return func(yield func(pipeline.StepID, StepMatch) bool) {
		var cache listingCache
		for id := range ids {
			var match StepMatch
			if step := &d.Steps[id]; step.HasChanges() {
				match.Match, match.Err = d.matchDumps([2]logs.Dump{step.Before, step.After}, &cache)
			}
			if !yield(id, match) || match.Err != nil {
				return
			}
		}
	}
}

// StepRange yields the steps from first to last inclusive, in direction 1 or -1. It is empty if last lies in the other direction.
func StepRange(first, last, direction pipeline.StepID) iter.Seq[pipeline.StepID] {
	return func(yield func(pipeline.StepID) bool) {
		for id := first; (last-id)*direction >= 0 && yield(id); id += direction {
		}
	}
}

func (d *Dumps) lastStep() pipeline.StepID { return pipeline.StepID(len(d.Steps) - 1) }

// AllSteps yields every step, from 0.
func (d *Dumps) AllSteps() iter.Seq[pipeline.StepID] { return StepRange(0, d.lastStep(), 1) }
