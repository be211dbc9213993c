package pipeline

import (
	"mirstep/mir"
	"mirstep/mir/target"
	"mirstep/mir/uniformity"
)

// A SIMTSubtarget is a Subtarget whose threads run in lockstep, as the lanes of a wave.
// Uniformity, blame and the warnings about lane reads are available only for one.
type SIMTSubtarget interface {
	// Uniformity returns the target's rules for the uniformity analysis of f.
	Uniformity(f *mir.Function) uniformity.Policy
	// ListLaneReads returns the instructions of f that broadcast the value of one lane, in layout order.
	ListLaneReads(f *mir.Function) []LaneReadSite
	// CostKind classifies an opcode.
	CostKind(target.Opcode) CostKind
}

// SIMTTerms are a target's names for the concepts of SIMTSubtarget.
type SIMTTerms struct {
	// VectorUnit and LaneRead name a VectorInstr and a LaneRead in messages.
	VectorUnit, LaneRead string
	// ScalarBank is the register bank of uniform values.
	ScalarBank target.RegBank
	// LaneReadOpcodes holds a substring of each opcode that ListLaneReads reports as inserted by the compiler.
	LaneReadOpcodes []string
}

// Terms returns the SIMTTerms of t, or generic ones if t is nil or has none.
func (t *Target) Terms() *SIMTTerms {
	if t == nil || t.SIMT == nil {
		return &SIMTTerms{VectorUnit: "vector", LaneRead: "lane read"}
	}
	return t.SIMT
}

// CostOf classifies an opcode. Every opcode is Free unless the unit has a SIMTSubtarget.
func (u *Unit) CostOf(opcode target.Opcode) CostKind {
	if subtarget, isSIMT := u.Subtarget.(SIMTSubtarget); isSIMT {
		return subtarget.CostKind(opcode)
	}
	return NoCost
}

// A CostKind is a kind of instruction that blame and comparisons count.
type CostKind int

// The cost kinds. NoCost is every other instruction, and also the number of counted kinds.
const (
	VectorInstr CostKind = iota
	LaneRead
	WaterfallLoop
	NoCost
)

// WaterfallRemarkName is the name of the Remark on each operand that a waterfall loop iterates over.
const WaterfallRemarkName = "waterfall"

// ListWaterfallOperands returns the registers that the waterfall loops of step id iterate over.
func (t *Timeline) ListWaterfallOperands(id StepID) (operands []target.Reg) {
	for _, note := range t.Notes(id) {
		if note.Remark.Name == WaterfallRemarkName {
			operands = append(operands, note.Operand.Reg())
		}
	}
	return operands
}
