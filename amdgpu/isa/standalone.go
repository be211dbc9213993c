package isa

import (
	"fmt"
	"slices"
	"strings"

	"mirstep/mir"
	"mirstep/mir/dump"
	"mirstep/mir/target"
)

// CompleteDump supplies what llc needs to parse a function but a dump omits: the register mask of calls, and the fields of
// SIMachineFunctionInfo that reserve the stack registers.
func (st *Subtarget) CompleteDump(f *mir.Function, standalone *dump.Standalone) {
	// The work-group size determines which bits of a work-item ID are uniform.
	standalone.PointerMetadata, standalone.FunctionMetadata = "!amdgpu.uniform", "!reqd_work_group_size"
	standalone.CallMask = "csr_amdgpu"
	if st.HasGFX90AInsts {
		standalone.CallMask = "csr_amdgpu_gfx90ainsts"
	}
	convention := CallingConvKeyword(f.IRDefinition().CallingConv)
	isEntry := strings.HasPrefix(convention, "amdgpu_") && !strings.Contains(convention, "_gfx") && !strings.Contains(convention, "_chain")
	standalone.FunctionInfo = append([]string{fmt.Sprint("isEntryFunction: ", isEntry)}, formatWWMReservedRegs(f)...)

	// The register allocator marks the registers that it assigns as renamable. Reserved registers are never renamable.
	var read, allocated, written []target.Reg
	seen := map[mir.Operand]bool{}
	for i := range f.AllInstrs() {
		for _, o := range f.Operands(i) {
			switch isDuplicate := seen[o]; {
			case !o.Reg().IsPhysical() || isDuplicate:
				continue
			case o.Is(mir.Renamable):
				allocated = append(allocated, o.Reg())
			case o.IsDef():
				written = append(written, o.Reg())
			default:
				read = append(read, o.Reg())
			}
			seen[o] = true
		}
	}
	overlapsAny := func(r target.Reg, others []target.Reg) bool {
		return slices.ContainsFunc(others, func(other target.Reg) bool { return st.RegsOverlap(r, other) })
	}
	reserved := map[string]string{}
	for _, r := range read {
		switch name := f.RegName(r); {
		case overlapsAny(r, allocated):
		case name == "$sgpr32":
			reserved["stackPtrOffsetReg"] = name
		case name == "$sgpr33":
			reserved["frameOffsetReg"] = name
		case strings.Count(name, "sgpr") == 4 && (!overlapsAny(r, written) || !isEntry && strings.HasPrefix(name, "$sgpr0_")):
			reserved["scratchRSrcReg"] = name
		}
	}
	for _, key := range []string{"scratchRSrcReg", "frameOffsetReg", "stackPtrOffsetReg"} {
		if name, found := reserved[key]; found {
			standalone.FunctionInfo = append(standalone.FunctionInfo, fmt.Sprintf("%s: '%s'", key, name))
		}
	}
}
