package archive

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cespare/xxhash/v2"

	"mirstep/mir/dump"
	"mirstep/mir/source"
	"mirstep/pipeline/logs"
	"mirstep/pipeline/tracer"
	"mirstep/pipeline/tracer/symbols"
)

// A sample is the content of a recording.
type sample struct {
	metadata  Metadata
	mirInput  *source.Buffer
	functions []Function
	stops     []Stop
	runs      []tracer.Run
}

func newMemoryDump(text string) logs.Dump {
	syntax := dump.IR
	if strings.HasPrefix(text, dump.MachineHeaderPrefix) {
		syntax = dump.Machine
	}
	return logs.NewStoredDump(func() (string, error) { return text, nil }, int64(len(text)), xxhash.Sum64String(text), syntax)
}

// A generator creates random samples. Its strings include invalid UTF-8.
type generator struct{ *rand.Rand }

func (g generator) newString() string {
	return []string{"", "a", "\xff\x00", "two\nlines", fmt.Sprint("name", g.IntN(1000))}[g.IntN(5)]
}

func (g generator) newBool() bool { return g.IntN(2) == 0 }

func (g generator) newList[T any](minLength, maxLength int, newElement func() T) (list []T) {
	for range minLength + g.IntN(maxLength-minLength+1) {
		list = append(list, newElement())
	}
	return list
}

func (g generator) newLine() string {
	return []string{"\n", "  S_NOP 0\n", fmt.Sprintf("  %%%d = COPY %%%d\n", g.Uint32(), g.Uint32())}[min(g.IntN(8), 2)]
}

// editLines replaces, inserts and moves a few of lines.
func (g generator) editLines(lines []string) []string {
	for range 1 + g.IntN(4) {
		from, to := g.IntN(len(lines)), g.IntN(len(lines))
		lines[from], lines[to] = lines[to], g.newLine()
		lines = slices.Insert(lines, g.IntN(len(lines)), g.newLine())
	}
	return lines
}

func (g generator) newFrame() symbols.Frame {
	return symbols.Frame{Function: g.newString(), File: g.newString(), Line: g.IntN(9000), IsInlined: g.newBool()}
}

func (g generator) newTrace(run tracer.Run, before, after string) *Trace {
	t := &Trace{PassTrace: &tracer.PassTrace{Run: run, Before: before, After: after, WatchedCall: tracer.NoCall}}
	locations := g.newList(1, 4, func() *tracer.Location {
		return &tracer.Location{File: g.newString(), Offset: g.Uint64(), Frames: g.newList(1, 3, g.newFrame)}
	})
	pickCall := func() tracer.CallID { return tracer.CallID(g.IntN(len(t.Calls)+1) - 1) }
	for range g.IntN(6) {
		call := tracer.Call{Caller: pickCall(), Function: locations[g.IntN(len(locations))]}
		if call.Caller != tracer.NoCall {
			call.Site = locations[g.IntN(len(locations))]
		}
		t.Calls = append(t.Calls, call)
	}
	t.Steps = g.newList(1, 4, func() tracer.Step {
		first := len(t.Edits)
		t.Edits = append(t.Edits, g.newList(1, 3, func() tracer.Edit {
			edit := tracer.Edit{Kind: tracer.EditKind(g.IntN(int(tracer.PopInstr) + 1)), Instr: tracer.InstrID(g.Int32()), AfterInstr: tracer.InstrID(g.IntN(9)),
				Block: tracer.BlockID(g.IntN(9)), AfterBlock: tracer.BlockID(g.IntN(9)), Text: g.newString(), IsBundled: g.newBool(), Reg: g.Int32(), Call: pickCall(),
				Numbers: g.newList(0, 2, func() tracer.BlockNumber {
					return tracer.BlockNumber{Block: tracer.BlockID(g.IntN(9)), Number: g.Int32N(5) - 1}
				})}
			if g.newBool() {
				edit.Watch = tracer.Watchpoint{Instr: tracer.InstrID(g.IntN(9)), Block: tracer.BlockID(g.IntN(9)), Offset: g.Int32N(99), FirstStop: g.IntN(9), LastStop: 9}
			}
			return edit
		})...)
		return tracer.Step{First: first, End: len(t.Edits), Name: g.newString(), Callers: g.newList(0, 2, g.newString), Call: pickCall(), Output: g.newString()}
	})
	t.WatchResults = g.newList(0, 2, func() WatchResult {
		return WatchResult{g.IntN(len(t.Edits)), g.newList(0, 2, g.newFrame), g.newString()}
	})
	if g.newBool() {
		t.Failure = &tracer.Failure{Reason: g.newString(), IsHang: g.newBool(), Call: pickCall(), ReferencedInstrs: g.newList(0, 2, g.newString), Output: g.newString()}
	}
	return t
}

