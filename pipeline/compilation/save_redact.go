package compilation

// Keeping the home directory and scratch paths out of a recording. Dumps are saved as the compiler printed them.

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"mirstep/pipeline/archive"
	"mirstep/pipeline/logs"
	"mirstep/pipeline/tracer"
	"mirstep/pipeline/tracer/symbols"
)

// A redactor replaces paths in diagnostics and in the source locations of stacks.
type redactor struct {
	// home is nil if the home directory is unknown or the root.
	home, scratch *regexp.Regexp
}

func newRedactor() redactor {
	temporary, _ := filepath.Abs(os.TempDir()) // "" matches as well
	r := redactor{scratch: regexp.MustCompile(regexp.QuoteMeta(strings.ToValidUTF8(filepath.Join(temporary, "mirstep-"), "\uFFFD")) + `\d+\b`)}
	if home, err := os.UserHomeDir(); err == nil && filepath.Dir(home) != filepath.Clean(home) {
		r.home = regexp.MustCompile(regexp.QuoteMeta(strings.ToValidUTF8(filepath.Clean(home), "\uFFFD")) + `([^\w-]|$)`)
	}
	return r
}

func (r redactor) redactText(text string) string {
	text = r.scratch.ReplaceAllLiteralString(text, "<scratch>")
	if r.home != nil {
		text = r.home.ReplaceAllString(text, "~$1")
	}
	return text
}

// redactFailure returns a redacted copy of failure, which may be nil.
func (r redactor) redactFailure(failure *logs.Failure) *logs.Failure {
	if failure == nil {
		return nil
	}
	redacted := *failure
	redacted.Message = nil
	for _, line := range failure.Message {
		redacted.Message = append(redacted.Message, r.redactText(line))
	}
	return &redacted
}

func (r redactor) redactFrames(frames []symbols.Frame) (redacted []symbols.Frame) {
	for _, frame := range frames {
		frame.File = r.redactText(frame.File)
		redacted = append(redacted, frame)
	}
	return redacted
}

// redactTrace returns a redacted copy of trace, which shares its edits.
func (r redactor) redactTrace(trace archive.Trace) archive.Trace {
	redacted := *trace.PassTrace
	redacted.Steps, redacted.Calls = nil, nil
	for _, step := range trace.Steps {
		step.Output = r.redactText(step.Output)
		redacted.Steps = append(redacted.Steps, step)
	}
	locations := map[*tracer.Location]*tracer.Location{}
	redactLocation := func(l *tracer.Location) *tracer.Location {
		if l != nil && locations[l] == nil {
			locations[l] = &tracer.Location{File: l.File, Offset: l.Offset, Frames: r.redactFrames(l.Frames)}
		}
		return locations[l]
	}
	for _, call := range trace.Calls {
		redacted.Calls = append(redacted.Calls, tracer.Call{Caller: call.Caller, Function: redactLocation(call.Function), Site: redactLocation(call.Site)})
	}
	if trace.Failure != nil {
		redacted.Failure = new(*trace.Failure)
		redacted.Failure.Output = r.redactText(trace.Failure.Output)
	}
	result := archive.Trace{PassTrace: &redacted}
	for _, watched := range trace.WatchResults {
		watched.Stack = r.redactFrames(watched.Stack)
		result.WatchResults = append(result.WatchResults, watched)
	}
	return result
}

// moduleNamePatterns match the two lines that name a module's file, up to the last separator of an absolute path.
var moduleNamePatterns = sync.OnceValue(func() []*regexp.Regexp {
	const directory = `(?:(?:/|[A-Za-z]:\\).*[/\\]|/)`
	return []*regexp.Regexp{regexp.MustCompile(`(; ModuleID = ')` + directory), regexp.MustCompile(`(source_filename = ")` + directory)}
})

// redactModuleNames removes the directory from the names of the modules in text. mirstep passes an absolute path to llc, which prints it there.
func redactModuleNames(text string) string {
	for _, pattern := range moduleNamePatterns() {
		text = pattern.ReplaceAllString(text, "$1")
	}
	return text
}
