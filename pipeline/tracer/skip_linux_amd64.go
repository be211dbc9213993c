package tracer

import "encoding/binary"

// Skipping the runs of the legacy pass manager that a request has no interest in, without stopping the compiler.

// skipTableSize is the size of scratch.skipTable. Its first word is the llvm::Function to skip. The PassIDs to skip follow, each at
// the index of its low 16 bits.
const skipTableSize = 8 + 8<<16

// skipCode runs in place of MachineFunctionPass::runOnFunction, with the table in r11. It ends with a breakpoint, which it jumps
// over if the table has the pass or the function.
var skipCode = []byte{
	0x48, 0x8b, 0x47, passIDOffset, // mov rax, [rdi+passIDOffset]
	0x44, 0x0f, 0xb7, 0xd0, // movzx r10d, ax
	0x4b, 0x39, 0x44, 0xd3, 0x08, // cmp [r11+r10*8+8], rax
	0x74, 0x06, // je done
	0x49, 0x39, 0x33, // cmp [r11], rsi
	0x74, 0x01, // je done
	int3,
}

// addSkippingBreakpoint creates and inserts the breakpoint on MachineFunctionPass::runOnFunction, which is at function.
func (p *process) addSkippingBreakpoint(t *task, function uint64) error {
	patcher, err := newPatcher(t, p.findMapping(function))
	if err != nil {
		return err
	}
	trampoline, err := patcher.createTrampoline(function)
	if err != nil {
		return err
	}
	thunk := append(binary.LittleEndian.AppendUint64([]byte{0x49, 0xbb}, p.scratch.skipTable), skipCode...) // mov r11, table
	b := &breakpoint{function: function, address: patcher.thunks.codeEnd + uint64(len(thunk)) - 1, trampoline: trampoline, hook: hookLegacyPass, isInserted: true}
	if err := patcher.divert(function, appendJump(thunk, trampoline)); err != nil {
		return err
	}
	p.breakpoints[b.address], p.breakpointsByHook[hookLegacyPass] = b, b
	return nil
}

// skipRuns makes the compiler pass over later runs on the llvm::Function at function, or of the pass with the given PassID.
func (p *process) skipRuns(scope SkipScope, function, passID uint64) error {
	switch scope {
	case SkipFunction:
		return p.memory.write(newWordWrite(p.scratch.skipTable, function))
	case SkipPass:
		p.passes.skipsPasses = true
		return p.memory.write(newWordWrite(p.scratch.skipTable+8+8*uint64(uint16(passID)), passID))
	}
	return nil
}
