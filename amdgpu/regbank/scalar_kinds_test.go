package regbank_test

import (
	"regexp"
	"strings"
	"testing"

	"mirstep/fixtures/llvmtest"
	"mirstep/fixtures/passtest"
	"mirstep/fixtures/synthetic"
	"mirstep/mir/verify"
	"mirstep/pipeline"
)

// A scalar type follows "(" or "x ". The type of a constant, as in `G_CONSTANT i32 1`, does not.
var scalarPattern = regexp.MustCompile(`(\(|x )[sif](\d+[)>])`)

// recordTyped returns the timeline of each function of text, with each scalar type spelled with prefix, other than i1.
func recordTyped(t *testing.T, text, prefix, passes string) []*pipeline.Timeline {
	text = scalarPattern.ReplaceAllString(text, "${1}"+prefix+"$2")
	if prefix != "s" {
		text = strings.NewReplacer("("+prefix+"1)", "(i1)", "_ZERO_UNDEF", "_ZERO_POISON").Replace(text)
	}
	return passtest.RecordTimelines(t, text, "-as-llc", "-run-pass="+passes)
}

// The results for s32 are compared with llc's in llc_test.go.
func TestScalarKindsChangeOnlyTheSpelling(t *testing.T) {
	text := synthetic.GenerateGenericMIR(synthetic.CPUs[3], *firstSeed, 2**seedCount, synthetic.GenericConfig{Blocks: 2, Instrs: 4})
	countErrors := func(timeline *pipeline.Timeline) int {
		return len(verify.New(timeline.FinalState, timeline.Unit.Subtarget).VerifyFunction())
	}
	for _, passes := range []string{"regbankselect", "amdgpu-regbankselect,amdgpu-regbanklegalize"} {
		integers, floats := recordTyped(t, text, "i", passes), recordTyped(t, text, "f", passes)
		for n, untyped := range recordTyped(t, text, "s", passes) {
			name := passes + " on " + untyped.FinalState.Name
			if (untyped.Err == nil) != (integers[n].Err == nil) || (untyped.Err == nil) != (floats[n].Err == nil) {
				t.Errorf("%s: the errors are %v, %v with integers and %v with floats", name, untyped.Err, integers[n].Err, floats[n].Err)
			} else if untyped.Err != nil {
				continue
			}
			expected := scalarPattern.ReplaceAllString(passtest.FormatFunction(untyped.FinalState), "${1}i$2")
			// A memory operand that the pass creates has no kind.
			actual := regexp.MustCompile(`(load \((?:<\d+ x )?)s`).ReplaceAllString(passtest.FormatFunction(integers[n].FinalState), "${1}i")
			llvmtest.ExpectSameText(t, name, actual, strings.ReplaceAll(expected, "_ZERO_UNDEF", "_ZERO_POISON"))
			if countErrors(floats[n]) != countErrors(untyped) {
				t.Errorf("%s: with floats, the result is invalid:\n%s", name, passtest.FormatFunction(floats[n].FinalState))
			}
		}
	}
}
