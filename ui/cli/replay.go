package cli

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"mirstep/fixtures"
	"mirstep/fixtures/replay"
	"mirstep/mir/parallel"
	"mirstep/mir/source"
	"mirstep/ui/tui"
)

// findTests returns the arguments, with each directory replaced by the .mir and .ll files below it.
func (v *invocation) findTests() (tests []string, err error) {
	for _, word := range v.flags.Arguments {
		info, err := os.Stat(word)
		if word == "-" || findFixture(word) != nil || err == nil && !info.IsDir() {
			tests = append(tests, word)
			continue
		} else if err != nil {
			return nil, fmt.Errorf("%s is not a file, a directory or a built-in fixture; `mirstep` lists the fixtures", word)
		}
		found := len(tests)
		if err := filepath.WalkDir(word+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() && entry.Name() == "Inputs" {
				return fs.SkipDir
			} else if err == nil && entry.Type().IsRegular() && (filepath.Ext(path) == ".mir" || filepath.Ext(path) == ".ll") {
				tests = append(tests, path)
			}
			return err
		}); err != nil {
			return nil, err
		}
		if len(tests) == found {
			return nil, fmt.Errorf("%s has no .mir or .ll file", word)
		}
	}
	return tests, nil
}

// outcomeLabels holds, for each outcome, its label as in lit and its name in the summary line.
var outcomeLabels = [...]struct{ label, summary string }{
	replay.Passed:           {"PASS", "passed"},
	replay.FailedAsExpected: {"XFAIL", "failed as expected"},
	replay.Skipped:          {"SKIP", "skipped"},
	replay.Failed:           {"FAIL", "failed"},
}

// outcomeCounts holds the number of tests with each outcome.
type outcomeCounts [len(outcomeLabels)]int

func (counts outcomeCounts) String() string {
	var parts []string
	for outcome, count := range counts {
		if count > 0 || replay.Outcome(outcome) != replay.FailedAsExpected {
			parts = append(parts, fmt.Sprint(count, " ", outcomeLabels[outcome].summary))
		}
	}
	return strings.Join(parts, ", ")
}

// formatTestResult returns the lines for one test. isOneOfMany adds the command that opens a CHECK failure.
func formatTestResult(test string, result replay.Result, isOneOfMany bool) string {
	text := strings.TrimRight(fmt.Sprintf("%-5s %s  %s", outcomeLabels[result.Outcome].label, test, result.Note), " ")
	if result.Err != nil {
		text += strings.ReplaceAll("\n"+result.Err.Error(), "\n", "\n      ")
	}
	if result.Mismatch != nil && isOneOfMany {
		text += "\n      `mirstep replay " + test + "` opens it in the debugger"
	}
	return text
}

// replay runs tests by their RUN lines, as lit does, and opens the debugger on a CHECK failure of a single test.
func (v *invocation) replay() error {
	runner := NewRunner(v.targets)
	if len(v.flags.Compilers) > 1 || len(v.flags.Commands) > 0 {
		return usageError("replay takes one -llc, and no compile command")
	} else if len(v.flags.Compilers) == 1 {
		runner.LLC = v.flags.Compilers[0]
	}
	tests, err := v.findTests()
	if err != nil {
		return err
	}
	if err := v.protectInputs(tests); err != nil {
		return err
	}
	var overwritesInput atomic.Pointer[error]
	runner.CheckInputFile = func(path string) error {
		err := v.protectInputs([]string{path})
		if err != nil {
			overwritesInput.Store(&err)
		}
		return err
	}
	read := v.readSource
	if len(tests) == 0 {
		sources := map[string]*source.Buffer{}
		for _, f := range fixtures.All() {
			tests, sources[f.Name] = append(tests, f.Name), f.Source
		}
		read = func(name string) (*source.Buffer, error) { return sources[name], nil }
	}
	// After a signal, running tests get time to remove their scratch directories.
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	finished, finish := context.WithCancel(context.Background())
	defer finish()
	v.signals.awaitShutdown(stop, finished.Done())
	out, err := v.openOutput()
	if err != nil {
		return err
	}
	defer out.discard()
	var counts outcomeCounts
	var mismatch *replay.Mismatch
	var writeErr error
	finishedCount := 0
	for result, err := range parallel.Map(tests, func(test string) (replay.Result, error) {
		source, err := read(test)
		if err != nil || ctx.Err() != nil {
			return replay.Result{}, err
		}
		return runner.Run(ctx, source), nil
	}) {
		if ctx.Err() != nil {
			continue
		} else if err != nil {
			result = replay.Result{Outcome: replay.Failed, Err: err}
		}
		counts[result.Outcome]++
		mismatch = result.Mismatch
		_, err = fmt.Fprintln(out, formatTestResult(tests[finishedCount], result, len(tests) > 1))
		finishedCount++
		writeErr = cmp.Or(err, out.flush())
		if writeErr != nil {
			stop()
		}
	}
	finish()
	if writeErr != nil {
		return writeErr
	} else if err := overwritesInput.Load(); err != nil {
		return *err
	} else if ctx.Err() != nil {
		return fmt.Errorf("stopped after %d of %d tests", finishedCount, len(tests))
	}
	if _, err := fmt.Fprintln(out, counts); err != nil {
		return err
	}
	if err := out.commit(); err != nil || counts[replay.Failed] == 0 {
		return err
	}
	stop()
	if len(tests) == 1 && mismatch != nil && isTerminal(v.Out) && isTerminal(v.In) {
		v.report(v.showDebugger(tui.Config{Load: v.load, Mismatch: mismatch}))
	}
	v.status = max(v.status, statusFailed)
	return nil
}
