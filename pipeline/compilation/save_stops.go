package compilation

// Collecting the compiler's own MIR for a recording, so that an export from it equals one from the compiler.

import (
	"context"
	"math"
	"slices"
	"time"

	"mirstep/mir/dump"
	"mirstep/mir/parallel"
	"mirstep/pipeline/archive"
	"mirstep/pipeline/compiler"
)

// The limits of all optional stop points of a recording. Each takes a run of the compiler, and its output has the whole module.
const (
	optionalStopTimeout = 2 * time.Second
	maxOptionalStopSize = 2 << 20
)

// listStopPoints returns the stop points around each traced pass that request names, and then those of the other passes that change the code.
func listStopPoints(functions []archive.Function, request SaveRequest) (required, optional []compiler.StopPoint) {
	isListed := map[compiler.StopPoint]bool{}
	add := func(list *[]compiler.StopPoint, stop compiler.StopPoint) {
		if stop.Pass != "" && !isListed[stop] {
			*list, isListed[stop] = append(*list, stop), true
		}
	}
	tracesAll := slices.Contains(request.Into, PassSelector{})
	var inputs []compiler.StopPoint
	for _, f := range functions {
		for _, trace := range f.Traces {
			input := compiler.StopPoint{Pass: trace.Pass.Argument, Occurrence: trace.PassOccurrence, IsBefore: true}
			if !tracesAll || isNamedBy(request.Into, trace.Run) {
				add(&required, input)
				add(&required, compiler.StopPoint{Pass: input.Pass, Occurrence: input.Occurrence})
			} else if trace.Before != trace.After {
				inputs = append(inputs, input)
			}
		}
	}
	for _, f := range functions {
		for _, step := range f.Steps {
			if step.HasChanges() && step.After.Syntax == dump.Machine {
				add(&optional, compiler.StopPoint{Pass: step.Pass.Argument, Occurrence: step.Occurrence})
			}
		}
	}
	for _, input := range inputs {
		add(&optional, input)
	}
	return required, optional
}

// fetchStops runs the compiler up to each stop point of listStopPoints, and returns the outputs.
func fetchStops(ctx context.Context, run *liveRun, functions []archive.Function, request SaveRequest) []archive.Stop {
	request.Progress("writing MIR")
	required, optional := listStopPoints(functions, request)
	stops := runToStopPoints(ctx, run, required, math.MaxInt)
	ctx, cancel := context.WithTimeout(ctx, optionalStopTimeout)
	defer cancel()
	return append(stops, runToStopPoints(ctx, run, optional, maxOptionalStopSize)...)
}

// runToStopPoints returns the compiler's output at each of points, until ctx ends or the outputs exceed maxSize bytes.
func runToStopPoints(ctx context.Context, run *liveRun, points []compiler.StopPoint, maxSize int) (stops []archive.Stop) {
	size := 0
	for stop := range parallel.Map(points, func(point compiler.StopPoint) (stop archive.Stop, _ error) {
		if ctx.Err() == nil {
			stop = archive.Stop{Flag: point.String(), Files: slices.Collect(run.Serialize(ctx, point))}
		}
		return stop, nil
	}) {
		for n, file := range stop.Files {
			stop.Files[n], size = redactModuleNames(file), size+len(file)
		}
		if len(stop.Files) > 0 {
			stops = append(stops, stop)
		}
		if size > maxSize {
			break
		}
	}
	return stops
}
