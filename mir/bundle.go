package mir

// A bundle is a sequence of instructions that move together, such as a branch and its delay slot. Its first instruction is its
// head. An unbundled instruction counts as a bundle of one.

import (
	"iter"

	"mirstep/mir/target"
)

// IsBundledWithPred reports whether i is bundled with the preceding instruction (MachineInstr::isBundledWithPred).
func (f *Function) IsBundledWithPred(i InstrID) bool { return f.instrs[i].Flags&BundledPred != 0 }

// BundleStart returns the head of the bundle that contains i (getBundleStart).
func (f *Function) BundleStart(i InstrID) InstrID {
	for f.IsBundledWithPred(i) {
		i = f.PrevInstr(i)
	}
	return i
}

// NextBundle returns the head of the bundle after the one that contains i, or NoInstr.
func (f *Function) NextBundle(i InstrID) InstrID {
	for i = f.NextInstr(i); f.IsBundledWithPred(i); {
		i = f.NextInstr(i)
	}
	return i
}

// BundleInstrs yields the instructions of the bundle at head. The loop may erase the current one.
func (f *Function) BundleInstrs(head InstrID) iter.Seq[InstrID] {
	return func(yield func(InstrID) bool) {
		for i, end := head, f.NextBundle(head); i != end; {
			next := f.NextInstr(i)
			if !yield(i) {
				return
			}
			i = next
		}
	}
}

// BundleHasFlag reports whether any instruction of the bundle at head has any of flags (MachineInstr::hasProperty with
// AnyInBundle).
func (f *Function) BundleHasFlag(head InstrID, flags target.InstrDescFlags) bool {
	return f.BundleFlags(head)&flags != 0
}

// BundleFlags returns the union of the descriptor flags of the bundle at head.
func (f *Function) BundleFlags(head InstrID) (flags target.InstrDescFlags) {
	for i := head; i != NoInstr && (i == head || f.IsBundledWithPred(i)); i = f.instrs[i].next {
		flags |= f.Desc(i).Flags
	}
	return flags
}

// PrevNonDebugInstr returns the head of the last non-debug bundle before head, or NoInstr.
func (f *Function) PrevNonDebugInstr(head InstrID) InstrID {
	return f.findNonDebugAtOrBefore(f.PrevInstr(head))
}

// LastNonDebugInstr returns the head of the last non-debug bundle of b, or NoInstr (MachineBasicBlock::getLastNonDebugInstr).
func (f *Function) LastNonDebugInstr(b BlockID) InstrID {
	return f.findNonDebugAtOrBefore(f.LastInstr(b))
}

func (f *Function) findNonDebugAtOrBefore(i InstrID) InstrID {
	for i != NoInstr && (f.Opcode(i).IsDebug() || f.IsBundledWithPred(i)) {
		i = f.PrevInstr(i)
	}
	return i
}

// BundleWithPred bundles i with the preceding instruction (MachineInstr::bundleWithPred).
func (e *Editor) BundleWithPred(i InstrID) {
	if !e.IsBundledWithPred(i) {
		e.apply(edit{kind: editBundled, subject: int32(i)})
	}
}

// EraseBundle erases all instructions of the bundle at head.
func (e *Editor) EraseBundle(head InstrID) {
	for i := range e.BundleInstrs(head) {
		e.Erase(i)
	}
}
