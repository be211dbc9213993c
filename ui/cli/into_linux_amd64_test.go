package cli

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mirstep/fixtures/llvmtest"
	"mirstep/fixtures/passtest"
	"mirstep/fixtures/synthetic"
	"mirstep/mir"
	"mirstep/mir/dump"
	"mirstep/pipeline"
	"mirstep/pipeline/compilation"
	"mirstep/pipeline/explain"
	"mirstep/pipeline/loader"
	"mirstep/pipeline/options"
)

var corpus = flag.String("corpus", "", "the directory of the conformance corpus, for the tests that trace it")

// traceRecords returns the records of `trace -json` with args.
func traceRecords(t *testing.T, args ...string) (records []stepRecord) {
	t.Helper()
	for line := range strings.Lines(mustRun(t, append([]string{"trace", "-json"}, args...)...)) {
		var record stepRecord
		if err := json.Unmarshal([]byte(line), &record); err != nil {
			t.Fatal(err)
		}
		records = append(records, record)
	}
	return records
}

var opcodePattern = regexp.MustCompile(`^(?:[^"]*? = )?(?:[a-z][a-z-]* )*(\w+)`)

func findOpcode(instr string) string { return opcodePattern.FindStringSubmatch(instr)[1] }

// countDumpedOpcodes adds sign for each instruction in the compiler's dumps of machine code.
func countDumpedOpcodes(counts map[string]int, dumps string, sign int) {
	for _, text := range strings.Split(dumps, dump.MachineHeaderPrefix)[1:] {
		listing := dump.Parse(dump.MachineHeaderPrefix + text)
		for id, line := range listing.Lines {
			if line.Kind == mir.InstrLine {
				counts[listing.Opcode(dump.LineID(id))] += sign
			}
		}
	}
}

func TestEveryChangingPassIsTraced(t *testing.T) {
	clang := llvmtest.FindTool(t, "clang-22")
	commands := map[string][]string{
		"SelectionDAG":     {llvmtest.FindLLC(t), "-mtriple=amdgcn", "-mcpu=gfx1100", scaleIR},
		"GlobalISel":       {llvmtest.FindLLC(t), "-mtriple=amdgcn", "-mcpu=gfx1100", "-global-isel", scaleIR},
		"new pass manager": {llvmtest.FindLLC(t), "-mtriple=amdgcn", "-mcpu=gfx1100", "-enable-new-pm", scaleIR},
		"LLVM 16":          {llvmtest.FindTool(t, "llc-16"), "-mtriple=amdgcn", "-mcpu=gfx1030", scaleIR},
		"LLVM 19":          {llvmtest.FindTool(t, "llc-19"), "-mtriple=amdgcn", "-mcpu=gfx1030", scaleIR},
	}
	for _, triple := range []string{"x86_64", "aarch64", "riscv64", "mips"} {
		commands[triple] = []string{clang, "--target=" + triple + "-linux-gnu", "-O2", "-g", "-c", "testdata/loops.c"}
	}
	for name, command := range commands {
		t.Run(name, func(t *testing.T) {
			checkAllPasses(t, command)
		})
	}
}

func TestCorpusPassesReproduce(t *testing.T) {
	if *corpus == "" {
		t.Skip("needs -corpus")
	}
	for _, args := range [][]string{{"bilateral-gfx1010.ll"}, {"bilateral-gfx1010.ll", "-global-isel", "-global-isel-abort=0"}, {"sprintf-x86_64-linux-gnu.ll"},
		{"sprintf-aarch64-linux-gnu.ll"}, {"sprintf-riscv64-linux-gnu.ll"}, {"sprintf-o32.ll"}} {
		t.Run(strings.Join(args, " "), func(t *testing.T) {
			checkAllPasses(t, append([]string{llvmtest.FindLLC(t), filepath.Join(*corpus, "source", args[0])}, args[1:]...))
		})
	}
}

