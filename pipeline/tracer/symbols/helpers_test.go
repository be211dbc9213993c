package symbols

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"mirstep/fixtures/llvmtest"
)

// runTool returns the standard output of a program that must succeed.
func runTool(t testing.TB, input, program string, args ...string) string {
	t.Helper()
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("the installed tools and libraries are not for Linux x86-64")
	}
	var stderr strings.Builder
	command := exec.CommandContext(t.Context(), llvmtest.FindTool(t, program), args...)
	command.Stdin, command.Stderr = strings.NewReader(input), &stderr
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, &stderr)
	}
	return string(output)
}

func requireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	requireNoError(t, err)
	return data
}

func writeFile(t testing.TB, path string, data []byte) {
	t.Helper()
	requireNoError(t, os.MkdirAll(filepath.Dir(path), 0o777))
	requireNoError(t, os.WriteFile(path, data, 0o666))
}

func parseHex(t testing.TB, text string) uint64 {
	t.Helper()
	value, err := strconv.ParseUint(strings.TrimPrefix(text, "0x"), 16, 64)
	requireNoError(t, err)
	return value
}

// openUnshared returns an image with empty in-memory caches, for which no debug file is installed.
func openUnshared(t testing.TB, path string) *Image {
	t.Helper()
	image, err := newImage(path, t.TempDir())
	requireNoError(t, err)
	return image
}

// isolateCache gives the test an empty cache directory, and returns its path.
func isolateCache(t testing.TB) string {
	directory := t.TempDir()
	t.Setenv("XDG_CACHE_HOME", directory)
	return filepath.Join(directory, "mirstep")
}

// buildProgram compiles testdata/program.cpp.
func buildProgram(t testing.TB, compiler string, flags ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "program")
	runTool(t, "", compiler, append(flags, "-O2", "-w", "-ffunction-sections", "-Wl,--gc-sections", "testdata/program.cpp", "-o", path)...)
	return path
}

// findLibLLVM returns the path of Debian's stripped library, as /proc/PID/maps shows it.
func findLibLLVM(t testing.TB) string {
	t.Helper()
	directory := strings.TrimSpace(runTool(t, "", "llvm-config-22", "--libdir"))
	path, err := filepath.EvalSymlinks(filepath.Join(directory, "libLLVM.so"))
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip("llvm-22-dev is not installed")
	}
	requireNoError(t, err)
	return path
}

// listSymbols returns the defined symbols that llvm-nm prints with one of the type letters.
func listSymbols(t testing.TB, path, typeLetters string, flags ...string) []Symbol {
	t.Helper()
	var symbols []Symbol
	for line := range strings.Lines(runTool(t, "", "llvm-nm-22", append(flags, "--defined-only", "--print-size", "--no-sort", path)...)) {
		fields := strings.Fields(line)
		if len(fields) == 4 && strings.Contains(typeLetters, fields[2]) {
			name, _, _ := strings.Cut(fields[3], "@")
			symbols = append(symbols, Symbol{parseHex(t, fields[0]), parseHex(t, fields[1]), name})
		}
	}
	if len(symbols) == 0 {
		t.Fatalf("llvm-nm lists no symbols of type %s in %s", typeLetters, path)
	}
	return sortUniqueSymbols(symbols)
}

// filterSymbols returns the symbols that have any of prefixes.
func filterSymbols(symbols []Symbol, prefixes ...string) (matches []Symbol) {
	for _, symbol := range symbols {
		for _, prefix := range prefixes {
			if strings.HasPrefix(symbol.Mangled, prefix) {
				matches = append(matches, symbol)
				break
			}
		}
	}
	return matches
}

// expectName checks the outermost frame of pc.
func expectName(t testing.TB, image *Image, pc uint64, expected string) {
	t.Helper()
	frames := image.Symbolize([]uint64{pc})[0]
	if frames[len(frames)-1].Function != expected {
		t.Errorf("frames of %#x are %+v, expected the function %q", pc, frames, expected)
	}
}
