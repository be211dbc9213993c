// Package mips assembles the MIPS target from its subpackages, for the target table in main.go.
package mips

import (
	"mirstep/mips/isa"
	"mirstep/mips/longbranch"
	"mirstep/pipeline"
	"mirstep/pipeline/passes/peephole"
	"mirstep/pipeline/passes/replacetail"
	"mirstep/pipeline/passes/taildup"
	"mirstep/pipeline/passes/unreachable"
)

// peephole-opt finds its hooks by type assertion, so a missing method would otherwise show only at run time.
var _ peephole.Target = (*isa.Subtarget)(nil)

// Target describes MIPS and lists its built-in passes.
var Target = &pipeline.Target{
	Architectures: []string{"mips", "mipsel", "mipseb", "mips64", "mips64el", "mips64eb", "mipsn32", "mipsn32el", "mipsr6", "mipsr6el",
		"mipsisa32r6", "mipsisa32r6el", "mips64r6", "mips64r6el", "mipsisa64r6", "mipsisa64r6el", "mipsn32r6", "mipsn32r6el"},
	CPUs:         isa.CPUs,
	Attributes:   [][2]string{{`"mips16"`, "+mips16"}, {`"nomips16"`, "-mips16"}, {`"micromips"`, "+micromips"}, {`"nomicromips"`, "-micromips"}},
	NewSubtarget: isa.NewSubtarget,
	Passes: []*pipeline.Pass{
		longbranch.Pass,
		taildup.EarlyPass,
		peephole.Pass,
		unreachable.Pass,
		taildup.LatePass,
		replacetail.Pass,
	},
}
