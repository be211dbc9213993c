package cli

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"mirstep/fixtures/llvmtest"
)

func TestRecordingOfACommandGivesTheSameResults(t *testing.T) {
	llc, clang := llvmtest.FindLLC(t), llvmtest.FindTool(t, "clang-22")
	for name, c := range map[string]struct {
		into     string
		input    []string
		commands []string
	}{
		"llc": {"all", []string{"--", llc, "-mcpu=gfx1100", scaleIR}, []string{"trace -json", "diff -noise", "why", "why %30", "history %30", "run", "orders",
			"export -step 3", "export -run-pass=si-fix-sgpr-copies -step 0", "run -verify-behaviour", "trace -break V_LSHL*", "trace -json -into all",
			"diff -into machine-cse#2", "why %30 -into si-fix-sgpr-copies", "trace -into si-fix-sgpr-copies -break moveToVALUImpl", "trace -into licm", "trace -func missing"}},
		"stack from a watchpoint": {"liveintervals", []string{scaleIR, "-mcpu=gfx1100"}, []string{"why -step 1 -into liveintervals"}},
		"exported pass":           {"machine-sink", []string{"--", llc, "-mcpu=gfx1100", "../../fixtures/logs/scale.ll"}, []string{"export -step 89", "export -step 0 -into machine-sink", "export -into machine-sink", "run -into machine-sink"}},
		"clang": {"register-coalescer", []string{"--", clang, "--target=mips-linux-gnu", "-fPIC", "-O2", "-g", "-c", "testdata/loops.c"},
			[]string{"diff", "run -run-pass=mips-branch-expansion", "trace -json -into register-coalescer"}},
		"MIR": {"machine-cse", []string{"--", llc, "-mtriple=amdgcn", "-mcpu=gfx900", "-start-before=machine-cse", "testdata/exit-mask.mir"},
			[]string{"why %8", "run -verify-behaviour", "why %10 -into machine-cse#1"}},
		"two targets": {"machine-scheduler", []string{"--", clang, "-x", "hip", "-nogpulib", "-nogpuinc", "-O2", "--offload-arch=gfx1100", "--offload-arch=gfx90a", "--cuda-device-only", "-c", "testdata/hip-two-architectures.hip"},
			[]string{"trace", "trace -func kern -into machine-scheduler"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			expectSameResults(t, mustRecord(t, append([]string{"-into", c.into, "-step", "1"}, c.input...)...), c.input, c.commands...)
		})
	}
}

func TestRecordingKeepsACrashAndItsTrace(t *testing.T) {
	path := filepath.Join(t.TempDir(), "crash.mirstep")
	input := []string{"--", llvmtest.FindLLC(t), "-mtriple=amdgcn", "-mcpu=gfx1100", "-mattr=+real-true16", "testdata/crash-hi16-copy.ll"}
	assertInOrder(t, captureResult("", "record -into postrapseudos -o "+path, input...), "the compiler crashed", "crash.mirstep has the passes up to there", "status 1")
	expectSameResults(t, path, input, "trace", "trace -into postrapseudos")
}

func TestCompareTracesARecordingOnEitherSide(t *testing.T) {
	command := []string{"--", llvmtest.FindLLC(t), "-mtriple=x86_64", "-run-pass=peephole-opt", "testdata/peephole-x86.mir"}
	other := append(slices.Clip(command), "-disable-peephole")
	saved, savedOther := mustRecord(t, append([]string{"-into", "all"}, command...)...), mustRecord(t, append([]string{"-into", "all"}, other...)...)
	expected := captureResult("", "compare", slices.Concat(command, other)...)
	assertInOrder(t, expected, "first differing rewrite", "ADD32rm")
	llvmtest.ExpectSameText(t, "two recordings", captureResult("", "compare", saved, savedOther), expected)
	llvmtest.ExpectSameText(t, "one recording", captureResult("", "compare "+savedOther, command...), expected) // a command is the first side
	assertInOrder(t, captureResult("", "compare", mustRecord(t, command...), savedOther), "first differs after peephole-opt", "not traced", "mirstep record -into peephole-opt")
}

func TestFuncSelectsWhatIsRecorded(t *testing.T) {
	llvmtest.FindLLC(t)
	input := []string{writeTempFile(t, "two.ll", "define i32 @first(i32 %x) {\n  ret i32 %x\n}\ndefine i32 @second(i32 %x) {\n  %y = mul i32 %x, %x\n  ret i32 %y\n}\n"), "-mtriple=x86_64"}
	path := mustRecord(t, append(input, "-func", "second", "-into", "register-coalescer")...)
	expectSameResults(t, path, append(input, "-func", "second"), "diff", "trace -into register-coalescer")
	assertInOrder(t, captureResult("", "trace -func first", path), "has no function named first; it has second")
	assertInOrder(t, captureResult("", "record -into greedy,gredy", input...), "-into gredy: ", "has no such run", "status 1")
}

// decompressRecording returns the content of all chunks of the recording at path, as docs/recordings.md describes them.
func decompressRecording(t *testing.T, path string) string {
	const headerSize, trailerSize = 16, 16
	file := []byte(readFile(t, path))
	decoder, err := zstd.NewReader(bytes.NewReader(file[headerSize : len(file)-trailerSize]))
	if err != nil {
		t.Fatal(err)
	}
	defer decoder.Close()
	content, err := io.ReadAll(decoder)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestRecordingHasNoEnvironmentAndNoHomeDirectory(t *testing.T) {
	const secret = "s3cr3t"
	home := filepath.Join(t.TempDir(), secret+"-home")
	scratch := filepath.Join(t.TempDir(), secret+"-tmp")
	source, kernel := filepath.Join(home, "f.c"), filepath.Join(home, "k.ll")
	for _, err := range []error{os.Mkdir(home, 0o777), os.Mkdir(scratch, 0o777), os.WriteFile(kernel, []byte(readFile(t, scaleIR)), 0o666),
		os.WriteFile(source, []byte("int f(int x) { return x * x; }\nvoid g(void) { __asm__(\"no_such_instruction\"); }\n"), 0o666)} {
		if err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("HOME", home)
	t.Setenv("TMPDIR", scratch)
	t.Setenv("TOKEN", secret)
	for expected, input := range map[string][]string{
		"ModuleID = 'k.ll'": {kernel, "-mcpu=gfx1100"},
		"~/f.c:2:":          {"--", llvmtest.FindTool(t, "clang-22"), "--target=x86_64-linux-gnu", "-O2", "-DTOKEN=" + secret, "-D", "KEY=" + secret, "-I" + home, "-I", home, "-ffile-prefix-map=" + home + "/x=.", "-c", source},
	} {
		path := filepath.Join(t.TempDir(), "out.mirstep")
		captureResult("", "record -into register-coalescer -o "+path, input...)
		content := decompressRecording(t, path)
		assertInOrder(t, content, expected)
		if before, _, found := strings.Cut(content, secret); found {
			t.Errorf("%v: the recording has the secret after %q", input, before[max(len(before)-200, 0):])
		}
	}
}
