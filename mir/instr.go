package mir

import (
	"iter"
	"slices"

	"mirstep/mir/target"
)

// InstrFlags holds the flags that are written before an opcode, and BundledPred (MachineInstr::MIFlag).
type InstrFlags uint32

// BundledPred marks an instruction that is bundled with the one before it.
const BundledPred InstrFlags = 1 << 31

// instrFlagNames lists the flags in the order in which llc prints them.
var instrFlagNames = []string{"frame-setup", "frame-destroy", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc",
	"nuw", "nsw", "exact", "nofpexcept", "nomerge", "unpredictable", "noconvergent", "nneg", "disjoint", "nusw",
	"samesign", "inbounds", "lr-split"}

// InstrFlagsByName returns the flags with the given names, such as "nuw".
func InstrFlagsByName(names ...string) (flags InstrFlags) {
	for _, name := range names {
		flags |= 1 << slices.Index(instrFlagNames, name)
	}
	return flags
}

// Attrs holds everything in an instruction but its opcode and operands.
type Attrs struct {
	Flags       InstrFlags
	Annotations StringID // symbols, mmra, debug-instr-number and the like; in IR, the template
	DebugLoc    StringID
	MemOperands StringID
}

// InstrLimit returns one more than the highest InstrID, which is the length of a side table.
func (f *Function) InstrLimit() int { return len(f.instrs) }

// HasInstr reports whether i is in a block in this state.
func (f *Function) HasInstr(i InstrID) bool {
	return int(i) < len(f.instrs) && f.instrs[i].block != NoBlock
}

// BlockOf returns the block that contains i, or NoBlock if i is erased (MachineInstr::getParent).
func (f *Function) BlockOf(i InstrID) BlockID { return f.instrs[i].block }

// NextInstr returns the instruction after i in its block, or NoInstr.
func (f *Function) NextInstr(i InstrID) InstrID { return f.instrs[i].next }

// PrevInstr returns the instruction before i in its block, or NoInstr.
func (f *Function) PrevInstr(i InstrID) InstrID { return f.instrs[i].prev }

// Instrs yields the instructions of b. The loop may erase the current one.
func (f *Function) Instrs(b BlockID) iter.Seq[InstrID] { return f.instrsFrom(f.FirstInstr(b)) }

// InstrsAfter yields the instructions that follow i in its block. The loop may erase the current one.
func (f *Function) InstrsAfter(i InstrID) iter.Seq[InstrID] { return f.instrsFrom(f.NextInstr(i)) }

func (f *Function) instrsFrom(start InstrID) iter.Seq[InstrID] {
	return func(yield func(InstrID) bool) {
		for i := start; i != NoInstr; {
			next := f.NextInstr(i)
			if !yield(i) {
				return
			}
			i = next
		}
	}
}

// InstrsBefore yields the instructions that precede i in its block, nearest first.
func (f *Function) InstrsBefore(i InstrID) iter.Seq[InstrID] {
	return func(yield func(InstrID) bool) {
		for i := f.PrevInstr(i); i != NoInstr && yield(i); i = f.PrevInstr(i) {
		}
	}
}

// AllInstrs yields every instruction in layout order. The loop may erase the current one.
func (f *Function) AllInstrs() iter.Seq[InstrID] {
	return func(yield func(InstrID) bool) {
		for _, b := range f.Layout() {
			for i, next := f.blocks[b].first, NoInstr; i != NoInstr; i = next {
				next = f.instrs[i].next
				if !yield(i) {
					return
				}
			}
		}
	}
}

// InstrsInCreationOrder yields every instruction, oldest first.
func (f *Function) InstrsInCreationOrder() iter.Seq[InstrID] {
	return func(yield func(InstrID) bool) {
		for i := InstrID(1); int(i) < len(f.instrs); i++ {
			next := i
			if int(i) <= len(f.creationOrder) {
				next = f.creationOrder[i-1]
			}
			if f.HasInstr(next) && !yield(next) {
				return
			}
		}
	}
}

// ComesBefore reports whether a precedes b, in constant time. They must be in the same block.
func (f *Function) ComesBefore(a, b InstrID) bool { return f.positions[a] < f.positions[b] }

// Opcode returns the opcode of i.
func (f *Function) Opcode(i InstrID) target.Opcode { return f.instrs[i].opcode }

// Desc returns the descriptor of i's opcode (MachineInstr::getDesc). registerOpcode has already decoded it, which keeps Desc
// inlinable.
func (f *Function) Desc(i InstrID) *target.InstrDesc {
	return f.Target.CachedInstrDesc(f.instrs[i].opcode)
}

// registerOpcode must be called for each opcode that an instruction gets. It decodes and returns the descriptor.
func (f *Function) registerOpcode(opcode target.Opcode) *target.InstrDesc {
	f.seenOpcodes.add(opcode)
	return f.Target.InstrDesc(opcode)
}

// Attrs returns the flags, annotations, debug location and memory operands of i.
func (f *Function) Attrs(i InstrID) Attrs { return f.instrs[i].Attrs }

// Operands returns the operands of i, explicit definitions first. The slice is valid until the next edit.
func (f *Function) Operands(i InstrID) []Operand {
	in := &f.instrs[i]
	end := in.firstOperand + operandSlot(in.operandCount)
	return f.operands[in.firstOperand:end:end]
}

// Operand returns operand n of i (MachineInstr::getOperand).
func (f *Function) Operand(i InstrID, n int) Operand { return f.Operands(i)[n] }

// NumExplicitOperands returns the number of operands before the trailing implicit ones (MachineInstr::getNumExplicitOperands).
func (f *Function) NumExplicitOperands(i InstrID) int {
	operands := f.Operands(i)
	n := len(operands)
	for n > 0 && operands[n-1].Is(Implicit) {
		n--
	}
	return n
}

// Result returns the register that the first operand of i explicitly defines, or NoReg.
func (f *Function) Result(i InstrID) target.Reg {
	if operands := f.Operands(i); len(operands) > 0 && operands[0].Flags&(IsDef|Implicit) == IsDef {
		return operands[0].Reg()
	}
	return target.NoReg
}

// FindUseOperand returns the index of the first operand of i that reads r or an overlapping register, or -1
// (MachineInstr::findRegisterUseOperandIdx).
func (f *Function) FindUseOperand(i InstrID, r target.Reg) int { return f.findRegOperand(i, r, 0) }

// FindDefOperand returns the index of the first operand of i that writes r or an overlapping register, or -1
// (MachineInstr::findRegisterDefOperandIdx).
func (f *Function) FindDefOperand(i InstrID, r target.Reg) int { return f.findRegOperand(i, r, IsDef) }

func (f *Function) findRegOperand(i InstrID, r target.Reg, def RegFlags) int {
	for n, o := range f.Operands(i) {
		if o.IsReg() && o.Flags&IsDef == def && (o.Reg() == r || !(o.Reg()|r).IsVirtual() && f.Target.RegsOverlap(o.Reg(), r)) {
			return n
		}
	}
	return -1
}
