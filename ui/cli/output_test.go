package cli

import (
	"strings"
	"testing"

	"mirstep/fixtures/passtest"
)

func TestErrorOrderIsKeptInMergedStreams(t *testing.T) {
	function := func(name, instr string) string {
		return "---\nname: " + name + "\nbody: |\n  bb.0:\n    " + instr + "\n...\n"
	}
	var both strings.Builder
	text := function("first", "S_ENDPGM 0") + function("bad", "NO_SUCH_OPCODE") + function("last", "S_ENDPGM 0")
	Main([]string{"run", "-", "-mtriple=amdgcn", "-mcpu=gfx900"}, passtest.Targets, Streams{strings.NewReader(text), &both, &both})
	assertInOrder(t, both.String(), "first", "S_ENDPGM 0\n...\nmirstep: ", "NO_SUCH_OPCODE", "last")
}
