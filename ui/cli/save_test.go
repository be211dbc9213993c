package cli

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cespare/xxhash/v2"

	"mirstep/fixtures"
	"mirstep/fixtures/llvmtest"
	"mirstep/mir/dump"
	"mirstep/pipeline/archive"
	"mirstep/pipeline/logs"
	"mirstep/pipeline/tracer"
)

// mustRecord runs `mirstep record` with args, and returns the path of the recording.
func mustRecord(t *testing.T, args ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "saved.mirstep")
	// On a busy host there may be a note about stacks that were not fetched in time.
	if _, diagnostics, status := runMirstep("", append([]string{"record", "-o", path}, args...)...); status != statusOK {
		t.Fatalf("%v: status %d: %s", args, status, diagnostics)
	}
	return path
}

// captureResult returns the output, the diagnostics and the exit status of command, a list of words, on input.
func captureResult(stdin, command string, input ...string) string {
	words := strings.Fields(command)
	if input[0] != "--" {
		words, input = words[:1], slices.Concat(input, words[1:])
	}
	out, diagnostics, status := runMirstep(stdin, slices.Concat(words, input)...)
	return fmt.Sprintf("%s%sstatus %d", out, diagnostics, status)
}

// expectSameResults checks that each of commands gives the same result on the recording at path as on input.
func expectSameResults(t *testing.T, path string, input []string, commands ...string) {
	t.Helper()
	for _, command := range commands {
		expected := captureResult("", command, input...)
		if strings.Count(expected, "\n") == 0 {
			t.Errorf("%s prints nothing", command)
		}
		llvmtest.ExpectSameText(t, command, captureResult("", command, path), expected)
	}
}

func TestRecordingOfALogGivesTheSameResults(t *testing.T) {
	input := []string{scaleLog, "-mcpu=gfx1100"}
	expectSameResults(t, mustRecord(t, input...), input, "trace", "trace -json", "diff -noise", "why", "why %30", "history %30", "run", "orders",
		"export -step 3", "export -run-pass=si-fix-sgpr-copies -step 0", "run -verify-behaviour", "trace -break V_LSHL*", "diff -into machine-sink")
}

func TestRecordingIsReadFromAPipeAndComparedWithALog(t *testing.T) {
	content := mustRun(t, "record", scaleLog)
	llvmtest.ExpectSameText(t, "diff", captureResult(content, "diff", "-"), captureResult("", "diff", scaleLog))
	path := writeTempFile(t, "without-extension", content)
	assertInOrder(t, captureResult("", "compare", path, scaleLog), "no difference in 1 function", "status 0")
	patched := writeTempFile(t, "patched.log", strings.ReplaceAll(readFile(t, scaleLog), "V_LSHL_ADD_U32_e64", "V_ADD_LSHL_U32_e64"))
	assertInOrder(t, captureResult("", "compare", patched, path), "first differs after si-fix-sgpr-copies", "status 1")
}

func TestRecordingOfARecordingKeepsItsTraces(t *testing.T) {
	expectSameResults(t, mustRecord(t, "spill"), []string{"spill"}, "diff", "trace -json -into all", "why -step 3 -into greedy#2")
	assertInOrder(t, captureResult("", "record -into machine-cp", "spill"), "no trace of this pass", "status 1")
}

func TestPassThatIsNotTracedSaysHowToRecordIt(t *testing.T) {
	assertInOrder(t, mustRun(t, "trace", "spill", "-into", "greedy#2,virtregrewriter"), "greedy #2, traced", "assigned to",
		"@weigh: the steps of virtregrewriter are not known: the recording has no trace of this pass; use `mirstep record -into virtregrewriter -- COMMAND`\n", "$ebx")
	assertInOrder(t, captureResult("", "trace -into greedy#1", "spill"), "use `mirstep record -into 'greedy#1' -- COMMAND`\nstatus 1")
}

func TestRecordRejectsWhatItCannotSave(t *testing.T) {
	log := writeTempFile(t, "scale.log", readFile(t, scaleLog))
	output := filepath.Join(t.TempDir(), "out.mirstep")
	for expected, args := range map[string][]string{
		"-o names the input file":           {log, "-o", log},
		"give a compile command":            {"scale", "-o", output},
		"a saved log has no compiler":       {log, "-into", "greedy", "-o", output},
		"has no function named missing; it": {log, "-func", "missing", "-o", output},
	} {
		if _, diagnostics, status := runMirstep("", append([]string{"record"}, args...)...); status == statusOK || !strings.Contains(diagnostics, expected) {
			t.Errorf("%v: status %d, %s", args, status, diagnostics)
		}
	}
	if left, _ := os.ReadDir(filepath.Dir(output)); len(left) > 0 || readFile(t, log) != readFile(t, scaleLog) {
		t.Errorf("the input is modified, or files are left: %v", left)
	}
}