// checkAllPasses checks that every changing pass of command reproduces the compiler's result, and that 85% of the steps have a stack.
func checkAllPasses(t *testing.T, command []string) {
	records, stackCount, runs := traceRecords(t, slices.Concat([]string{"-into", "all", "--"}, command)...), 0, map[string]bool{}
	for _, record := range records {
		runs[fmt.Sprint(record.Function, record.Pass, record.PassRun)] = true
		if record.Kind == pipeline.WholePass.Kind {
			t.Error(record.Notes)
		} else if len(record.Stack) > 0 {
			stackCount++
		}
	}
	t.Logf("%d changing passes; %d of %d steps have a stack", len(runs), stackCount, len(records))
	if len(records) < 50 || 100*stackCount < 85*len(records) {
		t.Fail()
	}
}

func TestRemovedAndAddedLeadFromLLCsInputToItsOutput(t *testing.T) {
	ir := llvmtest.CaptureStdout(t, "", llvmtest.FindTool(t, "clang-22"), "--target=x86_64-linux-gnu", "-O2", "-S", "-emit-llvm", "-o", "-", "testdata/loops.c")
	path := writeTempFile(t, "loops.ll", ir)
	for _, pass := range []string{"register-coalescer", "phi-node-elimination", "prologepilog", "block-placement"} {
		balance := map[string]int{}
		countDumpedOpcodes(balance, llvmtest.CaptureStderr(t, ir, llvmtest.FindLLC(t), "-print-before="+pass, "-o", os.DevNull), 1)
		countDumpedOpcodes(balance, llvmtest.CaptureStderr(t, ir, llvmtest.FindLLC(t), "-print-after="+pass, "-o", os.DevNull), -1)
		records := traceRecords(t, "-into", pass, "--", llvmtest.FindLLC(t), path)
		for _, record := range records {
			for _, instr := range record.Removed {
				balance[findOpcode(instr)]--
			}
			for _, instr := range record.Added {
				balance[findOpcode(instr)]++
			}
		}
		maps.DeleteFunc(balance, func(_ string, count int) bool { return count == 0 })
		if len(records) == 0 || len(balance) > 0 {
			t.Errorf("%s has %d steps, which leave these opcodes unaccounted for: %v", pass, len(records), balance)
		}
	}
}

// comparePops checks that the calls of moveToVALUImpl in llc 22 are the pops of the built-in pass, and returns the counts of functions and pops.
func comparePops(t *testing.T, args ...string) (functionCount, popCount int) {
	command, functions := slices.Concat([]string{"--", llvmtest.FindLLC(t)}, args), map[string]bool{}
	listPops := func(flag string) (pops []string) {
		for _, record := range traceRecords(t, append([]string{flag}, command...)...) {
			functions[record.Function] = true
			if record.Kind == pipeline.KindPop {
				pops = append(pops, record.Function+": "+record.Instr)
			}
		}
		return pops
	}
	traced, builtin := listPops("-into=si-fix-sgpr-copies"), listPops("-run-pass=si-fix-sgpr-copies")
	llvmtest.ExpectSameText(t, fmt.Sprint(args), strings.Join(builtin, "\n"), strings.Join(traced, "\n"))
	return len(functions), len(traced)
}

func TestTracedPopsEqualBuiltinPops(t *testing.T) {
	cpu := synthetic.CPUs[0]
	path := writeTempFile(t, "generated.mir", synthetic.GenerateSGPRCopies(cpu, 24, 10, 30))
	if _, popCount := comparePops(t, append(cpu.Flags(), "-run-pass=si-fix-sgpr-copies", path)...); popCount == 0 {
		t.Error("there is no pop")
	}
}

func TestTracedPopsEqualBuiltinPopsInCorpus(t *testing.T) {
	if *corpus == "" {
		t.Skip("needs -corpus")
	}
	var cases []struct {
		Suite, Input string
		Flags        []string
	}
	if err := json.Unmarshal([]byte(readFile(t, filepath.Join(*corpus, "cases.json"))), &cases); err != nil {
		t.Fatal(err)
	}
	functionCount, popCount := 0, 0
	for _, c := range cases {
		if c.Suite == "sgpr" {
			functions, pops := comparePops(t, append(c.Flags, filepath.Join(*corpus, c.Input))...)
			functionCount, popCount = functionCount+functions, popCount+pops
		}
	}
	t.Logf("%d pops in %d functions with steps", popCount, functionCount)
}

