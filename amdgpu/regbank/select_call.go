package regbank

import (
	"slices"

	"mirstep/amdgpu/isa/op"
	"mirstep/mir"
	"mirstep/mir/target"
)

// applyMappingCall wraps an indirect call whose callee is in vgpr in a waterfall loop. The loop includes the copies of the
// arguments and results; other instructions between those copies are moved out of it.
func applyMappingCall(m *mapper) {
	call, callee := m.instr, m.operand(1)
	if m.bankOf(callee) == sgpr {
		return
	}
	scratch := m.frameRegister("scratchRSrcReg", "private_rsrc_reg", "sgpr0_sgpr1_sgpr2_sgpr3")
	first, others := m.findOutermostCopy(m.PrevInstr, op.ADJCALLSTACKUP, func(to, from target.Reg) bool {
		return to.IsPhysical() && m.FindUseOperand(call, to) >= 0 || from == scratch
	})
	for _, i := range slices.Backward(others) {
		m.Move(i, m.InsertPointBefore(first))
	}
	last, others := m.findOutermostCopy(m.NextInstr, op.ADJCALLSTACKDOWN, func(_, from target.Reg) bool {
		return from.IsPhysical() && m.FindDefOperand(call, from) >= 0
	})
	for _, i := range others {
		m.Move(i, m.InsertPointAfter(last))
	}
	m.executeInWaterfallLoop(first, last, callee)
}

// findOutermostCopy walks from the call, in the direction of next, to the instruction with endOpcode. It returns the
// farthest COPY that satisfies isCallCopy, or the call if there is none, and the other instructions between it and the
// call.
func (m *mapper) findOutermostCopy(next func(mir.InstrID) mir.InstrID, endOpcode target.Opcode, isCallCopy func(to, from target.Reg) bool) (outermost mir.InstrID, others []mir.InstrID) {
	outermost, innerCount := m.instr, 0
	for i := next(m.instr); i == mir.NoInstr || m.Opcode(i) != endOpcode; i = next(i) {
		switch {
		case i == mir.NoInstr:
			m.AbortUnsupported(m.instr, "the call sequence has no %s in this block", m.OpcodeName(endOpcode))
		case m.Opcode(i) == target.COPY && isCallCopy(m.operandReg(i, 0), m.operandReg(i, 1)):
			outermost, innerCount = i, len(others)
		default:
			others = append(others, i)
		}
	}
	return outermost, others[:innerCount]
}
