//go:build unix

package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"mirstep/fixtures/llvmtest"
	"mirstep/fixtures/synthetic"
)

// BenchmarkBesideLLC runs llc and each command in turn as whole processes. It reports how many times as fast each one's median is.
func BenchmarkBesideLLC(b *testing.B) {
	llc, mirstep := llvmtest.FindLLC(b), decompressProgram(b, buildMirstep(b))
	synthetic.Benchmark(b, func(b *testing.B, path string) {
		text, err := os.ReadFile(path)
		if err != nil {
			b.Fatal(err)
		}
		// The IR of a file without a RUN line overrides this CPU.
		args := []string{"-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx900", "-run-pass=si-fix-sgpr-copies"}
		if lines := llvmtest.ParseLLCRunLines(string(text)); len(lines) > 0 {
			args = lines[0]
		}
		llc := llc
		if strings.HasPrefix(string(text), "; RUN: opt") {
			llc, args = llvmtest.FindTool(b, "opt-22"), []string{"-passes=rewrite-statepoints-for-gc", "-S"}
		}
		out := []string{path, "-o", filepath.Join(b.TempDir(), "out")}
		commands := map[string][]string{"run": args, "trace": args, "why": args, "diff": args, "replay": nil, "trace -json": args}
		if exec.Command(llc, slices.Concat(args, out)...).Run() != nil {
			b.Skip("llc fails on this input")
		}
		costs := map[string][]measurement{}
		resetPeakMemory()
		for b.Loop() {
			costs["llc"] = append(costs["llc"], measure(b, llc, slices.Concat(args, out)...))
			for command, flags := range commands {
				costs[command] = append(costs[command], measure(b, mirstep, slices.Concat(strings.Fields(command), flags, out)...))
			}
		}
		theirs, ours := median(costs["llc"]), median(costs["run"])
		figures := map[string]float64{"llc-ms": theirs.ms, "llc-MB": theirs.megabytes, "run-ms": ours.ms, "run-MB": ours.megabytes}
		for command := range commands {
			figures["×"+strings.ReplaceAll(command, " ", "")] = theirs.ms / median(costs[command]).ms
		}
		reportMetrics(b, figures)
	})
}

// BenchmarkGrowth runs each command on a function and on one of ten times the size in turn. It reports the ratios of the medians, and the worst for memory.
func BenchmarkGrowth(b *testing.B) {
	mirstep := decompressProgram(b, buildMirstep(b))
	synthetic.BenchmarkScaling(b, func(b *testing.B, large, huge string) {
		out, costs := filepath.Join(b.TempDir(), "out"), map[string][2][]measurement{}
		resetPeakMemory()
		for b.Loop() {
			for _, command := range []string{"run", "trace", "why", "diff", "replay"} {
				so := costs[command]
				costs[command] = [2][]measurement{append(so[0], measure(b, mirstep, command, large, "-o", out)), append(so[1], measure(b, mirstep, command, huge, "-o", out))}
			}
		}
		figures := map[string]float64{}
		for command, both := range costs {
			less, more := median(both[0]), median(both[1])
			figures["×"+command], figures["×MB"] = more.ms/less.ms, max(figures["×MB"], more.megabytes/less.megabytes)
		}
		reportMetrics(b, figures)
	})
}

// decompressProgram copies a program, as unpacking a release or llc's package does. Linux caches what a linker has written in smaller pieces, which start more slowly.
func decompressProgram(b *testing.B, program string) string {
	contents, err := os.ReadFile(program)
	if err := cmp.Or(err, os.WriteFile(program+"-unpacked", contents, 0o777)); err != nil {
		b.Fatal(err)
	}
	return program + "-unpacked"
}

type measurement struct{ ms, megabytes float64 }

