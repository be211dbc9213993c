package compilation_test

import (
	"flag"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mirstep/amdgpu"
	"mirstep/fixtures/llvmtest"
	"mirstep/mips"
	"mirstep/mir/dump"
	"mirstep/pipeline"
	"mirstep/pipeline/compilation"
	"mirstep/pipeline/loader"
	"mirstep/pipeline/options"
)

var (
	exportSeed       = flag.Uint64("seed", 1, "the seed that selects the compilations and their exported states")
	compilationCount = flag.Int("compilations", 2, "the number of compilations that each test of exports uses; 0 uses all")
	exportCount      = flag.Int("exports", 3, "the number of states to export from each compilation; 0 exports every machine step")
	exportInputs     = flag.String("inputs", "", "a pattern of .ll files to compile with llc, in place of the programs in testdata")
)

var targets = []*pipeline.Target{amdgpu.Target, mips.Target}

// exportConfigurations maps a name to the flags with which clang compiles the programs in testdata.
var exportConfigurations = [][2]string{
	{"amdgpu-wave32", "-target amdgcn-amd-amdhsa -nogpulib -mcpu=gfx1100 -O2 -g"},
	{"amdgpu-wave64", "-target amdgcn-amd-amdhsa -nogpulib -mcpu=gfx900 -O2"},
	{"amdgpu-gisel", "-target amdgcn-amd-amdhsa -nogpulib -mcpu=gfx1030 -O2 -mllvm -global-isel"},
	{"x86-64", "-target x86_64-linux-gnu -O2 -g -fstack-protector-all"},
	{"x86-64-O0", "-target x86_64-linux-gnu -O0"},
	{"x86-64-windows", "-target x86_64-windows-msvc -O2"},
	{"x86", "-target i686-linux-gnu -O2 -fPIC"},
	{"aarch64", "-target aarch64-linux-gnu -O2 -g"},
	{"aarch64-gisel", "-target arm64-apple-macos14 -O0"},
	{"arm", "-target armv7-linux-gnueabihf -O2 -fPIC"},
	{"thumb", "-target thumbv7m-none-eabi -O2 -g"},
	{"riscv", "-target riscv64-linux-gnu -march=rv64gcv -O2 -g"},
	{"mips", "-target mipsel-linux-gnu -O2 -g"},
	{"mips64", "-target mips64el-linux-gnuabi64 -O2"},
	{"powerpc", "-target powerpc64le-linux-gnu -O2"},
	{"systemz", "-target s390x-linux-gnu -O2 -g"},
	{"webassembly", "-target wasm32 -O2"},
	{"nvptx", "-target nvptx64-nvidia-cuda -O2"},
	{"hexagon", "-target hexagon -O2"},
	{"loongarch", "-target loongarch64-linux-gnu -O2"},
	{"sparc", "-target sparcv9-linux-gnu -O2"},
	{"bpf", "-target bpf -O2"},
	{"avr", "-target avr -mmcu=atmega328p -O2"},
}

// loadTimelines records spec, and returns the timeline of each function.
func loadTimelines(t *testing.T, spec compilation.InputSpec) []*pipeline.Timeline {
	t.Helper()
	_, c, err := compilation.Load(spec, strings.NewReader(""), new(options.Options).Clone(), targets)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	timelines, err := c.WaitForTimelines(t.Context())
	if err != nil || c.Failure() != nil {
		t.Fatal(err, c.Failure())
	}
	return timelines
}

// runTest runs the RUN line of an exported test, and returns llc's output.
func runTest(t *testing.T, test loader.MIRTest) (string, error) {
	_, command, _ := strings.Cut(test.Command, "llc ")
	llc := exec.Command(llvmtest.FindLLC(t), strings.Fields(strings.Replace(command, "%s", "-x=mir -disable-symbolication", 1))...)
	var diagnostics strings.Builder
	llc.Stdin, llc.Stderr = strings.NewReader(test.String()), &diagnostics
	output, err := llc.Output()
	_, report, hasVerifierError := strings.Cut(diagnostics.String(), "*** Bad machine code")
	if test.ExpectsVerifierError != hasVerifierError || !hasVerifierError && err != nil {
		return "", fmt.Errorf("%s: %v: %.600s", test.Command, err, strings.TrimSpace(report+diagnostics.String()))
	}
	return string(output), nil
}

// selectSample returns count of items, chosen by -seed and the name of the test. If count is 0, it returns all.
func selectSample[Item any](t *testing.T, items []Item, count int) []Item {
	if count == 0 {
		return items
	}
	random := rand.New(rand.NewPCG(*exportSeed, uint64(crc32.ChecksumIEEE([]byte(t.Name())))))
	random.Shuffle(len(items), func(a, b int) { items[a], items[b] = items[b], items[a] })
	return items[:min(count, len(items))]
}

