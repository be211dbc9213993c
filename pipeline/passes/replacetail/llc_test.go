package replacetail_test

import (
	"fmt"
	"strings"
	"testing"

	"mirstep/fixtures/llvmtest"
	"mirstep/fixtures/passtest"
)

const commonTailMIR = `---
name: f
body: |
  bb.0:
    successors: %bb.2, %bb.1
    BEQ $a0, $zero, %bb.2, implicit-def $at
  bb.1:
    $v0 = ADDiu $zero, 1
    $v0 = ADDu $v0, $a1
    $v0 = ADDu $v0, $a2
    $v0 = ADDu $v0, $a3
    B %bb.4, implicit-def $at
  bb.2:
    $v0 = ADDiu $zero, 2
  bb.3:
    $v0 = ADDu $v0, $a1
    $v0 = ADDu $v0, $a2
    $v0 = ADDu $v0, $a3
  bb.4:
    PseudoReturn $ra
...
`

func TestMatchesBranchFolding(t *testing.T) {
	target := []string{"-mtriple=mips", "-relocation-model=pic"}
	timeline := passtest.RecordTimelines(t, commonTailMIR, append(target, "-replace-tail=bb.1:1:bb.3")...)[0]
	passtest.CheckTimelineInvariants(t, timeline)
	// Branch folding also merges the last two blocks, so only the text before bb.3 is compared.
	expected, _, _ := strings.Cut(llvmtest.ExtractBodies(llvmtest.MustRunLLC(t, commonTailMIR, append(target, "-run-pass=branch-folder", "-enable-tail-merge")...))["f"], "bb.3:")
	actual, _, _ := strings.Cut(llvmtest.ExtractBodies(passtest.FormatFunction(timeline.FinalState))["f"], "bb.3:")
	llvmtest.ExpectSameText(t, "f", actual, expected)
}

func TestInvalidReplacementIsReported(t *testing.T) {
	for flags, expected := range map[string]string{
		"-mtriple=mips -replace-tail=bb.1":        "as in bb.1:2:bb.4",
		"-mtriple=mips -replace-tail=bb.1:1:bb.7": "there is no block bb.7",
		"-mtriple=mips -replace-tail=bb.2:1:bb.3": "no instruction after its first 1",
	} {
		in, err := passtest.OpenInput(commonTailMIR, strings.Fields(flags)...)
		if err == nil {
			unit, _ := in.PrepareUnit(in.Functions[0], in.Config)
			err = unit.Run()
		}
		if !strings.Contains(fmt.Sprint(err), expected) {
			t.Errorf("%s: got error %v, expected one that contains %q", flags, err, expected)
		}
	}
}
