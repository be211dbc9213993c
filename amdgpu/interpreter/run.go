package interpreter

// This file executes a program block by block.

import (
	"mirstep/mir"
	"mirstep/mir/equiv"
)

// Run executes p on input, and records the execution in trace. One input in four starts with only some lanes active.
func (p *program) Run(input *equiv.Input, trace *equiv.Trace) {
	if p.reusedWave == nil {
		p.reusedWave = &wave{program: p, cells: make([]cell, p.cellCount), pendingLanes: make([]uint64, 2*p.f.BlockLimit()),
			executionCounts: map[uint64]uint64{}}
	}
	w := p.reusedWave
	w.input, w.trace, w.initialExec = input, trace, p.fullMask
	if input.Bits(1)%4 == 0 {
		w.initialExec &= input.Bits(2) | 1<<(input.Bits(3)%32)
	}
	w.reset()
	for b, isBackEdge := p.entry, false; !trace.Ended && !trace.IsAtLimit(); b, isBackEdge = w.next, w.next.rpoIndex <= b.rpoIndex {
		w.runBlock(b, isBackEdge)
		if w.next == nil {
			trace.Ended = !trace.IsInterrupted()
			break
		}
	}
}

// reset initializes the registers and the memory from w.input.
func (w *wave) reset() {
	undefined := dword{w.input.Value(equiv.HashString("undef")), uint32(w.unknownMaskFor(equiv.Undefined))}
	w.undefined = undefined.zeroExtend().merge(undefined.zeroExtend().shiftLeft(32))
	for n := range w.cells {
		w.cells[n].broadcast(undefined)
	}
	w.cells[zeroCell].broadcast(dword{})
	w.setExec(w.initialExec)
	w.memory.reset()
	clear(w.pendingLanes)
	clear(w.bypassedPHIs)
	clear(w.executionCounts)
	clear(w.effectCounts[:])
	w.distinctResultCount = [4]int{1, 3, maxLanes, maxLanes}[w.input.Bits(5)%4]
	w.initializeArguments()
	unknown, origin := uint32(w.unknownMaskFor(equiv.StackAddress)), mir.NoInstr
	for _, object := range w.stackObjects {
		w.cells[object.cell].broadcast(dword{object.address, unknown})
		if origin == mir.NoInstr || object.firstUser < origin {
			origin = object.firstUser
		}
	}
	if unknown != 0 {
		w.trace.AddOrigin(equiv.StackAddress, origin)
	}
}

// initializeArguments initializes the physical registers. Depending on the input, the lanes of a VGPR get the lane index,
// one of three values, or independent values.
func (w *wave) initializeArguments() {
	for _, a := range w.arguments {
		c, key := &w.cells[a.cell], a.seedKey
		c.broadcast(dword{bits: w.input.Value(key)})
		c.isPerLane = a.isPerLane
		if c.isPerLane {
			kind := w.input.Bits(key+1) % 4
			for lane := range uint64(w.laneCount) {
				switch kind {
				case 0:
					c.lanes[lane] = dword{bits: uint32(lane)}
				case 1:
					c.lanes[lane] = dword{bits: w.input.Value(key + lane%3)}
				default:
					c.lanes[lane] = dword{bits: w.input.Value(key + lane)}
				}
			}
		}
		if watch := w.trace.Watch; watch != nil && a.isRead {
			watch.Inputs = append(watch.Inputs, equiv.NamedValue{Name: a.name, Value: equiv.FormatHex(uint64(c.at(watch.Lane).bits))})
		}
	}
}

// runBlock executes b, and sets w.next to the successor, or to nil if there is none.
func (w *wave) runBlock(b *block, isBackEdge bool) {
	// PHIs are also written in the inactive lanes that reconverge here. Lanes that have exited a loop keep their values.
	lanes := w.exec
	if !isBackEdge {
		lanes, w.pendingLanes[b.rpoIndex] = lanes|w.pendingLanes[b.rpoIndex], 0
	}
	for n := range b.phis {
		w.copy(&b.phis[n].to, &b.phis[n].from, lanes)
		if phi := &b.phis[n]; w.bypassedPHIs.Has(int(phi.phi)) {
			w.bypassedPHIs.Remove(int(phi.phi))
			w.markUnknown(&phi.to)
		}
		w.recordStep(&compiledInstr{id: b.phis[n].phi, displayed: []operand{b.phis[n].to}}, lanes)
	}
	w.execBeforeElse = w.exec
	if b.elseMask != nil {
		w.setExec(w.exec | w.requireKnown(w.readMask(b.elseMask), w.initialExec&^w.exec))
	}
	w.next = nil
	w.runInstrs(b.body)
	for n := range b.vectorInputs {
		incoming := &b.vectorInputs[n]
		w.copy(&incoming.to, &incoming.from, w.exec)
		if incoming.phiBlock.rpoIndex > b.rpoIndex {
			w.pendingLanes[incoming.phiBlock.rpoIndex] |= w.exec
		}
	}
	lanes = w.exec
	w.runInstrs(b.terminators)
	if w.next == nil && !w.trace.Ended {
		w.next = b.fallThrough
	}
	for n := range b.scalarInputs {
		if incoming := &b.scalarInputs[n]; incoming.phiBlock == w.next {
			w.copy(&incoming.to, &incoming.from, lanes)
		} else if incoming.phiBlock.rpoIndex > b.rpoIndex && lanes&^w.exec != 0 && w.trace.Changed.Has(int(incoming.phi)) &&
			w.read(&incoming.from, &w.result).at(firstLane(lanes)).unknown != 0 {
			w.bypassedPHIs.Add(int(incoming.phi))
		}
	}
	w.trace.Steps++
}

// runInstrs executes instrs until a branch is taken or the run ends.
func (w *wave) runInstrs(instrs []compiledInstr) {
	for n := 0; n < len(instrs) && w.next == nil && !w.trace.Ended && !w.trace.IsInterrupted(); n++ {
		lanes := w.exec
		instrs[n].run(w)
		w.recordStep(&instrs[n], lanes|w.exec)
	}
}
