package tracer

import (
	"cmp"
	"encoding/binary"

	"golang.org/x/sys/unix"
)

// A hardware watchpoint, which gives the stack of an edit that no breakpoint sees.

// A watch is the active watchpoint of a recording.
type watch struct {
	// address is 0 while none is active. value is the word there at the last trap.
	address, value uint64
}

// setDebugRegister sets DR0 to DR7 of t.
func (t *task) setDebugRegister(index int, value uint64) error {
	const debugRegistersOffset = 848 // offsetof(struct user, u_debugreg)
	_, err := unix.PtracePokeUser(t.tid, uintptr(debugRegistersOffset+8*index), binary.LittleEndian.AppendUint64(nil, value))
	return err
}

// findWatchedWord returns the address of the word that w names, or 0 if its object does not exist.
func (m *mirror) findWatchedWord(w Watchpoint) uint64 {
	for _, b := range m.blocks {
		if b.id == w.Block {
			return b.address + uint64(w.Offset)
		}
		for in := range b.instrs {
			if in.id == w.Instr && w.Offset < instrSize {
				return in.address + uint64(w.Offset)
			} else if in.id == w.Instr {
				return in.operands + uint64(w.Offset-instrSize)
			}
		}
	}
	return 0
}

// updateWatch enables the watchpoint w between its stops, once its object exists, and disables it after them.
func (r *recording) updateWatch(w Watchpoint) error {
	const control, writesOfDR0 = 7, 1 | 0b01<<16 | 0b10<<18 // enabled, on writes, of 8 bytes
	switch isDue := w.FirstStop <= r.stopCount && r.stopCount < w.LastStop; {
	case !isDue && r.watch.address != 0:
		r.watch.address = 0
		return r.task.setDebugRegister(control, 0)
	case isDue && r.watch.address == 0:
		address := r.mirror.findWatchedWord(w) &^ 7
		r.watch = watch{address, r.mirror.memory.readWord(address)}
		if address == 0 {
			return nil
		}
		if err := cmp.Or(r.task.setDebugRegister(0, address), r.task.setDebugRegister(control, writesOfDR0)); err != nil {
			return UnavailableError("this host has no hardware watchpoints: " + err.Error())
		}
	}
	return nil
}

// handleWatchTrap records the stack of a write that changed the watched word.
func (r *recording) handleWatchTrap() (err error) {
	if value := r.mirror.memory.readWord(r.watch.address); value != r.watch.value {
		r.watch.value = value
		r.trace.WatchedCall, err = r.tree.unwindWithin(&r.task.regs, r.task.regs.Rip-1)
	}
	return err
}
