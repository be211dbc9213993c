package compilation_test

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mirstep/fixtures/llvmtest"
	"mirstep/pipeline/compilation"
	"mirstep/pipeline/loader"
)

// frameIR has fixed and ordinary frame objects, constants, a call, and functions that an export turns into declarations.
const frameIR = `@alias = alias void (), ptr @other
@label = global ptr blockaddress(@other, %next)
define double @f(double %x, float %y, i64, i64, i64, i64, i64, i64, i64 %onStack) {
  %slot = alloca i64
  store volatile i64 %onStack, ptr %slot
  call void @other()
  %scaled = fmul float %y, 0x3FD3333340000000
  %wide = fpext float %scaled to double
  %sum = fadd double %wide, 0.125
  ret double %sum
}
define internal void @other() section ".text.other" {
  br label %next
next:
  ret void
}`

// findLastStep returns the last step of the first function of spec whose pass is named pass.
func findLastStep(t *testing.T, spec compilation.InputSpec, pass string) (step machineStep) {
	d := compilation.DumpsOf(loadTimelines(t, spec)[0])
	for id := range d.AllSteps() {
		if d.Steps[id].Pass.Argument == pass {
			step = machineStep{d, id}
		}
	}
	return step
}

func mustExport(t *testing.T, step machineStep) loader.MIRTest {
	test, err := step.ExportMIR(step.id)
	if err != nil {
		t.Fatal(err)
	}
	return test
}

// findInFirstFunction returns the sorted matches of pattern in the first function of text, which llc printed.
func findInFirstFunction(text, pattern string) []string {
	_, function, _ := strings.Cut(text, "\nname:")
	function, _, _ = strings.Cut(function, "\n...\n")
	return slices.Sorted(slices.Values(regexp.MustCompile(pattern).FindAllString(function, -1)))
}

func TestExportAgreesWithStopAfter(t *testing.T) {
	const pass = "prologepilog"
	for _, triple := range []string{"-mtriple=x86_64", "-mtriple=i686"} {
		command := compileCommand{words: []string{llvmtest.FindLLC(t), triple, writeFile(t, "f.ll", frameIR)}, printFlags: []string{"-print-after-all"}}
		expected := llvmtest.MustRunLLC(t, frameIR, triple, "-x", "ir", "-stop-after="+pass)
		const offsets, constants, masks = ` offset: -?\d+`, `value: .*`, `csr_\w+`
		for _, test := range []struct {
			spec     compilation.InputSpec
			patterns []string
		}{
			{compilation.InputSpec{Command: command.words}, []string{offsets, constants, masks, `stackSize: .*`, `callee-saved-register: '.+?'`}},
			{compilation.InputSpec{Path: saveLog(t, command)}, []string{offsets, constants}},
		} {
			actual, err := runTest(t, mustExport(t, findLastStep(t, test.spec, pass)))
			if err != nil {
				t.Fatal(err)
			}
			for _, pattern := range test.patterns {
				if a, e := findInFirstFunction(actual, pattern), findInFirstFunction(expected, pattern); !slices.Equal(a, e) {
					t.Errorf("%s, %v: the export has %q, and llc's own MIR %q", triple, test.spec, a, e)
				}
			}
		}
	}
}

func TestOlderLLCAcceptsItsExports(t *testing.T) {
	for _, name := range []string{"llc-16", "llc-19"} {
		llc := llvmtest.FindTool(t, name)
		command := compileCommand{words: []string{llc, "-mtriple=aarch64", writeFile(t, "f.ll", frameIR)}, printFlags: []string{"-print-after-all"}}
		for _, spec := range []compilation.InputSpec{{Command: command.words}, {Path: saveLog(t, command)}} {
			reader := exec.Command(llc, "-x=mir", "-mtriple=aarch64", "-run-pass=none", "-o", "-")
			reader.Stdin = strings.NewReader(mustExport(t, findLastStep(t, spec, "machine-cp")).String())
			if output, err := reader.CombinedOutput(); err != nil {
				t.Errorf("%s, %v: %v: %.400s", name, spec, err, output)
			}
		}
	}
}

// Each case is a state that llc 22 cannot read from its own -stop-after output.
func TestExportRepairsWhatLLCCannotReadBack(t *testing.T) {
	const (
		load = "@g = external global i32\ndefine i32 @f() {\n%v = load i32, ptr @g\nret i32 %v\n}"
		last = "stack-frame-layout"
	)
	for _, test := range []struct{ flags, pass, ir string }{
		{"-mtriple=s390x -relocation-model=pic", last, load},
		{"-mtriple=powerpc64le", "finalize-isel", load},
		{"-mtriple=armv7-linux -relocation-model=pic", "finalize-isel", strings.Replace(load, "global", "thread_local global", 1)},
		{"-mtriple=thumbv6m", "finalize-isel", load},
		{"-mtriple=armv7", last, "define i64 @f(i64 %a, i64 %b) {\n%s = add i64 %a, %b\nret i64 %s\n}"},
		{"-mtriple=x86_64", last, "define i1 @f(x86_fp80 %a, x86_fp80 %b) {\n%c = fcmp olt x86_fp80 %a, %b\nret i1 %c\n}"},
		{"-mtriple=hexagon", last, "declare void @g()\ndefine void @f() {\ntail call void @g()\nret void\n}"},
		{"-mtriple=wasm32", "wasm-isel", "define i32 @f(i32 %a, i32 %b) {\n%m = mul i32 %b, 7\n%s = add i32 %a, %m\nret i32 %s\n}"},
		{"-mtriple=powerpc64le", last, "define void @f(i32 %a, ptr %p) {\n%c = icmp eq i32 %a, 0\nbr i1 %c, label %done, label %then\nthen:\nstore i32 1, ptr %p\nret void\ndone:\nret void\n}"},
		{"-mtriple=amdgcn -mcpu=gfx1100", last, "define i32 @f(i32 %a, i32 %b) {\n%c = icmp eq i32 %a, 7\n%s = select i1 %c, i32 %a, i32 %b\nret i32 %s\n}"},
	} {
		flags := strings.Fields(test.flags)
		own := llvmtest.MustRunLLC(t, test.ir, slices.Concat(flags, []string{"-x", "ir", "-stop-after=" + test.pass})...)
		if _, _, err := llvmtest.RunLLC(t, own, append(flags, "-run-pass=none", "-disable-symbolication")...); err == nil {
			t.Errorf("%s: llc reads its own MIR of %s", test.flags, test.ir)
		}
		command := slices.Concat([]string{llvmtest.FindLLC(t), writeFile(t, "f.ll", test.ir)}, flags)
		exported := mustExport(t, findLastStep(t, compilation.InputSpec{Command: command}, test.pass))
		if _, err := runTest(t, exported); err != nil || exported.ExpectsVerifierError || strings.Contains(exported.Text, "failedISel is set") {
			t.Errorf("%s: %v\n%s", test.flags, err, exported)
		}
	}
}
