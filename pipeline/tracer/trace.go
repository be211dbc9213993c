// Package tracer runs a compiler under ptrace and records each edit that a machine pass makes, with its C++ call stack.
//
// It needs no patch, plugin or debug build. Breakpoints on LLVM's editing functions say when and where the code changes, a scan
// of the compiler's memory finds the edits that were inlined, and all text comes from LLVM's own printer, which the tracer calls
// in the child. The result is a [PassTrace], which is plain data. Tracing works on Linux x86-64 only.
package tracer

import (
	"fmt"

	"mirstep/pipeline/tracer/symbols"
)

// An InstrID identifies a MachineInstr from its creation to its deletion, even if its address is reused.
// The instructions of PassTrace.Before have the IDs from 1, in layout order.
type InstrID int32

// A BlockID identifies a MachineBasicBlock, whatever its number. The blocks of PassTrace.Before have the IDs from 1, in layout order.
type BlockID int32

// A CallID is an index into PassTrace.Calls.
type CallID int32

// NoCall is the call of an edit that only the memory scan found.
const NoCall CallID = -1

// A Pass identifies a machine pass.
type Pass struct {
	// Argument is its name for -run-pass, such as "machine-sink". It is empty for a pass that is not registered.
	Argument string
	// Name is the result of Pass::getPassName, or the class name under the new pass manager.
	Name string
}

// String returns the argument of the pass, or its name if it has none.
func (p Pass) String() string {
	if p.Argument == "" {
		return p.Name
	}
	return p.Argument
}

// A Run identifies one execution of a pass on a function.
type Run struct {
	// Function is the name in the IR. FunctionOccurrence counts the compilations of that name from 1, as in a HIP build.
	Function           string
	FunctionOccurrence int
	Pass               Pass
	// PassOccurrence counts the runs of Pass on this compilation of the function, from 1. As in a log, it includes those of an
	// unregistered pass with the same Name, such as the first of MIPS's instruction selectors.
	PassOccurrence int
}

// A PassTrace is everything that one run of a pass did.
type PassTrace struct {
	Run
	// Before and After are the function as MachineFunction::print shows it, without slot indexes.
	// After is empty if the pass did not return.
	Before, After string
	// Edits, applied to Before in order, give After.
	Edits []Edit
	// Steps partition Edits.
	Steps []Step
	// Calls is the call tree above the edits. Calls[0] is the entry point of the pass, and a caller precedes its callees.
	Calls []Call
	// WatchedCall is the call that last changed the word of Request.Watch, or NoCall.
	WatchedCall CallID
	// Failure is set if the pass did not return.
	Failure *Failure
}

// An EditKind says what an Edit does, and which of its fields are set.
type EditKind uint8

const (
	// InsertInstr puts Instr, with Text and IsBundled, into Block after AfterInstr, or first if that is 0.
	// Instr may be one that an earlier step removed.
	InsertInstr EditKind = iota
	// RemoveInstr takes Instr out of its block.
	RemoveInstr
	// MoveInstr puts Instr into Block after AfterInstr, or first if that is 0.
	MoveInstr
	// ChangeInstr gives Instr a new Text and IsBundled. The class, bank or type of a register changes through the text of an
	// instruction that mentions it, so the edit may leave the instruction itself as it is.
	ChangeInstr

	// InsertBlock puts the empty Block after AfterBlock, or first if that is 0. Numbers holds its number.
	InsertBlock
	// RemoveBlock takes Block out of the function. Its instructions have been removed; edges and operands may still refer to it.
	RemoveBlock
	// MoveBlock puts Block after AfterBlock, or first if that is 0.
	MoveBlock
	// ChangeBlock gives Block the label, successors and live-ins in the lines of Text.
	ChangeBlock
	// RenumberBlocks applies all of Numbers at once. Later texts use the new numbers.
	RenumberBlocks

	// ChangeFunctionHeader replaces the lines before the first block by Text: properties, frame objects, jump tables,
	// the constant pool and the function's live-ins.
	ChangeFunctionHeader

	// The remaining kinds are decisions. They do not change the function.

	// AssignReg assigns the physical register named by Text to the virtual register Reg.
	AssignReg
	// UnassignReg evicts the virtual register Reg from the physical register named by Text.
	UnassignReg
	// SpillReg assigns a stack slot to the virtual register Reg.
	SpillReg
	// PushInstr adds Instr to the worklist of SIInstrInfo::moveToVALU.
	PushInstr
	// PopInstr is a call of SIInstrInfo::moveToVALUImpl on Instr.
	PopInstr
)

