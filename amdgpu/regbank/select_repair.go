package regbank

// This file moves the operands of the current instruction of regbankselect into the banks that its mapping requires.

import (
	"math/bits"

	"mirstep/mir"
	"mirstep/mir/target"
	"mirstep/pipeline"
)

var remarkRepair = &pipeline.Remark{Name: "repair", Format: "%s is not in the required bank, so it is repaired with a COPY."}

// applyMapping assigns a bank to each register that has none, and repairs each that is in another bank than required. It
// corresponds to RegBankSelect::computeMapping, assignmentMatch and applyMapping.
func (m *mapper) applyMapping() {
	for n, required := range m.mapping {
		r := m.origRegs[n]
		switch current := m.bankOf(r); {
		case required.bank == noBank || current == required.bank && required.repair != repairBySplit || m.sizeInBits(r) == 0:
		case required.repair == repairBySplit:
			m.splitOperand(n, required.bank)
		case current == noBank:
			m.setBank(r, required.bank)
		default:
			m.repairReg(n, required)
		}
	}
}

// setRepairInsertPoint sets the insertion point for the repair of operand n, like RepairingPlacement.
func (m *mapper) setRepairInsertPoint(n int) {
	switch {
	case m.Operand(m.instr, n).IsDef():
		m.setInsertPointAfter(m.instr)
	case m.Desc(m.instr).Is(target.Terminator):
		m.insertPoint = m.InsertPointBeforeTerminators(m.BlockOf(m.instr))
	default:
		m.insertPoint = m.InsertPointBefore(m.instr)
	}
}

// repairReg inserts a COPY between operand n and a new register in the required bank. It then substitutes that register
// for the operand, like applyDefaultMapping and substituteSimpleCopyRegs.
//
//	%2:vgpr(s32) = G_ADD %0:vgpr, %1:sgpr
//
// becomes
//
//	%3:vgpr(s32) = COPY %1
//	%2:vgpr(s32) = G_ADD %0, %3
func (m *mapper) repairReg(n int, required valueMapping) {
	o, t := m.Operand(m.instr, n), m.typeOf(m.origRegs[n])
	m.AddNote(remarkRepair, o)
	if size := t.SizeInBits(); required.repair != repairByCopy && size%32 == 0 && size/32 != 3 && (size < 288 || size > 384) {
		t = mir.Scalar(1 << bits.Len(uint(size-1)))
	} else if required.repair != repairByCopy {
		t = mir.Scalar(size)
	}
	newReg := m.materializeDst(dstInBank(required.bank, t))
	m.setRepairInsertPoint(n)
	if o.IsDef() {
		m.buildInstr(dstReg(o.Reg()), target.COPY, newReg)
	} else {
		m.buildInstr(dstReg(newReg), target.COPY, o.Reg())
	}
	if required.repair != repairByDeadCopy {
		m.setOperandReg(m.instr, n, newReg)
	}
}

// splitOperand is repairReg for a mapping with two parts. It unmerges a use or merges a definition, and stores the halves
// in m.halves[n].
func (m *mapper) splitOperand(n int, bank bankID) {
	r, half := m.origRegs[n], dstInBank(bank, halfSizedType(m.typeOf(m.origRegs[n])))
	m.setRepairInsertPoint(n)
	if m.Operand(m.instr, n).IsUse() {
		m.halves[n] = m.buildUnmerge(half, r)
		return
	}
	m.halves[n] = []target.Reg{m.materializeDst(half), m.materializeDst(half)}
	m.buildMerge(dstReg(r), m.halves[n]...)
	m.setBank(r, bank)
}

// constrainOperandsToSGPR moves the operands that must be in sgpr there, with V_READFIRSTLANE_B32
// (constrainOpWithReadfirstlane) or a waterfall loop.
func (m *mapper) constrainOperandsToSGPR() {
	var loopOperands []target.Reg
	for n, required := range m.mapping {
		if required.toSGPR == 0 {
			continue
		}
		switch o := m.Operand(m.instr, n); {
		case m.bankOf(o.Reg()) == sgpr:
		case required.toSGPR == viaWaterfallLoop:
			loopOperands = append(loopOperands, o.Reg())
		default:
			m.AddNote(remarkReadFirstLane, o)
			m.setOperandReg(m.instr, n, m.buildReadFirstLane(o.Reg()))
		}
	}
	m.executeInWaterfallLoop(m.instr, m.instr, loopOperands...)
}
