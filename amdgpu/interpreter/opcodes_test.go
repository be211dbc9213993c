package interpreter_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"

	"mirstep/fixtures/passtest"
	"mirstep/mir/equiv"
	"mirstep/mir/target"
	"mirstep/pipeline/validate"
)

// The decoders depend on an opcode's name and operand order, so this runs one instruction of each opcode, with random immediates.
func TestEveryOpcodeRunsOrIsRejected(t *testing.T) {
	t.Parallel()
	table, err := os.ReadFile("../isa/tables/opcodes.tsv")
	if err != nil {
		t.Fatal(err)
	}
	empty := parseBody(t, "gfx90a", "S_NOP 0")
	tgt, input, random := empty.FinalState.Target, compareFunctions(empty.Unit, empty.FinalState,
		empty.FinalState).Input, rand.New(rand.NewPCG(uint64(*firstSeed), 3))
	// Most opcodes are encodings for one generation, which never occur in MIR, or image instructions, which all decode the same way.
	skipped := regexp.MustCompile(`_(si|vi|gfx(6|7|8|1|90|94)\w*)$|^G_|^IMAGE_.*_V[3-9]|^PHI$`)
	var text strings.Builder
	for id := range strings.Count(string(table), "\n") {
		info := tgt.InstrDesc(target.Opcode(id))
		if skipped.MatchString(info.Name) || info.Is(target.Branch|target.Variadic) ||
			len(info.Operands) > 0 && info.NumDefs > 0 && info.Operands[0].Class == target.NoRegClass {
			continue
		}
		operands := make([]string, len(info.Operands))
		for n, o := range info.Operands {
			operands[n] = fmt.Sprint([]int{0, 1, 2, 6, 12, -1}[random.IntN(6)])
			if o.Class != target.NoRegClass && tgt.AllocatableClass(o.Class) != target.NoRegClass {
				operands[n] = fmt.Sprintf("%%%d:%s", n, tgt.RegClassInfo(tgt.AllocatableClass(o.Class)).Name)
			} else if n < info.NumDefs {
				operands[n] = "$vcc"
			}
		}
		results := strings.Join(operands[:info.NumDefs], ", ")
		if results != "" {
			results += " = "
		}
		fmt.Fprintf(&text, "---\nname: %s\nbody: |\n  bb.0:\n    %s%[1]s %[3]s\n...\n", info.Name, results,
			strings.Join(operands[info.NumDefs:], ", "))
	}
	executed := 0
	for _, timeline := range passtest.RecordTimelines(t, text.String(), "-mtriple=amdgcn", "-mcpu=gfx90a", "-run-pass=none") {
		t.Run(timeline.FinalState.Name, func(t *testing.T) {
			if program, err := validate.InterpreterFor(timeline.Unit)(timeline.FinalState); err == nil &&
				equiv.Inspect(program, timeline.FinalState, input, 0, -1).Ended {
				executed++
			}
		})
	}
	t.Logf("%d opcodes executed", executed)
	if executed < 5000 {
		t.Error("expected at least 5000")
	}
}
