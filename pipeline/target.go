package pipeline

import (
	"fmt"
	"sync"

	"mirstep/mir"
	"mirstep/mir/equiv"
	"mirstep/mir/source"
	"mirstep/mir/target"
	"mirstep/mir/verify"
)

// A Target describes one architecture, like llvm::Target. Package main passes the table of targets to the commands.
type Target struct {
	// Architectures are the first components of the target's triples. It is nil for the entry that holds the passes on LLVM IR.
	Architectures []string
	// IsNewerArchitecture reports whether a first component is one that a release after LLVMVersion added. It may be nil.
	IsNewerArchitecture func(architecture string) bool
	// CPUs returns the valid values of -mcpu.
	CPUs func() []string
	// Attributes pairs function attributes with the features that they imply, such as `"micromips"` with "+micromips".
	Attributes [][2]string
	// NewSubtarget returns an error with a source position for an unknown CPU or feature.
	NewSubtarget func(TargetMachine) (Subtarget, error)
	// Interpreter is nil if the target has none.
	Interpreter func(Subtarget) equiv.Interpreter
	// SIMT is set if the subtargets implement SIMTSubtarget.
	SIMT *SIMTTerms
	// RegBanks lists the register banks that the debugger shows in distinct colors.
	RegBanks []RegBankNames
	// TranslatePassName returns LLVM 22's name for a compiler's pass, where LLVM has reused name for another pass. It may be nil.
	// majorVersion returns the compiler's version, or 0 if that is unknown. runsLater reports whether a pass follows this one.
	TranslatePassName func(name string, majorVersion func() int, runsLater func(pass string) bool) string
	// Passes are in pipeline order.
	Passes []*Pass

	// subtargets caches subtargets by their formatted TargetMachine, since most functions of a file share one.
	subtargets sync.Map
}

// RegBankNames contains the name of a register bank, and the other words that denote it in MIR or in step descriptions.
type RegBankNames struct {
	Name    string
	Aliases []string
}

// A TargetMachine is what one function is compiled for, as flags and attributes specify it.
type TargetMachine struct {
	Triple      string
	CPU         source.LocatedString
	Features    []source.LocatedString // each "+name" or "-name"; later ones override earlier ones
	CallingConv string
	ABI         source.LocatedString
	PIC         bool
}

// A NewerCPUError is returned by Target.NewSubtarget for a CPU that a release after LLVMVersion added. Its code can be read, but
// has no description.
type NewerCPUError struct{ CPU string }

func (e NewerCPUError) Error() string {
	return fmt.Sprintf("the built-in passes follow LLVM %d, which does not have the CPU %s; `mirstep -- llc …` records your llc's passes", LLVMVersion, e.CPU)
}

// A Subtarget is a resolved TargetMachine, like TargetSubtargetInfo. A target's passes know its concrete type.
type Subtarget interface {
	verify.Rules
	// Description returns the tables of opcodes, registers and register classes.
	Description() *target.Target
	// String returns the CPU's name for display.
	String() string
	// ApplyParserFixups makes the changes, other than renumbering, that LLVM's MIR parser makes to a function.
	ApplyParserFixups(*mir.Editor)
	// MakeParsable rewrites what llc prints but its MIR parser rejects.
	MakeParsable(*mir.Editor)
}

// ResolveSubtarget returns the cached subtarget for m, like TargetMachine::getSubtargetImpl.
func (t *Target) ResolveSubtarget(m TargetMachine) (Subtarget, error) {
	key := fmt.Sprint(m.Triple, " ", m.CPU.Value, " ", m.CallingConv, " ", m.ABI.Value, m.PIC, JoinValues(m.Features))
	if st, found := t.subtargets.Load(key); found {
		return st.(Subtarget), nil
	}
	st, err := t.NewSubtarget(m)
	if err != nil {
		return nil, err
	}
	t.subtargets.Store(key, st)
	return st, nil
}