func measure(b *testing.B, program string, args ...string) measurement {
	if index := slices.Index(args, "-o"); index >= 0 {
		_ = os.Remove(args[index+1]) // replacing a file costs the file system more than some runs take
	}
	process, start := exec.Command(program, args...), time.Now()
	process.Stderr = os.Stderr
	if process.Run() != nil {
		b.Fatalf("%s failed", program)
	}
	return measurement{millisecondsSince(start), float64(process.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024}
}

// resetPeakMemory lowers this process's peak of memory, which Linux counts as its children's too.
func resetPeakMemory() {
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0) // other systems have no such file
}

func millisecondsSince(start time.Time) float64 { return time.Since(start).Seconds() * 1000 }

// peakMegabytes asks Linux about a running process. The figure for one that has ended is never below this process's own.
func peakMegabytes(pid int) (megabytes float64) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(peak, &megabytes) // 0 on other systems
	return megabytes / 1024
}

func median(costs []measurement) measurement {
	slices.SortFunc(costs, func(a, b measurement) int { return cmp.Compare(a.ms, b.ms) })
	return costs[len(costs)/2]
}

// BenchmarkFirstDiff times a compilation alone, and under the debugger until a diff is on screen and until all have arrived.
// MIRSTEP_COMPILE lists other commands, separated by semicolons.
func BenchmarkFirstDiff(b *testing.B) {
	module, mirstep := filepath.Join(b.TempDir(), "generated.ll"), buildMirstep(b)
	if err := os.WriteFile(module, []byte(synthetic.GenerateIR(1, 15, 200, true)), 0o666); err != nil {
		b.Fatal(err)
	}
	for command := range strings.SplitSeq(cmp.Or(os.Getenv("MIRSTEP_COMPILE"), llvmtest.FindLLC(b)+" -mtriple=amdgcn -mcpu=gfx1100 "+module), ";") {
		words := strings.Fields(command)
		b.Run(filepath.Base(words[0])+"/"+filepath.Base(words[len(words)-1]), func(b *testing.B) {
			var plain, first, all []measurement
			for b.Loop() {
				plain = append(plain, measure(b, words[0], append(words[1:], "-o", filepath.Join(b.TempDir(), "out"))...))
				start := time.Now()
				term := startInTerminal(b, exec.Command(mirstep, append([]string{"--"}, words...)...))
				term.pressAndWaitFor(b, "", "  after ")
				first = append(first, measurement{ms: millisecondsSince(start)})
				term.pressAndWaitFor(b, "", "✓ compiled")
				all = append(all, measurement{ms: millisecondsSince(start)})
				term.quit(b, "q")
			}
			reportMetrics(b, map[string]float64{"compile-ms": median(plain).ms, "first-diff-ms": median(first).ms, "all-ms": median(all).ms})
		})
	}
}

func reportMetrics(b *testing.B, figures map[string]float64) {
	b.ReportMetric(0, "ns/op")
	for unit, value := range figures {
		b.ReportMetric(value, unit)
	}
}

// BenchmarkDiffOfALog times `diff` beside md5sum.
func BenchmarkDiffOfALog(b *testing.B) {
	mirstep := buildMirstep(b)
	for _, path := range synthetic.BenchmarkLogs(b, 200<<20) {
		b.Run(filepath.Base(path), func(b *testing.B) {
			var ours, theirs []measurement
			for b.Loop() {
				theirs, ours = append(theirs, measure(b, "md5sum", path)), append(ours, measure(b, mirstep, "diff", path))
			}
			our, their := median(ours), median(theirs)
			reportMetrics(b, map[string]float64{"ms": our.ms, "md5sum-ms": their.ms, "times-md5sum": our.ms / their.ms})
		})
	}
}

// BenchmarkOpeningALog times the first diff on screen and the whole index, and reports the peak of the process's memory.
func BenchmarkOpeningALog(b *testing.B) {
	mirstep := buildMirstep(b)
	for _, path := range synthetic.BenchmarkLogs(b, 1<<30) {
		b.Run(filepath.Base(path), func(b *testing.B) {
			var first, all []measurement
			for b.Loop() {
				start := time.Now()
				term := startInTerminal(b, exec.Command(mirstep, path))
				term.pressAndWaitFor(b, "", "  after ")
				shown := millisecondsSince(start)
				term.pressAndWaitFor(b, "", "✓ read")
				all = append(all, measurement{ms: millisecondsSince(start)})
				first = append(first, measurement{shown, peakMegabytes(term.process.Process.Pid)})
				term.quit(b, "q")
			}
			reportMetrics(b, map[string]float64{"first-diff-ms": median(first).ms, "indexed-ms": median(all).ms, "MB": median(first).megabytes})
		})
	}
}