// An Edit is one change of the function, or one decision.
type Edit struct {
	Kind              EditKind
	Instr, AfterInstr InstrID
	Block, AfterBlock BlockID
	// Text is in the syntax of a dump. Every block that it names is in the function.
	Text string
	// IsBundled is true if Instr is bundled with its predecessor.
	IsBundled bool
	Numbers   []BlockNumber
	// Reg is the number of a virtual register, as in %5.
	Reg int32
	// Call is the innermost call that made the edit, or NoCall.
	Call CallID
	// Watch is set if the memory scan found the edit, and a watchpoint in another run can find its stack.
	Watch Watchpoint
}

// A Watchpoint names a word of an instruction or a block that an edit wrote, in terms that hold for every run of the same command.
type Watchpoint struct {
	// One of Instr and Block is set. Offset is within the object; an instruction's operands follow its fields.
	Instr  InstrID
	Block  BlockID
	Offset int32
	// The word was written between these two stops of the pass. Stop 0 is its start.
	FirstStop, LastStop int
}

// A BlockNumber gives a block the number by which texts name it.
type BlockNumber struct {
	Block  BlockID
	Number int32
}

// A Step is one transformation, such as one coalesced copy or one fold.
type Step struct {
	// Edits[First:End] belong to the step.
	First, End int
	// Name is the C++ function that made the step. It is empty if the memory scan found all of its edits.
	Name string
	// Callers names the functions that lead from the pass to Name, outermost first. Steps are grouped by them.
	Callers []string
	// Call is the call of the step's first edit that has one, or NoCall.
	Call CallID
	// Output is what the compiler printed to standard error during the step, or since the step before.
	Output string
}

// A Call is one invocation of a C++ function.
type Call struct {
	// Caller is NoCall for Calls[0].
	Caller CallID
	// Function is the start of the invoked function, and Site is the call instruction in the caller.
	Function, Site *Location
}

// A Location is an address in the compiler's code. Equal addresses of one trace share a Location.
type Location struct {
	// File is the base name of the executable or library, and Offset is the link-time address in it.
	File   string
	Offset uint64
	// Frames names the code at the address, with the innermost inlined function first. It has at least one element.
	Frames []symbols.Frame
}

// A Failure is a crash, a fatal error or an interruption within a pass.
type Failure struct {
	// Reason is such as "the compiler crashed with SIGSEGV".
	Reason string
	// IsHang is true if the tracer ended the pass, which would have gone on.
	IsHang bool
	// Call is the innermost call at the time, or NoCall.
	Call CallID
	// ReferencedInstrs holds the texts of the first few instructions that the registers and the stack point to, innermost first.
	ReferencedInstrs []string
	// Output is what the compiler printed after the last step.
	Output string
}

// Stack returns the frames of a call, innermost first and up to the entry point of the pass. It is empty for NoCall.
// A frame without a symbol is named by its file and offset.
func (t *PassTrace) Stack(id CallID) (frames []symbols.Frame) {
	if id == NoCall {
		return nil
	}
	frames = t.Calls[id].Function.appendFrames(frames)
	for call := t.Calls[id]; call.Caller != NoCall; call = t.Calls[call.Caller] {
		frames = call.Site.appendFrames(frames)
	}
	return frames
}

func (l *Location) appendFrames(frames []symbols.Frame) []symbols.Frame {
	for _, frame := range l.Frames {
		if frame.Function == "" {
			frame.Function = fmt.Sprintf("%s+%#x", l.File, l.Offset)
		}
		frames = append(frames, frame)
	}
	return frames
}
