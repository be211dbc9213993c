package compiler

// This file implements the recording runs, which print dumps.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"mirstep/mir"
	"mirstep/pipeline/logs"
	"mirstep/pipeline/tracer"
)

// Steps returns the steps of the function with the given title so far, and whether more may arrive. It starts a recording run if
// it needs one. needsAllFunctions announces that every function will be requested.
func (r *Recorder) Steps(title string, needsAllFunctions bool) (steps []logs.Step, isGrowing bool, err error) {
	r.start()
	isBusy := r.Busy()
	candidates := r.findLogs(title, needsAllFunctions)
	isGrowing = candidates == nil && (isBusy || r.startup.Err() == nil) || slices.ContainsFunc(candidates, (*logs.Log).Busy)
	f, isKnown := r.Identify(title)
	listing := r.findListingLog()
	for _, log := range candidates {
		ownTitle := title
		if isKnown && log != listing {
			ownTitle = log.FindTitle(f)
		}
		// -print-changed starts with the whole module, so each log may have the first state.
		if own := log.Steps(ownTitle); countDumpedPasses(own) > countDumpedPasses(steps) {
			steps = own
		}
		logErr := log.Err()
		if errors.Is(logErr, logs.ErrNoCompleteDump) {
			logErr = nil // the filter matches no function
		}
		if _, isStale := errors.AsType[StaleInputError](logErr); isStale {
			return nil, false, logErr
		} else if isUnavailable(logErr) {
			return nil, true, nil // the next call starts a run without the print cache
		}
		// Printing can fail where compiling does not.
		failure, _ := errors.AsType[*logs.Failure](logErr)
		if own := log.Failure(); own != nil && !failure.IsPartial() && !isGrowing && !isBusy && r.Failure() == nil {
			logErr = own
		}
		err = cmp.Or(err, logErr)
	}
	return steps, isGrowing, err
}

func countDumpedPasses(steps []logs.Step) (count int) {
	for n := range steps {
		if !steps[n].LacksDump {
			count++
		}
	}
	return count
}

// findLogs returns the logs of which one has the function with the given title, or nil if none has been started yet.
func (r *Recorder) findLogs(title string, needsAllFunctions bool) []*logs.Log {
	if run := r.single.Load(); run != nil && r.matchesFilter(title) {
		return []*logs.Log{run}
	} else if run != nil {
		r.RequestFunctionList()
	} else if r.isStarting.Load() {
		return nil
	}
	if needsAllFunctions || r.findListingLog() != nil {
		return r.recordPartitions()
	}
	r.logMutex.Lock()
	defer r.logMutex.Unlock()
	if !isUsable(r.functionLogs[title]) {
		if !r.checkDiscovery(func(d *discovery) bool { return d.canRecordFunction(title, r.command.isDriver()) }) {
			return nil
		}
		f, _ := r.discovery.identify(title)
		r.functionLogs[title] = r.startRecording([]string{cmp.Or(f.Name, title)})
	}
	return []*logs.Log{r.functionLogs[title]}
}

// isUsable reports whether log is not nil, and its run has not been abandoned because the print cache failed.
func isUsable(log *logs.Log) bool { return log != nil && !isUnavailable(log.Err()) }