func TestWhyFollowsTracedPushesToTheCopy(t *testing.T) {
	assertInOrder(t, mustRun(t, "why", "%30", "-into", "si-fix-sgpr-copies", "--", llvmtest.FindLLC(t), "-mtriple=amdgcn", "-mcpu=gfx1100", scaleIR),
		"V_LSHL_ADD_U32_e64", "SIInstrInfo::moveToVALUImpl", "because", "%26 = COPY")
}

func TestPeepholeRewritesOfOtherTargetsAreNamedSteps(t *testing.T) {
	for _, c := range []struct {
		args                     []string
		function, removed, added string
	}{
		{[]string{"-mtriple=x86_64", "-run-pass=peephole-opt", "testdata/peephole-x86.mir"}, "optimizeLoadInstr", "MOV32rm", "ADD32rm"},
		{[]string{"-mtriple=x86_64", "-run-pass=peephole-opt", "testdata/peephole-x86.mir"}, "PeepholeOptimizer::", "IMUL32rr", "sub_32bit"},
		{[]string{"-mtriple=aarch64", "-run-pass=peephole-opt", "testdata/peephole-aarch64.mir"}, "optimizeCondBranch", "CBNZW", "TBNZW"},
		{[]string{"-mtriple=armv7-linux-gnueabi", "testdata/peephole-arm.ll"}, "optimizeSelect", "MOVCCr", "ADDrr"},
	} {
		records := traceRecords(t, slices.Concat([]string{"-into", "peephole-opt", "--", llvmtest.FindLLC(t)}, c.args)...)
		if !slices.ContainsFunc(records, func(r stepRecord) bool {
			return strings.Contains(r.Rule, c.function) && strings.Contains(fmt.Sprint(r.Removed), c.removed) && strings.Contains(fmt.Sprint(r.Added), c.added)
		}) {
			t.Errorf("no step of %s replaces %s by %s: %+v", c.function, c.removed, c.added, records)
		}
	}
}

func TestCrashInTracedPassGivesItsStackAndInstruction(t *testing.T) {
	_, diagnostics, status := runMirstep("", "trace", "-into", "postrapseudos", "--", llvmtest.FindLLC(t), "-mtriple=amdgcn", "-mcpu=gfx1100", "-mattr=+real-true16", "testdata/crash-hi16-copy.ll")
	assertInOrder(t, diagnostics, "crashed with SIGSEGV in postrapseudos", "SIInstrInfo::copyPhysReg", "TargetInstrInfo::lowerCopy", "COPY killed renamable $sgpr2_hi16")
	if status != statusFailed {
		t.Errorf("the exit status is %d", status)
	}
}

func TestWhyFetchesTheStackOfAScannedStep(t *testing.T) {
	assertInOrder(t, mustRun(t, "why", "-step", "1", "-into", "liveintervals", "--", llvmtest.FindLLC(t), "-mtriple=amdgcn", "-mcpu=gfx1100", scaleIR),
		"from a watchpoint", "LiveIntervalCalc::extendToUses", "MachineFunctionPass::runOnFunction")
}

func TestRegisterAllocationShowsItsAssignments(t *testing.T) {
	args := []string{"-mtriple=amdgcn", "-mcpu=gfx1100", scaleIR}
	assembly := llvmtest.CaptureStdout(t, "", llvmtest.FindLLC(t), append(args, "-o", "-")...)
	register := regexp.MustCompile(`v_lshl_add_u32 v(\d+),`).FindStringSubmatch(assembly)[1]
	assertInOrder(t, mustRun(t, slices.Concat([]string{"trace", "-into", "greedy#3", "--", llvmtest.FindLLC(t)}, args)...), "%30 assigned to $vgpr"+register)
}

