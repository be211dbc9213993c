package compiler

// This file answers questions about a compilation, from the single run or else from the discovery run.

import (
	"mirstep/pipeline/logs"
)

// findListingLog returns the log that lists the functions, or nil if the discovery run does.
//
// Without a single run, that is a log only if the passes that ran named no function, as module passes do not, or if a function
// has no name.
func (r *Recorder) findListingLog() *logs.Log {
	if !r.listsByDiscovery.Load() {
		return r.single.Load()
	}
	if r.isDiscovering() || r.listsAllFunctions() || r.Failure() != nil && r.Failure().Pass == "" {
		return nil
	}
	return r.recordPartitions()[0]
}

// isDiscovering reports whether a discovery run is in progress whose result is needed.
func (r *Recorder) isDiscovering() bool {
	return r.checkDiscovery(func(d *discovery) bool { return d.isStarted && !d.ended }) && (r.listsByDiscovery.Load() || !r.hasSucceeded.Load())
}

// Busy reports whether more functions, or a failure, may still arrive. It starts to record, unless Trace has seen the compiler succeed.
func (r *Recorder) Busy() bool {
	if !r.hasSucceeded.Load() {
		r.start()
	}
	if r.isStarting.Load() || r.isDiscovering() {
		return true
	}
	log := r.findListingLog()
	return log != nil && log.Busy()
}

// Functions lists the titles of the functions so far: those that reach the back end, then those that only the optimizer runs on.
// It is empty until the first is known.
func (r *Recorder) Functions() []string {
	isBusy := r.Busy()
	log := r.findListingLog()
	if log == nil {
		return r.discovery.listFunctions()
	}
	compiled, others := log.PartitionFunctions()
	if len(compiled) == 0 && isBusy && !r.checkDiscovery((*discovery).isStalled) {
		return nil
	}
	return append(compiled, others...)
}

// Identify returns the function with the given title.
func (r *Recorder) Identify(title string) (logs.Function, bool) {
	if log := r.findListingLog(); log != nil {
		return log.Identify(title)
	}
	return r.discovery.identify(title)
}

// HasSeveralTargets reports whether the jobs so far are for more than one target.
func (r *Recorder) HasSeveralTargets() bool {
	if run := r.single.Load(); run != nil {
		return run.HasSeveralTargets()
	}
	return r.checkDiscovery((*discovery).hasSeveralTargets)
}

// hasSeveralJobs reports whether clang's driver has run more than one compilation so far.
func (r *Recorder) hasSeveralJobs() bool {
	if run := r.single.Load(); run != nil {
		return run.JobCount() > 1
	}
	return r.checkDiscovery((*discovery).hasSeveralJobs)
}

// Failure returns the failure of the compilation, or nil if it has not failed.
func (r *Recorder) Failure() *logs.Failure {
	if r.hasSucceeded.Load() && !r.listsByDiscovery.Load() {
		return nil
	}
	return r.discovery.findFailure(r.command.Name)
}

// Progress describes the compiler's current activity. stalledFunction is the function on which it appears to hang, or "".
func (r *Recorder) Progress() (activity, stalledFunction string) {
	if run := r.single.Load(); run != nil && run.LastFunction() != "" && !r.checkDiscovery((*discovery).isStalled) {
		return "compiling @" + run.LastFunction(), ""
	}
	return r.discovery.describeProgress()
}
