package compiler

// This file implements the discovery run. It prints no dumps, only the pass managers' traces (-debug-pass=Executions and
// -debug-pass-manager).

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"mirstep/pipeline/logs"
)

// A discovery is the state of the discovery run. Its mutex guards the report.
type discovery struct {
	sync.Mutex
	discoveryReport
	// done is closed once the run has ended. isRequired is true once it may not be abandoned.
	done       chan struct{}
	isRequired atomic.Bool
}

// A discoveryReport holds what the discovery run has reported so far.
type discoveryReport struct {
	// compiled lists the titles of the functions that reach the back end. optimized lists those that the optimizer runs on.
	compiled, optimized []string
	functions           map[string]*discoveredFunction
	// occurrences counts the compilations of each name.
	occurrences map[string]int
	// hasAnonymous is true if a function has no name, so that only its dumps can identify it.
	hasAnonymous bool
	// jobs[0] is the implicit job, which no driver prints. It is the only job of llc and opt.
	jobs []*discoveredJob
	job  *discoveredJob
	// expectsJob is true between logs.JobMarker and the job's command.
	expectsJob bool
	// The running pass, its function, and its start time.
	pass, function string
	passStart      time.Time
	diagnostics    logs.DiagnosticParser
	// output holds the first lines that are not pass manager traces.
	output                    []string
	isStarted, ended, stopped bool
	exitError                 error
}

type discoveredJob struct {
	logs.Job
	functions map[string]*discoveredFunction
	// passArguments lists the passes of the back end. It is nil until the back end starts.
	passArguments []string
	// hasCompiled is true once a function has reached the back end.
	hasCompiled bool
}

type discoveredFunction struct {
	logs.Function
	job                     *discoveredJob
	isOptimized, isCompiled bool
}

func newDiscovery() *discovery {
	d := &discovery{done: make(chan struct{})}
	d.reset()
	return d
}

func (d *discovery) reset() {
	d.discoveryReport = discoveryReport{functions: map[string]*discoveredFunction{}, occurrences: map[string]int{}}
	d.diagnostics.FindTitle = d.findTitle
	d.startJob(logs.Job{})
}

// startDiscovery starts the discovery run, unless that has been done. It runs to its end.
func (r *Recorder) startDiscovery() {
	r.discovery.isRequired.Store(true)
	r.runDiscoveryUntil(func() bool { return false })
}

// runDiscoveryUntil starts the discovery run, unless that has been done. It is abandoned once isNeedless returns true, unless
// startDiscovery has been called.
func (r *Recorder) runDiscoveryUntil(isNeedless func() bool) {
	d := r.discovery
	d.Lock()
	wasStarted := d.isStarted
	d.isStarted = true
	d.Unlock()
	if wasStarted {
		return
	}
	flags := r.command.forwardToLLVM("-debug-pass=Executions")
	switch {
	case r.command.tool == clang:
		flags = append(flags, r.command.forwardToFrontend("-fdebug-pass-manager")...)
	case r.command.tool == opt:
		flags = []string{"-debug-pass-manager"}
	case r.command.hasAnyFlag("enable-new-pm", "passes"):
		flags = append(flags, "-debug-pass-manager")
	}
	ctx, cancel := context.WithCancel(r.startup)
	child, err := r.startProcess(ctx, runDirectly, r.addFlags(flags))
	go func() {
		isAbandoned := false
		if err == nil {
			err = d.parseOutput(child.readLog(r.Stop, func() error { return child.exitError }), func() bool {
				isAbandoned = !d.isRequired.Load() && isNeedless()
				return isAbandoned
			})
		}
		cancel()
		d.Lock()
		defer d.Unlock()
		if !isAbandoned {
			d.ended, d.exitError, d.stopped = true, err, r.startup.Err() != nil
			close(d.done)
			return
		}
		d.reset()
		if d.isRequired.Load() {
			go r.startDiscovery()
		}
	}()
}

// parseOutput parses text up to its end, or until isEnough returns true.
func (d *discovery) parseOutput(text io.Reader, isEnough func() bool) error {
	lines := bufio.NewScanner(text)
	lines.Buffer(make([]byte, 1<<16), logs.MaxDumpSize)
	for !isEnough() && lines.Scan() {
		d.Lock()
		d.parseLine(lines.Text())
		d.Unlock()
	}
	return lines.Err()
}

func (d *discovery) startJob(job logs.Job) {
	index := slices.IndexFunc(d.jobs, func(known *discoveredJob) bool { return known.Job == job })
	if index < 0 {
		index, d.jobs = len(d.jobs), append(d.jobs, &discoveredJob{Job: job, functions: map[string]*discoveredFunction{}})
	}
	d.job = d.jobs[index]
}

