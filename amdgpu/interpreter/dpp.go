package interpreter

// dpp holds the Data Parallel Primitives (DPP) controls of an instruction, which select the lane from which src0 is read
// and the lanes that are written.
type dpp struct {
	ctrl, rowMask, bankMask int
	// boundCtrl makes a lane read 0 if its source lane is out of range or inactive. Otherwise that lane keeps the old
	// value.
	boundCtrl bool
}

// sourceLane decodes dpp_ctrl for lane. found is false if the source lane is outside the row or the wave.
func (d *dpp) sourceLane(lane, laneCount int) (source int, found bool) {
	const rowSize = 16
	row, column, count := lane&^(rowSize-1), lane%rowSize, d.ctrl%rowSize
	switch control := d.ctrl; {
	case control <= 0xff: // quad_perm
		return lane&^3 | control>>(2*(lane&3))&3, true
	case control < 0x110: // row_shl
		return lane + count, column+count < rowSize
	case control < 0x120: // row_shr
		return lane - count, column >= count
	case control < 0x130: // row_ror
		return row | (column-count)&(rowSize-1), true
	case control == 0x130: // wave_shl
		return lane + 1, lane+1 < laneCount
	case control == 0x134: // wave_rol
		return (lane + 1) % laneCount, true
	case control == 0x138: // wave_shr
		return lane - 1, lane > 0
	case control == 0x13c: // wave_ror
		return (lane + laneCount - 1) % laneCount, true
	case control == 0x140: // row_mirror
		return lane ^ 15, true
	case control == 0x141: // row_half_mirror
		return lane ^ 7, true
	case control == 0x142: // row_bcast:15
		return row - 1, row > 0
	case control == 0x143: // row_bcast:31
		return 31, lane >= 32
	case control >= 0x150 && control < 0x160: // row_share, row_newbcast
		return row | count, true
	case control >= 0x160 && control < 0x170: // row_xmask
		return lane ^ count, true
	}
	return 0, false
}

// permute replaces each lane of v by its source lane, and returns the lanes that the instruction writes.
func (d *dpp) permute(w *wave, v *laneValues) (enabled uint64) {
	original := *v
	v.isPerLane = true
	for lane := range w.laneCount {
		source, found := d.sourceLane(lane, w.laneCount)
		v.lanes[lane] = value{}
		found = found && w.exec>>source&1 != 0
		if found {
			v.lanes[lane] = original.at(source)
		}
		if (found || d.boundCtrl) && d.rowMask>>(lane/16)&1 != 0 && d.bankMask>>(lane/4%4)&1 != 0 {
			enabled |= 1 << lane
		}
	}
	return enabled
}
