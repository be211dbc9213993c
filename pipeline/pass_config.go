package pipeline

import (
	"slices"

	"mirstep/mir"
)

// A WorklistOrder determines which instruction a Worklist pops next.
type WorklistOrder uint8

// The worklist orders. LLVM's is FirstInFirstOut.
const (
	ReversePostOrder WorklistOrder = iota
	FirstInFirstOut
	LastInFirstOut
)

// WorklistOrders lists every WorklistOrder.
var WorklistOrders = []WorklistOrder{ReversePostOrder, FirstInFirstOut, LastInFirstOut}

var orderNames = []string{"rpo", "llvm", "lifo"}

// String returns the order's name for -order.
func (o WorklistOrder) String() string { return orderNames[o] }

// A PassConfig selects the behaviour of built-in passes. The zero value is the default.
type PassConfig struct {
	Order     WorklistOrder
	Bugs      []*Bug
	Numbering mir.Numbering
	// FlippedRegs names the registers for which the pass inverts its decision.
	FlippedRegs []string
}

// NewLLCConfig returns the configuration under which passes behave like llc 22.
func NewLLCConfig(passes []*Pass) PassConfig {
	return PassConfig{Order: FirstInFirstOut, Numbering: mir.AsLLC, Bugs: slices.DeleteFunc(AllBugs(passes), func(bug *Bug) bool { return bug.AffectedVersion != "" })}
}

// MatchesLLC reports whether passes behave like llc 22 under this configuration, apart from numbering.
func (c PassConfig) MatchesLLC(passes []*Pass) bool {
	return (c.Order == FirstInFirstOut || !hasWorklist(passes)) && len(c.FlippedRegs) == 0 &&
		!slices.ContainsFunc(AllBugs(passes), func(bug *Bug) bool { return slices.Contains(c.Bugs, bug) != (bug.AffectedVersion == "") })
}