// getOrInsertFunction returns the current job's function with the given name, and creates it if there is none.
func (d *discovery) getOrInsertFunction(name string) *discoveredFunction {
	f := d.job.functions[name]
	if f == nil {
		d.occurrences[name]++
		f = &discoveredFunction{Function: logs.Function{Name: name, Occurrence: d.occurrences[name], Job: d.job.Job}, job: d.job}
		d.job.functions[name], d.functions[f.Title()] = f, f
	}
	return f
}

func (d *discovery) findTitle(name string) string {
	if f := d.job.functions[name]; f != nil {
		return f.Title()
	}
	return name
}

// parseLine consumes one line of the compiler's standard error.
func (d *discovery) parseLine(line string) {
	if line == logs.JobMarker {
		d.expectsJob = true
		return
	}
	if d.expectsJob && !logs.IsJobCommand(line) {
		return // "(in-process)"
	}
	if d.expectsJob {
		if job, found := logs.ParseJob(line); found {
			d.startJob(job)
		}
		// The driver continues with other jobs after one has failed.
		d.expectsJob = false
		if d.diagnostics.Failure() == nil {
			d.pass, d.function, d.output = "", "", nil
		}
		return
	}
	if _, event, hasTimestamp := strings.Cut(line, "] 0x"); hasTimestamp && line[0] == '[' {
		if _, running, found := strings.Cut(event, "Executing Pass '"); found {
			d.parseExecution(running)
		}
		d.diagnostics.ParseLine("")
		return
	}
	if strings.HasPrefix(line, "Running analysis") || strings.HasPrefix(line, "Invalidating ") || strings.HasPrefix(line, "Clearing all ") {
		return
	}
	if running, found := strings.CutPrefix(line, "Running pass: "); found {
		d.diagnostics.ParseLine("")
		pass, unit, _ := strings.Cut(running, " on ")
		if withoutCount, _, _ := strings.CutLast(unit, " ("); (withoutCount != "" || strings.HasPrefix(unit, " (")) && !strings.HasSuffix(unit, "]") {
			unit = withoutCount
		}
		d.pass, d.function, d.passStart = pass, "", time.Now()
		names, isFunctionPass := logs.ParseUnitFunctions(unit), strings.HasSuffix(running, "instructions)") || strings.HasSuffix(running, "instruction)")
		d.hasAnonymous = d.hasAnonymous || unit == ""
		if len(names) > 0 && names[0] != "" && (isFunctionPass || d.job.functions[names[0]] != nil) {
			f := d.getOrInsertFunction(names[0])
			d.function = f.Title()
			if !f.isOptimized {
				f.isOptimized, d.optimized = true, append(d.optimized, d.function)
			}
		}
		return
	}
	if list, found := strings.CutPrefix(line, "Pass Arguments: "); found {
		if !slices.Contains(d.job.passArguments, "finalize-isel") {
			d.job.passArguments = strings.Fields(strings.ReplaceAll(list, " -", " "))
		}
		return
	}
	// Between "Pass Arguments:" and the first function, the legacy pass manager prints its pass structure, which is not kept.
	const maxOutputLines = 40
	if d.pass == "" && (d.job.passArguments == nil || d.job.hasCompiled) && len(d.output) < maxOutputLines {
		d.output = append(d.output, line)
	}
	d.diagnostics.ParseLine(line)
	d.diagnostics.SetDefaultLocation(d.pass, d.function)
}

// parseExecution parses the "NAME' on Function 'f'..." that PMDataManager::dumpPassInfo prints.
func (d *discovery) parseExecution(text string) {
	pass, unit, _ := strings.Cut(text, "' on ")
	if strings.HasSuffix(pass, "Pass Manager") {
		return // a pass manager also visits declarations
	}
	// A failure after the last pass on a function comes from the assembler, which works on the whole module.
	d.pass, d.passStart = pass, time.Now()
	if pass == "Free MachineFunction" || pass == "DummyCGSCCPass" {
		d.pass, d.function = "the assembler", ""
	} else if name, found := strings.CutPrefix(unit, "Function '"); found {
		d.function, d.job.hasCompiled = strings.TrimSuffix(name, "'..."), true
		if d.function == "" {
			d.hasAnonymous = true
			return
		}
		f := d.getOrInsertFunction(d.function)
		d.function = f.Title()
		if !f.isCompiled {
			f.isCompiled, d.compiled = true, append(d.compiled, d.function)
		}
	} else if strings.HasPrefix(unit, "Module") {
		d.function = ""
	}
}

