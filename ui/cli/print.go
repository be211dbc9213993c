package cli

import (
	"errors"
	"fmt"
	"io"

	"mirstep/mir"
	"mirstep/mir/parallel"
	"mirstep/pipeline"
	"mirstep/pipeline/compilation"
	"mirstep/pipeline/loader"
)

// A renderer returns the output of a command for one function, or nil. Renderers run concurrently.
type renderer func(*pipeline.Unit) (io.WriterTo, error)

// functionOutput is the output for one function, with what its passes printed to standard error.
type functionOutput struct {
	text   io.WriterTo
	extent mir.SourceRange
	report string
	// versionNote is printed for the first function that has one.
	versionNote string
	// unit is set if text refers to it, and is recycled once text is written.
	unit *pipeline.Unit
}

// printEach prints the output of render for each function that does not fail, within the rest of the file if frame is not nil.
// A parse error also keeps the output file from being written; a pass failure does not. finalCheck may be nil.
func (v *invocation) printEach(in *loader.Input, fileWriter *mir.FileWriter, finalCheck func() error, render renderer) error {
	return v.withOutput(func(out *output) error { return v.printEachTo(out, in, fileWriter, finalCheck, render) })
}

func (v *invocation) printEachTo(out *output, in *loader.Input, fileWriter *mir.FileWriter, finalCheck func() error, render renderer) error {
	badInput, count, hasPrintedNote := false, 0, false
	for result, err := range in.MapUnits(func(unit *pipeline.Unit) (functionOutput, error) {
		if unit.NoPassErr != nil {
			return functionOutput{}, unit.NoPassErr
		}
		if replay := compilation.ReplayOf(unit); replay != nil && replay.Comparison.DifferingCount > 0 {
			fmt.Fprintf(&unit.Report, "mirstep: @%s: these are %s\n", unit.Function.Name, replay.DescribeOrigin())
		}
		text, err := render(unit)
		result := functionOutput{text, unit.Function.SourceRange(), unit.Report.String(), unit.VersionNote(), unit}
		// Recycling here gives the next function memory that is still in this core's cache.
		if _, isShort := text.(*parallel.Buffer); isShort || text == nil {
			unit.Release()
			result.unit = nil
		}
		return result, err
	}) {
		text := result.text
		unreproduced, isUnreproduced := errors.AsType[*compilation.UnreproducedError](err)
		if isUnreproduced {
			_ = out.flush() // standard output and standard error may be the same file
			text, err = v.renderUnreproduced(unreproduced)
		}
		if result.versionNote != "" && !hasPrintedNote {
			result.report, hasPrintedNote = "mirstep: note: "+result.versionNote+"\n"+result.report, true
		}
		if result.report != "" {
			_ = out.flush()                             // standard output and standard error may be the same file
			_, _ = io.WriteString(v.Err, result.report) // a failure to write to standard error cannot be reported
		}
		if err != nil && !pipeline.IsPassFailure(err) && !isUnreproduced {
			badInput = true
		}
		if text != nil {
			count++
			if fileWriter != nil {
				if err := fileWriter.WriteTextBefore(out, result.extent); err != nil {
					return err
				}
			}
			if _, err := text.WriteTo(out); err != nil {
				return err
			}
		}
		if err != nil {
			_ = out.flush()
			v.report(err)
		}
		if result.unit != nil {
			result.unit.Release()
		}
	}
	if finalCheck != nil && v.status == statusOK {
		if err := finalCheck(); err != nil {
			return err
		}
	}
	if badInput || count == 0 {
		return nil
	}
	if fileWriter != nil {
		if err := fileWriter.WriteTrailer(out); err != nil {
			return err
		}
	}
	return out.commit()
}

// printAll renders items concurrently and prints them in order. It stops at the first error.
func (v *invocation) printAll[Item any](items []Item, render func(Item) ([]byte, error)) error {
	return v.withOutput(func(out *output) error {
		for text, err := range parallel.Map(items, render) {
			if err != nil {
				return err
			}
			if _, err := out.Write(text); err != nil {
				return err
			}
		}
		return out.commit()
	})
}
