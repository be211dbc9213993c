package longbranch

import (
	"mirstep/mips/isa"
	"mirstep/mir"
	"mirstep/pipeline"
)

// ComputeOffsetPanel returns the offset panel of f without using cached block sizes.
func ComputeOffsetPanel(t *pipeline.Timeline, f *mir.Function) pipeline.Panel {
	return (&blockInfoCache{f: f, st: t.Unit.Subtarget.(*isa.Subtarget)}).buildPanel(mir.NoBlock)
}
