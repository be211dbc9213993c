package compilation_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mirstep/fixtures/llvmtest"
	"mirstep/pipeline/compilation"
)

func writeFile(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

// The expected labels follow each target's addRegAssignAndRewriteOptimized and addRegAssignAndRewriteFast.
func TestRepeatedPassesHaveRoles(t *testing.T) {
	input := writeFile(t, "f.ll", "define i32 @f(i32 %a) {\n%s = add i32 %a, 5\nret i32 %s\n}")
	for _, test := range []struct{ command, pass, roles string }{
		{"llc-22 -mtriple=amdgcn", "greedy", "SGPRs,WWM registers,VGPRs"},
		{"llc-22 -mtriple=amdgcn -O0", "regallocfast", "SGPRs,WWM registers,VGPRs"},
		{"llc-22 -mtriple=amdgcn -enable-new-pm", "VirtRegRewriterPass", "SGPRs,WWM registers,VGPRs"},
		{"llc-22 -mtriple=amdgcn -stop-after=greedy,1", "greedy", "SGPRs,"},
		{"llc-19 -mtriple=amdgcn", "greedy", "SGPRs,VGPRs"},
		{"llc-16 -mtriple=amdgcn", "virtregrewriter", "SGPRs,VGPRs"},
		{"llc-16 -mtriple=x86_64", "greedy", "tile registers,other registers"},
		{"llc-22 -mtriple=x86_64", "greedy", "tile registers,other registers"},
		{"llc-22 -mtriple=riscv64", "greedy", "vector registers,other registers"},
		{"llc-22 -mtriple=aarch64", "greedy", ""},
		{"llc-22 -mtriple=amdgcn", "si-shrink-instructions", "pre-RA,post-RA"},
		{"llc-22 -mtriple=amdgcn", "machine-cse", ","},
	} {
		command := append(strings.Fields(test.command), input)
		command[0] = llvmtest.FindTool(t, command[0])
		d := compilation.DumpsOf(loadTimelines(t, compilation.InputSpec{Command: command})[0])
		var roles []string
		for id := range d.AllSteps() {
			if d.Steps[id].Pass.String() == test.pass {
				roles = append(roles, d.Role(id))
			}
		}
		if !slices.Equal(roles, strings.Split(test.roles, ",")) {
			t.Errorf("%s: the runs of %s are %q, expected %s", test.command, test.pass, roles, test.roles)
		}
	}
}
