package isa

import (
	"mirstep/mir"
	"mirstep/mir/dump"
)

// CompleteDump supplies the register mask of calls for the ABI, which a dump omits.
func (st *Subtarget) CompleteDump(_ *mir.Function, standalone *dump.Standalone) {
	standalone.CallMask = "csr_" + string(st.ABI)
}