func TestIntoOnASavedLogGivesTheDiffAndTheReason(t *testing.T) {
	assertInOrder(t, mustRun(t, "trace", scaleLog, "-into", "si-fix-sgpr-copies"), "not known: a saved log has no compiler to trace", "+  %30:vgpr_32 = V_LSHL_ADD_U32_e64")
}

func TestInvalidIntoIsReported(t *testing.T) {
	for message, args := range map[string][]string{
		"its Nth run":                {"trace", "scale", "-into", "greedy#0"},
		"give a compile command":     {"trace", "scale", "-into", "greedy"},
		"its machine passes are amd": {"trace", "-into", "licm", "--", llvmtest.FindLLC(t), "-mtriple=amdgcn", "-mcpu=gfx1100", scaleIR},
	} {
		if _, diagnostics, status := runMirstep("", args...); status == statusOK || !strings.Contains(diagnostics, message) {
			t.Errorf("%v: status %d, %s", args, status, diagnostics)
		}
	}
}

func TestBreakpointNamesACPPFunction(t *testing.T) {
	command := []string{"-into", "all", "--", llvmtest.FindLLC(t), "-mtriple=amdgcn", "-mcpu=gfx1100", scaleIR}
	for _, name := range []string{"moveToVALUImpl", "SIInstrInfo::moveToVALUImpl"} {
		records := traceRecords(t, append([]string{"-break", name}, command...)...)
		// llc pops the copy and then its one user.
		if len(records) != 2 || records[0].Kind != pipeline.KindPop || records[1].Kind != pipeline.KindPop {
			t.Errorf("-break %s selects %+v", name, records)
		}
	}
}

func TestCompareStopsAtTheFirstDifferingRewrite(t *testing.T) {
	command := []string{"--", llvmtest.FindLLC(t), "-mtriple=x86_64", "-run-pass=peephole-opt", "testdata/peephole-x86.mir"}
	out, _, status := runMirstep("", slices.Concat([]string{"compare"}, command, command, []string{"-disable-peephole"})...)
	assertInOrder(t, out, "first differs after peephole-opt", "first differing rewrite", "step 1", "ADD32rm", "first differing rewrite", "none")
	if status != statusFailed {
		t.Errorf("the exit status is %d", status)
	}
}

func TestTracedAndBuiltinPassDifferOnlyInAnotherOrder(t *testing.T) {
	cpu := synthetic.CPUs[0]
	path := writeTempFile(t, "generated.mir", synthetic.GenerateSGPRCopies(cpu, 24, 10, 30))
	opts, _ := options.ParseCommandLine(nil, passtest.Targets) // there is no flag to reject
	_, run, err := compilation.Load(compilation.InputSpec{Command: slices.Concat([]string{llvmtest.FindLLC(t), "-run-pass=si-fix-sgpr-copies", path}, cpu.Flags())}, nil, opts, passtest.Targets)
	if err != nil {
		t.Fatal(err)
	}
	defer run.Close()
	timelines, err := run.WaitForTimelines(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	record := func(in *loader.Input, config pipeline.PassConfig) *pipeline.Timeline {
		unit, err := in.PrepareUnit(in.Functions[0], config)
		if err != nil {
			t.Fatal(err)
		}
		return unit.Record()
	}
	differingCount := 0
	for _, timeline := range timelines {
		d := compilation.DumpsOf(timeline)
		traced, traceErr := d.Trace(t.Context(), 1, nil)
		builtin, replayErr := d.ReplayVerified(1)
		if err := cmp.Or(traceErr, replayErr); err != nil {
			t.Fatal(err)
		}
		compiler, lifo := record(traced.Input, traced.Input.Config), builtin.Timeline.Unit.Config
		if steps, found := explain.FindFirstDifferingStep(compiler, builtin.Timeline); found {
			t.Errorf("@%s: llc differs from -as-llc at the steps %v", d.Function, steps)
		}
		lifo.Order = pipeline.LastInFirstOut
		if _, found := explain.FindFirstDifferingStep(compiler, record(builtin.Input, lifo)); found {
			differingCount++
		}
	}
	if differingCount == 0 {
		t.Error("llc agrees with another order in every function")
	}
}
