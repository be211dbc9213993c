package unreachable_test

import (
	"strings"
	"testing"

	"mirstep/fixtures/llvmtest"
	"mirstep/fixtures/passtest"
	"mirstep/ui/cli"
)

func TestRenumberingUpdatesCallSitesAndJumpTablesInAnyYAMLStyle(t *testing.T) {
	const body = `body: |
  bb.0:
    successors: %bb.2
    J %bb.2, implicit-def dead $at
  bb.1:
    RetRA
  bb.2:
    successors: %bb.3, %bb.4
    $a0 = ADDiu $zero, 1
    JAL &callee, csr_o32, implicit-def dead $ra, implicit $a0
    PseudoIndirectBranch $a0
  bb.3:
    RetRA
  bb.4:
    RetRA
`
	flags := []string{"-mtriple=mips", "-run-pass=unreachable-mbb-elimination"}
	readBack := []string{"-mtriple=mips", "-run-pass=none", "-emit-call-site-info"}
	for _, header := range []string{
		"callSites:\n  - { bb: 2, offset: 1, fwdArgRegs:\n      - { arg: 0, reg: '$a0' } }\njumpTable:\n  kind: block-address\n  entries:\n    - id: 0\n      blocks: [ '%bb.3', '%bb.4' ]\n",
		"callSites:\n- offset: 1\n  bb: 2\n  fwdArgRegs:\n  - arg: 0\n    reg: '$a0'\njumpTable:\n  kind: block-address\n  entries:\n    - blocks:\n        - '%bb.3'\n        - \"%bb.4\"\n      id: 0\n",
		"callSites: [ {bb: 0x2,offset : 1, fwdArgRegs: [ { arg: 0, reg: '$a0' } ] } ]\njumpTable: { kind: block-address, entries: [ { id: 0, blocks: [ '%bb.3', '%bb.4' ] } ] }\n",
	} {
		input := "---\nname: f\n" + header + body
		var out strings.Builder
		status := cli.Main(append([]string{"run", "-", "-as-llc"}, flags...), passtest.Targets, cli.Streams{In: strings.NewReader(input), Out: &out, Err: t.Output()})
		if status != 0 {
			t.Fatalf("exit status %d for the header:\n%s", status, header)
		}
		expected := llvmtest.MustRunLLC(t, llvmtest.MustRunLLC(t, input, append(flags, "-emit-call-site-info")...), readBack...)
		llvmtest.ExpectSameText(t, header, llvmtest.MustRunLLC(t, out.String(), readBack...), expected)
	}
}