// recordPartitions returns logs that together cover every function, and starts their recording runs on the first call. It
// returns nil while the discovery run makes progress. Printing takes far longer than compiling, so the functions are partitioned
// among one compiler process per core.
func (r *Recorder) recordPartitions() []*logs.Log {
	r.logMutex.Lock()
	defer r.logMutex.Unlock()
	if slices.ContainsFunc(r.allFunctionLogs, func(log *logs.Log) bool { return !isUsable(log) }) {
		r.allFunctionLogs = nil
	}
	switch {
	case r.allFunctionLogs != nil:
	case !r.isDiscovering() && r.listsAllFunctions():
		const maxProcesses = 8
		var names []string
		for _, title := range r.discovery.listFunctions() {
			if f, _ := r.discovery.identify(title); f.Occurrence == 1 {
				names = append(names, f.Name)
			}
		}
		partitions := make([][]string, min(len(names), runtime.GOMAXPROCS(0), maxProcesses))
		// Adjacent functions tend to have similar sizes, so assign them round-robin.
		for n, name := range names {
			partitions[n%len(partitions)] = append(partitions[n%len(partitions)], name)
		}
		if !canFilter(names) {
			partitions = [][]string{nil}
		}
		for _, partition := range partitions {
			r.allFunctionLogs = append(r.allFunctionLogs, r.startRecording(partition))
		}
	case !r.isDiscovering() || r.checkDiscovery((*discovery).isStalled):
		r.allFunctionLogs = []*logs.Log{r.startRecording(nil)}
	}
	return r.allFunctionLogs
}

// canFilter reports whether functions can be listed in one -filter-print-funcs flag.
func canFilter(functions []string) bool {
	const maxArgumentLength = 30_000
	list := strings.Join(functions, ",")
	return list != "" && len(list) < maxArgumentLength && strings.Count(list, ",") == len(functions)-1
}

// startRecording starts a run that dumps the given functions, or all functions if they cannot be listed in a flag.
func (r *Recorder) startRecording(functions []string) *logs.Log {
	r.discovery.Lock()
	flags := r.buildDumpFlags(r.discovery.listIRPasses(), r.discovery.hasAnonymous)
	r.discovery.Unlock()
	return r.startIndexedRun(r.sandbox.Context, appendFilter(flags, functions), false)
}

// appendFilter appends the flag that limits the dumps to functions, if they can be listed in one.
func appendFilter(flags, functions []string) []string {
	if canFilter(functions) {
		return append(flags, "-filter-print-funcs="+strings.Join(functions, ","))
	}
	return flags
}

// buildDumpFlags returns the flags that dump every pass with the least output. irPasses lists the back end's passes before
// instruction selection. It is nil if the command does not run instruction selection.
func (r *Recorder) buildDumpFlags(irPasses []string, hasAnonymous bool) (flags []string) {
	const machinePrintChanged, loopFuncScope = 16, 20 // the first LLVM versions with these features
	if r.version() >= loopFuncScope {
		flags = append(flags, "-print-loop-func-scope")
	}
	// amdgpu-annotate-uniform follows structurizecfg, whose own dumps show only a region.
	const inputs = "-print-before=" + logs.FirstBackEndPass + ",amdgpu-annotate-uniform"
	switch {
	case r.command.hasAnyFlag("run-pass", "start-before", "start-after", "passes") && r.command.tool == llc:
		return append(flags, "-print-before-all", "-print-after-all")
	case r.version() < machinePrintChanged || irPasses == nil && r.command.tool == llc || irPasses != nil && hasAnonymous:
		return append(flags, inputs, "-print-after-all")
	case irPasses == nil:
		return append(flags, "-print-changed")
	}
	// -print-changed omits the back end's IR passes.
	return append(flags, inputs, "-print-changed", "-print-after="+strings.Join(irPasses, ","))
}

// ReadModule returns the IR module of the function with the given title as the back end receives it, with llc's -mcpu and -mattr
// as attributes. It returns nil if the command starts at a later pass.
func (r *Recorder) ReadModule(title string) (*mir.Module, error) {
	if r.command.hasAnyFlag("run-pass", "start-before", "start-after") {
		return nil, nil
	}
	// The driver runs no further job after one whose output is not an object file.
	f, isKnown := r.Identify(title)
	stopsEarly := !r.command.hasAnyFlag("stop-before", "stop-after") && (!r.command.isDriver() || !isKnown || f.Job == r.findFirstJob())
	log := r.recordModule(stopsEarly)
	if isUnavailable(log.Err()) {
		log = r.recordModule(stopsEarly)
	}
	if isKnown && f.Job.Source != "" {
		title = log.FindTitle(f)
	}
	module, err := log.ReadModule(title)
	if errors.Is(log.Err(), logs.ErrNoCompleteDump) {
		return nil, nil
	}
	return module, cmp.Or(err, log.Err())
}

