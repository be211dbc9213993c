package tracer

// The numbering of unnamed values, attribute groups and metadata.
//
// LLVM numbers the whole module for each function that it prints, which takes quadratic time. The print cache does the same in a
// small module. In a larger one it keeps a numbering until a module pass changes something, and new metadata gets the next numbers.

// maxRenumberedFunctionCount is the number of function definitions up to which a module is small.
const maxRenumberedFunctionCount = 40

// The offsets in a ModuleSlotTracker, and in its SlotTracker.
const (
	trackerModuleOffset   = 0x18
	trackerFunctionOffset = 0x20
	trackerMachineOffset  = 0x28
	// initializesAllMetadataOffset is that of the flag without which SlotTracker::processFunction numbers a function's metadata.
	initializesAllMetadataOffset = 0x19
	// pendingModuleOffset is that of the pointer that SlotTracker clears once it has numbered the module.
	pendingModuleOffset = 8
)

// A slotTracker manages the print cache's ModuleSlotTracker.
type slotTracker struct {
	// address is that of the object, or 0 before it is first constructed. module is 0 if its numbering is discarded.
	address, module uint64
	// function is the one whose values are numbered, or 0.
	function uint64
	// isInitialized is true once the module has been numbered.
	isInitialized bool
}

func (s *slotTracker) discard() { s.module = 0 }

// prepareSlots returns the calls that make the slot tracker ready for the llvm::Function at function, whose IR may have changed.
func (c *printCache) prepareSlots(t *task, function uint64) (calls []call, err error) {
	s, m := &c.slots, c.memory
	module := m.readWord(function + irParentOffset)
	if s.module != 0 && m.readWord(s.address+trackerModuleOffset) != s.module {
		return nil, UnavailableError("the layout of this compiler's ModuleSlotTracker is unknown")
	}
	if s.module == module && !c.ir.isSmallModule(m, module) {
		if machine := m.readWord(s.address + trackerMachineOffset); !s.isInitialized && m.readWord(machine+pendingModuleOffset) == 0 {
			s.isInitialized, c.writes = true, append(c.writes, write{machine + initializesAllMetadataOffset, []byte{0}})
		}
		// incorporateFunction does nothing for the function that it was last called with.
		if m.readWord(s.address+trackerFunctionOffset) == function {
			c.writes = append(c.writes, newWordWrite(s.address+trackerFunctionOffset, module))
		}
	} else {
		if s.address != 0 {
			calls = append(calls, call{m.readVirtualFunction(s.address, 0), s.address})
		}
		*s = slotTracker{address: t.process.scratch.data + scratchTrackerOffset, module: module}
		calls = append(calls, call{c.llvm.constructSlotTracker, s.address, module, 1})
	}
	s.function = function
	return append(calls, call{c.llvm.incorporateFunction, s.address, function}), nil
}
