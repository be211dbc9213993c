// Package amdgpu assembles the AMDGPU target from its subpackages, for the target table in main.go.
package amdgpu

import (
	"mirstep/amdgpu/interpreter"
	"mirstep/amdgpu/isa"
	"mirstep/amdgpu/regbank"
	"mirstep/amdgpu/sgprcopies"
	"mirstep/pipeline"
	"mirstep/pipeline/passes/peephole"
	"mirstep/pipeline/passes/replacetail"
	"mirstep/pipeline/passes/taildup"
	"mirstep/pipeline/passes/unreachable"
)

// peephole-opt finds its hooks by type assertion, so a missing method would otherwise show only at run time.
var (
	_ peephole.Target = (*isa.Subtarget)(nil)
	_ peephole.Folder = (*isa.Subtarget)(nil)
)

// Target describes AMDGPU and lists its built-in passes.
var Target = &pipeline.Target{
	Architectures:       []string{"amdgcn"},
	IsNewerArchitecture: isa.IsNewerArchitecture,
	CPUs:                isa.CPUs,
	NewSubtarget:        isa.NewSubtarget,
	Interpreter:         interpreter.Interpreter,
	SIMT:                &pipeline.SIMTTerms{VectorUnit: "VALU", LaneRead: "readfirstlane", ScalarBank: "sgpr", LaneReadOpcodes: []string{"READFIRSTLANE", "READANYLANE"}},
	RegBanks: []pipeline.RegBankNames{
		{Name: "sgpr", Aliases: []string{"scalar"}},
		{Name: "vgpr", Aliases: []string{"av", "VALU"}},
		{Name: "agpr"},
		{Name: "vcc"},
	},
	TranslatePassName: translatePassName,
	Passes: []*pipeline.Pass{
		regbank.MachineUniformityPrinter,
		regbank.RegBankSelect,
		regbank.AMDGPURegBankSelect,
		regbank.AMDGPURegBankLegalize,
		sgprcopies.Pass,
		taildup.EarlyPass,
		peephole.Pass,
		unreachable.Pass,
		taildup.LatePass,
		replacetail.Pass,
	},
}

// translatePassName implements pipeline.Target.TranslatePassName. Until LLVM 19, amdgpu-regbankselect was
// AMDGPU's subclass of regbankselect. Since LLVM 20 it is the pass that amdgpu-regbanklegalize follows.
func translatePassName(name string, majorVersion func() int, runsLater func(pass string) bool) string {
	const renamedIn = 20
	if name != "amdgpu-regbankselect" {
		return name
	}
	if version := majorVersion(); version != 0 && version < renamedIn || version == 0 && runsLater("instruction-select") && !runsLater("amdgpu-regbanklegalize") {
		return "regbankselect"
	}
	return name
}
