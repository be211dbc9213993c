package sgprcopies

import "mirstep/mir"

// allocatorModel models LLVM's instruction allocator, which gives a new instruction the memory of the most recently erased one.
// An address is identified by the first instruction that had it.
type allocatorModel struct {
	// Instructions with an ID below firstTracked were created before any was erased. addresses holds the addresses of the others.
	firstTracked        mir.InstrID
	addresses, freeList []mir.InstrID
}

// allocateNewInstrs assigns addresses to the instructions that were created since the last call.
func (a *allocatorModel) allocateNewInstrs(f *mir.Function) {
	if a.firstTracked == mir.NoInstr {
		a.firstTracked = mir.InstrID(f.InstrLimit())
	}
	for i := a.firstTracked + mir.InstrID(len(a.addresses)); int(i) < f.InstrLimit(); i++ {
		if last := len(a.freeList) - 1; last < 0 {
			a.addresses = append(a.addresses, i)
		} else {
			a.addresses, a.freeList = append(a.addresses, a.freeList[last]), a.freeList[:last]
		}
	}
}

// release adds the address of the erased instruction i to the free list.
func (a *allocatorModel) release(f *mir.Function, i mir.InstrID) {
	a.allocateNewInstrs(f)
	a.freeList = append(a.freeList, a.addressOf(i))
}

func (a *allocatorModel) addressOf(i mir.InstrID) mir.InstrID {
	if i < a.firstTracked {
		return i
	}
	return a.addresses[i-a.firstTracked]
}
