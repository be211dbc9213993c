package regbank_test

// LLVM prints uniformity reports in the order of a hash table of pointers, so only the sets of divergent values are recorded.

import (
	"slices"
	"strings"
	"testing"

	"mirstep/fixtures/llvmtest"
)

// queryMachineUniformity returns the divergent registers and branches that llc reports for text, one on each line.
func queryMachineUniformity(t *testing.T, text string, flags []string) llvmtest.ExpectedText {
	t.Helper()
	const kind = "divergent registers"
	return llvmtest.QueryTexts(t, llvmtest.LLCCommand(text, flags...), kind, func(result llvmtest.Result) map[string]string {
		return map[string]string{kind: strings.Join(parseDivergentValues(result.Stderr), "\n")}
	})[kind]
}

// queryIRUniformity returns the values that opt reports as divergent in ir, each prefixed with the name of its function.
func queryIRUniformity(t *testing.T, ir string, flags []string) map[string]bool {
	t.Helper()
	command := llvmtest.Command{Program: "opt-22",
		Args: slices.Concat(flags, []string{"-passes=print<uniformity>", "-disable-output"}), Input: ir}
	return llvmtest.Query(t, command, "divergent values", func(result llvmtest.Result) map[string]bool {
		result.RequireSuccess(t, command)
		isDivergent := map[string]bool{}
		function := ""
		for line := range strings.Lines(result.Stderr) {
			if match := irFunctionPattern.FindStringSubmatch(line); match != nil {
				function = match[1]
			} else if match := irValuePattern.FindStringSubmatch(strings.TrimSpace(line)); match != nil {
				isDivergent[function+match[1]] = true
			}
		}
		return isDivergent
	})
}
