package cli

import (
	"bytes"
	"cmp"
	"fmt"
	"io"

	"mirstep/mir"
	"mirstep/mir/parallel"
	"mirstep/pipeline"
	"mirstep/pipeline/explain"
	"mirstep/pipeline/loader"
)

func (v *invocation) run(in *loader.Input) error {
	if v.needsRecording(in) {
		return v.printTimelines(in, in.File.NewWriter(), withJournal|withLLCComparison, func(t *recording) (io.WriterTo, error) {
			switch {
			case v.flags.Step != nil:
				return t.NewCursor().Seek(t.step), nil
			case t.Err != nil:
				return nil, nil
			}
			return t.FinalState, nil
		})
	}
	return v.printEach(in, in.File.NewWriter(), nil, func(unit *pipeline.Unit) (io.WriterTo, error) {
		if err := unit.Run(); err != nil {
			return nil, err
		}
		return parallel.Render(unit.Function.InstrLimit(), func(out io.Writer) error {
			_, err := unit.Function.WriteTo(out)
			return err
		})
	})
}

// printModule is run for a file without machine functions.
func (v *invocation) printModule(file *mir.File) error {
	return v.printAll([]*mir.Module{&file.Module}, func(module *mir.Module) ([]byte, error) {
		var text bytes.Buffer
		_, err := module.WriteTo(&text)
		return text.Bytes(), err
	})
}

// orders prints the counts for each order, summed over the functions.
func (v *invocation) orders(in *loader.Input) error {
	table := "order " + explain.FormatCountHeading(in.Target()) + "\n"
	for _, in.Config.Order = range pipeline.WorklistOrders {
		var sum explain.InstrCounts
		for counts, err := range in.MapUnits(func(unit *pipeline.Unit) (explain.InstrCounts, error) {
			t := unit.Record()
			return explain.CountInstrs(t), cmp.Or(unit.NoPassErr, t.Err)
		}) {
			if err != nil {
				return err
			}
			sum.Add(counts)
		}
		table += fmt.Sprintf("%-6s%s\n", in.Config.Order, sum.FormatRow())
	}
	return v.printAll([]string{table}, func(text string) ([]byte, error) { return []byte(text), nil })
}