// BenchmarkTrace times llc alone, and `trace -into` for one pass and for all passes of one function.
// MIRSTEP_TRACE lists other inputs as FILE:FUNCTION, separated by semicolons.
func BenchmarkTrace(b *testing.B) {
	llc, mirstep := llvmtest.FindLLC(b), decompressProgram(b, buildMirstep(b))
	for input := range strings.SplitSeq(cmp.Or(os.Getenv("MIRSTEP_TRACE"), "fixtures/logs/scale.ll:scale"), ";") {
		path, function, _ := strings.Cut(input, ":")
		b.Run(function, func(b *testing.B) {
			output, costs := filepath.Join(b.TempDir(), "out"), map[string][]measurement{}
			for b.Loop() {
				costs["llc"] = append(costs["llc"], measure(b, llc, path, "-o", output))
				for _, pass := range []string{"machine-sink", "register-coalescer", "greedy", "all"} {
					costs[pass] = append(costs[pass], measure(b, mirstep, "trace", "-into", pass, "-func", function, "-o", output, "--", llc, path))
				}
			}
			figures := map[string]float64{}
			for name, list := range costs {
				figures[name+"-ms"] = median(list).ms
			}
			reportMetrics(b, figures)
		})
	}
}

// BenchmarkCompilation times the commands on a whole compilation, beside the plain compile and -print-changed, which runs once
// for at most 30 s.
// MIRSTEP_COMPILE lists other commands, separated by semicolons.
func BenchmarkCompilation(b *testing.B) {
	mirstep, commands := decompressProgram(b, buildMirstep(b)), os.Getenv("MIRSTEP_COMPILE")
	for _, count := range []int{30, 300} {
		if module := filepath.Join(b.TempDir(), fmt.Sprint(count, ".ll")); os.Getenv("MIRSTEP_COMPILE") == "" {
			if err := os.WriteFile(module, []byte(synthetic.GenerateIR(1, count, 60, true)), 0o666); err != nil {
				b.Fatal(err)
			}
			commands += llvmtest.FindLLC(b) + " -mtriple=amdgcn -mcpu=gfx1100 " + module + ";"
		}
	}
	for command := range strings.FieldsFuncSeq(commands, func(r rune) bool { return r == ';' }) {
		words := strings.Fields(command)
		b.Run(filepath.Base(words[0])+"/"+filepath.Base(words[len(words)-1]), func(b *testing.B) {
			output, costs := filepath.Join(b.TempDir(), "out"), map[string][]measurement{}
			printFlags := []string{"-print-changed"}
			if strings.Contains(words[0], "clang") {
				printFlags = []string{"-mllvm", "-print-changed"}
			}
			costs["print-changed"] = []measurement{measure(b, "sh", slices.Concat([]string{"-c", `timeout 30 "$@" 2>"$0.log" || test $? = 124`, output}, words, printFlags, []string{"-o", output})...)}
			for b.Loop() {
				costs["compile"] = append(costs["compile"], measure(b, words[0], append(words[1:], "-o", output)...))
				for name, args := range map[string][]string{"trace": {"trace"}, "diff": {"diff"}, "why": {"why", "bb.0"}} {
					costs[name] = append(costs[name], measure(b, mirstep, slices.Concat(args, []string{"-o", output, "--"}, words)...))
				}
			}
			figures := map[string]float64{"diff-MB": median(costs["diff"]).megabytes}
			for name, list := range costs {
				figures[name+"-ms"] = median(list).ms
			}
			reportMetrics(b, figures)
		})
	}
}
