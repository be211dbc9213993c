package archive

import (
	"bytes"
	"io"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"

	"mirstep/pipeline/logs"
	"mirstep/pipeline/tracer"
)

func expectEqual[T any](t *testing.T, name string, actual, expected T) {
	t.Helper()
	if !reflect.DeepEqual(actual, expected) {
		t.Fatalf("%s:\n  actual: %+.200v\nexpected: %+.200v", name, actual, expected)
	}
}

func mustSucceed[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// checkRoundTrip checks that a Reader returns all that was written of s, and returns the file.
func checkRoundTrip(t *testing.T, s *sample) []byte {
	file := writeSample(t, s)
	r := mustSucceed(openBytes(file))
	expectEqual(t, "metadata", r.Metadata(), s.metadata)
	if input := mustSucceed(r.ReadMIRInput()); (input == nil) != (s.mirInput == nil) || input != nil && input.Text != s.mirInput.Text {
		t.Fatalf("the MIR input is %v", input)
	}
	var expectedTraces []*Trace
	for n, f := range s.functions {
		expectEqual(t, "title", r.Functions()[n], f.Title())
		identity, _ := r.Identify(f.Title())
		expectEqual(t, "function", identity, f.Function)
		if module := mustSucceed(r.ReadModule(f.Title())); (module == nil) != (f.Module == nil) || module != nil && module.Source().Text != f.Module.Text {
			t.Fatalf("the module of @%s is %v", f.Title(), module)
		}
		steps := mustSucceed(r.ReadSteps(f.Title()))
		expectEqual(t, "step count", len(steps), len(f.Steps))
		for id, expected := range f.Steps {
			actual := steps[id]
			for _, sides := range [][2]logs.Dump{{actual.Before, expected.Before}, {actual.After, expected.After}} {
				expectEqual(t, "dump", mustSucceed(sides[0].Read()), mustSucceed(sides[1].Read()))
				expectEqual(t, "hash", sides[0].Hash, sides[1].Hash)
				expectEqual(t, "syntax", sides[0].Syntax, sides[1].Syntax)
			}
			expectEqual(t, "is the input", actual.Pass == logs.InputPass, id == 0)
			actual.Before, actual.After, expected.Before, expected.After = logs.Dump{}, logs.Dump{}, logs.Dump{}, logs.Dump{}
			expectEqual(t, "step", actual, expected)
		}
		expectedTraces = append(expectedTraces, f.Traces...)
	}
	expectEqual(t, "stops", mustSucceed(r.ReadStops()), s.stops)
	for _, stop := range s.stops {
		expectEqual(t, stop.Flag, mustSucceed(r.ReadStopFiles(stop.Flag)), stop.Files)
	}
	expectEqual(t, "runs", mustSucceed(r.ReadRuns()), s.runs)
	expectEqual(t, "traces", mustSucceed(r.ReadTraces(s.runs)), expectedTraces)
	return file
}

func TestReaderReturnsWhatWasWritten(t *testing.T) {
	for seed := range uint64(40) {
		checkRoundTrip(t, generateSample(seed, 1+int(seed%4), 20))
	}
}

func TestHighlyRepetitiveDumpsStayWithinTheLimits(t *testing.T) {
	state := newMemoryDump(strings.Repeat("  S_NOP 0\n", 500_000))
	checkRoundTrip(t, &sample{functions: []Function{{Function: logs.Function{Name: "f"}, Steps: []logs.Step{{Pass: logs.InputPass, Before: state, After: state}}}}})
}

// A countingReader counts the bytes that are read.
type countingReader struct {
	io.ReaderAt
	count atomic.Int64
}

func (r *countingReader) ReadAt(data []byte, offset int64) (int, error) {
	r.count.Add(int64(len(data)))
	return r.ReaderAt.ReadAt(data, offset)
}

func TestReadingOneDumpReadsOneOfSeveralChunks(t *testing.T) {
	s := generateSample(1, 16, 40_000)
	file := checkRoundTrip(t, s)
	counter := &countingReader{ReaderAt: bytes.NewReader(file)}
	r := mustSucceed(Open(sampleName, counter, int64(len(file))))
	mustSucceed(mustSucceed(r.ReadSteps(s.functions[7].Title()))[3].After.Read())
	if count := counter.count.Load(); count > int64(len(file))/3 {
		t.Errorf("one dump reads %d of %d bytes", count, len(file))
	}
}

// A field that the tracer or the log gains has to be added to the format, in a new section, or else be listed here as not saved.
func TestFormatCoversEveryField(t *testing.T) {
	for recordType, fieldCount := range map[reflect.Type]int{
		reflect.TypeFor[tracer.PassTrace](): 8, reflect.TypeFor[tracer.Edit](): 11, reflect.TypeFor[tracer.Step](): 6, reflect.TypeFor[tracer.Call](): 3,
		reflect.TypeFor[tracer.Location](): 3, reflect.TypeFor[tracer.Failure](): 5, reflect.TypeFor[logs.Step](): 8, reflect.TypeFor[logs.Failure](): 5,
		reflect.TypeFor[logs.Pass](): 2, reflect.TypeFor[logs.Function](): 3, reflect.TypeFor[logs.Job](): 2,
	} {
		if recordType.NumField() != fieldCount {
			t.Errorf("%s has %d fields, and the format accounts for %d", recordType, recordType.NumField(), fieldCount)
		}
	}
}
