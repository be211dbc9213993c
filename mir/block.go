package mir

import (
	"slices"
	"strings"

	"mirstep/mir/format"
	"mirstep/mir/target"
)

// A Block is a basic block (MachineBasicBlock). Each state has its own Preds. The other slices are shared between states, and
// never modified in place.
type Block struct {
	Number  BlockNumber
	size    int32 // number of instructions
	Succs   []Edge
	Preds   []BlockID
	LiveIns []LiveIn

	Label             StringID // the text after "bb.N": the IR block's name and the attributes
	first, last       InstrID
	prev, next        BlockID // neighbors in the layout
	isErased          bool
	hasSuccessorsLine bool // the input had a successors line
}

// A BlockNumber is the N of bb.N. Unlike a BlockID, it can differ between states.
type BlockNumber int32

func (n BlockNumber) String() string { return string(n.Append(make([]byte, 0, 16))) }

// Append appends the result of String to buf.
func (n BlockNumber) Append(buf []byte) []byte {
	return format.AppendInt32(append(buf, "bb."...), int32(n))
}

// An Edge is an entry of a block's successor list.
type Edge struct {
	To          BlockID
	Probability BranchProbability
}

// A LiveIn is a physical register that holds a value on entry to a block.
type LiveIn struct {
	Reg      target.Reg
	LaneMask uint64
}

// AllLanes is the lane mask of a whole register.
const AllLanes = ^uint64(0)

// Layout returns the blocks in layout order. The first is the entry block.
// The first call after a block is created or erased updates a cache, so call Layout before sharing the state between goroutines.
func (f *Function) Layout() []BlockID {
	if f.isLayoutStale {
		f.rebuildLayout()
	}
	return f.layout
}

// Block returns block b, which the caller must not modify.
func (f *Function) Block(b BlockID) *Block { return &f.blocks[b] }

// NextBlock returns the layout successor of b, or NoBlock.
func (f *Function) NextBlock(b BlockID) BlockID { return f.blocks[b].next }

// PrevBlock returns the layout predecessor of b, or NoBlock. For an erased block, it returns the last one that b had.
func (f *Function) PrevBlock(b BlockID) BlockID { return f.blocks[b].prev }

// HasBlock reports whether b exists in this state.
func (f *Function) HasBlock(b BlockID) bool {
	return b != NoBlock && int(b) < len(f.blocks) && !f.blocks[b].isErased
}

// IsInputBlock reports whether b was parsed from the input, and not created by a pass.
func (f *Function) IsInputBlock(b BlockID) bool { return int(b) < f.inputBlockLimit }

// BlockLimit returns one more than the highest BlockID, which is the length of a side table.
func (f *Function) BlockLimit() int { return len(f.blocks) }

// FirstInstr returns the first instruction of b, or NoInstr.
func (f *Function) FirstInstr(b BlockID) InstrID { return f.blocks[b].first }

// LastInstr returns the last instruction of b, or NoInstr.
func (f *Function) LastInstr(b BlockID) InstrID { return f.blocks[b].last }

// BlockSize returns the number of instructions in b.
func (f *Function) BlockSize(b BlockID) int { return int(f.blocks[b].size) }

// FirstTerminator returns the first terminator of b, or NoInstr (MachineBasicBlock::getFirstTerminator).
func (f *Function) FirstTerminator(b BlockID) InstrID {
	first := NoInstr
	for i := f.BundleStart(f.LastInstr(b)); i != NoInstr; i = f.BundleStart(f.PrevInstr(i)) {
		if f.BundleHasFlag(i, target.Terminator) {
			first = i
		} else if !f.Opcode(i).IsDebug() {
			break
		}
	}
	return first
}

// A BlockAttribute is an attribute in a block's label, or a suffix that several attributes share.
type BlockAttribute string

// The attributes that passes test.
const (
	AddressTaken              BlockAttribute = "block-address-taken"
	IRAddressTaken            BlockAttribute = "ir-block-address-taken"
	LandingPad                BlockAttribute = "landing-pad"
	InlineAsmBrIndirectTarget BlockAttribute = "inlineasm-br-indirect-target"
)

// splitLabel returns the IR name and the attribute list of b's label.
func (f *Function) splitLabel(b BlockID) (name, attributes string) {
	name, attributes, _ = strings.Cut(f.BlockLabel(b), "(")
	return strings.TrimRight(name, " "), strings.TrimSuffix(attributes, ")")
}

// HasBlockAttribute reports whether b's label has attribute.
func (f *Function) HasBlockAttribute(b BlockID, attribute BlockAttribute) bool {
	_, attributes := f.splitLabel(b)
	return strings.Contains(attributes, string(attribute))
}

// IsEHPadOrInlineAsmBrTarget reports whether b is a landing pad or an indirect target of INLINEASM_BR.
func (f *Function) IsEHPadOrInlineAsmBrTarget(b BlockID) bool {
	return f.HasBlockAttribute(b, LandingPad) || f.HasBlockAttribute(b, InlineAsmBrIndirectTarget)
}

// BlockByNumber returns the block with the given number, or NoBlock (MachineFunction::getBlockNumbered).
func (f *Function) BlockByNumber(number BlockNumber) BlockID {
	for _, b := range f.Layout() {
		if f.blocks[b].Number == number {
			return b
		}
	}
	return NoBlock
}

// HasSequentialBlockNumbers reports whether each block's number equals its index in the layout.
func (f *Function) HasSequentialBlockNumbers() bool {
	for n, b := range f.Layout() {
		if f.blocks[b].Number != BlockNumber(n) {
			return false
		}
	}
	return true
}

// SuccessorIndex returns the index of the first edge to to in the successor list of from, or -1.
func (f *Function) SuccessorIndex(from, to BlockID) int {
	return slices.IndexFunc(f.blocks[from].Succs, func(edge Edge) bool { return edge.To == to })
}

// HasEdge reports whether to is a successor of from (MachineBasicBlock::isSuccessor).
func (f *Function) HasEdge(from, to BlockID) bool { return f.SuccessorIndex(from, to) >= 0 }