// listIRPasses returns the passes that the back end of any job runs before instruction selection, or nil if no job runs
// instruction selection.
func (d *discovery) listIRPasses() (passes []string) {
	for _, job := range d.jobs {
		passes = append(passes, job.passArguments[:max(slices.Index(job.passArguments, "finalize-isel"), 0)]...)
	}
	return passes
}

// canRecordFunction reports whether the back end's passes for the function are known, or the run has ended or stalled.
func (d *discovery) canRecordFunction(title string, hasJobs bool) bool {
	if !hasJobs {
		return d.isReady()
	}
	f := d.functions[title]
	return f != nil && f.job.hasCompiled || d.ended || d.isStalled()
}

// isStalled reports whether the current pass has run for so long that it may not terminate.
func (d *discovery) isStalled() bool {
	return !d.ended && d.pass != "" && time.Since(d.passStart) > time.Second
}

// isReady reports whether the back end's passes are known, or the run has ended or stalled.
func (d *discovery) isReady() bool { return len(d.compiled) > 0 || d.ended || d.isStalled() }

// listFunctions lists the titles of the named functions so far, in the order of Recorder.Functions.
func (d *discovery) listFunctions() []string {
	d.Lock()
	defer d.Unlock()
	if !d.isReady() {
		return nil
	}
	names := slices.Clone(d.compiled)
	for _, name := range d.optimized {
		if !d.functions[name].isCompiled {
			names = append(names, name)
		}
	}
	return names
}

// listsAllFunctions reports whether the discovery run lists all functions so far, and at least one.
func (r *Recorder) listsAllFunctions() bool {
	return r.checkDiscovery(func(d *discovery) bool { return len(d.functions) > 0 && !d.hasAnonymous })
}

func (d *discovery) identify(title string) (logs.Function, bool) {
	d.Lock()
	defer d.Unlock()
	if f := d.functions[title]; f != nil {
		return f.Function, true
	}
	return logs.Function{}, false
}

// hasSeveralJobs does not count the implicit job.
func (d *discovery) hasSeveralJobs() bool { return len(d.jobs) > 2 }

func (d *discovery) hasSeveralTargets() bool {
	return slices.ContainsFunc(d.jobs[1:], func(job *discoveredJob) bool { return job.Target != d.jobs[1].Target })
}

// findFailure returns the failure of the compiler with the given name, or nil if it has not failed.
func (d *discovery) findFailure(program string) *logs.Failure {
	d.Lock()
	defer d.Unlock()
	failure := d.diagnostics.Failure()
	switch exit, _ := errors.AsType[*exec.ExitError](d.exitError); {
	case d.exitError != nil && d.stopped:
		failure = &logs.Failure{Kind: logs.Stopped, Pass: d.pass, Function: d.function}
	case wasKilled(d.exitError), failure != nil && slices.ContainsFunc(failure.Message, killedJobPattern().MatchString):
		failure = &logs.Failure{Kind: logs.Killed, Pass: d.pass, Function: d.function}
	case failure != nil:
	case d.exitError == nil:
		return nil
	case exit != nil && exit.ExitCode() != 1:
		failure = &logs.Failure{Kind: logs.Crashed, Pass: d.pass, Function: d.function}
	default:
		failure = &logs.Failure{Kind: logs.ReportedError, Pass: d.pass, Function: d.function}
	}
	// Keep the source lines and carets of a front end error.
	if d.pass == "" && len(d.output) > 0 {
		failure.Message = d.output
	}
	if len(failure.Message) == 0 && d.exitError != nil && failure.Kind != logs.Stopped {
		failure.Message = []string{fmt.Sprintf("%s: %v", program, d.exitError)}
	}
	if slices.ContainsFunc(failure.Message, func(line string) bool { return strings.Contains(line, "Permission denied") }) {
		failure.Message = append(slices.Clip(failure.Message), "Under mirstep the compiler can write only to its scratch directory. If a flag names this file as an output, remove that flag.")
	}
	return failure
}

// killedJobPattern matches the error that clang's driver prints for a job that an external signal terminated.
var killedJobPattern = compileLazily(`unable to execute command: (Killed|Terminated|Interrupt|Hangup)`)

// describeProgress returns the results of Recorder.Progress.
func (d *discovery) describeProgress() (activity, stalledFunction string) {
	d.Lock()
	defer d.Unlock()
	switch {
	case d.ended:
		return "printing dumps", ""
	case d.pass == "":
		return "reading the input", ""
	case d.function == "":
		activity = d.pass
	default:
		activity = d.pass + " on @" + d.function
	}
	if d.isStalled() {
		return fmt.Sprintf("%.0f s in %s", time.Since(d.passStart).Seconds(), activity), d.function
	}
	return activity, ""
}
