package archive

// Reading traced passes.

import (
	"mirstep/pipeline/tracer"
)

// A runList is the decoded list of runs.
type runList struct {
	runs []tracer.Run
	// runsByFunction is keyed by Run.Function.
	runsByFunction map[string][]tracer.Run
	traceEntries   map[tracer.Run]*traceEntry
}

func (r *Reader) decodeRuns() (*runList, error) {
	list := &runList{runsByFunction: map[string][]tracer.Run{}, traceEntries: map[tracer.Run]*traceEntry{}}
	if r.index.runs == nil {
		return list, nil
	}
	var records []runRecord
	if err := r.readRecords(*r.index.runs, "the list of runs", func(c *coder) { c.codeRuns(&records, &r.index.passes) }); err != nil {
		return new(runList), err
	}
	offset := r.index.chunks[r.index.runs.chunk].offset
	var texts []text
	var editSize int64
	for _, record := range records {
		list.runs, list.runsByFunction[record.Function] = append(list.runs, record.Run), append(list.runsByFunction[record.Function], record.Run)
		if list.traceEntries[record.Run] != nil {
			return new(runList), r.newError(offset, "%s is listed twice", describeTrace(record.Run))
		} else if entry := record.trace; entry != nil {
			list.traceEntries[record.Run], texts, editSize = entry, append(texts, entry.before, entry.after), editSize+entry.edits.size
		}
	}
	if err := r.checkTotalSizes(offset, editSize, 0, texts); err != nil {
		return new(runList), err
	}
	return list, nil
}

// ReadRuns lists the runs of machine passes in the compiler's order. It is empty if none is traced. The caller must not modify it.
func (r *Reader) ReadRuns() ([]tracer.Run, error) {
	list, err := r.readRuns()
	return list.runs, err
}

// ListRunsOn returns those of ReadRuns whose Function is name. It returns nil if ReadRuns fails.
func (r *Reader) ListRunsOn(name string) []tracer.Run {
	list, _ := r.readRuns()
	return list.runsByFunction[name]
}

// HasTrace reports whether the recording has a trace of run. It returns false if ReadRuns fails.
func (r *Reader) HasTrace(run tracer.Run) bool {
	list, _ := r.readRuns()
	return list.traceEntries[run] != nil
}

// ReadTraces returns the traces of those runs that have one.
func (r *Reader) ReadTraces(runs []tracer.Run) (traces []*Trace, err error) {
	list, err := r.readRuns()
	if err != nil {
		return nil, err
	}
	// The text after a pass is the text before the next one.
	values := map[text]string{}
	readShared := func(t text) string {
		if _, found := values[t]; !found && err == nil {
			values[t], err = r.readText(t)
		}
		return values[t]
	}
	for _, run := range runs {
		entry := list.traceEntries[run]
		if entry == nil {
			continue
		}
		trace := &Trace{PassTrace: &tracer.PassTrace{Run: run, Before: readShared(entry.before), After: readShared(entry.after), WatchedCall: tracer.NoCall}}
		if err == nil {
			err = r.readRecords(entry.edits, describeTrace(run), func(c *coder) { c.codeTrace(trace) })
		}
		if err != nil {
			return nil, err
		}
		traces = append(traces, trace)
	}
	return traces, nil
}
