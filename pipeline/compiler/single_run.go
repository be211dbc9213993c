package compiler

// This file implements the single run: one compiler process that dumps all functions through the tracer's print cache.
// It needs no discovery run, unless the compiler fails or stalls.

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mirstep/pipeline/logs"
	"mirstep/pipeline/tracer"
)

// matchesFilter reports whether the single run dumps the function with the given title.
func (r *Recorder) matchesFilter(title string) bool {
	return r.filter == nil || slices.ContainsFunc(listPossibleNames(title), func(name string) bool { return slices.Contains(r.filter, name) })
}

// listPossibleNames returns the names of the functions that may have title, or that as a label.
func listPossibleNames(title string) []string {
	name, _, _ := strings.Cut(title, " (")
	name, _, _ = strings.Cut(name, " [")
	return slices.Compact([]string{title, name})
}

// LimitTo announces that only the function with the given title or label is likely to be requested. Call it before any other method.
func (r *Recorder) LimitTo(title string) {
	if names := listPossibleNames(title); canFilter(names) && strings.Trim(names[len(names)-1], "0123456789") != "" {
		r.filter = names
	}
}

// RequestFunctionList makes Functions list all functions, also those that LimitTo excludes.
func (r *Recorder) RequestFunctionList() {
	if r.filter != nil {
		r.listsByDiscovery.Store(true)
		r.startDiscovery()
	}
}

// start starts to record, unless that has been done.
func (r *Recorder) start() {
	r.startOnce.Do(func() {
		r.isStarting.Store(true)
		r.mutex.Lock()
		defer r.mutex.Unlock()
		if r.closed {
			r.isStarting.Store(false)
			return
		}
		r.processes.Go(func() {
			defer r.isStarting.Store(false)
			if !r.recordInSingleRun() {
				r.listsByDiscovery.Store(true)
				r.single.Store(nil)
				r.startDiscovery()
			}
		})
	})
}

// recordInSingleRun runs the compiler to its end, and reports whether that has given the dumps.
func (r *Recorder) recordInSingleRun() bool {
	go r.canCachePrints()
	irPasses, err := r.probeIRPasses()
	if err != nil || !r.canCachePrints() {
		return false
	}
	for hasAnonymous := false; ; hasAnonymous = true {
		ctx, cancel := context.WithCancel(r.startup)
		run := r.startIndexedRun(ctx, appendFilter(r.buildDumpFlags(irPasses, hasAnonymous), r.filter), false)
		r.single.Store(run)
		// A function without a name needs other flags.
		isComplete := r.watchSingleRun(run, func() bool { return !hasAnonymous && irPasses != nil && run.HasAnonymousFunction() })
		cancel()
		if !isComplete {
			continue
		} else if isUnavailable(run.Err()) {
			return false
		}
		if r.filter != nil && !slices.ContainsFunc(run.Functions(), r.matchesFilter) {
			r.RequestFunctionList()
		}
		return true
	}
}

// watchSingleRun waits until run ends, and returns true, or until mustRestart does, and returns false. If the compiler prints
// nothing for a while, it may hang, so the discovery run looks for the pass until there is more output.
func (r *Recorder) watchSingleRun(run *logs.Log, mustRestart func() bool) bool {
	const stallTimeout = 500 * time.Millisecond
	ticker := time.NewTicker(10 * time.Millisecond)
	defer ticker.Stop()
	for size, lastOutput := int64(0), time.Now(); !mustRestart(); {
		select {
		case <-run.Done():
			return !mustRestart()
		case <-ticker.C:
		}
		if run.ScannedBytes() != size {
			size, lastOutput = run.ScannedBytes(), time.Now()
		} else if time.Since(lastOutput) > stallTimeout && run.LastFunction() != "" {
			stalledSize := size
			r.runDiscoveryUntil(func() bool { return run.ScannedBytes() != stalledSize || !run.Busy() })
		}
	}
	return false
}

func isUnavailable(err error) bool {
	_, found := errors.AsType[tracer.UnavailableError](err)
	return found
}

// probePrintCache reports whether the print cache can be installed in the compiler.
func (r *Recorder) probePrintCache() bool {
	child, err := r.startProcess(r.startup, tracer.RunWithPrintCache, func(run *invocation) error {
		run.command.args, run.command.redirectedOptions = []string{"--version"}, nil
		return nil
	})
	if err != nil {
		return false
	}
	<-child.exited
	return child.exitError == nil
}

// canCachePrints reports whether recording runs use the print cache.
func (r *Recorder) canCachePrints() bool { return !r.hasPrintCacheFailed.Load() && r.hasPrintCache() }

// SourceExtensions are those of the files that clang's front end compiles.
var SourceExtensions = []string{".c", ".cc", ".cpp", ".cxx", ".cl", ".cu", ".hip"}

// probeIRPasses returns the passes that the back end runs before instruction selection, or nil if there is no such list. llc is
// stopped once it has printed the list, and clang compiles empty sources.
func (r *Recorder) probeIRPasses() ([]string, error) {
	if r.command.tool == opt || r.command.tool == llc && r.command.hasAnyFlag("run-pass", "start-before", "start-after", "passes", "enable-new-pm") {
		return nil, nil
	}
	ctx, cancel := context.WithCancel(r.startup)
	defer cancel()
	child, err := r.startProcess(ctx, runDirectly, func(run *invocation) error {
		run.flags = r.command.forwardToLLVM("-debug-pass=Arguments")
		if r.command.tool != clang {
			return nil
		}
		run.flags, run.stdin = append(run.flags, "-w"), nil
		for n, arg := range run.command.args {
			if slices.Contains(r.command.inputs, arg) && slices.Contains(SourceExtensions, filepath.Ext(arg)) {
				run.command.args[n] = filepath.Join(run.scratch, filepath.Base(arg))
				if err := os.WriteFile(run.command.args[n], nil, 0o600); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	d := newDiscovery()
	err = d.parseOutput(child.readLog(r.Stop, func() error { return child.exitError }), func() bool { return r.command.tool == llc && d.job.passArguments != nil })
	return d.listIRPasses(), err
}
