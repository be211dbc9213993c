//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mirstep/fixtures/llvmtest"
	"mirstep/fixtures/synthetic"
)

// listRecordingInputs returns the IR files in MIRSTEP_RECORD. Without it, it generates a module of many functions, and one of a huge function.
func listRecordingInputs(b *testing.B) (paths []string) {
	if listed := os.Getenv("MIRSTEP_RECORD"); listed != "" {
		return filepath.SplitList(listed)
	}
	for name, size := range map[string][2]int{"many-functions": {300, 20}, "huge-function": {1, 3000}} {
		paths = append(paths, filepath.Join(b.TempDir(), name+".ll"))
		if err := os.WriteFile(paths[len(paths)-1], []byte("target triple = \"x86_64\"\n"+synthetic.GenerateIR(1, size[0], size[1], false)), 0o666); err != nil {
			b.Fatal(err)
		}
	}
	return paths
}

// measureFile returns the size in bytes of the file at path.
func measureFile(b *testing.B, path string) float64 {
	info, err := os.Stat(path)
	if err != nil {
		b.Fatal(err)
	}
	return float64(info.Size())
}

// BenchmarkRecording compares the size of a recording with that of llc's -print-changed log, and times the debugger until its first diff
// is on screen. MIRSTEP_RECORD_FLAGS holds flags for `mirstep record`, such as -into.
func BenchmarkRecording(b *testing.B) {
	llc, mirstep := llvmtest.FindLLC(b), decompressProgram(b, buildMirstep(b))
	for _, input := range listRecordingInputs(b) {
		b.Run(strings.TrimSuffix(filepath.Base(input), ".ll"), func(b *testing.B) {
			log, err := os.Create(filepath.Join(b.TempDir(), "log"))
			if err != nil {
				b.Fatal(err)
			}
			defer log.Close()
			printer, start := exec.Command(llc, "-print-changed", input, "-o", os.DevNull), time.Now()
			printer.Stderr = log
			if err := printer.Run(); err != nil {
				b.Fatal(err)
			}
			printing, path := millisecondsSince(start), filepath.Join(b.TempDir(), "out.mirstep")
			saving := measure(b, mirstep, append(strings.Fields("record "+os.Getenv("MIRSTEP_RECORD_FLAGS")), "-o", path, "--", llc, input)...)
			// Saving a recording again takes the time of reading and writing it, without that of the compiler.
			resetPeakMemory()
			copying := measure(b, mirstep, "record", path, "-o", path+"-copy")
			logSize, recordingSize := measureFile(b, log.Name()), measureFile(b, path)
			var opening []measurement
			for b.Loop() {
				start := time.Now()
				term := startInTerminal(b, exec.Command(mirstep, path))
				term.pressAndWaitFor(b, "", "  after ")
				opening = append(opening, measurement{ms: millisecondsSince(start)})
				term.quit(b, "q")
			}
			reportMetrics(b, map[string]float64{"log-kB": logSize / 1000, "recording-kB": recordingSize / 1000, "times-smaller": logSize / recordingSize,
				"log-ms": printing, "record-ms": saving.ms, "copy-ms": copying.ms, "copy-MB": copying.megabytes, "first-diff-ms": median(opening).ms})
		})
	}
}
