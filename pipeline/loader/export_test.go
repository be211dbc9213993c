package loader_test

import (
	"bytes"
	"strings"
	"testing"

	"mirstep/fixtures"
	"mirstep/fixtures/llvmtest"
	"mirstep/fixtures/passtest"
	"mirstep/fixtures/synthetic"
	"mirstep/pipeline/loader"
)

func TestLLCAcceptsEveryExportedState(t *testing.T) {
	llvmtest.FindLLC(t)
	const twoFunctions = `# RUN: llc -mtriple=amdgcn -mcpu=gfx900 -run-pass=si-fix-sgpr-copies %s -o -
--- |
  define void @first() { ret void }
  define void @"it's second"() { ret void }
...
---
name: first
body: |
  bb.0:
    %0:vgpr_32 = COPY $vgpr0
    %1:sreg_32 = COPY %0
...
---
name: "it's second"
body: |
  bb.0:
...
`
	texts := []string{twoFunctions, synthetic.GenerateSGPRCopies(synthetic.CPUs[10], 3, 1, 30), synthetic.GenerateSGPRCopies(synthetic.CPUs[0], 4, 1, 30)}
	for _, example := range fixtures.All() {
		if !example.IsBug && strings.HasSuffix(example.Source.Name, ".mir") {
			texts = append(texts, example.Source.Text)
		}
	}
	for _, text := range texts {
		timeline := passtest.RecordTimelines(t, text)[0]
		for step := range timeline.Last() + 1 {
			var exported bytes.Buffer
			if err := loader.ExportMIR(timeline, &exported, step); err != nil {
				t.Fatal(err)
			}
			line, _, _ := strings.Cut(exported.String(), " %s")
			flags := strings.Fields(line[strings.Index(line, "llc"):])[1:]
			// A state on which llc triggers one of its bugs must itself be valid.
			if strings.Contains(line, "not --crash") {
				if _, diagnostics, _ := llvmtest.RunLLC(t, exported.String(), append(flags, "-disable-symbolication")...); !strings.Contains(diagnostics, "# After SI Fix SGPR copies") {
					t.Fatalf("@%s, step %d: %s\n%.500s", timeline.FinalState.Name, step, line, diagnostics)
				}
				continue
			}
			llvmtest.MustRunLLC(t, exported.String(), append(flags, "-verify-machineinstrs")...)
		}
	}
}
