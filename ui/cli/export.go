package cli

import (
	"bytes"
	"fmt"
	"io"

	"mirstep/pipeline"
	"mirstep/pipeline/loader"
	"mirstep/ui/export"
)

// parseExportFormat validates the flags of export for an input with functionCount functions, and returns the format.
func (v *invocation) parseExportFormat(functionCount int) (export.Format, error) {
	format, known := export.FindFormat(v.flags.Format)
	if !known {
		return format, usageError(fmt.Sprintf("unknown format '%s': it must be mir, diff, dot, fixture or dump", v.flags.Format))
	}
	// An export is often edited into a test, and the command cannot prompt before overwriting it.
	if v.writesFile() && export.ReplacesFile(v.flags.Output) && v.findOutputStream() == nil {
		return format, fmt.Errorf("%s exists, and export does not overwrite: remove it first", v.flags.Output)
	}
	if functionCount > 1 {
		return format, usageError("export writes one function: pick it with -func")
	}
	return format, nil
}

// exportBaseStep returns the step that an exported diff starts from. Without -step, the diff is that of the whole run.
func (v *invocation) exportBaseStep() pipeline.StepID {
	if v.flags.Step == nil {
		return 0
	}
	return max(*v.flags.Step-1, 0)
}

func (v *invocation) exportPass(timelines []*pipeline.Timeline) error {
	// -func selects each compilation of a name, of which the first has the name as its title.
	if timelines[0].FinalState.Name == v.flags.Function {
		timelines = timelines[:1]
	}
	format, err := v.parseExportFormat(len(timelines))
	if err != nil {
		return err
	}
	return v.printAll(timelines, func(t *pipeline.Timeline) ([]byte, error) {
		step, err := v.selectStep(t)
		if err != nil {
			return nil, err
		}
		diff, err := t.Source.NewDiffer(v.flags.Detail)(v.exportBaseStep(), step)
		if err != nil {
			return nil, err
		}
		return format.RenderDumps(t, v.exportBaseStep(), step, diff)
	})
}

func (v *invocation) export(in *loader.Input) error {
	format, err := v.parseExportFormat(len(in.Functions))
	if err != nil {
		return err
	}
	return v.printTimelines(in, nil, withAll, func(t *recording) (io.WriterTo, error) {
		text, err := format.Render(t.Timeline, v.exportBaseStep(), t.step)
		if err != nil {
			return nil, err
		}
		return bytes.NewReader(text), nil
	})
}
