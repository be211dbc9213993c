package mir

import (
	"iter"

	"mirstep/mir/target"
)

// An EventKind is a kind of Event, or a union of kinds.
type EventKind uint8

// The kinds of event.
const (
	InstrCreated EventKind = 1 << iota
	InstrErased
	RegCreated
	RegReplaced // Replacement replaced Reg in all operands
	RegClassChanged
	BlockCreated
	BlockDeleted
	EdgesChanged

	BlockEvents = BlockCreated | BlockDeleted | EdgesChanged
	AllEvents   = ^EventKind(0)
)

// eventKinds maps each kind of edit to the event that it can represent.
var eventKinds = [256]EventKind{editInsert: InstrCreated, editUnlink: InstrErased, editNewReg: RegCreated, editReplacedReg: RegReplaced,
	editRegInfo: RegClassChanged, editNewBlock: BlockCreated, editEraseBlock: BlockDeleted, editSuccs: EdgesChanged}

// An Event is the creation, replacement or erasure of an instruction, register or block, or a change of class or edges.
type Event struct {
	Kind             EventKind
	Offset           JournalOffset // the state before the event
	Instr            InstrID
	Opcode           target.Opcode // of a created instruction
	Reg, Replacement target.Reg
	Info             RegInfo // a register's new class or bank
	Block            BlockID
	// A block is created with Number, after the block InsertedAfter.
	Number        BlockNumber
	InsertedAfter BlockID
	Succs         []Edge // a block's new successors
}

// isRelinkedBy reports whether the edit after offset at has the given kind and the same subject, so that the two are a move.
func (j *Journal) isRelinkedBy(at JournalOffset, kind editKind) bool {
	return at+1 < j.End() && j.edits[at+1].kind == kind && j.edits[at+1].subject == j.edits[at].subject
}

// Events yields the events of the given kinds between offsets from and to, in order.
func (j *Journal) Events(from, to JournalOffset, kinds EventKind) iter.Seq[Event] {
	return func(yield func(Event) bool) {
		for at := from; at < to; at++ {
			e := &j.edits[at]
			if eventKinds[e.kind]&kinds == 0 {
				continue
			}
			event := Event{Kind: eventKinds[e.kind], Offset: at}
			switch event.Kind {
			case InstrCreated:
				event.Instr, event.Opcode = InstrID(e.subject), target.Opcode(e.a)
			case InstrErased:
				if j.isRelinkedBy(at, editLink) {
					continue
				}
				event.Instr = InstrID(e.subject)
			case RegCreated:
				event.Reg = target.VirtualReg(int(e.subject))
			case RegClassChanged:
				if j.regs[e.valueIndex].Hint != j.regs[e.valueIndex+1].Hint {
					continue
				}
				event.Reg, event.Info = target.VirtualReg(int(e.subject)), j.regs[e.valueIndex+1]
			case RegReplaced:
				event.Reg, event.Replacement = target.Reg(e.subject), target.Reg(e.a)
			case BlockCreated:
				event.Block, event.InsertedAfter, event.Number = BlockID(e.subject), BlockID(e.a), BlockNumber(e.b)
			case BlockDeleted:
				if j.isRelinkedBy(at, editLinkBlock) {
					continue
				}
				event.Block = BlockID(e.subject)
			case EdgesChanged:
				event.Block, event.Succs = BlockID(e.subject), j.edges[e.valueIndex+1]
			}
			if !yield(event) {
				return
			}
		}
	}
}