// findFirstJob returns the first job of clang's driver that has a function.
func (r *Recorder) findFirstJob() logs.Job {
	if log := r.findListingLog(); log != nil {
		f, _ := log.Identify(append(log.Functions(), "")[0])
		return f.Job
	}
	r.discovery.Lock()
	defer r.discovery.Unlock()
	return r.discovery.jobs[min(1, len(r.discovery.jobs)-1)].Job
}

// recordModule returns the complete log of the back end's input. If stopsEarly is true, the compiler stops after printing it.
func (r *Recorder) recordModule(stopsEarly bool) *logs.Log {
	r.logMutex.Lock()
	log := r.moduleLogs[stopsEarly]
	if !isUsable(log) {
		flags := []string{"-print-after=" + logs.FirstBackEndPass}
		if stopsEarly {
			flags = append(flags, "-stop-after="+logs.FirstBackEndPass)
		}
		log = r.startIndexedRun(r.sandbox.Context, flags, stopsEarly)
		r.moduleLogs[stopsEarly] = log
	}
	r.logMutex.Unlock()
	<-log.Done()
	return log
}

// startIndexedRun runs the compiler with llvmFlags added, and indexes its dumps. The log's Err is set if the run is incomplete.
// If stopsEarly is true, the jobs that need the run's output are allowed to fail.
func (r *Recorder) startIndexedRun(ctx context.Context, llvmFlags []string, stopsEarly bool) *logs.Log {
	run := runDirectly
	if r.canCachePrints() {
		run = tracer.RunWithPrintCache
	}
	child, err := r.startProcess(ctx, run, r.addFlags(r.command.forwardToLLVM(llvmFlags...)))
	if err != nil {
		return logs.StartIndexing(r.command.Name, failingReader{err}, strings.NewReader(""), logs.AllPasses)
	}
	checkComplete := func() error {
		switch {
		case isUnavailable(child.exitError):
			r.hasPrintCacheFailed.Store(true)
			return child.exitError
		case child.inputError != nil || stopsEarly && !wasKilled(child.exitError) && !child.wasStopped:
			return child.inputError
		case child.exitError == nil:
			r.hasSucceeded.Store(true)
			return nil
		}
		return r.classifyExit(child)
	}
	return logs.StartIndexing(r.command.Name, child.readLog(r.Stop, checkComplete), child.log, logs.AllPasses)
}

type failingReader struct{ err error }

func (r failingReader) Read([]byte) (int, error) { return 0, r.err }

// isStoppedInDiscovery reports whether Stop has ended the discovery run.
func (r *Recorder) isStoppedInDiscovery() bool {
	return r.startup.Err() != nil && r.checkDiscovery(func(d *discovery) bool { return d.isStarted && (!d.ended || d.stopped && d.exitError != nil) })
}

// classifyExit returns the error for a recording run that failed. It returns nil if the discovery run failed in the same way,
// since Failure reports that.
func (r *Recorder) classifyExit(child *subprocess) error {
	failure := &logs.Failure{Kind: logs.Killed, Message: []string{fmt.Sprintf("%s: %s while printing dumps; the recording is incomplete", r.command.Name, formatExit(child.exitError))}}
	if child.wasStopped {
		if r.isStoppedInDiscovery() {
			return nil
		}
		return &logs.Failure{Kind: logs.Stopped, Message: []string{"The recording is incomplete."}}
	} else if wasKilled(child.exitError) {
		return failure
	}
	r.startDiscovery()
	<-r.discovery.done
	if r.checkDiscovery(func(d *discovery) bool {
		return d.exitError != nil && (d.stopped || decodeExit(d.exitError) == decodeExit(child.exitError))
	}) {
		return nil
	}
	failure.Kind = logs.Crashed
	return failure
}
