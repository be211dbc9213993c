package isa

import (
	"slices"
	"strings"

	"mirstep/mir"
)

// formatWWMReservedRegs returns the field of SIMachineFunctionInfo that reserves the VGPRs whose lanes hold spilled SGPRs.
// It returns nothing if f has none.
func formatWWMReservedRegs(f *mir.Function) []string {
	var names []string
	for i := range f.AllInstrs() {
		if f.OpcodeName(f.Opcode(i)) != "SI_SPILL_S32_TO_VGPR" {
			continue
		}
		result := f.Operand(i, 0)
		if name := "'" + f.RegName(result.Reg()) + "'"; result.Reg().IsPhysical() && !result.Is(mir.Renamable) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if names == nil {
		return nil
	}
	return []string{"wwmReservedRegs: [ " + strings.Join(names, ", ") + " ]"}
}
