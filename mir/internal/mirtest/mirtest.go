// Package mirtest builds and edits functions for the tests of mir, mir/analysis and mir/diff.
package mirtest

import (
	"math/rand/v2"
	"slices"
	"testing"

	"mirstep/amdgpu/isa"
	"mirstep/fixtures/synthetic"
	"mirstep/mir"
	"mirstep/mir/source"
	"mirstep/mir/target"
	"mirstep/pipeline"
)

// GFX900 returns the target description of gfx900.
func GFX900(t testing.TB) *target.Target {
	st, err := isa.NewSubtarget(pipeline.TargetMachine{CPU: source.LocatedString{Value: "gfx900"}})
	if err != nil {
		t.Fatal(err)
	}
	return st.Description()
}

// ParseFunction parses the first function of text for gfx900.
func ParseFunction(t testing.TB, text string) *mir.Function {
	file, err := mir.ParseFile(&source.Buffer{Text: text})
	if err != nil {
		t.Fatal(err)
	}
	f, err := file.Functions[0].Parse(GFX900(t), mir.AsWritten)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

// GenerateFunction returns a synthetic function of about size instructions.
func GenerateFunction(t testing.TB, seed, size int) *mir.Function {
	return ParseFunction(t, synthetic.GenerateSGPRCopies(synthetic.CPUs[3], seed, 1, size))
}

// ApplyRandomEdit makes one edit of any kind, without regard to what the code means.
func ApplyRandomEdit(e *mir.Editor, random *rand.Rand) {
	instrs := slices.Collect(e.AllInstrs())
	i, other := instrs[random.IntN(len(instrs))], instrs[random.IntN(len(instrs))]
	reg, ref := target.VirtualReg(random.IntN(e.NumVirtRegs())), mir.OperandRef{Instr: i, Index: random.IntN(len(e.Operands(i)))}
	switch random.IntN(10) {
	case 0:
		e.Insert(e.InsertPointBefore(i), mir.Attrs{}, target.COPY, mir.Def(e.NewReg(e.RegClass(reg))), mir.Use(reg))
	case 1:
		e.Erase(i)
	case 2:
		e.Move(i, e.InsertPointAfter(other))
	case 3:
		e.SetOperand(ref, []mir.Operand{mir.Use(reg), mir.Def(reg), mir.Imm(4)}[random.IntN(3)])
	case 4:
		e.AddOperand(i, mir.Use(reg))
	case 5:
		if len(e.Operands(i)) > 1 {
			e.RemoveOperand(ref)
		}
	case 6:
		e.ReplaceRegWith(reg, e.NewReg(e.RegClass(reg)))
	case 7:
		e.SetRegClass(reg, e.RegClass(target.VirtualReg(0)))
	case 8:
		e.SetOpcode(i, target.KILL)
	case 9:
		block := e.BlockOf(i)
		rest := e.NewBlockAfter(block)
		e.TransferSuccessorsAndUpdatePHIs(block, rest)
		e.SpliceTail(i, rest)
		e.AddSuccessor(block, mir.Edge{To: rest, Probability: mir.ProbabilityOne})
	}
}
