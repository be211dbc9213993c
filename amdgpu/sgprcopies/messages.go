package sgprcopies

// The templates of the causes that link one step to another.

import (
	"mirstep/mir/format"
	"mirstep/pipeline"
)

// newReason builds a Reason from a template. {it} is the instruction that is explained, and the other placeholders describe the
// step that caused it.
func newReason(text string) *pipeline.Reason {
	return &pipeline.Reason{Describe: func(t *pipeline.Timeline, subject string, causeStep pipeline.StepID) string {
		s, f := t.Step(causeStep), t.FinalState
		change := f.OpcodeName(s.Opcode)
		switch {
		case s.Rule == ruleFoldCopy:
			change = "COPY erased; uses of " + f.RegName(s.Reg) + " replaced by " + f.RegName(s.Result)
		case s.Rule == ruleSplit64:
			change += " → two halves"
		case s.NewOpcode != s.Opcode:
			change += " → " + f.OpcodeName(s.NewOpcode)
		}
		if s.Rule != ruleFoldCopy && s.Result != s.Reg {
			change += ", now " + f.RegName(s.Result)
		}
		return format.Expand(text, "{it}", subject, "{step}", t.FormatStepID(causeStep), "{subject}", t.FormatInstr(causeStep),
			"{reg}", f.RegName(s.Reg), "{change}", change, "{summary}", t.Summary(causeStep))
	}}
}

var (
	reasonScored              = newReason("{summary} (step {step})")
	reasonUnscored            = newReason("{subject} copies a physical VGPR or an AGPR to an SGPR, and such a copy is never scored (step {step})")
	reasonInputCopy           = newReason("the scalar {subject} had a VGPR input, for which this copy was inserted at step {step}")
	reasonSiblingMoved        = newReason("a sibling copy moved shared instructions to the VALU: {summary} (step {step})")
	reasonDependsOnScalarCopy = newReason("{it} depends on a copy that stays scalar: {summary} (step {step})")
	reasonReadsVGPR           = newReason("{it} reads {reg}, which became a VGPR at step {step} ({change})")
	reasonReadsSplitResult    = newReason("{it} reads {reg}, which was split for the VALU at step {step}")
	reasonPartOfSplit         = newReason("{it} computes a part of {subject}, which was split at step {step}")
	reasonReadsSCC            = newReason("{it} reads SCC, which became a lane mask at step {step} ({change})")
	reasonDefinesCarry        = newReason("{it} defines the carry-in of {subject}, which reads it from VCC since step {step}")
)
