package compilation

import (
	"maps"
	"slices"
	"sync"

	"mirstep/pipeline/archive"
	"mirstep/pipeline/tracer"
)

// A traceLog keeps what the tracer has found in a compilation, so that a recording can be saved without tracing it again.
type traceLog struct {
	mutex sync.Mutex
	// runs is the longest sequence of runs that the tracer has reported. Each is a prefix of the whole compilation's.
	runs   []tracer.Run
	traces map[tracer.Run]*tracer.PassTrace
	// functions holds the titles of the functions of traces.
	functions    []string
	watchResults map[tracer.Run][]archive.WatchResult
}

func (l *traceLog) addRuns(runs []tracer.Run) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if len(runs) > len(l.runs) {
		l.runs = runs
	}
}

func (l *traceLog) listRuns() []tracer.Run {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.runs
}

// addTrace keeps trace, which is on the function with the given title.
func (l *traceLog) addTrace(function string, trace *tracer.PassTrace) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.traces == nil {
		l.traces = map[tracer.Run]*tracer.PassTrace{}
	}
	l.traces[trace.Run], l.functions = trace, append(l.functions, function)
}

// copyTraces returns the traces so far, and the titles of their functions.
func (l *traceLog) copyTraces() (traces map[tracer.Run]*tracer.PassTrace, functions []string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	traces = map[tracer.Run]*tracer.PassTrace{}
	maps.Copy(traces, l.traces)
	return traces, slices.Clone(l.functions)
}

func (l *traceLog) addWatchResult(run tracer.Run, result archive.WatchResult) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.watchResults == nil {
		l.watchResults = map[tracer.Run][]archive.WatchResult{}
	}
	l.watchResults[run] = append(l.watchResults[run], result)
}

func (l *traceLog) listWatchResults(run tracer.Run) []archive.WatchResult {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return slices.Clone(l.watchResults[run])
}