// exportCounts counts exported states: all, those that llc accepts, and those that the compiler wrote itself.
// The RUN line of any other must expect the error of llc's verifier.
type exportCounts struct{ total, accepted, serialized int }

// check gives test to llc. name identifies its state.
func (c *exportCounts) check(t *testing.T, name string, test loader.MIRTest) {
	t.Helper()
	c.total++
	if strings.Contains(test.Text, "# The compiler wrote it") {
		c.serialized++
	}
	if _, err := runTest(t, test); err != nil {
		t.Errorf("%s: %v", name, err)
	} else if !test.ExpectsVerifierError {
		c.accepted++
	}
}

func (c *exportCounts) String() string {
	return fmt.Sprintf("llc accepts %d of %d states; the compiler wrote %d", c.accepted, c.total, c.serialized)
}

// A machineStep is a step whose result is machine code.
type machineStep struct {
	*compilation.Dumps
	id pipeline.StepID
}

func (s machineStep) String() string {
	return fmt.Sprintf("@%s, step %d, %s", s.Function, s.id, s.Title(s.id))
}

// selectMachineSteps returns the steps of spec that -exports selects. A sample has only steps that change the dump.
func selectMachineSteps(t *testing.T, spec compilation.InputSpec) (steps []machineStep) {
	for _, timeline := range loadTimelines(t, spec) {
		d := compilation.DumpsOf(timeline)
		for id := range d.AllSteps() {
			if step := &d.Steps[id]; step.After.Syntax == dump.Machine && (*exportCount == 0 || step.HasChanges()) {
				steps = append(steps, machineStep{d, id})
			}
		}
	}
	return selectSample(t, steps, *exportCount)
}

func checkExports(t *testing.T, spec compilation.InputSpec) {
	counts := new(exportCounts)
	for _, step := range selectMachineSteps(t, spec) {
		test, err := step.ExportMIR(step.id)
		if err != nil {
			t.Fatal(step, err)
		}
		counts.check(t, step.String(), test)
	}
	t.Log(counts)
}

// A compileCommand is a compilation to export from, with the flags that make it print a log.
type compileCommand struct {
	name              string
	words, printFlags []string
}

// forEachCommand runs check as a subtest for each compile command that -compilations selects.
func forEachCommand(t *testing.T, check func(*testing.T, compileCommand)) {
	llc, clang := llvmtest.FindLLC(t), llvmtest.FindTool(t, "clang-22")
	var commands []compileCommand
	paths, _ := filepath.Glob(*exportInputs) // a malformed pattern matches nothing
	for _, path := range paths {
		commands = append(commands, compileCommand{filepath.Base(path), []string{llc, path}, []string{"-print-after-all"}})
	}
	for _, configuration := range exportConfigurations {
		for _, source := range []string{"operands.c", "exceptions.cpp"} {
			lacksExceptions := slices.Contains([]string{"amdgpu", "nvptx", "bpf", "avr"}, strings.Split(configuration[0], "-")[0])
			if *exportInputs == "" && (source == "operands.c" || !lacksExceptions) {
				words := slices.Concat([]string{clang, "-S", "testdata/" + source}, strings.Fields(configuration[1]))
				commands = append(commands, compileCommand{configuration[0] + "/" + source, words, []string{"-mllvm", "-print-after-all"}})
			}
		}
	}
	if len(commands) == 0 {
		t.Fatal("no file matches -inputs")
	}
	for _, command := range selectSample(t, commands, *compilationCount) {
		t.Run(command.name, func(t *testing.T) { check(t, command) })
	}
}

func TestLLCAcceptsExportsOfLiveCompiler(t *testing.T) {
	forEachCommand(t, func(t *testing.T, command compileCommand) {
		checkExports(t, compilation.InputSpec{Command: command.words})
	})
}

// saveLog runs command, and returns the path of its log.
func saveLog(t *testing.T, command compileCommand) string {
	log, err := os.Create(filepath.Join(t.TempDir(), "after-all.log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	compiler := exec.Command(command.words[0], slices.Concat(command.words[1:], command.printFlags, []string{"-o", os.DevNull})...)
	compiler.Stderr = log
	if err := compiler.Run(); err != nil {
		t.Fatal(err)
	}
	return log.Name()
}

func TestLLCAcceptsExportsOfSavedLog(t *testing.T) {
	forEachCommand(t, func(t *testing.T, command compileCommand) {
		checkExports(t, compilation.InputSpec{Path: saveLog(t, command)})
	})
}
