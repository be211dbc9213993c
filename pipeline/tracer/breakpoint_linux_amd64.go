package tracer

import (
	"bytes"
	"maps"
	"slices"

	"golang.org/x/arch/x86/x86asm"
)

// A breakpoint replaces the first byte of a function. A task continues from it in a trampoline, which holds a copy of the
// displaced instruction. So the breakpoint stays in place, and no other thread can run past it.
type breakpoint struct {
	// address is function, except for the breakpoint of addSkippingBreakpoint.
	function, address, trampoline uint64
	hook                          hook
	originalByte                  byte
	isInserted                    bool
}

// createBreakpoints creates a breakpoint for each of hooks, and inserts those that find the runs of passes.
func (p *process) createBreakpoints(t *task, hooks map[uint64]hook) error {
	for _, address := range slices.Sorted(maps.Keys(hooks)) {
		if hooks[address] == hookLegacyPass && p.addSkippingBreakpoint(t, address) == nil {
			continue
		}
		if _, err := p.addBreakpoint(address, hooks[address]); err != nil {
			return err
		}
	}
	for _, h := range []hook{hookLegacyPass, hookMachineFunction, hookPrintBlock} {
		if p.findBreakpoint(h) == nil {
			return UnavailableError("the tracer cannot set a breakpoint on " + hookSymbols()[h][0])
		}
	}
	for _, h := range []hook{hookLegacyPass, hookPassManager, hookInstrumentation} {
		if b := p.findBreakpoint(h); b != nil {
			if err := p.setInserted(true, b); err != nil {
				return err
			}
		}
	}
	return nil
}

// findBreakpoint returns the breakpoint of a hook that only one function has, or nil.
func (p *process) findBreakpoint(h hook) *breakpoint { return p.breakpointsByHook[h] }

// addBreakpoint returns the breakpoint at address, and creates it if need be. It returns nil if the first instruction cannot be displaced.
func (p *process) addBreakpoint(address uint64, h hook) (*breakpoint, error) {
	if existing := p.breakpoints[address]; existing != nil {
		return existing, nil
	}
	code := p.memory.appendBytes(nil, address, maxInstrLength)
	displaced := displaceInstr(code, address)
	if displaced == nil {
		return nil, nil
	}
	trampoline, err := p.scratch.addCode(displaced...)
	b := &breakpoint{function: address, address: address, trampoline: trampoline, hook: h, originalByte: code[0]}
	p.breakpoints[address], p.breakpointsByHook[h] = b, b
	if h >= hookFatalError {
		p.editBreakpoints = append(p.editBreakpoints, b)
	}
	return b, err
}

const maxInstrLength = 15

var endbr64 = []byte{0xf3, 0x0f, 0x1e, 0xfa}

// displaceInstr returns code that has the effect of the first instruction of code, which is at address, and then continues there.
// It returns nil for an instruction that depends on its address, other than an unconditional jump.
func displaceInstr(code []byte, address uint64) []byte {
	if bytes.HasPrefix(code, endbr64) {
		return appendJump(nil, address+uint64(len(endbr64)))
	}
	decoded, err := x86asm.Decode(code, 64)
	next := address + uint64(decoded.Len)
	if displacement, isRelative := decoded.Args[0].(x86asm.Rel); isRelative && decoded.Op == x86asm.JMP {
		return appendJump(nil, next+uint64(displacement))
	}
	if err != nil || decoded.Op == 0 || decoded.PCRel != 0 || decoded.Op == x86asm.CALL {
		return nil
	}
	return appendJump(slices.Clone(code[:decoded.Len]), next)
}

// setInserted inserts or removes breakpoints.
func (p *process) setInserted(isInserted bool, breakpoints ...*breakpoint) error {
	for _, b := range breakpoints {
		if b.isInserted == isInserted {
			continue
		}
		code := b.originalByte
		if isInserted {
			code = int3
		}
		if err := p.memory.writeCode(b.address, code); err != nil {
			return err
		}
		b.isInserted = isInserted
	}
	return nil
}
