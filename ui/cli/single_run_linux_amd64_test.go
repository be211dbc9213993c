package cli

import (
	"fmt"
	"strings"
	"testing"

	"mirstep/fixtures/llvmtest"
	"mirstep/fixtures/passtest"
	"mirstep/fixtures/synthetic"
	"mirstep/mir/dump"
	"mirstep/pipeline/compilation"
	"mirstep/pipeline/options"
)

// listStates returns each pass of each function of a compile command, with the dump after it if that has changed.
func listStates(t *testing.T, command ...string) string {
	opts, err := options.ParseCommandLine(nil, passtest.Targets)
	if err != nil {
		t.Fatal(err)
	}
	_, c, err := compilation.Load(compilation.InputSpec{Command: command}, nil, opts, passtest.Targets)
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	timelines, err := c.WaitForTimelines(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	var states strings.Builder
	for _, timeline := range timelines {
		d := compilation.DumpsOf(timeline)
		for id := range d.AllSteps() {
			fmt.Fprintln(&states, d.FunctionLabel(d.Function), id, d.Title(id))
			if text, err := d.Steps[id].After.Read(); err != nil {
				t.Fatal(err)
			} else if d.Steps[id].HasChanges() {
				states.WriteString(text)
			}
		}
	}
	return states.String()
}

func TestSingleRunGivesTheStatesOfThePrintFlags(t *testing.T) {
	for _, command := range []string{
		"llc-22 -mtriple=amdgcn -mcpu=gfx1100 " + writeTempFile(t, "k.ll", synthetic.GenerateIR(*seed, 3, 14, true)),
		"llc-22 -mtriple=x86_64 " + writeTempFile(t, "unnamed.ll", "define i32 @0(i32 %x) {\n%a = add i32 %x, 1\nret i32 %a\n}\ndefine i32 @1(i32 %x) {\n%a = mul i32 %x, 7\nret i32 %a\n}\n"),
		"clang-22 --target=aarch64 -O2 -c testdata/loops.c",
		"clang-22 -x hip -nogpulib -nogpuinc -fuse-cuid=none -O1 --offload-arch=gfx90a --offload-arch=gfx1100 -c testdata/hip-two-architectures.hip",
	} {
		words := strings.Fields(command)
		llvmtest.FindTool(t, words[0])
		actual := listStates(t, words...)
		// The tracer finds no LLVM in this wrapper's answer to --version, so it is not used.
		words[0] = writeWrapper(t, words[0], `case "$*" in *--version*) echo LLVM version 22; exit;; esac`)
		expected := listStates(t, words...)
		if !strings.Contains(actual, dump.IdentitiesPrefix) || strings.Contains(expected, dump.IdentitiesPrefix) {
			t.Errorf("%s: only the first run should have identities", command)
		}
		llvmtest.ExpectSameText(t, command, dump.RemoveIdentities(actual), expected)
	}
}

func TestHistoryFollowsReplacementsAndCopies(t *testing.T) {
	const phis = "define i32 @f(i32 %x, i1 %c) {\nbr i1 %c, label %a, label %b\na:\n%y = call i32 @f(i32 1, i1 0)\nbr label %b\nb:\n%p = phi i32 [%x, %0], [%y, %a]\n%r = mul i32 %p, %p\nret i32 %r\n}\n"
	llvmtest.FindLLC(t)
	for command, expected := range map[string][]string{
		"why " + writeTempFile(t, "phis.ll", phis) + " %1 -mtriple=aarch64": {"PHI", "phi-node-elimination changed it from PHI"},
		"why " + scaleIR + " %25 -mtriple=amdgcn -mcpu=gfx1100":             {"S_LSHL2_ADD_U32 was created by amdgpu-isel", "si-fix-sgpr-copies replaced it by", "$vgpr1 = V_LSHL_ADD_U32_e64"},
		"why $w0 -- clang-22 --target=aarch64 -O2 -c testdata/loops.c":      {"machine-sink created it as a copy of"},
	} {
		assertInOrder(t, mustRun(t, strings.Fields(command)...), expected...)
	}
}
