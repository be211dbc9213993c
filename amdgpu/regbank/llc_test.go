package regbank_test

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"mirstep/fixtures/llvmtest"
	"mirstep/fixtures/passtest"
	"mirstep/fixtures/synthetic"
	"mirstep/pipeline"
	"mirstep/pipeline/validate"
)

const (
	regBankSelectFlag   = "-run-pass=regbankselect"
	regBankLegalizeFlag = "-run-pass=amdgpu-regbankselect,amdgpu-regbanklegalize"
)

var (
	firstSeed = flag.Int("seed", 0, "the first seed of generated functions")
	seedCount = flag.Int("seeds", 100, "how many functions to generate for each CPU")
)

// forEachCPU runs test in parallel for each generator CPU, with a separate range of seeds for each.
func forEachCPU(t *testing.T, test func(t *testing.T, cpu synthetic.CPU, seed int)) {
	llvmtest.RequireLLC(t)
	for n, cpu := range synthetic.CPUs {
		t.Run(cpu.Name, func(t *testing.T) {
			t.Parallel()
			test(t, cpu, *firstSeed+n**seedCount)
		})
	}
}

func TestGeneratedMIRMatchesLLC(t *testing.T) {
	forEachCPU(t, func(t *testing.T, cpu synthetic.CPU, seed int) {
		mixed := synthetic.GenerateGenericMIR(cpu, seed, *seedCount, synthetic.GenericConfig{Blocks: 4, Instrs: 12})
		// These functions are short, because amdgpu-regbanklegalize aborts at the first instruction without a rule.
		short := synthetic.GenerateGenericMIR(cpu, seed, 4**seedCount, synthetic.GenericConfig{Blocks: 2, Instrs: 4})
		plain := synthetic.GenerateGenericMIR(cpu, seed, *seedCount/4,
			synthetic.GenericConfig{Blocks: 10, Instrs: 20, BasicOpcodesOnly: true})
		for _, run := range [][]string{{mixed, regBankSelectFlag},
			{mixed, regBankSelectFlag, "-amdgpu-use-divergent-register-indexing"}, {short, regBankLegalizeFlag}, {plain, regBankLegalizeFlag}, {plain, regBankLegalizeFlag, "-O0"}} {
			if passtest.CompareWithLLC(t, run[0], append(cpu.Flags(), run[1:]...)...).Compared < *seedCount/4 {
				t.Errorf("%v: too few functions ran to completion for a comparison", run[1:])
			}
		}
	})
}

func TestAnyExtToS16OfBooleanTruncatedFromS64(t *testing.T) {
	text := `---
name: f
legalized: true
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $sgpr0_sgpr1
    %0:_(s64) = COPY $sgpr0_sgpr1
    %1:_(s1) = G_TRUNC %0
    %2:_(s16) = G_ANYEXT %1
    S_ENDPGM 0, implicit %2
...
`
	if passtest.CompareWithLLC(t, text, "-mtriple=amdgcn", "-mcpu=gfx900", regBankLegalizeFlag).Compared != 1 {
		t.Error("the function was not compared")
	}
}

func TestCompiledCodeMatchesLLC(t *testing.T) {
	forEachCPU(t, func(t *testing.T, cpu synthetic.CPU, seed int) {
		text := llvmtest.MustRunLLC(t, synthetic.GenerateIR(uint64(seed), *seedCount/10, 30, true),
			append(cpu.Flags(), "-x", "ir", "-global-isel", "-stop-before=regbankselect")...)
		for _, passFlag := range []string{regBankSelectFlag, regBankLegalizeFlag} {
			passtest.CompareWithLLC(t, llvmtest.MakeParsable(text), append(cpu.Flags(), passFlag)...)
		}
	})
}

func TestOutputVerifiesAndStepsReplay(t *testing.T) {
	cpu := synthetic.CPUs[8]
	text := synthetic.GenerateGenericMIR(cpu, *firstSeed, 3**seedCount, synthetic.GenericConfig{Blocks: 3, Instrs: 5})
	for _, passFlag := range []string{regBankSelectFlag, regBankLegalizeFlag} {
		var results strings.Builder
		for _, timeline := range passtest.RecordTimelines(t, text, passFlag) {
			if timeline.Err != nil {
				continue
			}
			for _, finding := range validate.Verify(timeline, func(pipeline.StepID) bool { return true }).Findings {
				t.Error(validate.NewFindingError(timeline, finding))
			}
			if !timeline.NewCursor().Seek(timeline.Last()).IsIdenticalTo(timeline.FinalState) ||
				!passtest.UndoAllSteps(timeline).IsIdenticalTo(timeline.Input()) {
				t.Errorf("%s: replaying or undoing the steps does not reproduce the final state or the input", timeline.FinalState.Name)
			}
			results.WriteString(passtest.FormatFunction(timeline.FinalState))
		}
		llvmtest.MustAccept(t, llvmtest.LLCCommand(results.String(), append(cpu.Flags(), "-run-pass=none")...))
	}
}

// wrapInFunction returns a MIR function with instrs, which can use the VGPRs %0 (s32) and %1 (s64), and the SGPR %2 (s32).
func wrapInFunction(instrs ...string) string {
	return "---\nname: f\nlegalized: true\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    liveins: $vgpr0, $vgpr2_vgpr3, $sgpr0\n    " + strings.Join(slices.Concat(
		[]string{"%0:_(s32) = COPY $vgpr0", "%1:_(s64) = COPY $vgpr2_vgpr3",
			"%2:_(s32) = COPY $sgpr0"}, instrs, []string{"S_ENDPGM 0"}), "\n    ") + "\n...\n"
}

func TestUnsupportedInputErrors(t *testing.T) {
	for _, c := range []struct{ text, passFlag, expected string }{
		{strings.Replace(wrapInFunction(), "legalized: true\n", "", 1), regBankSelectFlag,
			"in.mir:2:7: @f: regbankselect requires legalized MIR"},
		{strings.Replace(wrapInFunction(), "legalized: true\n", "", 1), regBankLegalizeFlag, "amdgpu-regbankselect requires legalized MIR"},
		{wrapInFunction("%3:_(s32) = G_SDIV %0, %2"), regBankSelectFlag,
			"in.mir:11:5: @f: LLVM 22's regbankselect has no mapping for G_SDIV (s32 ← s32, s32)"},
		{wrapInFunction("$sgpr0 = COPY %0"), regBankSelectFlag, "a COPY from vgpr to sgpr is illegal"},
		{wrapInFunction("%3:_(s32) = G_MUL %2, %2"), regBankLegalizeFlag,
			"has no rule for a uniform G_MUL (s32 ← s32, s32); it has rules for divergent s32"},
		{wrapInFunction("%3:_(s32) = G_INTRINSIC intrinsic(@llvm.amdgcn.rcp), %0"), regBankLegalizeFlag,
			"has no rule for amdgcn.rcp (s32 ← s32)"},
		{wrapInFunction("%3:_(s32) = G_ADD %0, %2"), "-run-pass=amdgpu-regbanklegalize", "%3 has no register bank"},
	} {
		timeline := passtest.RecordTimelines(t, c.text, "-mcpu=gfx900", c.passFlag)[0]
		if got := fmt.Sprint(timeline.Err); !strings.Contains(got, c.expected) {
			t.Errorf("got %s\nexpected %s", got, c.expected)
		} else if strings.Contains(c.expected, "has no") && timeline.Step(timeline.Last()).Instr != 4 {
			t.Errorf("%s: the last step does not refer to the unsupported instruction", c.expected)
		}
	}
}
