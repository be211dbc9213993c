package tracer

import (
	"cmp"
	"slices"

	"golang.org/x/sys/unix"
)

// A callTree records the invocations that lead to the edits of one pass.
//
// A stack alone cannot tell one invocation of a function from the next one at the same depth. So the tree replaces each return
// address that it unwinds by the address of a stub, which jumps there. Only a new call overwrites that. A later unwind therefore
// stops at the first stub, and knows that the frames from there on are still the same invocations.
type callTree struct {
	process *process
	calls   []rawCall
	// path holds the invocations on the stack at the last unwind, outermost first. path[0] is the pass.
	path []frame
}

// A rawCall is a Call before symbolization.
type rawCall struct {
	caller         CallID
	function, site codeAddress
}

// A frame is an invocation whose return address has been replaced.
type frame struct {
	call     CallID
	function codeAddress
	// slot is the address of the return address on the stack. It holds stub in place of returnAddress.
	slot, stub, returnAddress uint64
}

// newCallTree starts a tree at the entry point of a pass, and makes the pass return to scratch.passReturnStub.
func newCallTree(p *process, entry, returnSlot uint64) (*callTree, error) {
	root := frame{function: p.resolve(entry), slot: returnSlot, stub: p.scratch.passReturnStub, returnAddress: p.memory.readWord(returnSlot)}
	tree := &callTree{process: p, calls: []rawCall{{caller: NoCall, function: root.function}}, path: []frame{root}}
	return tree, p.memory.write(newWordWrite(root.slot, root.stub))
}

// getReturnStub returns the stub that jumps to returnAddress.
func (p *process) getReturnStub(returnAddress uint64) (stub uint64, err error) {
	stub = p.returnStubs[returnAddress]
	if stub == 0 {
		stub, err = p.scratch.addCode(appendJump(nil, returnAddress)...)
		p.returnStubs[returnAddress], p.stubTargets[stub] = stub, returnAddress
	}
	return stub, err
}

// readNewFrames unwinds from regs to the first frame of path that is still live. It returns the frames within that, innermost
// first, and its index in path. If a frame cannot be unwound, the index is 0 and the frames are those before it.
func (c *callTree) readNewFrames(regs *unix.PtraceRegs) (frames []frame, known int) {
	const maxDepth = 1 << 12
	m, pc, sp, bp := c.process.memory, regs.Rip, regs.Rsp, regs.Rbp
	for len(frames) < maxDepth {
		at := c.process.resolve(pc)
		if at.image == nil {
			break
		}
		rule, found := at.image.FindUnwindRule(at.offset)
		if !found || rule.IsOutermost {
			break
		}
		cfa := sp + uint64(rule.CFAOffset)
		if rule.CFAIsFromRBP {
			cfa = bp + uint64(rule.CFAOffset)
		}
		if rule.IsRBPSaved {
			bp = m.readWord(cfa + uint64(rule.RBPOffset))
		}
		at.offset, _ = at.image.FunctionStart(at.offset) // the rule is from the same table
		f := frame{function: at, slot: cfa - 8, returnAddress: m.readWord(cfa - 8)}
		// Frames share a slot where one has made a tail call to the next.
		last := -1
		for index, old := range c.path {
			if old.slot != f.slot || old.stub != f.returnAddress {
				continue
			}
			if old.function == f.function {
				return frames, index
			}
			last = index
		}
		if last >= 0 {
			f.stub, f.returnAddress = c.path[last].stub, c.path[last].returnAddress
			return append(frames, f), last
		} else if f.slot >= c.path[0].slot {
			return frames, 0
		}
		// After an incomplete unwind, path lacks some frames that have stubs.
		f.returnAddress = cmp.Or(c.process.stubTargets[f.returnAddress], f.returnAddress)
		// The byte before a return address is within the call, even if that is the last instruction of its function.
		frames, pc, sp = append(frames, f), f.returnAddress-1, cfa
	}
	return frames, 0
}

// unwind adds the invocations on the stack of a stopped task to the tree, and returns the innermost.
func (c *callTree) unwind(regs *unix.PtraceRegs) (CallID, error) {
	frames, known := c.readNewFrames(regs)
	c.path = c.path[:known+1]
	writes := make([]write, 0, len(frames))
	for _, f := range slices.Backward(frames) {
		caller := c.path[len(c.path)-1]
		site := caller.function // the position of a tail call is not known
		if f.stub == 0 {
			stub, err := c.process.getReturnStub(f.returnAddress)
			if err != nil {
				return NoCall, err
			}
			f.stub, site = stub, c.process.resolve(f.returnAddress-1)
		}
		f.call = CallID(len(c.calls))
		c.calls = append(c.calls, rawCall{caller: caller.call, function: f.function, site: site})
		c.path, writes = append(c.path, f), append(writes, newWordWrite(f.slot, f.stub))
	}
	return c.path[len(c.path)-1].call, c.process.memory.write(writes...)
}

// unwindWithin is unwind for a stop in the middle of a function. The call that it returns is located at pc, not at the function's start.
func (c *callTree) unwindWithin(regs *unix.PtraceRegs, pc uint64) (CallID, error) {
	id, err := c.unwind(regs)
	if err != nil || id == 0 {
		return id, err
	}
	located := c.calls[id]
	located.function = c.process.resolve(pc)
	c.calls = append(c.calls, located)
	return CallID(len(c.calls) - 1), nil
}

// restoreReturnAddresses undoes the replacements on the stack as of the last unwind, so that the compiler can print its own backtrace.
func (c *callTree) restoreReturnAddresses() error {
	writes := make([]write, len(c.path))
	for n, f := range c.path {
		writes[n] = newWordWrite(f.slot, f.returnAddress)
	}
	return c.process.memory.write(writes...)
}