func TestTruncatedRecordingIsALocatedError(t *testing.T) {
	content := mustRun(t, "record", "spill")
	for _, size := range []int{0, 5, 100, len(content) - 1} {
		path := writeTempFile(t, "cut.mirstep", content[:size])
		assertInOrder(t, captureResult("", "trace", path), fmt.Sprintf("mirstep: %s: byte %d: the recording is truncated", path, size), "status 1")
	}
}

func TestCompletionListsTheContentOfARecording(t *testing.T) {
	for line, expected := range map[string]string{"trace spill -into ": "greedy\nall\n", "trace spill -func ": "weigh\n", "reco": "record\n"} {
		assertInOrder(t, mustRun(t, completeCommand, "mirstep "+line), expected)
	}
}

// A mutator changes the content of a recording, which is then written with valid checksums.
type mutator struct{ *rand.Rand }

// mutateText deletes, repeats or replaces a few words or lines of text, or returns it unchanged.
func (m mutator) mutateText(text string) string {
	separator := []string{" ", "\n"}[m.IntN(2)]
	parts := strings.Split(text, separator)
	for range m.IntN(3) * m.IntN(2) {
		parts[m.IntN(len(parts))] = []string{"", parts[m.IntN(len(parts))], "%2147483647", "%bb.999999999", "bb.1073741823:", "\x1b[2J", "("}[m.IntN(7)]
	}
	return strings.Join(parts, separator)
}

func (m mutator) mutateTrace(trace *tracer.PassTrace) {
	pickNumber := func() int32 { return []int32{0, 1, 2, 9, 1<<30 - 1, math.MaxInt32}[m.IntN(6)] }
	edit := &trace.Edits[m.IntN(len(trace.Edits))]
	switch m.IntN(6) {
	case 0:
		trace.Before, trace.After = m.mutateText(trace.Before), m.mutateText(trace.After)
	case 1:
		edit.Kind, edit.Reg = tracer.EditKind(m.IntN(int(tracer.PopInstr)+1)), pickNumber()
	case 2:
		edit.Instr, edit.AfterInstr = tracer.InstrID(pickNumber()), tracer.InstrID(pickNumber())
	case 3:
		edit.Kind, edit.Numbers = tracer.RenumberBlocks, []tracer.BlockNumber{{Block: 1, Number: pickNumber() - m.Int32N(2)}}
	default:
		edit.Text = m.mutateText(edit.Text)
	}
	if m.IntN(2) == 0 {
		trace.Failure = &tracer.Failure{Call: tracer.NoCall} // so that the replay accepts any result
	}
}

// mutateRecording returns a mutant of the recording in content.
func (m mutator) mutateRecording(t *testing.T, content []byte) string {
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	r, err := archive.Open("original", bytes.NewReader(content), int64(len(content)))
	check(err)
	title := r.Functions()[0]
	var f archive.Function
	f.Function, _ = r.Identify(title)
	f.Steps, err = r.ReadSteps(title)
	check(err)
	for range 3 {
		step := &f.Steps[m.IntN(len(f.Steps))]
		text, err := step.After.Read()
		check(err)
		text, syntax := m.mutateText(text), dump.IR
		if strings.HasPrefix(text, dump.MachineHeaderPrefix) {
			syntax = dump.Machine
		}
		step.After, step.Occurrence = logs.NewStoredDump(func() (string, error) { return text, nil }, int64(len(text)), xxhash.Sum64String(text), syntax), m.IntN(3)
	}
	for n := range f.Steps {
		f.Steps[n].LacksDump = false
	}
	runs, err := r.ReadRuns()
	check(err)
	f.Traces, err = r.ReadTraces(runs)
	check(err)
	m.mutateTrace(f.Traces[0].PassTrace)
	var mutant strings.Builder
	w := archive.NewWriter(&mutant, r.Metadata())
	check(w.AddFunction(f))
	check(w.Finish(runs))
	return mutant.String()
}

func TestMutatedRecordingCausesNoPanic(t *testing.T) {
	recorded := fixtures.Recorded()
	for n := range uint64(*mutantCount / 8) {
		seed, f := *seed+n, recorded[n%uint64(len(recorded))]
		mutant, into := mutator{rand.New(rand.NewPCG(seed, 0))}.mutateRecording(t, f.Recording()), " -into "+f.ListTracedPasses()[0].String()
		for _, command := range []string{"trace -json", "why %3", "run -verify-behaviour", "trace -json" + into, "why %3" + into, "why -step 1" + into, "export -step 1" + into} {
			if result := captureResult(mutant, command, "-"); strings.Contains(result, "internal error") || strings.Contains(result, " panicked ") {
				t.Errorf("seed %d, %s, %s: %s", seed, f.Name, command, result[strings.LastIndex(result, "mirstep: ")+1:])
			}
		}
	}
}