// generateSample returns functionCount functions that start with lineCount lines.
func generateSample(seed uint64, functionCount, lineCount int) *sample {
	g := generator{rand.New(rand.NewPCG(seed, 0))}
	s := &sample{metadata: Metadata{Name: g.newString(), Origin: Origin(g.IntN(3)), MajorVersion: g.IntN(30), HasSeveralTargets: g.newBool(),
		CompilerArgs: g.newList(0, 3, g.newString), TargetFlags: g.newList(0, 3, g.newString)}}
	if g.newBool() {
		s.metadata.Failure = &logs.Failure{Kind: failureKinds[g.IntN(len(failureKinds))], Pass: g.newString(), Function: g.newString(), Message: g.newList(0, 3, g.newString), Instruction: g.newString()}
		s.mirInput = &source.Buffer{Text: "name: f\nbody: |\n"}
		s.stops = []Stop{{"-stop-after=greedy", g.newList(1, 2, g.newLine)}, {"-stop-before=greedy,1", g.newList(1, 2, g.newLine)}}
	}
	module := &source.Buffer{Text: "target triple = \"mips\"\n"}
	passes := g.newList(3, 3, func() *logs.Pass { return &logs.Pass{Name: fmt.Sprint("pass", g.Uint32()), Argument: g.newString()} })
	pickPass := func() *logs.Pass { return passes[g.IntN(len(passes))] }
	for n := range functionCount {
		f := Function{Function: logs.Function{Name: fmt.Sprint("f", n/2), Occurrence: n%2 + 1, Job: logs.Job{Target: g.newString(), Source: g.newString()}}}
		if g.newBool() {
			f.Module = module
		}
		lines := g.newList(lineCount, lineCount, g.newLine)
		text := strings.Join(lines, "") + "no newline"
		state := newMemoryDump(text)
		f.Steps = []logs.Step{{Pass: logs.InputPass, Before: state, After: state}}
		for occurrence := range 6 {
			before, step := text, logs.Step{Pass: pickPass(), Occurrence: occurrence + 1, IsRepeated: g.newBool(), HasGap: g.newBool(), MergedPasses: g.newList(0, 2, pickPass), Before: state}
			if step.LacksDump = g.IntN(4) == 0; !step.LacksDump && g.IntN(4) > 0 {
				lines = g.editLines(lines)
				text = dump.MachineHeaderPrefix + strings.Join(lines, "")
				state = newMemoryDump(text)
			}
			step.After = state
			run := tracer.Run{Function: f.Name, FunctionOccurrence: f.Occurrence, Pass: tracer.Pass{Name: step.Pass.Name, Argument: step.Pass.Argument}, PassOccurrence: step.Occurrence}
			if occurrence%3 == 0 {
				f.Traces = append(f.Traces, g.newTrace(run, before, text))
			}
			f.Steps, s.runs = append(f.Steps, step), append(s.runs, run)
		}
		s.functions = append(s.functions, f)
	}
	return s
}

func writeSample(t testing.TB, s *sample) []byte {
	t.Helper()
	var file bytes.Buffer
	w := NewWriter(&file, s.metadata)
	w.SetMIRInput(s.mirInput)
	for _, stop := range s.stops {
		w.AddStop(stop)
	}
	for _, f := range s.functions {
		if err := w.AddFunction(f); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Finish(s.runs); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

const sampleName = "sample.mirstep"

func openBytes(file []byte) (*Reader, error) {
	return Open(sampleName, bytes.NewReader(file), int64(len(file)))
}

// readEverything reads each part of file, and returns the first error.
func readEverything(file []byte) error {
	r, err := openBytes(file)
	if err != nil {
		return err
	}
	_, firstErr := r.ReadMIRInput()
	for _, title := range r.Functions() {
		_, moduleErr := r.ReadModule(title)
		steps, err := r.ReadSteps(title)
		firstErr = cmp.Or(firstErr, moduleErr, err)
		for _, step := range steps {
			_, err := step.After.Read()
			firstErr = cmp.Or(firstErr, err)
		}
	}
	_, stopErr := r.ReadStops()
	runs, _ := r.ReadRuns() // ReadTraces returns the same error
	traces, err := r.ReadTraces(runs)
	for _, trace := range traces {
		for _, step := range trace.Steps {
			for _, edit := range trace.Edits[step.First:step.End] {
				trace.Stack(edit.Call)
			}
		}
	}
	return cmp.Or(firstErr, stopErr, err)
}
