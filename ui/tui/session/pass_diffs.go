package session

// Reading and caching the diffs of a compilation's dumps.

import (
	"slices"
	"time"

	"mirstep/mir"
	"mirstep/mir/diff"
	"mirstep/mir/dump"
	"mirstep/mir/target"
	"mirstep/pipeline"
	"mirstep/pipeline/compilation"
	"mirstep/ui/graph"
)

const (
	// maxSynchronousBytes is the size of the dumps that can be read and compared within one frame.
	maxSynchronousBytes = 160 << 10
	diffCacheCapacity   = 4
)

// A diffCache holds the most recently used diffs.
type diffCache struct {
	// entries is ordered from least to most recently used.
	entries []*cachedDiff
	// current is the diff on screen. It is empty while isPending is true.
	current   *cachedDiff
	isPending bool
	// onLoaded, if set, is applied when the pending diff arrives.
	onLoaded Msg
	// isPrefetching is true while a Task reads a diff.
	isPrefetching bool
}

// A cachedDiff is the diff of two dumps, with the data that the views derive from it.
type cachedDiff struct {
	key           diffKey
	diff          *diff.Diff
	cfgLayout     *graph.Layout
	opcodeChanges []dump.OpcodeChange
	err           error
}

type diffKey struct {
	dumps  compilation.DiffKey
	detail diff.Detail
}

func (c *diffCache) find(key diffKey) *cachedDiff {
	if index := slices.IndexFunc(c.entries, func(entry *cachedDiff) bool { return entry.key == key }); index >= 0 {
		return c.entries[index]
	}
	return nil
}

// add makes entry the most recently used one, and evicts the least recently used one if the cache is full.
func (c *diffCache) add(entry *cachedDiff) {
	c.entries = append(slices.DeleteFunc(c.entries, func(other *cachedDiff) bool { return other == entry }), entry)
	c.entries = slices.Delete(c.entries, 0, max(len(c.entries)-diffCacheCapacity, 0))
}

func (m *passModel) diffKey(step pipeline.StepID) diffKey {
	return diffKey{m.dumps().DiffKey(m.baseOf(step), step), m.watcher.detail}
}

func (m *passModel) isSmallDiff(step pipeline.StepID) bool {
	return m.dumps().DiffSize(m.baseOf(step), step) <= maxSynchronousBytes
}

func readDiff(dumps *compilation.Dumps, baseStep, step pipeline.StepID, detail diff.Detail) *cachedDiff {
	stateDiff, err := dumps.Diff(baseStep, step, detail)
	if err != nil {
		stateDiff = newEmptyDiff()
	}
	entry := &cachedDiff{key: diffKey{dumps.DiffKey(baseStep, step), detail}, diff: stateDiff, cfgLayout: layOutDiff(stateDiff), err: err}
	if dump.MatchOf(stateDiff).Before.Syntax == dump.MatchOf(stateDiff).After.Syntax {
		entry.opcodeChanges = dump.MatchOf(stateDiff).OpcodeChanges()
	}
	return entry
}

func newEmptyDiff() *diff.Diff {
	return dump.NewDiff("", dump.Compare(dump.Parse(""), dump.Parse(""), dump.SameCompilation), target.Generic(), diff.HideNoise)
}

// layOutDiff computes a CFG layout for the two states of diff only, because the other dumps are not in memory.
func layOutDiff(stateDiff *diff.Diff) *graph.Layout {
	var blocks []mir.BlockID
	var edges []graph.Edge
	isListed := map[graph.Edge]bool{}
	for b := mir.BlockID(1); int(b) < stateDiff.After.BlockLimit(); b++ {
		blocks = append(blocks, b)
		for _, successor := range slices.Concat(stateDiff.After.Block(b).Succs, stateDiff.Before.Block(b).Succs) {
			if edge := (graph.Edge{From: b, To: successor.To}); !isListed[edge] {
				isListed[edge], edges = true, append(edges, edge)
			}
		}
	}
	return graph.New(blocks, edges)
}

// loadDiff returns an empty diff in place of a large one that prefetch has not read yet.
func (m *passModel) loadDiff() *diff.Diff {
	entry := m.diffs.find(m.diffKey(m.step))
	if entry == nil && m.isSmallDiff(m.step) {
		entry = readDiff(m.dumps(), m.BaseStep(), m.step, m.watcher.detail)
	}
	m.diffs.isPending, m.diffs.onLoaded = entry == nil, nil
	if m.diffs.isPending {
		entry = &cachedDiff{diff: newEmptyDiff(), cfgLayout: graph.New(nil, nil)}
	} else {
		m.diffs.add(entry)
	}
	m.diffs.current = entry
	return entry.diff
}

// whenLoaded returns msg if the diff of the current step is available. Otherwise it defers msg until the diff arrives.
func (m *passModel) whenLoaded(msg Msg) Msg {
	if m.diffs.isPending {
		m.diffs.onLoaded = msg
		return nil
	}
	return msg
}

// prefetch returns a Task that reads the pending diff, or else the diff of the next or the previous row.
func (m *passModel) prefetch() Msg {
	if m.diffs.isPrefetching {
		return nil
	}
	for _, step := range []pipeline.StepID{m.step, m.findListedStep(Forward), m.findListedStep(Backward)} {
		if m.isSmallDiff(step) || m.diffs.find(m.diffKey(step)) != nil {
			continue
		}
		m.diffs.isPrefetching = true
		dumps, baseStep, detail := m.dumps(), m.baseOf(step), m.watcher.detail
		return Task(func() Msg {
			entry := readDiff(dumps, baseStep, step, detail)
			return Callback(func() Msg { return m.receiveDiff(entry) })
		})
	}
	return nil
}

func (m *passModel) receiveDiff(entry *cachedDiff) Msg {
	m.diffs.isPrefetching = false
	m.diffs.add(entry)
	if !m.diffs.isPending || entry.key != m.diffKey(m.step) {
		return nil
	}
	onLoaded := m.diffs.onLoaded
	m.seek(m.step)
	if m.controller.session != m.Session {
		return nil // onLoaded would apply to the panes of another session
	}
	return onLoaded
}

// countChanges returns a Task that computes the change counts of the next passes for one time slice.
func (m *passModel) countChanges() Msg {
	const timeSlice = 50 * time.Millisecond
	dumps, next, last := m.dumps(), m.firstUncounted, m.timeline.Last()
	if m.isCounting || m.diffs.isPending || next > last {
		return nil
	}
	m.isCounting = true
	uncountedSteps := func(yield func(pipeline.StepID) bool) {
		for deadline := time.Now().Add(timeSlice); next <= last && time.Now().Before(deadline); next++ {
			if _, isKnown := dumps.CachedCounts(next); !isKnown && !yield(next) {
				next = last + 1 // reading failed, which DiffStatus reports
			}
		}
	}
	return Task(func() Msg {
		for range dumps.MatchSteps(uncountedSteps) { // caches the counts in dumps
		}
		return Callback(func() Msg {
			m.isCounting, m.firstUncounted = false, next
			if m.dumps() != dumps {
				m.firstUncounted = min(next, last) // the timeline has grown, so step last may have changed
			}
			m.outlineRevision++
			return nil
		})
	})
}
