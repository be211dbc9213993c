package interpreter

// This file implements the instructions that access other lanes or exec.

import (
	"math"
	"math/bits"

	"mirstep/mir"
)

// laneOperation executes the instruction i, given its explicit operands o.
type laneOperation func(w *wave, i mir.InstrID, o []operand)

// laneOperations is indexed by mnemonic.
var laneOperations = map[string]laneOperation{
	"SI_END_CF": func(w *wave, _ mir.InstrID, o []operand) {
		w.setExec(w.exec | w.requireKnown(w.readMask(&o[0]), w.initialExec&^w.exec))
	},
	"SI_IF_BREAK": func(w *wave, _ mir.InstrID, o []operand) {
		w.writeScalar(&o[0], w.readMask(&o[1]).and(w.exec).merge(w.readMask(&o[2])))
	},
	"V_READFIRSTLANE_B32": func(w *wave, _ mir.InstrID, o []operand) {
		w.writeScalar(&o[0], w.read(&o[1], &w.result).at(firstLane(w.exec)))
	},
	"V_READLANE_B32": func(w *wave, i mir.InstrID, o []operand) {
		w.checkUniform(i, &o[2])
		lane, unknown := w.selectLane(i, &o[2], &o[1])
		w.writeScalar(&o[0], w.read(&o[1], &w.result).at(lane).merge(value{unknown: unknown}))
	},
	"V_WRITELANE_B32": func(w *wave, i mir.InstrID, o []operand) {
		lane, unknown := w.selectLane(i, &o[2], &o[0])
		w.write(&o[0], w.mapLanes(w.read(&o[3], &w.result), value{unknown: unknown}.merge), w.initialExec)
		w.result.broadcast(w.read(&o[1], &w.result).at(firstLane(w.exec)).merge(value{unknown: unknown}))
		w.writeLane(&o[0], w.result.lanes[0].truncate(), lane)
	},
	"V_MBCNT_LO_U32_B32": newMBCNT(0),
	"V_MBCNT_HI_U32_B32": newMBCNT(32),
	"V_SWAP_B32": func(w *wave, _ mir.InstrID, o []operand) {
		w.read(&o[3], &w.sources[0])
		w.write(&o[0], w.read(&o[2], &w.result), w.exec)
		w.write(&o[1], &w.sources[0], w.exec)
	},
	"S_AND_SAVEEXEC_B32": newSaveExec(func(mask, exec uint64) uint64 { return mask & exec }),
	"S_AND_SAVEEXEC_B64": newSaveExec(func(mask, exec uint64) uint64 { return mask & exec }),
	"S_OR_SAVEEXEC_B32":  newSaveExec(func(mask, exec uint64) uint64 { return mask | exec }),
	"S_OR_SAVEEXEC_B64":  newSaveExec(func(mask, exec uint64) uint64 { return mask | exec }),
	"S_XOR_SAVEEXEC_B32": newSaveExec(func(mask, exec uint64) uint64 { return mask ^ exec }),
	"S_XOR_SAVEEXEC_B64": newSaveExec(func(mask, exec uint64) uint64 { return mask ^ exec }),
}

// selectLane returns the lane of vgpr that index selects, and all ones if the index is unknown. A virtual register has no
// value in an inactive lane, so such a lane is replaced by the first active one.
func (w *wave) selectLane(i mir.InstrID, index, vgpr *operand) (lane int, unknown uint64) {
	x := w.read(index, &w.scratch).at(firstLane(w.exec)).and(uint64(w.laneCount - 1))
	lane = int(x.bits)
	if w.exec>>lane&1 == 0 && !w.f.Operand(i, int(vgpr.index)).Reg().IsPhysical() {
		lane = firstLane(w.exec)
	}
	return lane, x.toMask().unknown
}

// newMBCNT returns the V_MBCNT operation that counts the 32 lanes from baseLane.
func newMBCNT(baseLane int) laneOperation {
	return func(w *wave, _ mir.InstrID, o []operand) {
		masks, addends := w.read(&o[1], &w.sources[0]), w.read(&o[2], &w.sources[1])
		w.result.isPerLane = true
		for lane := range w.laneCount {
			mask, addend := masks.at(lane).and(lowBitsMask(lane)>>baseLane&math.MaxUint32), addends.at(lane)
			w.result.lanes[lane] = value{uint64(bits.OnesCount64(mask.bits)) + addend.bits, allOnesIf(mask.unknown|addend.unknown != 0)}
		}
		w.write(&o[0], &w.result, w.exec)
	}
}

// newSaveExec returns the S_*_SAVEEXEC operation that computes the new exec with combine.
func newSaveExec(combine func(mask, exec uint64) uint64) laneOperation {
	return func(w *wave, _ mir.InstrID, o []operand) {
		mask := w.readMask(&o[1])
		next := w.requireKnown(value{combine(mask.bits, w.exec),
			combine(mask.bits, w.exec) ^ combine(mask.bits^mask.unknown, w.exec)}, w.initialExec)
		w.writeScalar(&o[0], value{bits: w.exec})
		w.setExec(next)
		if w.scc != zeroCell {
			w.cells[w.scc].broadcast(dword{bits: uint32(min(w.exec, 1))})
		}
	}
}
