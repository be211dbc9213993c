package cli

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"mirstep/fixtures/llvmtest"
)

// compileHIP returns the path of the IR of a kernel in testdata.
func compileHIP(t *testing.T, name string, flags ...string) string {
	flags = append(strings.Fields("-x hip -nogpulib -nogpuinc -O2 --offload-arch=gfx942 --cuda-device-only -S -emit-llvm -"), flags...)
	return writeTempFile(t, "k.ll", llvmtest.CaptureStdout(t, readFile(t, "testdata/"+name), "clang-22", flags...))
}

func TestHistoryOfEachKindOfSubject(t *testing.T) {
	llvmtest.FindLLC(t)
	for _, c := range []struct {
		command  string
		expected []string
	}{
		{"why testdata/why-implicit-def-eflags.ll $eflags", []string{"POPCNT32rr was created by x86-isel", "TEST32rr was created by x86-isel", "peephole-opt removed it"}},
		{"why testdata/why-implicit-def-eflags.ll $rax", []string{"$eax = POPCNT32rr"}},
		{"history testdata/why-implicit-def-scc.mir $scc -llc llc-22", []string{"S_ADD_U32", "S_AND_B64", "si-pre-emit-peephole removed it"}},
		{"why testdata/why-block-in-compiler-run.ll bb.0 -filetype=asm", []string{"mips-branch-expansion", "BEQ from bb.0 to bb.2 is in range"}},
		{"why testdata/why-spill-slot.ll %stack.0", []string{"lowered from SI_SPILL_V128_SAVE, which was created by greedy", "prologepilog lowered it"}},
		{"why testdata/why-spill-slot.ll $vgpr2", []string{"$vgpr1_vgpr2_vgpr3_vgpr4 = "}},
	} {
		assertInOrder(t, mustRun(t, strings.Fields(c.command)...), c.expected...)
	}
}

func TestSubjectsOfAMIRFileHaveTheFilesNumbers(t *testing.T) {
	llvmtest.FindLLC(t)
	path := writeTempFile(t, "k.mir", `name: f
tracksRegLiveness: true
stack:
  - { id: 4, size: 4, alignment: 4 }
  - { id: 0, size: 4, alignment: 4 }
body: |
  bb.7:
    %1:gr32 = MOV32ri 11
    %0:gr32 = MOV32r0 implicit-def dead $eflags
    MOV32mr %stack.0, 1, $noreg, 0, $noreg, %1
    MOV32mi %stack.4, 1, $noreg, 0, $noreg, 5
    RET 0
`)
	for subject, expected := range map[string][]string{
		"%0": {"%0 of the file is %1", "MOV32r0", "dead-mi-elimination removed it"}, "%1": {"%1 of the file is %0", "MOV32ri"},
		"bb.7": {"%bb.7 of the file is %bb.0"}, "%stack.0": {"is %stack.1", "MOV32mr"},
	} {
		assertInOrder(t, mustRun(t, "why", path, subject, "-llc", "llc-22", "-mtriple=x86_64", "-run-pass=dead-mi-elimination"), expected...)
	}
}

func TestStackSlotColoringChangesOnlyOperands(t *testing.T) {
	trace := mustRun(t, "trace", compileHIP(t, "gpu-questions.hip"), "-llc", "llc-22", "-func", "spill")
	if !regexp.MustCompile(`stack-slot-coloring #2 +\d+ instructions changed\n`).MatchString(trace) {
		t.Error(trace)
	}
}

func TestCompareNamesThePassesThatDiffer(t *testing.T) {
	llvmtest.FindTool(t, "llc-19")
	out, _, _ := runMirstep("", "compare", "testdata/compare-names-printer-pass.ll", "-llc", "llc-19", "-llc", "llc-22")
	assertInOrder(t, out, "first differs after amdgpu-regbankselect │ regbankselect", "-  %8:vgpr(s32) = G_AMDGPU_BUFFER_LOAD ", "+  %8:vgpr(s32) = G_AMDGPU_BUFFER_LOAD_UBYTE")
}

func TestVerifierReportDoesNotVouchForEarlierPasses(t *testing.T) {
	report := llvmtest.CaptureStderr(t, readFile(t, "testdata/verifier-report-as-log.mir"), "llc-22",
		strings.Fields("-x mir -mtriple=amdgcn -mcpu=gfx1100 -run-pass=register-coalescer -verify-machineinstrs -disable-symbolication")...)
	_, diagnostics, _ := runMirstep(report, "trace", "-")
	assertInOrder(t, diagnostics, "IMPLICIT_DEF is in the first dump, after Register Coalescer, so it comes from that pass", "there is no other dump")
}

func TestStepsOfOtherVersionAreReportedUnknown(t *testing.T) {
	llvmtest.FindTool(t, "llc-14")
	run := func(args ...string) (string, string, int) {
		return runMirstep("", append(args, "testdata/llc14-steps-differ.ll", "-llc", "llc-14", "-run-pass=si-fix-sgpr-copies")...)
	}
	for _, command := range []string{"trace", "diff", "run", "why", "orders"} {
		out, diagnostics, _ := run(command)
		assertInOrder(t, out+diagnostics, "the steps of si-fix-sgpr-copies are not known")
		if strings.Contains(out, "READFIRSTLANE") || strings.Contains(out, "score") {
			t.Errorf("%s:\n%s", command, out)
		}
	}
	assertInOrder(t, mustRun(t, "why", "testdata/llc14-steps-differ.ll", "%13", "-llc", "llc-14"), "V_MUL_LO_U32_e64 was created by si-fix-sgpr-copies", "its steps are not known")
	out, _, _ := run("trace", "-as-llc")
	assertInOrder(t, out, "LLVM 22's steps, not this compiler's", "score")
}

