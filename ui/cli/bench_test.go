package cli

import (
	"io"
	"strings"
	"testing"

	"mirstep/fixtures/passtest"
	"mirstep/fixtures/synthetic"
)

// BenchmarkCommands times each command inside this process, for profiling.
func BenchmarkCommands(b *testing.B) {
	synthetic.Benchmark(b, func(b *testing.B, path string) {
		for _, command := range []string{"run", "diff", "trace", "trace -json", "why"} {
			words := strings.Fields(command)
			b.Run(command, func(b *testing.B) {
				for b.Loop() {
					args := append([]string{words[0], path}, words[1:]...)
					if Main(args, passtest.Targets, Streams{Out: io.Discard, Err: b.Output()}) != statusOK {
						b.Fatal("the command failed")
					}
				}
			})
		}
	})
}
