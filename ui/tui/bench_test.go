package tui

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"mirstep/fixtures/synthetic"
	"mirstep/pipeline"
	"mirstep/pipeline/compilation"
	"mirstep/ui/cmdline"
	"mirstep/ui/tui/pane"
	"mirstep/ui/tui/session"
)

// BenchmarkFirstFrame measures the time from reading the file to the first frame.
func BenchmarkFirstFrame(b *testing.B) {
	synthetic.Benchmark(b, func(b *testing.B, path string) {
		for b.Loop() {
			newApp(b, 200, 60, path)
		}
	})
}

// BenchmarkKeys measures the time from a key to its frame, in each view and at random steps. It reports the mean and the
// slowest key. Background work is not run. "jump" goes to a random step, as a link or a breakpoint does.
func BenchmarkKeys(b *testing.B) {
	keys := strings.Fields(`jump l h j k G g ctrl+d ctrl+u . , z z w j enter esc esc tab tab j tab enter esc tab H esc
		b S_*_B32 enter c C b - enter m jump > w esc m v < > < } } } { ! esc ? esc d u U / nowhere enter esc l n esc B esc o esc O esc x esc e esc y esc W esc`)
	synthetic.Benchmark(b, func(b *testing.B, path string) {
		for view := range pane.Views {
			b.Run(fmt.Sprint("view", view+1), func(b *testing.B) {
				d, times := startApp(b, 200, 60, path), make([][]time.Duration, len(keys))
				w, random := d.app.workspace, rand.New(rand.NewPCG(1, 1))
				for b.Loop() {
					for n, name := range keys {
						// Some keys switch to the Instructions view.
						if w.selectedView != view && d.app.topDialog() == nil {
							w.selectedView = view
							d.app.View()
						}
						key, startTime := parseKey(name), time.Now()
						if name == "jump" {
							d.seek(pipeline.StepID(random.IntN(int(w.session.Timeline().Last()) + 1)))
						} else {
							d.app.Update(key)
						}
						d.app.View()
						times[n] = append(times[n], time.Since(startTime))
					}
				}
				reportKeyLatencies(b, keys, times)
			})
		}
	})
}

// reportKeyLatencies uses the median of each key, which a stall of the machine does not affect.
func reportKeyLatencies(b *testing.B, keys []string, times [][]time.Duration) {
	var sum, slowest time.Duration
	name := ""
	for n := range keys {
		slices.Sort(times[n])
		median := times[n][len(times[n])/2]
		sum += median
		if median > slowest {
			slowest, name = median, keys[n]
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(sum.Seconds()*1000/float64(len(keys)), "mean-ms")
	b.ReportMetric(slowest.Seconds()*1000, "slowest-ms("+name+")")
}

// BenchmarkBackground measures the jobs that run while the screen stays responsive.
func BenchmarkBackground(b *testing.B) {
	synthetic.Benchmark(b, func(b *testing.B, path string) {
		for _, action := range [][2]string{{"blame", "B"}, {"history", "esc l H"}, {"rerun-and-verify", "o"}, {"compare", "O esc"}, {"search", "/ nowhere enter"}} {
			b.Run(action[0], func(b *testing.B) {
				d := startApp(b, 200, 60, path)
				for b.Loop() {
					d.press(action[1])
				}
			})
		}
	})
}

// BenchmarkKeysOnPasses is BenchmarkKeys for a compiler's log, in the function with the largest last dump.
func BenchmarkKeysOnPasses(b *testing.B) {
	keys := strings.Fields(`l l h j k G g ctrl+d . z z ] [ } { i i Z Z w esc tab tab j j enter tab tab m > m < d u p esc f esc / nowhere enter esc ? esc`)
	for _, path := range synthetic.BenchmarkLogs(b, 1) {
		d := startApp(b, 200, 60, path, "-func", findLargestFunction(b, path))
		for _, view := range []string{"1", "2", "3"} {
			b.Run(filepath.Base(path)+"/view"+view, func(b *testing.B) {
				times := make([][]time.Duration, len(keys))
				for round := 0; b.Loop(); round++ {
					d.seek(d.app.workspace.session.Timeline().Last() / 7 * pipeline.StepID(1+round%6))
					d.press(view)
					for n, name := range keys {
						// The frames for background results count as well.
						d.maxLatency = 0
						d.press(name)
						times[n] = append(times[n], d.maxLatency)
					}
				}
				reportKeyLatencies(b, keys, times)
			})
		}
	}
}

// seek goes to step without running the background work that follows.
func (d *driver) seek(step pipeline.StepID) {
	d.app.apply(session.Request{Command: session.SelectStep, Selection: session.Selection{Step: step}})
}

// findLargestFunction returns the function of the log at path whose last dump is the largest.
func findLargestFunction(b *testing.B, path string) (name string) {
	flags, err := cmdline.Parse(nil, targets)
	if err != nil {
		b.Fatal(err)
	}
	_, run, err := compilation.Load(compilation.InputSpec{Path: path}, nil, flags.Options, targets)
	if err != nil {
		b.Fatal(err)
	}
	defer run.Close()
	timelines, err := run.WaitForTimelines(b.Context())
	if err != nil {
		b.Fatal(err)
	}
	maxSize := int64(0)
	for _, timeline := range timelines {
		if size := compilation.DumpsOf(timeline).DiffSize(timeline.Last(), timeline.Last()); size > maxSize {
			name, maxSize = timeline.FinalState.Name, size
		}
	}
	return name
}
