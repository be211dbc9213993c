package logs

// This file has the queries by which a log can list the functions of a compilation while it grows.

import (
	"cmp"
	"slices"

	"mirstep/mir/dump"
)

// FirstBackEndPass is the first pass of LLVM's code generator.
const FirstBackEndPass = "pre-isel-intrinsic-lowering"

// noteDump updates what the queries of this file report, for the dump of f in event.
func (l *Log) noteDump(f *functionEntry, event passEvent) {
	if f.backEndOffset == 0 && (event.pass.Argument == FirstBackEndPass || event.Syntax == dump.Machine) {
		f.backEndOffset = event.offset + 1
	}
	l.latest, l.hasAnonymous = f, l.hasAnonymous || f.anonymous != nil || isNumber(f.name)
}

// PartitionFunctions lists the titles of the functions that have reached the back end, in that order, and those of the others.
func (l *Log) PartitionFunctions() (compiled, others []string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, f := range slices.SortedStableFunc(slices.Values(l.functions), func(a, b *functionEntry) int { return cmp.Compare(a.backEndOffset, b.backEndOffset) }) {
		if f.backEndOffset == 0 {
			others = append(others, f.title())
		} else {
			compiled = append(compiled, f.title())
		}
	}
	return compiled, others
}

// LastFunction returns the title of the function of the latest dump, or "".
func (l *Log) LastFunction() string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.latest == nil {
		return ""
	}
	return l.latest.title()
}

// HasAnonymousFunction reports whether a function without a name has had a dump.
func (l *Log) HasAnonymousFunction() bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.hasAnonymous
}

// JobCount returns the number of different jobs that clang's driver has announced.
func (l *Log) JobCount() int {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return len(l.jobs)
}
