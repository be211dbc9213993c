package isa

import (
	"slices"
	"strings"

	"mirstep/mir"
	"mirstep/mir/target"
)

var reservedPrefixes = []string{"exec", "flat_scr", "m0", "mode", "src_", "xnack_mask", "lds_direct", "tba", "tma", "ttmp", "sgpr_null"}

// frameRegisters pairs the machineFunctionInfo keys that reserve a register with their default in a callable function.
var frameRegisters = [][2]string{{"stackPtrOffsetReg", "sgpr32"}, {"frameOffsetReg", "sgpr33"}, {"scratchRSrcReg", "sgpr0_sgpr1_sgpr2_sgpr3"},
	{"sgprForEXECCopy"}, {"longBranchReservedReg"}}

// IsReserved reports whether r is a special register or a frame register (see SIRegisterInfo::getReservedRegs). A dump does not
// name the frame registers, so the defaults are assumed for it.
func (st *Subtarget) IsReserved(f *mir.Function, r target.Reg) bool {
	name, convention := st.PhysReg(r).Name, CallingConvKeyword(f.IRDefinition().CallingConv)
	if !strings.HasPrefix(name, "sgpr") || strings.HasPrefix(name, "sgpr_") {
		return slices.ContainsFunc(reservedPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	}
	isCallable := !strings.HasPrefix(convention, "amdgpu_") || convention == "amdgpu_gfx"
	for n, entry := range frameRegisters {
		reserved, _ := f.Header().MachineFunctionInfo(entry[0])
		if f.Header().IsFromDump() && (n == 0 || isCallable) {
			reserved = entry[1]
		}
		if reserved != "" && st.RegsOverlap(r, st.PhysRegByName(strings.TrimPrefix(reserved, "$"))) {
			return true
		}
	}
	return false
}