func TestOperandsOfAnotherVersionAreNotChecked(t *testing.T) {
	for _, version := range []string{"llc-16", "llc-19"} {
		llvmtest.FindTool(t, version)
		for _, flag := range []string{"-as-llc", "-noise"} {
			_, diagnostics, status := runMirstep("", "trace", "testdata/llc19-false-verifier-error.ll", "-llc", version, "-run-pass=si-fix-sgpr-copies", "-verify-machineinstrs", flag)
			assertInOrder(t, diagnostics, "not checked")
			if status != statusOK {
				t.Errorf("%s %s: %s", version, flag, diagnostics)
			}
		}
		printed := llvmtest.CaptureStdout(t, readFile(t, "testdata/llc19-false-verifier-error.ll"), version, "-mcpu=gfx1030", "-verify-machineinstrs", "-stop-after=si-fix-sgpr-copies")
		_, diagnostics, status := runMirstep(printed, "run", "-", "-run-pass=none", "-verify-machineinstrs")
		assertInOrder(t, diagnostics, "not checked")
		if status != statusOK {
			t.Errorf("the output of %s: %s", version, diagnostics)
		}
	}
}

func TestUseBeforeDefinitionInTheEntryBlockIsAnError(t *testing.T) {
	_, diagnostics, status := runMirstep("", "run", "testdata/verifier-misses-use-before-def-in-entry.mir", "-run-line", "0", "-mtriple=x86_64", "-run-pass=none", "-verify-machineinstrs")
	assertInOrder(t, diagnostics, "%3 is read before its definition")
	if status != statusFailed {
		t.Error("status", status)
	}
}

// runExport runs the RUN line of an exported test with llc 22, and returns what that prints and whether it expects a crash.
func runExport(t *testing.T, test string) (output string, expectsCrash bool) {
	line, _, _ := strings.Cut(strings.TrimPrefix(test, "# RUN: "), "\n")
	line, expectsCrash = strings.CutPrefix(line, "not --crash ")
	args := strings.Fields(strings.Replace(line, "%s", writeTempFile(t, "test.mir", test), 1))[1:]
	text, err := exec.Command(llvmtest.FindLLC(t), append(args, "-disable-symbolication")...).CombinedOutput()
	if (err != nil) != expectsCrash {
		t.Fatalf("%s: %v\n%.1000s", line, err, text)
	}
	return string(text), expectsCrash
}

func TestExportReproducesAVerifierErrorInLLC(t *testing.T) {
	for _, debugInfo := range []string{"-g0", "-gline-tables-only", "-g"} {
		test := mustRun(t, "export", compileHIP(t, "verifier-error-in-large-kernel.hip", debugInfo), "-llc", "llc-22", "-func", "big", "-run-pass=si-fix-sgpr-copies", "-step", "0")
		output, _ := runExport(t, test)
		assertInOrder(t, test, "not --crash llc", "-mcpu=gfx942", "-verify-machineinstrs")
		assertInOrder(t, output, "Bad machine code", "V_SUB_U32_e32")
	}
}

func TestExportOfACompilersRunGivesItsResultInLLC(t *testing.T) {
	const source = `int call(int *); int table[9];
double pick(int x, double y, int a, int b, int c) { int local[8]; local[x & 7] = table[x] + c; int r = call(local); __asm__("# %0" :: "r"(r));
  switch (x) { case 0: r += call(0); break; case 1: r *= table[3]; break; case 2: r = call(table); break; case 3: r ^= a; break; case 5: r = b; }
  return y * 3.25 + r; }`
	listOpcodes := func(text string) string {
		_, body, _ := strings.Cut(text, "\nbody:")
		return strings.Join(regexp.MustCompile(`(?m)(?:= |^ +)(?:[a-z-]+ )*[A-Z]\w+|:[sv]gpr\(`).FindAllString(body, -1), "\n")
	}
	mips := writeTempFile(t, "mips.ll", llvmtest.CaptureStdout(t, source, "clang-22", strings.Fields("--target=mips64-linux-gnu -O2 -g -S -emit-llvm -x c -")...))
	gpu := compileHIP(t, "gpu-questions.hip", "-gline-tables-only")
	for _, input := range [][]string{{mips, "-run-pass=peephole-opt"}, {mips, "-run-pass=tailduplication"}, {mips, "-run-pass=mips-branch-expansion"},
		{gpu, "-func=uni", "-global-isel", "-run-pass=regbankselect"}, {gpu, "-func=spill", "-run-pass=tailduplication"}} {
		input = append(input, "-llc", "llc-22")
		output, _ := runExport(t, mustRun(t, append([]string{"export", "-step", "0"}, input...)...))
		llvmtest.ExpectSameText(t, strings.Join(input[1:], " "), listOpcodes(output), listOpcodes(mustRun(t, append([]string{"run"}, input...)...)))
	}
}
