package isa

import (
	"slices"
	"strings"

	"mirstep/amdgpu/isa/op"
	"mirstep/mir"
	"mirstep/pipeline"
)

// ListLaneReads returns the instructions that turn a value in each lane into one for the wave, in layout order.
func (st *Subtarget) ListLaneReads(f *mir.Function) (reads []pipeline.LaneReadSite) {
	for _, b := range f.Layout() {
		first := len(reads)
		for i := range f.Instrs(b) {
			switch opcode := f.Opcode(i); opcode {
			case op.V_READFIRSTLANE_B32, op.G_AMDGPU_READANYLANE:
				reads = append(reads, pipeline.LaneReadSite{Instr: i, Source: f.Operand(i, 1).Reg(), IsRequested: feedsOnlyIntrinsics(f, i, maxForwardDepth)})
			case mir.G_INTRINSIC, mir.G_INTRINSIC_CONVERGENT:
				if IntrinsicOf(f, i).Name == "amdgcn.readfirstlane" {
					reads = append(reads, pipeline.LaneReadSite{Instr: i, Source: f.Operand(i, 2).Reg(), IsRequested: true})
				}
			case op.S_AND_SAVEEXEC_B32, op.S_AND_SAVEEXEC_B64:
				// In SSA form, only the header of a waterfall loop narrows exec like this.
				for ; first < len(reads); first++ {
					reads[first].InLoop = true
				}
			}
		}
	}
	return reads
}

// uniformOperandOpcodes are the selected forms of intrinsics whose scalar operands the program must keep uniform.
var uniformOperandOpcodes = []string{"V_READLANE_", "V_WRITELANE_", "V_PERMLANE", "SI_INIT_M0", "S_SLEEP_VAR", "S_BITREPLICATE_", "S_QUADMASK_", "S_WQM_",
	"S_INVERSE_BALLOT_", "S_SETREG_", "S_PREFETCH_", "S_BUFFER_PREFETCH_", "G_AMDGPU_S_BUFFER_PREFETCH", "TENSOR_", "G_INTRINSIC", "INLINEASM"}

func requiresUniformOperands(opcode string) bool {
	return slices.ContainsFunc(uniformOperandOpcodes, func(prefix string) bool { return strings.HasPrefix(opcode, prefix) })
}

// maxForwardDepth limits the copies and merges that are followed from a lane read to its users.
const maxForwardDepth = 4

// feedsOnlyIntrinsics reports whether the result of i has users, and each is an intrinsic that defines the operand to be uniform.
func feedsOnlyIntrinsics(f *mir.Function, i mir.InstrID, depth int) (isFed bool) {
	result := f.Result(i)
	if result == M0 {
		// Messages, interpolation and the like take M0 from the program. Only an index of registers is the compiler's choice.
		for next := range f.After(i) {
			if info := f.Info(next); f.FindUse(next, M0) >= 0 {
				return slices.Contains(info.ImplicitUses, M0) && !strings.Contains(info.Name, "MOVREL") || requiresUniformOperands(info.Name)
			} else if f.FindDef(next, M0) >= 0 {
				return false
			}
		}
	}
	if !result.IsVirtual() || depth == 0 {
		return false
	}
	for user := range f.Readers(result) {
		switch opcode := f.Opcode(user); {
		case opcode.IsDebug():
			continue
		case opcode == mir.COPY || opcode == mir.REG_SEQUENCE || opcode == mir.G_MERGE_VALUES || opcode == mir.G_BUILD_VECTOR || opcode == mir.G_CONCAT_VECTORS:
			isFed = feedsOnlyIntrinsics(f, user, depth-1)
		default:
			isFed = requiresUniformOperands(f.OpcodeName(opcode))
		}
		if !isFed {
			return false
		}
	}
	return isFed
}
