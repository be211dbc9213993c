package equiv

// The interface between a comparison and a target's interpreter.

import (
	"math"

	"mirstep/mir"
	"mirstep/mir/adt"
)

// MaxLanes is the maximum number of lanes that an interpreter may run.
const MaxLanes = 64

// An Interpreter compiles a function for execution, or returns why it cannot.
type Interpreter func(*mir.Function) (Program, error)

// A Program is an executable function. It is not safe for concurrent use.
type Program interface {
	Run(*Input, *Trace)
}

// Uncertainty is a set of reasons why a value may differ between two versions although both are correct.
// An interpreter always computes concrete bits. It also marks as unknown those that depend on a reason in Trace.Tracked.
type Uncertainty uint8

const (
	// Undefined values come from IMPLICIT_DEF, undef operands, and registers or stack objects that were never written.
	Undefined Uncertainty = 1 << iota
	// Misaligned marks the address of a changed access that lacks the alignment which its instruction assumes.
	Misaligned
	// InvalidInput marks what a changed memory access reads on an input that LLVM may assume never occurs, such as a data race.
	InvalidInput
	// Aliasing marks what a changed memory access shares with an access through another IR pointer.
	Aliasing
	// StackAddress marks the addresses of stack objects.
	StackAddress
	// FrameLowering aborts a run at a changed instruction of a prologue or a spill.
	FrameLowering
	// NoSemantics marks the results of a changed instruction that the interpreter does not model.
	NoSemantics
)

// A Trace holds the limits of one run and receives its results.
type Trace struct {
	// The run stops after MaxSteps or MaxEvents, after MaxIdleSteps without a first execution of an instruction,
	// and when each lane has made the Progress of Goal, if Goal is set.
	MaxSteps, MaxEvents, MaxIdleSteps int
	Goal                              *Trace
	Tracked                           Uncertainty
	// Changed holds the instructions that the other version does not have in the same form and order.
	Changed adt.BitSet
	// OtherCalls is the other version's OpaqueCalls on this input, as a set. An equal call has an equal result, so that is not unknown.
	OtherCalls map[uint64]bool
	Watch      *Watch

	Events     [MaxLanes][]Event
	EventCount int
	// Progress is the sum of the sizes of each lane's events.
	Progress [MaxLanes]int
	// OpaqueCalls has a hash of the opcode and inputs for each execution of a changed instruction without semantics.
	OpaqueCalls []uint64
	Steps       int
	// Ended is set by a return. Aborted is set when control flow, an address or a side effect depends on unknown bits.
	Ended, Aborted bool
	// FirstStep holds, by InstrID, the step at which an instruction first ran with an active lane, or 0.
	FirstStep []int32
	// LastEventStep is the step of the last event, and LastNewInstrStep the last step that first executed an instruction.
	LastEventStep, LastNewInstrStep int
	// Divergent is the first instruction that requires a uniform operand and got a divergent one.
	Divergent mir.InstrID
	// Origins holds the first instruction that made bits unknown, for each reason that can leave a comparison without a verdict.
	Origins map[Uncertainty]mir.InstrID
}

// A Watch requests one lane's values, up to the event with index Event. The run stops there, and never aborts.
type Watch struct {
	Lane, Event int
	// Instr is the instruction of the event, with its Operands. It is NoInstr if the lane has fewer events.
	Instr    mir.InstrID
	Operands []NamedValue
	// Inputs are the argument registers.
	Inputs []NamedValue
	// Results holds the last result of each instruction, or the data that it stored.
	Results map[mir.InstrID]string
}

// A NamedValue is a formatted value with the name of its operand.
type NamedValue struct{ Name, Value string }

// reset prepares t for a run of f. It keeps the buffers, Changed and OtherCalls.
func (t *Trace) reset(f *mir.Function, maxSteps int, tracked Uncertainty) *Trace {
	for lane := range t.Events {
		t.Events[lane] = t.Events[lane][:0]
	}
	*t = Trace{MaxSteps: maxSteps, MaxEvents: math.MaxInt, MaxIdleSteps: maxSteps, Tracked: tracked, Changed: t.Changed, OtherCalls: t.OtherCalls,
		Events: t.Events, OpaqueCalls: t.OpaqueCalls[:0], FirstStep: append(t.FirstStep[:0], make([]int32, f.InstrLimit())...)}
	return t
}

// AddEvent appends an event to a lane.
func (t *Trace) AddEvent(lane int, e Event) {
	t.Events[lane] = append(t.Events[lane], e)
	t.Progress[lane] += int(e.Size)
	t.EventCount, t.LastEventStep = t.EventCount+1, t.Steps+1
}

// AddOrigin records that instruction i made bits unknown for one reason.
func (t *Trace) AddOrigin(reason Uncertainty, i mir.InstrID) {
	if t.Origins == nil {
		t.Origins = map[Uncertainty]mir.InstrID{}
	}
	if t.Origins[reason] == mir.NoInstr {
		t.Origins[reason] = i
	}
}

// Abort stops the run, unless it is watched.
func (t *Trace) Abort() { t.Aborted = t.Watch == nil }

// IsInterrupted reports whether the run must stop before its next instruction.
func (t *Trace) IsInterrupted() bool {
	return t.Aborted || t.Watch != nil && t.Watch.Instr != mir.NoInstr
}

// IsAtLimit reports whether the run must stop before its next block.
func (t *Trace) IsAtLimit() bool {
	if t.IsInterrupted() || t.Steps >= t.MaxSteps || t.EventCount >= t.MaxEvents || t.Steps-t.LastNewInstrStep >= t.MaxIdleSteps {
		return true
	}
	if t.Goal == nil {
		return false
	}
	for lane, progress := range t.Progress {
		if progress < t.Goal.Progress[lane] {
			return false
		}
	}
	return true
}

func (t *Trace) findBusiestLane() (lane int) {
	for other := range t.Events {
		if len(t.Events[other]) > len(t.Events[lane]) {
			lane = other
		}
	}
	return lane
}
