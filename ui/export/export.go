// Package export lists the formats in which a state or a step can be saved, for the screen and the command line.
package export

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"mirstep/fixtures"
	"mirstep/mir"
	"mirstep/mir/diff"
	"mirstep/pipeline"
	"mirstep/pipeline/compilation"
	"mirstep/pipeline/loader"
)

// A Format is one kind of export. Label is its name in the export menu.
type Format struct {
	Name, Label string
	write       func(out io.Writer, t *pipeline.Timeline, from, to pipeline.StepID) error
}

// Formats lists the formats, the default first.
var Formats = []Format{
	{"mir", "state", func(out io.Writer, t *pipeline.Timeline, _, to pipeline.StepID) error {
		return loader.ExportMIR(t, out, to)
	}},
	{"diff", "diff", func(out io.Writer, t *pipeline.Timeline, from, to pipeline.StepID) error {
		name := func(step pipeline.StepID) string { return fmt.Sprintf("%s\tstep %d", t.FinalState.Name, step) }
		return t.NewComparer().Diff(from, to).WriteUnified(out, name(from), name(to))
	}},
	{"dot", "graph", func(out io.Writer, t *pipeline.Timeline, _, to pipeline.StepID) error {
		return mir.WriteGraphviz(t.NewCursor().Seek(to), out)
	}},
	{"fixture", "fixture", func(out io.Writer, t *pipeline.Timeline, _, to pipeline.StepID) error {
		text, err := fixtures.GenerateTest(t, to)
		if err == nil {
			_, err = io.WriteString(out, text)
		}
		return err
	}},
	{"dump", "printout", func(out io.Writer, t *pipeline.Timeline, _, to pipeline.StepID) error {
		_, err := t.NewCursor().Seek(to).WriteTo(out)
		return err
	}},
}

// FindFormat returns the format of that name, or the default for "".
func FindFormat(name string) (Format, bool) {
	for _, format := range Formats {
		if format.Name == name || name == "" {
			return format, true
		}
	}
	return Format{}, false
}

// Extension returns the file name extension, without the dot, for an export from t.
func (f Format) Extension(t *pipeline.Timeline) string {
	switch {
	case f.Name == "diff" || f.Name == "dot" || f.Name == "dump":
		return f.Name
	case t.FinalState.IsIR():
		return "ll"
	}
	return "mir"
}

// Render returns the state after step to or, for a diff, its changes since step from.
func (f Format) Render(t *pipeline.Timeline, from, to pipeline.StepID) ([]byte, error) {
	var out bytes.Buffer
	err := f.write(&out, t, from, to)
	return out.Bytes(), err
}

// RenderDumps is Render for the passes of a compiler's run. stateDiff is the diff between the two steps.
func (f Format) RenderDumps(t *pipeline.Timeline, from, to pipeline.StepID, stateDiff *diff.Diff) (text []byte, err error) {
	var out bytes.Buffer
	switch {
	case f.Name == "diff":
		err = stateDiff.WriteUnified(&out, t.Title(from), t.Title(to))
	case f.Name == "dot":
		err = mir.WriteGraphviz(stateDiff.After, &out)
	case f.Name == "fixture":
		err = errors.New("a fixture is made within a built-in pass: step into one, or name it with -run-pass")
	case f.Name == "dump" || stateDiff.After.IsIR():
		_, err = stateDiff.After.WriteTo(&out)
	default:
		test, err := compilation.DumpsOf(t).ExportMIR(to)
		return []byte(test.String()), err
	}
	return out.Bytes(), err
}

// RenderComparison is Render for a diff of two runs, of which the timeline is one.
func (f Format) RenderComparison(t *pipeline.Timeline, step pipeline.StepID, runDiff *diff.Diff, left, right string) ([]byte, error) {
	if f.Name != "diff" {
		return f.Render(t, 0, step)
	}
	var out bytes.Buffer
	err := runDiff.WriteUnified(&out, left, right)
	return out.Bytes(), err
}
